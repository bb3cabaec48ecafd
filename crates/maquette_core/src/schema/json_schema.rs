//! Describes a project's scene files as a JSON Schema, for text editors.

use hashbrown::HashMap;
use serde_json::{Map, Value, json};

use super::{Definition, Kind, Metadata, Role, Scalar, Schema, TypeRef, export::stated_json};
use crate::{
    format::{self, ADD, Content, Key, Place, REMOVE, REPLACE, SET},
    limits,
    types::{
        Spelling, is_only_in_saves,
        patching::{AXES, Editing, has_axes},
    },
    value::{Reader, generic_font, is_float_vector},
};

/// A JSON Schema (draft 7) with which text editors complete and validate scene files.
pub fn to_json_schema(schema: &Schema) -> String {
    let mut writer = SchemaWriter { schema, numbers: HashMap::new(), waiting: Vec::new() };
    let mut definitions = Map::new();
    for role in Role::ALL.into_iter().filter(|role| *role != Role::Asset) {
        definitions.insert(role.key().into(), writer.section(role));
    }
    while let Some(ty) = writer.waiting.pop() {
        let body = writer.body(ty);
        definitions.insert(format!("type{}", writer.numbers[&ty]), body);
    }
    definitions.insert("override".into(), entry(Place::Override));
    let mut file = object(json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "Maquette scene" }));
    file.extend(object(entry(Place::Root)));
    file.extend(object(json!({
        "required": ["maquette"],
        "dependencies": overrides_need_an_instance(),
        "allowComments": true,
        "allowTrailingCommas": true,
        "definitions": definitions,
    })));
    crate::document::pretty(&file.into())
}

/// The exception is for keys that start with `@`, which name what an entry's own `instantiate` fields bring.
fn overrides_need_an_instance() -> Value {
    json!({ "overrides": { "anyOf": [
        { "required": ["instance"] },
        { "properties": { "overrides": { "propertyNames": { "pattern": "^@" } } } },
    ] } })
}

/// The root, an entity or an override. The keys that only the root has come last.
fn entry(place: Place) -> Value {
    let mut keys: Vec<&Key> = format::KEYS.iter().filter(|key| key.places.contains(&place)).collect();
    keys.sort_by_key(|key| (key.places == [Place::Root], key.content));
    closed_object(keys.into_iter().map(|key| (key.name.into(), content_of(key))).collect())
}

fn content_of(key: &Key) -> Value {
    let described = |shape| annotated(shape, "description", (!key.doc.is_empty()).then(|| key.doc.into()));
    let text = json!({ "type": "string" });
    match key.content {
        Content::Version => described(json!({ "enum": (1..=limits::FORMAT_VERSION).collect::<Vec<_>>() })),
        Content::Text | Content::Scene | Content::Address => described(text),
        Content::Arguments | Content::Object => described(json!({ "type": "object" })),
        Content::Parameters => described(json!({ "type": "object", "additionalProperties": parameter() })),
        Content::Flag => described(json!({ "type": "boolean" })),
        Content::Components | Content::Patches => json!({ "$ref": "#/definitions/components" }),
        Content::Relations => json!({ "$ref": "#/definitions/relations" }),
        Content::Resources => json!({ "$ref": "#/definitions/resources" }),
        Content::Removals => json!({ "type": "array", "items": described(text) }),
        Content::Assets => described(json!({ "type": "array", "items": text })),
        Content::Moves => described(json!({ "type": "object", "additionalProperties": text })),
        Content::Overrides => json!({
            "description": key.doc,
            "type": "object",
            "propertyNames": { "not": { "const": "." } },
            "additionalProperties": { "$ref": "#/definitions/override" },
        }),
        Content::Entities => {
            let mut entity = entry(Place::Entity);
            entity["dependencies"] = overrides_need_an_instance();
            json!({
                "description": key.doc,
                "type": "object",
                "propertyNames": { "pattern": "^[^/@]+$", "not": { "const": "." } },
                "additionalProperties": entity,
            })
        }
    }
}

fn parameter() -> Value {
    let text = |doc: &str| json!({ "type": "string", "description": doc });
    let mut target = closed_object(object(json!({
        "entity": text("The entity's address. The default is the root."),
        "component": text("The component to patch."),
        "field": text("The field's path, as names joined with dots. The default is the whole component."),
        "param": text("A parameter of that entity's source, which gets the argument."),
    })));
    target["oneOf"] = json!([{ "required": ["component"] }, { "required": ["param"] }]);
    target["dependencies"] = json!({ "field": ["component"] });
    let mut parameter = closed_object(object(json!({
        "doc": text("What it means, for editors."),
        "was": { "type": "array", "items": text("A former name.") },
        "sets": { "type": "array", "items": target },
    })));
    parameter["required"] = json!(["sets"]);
    parameter
}

