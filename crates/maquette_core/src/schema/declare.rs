//! Reads types files into a [`SchemaBuilder`].

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{
    Colour, Definition, DefinitionRef, Field, Initial, Kind, Metadata, Provider, Role, SchemaBuilder, Spelling,
    TypeRef, Usage, Variant, builder::Stated,
};
use crate::{
    AssetKind, Code, Diagnostic, did_you_mean,
    json::{self, Json, Tape},
    limits,
    problems::{FileId, Origin},
};

const BUILTIN: FileId = FileId(0);
const ROOT_KEYS: [&str; 7] = ["maquette_types", "$schema", "components", "relations", "resources", "assets", "types"];
const SHAPE_KEYS: [&str; 9] = ["type", "struct", "enum", "tuple", "array", "list", "map", "option", "asset"];
const METADATA_KEYS: [&str; 8] = ["default", "was", "doc", "path", "transient", "required", "requires", "spelling"];

pub(super) struct TypesFile {
    pub name: String,
    pub bytes: Arc<Vec<u8>>,
    pub is_builtin: bool,
}

impl TypesFile {
    pub fn builtin() -> Self {
        Self {
            name: "built-in types".into(),
            bytes: Arc::new(include_bytes!("builtin.types.json").into()),
            is_builtin: true,
        }
    }

    /// The drawing and physics components.
    pub fn view(bytes: &[u8]) -> Self {
        Self { bytes: Arc::new(bytes.into()), ..Self::builtin() }
    }
}

/// Adds what the files declare. The first is the built-in one.
pub(super) fn read(builder: &mut SchemaBuilder, files: &[TypesFile]) {
    for (name, kind) in Kind::plain() {
        let ty = builder.add(kind);
        builder.named.insert(name.into(), ty);
    }
    let mut reader = Reader {
        from_code: FromCode::of(builder),
        builder,
        declared: HashMap::new(),
        transient_names: HashSet::new(),
        file: BUILTIN,
        tape: Arc::default(),
    };
    let tapes: Vec<_> =
        (0..).map(FileId).zip(files).filter_map(|(id, file)| Some((id, reader.open(id, file)?))).collect();
    // The built-in types are settled first, so that a project's own `srgba` cannot reshape the built-in `color`.
    let is_builtin = |file: FileId| files[file.0 as usize].is_builtin;
    let mut builtin_names = HashMap::new();
    for group in tapes.chunk_by(|a, b| !is_builtin(a.0) && !is_builtin(b.0)) {
        // The view's types come last, and see none of the project's.
        if group[0].0 != BUILTIN && is_builtin(group[0].0) {
            reader.builder.named = std::mem::take(&mut builtin_names);
            reader.transient_names.clear();
        }
        // Every name first, so that neither the order of files nor the order within one matters.
        let mut bodies = Vec::new();
        for (file, tape) in group {
            reader.file = *file;
            reader.tape = tape.clone();
            for (name, key, body) in reader.section(tape.root(), "types") {
                if let Some(ty) = reader.name_type(name, key, body) {
                    bodies.push((*file, tape, ty, body));
                }
            }
        }
        for (file, tape, ty, body) in bodies {
            reader.file = file;
            reader.tape = tape.clone();
            let declared = reader.declared_type(body);
            reader.builder.wrap(ty, declared.ty, if declared.required { Initial::Missing } else { Initial::Derived });
        }
        for (file, tape) in group {
            reader.file = *file;
            reader.tape = tape.clone();
            for role in Role::ALL {
                for (name, key, body) in reader.section(tape.root(), role.key()) {
                    reader.define(role, name, key, body, &files[file.0 as usize]);
                }
            }
        }
        if group[0].0 == BUILTIN {
            builtin_names = reader.builder.named.clone();
        }
    }
}

/// The definitions from code, which declarations of the same type yield to.
struct FromCode {
    by_path: HashMap<String, DefinitionRef>,
    game_by_name: HashMap<String, Vec<DefinitionRef>>,
}

