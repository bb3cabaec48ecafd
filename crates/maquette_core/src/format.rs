//! The keys of a scene file: where each may stand, what it holds, and the order in which tools write them.
//!
//! The reader, the JSON Schema, the operations, `diff` and `merge` all take their keys from [`KEYS`]. A new key is a
//! row there, and an arm in `layer::entry` that says what it means.

/// The key of the level in a save game. The save's resources patch that level's.
pub const LEVEL_KEY: &str = "+level";

/// In a save, the start of a reference to an asset that code has made. The key of that asset follows.
pub const MADE_ASSET: &str = "made:";
/// In a save, the start of a reference to an asset that has a UUID in place of a file. That UUID follows.
pub const UUID_ASSET: &str = "uuid:";
/// In a save, what stands between an asset's ID and the path to fall back on.
pub const ID_SEPARATOR: char = '|';

/// Whether the text of an asset field names an asset that has no file.
#[inline]
pub fn is_fileless_asset(text: &str) -> bool {
    let key = text.strip_prefix(MADE_ASSET).or_else(|| text.strip_prefix(UUID_ASSET));
    key.is_some_and(|key| uuid::Uuid::try_parse(key).is_ok())
}

/// The keys of a data asset's file.
pub const DATA_ASSET_KEYS: [&str; 4] = ["maquette", "$schema", "type", "value"];

/// In a list's object: the items to append.
pub const ADD: &str = "$add";
/// In a list's or a map's object: the items or the keys to drop.
pub const REMOVE: &str = "$remove";
/// As the only key of a map's or an inline asset's object: the value, which then inherits nothing.
pub const REPLACE: &str = "$replace";
/// In the object of a map whose keys are no text: the pairs to patch or add.
pub const SET: &str = "$set";

/// A key of a map or of a keyed list, as version 2 writes it.
pub fn escape_key(key: &str) -> String {
    if key.starts_with('$') { format!("${key}") } else { key.into() }
}

/// Undoes [`escape_key`]. `None` for a key such as `$add`.
pub fn unescape_key(written: &str) -> Option<&str> {
    match written.strip_prefix('$') {
        Some(key) => key.starts_with('$').then_some(key),
        None => Some(written),
    }
}

/// The three kinds of entry in a scene file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The top level of the file.
    Root,
    /// One of `entities`.
    Entity,
    /// One of an instance's `overrides`.
    Override,
}

/// What a key holds. The JSON Schema lists keys in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// The format's version.
    Version,
    /// Plain text.
    Text,
    /// Values by component.
    Components,
    /// Values by component, for components that are inherited.
    Patches,
    /// Values by relation, and then by the target's address.
    Relations,
    /// An array of `"Type"` and `"Type@address"`.
    Removals,
    /// A reference to a scene.
    Scene,
    /// Values by the name of a parameter of the instance's source.
    Arguments,
    /// Parameters by name.
    Parameters,
    /// Entries by their address in an instance's source.
    Overrides,
    /// An entity's address.
    Address,
    /// Entries by key.
    Entities,
    /// Values by resource.
    Resources,
    /// An array of asset references.
    Assets,
    /// Present addresses by former ones.
    Moves,
    /// `true` or `false`.
    Flag,
    /// An object that the runtime reads.
    Object,
}

/// What a key is about, which decides how the operations carry it from one file to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The file as a whole.
    File,
    /// The file as a whole, in ways that a running game cannot see. Saving over the file keeps these.
    Authoring,
    /// What the entity is called and where it stands. An instance does not inherit these from its source's root.
    Placement,
    /// Whether the entity exists.
    Existence,
    /// What the entity is an instance of.
    Source,
    /// The entity's components and pairs, and the root's resources.
    Values,
}

/// One key of the format.
#[derive(Debug)]
pub struct Key {
    /// The key as files write it.
    pub name: &'static str,
    /// The entries that may have it.
    pub places: &'static [Place],
    /// What it holds.
    pub content: Content,
    /// What it is about.
    pub topic: Topic,
    /// What text editors show for it. Empty where the values bring their own descriptions.
    pub doc: &'static str,
}

const ROOT: &[Place] = &[Place::Root];
const OVERRIDE: &[Place] = &[Place::Override];
const ROOT_OR_ENTITY: &[Place] = &[Place::Root, Place::Entity];
const BELOW_ROOT: &[Place] = &[Place::Entity, Place::Override];
const ANYWHERE: &[Place] = &[Place::Root, Place::Entity, Place::Override];

