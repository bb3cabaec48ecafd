//! Writes the types that came from code as a types file.

use hashbrown::{HashMap, HashSet};
use serde_json::{Map, Value, json};

use super::{Definition, Kind, Metadata, Provider, Role, Scalar, Schema, Spelling, TypeRef, Usage};
use crate::{limits, value};

/// The built-in type for a quaternion of `f32`.
const QUAT: &str = "quat";

/// A types file that declares every usable definition that came from code, so that tools know them without it.
pub fn to_types_file(schema: &Schema) -> String {
    let mut exporter = Exporter { schema, names: HashMap::new(), taken: HashSet::new(), waiting: Vec::new() };
    exporter.taken.extend(Kind::plain().map(|(name, _)| name.to_owned()));
    exporter.taken.insert(QUAT.into());
    let mut exported: Vec<_> = schema.definitions.iter().filter(|it| it.provider != Provider::TypesFile).collect();
    exported.retain(|it| it.refused.is_none() && !it.path.as_deref().is_some_and(is_built_in));
    exported.sort_by_key(|definition| &definition.name);
    let mut file = Map::from_iter([("maquette_types".into(), limits::TYPES_VERSION.into())]);
    for role in Role::ALL {
        let mut section = Map::new();
        for definition in exported.iter().filter(|definition| definition.role == role) {
            section.insert(definition.name.clone(), exporter.definition(definition));
        }
        file.insert(role.key().into(), section.into());
    }
    let mut types = Map::new();
    while let Some(ty) = exporter.waiting.pop() {
        let body = exporter.body(ty);
        types.insert(exporter.names[&ty].clone(), body);
    }
    types.sort_keys();
    file.insert("types".into(), types.into());
    crate::document::pretty(&file.into())
}

/// The name by which a types file refers to a definition. An engine's goes by its path, since a game's may take its
/// name.
fn exported_name(definition: &Definition) -> String {
    definition.path.as_ref().filter(|_| definition.provider == Provider::Engine).unwrap_or(&definition.name).clone()
}

/// A value as a types file would write it. `None` if it needs an entity where none can be left out.
pub(super) fn stated_json(schema: &Schema, ty: TypeRef, packed: &[u8]) -> Option<Value> {
    let mut can_be_written = true;
    value::visit(schema, ty, packed, |leaf, path| {
        let is_entity = matches!(leaf, value::Leaf::Entity { .. });
        can_be_written &= !is_entity || matches!(path, value::FieldPath::Name(..));
    });
    can_be_written.then(|| value::to_json(schema, ty, packed, &mut |_| None))
}

struct Exporter<'a> {
    schema: &'a Schema,
    names: HashMap<TypeRef, String>,
    taken: HashSet<String>,
    /// Named types that are mentioned and not yet written.
    waiting: Vec<TypeRef>,
}

