//! The values that Unity serializes.

use std::fmt;

use glam::{Vec2, Vec3, Vec4};

/// What Unity calls a file ID: an object's number in its file.
pub(super) type Id = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Guid(pub u128);

impl Guid {
    pub fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().filter(|guid| *guid != 0 && text.len() == 32).map(Self)
    }

    /// Whether this is the GUID of the meshes, materials and sprites that come with Unity.
    pub fn is_built_in(self) -> bool {
        self.0 & !(0xf << 60) == 0
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Field {
    /// A reference to nothing, or a field that is not there.
    #[default]
    Null,
    /// A number, a flag or text: Unity does not say which.
    Scalar(Box<str>),
    List(Vec<Field>),
    Map(Vec<(Box<str>, Field)>),
    /// An object in the same file.
    Local(Id),
    /// An object in the same file, once it has been found: a GameObject's place in its tree, counted from a component's
    /// `base`.
    Object(isize),
    /// An object in another file.
    Asset(Guid, Id),
}

impl Field {
    pub fn map<const N: usize>(members: [(&str, Field); N]) -> Self {
        Self::Map(members.into_iter().map(|(name, member)| (name.into(), member)).collect())
    }

    pub fn scalar(value: impl ToString) -> Self {
        Self::Scalar(value.to_string().into())
    }

    pub fn vector_of(axes: &[f32]) -> Self {
        Self::Map(
            ["x", "y", "z", "w"].into_iter().zip(axes).map(|(axis, it)| (axis.into(), Self::scalar(it))).collect(),
        )
    }

    pub fn members(&self) -> &[(Box<str>, Field)] {
        if let Self::Map(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> &[Field] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// This field, or `other` if this one is not there. Many fields have had several names.
    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if *self == Self::Null { other } else { self }
    }

    pub fn text(&self) -> &str {
        if let Self::Scalar(text) = self { text } else { "" }
    }

    pub fn integer(&self) -> Option<i64> {
        self.text().parse().ok()
    }

    pub fn number(&self) -> Option<f32> {
        self.text().parse().ok()
    }

    pub fn number_or(&self, default: f32) -> f32 {
        self.number().unwrap_or(default)
    }

    pub fn flag_or(&self, default: bool) -> bool {
        self.integer().map_or(default, |flag| flag != 0)
    }

    pub fn vec4_or(&self, default: Vec4) -> Vec4 {
        Vec4::from_array([0, 1, 2, 3].map(|axis| self[["x", "y", "z", "w"][axis]].number_or(default[axis])))
    }

    pub fn vec3_or(&self, default: Vec3) -> Vec3 {
        self.vec4_or(default.extend(0.0)).truncate()
    }

    pub fn vec2_or(&self, default: Vec2) -> Vec2 {
        self.vec3_or(default.extend(0.0)).truncate()
    }

    /// The field as a colour, which is white by default.
    pub fn colour(&self) -> Vec4 {
        Vec4::from_array(["r", "g", "b", "a"].map(|channel| self[channel].number_or(1.0)))
    }

    pub fn local(&self) -> Option<Id> {
        if let Self::Local(id) = self { Some(*id) } else { None }
    }

    pub fn asset(&self) -> Option<(Guid, Id)> {
        if let Self::Asset(guid, id) = self { Some((*guid, *id)) } else { None }
    }

    /// Calls `visit` for all that is neither a list nor a map.
    pub fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(items) => {
                for item in items.iter_mut() {
                    item.for_each_leaf(visit);
                }
            }
            Self::Map(members) => {
                for (_, member) in members.iter_mut() {
                    member.for_each_leaf(visit);
                }
            }
            leaf => visit(leaf),
        }
    }
}

impl std::ops::Index<&str> for Field {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        self.members().iter().find(|member| *member.0 == *name).map_or(&Self::Null, |member| &member.1)
    }
}
