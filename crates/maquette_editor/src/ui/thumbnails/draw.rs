//! Draws an image, a model or a prefab small, without the renderer, so that the world holds nothing but the open scene.

use std::collections::HashMap;

use bevy::prelude::*;
use image::{Rgba, RgbaImage};
use maquette::{Reference, Scene};
use maquette_core::{AssetKind, Library, Row, document::value_of, schema::Colour};
use maquette_tools::{load_asset, ship::AssetData};
use serde_json::Value;

const SIZE: u32 = 120;
const MOST_ENTITIES: usize = 2000;

/// Gives `None` for an asset that has no picture or cannot be read. Its tile then shows an icon.
pub(super) fn thumbnail_of(library: &Library, asset: &Reference) -> Option<RgbaImage> {
    let image = |reference: &str| match load_asset(library.project(), reference).ok()? {
        AssetData::Image(image) => Some(image.thumbnail(SIZE, SIZE).into_rgba8()),
        _ => None,
    };
    let path = library.project().path_of(asset).ok()?;
    let is_small = || library.project().read(&path).is_ok_and(|bytes| bytes.len() < 500 * MOST_ENTITIES);
    match asset.kind()? {
        AssetKind::Image => image(asset.as_str()),
        kind if kind.is_scene_only() && !is_small() => None,
        kind if kind.can_be_instanced() => {
            let scene = library
                .compose_lenient(&asset.with_part(None), None)
                .scene
                .filter(|it| it.entity_count() <= MOST_ENTITIES)?;
            let sprite =
                || scene.walk().find_map(|(row, _)| image(component(&scene, row, "Sprite")?["image"].as_str()?));
            draw(&faces(library, &scene)).or_else(sprite)
        }
        _ => None,
    }
}

fn component(scene: &Scene, row: Row, name: &str) -> Option<Value> {
    let definition = scene.schema().find(name)?;
    Some(scene.to_json(row, definition, &scene.whole(row, definition)?))
}

fn global_transform(scene: &Scene, row: Row) -> GlobalTransform {
    maquette_tools::internal::scene_space(scene, row).as_affine3a().into()
}

/// A triangle, with its colour in sRGB.
type Face = ([Vec3; 3], Vec3);

/// The triangles of a scene's shapes and models.
fn faces(library: &Library, scene: &Scene) -> Vec<Face> {
    let mut all = Vec::new();
    let mut models = HashMap::new();
    for (row, _) in scene.walk() {
        if let Some(mesh) = shape_triangles(scene, row) {
            let colour = component(scene, row, "Material").and_then(|material| colour_of(library, material));
            let transform = global_transform(scene, row);
            let colour = colour.unwrap_or(Vec3::splat(0.8));
            all.extend(
                mesh.into_iter()
                    .map(|triangle| (triangle.vertices.map(|corner| transform.transform_point(corner)), colour)),
            );
        }
        let Some(Value::String(model)) = component(scene, row, "Model") else { continue };
        for (nodes, faces) in models.entry(model.clone()).or_insert_with(|| meshes_of(library, &model)) {
            for transform in
                nodes.iter().filter_map(|key| scene.find(row, key)).map(|node| global_transform(scene, node))
            {
                all.extend(
                    faces
                        .iter()
                        .map(|(corners, colour)| (corners.map(|corner| transform.transform_point(corner)), *colour)),
                );
            }
        }
    }
    all
}

fn shape_triangles(scene: &Scene, row: Row) -> Option<Vec<Triangle3d>> {
    let shape: maquette_view::Shape = serde_json::from_value(component(scene, row, "Shape")?).ok()?;
    Some(shape.mesh().triangles().ok()?.collect())
}

/// The mean colour of a material, which is inline or in a file.
fn colour_of(library: &Library, mut material: Value) -> Option<Vec3> {
    let load = |reference: &Value| load_asset(library.project(), reference.as_str()?).ok();
    if let Some(AssetData::Bytes(file)) = load(&material) {
        material = value_of(&String::from_utf8_lossy(&file)).get_mut("value")?.take();
    }
    let tint = crate::values::colour_of(Colour::Any, &material["base_color"]).unwrap_or(Srgba::WHITE).to_vec3();
    let Some(AssetData::Image(texture)) = load(&material["base_color_texture"]) else { return Some(tint) };
    Some(tint * Vec3::from(texture.thumbnail_exact(1, 1).into_rgb32f()[(0, 0)].0))
}

