//! Walking and changing the tree.

use std::{ffi::c_char, mem::MaybeUninit};

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use maquette::{WorldScenes, WorldTree};

use crate::{
    engine::{call_on, using},
    ids::{mq_entity, mq_world},
    pointers::{array_out, give_text, mq_text, out},
    status::{
        Outcome, call,
        mq_status::{self, *},
    },
};

/// Hands out the entity that `find` gives, or fails with `MQ_ABSENT`. `what` says what was looked for.
pub(crate) fn find_one(
    world: mq_world,
    found: Option<&mut MaybeUninit<mq_entity>>,
    what: &str,
    find: impl FnOnce(&World) -> Outcome<Option<Entity>>,
) -> mq_status {
    call(|| {
        let found = out(found, "the result")?;
        let entity = using(world, |access| find(access.world()))?;
        *found =
            entity.ok_or_else(|| MQ_ABSENT.because(format!("there is no {what}"), "check for `MQ_ABSENT`"))?.into();
        Ok(())
    })
}

/// Hands out the entities that `find` gives, as an array.
pub(crate) fn find_all(
    world: mq_world,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
    find: impl FnOnce(&World) -> Outcome<Vec<Entity>>,
) -> mq_status {
    call(|| {
        let give = array_out(entities, count)?;
        let all = using(world, |access| find(access.world()))?;
        give(&all.into_iter().map(mq_entity::from).collect::<Vec<_>>());
        Ok(())
    })
}

/// Hands out the text that `read` gives for an entity, or fails with `MQ_ABSENT`.
fn read_text(
    world: mq_world,
    entity: mq_entity,
    text: Option<&mut MaybeUninit<*mut c_char>>,
    read: impl FnOnce(&World, Entity) -> Option<String>,
) -> mq_status {
    call(|| {
        let text = out(text, "the text")?;
        let Some(found) = using(world, |access| Ok(read(access.world(), entity.alive(access.world())?)))? else {
            return Err(MQ_ABSENT.because("no scene has spawned this entity", "check for `MQ_ABSENT`"));
        };
        *text = give_text(&found);
        Ok(())
    })
}

/// `MQ_OK` if the entity exists, else `MQ_STALE`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_exists(world: mq_world, entity: mq_entity) -> mq_status {
    call_on(world, |access| entity.alive(access.world()).map(drop))
}

/// Whether an entity's instance is whole, and its assets have loaded.
#[unsafe(no_mangle)]
pub extern "C" fn mq_is_ready(world: mq_world, entity: mq_entity, is: Option<&mut MaybeUninit<bool>>) -> mq_status {
    call(|| {
        let is = out(is, "is")?;
        *is = using(world, |access| Ok(access.world().is_ready(entity.alive(access.world())?)))?;
        Ok(())
    })
}

/// The entities with no parent. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_roots(
    world: mq_world,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    find_all(world, entities, count, |world| Ok(world.roots()))
}

/// An entity's children, in order. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_children(
    world: mq_world,
    entity: mq_entity,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    find_all(world, entities, count, |world| {
        Ok(world.get::<Children>(entity.alive(world)?).map(|all| all.to_vec()).unwrap_or_default())
    })
}

/// The entities in a group. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_in_group(
    world: mq_world,
    group: mq_text,
    entities: Option<&mut MaybeUninit<*mut mq_entity>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    find_all(world, entities, count, |world| Ok(world.in_group(group.get("group")?)))
}

/// An entity's parent. For a root it is none.
#[unsafe(no_mangle)]
pub extern "C" fn mq_parent(
    world: mq_world,
    entity: mq_entity,
    parent: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    call(|| {
        let parent = out(parent, "parent")?;
        using(world, |access| {
            let entity = entity.alive(access.world())?;
            *parent = access.world().get::<ChildOf>(entity).map(ChildOf::parent).into();
            Ok(())
        })
    })
}

/// The entity at an address, such as `gun/muzzle`, in the instance whose root is `from`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_find(
    world: mq_world,
    from: mq_entity,
    address: mq_text,
    entity: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    find_one(world, entity, "entity at that address", |world| {
        Ok(world.find(from.alive(world)?, address.get("address")?))
    })
}

