//! What a schema is made of: types with their kinds, and the definitions that files name.

use std::sync::Arc;

use crate::AssetKind;

/// A type's number in its [`Schema`](super::Schema).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeRef(pub(crate) u32);

/// A component's, relation's or resource's number in its [`Schema`](super::Schema).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct DefinitionRef(pub(crate) u32);

impl DefinitionRef {
    /// Its position in [`Schema::definitions`](super::Schema::definitions).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type of fixed size with nothing inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the Rust types of the same names")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Every scalar. Types files can only name those that are listed here.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    };

    /// Its name in a types file, and in Rust.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The least and the greatest value of an integer type.
    pub fn bounds(self) -> Option<(i128, i128)> {
        let bits = self.size() * 8;
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::Bool | Self::F32 | Self::F64 => None,
        }
    }
}

/// What must have happened to an asset before the entity that refers to it is ready.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Usage {
    /// The asset is loaded.
    #[default]
    Load,
    /// The scene is prepared, so that it can be spawned at once.
    Prepare,
    /// The scene is instantiated once for the world.
    Shared,
    /// The scene is instantiated below the entity.
    Instantiate,
    /// The asset is only checked to exist.
    Lazy,
}

impl Usage {
    /// Every usage.
    pub const ALL: [Self; 5] = [Self::Load, Self::Prepare, Self::Shared, Self::Instantiate, Self::Lazy];

    /// Its name in a types file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Prepare => "prepare",
            Self::Shared => "shared",
            Self::Instantiate => "instantiate",
            Self::Lazy => "lazy",
        }
    }

    /// Whether only a scene can be used so.
    pub fn needs_scene(self) -> bool {
        match self {
            Self::Prepare | Self::Shared | Self::Instantiate => true,
            Self::Load | Self::Lazy => false,
        }
    }

    /// Whether a field for assets of this kind may have this usage.
    pub fn suits(self, kind: AssetKind) -> bool {
        !self.needs_scene() || kind.can_be_instanced() || kind == AssetKind::Any
    }
}

/// The shape of a type.
#[derive(Clone, Debug)]
pub enum Kind {
    /// A number or a boolean.
    Scalar(Scalar),
    /// A string.
    Text,
    /// An address in files, an entity in the world.
    Entity,
    /// Any JSON value.
    Any,
    /// An asset reference.
    Asset(AssetKind, Usage),
    /// `null`, or a value.
    Option(TypeRef),
    /// Any number of values.
    List(TypeRef),
    /// Values by key.
    Map {
        /// The type of the keys. Unless they [can be text](Self::is_map_key), files write the map as pairs.
        key: TypeRef,
        /// The type of the values.
        value: TypeRef,
    },
    /// A fixed number of values.
    Array(TypeRef, u32),
    /// Values of several types, by position.
    Tuple(Arc<[TypeRef]>),
    /// Values by name.
    Struct(Arc<[Field]>),
    /// One of several variants.
    Enum(Arc<[Variant]>),
}

impl Kind {
    /// The kinds that a types file writes as one word, each with that word.
    pub(crate) fn plain() -> impl Iterator<Item = (&'static str, Self)> {
        let kinds = Scalar::ALL.map(Self::Scalar).into_iter().chain([Self::Text, Self::Entity, Self::Any]);
        kinds.filter_map(|kind| Some((kind.plain_name()?, kind)))
    }

