//! What `apply` does about the arguments of the very instance that it applies. A scene cannot give arguments to itself,
//! so they go there as the values that they set. Only a variant can hand them on, to its base.

use maquette_core::{Report, Scene, Target, address, schema::TRANSFORM_PATH};
use serde_json::json;

use crate::edit::{
    Layer, Workspace,
    arguments::{Argument, argument_key, changes_field},
};

/// Turns those arguments into overrides that cannot become arguments of the target's root, and gives the names of the
/// others. `layers` ends with the target.
pub(super) fn expand_own_arguments(
    workspace: &mut impl Workspace,
    layers: &[Layer],
    notes: &mut Report,
) -> Result<Vec<String>, Report> {
    let [outer, .., target] = layers else { return Ok(Vec::new()) };
    let (owner, instanced, written) = workspace.edit(&outer.scene, |edit| {
        let place = edit.place(&target.root);
        let source = edit.source(&edit.entry(place.key));
        let owner = source.as_ref().and_then(|source| source.find(Scene::ROOT, place.inside));
        let owner = owner.filter(|_| address::within(&outer.address, &target.root).is_some());
        let instanced = if place.is_own() { source } else { source.and_then(|source| source.source_scene(owner?)) };
        Ok((owner, instanced, edit.written(&target.root)))
    })?;
    let mut kept = Vec::new();
    if let Some(instanced) = instanced.filter(|_| owner.is_some()) {
        for argument in Argument::all_in(&json!({ "args": written["args"] }), &instanced) {
            if can_be_handed_on(workspace, &layers[1..], &instanced, &argument, &target.root)? {
                kept.push(argument.name);
            }
        }
    }
    workspace.edit(&outer.scene, |edit| {
        let key = edit.place(&target.root).key;
        edit.expand_arguments(key, &|argument| Some(argument.owner) == owner && !kept.contains(&argument.name))?;
        notes.merge(edit.notes_on_copied_assets());
        edit.raise_for_arguments_in([&edit.entry(key)])
    })?;
    Ok(kept)
}

/// Whether an argument for `instanced`, which stands at `root`, would do the same on the root of the last of `layers`.
fn can_be_handed_on(
    workspace: &mut impl Workspace,
    layers: &[Layer],
    instanced: &Scene,
    argument: &Argument,
    root: &str,
) -> Result<bool, Report> {
    let Ok(parameter) = instanced.parameter(&argument.name) else { return Ok(false) };
    // Where one instance stands must not reach the others.
    let transform = instanced.schema().find(TRANSFORM_PATH);
    let is_placement = |it: &Target| root != "." && it.row == Scene::ROOT && Some(it.component) == transform;
    if argument.targets.is_empty() || argument.targets.iter().any(is_placement) {
        return Ok(false);
    }
    for layer in layers {
        let is_in_the_way = workspace.edit(&layer.scene, |edit| {
            let at = address::within(&layer.root, root).unwrap_or(".");
            // In one file, an override wins over an argument.
            for target in &argument.targets {
                let written = edit.written_raised(&address::join(at, &instanced.address(target.row)));
                if changes_field(edit.schema, &written, target) {
                    return Ok(true);
                }
            }
            if at != "." {
                return Ok(false);
            }
            let entry = edit.entry(None);
            let is_inherited = edit.source(&entry).is_some_and(|base| base.parameter(&argument.name).is_ok());
            if !is_inherited || entry["params"].get(&parameter.name).is_some() {
                return Ok(true);
            }
            let (scene, _) = edit.compose_usable()?;
            let name = argument_key(&scene, &entry, &argument.name).unwrap_or(argument.name.clone());
            let here = Argument::all_in(&json!({ "args": { name: argument.value } }), &scene);
            Ok(here.iter().any(|argument| edit.has_rival_argument(&scene, argument)))
        })?;
        if is_in_the_way {
            return Ok(false);
        }
    }
    Ok(true)
}
