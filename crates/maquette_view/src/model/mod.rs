//! Gives the nodes of a model's instance their meshes, skins and lights, from what Bevy's glTF loader has made.

pub(crate) mod exchange;
pub(crate) mod touched;

use bevy::{
    animation::{AnimatedBy, AnimationTargetId},
    camera::{
        primitives::Aabb,
        visibility::{DynamicSkinnedMeshBounds, NoFrustumCulling},
    },
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        message::MessageCursor,
    },
    gltf::{GltfExtras, GltfMaterialName, GltfMeshName},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    platform::collections::HashMap,
    prelude::*,
};
use maquette::{Doc, Reference, Reloaded, Transient, WorldScenes};

use touched::{AsMade, LostPrimitives, Primitive};

type Material3d = MeshMaterial3d<StandardMaterial>;

/// Stands on the root of each instance of a model.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone, @Doc("The model that the entity is an instance of. Write `instance`, and this comes with it."))]
#[require(Visibility)]
#[type_path = "maquette"]
pub struct Model(pub Handle<Gltf>);

/// Stands on each primitive and light of a model, which is a child of its node. It has the model's root.
#[derive(Component, Clone, Debug)]
#[relationship(relationship_target = Parts)]
#[require(Transient)]
pub struct PartOf(pub Entity);

#[derive(Component, Debug)]
#[relationship_target(relationship = PartOf, linked_spawn)]
pub struct Parts(Vec<Entity>);

/// Marks a model's root once its nodes have their parts.
#[derive(Component)]
pub(crate) struct PartsAttached {
    /// The nodes that a clip may move.
    pub nodes: Vec<(Entity, AnimationTargetId)>,
    /// For each part that has been attached, its node and its number. It may have been despawned since.
    parts: EntityHashMap<(Entity, usize)>,
}

/// Marks an entity whose `Visibility` is only there for the model's sake, and so is not saved.
#[derive(Component, Clone)]
#[require(Visibility)]
pub(crate) struct Shown;

/// The materials that a primitive has had from its model. With any other, the game has repainted it.
#[derive(Component, Clone)]
pub(crate) struct OwnMaterial {
    in_file: Material3d,
    /// That one, or the one of a node above it.
    applied: Material3d,
}

/// Has every model's parts attached again after a hot reload, which may have brought nodes back or exchanged a model.
pub(crate) fn reattach_on_reload(
    reloaded: On<Reloaded>,
    models: Query<Entity, With<PartsAttached>>,
    mut commands: Commands,
) {
    if !reloaded.changes.is_empty() {
        for model in models.iter() {
            commands.entity(model).try_remove::<PartsAttached>();
        }
    }
}

/// Attaches the parts of each ready model that has none yet, or whose file has changed.
pub(crate) fn attach_parts(
    world: &mut World,
    unattached: &mut QueryState<Entity, (With<Model>, Without<PartsAttached>)>,
    attached: &mut QueryState<(Entity, &Model), With<PartsAttached>>,
    mut read: Local<MessageCursor<AssetEvent<Gltf>>>,
) {
    let events = read.read(world.resource::<Messages<AssetEvent<Gltf>>>());
    let changed: Vec<_> =
        events.filter_map(|event| if let AssetEvent::Modified { id } = event { Some(*id) } else { None }).collect();
    let mut due: Vec<Entity> = unattached.iter(world).collect();
    if !changed.is_empty() {
        due.extend(attached.iter(world).filter(|(_, model)| changed.contains(&model.0.id())).map(|it| it.0));
    }
    if due.is_empty() {
        return;
    }
    // The parts that have come from a save, wherever the game had put them.
    let mut loaded = world.query_filtered::<(Entity, &Primitive), (Without<PartOf>, Allow<Disabled>)>();
    let loaded: HashMap<_, _> =
        loaded.iter(world).filter_map(|(part, it)| Some(((it.node?, it.number), part))).collect();
    for root in due {
        if maquette::WorldTree::is_ready(world, root) {
            world.resource_scope(|world, scenes: Mut<Assets<WorldAsset>>| {
                attach_parts_of(world, root, &scenes, &loaded)
            });
        }
    }
}

