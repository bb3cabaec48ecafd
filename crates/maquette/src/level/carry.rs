//! Notes where persistent entities stood in the level that goes, and puts them back when it returns.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use hashbrown::HashSet;
use maquette_core::{Reference, Row, Scene};

use super::{AdditiveLevel, CarriedFrom, Level, marked};
use crate::{
    Instance, instance, reload,
    remains::{Authored, Remains},
    spawn::Writing,
    tree,
};

/// Gives `CarriedFrom` to each entity at or below `tops` that a level's file placed, other than inside another such.
pub(super) fn note_origins(world: &mut World, tops: &[Entity]) {
    let carried = tree::walk(world, tops, |_| true);
    let is_carried: EntityHashSet = carried.iter().copied().collect();
    let is_level = |root: Entity| world.get::<Level>(root).is_some() || world.get::<AdditiveLevel>(root).is_some();
    let members = carried.iter().filter_map(|&entity| Some((entity, instance::member_of(world, entity)?)));
    let members = members.filter(|(_, it)| {
        !is_carried.contains(&it.root()) && is_level(it.root()) && it.instance.scene().is_project_file()
    });
    let mut members: Vec<_> =
        members.map(|(entity, it)| (it.root(), it.row, entity, it.instance.scene().clone())).collect();
    members.sort_unstable_by_key(|(root, row, ..)| (*root, *row));
    let mut covered = (Entity::PLACEHOLDER, 0);
    for (root, row, entity, scene) in members {
        world.resource_mut::<Remains>().authored.insert(entity, Authored::of(&scene, row, true));
        if covered.0 == root && row < covered.1 {
            continue;
        }
        let rows = row..row + scene.source_scene(row).map_or(1, |inner| inner.row_count() as Row);
        let children = rows.clone().flat_map(|inner| scene.children(inner)).filter(|child| !rows.contains(child));
        let (address, had) = (scene.address(row), children.map(|child| scene.address(child)).collect());
        covered = (root, rows.end);
        let from = CarriedFrom { scene: scene.reference().to_string(), address, had };
        _ = world.get_entity_mut(entity).map(|mut entity| _ = entity.insert(from));
    }
}

/// The carried entities that stand in for their copies in a scene that is about to be spawned.
pub(crate) struct Returning {
    /// By row. What they have lost holds the placeholder.
    table: Vec<Option<Entity>>,
    /// Each with its row, and that of its level.
    tops: Vec<(Row, Entity, Row)>,
}

impl Returning {
    /// `levels` has the row of each level in `scene`, and the level's reference.
    pub fn to<'a>(world: &World, scene: &Scene, levels: impl IntoIterator<Item = (Row, &'a Reference)>) -> Self {
        let mut carried = marked::<CarriedFrom>(world);
        let (mut table, mut tops, mut had) = (Vec::new(), Vec::new(), HashSet::new());
        for (level, reference) in levels {
            carried.retain(|&entity| {
                let Some(from) = world.get::<CarriedFrom>(entity).filter(|from| from.scene == reference.as_str())
                else {
                    return true;
                };
                table.resize(scene.row_count(), None);
                let row = scene.find(level, &from.address).filter(|&row| row != level && table[row as usize].is_none());
                let Some(row) = row else { return true };
                if let Some(own) = world.get::<Instance>(entity) {
                    let rows = scene.rows_for(row, own.scene()).into_iter().zip(&*own.entities);
                    rows.for_each(|(row, &inner)| row.into_iter().for_each(|row| table[row as usize] = Some(inner)));
                }
                had.extend(from.had.iter().filter_map(|address| scene.find(level, address)));
                table[row as usize] = Some(entity);
                tops.push((row, entity, level));
                false
            });
        }
        let is_alive = |entity: Entity| world.entities().contains_spawned(entity);
        for (row, _) in scene.walk().take(if tops.is_empty() { 0 } else { usize::MAX }) {
            // What they lost stays lost. What the file has gained since, or what stands elsewhere now, is spawned.
            table[row as usize] =
                match (table[row as usize], scene.parent(row).and_then(|parent| table[parent as usize])) {
                    (Some(entity), _) if is_alive(entity) => Some(entity),
                    (_, None) => None,
                    (None, Some(parent)) if is_alive(parent) && !had.contains(&row) => None,
                    (_, Some(_)) => Some(Entity::PLACEHOLDER),
                };
        }
        Self { table, tops }
    }

    /// It may be shorter than the scene, if none returns.
    pub fn table(&self) -> Vec<Option<Entity>> {
        self.table.clone()
    }

    /// Makes them members of what has been written, with what their level's file has changed meanwhile.
    pub fn rejoin(mut self, world: &mut World, writing: &Writing) {
        let (scene, entities) = (&writing.prepared().scene, writing.entities());
        self.tops.sort_unstable_by_key(|(row, ..)| scene.rank(*row));
        for &(row, entity, level) in &self.tops {
            _ = world.get_entity_mut(entity).map(|mut top| _ = top.remove::<(Instance, CarriedFrom)>());
            if let Some(parent) = scene.parent(row).filter(|_| tree::parent(world, entity).is_none()) {
                let index = scene.children(parent).position(|sibling| sibling == row).unwrap_or_default();
                tree::reparent_in_place(world, entity, Some((entities[parent as usize], index)));
            }
            for inner in row..row + scene.source_scene(row).map_or(1, |inner| inner.row_count() as Row) {
                let authored = world.resource_mut::<Remains>().authored.remove(&entities[inner as usize]);
                let former =
                    |address: &str| scene.find(level, address).filter(|&target| self.table[target as usize].is_some());
                if let Some(authored) = authored.filter(|it| it.is_whole) {
                    reload::catch_up_one(world, writing, inner, &authored, former);
                }
            }
        }
    }
}
