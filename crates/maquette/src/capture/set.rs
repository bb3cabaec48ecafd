//! Groups the saved entities into the entries of a file: an instance with all its entities, or one entity of its own.

use std::{ops::Range, sync::Arc};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use hashbrown::HashMap;
use maquette_core::{
    Row, Scene, address,
    value::{self, EntityField, Leaf},
};

use super::{
    fields::{FieldPlace, place_field_instances},
    frozen::Frozen,
};
use crate::{
    arguments::{self, Affected, Given},
    instance::Member,
    types::Live,
};

/// The entities of a capture.
pub(super) struct SaveSet {
    /// The first is the file's root.
    pub entries: Vec<Entry>,
    /// By entry, the entries that are written inside it, outer ones first.
    pub hosted: HashMap<u32, Vec<usize>>,
    /// By entity index.
    places: Vec<Place>,
    /// The entities that are written, depth first.
    pub entities: Vec<Entity>,
    /// Those that have no parent among them, other than the file's root.
    pub roots: Vec<Entity>,
    /// The entity that has the most parents in the file, and how many.
    pub deepest: (Entity, u32),
}

/// The file's root, or one of its `entities`.
pub(super) struct Entry {
    /// With none, it goes by `+` and its number.
    pub key: Option<Arc<str>>,
    /// The root of a save has none.
    pub entity: Option<Entity>,
    pub instance: Option<Box<SavedInstance>>,
    /// For the instance of an `instantiate` field, which is written inside another entry.
    pub field: Option<Box<FieldPlace>>,
}

/// An instance, which is saved as its differences from its scene.
pub(super) struct SavedInstance {
    pub scene: Scene,
    pub rows: Vec<RowState>,
    /// The arguments that are written, by rising row of `scene`.
    pub arguments: Vec<Given>,
    /// Those that have no target at present.
    pub idle_arguments: Vec<Given>,
    /// What they make of its components.
    pub affected: Vec<Affected>,
}

impl SavedInstance {
    /// The entity at a row, if a file can still point at it.
    pub fn entity_at(&self, row: Row) -> Option<Entity> {
        match self.rows[row as usize] {
            RowState::Saved(entity) | RowState::Untouched(entity) => Some(entity),
            RowState::Removed | RowState::Replaced => None,
        }
    }
}

/// What has become of one entity of an instance.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowState {
    Saved(Entity),
    /// It is alive, but not for this file to say anything about.
    Untouched(Entity),
    /// It has been despawned, or taken elsewhere.
    Removed,
    /// The `instantiate` field that brought it has changed, which removes it when the file is read.
    Replaced,
}

/// Where an entity stands in the file.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub entity: Entity,
    /// Its position among the entities that are written.
    pub position: u32,
    pub entry: u32,
    /// Its row, if the entry is an instance.
    pub row: Row,
    /// `false` for an [untouched](RowState::Untouched) one.
    pub is_saved: bool,
}

/// In a [`Place`], while no instance has claimed the entity.
const UNCLAIMED: u32 = u32::MAX;
/// In a [`Place`], once one has, and until the entries are numbered.
const CLAIMED: u32 = 0;

impl SaveSet {
    /// The entries have no keys yet.
    pub fn of(frozen: &Frozen) -> Self {
        let top = frozen.top();
        let mut roots = frozen.roots.clone();
        // Shared instances are spawned first, and then the level.
        roots.sort_by_cached_key(|&root| {
            let makeup = frozen.entity(root).map(|root| root.makeup());
            (makeup.map(|it| [!it.is_shared, !it.is_level]), root.index_u32())
        });
        let nowhere =
            Place { entity: Entity::PLACEHOLDER, position: 0, entry: UNCLAIMED, row: Scene::ROOT, is_saved: true };
        let mut set = Self {
            entries: Vec::new(),
            hosted: HashMap::new(),
            places: vec![nowhere; frozen.index_count],
            entities: Vec::new(),
            roots: Vec::new(),
            deepest: (Entity::PLACEHOLDER, 0),
        };
        let mut open: Vec<(Entity, u32)> =
            roots.iter().rev().map(|&root| (root, 1)).chain(top.map(|top| (top, 0))).collect();
        while let Some((id, depth)) = open.pop() {
            // An entity that has its place already is met again only in a circle of parents.
            if let Some(entity) = frozen.entity(id).filter(|&entity| frozen.admits(entity) && set.place(id).is_none()) {
                set.places[id.index_u32() as usize] =
                    Place { entity: id, position: set.entities.len() as u32, ..nowhere };
                set.entities.push(id);
                if depth > set.deepest.1 {
                    set.deepest = (id, depth);
                }
                open.extend(entity.children().iter().rev().map(|&child| (child, depth + 1)));
            }
        }
        roots.retain(|&root| set.place(root).is_some());
        set.roots = roots;
        let instances = set.claim_instances(frozen);
        set.make_entries(instances, top);
        if !frozen.context.types.instantiating.is_empty() {
            place_field_instances(frozen, &mut set);
        }
        set
    }

