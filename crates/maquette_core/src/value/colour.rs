//! Encodes the short spellings of a colour: `"#rrggbb"`, and an array of channels.

use super::Writer;
use crate::types::Colour;

/// Red, green, blue and alpha from `#rrggbb` or `#rrggbbaa`, in the space of `colour`.
pub(super) fn from_hex(colour: Colour, text: &str) -> Option<[f32; 4]> {
    let digits = text.strip_prefix('#').filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    let bytes = match (digits.len(), u32::from_str_radix(digits, 16).ok()?) {
        (6, rgb) => (rgb << 8 | 0xff).to_be_bytes(),
        (8, rgba) => rgba.to_be_bytes(),
        _ => return None,
    };
    let mut channels = bytes.map(|byte| f32::from(byte) / 255.0);
    if colour == Colour::Linear {
        for channel in &mut channels[..3] {
            *channel = if *channel <= 0.04045 { *channel / 12.92 } else { ((*channel + 0.055) / 1.055).powf(2.4) };
        }
    }
    Some(channels)
}

/// Appends a colour with every channel set. For Bevy's `Color`, that is its first variant, sRGB.
pub(super) fn write(colour: Colour, channels: [f32; 4], out: &mut Writer) {
    if colour == Colour::Any {
        out.count(0);
    }
    let mask = out.mask(channels.len());
    for (index, channel) in channels.into_iter().enumerate() {
        out.mark(mask, index);
        out.raw(&channel.to_le_bytes());
    }
}
