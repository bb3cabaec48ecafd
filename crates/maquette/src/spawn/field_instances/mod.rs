//! Makes the instances below an entity follow an `instantiate` field that code has set.
//!
//! Such an instance is one of its own, since no file says anything of its insides. It is known by its name, which is the
//! key that a file would give it, and so it is known after a save too.

mod followed;
mod watch;

use bevy_ecs::prelude::*;
pub(crate) use followed::{authored, followed, note_as_followed, note_baseline};
use maquette_core::{
    Report, Scene,
    internal::ValueChange,
    schema::{DefinitionRef, Schema},
    value::{self, FieldInstance, Packed},
};
pub(crate) use watch::{FieldWatch, follow_changes};

use super::{CheckedPlacement, ReadyFailed};
use crate::{
    hierarchy::{self, is_alive},
    instance::{self, Member},
    prototype::{Prototype, PrototypeCache},
};

/// Prepares the scenes that a whole component asks for, other than those that are `followed` already.
pub(crate) fn prepare(
    cache: &PrototypeCache,
    component: DefinitionRef,
    whole: &[u8],
    followed: &[FieldInstance],
) -> Result<Vec<(FieldInstance, Prototype)>, Report> {
    let mut prepared = Vec::new();
    for field in value::field_instances(&cache.context.types.schema, component, whole) {
        if !followed.contains(&field) {
            let prototype = cache.prepare(field.scene.as_str().into())?.swap_remove(0);
            prepared.push((field, prototype));
        }
    }
    Ok(prepared)
}

/// Despawns the instances that a component no longer asks for, and spawns those that it newly does. If a scene cannot be
/// prepared, nothing changes.
pub(crate) fn follow(
    world: &mut World,
    cache: &PrototypeCache,
    owner: Entity,
    component: DefinitionRef,
) -> Result<(), Report> {
    let types = &cache.context.types;
    let Ok(has_component) = world.get_entity(owner).map(|owner| types.is_on(owner, component)) else { return Ok(()) };
    let old = followed(world, owner, component);
    let mut wanted = Vec::new();
    let mut added = Vec::new();
    if has_component {
        let mut whole = Packed::default();
        // Saving reports a value that files cannot spell.
        if types.read(world, owner, component, &mut whole).is_none() {
            return Ok(());
        }
        wanted = value::field_instances(&types.schema, component, &whole);
        added = prepare(cache, component, &whole, &old)?;
    }
    // This comes first, since an observer of the new instances may set the field again.
    followed::note(world, owner, component, wanted.clone());

    for field in old.iter().filter(|field| !wanted.contains(field)) {
        match instance_of(world, cache, owner, component, field) {
            Some(root) if hierarchy::is_within(world, root, owner) => despawn_instance(world, root, owner),
            // The game has moved it away, as when a weapon is dropped.
            Some(root) => instance::separate(world, cache, root),
            None => {}
        }
    }
    for (field, prototype) in added {
        let is_there = instance_of(world, cache, owner, component, &field)
            .is_some_and(|root| hierarchy::is_within(world, root, owner));
        if !is_there && is_alive(world, owner) {
            let name = Some(Name::new(field.keys(&types.schema, component).swap_remove(0)));
            let placement = CheckedPlacement { parent: Some(owner), name, ..CheckedPlacement::plain(prototype) };
            super::spawn(world, placement, None);
        }
    }
    Ok(())
}

/// [`follow`], for a change that has no caller to take an error.
pub(super) fn follow_or_report(world: &mut World, owner: Entity, component: DefinitionRef) {
    if let Err(report) = PrototypeCache::of(world).and_then(|cache| follow(world, &cache, owner, component)) {
        log::error!("{report}");
        world.trigger(ReadyFailed { entity: owner, report });
    }
}

/// Hot reload has changed a component, and with it the instances that files had brought. This sees to those that code has.
pub(crate) fn follow_reload(world: &mut World, schema: &Schema, owner: Entity, change: &ValueChange) {
    let component = change.definition;
    let Some(before) = followed::noted(world, owner, component).cloned() else { return };
    let [old, new] = [&change.old, &change.new].map(|side| match side {
        Some(side) if side.is_written => value::field_instances(schema, component, &side.value),
        _ => Vec::new(),
    });
    let has_key = |all: &[FieldInstance], of: &FieldInstance| all.iter().any(|it| it.identity().0 == of.identity().0);
    let mut after = Vec::new();
    for field in &before {
        let of_code = named_children(world, schema, owner, component, field)
            .into_iter()
            .find(|&child| instance::is_set_by_field(world, child));
        match of_code {
            // The file has brought an instance of its own to this place.
            Some(root) if has_key(&new, field) && !has_key(&old, field) => despawn_instance(world, root, owner),
            None if old.contains(field) => {}
            _ => after.push(field.clone()),
        }
    }
    // Where code had emptied the field, the file's new instance is still to be spawned.
    let is_as_in_file =
        |field: &FieldInstance| !has_key(&after, field) && (has_key(&before, field) || !has_key(&old, field));
    let from_file: Vec<_> = new.iter().filter(|field| is_as_in_file(field)).cloned().collect();
    followed::note(world, owner, component, [after, from_file].concat());
    follow_or_report(world, owner, component);
}

/// The children that have a field's key as their name.
fn named_children(
    world: &World,
    schema: &Schema,
    owner: Entity,
    component: DefinitionRef,
    field: &FieldInstance,
) -> Vec<Entity> {
    let keys = field.keys(schema, component);
    let has_key = |child: &Entity| world.get::<Name>(*child).is_some_and(|name| keys.iter().any(|key| **key == **name));
    hierarchy::children(world, owner).iter().copied().filter(has_key).collect()
}

/// The root of the live instance that a field has brought, from a file or from code.
fn instance_of(
    world: &World,
    cache: &PrototypeCache,
    owner: Entity,
    component: DefinitionRef,
    field: &FieldInstance,
) -> Option<Entity> {
    let scene = cache.resolve(&field.scene).ok();
    let is_of_scene = |member: Member| {
        let source = if member.row == Scene::ROOT { Some(member.scene()) } else { member.source() };
        // The file of a scene that is gone can no longer be asked for its present path.
        source.is_some_and(|source| Some(source) == scene.as_ref() || source.as_str() == field.scene)
    };
    let authored = instance::member_of(world, owner).and_then(|member| {
        let row = member.instance.scene().field_instance(member.row, component, field)?;
        Some(member.instance.entities[row as usize])
    });
    let named = named_children(world, &cache.context.types.schema, owner, component, field);
    authored.into_iter().chain(named).find(|&root| instance::member_of(world, root).is_some_and(is_of_scene))
}

/// Despawns an instance. What else stands in it moves to `heir`.
fn despawn_instance(world: &mut World, root: Entity, heir: Entity) {
    let Some(member) = instance::member_of(world, root) else { return };
    let outer = member.root();
    let rows = member.instance.scene().rows_of(member.row);
    let is_own = |it: Member| it.root() == outer && (outer == root || rows.contains(&it.row));
    for guest in instance::guests_below(world, root, is_own) {
        hierarchy::reparent_in_place(world, guest, Some((heir, usize::MAX)));
    }
    hierarchy::despawn_if_alive(world, root);
}
