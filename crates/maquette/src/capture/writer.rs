//! Writes the entries of a capture as the lines of a scene file.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use maquette_core::{Reference, Row, Scene, address, internal::json::quote, limits, value::Below};

use super::{
    frozen::{Frozen, FrozenEntity},
    set::{Entry, RowState, SaveSet, SavedInstance},
    spelling::gone_key,
    text::Members,
    values::{Base, Differ, Sections},
};
use crate::level;

pub(super) struct Writer<'a> {
    frozen: &'a Frozen,
    set: &'a SaveSet,
    befores: &'a EntityHashMap<Entity>,
    /// See [`Capture::is_restructured`](super::Capture::is_restructured).
    pub is_restructured: bool,
    pub differ: Differ<'a>,
    sections: Sections,
    /// The members of the entry or the override in hand.
    members: Members,
    /// The last parent that was written, with its address. Siblings mostly follow each other.
    last_parent: Option<(Option<Entity>, String)>,
}

impl<'a> Writer<'a> {
    pub fn new(frozen: &'a Frozen, set: &'a SaveSet, befores: &'a EntityHashMap<Entity>) -> Self {
        Self {
            frozen,
            set,
            befores,
            is_restructured: !befores.is_empty() || set.entries.len() > 1,
            differ: Differ::new(frozen, set),
            sections: Sections::default(),
            members: Members::default(),
            last_parent: None,
        }
    }

    /// The start of the file. A save's tells of its values, so those must have been written.
    pub fn head(&mut self, header: Option<&str>) -> Vec<u8> {
        let mut out = format!("{{\n  \"maquette\": {}", limits::FORMAT_VERSION).into_bytes();
        if self.frozen.scope.is_save() {
            out.extend_from_slice(b",\n  \"save\": true");
            if let Some(header) = header {
                out.extend(format!(",\n  \"header\": {header}").bytes());
            }
            out.extend_from_slice(b",\n  \"record\": ");
            serde_json::to_writer(&mut out, &self.differ.record()).expect("a record always serializes to memory");
        }
        out
    }

    /// A comma and a line for the root's own members, if it has any.
    pub fn root(&mut self) -> Vec<u8> {
        if self.frozen.scope.is_whole_game() {
            quote(self.members.member("name"), level::GAME_NAME);
        }
        self.entry(0);
        let mut out = Vec::new();
        if !self.members.is_empty() {
            out.extend_from_slice(b",\n  ");
            self.members.drain_into(&mut out);
        }
        out
    }

    /// A comma and a line for each entry. `first` is the number of the first.
    pub fn entities(&mut self, first: usize, entries: &[Entry]) -> Vec<u8> {
        let mut out = Vec::with_capacity(entries.len() * 256);
        for (number, entry) in (first..).zip(entries).filter(|(_, entry)| entry.field.is_none()) {
            out.extend_from_slice(b",\n    ");
            match &entry.key {
                Some(key) => quote(&mut out, key),
                None => {
                    out.extend_from_slice(b"\"+");
                    serde_json::to_writer(&mut out, &number).expect("a number always serializes to memory");
                    out.push(b'"');
                }
            }
            out.extend_from_slice(b": ");
            self.entry(number);
            self.members.close_object(&mut out);
        }
        out
    }

    /// A comma and a line for each entity that values have named, and that is not saved.
    pub fn gone_entities(&self) -> Vec<u8> {
        self.differ
            .notes
            .gone
            .iter()
            .flat_map(|&gone| format!(",\n    \"{}\": {{}}", gone_key(gone)).into_bytes())
            .collect()
    }

    /// A comma and a line for the resources, if there are any.
    pub fn resources(&mut self) -> Vec<u8> {
        let place = self.frozen.level.and_then(|level| self.set.place(level)).filter(|place| place.row == Scene::ROOT);
        let level = place.and_then(|place| self.set.entries[place.entry as usize].instance.as_deref());
        for (definition, live) in &self.frozen.resources.present {
            let live = live.as_ref().map(|(packed, fidelity)| (&packed[..], *fidelity));
            self.differ.resource(*definition, live, level, &mut self.members);
        }
        let mut out = Vec::new();
        if !self.members.is_empty() {
            out.extend_from_slice(b",\n  \"resources\": ");
            self.members.close_object(&mut out);
        }
        out
    }

