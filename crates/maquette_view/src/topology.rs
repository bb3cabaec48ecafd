//! Reads the line loops and triangle fans of glTF, which Bevy's loader would refuse the whole file for.

use bevy::{
    asset::{LoadContext, RenderAssetUsages},
    gltf::{
        extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers},
        gltf,
        vertex_attributes::convert_attribute,
    },
    mesh::{Indices, MeshVertexAttribute, PrimitiveTopology},
    platform::collections::HashMap,
    prelude::*,
};

const LINE_LOOP: u32 = 2;
const TRIANGLE_FAN: u32 = 6;

pub(crate) fn plugin(app: &mut App) {
    let Some(handlers) = app.world().get_resource::<GltfExtensionHandlers>() else { return };
    match handlers.0.try_write() {
        Some(mut handlers) => handlers.push(Box::new(LoopsAndFans)),
        None => warn!(
            "line loops and triangle fans will not load, because a glTF file was loading before `ViewPlugin` was added"
        ),
    }
}

struct LoopsAndFans;

impl GltfExtensionHandler for LoopsAndFans {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    async fn on_gltf_primitive(
        &mut self,
        _: &mut LoadContext<'_>,
        _: &gltf::Gltf,
        _: &gltf::Mesh<'_>,
        primitive: &gltf::Primitive<'_>,
        buffers: &[Vec<u8>],
        custom: &HashMap<Box<str>, MeshVertexAttribute>,
        _: bool,
        _: bool,
        made: &mut Option<Mesh>,
    ) {
        let topology = match primitive.mode().as_gl_enum() {
            LINE_LOOP => PrimitiveTopology::LineStrip,
            TRIANGLE_FAN => PrimitiveTopology::TriangleList,
            _ => return,
        };
        let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
        let owned = buffers.to_vec();
        for (name, data) in primitive.attributes() {
            match convert_attribute(name, data, &owned, custom, false) {
                Ok((attribute, values)) => mesh.insert_attribute(attribute, values),
                Err(error) => warn!("{error}"),
            }
        }
        let written = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice)).read_indices();
        let ring: Vec<u32> =
            written.map_or_else(|| (0..mesh.count_vertices() as u32).collect(), |it| it.into_u32().collect());
        let indices = match topology {
            PrimitiveTopology::LineStrip => ring.iter().chain(ring.first()).copied().collect(),
            _ => ring.windows(2).skip(1).flat_map(|edge| [ring[0], edge[0], edge[1]]).collect(),
        };
        *made = Some(mesh.with_inserted_indices(Indices::U32(indices)));
    }
}
