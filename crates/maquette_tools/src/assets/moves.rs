//! Moves and renames assets.

use std::sync::Arc;

use maquette_core::{AssetId, MANIFEST, Record, Reference, Report};

use super::{Assets, Done, Move, carried, exists, is_within};
use crate::rewrite::Rewritten;

impl Assets {
    /// Moves a file or a folder, and rewrites the references to it and in it. Its former path still leads to it.
    ///
    /// If `from` is gone and `to` is there, this records a move that was made without the tools.
    pub fn move_to(self, from: &str, to: &str) -> Result<Done, Report> {
        let from = match (self.find(from), self.gone(from).first(), self.find(to)) {
            (Err(_), Some(gone), Ok(to)) if !to.is_folder() && !gone.path.ends_with('/') => {
                return self.identify(gone, &to);
            }
            (from, ..) => from?,
        };
        let to = self.destination(&from, to)?;
        self.check_free(&to)?;
        if self.on_disk(&to).exists() && to.as_str().to_lowercase() != from.as_str().to_lowercase() {
            return Err(exists(&to));
        }
        let (mut done, mut records) = (Done::default(), self.records_within(&from).cloned().collect::<Vec<_>>());
        for record in &mut records {
            let to = carried(&record.path, &from, &to);
            done.assets.push(Move { id: record.id, from: record.path.clone(), to: to.clone() });
            record.set_path(to);
        }
        let mut texts = self.respell_all(&from, &to, true, &mut done.report);
        texts.extend(self.respell_default_scene(&from, &to));
        self.commit(records, &[(self.on_disk(&from), self.on_disk(&to))], texts, done)
    }

    fn identify(&self, gone: &Record, to: &Reference) -> Result<Done, Report> {
        let (from, present) = (Reference::from_canonical(&gone.path), self.catalog.record_for(to.as_str()));
        let mut record = Record { gone: false, edit: gone.edit.max(present.edit), ..gone.clone() };
        record.set_path(to.to_string());
        let mut done = Done::default();
        done.assets.push(Move { id: record.id, from: gone.path.clone(), to: to.to_string() });
        let mut texts = self.respell_all(&from, to, true, &mut done.report);
        texts.extend(self.respell_default_scene(&from, to));
        // The record that has the path already merges into this one.
        self.commit(vec![record], &[], texts, done)
    }

    /// The records that are gone and that a path or an ID names, the last to go first.
    pub(super) fn gone(&self, written: &str) -> Vec<&Record> {
        let (id, path) = (AssetId::parse(written), Reference::parse(written, None).ok());
        let is_named = |it: &&Record| {
            Some(it.id) == id || path.as_ref().is_some_and(|path| it.path.trim_end_matches('/') == path.as_str())
        };
        let mut records: Vec<&Record> =
            self.catalog.records().iter().filter(|record| record.gone).filter(is_named).collect();
        records.sort_by_key(|record| std::cmp::Reverse(record.edit));
        records
    }

    fn respell_default_scene(&self, from: &Reference, to: &Reference) -> Option<Rewritten> {
        let written = self.project().manifest().default_scene.as_ref()?;
        let scene = self
            .meaning(written, None)
            .filter(|scene| is_within(scene.as_str(), from) && AssetId::parse(written).is_none())?;
        let old = self.project().read(MANIFEST).ok()?;
        let text = str::from_utf8(&old).ok()?;
        let line = text.lines().find(|line| line.trim_start_matches([' ', '\u{feff}']).starts_with("default_scene"))?;
        let quoted =
            [format!("\"{written}\""), format!("'{written}'")].into_iter().find(|quoted| line.contains(quoted))?;
        // A JSON string is a TOML string too.
        let new = line.replacen(&quoted, &serde_json::json!(carried(scene.as_str(), from, to)).to_string(), 1);
        Some(Rewritten {
            path: MANIFEST.into(),
            new: Some(Arc::new(text.replacen(line, &new, 1).into())),
            old: Some(old),
        })
    }
}
