//! Copies assets.

use std::sync::Arc;

use maquette_core::{AssetKind, Record, Reference, Report};

use super::{AssetChanges, Assets, Move, SIDECAR, adopt, carried, exists, is_within};
use crate::rewrite::{Rewritten, is_document};

impl Assets {
    /// Copies a file or a folder, under new IDs. Relative references in the copy lead to the copies of what was copied
    /// with it, and otherwise where they led before. A model takes along the buffers and images that it needs.
    pub fn copy(self, from: &str, to: &str) -> Result<AssetChanges, Report> {
        let from = self.find(from)?;
        let to = self.destination(&from, to)?;
        if self.on_disk(&to).exists() {
            return Err(exists(&to));
        }
        let (project, mut done, mut records) = (self.project(), AssetChanges::default(), Vec::new());
        let mut texts = self.respell_all(&from, &to, false, &mut done.report);
        let path = |asset: &Reference| project.path_of(asset).unwrap_or_default();
        let mut pairs: Vec<[Reference; 2]> = (self.records_within(&from))
            .map(|record| [&record.path, &carried(&record.path, &from, &to)].map(|it| Reference::from_canonical(it)))
            .collect();
        let mut needed = Vec::new();
        for [model, home] in pairs.iter().filter(|[original, _]| original.kind() == Some(AssetKind::Model)) {
            let Ok(model) = project.model(model) else { continue };
            for (file, uri) in model.files(project).into_iter().zip(model.uris()) {
                let (file, copy) = (file.map_err(|it| *it)?, Reference::parse(&uri, Some(home)).map_err(|it| *it)?);
                match project.read(&path(&copy)) {
                    Ok(there) if there != project.read(&path(&file))? => return Err(exists(&copy)),
                    Err(_) if !is_within(file.as_str(), &from) => needed.push([file, copy]),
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
            let mut bytes = project.read(&path(&original))?;
            if is_document(&original) {
                bytes = Arc::new(self.respell(
                    &bytes,
                    [&original, &copy],
                    &|asset| carried(asset, &from, &to),
                    [&from, &to],
                )?);
            }
            texts.push(Rewritten { path: path(&copy), old: None, new: Some(bytes) });
            // A descriptor would claim the original's ID for the copy.
            let settings = project.read(&(path(&original) + SIDECAR)).ok().filter(|it| adopt::id_in(it).is_none());
            texts.extend(settings.map(|it| Rewritten { path: path(&copy) + SIDECAR, old: None, new: Some(it) }));
        }
        let folders: Vec<_> =
            records.iter().map(|it| Reference::from_canonical(&it.path)).filter(Reference::is_folder).collect();
        let done = self.commit(records, &[], texts, done)?;
        // Those that hold no file are not there yet.
        folders.iter().for_each(|folder| _ = std::fs::create_dir_all(self.on_disk(folder)));
        Ok(done)
    }
}
