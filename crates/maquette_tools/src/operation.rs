//! The operations on a scene, as plain data that the editor builds and `maquette edit` reads from JSON. Each is
//! carried out by a file of `edit::operations`.

use maquette_core::{Report, did_you_mean};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// One change to a scene. Entities go by their addresses, and changing an inherited one writes an override.
/// In JSON it is an object with the operation's name under `op`, beside its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each operation's text covers its fields")]
#[non_exhaustive]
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
    /// Keeps a subtree for `Paste`, in this or another scene, and changes nothing. With `add`, what was kept stays too.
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
    /// Removes a component, a relation, a pair or a resource. With a `field` it removes that item of a list or entry of
    /// a map, and is `Revert` for any other part.
    Remove {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
    },
    /// Adds an item to the list that the part names: in front of another, or last.
    AddItem {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
        value: Value,
        before: Option<Item>,
    },
    /// Removes an item from the list that the part names.
    RemoveItem {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
        item: Item,
    },
    /// Puts an item of the list that the part names in front of another, or last.
    MoveItem {
        #[serde(default = "root")]
        entity: String,
        #[serde(flatten)]
        part: Part,
        item: Item,
        before: Option<Item>,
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
    /// moves all of the entity's and of those inside it, but for an instance's name and place, and the children that
    /// this file adds to it.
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
    /// Makes the parameter `name` set a `component` of an entity or one `field` of it, or pass on the entity's own
    /// parameter `param`. A parameter that is there already gets one more target.
    Expose {
        name: String,
        #[serde(default = "root")]
        entity: String,
        component: Option<String>,
        field: Option<String>,
        param: Option<String>,
        doc: Option<String>,
    },
    /// Renames one of this file's parameters. Arguments under the former name go on working.
    RenameParam { name: String, to: String },
    /// Deletes one of this file's parameters. The arguments that other files give it become orphans.
    DropParam { name: String },
    /// Patches an instance's argument for the parameter `name`, or one `field` of it.
    SetArg {
        #[serde(default = "root")]
        entity: String,
        name: String,
        field: Option<String>,
        value: Value,
    },
    /// Takes back this file's argument for the parameter `name`.
    RevertArg {
        #[serde(default = "root")]
        entity: String,
        name: String,
    },
    /// Makes an entity an instance of another scene, or with `""` of none. For the root, that is the variant's base.
    /// Its overrides and arguments stay, and those that find nothing there draw warnings.
    Swap {
        #[serde(default = "root")]
        entity: String,
        instance: String,
    },
    /// Deletes the overrides that no longer apply to anything.
    DropOrphans,
}

impl Operation {
    /// The addresses that must name entities. Each is checked, and replaced by its present spelling, before the
    /// operation is carried out.
    pub(crate) fn addresses_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Delete { entity }
            | Self::Rename { entity, .. }
            | Self::Reorder { entity, .. }
            | Self::Duplicate { entity, .. }
            | Self::Copy { entity, .. }
            | Self::Remove { entity, .. }
            | Self::Revert { entity, .. }
            | Self::Apply { entity, .. }
            | Self::Unpack { entity }
            | Self::Expose { entity, .. }
            | Self::SetArg { entity, .. }
            | Self::RevertArg { entity, .. }
            | Self::Swap { entity, .. }
            | Self::Extract { entity, .. } => vec![entity],
            Self::Reparent { entity, parent, .. } => vec![entity, parent],
            Self::Set { entity, part, .. }
            | Self::AddItem { entity, part, .. }
            | Self::RemoveItem { entity, part, .. }
            | Self::MoveItem { entity, part, .. } => [entity].into_iter().chain(&mut part.target).collect(),
            Self::Paste { parent, .. } => parent.iter_mut().collect(),
            Self::Add { .. }
            | Self::Variant { .. }
            | Self::RenameParam { .. }
            | Self::DropParam { .. }
            | Self::DropOrphans => Vec::new(),
        }
    }

    /// Whether the entity may be one that the file removes, since that very removal can be reverted or applied.
    pub(crate) fn takes_removed_entities(&self) -> bool {
        matches!(self, Self::Revert { .. } | Self::Apply { .. })
    }
}

fn root() -> String {
    ".".into()
}

/// Reads `null` as a value, where serde would take it for a missing one.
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
    /// Names, indices and keys into the value, spelled as a [`FieldPathBuf`](maquette_core::value::FieldPathBuf) is.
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

/// An item of a list. In JSON it is a number or text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "an item is a position from 0, or its key as text")]
pub enum Item {
    /// Its position, from 0.
    Position(usize),
    /// Its key, in a keyed list.
    Key(String),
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
        match self {
            Self::Name => "name",
            Self::Parent => "parent",
            Self::Before => "before",
            Self::Removed => "removed",
        }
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
        let mut edits = Vec::new();
        for (number, json) in (1..).zip(&all) {
            match Self::read(json) {
                Ok(edit) => edits.push(edit),
                Err(invalid) => report.merge(invalid.in_operation(number)),
            }
        }
        report.into_result(edits)
    }

    fn read(json: &Value) -> Result<Self, Report> {
        const HINT: &str = "`maquette edit --help` lists the operations";
        let edit = Self::deserialize(json).map_err(|error| Report::invalid_call(error.to_string(), HINT))?;
        // Serde cannot refuse unknown keys beside flattened ones, so they are found by writing the edit out again.
        if let (Value::Object(given), Value::Object(known)) = (json, serde_json::json!(edit))
            && let Some(key) = given.keys().find(|key| !known.contains_key(*key))
        {
            let hint = did_you_mean(key, known.keys()).unwrap_or(HINT.into());
            return Err(Report::invalid_call(format!("unknown key `{key}`"), hint));
        }
        Ok(edit)
    }
}

impl From<Operation> for Edit {
    fn from(operation: Operation) -> Self {
        Self { scene: None, operation }
    }
}