impl Exporter<'_> {
    fn definition(&mut self, definition: &Definition) -> Value {
        let schema = self.schema;
        let mut wrapper = metadata(&definition.metadata);
        if let Some(path) = &definition.path {
            wrapper.insert("path".into(), path.as_str().into());
        }
        let mut requires = Map::new();
        for (required, value) in &definition.requires {
            let required = &schema[*required];
            if required.refused.is_none()
                && !schema[required.ty].contains.entities
                && let Some(value) = stated_json(schema, required.ty, value)
            {
                requires.insert(exported_name(required), value);
            }
        }
        if !requires.is_empty() {
            wrapper.insert("requires".into(), requires.into());
        }
        wrap(self.body(definition.ty), wrapper)
    }

    /// A type where another uses it.
    fn type_use(&mut self, ty: TypeRef) -> Value {
        let Some(name) = self.schema[ty].name.as_ref().filter(|_| self.schema[ty].colour.is_none()) else {
            return self.body(ty);
        };
        let name = self.names.entry(ty).or_insert_with(|| {
            self.waiting.push(ty);
            let mut candidates = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}{number}")));
            candidates.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or_default()
        });
        name.as_str().into()
    }

    /// A type's shape, with its default where that is not the one that the shape implies.
    fn body(&mut self, ty: TypeRef) -> Value {
        let schema = self.schema;
        let mut wrapper = Map::new();
        let holds_f32 =
            schema[ty].kind.item_at(0).is_some_and(|it| matches!(schema[it].kind, Kind::Scalar(Scalar::F32)));
        let shape = match (schema[ty].colour, schema[ty].spelling) {
            (Some(colour), _) => colour.name().into(),
            (_, Some(Spelling::Quaternion)) if holds_f32 => QUAT.into(),
            (_, Some(spelling)) => {
                wrapper.insert("spelling".into(), spelling.name().into());
                self.shape(ty)
            }
            (None, None) => self.shape(ty),
        };
        match schema[ty].default_value() {
            Some(default) if schema[ty].states_default && schema[ty].name.is_some() => {
                if let Some(default) = stated_json(schema, ty, default) {
                    wrapper.insert("default".into(), default);
                }
            }
            None if schema[ty].name.is_some() => {
                wrapper.insert("required".into(), true.into());
            }
            _ => {}
        }
        wrap(shape, wrapper)
    }

    fn shape(&mut self, ty: TypeRef) -> Value {
        match &self.schema[ty].kind {
            plain @ (Kind::Scalar(_) | Kind::Text | Kind::Entity | Kind::Any) => plain.plain_name().into(),
            Kind::Asset(kind, _) if let Some(of) = self.schema.asset_type(ty) => {
                json!({ "asset": kind.name(), "of": exported_name(&self.schema[of]) })
            }
            Kind::Asset(kind, Usage::Load) => json!({ "asset": kind.name() }),
            Kind::Asset(kind, usage) => json!({ "asset": kind.name(), "usage": usage.name() }),
            Kind::Option(inner) => json!({ "option": self.type_use(*inner) }),
            Kind::List(item) if let Some(key) = &self.schema[ty].keyed => {
                json!({ "list": self.type_use(*item), "keyed": key })
            }
            Kind::List(item) => json!({ "list": self.type_use(*item) }),
            Kind::Map { key, value } if matches!(self.schema[*key].kind, Kind::Text) => {
                json!({ "map": self.type_use(*value) })
            }
            Kind::Map { key, value } => json!({ "map": self.type_use(*value), "key": self.type_use(*key) }),
            Kind::Array(item, len) => json!({ "array": [self.type_use(*item), len] }),
            Kind::Tuple(items) => json!({ "tuple": items.iter().map(|item| self.type_use(*item)).collect::<Value>() }),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|field| {
                    let mut wrapper = metadata(&field.metadata);
                    if field.required {
                        wrapper.insert("required".into(), true.into());
                    }
                    (&field.name, wrap(self.type_use(field.ty), wrapper))
                });
                json!({ "struct": fields.collect::<Value>() })
            }
            Kind::Enum(variants) => {
                let variants = variants.iter().map(|variant| {
                    let payload = variant.payload.map_or(Value::Null, |payload| self.type_use(payload));
                    (&variant.name, wrap(payload, metadata(&variant.metadata)))
                });
                json!({ "enum": variants.collect::<Value>() })
            }
        }
    }
}

fn metadata(metadata: &Metadata) -> Map<String, Value> {
    let mut wrapper = Map::new();
    if let Some(doc) = &metadata.doc {
        wrapper.insert("doc".into(), doc.as_str().into());
    }
    if !metadata.was.is_empty() {
        wrapper.insert("was".into(), metadata.was.clone().into());
    }
    if metadata.transient {
        wrapper.insert("transient".into(), true.into());
    }
    wrapper
}

fn wrap(ty: Value, wrapper: Map<String, Value>) -> Value {
    match ty {
        _ if wrapper.is_empty() => ty,
        Value::Object(inner) if inner.contains_key("type") => inner.into_iter().chain(wrapper).collect(),
        _ => std::iter::once(("type".into(), ty)).chain(wrapper).collect(),
    }
}

fn is_built_in(path: &str) -> bool {
    include_str!("builtin.types.json").contains(&format!("\"path\": \"{path}\""))
}
