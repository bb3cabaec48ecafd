//! Spawns a save so that the world is as it was: each of its entities a root or an instance of its own again.

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Reference, Report, Row, Scene, Target, internal::LEVEL_KEY};

use super::{LevelState, ReturningEntities};
use crate::{
    arguments::{self, Given},
    components::{AdditiveLevel, Level, SceneInstance, Shared, SpawnedScene},
    context::SceneContext,
    hierarchy,
    instance::{self, Instance, Membership, Placed, Survivors},
    prototype::{Prototype, PrototypeCache, swaps_of},
    raw::Data,
    record::{GONE_KEY, IdleArgument, PLACEHOLDER_KEY, Record},
    spawn::{self, CheckedPlacement, InstanceWriter},
};

/// The start of an additive level's key in a save. A number follows.
pub(crate) const ADDITIVE_KEY: &str = "+additive.";
/// The start of a shared instance's key in a save. A number follows.
pub(crate) const SHARED_KEY: &str = "+shared.";
/// The name of a save's root, if it holds the whole game.
pub(crate) const GAME_NAME: &str = "game";

/// Whether a key is an entity's own, rather than one that a save has given it for its role or its position.
pub(crate) fn is_lasting_key(key: &str) -> bool {
    let is_number = key.strip_prefix('+').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    !is_number && key != LEVEL_KEY
}

/// The row and the scene of each of a save's instances whose key `is_wanted`.
fn instances(save: &Scene, is_wanted: impl Fn(&str) -> bool) -> Vec<(Row, &Reference)> {
    let wanted = save.own_rows().filter(|(key, _)| is_wanted(key));
    wanted.filter_map(|(_, row)| Some((row, save.source(row)?))).collect()
}

/// The prototype of each of a save's instances.
pub(super) fn prepare_parts(cache: &PrototypeCache, save: &Scene) -> Result<Vec<(Row, Prototype)>, Report> {
    let mut known = HashMap::new();
    let mut parts = Vec::new();
    for row in save.own_rows().map(|(_, row)| row).chain(save.own_field_rows()) {
        let Some(source) = save.source_scene(row) else { continue };
        let key = (source.reference().clone(), swaps_of(&source));
        let part = known.entry(key).or_insert_with(|| cache.prepare_part(&source)).clone()?;
        parts.push((row, part));
    }
    Ok(parts)
}

/// Writes a save as one scene without its root, and then splits it into its instances. Also gives the level's root.
pub(super) fn write_save(
    world: &mut World,
    placement: CheckedPlacement,
    parts: Vec<(Row, Prototype)>,
) -> (InstanceWriter, Option<Entity>) {
    let prepared = placement.prepared.clone();
    let save = &prepared.scene;
    let levels = instances(save, |key| key == LEVEL_KEY || key.starts_with(ADDITIVE_KEY));
    let returning = ReturningEntities::to_levels(world, save, &levels);
    let mut present = returning.by_row().to_vec();
    present.resize(save.row_count(), None);
    present[Scene::ROOT as usize] = Some(Entity::PLACEHOLDER);
    for (key, row) in save.own_rows() {
        if key == PLACEHOLDER_KEY {
            present[row as usize] = Some(Entity::PLACEHOLDER);
        } else if key.starts_with(GONE_KEY) {
            // Each gets an ID of its own, so that they stay apart as keys of a map.
            let gone = world.spawn_empty().id();
            world.despawn(gone);
            present[row as usize] = Some(gone);
        }
    }

    let mut writer = InstanceWriter::around(world, placement, &present);
    writer.create_entities(world);
    let entities = writer.entities().clone();
    for (row, scene) in instances(save, |key| key.starts_with(SHARED_KEY)) {
        world.resource_mut::<Membership>().shared.insert(scene.clone(), entities[row as usize]);
    }
    spawn::provide_shared(world, &prepared);
    spawn::write_created(world, std::slice::from_mut(&mut writer));
    let former = returning.rejoin(world, &writer);
    for (row, part) in parts {
        instance::adopt(world, part, (save, row), &entities, Placed::at_row(save, row), |_, _| true);
    }
    remember_arguments(world, save, &entities);
    super::take_over(world, &former);
    world.resource_mut::<LevelState>().saved_resources = save.resources().map(|value| value.definition()).collect();

    let mut level = None;
    for (key, row) in save.own_rows() {
        let Ok(mut entity) = world.get_entity_mut(entities[row as usize]) else { continue };
        if key.starts_with('+') && save.name(row) == key {
            restore_default_name(&mut entity);
        }
        if entity.is_despawned() {
            continue;
        }
        if key == LEVEL_KEY {
            if let Some(mut instance) = entity.get_mut::<Instance>() {
                instance.placed.get_or_insert_default().applies_resources = true;
            }
            level = Some(entity.insert(Level).id());
        } else if key.starts_with(ADDITIVE_KEY) {
            entity.insert(AdditiveLevel);
        } else if key.starts_with(SHARED_KEY) {
            entity.insert(Shared);
        }
        if is_lasting_key(key) {
            world.resource_mut::<Survivors>().remember(entities[row as usize], save, row);
        } else if key != LEVEL_KEY || save.source(row).is_none() {
            world.resource_mut::<Survivors>().remember_transients(entities[row as usize], save, row);
        }
    }
    undo_lost_swaps(world);
    (writer, level)
}

