//! Writes a roster's entries as the lines of a scene file.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use maquette_core::{
    Row, Scene, address,
    internal::json::quote,
    limits,
    schema::{DefinitionRef, Role},
};

use super::{
    Scope,
    roster::{Entry, Fate, Roster, Unit},
    text::Members,
    values::{Base, Differ, Sections},
};
use crate::{
    Instance, level,
    stage::{Scenes, Stage},
    tree,
};

pub(super) struct Writer<'a> {
    world: &'a World,
    roster: &'a Roster,
    scope: Scope,
    befores: &'a EntityHashMap<Entity>,
    pub is_restructured: bool,
    pub differ: Differ<'a>,
    sections: Sections,
    /// The members of the entry or the override in hand.
    entry: Members,
    /// Siblings mostly follow each other.
    last_parent: Option<(Option<Entity>, String)>,
}

impl<'a> Writer<'a> {
    pub fn new(
        world: &'a World,
        stage: &'a Stage,
        roster: &'a Roster,
        scope: Scope,
        befores: &'a EntityHashMap<Entity>,
    ) -> Self {
        let (differ, (sections, entry, last_parent)) = (Differ::new(world, stage, roster, scope), Default::default());
        let is_restructured = !befores.is_empty() || roster.entries.len() > 1;
        Self { world, roster, scope, befores, is_restructured, differ, sections, entry, last_parent }
    }

    /// The file up to its entities.
    pub fn head(&mut self, out: &mut Vec<u8>) {
        out.extend(format!("{{\n  \"maquette\": {}", limits::FORMAT_VERSION).bytes());
        if self.scope.is_save() {
            out.extend_from_slice(b",\n  \"save\": true");
        }
        if self.scope == Scope::Game {
            quote(self.entry.member("name"), level::GAME_NAME);
        }
        self.entry(&self.roster.entries[0], true);
        if !self.entry.is_empty() {
            out.extend_from_slice(b",\n  ");
            self.entry.drain_into(out);
        }
    }

    /// A comma and a line for each.
    pub fn entities(&mut self, entries: &[Entry]) -> Vec<u8> {
        let mut out = Vec::with_capacity(entries.len() * 256);
        for entry in entries {
            out.extend_from_slice(b",\n    ");
            quote(&mut out, &entry.key);
            out.extend_from_slice(b": ");
            self.entry(entry, false);
            self.entry.close_object(&mut out);
        }
        out
    }

    pub fn tail(&mut self, stage: &Stage, out: &mut Vec<u8>) {
        self.resources(stage);
        if !self.entry.is_empty() {
            out.extend_from_slice(b",\n  \"resources\": ");
            self.entry.close_object(out);
        }
        out.extend_from_slice(b"\n}\n");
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
            Some(_) if self.scope.subtree() == Some(entity) => name,
            Some(unit) if is_root || (self.scope.is_save() && entry.key.starts_with('+')) => {
                Some(unit.scene.name(Scene::ROOT))
            }
            _ => Some(&*entry.key).filter(|_| !is_root),
        };
        name.filter(|_| name != usual).into_iter().for_each(|name| quote(self.entry.member("name"), name));
        if !is_root {
            self.place(entity, self.roster.entries[0].entity);
        }
        if let Some(unit) = unit {
            quote(self.entry.member("instance"), &self.differ.spell(unit.scene.reference().as_str()));
        }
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
            self.last_parent.take_if(|(last, _)| *last != parent);
            let address = || (parent, parent.and_then(|parent| self.roster.address(parent)).unwrap_or(".".into()));
            quote(self.entry.member("parent"), &self.last_parent.get_or_insert_with(address).1);
            self.is_restructured = true;
        }
        let next = self.befores.get(&entity).and_then(|&next| self.roster.address(next));
        next.into_iter().for_each(|next| quote(self.entry.member("before"), &next));
    }

    fn values(&mut self, entity: Entity, base: Option<Base>) {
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
        let level = level::current(self.world).filter(|_| self.scope.subtree().is_none());
        let place = level.and_then(|level| self.roster.places.get(&level)).filter(|place| place.row == Scene::ROOT);
        let unit = place.and_then(|place| self.roster.entries[place.entry as usize].unit.as_deref());
        let own = level.and_then(|level| self.world.get::<Instance>(level)).map(|level| &level.prepared.scene);
        let is_set = |of: DefinitionRef| match own {
            Some(scene) => scene.resources().any(|value| value.definition() == of),
            None => level.is_some() && self.world.resource::<Scenes>().saved_resources.contains(&of),
        };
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
