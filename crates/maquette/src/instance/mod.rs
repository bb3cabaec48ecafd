//! What is known of spawned entities: which instance each belongs to, and at which address.

mod guests;
mod membership;
mod survivors;

use std::{fmt, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*, world::WorldId};
pub(crate) use guests::{field_child, guests_below, is_in_field};
use maquette_core::{Row, Scene, address};
pub use membership::{Instances, Member};
pub(crate) use membership::{Membership, adopt, find, member_of, root_of, shared};
use smallvec::SmallVec;
pub(crate) use survivors::{AddressIndices, Authored, Survivors, separate};

use crate::{
    arguments::Given,
    prototype::{Prepared, Prototype},
};

/// Stands on the root of a spawned scene, and knows all its entities, those of nested instances too.
///
/// It means something only on that root. A clone on another entity, or in another world, is ignored.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore, on_despawn = Survivors::note_despawned_root)]
pub struct Instance {
    pub(crate) prototype: Prototype,
    /// The version of the prototype that `entities` follows.
    pub(crate) prepared: Arc<Prepared>,
    /// By row. Removed rows hold the placeholder.
    pub(crate) entities: Arc<[Entity]>,
    pub(crate) placed: Option<Box<Placed>>,
}

/// What hot reload and saves must know of how an instance was placed.
#[derive(Clone, Default)]
pub(crate) struct Placed {
    pub applies_resources: bool,
    /// The components that code overrode.
    pub edited: Vec<(Row, ComponentId)>,
    /// In the order in which they apply.
    pub arguments: SmallVec<Given, 2>,
    /// If it stands for an `instantiate` field of its parent, the key that a file would give it, such as `@Hand.weapon`.
    pub field_key: Option<Arc<str>>,
}

impl Placed {
    /// What goes on counting for the nested instance at `row` of `outer`, once that is an instance of its own.
    pub fn of_part(outer: &Instance, row: Row) -> Option<Box<Self>> {
        let scene = outer.scene();
        let around = scene.arguments_around(row).into_iter();
        let mut all: Vec<Given> = around.filter_map(|it| Given::of_file(scene, it, &outer.entities)).collect();
        all.extend(outer.placed.iter().flat_map(|placed| placed.arguments.iter().cloned()));
        let mut placed = Self::at_row(scene, row);
        for given in all.iter().flat_map(|given| given.for_part(scene, row)) {
            placed.get_or_insert_default().remember(given);
        }
        placed
    }

    /// What the place of a nested instance alone tells.
    pub fn at_row(scene: &Scene, row: Row) -> Option<Box<Self>> {
        let address = scene.address(row);
        let field_key = address.rsplit('/').next().filter(|key| address::is_field_instance(key)).map(Arc::from);
        field_key.is_some().then(|| Box::new(Self { field_key, ..Self::default() }))
    }

    /// Adds an argument, in place of an earlier one for the same parameter.
    #[inline]
    pub fn remember(&mut self, given: Given) {
        self.arguments.retain(|earlier| (earlier.row, &earlier.name) != (given.row, &given.name));
        self.arguments.push(given);
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Instance").field(self.scene().reference()).finish()
    }
}

impl Instance {
    /// What it was spawned from.
    pub fn scene(&self) -> &Scene {
        &self.prepared.scene
    }

    pub(crate) fn field_key(&self) -> Option<&str> {
        self.placed.as_ref()?.field_key.as_deref()
    }

    /// The instance that an entity is the root of. Use this rather than `World::get`, which also finds a stray clone.
    #[inline]
    pub(crate) fn at(world: &World, root: Entity) -> Option<&Self> {
        world.get::<Self>(root).filter(|instance| instance.has_root(world.id(), root))
    }

    #[inline]
    fn has_root(&self, world: WorldId, root: Entity) -> bool {
        self.prepared.context.world == world && self.entities[0] == root
    }
}
