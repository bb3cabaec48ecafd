//! Removes assets so that they can come back.

use std::path::{Path, PathBuf};

use maquette_core::{Catalog, Code, Diagnostic, Record, Reference, Report};

use super::{Assets, Done, Move, Uses, exists, folders_above, is_within};

/// What was removed lies here under its ID.
const TRASH: &str = ".maquette/trash";

/// Where the trash has an asset: on its own, or in a folder that it went with.
pub(super) fn place_of(project: &Path, catalog: &Catalog, record: &Record) -> Option<PathBuf> {
    let folders = folders_above(&record.path).filter_map(|folder| catalog.by_any_path(folder)).filter(|it| it.gone);
    let places = [record].into_iter().chain(folders).filter_map(|top| {
        let inside = record.path.strip_prefix(&top.path)?.split('/').filter(|step| !step.is_empty());
        Some(inside.fold(project.join(TRASH).join(top.id.to_string()), |path, step| path.join(step)))
    });
    places.into_iter().find(|place| place.exists())
}

impl Assets {
    /// Puts a file or a folder into the project's trash. Each file that still refers to it draws a warning.
    pub fn remove(self, asset: &str) -> Result<Done, Report> {
        let (asset, uses) = (self.find(asset)?, Uses::of(&self.library));
        let mut done = Done { report: uses.report().clone(), ..Done::default() };
        // Of several that had one path, the last to go has the highest count.
        let edit = self.gone(asset.as_str()).first().map_or(0, |earlier| earlier.edit);
        let records =
            self.records_within(&asset).map(|it| Record { gone: true, edit: it.edit.max(edit), ..it.clone() });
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
        done.users.sort();
        done.users.dedup();
        let place = self.folder.join(TRASH).join(self.catalog.record_for(asset.as_str()).id.to_string());
        self.commit(records, &[(self.on_disk(&asset), place)], Vec::new(), done)
    }

    /// Brings a file or a folder back from the trash, with its ID.
    pub fn restore(self, asset: &str) -> Result<Done, Report> {
        let trashed = |record: &Record| place_of(&self.folder, &self.catalog, record);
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
        self.commit(records, &[(place, self.on_disk(&asset))], Vec::new(), Done { assets, ..Done::default() })
    }
}
