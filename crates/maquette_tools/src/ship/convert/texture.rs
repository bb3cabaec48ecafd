//! Images, and the KTX2 files that a pack holds them in.

use std::{io::Cursor, ops::Range};

use image::{ColorType, DynamicImage, ImageFormat, ImageReader, Rgba32FImage, RgbaImage};
use ktx2::{Format, Header, Index, LevelIndex, dfd};

/// Whether an image's name is that of a format which is read here, and which a GPU cannot take as it is.
pub(crate) fn is_decodable(path: &str) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

pub(super) fn decode(bytes: &[u8], path: &str) -> Result<DynamicImage, String> {
    if let Ok(container) = ktx2::Reader::new(bytes) {
        let Header { format, pixel_width: width, pixel_height: height, supercompression_scheme, .. } =
            container.header();
        let level = container.levels().next().filter(|_| supercompression_scheme.is_none());
        let pixels = level.map_or(&[][..], |level| level.data);
        let floats = || pixels.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        let image = match format {
            Some(Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UNORM) => {
                RgbaImage::from_raw(width, height, pixels.into()).map(Into::into)
            }
            Some(Format::R32G32B32A32_SFLOAT) => Rgba32FImage::from_raw(width, height, floats()).map(Into::into),
            _ => None,
        };
        return image.ok_or("it is compressed for a GPU".into());
    }
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    reader.with_guessed_format().map_err(|error| error.to_string())?.decode().map_err(|error| error.to_string())
}

/// The image with all its mipmaps. `None` for 16 bits a channel, which engines give meanings of their own.
pub(crate) fn to_ktx2(bytes: &[u8], path: &str) -> Result<Option<Vec<u8>>, String> {
    let image = decode(bytes, path)?;
    let is_float = match image.color() {
        ColorType::L8 | ColorType::La8 | ColorType::Rgb8 | ColorType::Rgba8 => false,
        ColorType::Rgb32F | ColorType::Rgba32F => true,
        _ => return Ok(None),
    };
    let width = image.width();
    let height = image.height();
    let mut levels: Vec<Vec<u8>> = Vec::new();
    if is_float {
        for level in mipmaps(image.into_rgba32f(), |channel| channel, |mean| mean) {
            levels.push(level.into_iter().flat_map(f32::to_le_bytes).collect());
        }
    } else {
        levels.extend(mipmaps(image.into_rgba8(), f32::from, |mean| mean.round() as u8));
    }
    let format = if is_float { Format::R32G32B32A32_SFLOAT } else { Format::R8G8B8A8_SRGB };
    let (description, type_size) = dfd::Basic::from_format(format).map_err(|error| error.to_string())?;
    let description = dfd::Block::Basic(description).to_vec();
    let dfd_byte_offset = (Header::LENGTH + levels.len() * LevelIndex::LENGTH) as u32;
    let dfd_byte_length = description.len() as u32 + 4;
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: width,
        pixel_height: height,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: levels.len() as u32,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset,
            dfd_byte_length,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let mut file = header.as_bytes().to_vec();
    file.resize(dfd_byte_offset as usize, 0);
    file.extend(dfd_byte_length.to_le_bytes().into_iter().chain(description));
    // The format wants the smallest level first, and each aligned to its texels.
    for (number, level) in levels.iter().enumerate().rev() {
        file.resize(file.len().next_multiple_of(4 * type_size as usize), 0);
        let byte_offset = file.len() as u64;
        let byte_length = level.len() as u64;
        let index = LevelIndex { byte_offset, byte_length, uncompressed_byte_length: byte_length };
        file[Header::LENGTH + number * LevelIndex::LENGTH..][..LevelIndex::LENGTH].copy_from_slice(&index.as_bytes());
        file.extend_from_slice(level);
    }
    Ok(Some(file))
}

type Pixels<T> = image::ImageBuffer<image::Rgba<T>, Vec<T>>;

/// The image, and then each level at half the size of the one before, down to one pixel.
fn mipmaps<T: image::Primitive>(mut image: Pixels<T>, widen: fn(T) -> f32, narrow: fn(f32) -> T) -> Vec<Vec<T>>
where
    image::Rgba<T>: image::Pixel<Subpixel = T>,
{
    let mut levels = Vec::new();
    while image.width().max(image.height()) > 1 {
        let half = halve(&image, widen, narrow);
        levels.push(image.into_raw());
        image = half;
    }
    levels.push(image.into_raw());
    levels
}

fn halve<T: image::Primitive>(large: &Pixels<T>, widen: fn(T) -> f32, narrow: fn(f32) -> T) -> Pixels<T>
where
    image::Rgba<T>: image::Pixel<Subpixel = T>,
{
    let width = (large.width() / 2).max(1);
    let height = (large.height() / 2).max(1);
    let mut small = Pixels::new(width, height);
    for (x, y, pixel) in small.enumerate_pixels_mut() {
        let mut sum = [0.0; 4];
        let mut weight = 0.0;
        let mut count = 0.0;
        for y in covered(y, height, large.height()) {
            for x in covered(x, width, large.width()) {
                let [red, green, blue, alpha] = large.get_pixel(x, y).0.map(widen);
                // Colours count by their alpha, so that no dark fringe creeps in.
                let share = alpha + 1e-3;
                sum = [sum[0] + red * share, sum[1] + green * share, sum[2] + blue * share, sum[3] + alpha];
                weight += share;
                count += 1.0;
            }
        }
        *pixel = image::Rgba([sum[0] / weight, sum[1] / weight, sum[2] / weight, sum[3] / count].map(narrow));
    }
    small
}

/// The rows or columns of the large image that one of the small image stands for. The last also takes an odd one.
fn covered(at: u32, small: u32, large: u32) -> Range<u32> {
    let end = if at + 1 == small { large } else { 2 * at + 2 };
    2 * at..end
}
