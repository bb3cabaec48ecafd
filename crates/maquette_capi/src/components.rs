//! Components and resources as structs, in place.

use std::{ffi::c_void, mem::MaybeUninit, ptr::NonNull, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*, ptr::OwningPtr, resource::IsResource, world::DeferredWorld};
use maquette::host::HostType;
use maquette_core::value::Writer;

use crate::{
    declare::Declared,
    engine::{Access, call_on, using},
    layout::{self, Block, Stored, zeroed},
    mq_entity,
    mq_status::{self, *},
    mq_type, mq_world,
    pointers::{null, out},
    status::{Failure, Outcome, call},
};

impl Declared {
    pub(crate) fn component_id(&self) -> Outcome<ComponentId> {
        self.component
            .ok_or_else(|| MQ_INVALID.because(format!("`{}` is no component or resource", self.name), "check its role"))
    }

    #[inline]
    pub(crate) fn stored(&self, size: usize) -> Outcome<&Arc<Stored>> {
        let stored = self.stored.as_ref();
        let stored = stored
            .ok_or_else(|| MQ_INVALID.because(format!("`{}` has no struct", self.name), "declare one, or use JSON"))?;
        if stored.of.blank.len() != size {
            let message = format!("`{}` has {} bytes, and not {size}", self.name, stored.of.blank.len());
            return Err(MQ_WRONG_SIZE.because(message, "pass the `sizeof` of the struct that was declared"));
        }
        Ok(stored)
    }

    /// The entity that has the value. A resource has none until it is set.
    #[inline]
    fn holder(&self, world: &World, entity: mq_entity) -> Outcome<Option<Entity>> {
        if self.is_resource {
            Ok(world.resource_entities().get(self.component_id()?))
        } else {
            entity.alive(world).map(Some)
        }
    }

    fn absent(&self) -> Failure {
        MQ_ABSENT.because(format!("`{}` is not there", self.name), "set it first")
    }
}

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
        using(world, |access| find(access, entity, r#type, size).map(|(.., found)| *value = found.cast()))
    })
}

/// Likewise, to change. A text or a list that you put into the struct stays yours, and must last as long as it is there:
/// `mq_set` copies them.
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
            access.values().get_mut_by_id(holder, id).into_iter().for_each(|mut value| value.set_changed());
            *value = found.cast();
            Ok(())
        })
    })
}

#[inline]
fn find(access: &Access, entity: mq_entity, ty: mq_type, size: usize) -> Outcome<(Entity, ComponentId, *mut u8)> {
    let (world, declared) = (access.world(), access.host().types.get(ty)?);
    let (id, start) = (declared.component_id()?, declared.stored(size)?.of.start());
    let found = declared.holder(world, entity)?.and_then(|holder| Some((holder, world.get_by_id(holder, id)?)));
    found.map(|(holder, value)| (holder, id, value.as_ptr().wrapping_add(start))).ok_or_else(|| declared.absent())
}

/// `MQ_OK` if an entity has a component, or the world a resource; else `MQ_ABSENT`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_has(world: mq_world, entity: mq_entity, r#type: mq_type) -> mq_status {
    call_on(world, |access| {
        let (world, declared) = (access.world(), access.host().types.get(r#type)?);
        let (id, holder) = (declared.component_id()?, declared.holder(world, entity)?);
        holder.and_then(|holder| world.get_by_id(holder, id)).map(drop).ok_or_else(|| declared.absent())
    })
}

/// A copy of a struct that depends on none of the caller's memory.
struct Copied {
    stored: Arc<Stored>,
    id: ComponentId,
    bytes: Vec<Block>,
    packed: Vec<u8>,
}

impl Copied {
    fn overwrite(&self, mut world: DeferredWorld, holder: Entity) -> Option<()> {
        let (value, of) = (NonNull::from(world.get_mut_by_id(holder, self.id)?.into_inner()), &self.stored.of);
        // SAFETY: the ID is this type's. Assigning replaces each pointer that the bytes have brought along.
        unsafe {
            value.add(of.start()).as_ptr().copy_from_nonoverlapping(self.bytes.as_ptr().cast(), of.blank.len());
            self.stored.assign(&self.packed, value);
        }
        Some(())
    }

    /// With no holder, it is a resource's.
    fn insert(self, world: &mut World, holder: Option<Entity>) {
        let holder = holder
            .or_else(|| world.resource_entities().get(self.id))
            .unwrap_or_else(|| world.spawn(IsResource::new(self.id)).id());
        let (Ok(mut holder), of) = (world.get_entity_mut(holder), &self.stored.of) else { return };
        let mut value = zeroed(of.stored_layout().size());
        // SAFETY: the blocks suit the stored layout, and the world takes over the value that is made in them.
        unsafe {
            layout::create(of, self.bytes.as_ptr().cast(), &self.packed, value.as_mut_ptr().cast());
            holder.insert_by_id(self.id, OwningPtr::new(NonNull::from(&mut value[..]).cast()));
        }
    }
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
        let (id, stored, holder) =
            (declared.component_id()?, declared.stored(size)?.clone(), declared.holder(access.world(), entity)?);
        let mut copy = Copied { stored, id, bytes: zeroed(size), packed: Vec::new() };
        let value = NonNull::new(value.cast_mut())
            .or((size == 0).then(NonNull::dangling))
            .ok_or_else(|| null("value"))?
            .as_ptr();
        // SAFETY: the caller's promise, and the blocks are at least as long.
        let is_spelled = unsafe {
            value.cast::<u8>().copy_to_nonoverlapping(copy.bytes.as_mut_ptr().cast(), size);
            layout::pack_struct(&copy.stored.of, value.cast(), &mut Writer::new(&mut copy.packed)).is_some()
        };
        if !is_spelled {
            let hint = "give each enum one of its variants, keep text UTF-8, and give each list its items";
            return Err(MQ_INVALID.because(format!("this is no value of `{}`", declared.name), hint));
        }
        let staying = holder.filter(|&holder| !access.host().removing.contains(&(holder, id)));
        if staying.and_then(|holder| copy.overwrite(access.values(), holder)).is_none() {
            access.command(|commands| commands.queue(move |world: &mut World| copy.insert(world, holder)));
        }
        Ok(())
    })
}

/// Removes a component or a resource, if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn mq_remove(world: mq_world, entity: mq_entity, r#type: mq_type) -> mq_status {
    call_on(world, |access| {
        let declared = access.host().types.get(r#type)?;
        let (id, holder) = (declared.component_id()?, declared.holder(access.world(), entity)?);
        let Some(holder) = holder else { return Ok(()) };
        access.change_host(|host| host.removing.insert((holder, id)));
        let remove = move |world: &mut World| {
            world.resource_mut::<crate::engine::Host>().removing.remove(&(holder, id));
            _ = world.get_entity_mut(holder).map(|mut holder| _ = holder.remove_by_id(id));
        };
        access.command(|commands| commands.queue(remove));
        Ok(())
    })
}
