//! The open files: opening, creating and saving them, and showing their unsaved changes to the library.

use std::sync::Arc;

use maquette_core::{Library, Reference, Report, Stamp, document::Document};

use super::Editor;
use crate::{
    batch::{FileChange, write_unless_changed},
    edit::{SceneEdit, Workspace},
};

/// A file's content. `None` stands for no file.
pub(super) type Bytes = Option<Arc<Vec<u8>>>;

pub(super) struct OpenFile {
    pub path: String,
    pub document: Document,
    /// Whether the file is to exist. One whose creation is undone stays open, for redo.
    pub exists: bool,
    /// What the file held when it was read or last saved.
    pub saved: Bytes,
    /// The state of the file when it was last compared with `saved`.
    pub stamp: Stamp,
    pub may_be_unsaved: bool,
    /// Whether the library has yet to see the latest change.
    pub library_is_behind: bool,
}

impl OpenFile {
    fn new(path: String, document: Document, saved: Bytes) -> Self {
        Self {
            path,
            document,
            exists: saved.is_some(),
            saved,
            stamp: Stamp::default(),
            may_be_unsaved: false,
            library_is_behind: false,
        }
    }

    pub fn mark_changed(&mut self) {
        self.may_be_unsaved = true;
        self.library_is_behind = true;
    }

    pub fn bytes(&self) -> Bytes {
        self.exists.then(|| Arc::new(self.document.bytes()))
    }

    pub fn is_unsaved(&self) -> bool {
        self.may_be_unsaved && self.bytes() != self.saved
    }
}

impl Editor {
    /// The project as it is with the unsaved changes.
    pub fn library(&mut self) -> &Library {
        self.show_all_but(None);
        &self.library
    }

    /// A scene file's text, with the unsaved changes.
    pub fn document(&mut self, scene: &Reference) -> Result<&Document, Report> {
        Ok(&self.file(scene)?.document)
    }

    /// The scenes that differ from their files.
    pub fn unsaved(&self) -> Vec<Reference> {
        self.files.iter().filter(|(_, file)| file.is_unsaved()).map(|(scene, _)| scene.clone()).collect()
    }

    /// Writes every changed file, or none. Refuses if one has changed on disk since it was read.
    /// Gives their paths from the project.
    pub fn save(&mut self) -> Result<Vec<String>, Report> {
        let mut changes = Vec::new();
        for file in self.files.values().filter(|file| file.may_be_unsaved) {
            let new = file.bytes();
            if new != file.saved {
                changes.push(FileChange { path: file.path.clone(), old: file.saved.clone(), new });
            }
        }
        if let Err(report) = write_unless_changed(&*self.overlay.below, &changes) {
            // A change on disk may have kept its stamp, so the next `follow_disk` must compare every file.
            for file in self.files.values_mut() {
                file.stamp = Stamp::default();
            }
            return Err(report);
        }
        for file in self.files.values_mut() {
            if let Some(written) = changes.iter().find(|written| written.path == file.path) {
                file.saved.clone_from(&written.new);
            }
            file.may_be_unsaved = false;
        }
        Ok(changes.into_iter().map(|file| file.path).collect())
    }

    /// A scene's file, which is opened if need be.
    pub(super) fn file(&mut self, scene: &Reference) -> Result<&mut OpenFile, Report> {
        if !self.files.get(scene).is_some_and(|file| file.exists) {
            self.library().find(scene.as_str())?;
            // An open document is saved over its file, which would destroy a model.
            if scene.has_generated_text() {
                return Err(not_editable(scene));
            }
            let path = self.library.project().path_of(scene)?;
            let bytes = self.library.project().read(&path)?;
            let document = Document::read(&bytes, &path)?;
            self.files.insert(scene.clone(), OpenFile::new(path, document, Some(bytes)));
        }
        Ok(self.files.get_mut(scene).expect("it has just been opened"))
    }

    /// Lets `work` read a scene whose text is generated. The document is not kept, so no save or undo can reach the file.
    fn read_generated<T>(
        &mut self,
        scene: &Reference,
        work: impl FnOnce(&mut SceneEdit) -> Result<T, Report>,
    ) -> Result<T, Report> {
        let library = self.library();
        library.find(scene.as_str())?;
        let project = library.project();
        let mut document = Document::read(&project.scene_text(scene)?, &project.path_of(scene)?)?;
        let changes = document.change_count();
        let outcome = work(&mut SceneEdit::new(library, scene, &mut document));
        if document.change_count() != changes {
            return Err(not_editable(scene));
        }
        outcome
    }

    /// Shows the library the changes to all files but the one that is being edited. Writing that one out after each
    /// operation would make an edit's cost grow with the file.
    fn show_all_but(&mut self, edited: Option<&Reference>) {
        let mut shown = Vec::new();
        for (scene, file) in &mut self.files {
            if file.library_is_behind && Some(scene) != edited {
                self.overlay.unsaved.insert(&file.path, if file.exists { file.document.bytes() } else { Vec::new() });
                file.library_is_behind = false;
                shown.push(scene.clone());
            }
        }
        if !shown.is_empty() {
            self.library.forget(shown);
        }
    }
}

fn not_editable(scene: &Reference) -> Report {
    Report::invalid_call(
        format!("`{scene}` is no scene file, so it has no text to change"),
        "override its entities in an instance or a variant",
    )
}

impl Workspace for Editor {
    fn current_library(&mut self) -> &Library {
        self.library()
    }

    fn edit<T>(
        &mut self,
        scene: &Reference,
        work: impl FnOnce(&mut SceneEdit) -> Result<T, Report>,
    ) -> Result<T, Report> {
        if scene.has_generated_text() {
            return self.read_generated(scene, work);
        }
        self.file(scene)?;
        self.show_all_but(Some(scene));
        self.touched.entry(scene.clone()).or_insert(true);
        let file = self.files.get_mut(scene).expect("it has just been opened");
        let changes = file.document.change_count();
        let outcome = work(&mut SceneEdit::new(&self.library, scene, &mut file.document));
        if file.document.change_count() != changes {
            file.mark_changed();
        }
        outcome
    }

    fn create(&mut self, scene: &Reference, document: Document) -> Result<(), Report> {
        let path = self.library.project().path_of(scene)?;
        self.touched.entry(scene.clone()).or_insert(false);
        let file = self.files.entry(scene.clone()).or_insert_with(|| OpenFile::new(path, Document::default(), None));
        file.document.replace(document);
        file.exists = true;
        file.mark_changed();
        Ok(())
    }
}
