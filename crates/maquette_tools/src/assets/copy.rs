//! Copies assets.

use std::sync::Arc;

use maquette_core::{AssetKind, Record, Reference, Report, files::unwritable, internal::read_if_present};

use super::{AssetChanges, Assets, Move, SIDECAR, adopt, exists, is_within, path_after_move};
use crate::batch::{FileChange, is_document};

impl Assets {
    /// Copies a file or a folder, under new IDs. Relative references in the copy lead to the copies of what was copied
    /// with it, and otherwise where they led before. A model takes along the buffers and images that it needs.
    pub fn copy(self, from: &str, to: &str) -> Result<AssetChanges, Report> {
        let from = self.find(from)?;
        let to = self.destination(&from, to)?;
        if self.on_disk(&to).exists() {
            return Err(exists(&to));
        }
        let project = self.project();
        let mut done = AssetChanges::default();
        let mut records = Vec::new();
        let mut texts = self.rewrite_all_references(&from, &to, false, &Default::default(), &mut done.report);
        let path = |asset: &Reference| project.path_of(asset);
        let mut pairs: Vec<[Reference; 2]> = (self.records_within(&from))
            .map(|record| {
                [&record.path, &path_after_move(&record.path, &from, &to)].map(|it| Reference::from_canonical(it))
            })
            .collect();
        let mut needed = Vec::new();
        for [model, home] in pairs.iter().filter(|[original, _]| original.kind() == Some(AssetKind::Model)) {
            let Ok(model) = project.model(model) else { continue };
            for (file, uri) in model.files(project).into_iter().zip(model.uris()) {
                let file = file?;
                let copy = Reference::parse(&uri, Some(home))?;
                match read_if_present(project.source(), &path(&copy)?)? {
                    Some(there) if there != project.read(&path(&file)?)? => return Err(exists(&copy)),
                    None if !is_within(file.as_str(), &from) => needed.push([file, copy]),
                    _ => {}
                }
            }
        }
        pairs.extend(needed);
        pairs.sort();
        pairs.dedup();
        for [original, copy] in pairs {
            let record = Record {
                scale: self.catalog.record_for(original.as_str()).scale,
                ..self.catalog.record_for(copy.as_str())
            };
            done.assets.push(Move { id: record.id, from: original.to_string(), to: copy.to_string() });
            records.push(record);
            if original.is_folder() {
                continue;
            }
            let mut bytes = project.read(&path(&original)?)?;
            if is_document(&original) {
                bytes = Arc::new(self.rewrite_references(
                    &bytes,
                    [&original, &copy],
                    &|asset| path_after_move(asset, &from, &to),
                    [&from, &to],
                    None,
                )?);
            }
            texts.push(FileChange { path: path(&copy)?, old: None, new: Some(bytes) });
            // A descriptor would claim the original's ID for the copy.
            if let Some(settings) = read_if_present(project.source(), &(path(&original)? + SIDECAR))?
                && adopt::id_in(&settings).is_none()
            {
                texts.push(FileChange { path: path(&copy)? + SIDECAR, old: None, new: Some(settings) });
            }
        }
        let folders: Vec<_> =
            records.iter().map(|it| Reference::from_canonical(&it.path)).filter(Reference::is_folder).collect();
        let mut done = self.commit(records, &[], texts, done)?;
        // Writing the files has made only the folders that hold any.
        for folder in folders.iter().map(|folder| self.on_disk(folder)) {
            if let Err(error) = std::fs::create_dir_all(&folder) {
                done.report.push(unwritable(&folder, &error).into_warning());
            }
        }
        Ok(done)
    }
}
