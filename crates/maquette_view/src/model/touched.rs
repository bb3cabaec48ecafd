//! A model's primitives and lights are made from its file, and so are transient. But one that the game has changed, or has
//! put something below, is saved, and takes the place of its fresh copy after a load.

use std::{any::TypeId, sync::Arc};

use bevy::{
    camera::visibility::{DynamicSkinnedMeshBounds, NoFrustumCulling},
    ecs::{archetype::ArchetypeId, component::ComponentId, entity_disabling::Disabled},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    platform::collections::HashMap,
    prelude::*,
};
use maquette::{
    Transient,
    internal::{BeforeSave, holds_game_state},
};

use super::{Material3d, OwnMaterial, PartOf, PartsAttached};

/// Which of its node's primitives and lights an entity is.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub(crate) struct Primitive {
    pub node: Option<Entity>,
    pub number: usize,
    /// Whether it has been kept, and so has values of its own.
    pub is_kept: bool,
    /// Whether the game had given it a material when it was kept.
    pub is_repainted: bool,
}

/// On a model's root: the primitives and lights that the game has despawned, each by its node and its number.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub(crate) struct LostPrimitives(pub Vec<(Entity, usize)>);

/// What a part had when it was made, of all that the game might change.
#[derive(Component, Clone)]
pub(super) struct AsMade {
    transform: Option<Transform>,
    visibility: Option<Visibility>,
    mesh: Option<AssetId<Mesh>>,
    light: Option<Arc<dyn Reflect>>,
}

fn light_of(part: EntityRef<'_>) -> Option<&dyn Reflect> {
    let point = part.get::<PointLight>().map(Reflect::as_reflect);
    let spot = part.get::<SpotLight>().map(Reflect::as_reflect);
    point.or(spot).or(part.get::<DirectionalLight>().map(Reflect::as_reflect))
}

impl AsMade {
    pub fn of(part: EntityRef) -> Self {
        Self {
            transform: part.get().copied(),
            visibility: part.get().copied(),
            mesh: part.get().map(|it: &Mesh3d| it.id()),
            light: light_of(part).and_then(|light| light.reflect_clone().ok()).map(Arc::from),
        }
    }

    fn matches(&self, part: EntityRef) -> bool {
        let is_same_light = match (&self.light, light_of(part)) {
            (Some(made), Some(now)) => made.reflect_partial_eq(now) == Some(true),
            (made, now) => made.is_none() && now.is_none(),
        };
        is_same_light
            && self.transform.as_ref() == part.get()
            && self.visibility.as_ref() == part.get()
            && self.mesh == part.get().map(|it: &Mesh3d| it.id())
    }
}

pub(crate) fn keep_in_save(world: &mut World, save: &mut BeforeSave) {
    let parts: Vec<Entity> = world.query_filtered::<Entity, (With<PartOf>, Allow<Disabled>)>().iter(world).collect();
    save.kept.extend(keep_touched(world, &parts));

    let mut lost = Vec::new();
    for (root, attached) in world.query_filtered::<(Entity, &PartsAttached), Allow<Disabled>>().iter(world) {
        let is_alive = |entity| world.get_entity(entity).is_ok();
        let gone = attached.parts.iter().filter(|(part, (node, _))| is_alive(*node) && !is_alive(**part));
        let mut gone: Vec<_> = gone.map(|(_, place)| *place).collect();
        gone.extend(world.get::<LostPrimitives>(root).into_iter().flat_map(|lost| &lost.0));
        gone.sort();
        gone.dedup();
        if !gone.is_empty() {
            lost.push((root, LostPrimitives(gone)));
        }
    }
    world.insert_batch(lost);
}

/// Notes which of some parts the game has touched, and gives those.
pub(super) fn keep_touched(world: &mut World, parts: &[Entity]) -> Vec<Entity> {
    let mut has_additions: HashMap<ArchetypeId, bool> = HashMap::new();
    let mut touched = Vec::new();
    for &id in parts {
        let Ok(part) = world.get_entity(id) else { continue };
        let is_repainted = part.get::<OwnMaterial>().is_some_and(|own| part.get::<Material3d>() != Some(&own.applied));
        // When hot reload removes a node, its parts move up and get another `Transform`. That is not the game's doing.
        let has_lost_node =
            part.get::<Primitive>().and_then(|it| it.node).is_some_and(|node| world.get_entity(node).is_err());
        let is_touched = is_repainted
            || is_extra(world, part)
            || part.contains::<Children>()
            || part.get::<Primitive>().is_some_and(|it| it.is_kept || is_moved(world, part, it.node))
            || part.get::<AsMade>().is_some_and(|it| !has_lost_node && !it.matches(part))
            || *has_additions.entry(part.archetype().id()).or_insert_with(|| has_addition(world, part));
        if is_touched && let Some(mut primitive) = world.get_mut::<Primitive>(id) {
            primitive.is_kept = true;
            primitive.is_repainted = is_repainted;
            touched.push(id);
        }
    }
    touched
}

/// Whether it is a copy that its model has not made, as below a node that has been duplicated.
fn is_extra(world: &World, part: EntityRef) -> bool {
    let attached = part.get::<PartOf>().and_then(|of| world.get::<PartsAttached>(of.0));
    attached.is_some_and(|attached| !attached.parts.contains_key(&part.id()))
}

fn is_moved(world: &World, part: EntityRef, node: Option<Entity>) -> bool {
    let parent = |at: Entity| Some(world.get::<ChildOf>(at)?.parent());
    if node.is_some_and(|node| world.get_entity(node).is_ok()) {
        return parent(part.id()) != node;
    }
    // When hot reload removes a node, its parts move up within the model, and that is not the game's doing.
    let root = part.get::<PartOf>().map(|of| of.0);
    !std::iter::successors(parent(part.id()), |&at| parent(at)).any(|at| Some(at) == root)
}

fn has_addition(world: &World, part: EntityRef) -> bool {
    macro_rules! ids {
        ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*] };
    }
    let own = ids!(
        Primitive,
        Transient,
        Transform,
        Visibility,
        Mesh3d,
        Material3d,
        NoFrustumCulling,
        SkinnedMesh,
        DynamicSkinnedMeshBounds,
        MeshMorphWeights,
        PointLight,
        SpotLight,
        DirectionalLight
    );
    let infos = part.archetype().iter_components().filter_map(|id| Some((id, world.components().get_info(id)?)));
    let mut expected: Vec<ComponentId> = Vec::new();
    for (id, info) in infos.filter(|(_, info)| info.type_id().is_some_and(|ty| own.contains(&ty))) {
        expected.extend(info.required_components().iter_ids().chain([id]));
    }
    part.archetype().iter_components().any(|id| !expected.contains(&id) && holds_game_state(world, id))
}