/// Every key, in the order in which tools write them. For the keys about values, that is also the order they apply in.
#[rustfmt::skip]
pub static KEYS: [Key; 21] = [
    Key::new("$schema",    ROOT,           Content::Text,       Topic::Authoring, ""),
    Key::new("maquette",   ROOT,           Content::Version,    Topic::File,      "The format's version."),
    Key::new("save",       ROOT,           Content::Flag,       Topic::File,      "Marks a save game."),
    Key::new("header",     ROOT,           Content::Object,     Topic::File,      "In a save: what the game shows in its list of slots."),
    Key::new("record",     ROOT,           Content::Object,     Topic::File,      "In a save: what it holds besides entities and resources."),
    Key::new("name",       ANYWHERE,       Content::Text,       Topic::Placement, "The display name."),
    Key::new("parent",     BELOW_ROOT,     Content::Address,    Topic::Placement, "The parent's address."),
    Key::new("before",     BELOW_ROOT,     Content::Address,    Topic::Placement, "The address of the sibling to stand in front of."),
    Key::new("instance",   ANYWHERE,       Content::Scene,      Topic::Source,    "The scene that this entity is the root of."),
    Key::new("args",       ANYWHERE,       Content::Arguments,  Topic::Source,    "Values for the parameters of that scene."),
    Key::new("removed",    OVERRIDE,       Content::Flag,       Topic::Existence, "Drops the entity, and whatever stands below it."),
    Key::new("remove",     ANYWHERE,       Content::Removals,   Topic::Values,    "An inherited \"Type\", or one pair as \"Type@address\"."),
    Key::new("patch",      ANYWHERE,       Content::Patches,    Topic::Values,    ""),
    Key::new("components", ANYWHERE,       Content::Components, Topic::Values,    ""),
    Key::new("relations",  ANYWHERE,       Content::Relations,  Topic::Values,    ""),
    Key::new("overrides",  ROOT_OR_ENTITY, Content::Overrides,  Topic::Source,    "Changes to the source's entities, by their address in the source."),
    Key::new("entities",   ROOT,           Content::Entities,   Topic::File,      "The file's own entities, by key. Nest them with `parent`."),
    Key::new("resources",  ROOT,           Content::Resources,  Topic::Values,    ""),
    Key::new("params",     ROOT,           Content::Parameters, Topic::Authoring, "The fields that those who place this scene may set by name."),
    Key::new("depends",    ROOT,           Content::Assets,     Topic::Authoring, "More assets to load with the scene."),
    Key::new("moved",      ROOT,           Content::Moves,      Topic::Authoring, "Former addresses, and the present ones."),
];

impl Key {
    const fn new(
        name: &'static str,
        places: &'static [Place],
        content: Content,
        topic: Topic,
        doc: &'static str,
    ) -> Self {
        Self { name, places, content, topic, doc }
    }

    /// Whether it is a section: an object of values by the names of their types.
    pub fn is_section(&self) -> bool {
        matches!(self.content, Content::Patches | Content::Components | Content::Relations | Content::Resources)
    }
}

/// The key of a name, if the format has it.
#[inline]
pub fn key(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

/// A key's place in the order of writing.
pub fn rank(name: &str) -> Option<usize> {
    KEYS.iter().position(|key| key.name == name)
}

/// The names of the keys that pass a test, in the order of writing.
pub fn names(is_wanted: impl Fn(&Key) -> bool + Clone) -> impl Iterator<Item = &'static str> + Clone {
    KEYS.iter().filter(move |key| is_wanted(key)).map(|key| key.name)
}

/// The names of the keys about any of these topics.
pub fn about(topics: &[Topic]) -> impl Iterator<Item = &'static str> + Clone {
    names(|key| topics.contains(&key.topic))
}

/// The names of the [sections](Key::is_section).
pub fn sections() -> impl Iterator<Item = &'static str> + Clone {
    names(Key::is_section)
}

/// The names of the sections that hold components.
pub fn component_sections() -> impl Iterator<Item = &'static str> + Clone {
    names(|key| matches!(key.content, Content::Patches | Content::Components))
}

/// Whether a name is that of a [section](Key::is_section).
pub fn is_section(name: &str) -> bool {
    key(name).is_some_and(Key::is_section)
}

/// Whether a name is that of a key about [placement](Topic::Placement).
pub fn is_placement(name: &str) -> bool {
    key(name).is_some_and(|key| key.topic == Topic::Placement)
}
