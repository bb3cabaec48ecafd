//! The files around the one that is edited, for the operations that change or create several.

use maquette_core::{Code, Diagnostic, Library, Reference, Report, document::Document};

use super::SceneEdit;

/// A project's scenes, open for editing. Whatever is changed through it belongs to the operation in hand.
pub(crate) trait Workspace {
    /// The project with all changes so far.
    fn current_library(&mut self) -> &Library;

    /// Works on one scene's file. Generated text, such as a model's, can be read so, but a change to it is refused.
    fn edit<T>(
        &mut self,
        scene: &Reference,
        work: impl FnOnce(&mut SceneEdit) -> Result<T, Report>,
    ) -> Result<T, Report>;

    /// Gives a scene a new file.
    fn create(&mut self, scene: &Reference, document: Document) -> Result<(), Report>;
}

/// Checks that a scene can be created under a name.
pub(crate) fn vacant(workspace: &mut impl Workspace, written: &str) -> Result<Reference, Report> {
    let scene = Reference::parse(written, None)?;
    if !scene.is_scene_file() {
        let wrong = Diagnostic::error(Code::InvalidReference, format!("`{scene}` cannot be the name of a scene"));
        return Err(wrong.hint("end it in `.scene.json`").into());
    }
    if workspace.current_library().project().find(&scene).is_ok() {
        let exists = Diagnostic::error(Code::Exists, format!("`{scene}` exists already"));
        return Err(exists.hint("choose another name").into());
    }
    Ok(scene)
}
