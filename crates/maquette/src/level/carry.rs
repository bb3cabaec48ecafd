//! Takes persistent entities out of the level that goes, and puts them back when it returns.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use maquette_core::{Reference, Row, Scene};

use super::{AdditiveLevel, CarriedFrom, Level, marked};
use crate::{Instance, capture::Keys, instance, store::Store, tree};

/// Lets the entities below `tops` outlive the instances that spawned them. A nested instance becomes one of its own.
pub(super) fn out_of_their_instances(world: &mut World, store: &Store, tops: &[Entity]) {
    let carried = tree::walk(world, tops, |_| true);
    let is_carried: EntityHashSet = carried.iter().copied().collect();
    let row_in_doomed = |world: &World, entity| {
        instance::member_of(world, entity)
            .filter(|member| !is_carried.contains(&member.root()))
            .map(|member| member.row)
    };
    // An instance's root has a lower row than all inside it, so it claims them first.
    let mut members: Vec<_> =
        carried.iter().filter_map(|&entity| Some((row_in_doomed(world, entity)?, entity))).collect();
    members.sort_unstable();
    for (row, entity) in members {
        let Some(member) = instance::member_of(world, entity).filter(|_| row_in_doomed(world, entity).is_some()) else {
            continue;
        };
        let (address, old, home) = (member.address(), member.instance.clone(), world.entity(member.root()));
        let scene = &old.prepared.scene;
        let is_level = scene.is_filed() && (home.contains::<Level>() || home.contains::<AdditiveLevel>());
        if let Some(part) = scene.source(row).and_then(|source| store.prepare_part(source).ok()) {
            instance::adopt(world, part, (scene, row), &old.entities, |entity| is_carried.contains(&entity));
        }
        world.resource_mut::<Keys>().remember(entity, address.rsplit('/').next().unwrap_or_default());
        if let Some(mut entity) = world.get_entity_mut(entity).ok().filter(|_| is_level) {
            entity.insert(CarriedFrom { scene: scene.reference().to_string(), address });
        }
    }
}

/// The carried entities that stand in for their copies in a scene that is about to be spawned.
pub(super) struct Returning {
    /// By row. What they have lost meanwhile holds the placeholder.
    table: Vec<Option<Entity>>,
    tops: Vec<(Row, Entity)>,
}

impl Returning {
    /// `levels` has the row of each level in `scene`, and the level's reference.
    pub fn to<'a>(world: &World, scene: &Scene, levels: impl IntoIterator<Item = (Row, &'a Reference)>) -> Self {
        let (mut table, mut tops) = (vec![None; scene.row_count()], Vec::new());
        let mut carried = marked::<CarriedFrom>(world);
        for (level, reference) in levels {
            carried.retain(|&entity| {
                let from = world.get::<CarriedFrom>(entity).filter(|from| from.scene == reference.as_str());
                let row = from.and_then(|from| scene.find(level, &from.address));
                let Some(row) = row.filter(|&row| row != level && table[row as usize].is_none()) else { return true };
                if let Some(own) = world.get::<Instance>(entity) {
                    let rows = scene.rows_for(row, &own.prepared.scene).into_iter().zip(&*own.entities);
                    rows.for_each(|(row, &inner)| row.into_iter().for_each(|row| table[row as usize] = Some(inner)));
                }
                table[row as usize] = Some(entity);
                tops.push((row, entity));
                false
            });
        }
        for (row, _) in scene.walk().take(if tops.is_empty() { 0 } else { usize::MAX }) {
            if scene.parent(row).is_some_and(|parent| table[parent as usize].is_some()) {
                table[row as usize].get_or_insert(Entity::PLACEHOLDER);
            }
        }
        Self { table, tops }
    }

    pub fn table(&self) -> Vec<Option<Entity>> {
        self.table.clone()
    }

    /// Makes them members of what has been spawned.
    pub fn rejoin(mut self, world: &mut World, scene: &Scene, entities: &[Entity]) {
        self.tops.sort_unstable_by_key(|(row, _)| scene.rank(*row));
        for (row, entity) in self.tops {
            let Ok(mut top) = world.get_entity_mut(entity) else { continue };
            top.remove::<(Instance, CarriedFrom)>();
            if let Some(parent) = scene.parent(row).filter(|_| tree::parent(world, entity).is_none()) {
                let index = scene.children(parent).position(|sibling| sibling == row).unwrap_or_default();
                let parent = entities[parent as usize];
                if parent != entity && !tree::ancestors(world, parent).any(|up| up == entity) {
                    tree::reparent_in_place(
                        world,
                        entity,
                        Some((parent, index.min(tree::children(world, parent).len()))),
                    );
                }
            }
        }
    }
}
