//! Finds and rewrites the addresses and asset references in an entry.

use maquette_core::{
    Reference, Scene, address,
    document::Document,
    internal::format::{self, ADD, REMOVE, REPLACE, SET, escape_key, unescape_key},
    schema::{
        Kind, Schema, TypeRef,
        patching::{Editing, position_in},
    },
};
use serde_json::{Map, Value};

use super::{Home, members, members_mut, removal, take};

/// Where an address or a reference stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReferenceKind {
    Parent,
    Before,
    /// An entity field, or the target of a pair or of a parameter.
    Target,
    /// An asset field, `instance` or `depends`.
    Asset,
}

/// What is to become of an address or a reference.
pub(crate) enum Replacement {
    Keep,
    With(String),
    /// Removes it, with the smallest thing that holds it.
    Drop,
}

/// Decides on each address and reference, from its kind and its text.
pub(crate) type Replacer<'a> = &'a mut dyn FnMut(ReferenceKind, &str) -> Replacement;

/// Rewrites an entry and its overrides. Gives the names of the values and arguments that had to go whole.
pub(crate) fn rewrite(home: Home, entry: &mut Value, replacer: Replacer) -> Vec<String> {
    Rewriter::run(home, entry, replacer, Rest::StandsAlone)
}

/// Like [`rewrite`], but a dropped field of a struct is just left out.
pub(crate) fn rewrite_leaving_gaps(home: Home, entry: &mut Value, replacer: Replacer) {
    Rewriter::run(home, entry, replacer, Rest::HasGaps);
}

/// Like [`rewrite_leaving_gaps`], for a file above to say what is dropped. An argument, or an edit of a list or a map,
/// goes whole if any of it does, so that the two files do not both apply it.
pub(crate) fn rewrite_for_layer_below(home: Home, entry: &mut Value, replacer: Replacer) {
    Rewriter::run(home, entry, replacer, Rest::IsPatched);
}

/// The addresses in an entry and its overrides.
pub(crate) fn addresses(home: Home, mut entry: Value) -> Vec<(ReferenceKind, String)> {
    let mut found = Vec::new();
    rewrite(home, &mut entry, &mut |kind, text| {
        if kind != ReferenceKind::Asset {
            found.push((kind, text.into()));
        }
        Replacement::Keep
    });
    found
}

/// Spells anew each reference that would mean something else once the entry has gone from its home to `to`.
pub(crate) fn rebase_references(home: Home, entry: &mut Value, to: &Reference) {
    rewrite(home, entry, &mut |kind, written| match Reference::parse(written, Some(home.file)) {
        Ok(asset)
            if kind == ReferenceKind::Asset && Reference::parse(written, Some(to)).ok().as_ref() != Some(&asset) =>
        {
            Replacement::With(asset.to_string())
        }
        _ => Replacement::Keep,
    });
}

/// Rewrites the addresses alone.
pub(crate) fn readdress(home: Home, entry: &mut Value, mut map: impl FnMut(&str) -> Option<String>) {
    rewrite(home, entry, &mut |kind, address| match kind {
        ReferenceKind::Asset => Replacement::Keep,
        _ => map(address).map_or(Replacement::Keep, Replacement::With),
    });
}

/// Rewrites the addresses that [`readdress`] leaves, in the entry of `owner`: the keys of its overrides, and where its
/// `moved` leads. `map` takes and gives addresses that count from the file's root.
pub(crate) fn readdress_overrides(owner: &str, entry: &mut Value, map: impl Fn(&str) -> Option<String>) {
    for (_, present) in members_mut(entry.get_mut("moved")) {
        if let Some(mapped) = present.as_str().and_then(&map) {
            *present = mapped.into();
        }
    }
    let Some(Value::Object(overrides)) = entry.get_mut("overrides") else { return };
    let new_key = |inside: &String| {
        let mapped = map(&address::join(owner, inside));
        mapped.as_deref().and_then(|at| address::within(owner, at)).unwrap_or(inside).to_owned()
    };
    let keys: Vec<String> = overrides.keys().map(new_key).collect();
    for (key, (inside, written)) in keys.iter().zip(std::mem::take(overrides)) {
        // Two spellings of one address both stay, so that neither override is lost.
        let is_free = keys.iter().filter(|other| *other == key).count() == 1;
        overrides.insert(if is_free { key.clone() } else { inside }, written);
    }
}

