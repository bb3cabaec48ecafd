//! Finds the files that have a say in an entity, from the outermost scene inwards.

use maquette_core::{Reference, Report, Scene, address, limits};
use serde::Serialize;

use super::{SceneEdit, Workspace, composed};

/// One of the files that have a say in an entity.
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
    while layers.len() <= limits::INSTANCE_DEPTH as usize {
        let last = &layers[layers.len() - 1];
        let Some(below) = workspace.edit(&last.scene, |edit| layer_below(edit, last))? else { break };
        layers.push(below);
    }
    Ok(layers)
}

fn layer_below(edit: &mut SceneEdit, layer: &Layer) -> Result<Option<Layer>, Report> {
    let place = edit.place(&layer.address);
    let source = edit.source(&edit.entry(place.key));
    let below = |source: &Scene, at: &str, inside: &str| {
        let address = source.address(source.find(Scene::ROOT, inside)?);
        Some(Layer { scene: source.reference().clone(), address, root: address::join(&layer.root, at) })
    };
    // What this file's own `instantiate` field brings comes straight from that field's scene.
    let ends = layer.address.match_indices('/').map(|(end, _)| end).chain([layer.address.len()]);
    let is_field_instance = |at: &&str| at.rsplit('/').next().is_some_and(|key| key.starts_with('@'));
    for instance in ends.map(|end| &layer.address[..end]).filter(is_field_instance) {
        let scene = composed(edit.compose_partial([instance]))?;
        let inherited = source.as_ref().and_then(|it| it.source(it.find(Scene::ROOT, edit.place(instance).inside)?));
        if let Some(row) = scene.find(Scene::ROOT, instance)
            && let Some(own) = scene.source_scene(row)
            && Some(own.reference()) != inherited
        {
            return Ok(below(&own, instance, address::within(instance, &layer.address).unwrap_or(".")));
        }
    }
    Ok(source.and_then(|source| below(&source, place.key.unwrap_or("."), place.inside)))
}
