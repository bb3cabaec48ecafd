//! Turns an edit into a packed patch, once the value below it is known.

use hashbrown::{HashMap, HashSet};

use super::{Edit, Keyed};
use crate::{
    Code, Diagnostic, did_you_mean,
    json::Token,
    types::{
        Kind, Schema, TypeRef,
        patching::{Editing, KeyField},
    },
    value::{self, FieldPath, Inline, Leaf, Patcher, Reader, Writer, parts},
};

/// What an edit needs from the place where it is applied.
pub(crate) trait Surroundings {
    /// A written entity field in the form that the value below has, so that the two can be compared. Finding nothing is
    /// no problem here.
    fn comparable(&mut self, word: u64) -> u64;

    /// What the file of a data asset writes, packed. `None` if the reference is to anything else.
    fn data_asset(&mut self, reference: &str, of: TypeRef) -> Option<Vec<u8>>;

    fn report(&mut self, token: Token, diagnostic: Diagnostic);

    /// Whether to patch a keyed item that is not there as if it were, to see all that the edit may bring.
    fn invents_items(&self) -> bool {
        false
    }
}

/// The patch that does to the whole value `below` what `edit` says. `None` if nothing of the edit applies.
pub(crate) fn lower(
    schema: &Schema,
    ty: TypeRef,
    edit: &Edit,
    below: Option<&[u8]>,
    around: &mut dyn Surroundings,
) -> Option<Vec<u8>> {
    Lowering { schema, around }.patch(ty, edit, below, &FieldPath::Root)
}

struct Lowering<'a> {
    schema: &'a Schema,
    around: &'a mut dyn Surroundings,
}

fn counted(count: usize, items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut packed = Vec::new();
    Writer::new(&mut packed).count(count);
    for item in items {
        packed.extend_from_slice(item.as_ref());
    }
    packed
}

