//! The instances that a value's `instantiate` fields ask for.

use super::{Leaf, visit};
use crate::schema::{DefinitionRef, Schema, Usage};

/// An `instantiate` field that is set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldInstance {
    /// The steps to the field.
    pub steps: Vec<String>,
    /// The reference of its scene.
    pub scene: String,
}

/// Those of a whole value, sorted.
pub fn field_instances(schema: &Schema, definition: DefinitionRef, whole: &[u8]) -> Vec<FieldInstance> {
    let mut grafts = Vec::new();
    visit(schema, schema[definition].ty, whole, |leaf, field| {
        if let Leaf::Asset(scene, _, Usage::Instantiate) = leaf {
            grafts.push(FieldInstance { steps: field.steps(), scene: scene.into() });
        }
    });
    grafts.sort();
    grafts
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
            // A map's key is any text, and must not pass for two steps or two keys.
            let escaped = step.replace('%', "%25").replace('.', "%2E").replace('/', "%2F").replace('@', "%40");
            let names = [&escaped].into_iter().chain(member.into_iter().flat_map(|(_, metadata)| &metadata.was));
            keys = names
                .flat_map(|name| keys.iter().map(move |key| format!("{key}.{name}")))
                .take(MOST_SPELLINGS)
                .collect();
            ty = inner;
        }
        keys
    }
}
