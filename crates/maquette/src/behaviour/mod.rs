//! Behaviours: components with hooks, which the tree calls in a fixed order.

mod here;
mod input;
mod lifecycle;
mod passes;
mod registry;

use std::sync::Arc;

use bevy_app::{App, FixedUpdate, Plugin, RunFixedMainLoop, RunFixedMainLoopSystems, Update};
use bevy_ecs::{
    component::{ComponentId, Mutable},
    entity_disabling::Disabled,
    prelude::*,
    world::DeferredWorld,
};
use bevy_math::Vec2;
use here::RepeatedHook;
pub use here::{Call, Effects, Here, Hooks};
pub use input::Input;
pub(crate) use lifecycle::enter_pending;
use registry::BehaviourRegistry;

use crate::{
    components::{ProcessMode, TreeHooks},
    hierarchy,
    spawn::DespawningTree,
};

/// A component with hooks. Register it with [`add_behaviour`](crate::AppScenes::add_behaviour), and write the hooks that
/// you need.
///
/// Each hook goes through the tree with children before their parent and siblings in order. Those of [`TreeHooks`]
/// come last, but for input, which they see first.
///
/// ```
/// # use {bevy_app::App, bevy_ecs::prelude::*, bevy_transform::prelude::*, maquette::prelude::*};
/// #[derive(Component)]
/// struct Spin(f32);
///
/// impl Behaviour for Spin {
///     fn process(&mut self, here: &mut Here, frame: Frame) {
///         if let Some(mut transform) = here.get_mut::<Transform>() {
///             transform.rotate_y(self.0 * frame.delta);
///         }
///     }
/// }
///
/// App::new().add_plugins(MaquettePlugin::default()).add_behaviour::<Spin>();
/// ```
#[expect(unused_variables, reason = "the names show in the documentation")]
pub trait Behaviour: Component<Mutability = Mutable> {
    /// The first hook, once the entity and the instance around it are in the world.
    fn enter(&mut self, here: &mut Here) {}

    /// Called once, when the instance's assets have loaded too. Only `exit` may come without it.
    fn ready(&mut self, here: &mut Here) {}

    /// The last hook, as the component is removed or its entity despawned. The entity is still whole.
    fn exit(&mut self, here: &mut Here) {}

    /// Called at each of Bevy's fixed steps, with its length in seconds.
    fn physics_process(&mut self, here: &mut Here, delta: f32) {
        here.note_default_hook::<Self>(RepeatedHook::PhysicsProcess);
    }

    /// Called each frame.
    fn process(&mut self, here: &mut Here, frame: Frame) {
        here.note_default_hook::<Self>(RepeatedHook::Process);
    }

    /// Called for each input event, until a hook calls [`Here::consume`].
    fn input(&mut self, here: &mut Here, input: &Input) {
        here.note_default_hook::<Self>(RepeatedHook::Input);
    }

    /// Called when [the tree's size](crate::SceneTree::size) has changed, also during a pause.
    fn resize(&mut self, here: &mut Here, size: Vec2) {}

    /// Called when the tree pauses, in every process mode but `Disabled`.
    fn pause(&mut self, here: &mut Here) {}

    /// Called when the pause ends, in every process mode but `Disabled`.
    fn resume(&mut self, here: &mut Here) {}
}

/// The time of one frame. Both are 0 in an app without Bevy's `TimePlugin`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    /// The seconds since the frame before.
    pub delta: f32,
    /// How far the frame lies between the last fixed step and the next, from 0 to 1.
    pub alpha: f32,
}

/// Where the hooks are called: input before the fixed steps, `physics_process` in `FixedUpdate` and `process` in `Update`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct BehaviourSystems;

/// Calls the hooks that come each frame. `MaquettePlugin` adds it, and calls [`enter_pending`] after it has spawned.
pub(crate) struct BehaviourPlugin;

impl Plugin for BehaviourPlugin {
    fn build(&self, app: &mut App) {
        let input = (input::follow_window, passes::input).chain().in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
        // A behaviour has an observer of its own, so whoever asks knows of it already.
        crate::replay::LateHooks::add(app.world_mut(), |world| {
            enter_pending(world);
            false
        });
        app.init_resource::<BehaviourRegistry>()
            .add_message::<Input>()
            .add_systems(RunFixedMainLoop, input.in_set(BehaviourSystems))
            .add_systems(FixedUpdate, passes::physics_process.in_set(BehaviourSystems))
            .add_systems(Update, passes::process.in_set(BehaviourSystems));
    }
}

pub(crate) fn add_behaviour<B: Behaviour>(world: &mut World) {
    let id = world.register_component::<B>();
    add_hooks(world, id, Arc::new(here::run::<B>));
}

/// Makes any component a [`Behaviour`]. Gives `false`, and does nothing, if it is one already.
pub fn add_hooks(world: &mut World, id: ComponentId, hooks: Hooks) -> bool {
    let Some(kind) = world.get_resource_or_init::<BehaviourRegistry>().add_kind(id, hooks) else { return false };
    // A game with no behaviours pays for no observers.
    if kind == 0 {
        observe_the_tree(world);
    }
    let observers = [
        Observer::new(move |added: On<Add<()>>, mut registry: ResMut<BehaviourRegistry>| {
            registry.add(added.entity, kind)
        }),
        Observer::new(|gone: On<Despawn<()>>, world: DeferredWorld| lifecycle::exit_on_despawn(world, gone.entity)),
        Observer::new(move |gone: On<Remove<()>>, world: DeferredWorld| {
            lifecycle::exit_on_remove(world, gone.entity, kind)
        }),
    ];
    for observer in observers {
        world.spawn(observer.with_component(id));
    }
    for entity in hierarchy::entities_with_id(world, id) {
        world.resource_mut::<BehaviourRegistry>().add(entity, kind);
    }
    true
}

fn observe_the_tree(world: &mut World) {
    type AffectsOrder = (Disabled, ProcessMode, TreeHooks);
    world.add_observer(|_: On<Insert<AffectsOrder>>, mut registry: ResMut<BehaviourRegistry>| registry.forget_order());
    world.add_observer(|_: On<Remove<AffectsOrder>>, mut registry: ResMut<BehaviourRegistry>| registry.forget_order());
    world.add_observer(|tree: On<DespawningTree>, world: DeferredWorld| lifecycle::exit_subtree(world, tree.entity));
}