/// Gives `None` if the model is not loaded whole, so that it is tried again in the next frame.
fn attach_parts_of(
    world: &mut World,
    root: Entity,
    scenes: &Assets<WorldAsset>,
    loaded_parts: &HashMap<(Entity, usize), Entity>,
) -> Option<()> {
    let handle = world.get::<Model>(root)?.0.clone();
    let loaded = world.resource::<Assets<Gltf>>().get(&handle)?.scenes.clone();
    let path = handle.path()?;
    let realm = path.source().as_str().map_or(String::new(), |realm| format!("//{realm}/"));
    let model = world
        .project()
        .ok()?
        .known_model(&Reference::parse(&format!("{realm}{}", path.path().display()), None).ok()?)?;
    let former = world.get::<Parts>(root).map(|parts| parts.0.clone()).unwrap_or_default();
    let touched: EntityHashSet = touched::keep_touched(world, &former).into_iter().collect();
    let place_of = |&part: &Entity| world.get::<Primitive>(part).and_then(|it| Some(((it.node?, it.number), part)));
    let kept: HashMap<_, _> = touched.iter().filter_map(place_of).collect();

    for part in former.into_iter().filter(|part| !touched.contains(part)) {
        if let Ok(part) = world.get_entity_mut(part) {
            part.despawn();
        }
    }
    let mut attached = PartsAttached { nodes: Vec::new(), parts: EntityHashMap::new() };
    let lost = world.get::<LostPrimitives>(root).cloned().unwrap_or_default().0;
    let mut seen = EntityHashSet::new();
    for (scene, loaded) in model.document().scenes().zip(&loaded) {
        let source = &scenes.get(loaded)?.world;
        // Bevy spawns a node's primitives and light first, and then its child nodes in order.
        let children = |entity| source.get::<Children>(entity).map_or(&[][..], |children| children);
        let top = source.iter_entities().find(|it| it.contains::<Children>() && !it.contains::<ChildOf>());
        let mut open: Vec<_> = scene.nodes().zip(top.iter().flat_map(|top| children(top.id())).copied()).collect();
        let mut live = EntityHashMap::new();
        let mut nodes = Vec::new();
        while let Some((node, original)) = open.pop() {
            let (parts, below) =
                children(original).split_at(children(original).len().checked_sub(node.children().len())?);
            open.extend(node.children().zip(below.iter().copied()));
            if let Some(entity) = world.find(root, &model.node_keys()[node.index()]) {
                live.insert(original, entity);
                if seen.insert(entity) {
                    nodes.push((entity, source.entity(original), parts));
                }
            }
        }
        for (entity, original, parts) in nodes {
            if let Some(&id) = original.get::<AnimationTargetId>() {
                attached.nodes.push((entity, id));
            }
            let mut node = world.get_entity_mut(entity).ok()?;
            node.remove::<(AnimatedBy, AnimationTargetId)>();
            copy::<GltfExtras>(original, &mut node);
            if node.get::<MorphWeights>().map(|it| it.weights().len())
                != original.get::<MorphWeights>().map(|it| it.weights().len())
            {
                copy::<MorphWeights>(original, &mut node);
            }
            for (number, &part) in parts.iter().enumerate() {
                let place = (entity, number);
                if !lost.contains(&place) {
                    let kept = kept.get(&place).or(loaded_parts.get(&place)).copied();
                    attached.parts.insert(add_part(world, (root, place), kept, source.entity(part), &live), place);
                }
            }
            show(world, entity, root);
        }
    }
    world.get_entity_mut(root).ok()?.insert((attached, exchange::PartsFrom(handle.id())));
    Some(())
}

fn copy<T: Component + Clone>(from: EntityRef, to: &mut EntityWorldMut) {
    if let Some(value) = from.get::<T>() {
        to.insert(value.clone());
    }
}

