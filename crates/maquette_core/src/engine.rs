//! Which Rust types are the engine's rather than the game's. They go by path, so that a game is served whichever of
//! these crates it links.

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
