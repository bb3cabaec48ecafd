//! Makes the instances below an entity follow an `instantiate` field that code has set.
//!
//! Such an instance is one of its own, since no file says anything of its insides. It remembers the key that a file
//! would give it, and is saved under that.

mod dropped;
mod followed;
mod instances;
mod watch;

use bevy_ecs::prelude::*;
pub(crate) use dropped::{prepare_for_save, separate_dropped};
pub(crate) use followed::{authored, followed, note_as_followed, note_baseline};
use instances::{
    authored_row, despawn_instance, forget_arguments, forget_overruled_arguments, give_arguments, instance_of,
    respawn_rows,
};
use maquette_core::{
    Report,
    internal::ValueChange,
    schema::{DefinitionRef, Schema},
    value::{self, FieldInstance, Packed},
};
pub(crate) use watch::{FieldWatch, follow_changes};

use super::{CheckedPlacement, ReadyFailed};
use crate::{
    hierarchy::{self, is_alive},
    instance::{self, Instance},
    prototype::{Prototype, PrototypeCache},
    types::Types,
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
    if old != wanted {
        forget_overruled_arguments(world, owner, component, &wanted);
    }

    for field in old.iter().filter(|field| !wanted.contains(field)) {
        let authored = authored_row(world, owner, component, field);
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
        if let Some(row) = authored {
            forget_arguments(world, owner, row);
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

/// Replaces a loaded instance whose saved values were those of another scene, since that one is gone or upgraded.
pub(crate) fn renew(world: &mut World, types: &Types, root: Entity) {
    let Some(owner) = hierarchy::parent(world, root) else { return };
    despawn_instance(world, root, owner);
    for &component in &types.instantiating {
        let mut fields = followed(world, owner, component);
        let Some(cache) = PrototypeCache::get(world) else { return };
        let count = fields.len();
        fields.retain(|field| instance_of(world, cache, owner, component, field).is_some());
        if fields.len() != count {
            followed::note(world, owner, component, fields);
            follow_or_report(world, owner, component);
        }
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
