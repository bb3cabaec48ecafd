//! Composes a document, or just the part of it that an edit concerns, so that an edit's cost does not grow with the
//! file.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    LenientScene, Report, Row, Scene, address,
    schema::{DefinitionRef, Role},
};
use serde_json::{Map, Value};

use super::SceneEdit;
use crate::{
    Operation,
    entry::references::{self, ReferenceKind, Replacement},
};

impl SceneEdit<'_> {
    /// The whole file, composed.
    pub fn compose_lenient(&self) -> LenientScene {
        self.library.compose_lenient(self.scene, Some(self.document.text().into()))
    }

    /// An entity's present address, or an error.
    pub(crate) fn resolve(&self, address: &str) -> Result<String, Report> {
        let mut scene = composed(self.compose_partial([address]))?;
        if scene.find(Scene::ROOT, address).is_none() {
            // The entity may have `moved` to another entry, and a hint should know every key.
            scene = composed(self.compose_lenient())?;
        }
        Ok(scene.address(scene.row(address)?))
    }

    /// Checks that an operation's addresses name entities, and gives them their present spellings.
    pub(crate) fn resolve_addresses(&mut self, operation: &mut Operation) -> Result<(), Report> {
        let takes_removed = operation.takes_removed_entities();
        for address in operation.addresses_mut() {
            if !takes_removed || self.written(address).is_null() {
                *address = self.resolve(address)?;
            }
        }
        Ok(())
    }

    /// The file with only the entries that these addresses need: their own, their ancestors', and those they point at.
    /// The entities at `addresses` have the same values and parents as in the whole scene. Their siblings and children
    /// may be missing or out of order.
    pub(crate) fn compose_partial<'k>(&self, addresses: impl IntoIterator<Item = &'k str>) -> LenientScene {
        self.partial(addresses, false, None)
    }

    /// Like [`compose_partial`](Self::compose_partial), with those entities in their true order.
    pub(crate) fn compose_partial_in_order<'k>(&self, addresses: impl IntoIterator<Item = &'k str>) -> LenientScene {
        self.partial(addresses, true, None)
    }

    /// Like [`compose_partial`](Self::compose_partial), as if the entry `key` said `entry`.
    pub(crate) fn compose_partial_with<'k>(
        &self,
        addresses: impl IntoIterator<Item = &'k str>,
        key: Option<&str>,
        entry: Value,
    ) -> LenientScene {
        self.partial(addresses, false, Some((key, entry)))
    }

    fn partial<'k>(
        &self,
        addresses: impl IntoIterator<Item = &'k str>,
        is_ordered: bool,
        replaced: Option<(Option<&str>, Value)>,
    ) -> LenientScene {
        let key_of = |address: &str| self.place(address).key.map(String::from);
        let mut wanted: Vec<String> = addresses.into_iter().filter_map(key_of).collect();
        let mut seen = HashSet::new();
        wanted.retain(|key| seen.insert(key.clone()));
        let home = self.home();
        let mut root = self.entry(None);
        let mut entries = Map::new();
        let mut open: Vec<_> = references::addresses(home, root.clone());
        for key in wanted {
            let entry = self.entry(Some(&key));
            open.extend(references::addresses(home, entry.clone()));
            entries.insert(key, entry);
        }
        // Of the entries that those point at, only the places count, so only their parents are followed.
        while let Some((_, address)) = open.pop() {
            let Some(key) = key_of(&address).filter(|key| seen.insert(key.clone())) else { continue };
            let mut entry = self.entry(Some(&key));
            references::rewrite_leaving_gaps(home, &mut entry, &mut |kind, address| match kind {
                ReferenceKind::Before | ReferenceKind::Target => Replacement::Drop,
                ReferenceKind::Parent => {
                    open.push((kind, address.into()));
                    Replacement::Keep
                }
                ReferenceKind::Asset => Replacement::Keep,
            });
            entries.insert(key, entry);
        }
        match replaced {
            Some((Some(key), entry)) => entries[key] = entry,
            Some((None, entry)) => root = entry,
            None => {}
        }
        let mut entries: Vec<_> = entries.into_iter().collect();
        if is_ordered {
            self.document.sort_like(&mut entries, |(key, _)| key);
        }
        root["entities"] = entries.into_iter().collect();
        self.library.compose_lenient(self.scene, Some(root.to_string().into()))
    }

    /// A partial scene in which some entities have all their descendants, and the rows of those entities and
    /// descendants, parents first. With `takes_instances`, all the entities of an own instance count as lying below its
    /// root, and so do removed ones.
    pub(crate) fn subtrees(&mut self, tops: &[&str], takes_instances: bool) -> Result<(Scene, Vec<Row>), Report> {
        let mut wanted: HashSet<String> = tops.iter().map(|top| address::split(top).0.into()).collect();
        // The keys below which children have yet to be looked for, and those below which they have been.
        let mut fresh: Vec<String> = wanted.iter().cloned().collect();
        let mut searched = HashSet::new();
        let home = self.home();
        // The text only shows which entries may be children. Composing them may find more keys to look below.
        loop {
            while !fresh.is_empty() {
                fresh.retain(|key| searched.insert(key.clone()));
                let candidates = self.document.mentioning(fresh.iter().map(String::as_str));
                let is_below = |key: &String| {
                    let mut mentioned = references::addresses(home, self.entry(Some(key))).into_iter();
                    mentioned
                        .any(|(kind, at)| kind == ReferenceKind::Parent && searched.contains(address::split(&at).0))
                };
                fresh = candidates.into_iter().filter(is_below).filter(|key| wanted.insert(key.clone())).collect();
            }
            let scene = composed(self.compose_partial(wanted.iter().map(String::as_str)))?;
            let mut is_taken = vec![false; scene.row_count()];
            let mut open = tops.iter().rev().map(|top| scene.row(top)).collect::<Result<Vec<Row>, _>>()?;
            // What stands below a removed entity would come back if its parent left the file.
            let mut removed_below = HashMap::<Row, Vec<Row>>::new();
            if takes_instances {
                for row in (0..scene.row_count() as Row).filter(|&row| scene.is_removed(row)) {
                    removed_below.entry(scene.parent(row).unwrap_or_default()).or_default().push(row);
                }
            }
            let mut rows = Vec::new();
            while let Some(row) = open.pop() {
                if std::mem::replace(&mut is_taken[row as usize], true) {
                    continue;
                }
                let address = scene.address(row);
                if takes_instances && self.place(&address).is_own() {
                    open.extend(scene.rows_of(row));
                }
                open.extend(removed_below.remove(&row).unwrap_or_default());
                open.extend(scene.children(row).collect::<Vec<_>>().into_iter().rev());
                let key = address::split(&address).0;
                if !searched.contains(key) {
                    fresh.push(key.into());
                }
                rows.push(row);
            }
            if fresh.is_empty() {
                return Ok((scene, rows));
            }
        }
    }
}

/// The scene, or why there is none.
pub(crate) fn composed(lenient: LenientScene) -> Result<Scene, Report> {
    lenient.scene.ok_or(lenient.report)
}

/// A component, a pair or a resource as JSON, with nothing left out.
pub(crate) fn whole_json(scene: &Scene, row: Row, definition: DefinitionRef, target: Option<Row>) -> Option<Value> {
    let schema = &**scene.schema();
    let is_meant = |value: &maquette_core::Value| {
        value.definition() == definition && value.target().map(|offset| row.wrapping_add_signed(offset)) == target
    };
    let mut whole = Vec::new();
    match schema[definition].role {
        Role::Component => whole = scene.whole(row, definition)?,
        Role::Relation => scene.values(row).find(is_meant)?.complete(&mut whole),
        Role::Resource | Role::Asset => scene.resources().find(is_meant)?.complete(&mut whole),
    }
    Some(scene.to_json(row, definition, &whole))
}
