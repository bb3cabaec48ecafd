//! Brings the catalog in line with the files.

use std::{path::Path, sync::Arc};

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    AssetKind, CATALOG, Catalog, Code, Diagnostic, Project, Record, Reference, Report, Stamp, files,
    internal::read_if_present,
    pack::{Digest, digest},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{GIT_FILES, Move, folder_of, recognise, trash::Trash};
use crate::batch::{FileChange, write_unless_changed};

/// What the files held at the last scan. This stays on one machine, so that editing an asset changes nothing in git.
const SEEN: &str = ".maquette/local/seen";

/// What a [`scan`] found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ScanResult {
    /// How many files and folders there are.
    pub assets: usize,
    /// What is new, has moved or has gone.
    pub changes: Vec<Move>,
    /// The files whose content has changed since the last scan on this machine.
    pub edited: Vec<Reference>,
    /// Its warnings.
    #[serde(skip)]
    pub report: Report,
}

#[derive(Default, Serialize, Deserialize)]
struct Seen<'a> {
    catalog: Digest,
    #[serde(borrow)]
    files: Vec<(&'a str, Stamp, Option<Digest>)>,
}

/// Gives each new file and folder an ID, recognises those that were moved without the tools, and notes those that are
/// gone. The catalog is written if it changes, and no asset is.
pub fn scan(project: &Project) -> Result<ScanResult, Report> {
    let folder = folder_of(project)?;
    let source = project.source();
    let mut report = Report::default();
    project.refresh();
    let assets = project.assets_and_folders(&mut report);
    report.into_result(())?;
    let path = |asset: &Reference| project.path_of(asset).unwrap_or_default();
    let stamp = |asset: &Reference| if asset.is_folder() { Stamp::default() } else { source.stamp(&path(asset)) };
    let stamps: Vec<Stamp> = assets.par_iter().map(stamp).collect();
    let catalog_bytes = read_if_present(source, CATALOG)?;
    // The notes of the last scan are only a cache. Without them, every file is read again.
    let seen_bytes = source.read(SEEN).unwrap_or_default();
    let seen: Seen = postcard::from_bytes(&seen_bytes).unwrap_or_default();
    let mut scanned = ScanResult { assets: assets.len(), ..ScanResult::default() };
    let files = || assets.iter().map(Reference::as_str).zip(stamps.iter().copied());
    if catalog_bytes.as_ref().is_some_and(|bytes| digest(bytes) == seen.catalog)
        && files().eq(seen.files.iter().map(|&(path, stamp, _)| (path, stamp)))
    {
        return Ok(scanned);
    }

    let before: HashMap<&str, _> = seen.files.iter().map(|&(path, stamp, content)| (path, (stamp, content))).collect();
    let content = |(asset, stamp): (&Reference, &Stamp)| {
        if let Some((known, content)) = before.get(asset.as_str())
            && known == stamp
        {
            return *content;
        }
        let bytes = source.read(&path(asset)).ok()?;
        // All empty files are alike, so their content cannot show where one has moved.
        if bytes.is_empty() { None } else { Some(digest(&bytes)) }
    };
    let contents: Vec<Option<Digest>> = assets.par_iter().zip(&stamps).map(content).collect();
    for (asset, content) in assets.iter().zip(&contents) {
        let former = before.get(asset.as_str()).map(|(_, former)| former);
        if former.is_some_and(|former| former != content) {
            scanned.edited.push(asset.clone());
        }
        if former != Some(content)
            && asset.kind() == Some(AssetKind::Model)
            && let Err(unread) = project.model(asset)
        {
            scanned.report.merge(unread.into_warnings());
        }
    }
    let present = assets.iter().map(Reference::as_str).zip(contents.iter().copied()).collect();
    let former_content = |path: &str| before.get(path).and_then(|(_, content)| *content);
    let text = update(folder, &*project.catalog()?, &present, &former_content, &mut scanned).text();

    let new = match &catalog_bytes {
        // Git may have given the lines other ends, which is no reason to write the file.
        Some(old) if String::from_utf8_lossy(old).lines().eq(text.lines()) => old.clone(),
        _ => Arc::new(text.into()),
    };
    let mut seen = Seen { catalog: digest(&new), files: Vec::new() };
    for ((path, stamp), content) in files().zip(contents) {
        seen.files.push((path, stamp, content));
    }
    let mut texts = vec![FileChange { path: CATALOG.into(), old: catalog_bytes, new: Some(new) }];
    for (name, text) in GIT_FILES {
        if !folder.join(name).exists() {
            texts.push(FileChange { path: name.into(), old: None, new: Some(Arc::new(text.into())) });
        }
    }
    write_unless_changed(source, &texts)?;
    project.refresh();
    let seen = postcard::to_vec(&seen).expect("text and numbers always serialize to memory");
    if let Err(unwritten) = files::write(folder.join(SEEN), seen) {
        scanned.report.merge(unwritten.into_warnings());
    }
    Ok(scanned)
}

