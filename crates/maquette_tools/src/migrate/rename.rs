//! Rewrites the former names in one file, and its addresses by position or by the former name of a file.

use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Library, Reference, Report, address,
    document::{Document, Matching},
    internal::format::{self, ADD, REMOVE, REPLACE, SET},
    schema::{DefinitionRef, Kind, Schema, TypeRef, patching::Editing},
    value::FieldPathBuf,
};
use serde_json::Value;

use crate::{
    composed::ComposedDocument,
    entry::{
        Home, items_mut, members_mut, references, removal,
        steps::{content_type, present_step},
    },
    raise::is_version_1,
};

/// `swapped` has the keys of the entities that some file swaps or fills.
pub(super) fn rename(
    library: &Library,
    file: &Reference,
    document: &mut Document,
    swapped: &HashSet<String>,
) -> Result<(), Report> {
    let schema = &**library.schema();
    let composed = ComposedDocument::new(library, file, document);
    let mut renamer =
        Renamer { schema, composed: &composed, swapped, is_version_1: is_version_1(document), twice: None };
    let home = Home::of(library, file, document);
    let mut changed = Vec::new();
    for key in [None].into_iter().chain(document.keys().map(Some)) {
        let old = document.entry(key).unwrap_or_default();
        let mut entry = old.clone();
        let address = key.unwrap_or(".");
        renamer.entry(address, &mut entry);
        references::readdress(home, &mut entry, |address| Some(renamer.address(".", address)));
        if let Some(name) = renamer.twice {
            let twice =
                Diagnostic::error(Code::Syntax, format!("`{name}` stands twice in one object, under two of its names"));
            let path = library.project().path_of(file)?;
            return Err(twice.in_file(path).at_entity(address).hint("merge the two").into());
        }
        if entry != old {
            changed.push((key.map(String::from), entry));
        }
    }
    for (key, entry) in changed {
        document.set_entry(key.as_deref(), &entry, Matching::Places);
    }
    Ok(())
}

/// The present name of a type. A path stays a path.
fn present_type<'a>(schema: &'a Schema, name: &'a str) -> (&'a str, Option<DefinitionRef>) {
    let found = schema.find(name);
    let renamed = found
        .map(|it| &schema[it])
        .filter(|it| it.path.as_deref() != Some(name) && it.metadata.was.iter().any(|was| was == name));
    (renamed.map_or(name, |definition| &definition.name), found)
}

/// The key of what an `instantiate` field brings, with the present names of its type and fields.
fn present_key(schema: &Schema, key: &str) -> String {
    let Some(key) = key.strip_prefix('@') else { return key.into() };
    let (name, path) = key.split_once('.').map_or((key, None), |(name, path)| (name, Some(path)));
    match (present_type(schema, name), path) {
        ((name, Some(of)), Some(path)) => {
            format!("@{name}.{}", present_path(schema, schema[of].ty, path, FieldPathBuf::in_address))
        }
        ((name, Some(_)), None) => format!("@{name}"),
        ((_, None), _) => format!("@{key}"),
    }
}

/// A field's path with present names. A step that keeps its name also keeps its spelling.
fn present_path(schema: &Schema, ty: TypeRef, path: &str, spell: fn(&FieldPathBuf) -> String) -> String {
    let mut ty = Some(ty);
    let mut steps = Vec::new();
    for written in path.split('.') {
        let step = FieldPathBuf::parse(written).steps().concat();
        let (present, inner) = ty.map_or((&*step, None), |ty| present_step(schema, content_type(schema, ty), &step));
        steps.push(if present == step { written.into() } else { spell(&FieldPathBuf::from_iter([present])) });
        ty = inner;
    }
    steps.join(".")
}

struct Renamer<'a> {
    schema: &'a Schema,
    composed: &'a ComposedDocument<'a>,
    swapped: &'a HashSet<String>,
    is_version_1: bool,
    /// A name that two keys of one object have become.
    twice: Option<String>,
}

