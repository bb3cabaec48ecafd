//! Which Rust types are the engine's rather than the game's. They go by path, so that a game is served whichever of
//! these crates it links.

use crate::types::Spelling;

/// Bevy's crates are listed, since a game's own may start with `bevy_` too.
const BEVY_CRATES: &str = "a11y animation anti_alias app asset audio camera camera_controller clipboard color \
    core_pipeline curve dev_tools diagnostic ecs extract feathers gilrs gizmos gizmos_render gltf image input input_focus \
    light log material math mesh pbr picking post_process remote render scene settings shader shape solari sprite \
    sprite_render state text time transform transform_interpolation ui ui_render ui_widgets window winit \
    world_serialization";

const PHYSICS_CRATES: [&str; 2] = ["avian2d", "avian3d"];

fn crate_of(path: &str) -> &str {
    path.split_once("::").map_or(path, |(name, _)| name)
}

/// Whether a type comes from Bevy, from the physics engine or from Maquette.
pub fn is_engine_type(path: &str) -> bool {
    let name = crate_of(path);
    let is_bevy = name.strip_prefix("bevy_").is_some_and(|name| BEVY_CRATES.split(' ').any(|known| known == name));
    is_bevy
        || PHYSICS_CRATES.contains(&name)
        || matches!(name, "maquette" | "maquette_capi" | "maquette_editor" | "maquette_view")
}

/// Whether a component that is not saved holds the physics engine's records of one body, which a copy must not share.
pub fn is_physics_bookkeeping(path: &str) -> bool {
    PHYSICS_CRATES.contains(&crate_of(path)) && !path.ends_with("::Collider")
}

/// How files may write one of the engine's types, beyond what its shape says.
pub fn spelling_of(path: &str) -> Option<Spelling> {
    Some(match path {
        "glam::Quat" | "glam::DQuat" => Spelling::Quaternion,
        "bevy_math::direction::Dir2" | "bevy_math::direction::Dir3" | "bevy_math::direction::Dir3A" => {
            Spelling::Direction
        }
        "avian3d::dynamics::ccd::SweptCcd" => Spelling::Sweep,
        "core::time::Duration" => Spelling::Duration,
        "bevy_ui::geometry::Val" => Spelling::Length,
        "bevy_ui::geometry::UiRect" | "bevy_ui::ui_node::BorderRadius" => Spelling::Sides,
        "bevy_ui::geometry::CornerRadius" => Spelling::Corner,
        "bevy_text::text::FontSource" => Spelling::Font,
        _ if ["glam::Mat", "glam::DMat", "glam::Affine", "glam::DAffine"].iter().any(|it| path.starts_with(it)) => {
            Spelling::Matrix
        }
        _ => return None,
    })
}
