//! Shows a scene that has no camera.

use bevy::{
    camera::{ScalingMode, primitives::Aabb},
    prelude::*,
};
use maquette::{Persistent, Transient};

use crate::budget::Lights;

/// While the world has no camera, adds one that frames all there is, and a light if there is none either.
pub struct FramingPlugin;

impl Plugin for FramingPlugin {
    fn build(&self, app: &mut App) {
        // Bevy has computed the bounds by `Last`. The camera shows from the next frame on.
        app.add_systems(Last, frame);
    }
}

/// Marks the camera that this plugin has added, with what it was framed for.
#[derive(Component)]
#[require(Persistent, Transient)]
struct Framing {
    shown_count: usize,
    view_size: Vec2,
}

type Shown<'a> = (&'a Aabb, &'a GlobalTransform, Has<Mesh3d>);

fn frame(
    own: Query<(), (With<Camera>, Without<Framing>)>,
    stand_ins: Query<(Entity, &Framing)>,
    shown: Query<Shown>,
    lights: Query<Option<&ChildOf>, Lights>,
    (tree, mut reloads): (Res<maquette::SceneTree>, MessageReader<AssetEvent<Mesh>>),
    mut commands: Commands,
) {
    let count = shown.count();
    let has_new_meshes = reloads.read().any(|it| matches!(it, AssetEvent::Modified { .. }));
    let is_current = |(_, framing): (Entity, &Framing)| {
        framing.shown_count == count && framing.view_size == tree.size && !has_new_meshes
    };
    if own.is_empty() && stand_ins.iter().any(is_current) {
        return;
    }
    for (camera, _) in stand_ins.iter() {
        commands.entity(camera).despawn();
    }
    if !own.is_empty() {
        return;
    }
    let corners = shown.iter().flat_map(|(bounds, transform, _)| {
        let corner =
            |bits: u8| Vec3A::select(BVec3A::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), bounds.max(), bounds.min());
        [0, 1, 2, 3, 4, 5, 6, 7].map(|bits| transform.transform_point(corner(bits).into()))
    });
    let all =
        Aabb::enclosing(corners.filter(|point| point.is_finite())).unwrap_or(Aabb::from_min_max(-Vec3::ONE, Vec3::ONE));
    let centre = Vec3::from(all.center);
    let size = Vec3::from(all.half_extents).max(Vec3::splat(1e-4)) * 2.0;
    let mut camera = commands.spawn(Framing { shown_count: count, view_size: tree.size });
    if !shown.iter().any(|(.., is_3d)| is_3d) {
        let scaling_mode = ScalingMode::AutoMin { min_width: size.x * 1.1, min_height: size.y * 1.1 };
        let projection =
            Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() });
        camera.insert((Camera2d, projection, Transform::from_xyz(centre.x, centre.y, 0.0)));
        return;
    }
    let perspective = PerspectiveProjection::default();
    let radius = size.length() / 2.0;
    let narrowest = ((perspective.fov / 2.0).tan() * (tree.size.x / tree.size.y).min(1.0)).atan();
    let distance = 1.05 * radius / narrowest.sin();
    let place =
        Transform::from_translation(centre + vec3(0.5, 0.4, 1.0).normalize() * distance).looking_at(centre, Vec3::Y);
    let perspective = PerspectiveProjection { near: radius / 100.0, far: distance + radius * 100.0, ..perspective };
    camera.insert((Camera3d::default(), Projection::from(perspective), place));
    if lights.iter().all(|parent| parent.is_some_and(|parent| stand_ins.contains(parent.parent()))) {
        camera.insert(AmbientLight { brightness: 400.0, ..default() });
        let from_upper_left = Transform::default().looking_to(vec3(0.4, -0.6, -1.0), Vec3::Y);
        camera.with_child((DirectionalLight { illuminance: 3000.0, ..default() }, from_upper_left));
    }
}
