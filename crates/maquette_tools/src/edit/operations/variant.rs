//! `variant`: creates a scene that inherits all of this one.

use maquette_core::{
    Reference, Report,
    document::{Document, pretty},
    limits,
};
use serde_json::json;

use crate::edit::{Workspace, vacant};

pub(crate) fn variant(workspace: &mut impl Workspace, scene: &Reference, to: &str) -> Result<(), Report> {
    let to = vacant(workspace, to)?;
    let text = pretty(&json!({ "maquette": limits::FORMAT_VERSION, "instance": scene.as_str() }));
    workspace.create(&to, Document::read(text.as_bytes(), to.as_str())?)
}
