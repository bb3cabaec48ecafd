//! Removes assets so that they can come back.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use maquette_core::{AssetId, Catalog, Code, Diagnostic, MANIFEST, Record, Reference, Report};

use super::{AssetChanges, Assets, Move, Uses, exists, folders_above, is_within};

/// What was removed lies here under its ID.
pub(super) const TRASH: &str = ".maquette/trash";

/// What lies in the trash, by its path and by the `edit` of its records, which all that went together share.
pub(super) struct Trash<'a>(HashMap<(&'a str, u32), PathBuf>);

impl<'a> Trash<'a> {
    pub fn of(project: &Path, catalog: &'a Catalog) -> Self {
        let top = |entry: std::fs::DirEntry| {
            let record = catalog.by_id(AssetId::parse(entry.file_name().to_str()?)?).filter(|record| record.gone)?;
            Some(((&*record.path, record.edit), entry.path()))
        };
        Self(project.join(TRASH).read_dir().into_iter().flatten().flatten().filter_map(top).collect())
    }

    /// Where an asset lies: on its own, or in a folder that it went with.
    pub fn place_of(&self, record: &Record) -> Option<PathBuf> {
        [&*record.path].into_iter().chain(folders_above(&record.path)).find_map(|top| {
            let inside = record.path[top.len()..].split('/').filter(|step| !step.is_empty());
            Some(inside.fold(self.0.get(&(top, record.edit))?.clone(), |path, step| path.join(step)))
        })
    }
}

impl Assets {
    /// Puts a file or a folder into the project's trash. Each file that still refers to it draws a warning.
    pub fn remove(self, asset: &str) -> Result<AssetChanges, Report> {
        let asset = self.find(asset)?;
        let uses = Uses::of(&self.library);
        self.check_no_realm_in(&asset)?;
        let mut done = AssetChanges { report: uses.report().clone(), ..AssetChanges::default() };
        // Of several that had one path, the last to go has the highest count.
        let all = self.catalog.records().iter().filter(|record| is_within(&record.path, &asset));
        let edit = all.map(|record| record.edit).max().unwrap_or_default();
        let records = self.records_within(&asset).map(|it| Record { gone: true, edit, ..it.clone() });
        let records: Vec<Record> = records.collect();
        for record in &records {
            done.assets.push(Move { id: record.id, from: record.path.clone(), to: String::new() });
            for user in
                uses.users(&Reference::from_canonical(&record.path)).iter().filter(|it| !is_within(it.as_str(), &asset))
            {
                let used = Diagnostic::warning(Code::Catalog, format!("`{user}` still uses `{}`", record.path));
                let used = used.in_file(self.project().path_of(user).unwrap_or_default());
                done.report.push(used.hint("change that file, or undo this with `maquette assets restore`"));
                done.users.push(user.clone());
            }
        }
        if let Some(scene) = uses.default_scene().filter(|scene| is_within(scene.as_str(), &asset)) {
            let used = Diagnostic::warning(Code::Catalog, format!("`{scene}` is still the `default_scene`"));
            done.report.push(used.in_file(MANIFEST).hint("name another, or undo this with `maquette assets restore`"));
        }
        done.users.sort();
        done.users.dedup();
        let place = self.folder.join(TRASH).join(self.catalog.record_for(asset.as_str()).id.to_string());
        self.commit(records, &[(self.on_disk(&asset), place)], Vec::new(), done)
    }

    /// Brings a file or a folder back from the trash, with its ID.
    pub fn restore(self, asset: &str) -> Result<AssetChanges, Report> {
        let trash = Trash::of(&self.folder, &self.catalog);
        let trashed = |record: &Record| trash.place_of(record);
        let Some((top, place)) = self.gone(asset).into_iter().find_map(|record| Some((record, trashed(record)?)))
        else {
            let missing = Diagnostic::error(Code::NotFound, format!("`{asset}` is not in the trash"));
            return Err(missing.hint("`maquette assets list --trash` shows what is; git may have the rest").into());
        };
        let asset = Reference::from_canonical(&top.path);
        if self.on_disk(&asset).exists() {
            return Err(exists(&asset));
        }
        let is_inside = |it: &&Record| {
            it.gone && is_within(&it.path, &asset) && trashed(it).is_some_and(|at| at.starts_with(&place))
        };
        let records: Vec<_> =
            self.catalog.records().iter().filter(is_inside).map(|it| Record { gone: false, ..it.clone() }).collect();
        let assets = records.iter().map(|it| Move { id: it.id, from: String::new(), to: it.path.clone() }).collect();
        self.commit(
            records,
            &[(place, self.on_disk(&asset))],
            Vec::new(),
            AssetChanges { assets, ..AssetChanges::default() },
        )
    }
}
