//! Puts a level or a save into the world.

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Report, Row, Scene};

use super::{GAME_NAME, LevelState, ReturningEntities, clear, current, restore};
use crate::{
    components::{AdditiveLevel, Level},
    gc::{Sweep, sweep},
    hierarchy,
    instance::{Instance, Survivors},
    prototype::{Prototype, PrototypeCache, SceneSource},
    spawn::{self, CheckedPlacement, InstanceWriter},
};

/// How a level comes into the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoadMode {
    /// As the first, which removes nothing.
    Startup,
    Replace,
    Additive,
    /// From a save game, which replaces persistent entities too.
    Game,
}

/// A level that has been entered.
#[derive(Clone, Debug)]
pub struct Entered {
    /// Its root. A save has none if it was made without a level, or if that level's file is gone.
    pub root: Option<Entity>,
    /// The warnings. For a save, they say what no longer fits.
    pub report: Report,
}

/// All that entering needs, so that it cannot fail.
pub(crate) struct PreparedLevel {
    pub prototype: Prototype,
    /// For a save, the prototype of each of its instances.
    parts: Vec<(Row, Prototype)>,
    /// The scenes that it needs prepared, held so that no sweep frees them meanwhile.
    _dependencies: Vec<Prototype>,
}

impl PreparedLevel {
    /// With no mode, the scene is prepared for a plain spawn.
    pub fn prepare(cache: &PrototypeCache, source: SceneSource, mode: Option<LoadMode>) -> Result<Self, Report> {
        // This may be a save, which skips a deleted file only if the project knows that it is gone.
        if mode.is_some_and(|mode| mode != LoadMode::Additive) {
            cache.context.library.project().refresh();
        }
        let mut all = cache.prepare(source)?;
        let prototype = all.remove(0);
        let scene = prototype.scene();
        let wrong = |problem: &str, hint: &str| {
            Err(Diagnostic::error(Code::InvalidScene, format!("`{}` {problem}", scene.reference())).hint(hint).into())
        };
        let parts = match mode {
            Some(LoadMode::Game) if !scene.is_save() => return wrong("is no save game", "load it as a level"),
            Some(LoadMode::Additive) if scene.is_save() => return wrong("is a save", "load it in place of the level"),
            Some(LoadMode::Replace | LoadMode::Startup) if scene.is_save() && scene.name(Scene::ROOT) == GAME_NAME => {
                return wrong("holds a whole game, and not one level's state", "load it as a game");
            }
            Some(_) if scene.is_save() => restore::prepare_parts(cache, &scene)?,
            _ => Vec::new(),
        };
        Ok(Self { prototype, parts, _dependencies: all })
    }
}

/// Prepares and enters a level at once, without waiting for its assets.
pub(crate) fn enter_now(world: &mut World, source: SceneSource, mode: LoadMode) -> Result<Entered, Report> {
    let cache = PrototypeCache::of(world)?;
    if mode != LoadMode::Additive {
        let state = world.resource::<LevelState>();
        if state.is_switching {
            let error = Diagnostic::error(Code::InvalidCall, "a level is in the middle of being entered");
            return Err(error.hint("use `Request::level`, or wait for `Ready`").into());
        }
        state.check_no_switch_is_pending()?;
    }
    let level = PreparedLevel::prepare(&cache, source, Some(mode))?;
    let report = level.prototype.report();
    Ok(Entered { root: enter(world, &cache, level, mode), report })
}

/// Puts a level into the world, and gives its root. A save may have none.
pub(crate) fn enter(world: &mut World, cache: &PrototypeCache, level: PreparedLevel, mode: LoadMode) -> Option<Entity> {
    let is_first = mode == LoadMode::Startup && current(world).is_none();
    let was_switching = std::mem::replace(&mut world.resource_mut::<LevelState>().is_switching, true);
    if mode != LoadMode::Additive && !is_first {
        world.resource_mut::<LevelState>().switches += 1;
        clear::clear(world, &cache.context, mode);
    }
    let placement =
        CheckedPlacement { applies_resources: mode != LoadMode::Additive, ..CheckedPlacement::plain(level.prototype) };
    let (writer, root) = if placement.prepared.scene.is_save() {
        restore::write_save(world, placement, level.parts)
    } else {
        write_level(world, placement, mode)
    };
    if mode == LoadMode::Game {
        provide_shared_to_all(world);
    }
    world.resource_mut::<LevelState>().is_switching = was_switching;
    Survivors::forget_despawned(world);
    sweep(world, Sweep::Soon);
    spawn::announce(world, writer);
    root
}

fn write_level(world: &mut World, placement: CheckedPlacement, mode: LoadMode) -> (InstanceWriter, Option<Entity>) {
    let returning = ReturningEntities::to_level(world, &placement.prepared.scene);
    spawn::provide_shared(world, &placement.prepared);
    let mut writer = InstanceWriter::around(world, placement, returning.by_row());
    spawn::write(world, &mut writer);
    let former = returning.rejoin(world, &writer);
    super::take_over(world, &former);
    let root = writer.root();
    if let Ok(mut root) = world.get_entity_mut(root) {
        if mode == LoadMode::Additive {
            root.insert(AdditiveLevel);
        } else {
            root.insert(Level);
        }
    }
    (writer, Some(root))
}

/// An instance that outlives the loading of a game may need a shared instance that the save does not have.
fn provide_shared_to_all(world: &mut World) {
    for root in hierarchy::entities_with::<Instance>(world) {
        if let Some(instance) = Instance::at(world, root)
            && !instance.prepared.dependencies.shared.is_empty()
        {
            let prepared = instance.prepared.clone();
            spawn::provide_shared(world, &prepared);
        }
    }
}
