//! One value cannot both name an asset's file and patch it, so merging the two makes a copy. This warns of that.

use maquette_core::{Code, Diagnostic, Reference, Report, value::json::Layering};

use super::SceneEdit;

impl SceneEdit<'_> {
    /// Keeps the copies that `layering` has just made for an entity.
    pub(super) fn record_copied_assets(&self, layering: &Layering, address: &str) {
        let copied = layering.take_copied_assets().into_iter().map(|asset| (address.to_owned(), asset));
        self.copied_assets.borrow_mut().extend(copied);
    }

    /// A warning for each copy since the last call.
    pub(crate) fn notes_on_copied_assets(&self) -> Report {
        let mut notes = Report::default();
        for (address, written) in self.copied_assets.take() {
            let asset = Reference::parse(&written, Some(self.scene)).map_or(written, |asset| asset.to_string());
            let problem = format!("`{}` cannot both name `{asset}` and patch it in one value", self.scene);
            notes.push(
                Diagnostic::warning(Code::InvalidValue, problem)
                    .with_consequence("the asset is now this file's own copy, and no longer follows its source")
                    .hint(format!("to go on sharing it, name `{asset}` again and make the change in that file"))
                    .at_entity(&address),
            );
        }
        notes
    }
}
