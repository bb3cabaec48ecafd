//! The difference between packed values, by the rules of patching.

use super::{Reader, Writer, merge_parts::merge_parts, parts};
use crate::types::{Schema, TypeRef, patching::Patching};

/// Appends the smallest patch that turns `old` into `new`, if they differ. A field that `new` leaves out is no change.
pub fn diff(schema: &Schema, ty: TypeRef, old: &[u8], new: &[u8], out: &mut Vec<u8>) -> bool {
    if old == new {
        return false;
    }
    let start = out.len();
    let differs = match (Patching::of_change(schema, ty), shared_inside(schema, ty, &[old, new])) {
        (Patching::ByField(fields), _) => {
            let mask = Writer::new(out).mask(fields.len());
            let pairs = parts::fields(schema, fields, old).zip(parts::fields(schema, fields, new));
            for (index, (field, pair)) in fields.iter().zip(pairs).enumerate() {
                match pair {
                    (None, Some(new)) => out.extend_from_slice(new),
                    (Some(old), Some(new)) if diff(schema, field.ty, old, new, out) => {}
                    _ => continue,
                }
                Writer::new(out).mark(mask, index);
            }
            out[mask..mask + fields.len().div_ceil(8)].iter().any(|bits| *bits != 0)
        }
        (_, Some((inner, skip))) => {
            out.extend_from_slice(&new[..skip]);
            diff(schema, inner, &old[skip..], &new[skip..], out)
        }
        _ => {
            out.extend_from_slice(new);
            true
        }
    };
    if !differs {
        out.truncate(start);
    }
    differs
}

/// Appends `live` with the change from `old` to `new` made to it. Where both changed one part, `keeps_live` decides.
pub fn merge3(schema: &Schema, ty: TypeRef, [old, new, live]: [&[u8]; 3], keeps_live: bool, out: &mut Vec<u8>) {
    if old == new || old == live || new == live {
        return out.extend_from_slice(if old == new { live } else { new });
    }
    match (Patching::of_change(schema, ty), shared_inside(schema, ty, &[old, new, live])) {
        (Patching::ByField(fields), _) => {
            out.extend_from_slice(&live[..fields.len().div_ceil(8)]);
            let changes = parts::fields(schema, fields, old).zip(parts::fields(schema, fields, new));
            for ((field, change), live) in fields.iter().zip(changes).zip(parts::fields(schema, fields, live)) {
                match (change, live) {
                    ((Some(old), Some(new)), Some(live)) => merge3(schema, field.ty, [old, new, live], keeps_live, out),
                    (_, live) => out.extend_from_slice(live.unwrap_or_default()),
                }
            }
        }
        (_, Some((inner, skip))) => {
            out.extend_from_slice(&live[..skip]);
            merge3(schema, inner, [old, new, live].map(|value| &value[skip..]), keeps_live, out);
        }
        _ if merge_parts(schema, ty, [old, new, live], keeps_live, out).is_some() => {}
        _ => {
            let is_inside_another_variant = shared_inside(schema, ty, &[old, new]).is_some();
            out.extend_from_slice(if keeps_live || is_inside_another_variant { live } else { new });
        }
    }
}

/// If all values are filled options or the same variant, the type inside and the bytes before it.
fn shared_inside(schema: &Schema, ty: TypeRef, values: &[&[u8]]) -> Option<(TypeRef, usize)> {
    let mut first = Reader::new(values[0]);
    let (inner, skip) = match Patching::of_change(schema, ty) {
        Patching::WithinOption(inner) if first.flag() => (inner, 1),
        Patching::WithinVariant(variants) => (variants[first.count()].payload?, size_of::<u32>()),
        Patching::Whole | Patching::ByField(_) | Patching::WithinOption(_) => return None,
    };
    values.iter().all(|value| value[..skip] == values[0][..skip]).then_some((inner, skip))
}
