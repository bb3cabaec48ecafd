//! `apply`: moves overrides down into a scene that their entity comes from.

use maquette_core::{
    Reference, Report, Scene, address,
    internal::SceneDiff,
    internal::format::{self, Topic},
    schema::TRANSFORM_PATH,
};
use serde_json::Value;

use crate::{
    Part,
    edit::{Layer, Refuses, SceneEdit, Workspace, composed, layers},
    entry::{
        self, Home,
        references::{self, ReferenceKind, Replacement},
        selector::{self, Selector},
    },
};

/// Overrides by the addresses of their entities.
type Changes = Vec<(String, Value)>;

pub(crate) fn apply(
    workspace: &mut impl Workspace,
    scene: &Reference,
    entity: &str,
    part: &Part,
    to: Option<&str>,
) -> Result<(), Report> {
    let selector = Selector::of(entity, part)?;
    let to = to.map(|to| workspace.current_library().find(to)).transpose()?;
    let layers = layers(workspace, scene, entity)?;
    let depth = depth_of(&layers, entity, to.as_ref())?;
    let target = &layers[depth];
    let before = workspace.edit(scene, |edit| composed(edit.compose_partial([entity])))?;
    if matches!(selector, Selector::All) {
        workspace.edit(scene, |edit| expand_own_arguments(edit, entity, target))?;
    }
    let changes = workspace.edit(scene, |edit| Ok(take(edit, entity, selector, target)))?;
    if changes.is_empty() {
        return Err(Report::invalid_call(
            format!("this file has no such override of `{entity}`"),
            "`maquette explain` shows where its values come from",
        ));
    }
    for layer in &layers[1..=depth] {
        workspace.edit(&layer.scene, |edit| {
            let changes = translate(edit, &changes, scene, layer)?;
            if layer != target {
                // A scene in between would hide the change.
                edit.change_each(changes, |edit, written, _, changes| {
                    selector::subtract(edit.schema, written, &changes)
                });
                return Ok(());
            }
            let addresses: Vec<String> = changes.iter().map(|(address, _)| address.clone()).collect();
            let addresses: Vec<&str> = addresses.iter().map(String::as_str).collect();
            refuse_what_only_a_swap_brings(edit, &changes)?;
            edit.validated(&addresses, Refuses::Errors, |edit| edit.merge_overrides(changes))
        })?;
    }
    workspace.edit(scene, |edit| {
        let is_inside =
            |at: &str| address::within(&target.root, at).is_some() && edit.place(at).key == edit.place(entity).key;
        match SceneDiff::between(&before, &composed(edit.compose_partial([entity]))?).first_difference(is_inside) {
            Some(changed) => Err(Report::invalid_call(
                format!("applied to `{}`, this would change `{changed}`", target.scene),
                "apply it to a nearer scene, or apply what it builds on first",
            )),
            None => Ok(()),
        }
    })
}

/// An override of such an entity would be an orphan in the scene that it is applied to.
fn refuse_what_only_a_swap_brings(edit: &SceneEdit, changes: &Changes) -> Result<(), Report> {
    let scene = composed(edit.compose_partial(changes.iter().map(|(at, _)| &**at)))?;
    let is_swapped = |at: &str| {
        changes.iter().any(|(outer, written)| written.get("instance").is_some() && address::within(outer, at).is_some())
    };
    let is_missing = |at: &str| !at.contains('@') && scene.find(Scene::ROOT, at).is_none() && !is_swapped(at);
    match changes.iter().find(|(at, _)| is_missing(at)) {
        Some((at, _)) => Err(Report::invalid_call(
            format!("`{}` has no entity `{at}`", edit.scene),
            "apply the swap that brings it first, or apply this to the scene that it comes from",
        )),
        None => Ok(()),
    }
}

/// The position among an entity's layers of the scene `to`, or else of the nearest one.
fn depth_of(layers: &[Layer], entity: &str, to: Option<&Reference>) -> Result<usize, Report> {
    let sources = &layers[1..];
    if sources.is_empty() {
        return Err(Report::invalid_call(
            format!("`{entity}` comes from no other scene"),
            "name an instance, or an entity inside one",
        ));
    }
    match sources.iter().position(|layer| to.is_none_or(|to| layer.scene == *to)) {
        Some(position) => Ok(position + 1),
        None => {
            let names: Vec<String> = sources.iter().map(|layer| format!("`{}`", layer.scene)).collect();
            Err(Report::invalid_call(
                format!("`{entity}` does not come from that scene"),
                format!("it comes from {}", names.join(", ")),
            ))
        }
    }
}

/// A scene cannot give arguments to itself, so those for the target's parameters go there as the values that they set.
fn expand_own_arguments(edit: &mut SceneEdit, entity: &str, target: &Layer) -> Result<(), Report> {
    let place = edit.place(&target.root);
    let owner = edit.source(&edit.entry(place.key)).and_then(|source| source.find(Scene::ROOT, place.inside));
    let is_applied = address::within(entity, &target.root).is_some();
    edit.expand_arguments(place.key, &|argument| is_applied && Some(argument.owner) == owner)
}

/// Takes the overrides out of the file, and gives them.
fn take(edit: &mut SceneEdit, entity: &str, selector: Selector, target: &Layer) -> Changes {
    let schema = edit.schema;
    let is_all = matches!(selector, Selector::All);
    let overrides = if is_all { edit.overrides_within(entity) } else { vec![(entity.into(), edit.written(entity))] };
    let mut changes = Changes::new();
    for (at, written) in overrides.into_iter().filter(|(at, _)| address::within(&target.root, at).is_some()) {
        let mut picked = selector.pick(schema, &written);
        if at == target.root {
            // Where this one instance stands, whether it exists and what it is of must not reach the source's other instances.
            entry::take_all(&mut picked, format::about(&[Topic::Placement, Topic::Existence, Topic::Source]));
            if is_all && at != "." {
                for section in format::component_sections() {
                    entry::take_value(schema, &mut picked, section, TRANSFORM_PATH);
                }
            }
            entry::tidy(&mut picked, &Value::Null);
        }
        if entry::members(&picked).next().is_some() {
            changes.push((at, picked));
        }
    }
    edit.change_each(changes.iter().map(|(at, picked)| (at, picked)), |_, written, _, picked| {
        if !is_all {
            return selector.take_from(schema, written);
        }
        for (key, value) in entry::members(picked) {
            if let Some(Value::Object(section)) = written.get_mut(key) {
                section.retain(|name, _| value.get(name).is_none());
            } else {
                entry::take(written, key);
            }
        }
    });
    changes
}

/// The changes with their addresses and references as a layer's file would write them.
fn translate(edit: &SceneEdit, changes: &Changes, from: &Reference, layer: &Layer) -> Result<Changes, Report> {
    let home = edit.home();
    let mut outside = None;
    let mut translated = Changes::new();
    for (at, mut written) in changes.iter().cloned() {
        references::rebase_references(Home { file: from, ..home }, &mut written, &layer.scene);
        references::rewrite(home, &mut written, &mut |kind, at| match address::within(&layer.root, at) {
            _ if kind == ReferenceKind::Asset => Replacement::Keep,
            Some(inner) => Replacement::With(inner.into()),
            None => {
                outside = Some(at.to_owned());
                Replacement::Keep
            }
        });
        if let Some(inner) = address::within(&layer.root, &at) {
            translated.push((inner.to_owned(), written));
        }
    }
    match outside {
        Some(at) => Err(Report::invalid_call(
            format!("the override points at `{at}`, which `{}` does not have", layer.scene),
            "apply the other parts one by one",
        )),
        None => Ok(translated),
    }
}
