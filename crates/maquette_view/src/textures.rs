//! Makes an image that a material names by its file fit for its slot, as the glTF loader does for a model's.

use bevy::{
    image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor},
    prelude::*,
};

use crate::saving::Edits;

type Material3d = MeshMaterial3d<StandardMaterial>;

/// Makes a material's images repeat, and keeps those that hold no colours from being taken for sRGB.
pub(crate) fn configure_images(
    (mut new_materials, mut new_images): (
        MessageReader<AssetEvent<StandardMaterial>>,
        MessageReader<AssetEvent<Image>>,
    ),
    materials: Res<Assets<StandardMaterial>>,
    mut images: ResMut<Assets<Image>>,
    mut edits: ResMut<Edits<Image>>,
) {
    let has_new_images =
        new_images.read().filter(|it| matches!(it, AssetEvent::LoadedWithDependencies { .. })).count() > 0;
    let mut due: Vec<_> = new_materials.read().filter_map(changed).filter_map(|id| materials.get(id)).collect();
    if has_new_images {
        due = materials.iter().map(|(_, material)| material).collect();
    }
    for material in due {
        let colours = [&material.base_color_texture, &material.emissive_texture].map(|slot| (slot, true));
        let numbers = [&material.normal_map_texture, &material.metallic_roughness_texture, &material.occlusion_texture];
        for (slot, is_colour) in colours.into_iter().chain(numbers.map(|slot| (slot, false))) {
            let is_as_loaded = |image: &Image| image.sampler == ImageSampler::Default;
            let slot =
                slot.as_ref().filter(|slot| slot.path().is_some() && images.get(*slot).is_some_and(is_as_loaded));
            let Some(slot) = slot else { continue };
            let Some(mut image) = images.get_mut(slot) else { continue };
            edits.excuse(slot.id());
            let mut sampler = ImageSamplerDescriptor::linear();
            sampler.set_address_mode(ImageAddressMode::Repeat);
            image.sampler = ImageSampler::Descriptor(sampler);
            if !is_colour {
                image.texture_descriptor.format = image.texture_descriptor.format.remove_srgb_suffix();
            }
        }
    }
}

fn changed(event: &AssetEvent<StandardMaterial>) -> Option<AssetId<StandardMaterial>> {
    if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event { Some(*id) } else { None }
}

/// Generates tangents for meshes that are drawn with a normal map, which does nothing without them.
pub(crate) fn add_tangents(
    drawn: Query<(Ref<Mesh3d>, Ref<Material3d>)>,
    (mut new_materials, mut new_meshes): (MessageReader<AssetEvent<StandardMaterial>>, MessageReader<AssetEvent<Mesh>>),
    materials: Res<Assets<StandardMaterial>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut edits: ResMut<Edits<Mesh>>,
) {
    let loaded = new_meshes.read().filter(|it| matches!(it, AssetEvent::LoadedWithDependencies { .. })).count();
    let has_news = loaded + new_materials.read().filter_map(changed).count() > 0;
    if materials.iter().all(|(_, material)| material.normal_map_texture.is_none()) {
        return;
    }
    for (mesh, material) in
        drawn.iter().filter(|(mesh, material)| has_news || mesh.is_changed() || material.is_changed())
    {
        let lacks = |mesh: &Mesh| mesh.try_contains_attribute(Mesh::ATTRIBUTE_TANGENT).is_ok_and(|has| !has);
        if materials.get(&material.0).is_some_and(|it| it.normal_map_texture.is_some())
            && meshes.get(&mesh.0).is_some_and(lacks)
            && let Some(mut lacking) = meshes.get_mut(&mesh.0)
        {
            edits.excuse(mesh.id());
            if let Err(error) = lacking.generate_tangents() {
                warn_once!("a normal map is not drawn, because its mesh could not be given tangents: {error}");
            }
        }
    }
}