impl Renamer<'_> {
    fn rekey(&mut self, object: Option<&mut Value>, mut change: impl FnMut(&mut Self, &str, &mut Value) -> String) {
        let Some(Value::Object(members)) = object else { return };
        for (key, mut value) in std::mem::take(members) {
            let key = change(self, &key, &mut value);
            if members.insert(key.clone(), value).is_some() {
                self.twice = Some(key);
            }
        }
    }

    /// The present spelling of an address that counts from the entity `from`.
    fn address(&self, from: &str, written: &str) -> String {
        if !written.contains('@') {
            return written.into();
        }
        let mut owner = from.to_owned();
        let mut keys = Vec::new();
        for key in written.split('/') {
            keys.push(self.lasting_key(&owner, key).unwrap_or_else(|| present_key(self.schema, key)));
            owner = address::join(&owner, key);
        }
        keys.join("/")
    }

    /// For a key with a position or a file's former name in it, the key that leads to the same instance however its list changes.
    fn lasting_key(&self, owner: &str, key: &str) -> Option<String> {
        if !key.starts_with('@') {
            return None;
        }
        let scene = self.composed.scene()?;
        let row = scene.find_even_removed(&address::join(owner, key))?;
        let lasting = scene.address(row).rsplit('/').next()?.to_owned();
        (scene.find_even_removed(&address::join(owner, &lasting)) == Some(row)).then_some(lasting)
    }

    fn entry(&mut self, address: &str, entry: &mut Value) {
        let schema = self.schema;
        for item in items_mut(entry.get_mut("remove")) {
            *item = match item.as_str().map(removal) {
                Some((name, Some(target))) => format!("{}@{target}", present_type(schema, name).0).into(),
                Some((name, None)) => present_type(schema, name).0.into(),
                None => continue,
            };
        }
        if let Some((name, Some(of))) = entry["type"].as_str().map(|name| present_type(schema, name)) {
            entry["type"] = name.into();
            if let Some(value) = entry.get_mut("value") {
                self.value(schema[of].ty, value);
            }
        }
        for section in format::sections() {
            self.rekey(entry.get_mut(section), |this, name, value| {
                let (name, definition) = present_type(schema, name);
                match (definition.map(|definition| schema[definition].ty), value) {
                    (Some(ty), Value::Object(pairs)) if section == "relations" => {
                        for data in pairs.values_mut() {
                            this.value(ty, data);
                        }
                    }
                    (Some(ty), value) => this.value(ty, value),
                    (None, _) => {}
                }
                name.into()
            });
        }
        self.rekey(entry.get_mut("args"), |this, name, argument| {
            this.argument(address, name, argument);
            this.parameter_name(address, name)
        });
        for (_, parameter) in members_mut(entry.get_mut("params")) {
            for target in items_mut(parameter.get_mut("sets")) {
                self.target(target);
            }
        }
        for (_, present) in members_mut(entry.get_mut("moved")) {
            if let Value::String(present) = present {
                *present = self.address(".", present);
            }
        }
        self.rekey(entry.get_mut("overrides"), |this, inside, written| {
            this.entry(&address::join(address, inside), written);
            this.address(address, inside)
        });
    }

    fn parameter_name(&self, address: &str, name: &str) -> String {
        // A scene that is swapped in may know the parameter by the written name alone.
        let may_be_swapped = address.rsplit('/').next().is_some_and(|key| self.swapped.contains(key));
        let parameter = self.composed.parameter(address, name).filter(|_| !may_be_swapped);
        parameter.map_or_else(|| name.into(), |parameter| parameter.name)
    }

    /// An argument is rewritten only if that suits all of its targets.
    fn argument(&mut self, address: &str, name: &str, argument: &mut Value) {
        let mut spellings = Vec::new();
        for ty in self.composed.argument_types(address, name) {
            let mut renamed = argument.clone();
            self.value(ty, &mut renamed);
            spellings.push(renamed);
        }
        spellings.dedup();
        if let [only] = &mut spellings[..] {
            *argument = only.take();
        }
    }

    fn target(&mut self, target: &mut Value) {
        let schema = self.schema;
        if let Some(name) = target["param"].as_str() {
            target["param"] = self.parameter_name(target["entity"].as_str().unwrap_or("."), name).into();
        }
        if let Some((name, Some(of))) = target["component"].as_str().map(|name| present_type(schema, name)) {
            target["component"] = name.into();
            if let Some(Value::String(field)) = target.get_mut("field") {
                *field = present_path(schema, schema[of].ty, field, FieldPathBuf::to_string);
            }
        }
    }

    fn value(&mut self, ty: TypeRef, value: &mut Value) {
        let schema = self.schema;
        let ty = schema.inside_options(ty);
        let editing = Editing::of(schema, ty);
        if matches!(editing, Some(Editing::Inline(_) | Editing::Entries { .. }))
            && !self.is_version_1
            && let Some(inside) = value.get_mut(REPLACE)
        {
            return self.value(ty, inside);
        }
        match (&schema[ty].kind, editing, &mut *value) {
            (kind @ Kind::Enum(_), _, Value::String(name)) => *name = kind.present_name(name).into(),
            (.., Value::String(_)) => {}
            (_, Some(Editing::Inline(of)), _) => self.value(of, value),
            (_, Some(Editing::Entries { key, value: item }), _) => self.map(key, item, value),
            (_, Some(Editing::Items { item, key }), Value::Object(_)) => {
                let removed = key.map_or(item, |key| key.field.ty);
                self.rekey(Some(value), |this, name, inner| {
                    match name {
                        ADD => this.items(item, inner),
                        REMOVE => this.items(removed, inner),
                        _ => this.value(item, inner),
                    }
                    present_step(schema, ty, name).0.into()
                });
            }
            (kind, _, Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(ty) = kind.item_at(index) {
                        self.value(ty, item);
                    }
                }
            }
            _ => self.rekey(Some(value), |this, name, inner| {
                let (name, ty) = present_step(schema, ty, name);
                if let Some(ty) = ty {
                    this.value(ty, inner);
                }
                name.into()
            }),
        }
    }

    fn items(&mut self, item: TypeRef, array: &mut Value) {
        for value in items_mut(Some(array)) {
            self.value(item, value);
        }
    }

    fn map(&mut self, key: TypeRef, item: TypeRef, map: &mut Value) {
        let has_pairs = !self.schema[key].kind.is_map_key();
        self.pairs(key, item, map);
        self.rekey(Some(map), |this, name, inner| {
            let mut name = Value::from(name);
            if name == REMOVE && (has_pairs || !this.is_version_1) {
                this.items(key, inner);
            } else if name == SET && has_pairs {
                this.pairs(key, item, inner);
            } else {
                this.value(key, &mut name);
                this.value(item, inner);
            }
            name.as_str().unwrap_or_default().into()
        });
    }

    fn pairs(&mut self, key: TypeRef, item: TypeRef, pairs: &mut Value) {
        for pair in items_mut(Some(pairs)) {
            for (ty, half) in [key, item].into_iter().zip(items_mut(Some(pair))) {
                self.value(ty, half);
            }
        }
    }
}
