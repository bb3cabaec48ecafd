//! How the world holds the values of declared types, which have no Rust type behind them.

use bevy_ecs::prelude::*;
use maquette_core::schema::DefinitionRef;
use smallvec::SmallVec;

use crate::relation::{self, RelatedFrom, Relations};

/// A declared component or resource: its whole value, packed, with entity fields as their bits.
/// Each declared type is a component of its own with this content.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Data(SmallVec<[u8; 24]>);

impl Data {
    pub fn new(packed: &[u8]) -> Self {
        Self(SmallVec::from_slice(packed))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn set_entity(&mut self, at: usize, entity: Entity) {
        self.0[at..at + size_of::<u64>()].copy_from_slice(&entity.to_bits().to_le_bytes());
    }
}

/// All declared relations between two entities, as the data of one native relation.
struct Pairs(SmallVec<[(DefinitionRef, Data); 1]>);

impl Pairs {
    fn get(&self, relation: DefinitionRef) -> Option<&Data> {
        self.0.iter().find(|(of, _)| *of == relation).map(|(_, data)| data)
    }
}

pub(crate) fn relate(world: &mut World, source: Entity, target: Entity, relation: DefinitionRef, data: Data) {
    if let Some(mut all) = world.get_mut::<Relations<Pairs>>(source)
        && let Some(pairs) = all.get_mut(target)
    {
        pairs.0.retain(|(of, _)| *of != relation);
        return pairs.0.push((relation, data));
    }
    relation::relate(world, source, target, Pairs([(relation, data)].into()));
}

pub(crate) fn unrelate(world: &mut World, source: Entity, target: Entity, relation: DefinitionRef) {
    let Some(mut all) = world.get_mut::<Relations<Pairs>>(source) else { return };
    let Some(pairs) = all.get_mut(target) else { return };
    pairs.0.retain(|(of, _)| *of != relation);
    if pairs.0.is_empty() {
        relation::unrelate::<Pairs>(world, source, target);
    }
}

/// The component that holds an entity's pairs of all declared relations.
pub(crate) fn register_pairs(world: &mut World) -> bevy_ecs::component::ComponentId {
    world.register_component::<Relations<Pairs>>()
}

pub(crate) fn pair(entity: EntityRef<'_>, relation: DefinitionRef, target: Entity) -> Option<&Data> {
    entity.get::<Relations<Pairs>>()?.get(target)?.get(relation)
}

pub(crate) fn pairs(entity: EntityRef<'_>, relation: DefinitionRef) -> impl Iterator<Item = (Entity, &Data)> {
    let all = entity.get::<Relations<Pairs>>().into_iter().flat_map(Relations::iter);
    all.filter_map(move |(target, pairs)| Some((target, pairs.get(relation)?)))
}

pub(crate) fn sources(world: &World, target: Entity, relation: DefinitionRef) -> Vec<Entity> {
    let has_pair = |&source: &Entity| {
        world.get::<Relations<Pairs>>(source).and_then(|all| all.get(target)?.get(relation)).is_some()
    };
    world.get::<RelatedFrom<Pairs>>(target).into_iter().flat_map(RelatedFrom::iter).filter(has_pair).collect()
}
