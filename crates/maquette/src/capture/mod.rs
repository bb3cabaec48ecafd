//! The one capture: live entities, less their scenes, as the text of a scene file.

mod keys;
mod roster;
mod text;
mod values;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
pub(crate) use keys::Keys;
use maquette_core::{
    Report, Row, Scene, address, limits, order,
    schema::{DefinitionRef, Role},
};
use roster::{Entry, Fate, Roster, Unit};
use text::{Members, quote};
use values::{Differ, Sections};

use crate::{Instance, level, stage::Stage, tree};

/// What is captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// A subtree, whose top is the file's root.
    Prefab(Entity),
    /// The level as the file's root, with the game's other roots below it.
    Level,
    /// A save of every root of the game, and its resources.
    Game,
    /// A save of the level and of what goes with it.
    LevelState,
}

impl Scope {
    fn is_save(self) -> bool {
        matches!(self, Self::Game | Self::LevelState)
    }
}

pub(crate) struct Capture {
    pub text: Vec<u8>,
    pub report: Report,
    /// Whether it has entities, parents or orders that its base does not.
    pub is_restructured: bool,
    roster: Roster,
}

impl Capture {
    pub fn of(world: &mut World, stage: &Stage, scope: Scope) -> Self {
        Keys::forget_despawned(world);
        let roster = world.resource_scope(|world, mut keys: Mut<Keys>| Roster::of(world, stage, scope, &mut keys));
        let befores = befores(world, &roster, scope);
        let mut writer = Writer {
            world,
            roster: &roster,
            scope,
            is_restructured: !befores.is_empty() || roster.entries.len() > 1,
            befores,
            differ: Differ::new(world, stage, &roster, scope),
            sections: Sections::default(),
            entry: Members::default(),
        };
        let text = writer.file(stage);
        let (report, is_restructured) = (writer.differ.report, writer.is_restructured);
        Self { text, report, is_restructured, roster }
    }

    /// The scene that the text is a variant of.
    pub fn base(&self) -> Option<&Scene> {
        self.roster.entries[0].unit.as_ref().map(|unit| &unit.scene)
    }

    /// The addresses of each set of siblings, in order.
    pub fn sibling_lists(&self, world: &World) -> Vec<Vec<String>> {
        let lists = sibling_lists(world, &self.roster, true);
        lists.map(|list| list.into_iter().filter_map(|entity| self.roster.address(entity)).collect()).collect()
    }

    /// The entities that the base does not have, with their addresses.
    pub fn additions(&self) -> impl Iterator<Item = (String, Entity)> {
        let added = self.roster.places.iter().filter(|(_, place)| place.entry != 0);
        added.filter_map(|(&entity, _)| Some((self.roster.address(entity)?, entity)))
    }
}

/// With `has_roots`, the other roots count as the last children of the file's.
fn sibling_lists<'a>(world: &'a World, roster: &'a Roster, has_roots: bool) -> impl Iterator<Item = Vec<Entity>> + 'a {
    roster.entities.iter().filter_map(move |&parent| {
        let roots = if has_roots && Some(parent) == roster.entries[0].entity { &roster.roots[..] } else { &[] };
        let children = tree::children(world, parent);
        let saved = children.iter().chain(roots).copied().filter(|&child| roster.is_saved(child));
        (children.len() + roots.len() > 1).then(|| saved.collect())
    })
}

/// For each entity that needs a `before`, the sibling that it names.
fn befores(world: &World, roster: &Roster, scope: Scope) -> EntityHashMap<Entity> {
    let mut befores = EntityHashMap::new();
    for list in sibling_lists(world, roster, scope == Scope::Level) {
        let places: Vec<_> = list.iter().map(|entity| roster.places[entity]).collect();
        let rank = |place: &roster::Place| {
            (
                place.entry,
                roster.entries[place.entry as usize].unit.as_ref().map_or(0, |unit| unit.scene.rank(place.row)),
            )
        };
        let found =
            order::befores(&places.iter().map(rank).collect::<Vec<_>>(), |at| (places[at].entry, places[at].row));
        befores.extend(found.into_iter().map(|(mover, next)| (list[mover], list[next])));
    }
    befores
}

struct Writer<'a> {
    world: &'a World,
    roster: &'a Roster,
    scope: Scope,
    befores: EntityHashMap<Entity>,
    is_restructured: bool,
    differ: Differ<'a>,
    sections: Sections,
    /// The members of the entry or the override in hand.
    entry: Members,
}

