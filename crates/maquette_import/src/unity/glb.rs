//! Writes the meshes of an FBX or OBJ file as glTF.

use std::collections::HashMap;

use glam::Vec3;
use serde_json::{Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

/// Unity mirrors a model's X axis, and the import then mirrors Z: half a turn about Y.
pub(super) fn turned(vector: ufbx::Vec3) -> Vec3 {
    let turned = glam::dvec3(-vector.x, vector.y, -vector.z).as_vec3();
    if turned.is_finite() { turned } else { Vec3::ZERO }
}

#[derive(Default)]
pub(super) struct Glb {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    pub meshes: Vec<Value>,
    pub nodes: Vec<Value>,
    pub materials: Vec<Value>,
}

impl Glb {
    fn accessor(&mut self, words: impl Iterator<Item = u32>, (kind, width): (&str, usize), component: u32) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(words.flat_map(u32::to_le_bytes));
        let (length, number) = (self.bytes.len() - start, self.views.len());
        self.views.push(json!({ "buffer": 0, "byteOffset": start, "byteLength": length }));
        self.accessors.push(
            json!({ "bufferView": number, "componentType": component, "type": kind, "count": length / 4 / width }),
        );
        number
    }

    /// Those faces of a mesh that have one material.
    pub fn primitive(&mut self, mesh: &ufbx::Mesh, part: &ufbx::MeshPart, scale: f32) -> Value {
        let (mut numbers, mut vertices, mut indices) = (HashMap::<[u32; 8], u32>::new(), Vec::new(), Vec::new());
        let (mut min, mut max) = (Vec3::MAX, Vec3::MIN);
        let mut corners = vec![0; mesh.max_face_triangles * 3];
        for face in part.face_indices.iter().map(|&face| mesh.faces[face as usize]).filter(|face| face.num_indices > 2)
        {
            let triangles = mesh.triangulate_face(&mut corners, face) as usize;
            for corner in corners[..triangles * 3].iter().map(|&corner| corner as usize) {
                let position = turned(mesh.vertex_position[corner]) * scale;
                let normal = turned(mesh.vertex_normal[corner]).normalize_or(Vec3::Y);
                let uv = if mesh.vertex_uv.exists { mesh.vertex_uv[corner] } else { ufbx::Vec2::default() };
                (min, max) = (min.min(position), max.max(position));
                let [(x, y, z), (nx, ny, nz)] = [position, normal].map(Into::into);
                let vertex = [x, y, z, nx, ny, nz, uv.x as f32, 1.0 - uv.y as f32].map(f32::to_bits);
                indices.push(*numbers.entry(vertex).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                }));
            }
        }
        let mut attribute = |start: usize, kind: (&str, usize)| {
            self.accessor(vertices.iter().flat_map(|vertex| &vertex[start..start + kind.1]).copied(), kind, FLOAT)
        };
        let (positions, normals, uvs) =
            (attribute(0, ("VEC3", 3)), attribute(3, ("VEC3", 3)), attribute(6, ("VEC2", 2)));
        self.accessors[positions]["min"] = json!(min.to_array());
        self.accessors[positions]["max"] = json!(max.to_array());
        let indices = self.accessor(indices.into_iter(), ("SCALAR", 1), UNSIGNED_INT);
        json!({ "attributes": { "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs }, "indices": indices })
    }

    /// The first node is the scene's root.
    pub fn finish(self) -> Result<Vec<u8>, String> {
        let mut json = json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [0] }] });
        let buffers = (!self.bytes.is_empty()).then(|| json!({ "byteLength": self.bytes.len() })).into_iter().collect();
        let lists = [self.nodes, self.meshes, self.materials, self.accessors, self.views, buffers];
        let names = ["nodes", "meshes", "materials", "accessors", "bufferViews", "buffers"];
        names.into_iter().zip(lists).filter(|it| !it.1.is_empty()).for_each(|(name, list)| json[name] = list.into());
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let bin = (!self.bytes.is_empty()).then(|| self.bytes.into());
        gltf::Glb { header, json: json.to_string().into_bytes().into(), bin }
            .to_vec()
            .map_err(|error| error.to_string())
    }
}
