//! Images, in a format that a game can load.

use std::{io::Cursor, path::Path};

use image::{DynamicImage, ImageFormat, ImageReader, Rgba, RgbaImage};

use crate::{output::File, source};

const PLACEHOLDER_SIZE: u32 = 64;

pub(crate) struct Picture {
    pub file: File,
    pub size: glam::Vec2,
}

/// Copies the image at `path` if it has the format that `reference` names, and else converts it.
pub(crate) fn import(folder: &Path, path: &str, reference: &str) -> Result<Picture, String> {
    let bytes = source::bytes(folder, path).map_err(|_| "it cannot be opened")?;
    let Some(format) = image::guess_format(&bytes).ok().filter(|found| *found == format_of(reference)) else {
        return convert(&bytes, path, reference);
    };
    let size = ImageReader::with_format(Cursor::new(&bytes), format).into_dimensions().map_err(|it| it.to_string())?;
    Ok(Picture { file: File::copied(reference, folder.join(path)), size: glam::UVec2::from(size).as_vec2() })
}

pub(crate) fn convert(bytes: &[u8], name: &str, reference: &str) -> Result<Picture, String> {
    let image = if bytes.starts_with(b"8BPS") {
        photoshop(bytes)?
    } else {
        let format = image::guess_format(bytes).or(ImageFormat::from_path(name));
        format.and_then(|format| image::load_from_memory_with_format(bytes, format)).map_err(|it| it.to_string())?
    };
    encode(&image, reference)
}

fn photoshop(bytes: &[u8]) -> Result<DynamicImage, String> {
    // The decoder indexes by the lengths in the file, and panics where they are wrong.
    let decoded = std::panic::catch_unwind(|| {
        let file = psd::Psd::from_bytes(bytes).ok()?;
        if u64::from(file.width()) * u64::from(file.height()) > 1 << 28 {
            return None;
        }
        RgbaImage::from_raw(file.width(), file.height(), file.rgba())
    });
    Ok(decoded.ok().flatten().ok_or("it is damaged, or in a mode other than RGB and greyscale")?.into())
}

fn format_of(reference: &str) -> ImageFormat {
    ImageFormat::from_path(reference).ok().filter(|it| *it == ImageFormat::Jpeg).unwrap_or(ImageFormat::Png)
}

fn encode(image: &DynamicImage, reference: &str) -> Result<Picture, String> {
    let format = format_of(reference);
    let mut bytes = Cursor::new(Vec::new());
    let plain: DynamicImage =
        if format == ImageFormat::Jpeg { image.to_rgb8().into() } else { image.to_rgba8().into() };
    plain.write_to(&mut bytes, format).map_err(|it| it.to_string())?;
    Ok(Picture {
        file: File::made(reference, bytes.into_inner()),
        size: glam::uvec2(image.width(), image.height()).as_vec2(),
    })
}

/// A magenta chequerboard.
pub(crate) fn placeholder(reference: &str) -> Picture {
    let pixel = |x: u32, y: u32| Rgba(if (x ^ y) & 8 == 0 { [255, 0, 255, 255] } else { [235, 235, 235, 255] });
    let image = RgbaImage::from_fn(PLACEHOLDER_SIZE, PLACEHOLDER_SIZE, pixel);
    encode(&image.into(), reference).expect("a small image encodes")
}
