//! What a library knows of assets other than scenes, and of the references between all of them.

use serde_json::Value;

use super::{Library, binary};
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Reference, Report, json,
    schema::{DefinitionRef, Role},
    value::{self, EntityWord},
};

impl Library {
    /// The files that a scene, a data asset or a model refers to itself. What cannot be found is left out. In a file
    /// with errors, such as an unknown component, any text that names an asset counts.
    pub fn references(&self, asset: &Reference) -> Result<Vec<Reference>, Report> {
        let project = &self.project;
        let mut files = match asset.kind() {
            Some(AssetKind::Model) => project.model(asset)?.files(project).into_iter().flatten().collect(),
            _ if asset.is_scene_only() || asset.as_str().ends_with(DATA_EXTENSION) => {
                let file = self.file(asset);
                let mut files = file.read(self).assets.clone();
                if file.read(self).problems.has_errors() {
                    let content = json::read(&file.bytes(self)?, &project.path_of(asset)?)?;
                    files.extend(self.assets_named_in(content, asset));
                }
                files
            }
            _ => Vec::new(),
        };
        for file in &mut files {
            *file = file.with_part(None);
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// Each text in `content` that names an asset, counted from the file `from`.
    fn assets_named_in(&self, content: Value, from: &Reference) -> Vec<Reference> {
        let mut assets = Vec::new();
        let mut open = vec![content];
        while let Some(value) = open.pop() {
            match value {
                // A path has a dot, and an ID a hyphen.
                Value::String(text) if text.contains(['.', '-']) => {
                    if let Ok(asset) = self.project.resolve(&text, Some(from)) {
                        assets.push(asset);
                    }
                }
                Value::Array(items) => open.extend(items),
                Value::Object(members) => open.extend(members.into_values()),
                _ => {}
            }
        }
        assets
    }

    /// The type and the whole [packed](crate::value) value of a data asset, from the bytes of its file. Relative
    /// references count from `asset`.
    pub fn data_asset(&self, asset: Option<&Reference>, bytes: &[u8]) -> Result<(DefinitionRef, Vec<u8>), Report> {
        let file = json::read(bytes, asset.map_or("", Reference::as_str))?;
        let name = file["type"].as_str().unwrap_or_default();
        let of = self
            .schema
            .usable(name, &[Role::Asset])
            .ok_or_else(|| self.schema.explain_unusable(name, &[Role::Asset]))?;
        let ty = self.schema[of].ty;
        let mut whole = Vec::new();
        let mut is_whole = true;
        let written = self.encode_value(ty, &file["value"], asset, &mut |_| Some(EntityWord::Unset.encode()))?;
        value::complete(&self.schema, ty, self.schema[ty].default_value(), &written, &mut whole);
        value::visit(&self.schema, ty, &whole, |leaf, _| is_whole &= !matches!(leaf, value::Leaf::Gap));
        if !is_whole {
            let message = format!("this `{name}` leaves out a field with no default");
            return Err(Diagnostic::error(Code::InvalidValue, message).hint("set it").into());
        }
        Ok((of, whole))
    }

    /// A scene composed and in binary form, as a pack holds it.
    #[doc(hidden)]
    pub fn encode(&self, scene: &Reference) -> Result<Vec<u8>, Report> {
        let loaded = self.load_alone(scene, true)?;
        let path = Some(self.project.path_of(scene)?);
        // The budgets are checked again when the pack is loaded.
        let warnings = loaded.report.diagnostics().iter().filter(|it| it.file == path && it.code != Code::Budget);
        Ok(binary::encode(&self.schema, loaded.scene.composed(), self.file(scene).read(self), warnings)?)
    }
}
