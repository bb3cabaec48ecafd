//! The one way from a file that can be instanced to the text of its scene.

use std::sync::Arc;

use super::Project;
use crate::{AssetKind, Code, Diagnostic, Reference, Report, pack};

impl Project {
    /// The text that a scene is read from: the bytes of its file, or else what is
    /// [generated](AssetKind::has_generated_text) from them. A pack has no text of what it
    /// [holds composed](AssetKind::is_scene_only), and gives that binary form.
    pub fn scene_text(&self, scene: &Reference) -> Result<Arc<Vec<u8>>, Report> {
        use AssetKind::*;
        let stored = || self.read(&self.path_of(scene)?);
        if self.is_pack() && scene.is_scene_only() {
            return stored();
        }
        match AssetKind::of_file(scene.path()) {
            Some(Model) => Ok(Arc::new(self.model_text(scene)?.into_bytes())),
            Some(Scene | Mesh | Clip | Image | Material | Audio | Font | Data | Any) | None => stored(),
        }
    }

    /// Like [`scene_text`](Self::scene_text), but text also in a pack.
    pub(crate) fn layer_text(&self, scene: &Reference) -> Result<Arc<Vec<u8>>, Report> {
        let stored = self.scene_text(scene)?;
        if !stored.starts_with(pack::SCENE_MAGIC) {
            return Ok(stored);
        }
        self.read(&format!("{}{}", self.path_of(scene)?, pack::TEXT_SUFFIX)).map_err(|unread| {
            if !unread.has(Code::NotFound) {
                return unread;
            }
            let message = format!("this pack is too old for a swap inside `{scene}`");
            Diagnostic::error(Code::StalePack, message).hint("pack the project again").into()
        })
    }

    fn model_text(&self, scene: &Reference) -> Result<String, Report> {
        let scale = self.catalog()?.at(scene.with_part(None).as_str()).and_then(|record| record.scale);
        let model = self.model(scene)?;
        let mut missing = Report::default();
        for file in model.files(self) {
            if let Err(not_found) = file {
                missing.push(*not_found);
            }
        }
        Ok(missing.into_result(model)?.scene_text(scene, scale.unwrap_or(1.0)))
    }
}
