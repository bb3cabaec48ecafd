//! FBX and OBJ files. Each gives a glTF file of its meshes, and the prefab that Unity would have made of it.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use glam::{Quat, Vec3};
use gltf::json::{
    Index, Material, Mesh, Node,
    material::{PbrBaseColorFactor, PbrMetallicRoughness, StrengthFactor},
    scene::UnitQuaternion,
};
use maquette_core::{DATA_EXTENSION, SCENE_EXTENSION};
use serde_json::json;

use super::{
    expand::Blueprint,
    field::{Field, Id},
    glb::{Glb, to_bevy_axes},
    imports::{Imports, Part},
    index::{Asset, Kind},
    material, sheet,
    yaml::{self, Document},
};
use crate::{
    output::{File, Output},
    picture, source,
    tally::Fate,
};

const ROOT: &str = "//RootNode";
/// The IDs of the root GameObject and its transform, in the three ways that Unity has numbered a model's objects.
pub(super) const ROOT_IDS: [[Id; 2]; 3] =
    [[919132149155446097, -8679921383154817045], [-927199367670048503, -4216859302048453862], [100_000, 400_000]];

pub(super) fn is_root(id: Id) -> bool {
    id == super::PREFAB_ASSET || ROOT_IDS.as_flattened().contains(&id)
}

pub(super) struct Model {
    pub prefab: Blueprint,
    pub parts: Vec<(Id, Part)>,
}

struct Converter<'a> {
    asset: &'a Asset,
    settings: &'a Field,
    imports: &'a Imports,
    output: &'a mut Output,
    /// What the names of the new files start with.
    prefix: &'a str,
    scale: f32,
    glb: Glb,
    model: Model,
    /// The IDs that the `.meta` file lists, by class number and name.
    listed: HashMap<(Id, String), Vec<Id>>,
    hashed: HashSet<Id>,
    /// The ID and the glTF index of each converted mesh, by its element's number.
    meshes: HashMap<u32, (Id, Index<Mesh>)>,
    /// The pointer and the glTF index of each converted material, by its element's number.
    materials: HashMap<u32, (Field, Index<Material>)>,
}

pub(super) fn convert(folder: &Path, asset: &Asset, imports: &Imports, output: &mut Output) -> Result<Model, String> {
    let is_obj = asset.extension().eq_ignore_ascii_case(".obj");
    if !is_obj && !asset.extension().eq_ignore_ascii_case(".fbx") {
        return Err("only FBX and OBJ files can be read, so export it as FBX".into());
    }
    let bytes = source::bytes(folder, &asset.source).map_err(|_| "it cannot be opened")?;
    if yaml::is_lfs_pointer(&bytes) {
        return Err(yaml::LFS_HINT.into());
    }
    let library = if is_obj { material_library(folder, asset, &bytes) } else { None };
    let options = ufbx::LoadOpts {
        file_format: if is_obj { ufbx::FileFormat::Obj } else { ufbx::FileFormat::Fbx },
        obj_mtl_data: library.map_or(ufbx::BlobOpt::Unset, ufbx::BlobOpt::Owned),
        generate_missing_normals: true,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        space_conversion: ufbx::SpaceConversion::AdjustTransforms,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        pivot_handling: ufbx::PivotHandling::AdjustToRotationPivot,
        inherit_mode_handling: ufbx::InheritModeHandling::CompensateNoFallback,
        node_depth_limit: 256,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&bytes, options).map_err(|error| error.description.to_string())?;
    let settings = &asset.settings(folder, output);
    let uses_units = !is_obj && settings["meshes"]["useFileScale"].flag_or(true);
    let unit = if uses_units { scene.settings.unit_meters as f32 } else { 1.0 };
    let mut listed = HashMap::<_, Vec<Id>>::new();
    for (id, name) in sheet::named_parts(settings) {
        listed.entry((id / 100_000, name.into())).or_default().push(id);
    }
    let mut converter = Converter {
        asset,
        settings,
        imports,
        output,
        prefix: imports.references[&asset.guid].strip_suffix(SCENE_EXTENSION).unwrap_or_default(),
        scale: unit * settings["meshes"]["globalScale"].number().filter(|it| it.is_normal()).unwrap_or(1.0),
        glb: Glb::default(),
        model: Model { prefab: Blueprint::default(), parts: Vec::new() },
        listed,
        hashed: HashSet::new(),
        meshes: HashMap::new(),
        materials: HashMap::new(),
    };
    // A lone top node becomes the root itself.
    let is_lone =
        !is_obj && scene.root_node.children.len() == 1 && !settings["meshes"]["preserveHierarchy"].flag_or(false);
    converter.node(if is_lone { &scene.root_node.children[0] } else { &scene.root_node }, "", None);
    let Converter { glb, model, prefix, output, .. } = converter;
    output.files.push(File::made(format!("{prefix}.glb"), glb.finish()?));
    let clips = scene.anim_stacks.iter().filter(|clip| clip.layers.iter().any(|layer| !layer.anim_props.is_empty()));
    let dropped = [
        ("clips in models", clips.count()),
        ("skins and blend shapes", scene.skin_deformers.len() + scene.blend_deformers.len()),
        ("cameras and lights in models", scene.cameras.len() + scene.lights.len()),
    ];
    for what in dropped.into_iter().flat_map(|(what, count)| std::iter::repeat_n(what, count)) {
        output.tally.add(Fate::LeftOut, what, "only nodes, meshes and materials are converted; a glTF export has all");
    }
    Ok(model)
}

