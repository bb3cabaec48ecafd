//! Spawns a save so that the world is as it was: each of its entities a root or an instance of its own again.

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Report, Row, Scene, internal::LEVEL_KEY};

use super::{AdditiveLevel, Level, carry::Returning};
use crate::{
    Instance, Prototype, Shared, instance,
    remains::Remains,
    shared,
    spawn::{self, Order, Spawner, Writing},
    stage::Scenes,
    store::Store,
};

/// A number follows each of these in a save's keys.
pub(crate) const ADDITIVE_KEY: &str = "+additive.";
pub(crate) const SHARED_KEY: &str = "+shared.";

/// The name of a save's root, if it holds the whole game.
pub(crate) const GAME_NAME: &str = "game";

pub(super) fn prepare_parts(store: &Store, save: &Scene) -> Result<Vec<(Row, Prototype)>, Report> {
    let (mut known, mut parts) = (HashMap::new(), Vec::new());
    for (row, source) in save.own_rows().filter_map(|(_, row)| Some((row, save.source(row)?))) {
        let part = known.entry(source).or_insert_with(|| store.prepare_part(source)).clone()?;
        parts.push((row, part));
    }
    Ok(parts)
}

/// Gives the level's root too.
pub(super) fn write(world: &mut World, order: Order, parts: Vec<(Row, Prototype)>) -> (Writing, Option<Entity>) {
    let (prepared, save) = (order.prepared.clone(), order.prepared.scene.clone());
    let sources = |is_wanted: fn(&str) -> bool| {
        save.own_rows().filter(move |(key, _)| is_wanted(key)).filter_map(|(_, row)| Some((row, save.source(row)?)))
    };
    let returning = Returning::to(world, &save, sources(|key| key == LEVEL_KEY || key.starts_with(ADDITIVE_KEY)));
    let mut table = returning.table();
    table.resize(save.row_count(), None);
    table[Scene::ROOT as usize] = Some(Entity::PLACEHOLDER);
    let mut writing = Writing::over(world, order, table);
    writing.create(world);
    let entities = writing.entities().to_vec();
    for (row, scene) in sources(|key| key.starts_with(SHARED_KEY)) {
        world.resource_mut::<Spawner>().shared.insert(scene.clone(), entities[row as usize]);
    }
    shared::provide(world, &prepared);
    spawn::fill(world, std::slice::from_mut(&mut writing));
    returning.rejoin(world, &writing);

    for (row, part) in parts {
        instance::adopt(world, part, (&save, row), &entities, |_, _| true);
    }
    world.resource_mut::<Scenes>().saved_resources = save.resources().map(|value| value.definition()).collect();
    let mut level = None;
    for (key, row) in save.own_rows() {
        let Ok(mut entity) = world.get_entity_mut(entities[row as usize]) else { continue };
        // A save gives no name to what had none, or had that of its scene.
        if key.starts_with('+') && save.name(row) == key {
            match entity.get::<Instance>().map(|own| own.prepared.scene.name(Scene::ROOT).to_owned()) {
                Some(name) => entity.insert(Name::new(name)),
                None => entity.remove::<Name>(),
            };
        }
        match key {
            _ if entity.is_despawned() => {}
            LEVEL_KEY => {
                entity.get_mut::<Instance>().into_iter().for_each(|mut own| own.placed_mut().applies_resources = true);
                level = Some(entity.insert(Level).id());
            }
            _ if key.starts_with(ADDITIVE_KEY) => _ = entity.insert(AdditiveLevel),
            _ if key.starts_with(SHARED_KEY) => _ = entity.insert(Shared),
            _ => {}
        }
        if key != LEVEL_KEY || save.source(row).is_none() {
            world.resource_mut::<Remains>().remember(entities[row as usize], &save, row);
        }
    }
    (writing, level)
}
