//! `apply`: moves overrides down into a scene that their entity comes from.

use maquette_core::{
    Code, Diagnostic, Reference, Report, Scene, address,
    internal::SceneDiff,
    internal::format::{self, Topic},
    schema::{Role, TRANSFORM_PATH},
    value::{
        default_json,
        json::{Step, Within},
    },
};
use serde_json::{Value, json};

use super::{added_children::AddedChildren, apply_arguments::expand_own_arguments};
use crate::{
    Part,
    edit::{Layer, Refuses, SceneEdit, Workspace, composed, layers},
    entry::{
        self, Home,
        references::{self, ReferenceKind, Replacement},
        selector::{Selector, ValueSelector},
    },
};

/// Overrides by the addresses of their entities.
pub(super) type Changes = Vec<(String, Value)>;

/// Gives the notes.
pub(crate) fn apply(
    workspace: &mut impl Workspace,
    scene: &Reference,
    entity: &str,
    part: &Part,
    to: Option<&str>,
) -> Result<Report, Report> {
    let selector = Selector::of(entity, part)?;
    let layers = layers_down_to(workspace, scene, entity, to)?;
    let depth = layers.len() - 1;
    let target = &layers[depth];
    let mut moving = Vec::new();
    if matches!(selector, Selector::All) {
        moving = workspace.edit(scene, |edit| edit.added_subtrees(entity, target))?;
    }
    let concerned = || [entity].into_iter().chain(moving.iter().map(String::as_str));
    let before = workspace.edit(scene, |edit| composed(edit.compose_partial_in_order(concerned())))?;
    let mut notes = Report::default();
    let mut arguments = Vec::new();
    if matches!(selector, Selector::All) {
        arguments = expand_own_arguments(workspace, &layers, &mut notes)?;
    }
    let children = AddedChildren::take(workspace, &layers, &moving)?;
    let (changes, steps) = workspace.edit(scene, |edit| match selector.with_field() {
        Some(selector) => pick_part(edit, entity, selector),
        None => Ok((take(edit, entity, selector, target, &arguments), Vec::new())),
    })?;
    if changes.is_empty() && moving.is_empty() {
        if let Some(refusal) = workspace.edit(scene, |edit| Ok(edit.refusal_for_argument(entity, part)))? {
            return Err(refusal);
        }
        return Err(Report::invalid_call(
            format!("this file has no such override of `{entity}`"),
            "`maquette explain` shows where its values come from",
        ));
    }
    let was_version_1 = workspace.edit(scene, |edit| Ok(edit.home().is_version_1))?;
    workspace.edit(&target.scene, |edit| {
        let changes = translate_overrides(raised_home(edit, scene), &before, &changes, target)?;
        refuse_unknown_between_versions(edit, &changes, was_version_1)?;
        refuse_what_only_a_swap_brings(edit, &changes)?;
        let mut addresses: Vec<String> = changes.iter().map(|(address, _)| address.clone()).collect();
        addresses.extend(children.keys());
        let addresses: Vec<&str> = addresses.iter().map(String::as_str).collect();
        edit.validated(&addresses, Refuses::Errors, |edit| {
            children.put_into(edit, scene, target)?;
            edit.merge_overrides(changes).map_err(|failed| explain_orphans(failed, entity, &layers[1..]))
        })?;
        notes.merge(edit.notes_on_copied_assets());
        Ok(())
    })?;
    // A scene in between would hide the change. Each needs to know what lies below it by now, so this goes outwards.
    for layer in layers[1..depth].iter().rev() {
        workspace.edit(&layer.scene, |edit| {
            for (address, changes) in translate_overrides(raised_home(edit, scene), &before, &changes, layer)? {
                uncover(edit, &address, &changes)?;
            }
            Ok(())
        })?;
    }
    if let Some(selector) = selector.with_field() {
        workspace.edit(scene, |edit| {
            edit.take_parts(entity, selector, std::slice::from_ref(&steps))?;
            refuse_rest(edit, entity, selector, &steps)
        })?;
    }
    workspace.edit(scene, |edit| {
        let is_inside =
            |at: &str| address::within(&target.root, at).is_some() && edit.place(at).key == edit.place(entity).key;
        match SceneDiff::between(&before, &composed(edit.compose_partial_in_order([entity]))?)
            .first_difference(is_inside)
        {
            Some(changed) => Err(Report::invalid_call(
                format!("applied to `{}`, this would change `{changed}`", target.scene),
                if depth > 1 {
                    "apply it to a nearer scene, or apply what it builds on first"
                } else if matches!(selector, Selector::All) {
                    "apply its parts one by one, or write its arguments as overrides first"
                } else {
                    "it builds on something else in this file, such as an argument: apply the whole instance, with no part"
                },
            )),
            None => Ok(notes),
        }
    })
}

