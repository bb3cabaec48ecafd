//! Writes the types that came from code as a types file.

use hashbrown::{HashMap, HashSet};
use serde_json::{Map, Value, json};

use super::{DefinitionRef, Kind, Metadata, Provider, Role, Scalar, Schema, TypeRef, Usage};
use crate::{limits, value};

impl Schema {
    /// A types file that declares every usable definition that came from code, so that tools know them without it.
    pub fn to_types_file(&self) -> String {
        let mut exporter = Exporter { schema: self, names: HashMap::new(), taken: HashSet::new(), waiting: Vec::new() };
        exporter.taken.extend(
            Scalar::ALL.iter().map(|scalar| scalar.name()).chain(["string", "entity", "any"]).map(String::from),
        );
        let mut exported: Vec<_> = self.definitions.iter().filter(|d| d.provider != Provider::TypesFile).collect();
        exported.retain(|d| d.refused.is_none() && !d.path.as_deref().is_some_and(is_built_in));
        exported.sort_by_key(|definition| &definition.name);
        let mut file = Map::from_iter([("maquette_types".into(), limits::FORMAT_VERSION.into())]);
        for role in Role::ALL {
            let section = exported.iter().filter(|definition| definition.role == role).map(|definition| {
                let mut wrapper = metadata(&definition.metadata);
                wrapper.extend(definition.path.clone().map(|path| ("path".into(), path.into())));
                let requires: Map<_, _> = (definition.requires.iter().filter(|(required, _)| {
                    self[*required].refused.is_none() && !self[self[*required].ty].contains.entities
                }))
                .filter_map(|(required, value)| {
                    Some((self.name_for_export(*required), self.spell(self[*required].ty, value)?))
                })
                .collect();
                if !requires.is_empty() {
                    wrapper.insert("requires".into(), requires.into());
                }
                (definition.name.clone(), wrap(exporter.body(definition.ty), wrapper))
            });
            file.insert(role.key().into(), section.collect::<Map<_, _>>().into());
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

    /// An engine's type goes by its path, since a game's may take its name.
    fn name_for_export(&self, definition: DefinitionRef) -> String {
        let definition = &self[definition];
        definition.path.as_ref().filter(|_| definition.provider == Provider::Engine).unwrap_or(&definition.name).clone()
    }

    /// A value as a file would write it. `None` if it needs an entity where none can be left out.
    pub(super) fn spell(&self, ty: TypeRef, packed: &[u8]) -> Option<Value> {
        let mut text = Vec::new();
        value::write_json(self, ty, packed, &mut |_| None, &mut text);
        let mut is_spelled = true;
        value::visit(self, ty, packed, |leaf, path| {
            let is_entity = matches!(leaf, value::Leaf::Entity { .. });
            is_spelled &= !is_entity || matches!(path, value::FieldPath::Name(..));
        });
        serde_json::from_slice(&text).ok().filter(|_| is_spelled)
    }
}

struct Exporter<'a> {
    schema: &'a Schema,
    names: HashMap<TypeRef, String>,
    taken: HashSet<String>,
    /// Named types that are mentioned and not yet written.
    waiting: Vec<TypeRef>,
}

impl Exporter<'_> {
    /// A type where another uses it.
    fn mention(&mut self, ty: TypeRef) -> Value {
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
        let shape = schema[ty].colour.map_or_else(|| self.shape(ty), |colour| colour.name().into());
        let mut wrapper = Map::new();
        match schema[ty].default_value() {
            Some(default) if schema[ty].states_default && schema[ty].name.is_some() => {
                wrapper.extend(schema.spell(ty, default).map(|default| ("default".into(), default)));
            }
            None if schema[ty].name.is_some() => _ = wrapper.insert("required".into(), true.into()),
            _ => {}
        }
        wrap(shape, wrapper)
    }

    fn shape(&mut self, ty: TypeRef) -> Value {
        match &self.schema[ty].kind {
            Kind::Scalar(scalar) => scalar.name().into(),
            Kind::Text => "string".into(),
            Kind::Entity => "entity".into(),
            Kind::Any => "any".into(),
            Kind::Asset(kind, _) if let Some(of) = self.schema.asset_type(ty) => {
                json!({ "asset": kind.name(), "of": self.schema.name_for_export(of) })
            }
            Kind::Asset(kind, Usage::Load) => json!({ "asset": kind.name() }),
            Kind::Asset(kind, usage) => json!({ "asset": kind.name(), "usage": usage.name() }),
            Kind::Option(inner) => json!({ "option": self.mention(*inner) }),
            Kind::List(item) => json!({ "list": self.mention(*item) }),
            Kind::Map { key, value } if matches!(self.schema[*key].kind, Kind::Text) => {
                json!({ "map": self.mention(*value) })
            }
            Kind::Map { key, value } => json!({ "map": self.mention(*value), "key": self.mention(*key) }),
            Kind::Array(item, len) => json!({ "array": [self.mention(*item), len] }),
            Kind::Tuple(items) => json!({ "tuple": items.iter().map(|item| self.mention(*item)).collect::<Value>() }),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|field| {
                    let mut wrapper = metadata(&field.metadata);
                    wrapper.extend(field.required.then(|| ("required".into(), true.into())));
                    (&field.name, wrap(self.mention(field.ty), wrapper))
                });
                json!({ "struct": fields.collect::<Value>() })
            }
            Kind::Enum(variants) => {
                let variants = variants.iter().map(|variant| {
                    let payload = variant.payload.map_or(Value::Null, |payload| self.mention(payload));
                    (&variant.name, wrap(payload, metadata(&variant.metadata)))
                });
                json!({ "enum": variants.collect::<Value>() })
            }
        }
    }
}

fn metadata(metadata: &Metadata) -> Map<String, Value> {
    let mut wrapper = Map::new();
    wrapper.extend(metadata.doc.clone().map(|doc| ("doc".into(), doc.into())));
    wrapper.extend((!metadata.was.is_empty()).then(|| ("was".into(), metadata.was.clone().into())));
    wrapper.extend(metadata.transient.then(|| ("transient".into(), true.into())));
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