    #[inline]
    pub fn place(&self, entity: Entity) -> Option<Place> {
        self.places.get(entity.index_u32() as usize).copied().filter(|place| place.entity == entity)
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(|place| place.entity != Entity::PLACEHOLDER)
    }

    fn place_mut(&mut self, entity: Entity) -> Option<&mut Place> {
        self.places.get_mut(entity.index_u32() as usize).filter(|place| place.entity == entity)
    }

    /// The instances that can be saved as such, by their roots.
    fn claim_instances(&mut self, frozen: &Frozen) -> EntityHashMap<Box<SavedInstance>> {
        let top = frozen.top();
        let mut roots = Vec::new();
        for &entity in &self.entities {
            if let Some(member) = frozen.member_of(entity)
                && (member.source().is_some() || is_root_of_file(&member))
            {
                roots.push((entity, member));
            }
        }
        // An outer instance has the lower row, and claims those inside it.
        roots.sort_by_key(|(entity, member)| (Some(*entity) != top, member.row));

        let mut instances = EntityHashMap::new();
        for (root, member) in roots {
            if self.place(root).is_some_and(|place| place.entry != UNCLAIMED) {
                continue;
            }
            let spawned = member.instance.scene();
            let scene = if is_root_of_file(&member) { Some(spawned.clone()) } else { spawned.source_scene(member.row) };
            if let Some(scene) = scene {
                let entities = &member.instance.entities[member.row as usize..][..scene.row_count()];
                let mut saved = Box::new(self.claim(frozen, scene, entities));
                if let Some(placed) = &member.instance.placed {
                    let mut arguments = placed.arguments.to_vec();
                    // A scene's root may be saved into its own file, which cannot give arguments to itself.
                    if !frozen.scope.is_save() && Some(root) == top {
                        arguments.retain(|given| frozen.writes_arguments && given.row != member.row);
                    }
                    self.add_arguments(frozen, &mut saved, member.row, &arguments);
                }
                instances.insert(root, saved);
            }
        }
        instances
    }

    /// Works out what has become of each of an instance's `entities`, and claims those that are saved.
    fn claim(&mut self, frozen: &Frozen, scene: Scene, entities: &[Entity]) -> SavedInstance {
        let top = frozen.top();
        let makeup = |entity| frozen.entity(entity).map(|entity| entity.makeup());
        let mut rows = vec![RowState::Removed; entities.len()];
        if !frozen.context.types.instantiating.is_empty() {
            for (row, _) in scene.walk() {
                for replaced in replaced_instances(frozen, &scene, row, entities[row as usize]) {
                    rows[replaced.start as usize..replaced.end as usize].fill(RowState::Replaced);
                }
            }
        }
        // A file cannot drop one of its own instances and keep a part of it, so such a part is saved on its own.
        let mut is_cut_loose = vec![false; entities.len()];
        if top == Some(entities[0]) {
            for (_, row) in scene.own_rows().filter(|(_, row)| self.place(entities[*row as usize]).is_none()) {
                let dropped = scene.rows_of(row);
                is_cut_loose[dropped.start as usize..dropped.end as usize].fill(true);
            }
        }

        // Only a level has its persistent entities put back, rather than spawned again.
        let is_level = makeup(entities[0]).is_some_and(|it| it.is_level || it.is_additive);
        for (row, _) in scene.walk() {
            if rows[row as usize] == RowState::Replaced {
                continue;
            }
            let entity = entities[row as usize];
            if let Some(place) = self.place_mut(entity) {
                // The top is the file's root, and so cannot be inside another instance, whatever it was spawned in.
                if !is_cut_loose[row as usize]
                    && place.entry == UNCLAIMED
                    && (row == Scene::ROOT || Some(entity) != top)
                {
                    place.entry = CLAIMED;
                    rows[row as usize] = RowState::Saved(entity);
                }
            } else if scene.parent(row).is_some_and(|parent| matches!(rows[parent as usize], RowState::Untouched(_)))
                || makeup(entity).is_some_and(|it| it.is_transient || (is_level && it.is_persistent))
            {
                rows[row as usize] = RowState::Untouched(entity);
            }
        }
        SavedInstance { scene, rows, arguments: Vec::new(), idle_arguments: Vec::new(), affected: Vec::new() }
    }