/// The layers of an entity, from `scene` to the one that `apply` writes to.
pub(crate) fn layers_down_to(
    workspace: &mut impl Workspace,
    scene: &Reference,
    entity: &str,
    to: Option<&str>,
) -> Result<Vec<Layer>, Report> {
    let to = to.map(|to| workspace.current_library().find(to)).transpose()?;
    let mut layers = layers(workspace, scene, entity)?;
    layers.truncate(depth_of(&layers, entity, to.as_ref())? + 1);
    Ok(layers)
}

/// Merging knows neither the file that lacks an item, nor that a scene in between may add it. `sources` ends with the
/// target.
fn explain_orphans(failed: Report, entity: &str, sources: &[Layer]) -> Report {
    let Some((target, between)) = sources.split_last() else { return failed };
    let names: Vec<String> = between.iter().map(|layer| format!("`{}`", layer.scene)).collect();
    let hint = match &*names {
        [] => "if an argument adds the item, apply the whole instance; or else use `drop_orphans` first".into(),
        _ => format!("if {} adds the item, apply this there, or apply the item from there first", names.join(" or ")),
    };
    let mut report = Report::default();
    for problem in failed.diagnostics() {
        if problem.code == Code::Orphan {
            let message = format!("this cannot be applied to `{}`, where {}", target.scene, problem.problem());
            report.push(Diagnostic::error(Code::Orphan, message).hint(hint.clone()).at_entity(entity));
        } else {
            report.push(problem.clone());
        }
    }
    report
}

