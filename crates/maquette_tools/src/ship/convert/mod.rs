//! Assets as plain data that the caller owns, apart from any renderer.

mod geometry;
mod texture;

use std::{io::Cursor, path::Path, sync::Arc};

pub(crate) use geometry::check_images;
pub use geometry::{Channel, Clip, Material, Mesh, Skin};
use image::{DynamicImage, ImageFormat};
use maquette_core::{AssetKind, Code, Diagnostic, Project, Reference, Report, files};
pub(crate) use texture::{is_decodable, to_ktx2};

/// What a reference holds.
#[derive(Clone, Debug, PartialEq)]
pub enum AssetData {
    /// An image, or a model's texture.
    Image(DynamicImage),
    /// A model or its geometry, or one of its meshes with no skins.
    Geometry(Vec<Mesh>, Vec<Skin>),
    /// A model's clip.
    Clip(Clip),
    /// A model's material.
    Material(Material),
    /// Any other file.
    Bytes(Vec<u8>),
}

/// Reads and decodes an asset from a folder or a pack. Each call gives a copy of its own, of the file as it is now.
pub fn load_asset(project: &Project, reference: &str) -> Result<AssetData, Report> {
    let asset = project.resolve(reference, None)?;
    let bytes = || project.read(&project.path_of(&asset)?);
    let decoded = match asset.with_part(None).kind() {
        Some(AssetKind::Model) => geometry::read(project, &asset)?,
        Some(AssetKind::Image) => texture::decode(&bytes()?, asset.path()).map(AssetData::Image),
        _ => Ok(AssetData::Bytes(Arc::unwrap_or_clone(bytes()?))),
    };
    decoded.map_err(|problem| undecodable(project, &asset, &problem))
}

/// Saves an image, a model's texture or a material's colour texture as a PNG file. An existing file is refused.
pub fn extract_png(project: &Project, reference: &str, to: &Path) -> Result<(), Report> {
    let image = match load_asset(project, reference)? {
        AssetData::Material(Material { colour_texture: Some(texture), .. }) => {
            return extract_png(project, texture.as_str(), to);
        }
        AssetData::Image(image) if image.color().bytes_per_pixel() > 8 => image.to_rgba16().into(),
        AssetData::Image(image) => image,
        _ => {
            let wrong = Diagnostic::error(Code::InvalidReference, format!("`{reference}` is no texture, and has none"));
            return Err(wrong.hint("`maquette assets list` shows a model's textures").into());
        }
    };
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).map_err(|error| files::unwritable(to, &std::io::Error::other(error)))?;
    files::write_all([(to.into(), png.into_inner())], files::Existing::Refuse)
}

pub(crate) fn undecodable(project: &Project, asset: &Reference, problem: &str) -> Report {
    let invalid = Diagnostic::error(Code::InvalidAsset, format!("`{asset}` could not be decoded: {problem}"));
    invalid.in_file(project.path_of(asset).unwrap_or_default()).hint("export it again").into()
}