fn array_of(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

/// The object that makes a map or an inline asset inherit nothing.
fn replacing(whole: Value) -> Value {
    let whole = annotated(whole, "description", Some("The value, which then inherits nothing.".into()));
    let mut replacing = closed_object(object(json!({ REPLACE: whole })));
    replacing["required"] = json!([REPLACE]);
    replacing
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
    /// The usable definitions of one role, by name.
    fn section(&mut self, role: Role) -> Value {
        let is_usable = |it: &&Definition| it.role == role && it.refused.is_none() && !is_only_in_saves(it);
        let mut usable: Vec<_> = self.schema.definitions.iter().filter(is_usable).collect();
        usable.sort_by_key(|definition| &definition.name);
        let mut properties = Map::new();
        for definition in usable {
            let mut value = self.type_use(definition.ty);
            if role == Role::Relation {
                value = json!({ "type": "object", "additionalProperties": value });
            }
            add_member(&mut properties, &definition.name, &definition.metadata, value.clone());
            if let Some(path) = definition.path.as_ref().filter(|path| **path != definition.name) {
                properties.insert(path.clone(), json!({ "allOf": [value], "doNotSuggest": true }));
            }
        }
        closed_object(properties)
    }

    /// A type where another uses it: inline if it has no parts, and otherwise by reference, since types may form
    /// circles.
    fn type_use(&mut self, ty: TypeRef) -> Value {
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
            let mut ways = vec![shape];
            ways.extend(self.edits(ty));
            ways.extend(other_spelling(self.schema, ty));
            return if let [only] = &mut ways[..] { only.take() } else { json!({ "anyOf": ways }) };
        }
        let hex = json!({ "type": "string", "format": "color-hex", "pattern": "^#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?$" });
        json!({ "anyOf": [hex, { "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 4 }, shape] })
    }

    /// The objects that change a value by parts.
    fn edits(&mut self, ty: TypeRef) -> Vec<Value> {
        let schema = self.schema;
        let removals = |items, doc: &str| annotated(array_of(items), "description", Some(doc.into()));
        let key_text = json!({ "type": ["string", "integer", "boolean"] });
        match Editing::of(schema, ty) {
            None => Vec::new(),
            Some(Editing::Positions) => {
                let kind = &schema[ty].kind;
                if let Kind::Array(item, 5..) = kind {
                    let positions = json!({ "^(0|[1-9][0-9]*)$": self.type_use(*item) });
                    return vec![
                        json!({ "type": "object", "patternProperties": positions, "additionalProperties": false }),
                    ];
                }
                let mut properties = Map::new();
                for (index, item) in (0..).map_while(|index| kind.item_at(index)).enumerate() {
                    if has_axes(schema, ty) {
                        properties.insert(AXES[index].into(), self.type_use(item));
                    }
                    properties.insert(index.to_string(), self.type_use(item));
                }
                vec![closed_object(properties)]
            }
            Some(Editing::Items { item, key }) => {
                let item = self.type_use(item);
                let removed = if key.is_some() { key_text } else { item.clone() };
                let mut edit = closed_object(object(json!({
                    REMOVE: removals(removed, "The inherited items to drop."),
                    ADD: annotated(array_of(item.clone()), "description", Some("The items to append.".into())),
                })));
                if key.is_some() {
                    edit["additionalProperties"] = item;
                }
                vec![edit]
            }
            Some(Editing::Entries { key, value }) if schema[key].kind.is_map_key() => {
                let properties = json!({ REMOVE: removals(key_text, "The inherited keys to drop.") });
                let edit =
                    json!({ "type": "object", "properties": properties, "additionalProperties": self.type_use(value) });
                vec![edit, replacing(self.shape(ty))]
            }
            Some(Editing::Entries { key, .. }) => vec![closed_object(object(json!({
                REMOVE: removals(self.type_use(key), "The inherited keys to drop."),
                SET: annotated(self.shape(ty), "description", Some("The pairs to patch or add.".into())),
            })))],
            // An asset that is only an asset field may be this very type, which would never end.
            Some(Editing::Inline(of)) if matches!(schema[of].kind, Kind::Asset(..)) => {
                vec![json!({ "type": "object" })]
            }
            Some(Editing::Inline(of)) => vec![self.type_use(of), replacing(self.type_use(of))],
        }
    }

    fn shape(&mut self, ty: TypeRef) -> Value {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::Scalar(scalar) => scalar_shape(*scalar),
            Kind::Text => json!({ "type": "string" }),
            Kind::Entity => json!({ "type": "string", "description": "An entity's address." }),
            Kind::Any if schema[ty].spelling == Some(Spelling::Duration) => {
                let whole = json!({ "type": "integer", "minimum": 0 });
                let mut parts = closed_object(object(json!({ "secs": whole, "nanos": whole })));
                parts["required"] = json!(["secs", "nanos"]);
                parts
            }
            Kind::Any => json!({}),
            Kind::Asset(..) if self.schema.asset_type(ty).is_some() => {
                json!({ "type": "string", "description": "An asset reference. The asset itself may stand here too." })
            }
            Kind::Asset(kind, _) => {
                json!({ "type": "string", "description": format!("An asset of kind `{}`.", kind.name()) })
            }
            Kind::Option(inner) if matches!(self.schema[*inner].kind, Kind::Option(_)) => {
                json!({ "anyOf": [self.type_use(*inner), { "type": "object", "required": ["Some"], "maxProperties": 1 }] })
            }
            Kind::Option(inner) => json!({ "anyOf": [self.type_use(*inner), { "type": "null" }] }),
            Kind::List(item) => array_of(self.type_use(*item)),
            Kind::Map { key, value } if !schema[*key].kind.is_map_key() => {
                let halves = [self.type_use(*key), self.type_use(*value)];
                array_of(json!({ "type": "array", "items": halves, "minItems": 2, "maxItems": 2 }))
            }
            Kind::Map { value, .. } => json!({ "type": "object", "additionalProperties": self.type_use(*value) }),
            Kind::Array(item, len) => {
                json!({ "type": "array", "items": self.type_use(*item), "minItems": len, "maxItems": len })
            }
            Kind::Tuple(items) if items.is_empty() => json!({ "type": ["null", "array"], "maxItems": 0 }),
            Kind::Tuple(items) => {
                let types: Value = items.iter().map(|item| self.type_use(*item)).collect();
                json!({ "type": "array", "items": types, "minItems": items.len(), "maxItems": items.len() })
            }
            Kind::Struct(fields) => {
                let mut defaults =
                    schema[ty].default_value().map(Reader::new).map(|mut reader| (reader.mask(fields.len()), reader));
                let mut properties = Map::new();
                for (index, field) in fields.iter().enumerate() {
                    let default = defaults.as_mut().filter(|(mask, _)| mask.has(index));
                    let default =
                        default.and_then(|(_, reader)| stated_json(schema, field.ty, reader.value(schema, field.ty)));
                    add_member(
                        &mut properties,
                        &field.name,
                        &field.metadata,
                        annotated(self.type_use(field.ty), "default", default),
                    );
                }
                closed_object(properties)
            }
            Kind::Enum(variants) => {
                let mut units = Vec::new();
                let mut properties = Map::new();
                for variant in variants.iter() {
                    match variant.payload {
                        Some(payload) => {
                            add_member(&mut properties, &variant.name, &variant.metadata, self.type_use(payload))
                        }
                        None => {
                            for name in [&variant.name].into_iter().chain(&variant.metadata.was) {
                                units.push(name);
                                // `{ "Name": null }` is read too, but the name alone is the way to write it.
                                properties.insert(name.clone(), json!({ "type": "null", "doNotSuggest": true }));
                            }
                        }
                    }
                }
                let mut holding = closed_object(properties);
                holding["minProperties"] = 1.into();
                holding["maxProperties"] = 1.into();
                if units.is_empty() { holding } else { json!({ "anyOf": [{ "enum": units }, holding] }) }
            }
        }
    }
}

/// The way in which people may also write a value.
fn other_spelling(schema: &Schema, ty: TypeRef) -> Option<Value> {
    match schema[ty].spelling {
        Some(Spelling::Quaternion) => {
            let degrees = json!({
                "description": "Degrees about x, y and z, or one number for z.",
                "type": ["number", "array"], "items": { "type": "number" }, "minItems": 3, "maxItems": 3,
            });
            let mut rotation = closed_object(object(json!({ "degrees": degrees })));
            rotation["required"] = json!(["degrees"]);
            Some(rotation)
        }
        Some(Spelling::Direction | Spelling::Matrix | Spelling::Sweep) => None,
        Some(Spelling::Duration) => Some(json!({ "type": "number", "minimum": 0, "description": "Seconds." })),
        Some(Spelling::Length | Spelling::Sides) => Some(json!({
            "description": "Pixels, or a length like \"50%\" or \"auto\".",
            "type": ["number", "string"], "pattern": "^(auto|[-+.0-9eE]+ *(%|px|vw|vh|vmin|vmax|r?em))$",
        })),
        Some(Spelling::Corner) => {
            let Kind::Struct(radii) = &schema[ty].kind else { return None };
            Some(json!({ "anyOf": [other_spelling(schema, radii[0].ty)?, { "type": "object", "maxProperties": 1 }] }))
        }
        Some(Spelling::Font) => {
            let Kind::Enum(families) = &schema[generic_font(schema, ty)?.1].kind else { return None };
            Some(json!({ "enum": families.iter().map(|family| &family.name).collect::<Vec<_>>() }))
        }
        None => is_float_vector(schema, ty).then(|| json!({ "type": "number", "description": "For all axes." })),
    }
}

fn scalar_shape(scalar: Scalar) -> Value {
    use Scalar::*;
    match scalar {
        Bool => json!({ "type": "boolean" }),
        I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 => {
            let (least, most) = scalar.bounds().expect("an integer has bounds");
            json!({ "type": "integer", "minimum": least as i64, "maximum": most as u64 })
        }
        F32 | F64 => json!({ "type": ["number", "string"], "pattern": "^(-?inf|NaN|[-+.0-9eE]+ *deg)$" }),
    }
}
