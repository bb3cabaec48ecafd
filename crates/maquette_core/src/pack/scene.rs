//! A composed scene in binary form. Its values name their types, so any program with types of those names can read it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Code, Diagnostic, Library, Reference,
    compose::{Composed, Plain},
    diagnostics::{FileId, Origin, Problems},
    json::{self, Token},
    layer::{Link, LinkKind},
    schema::{DefinitionRef, Role, Schema},
    span::Span,
    value::{self, Context},
};

/// No text starts so.
pub(crate) const MAGIC: &[u8] = b"\xffMaquette scene";

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub links: Vec<(String, LinkKind, u64, String)>,
    /// The link to each of the scene's sources.
    pub sources: Vec<u32>,
    /// The name and the [shape](Schema::shape) of each type that its slots number.
    pub types: Vec<(String, u64)>,
    pub entities: u64,
    pub value_bytes: u64,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) fn encode(schema: &Schema, composed: &Composed, links: &[Link], mut head: Head) -> Vec<u8> {
    let mut plain = composed.to_plain();
    let mut used: Vec<DefinitionRef> = plain.slots.iter().map(|slot| slot.definition).collect();
    used.sort_unstable();
    used.dedup();
    for slot in &mut plain.slots {
        slot.definition = DefinitionRef(used.partition_point(|other| *other < slot.definition) as u32);
    }
    head.types = used.into_iter().map(|it| (schema[it].name.clone(), schema.shape(it))).collect();
    head.links = links.iter().map(|link| (link.to.to_string(), link.kind, link.count, link.entity.clone())).collect();
    let link_to =
        |source: &Arc<Composed>| links.iter().position(|link| link.kind.nests() && link.to == source.reference);
    head.sources = composed.sources.iter().map(|source| link_to(source).unwrap_or_default() as u32).collect();
    postcard::to_extend(&(head, plain), MAGIC.to_vec()).expect("a scene always serializes to memory")
}

/// A scene that still lacks its sources.
pub(crate) struct Decoded {
    pub head: Head,
    pub composed: Composed,
}

pub(crate) fn unreadable(scene: &Reference) -> Diagnostic {
    Diagnostic::error(Code::InvalidPack, format!("`{scene}` is damaged in the pack")).hint("pack the project again")
}

pub(crate) fn decode(
    library: &Library,
    (scene, file): (&Reference, FileId),
    bytes: &[u8],
) -> Result<Decoded, Box<Diagnostic>> {
    let schema = &**library.schema();
    let (head, mut plain): (Head, Plain) =
        postcard::from_bytes(&bytes[MAGIC.len()..]).map_err(|_| unreadable(scene))?;
    let stale = |name: &str, why: &str| {
        let message = format!("the pack is stale: `{scene}` has a `{name}`, {why}");
        Box::new(
            Diagnostic::error(Code::StalePack, message)
                .at_component(name)
                .hint("export the types, and pack the project again"),
        )
    };
    let mut types = Vec::new();
    for (name, shape) in &head.types {
        let Some(present) = schema.usable(name, &Role::ALL) else {
            return Err(Box::new(schema.explain_unusable(name, &Role::ALL)));
        };
        let former = (schema.shape(present) != *shape).then(|| {
            let theirs = library.declared_schema()?;
            let former = theirs
                .find(name)
                .filter(|it| theirs.shape(*it) == *shape && theirs[*it].role == schema[present].role)?;
            // What such a field brings has been composed in already.
            let has_grafts =
                theirs[theirs[former].ty].contains.instances || schema[schema[present].ty].contains.instances;
            (!has_grafts).then_some((theirs, former))
        });
        types.push((
            present,
            former.map(|former| former.ok_or_else(|| stale(name, "and that type has changed"))).transpose()?,
        ));
    }
    for (number, slot) in plain.slots.iter_mut().enumerate() {
        let &(present, former) = types.get(slot.definition.index()).ok_or_else(|| unreadable(scene))?;
        (slot.definition, slot.origin) = (present, Origin { file, token: Token(number as u32) });
        let (written_by, written_as) = former.unwrap_or((schema, present));
        let value = plain
            .bytes
            .get(slot.value.range())
            .filter(|it| value::is_well_formed(written_by, written_by[written_as].ty, it));
        let value = value.ok_or_else(|| unreadable(scene))?;
        if former.is_some() {
            let converted = convert(value, (written_by, written_as), (schema, present));
            let converted =
                converted.map_err(|why| stale(&schema[present].name, &format!("which no longer fits: {why}")))?;
            slot.value = Span::push_slice(&mut plain.bytes, &converted);
        }
    }
    let is_in_order = types.is_sorted_by_key(|(present, _)| *present);
    let composed = Composed::from_plain(schema, (scene, file), plain, is_in_order).ok_or_else(|| unreadable(scene))?;
    Ok(Decoded { head, composed })
}

impl Head {
    pub fn links(&self) -> Vec<Link> {
        let link = |(to, kind, count, entity): &(String, LinkKind, u64, String)| Link {
            to: Reference::from_canonical(to),
            kind: *kind,
            count: *count,
            token: Token::NONE,
            entity: entity.clone(),
        };
        self.links.iter().map(link).collect()
    }

    pub fn problems(&self, file: FileId) -> Problems {
        let mut problems = Problems::default();
        (0..)
            .zip(&self.warnings)
            .for_each(|(number, warning)| problems.push(Origin { file, token: Token(number) }, warning.clone()));
        problems
    }
}

/// Maps fields and variants by their names, by way of JSON.
fn convert(
    value: &[u8],
    (theirs, former): (&Schema, DefinitionRef),
    (ours, present): (&Schema, DefinitionRef),
) -> Result<Vec<u8>, String> {
    let (mut text, mut packed, mut context) = (Vec::new(), Vec::new(), Converting(None));
    value::write_json(theirs, theirs[former].ty, value, &mut |word| Some(word.to_string()), &mut text);
    let parsed = json::parse(&String::from_utf8_lossy(&text)).map_err(|diagnostic| diagnostic.message)?;
    value::read(ours, ours[present].ty, parsed.tape.root(), &mut packed, &mut context);
    context.0.map_or(Ok(packed), Err)
}

/// It keeps the first problem.
struct Converting(Option<String>);

impl Context for Converting {
    fn entity(&mut self, word: &str, _: Token) -> Result<u64, Box<Diagnostic>> {
        word.parse().map_err(|_| Box::new(Diagnostic::error(Code::InvalidValue, "text has become an entity field")))
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        Reference::from_canonical(written).of_kind(wanted.kind)
    }

    fn report(&mut self, _: Token, diagnostic: Diagnostic) {
        self.0.get_or_insert(diagnostic.message);
    }
}
