//! Reads a scene file as a whole: its version, its root's own keys, and what its values refer to.

use super::{
    Address, AddressRef, Entry, Instance, Layer, LinkKind,
    links::{Link, Linker},
};
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Project, Reference, Severity,
    diagnostics::too_many_bytes,
    format::{LEVEL_KEY, Place},
    json::{self, Json, Token},
    limits,
    problems::{FileId, Origin, Problems},
    schema::{DefinitionRef, Schema, TypeRef, Usage},
    span::Span,
    value::Dialect,
};

/// What reading a file depends on.
#[derive(Clone, Copy)]
pub(crate) struct ReadContext<'a> {
    pub project: &'a Project,
    pub schema: &'a Schema,
    pub skips_unknown: bool,
    pub reference: &'a Reference,
    pub file: FileId,
}

#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// `None` when nothing can be made of the file.
    pub layer: Option<Layer>,
    /// For a data asset with no errors, its type and what it writes.
    pub data: Option<(DefinitionRef, Vec<u8>)>,
    pub links: Vec<Link>,
    /// Every asset that it refers to.
    pub assets: Vec<Reference>,
    /// About how many bytes its own values take once they are whole.
    pub value_bytes: u64,
    pub problems: Problems,
}

fn unreadable(file: FileId, token: Token, diagnostic: Diagnostic) -> Reading {
    let mut problems = Problems::default();
    problems.push(Origin { file, token }, diagnostic);
    Reading { problems, ..Reading::default() }
}

pub(crate) fn read(context: ReadContext, bytes: &[u8]) -> Reading {
    let text = match json::decode(bytes) {
        Ok(text) => text,
        Err(diagnostic) => return unreadable(context.file, Token::default(), *diagnostic),
    };
    read_as(context, &text, likely_dialect(&text), is_likely_save(&text))
}

/// What the file of a data asset writes, packed. `None` if it is no such file of the type `of`, or has errors, which its
/// own reading reports.
pub(crate) fn read_data_asset(context: ReadContext, of: TypeRef) -> Option<Vec<u8>> {
    let path = context.project.path_of(context.reference).ok().filter(|path| path.ends_with(DATA_EXTENSION))?;
    let (definition, written) = read(context, &context.project.read(&path).ok()?).data?;
    (context.schema[definition].ty == of).then_some(written)
}

/// Entities are read as they stream by, so the version is needed before the JSON has been parsed.
fn likely_dialect(text: &str) -> Dialect {
    let after_key = text.split_once("\"maquette\"").map_or("", |(_, rest)| rest);
    let is_first = after_key.trim_start().trim_start_matches(':').trim_start().starts_with('1');
    if is_first { Dialect::Version1 } else { Dialect::Version2 }
}

/// A save says so among its first keys.
fn is_likely_save(text: &str) -> bool {
    text[..text.floor_char_boundary(64)].contains("\"save\"")
}

fn read_as(context: ReadContext, text: &str, dialect: Dialect, is_save: bool) -> Reading {
    let mut reader = LayerReader::new(context, dialect);
    reader.layer.is_save = is_save;
    let parsed = match json::parse_streaming(text, "entities", &mut |key, body| reader.own_entity(key, body)) {
        Ok(parsed) => parsed,
        Err(diagnostic) => return unreadable(context.file, Token::default(), *diagnostic),
    };
    let root = parsed.tape.root();
    if is_save != (root.get("save").and_then(Json::as_bool) == Some(true)) {
        return read_as(context, text, dialect, !is_save);
    }
    let version = root.get("maquette");
    let bad_version = |message: &str, hint| Diagnostic::error(Code::InvalidScene, message).hint(hint);
    let token = version.unwrap_or(root).token();
    match version.map(Json::as_integer) {
        Some(Some(version)) if (1..=limits::FORMAT_VERSION.into()).contains(&version) => {
            if Dialect::of_version(version as u64) != dialect {
                return read_as(context, text, Dialect::of_version(version as u64), is_save);
            }
        }
        Some(Some(newer @ 2..)) => {
            let message =
                format!("this scene has version {newer}, and this Maquette reads up to {}", limits::FORMAT_VERSION);
            return unreadable(context.file, token, bad_version(&message, "update Maquette"));
        }
        Some(_) => reader.problem(token, bad_version("this is no version of the format", "write `\"maquette\": 2`")),
        None => {
            reader.problem(token, bad_version("the format's version is missing", "start with `{ \"maquette\": 2,`"))
        }
    }
    reader.entity = Default::default();
    let is_data = context.reference.as_str().ends_with(DATA_EXTENSION);
    let mut data = None;
    if is_data {
        data = reader.data_asset(root)
    } else {
        reader.layer.root = reader.entry(Place::Root, root, root)
    }
    for (token, key) in &parsed.repeated {
        reader.problems.push(Origin { file: context.file, token: *token }, json::repeated_key(key));
    }
    if !reader.layer.is_save {
        reader.refuse_components_of_saves();
    }
    let LayerReader { mut layer, linker, value_bytes, mut problems, .. } = reader;
    if layer.is_save {
        problems.downgrade_for_save();
        let is_lost_level = |entry: &&Entry| entry.instance == Instance::Broken && layer.text(entry.key) == LEVEL_KEY;
        if let Some(level) = layer.entities.iter().find(is_lost_level) {
            let lost = Diagnostic::error(Code::NotFound, "the level of this save cannot be found");
            let hint = "bring its file back, or give its path to the level that has replaced it";
            problems.push(Origin { file: context.file, token: level.token }, lost.at_entity(LEVEL_KEY).hint(hint));
        }
        layer.entities.retain(|entry| entry.instance != Instance::Broken);
    }
    // Names are spawned too.
    let value_bytes = value_bytes + layer.text.len() as u64;
    if value_bytes >= limits::VALUE_BYTES {
        return unreadable(context.file, Token::default(), too_many_bytes(value_bytes));
    }
    let data = data.filter(|_| !problems.has_errors());
    Reading {
        layer: (!is_data).then_some(layer),
        data,
        assets: linker.assets(),
        links: linker.links,
        value_bytes,
        problems,
    }
}

