//! What a library knows of assets other than scenes, and of the references between all of them.

use serde_json::Value;

use super::Library;
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Reference, Report, json,
    pack::scene::{Head, encode},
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
            kind if kind == Some(AssetKind::Scene) || asset.as_str().ends_with(DATA_EXTENSION) => {
                let file = self.file(asset);
                let (mut files, mut open) = (file.read(self).assets.clone(), Vec::new());
                if file.read(self).problems.has_errors() {
                    open.push(json::read(&file.bytes(self)?, &project.path_of(asset).unwrap_or_default())?);
                }
                while let Some(value) = open.pop() {
                    match value {
                        Value::String(text) if text.contains(['.', '-']) => {
                            files.extend(project.resolve(&text, Some(asset)))
                        }
                        Value::Array(items) => open.extend(items),
                        Value::Object(members) => open.extend(members.into_values()),
                        _ => {}
                    }
                }
                files
            }
            _ => Vec::new(),
        };
        files.iter_mut().for_each(|file| *file = file.with_part(None));
        files.sort();
        files.dedup();
        Ok(files)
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
        let (ty, mut whole, mut is_whole) = (self.schema[of].ty, Vec::new(), true);
        let written = self.encode_value(ty, &file["value"], asset, &mut |_| Some(EntityWord::Unset.encode()))?;
        value::complete(&self.schema, ty, self.schema[ty].default_value(), &written, &mut whole);
        value::visit(&self.schema, ty, &whole, |leaf, _| is_whole &= !matches!(leaf, value::Leaf::Gap));
        let gap = || {
            Diagnostic::error(Code::InvalidValue, format!("this `{name}` leaves out a field with no default"))
                .hint("set it")
                .into()
        };
        is_whole.then_some((of, whole)).ok_or_else(gap)
    }

    /// A scene composed and in binary form, as a pack holds it.
    pub fn encode(&self, scene: &Reference) -> Result<Vec<u8>, Report> {
        let loaded = self.load_alone(scene, true)?;
        let (file, path) = (self.file(scene), self.project.path_of(scene).ok());
        let (read, own) = (
            file.read(self),
            loaded.report.diagnostics().iter().filter(|warning| warning.file == path && warning.code != Code::Budget),
        );
        let (links, sources, types) = Default::default();
        let head = Head {
            links,
            sources,
            types,
            entities: read.entities,
            value_bytes: read.value_bytes,
            warnings: own.cloned().collect(),
        };
        Ok(encode(&self.schema, loaded.scene.composed(), &read.links, head))
    }
}
