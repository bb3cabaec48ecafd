//! avian's own `Collider`, which is not reflected, in a form that files can hold.

use avian3d::{
    parry::shape::{SharedShape, TriMeshFlags, TypedShape},
    prelude::{Collider, Position, Rotation, ShapeCaster},
};
use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use maquette::Doc;

/// Turns into avian's `Collider` when it is inserted. Saving writes it for each of those that code has made.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Clone, no_field_bounds, @Doc("A collider of avian's that code has made. Write `Collider` instead."))]
#[component(on_insert = become_collider)]
#[type_path = "maquette"]
pub(crate) enum AvianCollider {
    Sphere(f32),
    Box { size: Vec3, border: f32 },
    Capsule { radius: f32, a: Vec3, b: Vec3 },
    Cylinder { radius: f32, height: f32 },
    Cone { radius: f32, height: f32 },
    HalfSpace(Vec3),
    Segment([Vec3; 2]),
    Triangle([Vec3; 3]),
    Polyline { points: Vec<Vec3>, lines: Vec<[u32; 2]> },
    Triangles { points: Vec<Vec3>, triangles: Vec<[u32; 3]>, flags: u16 },
    Hull(Vec<Vec3>),
    Heights { columns: Vec<Vec<f32>>, scale: Vec3 },
    Voxels { size: Vec3, filled: Vec<IVec3> },
    Compound(Vec<(Vec3, Quat, AvianCollider)>),
}

fn become_collider(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(|mut entity: EntityWorldMut| {
        let Some(saved) = entity.take::<AvianCollider>() else { return };
        if let Some(collider) = saved.into_collider() {
            entity.insert(collider);
        } else {
            error!("the `AvianCollider` of {} is no valid shape", entity.id());
        }
    });
}

/// The shape of a `ShapeCaster`, which reflection ignores. It goes into the caster when it is inserted.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Clone, @Doc("The shape of the entity's `ShapeCaster`."))]
#[component(on_insert = enter_caster)]
#[type_path = "maquette"]
pub(crate) struct CasterShape(AvianCollider);

impl CasterShape {
    pub fn of(caster: &ShapeCaster) -> Option<Self> {
        AvianCollider::of(&caster.shape).map(Self)
    }
}

fn enter_caster(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(|mut entity: EntityWorldMut| {
        let Some(CasterShape(saved)) = entity.take() else { return };
        match (saved.into_collider(), entity.get_mut::<ShapeCaster>()) {
            (Some(shape), Some(mut caster)) => caster.shape = shape,
            _ => error!("the `CasterShape` of {} is no valid shape, or has no `ShapeCaster`", entity.id()),
        }
    });
}

impl AvianCollider {
    /// `None` for a shape that the game has defined itself.
    pub fn of(collider: &Collider) -> Option<Self> {
        Self::of_shape(collider.shape())
    }

    fn of_shape(shape: &SharedShape) -> Option<Self> {
        Some(match shape.as_typed_shape() {
            TypedShape::Ball(ball) => Self::Sphere(ball.radius),
            TypedShape::Cuboid(cuboid) => Self::Box { size: cuboid.half_extents * 2.0, border: 0.0 },
            TypedShape::RoundCuboid(round) => {
                Self::Box { size: round.inner_shape.half_extents * 2.0, border: round.border_radius }
            }
            TypedShape::Capsule(it) => Self::Capsule { radius: it.radius, a: it.segment.a, b: it.segment.b },
            TypedShape::Cylinder(it) => Self::Cylinder { radius: it.radius, height: it.half_height * 2.0 },
            TypedShape::Cone(it) => Self::Cone { radius: it.radius, height: it.half_height * 2.0 },
            TypedShape::HalfSpace(space) => Self::HalfSpace(space.normal),
            TypedShape::Segment(segment) => Self::Segment([segment.a, segment.b]),
            TypedShape::Triangle(triangle) => Self::Triangle([triangle.a, triangle.b, triangle.c]),
            TypedShape::Polyline(it) => Self::Polyline { points: it.vertices().into(), lines: it.indices().into() },
            TypedShape::TriMesh(it) => Self::Triangles {
                points: it.vertices().into(),
                triangles: it.indices().into(),
                flags: it.flags().bits(),
            },
            TypedShape::ConvexPolyhedron(hull) => Self::Hull(hull.points().into()),
            TypedShape::HeightField(field) => {
                let columns = field.heights().data().chunks(field.heights().nrows()).map(Vec::from).collect();
                Self::Heights { columns, scale: field.scale() }
            }
            TypedShape::Voxels(voxels) => {
                let filled = voxels.voxels().filter(|voxel| !voxel.state.is_empty());
                Self::Voxels { size: voxels.voxel_size(), filled: filled.map(|voxel| voxel.grid_coords).collect() }
            }
            TypedShape::Compound(compound) => {
                let parts = compound.shapes().iter();
                let parts = parts.map(|(pose, part)| Some((pose.translation, pose.rotation, Self::of_shape(part)?)));
                Self::Compound(parts.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// `None` for what the physics engine would panic on, which only an edited file holds.
    fn into_collider(self) -> Option<Collider> {
        let are_points = |indices: &[u32], points: &[Vec3]| indices.iter().all(|&at| (at as usize) < points.len());
        Some(match self {
            Self::Sphere(radius) => Collider::sphere(radius),
            Self::Box { size, border: 0.0 } => Collider::cuboid(size.x, size.y, size.z),
            Self::Box { size, border } => Collider::round_cuboid(size.x, size.y, size.z, border),
            Self::Capsule { radius, a, b } => Collider::capsule_endpoints(radius, a, b),
            Self::Cylinder { radius, height } => Collider::cylinder(radius, height),
            Self::Cone { radius, height } => Collider::cone(radius, height),
            Self::HalfSpace(normal) => Collider::half_space(normal),
            Self::Segment([a, b]) => Collider::segment(a, b),
            Self::Triangle([a, b, c]) => Collider::triangle(a, b, c),
            Self::Polyline { points, lines } if are_points(lines.as_flattened(), &points) => {
                Collider::polyline(points, Some(lines))
            }
            Self::Triangles { points, triangles, flags } if are_points(triangles.as_flattened(), &points) => {
                SharedShape::trimesh_with_flags(points, triangles, TriMeshFlags::from_bits(flags)?).ok()?.into()
            }
            Self::Hull(points) => Collider::convex_hull(&points)?,
            Self::Heights { columns, scale } => {
                let rows = columns.first()?.len();
                if rows < 2 || columns.len() < 2 || columns.iter().any(|column| column.len() != rows) {
                    return None;
                }
                let heights = avian3d::parry::utils::Array2::new(rows, columns.len(), columns.concat());
                SharedShape::heightfield(heights, scale).into()
            }
            Self::Voxels { size, filled } => Collider::voxels(size, &filled),
            Self::Compound(parts) if !parts.is_empty() => {
                let mut placed = Vec::new();
                for (translation, rotation, part) in parts {
                    let part = part.into_collider().filter(|part| part.shape().as_composite_shape().is_none())?;
                    placed.push((Position(translation), Rotation(rotation), part));
                }
                Collider::compound(placed)
            }
            Self::Polyline { .. } | Self::Triangles { .. } | Self::Compound(_) => return None,
        })
    }
}
