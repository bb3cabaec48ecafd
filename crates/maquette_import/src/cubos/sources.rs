//! The scene files of a Cubos project, and the IDs and paths by which they name each other.

use std::{collections::HashMap, path::Path};

use maquette_core::{Code, Diagnostic, Reference, Report, SCENE_EXTENSION, internal::json};
use serde_json::{Map, Value};

use crate::source;

const EXTENSION: &str = ".cubos";

pub(super) struct SourceFile {
    /// The file's path from the source folder.
    pub path: String,
    /// The reference of the scene that it becomes.
    pub scene: String,
    pub content: Map<String, Value>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<SourceFile>,
    by_id: HashMap<String, usize>,
    by_path: HashMap<String, usize>,
}

impl Sources {
    pub fn read(folder: &Path, report: &mut Report) -> Self {
        let mut sources = Self::default();
        let mut paths = source::paths(folder, "", report);
        paths.retain(|path| path.ends_with(EXTENSION));
        if paths.is_empty() {
            source::report_none(folder, "`.cubos` file", "Cubos", report);
        }
        let root = if paths.iter().all(|path| path.starts_with("assets/")) { "assets/" } else { "" };
        for path in paths {
            let content = match read_object(folder, &path) {
                Ok(content) => content,
                Err(unread) => {
                    report.merge(unread);
                    continue;
                }
            };
            let number = sources.files.len();
            // A scene with no usable `.meta` only lacks an ID for others to name it by.
            if let Ok(meta) = read_object(folder, &format!("{path}.meta"))
                && let Some(id) = meta.get("id").and_then(Value::as_str)
            {
                let first = *sources.by_id.entry(id.to_lowercase()).or_insert(number);
                if first != number {
                    let message = format!(
                        "this scene has the same ID as {}, so that ID names the other",
                        sources.files[first].path
                    );
                    report.push(
                        Diagnostic::warning(Code::Import, message).in_file(&path).hint("give it an ID of its own"),
                    );
                }
            }
            let inside = &path[root.len()..];
            sources.by_path.extend([(path.clone(), number), (inside.into(), number)]);
            let scene = format!("{}{SCENE_EXTENSION}", &inside[..inside.len() - EXTENSION.len()]);
            sources.files.push(SourceFile { path, scene, content });
        }
        sources
    }

    pub fn with_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(&id.to_lowercase()).copied()
    }

    /// The scene that the file `from` means by an ID or a path.
    pub fn find(&self, written: &str, from: usize) -> Option<usize> {
        let from = Reference::from_canonical(&self.files[from].path);
        let by_path = |path: &str| self.by_path.get(Reference::parse(path, Some(&from)).ok()?.as_str()).copied();
        // Cubos mounts the assets at `/assets`.
        let mounted = || by_path(written.trim_start_matches('/').strip_prefix("assets/")?);
        self.with_id(written).or_else(|| by_path(written)).or_else(mounted).or_else(|| by_path(&format!("./{written}")))
    }
}

fn read_object(folder: &Path, path: &str) -> Result<Map<String, Value>, Report> {
    let error = |code, message| Diagnostic::error(code, message).in_file(path);
    match json::read(&source::bytes(folder, path)?, path)? {
        Value::Object(members) => Ok(members),
        // Cubos itself writes this for a scene with nothing in it.
        Value::Null => Ok(Map::new()),
        _ => {
            Err(error(Code::Import, "a Cubos scene is a JSON object, and this is not").hint("restore the file").into())
        }
    }
}
