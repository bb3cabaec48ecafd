//! A collider that lasts: avian's own is not reflected, and its constructor removes itself.

use std::sync::Arc;

use avian3d::{
    parry::shape::SharedShape,
    prelude::{Collider as AvianCollider, ColliderDensity, CollisionLayers, Physics, PhysicsTime},
};
use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    mesh::{PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use maquette::{Doc, SceneTree};

use crate::{
    Model, Shape,
    model::{Parts, PartsAttached},
    shape::{length, straight_part},
};

/// What an entity collides as. It needs a `RigidBody` on the entity or above it to push or be pushed.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, @Doc("What the entity collides as. It belongs to the `RigidBody` on it or above it."))]
// `ColliderDensity` and `CollisionLayers` would otherwise come with avian's collider, and be saved as if the game had
// added them.
#[require(Transform, ColliderDensity, CollisionLayers)]
#[component(on_remove = remove_avian_collider)]
#[type_path = "maquette"]
#[expect(missing_docs, reason = "they are as in `Shape`")]
pub enum Collider {
    /// The entity's own [`Shape`]. For a mesh or a model, its convex hull.
    #[default]
    Auto,
    /// Each triangle of its mesh or model. That is hollow, and suits what does not move.
    Triangles,
    Box(Vec3),
    Sphere(f32),
    Capsule {
        radius: f32,
        height: f32,
    },
    Cylinder {
        radius: f32,
        height: f32,
    },
}

fn remove_avian_collider(mut world: bevy::ecs::world::DeferredWorld, context: bevy::ecs::lifecycle::HookContext) {
    world.commands().entity(context.entity).try_remove::<(AvianCollider, Provided, ColliderReplaced)>();
}

/// The shape that avian's collider was given here. Saves leave that collider out.
#[derive(Component, Clone)]
pub(crate) struct Provided(SharedShape);

/// Says that code has replaced or removed the collider that [`Collider`] gave avian. That holds until the `Collider` changes.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub(crate) struct ColliderReplaced;

/// Keeps avian's colliders in step with ours. It is called from several places, which must share one record of what has changed.
pub(crate) fn update(world: &mut World) {
    let outcome = world
        .run_system_cached(note_replaced)
        .and_then(|()| world.run_system_cached(note_lost_sources))
        .and_then(|()| world.run_system_cached(provide));
    if let Err(error) = outcome {
        error!("{error}");
    }
}

/// Has a collider made again once the mesh or the model that it may follow is gone.
fn note_lost_sources(
    mut meshes: RemovedComponents<Mesh3d>,
    mut models: RemovedComponents<PartsAttached>,
    colliders: Query<(), (With<Collider>, With<Provided>)>,
    mut commands: Commands,
) {
    for entity in meshes.read().chain(models.read()).filter(|&entity| colliders.contains(entity)) {
        commands.entity(entity).try_insert(Waiting);
    }
}

type MayBeReplaced = (Or<(Changed<AvianCollider>, Without<AvianCollider>)>, Allow<Disabled>);

fn note_replaced(provided: Query<(Entity, &Provided, Option<&AvianCollider>), MayBeReplaced>, mut commands: Commands) {
    for (entity, Provided(shape), present) in &provided {
        if !present.is_some_and(|present| Arc::ptr_eq(&present.shape().0, &shape.0)) {
            commands.entity(entity).try_remove::<Provided>().try_insert(ColliderReplaced);
        }
    }
}

impl Collider {
    fn primitive(self, own: Option<&Shape>) -> Option<AvianCollider> {
        let shape = match self {
            Self::Auto => *own?,
            Self::Triangles => return None,
            Self::Box(size) => Shape::Box(size),
            Self::Sphere(radius) => Shape::Sphere(radius),
            Self::Capsule { radius, height } => Shape::Capsule { radius, height },
            Self::Cylinder { radius, height } => Shape::Cylinder { radius, height },
        };
        Some(match shape {
            Shape::Box(size) => AvianCollider::cuboid(length(size.x), length(size.y), length(size.z)),
            Shape::Sphere(radius) => AvianCollider::sphere(length(radius)),
            Shape::Plane(size) => AvianCollider::cuboid(length(size.x), 0.002, length(size.y)),
            Shape::Quad(size) => AvianCollider::cuboid(length(size.x), length(size.y), 0.002),
            Shape::Capsule { radius, height } => AvianCollider::capsule(length(radius), straight_part(radius, height)),
            Shape::Cylinder { radius, height } => AvianCollider::cylinder(length(radius), length(height)),
            Shape::Cone { radius, height } => AvianCollider::cone(length(radius), length(height)),
            Shape::Torus { .. } => return None,
        })
    }
}

/// Marks a collider whose meshes have not loaded yet.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Waiting;

type Wanted<'a> = (Entity, Ref<'a, Collider>, Option<&'a Shape>, Has<ColliderReplaced>);
type Outdated = Or<(Changed<Collider>, Changed<Mesh3d>, Changed<PartsAttached>, With<Waiting>)>;

/// Gives avian a collider for each [`Collider`] that is new, or whose meshes have changed.
fn provide(colliders: Query<Wanted, Outdated>, meshes: DrawnMeshes, mut commands: Commands) {
    for (entity, collider, shape, is_replaced) in &colliders {
        if is_replaced && (collider.is_added() || !collider.is_changed()) {
            continue;
        }
        let collider = *collider;
        let made = match collider.primitive(shape) {
            Some(primitive) => Some(primitive),
            None => {
                let Some(triangles) = meshes.triangles_of(entity) else {
                    commands.entity(entity).try_insert(Waiting);
                    continue;
                };
                triangles.into_collider(collider)
            }
        };
        if let Some(made) = made {
            commands
                .entity(entity)
                .try_insert((Provided(made.shape().clone()), made))
                .try_remove::<(Waiting, ColliderReplaced)>();
        } else {
            warn!("the collider of {entity} has no `Shape`, mesh or model to follow; give it a size of its own");
            commands.entity(entity).try_remove::<(AvianCollider, Provided, Waiting)>();
        }
    }
}

/// The meshes that entities draw, themselves or through their model's parts.
#[derive(SystemParam)]
pub(crate) struct DrawnMeshes<'w, 's> {
    parts: Query<'w, 's, &'static Parts>,
    unfinished_models: Query<'w, 's, (), (With<Model>, Without<PartsAttached>)>,
    unfinished_shapes: Query<'w, 's, (), Added<Shape>>,
    handles: Query<'w, 's, &'static Mesh3d>,
    hierarchy: Query<'w, 's, (&'static Transform, &'static ChildOf)>,
    meshes: Res<'w, Assets<Mesh>>,
}

impl DrawnMeshes<'_, '_> {
    /// All triangles that an entity draws, in its own space. Gives `None` while a mesh or the model is loading.
    fn triangles_of(&self, entity: Entity) -> Option<Triangles> {
        let lacks_mesh = self.unfinished_shapes.contains(entity) && !self.handles.contains(entity);
        if lacks_mesh || self.unfinished_models.contains(entity) {
            return None;
        }
        let mut triangles = Triangles::default();
        for part in std::iter::once(entity).chain(self.parts.relationship_sources(entity)) {
            let Ok(handle) = self.handles.get(part) else { continue };
            let mut transform = GlobalTransform::IDENTITY;
            let mut at = part;
            while at != entity
                && let Ok((local, child_of)) = self.hierarchy.get(at)
            {
                transform = GlobalTransform::from(*local) * transform;
                at = child_of.parent();
            }
            gather(self.meshes.get(&handle.0)?, transform, &mut triangles);
        }
        Some(triangles)
    }
}

#[derive(Default)]
struct Triangles {
    points: Vec<Vec3>,
    indices: Vec<[u32; 3]>,
}

impl Triangles {
    /// A flat mesh has no hull, so it collides as its triangles. Gives `None` if there are none.
    fn into_collider(self, kind: Collider) -> Option<AvianCollider> {
        if kind == Collider::Auto
            && self.points.len() > 3
            && let Some(hull) = AvianCollider::convex_hull(&self.points)
        {
            return Some(hull);
        }
        AvianCollider::try_trimesh(self.points, self.indices).ok()
    }
}

/// Adds a mesh's triangles. Points and lines have none.
fn gather(mesh: &Mesh, transform: GlobalTransform, Triangles { points, indices }: &mut Triangles) {
    let Ok(VertexAttributeValues::Float32x3(positions)) = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION) else { return };
    let stride = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => 3,
        PrimitiveTopology::TriangleStrip => 1,
        _ => return,
    };
    let corners: Vec<usize> = mesh.indices().map_or_else(|| (0..positions.len()).collect(), |it| it.iter().collect());
    let whole =
        corners.array_windows().step_by(stride).filter(|triangle| triangle.iter().all(|&at| at < positions.len()));
    indices.extend(whole.map(|triangle: &[usize; 3]| triangle.map(|at| (points.len() + at) as u32)));
    points.extend(positions.iter().map(|&point| transform.transform_point(point.into())));
}

/// Physics stands still while the tree does. A pause that the game has set itself is left alone.
pub(crate) fn follow_pause(tree: Res<SceneTree>, mut physics: ResMut<Time<Physics>>, mut has_paused: Local<bool>) {
    if tree.is_paused() && !physics.is_paused() {
        physics.pause();
        *has_paused = true;
    } else if !tree.is_paused() && std::mem::take(&mut *has_paused) {
        physics.unpause();
    }
}
