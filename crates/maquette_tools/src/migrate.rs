//! Rewrites former names as present ones.

use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Library, Report,
    document::{Document, Matching},
    internal::{format, json},
    schema::{DefinitionRef, Kind, Provider, Schema, TypeRef},
    value::FieldPathBuf,
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    WriteMode,
    batch::{documents_by_path, rewrite_all},
    entry::{self, Home, members, references, removal},
};

/// What [`migrate`] did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Migrated {
    /// The paths of the scenes that had former names.
    pub files: Vec<String>,
    /// The former names that no file of the project needs once those are rewritten. Saves that players have still may.
    pub unneeded: Vec<FormerName>,
}

/// One `was`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FormerName {
    /// The type, field or variant, as a path from a component, relation or resource.
    pub name: String,
    /// Its former name.
    pub was: String,
}

/// Rewrites the former names in all of a project's scenes, or in none.
pub fn migrate(library: &Library, mode: WriteMode) -> Result<Migrated, Report> {
    let project = library.project();
    let schema = &**library.schema();
    let documents = documents_by_path(project)?;
    let files = rewrite_all(project.source(), documents.keys().cloned().collect(), mode, |document, path| {
        migrate_file(Home::of(library, &documents[path], &document), document, path)
    })?;
    let mut in_types = HashSet::new();
    for name in project.types_files()? {
        words_in_values(&json::read(&project.read(&name)?, &name)?, false, &mut in_types);
    }
    let mut unneeded = former_names(schema);
    unneeded.retain(|former| !in_types.contains(&former.was));
    Ok(Migrated { files, unneeded })
}

fn migrate_file(home: Home, mut document: Document, path: &str) -> Result<Vec<u8>, Report> {
    let schema = home.schema();
    let mut renamer = Renamer { schema, twice: None };
    for key in [None].into_iter().chain(document.keys().map(|key| Some(key.to_owned()))).collect::<Vec<_>>() {
        let mut entry = document.entry(key.as_deref()).unwrap_or_default();
        renamer.entry(&mut entry);
        references::readdress(home, &mut entry, |address| Some(present_address(schema, address)));
        if let Some(name) = renamer.twice {
            let twice =
                Diagnostic::error(Code::Syntax, format!("`{name}` stands twice in one object, under two of its names"));
            return Err(twice.in_file(path).at_entity(key.unwrap_or(".".into())).hint("merge the two").into());
        }
        document.set_entry(key.as_deref(), &entry, Matching::Places);
    }
    Ok(document.bytes())
}

/// The present name of a type. A path stays a path.
fn present_type<'a>(schema: &'a Schema, name: &'a str) -> (&'a str, Option<DefinitionRef>) {
    let found = schema.find(name);
    let renamed = found
        .map(|it| &schema[it])
        .filter(|it| it.path.as_deref() != Some(name) && it.metadata.was.iter().any(|was| was == name));
    (renamed.map_or(name, |definition| &definition.name), found)
}

/// An address with the present names of types and fields, which stand in the keys of what `instantiate` fields bring.
fn present_address(schema: &Schema, address: &str) -> String {
    address.split('/').map(|key| present_key(schema, key)).collect::<Vec<_>>().join("/")
}

fn present_key(schema: &Schema, key: &str) -> String {
    let Some(key) = key.strip_prefix('@') else { return key.into() };
    let mut steps = key.split('.');
    let (name, definition) = present_type(schema, steps.next().unwrap_or_default());
    let mut present = format!("@{name}");
    let mut ty = definition.map(|definition| schema[definition].ty);
    // Each step is taken on its own, so that one that keeps its name also keeps its spelling.
    for written in steps {
        let kind = ty.map(|ty| &schema[schema.inside_options(ty)].kind);
        let step = FieldPathBuf::parse(written).steps().concat();
        present.push('.');
        match kind.and_then(|kind| kind.member(&step)) {
            Some(member) => present += &FieldPathBuf::from_iter([member.name]).in_address(),
            None => present += written,
        }
        ty = kind.and_then(|kind| kind.type_at(&step));
    }
    present
}

struct Renamer<'a> {
    schema: &'a Schema,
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

    fn entry(&mut self, entry: &mut Value) {
        let schema = self.schema;
        if let Some(Value::Array(items)) = entry.get_mut("remove") {
            for item in items {
                *item = match item.as_str().map(removal) {
                    Some((name, Some(target))) => format!("{}@{target}", present_type(schema, name).0).into(),
                    Some((name, None)) => present_type(schema, name).0.into(),
                    None => continue,
                };
            }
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
        self.rekey(entry.get_mut("overrides"), |this, address, written| {
            this.entry(written);
            present_address(schema, address)
        });
    }

    fn value(&mut self, ty: TypeRef, value: &mut Value) {
        let schema = self.schema;
        let ty = schema.inside_options(ty);
        let kind = &schema[schema.asset_type(ty).filter(|_| !value.is_string()).map_or(ty, |of| schema[of].ty)].kind;
        match value {
            Value::String(name) if matches!(kind, Kind::Enum(_)) => *name = kind.present_name(name).into(),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(ty) = kind.type_at(&index.to_string()) {
                        self.value(ty, item);
                    }
                }
            }
            _ => self.rekey(Some(value), |this, key, inner| {
                // The keys of a map may be variants.
                let names = if let Kind::Map { key, .. } = kind { &schema[*key].kind } else { kind };
                let key = names.present_name(key);
                if let Some(ty) = kind.type_at(key) {
                    this.value(ty, inner);
                }
                key.into()
            }),
        }
    }
}

fn former_names(schema: &Schema) -> Vec<FormerName> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut members_seen = HashSet::new();
    let mut note = |name: &str, was: &[String]| {
        found.extend(was.iter().map(|was| FormerName { name: name.into(), was: was.clone() }))
    };
    for (_, definition) in schema.definitions().filter(|(_, it)| it.provider != Provider::Engine) {
        note(&definition.name, &definition.metadata.was);
        let mut open = vec![(definition.name.clone(), definition.ty)];
        while let Some((path, ty)) = open.pop() {
            let named: Vec<_> = match &schema[ty].kind {
                _ if !seen.insert(ty) => continue,
                Kind::Struct(fields) => fields.iter().map(|it| (&it.name, &it.metadata, Some(it.ty))).collect(),
                Kind::Enum(variants) => variants.iter().map(|it| (&it.name, &it.metadata, it.payload)).collect(),
                other => {
                    open.extend(other.parts().into_iter().map(|part| (path.clone(), part)));
                    continue;
                }
            };
            // A type that only wraps another shares its members.
            for (name, metadata, ty) in
                named.into_iter().filter(|(name, ..)| members_seen.insert(std::ptr::from_ref(*name)))
            {
                note(&format!("{path}.{name}"), &metadata.was);
                open.extend(ty.map(|ty| (format!("{path}.{name}"), ty)));
            }
        }
    }
    found
}

/// The keys and texts in the defaults and requirements of a types file, which may use former names too.
fn words_in_values(json: &Value, is_value: bool, found: &mut HashSet<String>) {
    if is_value && let Some(text) = json.as_str() {
        found.insert(text.into());
    }
    for item in entry::items(json) {
        words_in_values(item, is_value, found);
    }
    for (key, inner) in members(json) {
        if is_value {
            found.insert(key.clone());
        }
        words_in_values(inner, is_value || key == "default" || key == "requires", found);
    }
}
