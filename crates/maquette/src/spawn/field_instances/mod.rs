//! Makes the instances below an entity follow an `instantiate` field that code has set.
//!
//! Such an instance is one of its own, since no file says anything of its insides. It remembers the key that a file
//! would give it, and is saved under that.

mod followed;
mod watch;

use bevy_ecs::prelude::*;
pub(crate) use followed::{authored, followed, note_as_followed, note_baseline};
use maquette_core::{
    Report, Row, address,
    internal::ValueChange,
    schema::{DefinitionRef, Schema},
    value::{self, FieldInstance, Packed},
};
pub(crate) use watch::{FieldWatch, follow_changes};

use super::{CheckedPlacement, InstanceWriter, ReadyFailed};
use crate::{
    arguments,
    context::log_failure,
    hierarchy::{self, is_alive},
    instance::{self, Instance, Member},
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
            Some(root) => {
                instance::separate(world, cache, root);
                if let Some(placed) = world.get_mut::<Instance>(root).and_then(|it| it.into_inner().placed.as_mut()) {
                    placed.field_key = None;
                }
            }
            None => {}
        }
    }
    for (field, prototype) in added {
        let is_there = instance_of(world, cache, owner, component, &field)
            .is_some_and(|root| hierarchy::is_within(world, root, owner));
        if is_there || !is_alive(world, owner) {
            continue;
        }
        let key = field.keys(&types.schema, component).swap_remove(0);
        match authored_row(world, owner, component, &field) {
            Some(row) => respawn_rows(world, owner, row),
            None => {
                let mut placement = CheckedPlacement { parent: Some(owner), ..CheckedPlacement::plain(prototype) };
                placement.edits.placed.get_or_insert_default().field_key = Some(key.as_str().into());
                placement.name = Some(Name::new(key.clone()));
                super::spawn(world, placement, None);
            }
        }
        give_arguments(world, owner, &key);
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
        match instance::field_child(world, owner, &field.keys(schema, component)[0]) {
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

/// The row of the instance that the owner's scene has for a field, if it has that very field.
fn authored_row(world: &World, owner: Entity, component: DefinitionRef, field: &FieldInstance) -> Option<Row> {
    let member = instance::member_of(world, owner)?;
    let scene = member.instance.scene();
    let own = authored(scene, member.row, component).into_iter().find(|own| own == field)?;
    scene.field_instance(member.row, component, &own)
}

/// Spawns the nested instance at a row of the owner's scene again, with what the files say of its insides.
fn respawn_rows(world: &mut World, owner: Entity, first: Row) {
    let Some(outer) = instance::member_of(world, owner).map(|member| member.instance.clone()) else { return };
    let mut present: Vec<_> = outer.entities.iter().copied().map(Some).collect();
    let scene = outer.scene();
    let rows = scene.with_field_instances(first).into_iter().flat_map(|root| scene.rows_of(root));
    for row in rows.filter(|&row| !scene.is_removed(row)) {
        present[row as usize].take_if(|entity| !is_alive(world, *entity));
    }
    let placement = CheckedPlacement::of_version(outer.prototype, outer.prepared);
    let mut writer = InstanceWriter::around(world, placement, &present);
    if let Some(mut instance) = world.get_mut::<Instance>(writer.root()) {
        instance.entities = writer.entities().clone();
    }
    super::write(world, &mut writer);
    super::announce(world, writer);
}

/// Applies the arguments that code has given to the owner's instance to a field's new instance, by address.
fn give_arguments(world: &mut World, owner: Entity, key: &str) {
    let Some(member) = instance::member_of(world, owner).filter(|it| it.instance.placed.is_some()) else { return };
    let inside = address::join(&member.address(), key);
    let outer = member.instance.clone();
    let (scene, context) = (outer.scene(), &*outer.prepared.context);
    for given in outer.placed.iter().flat_map(|placed| &placed.arguments) {
        let Some(source) = arguments::scene_at(scene, given.row) else { continue };
        let Ok(parameter) = source.parameter(&given.name) else { continue };
        for (row, target) in arguments::targets(scene, given.row, parameter) {
            let address = scene.address(row);
            let mut whole = Packed::default();
            if address::within(&inside, &address).is_some()
                && let Some(entity) = instance::find(world, outer.entities[0], &address)
                && context.types.read(world, entity, target.component, &mut whole).is_some()
            {
                match given.apply(context, target, &mut whole) {
                    Ok(()) => log_failure(context.set_kept_fields(world, entity, target.component, &whole)),
                    Err(report) => log::warn!("an argument of {} is skipped:\n{report}", outer.entities[0]),
                }
            }
        }
    }
}

/// The root of the live instance that a field has brought, from a file or from code.
fn instance_of(
    world: &World,
    cache: &PrototypeCache,
    owner: Entity,
    component: DefinitionRef,
    field: &FieldInstance,
) -> Option<Entity> {
    let authored = authored_row(world, owner, component, field)
        .and_then(|row| Some(instance::member_of(world, owner)?.instance.entities[row as usize]))
        .filter(|&root| is_alive(world, root));
    authored.or_else(|| {
        let root = instance::field_child(world, owner, &field.keys(&cache.context.types.schema, component)[0])?;
        cache.context.means(&field.scene, Instance::at(world, root)?.scene().reference()).then_some(root)
    })
}

/// Despawns an instance. What else stands in it moves to `heir`.
fn despawn_instance(world: &mut World, root: Entity, heir: Entity) {
    let Some(member) = instance::member_of(world, root) else { return };
    let outer = member.root();
    let address = member.address();
    let is_own = |it: Member| it.root() == outer && address::within(&address, &it.address()).is_some();
    for guest in instance::guests_below(world, root, is_own) {
        hierarchy::reparent_in_place(world, guest, Some((heir, usize::MAX)));
    }
    hierarchy::despawn_if_alive(world, root);
}
