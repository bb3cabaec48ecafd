//! A scene made ready to spawn.

mod names;
mod needs;
mod prepare;
mod recipe;

use std::{
    fmt,
    ops::Range,
    sync::{Arc, PoisonError, RwLock},
};

use bevy_ecs::name::Name;
use maquette_core::{Report, Row, Scene, schema::DefinitionRef};
pub(crate) use prepare::prepare;
pub(crate) use recipe::{Recipe, Stock, Targets};

use crate::{
    raw::{Batch, LastingName},
    stage::Stage,
};

/// A scene that is ready to spawn: read, composed, checked, and turned into native values. Spawning it cannot fail for
/// its content. It belongs to the world that prepared it, and is cheap to clone.
///
/// After a hot reload, every clone spawns the new version.
#[derive(Clone)]
pub struct Prototype(pub(crate) Arc<Slot>);

pub(crate) struct Slot {
    latest: RwLock<Arc<Prepared>>,
    pub making: Making,
}

/// How a prototype was made, so that it can be made again.
pub(crate) enum Making {
    File,
    /// From a file that leaves required fields to those that place it. It is only compared with, and never spawned.
    Part,
    Bytes(Arc<Vec<u8>>),
}

impl Prototype {
    pub(crate) fn new(prepared: Prepared, making: Making) -> Self {
        Self(Arc::new(Slot { latest: RwLock::new(Arc::new(prepared)), making }))
    }

    #[inline]
    pub(crate) fn latest(&self) -> Arc<Prepared> {
        self.0.latest.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Puts in a new version, unless another has replaced `old` already.
    pub(crate) fn replace(&self, old: &Arc<Prepared>, new: Arc<Prepared>) {
        let mut latest = self.0.latest.write().unwrap_or_else(PoisonError::into_inner);
        if Arc::ptr_eq(&latest, old) {
            *latest = new;
        }
    }

    /// The composed scene.
    pub fn scene(&self) -> Scene {
        self.latest().scene.clone()
    }

    /// The warnings that preparing it drew.
    pub fn report(&self) -> Report {
        self.latest().report.clone()
    }
}

impl fmt::Debug for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Prototype").field(self.scene().reference()).finish()
    }
}

pub(crate) struct Prepared {
    pub stage: Arc<Stage>,
    pub scene: Scene,
    pub report: Report,
    /// One for each entity, parents before children.
    pub steps: Vec<Step>,
    pub children: Vec<Row>,
    pub items: Vec<Item>,
    /// What is written once every entity is: relationships and pairs, with the rows of their owners.
    pub late: Vec<(Row, Late)>,
    pub resources: Vec<Item>,
    /// The default of each propagated component.
    pub supplies: Vec<Item>,
    /// The `Transform` that the root has if no file gives it one.
    pub implied_transform: bevy_transform::components::Transform,
    pub names: Vec<LastingName>,
    pub stock: Stock,
    pub needs: needs::Needs,
}

/// How to write one entity.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub row: Row,
    /// In `items`. Entities that inherit the same values share them.
    pub items: Range<u32>,
    /// The root is its own parent.
    pub parent: Row,
    /// In `children`.
    pub children: Range<u32>,
    /// In `names`, if the name is kept there.
    pub name: u32,
    /// A bit for each of `supplies` that the entity needs for those below it.
    pub supplied: u8,
}

/// One component or resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub definition: DefinitionRef,
    pub recipe: Recipe,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Late {
    /// A game's own Bevy relationship. Its hooks must run, while the hierarchy's are skipped.
    Relationship(Item),
    /// A pair, with the target's row minus the owner's.
    Pair(Item, i32),
    /// A component to patch over the value that Bevy gave it as a requirement.
    OverRequired(DefinitionRef),
}

impl Prepared {
    #[inline]
    pub fn for_each_item(&self, step: &Step, mut add: impl FnMut(&Item)) {
        self.items[step.items.start as usize..step.items.end as usize].iter().for_each(&mut add);
        if step.supplied != 0 {
            (0..self.supplies.len())
                .filter(|bit| step.supplied >> bit & 1 == 1)
                .for_each(|bit| add(&self.supplies[bit]));
        }
    }

    #[inline]
    pub fn children_of(&self, step: &Step) -> &[Row] {
        &self.children[step.children.start as usize..step.children.end as usize]
    }

    #[inline]
    pub fn add_name(&self, batch: &mut Batch, step: &Step) {
        match self.names.get(step.name as usize) {
            Some(name) => batch.add_name(&self.stage.name, name),
            None => batch.add(&self.stage.name, Name::new(self.scene.name(step.row).to_owned())),
        }
    }
}