/// A part that has been `kept` has its own values, and gets only what saves do not hold.
fn add_part(
    world: &mut World,
    (root, (node, number)): (Entity, (Entity, usize)),
    kept: Option<Entity>,
    original: EntityRef,
    live: &EntityHashMap<Entity>,
) -> Entity {
    let kept = kept.filter(|&kept| world.get_entity(kept).is_ok());
    let id = kept.unwrap_or_else(|| {
        let mut part = world.spawn((
            ChildOf(node),
            Primitive { node: Some(node), number, ..default() },
            Transform::IDENTITY,
            Visibility::Inherited,
        ));
        let saved = [
            copy::<Transform>,
            copy::<Name>,
            copy::<NoFrustumCulling>,
            copy::<PointLight>,
            copy::<SpotLight>,
            copy::<DirectionalLight>,
            copy::<Mesh3d>,
            copy::<Material3d>,
        ];
        for copy in saved {
            copy(original, &mut part);
        }
        part.id()
    });
    let part = &mut world.entity_mut(id);
    part.insert(PartOf(root));
    for copy in [copy::<Aabb>, copy::<GltfMeshName>, copy::<GltfMaterialName>] {
        copy(original, part);
    }
    if let Some(skin) = original.get::<SkinnedMesh>() {
        // What a removed joint has bent stays with the mesh's own node.
        let joints = skin.joints.iter().map(|joint| live.get(joint).copied().unwrap_or(node)).collect();
        part.insert(SkinnedMesh { inverse_bindposes: skin.inverse_bindposes.clone(), joints });
    }
    if original.contains::<DynamicSkinnedMeshBounds>() {
        part.insert(DynamicSkinnedMeshBounds);
    }
    if original.contains::<MeshMorphWeights>() {
        part.insert(MeshMorphWeights::Reference(node));
    }
    if let Some(material) = original.get::<Material3d>() {
        // Taken off first, so that it counts as new and a node's material is applied again.
        part.remove::<OwnMaterial>().insert(OwnMaterial { in_file: material.clone(), applied: material.clone() });
    }
    let as_made = AsMade::of(part.as_readonly());
    part.insert(as_made).id()
}

/// Gives a `Visibility` to a node and its ancestors, since Bevy does not pass visibility through an entity with none.
fn show(world: &mut World, node: Entity, root: Entity) {
    let mut at = node;
    while at != root
        && let Ok(mut entity) = world.get_entity_mut(at)
    {
        if !entity.contains::<Visibility>() {
            entity.insert(Shown);
        } else if at != node {
            return;
        }
        let Some(child_of) = entity.get::<ChildOf>() else { return };
        at = child_of.parent();
    }
}

type Paintable<'a> = (&'a PartOf, &'a Primitive, &'a mut OwnMaterial, &'a mut Material3d);
type NewParts<'w, 's> = Query<'w, 's, Entity, Added<OwnMaterial>>;
type NewOverride = (Changed<Material3d>, Without<Mesh3d>);

/// A `Material` on a node, or on the model's root, replaces those of the primitives below it.
pub(crate) fn override_materials(
    (overridden, mut restored): (Query<Entity, NewOverride>, RemovedComponents<Material3d>),

    (parents, children): (Query<&ChildOf>, Query<&Children>),
    overrides: Query<&Material3d, Without<OwnMaterial>>,
    mut parts: ParamSet<(NewParts, Query<Paintable, With<Mesh3d>>)>,
) {
    let below = overridden.iter().chain(restored.read()).flat_map(|node| children.iter_descendants(node));
    let new_parts: Vec<Entity> = parts.p0().iter().collect();
    let mut parts = parts.p1();
    for part in below.chain(new_parts) {
        let Ok((PartOf(root), primitive, mut own, mut material)) = parts.get_mut(part) else { continue };

        let ancestors = parents.iter_ancestors(part).take_while(|at| at != root).chain([*root]);
        own.applied = ancestors.filter_map(|at| overrides.get(at).ok()).next().unwrap_or(&own.in_file).clone();
        if !(primitive.is_repainted && own.is_added()) {
            material.set_if_neq(own.applied.clone());
        }
    }
}