/// The triangles of each mesh of a model, with the keys of the nodes that show it.
fn meshes_of(library: &Library, model: &str) -> Vec<(Vec<String>, Vec<Face>)> {
    let load = |reference: &str| load_asset(library.project(), reference).ok();
    let Some(AssetData::Geometry(meshes, _)) = load(model) else { return Vec::new() };
    let mut textures = HashMap::new();
    let mut faces = |mesh: maquette_tools::ship::Mesh| {
        let material = mesh
            .material
            .and_then(|it| if let AssetData::Material(material) = load(it.as_str())? { Some(material) } else { None });
        let tint = material
            .as_ref()
            .map_or(Vec3::splat(0.8), |it| Srgba::from(LinearRgba::from_f32_array(it.colour)).to_vec3());
        let image = |it: &Reference| {
            if let AssetData::Image(image) = load(it.as_str())? { Some(image.into_rgb32f()) } else { None }
        };
        let texture = material.and_then(|it| textures.entry(it.colour_texture?).or_insert_with_key(image).as_ref());
        let face = |corners: &[u32; 3]| {
            let uv = corners
                .iter()
                .filter_map(|&at| mesh.uvs.get(at as usize))
                .map(|uv| Vec2::from(*uv) / 3.0)
                .sum::<Vec2>()
                .rem_euclid(Vec2::ONE);
            let texel = texture
                .and_then(|it| image::imageops::sample_nearest(it, uv.x, uv.y))
                .map_or(Vec3::ONE, |it| it.0.into());
            let [a, b, c] =
                [0, 1, 2].map(|corner| mesh.positions.get(corners[corner] as usize).copied().map(Vec3::from));
            Some(([a?, b?, c?], tint * texel))
        };
        (mesh.nodes, mesh.indices.as_chunks::<3>().0.iter().filter_map(face).collect())
    };
    meshes.into_iter().map(&mut faces).collect()
}

/// Rasterises triangles as seen from the upper right, with no perspective.
fn draw(faces: &[Face]) -> Option<RgbaImage> {
    let turn = Quat::from_euler(EulerRot::YXZ, 0.6, -0.5, 0.0).inverse();
    let bounds =
        bevy::camera::primitives::Aabb::enclosing(faces.iter().flat_map(|face| face.0).map(|corner| turn * corner))?;
    let scale = (SIZE - 4) as f32 / 2.0 / bounds.half_extents.xy().max_element();
    let mut picture = RgbaImage::new(SIZE, SIZE);
    let mut depths = vec![f32::MIN; (SIZE * SIZE) as usize];
    for (corners, colour) in faces {
        let [a, b, c] = corners
            .map(|corner| (turn * corner - Vec3::from(bounds.center)) * vec3(scale, -scale, scale) + SIZE as f32 / 2.0);
        let light = 0.45 + 0.55 * (b - a).cross(c - a).normalize_or_zero().dot(vec3(-0.35, -0.7, 0.62)).abs();
        let pixel = (*colour * light * 255.0).extend(255.0).to_array().map(|channel| channel as u8);
        let area = (b - a).xy().perp_dot((c - a).xy());
        let least = a.min(b).min(c).as_uvec3();
        let most = a.max(b).max(c).as_uvec3().min(UVec3::splat(SIZE - 1));
        for (x, y) in (least.y..=most.y).flat_map(|y| (least.x..=most.x).map(move |x| (x, y))) {
            let at = vec2(x as f32, y as f32) + 0.5;
            let weights =
                Vec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).xy().perp_dot(at - from.xy()) / area));
            let depth = weights.dot(vec3(a.z, b.z, c.z));
            let nearest = &mut depths[(y * SIZE + x) as usize];
            if weights.min_element() >= 0.0 && depth > *nearest {
                *nearest = depth;
                picture[(x, y)] = Rgba(pixel);
            }
        }
    }
    Some(picture)
}
