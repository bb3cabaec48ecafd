//! What lies under the pointer, and how much room things take.

use bevy::{camera::primitives::Aabb, ecs::system::RunSystemOnce, math::FloatOrd, prelude::*};
use bevy_picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings, RayCastVisibility};
use maquette::WorldScenes;
use maquette_view::DrawOrder;

type Sprites<'a> = (Entity, &'a Aabb, &'a GlobalTransform, &'a InheritedVisibility, Option<&'a DrawOrder>);

/// The nearest entity that a ray hits, and the point where it does.
pub(super) fn hit(world: &mut World, ray: Ray3d, is_2d: bool) -> Option<(Entity, Vec3)> {
    if !is_2d {
        let settings = || MeshRayCastSettings::default().with_visibility(RayCastVisibility::Visible);
        let cast = move |mut meshes: MeshRayCast| {
            meshes.cast_ray(ray, &settings()).first().map(|(entity, hit)| (*entity, hit.point))
        };
        return world.run_system_once(cast).ok().flatten();
    }
    let mut sprites = world.query_filtered::<Sprites, Without<Mesh3d>>();
    let mut hits = Vec::new();
    for (entity, bounds, transform, visibility, order) in sprites.iter(world) {
        let z = transform.translation().z;
        let local = transform.affine().inverse().transform_point3a(ray.origin.with_z(z).into());
        if visibility.get() && (local - bounds.center).abs().xy().cmple(bounds.half_extents.xy()).all() {
            hits.push((entity, order.copied().unwrap_or_default(), FloatOrd(z)));
        }
    }
    let (top, ..) = hits.into_iter().max_by_key(|&(_, order, z)| (order, z))?;
    Some((top, ray.origin.with_z(0.0)))
}

/// What a click on an entity selects: the outermost instance around it, and with each further click the next inside.
pub(super) fn choose(world: &World, root: Entity, hit: Entity, selected: Option<&str>) -> Option<String> {
    let address = maquette::WorldTree::line(world, hit)
        .find_map(|at| world.member(at).filter(|member| member.root() == root))?
        .address();
    let ends = address.match_indices('/').map(|(end, _)| end).chain([address.len()]);
    let candidates: Vec<&str> = ends.map(|end| &address[..end]).collect();
    let next = candidates.iter().position(|it| Some(*it) == selected).map_or(0, |at| (at + 1) % candidates.len());
    Some(candidates[next].into())
}

pub(super) fn corners(bounds: &Aabb) -> [Vec3; 8] {
    std::array::from_fn(|bits| {
        Vec3A::select(BVec3A::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), bounds.max(), bounds.min()).into()
    })
}

/// The bounds of what some entities and those below them draw, from the first `most` of them.
pub(super) fn bounds(world: &World, mut open: Vec<Entity>, most: usize) -> Option<Aabb> {
    let mut points = Vec::new();
    let mut room = most;
    while let Some(entity) = open.pop().and_then(|entity| world.get_entity(entity).ok()) {
        let children = entity.get::<Children>().map_or(&[][..], |all| &all[..all.len().min(room)]);
        room -= children.len();
        open.extend(children);
        if let (Some(own), Some(transform)) = (entity.get::<Aabb>(), entity.get::<GlobalTransform>()) {
            points.extend(corners(own).map(|corner| transform.transform_point(corner)));
        }
    }
    Aabb::enclosing(points.into_iter().filter(|point| point.is_finite()))
}
