//! The instances that a value's `instantiate` fields ask for, and their keys.

use hashbrown::HashMap;

use super::{FieldPathBuf, Reader, parts};
use crate::{
    Reference,
    types::{DefinitionRef, Kind, Schema, TypeRef, Usage, patching::Editing},
};

/// An `instantiate` field that is set. Two are the same instance if their lasting paths and their scenes are equal.
#[derive(Clone, Debug)]
pub struct FieldInstance {
    /// The steps to the field, with positions for the items of lists.
    pub steps: Vec<String>,
    /// The steps that stay when a list changes: an item's key, or else the name of the scene.
    lasting: Vec<String>,
    /// Which of those are the name of the scene.
    named_by_scene: Vec<usize>,
    /// The reference of its scene.
    pub scene: String,
}

impl PartialEq for FieldInstance {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

/// The instances that a whole value asks for, in the order of the value.
pub fn field_instances(schema: &Schema, definition: DefinitionRef, whole: &[u8]) -> Vec<FieldInstance> {
    let mut search = Search { schema, path: Vec::new(), found: Vec::new(), repeats: HashMap::new() };
    search.value(schema[definition].ty, whole);
    search.found
}

struct Step {
    by_position: String,
    /// `None` for an item with no key, which goes by the scene in it.
    lasting: Option<String>,
    /// Whether another item may have the same lasting name.
    may_repeat: bool,
}

struct Search<'a> {
    schema: &'a Schema,
    path: Vec<Step>,
    found: Vec<FieldInstance>,
    repeats: HashMap<Vec<String>, u32>,
}

impl Search<'_> {
    fn value(&mut self, ty: TypeRef, value: &[u8]) {
        let schema = self.schema;
        if !schema[ty].contains.instances {
            return;
        }
        let named = |name: String| Step { lasting: Some(name.clone()), by_position: name, may_repeat: false };
        let item = |index: usize, lasting| Step { by_position: index.to_string(), lasting, may_repeat: true };
        let mut reader = Reader::new(value);
        match (&schema[ty].kind, Editing::of(schema, ty)) {
            (Kind::Asset(_, Usage::Instantiate), _) => self.add(reader.text()),
            (Kind::Option(inner), _) if reader.flag() => self.value(*inner, &value[1..]),
            (Kind::Enum(variants), _) => {
                let variant = &variants[reader.count()];
                if let Some(payload) = variant.payload {
                    self.inside(named(variant.name.clone()), payload, reader.value(schema, payload));
                }
            }
            (Kind::Struct(fields), _) => {
                for (field, inner) in fields.iter().zip(parts::fields(schema, fields, value)) {
                    if let Some(inner) = inner {
                        self.inside(named(field.name.clone()), field.ty, inner);
                    }
                }
            }
            (_, Some(Editing::Items { item: ty_of_item, key })) => {
                for (index, inner) in parts::items(schema, ty, value).enumerate() {
                    let name =
                        key.and_then(|key| parts::key_text(schema, key.field.ty, parts::key_of(schema, key, inner)?));
                    self.inside(item(index, name), ty_of_item, inner);
                }
            }
            (_, Some(Editing::Entries { key: key_type, value: value_type })) => {
                for (index, (key, inner)) in parts::entries(schema, key_type, value_type, value).enumerate() {
                    let step = match parts::key_text(schema, key_type, key) {
                        Some(text) if matches!(schema[key_type].kind, Kind::Text) => named(text),
                        name => item(index, name),
                    };
                    self.inside(step, value_type, inner);
                }
            }
            (kind @ (Kind::Array(..) | Kind::Tuple(_)), _) => {
                for (index, inner) in parts::items(schema, ty, value).enumerate() {
                    if let Some(ty) = kind.item_at(index) {
                        self.inside(named(index.to_string()), ty, inner);
                    }
                }
            }
            _ => {}
        }
    }

    fn inside(&mut self, step: Step, ty: TypeRef, value: &[u8]) {
        self.path.push(step);
        self.value(ty, value);
        self.path.pop();
    }

    fn add(&mut self, scene: &str) {
        if scene.is_empty() {
            return;
        }
        let reference = Reference::from_canonical(scene);
        let name = |step: &Step| step.lasting.clone().unwrap_or_else(|| reference.stem().into());
        let first: Vec<String> = self.path.iter().map(name).collect();
        let mut lasting = first.clone();
        if let Some(last) = self.path.iter().rposition(|step| step.may_repeat) {
            // A name such as `gun~2` may be taken by a file of that name.
            while self.repeats.contains_key(&lasting) {
                let count = self.repeats.entry(first.clone()).or_default();
                *count += 1;
                lasting[last] = format!("{}~{count}", first[last]);
            }
            self.repeats.insert(lasting.clone(), 1);
        }
        let steps = self.path.iter().map(|step| step.by_position.clone()).collect();
        let named_by_scene = (0..self.path.len()).filter(|&index| self.path[index].lasting.is_none()).collect();
        self.found.push(FieldInstance { steps, lasting, named_by_scene, scene: scene.into() });
    }
}

impl FieldInstance {
    /// What tells it from the other instances of one component.
    pub fn identity(&self) -> (&[String], &str) {
        (&self.lasting, &self.scene)
    }

    /// The instance's key, such as `@Spawner.scene`, and then its spellings with former names.
    pub fn keys(&self, schema: &Schema, definition: DefinitionRef) -> Vec<String> {
        spellings(schema, definition, &self.lasting)
    }

    /// The keys that it had while its scene's file was called `former`. Empty if they do not go by that file.
    pub(crate) fn keys_with_file(&self, schema: &Schema, definition: DefinitionRef, former: &Reference) -> Vec<String> {
        let present = Reference::from_canonical(&self.scene);
        let mut steps = self.lasting.clone();
        for &index in &self.named_by_scene {
            steps[index].replace_range(..present.stem().len(), former.stem());
        }
        if steps == self.lasting { Vec::new() } else { spellings(schema, definition, &steps) }
    }

    /// Its keys with positions for the items of lists, which files may still write. Empty if it is in no list.
    pub fn keys_by_position(&self, schema: &Schema, definition: DefinitionRef) -> Vec<String> {
        if self.steps == self.lasting { Vec::new() } else { spellings(schema, definition, &self.steps) }
    }
}

fn spellings(schema: &Schema, definition: DefinitionRef, steps: &[String]) -> Vec<String> {
    const MOST_SPELLINGS: usize = 64;
    let definition = &schema[definition];
    let mut keys: Vec<String> =
        [&definition.name].into_iter().chain(&definition.metadata.was).map(|name| format!("@{name}")).collect();
    let mut ty = definition.ty;
    for step in steps {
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
