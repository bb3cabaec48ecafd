//! An instance's modifications, each of which sets one property by its path.

use super::field::Field;

/// The most items that a modification may give a list.
const LONGEST: usize = 1 << 16;
/// The most steps in a path. Each may nest the value one level deeper, and later walks over it recurse.
const MOST_STEPS: usize = 48;
const SIZE: &str = ".Array.size";

/// The order in which modifications apply: lengths first, and outer lists before those in them.
pub(super) fn rank(path: &str) -> usize {
    if path.ends_with(SIZE) { path.len() } else { usize::MAX }
}

/// Sets the property at a path to a scalar or a reference. Gives `None` if the path leads nowhere.
pub(super) fn apply(fields: &mut Field, path: &str, value: &Field) -> Option<()> {
    let mut at = fields;
    let mut rest = path;
    if let Some((id, inside)) = path.strip_prefix("managedReferences[").and_then(|it| it.split_once(']')) {
        let object = managed(member(at, "references")?, id)?;
        if inside.is_empty() {
            let (assembly, class) = value.text().split_once(' ').unwrap_or_default();
            let (space, class) = class.rsplit_once('.').unwrap_or(("", class));
            let ty = [("class", class), ("ns", space), ("asm", assembly)].map(|(key, it)| (key, Field::scalar(it)));
            *member(object, "type")? = Field::map(ty);
            return Some(());
        }
        at = member(object, "data")?;
        rest = inside.strip_prefix('.')?;
    }
    if rest.split('.').count() > MOST_STEPS {
        return None;
    }
    while !rest.is_empty() {
        if rest == &SIZE[1..] {
            return resize(at, usize::try_from(value.integer()?).ok().filter(|size| *size <= LONGEST)?);
        }
        if let Some((index, after)) = rest.strip_prefix("Array.data[").and_then(|it| it.split_once(']')) {
            let index: usize = index.parse().ok()?;
            match at {
                Field::List(items) => (at, rest) = (items.get_mut(index)?, after.trim_start_matches('.')),
                Field::Scalar(hex) => return set_packed(hex, index, value.integer()?),
                _ => return None,
            }
        } else {
            let (name, after) = rest.split_once('.').unwrap_or((rest, ""));
            at = member(at, name)?;
            rest = after;
        }
    }
    match at {
        Field::Map(members) if members.len() == 1 && *members[0].0 == *"rid" => members[0].1 = value.clone(),
        Field::Map(_) | Field::List(_) => return None,
        // An empty value is empty text, or no reference.
        Field::Null | Field::Local(_) | Field::Object(_) | Field::Asset(..) if *value == Field::scalar("") => {
            *at = Field::Null
        }
        _ => *at = value.clone(),
    }
    Some(())
}

/// A value other than the one that a modification sets.
pub(super) fn other_than(value: &Field) -> Field {
    match (value.integer(), value.number(), value) {
        (Some(whole), ..) => Field::scalar(whole ^ 1),
        (_, Some(number), _) => Field::scalar(if number > 0.5 { number / 2.0 - 0.1 } else { number + 0.5 }),
        (.., Field::Scalar(text)) => Field::scalar(format!("{text}~")),
        _ => Field::Null,
    }
}

/// A map's member, which is added if it is not there: a script may have gained a field since its prefab was saved.
fn member<'a>(of: &'a mut Field, name: &str) -> Option<&'a mut Field> {
    if *of == Field::Null || *of == Field::scalar("") {
        *of = Field::Map(Vec::new());
    }
    let Field::Map(members) = of else { return None };
    let index = members.iter().position(|member| *member.0 == *name).unwrap_or(members.len());
    if index == members.len() {
        members.push((name.into(), Field::Null));
    }
    Some(&mut members[index].1)
}

/// One of the objects that `[SerializeReference]` fields share.
fn managed<'a>(references: &'a mut Field, id: &str) -> Option<&'a mut Field> {
    if references["version"].integer() == Some(1) {
        return member(references, &format!("{:08X}", id.parse::<u32>().ok()?));
    }
    let list = member(references, "RefIds")?;
    if list.items().is_empty() {
        *list = Field::List(Vec::new());
    }
    let Field::List(objects) = list else { return None };
    let index = objects.iter().position(|object| object["rid"].text() == id).unwrap_or(objects.len());
    if index == objects.len() {
        objects.push(Field::map([("rid", Field::scalar(id))]));
    }
    Some(&mut objects[index])
}

fn resize(list: &mut Field, size: usize) -> Option<()> {
    match list {
        Field::Null => *list = Field::List(vec![Field::Null; size]),
        Field::List(items) => {
            // New items copy the last, as in Unity.
            let mut last = items.last().cloned().unwrap_or_default();
            let mut leaves = 0;
            last.for_each_leaf(&mut |_| leaves += 1);
            if leaves * size.saturating_sub(items.len()) > 16 * LONGEST {
                return None;
            }
            items.resize(size, last);
        }
        Field::Scalar(hex) => {
            *hex = hex.chars().chain(std::iter::repeat('0')).take(size * 8).collect::<String>().into()
        }
        _ => return None,
    }
    Some(())
}

/// Unity writes a list of integers as hexadecimal bytes. They are taken for four bytes each.
fn set_packed(hex: &mut Box<str>, index: usize, value: i64) -> Option<()> {
    let start = index.checked_mul(8)?;
    *hex = format!("{}{:08x}{}", hex.get(..start)?, (value as u32).swap_bytes(), hex.get(start + 8..)?).into();
    Some(())
}