/// Follows names joined with `/`. `..` is the parent. A leading `/` starts from the roots, and `from` may then be none.
#[unsafe(no_mangle)]
pub extern "C" fn mq_find_path(
    world: mq_world,
    from: mq_entity,
    path: mq_text,
    entity: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    find_one(world, entity, "entity at that path", |world| {
        Ok(world.find_path(from.alive_or_none(world)?.unwrap_or(Entity::PLACEHOLDER), path.get("path")?))
    })
}

/// An entity's name. The text is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_name(
    world: mq_world,
    entity: mq_entity,
    name: Option<&mut MaybeUninit<*mut c_char>>,
) -> mq_status {
    read_text(world, entity, name, |world, entity| world.get::<Name>(entity).map(Name::to_string))
}

/// An entity's address in the scene that was spawned. The text is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_address(
    world: mq_world,
    entity: mq_entity,
    address: Option<&mut MaybeUninit<*mut c_char>>,
) -> mq_status {
    read_text(world, entity, address, |world, entity| Some(world.member(entity)?.address()))
}

/// The reference of the scene that an entity was spawned from. The text is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_scene_of(
    world: mq_world,
    entity: mq_entity,
    scene: Option<&mut MaybeUninit<*mut c_char>>,
) -> mq_status {
    read_text(world, entity, scene, |world, entity| Some(world.member(entity)?.scene().to_string()))
}

/// Spawns an entity with only a name and a transform. `parent` may be none.
#[unsafe(no_mangle)]
pub extern "C" fn mq_create(
    world: mq_world,
    parent: mq_entity,
    name: mq_text,
    entity: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    call(|| {
        let entity = out(entity, "entity")?;
        let name = Name::new(name.get("name")?.to_owned());
        using(world, |access| {
            let parent = parent.alive_or_none(access.world())?;
            // The same callback may have despawned the parent.
            let join = move |mut new: EntityWorldMut| match parent {
                Some(parent) if new.world().get_entity(parent).is_err() => new.despawn(),
                Some(parent) => {
                    new.insert(ChildOf(parent));
                }
                None => {}
            };
            *entity =
                access.command(|commands| commands.spawn((name, Transform::IDENTITY)).queue_silenced(join).id().into());
            Ok(())
        })
    })
}

/// Despawns an entity and all below it.
#[unsafe(no_mangle)]
pub extern "C" fn mq_despawn(world: mq_world, entity: mq_entity) -> mq_status {
    call_on(world, |access| {
        let entity = entity.alive(access.world())?;
        access.command(|commands| commands.entity(entity).try_despawn());
        Ok(())
    })
}

/// Copies an entity and all below it, as its next sibling.
#[unsafe(no_mangle)]
pub extern "C" fn mq_duplicate(
    world: mq_world,
    entity: mq_entity,
    copy: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    call(|| {
        let copy = out(copy, "copy")?;
        *copy = using(world, |access| {
            let entity = entity.alive(access.world())?;
            Ok(access.whole()?.duplicate(entity)?.into())
        })?;
        Ok(())
    })
}

/// Renames an entity. Its address stays.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_name(world: mq_world, entity: mq_entity, name: mq_text) -> mq_status {
    call_on(world, |access| {
        let entity = entity.alive(access.world())?;
        let name = name.get("name")?.to_owned();
        if let Some(mut own) = access.values().get_mut::<Name>(entity) {
            own.set(name);
        }
        Ok(())
    })
}

/// Makes an entity the last child of `parent`, or a root. It keeps its local transform.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_parent(world: mq_world, entity: mq_entity, parent: mq_entity) -> mq_status {
    call_on(world, |access| {
        let entity = entity.alive(access.world())?;
        let parent = parent.alive_or_none(access.world())?;
        let is_circle = move |world: &World| parent.is_some_and(|parent| world.line(parent).any(|at| at == entity));
        if is_circle(access.world()) {
            return Err(MQ_INVALID.because("an entity cannot stand below itself", "choose another parent"));
        }
        // The same callback may have queued another move, so it is checked again.
        let reparent = move |mut moved: EntityWorldMut| match parent {
            Some(parent) if !is_circle(moved.world()) && moved.world().get_entity(parent).is_ok() => {
                moved.insert(ChildOf(parent));
            }
            Some(_) => {}
            None => {
                moved.remove::<ChildOf>();
            }
        };
        access.command(|commands| {
            commands.entity(entity).queue_silenced(reparent);
        });
        Ok(())
    })
}
