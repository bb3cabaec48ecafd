//! What only the composed scene can tell of a file's text, such as the types of its arguments.

use std::cell::OnceCell;

use maquette_core::{Library, Parameter, Reference, Scene, document::Document, schema::TypeRef};

/// A document that is composed when that is first needed, in spite of its errors.
pub(crate) struct ComposedDocument<'a> {
    library: &'a Library,
    file: &'a Reference,
    document: &'a Document,
    scene: OnceCell<Option<Scene>>,
}

impl<'a> ComposedDocument<'a> {
    pub fn new(library: &'a Library, file: &'a Reference, document: &'a Document) -> Self {
        Self { library, file, document, scene: OnceCell::new() }
    }

    pub fn scene(&self) -> Option<&Scene> {
        self.scene.get_or_init(|| self.library.compose_lenient(self.file, Some(self.document.bytes())).scene).as_ref()
    }

    /// The parameter that an argument of the instance at `address` means.
    pub fn parameter(&self, address: &str, name: &str) -> Option<Parameter> {
        let scene = self.scene()?;
        scene.source_scene(scene.find_even_removed(address)?)?.parameter(name).ok().cloned()
    }

    /// The types that such an argument is read by. Empty if it reaches nothing.
    pub fn argument_types(&self, address: &str, name: &str) -> Vec<TypeRef> {
        let mut types = Vec::new();
        for target in self.parameter(address, name).into_iter().flat_map(|parameter| parameter.targets) {
            if !types.contains(&target.ty()) {
                types.push(target.ty());
            }
        }
        types
    }
}