/// The `.mtl` file beside an OBJ file. No other folder is looked into, whatever the file says.
fn material_library(folder: &Path, asset: &Asset, obj: &[u8]) -> Option<Vec<u8>> {
    let line = obj.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"mtllib "))?;
    let beside = &asset.source[..asset.source.rfind('/').map_or(0, |end| end + 1)];
    source::bytes(folder, &format!("{beside}{}", file_name(std::str::from_utf8(line).ok()?.trim()))).ok()
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn sanitize(name: &str) -> String {
    name.chars().take(60).map(|it| if it.is_alphanumeric() || "-_ ".contains(it) { it } else { '_' }).collect()
}

impl<'a> Converter<'a> {
    /// Makes an object's ID as Unity does: by hashing its class and its path, with a number that counts repeats.
    fn hash(&mut self, class: &str, path: &str) -> Id {
        let mut ids =
            (0..).map(|repeat| xxhash_rust::xxh64::xxh64(format!("Type:{class}->{path}{repeat}").as_bytes(), 0) as Id);
        ids.find(|id| self.hashed.insert(*id)).unwrap_or_default()
    }

    fn listed_id(&mut self, class_number: Id, name: &str) -> Option<Id> {
        let ids = self.listed.get_mut(&(class_number, name.to_owned()))?;
        (!ids.is_empty()).then(|| ids.remove(0))
    }

    /// Adds an object under each ID that it may have.
    fn add(&mut self, (class, number): (&str, Id), (path, name): (&str, &str), fields: Field) -> Id {
        let suffix = if class == "GameObject" { String::new() } else { format!("/{class}") };
        let id = self.hash(class, &format!("{ROOT}/root{path}{suffix}"));
        let older = [Some(self.hash(class, &format!("{ROOT}{path}{suffix}"))), self.listed_id(number, name)];
        self.model.prefab.aliases.extend(older.into_iter().flatten().map(|alias| (alias, id)));
        self.model.prefab.documents.push(Document::new(id, class, fields));
        id
    }

