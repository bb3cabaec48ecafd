//! Tells the game what a reload has changed.

use std::fmt;

use maquette_core::{
    Reference, Row, Scene,
    internal::{SceneDiff, ValueChange},
    value::{self, EntityField, Rows},
};

use crate::reconcile::Plan;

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

pub(super) fn list(plan: &Plan) -> Vec<Change> {
    let SceneDiff { old, new, .. } = &plan.diff;
    let diff = &plan.diff;
    let mut changes = Vec::new();
    let mut add = |entity: String, kind| {
        changes.push(Change { scene: new.reference().clone(), instances: plan.instances, entity, kind })
    };
    for &row in &diff.added {
        add(new.address(row), ChangeKind::Added);
    }
    for &row in &diff.removed {
        add(old.address(row), ChangeKind::Removed);
    }
    for &row in &diff.moved {
        add(new.address(row), ChangeKind::Moved(new.address(new.parent(row).unwrap_or(Scene::ROOT))));
    }
    for &row in &diff.renamed {
        add(new.address(row), ChangeKind::Renamed(new.name(row).into()));
    }
    for &row in diff.rearranged.iter().filter(|&&row| diff.is_reordered(row, |_| true)) {
        add(new.address(row), ChangeKind::Reordered);
    }
    for change in diff.values.iter().chain(&diff.resources) {
        if change.old.iter().chain(&change.new).any(|value| value.is_written) {
            add(new.address(change.row), describe(new, change));
        }
    }
    changes
}

fn describe(scene: &Scene, change: &ValueChange) -> ChangeKind {
    let definition = &scene.schema()[change.definition];
    let name = match change.target {
        Some(target) => format!("{}@{}", definition.name, scene.address(target)),
        None => definition.name.clone(),
    };
    if change.old.is_none() {
        return ChangeKind::Gained(name);
    }
    if change.new.is_none() {
        return ChangeKind::Lost(name);
    }
    let mut json = Vec::new();
    if !change.patch.is_empty() {
        let address = &mut |word| Rows::decode(word).map(|row: Row| scene.address(row));
        value::write_json(scene.schema(), definition.ty, &change.patch, address, &mut json);
    }
    ChangeKind::Set(name, String::from_utf8_lossy(&json).into())
}