impl Lowering<'_> {
    fn fail<T>(&mut self, token: Token, path: &FieldPath, diagnostic: Diagnostic) -> Option<T> {
        self.around.report(token, diagnostic.at_field(path));
        None
    }

    fn whole(&mut self, ty: TypeRef, edit: &Edit, below: Option<&[u8]>, path: &FieldPath) -> Option<Vec<u8>> {
        let patch = self.patch(ty, edit, below, path)?;
        let mut whole = Vec::new();
        value::complete(self.schema, ty, below.or(self.schema[ty].default_value()), &patch, &mut whole);
        Some(whole)
    }

    fn patch(&mut self, ty: TypeRef, edit: &Edit, below: Option<&[u8]>, path: &FieldPath) -> Option<Vec<u8>> {
        let schema = self.schema;
        let below = below.or(schema[ty].default_value());
        match (edit, &schema[ty].kind, Editing::of(schema, ty)) {
            (Edit::Plain(patch), ..) => Some(patch.clone()),
            (Edit::Fields(edits), Kind::Struct(fields), _) => {
                let below: Vec<_> = below.map(|it| parts::fields(schema, fields, it).collect()).unwrap_or_default();
                let mut packed = Vec::new();
                let mut out = Writer::new(&mut packed);
                let mask = out.mask(fields.len());
                for (index, edit) in edits {
                    let path = FieldPath::Name(path, &fields[*index].name);
                    if let Some(patch) =
                        self.patch(fields[*index].ty, edit, below.get(*index).copied().flatten(), &path)
                    {
                        out.mark(mask, *index);
                        out.raw(&patch);
                    }
                }
                Some(packed)
            }
            (Edit::Some(edit), Kind::Option(inner), _) => {
                let filled = [u8::from(true)];
                let patch = self.patch(*inner, edit, below.and_then(|it| it.strip_prefix(&filled)), path)?;
                Some([&filled, &patch[..]].concat())
            }
            (Edit::Variant(index, edit), Kind::Enum(variants), _) => {
                let tag = (*index as u32).to_le_bytes();
                let path = FieldPath::Name(path, &variants[*index].name);
                let patch =
                    self.patch(variants[*index].payload?, edit, below.and_then(|it| it.strip_prefix(&tag)), &path)?;
                Some([&tag, &patch[..]].concat())
            }
            (Edit::Items(edits), kind, _) => {
                let mut items = Vec::new();
                for (index, edit) in edits.iter().enumerate() {
                    items.push(self.whole(kind.item_at(index)?, edit, None, &FieldPath::Index(path, index))?);
                }
                Some(if matches!(kind, Kind::List(_)) { counted(items.len(), items) } else { items.concat() })
            }
            (Edit::Positions(token, edits), kind, _) => {
                let Some(below) = below else {
                    let error =
                        Diagnostic::error(Code::InvalidValue, "nothing is inherited here, and there is no default");
                    return self.fail(*token, path, error.hint("write the whole value as an array"));
                };
                let mut items: Vec<Vec<u8>> = parts::items(schema, ty, below).map(Vec::from).collect();
                for (index, edit) in edits {
                    let path = FieldPath::Index(path, *index);
                    if let Some(item) = self.whole(kind.item_at(*index)?, edit, Some(&items[*index]), &path) {
                        items[*index] = item;
                    }
                }
                Some(items.concat())
            }
            (Edit::List { remove, patch, add }, _, Some(Editing::Items { item, key })) => {
                let removed_type = key.map_or(item, |key| key.field.ty);
                let removed: HashSet<Vec<u8>> = remove.iter().map(|it| self.comparable(removed_type, it)).collect();
                let mut items: Vec<Vec<u8>> = Vec::new();
                for inherited in below.into_iter().flat_map(|it| parts::items(schema, ty, it)) {
                    let compared = key.map_or(Some(inherited), |key| parts::key_of(schema, key, inherited));
                    if compared.is_none_or(|it| !removed.contains(it)) {
                        items.push(inherited.into());
                    }
                }
                match key {
                    Some(key) => self.keyed_items(item, key, &mut items, [patch, add], path),
                    None => items.extend(add.iter().filter_map(|added| self.whole(item, &added.edit, None, path))),
                }
                Some(counted(items.len(), items))
            }
            (Edit::Map { replaces, remove, set }, _, Some(Editing::Entries { key, value })) => {
                let removed: HashSet<Vec<u8>> = remove.iter().map(|it| self.comparable(key, it)).collect();
                let inherited =
                    below.filter(|_| !replaces).into_iter().flat_map(|it| parts::entries(schema, key, value, it));
                let kept = inherited.filter(|(key, _)| !removed.contains(*key));
                Some(self.entries(
                    (key, value),
                    kept.map(|(key, value)| [key.into(), value.into()]).collect(),
                    set,
                    path,
                ))
            }
            (Edit::Inline { token, replaces, value }, ..) => {
                self.inline(ty, *token, value, below.filter(|_| !replaces), path)
            }
            _ => unreachable!("an edit is read by the type that it is applied to"),
        }
    }

    fn comparable(&mut self, ty: TypeRef, written: &[u8]) -> Vec<u8> {
        let mut copy = written.to_vec();
        value::visit(self.schema, ty, written, |leaf, _| {
            if let Leaf::Entity { at, word, .. } = leaf {
                copy[at..][..size_of::<u64>()].copy_from_slice(&self.around.comparable(word).to_le_bytes());
            }
        });
        copy
    }

    fn entries(
        &mut self,
        (key_type, value_type): (TypeRef, TypeRef),
        mut entries: Vec<[Vec<u8>; 2]>,
        set: &[Keyed],
        path: &FieldPath,
    ) -> Vec<u8> {
        let mut places: HashMap<Vec<u8>, usize> = entries.iter().map(|[key, _]| key.clone()).zip(0..).collect();
        for Keyed { key, name, edit, .. } in set {
            let key = self.comparable(key_type, key);
            let place = places.get(&key).copied();
            let below = place.map(|place| &entries[place][1][..]);
            match (self.whole(value_type, edit, below, &FieldPath::Name(path, name)), place) {
                (Some(value), Some(place)) => entries[place][1] = value,
                (Some(value), None) => {
                    places.insert(key.clone(), entries.len());
                    entries.push([key, value]);
                }
                (None, _) => {}
            }
        }
        counted(entries.len(), entries.iter().flatten())
    }

    fn keyed_items(
        &mut self,
        item: TypeRef,
        key: KeyField,
        items: &mut Vec<Vec<u8>>,
        [patch, add]: [&Vec<Keyed>; 2],
        path: &FieldPath,
    ) {
        let schema = self.schema;
        let mut firsts: HashMap<Vec<u8>, usize> = HashMap::new();
        for (place, item) in items.iter().enumerate().rev() {
            firsts.extend(parts::key_of(schema, key, item).map(|key| (key.to_vec(), place)));
        }
        for (keyed, may_add) in patch.iter().map(|it| (it, false)).chain(add.iter().map(|it| (it, true))) {
            let path = FieldPath::Name(path, &keyed.name);
            let Some(&place) = firsts.get(&keyed.key) else {
                if !(may_add || self.around.invents_items()) {
                    self.missing_item(key, keyed, items, &path);
                } else if let Some(new) = self.whole(item, &keyed.edit, None, &path) {
                    firsts.insert(keyed.key.clone(), items.len());
                    items.push(new);
                }
                continue;
            };
            let Some(patched) = self.whole(item, &keyed.edit, Some(&items[place]), &path) else { continue };
            if parts::key_of(schema, key, &patched) == Some(&keyed.key) {
                items[place] = patched;
            } else {
                let error = Diagnostic::error(Code::InvalidValue, format!("this changes the key of `{}`", keyed.name));
                self.fail::<()>(keyed.token, &path, error.hint("`$remove` the item, and `$add` another"));
            }
        }
    }

    fn missing_item(&mut self, key: KeyField, wanted: &Keyed, items: &[Vec<u8>], path: &FieldPath) {
        let schema = self.schema;
        let keys =
            items.iter().filter_map(|item| parts::key_text(schema, key.field.ty, parts::key_of(schema, key, item)?));
        let hint = did_you_mean(&wanted.name, keys.take(256).collect::<Vec<_>>());
        let orphan = Diagnostic::warning(Code::Orphan, format!("the list inherits no item `{}`", wanted.name))
            .with_consequence("this patch of it is skipped")
            .hint(hint.unwrap_or_else(|| "to add the item, write it in `$add`".into()));
        self.fail::<()>(wanted.token, path, orphan);
    }

    fn inline(
        &mut self,
        field: TypeRef,
        token: Token,
        edit: &Edit,
        below: Option<&[u8]>,
        path: &FieldPath,
    ) -> Option<Vec<u8>> {
        let schema = self.schema;
        let of = &schema[schema.asset_type(field)?];
        let text = below.map_or("", |below| Reader::new(below).text());
        let inherited = match Inline::parse(text) {
            Some(inline) => inline.packed(schema, of.ty),
            None if text.is_empty() => None,
            None => self.around.data_asset(text, of.ty),
        };
        let mut written = Vec::new();
        match inherited {
            Some(inherited) => {
                let mut whole = Vec::new();
                value::complete(schema, of.ty, schema[of.ty].default_value(), &inherited, &mut whole);
                let patch = self.patch(of.ty, edit, Some(&whole), path)?;
                Patcher::new(schema, &mut written).merge(of.ty, &inherited, &patch);
            }
            None if text.is_empty() => written = self.patch(of.ty, edit, None, path)?,
            None => {
                let message = format!("this patches `{text}`, which cannot be read as a data asset of `{}`", of.name);
                let error = Diagnostic::error(Code::InvalidValue, message);
                return self.fail(
                    token,
                    path,
                    error.hint("to start from the default, write `{ \"$replace\": { … } }`"),
                );
            }
        }
        let mut packed = Vec::new();
        Writer::new(&mut packed).text(&Inline::text_of(schema, of, &written));
        Some(packed)
    }
}
