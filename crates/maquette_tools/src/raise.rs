//! Raises a scene or a data asset from version 1 to the present version, without changing what it means.

use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Library, Reference, Report, address,
    document::{Document, Matching},
    internal::format,
    limits,
    schema::{Schema, TypeRef},
    value::json::{self, Below},
};
use serde_json::Value;

pub(crate) use crate::entry::is_version_1;
use crate::{composed::ComposedDocument, entry::members_mut};

/// Raises `document`, which is the text of `file`, if it has version 1. On failure it is unchanged.
pub(crate) fn raise(library: &Library, file: &Reference, document: &mut Document) -> Result<(), Report> {
    raise_with_slots(library, file, document, &HashSet::new())
}

/// Like [`raise`]. Other files may fill the entities whose keys are in `slots`, so those may inherit too.
pub(crate) fn raise_with_slots(
    library: &Library,
    file: &Reference,
    document: &mut Document,
    slots: &HashSet<String>,
) -> Result<(), Report> {
    if !is_version_1(document) {
        return Ok(());
    }
    let composed = ComposedDocument::new(library, file, document);
    let mut raiser = Raiser { schema: library.schema(), composed, lacking: Vec::new() };
    let mut changed = Vec::new();
    for key in [None].into_iter().chain(document.keys().map(Some)) {
        let old = document.entry(key).unwrap_or_default();
        let mut entry = old.clone();
        let inherits = entry.get("instance").is_some() || key.is_some_and(|key| slots.contains(key));
        raiser.entry(key.unwrap_or("."), &mut entry, inherits);
        if key.is_none() {
            raiser.data_asset(&mut entry);
            entry["maquette"] = limits::FORMAT_VERSION.into();
        }
        if entry != old {
            changed.push((key.map(String::from), entry));
        }
    }
    let path = library.project().path_of(file).unwrap_or_else(|_| file.to_string());
    let mut report = Report::default();
    report.extend(raiser.lacking.into_iter().map(|problem| problem.in_file(&path)));
    report.into_result(())?;
    for (key, entry) in changed {
        document.set_entry(key.as_deref(), &entry, Matching::Places);
    }
    Ok(())
}

struct Raiser<'a> {
    schema: &'a Schema,
    composed: ComposedDocument<'a>,
    lacking: Vec<Diagnostic>,
}

impl Raiser<'_> {
    fn entry(&mut self, address: &str, entry: &mut Value, inherits: bool) {
        // A save's resources patch those of its level.
        let inherits = inherits || entry["save"] == true;
        for section in format::sections() {
            for (name, written) in members_mut(entry.get_mut(section)) {
                let Some(of) = self.schema.find(name) else {
                    self.unknown_type(address, name);
                    continue;
                };
                let below = if inherits { Below::Anything } else { Below::Start(of) };
                if section == "relations" {
                    for (_, data) in members_mut(Some(written)) {
                        self.value(address, name, self.schema[of].ty, data, below);
                    }
                } else {
                    self.value(address, name, self.schema[of].ty, written, below);
                }
            }
        }
        for (name, argument) in members_mut(entry.get_mut("args")) {
            if json::holds_object(argument) {
                self.argument(address, name, argument);
            }
        }
        for (inside, written) in members_mut(entry.get_mut("overrides")) {
            self.entry(&address::join(address, inside), written, true);
        }
    }

    fn data_asset(&mut self, root: &mut Value) {
        let Some(name) = root["type"].as_str().map(String::from) else { return };
        match (self.schema.find(&name), root.get_mut("value")) {
            (Some(of), Some(value)) => self.value(".", &name, self.schema[of].ty, value, Below::Default),
            (Some(_), None) => {}
            (None, _) => self.unknown_type(".", &name),
        }
    }

    fn value(&mut self, address: &str, name: &str, ty: TypeRef, value: &mut Value, below: Below) {
        if let Some(field) = json::raise(self.schema, ty, value, below) {
            let why = format!("the type of `{field}` in `{name}` is unknown");
            self.refuse(Code::UnknownField, address, why, "correct the name, or export the game's types again");
        }
    }

    fn argument(&mut self, address: &str, name: &str, argument: &mut Value) {
        let mut spellings = Vec::new();
        for ty in self.composed.argument_types(address, name) {
            let mut raised = argument.clone();
            self.value(address, name, ty, &mut raised, Below::Anything);
            spellings.push(raised);
        }
        spellings.dedup();
        match &mut spellings[..] {
            [only] => *argument = only.take(),
            [] => {
                let why = format!("the argument `{name}` reaches no field, so its type is unknown");
                self.refuse(Code::Orphan, address, why, "mend or remove it; `maquette check` says what is wrong");
            }
            _ => {
                let why = format!("the fields that `{name}` sets need this argument spelled in different ways");
                self.refuse(Code::InvalidValue, address, why, "write it as overrides, or split the parameter");
            }
        }
    }

    fn unknown_type(&mut self, address: &str, name: &str) {
        let hint = "correct the name, or export the game's types to a types file in the project";
        self.refuse(Code::UnknownType, address, format!("the type `{name}` is unknown"), hint);
    }

    /// Each reason is given once, at the first entity that has it.
    fn refuse(&mut self, code: Code, address: &str, why: String, hint: &str) {
        let message = format!("this file cannot be raised to version {}: {why}", limits::FORMAT_VERSION);
        if self.lacking.len() < limits::DIAGNOSTICS && self.lacking.iter().all(|known| known.message != message) {
            self.lacking.push(Diagnostic::error(code, message).at_entity(address).hint(hint));
        }
    }
}