impl FromCode {
    fn of(builder: &SchemaBuilder) -> Self {
        let mut from_code = Self { by_path: HashMap::new(), game_by_name: HashMap::new() };
        for (id, definition) in builder.schema.definitions() {
            if let Some(path) = &definition.path {
                from_code.by_path.insert(path.clone(), id);
            }
            if definition.provider == Provider::Game {
                for name in definition.metadata.was.iter().chain([&definition.name]) {
                    from_code.game_by_name.entry_ref(name).or_default().push(id);
                }
            }
        }
        from_code
    }
}

/// A type where it is used, with what its wrapper says.
struct Declared<'a> {
    ty: TypeRef,
    metadata: Metadata,
    required: bool,
    path: Option<&'a str>,
    requires: Option<Json<'a>>,
}

struct Reader<'a> {
    builder: &'a mut SchemaBuilder,
    from_code: FromCode,
    /// The file that declared each definition's name or path.
    declared: HashMap<String, String>,
    /// The named types that make whatever uses them transient.
    transient_names: HashSet<String>,
    file: FileId,
    tape: Arc<Tape>,
}

impl Reader<'_> {
    fn origin(&self, json: Json) -> Origin {
        Origin { file: self.file, token: json.token() }
    }

    fn stated(&self, json: Json) -> Stated {
        Stated { tape: self.tape.clone(), index: json.index(), origin: self.origin(json) }
    }

    fn fail(&mut self, at: Json, message: impl Into<String>, hint: impl Into<String>) {
        self.builder.problems.push(self.origin(at), Diagnostic::error(Code::InvalidTypes, message).hint(hint));
    }

    fn expect<T>(&mut self, json: Json, found: Option<T>, expected: &str) -> Option<T> {
        if found.is_none() {
            self.fail(json, format!("expected {expected}, found {}", json.describe()), format!("write {expected}"));
        }
        found
    }

    fn unknown(&mut self, at: Json, what: &str, written: &str, known: &[&str]) {
        let hint = did_you_mean(written, known).unwrap_or_else(|| format!("use one of: {}", known.join(", ")));
        self.fail(at, format!("unknown {what} `{written}`"), hint);
    }

    fn open(&mut self, id: FileId, file: &TypesFile) -> Option<Arc<Tape>> {
        self.file = id;
        let start = Origin { file: id, ..Origin::default() };
        let parsed = json::decode(&file.bytes).and_then(|text| json::parse(&text));
        let problems = &mut self.builder.problems;
        let parsed = match parsed {
            Ok(parsed) => Some(parsed),
            Err(diagnostic) => {
                problems.push(start, *diagnostic);
                None
            }
        };
        for (token, key) in parsed.iter().flat_map(|parsed| &parsed.repeated) {
            problems.push(Origin { file: id, token: *token }, json::repeated_key(key));
        }
        let Some(json::Parsed { tape, .. }) = parsed.filter(|parsed| parsed.repeated.is_empty()) else {
            let unread = Diagnostic::error(Code::InvalidTypes, "none of this file's types could be read");
            problems.push(start, unread.hint("fix its JSON"));
            return None;
        };
        let root = tape.root();
        let version = root.get("maquette_types");
        match version.and_then(Json::as_integer) {
            Some(version) if version == limits::TYPES_VERSION.into() => {}
            Some(newer @ 2..) => {
                let message = format!("this types file has version {newer}, which is newer than this Maquette reads");
                self.fail(version?, message, "update Maquette");
                return None;
            }
            _ => self.fail(
                version.unwrap_or(root),
                "the version is missing, or is not a number",
                "start with `{ \"maquette_types\": 1,`",
            ),
        }
        for (name, key, _) in root.members()?.filter(|(name, ..)| !ROOT_KEYS.contains(name)) {
            self.unknown(key, "key", name, &ROOT_KEYS);
        }
        Some(Arc::new(tape))
    }

    fn members<'j>(&mut self, json: Json<'j>) -> Vec<(&'j str, Json<'j>, Json<'j>)> {
        self.expect(json, json.members(), "an object").into_iter().flatten().collect()
    }

    fn section<'j>(&mut self, root: Json<'j>, key: &str) -> Vec<(&'j str, Json<'j>, Json<'j>)> {
        root.get(key).map(|section| self.members(section)).unwrap_or_default()
    }

    fn name_type(&mut self, name: &str, key: Json, body: Json) -> Option<TypeRef> {
        if body.get("transient").and_then(Json::as_bool) == Some(true) {
            self.transient_names.insert(name.into());
        }
        let ty = self.builder.reserve(Some(name.into()));
        self.builder.drafts[ty.0 as usize].origin = Some(self.origin(key));
        let colour = Colour::ALL.into_iter().find(|colour| colour.name() == name && self.file == BUILTIN);
        self.builder.schema.types[ty.0 as usize].colour = colour;
        if name == "quat" && self.file == BUILTIN {
            self.builder.mark_spelling(ty, Spelling::Quaternion);
        }
        // These extend the format, so a project may have its own types of those names.
        let taken = self.builder.named.insert(name.into(), ty);
        if taken.is_some_and(|taken| {
            self.builder.schema[taken].colour.is_none() && self.builder.schema[taken].spelling.is_none()
        }) {
            self.fail(key, format!("the type `{name}` is declared twice"), "remove or rename one of them");
            return None;
        }
        Some(ty)
    }

    fn define(&mut self, role: Role, name: &str, key: Json, body: Json, file: &TypesFile) {
        let Declared { ty, metadata, path, requires, .. } = self.declared_type(body);
        let is_builtin = file.is_builtin;
        if name.is_empty() || name.contains('@') {
            return self.fail(key, format!("`{name}` cannot name a {}", role.noun()), "use a name without `@`");
        }
        let spellings: HashSet<&str> = path.into_iter().chain([name]).collect();
        for spelling in spellings {
            if !is_builtin && let Some(first) = self.declared.insert(spelling.into(), file.name.clone()) {
                let hint = format!("it is first declared in {first}; remove or rename one of them");
                return self.fail(key, format!("`{spelling}` is declared twice"), hint);
            }
        }
        let by_path = self.from_code.by_path.get(path.unwrap_or(name)).copied();
        // A path that has gone stale must not turn the game's type into data.
        let by_name = self.from_code.game_by_name.get(name).filter(|_| !is_builtin);
        let id = match (by_path, by_name.map(Vec::as_slice)) {
            (Some(id), _) | (None, Some(&[id])) => id,
            (None, Some(_)) => return,
            (None, None) => {
                let provider = if is_builtin { Provider::Engine } else { Provider::TypesFile };
                let path = path.map(String::from);
                let definition = Definition {
                    name: name.into(),
                    path,
                    role,
                    ty,
                    provider,
                    metadata,
                    requires: vec![],
                    refused: None,
                };
                let id = self.builder.define(definition);
                if let Some(path) = &self.builder.schema[id].path {
                    self.from_code.by_path.insert(path.clone(), id);
                }
                for (required, _, value) in requires.map(|requires| self.members(requires)).unwrap_or_default() {
                    self.builder.requirements.push((id, required.into(), self.stated(value)));
                }
                id
            }
        };
        if !is_builtin {
            self.builder.settled.push((name.into(), id));
        }
    }

    fn declared_type<'j>(&mut self, json: Json<'j>) -> Declared<'j> {
        let plain = |ty| Declared { ty, metadata: Metadata::default(), required: false, path: None, requires: None };
        if let Some(name) = json.as_str() {
            let mut declared = plain(self.builder.named.get(name).copied().unwrap_or_else(|| {
                let hint = did_you_mean(name, self.builder.named.keys());
                let hint = hint.unwrap_or_else(|| "declare it under `types`".into());
                self.fail(json, format!("unknown type `{name}`"), hint);
                self.builder.add(Kind::Any)
            }));
            declared.metadata.transient = self.transient_names.contains(name);
            return declared;
        }
        let members = json.members().into_iter().flatten();
        let mut shapes = members.clone().filter(|(name, ..)| SHAPE_KEYS.contains(name));
        let (Some((shape, _, inside)), None) = (shapes.next(), shapes.next()) else {
            let hint = members.clone().find_map(|(name, ..)| did_you_mean(name, SHAPE_KEYS));
            let usual = format!("write a type's name, or an object with exactly one of: {}", SHAPE_KEYS.join(", "));
            self.fail(json, format!("{} is not a type", json.describe()), hint.unwrap_or(usual));
            return plain(self.builder.add(Kind::Any));
        };
        let mut declared = if shape == "type" {
            self.declared_type(inside)
        } else {
            let mut metadata = Metadata::default();
            let kind = self.kind(shape, inside, json, &mut metadata).unwrap_or(Kind::Any);
            let ty = self.builder.add(kind);
            self.builder.drafts[ty.0 as usize].origin = Some(self.origin(json));
            Declared { metadata, ..plain(ty) }
        };
        // A default wraps the type, so it goes last.
        let (default, others): (Vec<_>, Vec<_>) = members.partition(|(name, ..)| *name == "default");
        for (name, key, value) in others.into_iter().chain(default) {
            match name {
                "default" => {
                    let ty = self.builder.reserve(None);
                    self.builder.wrap(ty, declared.ty, Initial::Derived);
                    self.builder.drafts[ty.0 as usize].origin = Some(self.origin(value));
                    self.builder.drafts[ty.0 as usize].stated = Some(self.stated(value));
                    declared.ty = ty;
                }
                "spelling" => {
                    if let Some(spelling) = self.choose(value, "spelling", Spelling::ALL.map(|it| (it.name(), it))) {
                        // Others may use the inner type too.
                        let ty = self.builder.reserve(None);
                        self.builder.wrap(ty, declared.ty, Initial::Derived);
                        self.builder.drafts[ty.0 as usize].origin = Some(self.origin(value));
                        self.builder.mark_spelling(ty, spelling);
                        declared.ty = ty;
                    }
                }
                "path" => declared.path = self.expect(value, value.as_str(), "text"),
                "required" => declared.required = self.expect(value, value.as_bool(), "true or false") == Some(true),
                "requires" => declared.requires = Some(value),
                "of" if shape == "asset" => {
                    if let Some(of) = self.expect(value, value.as_str(), "the name of an asset type") {
                        self.builder.mark_asset(declared.ty, of);
                    }
                }
                "keyed" if shape == "list" => {
                    if let Some(field) = self.expect(value, value.as_str(), "the name of a field") {
                        self.builder.mark_keyed(declared.ty, field);
                    }
                }
                "was" | "doc" | "transient" => self.read_metadata(name, value, &mut declared.metadata),
                _ if name == shape || (shape, name) == ("asset", "usage") || (shape, name) == ("map", "key") => {}
                _ => self.unknown(key, "key", name, &METADATA_KEYS),
            }
        }
        declared
    }

    fn read_metadata(&mut self, name: &str, value: Json, metadata: &mut Metadata) {
        match name {
            "was" => {
                let names = value.items().and_then(|items| items.map(|item| item.as_str().map(String::from)).collect());
                metadata.was.extend(self.expect::<Vec<_>>(value, names, "an array of names").unwrap_or_default());
            }
            "doc" => metadata.doc = self.expect(value, value.as_str(), "text").map(String::from),
            _ => metadata.transient = self.expect(value, value.as_bool(), "true or false") == Some(true),
        }
    }

    fn kind(&mut self, shape: &str, inside: Json, whole: Json, metadata: &mut Metadata) -> Option<Kind> {
        // An item cannot be left out on its own, so what holds a transient item is transient.
        let mut item = |this: &mut Self, json: Json| {
            let declared = this.declared_type(json);
            metadata.transient |= declared.metadata.transient;
            declared.ty
        };
        Some(match shape {
            "struct" => {
                let fields: Arc<[Field]> = (self.members(inside).into_iter())
                    .map(|(name, _, body)| {
                        let Declared { ty, metadata, required, .. } = self.declared_type(body);
                        Field { name: name.into(), ty, required, metadata }
                    })
                    .collect();
                self.check_distinct(inside, fields.iter().map(|field| (&field.name, &field.metadata)));
                Kind::Struct(fields)
            }
            "enum" => {
                let variants: Arc<[Variant]> =
                    self.members(inside).into_iter().map(|(name, _, body)| self.variant(name, body)).collect();
                self.check_distinct(inside, variants.iter().map(|variant| (&variant.name, &variant.metadata)));
                if variants.is_empty() {
                    self.fail(inside, "this enum has no variants", "add one, such as `\"Off\": null`");
                }
                Kind::Enum(variants)
            }
            "tuple" => {
                let items = self.expect(inside, inside.items(), "an array of types")?;
                Kind::Tuple(items.map(|json| item(self, json)).collect())
            }
            "array" => {
                let parts = inside
                    .items()
                    .filter(|parts| parts.len() == 2)
                    .and_then(|mut parts| Some((parts.next()?, u32::try_from(parts.next()?.as_integer()?).ok()?)));
                let (json, len) = self.expect(inside, parts, "a type and a length, like [\"f32\", 3]")?;
                Kind::Array(item(self, json), len)
            }
            "list" => Kind::List(item(self, inside)),
            "option" => Kind::Option(item(self, inside)),
            "map" => Kind::Map {
                key: whole.get("key").map_or(self.builder.named["string"], |key| self.declared_type(key).ty),
                value: item(self, inside),
            },
            _ => {
                let kind = self.choose(inside, "asset kind", AssetKind::ALL.map(|kind| (kind.name(), kind)))?;
                let Some(written) = whole.get("usage") else { return Some(Kind::Asset(kind, Usage::Load)) };
                let usage = self.choose(written, "usage", Usage::ALL.map(|usage| (usage.name(), usage)))?;
                if !usage.suits(kind) {
                    let message = format!("the usage `{}` is for scenes, not for `{}`", usage.name(), kind.name());
                    self.fail(written, message, "use `load` or `lazy`");
                }
                Kind::Asset(kind, usage)
            }
        })
    }

    fn variant(&mut self, name: &str, body: Json) -> Variant {
        let mut metadata = Metadata::default();
        // A unit variant is `null`, or a wrapper around `null` when it has metadata.
        if !body.get("type").unwrap_or(body).is_null() {
            let Declared { ty, metadata, .. } = self.declared_type(body);
            return Variant { name: name.into(), payload: Some(ty), metadata };
        }
        for (name, key, value) in body.members().into_iter().flatten() {
            match name {
                "type" => {}
                "was" | "doc" | "transient" => self.read_metadata(name, value, &mut metadata),
                _ => self.unknown(key, "key", name, &["was", "doc"]),
            }
        }
        Variant { name: name.into(), payload: None, metadata }
    }

    fn choose<T: Copy, const N: usize>(&mut self, json: Json, what: &str, choices: [(&str, T); N]) -> Option<T> {
        let written = self.expect(json, json.as_str(), "text")?;
        let found = choices.iter().find(|(name, _)| *name == written);
        if found.is_none() {
            self.unknown(json, what, written, &choices.map(|(name, _)| name));
        }
        found.map(|(_, choice)| *choice)
    }

    fn check_distinct<'n>(&mut self, at: Json, members: impl Iterator<Item = (&'n String, &'n Metadata)>) {
        let mut seen = HashSet::new();
        for name in members.flat_map(|(name, metadata)| metadata.was.iter().chain([name])) {
            if !seen.insert(name) {
                self.fail(at, format!("`{name}` is declared twice, counting former names"), "remove it from `was`");
            }
        }
    }
}