/// The catalog for the files that are `present`, given with the digests of their contents.
fn update(
    folder: &Path,
    catalog: &Catalog,
    present: &HashMap<&str, Option<Digest>>,
    former_content: &dyn Fn(&str) -> Option<Digest>,
    scanned: &mut ScanResult,
) -> Catalog {
    let mut new: Vec<&str> = present.keys().copied().filter(|path| catalog.at(path).is_none()).collect();
    new.sort_unstable();
    let mut missing: Vec<&Record> =
        catalog.records().iter().filter(|it| !it.gone && !present.contains_key(&*it.path)).collect();
    missing.sort_by_key(|record| &record.path);
    let found = recognise::moves(&missing, &new, former_content, &|path| present[path]);
    let mut records = Vec::new();
    let mut change = |record: &Record, from: &str, to: &str| {
        let mut record = Record {
            gone: to.is_empty(),
            edit: record.edit + u32::from(catalog.by_id(record.id).is_some()),
            ..record.clone()
        };
        record.set_path(if to.is_empty() { from } else { to }.into());
        scanned.changes.push(Move { id: record.id, from: from.into(), to: to.into() });
        records.push(record);
    };
    let mut emptied = HashSet::<&str>::new();
    for record in &missing {
        if !record.path.ends_with('/') {
            emptied.extend(super::folders_above(&record.path));
        }
    }
    for record in &missing {
        match found.moved.get(&*record.path) {
            Some(to) => change(record, &record.path, to),
            // Git keeps no empty folders, so another clone may well have it.
            None if record.path.ends_with('/') && !emptied.contains(&*record.path) => {}
            None => {
                change(record, &record.path, "");
                if !record.path.ends_with('/') {
                    scanned.report.push(lost(record, found.doubts.get(&*record.path)));
                }
            }
        }
    }
    let taken: HashSet<&str> = found.moved.values().copied().collect();
    let trash = Trash::of(folder, catalog);
    for path in new {
        if taken.contains(path) {
            continue;
        }
        match catalog.by_any_path(path) {
            Some(record) if is_back(record, path, present[path], &trash) => change(record, "", path),
            _ => change(&catalog.record_for(path), "", path),
        }
    }
    for line in catalog.overruled() {
        scanned.report.extend(clash(catalog, line, present));
    }
    Catalog::of([records, catalog.records().to_vec()].concat())
}

/// Whether a new file is one that was gone, and so gets its ID again. It is not if the trash holds another file under that
/// ID.
fn is_back(record: &Record, path: &str, content: Option<Digest>, trash: &Trash) -> bool {
    if !record.gone || record.path != path {
        return false;
    }
    let Some(trashed) = trash.place_of(record) else { return true };
    std::fs::read(trashed).is_ok_and(|bytes| Some(digest(&bytes)) == content)
}

/// What two merged branches disagree on.
fn clash(catalog: &Catalog, line: &Record, present: &HashMap<&str, Option<Digest>>) -> Option<Diagnostic> {
    let kept = catalog.by_id(line.id)?;
    let are_two = line.path != kept.path
        && !line.path.ends_with('/')
        && [line, kept].iter().all(|it| present.contains_key(&*it.path));
    let (message, hint) = match kept.scale {
        _ if are_two && catalog.at(&line.path).is_none() => (
            format!("two branches gave the ID `{}` to `{}` and to `{}`, which keeps it", line.id, line.path, kept.path),
            "the first has a new ID now; check whatever names it by the old one",
        ),
        Some(scale) if line.rescaled == kept.rescaled && line.scale != kept.scale => (
            format!("two branches set the scale of `{}`, and {scale} counts", kept.path),
            "`maquette assets scale` sets another",
        ),
        _ => return None,
    };
    Some(Diagnostic::warning(Code::Catalog, message).in_file(CATALOG).hint(hint))
}

fn lost(record: &Record, candidates: Option<&Vec<&str>>) -> Diagnostic {
    let message = match candidates {
        Some(all) => format!("`{}` is gone, and may be any of `{}`", record.path, all.join("`, `")),
        None => format!("`{}` is gone", record.path),
    };
    let hint = "if it has moved, `maquette assets mv PROJECT OLD NEW` gives it its ID back and mends the scenes";
    Diagnostic::warning(Code::Catalog, message).in_file(CATALOG).hint(hint)
}
