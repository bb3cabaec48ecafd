//! Moves and renames assets.

use std::sync::Arc;

use maquette_core::{AssetId, Code, Diagnostic, MANIFEST, Record, Reference, Report};

use super::{AssetChanges, Assets, Move, exists, is_within, path_after_move, trash::Trash};
use crate::batch::FileChange;

impl Assets {
    /// Moves a file or a folder, and rewrites the references to it and in it. Its former path still leads to it.
    ///
    /// If `from` is gone and `to` is there, this records a move that was made without the tools, and mends the scenes.
    pub fn move_to(self, from: &str, to: &str) -> Result<AssetChanges, Report> {
        if let Some([from, to]) = self.past_move(from, to) {
            return self.identify(&from, &to);
        }
        let from = self.find(from)?;
        let to = self.destination(&from, to)?;
        self.check_free(&to)?;
        self.check_no_realm_in(&from)?;
        if self.on_disk(&to).exists() && to.as_str().to_lowercase() != from.as_str().to_lowercase() {
            return Err(exists(&to));
        }
        let addresses = self.new_list_addresses(&from, &to)?;
        let old = self.on_disk(&from);
        let new = self.on_disk(&to);
        if old.read_link().is_ok_and(|target| target.is_relative()) && old.parent() != new.parent() {
            return Err(Report::invalid_call(
                format!("`{from}` is a link, and would lead nowhere from there"),
                "make a new link",
            ));
        }
        let mut done = AssetChanges::default();
        let mut records = self.records_within(&from).cloned().collect::<Vec<_>>();
        for record in &mut records {
            let [old, new] =
                [&record.path, &path_after_move(&record.path, &from, &to)].map(|it| Reference::from_canonical(it));
            done.report.extend(self.check_model([&old, &new], [&from, &to])?);
            done.assets.push(Move { id: record.id, from: old.to_string(), to: new.to_string() });
            record.set_path(new.to_string());
        }
        let mut texts = self.rewrite_all_references(&from, &to, true, &addresses, &mut done.report);
        texts.extend(self.rewrite_default_scene(&from, &to, &mut done.report)?);
        self.commit(records, &[(old, new)], texts, done)
    }

    /// Checks a model that moves away from its buffers or images, since its file is not rewritten. That is refused
    /// where it would find other files of those names, and otherwise draws a warning.
    fn check_model(
        &self,
        [old, new]: [&Reference; 2],
        [from, to]: [&Reference; 2],
    ) -> Result<Option<Diagnostic>, Report> {
        let project = self.project();
        let mut left = Vec::new();
        let Some(model) = project.known_model(old) else { return Ok(None) };
        for (file, uri) in
            model.files(project).into_iter().zip(model.uris()).filter_map(|(file, uri)| Some((file.ok()?, uri)))
        {
            let beside = Reference::parse(&uri, Some(new)).ok();
            if beside.as_ref().map(Reference::as_str) == Some(&path_after_move(file.as_str(), from, to)) {
                continue;
            }
            if let Some(other) = beside.filter(|it| project.resolve(it.as_str(), None).is_ok_and(|found| found != file))
            {
                let clash =
                    Diagnostic::error(Code::Exists, format!("`{old}` would get `{other}` in place of `{file}`"));
                return Err(clash.hint("move it into another folder").into());
            }
            left.push(file.to_string());
        }
        let apart = Diagnostic::warning(Code::Catalog, format!("`{new}` is now apart from `{}`", left.join("`, `")));
        Ok((!left.is_empty()).then(|| apart.hint("Maquette still finds them; move them too, for other programs")))
    }

    /// The former and the present path, if the catalog has had the first, and only the second is there.
    fn past_move(&self, from: &str, to: &str) -> Option<[Reference; 2]> {
        let from = Reference::parse(from, None).ok()?;
        let to = self.find(to).ok()?;
        let from = Reference::from_canonical(&format!("{from}{}", if to.is_folder() { "/" } else { "" }));
        let is_trashed = |record: &Record| Trash::of(&self.folder, &self.catalog).place_of(record).is_some();
        let record = self.catalog.by_any_path(from.as_str()).filter(|_| !self.on_disk(&from).exists())?;
        (if record.gone { !is_trashed(record) } else { record.path == to.as_str() }).then_some([from, to])
    }

    /// Records a move that was made without the tools.
    fn identify(&self, from: &Reference, to: &Reference) -> Result<AssetChanges, Report> {
        let mut done = AssetChanges::default();
        let mut records = Vec::new();
        for present in self.records_within(to) {
            let former = path_after_move(&present.path, to, from);
            if let Some(gone) = self.catalog.by_any_path(&former).filter(|record| record.gone) {
                let mut record = Record { gone: false, edit: gone.edit.max(present.edit), ..gone.clone() };
                record.set_path(present.path.clone());
                // The record that has the path already merges into this one.
                record.was.push(present.id.to_string());
                done.assets.push(Move { id: record.id, from: former, to: present.path.clone() });
                records.push(record);
            }
        }
        let addresses = self.new_list_addresses(from, to)?;
        let mut texts = self.rewrite_all_references(from, to, true, &addresses, &mut done.report);
        texts.extend(self.rewrite_default_scene(from, to, &mut done.report)?);
        self.commit(records, &[], texts, done)
    }

    /// The records that are gone and that a path or an ID names, the last to go first.
    pub(super) fn gone(&self, written: &str) -> Vec<&Record> {
        let id = AssetId::parse(written);
        let path = Reference::parse(written, None).ok();
        let is_named = |it: &&Record| {
            Some(it.id) == id || path.as_ref().is_some_and(|path| it.path.trim_end_matches('/') == path.as_str())
        };
        let mut records: Vec<&Record> =
            self.catalog.records().iter().filter(|record| record.gone).filter(is_named).collect();
        records.sort_by_key(|record| std::cmp::Reverse(record.edit));
        records
    }

    /// The manifest with its `default_scene` moved, if that is a path into `from`. Nothing else in the file changes.
    fn rewrite_default_scene(
        &self,
        from: &Reference,
        to: &Reference,
        report: &mut Report,
    ) -> Result<Option<FileChange>, Report> {
        let default_scene = self.project().manifest().default_scene.as_ref();
        let Some(written) = default_scene.filter(|written| AssetId::parse(written).is_none()) else { return Ok(None) };
        let mut meanings = Reference::parse(written, None).into_iter().chain(self.meaning(written, None));
        let Some(scene) = meanings.find(|scene| is_within(scene.as_str(), from)) else { return Ok(None) };
        let moved = path_after_move(scene.as_str(), from, to);
        let old = self.project().read(MANIFEST)?;
        let Some(new) = with_default_scene(&old, &moved) else {
            let kept = Diagnostic::warning(Code::Catalog, format!("`default_scene` is still `{written}`"));
            report.push(kept.in_file(MANIFEST).hint(format!("that still leads to the scene; write `{moved}`")));
            return Ok(None);
        };
        Ok(Some(FileChange { path: MANIFEST.into(), old: Some(old), new: Some(Arc::new(new.into())) }))
    }
}

/// A manifest's text with another `default_scene`. `None` if it is not UTF-8, or has changed since it was checked.
fn with_default_scene(manifest: &[u8], scene: &str) -> Option<String> {
    let mut text = String::from_utf8(manifest.into()).ok()?;
    // Only the value's own bytes are replaced, since printing the document again would change its line ends.
    let span = toml_edit::Document::parse(&text).ok()?.get("default_scene")?.span()?;
    // A JSON string is a TOML string too.
    text.replace_range(span, &serde_json::Value::from(scene).to_string());
    Some(text)
}
