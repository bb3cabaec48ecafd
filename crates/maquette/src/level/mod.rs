//! Levels: replacing one, adding one, and restoring a save.

mod carry;
mod clear;
mod restore;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
pub(crate) use carry::Returning;
pub(crate) use clear::game_roots;
use maquette_core::{Code, Diagnostic, Report, Row, Scene};
pub(crate) use restore::{ADDITIVE_KEY, GAME_NAME, SHARED_KEY};

use crate::{
    Instance, Prototype, SceneSource, ready,
    remains::Remains,
    shared,
    spawn::{self, Order, Writing},
    stage::Scenes,
    store::Store,
    sweep::{Sweep, sweep},
};

/// Stands on the root of the current level.
#[derive(Component, Debug, Default)]
pub struct Level;

/// Stands on the root of a level that was loaded beside the current one.
#[derive(Component, Debug, Default)]
pub struct AdditiveLevel;

/// Keeps an entity, and all below it, when the level is replaced. Scene files may use it too.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Persistent;

/// The level that a persistent entity left. When that level is entered again, the entity takes the place of its own
/// copy there. Remove this to get the copy as well.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct CarriedFrom {
    /// The level's reference.
    pub scene: String,
    /// The entity's address in it.
    pub address: String,
    /// The addresses of the children that the level had given it. Those that it has lost since do not come back.
    pub had: Vec<String>,
}

/// How a level comes into the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// As the first, which removes nothing.
    Startup,
    Replace,
    Additive,
    /// From a save game, which replaces persistent entities too.
    Game,
}

/// All that entering needs, so that it cannot fail.
pub(crate) struct Arrival {
    pub prototype: Prototype,
    /// For a save, the prototype of each of its instances.
    parts: Vec<(Row, Prototype)>,
    /// What it needs prepared, held so that no sweep takes it meanwhile.
    _needs: Vec<Prototype>,
}

impl Arrival {
    /// With no entry, for a plain spawn.
    pub fn prepare(store: &Store, source: SceneSource, entry: Option<Entry>) -> Result<Self, Report> {
        let mut all = store.prepare(source)?;
        let prototype = all.remove(0);
        let scene = prototype.scene();
        let wrong = |problem: &str, hint: &str| {
            Err(Diagnostic::error(Code::InvalidScene, format!("`{}` {problem}", scene.reference())).hint(hint).into())
        };
        let parts = match entry {
            Some(Entry::Game) if !scene.is_save() => return wrong("is no save game", "load it as a level"),
            Some(Entry::Additive) if scene.is_save() => return wrong("is a save", "load it in place of the level"),
            Some(Entry::Replace | Entry::Startup) if scene.is_save() && scene.name(Scene::ROOT) == GAME_NAME => {
                return wrong("holds a whole game, and not one level's state", "load it as a game");
            }
            Some(_) if scene.is_save() => restore::prepare_parts(store, &scene)?,
            _ => Vec::new(),
        };
        Ok(Self { prototype, parts, _needs: all })
    }
}

/// Puts a level into the world, and gives its root. A save may have none.
pub(crate) fn enter(world: &mut World, store: &Store, arrival: Arrival, entry: Entry) -> Option<Entity> {
    let is_first = entry == Entry::Startup && current(world).is_none();
    let was_switching = std::mem::replace(&mut world.resource_mut::<Scenes>().is_switching, true);
    if entry != Entry::Additive && !is_first {
        world.resource_mut::<Scenes>().switches += 1;
        clear::clear(world, store, entry == Entry::Game);
    }
    let order = Order { applies_resources: entry != Entry::Additive, ..Order::plain(arrival.prototype) };
    let (writing, root) = match order.prepared.scene.is_save() {
        true => restore::write(world, order, arrival.parts),
        false => write(world, order, entry),
    };
    // What outlives the loading of a game may need a shared instance that the save does not have.
    for root in marked::<Instance>(world).into_iter().take(if entry == Entry::Game { usize::MAX } else { 0 }) {
        let prepared =
            world.get::<Instance>(root).filter(|it| !it.prepared.needs.shared.is_empty()).map(|it| it.prepared.clone());
        prepared.into_iter().for_each(|prepared| shared::provide(world, &prepared));
    }
    world.resource_mut::<Scenes>().is_switching = was_switching;
    Remains::forget_despawned(world);
    sweep(world, Sweep::Soon);
    ready::announce(world, writing);
    root
}

fn write(world: &mut World, order: Order, entry: Entry) -> (Writing, Option<Entity>) {
    let scene = order.prepared.scene.clone();
    let returning = Returning::to(world, &scene, [(Scene::ROOT, scene.reference())]);
    shared::provide(world, &order.prepared);
    let mut writing = Writing::over(world, order, returning.table());
    spawn::write(world, &mut writing);
    returning.rejoin(world, &writing);
    let root = writing.root();
    if let Ok(mut root) = world.get_entity_mut(root) {
        if entry == Entry::Additive {
            root.insert(AdditiveLevel)
        } else {
            root.insert(Level)
        };
    }
    (writing, Some(root))
}

/// The entities with a marker, disabled ones too, oldest index first.
pub(crate) fn marked<T: Component>(world: &World) -> Vec<Entity> {
    holders(world, world.component_id::<T>())
}

pub(crate) fn holders(world: &World, id: Option<bevy_ecs::component::ComponentId>) -> Vec<Entity> {
    let archetypes = world.archetypes().iter().filter(|archetype| id.is_some_and(|id| archetype.contains(id)));
    let mut all: Vec<Entity> =
        archetypes.flat_map(|archetype| archetype.entities()).map(|entity| entity.id()).collect();
    all.sort_unstable_by_key(|entity| entity.index_u32());
    all
}

pub(crate) fn current(world: &World) -> Option<Entity> {
    marked::<Level>(world).first().copied()
}

/// Enters a level at once, without waiting for its assets.
pub(crate) fn enter_now(world: &mut World, source: SceneSource, entry: Entry) -> Result<Entered, Report> {
    let store = Store::of(world)?;
    if world.resource::<Scenes>().is_switching && entry != Entry::Additive {
        let error = Diagnostic::error(Code::InvalidCall, "a level is in the middle of being entered");
        return Err(error.hint("use `Request::level`, or wait for `Ready`").into());
    }
    if entry != Entry::Additive {
        crate::request::check_no_switch_is_pending(world)?;
    }
    let arrival = Arrival::prepare(&store, source, Some(entry))?;
    let report = arrival.prototype.report();
    Ok(Entered { root: enter(world, &store, arrival, entry), report })
}

/// A level that has been entered.
#[derive(Clone, Debug)]
pub struct Entered {
    /// Its root. A save has none if it was made without a level, or if that level's file is gone.
    pub root: Option<Entity>,
    /// The warnings. For a save, they say what no longer fits.
    pub report: Report,
}
