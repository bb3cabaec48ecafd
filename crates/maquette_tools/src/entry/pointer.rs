//! Paths into a file's JSON, as a [`Fault`](maquette_core::Fault) gives them.

/// A path from the top of a file, as an entry and a path in it.
pub(crate) fn split_path(path: &[String]) -> (Option<&str>, &[String]) {
    match path {
        [list, key, inside @ ..] if list == "entities" => (Some(key), inside),
        _ => (None, path),
    }
}

/// A path as the JSON pointer that `serde_json` follows.
pub(crate) fn pointer(path: &[String]) -> String {
    path.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
}
