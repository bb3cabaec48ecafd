//! Reflection ignores a material's `cull_mode`, so a save lists the materials that code has made with another than the default.

use bevy::{prelude::*, render::render_resource::Face};
use maquette::{
    Transient,
    internal::{AppEngineTypes, BeforeSave, Class},
};

/// Each with whether it culls its front. Otherwise it culls nothing.
#[derive(Resource, Reflect, Clone, Default)]
#[reflect(Resource, Default, Clone)]
#[type_path = "maquette"]
struct SavedCulling(Vec<(Handle<StandardMaterial>, bool)>);

pub(super) fn plugin(app: &mut App) {
    app.register_type::<SavedCulling>()
        .classify(&[(Class::Progress, "maquette", "SavedCulling")])
        // A copy by reflection would give a material from a file the default too.
        .save_asset_as(|material: &StandardMaterial| Some(material.clone()), Some)
        .add_systems(PostUpdate, restore.run_if(resource_exists::<SavedCulling>))
        .before_each_save(note);
}

fn note(world: &mut World, save: &mut BeforeSave) {
    restore(world);
    let mut used = world.query::<(Entity, &MeshMaterial3d<StandardMaterial>, Has<Transient>)>();
    let materials = world.resource::<Assets<StandardMaterial>>();
    let mut culling = Vec::new();
    for (entity, MeshMaterial3d(handle), is_transient) in used.iter(world) {
        if handle.path().is_none()
            && let Some(material) = materials.get(handle).filter(|it| it.cull_mode != Some(Face::Back))
            && (!is_transient || save.kept.contains(&entity))
        {
            culling.push((handle.clone(), material.cull_mode.is_some()));
        }
    }
    culling.sort_by_key(|(handle, _)| handle.id());
    culling.dedup();
    if !culling.is_empty() {
        world.insert_resource(SavedCulling(culling));
        save.afterwards.push(Box::new(|world| drop(world.remove_resource::<SavedCulling>())));
    }
}

fn restore(world: &mut World) {
    for (handle, culls_front) in world.remove_resource::<SavedCulling>().unwrap_or_default().0 {
        if let Some(mut material) = world.resource_mut::<Assets<StandardMaterial>>().get_mut(&handle) {
            material.cull_mode = culls_front.then_some(Face::Front);
        }
    }
}