/// Lets each instance know again which of its values are arguments.
fn remember_arguments(world: &mut World, save: &Scene, entities: &[Entity]) {
    for saved in save.arguments() {
        if let Some(given) = Given::of_file(save, (Scene::ROOT, saved), entities)
            && let Some((root, row)) =
                instance::member_of(world, entities[saved.row as usize]).map(|it| (it.root(), it.row))
            && let Some(mut instance) = world.get_mut::<Instance>(root)
        {
            instance.placed.get_or_insert_default().remember(Given { row, ..given });
        }
    }
}

/// The same for the arguments that have no target at present. One whose parameter an update has dropped sets nothing anyway.
pub(super) fn remember_idle_arguments(
    world: &mut World,
    context: &SceneContext,
    record: &Record,
    save: &Scene,
    entities: &[Entity],
) {
    for IdleArgument { entity, name, value } in &record.idle_arguments {
        let Some(member) =
            save.find(Scene::ROOT, entity).and_then(|row| instance::member_of(world, entities[row as usize]))
        else {
            continue;
        };
        let (root, row) = (member.root(), member.row);
        // Without its swaps, the scene has the targets that tell the argument's type.
        let source = arguments::scene_at(member.instance.scene(), row);
        let Some(Ok(plain)) = source.map(|source| context.library.load_alone(source.reference(), true)) else {
            continue;
        };
        let Ok(parameter) = plain.scene.parameter(name) else { continue };
        let mut unfit = Report::default();
        if let Some(ty) = parameter.targets.first().map(Target::ty)
            && let Some(value) = context.library.encode_saved(ty, value, &mut unfit)
            && let Some(mut instance) = world.get_mut::<Instance>(root)
        {
            let given =
                Given { row, name: parameter.name.clone().into(), ty, value: Data::new(&value), is_authored: false };
            instance.placed.get_or_insert_default().remember(given);
        }
        if !unfit.diagnostics().is_empty() {
            log::warn!("the saved argument `{name}` no longer fits:\n{unfit}");
        }
    }
}

/// A `SceneInstance` that was saved during a swap is skipped if its new scene is gone. As after any swap that fails, it
/// names the old scene again.
fn undo_lost_swaps(world: &mut World) {
    for owner in hierarchy::entities_with::<SpawnedScene>(world) {
        if let Ok(mut owner) = world.get_entity_mut(owner)
            && !owner.contains::<SceneInstance>()
            && let Some(scene) = owner.get::<SpawnedScene>().map(|spawned| spawned.scene.clone())
            && !scene.0.is_empty()
        {
            owner.insert(SceneInstance(scene));
        }
    }
}

/// A save writes no name for an entity that had none, or that had its scene's. Spawning has then named it by its key.
fn restore_default_name(entity: &mut EntityWorldMut) {
    match entity.get::<Instance>().map(|instance| instance.scene().name(Scene::ROOT).to_owned()) {
        Some(name) => entity.insert(Name::new(name)),
        None => entity.remove::<Name>(),
    };
}
