//! What differs between two versions of a scene. It is worked out once, however many instances there are.

use std::{fmt, sync::Arc};

use maquette_core::{Reference, Row, Scene, schema::Schema, value};

use super::edit::{Edit, NO_ROW, compare, holdings};
use crate::prototype::Prepared;

/// One difference that hot reload has applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The scene whose instances changed. The edit may have been to one that it is made of.
    pub scene: Reference,
    /// How many instances of it are alive.
    pub instances: usize,
    /// The entity's address.
    pub entity: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// What happened to an entity. A pair goes by `Type@address`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// It has this parent now.
    Moved(String),
    /// It has this name now.
    Renamed(String),
    /// Its children stand in another order.
    Reordered,
    /// It has gained this component or pair.
    Gained(String),
    /// It has lost this component or pair.
    Lost(String),
    /// This component, pair or resource has changed, by this patch in JSON.
    Set(String, String),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", self.entity)?;
        match &self.kind {
            ChangeKind::Added => write!(f, "added"),
            ChangeKind::Removed => write!(f, "removed"),
            ChangeKind::Moved(parent) => write!(f, "moved below {parent}"),
            ChangeKind::Renamed(name) => write!(f, "renamed to {name}"),
            ChangeKind::Reordered => write!(f, "children reordered"),
            ChangeKind::Gained(name) => write!(f, "gained {name}"),
            ChangeKind::Lost(name) => write!(f, "lost {name}"),
            ChangeKind::Set(name, patch) => write!(f, "{name} {patch}"),
        }
    }
}

/// All rows are those of the new version, unless they are called old.
pub(super) struct Plan {
    pub old: Arc<Prepared>,
    pub new: Arc<Prepared>,
    /// For each row, the old one that it continues.
    pub formers: Vec<Option<Row>>,
    /// For each old row, the one that continues it.
    pub successors: Vec<Option<Row>>,
    /// Whether every entity has kept its row, and none is new.
    pub keeps_rows: bool,
    pub added: Vec<Row>,
    pub removed_old: Vec<Row>,
    /// Parents first.
    pub moved: Vec<Row>,
    pub renamed: Vec<Row>,
    /// The parents whose lists of children differ.
    pub rearranged: Vec<Row>,
    pub edits: Vec<Edit>,
    pub resources: Vec<Edit>,
}

impl Plan {
    pub fn between(old: Arc<Prepared>, new: Arc<Prepared>) -> Self {
        let (before, after) = (old.scene.clone(), new.scene.clone());
        let mut successors = after.rows_for(Scene::ROOT, &before);
        let mut formers = vec![None; after.row_count()];
        for former in 0..before.row_count() as Row {
            let Some(row) = successors[former as usize] else { continue };
            // Through `moved`, two old entities can lead to one. That which had its address goes on.
            match formers[row as usize] {
                Some(rival) if before.address(former) == after.address(row) => successors[rival as usize] = None,
                Some(_) => {
                    successors[former as usize] = None;
                    continue;
                }
                None => {}
            }
            formers[row as usize] = Some(former);
        }
        let removed_old: Vec<Row> =
            old.steps.iter().map(|step| step.row).filter(|&row| successors[row as usize].is_none()).collect();
        let mut old_supplied = vec![0; before.row_count()];
        old.steps.iter().for_each(|step| old_supplied[step.row as usize] = step.supplied);
        let mut plan = Self {
            keeps_rows: formers.len() == successors.len() && removed_old.is_empty(),
            old,
            new: new.clone(),
            formers,
            successors,
            removed_old,
            added: Vec::new(),
            moved: Vec::new(),
            renamed: Vec::new(),
            rearranged: Vec::new(),
            edits: Vec::new(),
            resources: Vec::new(),
        };
        for step in &new.steps {
            let (row, former) = (step.row, plan.formers[step.row as usize]);
            plan.keeps_rows &= former == Some(row);
            let children = former.into_iter().flat_map(|former| before.children(former));
            if !children.map(|child| plan.successors[child as usize]).eq(after.children(row).map(Some)) {
                plan.rearranged.push(row);
            }
            let Some(former) = former else {
                plan.added.push(row);
                continue;
            };
            if before.parent(former).and_then(|parent| plan.successors[parent as usize]) != after.parent(row) {
                plan.moved.push(row);
            }
            plan.renamed.extend((before.name(former) != after.name(row)).then_some(row));
            let supplied = [old_supplied[former as usize], step.supplied];
            if supplied[0] != supplied[1]
                || !are_plainly_equal(after.schema(), before.values(former), after.values(row))
            {
                let old =
                    holdings(&new, former, before.values(former), supplied[0], |row| plan.successors[row as usize]);
                plan.edits.extend(compare(
                    after.schema(),
                    row,
                    old,
                    holdings(&new, row, after.values(row), supplied[1], Some),
                ));
            }
        }
        let old = holdings(&new, Scene::ROOT, before.resources(), 0, |row| plan.successors[row as usize]);
        plan.resources =
            compare(after.schema(), Scene::ROOT, old, holdings(&new, Scene::ROOT, after.resources(), 0, Some));
        plan
    }