    /// Converts a node and all below it. `parent` is the transform above, with the node's place among its siblings.
    fn node(&mut self, node: &ufbx::Node, path: &str, parent: Option<(Id, usize)>) -> Index<Node> {
        let place = (path, if parent.is_some() { file_name(path) } else { ROOT });
        let name = if parent.is_some() { place.1 } else { self.asset.stem() };
        let object = self.add(("GameObject", 1), place, Field::map([("m_Name", Field::scalar(name))]));
        let owner = || ("m_GameObject", Field::Local(object));

        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let translation = to_bevy_axes(translation) * self.scale;
        let scale = to_bevy_axes(scale) * Vec3::new(-1.0, 1.0, -1.0);
        let axis = to_bevy_axes(ufbx::Vec3 { x: rotation.x, y: rotation.y, z: rotation.z });
        let rotation = Quat::from_vec4(axis.extend(rotation.w as f32).normalize_or(glam::Vec4::W));
        let fields = Field::map([
            owner(),
            ("m_LocalPosition", Field::vector_of(&[translation.x, translation.y, -translation.z])),
            ("m_LocalRotation", Field::vector_of(&[-rotation.x, -rotation.y, rotation.z, rotation.w])),
            ("m_LocalScale", Field::vector_of(&scale.to_array())),
            ("m_Father", parent.map_or(Field::Null, |parent| Field::Local(parent.0))),
            ("m_RootOrder", Field::scalar(parent.map_or(0, |parent| parent.1))),
        ]);
        let transform = self.add(("Transform", 4), place, fields);
        if parent.is_none() {
            self.model
                .prefab
                .aliases
                .extend(ROOT_IDS[..2].iter().flat_map(|ids| [(ids[0], object), (ids[1], transform)]));
        }
        let index = self.glb.root.push(Node {
            name: Some(name.into()),
            translation: Some(translation.into()),
            rotation: Some(UnitQuaternion(rotation.into())),
            scale: Some(scale.into()),
            ..Node::default()
        });

        if let Some(mesh) = node.mesh.as_ref().filter(|mesh| mesh.num_triangles > 0) {
            let used = mesh.material_part_usage_order.iter().map(|&part| &mesh.material_parts[part as usize]);
            let parts: Vec<_> = used.filter(|part| part.num_triangles > 0).collect();
            let materials: Vec<_> =
                parts.iter().map(|part| node.materials.get(part.index as usize).map(|it| self.material(it))).collect();
            let own_name = if node.element.name.is_empty() { name } else { &node.element.name };
            let (id, mesh_index) =
                self.mesh(mesh, own_name, parts.into_iter().zip(materials.iter().map(|it| Some(it.as_ref()?.1))));
            self.glb.root.nodes[index.value()].mesh = Some(mesh_index);
            let mesh_field = || ("m_Mesh", Field::Asset(self.asset.guid, id));
            let pointers = materials.into_iter().map(|material| material.map_or(Field::Null, |(pointer, _)| pointer));
            let materials = ("m_Materials", Field::List(pointers.collect()));
            let is_enabled = ("m_Enabled", Field::scalar(u8::from(node.visible)));
            let filter = Field::map([owner(), mesh_field()]);
            let skinned = Field::map([owner(), is_enabled, materials, mesh_field()]);
            if mesh.skin_deformers.is_empty() && mesh.blend_deformers.is_empty() {
                self.add(("MeshFilter", 33), place, filter.clone());
                self.add(("MeshRenderer", 23), place, skinned);
            } else {
                self.add(("SkinnedMeshRenderer", 137), place, skinned);
            }
            if self.settings["meshes"]["addColliders"].flag_or(false) {
                self.add(("MeshCollider", 64), place, filter);
            }
        }
        let mut names = HashSet::new();
        for (number, child) in node.children.iter().enumerate() {
            let own = Some(child.element.name.replace(['/', '\\'], "_"))
                .filter(|it| !it.is_empty())
                .unwrap_or("default".into());
            let mut candidates = [own.clone()].into_iter().chain((1..).map(|repeat| format!("{own} {repeat}")));
            let name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
            let child = self.node(child, &format!("{path}/{name}"), Some((transform, number)));
            self.glb.root.nodes[index.value()].children.get_or_insert_default().push(child);
        }
        index
    }

    /// Unity names a mesh after the first node that has it. Each part comes with its material's index.
    fn mesh<'m>(
        &mut self,
        mesh: &ufbx::Mesh,
        name: &str,
        parts: impl Iterator<Item = (&'m ufbx::MeshPart, Option<Index<Material>>)>,
    ) -> (Id, Index<Mesh>) {
        if let Some(known) = self.meshes.get(&mesh.element.element_id) {
            return *known;
        }
        let primitives: Vec<_> =
            parts.map(|(part, material)| self.glb.primitive(mesh, part, material, self.scale)).collect();
        let own = self.distinct("Mesh", name);
        let first = format!("{}.glb#Mesh/{own}", self.prefix);
        let slots = (0..primitives.len()).map(|slot| if slot == 0 { first.clone() } else { format!("{first}/{slot}") });
        let id = self.add_part(("Mesh", 43), name, Part::Mesh(slots.collect()));
        let index = self.glb.root.push(Mesh {
            name: Some(own),
            primitives,
            weights: None,
            extensions: None,
            extras: Default::default(),
        });
        *self.meshes.entry(mesh.element.element_id).or_insert((id, index))
    }

    /// A name that suits a file and a reference, and that no other of its class has.
    fn distinct(&mut self, class: &str, name: &str) -> String {
        let name = if name.is_empty() { class.into() } else { sanitize(name) };
        let hash = |name: &str| xxhash_rust::xxh3::xxh3_64(format!("{class} {}", name.to_lowercase()).as_bytes()) as Id;
        crate::draft::first_free(&name, |name| self.hashed.insert(hash(name)))
    }

