//! Merges a file's change of a list, a map, a vector or an inline asset with the game's.

use hashbrown::HashMap;

use super::{Inline, Reader, Writer, complete, merge3, parts};
use crate::types::{Kind, Schema, TypeRef, patching::Editing};

/// Like [`merge3`], for three values that all differ. `None`, with nothing appended, if they have no parts to go by.
pub(super) fn merge_parts(
    schema: &Schema,
    ty: TypeRef,
    values: [&[u8]; 3],
    keeps_live: bool,
    out: &mut Vec<u8>,
) -> Option<()> {
    let merger = Merger { schema, keeps_live };
    let items = || values.map(|value| parts::items(schema, ty, value).collect::<Vec<_>>());
    let merged = match Editing::of(schema, ty)? {
        // What code has placed stays whole, also on an axis where it happens to equal the file.
        Editing::Positions if keeps_live => return None,
        Editing::Positions => {
            out.extend(merger.by_position(&schema[ty].kind, &items())?.concat());
            return Some(());
        }
        Editing::Inline(_) => return merger.inline(ty, values, out),
        Editing::Entries { key, value } => {
            let entries = values.map(|map| parts::entries(schema, key, value, map).collect());
            merger.by_key(value, entries).into_iter().map(|(key, value)| [key, &value].concat()).collect()
        }
        Editing::Items { item, key } => {
            let items = items();
            let keyed = key.and_then(|key| {
                let [old, new, live] =
                    items.each_ref().map(|items| with_keys(items, |it| parts::key_of(schema, key, it)));
                Some([old?, new?, live?])
            });
            match keyed {
                Some(keyed) => merger.by_key(item, keyed).into_iter().map(|(_, item)| item).collect(),
                None if stay_in_place(&schema[item].kind, &items) => merger.by_position(&schema[ty].kind, &items)?,
                None => by_value(&items),
            }
        }
    };
    Writer::new(out).count(merged.len());
    out.extend(merged.concat());
    Some(())
}

/// Each key with its value, or with the item that it is the key of.
type Keyed<'a> = Vec<(&'a [u8], &'a [u8])>;

/// `None` unless each item has a key of its own.
fn with_keys<'a>(items: &[&'a [u8]], key_of: impl Fn(&'a [u8]) -> Option<&'a [u8]>) -> Option<Keyed<'a>> {
    let keyed: Keyed = items.iter().map(|item| Some((key_of(item)?, *item))).collect::<Option<_>>()?;
    (keyed.iter().copied().collect::<HashMap<_, _>>().len() == items.len()).then_some(keyed)
}

/// Whether the items of a list with no key seem to be the same ones at each position, perhaps with more after them.
fn stay_in_place(item: &Kind, [old, new, live]: &[Vec<&[u8]>; 3]) -> bool {
    // A name that both have changed is rather two names than one.
    let are_names = matches!(item, Kind::Text | Kind::Entity | Kind::Asset(..) | Kind::Enum(_));
    let both_changed = |index: usize| old[index] != new[index] && old[index] != live[index];
    old.len() == new.len() && old.len() <= live.len() && !(are_names && (0..old.len()).any(both_changed))
}

/// The live items less those that the file has dropped, with those that it has added where it has put them.
fn by_value([old, new, live]: &[Vec<&[u8]>; 3]) -> Vec<Vec<u8>> {
    let counts = |items: &[&'_ [u8]]| {
        let mut counts: HashMap<Vec<u8>, usize> = HashMap::new();
        for item in items {
            *counts.entry(item.to_vec()).or_default() += 1;
        }
        counts
    };
    let take = |counts: &mut HashMap<Vec<u8>, usize>, item: &[u8]| {
        counts.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };
    let mut dropped_by_game = counts(old);
    let added_by_game: Vec<&[u8]> = live.iter().copied().filter(|item| !take(&mut dropped_by_game, item)).collect();
    let mut known = counts(old);
    let mut added_by_file = counts(&new.iter().copied().filter(|item| !take(&mut known, item)).collect::<Vec<_>>());
    // What both have dropped goes once, although the list may have more like it.
    for (item, dropped_by_file) in known {
        dropped_by_game.entry(item).and_modify(|count| *count = count.saturating_sub(dropped_by_file));
    }
    let kept = new.iter().copied().filter(|item| !take(&mut dropped_by_game, item));
    // What both have added, as after the game has saved into the file, is there once.
    let added = added_by_game.into_iter().filter(|item| !take(&mut added_by_file, item));
    kept.chain(added).map(Vec::from).collect()
}

struct Merger<'a> {
    schema: &'a Schema,
    keeps_live: bool,
}

impl Merger<'_> {
    fn merged(&self, ty: TypeRef, values: [&[u8]; 3]) -> Vec<u8> {
        let mut merged = Vec::new();
        merge3(self.schema, ty, values, self.keeps_live, &mut merged);
        merged
    }

    fn by_position(&self, kind: &Kind, [old, new, live]: &[Vec<&[u8]>; 3]) -> Option<Vec<Vec<u8>>> {
        let mut merged: Vec<Vec<u8>> = Vec::new();
        for (index, live) in live.iter().enumerate() {
            merged.push(match (old.get(index), new.get(index)) {
                (Some(old), Some(new)) => self.merged(kind.item_at(index)?, [old, new, live]),
                _ => live.to_vec(),
            });
        }
        Some(merged)
    }

    /// In the live order, followed by what the file has added.
    fn by_key<'v>(&self, ty: TypeRef, sides: [Keyed<'v>; 3]) -> Vec<(&'v [u8], Vec<u8>)> {
        let [old, new, live] = sides.each_ref().map(|side| side.iter().copied().collect::<HashMap<_, _>>());
        let mut merged = Vec::new();
        for &(key, value) in &sides[2] {
            match (old.get(key), new.get(key)) {
                (Some(old), Some(new)) => merged.push((key, self.merged(ty, [old, new, value]))),
                (Some(old), None) if !self.keeps_live || *old == value => {}
                (None, Some(new)) if !self.keeps_live => merged.push((key, new.to_vec())),
                _ => merged.push((key, value.to_vec())),
            }
        }
        // An entry that the game has removed stays gone.
        let added = sides[1].iter().filter(|(key, _)| !old.contains_key(key) && !live.contains_key(key));
        merged.extend(added.map(|&(key, value)| (key, value.to_vec())));
        merged
    }

    fn inline(&self, field: TypeRef, values: [&[u8]; 3], out: &mut Vec<u8>) -> Option<()> {
        let schema = self.schema;
        let of = &schema[schema.asset_type(field)?];
        let [old, new, live] = values.map(|value| {
            let written = Inline::parse(Reader::new(value).text())?.packed(schema, of.ty)?;
            let mut whole = Vec::new();
            complete(schema, of.ty, schema[of.ty].default_value(), &written, &mut whole);
            Some(whole)
        });
        let merged = self.merged(of.ty, [&old?, &new?, &live?]);
        Writer::new(out).text(&Inline::text_of(schema, of, &merged));
        Some(())
    }
}