pub(crate) struct LayerReader<'a> {
    pub context: ReadContext<'a>,
    pub layer: Layer,
    pub linker: Linker<'a>,
    pub problems: Problems,
    /// The keys of the entity and of the override that are being read. Either may be empty.
    pub entity: (Span, Span),
    /// The components that only a save may have, each with its entity.
    pub only_in_saves: Vec<(Token, DefinitionRef, (Span, Span))>,
    /// The number of the layer's first address. Those in arguments follow the ones that their file has already.
    pub first_address: u32,
    pub(super) definition: Option<DefinitionRef>,
    pub(super) value_bytes: u64,
    pub(super) packed: Vec<u8>,
    pub(super) whole: Vec<u8>,
}

impl<'a> LayerReader<'a> {
    pub fn new(context: ReadContext<'a>, dialect: Dialect) -> Self {
        Self {
            context,
            layer: Layer { dialect, ..Layer::default() },
            linker: Linker::new(context.project, context.reference),
            problems: Problems::default(),
            entity: (Span::default(), Span::default()),
            only_in_saves: Vec::new(),
            first_address: 0,
            definition: None,
            value_bytes: 0,
            packed: Vec::new(),
            whole: Vec::new(),
        }
    }

    /// Names the entity whose arguments come next.
    pub fn start_entity(&mut self, address: &str) {
        self.layer.text.clear();
        self.entity = (Span::push_text(&mut self.layer.text, address), Span::default());
    }

    fn entity_address(layer: &Layer, (entity, inside): (Span, Span)) -> String {
        match (layer.text(entity), layer.text(inside)) {
            ("", "") => ".".into(),
            (only, "") | ("", only) => only.into(),
            (entity, inside) => format!("{entity}/{inside}"),
        }
    }

    #[cold]
    pub fn problem(&mut self, token: Token, mut diagnostic: Diagnostic) {
        if self.context.skips_unknown && matches!(diagnostic.code, Code::UnknownType | Code::UnknownField) {
            diagnostic.severity = Severity::Warning;
        }
        if let Some(definition) = self.definition {
            diagnostic.component = Some(self.context.schema[definition].name.clone());
        }
        let origin = Origin { file: self.context.file, token };
        self.problems.push(origin, diagnostic.at_entity(Self::entity_address(&self.layer, self.entity)));
    }

    fn refuse_components_of_saves(&mut self) {
        for (token, definition, entity) in std::mem::take(&mut self.only_in_saves) {
            self.entity = entity;
            let name = &self.context.schema[definition].name;
            let refused =
                Diagnostic::error(Code::InvalidScene, format!("`{name}` is for code, and cannot stand in a scene"));
            self.problem(token, refused.at_component(name).hint("write `\"instance\": \"…\"` in the entity"));
        }
    }

    pub fn address(&mut self, text: &str, token: Token) -> AddressRef {
        let text = Span::push_text(&mut self.layer.text, text);
        self.layer.addresses.push(Address { text, token });
        AddressRef(self.first_address + self.layer.addresses.len() as u32 - 1)
    }

    /// Resolves a reference and counts it. Gives the number of its link, if it is to a scene.
    pub fn refer(&mut self, written: &str, kind: AssetKind, link: LinkKind, token: Token) -> Option<u32> {
        match self.linker.resolve(written, kind) {
            Ok(to) => self.linker.link(to, link, token, || Self::entity_address(&self.layer, self.entity)),
            Err(diagnostic) => {
                self.problem(token, *diagnostic);
                None
            }
        }
    }

    pub fn depends(&mut self, json: Json) {
        for item in self.shaped(json, json.items(), "an array of asset references").into_iter().flatten() {
            if let Some(written) =
                self.shaped(item, item.as_str(), "an asset reference").filter(|text| !text.is_empty())
            {
                self.refer(written, AssetKind::Any, LinkKind::Field(Usage::Load), item.token());
                // A reference that does not resolve has just been reported.
                if let Ok(asset) = self.linker.resolve(written, AssetKind::Any) {
                    self.layer.depends.push((asset, item.token()));
                }
            }
        }
    }
}
