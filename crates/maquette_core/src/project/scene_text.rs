//! The one way from a file that can be instanced to the text of its scene.

use std::sync::Arc;

use super::Project;
use crate::{AssetKind, Reference, Report};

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
