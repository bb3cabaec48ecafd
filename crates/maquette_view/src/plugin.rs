//! The plugin that puts all of the view's systems in order.

use avian3d::prelude::PhysicsSystems;
use bevy::{app::AnimationSystems, camera::CameraUpdateSystems, prelude::*, ui::UiSystems};
use maquette::MaquetteSystems;

use crate::{
    attach, budget, clip, collider, dormant, environment, look, model, order, saving, shape, textures, topology, types,
    ui,
};

/// Draws what scenes hold, and gives them physics. Add it after `DefaultPlugins`.
pub struct ViewPlugin;

impl Plugin for ViewPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<avian3d::schedule::PhysicsSchedulePlugin>() {
            app.add_plugins(avian3d::PhysicsPlugins::default());
        }
        let after_spawning = (
            model::exchange::drop_former_parts,
            model::attach_parts,
            model::override_materials,
            shape::provide_meshes,
            collider::update,
            dormant::follow_mode,
            textures::configure_images,
            textures::add_tangents,
            clip::link_nodes,
            clip::play,
            clip::follow_pause,
            collider::follow_pause,
            environment::apply,
            ui::bridge,
        );
        let attach = attach::aim_cameras.before(CameraUpdateSystems).before(UiSystems::Prepare);
        app.add_plugins((
            types::plugin,
            saving::plugin,
            dormant::plugin,
            topology::plugin,
            shape::plugin,
            order::plugin,
        ))
        .init_resource::<attach::Attachment>()
        .init_resource::<environment::State>()
        .add_observer(model::reattach_on_reload)
        .add_systems(SpawnScene, after_spawning.chain().after(MaquetteSystems))
        // What is spawned late in a frame must not fall through the floor in the next one's first step.
        .add_systems(FixedPostUpdate, collider::update.before(PhysicsSystems::First))
        .add_systems(PostUpdate, (attach, look::turn.after(AnimationSystems).before(TransformSystems::Propagate)))
        .add_systems(Last, budget::watch);
    }
}
