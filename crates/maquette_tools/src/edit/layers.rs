//! Finds the files that have a say in an entity, from the outermost scene inwards.

use maquette_core::{Reference, Report, Scene, address, limits};
use serde::Serialize;

use super::{SceneEdit, Workspace, composed};

/// One of the files that have a say in an entity, with the entity's address there. It holds none of the file's content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Layer {
    /// The file.
    pub scene: Reference,
    /// The entity's address in it.
    pub address: String,
    /// The address of that file's root, in the outermost scene.
    pub root: String,
}

/// The layers of an entity, the first of which is `scene` itself.
pub(crate) fn layers(workspace: &mut impl Workspace, scene: &Reference, entity: &str) -> Result<Vec<Layer>, Report> {
    let mut layers = vec![Layer { scene: scene.clone(), address: entity.into(), root: ".".into() }];
    let mut inherited = None;
    while layers.len() <= limits::INSTANCE_DEPTH as usize {
        let last = &layers[layers.len() - 1];
        let below = workspace.edit(&last.scene, |edit| layer_below(edit, last, inherited.as_ref()))?;
        let Some((below, scene)) = below else { break };
        layers.push(below);
        inherited = Some(scene);
    }
    Ok(layers)
}

/// The same entity in the scene that `layer` inherits it from, and that scene. `None` if it starts in `layer`.
/// `swapped` is the layer's scene with the swaps of the files around it, if there are such files.
fn layer_below(edit: &mut SceneEdit, layer: &Layer, swapped: Option<&Scene>) -> Result<Option<(Layer, Scene)>, Report> {
    let place = edit.place(&layer.address);
    let swapped = swapped.filter(|scene| scene.swaps().len() > 0);
    let source = match swapped {
        Some(scene) => scene.find(Scene::ROOT, place.key.unwrap_or(".")).and_then(|row| scene.source_scene(row)),
        None => edit.source(&edit.entry(place.key)),
    };
    // If this file sets an `instantiate` field, the entities that it brings come from the field's scene, and the entry's
    // source has no say in them.
    for instance in field_instances_along(&layer.address) {
        let scene = match swapped {
            Some(scene) => scene.clone(),
            None => composed(edit.compose_partial([instance]))?,
        };
        let Some(row) = scene.find(Scene::ROOT, instance) else { continue };
        let Some(brought) = scene.source_scene(row) else { continue };
        let mut inherited = None;
        if let Some(source) = &source
            && let Some(row) = source.find(Scene::ROOT, edit.place(instance).inside)
        {
            inherited = source.source(row);
        }
        if inherited != Some(brought.reference()) {
            let inside = address::within(instance, &layer.address).unwrap_or(".");
            return Ok(layer_in(&brought, address::join(&layer.root, instance), inside));
        }
    }
    let Some(source) = source else { return Ok(None) };
    Ok(layer_in(&source, address::join(&layer.root, place.key.unwrap_or(".")), place.inside))
}

/// The layer of the entity at `inside` in `source`, whose root has the address `root` in the outermost scene.
fn layer_in(source: &Scene, root: String, inside: &str) -> Option<(Layer, Scene)> {
    let address = source.address(source.find(Scene::ROOT, inside)?);
    Some((Layer { scene: source.reference().clone(), address, root }, source.clone()))
}

/// The addresses of the field instances that an address passes through, outermost first. Their keys start with `@`.
fn field_instances_along(address: &str) -> Vec<&str> {
    let mut instances = Vec::new();
    let mut start = 0;
    for key in address.split('/') {
        let end = start + key.len();
        if key.starts_with('@') {
            instances.push(&address[..end]);
        }
        start = end + 1;
    }
    instances
}
