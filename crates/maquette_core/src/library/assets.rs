//! What a library knows of assets other than scenes, and of the references between all of them.

use serde_json::Value;

use super::{
    Library, binary,
    walk::{Reach, Walk},
};
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Reference, Report, json, limits,
    schema::{DefinitionRef, Role},
    value::{self, Dialect, EntityWord},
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
                let mut has_errors = file.read(self).problems.has_errors();
                if file.read(self).has_arguments {
                    // Only the parameters of other files tell which arguments are references.
                    let walk = Walk::new(self, [file.clone()], Reach::Parts);
                    has_errors |= walk.problems.has_errors();
                    let finished = walk.nodes[0].file.is_composed().then(|| walk.nodes[0].file.compose(self, Vec::new));
                    files.extend(finished.flatten().into_iter().flat_map(|it| it.argument_assets.iter().cloned()));
                }
                if has_errors {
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
        let version = file["maquette"].as_u64().unwrap_or(limits::FORMAT_VERSION);
        let unset = &mut |_: &str| Some(EntityWord::Unset.encode());
        let written = self.encode_in(Dialect::of_version(version), ty, &file["value"], asset, unset)?;
        let written = self.lowered(ty, &written, None)?;
        value::complete(&self.schema, ty, self.schema[ty].default_value(), &written, &mut whole);
        value::visit(&self.schema, ty, &whole, |leaf, _| is_whole &= !matches!(leaf, value::Leaf::Gap));
        if !is_whole {
            let message = format!("this `{name}` leaves out a field with no default");
            return Err(Diagnostic::error(Code::InvalidValue, message).hint("set it").into());
        }
        Ok((of, whole))
    }

    /// A scene's text without comments and spaces, if a pack needs that beside [`encode`](Self::encode)'s result so that
    /// the scene's entities can be swapped.
    #[doc(hidden)]
    pub fn encode_text(&self, scene: &Reference) -> Result<Option<Vec<u8>>, Report> {
        let is_needed = self.load_alone(scene, true)?.scene.row_count() > 1 && !self.file(scene).read(self).has_swaps;
        is_needed.then(|| self.bare_text(scene)).transpose()
    }

    fn bare_text(&self, scene: &Reference) -> Result<Vec<u8>, Report> {
        Ok(json::read(&self.project.scene_text(scene)?, &self.project.path_of(scene)?)?.to_string().into_bytes())
    }

    /// A scene as a pack holds it: composed and in binary form, or as text if it has swaps, whose results are no files.
    #[doc(hidden)]
    pub fn encode(&self, scene: &Reference) -> Result<Vec<u8>, Report> {
        let loaded = self.load_alone(scene, true)?;
        if self.file(scene).read(self).has_swaps {
            return self.bare_text(scene);
        }
        let path = Some(self.project.path_of(scene)?);
        // The budgets are checked again when the pack is loaded.
        let warnings = loaded.report.diagnostics().iter().filter(|it| it.file == path && it.code != Code::Budget);
        Ok(binary::encode(&self.schema, loaded.scene.composed(), self.file(scene).read(self), warnings)?)
    }
}
