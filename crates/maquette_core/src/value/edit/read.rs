//! Reads a value that holds edits.

use hashbrown::HashSet;

use super::{Edit, Keyed};
use crate::{
    Code, Diagnostic,
    format::{ADD, REMOVE, REPLACE, SET, unescape_key},
    json::{self, Json},
    types::{
        Kind, TypeRef,
        patching::{Editing, KeyField, position, position_in},
    },
    value::{
        Context, Dialect, FieldPath,
        encode::{Encoder, WrittenFields, choices},
    },
};

impl<C: Context> Encoder<'_, C> {
    /// `None` if the value is faulty as a whole.
    fn edit(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        let known_problems = self.problems.len();
        self.met_edit = false;
        let plain = self.aside(|this| this.value(ty, json, path));
        if !self.met_edit {
            return plain.map(Edit::Plain);
        }
        // Each is found again below, at the part that has it.
        self.problems.truncate(known_problems);
        self.edit_of_parts(ty, json, path)
    }

    /// For a value that is known to hold an edit.
    pub(in crate::value) fn edit_of_parts(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        let schema = self.schema;
        match (&schema[ty].kind, Editing::of(schema, ty)) {
            (_, Some(Editing::Inline(of))) => self.inline(of, json, path),
            (_, Some(Editing::Entries { key, value })) => self.map_edit(key, value, json, path),
            (_, Some(Editing::Items { item, key })) if json.members().is_some() => self.list(item, key, json, path),
            (_, Some(Editing::Positions)) if json.members().is_some() => self.positions(ty, json, path),
            (Kind::Option(inner), _) => Some(Edit::Some(self.edit(*inner, json, path)?.into())),
            (Kind::Enum(variants), _) => {
                let (name, _, payload) = json.members()?.next()?;
                let index = position(variants, 0, name)?;
                let path = FieldPath::Name(path, &variants[index].name);
                Some(Edit::Variant(index, self.edit(variants[index].payload?, payload, &path)?.into()))
            }
            (Kind::Struct(fields), _) => {
                let mut edits = Vec::new();
                let mut found = WrittenFields::new();
                self.written_fields(fields, json, path, &mut found)?;
                for (index, value) in found {
                    let field = &fields[index];
                    edits.extend(self.edit(field.ty, value, &FieldPath::Name(path, &field.name)).map(|it| (index, it)));
                }
                Some(Edit::Fields(edits))
            }
            (kind, _) => {
                let mut edits = Vec::new();
                for (index, item) in json.items()?.enumerate() {
                    edits.push(self.edit(kind.item_at(index)?, item, &FieldPath::Index(path, index)));
                }
                // A list can do without a faulty item, and an array cannot.
                let can_be_kept = matches!(kind, Kind::List(_)) || edits.iter().all(Option::is_some);
                can_be_kept.then(|| Edit::Items(edits.into_iter().flatten().collect()))
            }
        }
    }

    fn invalid<T>(&mut self, at: Json, path: &FieldPath, message: String, hint: impl Into<String>) -> Option<T> {
        self.fail(at, path, Diagnostic::error(Code::InvalidValue, message).hint(hint))
    }

    /// What stands in `$replace` and `true`, or else the object itself and `false`.
    fn inside_replace<'j>(&mut self, json: Json<'j>, path: &FieldPath) -> Option<(Json<'j>, bool)> {
        let Some(inside) = json.get(REPLACE) else { return Some((json, false)) };
        if let Some((name, key, _)) = json.members()?.find(|(name, ..)| *name != REPLACE) {
            return self.invalid(
                key,
                path,
                format!("`{name}` stands beside `{REPLACE}`"),
                "move it inside, or remove it",
            );
        }
        Some((inside, true))
    }

    fn inline(&mut self, of: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        let (value, replaces) =
            if self.dialect == Dialect::Version2 { self.inside_replace(json, path)? } else { (json, true) };
        Some(Edit::Inline { token: json.token(), replaces, value: self.edit(of, value, path)?.into() })
    }

    fn positions(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        let schema = self.schema;
        let mut edits = Vec::new();
        let mut seen = HashSet::new();
        for (name, key, value) in json.members()? {
            let Some((index, item)) = position_in(schema, ty, name) else {
                let hint = "write a position from \"0\" on, or `x`, `y`, `z` or `w` for a vector's axis";
                self.invalid::<()>(key, path, format!("this value has no position `{name}`"), hint);
                continue;
            };
            if !seen.insert(index) {
                self.fail::<()>(key, path, json::two_spellings(name, &index.to_string()));
            } else if let Some(edit) = self.edit(item, value, &FieldPath::Index(path, index)) {
                edits.push((index, edit));
            }
        }
        Some(Edit::Positions(json.token(), edits))
    }

    /// A key as it stands in an object or in `$remove`, packed, and its text without the escape.
    fn escaped_key(
        &mut self,
        ty: TypeRef,
        json: Json,
        path: &FieldPath,
        special: &[&str],
    ) -> Option<(Vec<u8>, String)> {
        let Some(written) = json.as_str() else {
            return Some((self.aside(|this| this.value(ty, json, path))?, json.to_value().to_string()));
        };
        let Some(name) = unescape_key(written) else {
            let escape = format!("write a key that starts with `$` as `${written}`");
            let hint = crate::did_you_mean(written, special).unwrap_or(escape);
            return self.invalid(json, path, format!("`{written}` has no meaning here"), hint);
        };
        Some((self.aside(|this| this.map_key(ty, name, json, &FieldPath::Name(path, name)))?, name.into()))
    }

    fn array<'j>(&mut self, json: Json<'j>, path: &FieldPath) -> impl Iterator<Item = Json<'j>> + use<'j, C> {
        json.items().or_else(|| self.expected(json, path, "an array")).into_iter().flatten()
    }

    fn map_edit(&mut self, key: TypeRef, value: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        if !self.schema[key].kind.is_map_key() {
            return self.pairs_edit(key, value, json, path);
        }
        let is_literal = self.dialect != Dialect::Version2;
        let (json, replaces) = if is_literal { (json, true) } else { self.inside_replace(json, path)? };
        let mut remove = Vec::new();
        let mut set = Vec::new();
        for (name, at, entry) in json.members().or_else(|| self.expected(json, path, "an object"))? {
            if name == REMOVE && !replaces {
                for removed in self.array(entry, path) {
                    remove.extend(self.escaped_key(key, removed, path, &[]).map(|(key, _)| key));
                }
                continue;
            }
            let found = if is_literal {
                self.aside(|this| this.map_key(key, name, at, &FieldPath::Name(path, name))).zip(Some(name.into()))
            } else {
                self.escaped_key(key, at, path, if replaces { &[] } else { &[REMOVE, REPLACE] })
            };
            if let Some((key, name)) = found
                && let Some(edit) = self.edit(value, entry, &FieldPath::Name(path, &name))
            {
                set.push(Keyed { key, name, token: at.token(), edit });
            }
        }
        Some(Edit::Map { replaces, remove, set })
    }

    /// A map whose keys are no text.
    fn pairs_edit(&mut self, key: TypeRef, value: TypeRef, json: Json, path: &FieldPath) -> Option<Edit> {
        let mut remove = Vec::new();
        let mut pairs = Vec::new();
        let replaces = json.items().is_some();
        pairs.extend(json.items().into_iter().flatten());
        for (name, at, inside) in json.members().into_iter().flatten() {
            match name {
                REMOVE => {
                    for removed in self.array(inside, path) {
                        remove.extend(self.whole_key(key, removed, path));
                    }
                }
                SET => pairs.extend(self.array(inside, path)),
                _ => {
                    let hint = "write an array of [key, value] pairs, or put pairs in `$set` and keys in `$remove`";
                    self.invalid::<()>(at, path, format!("the keys of this map are no text, as `{name}` is"), hint);
                }
            }
        }
        let mut set = Vec::new();
        let mut seen = HashSet::new();
        for (index, pair) in pairs.into_iter().enumerate() {
            let path = FieldPath::Index(path, index);
            if let Some((key, entry)) = self.pair(key, pair, &path, &mut seen)
                && let Some(edit) = self.edit(value, entry, &path)
            {
                set.push(Keyed { key, name: index.to_string(), token: pair.token(), edit });
            }
        }
        Some(Edit::Map { replaces, remove, set })
    }

    fn list(&mut self, item: TypeRef, key: Option<KeyField>, json: Json, path: &FieldPath) -> Option<Edit> {
        let mut remove = Vec::new();
        let mut patch = Vec::new();
        let mut add = Vec::new();
        for (name, at, inside) in json.members()? {
            match (name, key) {
                (REMOVE, Some(key)) => {
                    for removed in self.array(inside, path) {
                        remove.extend(self.escaped_key(key.field.ty, removed, path, &[]).map(|(key, _)| key));
                    }
                }
                (REMOVE, None) => {
                    for removed in self.array(inside, path) {
                        remove.extend(self.removed_item(item, removed, path));
                    }
                }
                (ADD, _) => {
                    for (index, added) in self.array(inside, path).enumerate() {
                        add.extend(self.added_item(
                            item,
                            key,
                            added,
                            &FieldPath::Index(&FieldPath::Name(path, ADD), index),
                        ));
                    }
                }
                (_, Some(key)) => {
                    if let Some((key, name)) = self.escaped_key(key.field.ty, at, path, &[ADD, REMOVE])
                        && let Some(edit) = self.edit(item, inside, &FieldPath::Name(path, &name))
                    {
                        patch.push(Keyed { key, name, token: at.token(), edit });
                    }
                }
                (_, None) if name.starts_with('$') => {
                    let hint = choices(name, "edits of a list", [ADD, REMOVE].map(String::from).iter());
                    self.invalid::<()>(at, path, format!("`{name}` has no meaning here"), hint);
                }
                (_, None) => {
                    let message = format!("`{name}` names no item, since this list has no key and positions shift");
                    let hint = "write the whole list as an array, use `$add` and `$remove`, or make the list `keyed`";
                    self.invalid::<()>(at, path, message, hint);
                }
            }
        }
        Some(Edit::List { remove, patch, add })
    }

    fn removed_item(&mut self, item: TypeRef, json: Json, path: &FieldPath) -> Option<Vec<u8>> {
        let is_simple = match &self.schema[self.schema.inside_options(item)].kind {
            Kind::Scalar(_) | Kind::Text | Kind::Entity => true,
            Kind::Enum(_) | Kind::Asset(..) => json.as_str().is_some() || json.is_null(),
            _ => false,
        };
        if !is_simple {
            let message = "`$remove` finds only numbers, text, unit variants, entities and asset references".into();
            return self.invalid(json, path, message, "write the whole list as an array, or make the list `keyed`");
        }
        self.whole_key(item, json, path)
    }

    fn added_item(&mut self, item: TypeRef, key: Option<KeyField>, json: Json, path: &FieldPath) -> Option<Keyed> {
        let edit = self.edit(item, json, path)?;
        let token = json.token();
        let Some(KeyField { field, .. }) = key else {
            return Some(Keyed { key: Vec::new(), name: ADD.into(), token, edit });
        };
        let kind = &self.schema[item].kind;
        let Some((.., written)) = json.members()?.find(|(name, ..)| kind.present_name(name) == field.name) else {
            let message = format!("this item does not write its key, `{}`", field.name);
            return self.invalid(json, path, message, "add that field");
        };
        // A faulty key has been reported with the item.
        let known_problems = self.problems.len();
        let key = self.aside(|this| this.value(field.ty, written, path));
        self.problems.truncate(known_problems);
        let name = written.as_str().map_or_else(|| written.to_value().to_string(), String::from);
        Some(Keyed { key: key?, name, token, edit })
    }
}