/// All addresses that a file overrides or refers to.
pub(crate) fn addresses_in_file(home: Home, document: &Document) -> Vec<String> {
    let mut found = Vec::new();
    for key in [None].into_iter().chain(document.keys().map(Some)) {
        let entry = document.entry(key).unwrap_or_default();
        found.extend(members(&entry["overrides"]).map(|(inside, _)| address::join(key.unwrap_or("."), inside)));
        found.extend(members(&entry["moved"]).filter_map(|(_, present)| present.as_str()).map(String::from));
        found.extend(addresses(home, entry).into_iter().map(|(_, at)| at));
    }
    found
}

/// What becomes of an entry that loses a part.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    StandsAlone,
    HasGaps,
    IsPatched,
}

struct Rewriter<'a> {
    schema: &'a Schema,
    is_version_1: bool,
    /// The entry composed alone, if it has arguments. Their types are those of the parameters there.
    scene: Option<Scene>,
    replacer: Replacer<'a>,
    rest: Rest,
    /// How many addresses and references have been dropped.
    drops: usize,
    lost: Vec<String>,
}

impl<'a> Rewriter<'a> {
    fn run(home: Home<'a>, entry: &mut Value, replacer: Replacer<'a>, rest: Rest) -> Vec<String> {
        let may_refer = |written: &Value| members(&written["args"]).any(|(_, it)| !it.is_number() && !it.is_boolean());
        let is_needed = may_refer(entry) || members(&entry["overrides"]).any(|(_, written)| may_refer(written));
        let scene = if is_needed { home.compose_alone(entry) } else { None };
        let is_version_1 = home.is_version_1;
        let mut this = Self { schema: home.schema(), is_version_1, scene, replacer, rest, drops: 0, lost: Vec::new() };
        this.entry(".", entry);
        this.lost
    }

    /// Rewrites one address or reference, and gives whether it stays.
    fn text(&mut self, kind: ReferenceKind, value: &mut Value) -> bool {
        let Value::String(text) = value else { return true };
        if text.is_empty() {
            return true;
        }
        match (self.replacer)(kind, text) {
            Replacement::Keep => {}
            Replacement::With(other) => *text = other,
            Replacement::Drop => {
                self.drops += 1;
                return false;
            }
        }
        true
    }

    fn entry(&mut self, inside: &str, entry: &mut Value) {
        let omits_fields = self.rest != Rest::StandsAlone;
        for (key, kind) in
            [("parent", ReferenceKind::Parent), ("before", ReferenceKind::Before), ("instance", ReferenceKind::Asset)]
        {
            if entry.get_mut(key).is_some_and(|value| !self.text(kind, value)) {
                take(entry, key);
            }
        }
        if let Some(Value::Array(items)) = entry.get_mut("depends") {
            items.retain_mut(|item| self.text(ReferenceKind::Asset, item));
        }
        if let Some(Value::Array(items)) = entry.get_mut("remove") {
            items.retain_mut(|item| {
                let (name, Some(target)) = removal(item.as_str().unwrap_or_default()) else { return true };
                let mut target = target.into();
                let stays = self.text(ReferenceKind::Target, &mut target);
                *item = format!("{name}@{}", target.as_str().unwrap_or_default()).into();
                stays
            });
        }
        // The file is a data asset.
        if let Some((of, value)) =
            entry["type"].as_str().and_then(|of| self.schema.find(of)).zip(entry.get_mut("value"))
        {
            self.value(self.schema[of].ty, value, false);
        }
        for section in format::sections() {
            let Some(Value::Object(values)) = entry.get_mut(section) else { continue };
            values.retain(|name, value| {
                let ty = self.schema.find(name).map(|definition| self.schema[definition].ty);
                if let ("relations", Value::Object(pairs)) = (section, &mut *value) {
                    self.pairs_of_relation(pairs, ty, omits_fields);
                    return true;
                }
                let stays = ty.is_none_or(|ty| self.value(ty, value, omits_fields));
                if !stays {
                    self.lost.push(name.clone());
                }
                stays
            });
        }
        if let Some(Value::Object(arguments)) = entry.get_mut("args") {
            self.arguments(inside, arguments);
        }
        if let Some(Value::Object(parameters)) = entry.get_mut("params") {
            for targets in parameters.values_mut().filter_map(|it| it.get_mut("sets")?.as_array_mut()) {
                targets.retain_mut(|it| it.get_mut("entity").is_none_or(|at| self.text(ReferenceKind::Target, at)));
            }
        }
        if let Some(Value::Object(overrides)) = entry.get_mut("overrides") {
            for (inside, entry) in overrides {
                self.entry(inside, entry);
            }
        }
    }

