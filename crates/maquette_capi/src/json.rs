//! Components, resources and relations by name, as JSON.

use std::{ffi::c_char, mem::MaybeUninit};

use bevy_ecs::prelude::*;
use maquette::{WorldFields, WorldScenes, host};
use serde_json::{Value, json};

use crate::{
    engine::{call_on, using},
    ids::{mq_entity, mq_world},
    pointers::{give_text, mq_text, out},
    status::{Outcome, call, mq_status},
    tree::find_all,
};

/// Hands out what `read` finds, as JSON text.
fn give_json(
    world: mq_world,
    json: Option<&mut MaybeUninit<*mut c_char>>,
    read: impl FnOnce(&World) -> Outcome<Value>,
) -> mq_status {
    call(|| {
        let json = out(json, "json")?;
        *json = give_text(&using(world, |access| read(access.with_types()?))?.to_string());
        Ok(())
    })
}

/// The value at a path, such as `Health` or `Health.max`, spelled as in files. With no entity, the path is a resource's.
/// The text is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_json(
    world: mq_world,
    entity: mq_entity,
    path: mq_text,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> mq_status {
    give_json(world, json, |world| Ok(host::field(world, entity.alive_or_none(world)?, path.get("path")?)?))
}

/// Patches the value at a path, as a file would. A component or a resource that is not there is added.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_json(world: mq_world, entity: mq_entity, path: mq_text, json: mq_text) -> mq_status {
    call_on(world, |access| {
        let world = access.whole()?;
        let path = path.get("path")?;
        let value = json.json("json")?;
        Ok(match entity.alive_or_none(world)? {
            Some(entity) => world.set_field(entity, path, value),
            None => world.set_resource_field(path, value),
        }?)
    })
}

/// The targets of an entity's pairs of a relation. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_targets(
    world: mq_world,
    entity: mq_entity,
    relation: mq_text,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    find_all(world, entities, count, |world| Ok(world.targets(entity.alive(world)?, relation.get("relation")?)))
}

/// The entities that have this one as a target. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_sources(
    world: mq_world,
    entity: mq_entity,
    relation: mq_text,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    find_all(world, entities, count, |world| Ok(world.sources(entity.alive(world)?, relation.get("relation")?)))
}

/// A pair's data, at a path that starts with the relation's name. The text is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_pair_json(
    world: mq_world,
    source: mq_entity,
    target: mq_entity,
    path: mq_text,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> mq_status {
    give_json(world, json, |world| {
        Ok(world.pair_field(source.alive(world)?, target.alive(world)?, path.get("path")?)?)
    })
}

/// Adds a pair, or patches its data at a path that starts with the relation's name. A null `json` is `{}`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_relate(
    world: mq_world,
    source: mq_entity,
    target: mq_entity,
    path: mq_text,
    json: mq_text,
) -> mq_status {
    call_on(world, |access| {
        let world = access.whole()?;
        let value = json.optional_json("json")?.unwrap_or(json!({}));
        Ok(world.set_pair_field(source.alive(world)?, target.alive(world)?, path.get("path")?, value)?)
    })
}

/// Removes a pair, if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn mq_unrelate(world: mq_world, source: mq_entity, target: mq_entity, relation: mq_text) -> mq_status {
    call_on(world, |access| {
        let world = access.whole()?;
        Ok(world.remove_pair(source.alive(world)?, target.alive(world)?, relation.get("relation")?)?)
    })
}
