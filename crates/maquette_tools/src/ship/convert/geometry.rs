//! The meshes, skins, clips and materials of a model.

use gltf::{
    Accessor, Glb, Gltf, Semantic,
    accessor::{DataType, Item, Iter},
};
use maquette_core::{AssetKind, Model, Project, Reference, Report, limits};

use super::{AssetData, texture};

/// One primitive of a model. What the file does not have is empty.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the others are glTF's attributes of the same names")]
pub struct Mesh {
    /// The part that it is.
    pub reference: Reference,
    /// The keys of the nodes that show it.
    pub nodes: Vec<String>,
    pub mode: gltf::mesh::Mode,
    pub material: Option<Reference>,
    pub indices: Vec<u32>,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// The joints that bend some meshes.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    /// The keys of the nodes whose meshes it bends.
    pub nodes: Vec<String>,
    /// The keys of its joints.
    pub joints: Vec<String>,
    /// One for each joint, column by column.
    pub inverse_bind_matrices: Vec<[f32; 16]>,
}

/// An animation.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Its length in seconds.
    pub duration: f32,
    /// What it moves.
    pub channels: Vec<Channel>,
}

/// The key frames of one property of one node.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the others are as in glTF")]
pub struct Channel {
    /// The node's key.
    pub node: String,
    pub property: gltf::animation::Property,
    pub interpolation: gltf::animation::Interpolation,
    pub times: Vec<f32>,
    /// The numbers of all frames in a row.
    pub values: Vec<f32>,
}

/// The main settings of a material. [`Model::document`] has the rest.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "they are as in glTF")]
pub struct Material {
    pub colour: [f32; 4],
    pub colour_texture: Option<Reference>,
    pub normal_texture: Option<Reference>,
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
}

/// Decodes a model, or a part of one. The inner error says what is wrong with the file's data.
pub(super) fn read(project: &Project, asset: &Reference) -> Result<Result<AssetData, String>, Report> {
    let model = project.model(asset)?;
    let glb = model.self_contained(project)?;
    Ok(decode_part(&model, asset, &glb))
}

fn decode_part(model: &Model, asset: &Reference, glb: &[u8]) -> Result<AssetData, String> {
    let Glb { json, bin, .. } = Glb::from_slice(glb).map_err(|error| error.to_string())?;
    let document = Gltf::from_slice_without_validation(&json).map_err(|error| error.to_string())?.document;
    Opened { model, asset, document, bin: &bin.unwrap_or_default() }.part()
}

/// Decodes the PNG and JPEG images of a self-contained model, to see that they can be.
pub(crate) fn check_images(glb: &[u8]) -> Result<(), String> {
    let Gltf { document, blob } = Gltf::from_slice_without_validation(glb).map_err(|error| error.to_string())?;
    for image in &document.as_json().images {
        let is_plain = image.mime_type.as_ref().is_some_and(|mime| matches!(&*mime.0, "image/png" | "image/jpeg"));
        if is_plain && let Err(problem) = decode_image(&document, blob.as_deref().unwrap_or_default(), image) {
            return Err(format!("in its image `{}`: {problem}", image.name.as_deref().unwrap_or_default()));
        }
    }
    Ok(())
}

fn decode_image(
    document: &gltf::Document,
    bin: &[u8],
    image: &gltf::json::Image,
) -> Result<image::DynamicImage, String> {
    let view = image.buffer_view.and_then(|view| document.views().nth(view.value()));
    texture::decode(view.and_then(|view| bin.get(view.offset()..)?.get(..view.length())).unwrap_or_default(), "")
}

struct Opened<'a> {
    model: &'a Model,
    asset: &'a Reference,
    /// The model's, with all data in `bin`.
    document: gltf::Document,
    bin: &'a [u8],
}

