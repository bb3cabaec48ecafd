//! Keeps references meaning the same when files move, or are copied.

use std::{path::Path, sync::Arc};

use hashbrown::HashMap;
use maquette_core::{
    AssetId, Reference, Report,
    document::{Document, Matching},
};
use rayon::prelude::*;

use super::{Assets, is_within, list_addresses::NewAddresses, path_after_move};
use crate::{
    batch::{FileChange, is_document},
    entry::{
        Home,
        references::{self, ReferenceKind, Replacement},
    },
};

impl Assets {
    /// What a reference means, whether or not that is there.
    pub(super) fn meaning(&self, written: &str, from: Option<&Reference>) -> Option<Reference> {
        let parsed = Reference::parse(written, from).ok();
        // The file is resolved without its part, as a texture would resolve to its own file.
        let part = parsed.as_ref().and_then(Reference::part);
        let file = written.strip_suffix(&format!("#{}", part.unwrap_or_default())).filter(|_| part.is_some());
        self.project().resolve(file.unwrap_or(written), from).ok().map(|found| found.with_part(part)).or(parsed)
    }

    /// The scenes and data assets that change when `from` goes to `to`, or with no `is_move` is copied there.
    /// One that cannot be read draws a warning: former paths keep its references alive.
    pub(super) fn rewrite_all_references(
        &self,
        from: &Reference,
        to: &Reference,
        is_move: bool,
        addresses: &HashMap<Reference, NewAddresses>,
        report: &mut Report,
    ) -> Vec<FileChange> {
        let paths = self.catalog.records().iter().filter(|record| !record.gone);
        let mut files: Vec<Reference> =
            paths.map(|record| Reference::from_canonical(&record.path)).filter(is_document).collect();
        files.sort();
        let place = |asset: &str| if is_move { path_after_move(asset, from, to) } else { asset.into() };
        let rewrite = |file: &Reference| {
            let home = Reference::from_canonical(&place(file.as_str()));
            let old = self.project().read(&self.project().path_of(file)?)?;
            let new =
                Arc::new(self.rewrite_references(&old, [file, &home], &place, [from, to], addresses.get(file))?);
            let path = self.project().path_of(&home)?;
            Ok((new != old).then_some(FileChange { path, old: Some(old), new: Some(new) }))
        };
        let outcomes: Vec<Result<_, Report>> = files.par_iter().map(rewrite).collect();
        let mut changes = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok(Some(change)) => changes.push(change),
                Ok(None) => {}
                Err(unread) => report.merge(unread.into_warnings()),
            }
        }
        changes
    }

    /// A file's bytes for when it stands at `home`, every asset is at its `place`, and no former path may lead into
    /// `changed`. Those of its addresses that are in `addresses` are spelled anew.
    pub(super) fn rewrite_references(
        &self,
        bytes: &[u8],
        [file, home]: [&Reference; 2],
        place: &(dyn Fn(&str) -> String + Sync),
        changed: [&Reference; 2],
        addresses: Option<&NewAddresses>,
    ) -> Result<Vec<u8>, Report> {
        let mut document = Document::read(bytes, &self.project().path_of(file)?)?;
        let former_home = Home::of(&self.library, file, &document);
        let new_address = |written: &str| addresses?.get(written).cloned();
        let mut replacer = |kind, written: &str| {
            if kind != ReferenceKind::Asset {
                return new_address(written).map_or(Replacement::Keep, Replacement::With);
            }
            if written.split('#').next().and_then(AssetId::parse).is_some() {
                return Replacement::Keep;
            }
            let Some(old) = self.meaning(written, Some(file)) else { return Replacement::Keep };
            let new = Reference::from_canonical(&place(old.with_part(None).as_str())).with_part(old.part());
            let reads_as = Reference::parse(written, Some(home)).ok();
            let is_captured = reads_as
                .as_ref()
                .is_some_and(|it| changed.iter().any(|top| is_within(it.with_part(None).as_str(), top)));
            if reads_as.as_ref() == Some(&new) || (new == old && file == home && !is_captured) {
                return Replacement::Keep;
            }
            let is_relative = written.starts_with('.') && home.realm() == new.realm();
            let part = new.part().map_or(String::new(), |part| format!("#{part}"));
            Replacement::With(if is_relative { relative(home.path(), new.path()) + &part } else { new.to_string() })
        };
        for key in [None].into_iter().chain(document.keys().map(|key| Some(key.to_owned()))).collect::<Vec<_>>() {
            let old = document.entry(key.as_deref()).unwrap_or_default();
            let mut entry = old.clone();
            references::rewrite(former_home, &mut entry, &mut replacer);
            if addresses.is_some() {
                references::readdress_overrides(key.as_deref().unwrap_or("."), &mut entry, new_address);
            }
            if let Some(schema) =
                old["$schema"].as_str().and_then(|written| self.rewrite_schema_path(written, file, home))
            {
                entry["$schema"] = schema.into();
            }
            if entry != old {
                document.set_entry(key.as_deref(), &entry, Matching::Places);
            }
        }
        Ok(document.bytes())
    }

    /// The `$schema` for a file that moves to another folder, if it is a relative path.
    fn rewrite_schema_path(&self, written: &str, file: &Reference, home: &Reference) -> Option<String> {
        let old = self.project().path_of(file).ok()?;
        let new = self.project().path_of(home).ok()?;
        let is_concerned =
            Path::new(&old).parent() != Path::new(&new).parent() && !written.contains(':') && !written.starts_with('/');
        let schema = Reference::parse(&format!("./{written}"), Some(&Reference::from_canonical(&old))).ok()?;
        is_concerned.then(|| relative(&new, schema.as_str()))
    }
}

/// The way from one file to another in the same root.
fn relative(from: &str, to: &str) -> String {
    let [mut from, to] = [from, to].map(|path| path.split('/').collect::<Vec<_>>());
    from.pop();
    let shared = from.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    let up = if shared == from.len() { "./".into() } else { "../".repeat(from.len() - shared) };
    up + &to[shared..].join("/")
}
