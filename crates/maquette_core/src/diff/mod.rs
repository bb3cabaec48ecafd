//! The difference between two composed scenes. Hot reload applies it to live entities, and the tools use it to prove
//! that an operation has not changed what spawns.

mod values;

pub use values::{EntityValues, SpawnedValue, ValueChange};

use crate::{
    scene::{Row, Scene},
    schema::DefinitionRef,
};

/// The components that spawning gives the entity at a row only because a descendant has them.
pub type Supplied<'a> = &'a dyn Fn(Row) -> Vec<DefinitionRef>;

/// What differs between two versions of a scene. Entities are matched by address, which follows `moved`.
/// Rows are those of the new version, unless they are called old.
#[derive(Debug)]
pub struct SceneDiff {
    /// The old version.
    pub old: Scene,
    /// The new version.
    pub new: Scene,
    /// For each row, the old one that it continues.
    pub old_row: Vec<Option<Row>>,
    /// For each old row, the one that continues it.
    pub new_row: Vec<Option<Row>>,
    /// Whether every entity has kept its row, and none is new.
    pub keeps_rows: bool,
    /// The new entities, parents first.
    pub added: Vec<Row>,
    /// The old rows of the entities that are gone, parents first.
    pub removed: Vec<Row>,
    /// The entities with another parent, parents first.
    pub moved: Vec<Row>,
    /// The entities with another name.
    pub renamed: Vec<Row>,
    /// The entities whose lists of children differ in any way.
    pub rearranged: Vec<Row>,
    /// The components and pairs that differ.
    pub values: Vec<ValueChange>,
    /// The resources that differ.
    pub resources: Vec<ValueChange>,
}

impl SceneDiff {
    /// Compares two scenes of one schema.
    pub fn between(old: &Scene, new: &Scene) -> Self {
        Self::with_supplied(old, &|_| Vec::new(), new, &|_| Vec::new())
    }

    /// Compares two scenes of one schema, each with the components that a world adds to it.
    pub fn with_supplied(old: &Scene, old_supplied: Supplied, new: &Scene, new_supplied: Supplied) -> Self {
        let schema = &**new.schema();
        let (old_row, new_row) = match_rows(old, new);
        let removed: Vec<Row> = old.walk().map(|(row, _)| row).filter(|&row| new_row[row as usize].is_none()).collect();
        let to_new = |row: Row| new_row[row as usize];

        let old_resources = EntityValues::of(schema, Scene::ROOT, old.resources(), &[], to_new);
        let new_resources = EntityValues::of(schema, Scene::ROOT, new.resources(), &[], Some);
        let mut diff = Self {
            old: old.clone(),
            new: new.clone(),
            keeps_rows: old.row_count() == new.row_count() && removed.is_empty(),
            old_row,
            new_row: Vec::new(),
            added: Vec::new(),
            removed,
            moved: Vec::new(),
            renamed: Vec::new(),
            rearranged: Vec::new(),
            values: Vec::new(),
            resources: old_resources.changes_to(new_resources, schema, Scene::ROOT),
        };
        for (row, _) in new.walk() {
            let former = diff.old_row[row as usize];
            diff.keeps_rows &= former == Some(row);
            let has_same_children = match former {
                Some(former) => old.children(former).map(to_new).eq(new.children(row).map(Some)),
                None => new.children(row).next().is_none(),
            };
            if !has_same_children {
                diff.rearranged.push(row);
            }
            let Some(former) = former else {
                diff.added.push(row);
                continue;
            };
            if old.parent(former).map(to_new) != new.parent(row).map(Some) {
                diff.moved.push(row);
            }
            if old.name(former) != new.name(row) {
                diff.renamed.push(row);
            }
            let was_supplied = old_supplied(former);
            let is_supplied = new_supplied(row);
            if was_supplied != is_supplied || !values::are_plainly_equal(schema, old.values(former), new.values(row)) {
                let before = EntityValues::of(schema, former, old.values(former), &was_supplied, to_new);
                let after = EntityValues::of(schema, row, new.values(row), &is_supplied, Some);
                diff.values.extend(before.changes_to(after, schema, row));
            }
        }
        Self { new_row, ..diff }
    }

    /// Whether the children that `parent` has in both versions stand in another order. `counts` picks among them, by
    /// their old rows.
    pub fn is_reordered(&self, parent: Row, counts: impl Fn(Row) -> bool) -> bool {
        let stayed = |former: &Row| self.old.parent(*former) == self.old_row[parent as usize] && counts(*former);
        let children = self.new.children(parent).filter_map(|child| self.old_row[child as usize]);
        !children.filter(stayed).map(|former| self.old.rank(former)).is_sorted()
    }

    /// The address of an entity that would spawn differently, among those whose address `counts`. It is the old address,
    /// unless the entity is new. A difference in the resources is the root's.
    pub fn first_difference(&self, counts: impl Fn(&str) -> bool) -> Option<String> {
        let counts_row = |former: Row| counts(&self.old.address(former));
        let reordered = self.rearranged.iter().filter(|&&parent| self.is_reordered(parent, counts_row));
        let with_other_values = self.values.iter().map(|change| &change.row);
        let changed = self.moved.iter().chain(&self.renamed).chain(reordered).chain(with_other_values);
        let old_rows = self.removed.iter().copied().chain(changed.filter_map(|&row| self.old_row[row as usize]));

        let added = self.added.iter().map(|&row| self.new.address(row));
        let found = old_rows.map(|row| self.old.address(row)).chain(added).find(|address| counts(address));
        if found.is_none() && !self.resources.is_empty() {
            return Some(".".into());
        }
        found
    }
}

/// For each new row the old one, and for each old row the new one.
fn match_rows(old: &Scene, new: &Scene) -> (Vec<Option<Row>>, Vec<Option<Row>>) {
    let mut new_row = new.rows_for(Scene::ROOT, old);
    let mut old_row = vec![None; new.row_count()];
    for former in 0..old.row_count() as Row {
        let Some(row) = new_row[former as usize] else { continue };
        // Through `moved`, two old entities can lead to one new one. The one that had its address continues.
        if let Some(rival) = old_row[row as usize] {
            if old.address(former) != new.address(row) {
                new_row[former as usize] = None;
                continue;
            }
            new_row[rival as usize] = None;
        }
        old_row[row as usize] = Some(former);
    }
    (old_row, new_row)
}