    fn entry(&mut self, number: usize) {
        let entry = &self.set.entries[number];
        let is_root = number == 0;
        let Some(entity) = entry.entity.and_then(|entity| self.frozen.entity(entity)) else { return };
        let instance = entry.instance.as_deref();
        // The overrides come last in the text, but are written first, since each passes through `members`.
        let mut overrides = Vec::new();
        if let Some(instance) = instance {
            self.write_overrides(instance, ".", &mut overrides);
        }
        if !self.set.hosted.is_empty() {
            for &hosted in self.set.hosted.get(&(number as u32)).into_iter().flatten() {
                self.write_field_instance(&self.set.entries[hosted], &mut overrides);
            }
        }

        if let Some(name) = entity.name()
            && self.is_name_needed(entry, is_root, name)
        {
            quote(self.members.member("name"), name);
        }
        if !is_root {
            self.parent_and_order(entity, self.set.file_root());
        }
        if let Some(instance) = instance {
            quote(self.members.member("instance"), &self.differ.asset_spelling(instance.scene.reference().as_str()));
            self.arguments(instance, Scene::ROOT);
        }
        self.values(entity, instance.map(|instance| Base { instance, row: Scene::ROOT }));
        self.remove_missing_instances(".", &mut overrides);
        if !overrides.is_empty() {
            let out = self.members.member("overrides");
            out.push(b'{');
            // Each override starts with a comma, which the first must not have.
            out.extend_from_slice(&overrides[1..]);
            out.extend_from_slice(b"\n    }");
        }
    }

    /// Whether loading would give an entry's entity another name than this one.
    fn is_name_needed(&self, entry: &Entry, is_root: bool, name: &str) -> bool {
        let is_numbered = entry.key.as_ref().is_none_or(|key| key.starts_with('+'));
        match &entry.instance {
            // A prefab does not take the name that one instance of it was given.
            Some(_) if self.frozen.scope.subtree() == entry.entity => false,
            Some(instance) if is_root || (self.frozen.scope.is_save() && is_numbered) => {
                name != instance.scene.name(Scene::ROOT)
            }
            _ => is_root || Some(name) != entry.key.as_deref(),
        }
    }

    /// Appends the overrides for the instance of an `instantiate` field. Its parent and its scene go without saying.
    fn write_field_instance(&mut self, entry: &Entry, overrides: &mut Vec<u8>) {
        let entity = entry.entity.and_then(|entity| self.frozen.entity(entity));
        let (Some(entity), Some(instance), Some(field)) = (entity, &entry.instance, &entry.field) else { return };
        if let Some(name) = entity.name().filter(|&name| Some(name) != field.address.rsplit('/').next()) {
            quote(self.members.member("name"), name);
        }
        self.parent_and_order(entity, entity.parent());
        self.arguments(instance, Scene::ROOT);
        self.values(entity, Some(Base { instance, row: Scene::ROOT }));
        self.end_override(|| field.address.clone(), overrides);
        self.write_overrides(instance, &field.address, overrides);
    }

    /// Appends the overrides for all but the root of an instance, which has the address `at` in the entry.
    fn write_overrides(&mut self, instance: &SavedInstance, at: &str, overrides: &mut Vec<u8>) {
        let scene = &instance.scene;
        let swaps: BTreeMap<_, _> =
            scene.swaps().filter_map(|(at, new)| Some((scene.find(Scene::ROOT, at)?, new))).collect();
        for row in 1..instance.rows.len() as Row {
            if let Some(new) = swaps.get(&row)
                && instance.rows[row as usize] != RowState::Replaced
            {
                quote(self.members.member("instance"), &self.differ.asset_spelling(new.map_or("", Reference::as_str)));
            }
            self.override_members(instance, row);
            self.end_override(|| address::join(at, &scene.address(row)), overrides);
        }
    }

