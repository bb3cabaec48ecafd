//! What `unpack` does about parameters: an unpacked scene has none, so its arguments, and the parameters that pass on to
//! it, must name the fields themselves.

use maquette_core::{Report, Scene, document::Document};
use serde_json::{Value, json};

use crate::{
    edit::{
        SceneEdit,
        arguments::{Argument, changes_component},
    },
    entry::{self, items, members},
};

impl SceneEdit<'_> {
    /// Turns the entry's arguments into overrides, but for those that mean the same once `inner`, the text of `source`,
    /// is part of this file. Without `keeps_orphans`, one that would be lost is no reason to fail.
    pub(super) fn expand_arguments_for_unpacking(
        &mut self,
        key: Option<&str>,
        source: &Scene,
        inner: &Document,
        keeps_orphans: bool,
    ) -> Result<(), Report> {
        let arguments = Argument::all_in(&self.entry(key), source);
        if arguments.is_empty() {
            return Ok(());
        }
        let mut inner = inner.clone();
        let mut inner = SceneEdit::new(self.library, source.reference(), &mut inner);
        let inner_root = inner.entry(None);
        let mut chosen = Vec::new();
        for argument in &arguments {
            let is_for_base =
                source.parameter(&argument.name).is_ok_and(|it| inner_root["params"].get(&it.name).is_none());
            let loses_parameter = argument.owner == Scene::ROOT && !is_for_base;
            if loses_parameter && argument.targets.is_empty() {
                if keeps_orphans {
                    let problem = format!("the argument `{}` is an orphan, and would be lost", argument.name);
                    return Err(Report::invalid_call(problem, "mend it, or use `drop_orphans` first"));
                }
                self.change_entry(key, |_, entry| entry::take(&mut entry["args"], &argument.name));
            }
            // Merging the two files may change the order of arguments.
            let has_rival = arguments.iter().any(|other| !std::ptr::eq(other, argument) && other.overlaps(argument));
            if loses_parameter || has_rival || inner.would_hide(source, argument) {
                chosen.push((argument.owner, &argument.name));
            }
        }
        self.expand_arguments(key, &|it| chosen.contains(&(it.owner, &it.name)))
    }

    /// Whether this file, composed as `scene`, says something that may win over an argument which moves into it.
    fn would_hide(&mut self, scene: &Scene, argument: &Argument) -> bool {
        for target in &argument.targets {
            if changes_component(self.schema, &self.written(&scene.address(target.row)), target.component) {
                return true;
            }
        }
        self.has_rival_argument(scene, argument)
    }

    /// Whether this file, composed as `scene`, gives another argument that sets some of the same fields.
    pub(super) fn has_rival_argument(&mut self, scene: &Scene, argument: &Argument) -> bool {
        for target in &argument.targets {
            let address = scene.address(target.row);
            let key = self.place(&address).key;
            let Some(row) = scene.find(Scene::ROOT, key.unwrap_or(".")) else { continue };
            let Some(source) = scene.source_scene(row) else { continue };
            for own in Argument::all_in(&self.entry(key), &source) {
                let own = own.placed_at(row);
                if own.overlaps(argument) && (own.owner, &own.name) != (argument.owner, &argument.name) {
                    return true;
                }
            }
        }
        false
    }

    /// Gives this file's parameters the targets that they reached through those of `source`, the scene of the entity
    /// `at`. A variant also gets the parameters that it inherited. `inner_root` has this file's addresses already.
    pub(super) fn take_over_parameters(&mut self, at: &str, source: &Scene, inner_root: &Value) {
        let declared = &inner_root["params"];
        let passed_on = |target: &Value| {
            let name = target["param"].as_str().filter(|_| target["entity"].as_str().unwrap_or(".") == at)?;
            declared.get(&source.parameter(name).ok()?.name)
        };
        self.change_entry(None, |_, root| {
            let own = root.get_mut("params").and_then(Value::as_object_mut);
            for targets in own.into_iter().flatten().filter_map(|(_, it)| it.get_mut("sets")?.as_array_mut()) {
                for target in std::mem::take(targets) {
                    match passed_on(&target) {
                        Some(inner) => targets.extend(items(&inner["sets"]).map(|it| with_entity(it, at))),
                        None => targets.push(target),
                    }
                }
            }
            if at != "." {
                return;
            }
            for (name, inherited) in members(declared) {
                let own = entry::object(entry::member(root, "params")).entry(name).or_insert(inherited.clone());
                for former in items(&inherited["was"]) {
                    entry::list(own, "was", former.clone());
                }
            }
        });
    }
}

/// A target of the scene that stood at `at`. With no `entity`, it meant that scene's root.
fn with_entity(target: &Value, at: &str) -> Value {
    let mut whole = if at == "." { json!({}) } else { json!({ "entity": at }) };
    entry::object(&mut whole).extend(members(target).map(|(key, value)| (key.clone(), value.clone())));
    whole
}