    fn add_part(&mut self, (class, number): (&str, Id), name: &str, part: Part) -> Id {
        let id = self.hash(class, name);
        let ids = [Some(id), self.listed_id(number, name)];
        self.model.parts.extend(ids.into_iter().flatten().map(|id| (id, part.clone())));
        id
    }

    /// Of the assets with such a name, the one whose path is most like the model's.
    fn nearest(&self, kind: Kind, stem: &str) -> Option<&'a Asset> {
        let named = self.imports.assets.values().filter(|it| it.kind == kind && it.stem().eq_ignore_ascii_case(stem));
        let likeness =
            |other: &&Asset| other.path.bytes().zip(self.asset.path.bytes()).take_while(|(a, b)| a == b).count();
        named.filter(|it| self.imports.references.contains_key(&it.guid)).max_by_key(likeness)
    }

    /// The project's material that stands for one of the model's, or else a new one. Also its index in the glTF file.
    fn material(&mut self, own: &ufbx::Material) -> (Field, Index<Material>) {
        if let Some(known) = self.materials.get(&own.element.element_id) {
            return known.clone();
        }
        let name = &*own.element.name;
        let base = &own.pbr.base_color;
        let texture = base.texture.as_ref().or(own.fbx.diffuse_color.texture.as_ref());
        let texture_stem =
            texture.map(|it| file_name(&it.filename)).map(|it| it.rsplit_once('.').map_or(it, |it| it.0));
        let is_plain = base.has_value && texture.is_none();
        let colour = if is_plain {
            glam::dvec3(base.value_vec4.x, base.value_vec4.y, base.value_vec4.z).as_vec3()
        } else {
            Vec3::ONE
        };
        let colour = colour.max(Vec3::ZERO).min(Vec3::ONE);
        let index = self.glb.root.push(Material {
            name: Some(name.into()),
            pbr_metallic_roughness: PbrMetallicRoughness {
                base_color_factor: PbrBaseColorFactor(colour.powf(2.2).extend(1.0).into()),
                metallic_factor: StrengthFactor(0.0),
                ..Default::default()
            },
            ..Material::default()
        });

        let mut remapped = self.settings["externalObjects"].items().iter();
        let remapped =
            remapped.find(|it| it["first"]["name"].text() == name && it["first"]["type"].text().ends_with("Material"));
        // Before 2017.2, Unity wrote a model's materials to files, and found them again by name.
        let is_by_name = self.settings["materials"].members().len() > 1
            && !self.settings["materials"]["materialLocation"].flag_or(false);
        let mut by_name = None;
        if is_by_name {
            let with_model = format!("{}-{name}", self.asset.stem());
            let names = [texture_stem, Some(with_model.as_str()), Some(name)];
            by_name = names.into_iter().flatten().find_map(|name| self.nearest(Kind::Material, name));
        }
        let pointer = remapped.map(|it| it["second"].clone()).or(by_name.map(|it| Field::Asset(it.guid, 0)));
        let pointer = pointer.filter(|it| self.imports.material(it).is_some()).unwrap_or_else(|| {
            let own = self.distinct("Material", name);
            let prefix = format!("{}.{own}", self.prefix);
            let mut value = json!({ "base_color": material::colour(colour.extend(1.0)), "perceptual_roughness": 0.7 });
            let beside = texture_stem
                .and_then(|stem| self.nearest(Kind::Image, stem))
                .map(|it| self.imports.references[&it.guid].clone());
            let inside = || {
                let picture = picture::convert(&texture?.content, &texture?.filename, &format!("{prefix}.png")).ok()?;
                self.output.files.push(picture.file);
                Some(format!("{prefix}.png"))
            };
            match beside.or_else(inside) {
                Some(image) => value["base_color_texture"] = image.into(),
                None if texture.is_some() => {
                    self.output.tally.add(Fate::LeftOut, "textures of models", "they are not among the files")
                }
                None => {}
            }
            let reference = format!("{prefix}{DATA_EXTENSION}");
            self.output.files.push(File::made(&reference, material::file(value)));
            Field::Asset(self.asset.guid, self.add_part(("Material", 21), name, Part::Material(reference)))
        });
        self.materials.entry(own.element.element_id).or_insert((pointer, index)).clone()
    }
}
