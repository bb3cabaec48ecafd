//! Reads a scene file as a whole: its version, its root's own keys, and what its values refer to.

use super::{
    Address, AddressRef, Instance, Layer, LinkKind,
    links::{Link, Linker},
};
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Project, Reference, Severity,
    diagnostics::too_many_bytes,
    format::Place,
    json::{self, Json, Token},
    limits,
    problems::{FileId, Origin, Problems},
    schema::{DefinitionRef, Schema, TypeRef, Usage},
    span::Span,
    value::{self, Context, EntityWord, Leaf},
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
    pub links: Vec<Link>,
    /// Every asset that it refers to.
    pub assets: Vec<Reference>,
    /// About how many bytes its own values take once they are whole.
    pub value_bytes: u64,
    pub problems: Problems,
}

pub(crate) fn read(context: ReadContext, bytes: &[u8]) -> Reading {
    let unreadable = |token, diagnostic| {
        let mut problems = Problems::default();
        problems.push(Origin { file: context.file, token }, diagnostic);
        Reading { problems, ..Reading::default() }
    };
    let mut reader = LayerReader {
        context,
        layer: Layer::default(),
        linker: Linker::new(context.project, context.reference),
        problems: Problems::default(),
        entity: (Span::default(), Span::default()),
        only_in_saves: Vec::new(),
        definition: None,
        value_bytes: 0,
        packed: Vec::new(),
        whole: Vec::new(),
    };
    let parsed = json::decode(bytes)
        .and_then(|text| json::parse_streaming(&text, "entities", &mut |key, body| reader.own_entity(key, body)));
    let parsed = match parsed {
        Ok(parsed) => parsed,
        Err(diagnostic) => return unreadable(Token::default(), *diagnostic),
    };
    let root = parsed.tape.root();
    let version = root.get("maquette");
    let bad_version = |message: &str, hint| Diagnostic::error(Code::InvalidScene, message).hint(hint);
    let token = version.unwrap_or(root).token();
    match version.map(Json::as_integer) {
        Some(Some(version)) if version == limits::FORMAT_VERSION.into() => {}
        Some(Some(newer @ 2..)) => {
            let message =
                format!("this scene has version {newer}, and this Maquette reads up to {}", limits::FORMAT_VERSION);
            return unreadable(token, bad_version(&message, "update Maquette"));
        }
        Some(_) => reader.problem(token, bad_version("this is no version of the format", "write `\"maquette\": 1`")),
        None => {
            reader.problem(token, bad_version("the format's version is missing", "start with `{ \"maquette\": 1,`"))
        }
    }
    reader.entity = Default::default();
    let is_data = context.reference.as_str().ends_with(DATA_EXTENSION);
    if is_data {
        reader.data_asset(root)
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
        layer.entities.retain(|entry| entry.instance != Instance::Broken);
    }
    // Names are spawned too.
    let value_bytes = value_bytes + layer.text.len() as u64;
    if value_bytes >= limits::VALUE_BYTES {
        return unreadable(Token::default(), too_many_bytes(value_bytes));
    }
    Reading { layer: (!is_data).then_some(layer), assets: linker.assets(), links: linker.links, value_bytes, problems }
}

pub(super) struct LayerReader<'a> {
    pub context: ReadContext<'a>,
    pub layer: Layer,
    pub linker: Linker<'a>,
    pub problems: Problems,
    /// The keys of the entity and of the override that are being read. Either may be empty.
    pub entity: (Span, Span),
    /// The components that only a save may have, each with its entity. Whether the file is one is known only at its end.
    pub only_in_saves: Vec<(Token, DefinitionRef, (Span, Span))>,
    definition: Option<DefinitionRef>,
    value_bytes: u64,
    packed: Vec<u8>,
    whole: Vec<u8>,
}

impl LayerReader<'_> {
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
        AddressRef(self.layer.addresses.len() as u32 - 1)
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

    fn refer_all(&mut self, ty: TypeRef, whole: &[u8], token: Token) {
        if self.context.schema[ty].contains.assets {
            value::visit(self.context.schema, ty, whole, |leaf, _| {
                if let Leaf::Asset(reference, _, usage) = leaf
                    && value::Inline::parse(reference).is_none()
                {
                    let kind = if usage.needs_scene() { AssetKind::Scene } else { AssetKind::Any };
                    self.refer(reference, kind, LinkKind::Field(usage), token);
                }
            });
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

    /// Encodes a value into the layer. Gives its place, and whether part of it was left out for an error.
    pub fn value(&mut self, definition: DefinitionRef, json: Json) -> Option<(Span, bool)> {
        let schema = self.context.schema;
        let ty = schema[definition].ty;
        let mut packed = std::mem::take(&mut self.packed);
        packed.clear();
        self.definition = Some(definition);
        let outcome = value::encode(schema, ty, json, &mut packed, self);
        self.value_bytes += packed.len() as u64 + outcome.left_to_defaults;
        let is_kept = outcome.has_value && self.value_bytes < limits::VALUE_BYTES;
        if is_kept && schema[ty].contains.assets {
            // Defaults refer to assets too, so look in the whole value.
            let mut whole = std::mem::take(&mut self.whole);
            whole.clear();
            value::complete(schema, ty, schema[ty].default_value(), &packed, &mut whole);
            self.refer_all(ty, &whole, json.token());
            self.whole = whole;
        }
        for (required, value) in &schema[definition].requires {
            self.value_bytes += value.len() as u64;
            self.refer_all(schema[*required].ty, value, json.token());
        }
        self.definition = None;
        let kept = is_kept.then(|| (Span::push_slice(&mut self.layer.bytes, &packed), !outcome.is_clean));
        self.packed = packed;
        kept
    }
}

impl Context for LayerReader<'_> {
    fn entity(&mut self, address: &str, token: Token) -> Result<u64, Box<Diagnostic>> {
        Ok(EntityWord::Written(self.address(address, token).0).encode())
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        let schema = self.context.schema;
        let asset = self.linker.resolve(written, wanted.kind)?;
        let Some(of) = wanted.of.filter(|_| asset.as_str().ends_with(DATA_EXTENSION)) else { return Ok(asset) };
        if let Some(found) = self.linker.data_type(&asset)
            && schema.find(found).is_some_and(|found| schema.find(of) != Some(found))
        {
            let wrong =
                Diagnostic::error(Code::InvalidReference, format!("`{asset}` is a `{found}`, and not a `{of}`"));
            return Err(Box::new(wrong.hint("name an asset of that type")));
        }
        Ok(asset)
    }

    fn report(&mut self, token: Token, diagnostic: Diagnostic) {
        self.problem(token, diagnostic);
    }
}
