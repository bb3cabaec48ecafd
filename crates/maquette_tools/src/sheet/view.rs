//! Composes a document, or just the part of it that an edit concerns.

use hashbrown::{HashMap, HashSet};
use maquette_core::{Examined, Report, Row, Scene, address};

use super::Sheet;
use crate::mentions::{self, Mention};

impl Sheet<'_> {
    /// The whole file, composed.
    pub fn examine(&self) -> Examined {
        self.library.examine(self.scene, Some(self.document.text().into()))
    }

    /// The file with only the entries that these addresses need: their own, their ancestors', and those they point at.
    /// All is true of those entities but the order and the number of their siblings and children.
    pub(crate) fn view<'k>(&self, addresses: impl IntoIterator<Item = &'k str>) -> Examined {
        let (mut keys, mut seen, mut expanded) = (Vec::new(), HashSet::new(), HashSet::new());
        let first = |address: &str| self.place(address).key.map(String::from);
        let mut open: Vec<(Option<String>, bool)> = addresses.into_iter().map(|at| (first(at), true)).collect();
        open.push((None, true));
        open.reverse();
        while let Some((key, is_wanted)) = open.pop() {
            let is_new = seen.insert(key.clone());
            if !(is_new || is_wanted) || (is_wanted && !expanded.insert(key.clone())) {
                continue;
            }
            let mentioned = mentions::addresses(self.schema, self.entry(key.as_deref()));
            let needed = mentioned.into_iter().filter(|(mention, _)| is_wanted || *mention == Mention::Parent);
            open.extend(needed.map(|(_, address)| (first(&address), false)));
            keys.extend(key.filter(|_| is_new));
        }
        self.library.examine(self.scene, Some(self.document.text_of(keys.iter().map(String::as_str)).into()))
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
pub(crate) fn composed(examined: Examined) -> Result<Scene, Report> {
    examined.scene.ok_or(examined.report)
}