    /// An argument that names no parameter has no known type, and stays as it is.
    fn arguments(&mut self, inside: &str, arguments: &mut Map<String, Value>) {
        let source = self.scene.as_ref().and_then(|scene| scene.source_scene(scene.find(Scene::ROOT, inside)?));
        let Some(source) = source else { return };
        arguments.retain(|name, value| {
            let Ok(parameter) = source.parameter(name) else { return true };
            let Some(target) = parameter.targets.iter().find(|target| self.may_refer(target.ty())) else { return true };
            let drops = self.drops;
            let stays = self.value(target.ty(), value, self.rest != Rest::StandsAlone) && self.may_keep_edit(drops);
            if !stays {
                self.lost.push(name.clone());
            }
            stays
        });
    }

    fn may_refer(&self, ty: TypeRef) -> bool {
        self.schema[ty].contains.entities || self.schema[ty].contains.assets
    }

    /// Whether what is left of an edit can stay. `drops` is the count from before it.
    fn may_keep_edit(&self, drops: usize) -> bool {
        self.rest != Rest::IsPatched || self.drops == drops
    }

    fn pairs_of_relation(&mut self, pairs: &mut Map<String, Value>, ty: Option<TypeRef>, omits: bool) {
        for (target, mut value) in std::mem::take(pairs) {
            let mut target = Value::from(target);
            if self.text(ReferenceKind::Target, &mut target) && ty.is_none_or(|ty| self.value(ty, &mut value, omits)) {
                pairs.insert(target.as_str().unwrap_or_default().into(), value);
            }
        }
    }

