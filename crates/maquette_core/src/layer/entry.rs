//! Reads the keys of a root, an entity or an override.

use smallvec::SmallVec;

use super::{AddressRef, Entry, Instance, LinkKind, Operation, Write, Written, read::LayerReader};
use crate::{
    AssetKind, Code, Diagnostic, Severity, did_you_mean,
    format::{self, Place},
    json::{self, Json},
    schema::{DefinitionRef, Role},
    span::Span,
    types::is_only_in_saves,
    value::{self, NoFiles},
};

impl LayerReader<'_> {
    pub(super) fn own_entity(&mut self, key: Json, body: Json) {
        let name = key.as_str().unwrap_or_default();
        self.entity = (Span::push_text(&mut self.layer.text, name), Span::default());
        if !crate::address::is_key(name) {
            let hint = "a key is any text without `/` or `@`, other than `.`; to nest entities, use `parent`";
            self.invalid(key, format!("`{name}` cannot be an entity's key"), hint);
        }
        let entry = Entry { key: self.entity.0, ..self.entry(Place::Entity, key, body) };
        self.layer.entities.push(entry);
    }

    #[cold]
    pub(super) fn invalid(&mut self, at: Json, message: impl Into<String>, hint: impl Into<String>) {
        self.problem(at.token(), Diagnostic::error(Code::InvalidScene, message).hint(hint));
    }

    /// Passes `found` on, and reports it if the JSON does not have the shape that is `expected`.
    #[inline]
    pub(super) fn shaped<T>(&mut self, json: Json, found: Option<T>, expected: &str) -> Option<T> {
        if found.is_none() {
            self.invalid(json, format!("expected {expected}, found {}", json.describe()), format!("write {expected}"));
        }
        found
    }

    pub(super) fn members<'j>(
        &mut self,
        json: Json<'j>,
    ) -> impl Iterator<Item = (&'j str, Json<'j>, Json<'j>)> + use<'j> {
        self.shaped(json, json.members(), "an object").into_iter().flatten()
    }

    /// Reads a data asset's file, which has a `type`, and a `value` of that type. Gives what it writes, packed.
    pub(super) fn data_asset(&mut self, root: Json) -> Option<(DefinitionRef, Vec<u8>)> {
        const HINT: &str = r#"write `{ "maquette": 2, "type": "Name", "value": { … } }`"#;
        for (name, key, _) in self.members(root).filter(|(name, ..)| !format::DATA_ASSET_KEYS.contains(name)) {
            self.invalid(key, format!("unknown key `{name}`"), HINT);
        }
        let (Some(of), Some(value)) = (root.get("type"), root.get("value")) else {
            self.invalid(root, "a data asset needs `type` and `value`", HINT);
            return None;
        };
        let name = self.shaped(of, of.as_str(), "the name of an asset type")?;
        let definition = self.definition(name, of, &[Role::Asset])?;
        let schema = self.context.schema;
        let mut found = NoFiles::default();
        let written = match self.value(definition, value)?.0 {
            Written::Packed(value) => Some(self.layer.bytes[value.range()].to_vec()),
            Written::Edit(edit) => {
                value::lower(schema, schema[definition].ty, &self.layer.edits[edit as usize], None, &mut found)
            }
        };
        for (token, diagnostic) in found.0 {
            self.problem(token, diagnostic);
        }
        Some((definition, written?))
    }

    pub(super) fn entry(&mut self, place: Place, key: Json, body: Json) -> Entry {
        let mut entry = Entry { token: key.token(), ..Entry::default() };
        // The keys about values are read after the loop, since they apply in a fixed order whatever the file's.
        let [mut remove, mut patch, mut components, mut relations] = [None; 4];
        let mut overrides = None;
        for (name, key, json) in self.members(body) {
            if !format::key(name).is_some_and(|key| key.places.contains(&place)) {
                self.misplaced(place, name, key);
                continue;
            }
            match name {
                "components" => components = Some(json),
                "patch" => patch = Some(json),
                "relations" => relations = Some(json),
                "remove" => remove = Some(json),
                "overrides" => overrides = Some((key, json)),
                "parent" => entry.parent = self.written_address(json),
                "before" => entry.before = self.written_address(json),
                "name" => {
                    let name = self.shaped(json, json.as_str(), "text");
                    entry.name = name.map(|name| Span::push_text(&mut self.layer.text, name));
                }
                "instance" => {
                    entry.instance = self.instance(json);
                    entry.is_swap = place == Place::Override;
                    self.layer.has_swaps |= entry.is_swap;
                }
                "args" if self.shaped(json, json.members(), "an object").is_some() => {
                    if place != Place::Override && body.get("instance").is_none() {
                        self.invalid(
                            key,
                            "`args` needs an `instance` beside it",
                            "add `instance`, or use `components`",
                        );
                    }
                    entry.arguments = Some(self.layer.arguments.len() as u32);
                    self.layer.arguments.push(json.to_tape());
                }
                "params" => self.parameters(json),
                "removed" => entry.is_removed = self.shaped(json, json.as_bool(), "true or false") == Some(true),
                "header" | "record" if !self.layer.is_save => {
                    self.invalid(key, format!("only a save has `{name}`"), "take it out");
                }
                "record" => self.layer.record = self.shaped(json, json.members(), "an object").map(|_| json.to_value()),
                "save" => {
                    self.shaped(json, json.as_bool(), "true or false");
                }
                // The entities have been streamed already, so only the shape is left to check.
                "entities" => {
                    self.shaped(json, json.members(), "an object");
                }
                "depends" => self.depends(json),
                "moved" => self.moved(json),
                "resources" => {
                    let start = self.layer.writes.len();
                    self.values(json, Role::Resource, Operation::Set);
                    self.layer.resources = Span::between(start, self.layer.writes.len());
                }
                _ => {}
            }
        }
        let start = self.layer.writes.len();
        if let Some(json) = remove {
            self.removals(json);
        }
        if let Some(json) = patch {
            self.values(json, Role::Component, Operation::Patch);
        }
        if let Some(json) = components {
            self.values(json, Role::Component, Operation::Set);
        }
        if let Some(json) = relations {
            self.values(json, Role::Relation, Operation::Set);
        }
        entry.writes = Span::between(start, self.layer.writes.len());
        // What an entity's own `instantiate` fields bring has keys that start with `@`.
        let are_field_instances = |json: Json| {
            json.members().is_some_and(|mut all| all.len() > 0 && all.all(|(key, ..)| key.starts_with('@')))
        };
        match overrides {
            Some((key, json)) if entry.instance == Instance::None && !are_field_instances(json) => {
                self.invalid(key, "`overrides` needs an `instance` beside it", "add `instance`, or use `components`");
            }
            Some((_, json)) => entry.overrides = self.overrides(json),
            None => {}
        }
        entry
    }

    #[cold]
    fn misplaced(&mut self, place: Place, name: &str, key: Json) {
        let describe = |place: &Place| match place {
            Place::Root => "at the top of the file",
            Place::Entity => "in an entity",
            Place::Override => "in an override",
        };
        if let Some(known) = format::key(name) {
            let hint = match name {
                "entities" => "list all entities at the top of the file, and nest them with `parent`".into(),
                _ => format!("it belongs {}", known.places.iter().map(describe).collect::<Vec<_>>().join(" or ")),
            };
            return self.invalid(key, format!("`{name}` cannot stand {}", describe(&place)), hint);
        }
        let allowed: Vec<&str> = format::names(|key| key.places.contains(&place)).collect();
        let schema = self.context.schema;
        let hint = match schema.find(name) {
            Some(found) => format!("put it under `{}`", schema[found].role.key()),
            None => {
                did_you_mean(name, &allowed).unwrap_or_else(|| format!("the keys here are: {}", allowed.join(", ")))
            }
        };
        self.invalid(key, format!("unknown key `{name}`"), hint);
    }

    pub(super) fn written_address(&mut self, json: Json) -> Option<AddressRef> {
        let text = self.shaped(json, json.as_str(), "an entity's address")?;
        Some(self.address(text, json.token()))
    }

    fn instance(&mut self, json: Json) -> Instance {
        match self.shaped(json, json.as_str(), "a scene's reference") {
            Some("") => Instance::None,
            written => written
                .and_then(|written| self.refer(written, AssetKind::Scene, LinkKind::Instance, json.token()))
                .map_or(Instance::Broken, Instance::Of),
        }
    }

    fn overrides(&mut self, json: Json) -> Span {
        let start = self.layer.overrides.len();
        for (address, key, body) in self.members(json) {
            self.entity.1 = Span::push_text(&mut self.layer.text, address);
            if address == "." {
                self.invalid(key, "`.` is not a key of `overrides`", "the entry itself patches the source's root");
            } else if self.is_address(address, key) {
                let entry = Entry { key: self.entity.1, ..self.entry(Place::Override, key, body) };
                if entry.is_swap && crate::address::is_field_instance(address) {
                    let message = "this instance comes from an `instantiate` field, which alone says what it is";
                    self.invalid(key, message, "set that field");
                }
                self.layer.overrides.push(entry);
            }
        }
        self.entity.1 = Span::default();
        Span::between(start, self.layer.overrides.len())
    }

    fn is_address(&mut self, text: &str, at: Json) -> bool {
        let is_address = text.split('/').all(|key| !matches!(key, "" | "."));
        if !is_address {
            self.invalid(at, format!("`{text}` is not an address"), "write keys joined with `/`, such as `gun/muzzle`");
        }
        is_address
    }

    fn moved(&mut self, json: Json) {
        for (former, key, value) in self.members(json) {
            if let Some(present) = self.shaped(value, value.as_str(), "an entity's address")
                && self.is_address(former, key)
                && (present == "." || self.is_address(present, value))
            {
                let text = &mut self.layer.text;
                self.layer.moved.push((Span::push_text(text, former), Span::push_text(text, present)));
            }
        }
    }

    pub(super) fn definition(&mut self, name: &str, at: Json, roles: &[Role]) -> Option<DefinitionRef> {
        let schema = self.context.schema;
        let found = schema.usable(name, roles);
        let severity = if self.context.skips_unknown { Severity::Warning } else { Severity::Error };
        if found.is_none() && self.problems.has_room(severity) {
            self.problem(at.token(), schema.explain_unusable(name, roles));
        }
        found
    }

    fn removals(&mut self, json: Json) {
        for item in self.shaped(json, json.items(), "an array of type names").into_iter().flatten() {
            let Some(text) = self.shaped(item, item.as_str(), "\"Type\" or \"Type@address\"") else { continue };
            let (name, target, roles) = match text.split_once('@') {
                Some((name, target)) => (name, Some(target), &[Role::Relation][..]),
                None => (text, None, &[Role::Component, Role::Relation][..]),
            };
            if let Some(definition) = self.definition(name, item, roles) {
                let token = item.token();
                let operation = Operation::Remove;
                let target = target.map(|target| self.address(target, token));
                let value = Written::Packed(Span::default());
                self.layer.writes.push(Write { operation, definition, target, value, token, is_faulty: false });
            }
        }
    }

    fn values(&mut self, json: Json, role: Role, operation: Operation) {
        let mut seen: SmallVec<(DefinitionRef, &str), 8> = SmallVec::new();
        for (name, key, body) in self.members(json) {
            let Some(definition) = self.definition(name, key, &[role]) else { continue };
            if seen.iter().any(|(other, spelling)| *other == definition && *spelling != name) {
                self.problem(key.token(), json::two_spellings(name, &self.context.schema[definition].name));
            }
            seen.push((definition, name));
            if is_only_in_saves(&self.context.schema[definition]) {
                self.only_in_saves.push((key.token(), definition, self.entity));
            }
            if role == Role::Relation {
                for (target, key, data) in self.members(body) {
                    let target = self.address(target, key.token());
                    self.write(operation, definition, Some(target), key, data);
                }
            } else {
                self.write(operation, definition, None, key, body);
            }
        }
    }

    fn write(
        &mut self,
        operation: Operation,
        definition: DefinitionRef,
        target: Option<AddressRef>,
        key: Json,
        json: Json,
    ) {
        if let Some((value, is_faulty)) = self.value(definition, json) {
            self.layer.writes.push(Write { operation, definition, target, value, token: key.token(), is_faulty });
        }
    }
}
