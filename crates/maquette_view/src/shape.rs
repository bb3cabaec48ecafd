//! Primitive shapes, whose meshes are shared by all that are equal.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::{
    asset::{uuid::Uuid, uuid_handle},
    platform::collections::HashSet,
    prelude::*,
};
use maquette::{Doc, internal::AppEngineTypes};

/// The material of a shape that has none.
const PLAIN: Handle<StandardMaterial> = uuid_handle!("5d0c8f1e-7a43-4b0e-9c55-6d61717565aa");
/// The first half of the ID of each mesh that is made here.
const MESHES: u64 = 0x6d61_7175_6574_7465;

/// A solid, centred on its entity. Round ones stand along Y, and a `height` is the whole height.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[reflect(Component, Default, Clone, @Doc("A solid, centred on its entity. Give it a `Material`."))]
#[require(Mesh3d, MeshMaterial3d<StandardMaterial>)]
#[type_path = "maquette"]
#[expect(missing_docs, reason = "the fields are lengths of those names")]
pub enum Shape {
    /// A box, with its size.
    Box(Vec3),
    /// A sphere, with its radius.
    Sphere(f32),
    /// A rectangle that faces up, with its size along X and Z.
    Plane(Vec2),
    /// A rectangle that faces along Z, with its size along X and Y.
    Quad(Vec2),
    Capsule {
        radius: f32,
        height: f32,
    },
    Cylinder {
        radius: f32,
        height: f32,
    },
    Cone {
        radius: f32,
        height: f32,
    },
    Torus {
        radius: f32,
        thickness: f32,
    },
}

impl Default for Shape {
    fn default() -> Self {
        Self::Box(Vec3::ONE)
    }
}

/// A length that neither a mesh builder nor the physics engine will choke on.
pub(crate) fn length(written: f32) -> f32 {
    if written.is_nan() { 1.0 } else { written.abs().clamp(1e-5, 1e9) }
}

impl Shape {
    /// Builds the shape's mesh.
    pub fn mesh(self) -> Mesh {
        match self {
            Self::Box(size) => Cuboid::from_size(size.map(length)).into(),
            Self::Sphere(radius) => Sphere::new(length(radius)).mesh().uv(32, 18),
            Self::Plane(size) => Plane3d::new(Vec3::Y, size.map(length) / 2.0).into(),
            Self::Quad(size) => Rectangle::from_size(size.map(length)).into(),
            Self::Capsule { radius, height } => Capsule3d::new(length(radius), straight_part(radius, height)).into(),
            Self::Cylinder { radius, height } => Cylinder::new(length(radius), length(height)).into(),
            Self::Cone { radius, height } => Cone::new(length(radius), length(height)).into(),
            Self::Torus { radius, thickness } => {
                Torus { major_radius: length(radius), minor_radius: length(thickness) / 2.0 }.into()
            }
        }
    }

    /// The handle has an ID and no owner, so that saving takes it for unset, as the entity's file has it.
    fn handle(self) -> Handle<Mesh> {
        let sizes = match self {
            Self::Box(size) => size,
            Self::Sphere(radius) => Vec3::splat(radius),
            Self::Plane(size) | Self::Quad(size) => size.extend(0.0),
            Self::Capsule { radius, height } | Self::Cylinder { radius, height } | Self::Cone { radius, height } => {
                vec3(radius, height, 0.0)
            }
            Self::Torus { radius, thickness } => vec3(radius, thickness, 0.0),
        };
        let mut hasher = DefaultHasher::new();
        (std::mem::discriminant(&self), sizes.to_array().map(f32::to_bits)).hash(&mut hasher);
        Uuid::from_u64_pair(MESHES, hasher.finish()).into()
    }
}

/// Whether a mesh has been made here.
pub(crate) fn is_own_mesh(uuid: Uuid) -> bool {
    uuid.as_u64_pair().0 == MESHES
}

/// The length between a capsule's two caps.
pub(crate) fn straight_part(radius: f32, height: f32) -> f32 {
    (length(height) - 2.0 * length(radius)).max(0.0)
}

pub(crate) fn plugin(app: &mut App) {
    let plain = StandardMaterial::from(Color::srgb(0.8, 0.8, 0.8));
    let mut materials = app.world_mut().resource_mut::<Assets<StandardMaterial>>();
    materials.insert(&PLAIN, plain).expect("a UUID is never stale");
    app.derive_assets(|uuid| AssetId::from(uuid) == PLAIN.id() || is_own_mesh(uuid));
    app.add_observer(|gone: On<Remove<Shape>>, mut meshes: Query<&mut Mesh3d>| {
        if let Ok(mut mesh) = meshes.get_mut(gone.entity)
            && !mesh.0.is_strong()
        {
            *mesh = default();
        }
    });
}

type Material3d = MeshMaterial3d<StandardMaterial>;
type Outdated = Or<(Changed<Shape>, Changed<Material3d>)>;

pub(crate) fn provide_meshes(
    mut changed: Query<(Ref<Shape>, &mut Mesh3d, &mut Material3d), Outdated>,
    all: Query<&Shape, Allow<bevy::ecs::entity_disabling::Disabled>>,
    mut meshes: ResMut<Assets<Mesh>>,
    (mut made, mut kept): (Local<HashSet<AssetId<Mesh>>>, Local<usize>),
) {
    for (shape, mut mesh, mut material) in &mut changed {
        let handle = shape.handle();
        if made.insert(handle.id()) {
            meshes.insert(&handle, shape.mesh()).expect("a UUID is never stale");
        }
        // A mesh that the game has put in its place stays until the shape changes.
        if !mesh.0.is_strong() || (shape.is_changed() && !shape.is_added()) {
            mesh.set_if_neq(Mesh3d(handle));
        }
        if material.0 == Handle::default() {
            material.0 = PLAIN;
        }
    }
    // Unused meshes are looked for each time that their number has doubled, which costs little for each.
    if made.len() > 2 * *kept + 64 {
        let used: HashSet<_> = all.iter().map(|shape| shape.handle().id()).collect();
        for mesh in made.extract_if(|mesh| !used.contains(mesh)) {
            meshes.remove(mesh);
        }
        *kept = made.len();
    }
}
