//! The children of each row, worked out from the rows' parents when a scene is first walked.

use super::{Composed, ROOT};

/// A scene's hierarchy as linked lists of siblings.
#[derive(Debug)]
pub(crate) struct Tree {
    /// For each row, its first child and its next sibling. The root's row stands for none.
    pub links: Vec<(u32, u32)>,
    /// Each row's place in the order that siblings keep. Empty if that is the row.
    pub ranks: Vec<u32>,
    /// How many rows are not removed.
    pub len: usize,
}

impl Tree {
    pub fn of(composed: &Composed) -> Self {
        let mut ranks = vec![0; composed.order.as_ref().map_or(0, Vec::len)];
        for (rank, &row) in (0..).zip(composed.order.iter().flatten()) {
            ranks[row as usize] = rank;
        }
        let mut tree = Self { links: vec![(ROOT, ROOT); composed.rows.len()], ranks, len: 1 };
        for row in composed.ordered_rows().rev().filter(|&row| row != ROOT && !composed.rows[row as usize].is_removed) {
            let parent = composed.rows[row as usize].parent as usize;
            tree.links[row as usize].1 = std::mem::replace(&mut tree.links[parent].0, row);
            tree.len += 1;
        }
        tree
    }
}
