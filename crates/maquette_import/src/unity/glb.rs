//! Writes the meshes of an FBX or OBJ file as glTF.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;
use gltf::json::{
    self, Accessor, Index, Root,
    accessor::{ComponentType, GenericComponentType, Type},
    buffer::View,
    mesh::{Mode, Primitive, Semantic},
    validation::Checked::Valid,
};

/// Unity mirrors a model's X axis, and the import then mirrors Z: half a turn about Y.
pub(super) fn to_bevy_axes(vector: ufbx::Vec3) -> Vec3 {
    let turned = glam::dvec3(-vector.x, vector.y, -vector.z).as_vec3();
    if turned.is_finite() { turned } else { Vec3::ZERO }
}

/// A GLB file that is being built. Its first node is the scene's root.
#[derive(Default)]
pub(super) struct Glb {
    pub root: Root,
    buffer: Vec<u8>,
}

impl Glb {
    /// Appends numbers of four bytes each to the buffer.
    fn accessor(&mut self, words: impl Iterator<Item = u32>, ty: Type, component: ComponentType) -> Index<Accessor> {
        let start = self.buffer.len();
        self.buffer.extend(words.flat_map(u32::to_le_bytes));
        let length = self.buffer.len() - start;
        let view = self.root.push(View {
            buffer: Index::new(0),
            byte_offset: Some(start.into()),
            byte_length: length.into(),
            byte_stride: None,
            target: None,
            name: None,
            extensions: None,
            extras: Default::default(),
        });
        self.root.push(Accessor {
            buffer_view: Some(view),
            count: (length / component.size() / ty.multiplicity()).into(),
            component_type: Valid(GenericComponentType(component)),
            type_: Valid(ty),
            byte_offset: None,
            min: None,
            max: None,
            normalized: false,
            sparse: None,
            name: None,
            extensions: None,
            extras: Default::default(),
        })
    }

    /// Adds those faces of a mesh that have one material.
    pub fn primitive(
        &mut self,
        mesh: &ufbx::Mesh,
        part: &ufbx::MeshPart,
        material: Option<Index<json::Material>>,
        scale: f32,
    ) -> Primitive {
        // A vertex is the bits of its position, normal and UV, so that equal ones can be found and shared.
        let mut vertices: Vec<[u32; 8]> = Vec::new();
        let mut index_of = HashMap::new();
        let mut indices = Vec::new();
        let mut min = Vec3::MAX;
        let mut max = Vec3::MIN;
        let mut corners = vec![0; mesh.max_face_triangles * 3];
        for face in part.face_indices.iter().map(|&face| mesh.faces[face as usize]) {
            if face.num_indices < 3 {
                continue;
            }
            let triangles = mesh.triangulate_face(&mut corners, face) as usize;
            for corner in corners[..triangles * 3].iter().map(|&corner| corner as usize) {
                let position = to_bevy_axes(mesh.vertex_position[corner]) * scale;
                let normal = to_bevy_axes(mesh.vertex_normal[corner]).normalize_or(Vec3::Y);
                let uv = if mesh.vertex_uv.exists { mesh.vertex_uv[corner] } else { ufbx::Vec2::default() };
                min = min.min(position);
                max = max.max(position);
                let vertex =
                    [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x as f32, 1.0 - uv.y as f32]
                        .map(f32::to_bits);
                indices.push(*index_of.entry(vertex).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                }));
            }
        }
        let mut attributes = BTreeMap::new();
        for (semantic, ty, range) in [
            (Semantic::Positions, Type::Vec3, 0..3),
            (Semantic::Normals, Type::Vec3, 3..6),
            (Semantic::TexCoords(0), Type::Vec2, 6..8),
        ] {
            let words = vertices.iter().flat_map(|vertex| &vertex[range.clone()]).copied();
            attributes.insert(Valid(semantic), self.accessor(words, ty, ComponentType::F32));
        }
        let positions = &mut self.root.accessors[attributes[&Valid(Semantic::Positions)].value()];
        positions.min = Some(min.to_array().into());
        positions.max = Some(max.to_array().into());
        Primitive {
            attributes,
            indices: Some(self.accessor(indices.into_iter(), Type::Scalar, ComponentType::U32)),
            material,
            mode: Valid(Mode::Triangles),
            targets: None,
            extensions: None,
            extras: Default::default(),
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, String> {
        let Self { mut root, buffer } = self;
        let scene =
            json::Scene { nodes: vec![Index::new(0)], name: None, extensions: None, extras: Default::default() };
        root.scene = Some(root.push(scene));
        if !buffer.is_empty() {
            root.push(json::Buffer {
                byte_length: buffer.len().into(),
                uri: None,
                name: None,
                extensions: None,
                extras: Default::default(),
            });
        }
        let file = gltf::Glb {
            header: gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 },
            json: root.to_vec().map_err(|error| error.to_string())?.into(),
            bin: (!buffer.is_empty()).then(|| buffer.into()),
        };
        file.to_vec().map_err(|error| error.to_string())
    }
}