    pub fn changes(&self, instances: usize) -> Vec<Change> {
        let (before, after) = (&self.old.scene, &self.new.scene);
        let schema = &**after.schema();
        let at = |row: &Row, kind| (after.address(*row), kind);
        let moved: hashbrown::HashSet<&Row> = self.moved.iter().collect();
        let was_in_order = |parent: &&Row| {
            let formers = after.children(**parent).filter(|row| !moved.contains(row));
            formers.filter_map(|row| self.formers[row as usize]).map(|former| before.rank(former)).is_sorted()
        };
        let is_written = |edit: &&Edit| edit.old.iter().chain(&edit.new).any(|held| held.is_written);
        let edits = self.edits.iter().chain(&self.resources).filter(is_written).map(|edit| {
            let target = edit.target.map_or(String::new(), |target| format!("@{}", after.address(target)));
            let (name, mut json) = (format!("{}{target}", schema[edit.definition].name), Vec::new());
            let kind = match (&edit.old, &edit.new) {
                (None, _) => ChangeKind::Gained(name),
                (_, None) => ChangeKind::Lost(name),
                _ => {
                    let address = &mut |row| (row != NO_ROW).then(|| after.address(row as Row));
                    value::write_json(schema, schema[edit.definition].ty, &edit.patch, address, &mut json);
                    ChangeKind::Set(name, String::from_utf8_lossy(&json).into())
                }
            };
            at(&edit.row, kind)
        });
        let parent = |row: &Row| after.address(after.parent(*row).unwrap_or_default());
        (self.added.iter().map(|row| at(row, ChangeKind::Added)))
            .chain(self.removed_old.iter().map(|row| (before.address(*row), ChangeKind::Removed)))
            .chain(self.moved.iter().map(|row| at(row, ChangeKind::Moved(parent(row)))))
            .chain(self.renamed.iter().map(|row| at(row, ChangeKind::Renamed(after.name(*row).into()))))
            .chain(self.rearranged.iter().filter(|row| !was_in_order(row)).map(|row| at(row, ChangeKind::Reordered)))
            .chain(edits)
            .map(|(entity, kind)| Change { scene: after.reference().clone(), instances, entity, kind })
            .collect()
    }
}

/// Whether the same was written, with nothing in it whose meaning depends on rows.
fn are_plainly_equal<'a>(
    schema: &Schema,
    old: impl Iterator<Item = maquette_core::Value<'a>>,
    new: impl Iterator<Item = maquette_core::Value<'a>> + Clone,
) -> bool {
    let plain = |value: maquette_core::Value<'a>| (value.definition(), value.written());
    new.clone().all(|value| value.target().is_none() && !schema[schema[value.definition()].ty].contains.entities)
        && old.map(plain).eq(new.map(plain))
}
