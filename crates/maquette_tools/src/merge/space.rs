//! Merges the space and the comments between values.

use maquette_core::document::Item;

/// Merges one of the stretches of space around an item.
pub(super) fn space_around(items: [Option<&Item>; 3], stretch: fn(&Item) -> &str) -> String {
    match items.map(|item| item.map(stretch)) {
        [base, Some(ours), Some(theirs)] => space([base.unwrap_or_default(), ours, theirs]),
        [_, ours, theirs] => ours.or(theirs).unwrap_or_default().into(),
    }
}

/// Merges space and comments. Where both sides changed the comments, both stay.
pub(super) fn space([base, ours, theirs]: [&str; 3]) -> String {
    let comments = |space: &str| maquette_core::document::comments(space).map(String::from).collect::<Vec<_>>();
    if base == ours {
        return theirs.into();
    }
    let old = comments(base);
    let mine = comments(ours);
    let new = comments(theirs);
    if old == new || mine == new {
        return ours.into();
    }
    if old == mine {
        return theirs.into();
    }
    let added = new.iter().filter(|comment| !old.contains(comment) && !mine.contains(comment));
    let mut merged = ours.to_owned();
    if let Some(end) = ours.rfind('\n') {
        // Each comment gets a line like our last, in front of that.
        let start = ours[..end].trim_end_matches('\r').len();
        let line = &ours[start..ours.len() - ours[end..].trim_start().len()];
        merged.insert_str(start, &added.flat_map(|comment| [line, comment]).collect::<String>());
    } else {
        // Behind `//`, a line break inside another comment would end both.
        let is_open = mine.last().is_some_and(|last| last.starts_with("//"));
        for comment in added {
            merged.push(' ');
            merged += &if is_open { comment.replace(['\r', '\n'], " ") } else { comment.clone() };
        }
    }
    merged
}
