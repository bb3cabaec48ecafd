//! Describes a project's scene files as a JSON Schema, for text editors.

use hashbrown::HashMap;
use serde_json::{Map, Value, json};

use super::{Kind, Metadata, Role, Scalar, Schema, TypeRef};
use crate::{limits, value::Reader};

impl Schema {
    /// A JSON Schema (draft 7) with which text editors complete and validate scene files.
    pub fn to_json_schema(&self) -> String {
        let mut writer = SchemaWriter { schema: self, numbers: HashMap::new(), waiting: Vec::new() };
        let mut definitions = Map::new();
        for role in Role::ALL.into_iter().filter(|role| *role != Role::Asset) {
            let mut usable: Vec<_> =
                self.definitions.iter().filter(|d| d.role == role && d.refused.is_none()).collect();
            usable.sort_by_key(|definition| &definition.name);
            let mut properties = Map::new();
            for definition in usable {
                let mut value = writer.mention(definition.ty);
                if role == Role::Relation {
                    value = json!({ "type": "object", "additionalProperties": value });
                }
                add_member(&mut properties, &definition.name, &definition.metadata, value.clone());
                if let Some(path) = definition.path.as_ref().filter(|path| **path != definition.name) {
                    properties.insert(path.clone(), json!({ "allOf": [value], "doNotSuggest": true }));
                }
            }
            definitions.insert(role.key().into(), closed_object(properties));
        }
        while let Some(ty) = writer.waiting.pop() {
            let body = writer.body(ty);
            definitions.insert(format!("type{}", writer.numbers[&ty]), body);
        }
        let needs_instance = json!({ "overrides": { "anyOf": [
            { "required": ["instance"] },
            { "properties": { "overrides": { "propertyNames": { "pattern": "^@" } } } },
        ] } });
        let mut entity = closed_object(entry_keys(&["instance", "overrides", "parent", "before"]));
        entity["dependencies"] = needs_instance.clone();
        let mut root = entry_keys(&["instance", "overrides"]);
        root.extend(object(json!({
            "maquette": { "const": limits::FORMAT_VERSION, "description": "The format's version." },
            "$schema": { "type": "string" },
            "entities": {
                "description": "The file's own entities, by key. Nest them with `parent`.",
                "type": "object",
                "propertyNames": { "pattern": "^[^/@]+$", "not": { "const": "." } },
                "additionalProperties": entity,
            },
            "resources": { "$ref": "#/definitions/resources" },
            "depends": { "type": "array", "items": { "type": "string" }, "description": "More assets to load with the scene." },
            "moved": { "type": "object", "additionalProperties": { "type": "string" }, "description": "Former addresses, and the present ones." },
            "save": { "type": "boolean", "description": "Marks a save game." },
        })));
        definitions.insert("override".into(), closed_object(entry_keys(&["parent", "before", "removed"])));
        let mut file =
            object(json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "Maquette scene" }));
        file.extend(object(closed_object(root)));
        file.extend(object(json!({
            "required": ["maquette"],
            "dependencies": needs_instance,
            "allowComments": true,
            "allowTrailingCommas": true,
            "definitions": definitions,
        })));
        crate::document::pretty(&file.into())
    }
}

/// The keys that roots, entities and overrides share, and some more.
fn entry_keys(more: &[&str]) -> Map<String, Value> {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let mut keys = object(json!({
        "name": text("The display name."),
        "components": { "$ref": "#/definitions/components" },
        "patch": { "$ref": "#/definitions/components" },
        "relations": { "$ref": "#/definitions/relations" },
        "remove": { "type": "array", "items": text("An inherited \"Type\", or one pair as \"Type@address\".") },
    }));
    let others = object(json!({
        "instance": text("The scene that this entity is the root of."),
        "overrides": {
            "description": "Changes to the source's entities, by their address in the source.",
            "type": "object",
            "propertyNames": { "not": { "const": "." } },
            "additionalProperties": { "$ref": "#/definitions/override" },
        },
        "parent": text("The parent's address."),
        "before": text("The address of the sibling to stand in front of."),
        "removed": { "type": "boolean", "description": "Drops the entity, and whatever stands below it." },
    }));
    keys.extend(others.into_iter().filter(|(key, _)| more.contains(&key.as_str())));
    keys
}

fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(members) = value { members } else { Map::new() }
}

