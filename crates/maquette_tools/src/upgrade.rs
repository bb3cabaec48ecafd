//! Runs a game's own upgrades over the files of its project.

use std::sync::Arc;

use maquette_core::{
    Code, Diagnostic, Library, MANIFEST, Reference, Report,
    document::{Document, Matching},
    internal::read_if_present,
};
use serde_json::Value;

use crate::batch::{FileChange, documents_by_path, write_unless_changed};

/// Passes the root and each entity of every scene and data asset to `upgrade`, with its file and the game version that the project is
/// at, and notes `version` in the manifest. All files change, or none. Gives the paths of the scenes and data assets that did.
pub fn upgrade_files(
    library: &Library,
    version: u32,
    upgrade: impl Fn(&Reference, u32, &mut Value),
) -> Result<Vec<String>, Report> {
    let project = library.project();
    let source = project.source();
    // The manifest is read anew, so that a second call does not upgrade the files again.
    let manifest = read_if_present(source, MANIFEST)?;
    let Some((from, new_manifest)) = manifest.as_ref().and_then(|manifest| with_game_version(manifest, version)) else {
        let message = format!("the project has no `{MANIFEST}` in UTF-8 to note its `game_version` in");
        return Err(Diagnostic::error(Code::InvalidProject, message).hint("add one").into());
    };
    if from >= version {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for (path, file) in documents_by_path(project)? {
        let old = maquette_core::read_file(source, &path)?;
        let mut document = Document::read(&old, &path)?;
        let keys: Vec<String> = document.keys().map(String::from).collect();
        for key in keys.iter().map(|key| Some(key.as_str())).chain([None]) {
            let Some(mut entry) = document.entry(key) else { continue };
            upgrade(&file, from, &mut entry);
            document.set_entry(key, &entry, Matching::Keys);
        }
        check_parameters(library, &file, &document)?;
        let new = Arc::new(document.bytes());
        if old != new {
            files.push(FileChange { path, old: Some(old), new: Some(new) });
        }
    }
    let changed = files.iter().map(|file| file.path.clone()).collect();
    files.push(FileChange { path: MANIFEST.into(), old: manifest, new: Some(Arc::new(new_manifest.into())) });
    write_unless_changed(source, &files)?;
    Ok(changed)
}

/// An upgrade cannot say where a field has gone, so a parameter that sets one which is gone must be mended first.
fn check_parameters(library: &Library, file: &Reference, document: &Document) -> Result<(), Report> {
    if document.entry(None).is_none_or(|root| root.get("params").is_none()) {
        return Ok(());
    }
    let mut report = Report::default();
    for fault in library.compose_lenient(file, Some(document.text().into())).faults {
        if let [section, name, ..] = &fault.path[..]
            && section == "params"
            && fault.diagnostic.is_error()
        {
            let message = format!("the parameter `{name}` of `{file}` no longer fits: {}", fault.diagnostic.message);
            let hint = "name the present field there, convert the arguments that files give it, and upgrade again";
            report.push(Diagnostic::error(fault.diagnostic.code, message).hint(hint));
        }
    }
    report.into_result(())
}

/// The version that a manifest has, and its text with another.
fn with_game_version(manifest: &[u8], version: u32) -> Option<(u32, String)> {
    let mut text = String::from_utf8(manifest.into()).ok()?;
    let parsed = toml_edit::Document::parse(text.clone()).ok()?;
    let Some(old) = parsed.get("game_version") else {
        // At the end, the key would fall into the last table.
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        text.insert_str(start, &format!("game_version = {version}{line_end}"));
        return Some((0, text));
    };
    text.replace_range(old.span()?, &version.to_string());
    Some((old.as_integer()?.try_into().ok()?, text))
}
