//! Brings a project's files up to date: the present version of the format, and present names.

mod rename;

use std::sync::{Mutex, PoisonError};

use hashbrown::HashSet;
use maquette_core::{
    Library, Project, Report, Severity,
    internal::json,
    schema::{Kind, Provider, Schema},
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    WriteMode,
    batch::{documents_by_path, rewrite_all},
    entry::{self, members},
    raise::raise_with_slots,
};

/// What [`migrate`] did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Migrated {
    /// The paths of the scenes and data assets that were out of date.
    pub files: Vec<String>,
    /// The former names that no file of the project needs once those are rewritten. Saves that players have still may.
    pub unneeded: Vec<FormerName>,
    /// A warning for each file that keeps version 1, with the type that it lacks.
    #[serde(skip)]
    pub report: Report,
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

/// Raises a project's scenes and data assets to the present version, and rewrites their former names and addresses by
/// position. What spawns stays the same. If a file cannot be rewritten, none is.
pub fn migrate(library: &Library, mode: WriteMode) -> Result<Migrated, Report> {
    let project = library.project();
    let schema = &**library.schema();
    let documents = documents_by_path(project)?;
    let paths: Vec<String> = documents.keys().cloned().collect();
    let swapped = swapped_keys(project, &paths)?;
    let not_raised = Mutex::new(Vec::new());
    let files = rewrite_all(project.source(), paths, mode, |mut document, path| {
        let file = &documents[path];
        if let Err(lacking) = raise_with_slots(library, file, &mut document, &swapped) {
            not_raised.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(lacking.diagnostics());
        }
        rename::rename(library, file, &mut document, &swapped)?;
        Ok(document.bytes())
    })?;
    let mut not_raised = not_raised.into_inner().unwrap_or_else(PoisonError::into_inner);
    not_raised.sort_by(|a, b| a.file.cmp(&b.file));
    let mut report = Report::default();
    for mut lacking in not_raised {
        lacking.severity = Severity::Warning;
        report.push(lacking.with_consequence("it keeps version 1"));
    }
    let mut in_types = HashSet::new();
    for name in project.types_files()? {
        words_in_values(&json::read(&project.read(&name)?, &name)?, false, &mut in_types);
    }
    let mut unneeded = former_names(schema);
    unneeded.retain(|former| !in_types.contains(&former.was));
    Ok(Migrated { files, unneeded, report })
}

/// The keys of the entities that some file swaps or fills, whichever scene they are in.
fn swapped_keys(project: &Project, paths: &[String]) -> Result<HashSet<String>, Report> {
    let mut keys = HashSet::new();
    for path in paths {
        // A file that is no JSON is reported when it is rewritten, together with all others.
        let Ok(root) = json::read(&project.read(path)?, path) else { continue };
        for entry in [&root].into_iter().chain(members(&root["entities"]).map(|(_, entry)| entry)) {
            let swaps = members(&entry["overrides"]).filter(|(_, written)| written.get("instance").is_some());
            keys.extend(swaps.filter_map(|(address, _)| address.rsplit('/').next()).map(String::from));
        }
    }
    Ok(keys)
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
