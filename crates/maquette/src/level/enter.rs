//! Puts a level or a save into the world.

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Report, Row, Scene};

use super::{
    BeforeEntering, BeforeLoadHooks, GAME_NAME, LevelState, Replaying, ReturningEntities,
    clear::{self, Extent},
    current, restore, settle,
};
use crate::{
    components::{AdditiveLevel, Level},
    delayed,
    gc::{Sweep, sweep},
    hierarchy,
    instance::{Instance, Survivors},
    prototype::{Prototype, PrototypeCache, SceneSource},
    record::{
        self, Record,
        assets::{self, PreparedAsset},
        states,
    },
    replay::{LateHooks, Moment, Replay},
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
    /// The warnings.
    pub report: Report,
    record: Box<Record>,
    assets: Vec<PreparedAsset>,
    /// For a new game, the save of the game before its first level.
    pub start: Option<Box<Self>>,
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
        let name_file = source.name_in_reports();
        let mut all = cache.prepare(source).map_err(&name_file)?;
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
        let mut report = name_file(prototype.report());
        let record = Box::new(Record::of(&scene, &cache.context)?);
        let assets = record
            .assets
            .iter()
            .filter_map(|saved| PreparedAsset::of(&cache.context, &scene, saved, &mut report))
            .collect();
        Ok(Self { prototype, report, record, assets, start: None, parts, _dependencies: all })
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
    Ok(enter(world, &cache, level, mode))
}

/// Puts a level into the world.
pub(crate) fn enter(world: &mut World, cache: &PrototypeCache, level: PreparedLevel, mode: LoadMode) -> Entered {
    let PreparedLevel { prototype, mut report, record, assets, start, parts, .. } = level;
    let context = &*cache.context;
    if let Some(start) = start {
        report.merge_new(enter(world, cache, *start, LoadMode::Game).report);
    }
    let started_at = world.increment_change_tick();
    if mode == LoadMode::Game {
        delayed::cancel(world);
    }
    let scene = prototype.scene();
    let mut extent = Extent { has_ui: record.has_ui, transitions: None };
    // The transitions come first, so that the save replaces whatever they set up.
    if record.has_ui {
        extent.transitions = Some(Moment::now(world));
        world.resource_mut::<LevelState>().replaying = Replaying::Transitions;
        states::enter(world, context, &scene);
        world.resource_mut::<LevelState>().replaying = Replaying::No;
    }

    (world.resource::<BeforeEntering>().0)(world);
    let is_first = mode == LoadMode::Startup && current(world).is_none();
    let was_switching = std::mem::replace(&mut world.resource_mut::<LevelState>().is_switching, true);
    if mode != LoadMode::Additive && !is_first {
        world.resource_mut::<LevelState>().switches += 1;
        clear::clear(world, context, mode, extent);
    }
    if mode == LoadMode::Game {
        assets::reset(world, context);
        for hook in world.resource::<BeforeLoadHooks>().0.clone() {
            hook(world);
        }
    }
    assets::restore(world, context, &assets);
    let placement =
        CheckedPlacement { applies_resources: mode != LoadMode::Additive, ..CheckedPlacement::plain(prototype) };
    let mut replay = None;
    let (writer, root) = if scene.is_save() {
        // What the behaviours that stay still have to do is no reaction to the save.
        LateHooks::run(world);
        let sources: Vec<Scene> = parts.iter().filter_map(|(row, _)| scene.source_scene(*row)).collect();
        let is_exact = record.content == record::fingerprint(context, sources.iter());
        replay = Some(Replay { context, start: Moment::now(world), is_exact, has_persistent: mode == LoadMode::Game });
        world.resource_mut::<LevelState>().replaying = if is_exact { Replaying::Observers } else { Replaying::No };
        restore::write_save(world, placement, parts)
    } else {
        write_level(world, placement, mode)
    };
    if mode == LoadMode::Game {
        provide_shared_to_all(world);
    }
    world.resource_mut::<LevelState>().is_switching = was_switching;
    Survivors::forget_despawned(world);
    sweep(world, Sweep::Soon);
    match replay {
        Some(replay) => {
            let whole_game_since = (mode == LoadMode::Game).then_some(started_at);
            report.extend(settle::settle(world, &replay, writer, &record, whole_game_since));
        }
        None => spawn::announce(world, writer),
    }
    Entered { root, report }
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