    /// Its word in a types file. A kind that has one must also be listed in [`plain`](Self::plain).
    pub(crate) fn plain_name(&self) -> Option<&'static str> {
        match self {
            Self::Scalar(scalar) => Some(scalar.name()),
            Self::Text => Some("string"),
            Self::Entity => Some("entity"),
            Self::Any => Some("any"),
            Self::Asset(..)
            | Self::Option(_)
            | Self::List(_)
            | Self::Map { .. }
            | Self::Array(..)
            | Self::Tuple(_)
            | Self::Struct(_)
            | Self::Enum(_) => None,
        }
    }

    /// Whether its values can be written as the keys of a JSON object.
    pub fn is_map_key(&self) -> bool {
        match self {
            Self::Text | Self::Entity => true,
            Self::Scalar(scalar) => match scalar {
                Scalar::Bool
                | Scalar::I8
                | Scalar::I16
                | Scalar::I32
                | Scalar::I64
                | Scalar::U8
                | Scalar::U16
                | Scalar::U32
                | Scalar::U64 => true,
                Scalar::F32 | Scalar::F64 => false,
            },
            Self::Enum(variants) => variants.iter().all(|variant| variant.payload.is_none()),
            Self::Any
            | Self::Asset(..)
            | Self::Option(_)
            | Self::List(_)
            | Self::Map { .. }
            | Self::Array(..)
            | Self::Tuple(_)
            | Self::Struct(_) => false,
        }
    }

    /// The type of the item at a position of a list, an array or a tuple.
    pub fn item_at(&self, index: usize) -> Option<TypeRef> {
        match self {
            Self::List(item) => Some(*item),
            Self::Array(item, len) => (index < *len as usize).then_some(*item),
            Self::Tuple(items) => items.get(index).copied(),
            _ => None,
        }
    }

    /// The types directly inside.
    pub fn parts(&self) -> Vec<TypeRef> {
        match self {
            Self::Scalar(_) | Self::Text | Self::Entity | Self::Any | Self::Asset(..) => Vec::new(),
            Self::Option(inner) | Self::List(inner) | Self::Array(inner, _) => vec![*inner],
            Self::Map { key, value } => vec![*key, *value],
            Self::Tuple(items) => items.to_vec(),
            Self::Struct(fields) => fields.iter().map(|field| field.ty).collect(),
            Self::Enum(variants) => variants.iter().filter_map(|variant| variant.payload).collect(),
        }
    }

    /// The type that one step of a field's path leads to and, for a field or a variant, its present name and metadata.
    /// An option takes no step, so look inside it first.
    pub fn step(&self, step: &str) -> Option<(TypeRef, Option<(&str, &Metadata)>)> {
        match self {
            Self::Struct(_) | Self::Enum(_) => {
                let member = self.member(step)?;
                Some((member.ty?, Some((member.name, member.metadata))))
            }
            Self::Tuple(items) => Some((*items.get(step.parse::<usize>().ok()?)?, None)),
            Self::List(item) | Self::Array(item, _) | Self::Map { value: item, .. } => Some((*item, None)),
            _ => None,
        }
    }
}

/// What a schema says of a definition, a field or a variant, besides its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// Former names, which are read as the present one.
    pub was: Vec<String>,
    /// What it means, for editors.
    pub doc: Option<String>,
    /// Whether the value may be authored, but is never read back into a file.
    pub transient: bool,
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: TypeRef,
    /// Whether the field has no default, so that some layer must set it.
    pub required: bool,
    /// Former names and the like.
    pub metadata: Metadata,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// What it holds, if anything.
    pub payload: Option<TypeRef>,
    /// Former names and the like.
    pub metadata: Metadata,
}

/// A colour type, which files may also write as `"#rrggbb"`, `"#rrggbbaa"`, or three or four numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Bevy's `Color`: an enum of colour spaces, of which the first is sRGB.
    Any,
    /// Bevy's `Srgba`.
    Srgb,
    /// Bevy's `LinearRgba`. Its hex spelling is still sRGB, as in every paint program.
    Linear,
}

impl Colour {
    /// Every colour type.
    pub const ALL: [Self; 3] = [Self::Any, Self::Srgb, Self::Linear];

    /// Its name in a types file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "color",
            Self::Srgb => "srgba",
            Self::Linear => "linear_rgba",
        }
    }
}

/// What a type stands for, where files write or patch it in another way than its shape says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// An array of four floats that is a rotation. It is only replaced, and can be written in degrees.
    Quaternion,
    /// An array of floats that is a direction. It is only replaced, and is brought to length 1.
    Direction,
    /// An array that is a matrix. It is only replaced.
    Matrix,
    /// An `any` that holds `secs` and `nanos`, and can be written as seconds.
    Duration,
    /// An enum like Bevy's `Val`, which can be written as `8`, `"50%"` or `"auto"`.
    Length,
    /// A struct of lengths or corners, like Bevy's `UiRect`. One length can stand for all.
    Sides,
    /// A struct of two lengths, like Bevy's `CornerRadius`. One length is the first, and leaves the second at `auto`.
    Corner,
    /// An enum like Bevy's `FontSource`. A variant of what its variant `Generic` holds can stand alone, as `"Serif"`.
    Font,
    /// A struct like avian's `SweptCcd`. Files may have the fields that it had in avian 0.7.
    Sweep,
}

