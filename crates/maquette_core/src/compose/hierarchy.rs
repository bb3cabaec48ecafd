//! Applies a file's parents and removals. Nothing here recurses, since a file may chain any number of parents.

use hashbrown::{HashMap, HashSet};

use super::{
    ROOT,
    address::{Found, splits},
    composer::{Change, Composer, Within},
};
use crate::{Code, Diagnostic, Severity, layer::AddressRef, limits};

impl Composer<'_> {
    pub(super) fn apply_parents(&mut self, changes: &[Change]) {
        let mut orphans = Vec::new();
        let mut may_circle = false;
        for change in changes.iter().filter(|change| change.row != ROOT) {
            let Some(address) = change.entry.parent else { continue };
            let consequence = if change.is_own {
                "this entity goes below the nearest part of that address"
            } else {
                "this entity stays where it was"
            };
            match self.resolve(address, change.row, Within::default(), consequence) {
                Found::Row(parent) => {
                    self.scene.rows[change.row as usize].parent = parent;
                    // Own entities that each stand below an earlier row cannot close a circle.
                    may_circle |= parent >= change.row || !change.is_own;
                }
                Found::Orphan if change.is_own => orphans.push((change.row, address)),
                _ => {}
            }
        }
        if may_circle {
            self.break_circles(changes);
        }
        for (row, address) in orphans {
            self.scene.rows[row as usize].parent =
                self.nearest_parent(row, self.scene.text(self.addresses[address.0 as usize].text));
        }
    }

    /// The longest part of an address that exists and is not below `row`.
    fn nearest_parent(&self, row: u32, address: &str) -> u32 {
        let rows = splits(address).filter_map(|(start, _)| match self.look_up(start) {
            Found::Row(row) => Some(row),
            _ => None,
        });
        // A chain that does not reach the root within the limit is refused later anyway.
        let reaches_root = |&parent: &u32| {
            let ancestors = std::iter::successors(Some(parent), |&at| Some(self.scene.rows[at as usize].parent));
            ancestors.take(limits::PARENT_DEPTH as usize + 2).find(|&at| at == row || at == ROOT) != Some(row)
        };
        rows.into_iter().find(reaches_root).unwrap_or(ROOT)
    }

    fn break_circles(&mut self, changes: &[Change]) {
        // For each row, the walk that reached it first, from 1.
        let mut reached_by = vec![0; self.scene.rows.len()];
        let mut written = None;
        reached_by[ROOT as usize] = u32::MAX;
        for (walk, change) in (1..).zip(changes).filter(|(_, change)| change.entry.parent.is_some()) {
            let mut at = change.row;
            while reached_by[at as usize] == 0 {
                reached_by[at as usize] = walk;
                at = self.scene.rows[at as usize].parent;
            }
            if reached_by[at as usize] != walk {
                continue;
            }
            let written: &HashMap<u32, AddressRef> = written.get_or_insert_with(|| {
                changes.iter().filter_map(|change| Some((change.row, change.entry.parent?))).collect()
            });
            let parent = |&row: &u32| Some(self.scene.rows[row as usize].parent).filter(|&parent| parent != at);
            let mut circle: Vec<u32> = std::iter::successors(Some(at), parent).collect();
            let first = circle.iter().position(|row| written.contains_key(row)).unwrap_or_default();
            circle.rotate_left(first);
            let token = written.get(&circle[0]).map_or(change.entry.token, |at| self.addresses[at.0 as usize].token);
            self.problem(Severity::Error, token, circle[0], |this| {
                let addresses = circle.iter().map(|&row| this.scene.address_of(row)).collect();
                Diagnostic::circle(Code::ParentCycle, "these parents form a circle", addresses)
                    .hint("give one of them a parent outside the circle")
            });
            self.scene.rows[circle[0] as usize].parent = ROOT;
            // A save goes on, with that entity still in the instance that it belongs to.
            if self.layer.is_save {
                let address = self.scene.address_of(circle[0]);
                self.scene.rows[circle[0] as usize].parent = self.nearest_parent(circle[0], &address);
            }
        }
    }

    /// An update may have put an entity that a save changes below one that it removes. The player had the first, so it moves up.
    pub(super) fn rescue_from_removals(&mut self, changes: &[Change]) {
        let removed: HashSet<u32> = changes.iter().filter(|it| it.entry.is_removed).map(|it| it.row).collect();
        if removed.is_empty() {
            return;
        }
        let mut seen = HashSet::new();
        for change in changes.iter().filter(|change| !change.entry.is_removed) {
            let mut row = change.row;
            while row != ROOT && !removed.contains(&row) && seen.insert(row) {
                let parent = self.scene.rows[row as usize].parent;
                let mut heir = parent;
                while heir != ROOT && removed.contains(&heir) {
                    heir = self.scene.rows[heir as usize].parent;
                }
                if heir != parent {
                    self.scene.rows[row as usize].parent = heir;
                    self.problem(Severity::Warning, change.entry.token, row, |this| {
                        let message = format!(
                            "this entity now stands below `{}`, which the game had despawned",
                            this.scene.address_of(parent)
                        );
                        Diagnostic::warning(Code::Orphan, message)
                            .with_consequence("it moves up")
                            .hint("look where it stands after loading")
                    });
                }
                row = heir;
            }
        }
    }

    pub(super) fn apply_removals(&mut self, successors: &HashMap<u32, u32>) {
        if self.removed.is_empty() {
            return;
        }
        let rows = &mut self.scene.rows;
        let mut is_settled = vec![false; rows.len()];
        is_settled[ROOT as usize] = true;
        for &row in &self.removed {
            rows[row as usize].is_removed = true;
            is_settled[row as usize] = true;
        }
        let mut path = Vec::new();
        for row in 0..rows.len() {
            let mut at = row;
            while !is_settled[at] && !rows[at].is_removed {
                path.push(at);
                at = rows[at].parent as usize;
            }
            for below in path.drain(..) {
                rows[below].is_removed = rows[at].is_removed;
                is_settled[below] = true;
            }
        }
        for row in 0..self.scene.rows.len() {
            if !self.scene.rows[row].is_removed {
                self.scene.rows[row].slots = self.forget_removed(self.scene.rows[row].slots, row as u32, successors);
            }
        }
        self.scene.resources = self.forget_removed(self.scene.resources, ROOT, successors);
    }
}