    /// Rewrites a value, and gives whether it stays. With `omits`, a struct stays without the fields that do not.
    fn value(&mut self, ty: TypeRef, value: &mut Value, omits: bool) -> bool {
        let schema = self.schema;
        let kind = &schema[ty].kind;
        match (kind, value) {
            _ if !self.may_refer(ty) => {}
            (Kind::Entity, value) => return self.text(ReferenceKind::Target, value),
            (Kind::Asset(..), value) if let Some(of) = schema.asset_type(ty).filter(|_| !value.is_string()) => {
                return self.value(schema[of].ty, self.inside_replace(value), false);
            }
            (Kind::Asset(..), value) => return self.text(ReferenceKind::Asset, value),
            (Kind::Option(inner), value) => {
                let stays = self.value(*inner, value, false);
                if !stays {
                    *value = Value::Null;
                }
            }
            (Kind::List(item), Value::Object(edit)) => return self.list_edit(ty, *item, edit),
            (Kind::List(item), items) => self.items(*item, items),
            (Kind::Map { key, value }, written) if schema[*key].kind.is_map_key() => {
                return self.map(*key, *value, written);
            }
            (Kind::Map { key, value }, written) => return self.map_of_pairs(*key, *value, written),
            (Kind::Array(..) | Kind::Tuple(_), Value::Array(items)) => {
                let mut stays = true;
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(ty) = kind.type_at(&index.to_string()) {
                        stays &= self.value(ty, item, false);
                    }
                }
                return stays;
            }
            (Kind::Array(..) | Kind::Tuple(_), Value::Object(positions)) => {
                let mut stays = true;
                for (position, item) in positions {
                    if let Some((_, ty)) = position_in(schema, ty, position) {
                        stays &= self.value(ty, item, false);
                    }
                }
                return stays;
            }
            (Kind::Struct(_) | Kind::Enum(_), Value::Object(members)) => {
                let len = members.len();
                members.retain(|key, value| kind.type_at(key).is_none_or(|ty| self.value(ty, value, omits)));
                return members.len() == len || (omits && matches!(kind, Kind::Struct(_)));
            }
            _ => {}
        }
        true
    }

    fn inside_replace<'v>(&self, value: &'v mut Value) -> &'v mut Value {
        if self.is_version_1 || value.get(REPLACE).is_none() { value } else { &mut value[REPLACE] }
    }

    fn items(&mut self, item: TypeRef, items: &mut Value) {
        if let Value::Array(items) = items {
            items.retain_mut(|value| self.value(item, value, false));
        }
    }

    fn list_edit(&mut self, list: TypeRef, item: TypeRef, edit: &mut Map<String, Value>) -> bool {
        let is_keyed = matches!(Editing::of(self.schema, list), Some(Editing::Items { key: Some(_), .. }));
        let drops = self.drops;
        edit.retain(|key, inside| match key.as_str() {
            // The key of an item is never an address or a reference.
            REMOVE if is_keyed => true,
            ADD | REMOVE => {
                self.items(item, inside);
                true
            }
            _ => !is_keyed || self.value(item, inside, false),
        });
        self.may_keep_edit(drops)
    }

    /// A map whose keys are spelled as text.
    fn map(&mut self, key_type: TypeRef, ty: TypeRef, written: &mut Value) -> bool {
        let is_edit = !self.is_version_1 && (written.get(REMOVE).is_some() || written.get(REPLACE).is_some());
        let Value::Object(entries) = self.inside_replace(written) else { return true };
        let drops = self.drops;
        for (key, mut value) in std::mem::take(entries) {
            let mut key = Value::from(key);
            let stays = match &mut value {
                Value::Array(removed) if key == REMOVE && !self.is_version_1 => {
                    removed.retain_mut(|key| self.map_key(key_type, key));
                    true
                }
                value => self.map_key(key_type, &mut key) && self.value(ty, value, false),
            };
            if stays {
                entries.insert(key.as_str().unwrap_or_default().into(), value);
            }
        }
        !is_edit || self.may_keep_edit(drops)
    }

    fn map_key(&mut self, ty: TypeRef, key: &mut Value) -> bool {
        if self.is_version_1 {
            return self.value(ty, key, false);
        }
        let Some(mut plain) = key.as_str().and_then(unescape_key).map(Value::from) else { return true };
        let stays = self.value(ty, &mut plain, false);
        *key = escape_key(plain.as_str().unwrap_or_default()).into();
        stays
    }

    /// A map with any other keys.
    fn map_of_pairs(&mut self, key: TypeRef, value: TypeRef, written: &mut Value) -> bool {
        let drops = self.drops;
        let is_edit = written.is_object();
        if let Some(removed) = written.get_mut(REMOVE) {
            self.items(key, removed);
        }
        if let Some(Value::Array(pairs)) = if is_edit { written.get_mut(SET) } else { Some(written) } {
            pairs.retain_mut(|pair| match pair.as_array_mut().map(Vec::as_mut_slice) {
                Some([first, second]) => self.value(key, first, false) && self.value(value, second, false),
                _ => true,
            });
        }
        !is_edit || self.may_keep_edit(drops)
    }
}
