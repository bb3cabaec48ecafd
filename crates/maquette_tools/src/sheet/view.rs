//! Composes a document, or just the part of it that an edit concerns.

use hashbrown::{HashMap, HashSet};
use maquette_core::{LenientScene, Report, Row, Scene, address};

use serde_json::Map;

use super::SceneEdit;
use crate::mentions::{self, Mention, Verdict};

impl SceneEdit<'_> {
    /// The whole file, composed.
    pub fn compose_lenient(&self) -> LenientScene {
        self.library.compose_lenient(self.scene, Some(self.document.text().into()))
    }

    /// The file with only the entries that these addresses need: their own, their ancestors', and those they point at.
    /// All is true of those entities but the order and the number of their siblings and children.
    pub(crate) fn view<'k>(&self, addresses: impl IntoIterator<Item = &'k str>) -> LenientScene {
        self.partial(addresses, false)
    }

    /// Like [`view`](Self::view), with those entities in their true order.
    pub(crate) fn ordered_view<'k>(&self, addresses: impl IntoIterator<Item = &'k str>) -> LenientScene {
        self.partial(addresses, true)
    }

    fn partial<'k>(&self, addresses: impl IntoIterator<Item = &'k str>, is_ordered: bool) -> LenientScene {
        let key_of = |address: &str| self.place(address).key.map(String::from);
        let mut wanted: Vec<String> = addresses.into_iter().filter_map(key_of).collect();
        let mut seen = HashSet::new();
        wanted.retain(|key| seen.insert(key.clone()));
        let (mut root, mut entries) = (self.entry(None), Map::new());
        let mut open: Vec<_> = mentions::addresses(self.schema, root.clone());
        for key in wanted {
            let entry = self.entry(Some(&key));
            open.extend(mentions::addresses(self.schema, entry.clone()));
            entries.insert(key, entry);
        }
        // Of the others, it is only their places that count.
        while let Some((_, address)) = open.pop() {
            let Some(key) = key_of(&address).filter(|key| seen.insert(key.clone())) else { continue };
            let mut entry = self.entry(Some(&key));
            mentions::rewrite_leaving_gaps(self.schema, &mut entry, &mut |mention, address| match mention {
                Mention::Before | Mention::Target => Verdict::Drop,
                _ => {
                    open.extend((mention == Mention::Parent).then(|| (mention, address.into())));
                    Verdict::Keep
                }
            });
            entries.insert(key, entry);
        }
        let mut entries: Vec<_> = entries.into_iter().collect();
        if is_ordered {
            self.document.sort_like(&mut entries, |(key, _)| key);
        }
        root["entities"] = entries.into_iter().collect();
        self.library.compose_lenient(self.scene, Some(root.to_string().into()))
    }

    /// A view in which some entities have all their descendants, and the rows of those entities and descendants,
    /// parents first. With `takes_instances`, all the entities of an own instance count as lying below its root, and so do
    /// removed ones.
    pub(crate) fn subtrees(&mut self, tops: &[&str], takes_instances: bool) -> Result<(Scene, Vec<Row>), Report> {
        let mut wanted: HashSet<String> = tops.iter().map(|top| address::split(top).0.into()).collect();
        let (mut fresh, mut searched): (Vec<String>, _) = (wanted.iter().cloned().collect(), HashSet::new());
        loop {
            while !fresh.is_empty() {
                fresh.retain(|key| searched.insert(key.clone()));
                let candidates = self.document.mentioning(fresh.iter().map(String::as_str));
                let is_below = |key: &String| {
                    let mut mentioned = mentions::addresses(self.schema, self.entry(Some(key))).into_iter();
                    mentioned.any(|(how, at)| how == Mention::Parent && searched.contains(address::split(&at).0))
                };
                fresh = candidates.into_iter().filter(is_below).filter(|key| wanted.insert(key.clone())).collect();
            }
            let scene = composed(self.view(wanted.iter().map(String::as_str)))?;
            let mut is_taken = vec![false; scene.row_count()];
            let mut open = tops.iter().rev().map(|top| scene.row(top)).collect::<Result<Vec<Row>, _>>()?;
            // What stands below a removed entity would come back if its parent left the file.
            let mut removed_below = HashMap::<Row, Vec<Row>>::new();
            for row in (0..scene.row_count() as Row).filter(|&row| takes_instances && scene.is_removed(row)) {
                removed_below.entry(scene.parent(row).unwrap_or_default()).or_default().push(row);
            }
            let mut rows = Vec::new();
            while let Some(row) = open.pop() {
                if std::mem::replace(&mut is_taken[row as usize], true) {
                    continue;
                }
                let address = scene.address(row);
                if takes_instances && self.place(&address).is_own() {
                    open.extend(
                        scene.source_scene(row).into_iter().flat_map(|inner| row..row + inner.row_count() as Row),
                    );
                }
                open.extend(removed_below.remove(&row).unwrap_or_default());
                open.extend(scene.children(row).collect::<Vec<_>>().into_iter().rev());
                fresh.extend(Some(address::split(&address).0).filter(|key| !searched.contains(*key)).map(String::from));
                rows.push(row);
            }
            if fresh.is_empty() {
                return Ok((scene, rows));
            }
        }
    }
}

/// The scene, or why there is none.
pub(crate) fn composed(examined: LenientScene) -> Result<Scene, Report> {
    examined.scene.ok_or(examined.report)
}
