//! What is known of Bevy's own types. They go by path, so that the runtime need not depend on the renderer.

use maquette_core::schema::TRANSFORM_PATH;

/// By name, since a game's own crate may start with `bevy_` too.
const CRATES: &str = "a11y animation anti_alias app asset audio camera camera_controller color core_pipeline dev_tools \
    diagnostic ecs feathers gilrs gizmos gizmos_render gltf image input input_focus light material math mesh pbr picking \
    post_process remote render scene shader solari sprite sprite_render state text time transform ui ui_render \
    ui_widgets clipboard transform_interpolation window winit world_serialization";

/// The components that pass down the hierarchy.
pub(super) const PROPAGATED: [&str; 2] = [TRANSFORM_PATH, "bevy_camera::visibility::Visibility"];

/// On an entity whose `Transform` a clip sets, which makes that derived.
pub(crate) const ANIMATED: &str = "bevy_animation::AnimatedBy";

/// On an entity that gets its `Visibility` again whenever its model is spawned.
pub(crate) const SHOWN: &str = "maquette_view::model::Shown";

pub(super) fn is_engine(path: &str) -> bool {
    let name = path.split("::").next().unwrap_or_default();
    let is_bevy = name.strip_prefix("bevy_").is_some_and(|name| CRATES.split(' ').any(|known| known == name));
    is_bevy || matches!(name, "avian2d" | "avian3d" | "maquette" | "maquette_view")
}

/// Whether an engine type holds what a designer authors. The rest count as derived: files may set them, but they are
/// not read back.
pub(super) fn is_authored(path: &str) -> bool {
    PROPAGATED.contains(&path) || path.starts_with("maquette::") || path == "bevy_ecs::entity_disabling::Disabled"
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
