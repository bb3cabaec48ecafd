//! Notes where persistent entities stood in the level that goes, and puts them back when it returns.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use hashbrown::HashSet;
use maquette_core::{Reference, Row, Scene};

use super::is_level;
use crate::{
    components::CarriedFrom,
    hierarchy::{self, is_alive},
    instance::{self, Authored, Instance, Survivors},
    live,
    prototype::PrototypeCache,
    reconcile,
    references::SceneRef,
    spawn::InstanceWriter,
};

/// Gives [`CarriedFrom`] to each entity at or below `tops` that a level's file placed, unless it is inside an instance
/// that gets one.
pub(super) fn note_origins(world: &mut World, tops: &[Entity]) {
    let carried = hierarchy::walk(world, tops, |_| true);
    let is_carried: EntityHashSet = carried.iter().copied().collect();
    let mut placed = Vec::new();
    for entity in carried {
        if let Some(member) = instance::member_of(world, entity)
            && !is_carried.contains(&member.root())
            && is_level(world, member.root())
            && member.instance.scene().is_project_file()
        {
            placed.push((member.root(), member.row, entity, member.instance.scene().clone()));
        }
    }
    // An instance's root then comes just before its own entities.
    placed.sort_unstable_by_key(|(level, row, ..)| (*level, *row));

    let mut last_level = Entity::PLACEHOLDER;
    let mut last_rows = 0..0;
    for (level, row, entity, scene) in placed {
        world.resource_mut::<Survivors>().authored.insert(entity, Authored::of(&scene, row, true));
        if level == last_level && last_rows.contains(&row) {
            continue;
        }
        let rows = scene.rows_of(row);
        let added_children = rows.clone().flat_map(|inner| scene.children(inner)).filter(|child| !rows.contains(child));
        let had = added_children.map(|child| scene.address(child)).collect();
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(CarriedFrom {
                scene: SceneRef(scene.reference().to_string()),
                address: scene.address(row),
                had,
            });
        }
        last_level = level;
        last_rows = rows;
    }
}

/// The carried entities that stand in for their copies in a scene that is about to be spawned.
#[derive(Default)]
pub(crate) struct ReturningEntities {
    /// Empty if none returns. What they have lost holds the placeholder.
    by_row: Vec<Option<Entity>>,
    tops: Vec<ReturningTop>,
}

/// An entity with [`CarriedFrom`].
struct ReturningTop {
    entity: Entity,
    row: Row,
    /// The row of its level's root, which in a save is not the scene's.
    level: Row,
}

impl ReturningEntities {
    pub fn to_level(world: &World, level: &Scene) -> Self {
        Self::to_levels(world, level, &[(Scene::ROOT, level.reference())])
    }

    /// `levels` has the row of each level in `scene`, and the level's reference.
    pub(super) fn to_levels(world: &World, scene: &Scene, levels: &[(Row, &Reference)]) -> Self {
        let mut returning = Self::default();
        let mut had = HashSet::new();
        for entity in hierarchy::entities_with::<CarriedFrom>(world) {
            let Some(from) = world.get::<CarriedFrom>(entity) else { continue };
            for &(level, _) in levels.iter().filter(|(_, reference)| reference.as_str() == from.scene.0) {
                returning.by_row.resize(scene.row_count(), None);
                let is_free = |&row: &Row| row != level && returning.by_row[row as usize].is_none();
                if let Some(row) = scene.find(level, &from.address).filter(is_free) {
                    returning.add(world, scene, ReturningTop { entity, row, level });
                    had.extend(from.had.iter().filter_map(|address| scene.find(level, address)));
                    break;
                }
            }
        }
        if !returning.tops.is_empty() {
            returning.leave_out_lost(world, scene, &had);
        }
        returning
    }

    fn add(&mut self, world: &World, scene: &Scene, top: ReturningTop) {
        if let Some(own) = Instance::at(world, top.entity) {
            // What the level has in place of the scenes that were swapped in is not spawned.
            if live::is_swapped(own, scene, top.row) {
                for row in scene.rows_of(top.row) {
                    self.by_row[row as usize] = Some(Entity::PLACEHOLDER);
                }
            }
            for (row, &inner) in scene.rows_for(top.row, own.scene()).into_iter().zip(&*own.entities) {
                if let Some(row) = row {
                    self.by_row[row as usize] = Some(inner);
                }
            }
        }
        self.by_row[top.row as usize] = Some(top.entity);
        self.tops.push(top);
    }

    /// What the returning entities have lost stays lost. What the file has gained since, or what stands elsewhere now, is
    /// spawned. `had` has the rows of the children that their level had given them.
    fn leave_out_lost(&mut self, world: &World, scene: &Scene, had: &HashSet<Row>) {
        for (row, _) in scene.walk() {
            let parent = scene.parent(row).and_then(|parent| self.by_row[parent as usize]);
            self.by_row[row as usize] = match (self.by_row[row as usize], parent) {
                (Some(entity), _) if is_alive(world, entity) => Some(entity),
                (_, None) => None,
                (None, Some(parent)) if is_alive(world, parent) && !had.contains(&row) => None,
                (_, Some(_)) => Some(Entity::PLACEHOLDER),
            };
        }
    }

    /// The present entities, for an [`InstanceWriter`].
    pub fn by_row(&self) -> &[Option<Entity>] {
        &self.by_row
    }

    /// Makes them members of what has been written, with what their level's file has changed meanwhile. Gives the
    /// instances that they were, for [`take_over`].
    pub fn rejoin(mut self, world: &mut World, writer: &InstanceWriter) -> Vec<Instance> {
        let former = self.tops.iter().filter_map(|top| Instance::at(world, top.entity).cloned()).collect();
        let scene = &writer.prepared().scene;
        let entities = writer.entities();
        self.tops.sort_unstable_by_key(|top| scene.rank(top.row));
        for &ReturningTop { entity, row, level } in &self.tops {
            // The level's values are those of other scenes than the ones that were swapped in.
            let is_swapped = Instance::at(world, entity).is_some_and(|own| live::is_swapped(own, scene, row));
            if let Ok(mut top) = world.get_entity_mut(entity) {
                top.remove::<(Instance, CarriedFrom)>();
            }
            if let Some(parent) = scene.parent(row)
                && hierarchy::parent(world, entity).is_none()
            {
                let index = scene.children(parent).position(|sibling| sibling == row).unwrap_or_default();
                hierarchy::reparent_in_place(world, entity, Some((entities[parent as usize], index)));
            }
            let row_of = |address: &str| scene.find(level, address).filter(|&row| self.by_row[row as usize].is_some());
            for inner in scene.rows_of(row) {
                let authored = world.resource_mut::<Survivors>().authored.remove(&entities[inner as usize]);
                if let Some(authored) = authored.filter(|authored| authored.is_whole && !is_swapped) {
                    reconcile::catch_up_entity(world, writer, inner, &authored, row_of);
                }
            }
        }
        former
    }
}

/// Lets the levels keep the swaps and the arguments of the instances that have returned to them.
pub(crate) fn take_over(world: &mut World, former: &[Instance]) {
    let Some(cache) = PrototypeCache::get(world).cloned() else { return };
    for own in former {
        if let Err(report) = live::take_over(world, &cache, own.entities[0], own) {
            log::error!("the level cannot keep the swaps of {}:\n{report}", own.entities[0]);
        }
    }
}
