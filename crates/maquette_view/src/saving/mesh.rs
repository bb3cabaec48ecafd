//! A mesh that code has made, in a form that a save can hold.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues as Values},
    prelude::*,
};

const TOPOLOGIES: [(&str, PrimitiveTopology); 5] = [
    ("triangles", PrimitiveTopology::TriangleList),
    ("triangle strip", PrimitiveTopology::TriangleStrip),
    ("lines", PrimitiveTopology::LineList),
    ("line strip", PrimitiveTopology::LineStrip),
    ("points", PrimitiveTopology::PointList),
];

/// An attribute that the mesh lacks is empty.
#[derive(Reflect, Default)]
#[reflect(Default)]
#[type_path = "maquette"]
pub(super) struct SavedMesh {
    topology: String,
    indices: Option<Vec<u32>>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    second_uvs: Vec<[f32; 2]>,
    tangents: Vec<[f32; 4]>,
    colors: Vec<[f32; 4]>,
    joint_weights: Vec<[f32; 4]>,
    joints: Vec<[u16; 4]>,
}

impl SavedMesh {
    /// `None` if only the GPU has the mesh, or if it has morph targets or attributes of the game's own.
    pub fn of(mesh: &Mesh) -> Option<Self> {
        let (topology, _) = TOPOLOGIES.into_iter().find(|(_, it)| *it == mesh.primitive_topology())?;
        let indices = mesh.try_indices_option().ok()?.map(|all| all.iter().map(|index| index as u32).collect());
        let mut saved = Self { topology: topology.into(), indices, ..default() };
        for (attribute, values) in mesh.try_attributes().ok()? {
            match values.clone() {
                Values::Float32x3(all) if *attribute == Mesh::ATTRIBUTE_POSITION => saved.positions = all,
                Values::Float32x3(all) if *attribute == Mesh::ATTRIBUTE_NORMAL => saved.normals = all,
                Values::Float32x2(all) if *attribute == Mesh::ATTRIBUTE_UV_0 => saved.uvs = all,
                Values::Float32x2(all) if *attribute == Mesh::ATTRIBUTE_UV_1 => saved.second_uvs = all,
                Values::Float32x4(all) if *attribute == Mesh::ATTRIBUTE_TANGENT => saved.tangents = all,
                Values::Float32x4(all) if *attribute == Mesh::ATTRIBUTE_COLOR => saved.colors = all,
                Values::Float32x4(all) if *attribute == Mesh::ATTRIBUTE_JOINT_WEIGHT => saved.joint_weights = all,
                Values::Uint16x4(all) if *attribute == Mesh::ATTRIBUTE_JOINT_INDEX => saved.joints = all,
                _ => return None,
            }
        }
        (!mesh.try_has_morph_targets().ok()?).then_some(saved)
    }

    pub fn into_mesh(self) -> Option<Mesh> {
        let (_, topology) = TOPOLOGIES.into_iter().find(|(name, _)| *name == self.topology)?;
        let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
        let attributes = [
            (Mesh::ATTRIBUTE_NORMAL, Values::Float32x3(self.normals)),
            (Mesh::ATTRIBUTE_UV_0, Values::Float32x2(self.uvs)),
            (Mesh::ATTRIBUTE_UV_1, Values::Float32x2(self.second_uvs)),
            (Mesh::ATTRIBUTE_TANGENT, Values::Float32x4(self.tangents)),
            (Mesh::ATTRIBUTE_COLOR, Values::Float32x4(self.colors)),
            (Mesh::ATTRIBUTE_JOINT_WEIGHT, Values::Float32x4(self.joint_weights)),
            (Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(self.joints)),
        ];
        mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, self.positions);
        for (attribute, values) in attributes.into_iter().filter(|(_, values)| !values.is_empty()) {
            mesh.insert_attribute(attribute, values);
        }
        if let Some(indices) = self.indices {
            mesh.insert_indices(Indices::U32(indices));
        }
        Some(mesh)
    }
}
