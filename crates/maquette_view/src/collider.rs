//! A collider that lasts: avian's own is not reflected, and its constructor removes itself.

use avian3d::prelude::{Collider as Solid, ColliderDensity, CollisionLayers, Physics, PhysicsTime};
use bevy::{
    mesh::{PrimitiveTopology, VertexAttributeValues},
    prelude::*,
};
use maquette::{Doc, SceneTree};

use crate::{
    Model, Shape,
    model::{Dressed, Parts},
    shape::{length, straight_part},
};

/// What an entity collides as. It needs a `RigidBody` on the entity or above it to push or be pushed.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, @Doc("What the entity collides as. It belongs to the `RigidBody` on it or above it."))]
// The last two would come with avian's collider, and be saved as if the game had added them.
#[require(Transform, ColliderDensity, CollisionLayers)]
#[component(on_remove = remove_solid)]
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

fn remove_solid(mut world: bevy::ecs::world::DeferredWorld, context: bevy::ecs::lifecycle::HookContext) {
    world.commands().entity(context.entity).try_remove::<Solid>();
}

impl Collider {
    fn primitive(self, own: Option<&Shape>) -> Option<Solid> {
        let shape = match self {
            Self::Auto => *own?,
            Self::Triangles => return None,
            Self::Box(size) => Shape::Box(size),
            Self::Sphere(radius) => Shape::Sphere(radius),
            Self::Capsule { radius, height } => Shape::Capsule { radius, height },
            Self::Cylinder { radius, height } => Shape::Cylinder { radius, height },
        };
        Some(match shape {
            Shape::Box(size) => Solid::cuboid(length(size.x), length(size.y), length(size.z)),
            Shape::Sphere(radius) => Solid::sphere(length(radius)),
            Shape::Plane(size) => Solid::cuboid(length(size.x), 0.002, length(size.y)),
            Shape::Quad(size) => Solid::cuboid(length(size.x), length(size.y), 0.002),
            Shape::Capsule { radius, height } => Solid::capsule(length(radius), straight_part(radius, height)),
            Shape::Cylinder { radius, height } => Solid::cylinder(length(radius), length(height)),
            Shape::Cone { radius, height } => Solid::cone(length(radius), length(height)),
            Shape::Torus { .. } => return None,
        })
    }
}

/// Marks a collider whose meshes have not loaded yet.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Waiting;

type Outdated = Or<(Changed<Collider>, Changed<Mesh3d>, Changed<Dressed>, With<Waiting>)>;

pub(crate) fn provide(
    colliders: Query<(Entity, &Collider, Option<&Shape>), Outdated>,
    (models, undressed): (Query<&Parts>, Query<Has<Dressed>, With<Model>>),
    (drawn, meshes): (Query<&Mesh3d>, Res<Assets<Mesh>>),
    line: Query<(&Transform, &ChildOf)>,
    mut commands: Commands,
) {
    for (entity, collider, shape) in &colliders {
        let from_meshes = || {
            (undressed.get(entity) != Ok(false)).then_some(())?;
            let (mut points, mut triangles) = (Vec::new(), Vec::new());
            for (part, mesh) in [entity]
                .into_iter()
                .chain(models.relationship_sources(entity))
                .filter_map(|it| Some((it, drawn.get(it).ok()?)))
            {
                let steps = std::iter::successors(Some(part), |&at| Some(line.get(at).ok()?.1.parent()))
                    .take_while(|&at| at != entity);
                let space = steps
                    .filter_map(|at| line.get(at).ok())
                    .fold(GlobalTransform::IDENTITY, |below, (local, _)| GlobalTransform::from(*local) * below);
                gather(meshes.get(&mesh.0)?, space, &mut points, &mut triangles);
            }
            let hull = (*collider == Collider::Auto && points.len() > 3).then(|| Solid::convex_hull(points.clone()));
            Some(hull.flatten().or_else(|| Solid::try_trimesh(points, triangles).ok()))
        };
        match collider.primitive(shape).map(Some).or_else(from_meshes) {
            Some(Some(solid)) => _ = commands.entity(entity).try_insert(solid).try_remove::<Waiting>(),
            Some(None) => {
                warn!("the collider of {entity} has no `Shape`, mesh or model to follow; give it a size of its own");
                commands.entity(entity).try_remove::<(Solid, Waiting)>();
            }
            None => _ = commands.entity(entity).try_insert(Waiting),
        }
    }
}

fn gather(mesh: &Mesh, space: GlobalTransform, points: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) {
    let Ok(VertexAttributeValues::Float32x3(positions)) = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION) else { return };
    let stride = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => 3,
        PrimitiveTopology::TriangleStrip => 1,
        _ => return,
    };
    let corners: Vec<usize> = mesh.indices().map_or_else(|| (0..positions.len()).collect(), |it| it.iter().collect());
    let whole =
        corners.array_windows().step_by(stride).filter(|triangle| triangle.iter().all(|&at| at < positions.len()));
    triangles.extend(whole.map(|triangle: &[usize; 3]| triangle.map(|at| (points.len() + at) as u32)));
    points.extend(positions.iter().map(|&point| space.transform_point(point.into())));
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