impl Spelling {
    /// Every spelling.
    pub const ALL: [Self; 9] = [
        Self::Quaternion,
        Self::Direction,
        Self::Matrix,
        Self::Duration,
        Self::Length,
        Self::Sides,
        Self::Corner,
        Self::Font,
        Self::Sweep,
    ];

    /// Its name in a types file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quaternion => "quaternion",
            Self::Direction => "direction",
            Self::Matrix => "matrix",
            Self::Duration => "duration",
            Self::Length => "length",
            Self::Sides => "sides",
            Self::Corner => "corner",
            Self::Font => "font",
            Self::Sweep => "sweep",
        }
    }
}

/// What a value of a type may hold, at any depth. Knowing that lets most values skip most walks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contains {
    /// Entity fields.
    pub entities: bool,
    /// Asset references.
    pub assets: bool,
    /// Asset references with [`Usage::Instantiate`].
    pub instances: bool,
    /// Asset references with [`Usage::Prepare`] or [`Usage::Shared`].
    pub scenes: bool,
    /// Maps.
    pub maps: bool,
    /// Fields with no default.
    pub gaps: bool,
    /// Transient fields.
    pub transients: bool,
}

/// One type.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its shape.
    pub kind: Kind,
    /// The name that other types know it by, if it has one.
    pub name: Option<String>,
    /// Which colour type it is, if it is one.
    pub colour: Option<Colour>,
    /// What it stands for, if files write it in a way of its own.
    pub spelling: Option<Spelling>,
    /// For a list of structs, the name of the field that is each item's key.
    pub keyed: Option<String>,
    /// For an asset field, the name of the type of data asset that it takes.
    pub asset_of: Option<String>,
    /// The type that it is spelled as, if it only wraps another.
    pub wraps: Option<TypeRef>,
    /// What its values may hold.
    pub contains: Contains,
    pub(crate) default: DefaultValue,
    /// Whether the default was given, rather than derived from the shape.
    pub(crate) states_default: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum DefaultValue {
    /// Only while the schema is being built.
    Pending,
    Missing,
    Packed(Arc<[u8]>),
}

impl Type {
    /// Its default, [packed](crate::value).
    pub fn default_value(&self) -> Option<&[u8]> {
        if let DefaultValue::Packed(bytes) = &self.default { Some(bytes) } else { None }
    }
}

/// Where a scene file may write a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Under `components` and `patch`.
    Component,
    /// Under `relations`.
    Relation,
    /// Under `resources`.
    Resource,
    /// In a data asset's file, or inline in an asset field.
    Asset,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 4] = [Self::Component, Self::Relation, Self::Resource, Self::Asset];

    /// Its key in scene files and types files.
    pub fn key(self) -> &'static str {
        match self {
            Self::Component => "components",
            Self::Relation => "relations",
            Self::Resource => "resources",
            Self::Asset => "assets",
        }
    }

    /// How a message names it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Component => "component",
            Self::Relation => "relation",
            Self::Resource => "resource",
            Self::Asset => "asset type",
        }
    }
}

/// Who defined a type. Where short names clash, the later of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provider {
    /// The engine.
    Engine,
    /// The game, in code.
    Game,
    /// A types file, with no code behind it.
    TypesFile,
}

/// A component, a relation or a resource.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What files call it: its short name, or its path where another type has taken that.
    pub name: String,
    /// Its full path, which files may use too.
    pub path: Option<String>,
    /// Where files may write it.
    pub role: Role,
    /// The type of its values.
    pub ty: TypeRef,
    /// Who defined it.
    pub provider: Provider,
    /// Former names and the like.
    pub metadata: Metadata,
    /// The components that come with it, directly or not, each with its [packed](crate::value) value.
    pub requires: Vec<(DefinitionRef, Arc<[u8]>)>,
    /// Why files may not use it, if they may not.
    pub refused: Option<String>,
}

/// Whether a definition is Maquette's `SceneInstance` or its record. Save games hold those. A scene has `instance` in their
/// place, which is composed with it, and so is checked for circles and can be overridden.
pub fn is_only_in_saves(definition: &Definition) -> bool {
    definition.provider == Provider::Engine
        && matches!(definition.path.as_deref(), Some("maquette::SceneInstance" | "maquette::SpawnedScene"))
}
