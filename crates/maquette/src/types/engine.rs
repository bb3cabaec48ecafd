//! What scenes do with Bevy's and Maquette's own components. Bevy's go by path, so that the runtime need not depend on
//! the renderer.

use std::any::TypeId;

use maquette_core::schema::TRANSFORM_PATH;

use crate::components::{AdditiveLevel, Level, Shared, TreeHooks, Unready};

pub(super) const VISIBILITY_PATH: &str = "bevy_camera::visibility::Visibility";

/// Bevy's component on an entity whose `Transform` a clip sets.
pub(crate) const ANIMATED_BY_PATH: &str = "bevy_animation::AnimatedBy";

/// Whether an engine type holds what a designer authors. The rest count as derived: files may set them, but they are
/// not read back.
pub(super) fn is_authored(path: &str) -> bool {
    matches!(path, TRANSFORM_PATH | VISIBILITY_PATH | "bevy_ecs::entity_disabling::Disabled")
        || path.starts_with("maquette::")
}

/// Whether a component only says what role an entity has in the running world. It is reflected for inspectors, and is
/// unknown to files, so that its name stays free for a game's own type.
pub(super) fn is_role_marker(id: TypeId) -> bool {
    let markers = [
        TypeId::of::<Level>(),
        TypeId::of::<AdditiveLevel>(),
        TypeId::of::<Shared>(),
        TypeId::of::<Unready>(),
        TypeId::of::<TreeHooks>(),
    ];
    markers.contains(&id)
}

/// Why files may not use an engine component, if they may not.
pub(super) fn refusal(path: &str) -> Option<&'static str> {
    Some(match path {
        "bevy_ecs::name::Name" => "write the entity's `name` instead",
        "bevy_ecs::hierarchy::ChildOf" | "bevy_ecs::hierarchy::Children" => "write the child's `parent` instead",
        "bevy_transform::components::global_transform::GlobalTransform" => "it is derived; write `Transform` instead",
        "bevy_transform::components::transform::TransformTreeChanged" | "bevy_ecs::resource::IsResource" => {
            "Bevy manages it"
        }
        _ => return None,
    })
}
