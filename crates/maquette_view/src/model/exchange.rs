//! Takes a model's parts away when a swap or a hot reload has put another model in its place, or none.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{Model, PartOf, Parts, PartsAttached, touched::LostPrimitives};

/// The model that an entity's parts were made from.
#[derive(Component)]
pub(crate) struct PartsFrom(pub AssetId<Gltf>);

type Root<'a> = (Entity, &'a PartsFrom, Option<&'a Model>, Option<&'a Parts>);
type MayBeExchanged = (Or<(Changed<Model>, Without<Model>)>, Allow<Disabled>);

pub(crate) fn drop_former_parts(
    roots: Query<Root, MayBeExchanged>,
    parents: Query<&ChildOf, Allow<Disabled>>,
    children: Query<&Children, Allow<Disabled>>,
    is_part: Query<(), (With<PartOf>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    for (root, from, model, parts) in &roots {
        if model.is_some_and(|model| model.0.id() == from.0) {
            continue;
        }
        for &part in parts.iter().flat_map(|parts| &parts.0) {
            // What the game has put below a part stays with the entity.
            for guest in children.relationship_sources(part).filter(|&child| !is_part.contains(child)) {
                let heir = parents.related(part).unwrap_or(root);
                commands.entity(guest).set_parent_in_place(heir);
            }
            commands.entity(part).try_despawn();
        }
        commands.entity(root).try_remove::<(PartsFrom, PartsAttached, LostPrimitives)>();
    }
}
