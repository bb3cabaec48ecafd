//! Gives each entry of a capture its key.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use hashbrown::HashSet;
use maquette_core::{
    address::{self, KeyMaker},
    internal::LEVEL_KEY,
};

use super::{Scope, set::SaveSet};
use crate::{
    components::{AdditiveLevel, Level, Shared},
    instance,
    level::{ADDITIVE_KEY, SHARED_KEY},
};

/// An entity keeps the key that it was last saved under, else the one that its file gave it, else it gets a new one.
/// `remembered` has the first kind, and is brought up to date.
pub(super) fn assign(world: &World, set: &mut SaveSet, scope: Scope, remembered: &mut EntityHashMap<Arc<str>>) {
    let (root, entries) = set.entries.split_at_mut(1);
    let base = root[0].instance.as_ref().map(|base| &base.scene);
    let mut taken: HashSet<Arc<str>> = HashSet::with_capacity(entries.len());
    let mut take = |key: &Arc<str>| !base.is_some_and(|base| base.has_key(key)) && taken.insert(key.clone());
    let mut has_role_by_archetype = vec![None; world.archetypes().len()];
    let mut maker = KeyMaker::default();
    let unknown = entries.len().saturating_sub(remembered.len());
    remembered.reserve(unknown);

    for (number, entry) in entries.iter_mut().enumerate() {
        let Some(entity) = entry.entity.and_then(|entity| world.get_entity(entity).ok()) else { continue };
        let has_role = &mut has_role_by_archetype[entity.archetype().id().index()];
        if scope.is_save()
            && *has_role.get_or_insert_with(|| role_key(entity, number).is_some())
            && let Some(key) = role_key(entity, number).filter(&mut take)
        {
            entry.key = key;
            continue;
        }
        let known = remembered.get(&entity.id()).cloned().or_else(|| authored_key(world, entity.id()));
        let mut key = known.filter(|key| **key != *LEVEL_KEY && take(key));
        while key.is_none() {
            let name = entity.get::<Name>().map_or("", Name::as_str);
            key = Some(Arc::from(maker.make("+", name))).filter(&mut take);
        }
        entry.key = key.unwrap_or_default();
        remembered.insert(entity.id(), entry.key.clone());
    }
}

/// The key by which a save tells that an entity is a level or a shared instance.
fn role_key(entity: EntityRef, number: usize) -> Option<Arc<str>> {
    if entity.contains::<Level>() {
        Some(LEVEL_KEY.into())
    } else if entity.contains::<AdditiveLevel>() {
        Some(format!("{ADDITIVE_KEY}{number}").into())
    } else if entity.contains::<Shared>() {
        Some(format!("{SHARED_KEY}{number}").into())
    } else {
        None
    }
}

fn authored_key(world: &World, entity: Entity) -> Option<Arc<str>> {
    let address = instance::member_of(world, entity)?.address();
    address.rsplit('/').next().filter(|key| address::is_key(key)).map(Arc::from)
}
