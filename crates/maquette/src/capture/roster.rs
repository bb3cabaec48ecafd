//! Which live entities are saved, and under which entry and address each.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use hashbrown::HashSet;
use maquette_core::{Row, Scene, address, internal::LEVEL_KEY, value};

use super::Scope;
use crate::{
    AdditiveLevel, Instance, Level, Persistent, Shared, Transient, instance,
    level::{self, ADDITIVE_KEY, SHARED_KEY},
    spawn::InTransit,
    stage::Stage,
    tree,
};

pub(super) struct Roster {
    /// The first is the file's root.
    pub entries: Vec<Entry>,
    pub places: EntityHashMap<Place>,
    /// The entities that are written, depth first.
    pub entities: Vec<Entity>,
    /// Those that have no parent among them, other than the file's root.
    pub roots: Vec<Entity>,
}

/// The root, or one of `entities`.
pub(super) struct Entry {
    pub key: Arc<str>,
    /// The root of a save has none.
    pub entity: Option<Entity>,
    pub unit: Option<Box<Unit>>,
}

/// An instance, which is saved as its differences from its scene.
pub(super) struct Unit {
    pub scene: Scene,
    pub rows: Vec<Fate>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Saved(Entity),
    /// It is alive, but not for this file to say anything about.
    Untouched(Entity),
    /// It has been despawned, or taken elsewhere.
    Removed,
    /// The `instantiate` field that brought it has changed, which removes it when the file is read.
    Displaced,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub entry: u32,
    pub row: Row,
    pub is_saved: bool,
}

type Keys = EntityHashMap<Arc<str>>;

const UNCLAIMED: u32 = u32::MAX;

impl Roster {
    pub fn of(world: &World, stage: &Stage, scope: Scope, keys: &mut Keys) -> Self {
        let top = match scope {
            Scope::Prefab(root) | Scope::Part(root) => Some(root),
            Scope::Level => level::current(world),
            Scope::Game | Scope::LevelState => None,
        };
        let mut roots = if scope.subtree().is_some() { Vec::new() } else { level::game_roots(world, stage) };
        let levels = level::marked::<Level>(world).into_iter().chain(level::marked::<AdditiveLevel>(world));
        let is_beyond = |level: &Entity| tree::ancestors(world, *level).last().is_some_and(|up| !roots.contains(&up));
        let strays: Vec<Entity> = levels.filter(|_| top.is_none()).filter(is_beyond).collect();
        roots.extend(strays);
        roots.retain(|&root| {
            Some(root) != top && !top.is_some_and(|top| tree::ancestors(world, top).any(|up| up == root))
        });
        // Shared instances are spawned first.
        roots.sort_by_key(|&root| [world.get::<Shared>(root).is_none(), world.get::<Level>(root).is_none()]);

        let mut is_saved = Filter::new(world, scope, top);
        let entities =
            tree::walk(world, &top.iter().chain(&roots).copied().collect::<Vec<_>>(), |it| is_saved.admits(it));
        let unclaimed = Place { entry: UNCLAIMED, row: Scene::ROOT, is_saved: true };
        let places: EntityHashMap<Place> = entities.iter().map(|&entity| (entity, unclaimed)).collect();
        roots.retain(|root| places.contains_key(root));
        let mut roster = Self { entries: Vec::new(), places, entities, roots };
        roster.list(world, stage, top);
        roster.give_keys(world, scope, keys);
        roster
    }

    /// Makes the entries.
    fn list(&mut self, world: &World, stage: &Stage, top: Option<Entity>) {
        let members = self.entities.iter().filter_map(|&entity| Some((entity, instance::member_of(world, entity)?)));
        let is_instance = |member: &crate::Member| member.source().is_some() || filed(member).is_some();
        let mut instances: Vec<_> = members.filter(|(_, member)| is_instance(member)).collect();
        // An outer instance has the lower row, and claims those inside it.
        instances.sort_by_key(|(entity, member)| (Some(*entity) != top, member.row));
        let mut units = EntityHashMap::new();
        for (entity, member) in instances {
            if self.places[&entity].entry == UNCLAIMED
                && let Some(scene) = filed(&member).or_else(|| member.instance.prepared.scene.source_scene(member.row))
            {
                let entities = &member.instance.entities[member.row as usize..][..scene.row_count()];
                units.insert(entity, Box::new(self.claim(world, stage, scene, entities, top)));
            }
        }
        self.entries.reserve(self.entities.len() + 1);
        self.entries.extend(top.is_none().then(|| Entry { key: "".into(), entity: None, unit: None }));
        let nameless: Arc<str> = "".into();
        for &entity in &self.entities {
            let unit = units.remove(&entity);
            let Some(place) = self.places.get_mut(&entity).filter(|it| it.entry == UNCLAIMED || unit.is_some()) else {
                continue;
            };
            let entry = self.entries.len() as u32;
            place.entry = entry;
            for (fate, row) in unit.iter().flat_map(|unit| unit.rows.iter().zip(0..)) {
                if let Fate::Saved(inner) | Fate::Untouched(inner) = *fate {
                    self.places.insert(inner, Place { entry, row, is_saved: matches!(fate, Fate::Saved(_)) });
                }
            }
            self.entries.push(Entry { key: nameless.clone(), entity: Some(entity), unit });
        }
    }