impl Writer<'_> {
    fn file(&mut self, stage: &Stage) -> Vec<u8> {
        let mut out = format!("{{\n  \"maquette\": {}", limits::FORMAT_VERSION).into_bytes();
        if self.scope.is_save() {
            out.extend_from_slice(b",\n  \"save\": true");
        }
        let (root, entries) = (&self.roster.entries[0], &self.roster.entries[1..]);
        self.entry(root, true);
        if !self.entry.is_empty() {
            out.extend_from_slice(b",\n  ");
            self.entry.drain_into(&mut out);
        }
        for (number, entry) in entries.iter().enumerate() {
            out.extend_from_slice(if number == 0 { b",\n  \"entities\": {\n    " } else { b",\n    " });
            quote(&mut out, &entry.key);
            out.extend_from_slice(b": ");
            self.entry(entry, false);
            self.entry.close_object(&mut out);
        }
        out.extend_from_slice(if entries.is_empty() { b"" } else { b"\n  }" });
        self.resources(stage);
        if !self.entry.is_empty() {
            out.extend_from_slice(b",\n  \"resources\": ");
            self.entry.close_object(&mut out);
        }
        out.extend_from_slice(b"\n}\n");
        out
    }

    fn entry(&mut self, entry: &Entry, is_root: bool) {
        let Some(entity) = entry.entity else { return };
        let mut overrides = Vec::new();
        let unit = entry.unit.as_deref();
        for (unit, row) in unit.into_iter().flat_map(|unit| (1..unit.rows.len() as Row).map(move |row| (unit, row))) {
            self.write_override(unit, row, &mut overrides);
        }

        let name = self.world.get::<Name>(entity).map(Name::as_str);
        let usual = match unit {
            Some(_) if self.scope == Scope::Prefab(entity) => name,
            Some(unit) if is_root || (self.scope.is_save() && entry.key.starts_with('+')) => {
                Some(unit.scene.name(Scene::ROOT))
            }
            _ => Some(&*entry.key).filter(|_| !is_root),
        };
        name.filter(|_| name != usual).into_iter().for_each(|name| quote(self.entry.member("name"), name));
        if !is_root {
            self.place(entity, self.roster.entries[0].entity);
        }
        unit.into_iter().for_each(|unit| quote(self.entry.member("instance"), unit.scene.reference().as_str()));
        self.values(entity, unit.map(|unit| (unit, Scene::ROOT)));
        self.phantoms(".", &mut overrides);
        if !overrides.is_empty() {
            let out = self.entry.member("overrides");
            out.push(b'{');
            out.extend_from_slice(&overrides[1..]);
            out.extend_from_slice(b"\n    }");
        }
    }

    /// Appends a comma and a line, if the entity differs from its row.
    fn write_override(&mut self, unit: &Unit, row: Row, overrides: &mut Vec<u8>) {
        let scene = &unit.scene;
        let parent = scene.parent(row).map(|parent| unit.rows[parent as usize]);
        let parent = if let Some(Fate::Saved(parent)) = parent { Some(parent) } else { None };
        match unit.rows[row as usize] {
            Fate::Saved(entity) => {
                let name = self.world.get::<Name>(entity).filter(|name| name.as_str() != scene.name(row));
                name.into_iter().for_each(|name| quote(self.entry.member("name"), name));
                self.place(entity, parent.or(Some(Entity::PLACEHOLDER)));
                self.values(entity, Some((unit, row)));
            }
            Fate::Removed if parent.is_some() && !scene.is_removed(row) => {
                self.entry.member("removed").extend_from_slice(b"true");
                self.is_restructured = true;
            }
            _ => {}
        }
        if !self.entry.is_empty() {
            let address = scene.address(row);
            start_override(&address, overrides);
            self.entry.close_object(overrides);
            self.phantoms(&address, overrides);
        }
    }

    /// Writes `parent` unless it is the usual one, and `before`.
    fn place(&mut self, entity: Entity, usual: Option<Entity>) {
        let parent = tree::parent(self.world, entity).filter(|&parent| self.roster.is_saved(parent));
        let parent = parent.or(self.roster.entries[0].entity);
        if parent != usual {
            let address = parent.and_then(|parent| self.roster.address(parent));
            quote(self.entry.member("parent"), address.as_deref().unwrap_or("."));
            self.is_restructured = true;
        }
        let next = self.befores.get(&entity).and_then(|&next| self.roster.address(next));
        next.into_iter().for_each(|next| quote(self.entry.member("before"), &next));
    }

    fn values(&mut self, entity: Entity, base: Option<values::Base>) {
        self.differ.entity(self.world.entity(entity), base, &mut self.sections);
        let Sections { remove, patch, components, relations, .. } = &mut self.sections;
        if !remove.is_empty() {
            remove.close_array(self.entry.member("remove"));
        }
        for (key, section) in [("patch", patch), ("components", components), ("relations", relations)] {
            if !section.is_empty() {
                section.close_object(self.entry.member(key));
            }
        }
    }

    /// Removes the instances that the values just written would bring. `inside` is their owner's address in its entry.
    fn phantoms(&mut self, inside: &str, overrides: &mut Vec<u8>) {
        for key in self.sections.phantoms.drain(..) {
            start_override(&address::join(inside, &key), overrides);
            overrides.extend_from_slice(b"{ \"removed\": true }");
        }
    }

    /// A save game has all of the game's. Otherwise it is those that the level sets.
    fn resources(&mut self, stage: &Stage) {
        let level = level::current(self.world).filter(|_| !matches!(self.scope, Scope::Prefab(_)));
        let place = level.and_then(|level| self.roster.places.get(&level)).filter(|place| place.row == Scene::ROOT);
        let unit = place.and_then(|place| self.roster.entries[place.entry as usize].unit.as_deref());
        let own = level.and_then(|level| self.world.get::<Instance>(level)).map(|level| &level.prepared.scene);
        let is_set =
            |of: DefinitionRef| own.is_some_and(|scene| scene.resources().any(|value| value.definition() == of));
        for (definition, about) in stage.types.schema.definitions() {
            let is_wanted = self.scope == Scope::Game || is_set(definition);
            if about.role == Role::Resource && stage.types.is_saved(definition) && is_wanted {
                self.differ.resource(definition, unit, &mut self.entry);
            }
        }
    }
}

fn start_override(address: &str, overrides: &mut Vec<u8>) {
    overrides.extend_from_slice(b",\n      ");
    quote(overrides, address);
    overrides.extend_from_slice(b": ");
}
