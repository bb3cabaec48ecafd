//! The order that siblings keep: the sources' own orders, then the file's `before`s.

use super::{
    ROOT,
    address::Found,
    composer::{Change, Composer, Within},
};
use crate::{Code, Diagnostic, Severity};

impl Composer<'_> {
    pub(super) fn apply_order(&mut self, changes: &[Change]) {
        let moves: Vec<(u32, u32)> =
            changes.iter().filter_map(|change| Some((change.row, self.sibling(change)?))).collect();
        if moves.is_empty() && self.orders.is_empty() {
            return;
        }
        let mut order: Vec<u32> = (0..self.scene.rows.len() as u32).collect();
        for &(first, source) in &self.orders {
            let inner = self.scene.sources[source as usize].ordered_rows();
            for (place, row) in order[first as usize..].iter_mut().zip(inner) {
                *place = first + row;
            }
        }
        if !moves.is_empty() {
            move_rows(&mut order, &moves);
        }
        self.scene.order = Some(order);
    }

    /// The sibling that a change's entity is to stand in front of.
    fn sibling(&mut self, change: &Change) -> Option<u32> {
        let address = change.entry.before?;
        let row = change.row;
        let Found::Row(sibling) = self.resolve(address, row, Within::default(), "the order stays") else { return None };
        let parent = |row: u32| self.scene.rows[row as usize].parent;
        if ![ROOT, row].contains(&sibling) && row != ROOT && parent(sibling) == parent(row) {
            return Some(sibling);
        }
        let address = self.addresses[address.0 as usize];
        self.problem(Severity::Warning, address.token, row, |this| {
            let message = format!("`{}` is no sibling of this entity", this.scene.text(address.text));
            Diagnostic::warning(Code::Orphan, message)
                .with_consequence("the order stays")
                .hint("name an entity with the same parent, or remove `before`")
        });
        None
    }
}

/// Moves each row in front of its sibling, through a ring of links so that a move takes constant time.
fn move_rows(order: &mut [u32], moves: &[(u32, u32)]) {
    let mut next = vec![ROOT; order.len()];
    let mut previous = vec![ROOT; order.len()];
    for (&a, &b) in order.iter().zip(order.iter().cycle().skip(1)) {
        next[a as usize] = b;
        previous[b as usize] = a;
    }
    for &(row, sibling) in moves {
        let left = previous[row as usize];
        let right = next[row as usize];
        next[left as usize] = right;
        previous[right as usize] = left;
        let left = previous[sibling as usize];
        next[left as usize] = row;
        previous[row as usize] = left;
        next[row as usize] = sibling;
        previous[sibling as usize] = row;
    }
    let rows = std::iter::successors(Some(ROOT), |&row| Some(next[row as usize]));
    for (place, row) in order.iter_mut().zip(rows) {
        *place = row;
    }
}
