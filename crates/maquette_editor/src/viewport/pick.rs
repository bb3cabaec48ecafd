//! What lies under the pointer, and how much room things take.

use bevy::{camera::primitives::Aabb, ecs::system::RunSystemOnce, prelude::*};
use bevy_picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings, RayCastVisibility};
use maquette::WorldScenes;
use maquette_view::DrawOrder;

/// The nearest entity that a ray hits, and the point where it does.
pub(super) fn hit(world: &mut World, ray: Ray3d, is_2d: bool) -> Option<(Entity, Vec3)> {
    if !is_2d {
        let settings = || MeshRayCastSettings::default().with_visibility(RayCastVisibility::Visible);
        let cast = move |mut meshes: MeshRayCast| {
            meshes.cast_ray(ray, &settings()).first().map(|(entity, hit)| (*entity, hit.point))
        };
        return world.run_system_once(cast).ok().flatten();
    }
    let mut flat = world
        .query_filtered::<(Entity, &Aabb, &GlobalTransform, &InheritedVisibility, Option<&DrawOrder>), Without<Mesh3d>>(
        );
    let under = flat.iter(world).filter(|(_, bounds, transform, shown, _)| {
        let local = transform.affine().inverse().transform_point3a(ray.origin.with_z(transform.translation().z).into());
        shown.get() && (local - bounds.center).abs().xy().cmple(bounds.half_extents.xy()).all()
    });
    let top = under.max_by(|a, b| {
        a.4.copied()
            .unwrap_or_default()
            .cmp(&b.4.copied().unwrap_or_default())
            .then(a.2.translation().z.total_cmp(&b.2.translation().z))
    });
    top.map(|(entity, ..)| (entity, ray.origin.with_z(0.0)))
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
