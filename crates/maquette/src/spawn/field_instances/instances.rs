//! Finds, spawns and despawns the instance of one field.

use bevy_ecs::prelude::*;
use maquette_core::{
    Row, address,
    schema::DefinitionRef,
    value::{self, FieldInstance, Packed},
};

use super::authored;
use crate::{
    arguments::{self, Affected, Given},
    context::log_failure,
    hierarchy::{self, is_alive},
    instance::{self, Instance, Member},
    prototype::PrototypeCache,
    spawn::{self, CheckedPlacement, InstanceWriter},
};

/// The row of the instance that the owner's scene has for a field, if it has that very field.
pub(super) fn authored_row(
    world: &World,
    owner: Entity,
    component: DefinitionRef,
    field: &FieldInstance,
) -> Option<Row> {
    let member = instance::member_of(world, owner)?;
    let scene = member.instance.scene();
    let own = authored(scene, member.row, component).into_iter().find(|own| own == field)?;
    scene.field_instance(member.row, component, &own)
}

/// Spawns the nested instance at a row of the owner's scene again, with what the files say of its insides.
pub(super) fn respawn_rows(world: &mut World, owner: Entity, first: Row) {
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
    spawn::write(world, &mut writer);
    spawn::announce(world, writer);
}

/// Forgets the arguments that were given to a nested instance itself, now that it has left the owner's field.
pub(super) fn forget_arguments(world: &mut World, owner: Entity, first: Row) {
    let Some(mut outer) = instance::root_of(world, owner).and_then(|root| world.get_mut::<Instance>(root)) else {
        return;
    };
    let scene = outer.scene().clone();
    if let Some(placed) = &mut outer.placed {
        for rows in scene.with_field_instances(first).into_iter().map(|root| scene.rows_of(root)) {
            placed.arguments.retain(|given| !rows.contains(&given.row));
        }
    }
}

/// Forgets the arguments that asked for other instances than the component does now. No save could hold them.
pub(super) fn forget_overruled_arguments(
    world: &mut World,
    owner: Entity,
    component: DefinitionRef,
    wanted: &[FieldInstance],
) {
    let Some((root, row)) = instance::member_of(world, owner).map(|member| (member.root(), member.row)) else { return };
    let Some(outer) = world.get_mut::<Instance>(root) else { return };
    let Instance { prepared, entities, placed: Some(placed), .. } = outer.into_inner() else { return };
    let schema = &*prepared.context.types.schema;
    let chooses_scenes = |given: &Given| schema[given.ty].contains.instances;
    let entity_at = |row: Row| entities[row as usize];
    let affected = arguments::affected(&prepared.context, &prepared.scene, entity_at, &placed.arguments, drop);
    let is_here = |it: &Affected| (it.row, it.component) == (row, component);
    if affected.iter().any(|it| is_here(it) && value::field_instances(schema, component, &it.with) != wanted) {
        placed.arguments.retain(|given| {
            let alone =
                arguments::affected(&prepared.context, &prepared.scene, entity_at, std::slice::from_ref(given), drop);
            let asks_for_others = |it: &Affected| {
                let asked = value::field_instances(schema, component, &it.with);
                let authored = authored(&prepared.scene, row, component);
                asked.iter().any(|field| !wanted.contains(field) && !authored.contains(field)) || asked == authored
            };
            !(chooses_scenes(given) && alone.iter().any(|it| is_here(it) && asks_for_others(it)))
        });
    }
}

/// Applies the arguments that code has given to the owner's instance to a field's new instance, by address.
pub(super) fn give_arguments(world: &mut World, owner: Entity, key: &str) {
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
pub(super) fn instance_of(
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
pub(super) fn despawn_instance(world: &mut World, root: Entity, heir: Entity) {
    let Some(member) = instance::member_of(world, root) else { return };
    let outer = member.root();
    let address = member.address();
    let is_own = |it: Member| it.root() == outer && address::within(&address, &it.address()).is_some();
    for guest in instance::guests_below(world, root, is_own) {
        hierarchy::reparent_in_place(world, guest, Some((heir, usize::MAX)));
    }
    hierarchy::despawn_if_alive(world, root);
}
