//! The class of each of Bevy's components and resources. A test of `maquette_view` fails on one that is missing.

use super::engine::{
    Class::{App, Derived, Progress, Saved, Unsaveable},
    Classified,
};

#[rustfmt::skip]
pub(super) const ALL: &[Classified] = &[
    (Derived, "bevy_a11y", "AccessibilityNode AccessibilityRequested ManageAccessibilityUpdates"),
    (Progress, "bevy_animation", "AnimatedBy AnimationGraphHandle AnimationPlayer AnimationTargetId AnimationTransitions"),
    (Derived, "bevy_animation", "ThreadedAnimationGraphs"),
    (Saved, "bevy_anti_alias", "ContrastAdaptiveSharpening Fxaa Smaa TemporalAntiAliasing"),
    (Derived, "bevy_anti_alias", "DenoiseCas"),
    (Saved, "bevy_app", "Propagate PropagateOver PropagateStop"),
    (Derived, "bevy_app", "Inherited"),
    (Saved, "bevy_audio", "SpatialListener"),
    // Loading would start each sound again.
    (Unsaveable, "bevy_audio", "AudioPlayer"),
    (Derived, "bevy_audio", "AudioSink DefaultSpatialScale GlobalVolume PlaybackDespawnMarker PlaybackRemoveMarker
        PlaybackSettings SpatialAudioSink"),
    (Saved, "bevy_camera", "Camera Camera2d Camera3d ClearColor CompositingSpace DynamicSkinnedMeshBounds Exposure Hdr
        MainPassResolutionOverride NoAutoAabb NoFrustumCulling Projection RenderLayers RenderTarget ShadowLodOrigin
        Visibility VisibilityRange"),
    (Derived, "bevy_camera", "Aabb CameraMainTextureUsages CascadesFrusta CascadesVisibleEntities CubemapFrusta
        CubemapVisibleEntities Frustum InheritedVisibility ManualTextureViewHandle Sphere ViewVisibility VisibilityClass
        VisibleEntities VisibleMeshEntities"),
    (Saved, "bevy_core_pipeline", "DeferredPrepass DeferredPrepassDoubleBuffer DepthPrepass DepthPrepassDoubleBuffer
        MotionVectorPrepass NoBackgroundMotionVectors NormalPrepass OrderIndependentTransparencySettings"),
    (Derived, "bevy_core_pipeline", "RootNonCameraView"),
    (Saved, "bevy_ecs", "Disabled"),
    // Files hold names and the hierarchy in keys of their own.
    (Derived, "bevy_ecs", "ChildOf Children DefaultQueryFilters Messages Name"),
    (App, "bevy_ecs", "IsResource Observer SystemIdMarker"),
    (Unsaveable, "bevy_ecs", "ObservedBy"),
    (Derived, "bevy_extract", "MainEntity SubEntity SyncToSubWorld TemporaryEntity"),
    (Saved, "bevy_gizmos", "Gizmo ShowAabbGizmo ShowFrustumGizmo ShowSkinnedMeshBoundsGizmo TransformGizmoCamera
        TransformGizmoFocus"),
    (Derived, "bevy_gizmos", "GizmoConfigStore TransformGizmoSettings TransformGizmoState"),
    (App, "bevy_gizmos", "TransformGizmoRoot"),
    (Derived, "bevy_gizmos_render", "LineGizmoEntities"),
    (App, "bevy_gizmos_render", "GizmoOverlayCamera"),
    (Derived, "bevy_gltf", "GltfExtras GltfMaterialExtras GltfMaterialName GltfMeshExtras GltfMeshName GltfSceneExtras
        GltfSceneName"),
    (Derived, "bevy_input", "AccumulatedMouseMotion AccumulatedMouseScroll Axis ButtonInput GamepadSettings
        MouseScrollPixelsPerLine"),
    (App, "bevy_input", "Gamepad"),
    (Saved, "bevy_input_focus", "AutoFocus TabGroup TabIndex"),
    (Derived, "bevy_input_focus", "AutoNavigationConfig DirectionalNavigationMap FocusedInput InputFocus
        InputFocusVisible"),
    (Saved, "bevy_light", "AmbientLight CascadeShadowConfig ClusterConfig ClusteredDecal DirectionalLight DirectionalLightTexture EnvironmentMapLight
        FogVolume GeneratedEnvironmentMapLight GlobalAmbientLight IrradianceVolume LightProbe NotShadowCaster
        NotShadowReceiver ParallaxCorrection PointLight PointLightTexture RectLight ShadowFilteringMethod ShowLightGizmo
        Skybox SpotLight SpotLightTexture TransmittedShadowReceiver VolumetricFog VolumetricLight"),
    (Derived, "bevy_light", "Cascades Clusters DirectionalLightShadowMap PointLightShadowMap
        VisibleClusterableObjects"),
    (Unsaveable, "bevy_light", "Atmosphere AtmosphereEnvironmentMapLight SunDisk"),
    (Saved, "bevy_mesh", "Mesh2d Mesh3d MeshMorphWeights MeshTag SkinnedMesh"),
    (Progress, "bevy_mesh", "MorphWeights"),
    (Saved, "bevy_pbr", "AtmosphereSettings ContactShadows DistanceFog ForwardDecal Lightmap MeshMaterial3d NoWireframe
        ScreenSpaceAmbientOcclusion ScreenSpaceReflections ScreenSpaceTransmission Wireframe WireframeColor
        WireframeLineWidth WireframeTopology WireframeXray"),
    (Derived, "bevy_pbr", "DefaultOpaqueRendererMethod GpuAtmosphereSettings Mesh3dWireframe PreviousGlobalTransform
        PreviousTemporalJitter WireframeConfig"),
    (Saved, "bevy_picking", "EntityCursor MeshPickingCamera Pickable RayCastBackfaces SimplifiedMesh"),
    // Bevy keeps these up to date, but only where the game has put them.
    (Progress, "bevy_picking", "DirectlyHovered Hovered"),
    (Derived, "bevy_picking", "DefaultCursor HoverMap MeshPickingSettings OverrideCursor PickingInteraction
        PickingSettings PointerInputSettings PointerInteraction PointerLocation PointerMap PointerPressState PointerState
        PreviousHoverMap RayMap"),
    (App, "bevy_picking", "PointerId"),
    (Saved, "bevy_post_process", "AutoExposure Bloom ChromaticAberration DepthOfField LensDistortion MotionBlur Vignette"),
    (Saved, "bevy_render", "ColorGrading DebandDither MipBias Msaa OcclusionCulling Tonemapping"),
    (Derived, "bevy_render", "CameraRenderGraph GlobalsUniform NoAutomaticBatching ReadbackOnce
        RenderShadowMapVisibleEntities TemporalJitter"),
    (App, "bevy_render", "Readback Screenshot"),
    (Unsaveable, "bevy_scene", "ScenePatchInstance"),
    (Derived, "bevy_scene", "SceneComponentInfo"),
    (Saved, "bevy_sprite", "Anchor Sprite SpritePickingCamera Text2d Text2dShadow"),
    (Derived, "bevy_sprite", "SpritePickingSettings"),
    (Saved, "bevy_sprite_render", "MeshMaterial2d NoWireframe2d SpriteMaterial TilemapChunk TilemapChunkTileData
        Wireframe2d Wireframe2dColor"),
    (Derived, "bevy_sprite_render", "Mesh2dWireframe SpriteMaterialCount TilemapChunkMeshCache Wireframe2dConfig"),
    (Saved, "bevy_state", "DespawnOnEnter DespawnOnExit DisableOnEnter DisableOnExit EnableOnEnter EnableOnExit"),
    (Unsaveable, "bevy_state", "DespawnWhen DisableWhen EnableWhen"),
    (Progress, "bevy_state", "NextState PreviousState State"),
    (Saved, "bevy_text", "FontHinting FontSize LetterSpacing LineHeight Strikethrough StrikethroughColor
        TextBackgroundColor TextBounds TextColor TextFont TextLayout TextSpan Underline UnderlineColor"),
    (Derived, "bevy_text", "ComputedTextBlock EmSize RemSize TextLayoutInfo"),
    (Unsaveable, "bevy_text", "EditableText EditableTextFilter InlineBox TextCursorStyle"),
    (Derived, "bevy_time", "Time"),
    (App, "bevy_time", "DelayedCommandQueue"),
    (Saved, "bevy_transform", "Transform"),
    (Derived, "bevy_transform", "GlobalTransform StaticTransformOptimizations TransformTreeChanged"),
    (Saved, "bevy_ui", "AccessibleLabel AutoDirectionalNavigation BackgroundColor BackgroundGradient BorderColor
        BorderGradient BoxShadow Checkable Checked DeprecatedButton FixedNode FocusPolicy GhostNode GlobalZIndex
        IgnoreScroll ImageNode InlineImage InteractionDisabled IsDefaultUiCamera Label LayoutConfig Node OuterColor Outline
        OverrideClip Text TextShadow UiPickingCamera UiTargetCamera UiTransform ViewportNode ZIndex"),
    (Progress, "bevy_ui", "DeprecatedInteraction RelativeCursorPosition ScrollPosition"),
    (Derived, "bevy_ui", "CalculatedClip ComputedNode ComputedStackIndex ComputedUiRenderTargetInfo ComputedUiTargetCamera
        ContentSize ImageNodeSize Pressed TextNodeFlags UiGlobalTransform UiPickingSettings UiScale UiStack"),
    (Unsaveable, "bevy_ui", "Selectable Selected"),
    (Saved, "bevy_ui_render", "BoxShadowSamples MaterialNode UiAntiAlias UiDebugOptions"),
    (Derived, "bevy_ui_render", "GlobalUiDebugOptions ImageNodeTextureAtlasLayout"),
    (Saved, "bevy_ui_widgets", "ActivateOnPress ActiveDescendant Button Checkbox Dialog DialogDragHandle ListItem MenuButton
        MenuItem MenuPopup ModalDialog ModalDialogBarrier Popover RadioButton RadioGroup ScrollArea Scrollbar ScrollbarThumb
        SelectAllOnFocus SelectedTab Slider SliderPrecision SliderRange SliderStep SliderThumb SliderValue Tab TabList
        TextInput"),
    (Derived, "bevy_ui_widgets", "DialogDragState MenuFocusState QueuedSelectAll ScrollbarDragState SliderDragState"),
    (Unsaveable, "bevy_ui_widgets", "ListBox ListBoxMultiSelect"),
    (Derived, "bevy_window", "CursorIcon CursorOptions PrimaryMonitor PrimaryWindow"),
    (App, "bevy_window", "Monitor Window"),
    // What these have spawned is saved like any other entity, and they would spawn it a second time.
    (Unsaveable, "bevy_world_serialization", "DynamicWorldRoot WorldAssetRoot"),
    (Derived, "bevy_world_serialization", "WorldInstance"),
];
