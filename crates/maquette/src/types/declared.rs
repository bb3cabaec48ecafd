//! The pairs of declared relations, which have no Rust type behind them.

use bevy_ecs::{component::ComponentId, prelude::*};
use maquette_core::schema::DefinitionRef;
use smallvec::SmallVec;

use crate::{
    raw::Data,
    relation::{self, RelatedFrom, Relations, Side},
};

/// All declared relations between two entities, as the data of one native relation.
struct Pairs(SmallVec<(DefinitionRef, Data), 1>);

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
        pairs.0.push((relation, data));
        return;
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
pub(crate) fn register_pairs(world: &mut World) -> ComponentId {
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
    let Some(sources) = world.get::<RelatedFrom<Pairs>>(target) else { return Vec::new() };
    sources.iter().filter(has_pair).collect()
}

pub(crate) fn order(entity: EntityRef, side: Side) -> Option<Vec<Entity>> {
    relation::order::<Pairs>(entity, side)
}

pub(crate) fn arrange(world: &mut World, entity: Entity, side: Side, wanted: &[Entity]) {
    relation::arrange::<Pairs>(world, entity, side, wanted);
}
