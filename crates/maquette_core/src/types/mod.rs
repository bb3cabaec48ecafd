//! The one description of types, whether they come from reflection or from a types file.
//!
//! This is the finished, read-only form, which values depend on. Making one needs values in turn, for the defaults, so
//! that lies further up, in [`crate::schema`], which also exports all of this.

mod kinds;
mod names;
pub mod patching;

use std::ops::Index;

use hashbrown::HashMap;
pub(crate) use kinds::DefaultValue;
#[doc(hidden)]
pub use kinds::is_only_in_saves;
pub use kinds::{
    Colour, Contains, Definition, DefinitionRef, Field, Kind, Metadata, Provider, Role, Scalar, Spelling, Type,
    TypeRef, Usage, Variant,
};
use names::Named;

/// The path of Bevy's `Transform`, which every schema knows.
pub const TRANSFORM_PATH: &str = "bevy_transform::components::transform::Transform";

/// Every type that a project's files may use. Make one with a [`SchemaBuilder`](crate::schema::SchemaBuilder).
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub(crate) types: Vec<Type>,
    pub(crate) definitions: Vec<Definition>,
    names: HashMap<String, Named>,
    /// Why some names that look like definitions are none.
    pub(crate) near_misses: HashMap<String, String>,
}

impl Schema {
    /// Every component, relation and resource.
    pub fn definitions(&self) -> impl ExactSizeIterator<Item = (DefinitionRef, &Definition)> + Clone {
        self.definitions.iter().enumerate().map(|(index, definition)| (DefinitionRef(index as u32), definition))
    }

    /// The type of data asset that an asset field takes, if files can write that type.
    pub fn asset_type(&self, field: TypeRef) -> Option<DefinitionRef> {
        self.usable(self[field].asset_of.as_ref()?, &[Role::Asset])
    }

    /// A number that two definitions share, in any schemas, just if their values are packed alike and mean the same.
    pub(crate) fn shape(&self, definition: DefinitionRef) -> u64 {
        fn describe(schema: &Schema, ty: TypeRef, known: &mut HashMap<TypeRef, u64>) -> u64 {
            if let Some(&shape) = known.get(&ty) {
                return shape;
            }
            // A type that contains itself finds this placeholder, which ends the recursion.
            known.insert(ty, 0);
            let own = match &schema[ty].kind {
                Kind::Struct(fields) => format!("struct {:?}", fields.iter().map(|it| &it.name).collect::<Vec<_>>()),
                Kind::Enum(all) => {
                    format!("enum {:?}", all.iter().map(|it| (&it.name, it.payload.is_some())).collect::<Vec<_>>())
                }
                Kind::Asset(_, usage) => format!("asset {}", *usage == Usage::Instantiate),
                Kind::Array(_, len) => format!("array {len}"),
                Kind::Scalar(scalar) => scalar.name().into(),
                Kind::Text => "text".into(),
                Kind::Entity => "entity".into(),
                Kind::Any => "any".into(),
                Kind::Option(_) => "option".into(),
                Kind::List(_) => "list".into(),
                Kind::Map { .. } => "map".into(),
                Kind::Tuple(_) => "tuple".into(),
            };
            let parts: Vec<u64> =
                schema[ty].kind.parts().into_iter().map(|part| describe(schema, part, known)).collect();
            let shape = xxhash_rust::xxh3::xxh3_64(format!("{own} {parts:?}").as_bytes());
            known.insert(ty, shape);
            shape
        }
        describe(self, self[definition].ty, &mut HashMap::new()).wrapping_add(self[definition].role as u64)
    }

    /// Refuses, with `reason`, each definition that `allowed` rejects.
    pub fn restrict(&mut self, reason: &str, allowed: impl Fn(&Definition) -> bool) {
        for definition in self.definitions.iter_mut().filter(|definition| !allowed(definition)) {
            definition.refused.get_or_insert_with(|| reason.into());
        }
    }

    /// The type inside any options around `ty`.
    pub fn inside_options(&self, mut ty: TypeRef) -> TypeRef {
        while let Kind::Option(inner) = self[ty].kind {
            ty = inner;
        }
        ty
    }

    /// Whether a packed value starts with an option that holds an empty option. That is written `{ "Some": null }`, since
    /// `null` means the outer one.
    pub(crate) fn is_nested_none(&self, mut ty: TypeRef, packed: &[u8]) -> bool {
        for (depth, &flag) in packed.iter().enumerate() {
            let Kind::Option(inner) = self[ty].kind else { break };
            if flag == 0 {
                return depth > 0;
            }
            ty = inner;
        }
        false
    }

    /// The value that `component` starts from on an entity with the components `present`: the one that another of
    /// them requires, else its type's default.
    pub fn starting_value(
        &self,
        component: DefinitionRef,
        present: impl IntoIterator<Item = DefinitionRef>,
    ) -> Option<&[u8]> {
        self.required_value(component, present).or_else(|| self[self[component].ty].default_value())
    }

    /// The value that one of `present` requires `component` to have. Of several, the one that requires the most is the
    /// most particular: `Camera2d` decides over the `Camera` that it requires.
    pub fn required_value(
        &self,
        component: DefinitionRef,
        present: impl IntoIterator<Item = DefinitionRef>,
    ) -> Option<&[u8]> {
        present
            .into_iter()
            .filter_map(|other| {
                let requires = &self[other].requires;
                let (_, value) = requires.iter().find(|(required, _)| *required == component)?;
                Some((std::cmp::Reverse(requires.len()), &self[other].name, &**value))
            })
            .min()
            .map(|(.., value)| value)
    }
}

impl Index<TypeRef> for Schema {
    type Output = Type;

    fn index(&self, ty: TypeRef) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Index<DefinitionRef> for Schema {
    type Output = Definition;

    fn index(&self, definition: DefinitionRef) -> &Definition {
        &self.definitions[definition.index()]
    }
}