    /// Appends a comma and a line, if the override in hand says anything.
    fn end_override(&mut self, address: impl FnOnce() -> String, overrides: &mut Vec<u8>) {
        if self.members.is_empty() && self.sections.missing_instances.is_empty() {
            return;
        }
        let address = address();
        if !self.members.is_empty() {
            start_override(&address, overrides);
            self.members.close_object(overrides);
        }
        self.remove_missing_instances(&address, overrides);
    }

    /// Writes how an entity differs from its row.
    fn override_members(&mut self, instance: &SavedInstance, row: Row) {
        let scene = &instance.scene;
        let authored_parent = match scene.parent(row).map(|parent| instance.rows[parent as usize]) {
            Some(RowState::Saved(parent)) => Some(parent),
            _ => None,
        };
        match instance.rows[row as usize] {
            RowState::Saved(entity) if let Some(entity) = self.frozen.entity(entity) => {
                if let Some(name) = entity.name()
                    && name != scene.name(row)
                {
                    quote(self.members.member("name"), name);
                }
                // If the authored parent is not saved, the placeholder matches no parent, so one is always written.
                self.parent_and_order(entity, authored_parent.or(Some(Entity::PLACEHOLDER)));
                self.arguments(instance, row);
                self.values(entity, Some(Base { instance, row }));
            }
            // Removing an entity removes all below it, so only the top of what is gone is written.
            RowState::Removed if authored_parent.is_some() && !scene.is_removed(row) => {
                self.members.member("removed").extend_from_slice(b"true");
                self.is_restructured = true;
            }
            _ => {}
        }
    }

    #[inline]
    fn arguments(&mut self, instance: &SavedInstance, row: Row) {
        let mut arguments = Members::default();
        let first = instance.arguments.partition_point(|given| given.row < row);
        for given in instance.arguments[first..].iter().take_while(|given| given.row == row) {
            self.differ.write_value(given.ty, given.value.bytes(), Below::Unknown, arguments.member(&given.name));
        }
        if !arguments.is_empty() {
            arguments.close_object(self.members.member("args"));
        }
    }

    /// Writes `parent`, unless it is the one that the entity gets by default, and `before`.
    fn parent_and_order(&mut self, entity: FrozenEntity, default_parent: Option<Entity>) {
        let parent = entity.parent().filter(|&parent| self.set.is_saved(parent));
        let parent = parent.or(self.set.file_root());
        if parent != default_parent {
            self.last_parent.take_if(|(last, _)| *last != parent);
            let (_, address) = self.last_parent.get_or_insert_with(|| {
                (parent, parent.and_then(|parent| self.set.address(parent)).unwrap_or(".".into()))
            });
            quote(self.members.member("parent"), address);
            self.is_restructured = true;
            if let Some(place) = parent.and_then(|parent| self.set.place(parent))
                && self.set.entries[place.entry as usize].instance.is_some()
            {
                self.differ.notes.moved.push(entity.id());
            }
        }
        if let Some(next) = self.befores.get(&entity.id()).and_then(|&next| self.set.address(next)) {
            quote(self.members.member("before"), &next);
        }
    }

    fn values(&mut self, entity: FrozenEntity, base: Option<Base>) {
        self.differ.entity(entity, base, &mut self.sections);
        let Sections { remove, patch, components, relations, .. } = &mut self.sections;
        if !remove.is_empty() {
            remove.close_array(self.members.member("remove"));
        }
        for (key, section) in [("patch", patch), ("components", components), ("relations", relations)] {
            if !section.is_empty() {
                section.close_object(self.members.member(key));
            }
        }
    }

    /// Removes the instances that the values just written would bring. `owner` is their entity's address in its entry.
    fn remove_missing_instances(&mut self, owner: &str, overrides: &mut Vec<u8>) {
        for key in self.sections.missing_instances.drain(..) {
            start_override(&address::join(owner, &key), overrides);
            overrides.extend_from_slice(b"{ \"removed\": true }");
        }
    }
}

fn start_override(address: &str, overrides: &mut Vec<u8>) {
    overrides.extend_from_slice(b",\n      ");
    quote(overrides, address);
    overrides.extend_from_slice(b": ");
}
