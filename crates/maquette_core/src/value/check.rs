//! Checks packed values that come from a pack, whose bytes may be anything.

use crate::{
    limits,
    types::{Kind, Scalar, Schema, TypeRef},
};

/// Whether the bytes are just one value of the type, so that no [`Reader`](super::Reader) panics on them.
pub(crate) fn is_well_formed(schema: &Schema, ty: TypeRef, mut value: &[u8]) -> bool {
    skip(schema, ty, &mut value, 4 * limits::JSON_DEPTH).is_some() && value.is_empty()
}

fn count(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(rest.split_off(..size_of::<u32>())?.try_into().ok()?) as usize)
}

/// Whether a list of them needs no look at its items.
fn takes_any_bits(scalar: Scalar) -> bool {
    use Scalar::*;
    match scalar {
        Bool => false,
        I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | F32 | F64 => true,
    }
}

fn is_valid(scalar: Scalar, bytes: &[u8]) -> bool {
    use Scalar::*;
    match scalar {
        Bool => matches!(bytes, [0 | 1]),
        I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | F32 | F64 => true,
    }
}

/// Steps over one value. `None` if the bytes are none of this type, or are nested more than `depth` deep.
fn skip(schema: &Schema, ty: TypeRef, rest: &mut &[u8], depth: u32) -> Option<()> {
    let depth = depth.checked_sub(1)?;
    let items = |rest: &mut &[u8], parts: &[TypeRef], len: usize| match (parts, &schema[parts[0]].kind) {
        ([_], Kind::Scalar(scalar)) if takes_any_bits(*scalar) => {
            rest.split_off(..scalar.size().checked_mul(len)?).map(|_| ())
        }
        _ if len as u64 > limits::FILE_BYTES / 2 => None,
        _ => (0..len).try_for_each(|_| parts.iter().try_for_each(|part| skip(schema, *part, rest, depth))),
    };
    match &schema[ty].kind {
        Kind::Scalar(scalar) => is_valid(*scalar, rest.split_off(..scalar.size())?).then_some(()),
        Kind::Entity => rest.split_off(..size_of::<u64>()).map(|_| ()),
        Kind::Text | Kind::Any | Kind::Asset(..) => {
            let len = count(rest)?;
            str::from_utf8(rest.split_off(..len)?).ok().map(|_| ())
        }
        Kind::Option(inner) => match rest.split_off_first()? {
            0 => Some(()),
            1 => skip(schema, *inner, rest, depth),
            _ => None,
        },
        Kind::List(item) => count(rest).and_then(|len| items(rest, &[*item], len)),
        Kind::Map { key, value } => count(rest).and_then(|len| items(rest, &[*key, *value], len)),
        Kind::Array(item, len) => items(rest, &[*item], *len as usize),
        Kind::Tuple(parts) => parts.iter().try_for_each(|part| skip(schema, *part, rest, depth)),
        Kind::Struct(fields) => {
            let mask = rest.split_off(..fields.len().div_ceil(8))?;
            let mut set = fields.iter().enumerate().filter(|(index, _)| mask[index / 8] >> (index % 8) & 1 == 1);
            set.try_for_each(|(_, field)| skip(schema, field.ty, rest, depth))
        }
        Kind::Enum(variants) => {
            variants.get(count(rest)?)?.payload.map_or(Some(()), |ty| skip(schema, ty, rest, depth))
        }
    }
}
