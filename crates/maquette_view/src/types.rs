//! What Maquette must be told of Bevy's and avian's types.

use avian3d::prelude::*;
use bevy::{
    camera::{Exposure, Hdr, visibility::RenderLayers},
    core_pipeline::tonemapping::Tonemapping,
    light::{CascadeShadowConfig, NotShadowCaster, NotShadowReceiver, Skybox},
    post_process::bloom::Bloom,
    prelude::*,
    reflect::GetTypeRegistration,
    sprite::Anchor,
    text::{LineHeight, TextBounds},
    ui::FocusPolicy,
    ui_widgets::Button,
};
use maquette::{AppScenes, Called, Saved, Transient, TypeFilter, Was, internal::ProvidesVisibility};

use crate::{Clip, Collider, DrawOrder, Environment, LookAt, Shape, model};

/// A type that scenes commonly use, and what the app must be told of it.
struct Known {
    path: &'static str,
    register: fn(&mut App),
}

/// Files may set it. Whether it is saved follows from the general rules.
fn authored<T: TypePath + GetTypeRegistration>() -> Known {
    Known {
        path: T::type_path(),
        register: |app| {
            app.register_type::<T>();
        },
    }
}

/// It is also read back from the world, which the engine's types are not by default.
fn saved<T: TypePath + GetTypeRegistration>() -> Known {
    Known {
        path: T::type_path(),
        register: |app| {
            app.register_type::<T>().annotate::<T>(Saved);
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

/// What is `saved` is read back from the world. The UI is not, since a game fills it in from its own state.
fn all() -> impl Iterator<Item = Known> {
    macro_rules! each {
        ($how:ident: $($ty:ty),*) => { [$($how::<$ty>()),*] };
    }
    let own = each!(authored: Shape, Collider, Environment, LookAt, Clip, DrawOrder, Transform, Visibility);
    let cameras = each!(saved: Camera, Camera2d, Camera3d, Projection, Exposure, Hdr, Bloom, Skybox, AmbientLight);
    let lights =
        each!(saved: PointLight, SpotLight, DirectionalLight, NotShadowCaster, NotShadowReceiver, EnvironmentMapLight);
    let things = each!(saved: Mesh3d, MeshMaterial3d<StandardMaterial>, Mesh2d, MeshMaterial2d<ColorMaterial>, Sprite, Anchor, Text2d);
    let settings = each!(authored: Tonemapping, Msaa, DistanceFog, CascadeShadowConfig, RenderLayers, ClearColor, GlobalAmbientLight, Gravity);
    let text = each!(authored: Text, TextSpan, TextFont, TextColor, TextLayout, TextShadow, TextBounds, LineHeight);
    let ui = each!(authored: Node, Button, ImageNode, BackgroundColor, BorderColor, BoxShadow, Outline, ZIndex, GlobalZIndex, UiTransform, FocusPolicy);
    let bodies = each!(saved: RigidBody, LinearVelocity, AngularVelocity, LinearDamping, AngularDamping, GravityScale, LockedAxes, Mass, SweptCcd);
    let contacts = each!(saved: Friction, Restitution, ColliderDensity, Sensor, CollisionLayers, CollisionEventsEnabled, TransformInterpolation);
    let assets = each!(asset: StandardMaterial, ColorMaterial, TextureAtlasLayout);
    let drawing = own.into_iter().chain(cameras).chain(lights).chain(things).chain(settings).chain(text).chain(ui);
    drawing.chain(bodies).chain(contacts).chain(assets)
}

/// The drawing and physics types that the `maquette` command knows without a types file. In a game, scenes may use every
/// reflected component.
pub fn known_types() -> TypeFilter {
    all().fold(TypeFilter::only(), |filter, known| filter.with_name(known.path))
}

pub(crate) fn plugin(app: &mut App) {
    for known in all() {
        (known.register)(app);
    }
    // A file that has only a `Button` means a node.
    app.register_required_components::<Button, Node>();
    app.register_type::<crate::Model>()
        .annotate::<model::Shown>(ProvidesVisibility)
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
