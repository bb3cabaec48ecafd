//! Scenes that are ready to spawn: how they are made, what they hold, and the cache that keeps them.

mod cache;
mod data_loader;
mod dependencies;
mod names;
mod prepare;
mod source;
mod values;

use std::{
    fmt,
    ops::Range,
    sync::{Arc, PoisonError, RwLock},
};

use bevy_ecs::name::Name;
use bevy_transform::components::Transform;
pub(crate) use cache::{PrototypeCache, Prototypes, swaps_of, task_pool};
pub(crate) use data_loader::{DataLoader, LoaderContext};
pub(crate) use dependencies::Dependencies;
use maquette_core::{Code, Diagnostic, Report, Row, Scene, schema::DefinitionRef};
pub use source::SceneSource;
pub(crate) use source::SourceKind;
pub(crate) use values::{Targets, ValueSlot, ValueStorage};

use crate::{
    context::SceneContext,
    raw::{Batch, StaticName},
    types::PropagatedSet,
};

/// A scene that is ready to spawn: read, composed, checked, and turned into native values. Spawning it cannot fail for
/// its content. It belongs to the world that prepared it, and is cheap to clone.
///
/// After a hot reload, every clone spawns the new version.
#[derive(Clone)]
pub struct Prototype(pub(crate) Arc<SharedPrototype>);

/// What all clones of a prototype share. Hot reload puts a new version into it.
pub(crate) struct SharedPrototype {
    latest: RwLock<Arc<Prepared>>,
    pub origin: PrototypeOrigin,
}

/// How a prototype was made, so that it can be made again.
pub(crate) enum PrototypeOrigin {
    File,
    /// From a file that leaves required fields to the files that place it. Saving and hot reload compare with such a
    /// prototype, but it is never spawned.
    Part,
    Bytes(Arc<Vec<u8>>),
}

impl Prototype {
    pub(crate) fn new(prepared: Prepared, origin: PrototypeOrigin) -> Self {
        Self(Arc::new(SharedPrototype { latest: RwLock::new(Arc::new(prepared)), origin }))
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

    #[cold]
    pub(crate) fn wrong_world(&self) -> Report {
        let error = Diagnostic::error(Code::InvalidCall, format!("{self:?} was prepared for another world"));
        error.hint("prepare it in this one").into()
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

/// One version of a prototype.
pub(crate) struct Prepared {
    pub context: Arc<SceneContext>,
    pub scene: Scene,
    pub report: Report,
    /// One for each entity, parents before children.
    pub steps: Vec<Step>,
    pub children: Vec<Row>,
    pub items: Vec<Item>,
    /// What is written once every entity is: relationships and pairs, with the rows of their owners.
    pub deferred: Vec<(Row, DeferredWrite)>,
    pub resources: Vec<Item>,
    /// The default of each propagated component.
    pub propagated_defaults: Vec<Item>,
    /// The `Transform` that the root has if no file gives it one.
    pub implied_transform: Transform,
    pub names: Vec<StaticName>,
    pub values: ValueStorage,
    pub dependencies: Dependencies,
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
    /// The propagated components that the entity lacks and a descendant has. It gets their defaults.
    pub supplied: PropagatedSet,
}

/// One component or resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub definition: DefinitionRef,
    pub slot: ValueSlot,
}

/// What cannot be written in the same step as the rest of its entity.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DeferredWrite {
    /// A game's own Bevy relationship. Its hooks must run, while the hierarchy's are skipped.
    Relationship(Item),
    /// A pair, with the target's row minus the owner's.
    Pair(Item, i32),
    /// A component to patch over the value that Bevy gave it as a requirement.
    OverRequired(DefinitionRef),
}

impl Prepared {
    #[inline]
    pub fn items_of(&self, step: &Step) -> &[Item] {
        &self.items[step.items.start as usize..step.items.end as usize]
    }

    /// The default components that an entity gets for the sake of its descendants.
    #[inline]
    pub fn supplied_to(&self, step: &Step) -> impl Iterator<Item = &Item> {
        let numbered = self.propagated_defaults.iter().enumerate();
        numbered.filter(|(bit, _)| step.supplied >> bit & 1 == 1).map(|(_, item)| item)
    }

    /// [`Step::supplied`] for each row.
    pub fn supplied_by_row(&self) -> Vec<PropagatedSet> {
        let mut supplied = vec![0; self.scene.row_count()];
        for step in &self.steps {
            supplied[step.row as usize] = step.supplied;
        }
        supplied
    }

    #[inline]
    pub fn children_of(&self, step: &Step) -> &[Row] {
        &self.children[step.children.start as usize..step.children.end as usize]
    }

    #[inline(always)]
    pub fn add_name(&self, batch: &mut Batch, step: &Step) {
        match self.names.get(step.name as usize) {
            Some(name) => batch.add_name(&self.context.name, name),
            None => self.add_owned_name(batch, step),
        }
    }

    fn add_owned_name(&self, batch: &mut Batch, step: &Step) {
        batch.add(&self.context.name, Name::new(self.scene.name(step.row).to_owned()));
    }
}
