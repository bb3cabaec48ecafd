//! Makes the instances below an entity follow an `instantiate` field that code has set.
//!
//! Such an instance is one of its own, since no file says anything of its insides. It is known by its name, which is the
//! key that a file would give it, and so it is known after a save too.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use maquette_core::{
    Report,
    schema::{DefinitionRef, Schema},
    value::{self, FieldInstance},
};

use super::CheckedPlacement;
use crate::{
    hierarchy::{self, is_alive},
    instance,
    prototype::{Prototype, PrototypeCache},
};

/// Each `instantiate` field of a component, with its scene.
pub(crate) type PreparedFields = Vec<(FieldInstance, Prototype)>;

/// Prepares the scenes of a whole component's `instantiate` fields.
pub(crate) fn prepare(
    cache: &PrototypeCache,
    component: DefinitionRef,
    whole: &[u8],
) -> Result<PreparedFields, Report> {
    let mut prepared = Vec::new();
    for field in value::field_instances(&cache.context.types.schema, component, whole) {
        let prototype = cache.prepare(field.scene.as_str().into())?.swap_remove(0);
        prepared.push((field, prototype));
    }
    Ok(prepared)
}

/// Despawns the instances that only the whole component `old` asks for, and spawns those that only `new` has.
pub(crate) fn follow(
    world: &mut World,
    schema: &Schema,
    (owner, component): (Entity, DefinitionRef),
    old: Option<&[u8]>,
    new: PreparedFields,
) {
    let old = old.map(|old| value::field_instances(schema, component, old)).unwrap_or_default();
    for field in old.iter().filter(|field| new.iter().all(|(kept, _)| kept != *field)) {
        let authored = instance::member_of(world, owner).and_then(|member| {
            let row = member.instance.scene().field_instance(member.row, component, field)?;
            Some(member.instance.entities[row as usize]).filter(|&root| is_alive(world, root))
        });
        if let Some(root) = authored.or_else(|| instance::find(world, owner, &field.keys(schema, component)[0])) {
            despawn_instance(world, root, owner);
        }
    }
    for (field, prototype) in new.into_iter().filter(|(field, _)| !old.contains(field)) {
        if is_alive(world, owner) {
            let name = Some(Name::new(field.keys(schema, component).swap_remove(0)));
            super::spawn(
                world,
                CheckedPlacement { parent: Some(owner), name, ..CheckedPlacement::plain(prototype) },
                None,
            );
        }
    }
}

/// Despawns an instance. What else stands in it moves to `heir`.
fn despawn_instance(world: &mut World, root: Entity, heir: Entity) {
    let Some(member) = instance::member_of(world, root) else { return };
    let rows = member.instance.scene().rows_of(member.row);
    let all = &member.instance.entities[..];
    let own: EntityHashSet = if member.root() == root { all } else { &all[rows.start as usize..rows.end as usize] }
        .iter()
        .copied()
        .collect();
    let mut guests = Vec::new();
    hierarchy::walk(world, &[root], |entity| {
        let goes = own.contains(&entity.id());
        if !goes {
            guests.push(entity.id());
        }
        goes
    });
    for guest in guests {
        hierarchy::reparent_in_place(world, guest, Some((heir, usize::MAX)));
    }
    hierarchy::despawn_if_alive(world, root);
}
