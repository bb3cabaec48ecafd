//! What can be done to a scene. The editor and `maquette edit` share these.

use maquette_core::{Code, Diagnostic, Report, did_you_mean};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// One change to a scene. Entities go by their addresses, and changing an inherited one writes an override.
/// In JSON it is an object with the operation's name under `op`, beside its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each operation's text covers its fields")]
pub enum Operation {
    /// Adds an entity, which with `instance` is an instance of that scene. Without a `key` it gets a new one.
    #[serde(alias = "place")]
    Add {
        key: Option<String>,
        name: Option<String>,
        parent: Option<String>,
        before: Option<String>,
        instance: Option<String>,
        components: Option<Value>,
    },
    /// Deletes an entity with all below it. Optional fields and pairs that point at them are cleared.
    Delete { entity: String },
    /// Changes the display name. The key stays.
    Rename { entity: String, name: String },
    /// Moves an entity below another. With `keep_world` it stays where it is in space.
    Reparent {
        entity: String,
        parent: String,
        before: Option<String>,
        #[serde(default)]
        keep_world: bool,
    },
    /// Puts an entity in front of a sibling, or last.
    Reorder { entity: String, before: Option<String> },
    /// Copies a subtree beside itself. References inside it point into the copy.
    Duplicate { entity: String, key: Option<String> },
    /// Keeps a subtree for `Paste`, in this or another scene. It changes nothing. With `add`, what was kept stays too.
    Copy {
        entity: String,
        #[serde(default)]
        add: bool,
    },
    /// Adds what was copied. In another scene, references to what was not copied are left out with a warning.
    Paste { parent: Option<String>, key: Option<String> },
    /// Patches a component, a pair, a resource or one field of it, and adds it if need be.
    /// Without a `value` it only adds.
    Set {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
        #[serde(default, deserialize_with = "even_null")]
        value: Option<Value>,
    },
    /// Removes a component, a relation, a pair or a resource. With a `field` it is `Revert`.
    Remove {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
    },
    /// Takes back what this file says of a part. With no part, it takes back all that it says of the entity, and for an
    /// instance also of those inside it, with the children that it added.
    Revert {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
    },
    /// Moves an override into one of the scenes that the entity comes from: `to`, or else the nearest. With no part, it
    /// moves all of the entity's and of those inside it, but for an instance's name and place.
    Apply {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
        to: Option<String>,
    },
    /// Makes an instance's entities this file's own. The instances inside it stay instances.
    Unpack { entity: String },
    /// Creates the scene `to` as a variant of this one.
    Variant { to: String },
    /// Moves a subtree into the new scene `to`, and leaves an instance of that in its place.
    Extract { entity: String, to: String },
    /// Deletes the overrides that no longer apply to anything.
    DropOrphans,
}

fn root() -> String {
    ".".into()
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Which part of an entity an operation is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// A component's name.
    pub component: Option<String>,
    /// A relation's name.
    pub relation: Option<String>,
    /// With `relation`, the target of one pair.
    pub target: Option<String>,
    /// A resource's name. Resources belong to the root.
    pub resource: Option<String>,
    /// Names, indices and keys into the value, joined with dots.
    pub field: Option<String>,
    /// Something other than a value.
    pub property: Option<Property>,
}

impl Part {
    /// A whole component.
    pub fn component(name: impl Into<String>) -> Self {
        Self { component: Some(name.into()), ..Self::default() }
    }

    /// One field of this part.
    pub fn field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }
}

/// The keys of an entry that hold no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "they are the format's keys of the same names")]
pub enum Property {
    Name,
    Parent,
    Before,
    Removed,
}

impl Property {
    pub(crate) fn key(self) -> &'static str {
        ["name", "parent", "before", "removed"][self as usize]
    }
}

/// An operation, and the scene that it is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// `None` for the scene that the whole list is for.
    pub scene: Option<String>,
    /// The operation.
    #[serde(flatten)]
    pub operation: Operation,
}

impl Edit {
    /// Reads a JSON array of edits, or a single one.
    pub fn list(json: Value) -> Result<Vec<Self>, Report> {
        let all = if let Value::Array(all) = json { all } else { vec![json] };
        let mut report = Report::default();
        let read = all.iter().enumerate().filter_map(|(index, json)| {
            let invalid = |problem| Diagnostic::error(Code::InvalidCall, format!("operation {}: {problem}", index + 1));
            Self::read(json).map_err(|(problem, hint)| report.push(invalid(problem).hint(hint))).ok()
        });
        let edits = read.collect();
        report.into_result(edits)
    }

    fn read(json: &Value) -> Result<Self, (String, String)> {
        let help = || "`maquette edit --help` lists the operations".to_owned();
        let edit = Self::deserialize(json).map_err(|error| (error.to_string(), help()))?;
        // Serde cannot refuse unknown keys beside flattened ones.
        let known = serde_json::to_value(&edit).unwrap_or_default();
        match crate::entry::members(json).find(|(key, _)| known.get(key).is_none()) {
            Some((key, _)) => {
                let hint = did_you_mean(key, crate::entry::members(&known).map(|(known, _)| known));
                Err((format!("unknown key `{key}`"), hint.unwrap_or_else(help)))
            }
            None => Ok(edit),
        }
    }
}

impl From<Operation> for Edit {
    fn from(operation: Operation) -> Self {
        Self { scene: None, operation }
    }
}

pub(crate) fn refuse<T>(problem: impl Into<String>, hint: impl Into<String>) -> Result<T, Report> {
    Err(Diagnostic::error(Code::InvalidCall, problem).hint(hint).into())
}
