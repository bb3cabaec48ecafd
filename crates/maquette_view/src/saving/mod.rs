//! What saves must know of physics, animation and meshes.

mod animation_graph;
mod avian_classes;
mod avian_collider;
mod collision_hooks;
mod contacts;
mod culling;
mod disabled_bodies;
mod edited_files;
mod exposure;
mod holding;
mod joints;
mod mesh;
mod next_step;

pub(crate) use avian_collider::AvianCollider;
use avian3d::prelude::{PhysicsSystems, Sleeping};
use bevy::{image::TRANSPARENT_IMAGE_HANDLE, prelude::*, sprite_render::TilemapChunk};
pub(crate) use edited_files::Edits;
use maquette::{
    AppScenes, Derives,
    internal::{AppEngineTypes, Settles},
};
pub(crate) use {avian_collider::CasterShape, exposure::CameraExposure};

/// It comes after `types::plugin`, whose hook says which of a model's parts are saved.
pub(crate) fn plugin(app: &mut App) {
    let before_step = joints::wait_for_bodies.after(PhysicsSystems::Prepare).before(PhysicsSystems::StepSimulation);
    app.add_systems(FixedPostUpdate, before_step)
        .classify(avian_classes::ALL)
        .annotate::<joints::Waiting>(Derives(&["JointDisabled"]))
        .annotate::<Sleeping>(Settles)
        .annotate::<TilemapChunk>(Derives(&["Mesh2d", "MeshMaterial2d<TilemapChunkMaterial>"]))
        .derive_assets(|uuid| AssetId::from(uuid) == TRANSPARENT_IMAGE_HANDLE.id())
        .add_observer(disabled_bodies::leave_solver)
        .add_plugins((
            edited_files::plugin::<Mesh>,
            edited_files::plugin::<Image>,
            edited_files::plugin::<AnimationClip>,
        ))
        .save_component_as(collision_hooks::CollisionHookBits::of)
        .add_plugins((contacts::plugin, culling::plugin, holding::plugin, next_step::plugin))
        .save_component_as(AvianCollider::of)
        .save_component_as(CasterShape::of)
        .save_component_as(CameraExposure::of)
        .save_asset_as(mesh::SavedMesh::of, mesh::SavedMesh::into_mesh)
        .save_asset_as(animation_graph::SavedGraph::of, animation_graph::SavedGraph::into_graph);
}
