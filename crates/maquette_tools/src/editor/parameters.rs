//! The part of an explanation that is about an instance: its parameters, their arguments, and who chose its scene.

use maquette_core::{Library, Reference, Report, Row, Scene, schema::TypeRef};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Layer,
    edit::{Workspace, arguments::argument_key, whole_json},
};

/// A parameter of an instance's scene, and the argument that the instance is given for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ExplainedParameter {
    /// Its present name.
    pub name: String,
    /// What it means.
    pub doc: Option<String>,
    /// The outermost argument, as it is written.
    pub argument: Option<Value>,
    /// The file that has that argument.
    pub file: Option<Reference>,
    /// The type of its first target, and the value that the target has in the end. `None` if no target is there.
    #[serde(skip)]
    pub current: Option<(TypeRef, Value)>,
}

/// `written` is what each layer says of the entity at `row`, outermost first.
pub(super) fn explain(
    library: &Library,
    scene: &Scene,
    row: Row,
    written: &[(&Layer, Value)],
) -> Vec<ExplainedParameter> {
    let Some(source) = scene.source_scene(row) else { return Vec::new() };
    let mut explained = Vec::new();
    for parameter in source.parameters() {
        let name = &parameter.name;
        let mut given = None;
        for (depth, (layer, written)) in written.iter().enumerate() {
            // From the file that declares the parameter on, arguments are for another one.
            if depth > 0 && written["params"].get(name).is_some() {
                break;
            }
            if let Some(key) = argument_key(&source, written, name) {
                given = Some((written["args"][key].clone(), layer.scene.clone()));
                break;
            }
        }
        let current = parameter.targets.iter().filter(|it| !scene.is_removed(row + it.row)).find_map(|target| {
            let whole = whole_json(scene, row + target.row, target.component, None)?;
            let ty = scene.schema()[target.component].ty;
            Some((target.ty(), library.field_of(ty, &whole, &target.field().to_string()).ok()?))
        });
        let (argument, file) = given.unzip();
        explained.push(ExplainedParameter { name: name.clone(), doc: parameter.doc.clone(), argument, file, current });
    }
    explained
}

/// The outermost file with an override that names the entity's scene.
pub(super) fn swapped_by(
    workspace: &mut impl Workspace,
    written: &[(&Layer, Value)],
) -> Result<Option<Reference>, Report> {
    let Some((layer, _)) = written.iter().find(|(_, written)| written.get("instance").is_some()) else {
        return Ok(None);
    };
    let is_own = workspace.edit(&layer.scene, |edit| Ok(edit.place(&layer.address).is_own()))?;
    Ok((!is_own).then(|| layer.scene.clone()))
}