fn refuse_unknown_between_versions(edit: &SceneEdit, changes: &Changes, was_version_1: bool) -> Result<(), Report> {
    let unknown = changes.iter().find_map(|(_, written)| entry::versions::unknown_with_parts(edit.schema, written));
    match unknown.filter(|_| was_version_1 != edit.home().is_version_1) {
        Some(name) => Err(Report::invalid_call(
            format!(
                "the type `{name}` is unknown, so its value cannot be respelled for the version of `{}`",
                edit.scene
            ),
            "export the game's types to a types file in the project, or apply the other parts one by one",
        )),
        None => Ok(()),
    }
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

/// What the file says of one part of a value, and the way to that part.
fn pick_part(edit: &mut SceneEdit, entity: &str, selector: ValueSelector) -> Result<(Changes, Vec<Step>), Report> {
    let subject = edit.subject(entity, selector)?;
    let layering = edit.layering();
    let steps = layering.steps(subject.ty, &subject.whole, &subject.names);
    let inherited = edit.inherited(entity, selector)?;
    let section = if inherited.is_some() && selector.role == Role::Component { "patch" } else { selector.role.key() };
    let below = inherited.or_else(|| default_json(edit.schema, subject.ty));
    let picked = subject.written.map(|written| layering.pick(subject.ty, &written, &steps, below.as_ref()));
    let Some(mut picked) = picked.transpose()?.flatten() else { return Ok((Changes::new(), steps)) };
    if let Some(target) = selector.target {
        picked = json!({ target: picked });
    }
    Ok((vec![(entity.into(), json!({ section: { selector.name: picked } }))], steps))
}

/// Fails if the file still writes a part of a keyed item, and so would not follow the scene that it was applied to.
fn refuse_rest(edit: &mut SceneEdit, entity: &str, selector: ValueSelector, steps: &[Step]) -> Result<(), Report> {
    let subject = edit.subject(entity, selector)?;
    // A position has passed to another item by now.
    let is_by_key = steps.iter().any(|step| step.within == Within::Keys)
        && steps.iter().all(|step| !matches!(step.within, Within::List { .. }));
    if is_by_key && subject.written.is_some_and(|it| edit.layering().written_at(subject.ty, &it, steps).is_some()) {
        let path = format!("{}.{}", selector.name, selector.field);
        return Err(Report::invalid_call(
            format!("`{path}` would stay overridden, since this file writes its item whole to give it another place"),
            "apply the whole item, or the whole list",
        ));
    }
    Ok(())
}

/// Takes out of a file whatever would hide `changes` to an entity, which stand in a scene below it.
fn uncover(edit: &mut SceneEdit, address: &str, changes: &Value) -> Result<(), Report> {
    let schema = edit.schema;
    edit.change(address, |schema, written| {
        entry::take_all(written, format::about(&[Topic::Placement]).filter(|key| changes.get(key).is_some()));
        if changes.get("instance").is_some() {
            entry::take(written, "instance");
        }
        if let Some(arguments) = written.get_mut("args") {
            entry::take_all(arguments, entry::members(&changes["args"]).map(|(name, _)| &**name));
        }
        for item in entry::items(&changes["remove"]) {
            entry::unwrite(schema, written, entry::removal(item.as_str().unwrap_or_default()));
        }
    });
    for (name, change) in format::sections().flat_map(|section| entry::members(&changes[section])) {
        let Some(definition) = schema.find(name).map(|definition| &schema[definition]) else { continue };
        let values = match definition.role {
            Role::Relation => entry::members(change).map(|(target, data)| (Some(target.as_str()), data)).collect(),
            _ => vec![(None, change)],
        };
        for (target, value) in values {
            let selector = ValueSelector { name, role: definition.role, target, field: "" };
            edit.take_parts(address, selector, &edit.layering().paths(definition.ty, value))?;
        }
    }
    Ok(())
}

/// Takes the overrides out of the file, and gives them. Of the arguments for the target's root, it takes `arguments`.
fn take(edit: &mut SceneEdit, entity: &str, selector: Selector, target: &Layer, arguments: &[String]) -> Changes {
    let schema = edit.schema;
    let is_all = matches!(selector, Selector::All);
    let overrides = if is_all { edit.overrides_within(entity) } else { vec![(entity.into(), edit.written(entity))] };
    let mut changes = Changes::new();
    for (at, mut written) in overrides.into_iter().filter(|(at, _)| address::within(&target.root, at).is_some()) {
        edit.raise_written(&mut written);
        let mut picked = selector.pick(schema, &written);
        if at == target.root {
            // Where this one instance stands, whether it exists and what it is of must not reach the source's other instances.
            entry::take_all(&mut picked, format::about(&[Topic::Placement, Topic::Existence, Topic::Source]));
            entry::take(&mut picked, "args");
            for (name, value) in entry::members(&written["args"]).filter(|(name, _)| arguments.contains(name)) {
                entry::member(&mut picked, "args")[name] = value.clone();
            }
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

/// The file that changes come from, once their values are in the present version.
fn raised_home<'a>(edit: &SceneEdit<'a>, file: &'a Reference) -> Home<'a> {
    Home { library: edit.library, file, is_version_1: false }
}

/// Like [`translate`], for overrides of the entities of `scene`. An override does not say whose parameters its arguments
/// are for, so it is lent an `instance` meanwhile.
fn translate_overrides(from: Home, scene: &Scene, changes: &Changes, layer: &Layer) -> Result<Changes, Report> {
    let mut translated = Changes::new();
    for (at, mut written) in changes.iter().cloned() {
        let is_lent = written.get("args").is_some() && written.get("instance").is_none();
        if is_lent && let Some(source) = scene.find(Scene::ROOT, &at).and_then(|row| scene.source(row)) {
            written["instance"] = source.as_str().into();
        }
        for (at, mut written) in translate(from, &vec![(at, written)], layer)? {
            if is_lent {
                entry::take(&mut written, "instance");
            }
            translated.push((at, written));
        }
    }
    Ok(translated)
}

/// The changes with their addresses and references as a layer's file would write them.
pub(super) fn translate(from: Home, changes: &Changes, layer: &Layer) -> Result<Changes, Report> {
    let home = Home { file: &layer.scene, ..from };
    let mut outside = None;
    let mut translated = Changes::new();
    for (at, mut written) in changes.iter().cloned() {
        references::rebase_references(from, &mut written, &layer.scene);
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
