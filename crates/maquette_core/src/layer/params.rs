//! Reads a file's `params`.

use super::{AddressRef, read::LayerReader};
use crate::{
    did_you_mean,
    json::{Json, Token},
    schema::{DefinitionRef, Role},
    value::{FieldPathBuf, Part},
};

/// A parameter as its file declares it.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub name: String,
    pub was: Vec<String>,
    pub doc: Option<String>,
    pub targets: Vec<DeclaredTarget>,
}

#[derive(Debug)]
pub(crate) struct DeclaredTarget {
    pub entity: AddressRef,
    pub sets: Sets,
    pub token: Token,
}

#[derive(Debug)]
pub(crate) enum Sets {
    Field(DefinitionRef, Part),
    /// A parameter of the entity's source.
    Parameter(String),
}

impl LayerReader<'_> {
    pub(super) fn parameters(&mut self, json: Json) {
        for (name, key, body) in self.members(json) {
            let mut declared = Declared { name: name.into(), ..Declared::default() };
            self.refuse_other_keys(body, &["doc", "was", "sets"]);
            declared.doc = body.get("doc").and_then(|doc| self.shaped(doc, doc.as_str(), "text")).map(String::from);
            for former in self.items(body.get("was"), "an array of names") {
                declared.was.extend(self.shaped(former, former.as_str(), "a name").map(String::from));
            }
            if body.members().is_some() && body.get("sets").is_none() {
                let hint = r#"add `"sets": [{ "entity": "…", "component": "…", "field": "…" }]`"#;
                self.invalid(key, format!("the parameter `{name}` does not say what it sets"), hint);
            }
            for target in self.items(body.get("sets"), "an array of targets") {
                declared.targets.extend(self.target(target));
            }
            self.layer.parameters.push(declared);
        }
    }

    fn items<'j>(&mut self, json: Option<Json<'j>>, expected: &str) -> impl Iterator<Item = Json<'j>> + use<'j> {
        json.and_then(|json| self.shaped(json, json.items(), expected)).into_iter().flatten()
    }

    fn refuse_other_keys(&mut self, object: Json, keys: &[&str]) {
        for (name, key, _) in self.members(object).filter(|(name, ..)| !keys.contains(name)) {
            let hint = did_you_mean(name, keys).unwrap_or_else(|| format!("the keys here are: {}", keys.join(", ")));
            self.invalid(key, format!("unknown key `{name}`"), hint);
        }
    }

    fn target(&mut self, json: Json) -> Option<DeclaredTarget> {
        self.refuse_other_keys(json, &["entity", "component", "field", "param"]);
        let entity = match json.get("entity") {
            Some(entity) => self.written_address(entity)?,
            None => self.address(".", json.token()),
        };
        let sets = match (json.get("component"), json.get("field"), json.get("param")) {
            (Some(component), field, None) => self.field_target(component, field)?,
            (None, None, Some(name)) => Sets::Parameter(self.shaped(name, name.as_str(), "a parameter's name")?.into()),
            _ => {
                let hint = "write `component`, with a `field` or without; or write `param`";
                self.invalid(json, "this is no target of a parameter", hint);
                return None;
            }
        };
        Some(DeclaredTarget { entity, sets, token: json.token() })
    }

    fn field_target(&mut self, component: Json, field: Option<Json>) -> Option<Sets> {
        let schema = self.context.schema;
        let name = self.shaped(component, component.as_str(), "a component's name")?;
        let definition = self.definition(name, component, &[Role::Component])?;
        let path = field.map_or(Some(""), |field| self.shaped(field, field.as_str(), "a field's path"))?;
        match Part::find(schema, schema[definition].ty, &FieldPathBuf::parse(path)) {
            Ok(part) => Some(Sets::Field(definition, part)),
            Err(wrong) => {
                self.problem(field.unwrap_or(component).token(), wrong.at_component(&schema[definition].name));
                None
            }
        }
    }
}