impl Opened<'_> {
    fn part(&self) -> Result<AssetData, String> {
        let document = &self.document;
        let part = self.asset.part().and_then(|name| self.model.part(name));
        let lacking = || "it lacks that part".to_owned();
        Ok(match part.map_or((AssetKind::Model, 0), |part| (part.kind, part.index)) {
            (AssetKind::Image, index) => {
                AssetData::Image(decode_image(document, self.bin, &document.as_json().images[index])?)
            }
            (AssetKind::Clip, index) => {
                AssetData::Clip(self.clip(document.animations().nth(index).ok_or_else(lacking)?)?)
            }
            (AssetKind::Material, index) => {
                AssetData::Material(self.material(document.materials().nth(index).ok_or_else(lacking)?))
            }
            (AssetKind::Mesh, _) => AssetData::Geometry(self.meshes(|mesh| mesh == self.asset)?, Vec::new()),
            _ => AssetData::Geometry(
                self.meshes(|_| true)?,
                document.skins().map(|it| self.skin(it)).collect::<Result<_, _>>()?,
            ),
        })
    }

    fn named(&self, label: &str) -> Option<Reference> {
        Some(self.asset.with_part(Some(&self.model.part(label)?.name)))
    }

    fn key(&self, node: gltf::Node) -> String {
        self.model.node_keys()[node.index()].clone()
    }

    fn meshes(&self, is_wanted: impl Fn(&Reference) -> bool) -> Result<Vec<Mesh>, String> {
        let mut meshes = Vec::new();
        let mut nodes = vec![Vec::new(); self.document.meshes().len()];
        for node in self.document.nodes() {
            if let Some(mesh) = node.mesh() {
                nodes[mesh.index()].push(self.key(node));
            }
        }
        for mesh in self.document.meshes() {
            for primitive in mesh.primitives() {
                let label = format!("Mesh{}/Primitive{}", mesh.index(), primitive.index());
                if let Some(reference) = self.named(&label)
                    && is_wanted(&reference)
                {
                    meshes.push(self.mesh(reference, nodes[mesh.index()].clone(), &primitive)?);
                }
            }
        }
        Ok(meshes)
    }

    fn mesh(&self, reference: Reference, nodes: Vec<String>, primitive: &gltf::Primitive) -> Result<Mesh, String> {
        Ok(Mesh {
            reference,
            nodes,
            mode: primitive.mode(),
            material: primitive.material().index().and_then(|index| self.named(&format!("Material{index}"))),
            indices: self.numbers(primitive.indices())?.into_iter().map(|index| index as u32).collect(),
            positions: self.vectors(primitive.get(&Semantic::Positions))?,
            normals: self.vectors(primitive.get(&Semantic::Normals))?,
            uvs: self.vectors(primitive.get(&Semantic::TexCoords(0)))?,
            joints: self.joints(primitive)?,
            weights: self.vectors(primitive.get(&Semantic::Weights(0)))?,
        })
    }

    fn joints(&self, primitive: &gltf::Primitive) -> Result<Vec<[u16; 4]>, String> {
        let mut joints = Vec::new();
        for of_vertex in self.vectors(primitive.get(&Semantic::Joints(0)))? {
            joints.push(of_vertex.map(|joint| joint as u16));
        }
        Ok(joints)
    }

    fn skin(&self, skin: gltf::Skin) -> Result<Skin, String> {
        let nodes = self.document.nodes().filter(|node| node.skin().is_some_and(|it| it.index() == skin.index()));
        Ok(Skin {
            nodes: nodes.map(|node| self.key(node)).collect(),
            joints: skin.joints().map(|node| self.key(node)).collect(),
            inverse_bind_matrices: self.vectors(skin.inverse_bind_matrices())?,
        })
    }

    fn clip(&self, clip: gltf::Animation) -> Result<Clip, String> {
        let mut channels = Vec::new();
        let mut duration = 0.0_f32;
        for channel in clip.channels() {
            let target = channel.target();
            let sampler = channel.sampler();
            let times = self.floats(sampler.input())?;
            if let Some(&end) = times.last() {
                duration = duration.max(end);
            }
            channels.push(Channel {
                node: self.key(target.node()),
                property: target.property(),
                interpolation: sampler.interpolation(),
                times,
                values: self.floats(sampler.output())?,
            });
        }
        Ok(Clip { duration, channels })
    }

    fn material(&self, material: gltf::Material) -> Material {
        let named = |texture: gltf::Texture| {
            let image = self.document.as_json().textures[texture.index()].source.value();
            let part = self.model.parts().iter().find(|part| (part.kind, part.index) == (AssetKind::Image, image))?;
            self.named(&part.name)
        };
        let surface = material.pbr_metallic_roughness();
        Material {
            colour: surface.base_color_factor(),
            colour_texture: surface.base_color_texture().and_then(|it| named(it.texture())),
            normal_texture: material.normal_texture().and_then(|it| named(it.texture())),
            emissive: material.emissive_factor(),
            metallic: surface.metallic_factor(),
            roughness: surface.roughness_factor(),
        }
    }

    fn floats(&self, accessor: Accessor) -> Result<Vec<f32>, String> {
        Ok(self.numbers(Some(accessor))?.into_iter().map(|number| number as f32).collect())
    }

    fn vectors<const N: usize>(&self, accessor: Option<Accessor>) -> Result<Vec<[f32; N]>, String> {
        if accessor.as_ref().is_some_and(|accessor| accessor.dimensions().multiplicity() != N) {
            return Err("an accessor has the wrong shape for its use".into());
        }
        Ok(self.numbers(accessor)?.as_chunks().0.iter().map(|vector| vector.map(|it| it as f32)).collect())
    }

    /// All of an accessor's numbers in a row, whatever their type.
    fn numbers(&self, accessor: Option<Accessor>) -> Result<Vec<f64>, String> {
        let Some(accessor) = accessor.filter(|accessor| accessor.count() > 0) else { return Ok(Vec::new()) };
        // The `gltf` crate checks none of this, and would panic.
        let is_sound = (accessor.count() as u64).saturating_mul(accessor.size() as u64) <= limits::FILE_BYTES
            && accessor.offset() <= self.bin.len()
            && accessor.view().and_then(|view| view.stride()).is_none_or(|stride| stride >= accessor.size())
            && accessor.sparse().is_none_or(|sparse| (1..=accessor.count()).contains(&sparse.count()));
        let misfit = || format!("its accessor {} does not fit its buffer", accessor.index());
        if !is_sound {
            return Err(misfit());
        }
        let numbers = match accessor.data_type() {
            DataType::I8 => self.typed::<i8>(&accessor, i8::MAX.into()),
            DataType::U8 => self.typed::<u8>(&accessor, u8::MAX.into()),
            DataType::I16 => self.typed::<i16>(&accessor, i16::MAX.into()),
            DataType::U16 => self.typed::<u16>(&accessor, u16::MAX.into()),
            DataType::U32 => self.typed::<u32>(&accessor, 1.0),
            DataType::F32 => self.typed::<f32>(&accessor, 1.0),
        };
        numbers.ok_or_else(misfit)
    }

    fn typed<T: Item + Copy + Into<f64>>(&self, accessor: &Accessor, greatest: f64) -> Option<Vec<f64>> {
        let bin = |_: gltf::Buffer| Some(self.bin);
        let accessor = accessor.clone();
        let unit = if accessor.normalized() { greatest } else { 1.0 };
        let all: Vec<T> = match accessor.dimensions().multiplicity() {
            1 => Iter::<T>::new(accessor, bin)?.collect(),
            2 => Iter::<[T; 2]>::new(accessor, bin)?.flatten().collect(),
            3 => Iter::<[T; 3]>::new(accessor, bin)?.flatten().collect(),
            4 => Iter::<[T; 4]>::new(accessor, bin)?.flatten().collect(),
            16 => Iter::<[[T; 4]; 4]>::new(accessor, bin)?.flatten().flatten().collect(),
            _ => return None,
        };
        Some(all.into_iter().map(|number| number.into() / unit).collect())
    }
}