    /// Takes those of an instance's arguments that a file can give to its part from the row `first` on. The values of the
    /// rest are saved like any other change.
    fn add_arguments(&self, frozen: &Frozen, saved: &mut SavedInstance, first: Row, all: &[Given]) {
        let context = &*frozen.context;
        let schema = &*context.types.schema;
        let entity_at = |row| saved.entity_at(row).unwrap_or(Entity::PLACEHOLDER);
        let mut kept = Vec::new();
        let mut idle = Vec::new();
        for given in all {
            let Some(row) = given.row.checked_sub(first).filter(|&row| (row as usize) < saved.rows.len()) else {
                continue;
            };
            let given = Given { row, ..given.clone() };
            let mut fits = matches!(saved.rows[row as usize], RowState::Saved(_));
            value::visit(schema, given.ty, given.value.bytes(), |leaf, _| {
                if let Leaf::Entity { word, .. } = leaf {
                    fits &= self.is_saved(Live::decode(word));
                }
            });
            let alone = std::slice::from_ref(&given);
            let affected = arguments::affected(context, &saved.scene, entity_at, alone, |_| fits = false);
            // A file's argument would bring back an instance that the game has replaced since.
            for Affected { row, component, with } in
                affected.iter().filter(|it| context.types.instantiating.contains(&it.component))
            {
                let entity = saved.entity_at(*row).and_then(|entity| frozen.entity(entity));
                let live = entity.and_then(|entity| entity.value(entity.makeup().column_of(*component)?));
                let instances = |whole| value::field_instances(schema, *component, whole);
                fits &= live.is_some_and(|(live, _)| instances(live) == instances(with));
            }
            // A field's new instance is compared with its own scene, so no argument may reach into it.
            fits &= affected.iter().all(|it| saved.rows[it.row as usize] != RowState::Replaced);
            // A scene has no record to hold an argument with no target, so there it waits as an orphan.
            if fits && (!affected.is_empty() || !frozen.scope.is_save()) {
                kept.push(given);
            } else if fits && !schema[given.ty].contains.entities {
                idle.push(given);
            }
        }
        // A file gives the arguments of an outer instance first.
        kept.sort_by_key(|given| given.row);
        saved.affected = arguments::affected(context, &saved.scene, entity_at, &kept, drop);
        saved.arguments = kept;
        saved.idle_arguments = idle;
    }

    /// Makes an entry for each instance, and for each entity that none has claimed.
    fn make_entries(&mut self, mut instances: EntityHashMap<Box<SavedInstance>>, top: Option<Entity>) {
        self.entries.reserve(self.entities.len() + 1);
        if top.is_none() {
            self.entries.push(Entry { key: None, entity: None, instance: None, field: None });
        }
        for position in 0..self.entities.len() {
            let entity = self.entities[position];
            let entry = self.entries.len() as u32;
            let instance = if instances.is_empty() { None } else { instances.remove(&entity) };
            match self.place_mut(entity) {
                Some(place) if place.entry == UNCLAIMED || instance.is_some() => place.entry = entry,
                _ => continue,
            }
            if let Some(instance) = &instance {
                for (row, state) in (0..).zip(&instance.rows) {
                    // The index of an entity that is gone may belong to another by now.
                    if let Some(inner) = instance.entity_at(row)
                        && let Some(place) = self.places.get_mut(inner.index_u32() as usize)
                        && (place.entity == inner || place.entity == Entity::PLACEHOLDER)
                    {
                        *place = Place {
                            entity: inner,
                            entry,
                            row,
                            is_saved: matches!(state, RowState::Saved(_)),
                            ..*place
                        };
                    }
                }
            }
            self.entries.push(Entry { key: None, entity: Some(entity), instance, field: None });
        }
    }

    /// The entity that is the file's root. A save has none.
    pub fn file_root(&self) -> Option<Entity> {
        self.entries[0].entity
    }

    /// An entity's address in the file, if it has one.
    pub fn address(&self, entity: Entity) -> Option<String> {
        let Place { entry, row, .. } = self.place(entity)?;
        let Entry { instance, field, .. } = &self.entries[entry as usize];
        let key = match field {
            Some(field) => address::join(&self.key_of(field.host), &field.address),
            None => self.key_of(entry),
        };
        Some(match instance {
            Some(instance) => address::join(&key, &instance.scene.address(row)),
            None => key,
        })
    }

    fn key_of(&self, entry: u32) -> String {
        match &self.entries[entry as usize].key {
            _ if entry == 0 => ".".into(),
            Some(key) => key.to_string(),
            None => format!("+{entry}"),
        }
    }

    pub fn is_saved(&self, entity: Entity) -> bool {
        self.place(entity).is_some_and(|place| place.is_saved)
    }
}

/// Whether an entity is the root of a spawned scene that is a file, which an entry can name.
fn is_root_of_file(member: &Member) -> bool {
    member.row == Scene::ROOT && member.instance.scene().is_project_file()
}

/// The rows of the instances that an entity's `instantiate` fields brought, where those fields now say otherwise.
fn replaced_instances(frozen: &Frozen, scene: &Scene, row: Row, entity: Entity) -> Vec<Range<Row>> {
    let Some(entity) = frozen.entity(entity) else { return Vec::new() };
    let types = &frozen.context.types;
    let schema = &*types.schema;
    let mut replaced = Vec::new();
    for value in scene.values(row) {
        let definition = value.definition();
        if !schema[schema[definition].ty].contains.instances
            || !types.is_saved(definition)
            || entity.makeup().is_never_saved
        {
            continue;
        }
        let mut authored = Vec::new();
        value.complete(&mut authored);
        let live = entity.makeup().column_of(definition).and_then(|column| entity.value(column));
        let still_there = live.map(|(live, _)| value::field_instances(schema, definition, live)).unwrap_or_default();
        for field in value::field_instances(schema, definition, &authored) {
            if !still_there.contains(&field)
                && let Some(first) = scene.field_instance(row, definition, &field)
            {
                replaced.push(scene.rows_of(first));
            }
        }
    }
    replaced
}