    fn claim(&mut self, world: &World, stage: &Stage, scene: Scene, entities: &[Entity], top: Option<Entity>) -> Unit {
        // Only a level has its persistent entities put back, rather than spawned again.
        let is_level = world.get::<Level>(entities[0]).is_some() || world.get::<AdditiveLevel>(entities[0]).is_some();
        let mut rows = vec![Fate::Removed; entities.len()];
        for (row, _) in scene.walk().take(if stage.types.has_grafts { usize::MAX } else { 0 }) {
            displaced(world, stage, &scene, row, entities[row as usize])
                .for_each(|row| rows[row as usize] = Fate::Displaced);
        }
        // A file cannot drop one of its own instances and keep a part of it, so such a part is saved on its own.
        let mut is_cut_loose = vec![false; entities.len()];
        for (_, row) in scene.own_rows().take(if top == Some(entities[0]) { usize::MAX } else { 0 }) {
            if !self.places.contains_key(&entities[row as usize]) {
                is_cut_loose[row as usize..][..scene.source_scene(row).map_or(0, |inner| inner.row_count())].fill(true);
            }
        }
        for (row, _) in scene.walk() {
            let entity = entities[row as usize];
            let is_left_alone = || {
                let is_marked =
                    |entity: EntityRef| entity.contains::<Transient>() || (is_level && entity.contains::<Persistent>());
                scene.parent(row).is_some_and(|parent| matches!(rows[parent as usize], Fate::Untouched(_)))
                    || world.get_entity(entity).is_ok_and(is_marked)
            };
            rows[row as usize] = match self.places.get_mut(&entity) {
                _ if rows[row as usize] == Fate::Displaced => Fate::Displaced,
                Some(_) if is_cut_loose[row as usize] => Fate::Removed,
                Some(place) if place.entry == UNCLAIMED && (row == Scene::ROOT || Some(entity) != top) => {
                    place.entry = 0;
                    Fate::Saved(entity)
                }
                None if is_left_alone() => Fate::Untouched(entity),
                _ => Fate::Removed,
            };
        }
        Unit { scene, rows }
    }

    fn give_keys(&mut self, world: &World, scope: Scope, keys: &mut Keys) {
        let (root, entries) = self.entries.split_at_mut(1);
        let mut taken: HashSet<Arc<str>> = HashSet::with_capacity(entries.len());
        let mut has_role = vec![None; world.archetypes().len()];
        let mut is_free = |key: &Arc<str>| {
            !root[0].unit.as_ref().is_some_and(|base| base.scene.has_key(key)) && taken.insert(key.clone())
        };
        let mut maker = maquette_core::address::KeyMaker::default();
        let unknown = entries.len().saturating_sub(keys.len());
        keys.reserve(unknown);
        for (number, entry) in entries.iter_mut().enumerate() {
            let Some(entity) = entry.entity.and_then(|entity| world.get_entity(entity).ok()) else { continue };
            let is_special =
                || entity.contains::<Level>() || entity.contains::<AdditiveLevel>() || entity.contains::<Shared>();
            let role =
                match scope.is_save() && *has_role[entity.archetype().id().index()].get_or_insert_with(is_special) {
                    true if entity.contains::<Level>() => Some(LEVEL_KEY.into()),
                    true if entity.contains::<AdditiveLevel>() => Some(format!("{ADDITIVE_KEY}{number}")),
                    true if entity.contains::<Shared>() => Some(format!("{SHARED_KEY}{number}")),
                    _ => None,
                };
            if let Some(key) = role.map(Arc::from).filter(&mut is_free) {
                entry.key = key;
                continue;
            }
            let authored = || {
                let address = instance::member_of(world, entity.id())?.address();
                address.rsplit('/').next().filter(|key| address::is_key(key)).map(Arc::from)
            };
            let name = entity.get::<Name>().map_or("", Name::as_str);
            let fresh = std::iter::repeat_with(|| Arc::from(maker.make("+", name)));
            let known = keys.get(&entity.id()).cloned().or_else(authored).filter(|key| **key != *LEVEL_KEY);
            entry.key = known.into_iter().chain(fresh).find(&mut is_free).unwrap_or_default();
            keys.insert(entity.id(), entry.key.clone());
        }
    }

