//! A model's primitives are made anew after a load, so what the game has done to one of them is lost. This says so.

use avian3d::prelude::Collider;
use bevy::prelude::*;
use maquette::{Code, Diagnostic};
use maquette_core::internal::is_engine_type;

use crate::model::{OwnMaterial, PartOf};

type Material3d = MeshMaterial3d<StandardMaterial>;

pub(super) fn check(world: &World) -> Option<Diagnostic> {
    let mut parts = world.try_query::<(EntityRef, &PartOf)>()?;
    let mut last_archetype = None;
    for (part, &PartOf(root)) in parts.iter(world) {
        let is_new_kind = last_archetype.replace(part.archetype().id()) != Some(part.archetype().id());
        let changed = if is_new_kind && let Some(added) = added_component(world, part) {
            added
        } else if part.get::<Visibility>().is_some_and(|it| *it != Visibility::Inherited) {
            "Visibility".into()
        } else if part.get::<Material3d>().is_some_and(|it| Some(it) != material_after_loading(world, part, root)) {
            "Material".into()
        } else {
            continue;
        };
        let model = world.get::<Name>(root).map_or("a model", Name::as_str);
        let warning =
            Diagnostic::warning(Code::Unsaved, format!("the `{changed}` of a primitive of `{model}` is not saved"));
        return Some(warning.at_component(changed).hint("set it on the primitive's node, which is its parent"));
    }
    None
}

fn added_component(world: &World, part: EntityRef) -> Option<String> {
    if part.contains::<Collider>() {
        return Some("Collider".into());
    }
    let mut names = part.archetype().iter_components().filter_map(|id| world.components().get_name(id));
    names.find(|name| !is_engine_type(name)).map(|name| name.shortname().to_string())
}

fn material_after_loading<'w>(world: &'w World, part: EntityRef<'w>, root: Entity) -> Option<&'w Material3d> {
    let parent = |at: Entity| Some(world.get::<ChildOf>(at)?.parent());
    let mut nodes = std::iter::successors(parent(part.id()), |&at| parent(at).filter(|_| at != root));
    nodes.find_map(|node| world.get(node)).or(part.get::<OwnMaterial>().map(|own| &own.0))
}
