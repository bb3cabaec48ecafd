//! Finds the instances that code has put into `instantiate` fields. Such a field brings its instance again when the file is
//! read, so the instance is no entry of the file: it is written as overrides of the entry that has the field.

use bevy_ecs::prelude::*;
use maquette_core::{Scene, address, limits, value};

use super::{
    frozen::Frozen,
    set::{RowState, SaveSet},
};

/// Where the instance of a field stands in the file.
#[derive(Clone)]
pub(super) struct FieldPlace {
    /// The entry of the file that it is written in.
    pub host: u32,
    /// Its address in that entry.
    pub address: String,
}

/// Gives each such entry its place, and lists it with its host.
pub(super) fn place_field_instances(frozen: &Frozen, set: &mut SaveSet) {
    let mut open = Vec::new();
    for (number, entry) in set.entries.iter().enumerate().skip(1) {
        if let (Some(root), Some(instance)) = (entry.entity, &entry.instance)
            && let Some((owner, key)) = field_of(frozen, set, root, &instance.scene)
        {
            open.push((number, owner, key));
        }
    }
    let mut is_open = vec![false; set.entries.len()];
    for (number, ..) in &open {
        is_open[*number] = true;
    }
    // An owner may itself be in such an instance, which must be placed first.
    for _ in 0..limits::INSTANCE_DEPTH {
        open.retain(|(number, owner, key)| {
            let Some(owner) = set.place(*owner) else { return false };
            if is_open[owner.entry as usize] {
                return true;
            }
            is_open[*number] = false;
            let outer = &mut set.entries[owner.entry as usize];
            let inside = outer.instance.as_ref().map_or(".".into(), |instance| instance.scene.address(owner.row));
            let inside = address::join(&inside, key);
            if let Some(instance) = &mut outer.instance
                && let Some(first) = instance.scene.find(Scene::ROOT, &inside)
            {
                // The field has no room for a second instance.
                if instance.entity_at(first).is_some() {
                    return false;
                }
                let rows = instance.scene.rows_of(first);
                instance.rows[rows.start as usize..rows.end as usize].fill(RowState::Replaced);
            }
            let place = match &outer.field {
                Some(outer) => FieldPlace { host: outer.host, address: address::join(&outer.address, &inside) },
                None => FieldPlace { host: owner.entry, address: inside },
            };
            set.hosted.entry(place.host).or_default().push(*number);
            set.entries[*number].field = Some(Box::new(place));
            false
        });
    }
}

/// The entity whose saved field asks for the instance at `root`, and that field's key.
fn field_of<'a>(frozen: &'a Frozen, set: &SaveSet, root: Entity, scene: &Scene) -> Option<(Entity, &'a str)> {
    let types = &frozen.context.types;
    let key = frozen.member_of(root).filter(|member| member.root() == root)?.instance.field_key()?;
    let owner = frozen.entity(frozen.entity(root)?.parent().filter(|&parent| set.is_saved(parent))?)?;
    let has_key = |child: &Entity| {
        frozen.member_of(*child).is_some_and(|it| it.root() == *child && it.instance.field_key() == Some(key))
    };
    if owner.children().iter().copied().find(has_key) != Some(root) {
        return None;
    }
    for &component in &types.instantiating {
        let Some((live, _)) = owner.makeup().column_of(component).and_then(|column| owner.value(column)) else {
            continue;
        };
        for field in value::field_instances(&types.schema, component, live) {
            if field.keys(&types.schema, component)[0] == key && frozen.context.means(&field.scene, scene.reference()) {
                return Some((owner.id(), key));
            }
        }
    }
    None
}

impl SaveSet {
    /// Whether one of an entity's children is written as the instance of its field with this key.
    pub(super) fn has_field_instance(&self, children: &[Entity], key: &str) -> bool {
        children.iter().filter_map(|&child| self.place(child)).any(|place| {
            let field = self.entries[place.entry as usize].field.as_ref().filter(|_| place.row == Scene::ROOT);
            field.is_some_and(|field| field.address.rsplit('/').next() == Some(key))
        })
    }
}