    pub fn address(&self, entity: Entity) -> Option<String> {
        let Place { entry, row, .. } = *self.places.get(&entity)?;
        let Entry { key, unit, .. } = &self.entries[entry as usize];
        let key = if entry == 0 { "." } else { key };
        Some(unit.as_ref().map_or_else(|| key.into(), |unit| address::join(key, &unit.scene.address(row))))
    }

    pub fn is_saved(&self, entity: Entity) -> bool {
        self.places.get(&entity).is_some_and(|place| place.is_saved)
    }
}

/// The scene of a spawned instance, if this is its root and the scene is a file that an entry can name.
fn filed(member: &crate::Member) -> Option<Scene> {
    let scene = &member.instance.prepared.scene;
    (member.row == Scene::ROOT && scene.is_project_file()).then(|| scene.clone())
}

/// The rows that an entity's `instantiate` fields brought, where those fields now say otherwise.
fn displaced(world: &World, stage: &Stage, scene: &Scene, row: Row, entity: Entity) -> impl Iterator<Item = Row> {
    let schema = &*stage.types.schema;
    let mut rows = Vec::new();
    for value in scene.values(row).filter(|value| schema[schema[value.definition()].ty].contains.instances) {
        let (definition, mut authored, mut live) = (value.definition(), Vec::new(), Vec::new());
        let Some(entity) = world.get_entity(entity).ok().filter(|_| stage.types.is_saved(definition)) else { continue };
        value.complete(&mut authored);
        let live =
            stage.types.read(entity, definition, &mut live).map(|_| value::field_instances(schema, definition, &live));
        for graft in value::field_instances(schema, definition, &authored) {
            if !live.as_ref().is_some_and(|live| live.contains(&graft))
                && let Some(first) = scene.find(row, &graft.keys(schema, definition)[0])
            {
                rows.extend(first..first + scene.source_scene(first).map_or(1, |inner| inner.row_count() as Row));
            }
        }
    }
    rows.into_iter()
}

/// Which subtrees a scope leaves out.
struct Filter<'w> {
    world: &'w World,
    scope: Scope,
    top: Option<Entity>,
    /// By archetype, whether it has any marker that matters.
    is_marked: Vec<Option<bool>>,
}

impl<'w> Filter<'w> {
    fn new(world: &'w World, scope: Scope, top: Option<Entity>) -> Self {
        Self { world, scope, top, is_marked: vec![None; world.archetypes().len()] }
    }

    fn admits(&mut self, entity: EntityRef) -> bool {
        if let Scope::Part(top) = self.scope
            && let (Some(home), Some(own)) =
                (instance::member_of(self.world, top), instance::member_of(self.world, entity.id()))
            && home.root() == own.root()
            && address::within(&home.address(), &own.address()).is_none()
        {
            return false;
        }
        let is_never_saved = || entity.contains::<Transient>() || entity.contains::<InTransit>();
        let is_apart = || entity.contains::<Shared>() || entity.contains::<AdditiveLevel>();
        let is_marked = || is_never_saved() || is_apart() || entity.contains::<Persistent>();
        if !*self.is_marked[entity.archetype().id().index()].get_or_insert_with(is_marked)
            || Some(entity.id()) == self.top
        {
            return true;
        }
        let is_authored = || instance::member_of(self.world, entity.id()).is_some_and(|it| Some(it.root()) == self.top);
        match self.scope {
            _ if is_never_saved() => false,
            Scope::Game | Scope::Prefab(_) | Scope::Part(_) => true,
            Scope::LevelState => entity.contains::<Level>(),
            Scope::Level => !is_apart() && is_authored() && !entity.contains::<Instance>(),
        }
    }
}
