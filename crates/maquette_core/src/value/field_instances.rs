//! The instances that a value's `instantiate` fields ask for.

use super::{FieldPathBuf, Leaf, visit};
use crate::types::{DefinitionRef, Schema, Usage};

/// An `instantiate` field that is set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldInstance {
    /// The steps to the field.
    pub steps: Vec<String>,
    /// The reference of its scene.
    pub scene: String,
}

/// The instances that a whole value asks for, sorted.
pub fn field_instances(schema: &Schema, definition: DefinitionRef, whole: &[u8]) -> Vec<FieldInstance> {
    let mut instances = Vec::new();
    visit(schema, schema[definition].ty, whole, |leaf, field| {
        if let Leaf::Asset(scene, _, Usage::Instantiate) = leaf {
            instances.push(FieldInstance { steps: field.steps(), scene: scene.into() });
        }
    });
    instances.sort();
    instances
}

impl FieldInstance {
    /// The instance's key, such as `@Spawner.scene`, and then its spellings with former names.
    pub fn keys(&self, schema: &Schema, definition: DefinitionRef) -> Vec<String> {
        const MOST_SPELLINGS: usize = 64;
        let definition = &schema[definition];
        let mut keys: Vec<String> =
            [&definition.name].into_iter().chain(&definition.metadata.was).map(|name| format!("@{name}")).collect();
        let mut ty = definition.ty;
        for step in &self.steps {
            let Some((inner, member)) = schema[schema.inside_options(ty)].kind.step(step) else { break };
            let formers = member.map_or(&[][..], |(_, metadata)| &metadata.was);
            let mut longer = Vec::new();
            for name in [step].into_iter().chain(formers) {
                let name = FieldPathBuf::from_iter([name]).in_address();
                longer.extend(keys.iter().map(|key| format!("{key}.{name}")));
            }
            longer.truncate(MOST_SPELLINGS);
            keys = longer;
            ty = inner;
        }
        keys
    }
}
