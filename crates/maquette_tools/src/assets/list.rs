//! What a project has, with the parts of its models.

use maquette_core::{AssetId, AssetKind, Project, Reference, Report};
use rayon::prelude::*;
use serde::Serialize;

use super::trash::Trash;

/// A file, a folder, or a part of a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AssetInfo {
    /// Its ID. One that is not catalogued yet will get this one.
    pub id: AssetId,
    /// Its reference. That of a folder ends in `/`.
    pub path: Reference,
    /// `folder`, `skeletal` or `static` for a model's geometry, or the name of an [`AssetKind`].
    pub kind: String,
    /// A model's import scale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f32>,
}

/// Lists the assets by path, each model followed by its parts, or else those in the trash. Nothing is written.
/// The report has a warning for each model that cannot be read.
pub fn list_assets(project: &Project, in_trash: bool) -> Result<(Vec<AssetInfo>, Report), Report> {
    let catalog = project.catalog()?;
    let mut report = Report::default();
    let mut records: Vec<_> = if in_trash {
        let trash = Trash::of(super::folder_of(project)?, &catalog);
        let is_trashed = |it: &&_| trash.place_of(it).is_some();
        catalog.records().iter().filter(|record| record.gone).filter(is_trashed).cloned().collect()
    } else {
        project.assets_and_folders(&mut report).iter().map(|asset| catalog.record_for(asset.as_str())).collect()
    };
    records.sort_by(|a, b| a.path.cmp(&b.path));
    let model = |path: Reference| (!in_trash && path.kind() == Some(AssetKind::Model)).then(|| project.model(&path));
    let models: Vec<_> = records.par_iter().map(|record| model(Reference::from_canonical(&record.path))).collect();
    let mut all = Vec::new();
    for (record, model) in records.into_iter().zip(models) {
        let path = Reference::from_canonical(&record.path);
        all.push(AssetInfo { id: record.id, path: path.clone(), kind: record.kind, scale: record.scale });
        let model = match model {
            Some(Ok(model)) => model,
            Some(Err(unread)) => {
                report.merge(unread.into_warnings());
                continue;
            }
            None => continue,
        };
        for part in model.parts() {
            let kind = match part.kind {
                AssetKind::Model if model.is_skeletal() => "skeletal",
                AssetKind::Model => "static",
                AssetKind::Scene if model.document().scenes().len() == 1 => continue,
                kind => kind.name(),
            };
            let id = record.id.of_part(&part.name);
            let path = path.with_part(Some(&part.name));
            all.push(AssetInfo { id, path, kind: kind.into(), scale: None });
        }
    }
    report.clone().into_result((all, report))
}