fn closed_object(properties: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// Adds a property under its name and, marked as outdated, under its former ones.
fn add_member(properties: &mut Map<String, Value>, name: &str, metadata: &Metadata, value: Value) {
    for former in &metadata.was {
        let outdated = json!({ "allOf": [value], "deprecationMessage": format!("It is now called `{name}`."), "doNotSuggest": true });
        properties.entry(former).or_insert(outdated);
    }
    properties.insert(name.into(), annotated(value, "description", metadata.doc.clone().map(Value::from)));
}

fn annotated(value: Value, key: &str, annotation: Option<Value>) -> Value {
    let Some(annotation) = annotation else { return value };
    // In draft 7, whatever stands beside `$ref` is ignored.
    let mut value = if value.get("$ref").is_some() { json!({ "allOf": [value] }) } else { value };
    value[key] = annotation;
    value
}

struct SchemaWriter<'a> {
    schema: &'a Schema,
    numbers: HashMap<TypeRef, usize>,
    waiting: Vec<TypeRef>,
}

impl SchemaWriter<'_> {
    fn mention(&mut self, ty: TypeRef) -> Value {
        if self.schema[ty].kind.parts().is_empty() {
            return self.body(ty);
        }
        let next = self.numbers.len();
        let number = self.numbers.entry(ty).or_insert_with(|| {
            self.waiting.push(ty);
            next
        });
        json!({ "$ref": format!("#/definitions/type{number}") })
    }

    fn body(&mut self, ty: TypeRef) -> Value {
        let shape = self.shape(ty);
        if self.schema[ty].colour.is_none() {
            return shape;
        }
        let hex = json!({ "type": "string", "format": "color-hex", "pattern": "^#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?$" });
        json!({ "anyOf": [hex, { "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 4 }, shape] })
    }

    fn shape(&mut self, ty: TypeRef) -> Value {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::Scalar(Scalar::Bool) => json!({ "type": "boolean" }),
            Kind::Scalar(scalar) => match scalar.bounds() {
                Some((least, most)) => json!({ "type": "integer", "minimum": least as i64, "maximum": most as u64 }),
                None => json!({ "type": ["number", "string"], "pattern": "^(-?inf|NaN)$" }),
            },
            Kind::Text => json!({ "type": "string" }),
            Kind::Entity => json!({ "type": "string", "description": "An entity's address." }),
            Kind::Any => json!({}),
            Kind::Asset(..) if self.schema.asset_type(ty).is_some() => {
                json!({ "type": ["string", "object"], "description": "An asset reference, or the asset itself." })
            }
            Kind::Asset(kind, _) => {
                json!({ "type": "string", "description": format!("An asset of kind `{}`.", kind.name()) })
            }
            Kind::Option(inner) => json!({ "anyOf": [self.mention(*inner), { "type": "null" }] }),
            Kind::List(item) => json!({ "type": "array", "items": self.mention(*item) }),
            Kind::Map { value, .. } => json!({ "type": "object", "additionalProperties": self.mention(*value) }),
            Kind::Array(item, len) => {
                json!({ "type": "array", "items": self.mention(*item), "minItems": len, "maxItems": len })
            }
            Kind::Tuple(items) if items.is_empty() => json!({ "type": ["null", "array"], "maxItems": 0 }),
            Kind::Tuple(items) => {
                let types: Value = items.iter().map(|item| self.mention(*item)).collect();
                json!({ "type": "array", "items": types, "minItems": items.len(), "maxItems": items.len() })
            }
            Kind::Struct(fields) => {
                let mut defaults =
                    schema[ty].default_value().map(Reader::new).map(|mut reader| (reader.mask(fields.len()), reader));
                let mut properties = Map::new();
                for (index, field) in fields.iter().enumerate() {
                    let default = defaults.as_mut().filter(|(mask, _)| mask.has(index));
                    let default =
                        default.and_then(|(_, reader)| schema.spell(field.ty, reader.value(schema, field.ty)));
                    add_member(
                        &mut properties,
                        &field.name,
                        &field.metadata,
                        annotated(self.mention(field.ty), "default", default),
                    );
                }
                closed_object(properties)
            }
            Kind::Enum(variants) => {
                let (mut units, mut properties) = (Vec::new(), Map::new());
                for variant in variants.iter() {
                    match variant.payload {
                        Some(payload) => {
                            add_member(&mut properties, &variant.name, &variant.metadata, self.mention(payload))
                        }
                        None => units.extend([&variant.name].into_iter().chain(&variant.metadata.was)),
                    }
                }
                let mut holding = closed_object(properties);
                (holding["minProperties"], holding["maxProperties"]) = (1.into(), 1.into());
                if units.is_empty() { holding } else { json!({ "anyOf": [{ "enum": units }, holding] }) }
            }
        }
    }
}
