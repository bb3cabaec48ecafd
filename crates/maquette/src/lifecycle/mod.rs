//! Behaviours: components with hooks, which the tree calls in a fixed order.

mod here;
mod input;
mod order;
mod passes;
mod roster;

use bevy_app::{App, FixedUpdate, RunFixedMainLoop, RunFixedMainLoopSystems, Update};
use bevy_ecs::{
    component::{ComponentId, Mutable},
    entity_disabling::Disabled,
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_math::Vec2;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
pub use here::{Call, Effects, Here, Hooks};
pub use input::Input;
pub(crate) use order::in_tree_order;
use roster::Roster;
pub(crate) use roster::{exit_now, settle};

use crate::{Persistent, Transient};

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
        here.lacks_hook();
    }

    /// Called each frame.
    fn process(&mut self, here: &mut Here, frame: Frame) {
        here.lacks_hook();
    }

    /// Called for each input event, until a hook calls [`Here::consume`].
    fn input(&mut self, here: &mut Here, input: &Input) {
        here.lacks_hook();
    }

    /// Called when [the tree's size](SceneTree::size) has changed, also during a pause.
    fn resize(&mut self, here: &mut Here, size: Vec2) {}

    /// Called when the tree pauses, in every process mode but `Disabled`.
    fn pause(&mut self, here: &mut Here) {}

    /// Likewise when it goes on.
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

/// When the behaviours of an entity, and of those below it, process and get input.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[component(immutable, on_insert = outdate_order, on_remove = outdate_order)]
#[type_path = "maquette"]
pub enum ProcessMode {
    /// As its parent does. For a root that is `Pausable`.
    #[default]
    Inherit,
    /// Unless the tree is paused.
    Pausable,
    /// Only while it is.
    WhenPaused,
    /// Either way.
    Always,
    /// Never.
    Disabled,
}

impl ProcessMode {
    /// Whether an entity in this mode processes.
    pub fn runs(self, is_paused: bool) -> bool {
        match self {
            Self::Inherit | Self::Pausable => !is_paused,
            Self::WhenPaused => is_paused,
            Self::Always => true,
            Self::Disabled => false,
        }
    }
}

/// Makes the behaviours of a root entity the tree's own. They outlast levels, and go on during a pause.
#[derive(Component, Clone, Debug, Default)]
#[component(on_add = outdate_order, on_remove = outdate_order)]
#[require(Persistent, Transient, ProcessMode::Always)]
pub struct TreeHooks;

/// The state of the whole tree.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct SceneTree {
    /// Set this to pause. It takes effect before the next round of hooks.
    pub wants_pause: bool,
    /// Whether the system has suspended the app, which pauses the tree too.
    pub is_suspended: bool,
    /// Set this to call no hook but `exit`, whatever the process mode, as an editor does. New behaviours wait to enter.
    pub is_frozen: bool,
    /// The window that the tree takes its input and its size from.
    pub window: TreeWindow,
    /// In logical pixels. With no window, it is whatever the host sets.
    pub size: Vec2,
}

impl SceneTree {
    /// Whether it is paused, for either reason.
    pub fn is_paused(&self) -> bool {
        self.wants_pause || self.is_suspended
    }
}

/// Which window a tree belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TreeWindow {
    /// Bevy's primary one, if there is one.
    #[default]
    Primary,
    /// This one.
    Other(Entity),
    /// None. It gets only the [`Input`] messages that code writes.
    None,
}

/// Where the hooks are called: input before the fixed steps, `physics_process` in `FixedUpdate` and `process` in `Update`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct BehaviourSystems;

fn outdate_order(mut world: DeferredWorld, _: HookContext) {
    world.get_resource_mut::<Roster>().into_iter().for_each(|mut roster| roster.order = None);
}

pub(crate) fn plugin(app: &mut App) {
    let early = (input::follow_window, passes::input).chain().in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
    app.register_type::<ProcessMode>()
        .init_resource::<SceneTree>()
        .init_resource::<Roster>()
        .add_message::<Input>()
        .add_systems(RunFixedMainLoop, early.in_set(BehaviourSystems))
        .add_systems(FixedUpdate, passes::physics_process.in_set(BehaviourSystems))
        .add_systems(Update, passes::process.in_set(BehaviourSystems));
}

pub(crate) fn add_behaviour<B: Behaviour>(world: &mut World) {
    let id = world.register_component::<B>();
    add_hooks(world, id, std::sync::Arc::new(here::run::<B>));
}

/// Makes any component a [`Behaviour`]. Gives `false`, and does nothing, if it is one already.
pub fn add_hooks(world: &mut World, id: ComponentId, hooks: Hooks) -> bool {
    let Some(kind) = world.get_resource_or_init::<Roster>().add_kind(id, hooks) else { return false };
    if kind == 0 {
        world.add_observer(|_: On<Add, Disabled>, mut roster: ResMut<Roster>| roster.order = None);
        world.add_observer(|_: On<Remove, Disabled>, mut roster: ResMut<Roster>| roster.order = None);
    }
    let observers = [
        Observer::new(move |added: On<Add>, mut roster: ResMut<Roster>| roster.arrive(added.entity, kind)),
        Observer::new(|gone: On<Despawn>, world: DeferredWorld| roster::exit_subtree(world, gone.entity)),
        Observer::new(move |gone: On<Remove>, world: DeferredWorld| roster::exit(world, gone.entity, kind)),
    ];
    observers.into_iter().for_each(|observer| _ = world.spawn(observer.with_component(id)));
    for entity in crate::level::holders(world, Some(id)) {
        world.resource_mut::<Roster>().arrive(entity, kind);
    }
    true
}
