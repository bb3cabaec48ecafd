//! Components and resources as structs, in place.

use std::{ffi::c_void, mem::MaybeUninit, ptr::NonNull};

use bevy_ecs::{component::ComponentId, prelude::*};

use crate::{
    engine::{Access, Host, call_on, using},
    ids::{mq_entity, mq_type, mq_world},
    pointers::{null, out},
    status::{Outcome, call, mq_status},
};

/// A component, or a resource if the type is one: `entity` is then ignored. The pointer, and those in the struct, last
/// until a call spawns, despawns, reparents, adds, removes, sets, reloads or ticks.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get(
    world: mq_world,
    entity: mq_entity,
    r#type: mq_type,
    size: usize,
    value: Option<&mut MaybeUninit<*const c_void>>,
) -> mq_status {
    call(|| {
        let value = out(value, "value")?;
        let (.., found) = using(world, |access| find(access, entity, r#type, size))?;
        *value = found.cast();
        Ok(())
    })
}

/// A component or a resource as `mq_get` gives it, but to change. A text or a list that you put into the struct stays
/// yours, and must last as long as it is there: `mq_set` copies them.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_mut(
    world: mq_world,
    entity: mq_entity,
    r#type: mq_type,
    size: usize,
    value: Option<&mut MaybeUninit<*mut c_void>>,
) -> mq_status {
    call(|| {
        let value = out(value, "value")?;
        using(world, |access| {
            let (holder, id, found) = find(access, entity, r#type, size)?;
            if let Some(mut value) = access.values().get_mut_by_id(holder, id) {
                value.set_changed();
            }
            *value = found.cast();
            Ok(())
        })
    })
}

/// The entity that holds a struct, the struct's component, and its address.
#[inline]
fn find(access: &Access, entity: mq_entity, ty: mq_type, size: usize) -> Outcome<(Entity, ComponentId, *mut u8)> {
    let world = access.world();
    let declared = access.host().types.get(ty)?;
    let structs = declared.structs_of_size(size)?;
    let holder = declared.holder(world, entity)?.ok_or_else(|| declared.absent())?;
    let address = structs.address(world, holder).ok_or_else(|| declared.absent())?;
    Ok((holder, structs.id_in(world), address))
}

/// `MQ_OK` if an entity has a component, or the world a resource; else `MQ_ABSENT`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_has(world: mq_world, entity: mq_entity, r#type: mq_type) -> mq_status {
    call_on(world, |access| {
        let world = access.world();
        let declared = access.host().types.get(r#type)?;
        let id = declared.component_id()?;
        let holder = declared.holder(world, entity)?;
        let is_there = holder.is_some_and(|holder| world.get_by_id(holder, id).is_some());
        if is_there { Ok(()) } else { Err(declared.absent()) }
    })
}

/// Adds or replaces a component or a resource. It copies the struct, with its texts and lists, and frees the old ones. Of a
/// list's items it copies the declared members.
///
/// # Safety
/// `value` has `size` bytes, and its text and list fields are null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_set(
    world: mq_world,
    entity: mq_entity,
    r#type: mq_type,
    size: usize,
    value: *const c_void,
) -> mq_status {
    call_on(world, |access| {
        let declared = access.host().types.get(r#type)?;
        let structs = declared.structs_of_size(size)?;
        let id = structs.id_in(access.world());
        let holder = declared.holder(access.world(), entity)?;
        let value = match NonNull::new(value.cast_mut()) {
            Some(value) => value.cast(),
            None if size == 0 => NonNull::dangling(),
            None => return Err(null("value")),
        };
        // SAFETY: the caller's promise, and `size` is that of the struct.
        let mut value = unsafe { structs.copy_of(value)? };
        // A write in place would be lost to a removal that this callback has queued.
        if let Some(holder) = holder
            && !access.host().removing.contains(&(holder, id))
        {
            match value.overwrite(access.values(), holder) {
                Ok(()) => return Ok(()),
                Err(unused) => value = unused,
            }
        }
        access.command(|commands| commands.queue(move |world: &mut World| value.insert(world, holder)));
        Ok(())
    })
}

/// Removes a component or a resource, if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn mq_remove(world: mq_world, entity: mq_entity, r#type: mq_type) -> mq_status {
    call_on(world, |access| {
        let declared = access.host().types.get(r#type)?;
        let id = declared.component_id()?;
        let holder = declared.holder(access.world(), entity)?;
        let Some(holder) = holder else { return Ok(()) };
        access.change_host(|host| host.removing.insert((holder, id)));
        let remove = move |world: &mut World| {
            world.resource_mut::<Host>().removing.remove(&(holder, id));
            if let Ok(mut holder) = world.get_entity_mut(holder) {
                holder.remove_by_id(id);
            }
        };
        access.command(|commands| commands.queue(remove));
        Ok(())
    })
}
