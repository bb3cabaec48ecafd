//! `expose`, `rename_param` and `drop_param`: change the parameters that a file declares.

use maquette_core::{Code, Diagnostic, Report, Scene, Target, did_you_mean, document::Matching, value};
use serde_json::{Value, json};

use crate::{
    edit::{Refuses, SceneEdit},
    entry::{self, items, members},
};

/// The fields of [`Operation::Expose`](crate::Operation::Expose).
pub(crate) struct Exposed {
    pub name: String,
    pub entity: String,
    pub component: Option<String>,
    pub field: Option<String>,
    pub param: Option<String>,
    pub doc: Option<String>,
}

impl SceneEdit<'_> {
    pub(crate) fn expose(
        &mut self,
        Exposed { name, entity, component, field, param, doc }: Exposed,
    ) -> Result<(), Report> {
        let field = field.filter(|field| !field.is_empty());
        if component.is_some() == param.is_some() || (param.is_some() && field.is_some()) {
            return Err(Report::invalid_call(
                "this names no single thing for the parameter to set",
                "give `component`, with a `field` or without; or give `param`",
            ));
        }
        let root = self.entry(None);
        let base = self.source(&root);
        let inherited = base.as_ref().and_then(|base| base.parameters().iter().find(|it| it.name == name));
        if root["params"].get(&name).is_none() && inherited.is_none() {
            check_free(&root, base.as_ref(), &name, None)?;
        }
        let mut target = json!({ "entity": entity, "component": component, "field": field, "param": param });
        entry::object(&mut target).retain(|key, value| !value.is_null() && (key != "entity" || value != "."));
        self.validated(&[".", &entity], Refuses::Anything, |this| {
            this.change_entry(None, |_, root| {
                let parameter = entry::object(entry::member(root, "params")).entry(&name).or_insert(match inherited {
                    // Declaring it here replaces the base's, which must go on setting what it did.
                    Some(inherited) => json!({ "doc": inherited.doc, "sets": [{ "param": name }] }),
                    None => json!({ "doc": null }),
                });
                if let Some(doc) = doc {
                    entry::object(parameter).insert("doc".into(), doc.into());
                }
                entry::object(parameter).retain(|_, value| !value.is_null());
                entry::list(parameter, "sets", target);
            });
            this.refuse_unlike_targets(&name)
        })
    }

    /// Refuses a parameter whose last target could share no argument with its first.
    fn refuse_unlike_targets(&mut self, name: &str) -> Result<(), Report> {
        let root = self.entry(None);
        let entities = items(&root["params"][name]["sets"]).filter_map(|target| target["entity"].as_str());
        let Some(scene) = self.compose_partial(entities.chain(["."])).scene else { return Ok(()) };
        let Ok([first, .., last]) = scene.parameter(name).map(|it| &it.targets[..]) else { return Ok(()) };
        let schema = scene.schema();
        let takes_value_of = |taker: &Target, giver: &Target| {
            let sample = value::default_json(schema, giver.ty());
            sample.is_none_or(|sample| self.library.encode_value(taker.ty(), &sample, None, &mut |_| Some(0)).is_ok())
        };
        if takes_value_of(first, last) || takes_value_of(last, first) {
            return Ok(());
        }
        let [first, last] = [first, last].map(|target| &schema[target.component].name);
        Err(Report::invalid_call(
            format!(
                "`{name}` sets a field of `{first}` already, and no argument would fit both that and this one of `{last}`"
            ),
            "give this field a parameter of its own",
        ))
    }

    pub(crate) fn rename_parameter(&mut self, name: &str, to: &str) -> Result<(), Report> {
        let mut root = self.entry(None);
        let base = self.source(&root);
        check_declared(&root, base.as_ref(), name)?;
        if name == to {
            return Ok(());
        }
        if let Some(base) = base.as_ref().filter(|base| base.parameters().iter().any(|it| it.name == name)) {
            return Err(Report::invalid_call(
                format!("`{name}` replaces a parameter of `{}`, which would get its arguments", base.reference()),
                "rename it there first",
            ));
        }
        check_free(&root, base.as_ref(), to, Some(name))?;
        let renamed =
            |(key, parameter): (&String, &Value)| (if key == name { to } else { key }.to_owned(), parameter.clone());
        root["params"] = members(&root["params"]).map(renamed).collect();
        // In a step of its own, so that the parameter keeps its place and its comments.
        self.document.set_entry(None, &root, Matching::Places);
        self.change_entry(None, |_, root| {
            let parameter = &mut root["params"][to];
            let was = items(&parameter["was"]).filter(|former| *former != to).cloned().chain([name.into()]).collect();
            entry::object(parameter).insert("was".into(), was);
        });
        Ok(())
    }

    pub(crate) fn drop_parameter(&mut self, name: &str) -> Result<(), Report> {
        let root = self.entry(None);
        check_declared(&root, self.source(&root).as_ref(), name)?;
        self.change_entry(None, |_, root| entry::take(&mut root["params"], name));
        Ok(())
    }
}

fn check_declared(root: &Value, base: Option<&Scene>, name: &str) -> Result<(), Report> {
    if root["params"].get(name).is_some() {
        return Ok(());
    }
    let hint = match base.filter(|base| base.parameter(name).is_ok()) {
        Some(base) => format!("it comes from `{}`, so change it there", base.reference()),
        None => {
            did_you_mean(name, members(&root["params"]).map(|(name, _)| name)).unwrap_or("`expose` declares one".into())
        }
    };
    Err(Report::invalid_call(format!("this file declares no parameter `{name}`"), hint))
}

/// Refuses a name that would take the arguments of another parameter than `own`.
fn check_free(root: &Value, base: Option<&Scene>, name: &str, own: Option<&str>) -> Result<(), Report> {
    if name.is_empty() {
        return Err(Report::invalid_call("a parameter needs a name", "give one that is not empty"));
    }
    let has_name = |(key, it): &(&String, &Value)| *key == name || items(&it["was"]).any(|former| former == name);
    let declared = members(&root["params"]).filter(has_name).map(|(key, _)| key).find(|key| Some(key.as_str()) != own);
    match declared.or_else(|| Some(&base?.parameter(name).ok()?.name)) {
        Some(other) => {
            let taken = Diagnostic::error(Code::Exists, format!("`{name}` is a name of the parameter `{other}`"));
            Err(taken.hint("choose another name").into())
        }
        None => Ok(()),
    }
}
