//! What Maquette must be told of Bevy's and avian's types.

use avian3d::{dynamics::solver::solver_body::SolverBodyIndex, prelude::*};
use bevy::{
    camera::{Exposure, Hdr, visibility::RenderLayers},
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    light::{CascadeShadowConfig, NotShadowCaster, NotShadowReceiver, Skybox},
    post_process::bloom::Bloom,
    prelude::*,
    reflect::GetTypeRegistration,
    render::view::ColorGrading,
    sprite::Anchor,
    text::{LineHeight, TextBounds},
    ui::FocusPolicy,
    ui_widgets::Button,
};
use maquette::{
    AppScenes, Called, Derives, Transient, TypeFilter, Was,
    internal::{AppEngineTypes, Class, ProvidesVisibility},
};

use crate::{
    Clip, Collider, DrawOrder, Environment, LookAt, Shape, attach, clip,
    collider::{self, ColliderReplaced},
    environment, model,
    saving::{AvianCollider, CameraExposure},
    ui,
};

/// A type that scenes commonly use, and what the app must be told of it.
struct Known {
    path: &'static str,
    register: fn(&mut App),
}

/// Files may set it.
fn authored<T: TypePath + GetTypeRegistration>() -> Known {
    Known {
        path: T::type_path(),
        register: |app| {
            app.register_type::<T>();
        },
    }
}

/// It may be a data asset.
fn asset<T: Asset + FromReflect + GetTypeRegistration + Reflect>() -> Known {
    Known {
        path: T::type_path(),
        register: |app| {
            app.register_data_asset::<T>();
        },
    }
}

fn all() -> impl Iterator<Item = Known> {
    macro_rules! each {
        ($how:ident: $($ty:ty),*) => { [$($how::<$ty>()),*] };
    }
    let own = each!(authored: Shape, Collider, Environment, LookAt, Clip, DrawOrder, AvianCollider, ColliderReplaced, Transform, Visibility);
    let cameras = each!(authored: Camera, Camera2d, Camera3d, Projection, Exposure, CameraExposure, Hdr, Bloom, Skybox, AmbientLight);
    let lights = each!(authored: PointLight, SpotLight, DirectionalLight, NotShadowCaster, NotShadowReceiver, EnvironmentMapLight);
    let things = each!(authored: Mesh3d, MeshMaterial3d<StandardMaterial>, Mesh2d, MeshMaterial2d<ColorMaterial>, Sprite, Anchor, Text2d);
    let settings = each!(authored: Tonemapping, Msaa, DistanceFog, CascadeShadowConfig, RenderLayers, ClearColor, GlobalAmbientLight, Gravity);
    let text = each!(authored: Text, TextSpan, TextFont, TextColor, TextLayout, TextShadow, TextBounds, LineHeight);
    let ui = each!(authored: Node, Button, ImageNode, BackgroundColor, BorderColor, BoxShadow, Outline, ZIndex, GlobalZIndex, UiTransform, FocusPolicy);
    let bodies = each!(authored: RigidBody, LinearVelocity, AngularVelocity, LinearDamping, AngularDamping, GravityScale, LockedAxes, Mass, SweptCcd);
    let contacts = each!(authored: Friction, Restitution, ColliderDensity, Sensor, CollisionLayers, CollisionEventsEnabled, TransformInterpolation);
    let assets = each!(asset: StandardMaterial, ColorMaterial, TextureAtlasLayout);
    let drawing = own.into_iter().chain(cameras).chain(lights).chain(things).chain(settings).chain(text).chain(ui);
    drawing.chain(bodies).chain(contacts).chain(assets)
}

/// The drawing and physics types that the `maquette` command knows without a types file. In a game, scenes may use every
/// reflected component.
pub fn known_types() -> TypeFilter {
    all().fold(TypeFilter::only(), |filter, known| filter.with_name(known.path))
}

/// The twin test fails if one of these differs from what Bevy or avian registers.
fn require_as_the_plugins_do(world: &mut World) {
    world.register_required_components::<Mesh3d, Visibility>();
    world.register_required_components::<Mesh2d, Visibility>();
    world.register_required_components::<Camera, Msaa>();
    world.register_required_components::<Camera2d, DebandDither>();
    world.register_required_components_with::<Camera2d, Tonemapping>(|| Tonemapping::Linear);
    world.register_required_components_with::<Camera3d, DebandDither>(|| DebandDither::Enabled);
    world.register_required_components::<Camera3d, Tonemapping>();
    world.register_required_components::<Camera3d, ColorGrading>();
    world.register_required_components::<Camera3d, Exposure>();
    world.register_required_components::<Button, Node>();
    world.register_required_components::<SolverBodyIndex, SleepThreshold>();
    world.register_required_components::<Position, Transform>();
    world.register_required_components::<Rotation, Transform>();
}

pub(crate) fn plugin(app: &mut App) {
    for known in all() {
        (known.register)(app);
    }
    // A file that has only a `Button` means a node.
    app.register_required_components::<Button, Node>();
    app.repeat_requirements(require_as_the_plugins_do)
        .register_type::<crate::Model>()
        .annotate::<model::Shown>(ProvidesVisibility)
        .annotate::<LookAt>(Derives(&["Transform.rotation"]))
        .annotate::<collider::Provided>(Derives(&["avian3d::collision::collider::parry::Collider"]))
        .annotate::<Environment>(Derives(&["ClearColor", "GlobalAmbientLight"]))
        .annotate::<environment::Fogged>(Derives(&["DistanceFog"]))
        .annotate::<attach::Aimed>(Derives(&["RenderTarget"]))
        .annotate::<attach::ChosenForUi>(Derives(&["IsDefaultUiCamera", "ShadowLodOrigin"]))
        .annotate::<clip::ClipGraph>(Derives(&["AnimationGraphHandle"]))
        .annotate::<clip::Linked>(Derives(&["AnimatedBy", "AnimationTargetId"]))
        .annotate::<ui::Bridge>(Derives(&["Node"]))
        .register_type::<(
            clip::PausedByTree,
            clip::Started,
            model::touched::Primitive,
            model::touched::LostPrimitives,
            environment::ChangedLighting,
        )>()
        .before_each_save(clip::note_replaced_graphs)
        .before_each_save(environment::note_changes)
        .before_each_save(model::touched::keep_in_save)
        .before_each_save(|world, _| collider::update(world))
        .classify(&[(Class::Progress, "maquette", "ChangedLighting ClipStarted LostPrimitives PausedByTree Primitive")])
        .annotate::<Button>(Was(&["bevy_ui::widget::button::Button"]))
        .annotate::<Tonemapping>(Was(&["bevy_core_pipeline::tonemapping::Tonemapping"]))
        .annotate::<MeshMaterial3d<StandardMaterial>>(Called("Material"))
        .annotate::<MeshMaterial2d<ColorMaterial>>(Called("Material2d"))
        .annotate_member::<Camera>("computed", Transient)
        .annotate_member::<PerspectiveProjection>("aspect_ratio", Transient)
        .annotate_member::<OrthographicProjection>("area", Transient)
        .register_type_data::<Friction, ReflectDefault>()
        .register_type_data::<Restitution, ReflectDefault>()
        .register_type_data::<CollisionLayers, ReflectDefault>()
        .register_type_data::<ColliderDensity, ReflectDefault>()
        .register_type_data::<SweptCcd, ReflectDefault>()
        .register_type_data::<Gravity, ReflectDefault>();
}
