//! A composed scene in the binary form of a pack. Its values name their types, so any program with types of those names
//! can read it.

use std::sync::Arc;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    file::Read,
    stored::{StoredLinkKind, StoredWarning},
};
use crate::{
    Code, Diagnostic, Library, Reference,
    compose::{Composed, FileArgument, Parameter, SerializedScene, Target},
    json::{self, Token},
    layer::Link,
    pack::SCENE_MAGIC as MAGIC,
    problems::{FileId, Origin, Problems},
    schema::{DefinitionRef, Role, Schema, TypeRef},
    span::Span,
    value::{self, Context, Dialect, FieldPathBuf, Packed, Part},
};

/// What a binary scene says besides its rows. The layout has no names, so the order of the fields is the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Head {
    /// For each [`Link`]: the reference, the kind, the count and the entity.
    links: Vec<(String, StoredLinkKind, u64, String)>,
    /// The link to each of the scene's sources.
    pub sources: Vec<u32>,
    /// The name and the [shape](Schema::shape) of each type that its slots number.
    types: Vec<(String, u64)>,
    pub entities: u64,
    pub value_bytes: u64,
    warnings: Vec<StoredWarning>,
}

/// What version 2 of the pack has after the rows.
#[derive(Default, Serialize, Deserialize)]
struct Tail {
    parameters: Vec<StoredParameter>,
    /// See [`Composed::by_position`].
    by_position: Vec<(String, String)>,
}

/// One of the arguments that follow the tail, where the file gives any. Its value is JSON, and its type that of a field.
#[derive(Serialize, Deserialize)]
struct StoredArgument {
    row: u32,
    name: String,
    component: String,
    field: String,
    value: String,
}

impl StoredArgument {
    fn of(schema: &Schema, composed: &Composed, argument: &FileArgument) -> Option<Self> {
        let parameter = composed.source_of(argument.row)?.parameter(&argument.name)?;
        let target = parameter.targets.iter().find(|target| target.ty() == argument.ty)?;
        Some(Self {
            row: argument.row,
            name: argument.name.clone(),
            component: schema[target.component].name.clone(),
            field: target.field().to_string(),
            value: spell(schema, argument.ty, &argument.value),
        })
    }

    fn read(self, schema: &Schema) -> Result<FileArgument, String> {
        let component = schema.usable(&self.component, &[Role::Component]).ok_or("its component is gone")?;
        let part = Part::find(schema, schema[component].ty, &FieldPathBuf::parse(&self.field));
        let ty = part.map_err(|_| "its field is gone")?.ty;
        let value = Packed::from_bytes(read_spelled(schema, ty, &self.value)?);
        Ok(FileArgument { row: self.row, name: self.name, ty, value })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredParameter {
    name: String,
    was: Vec<String>,
    doc: Option<String>,
    /// The row, the component's name and the field's path of each.
    targets: Vec<(u32, String, String)>,
}

impl Tail {
    fn of(schema: &Schema, composed: &Composed) -> Self {
        let store_target = |it: &Target| (it.row, schema[it.component].name.clone(), it.field().to_string());
        let store = |it: &Parameter| StoredParameter {
            name: it.name.clone(),
            was: it.was.clone(),
            doc: it.doc.clone(),
            targets: it.targets.iter().map(store_target).collect(),
        };
        let mut by_position: Vec<_> = composed.by_position.clone().into_iter().collect();
        by_position.sort();
        Self { parameters: composed.parameters.iter().map(store).collect(), by_position }
    }
}

pub(super) fn encode<'a>(
    schema: &Schema,
    composed: &Composed,
    file: &Read,
    warnings: impl Iterator<Item = &'a Diagnostic>,
) -> Result<Vec<u8>, Box<Diagnostic>> {
    let mut serialized = composed.to_serialized();
    let mut used: Vec<DefinitionRef> = serialized.slots.iter().map(|slot| slot.definition).collect();
    used.sort_unstable();
    used.dedup();
    for slot in &mut serialized.slots {
        slot.definition = DefinitionRef(used.partition_point(|other| *other < slot.definition) as u32);
    }
    let link_to =
        |source: &Arc<Composed>| file.links.iter().position(|link| link.kind.nests() && link.to == source.reference);
    let store_link = |link: &Link| (link.to.to_string(), link.kind.into(), link.count, link.entity.clone());
    let head = Head {
        links: file.links.iter().map(store_link).collect(),
        sources: composed.sources.iter().map(|source| link_to(source).unwrap_or_default() as u32).collect(),
        types: used.into_iter().map(|it| (schema[it].name.clone(), schema.shape(it))).collect(),
        entities: file.entities,
        value_bytes: file.value_bytes,
        warnings: warnings.map(StoredWarning::of).collect::<Result<_, _>>()?,
    };
    let mut bytes = MAGIC.to_vec();
    let arguments: Vec<_> =
        composed.arguments.iter().filter_map(|it| StoredArgument::of(schema, composed, it)).collect();
    postcard::to_extend(&(head, serialized, Tail::of(schema, composed), arguments), &mut bytes)
        .expect("a scene always serializes to memory");
    Ok(bytes)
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
    let ((head, mut serialized), rest): ((Head, SerializedScene), _) =
        postcard::take_from_bytes(&bytes[MAGIC.len()..]).map_err(|_| unreadable(scene))?;
    let (tail, rest): (Tail, _) = take_if_present(rest).ok_or_else(|| unreadable(scene))?;
    let (arguments, _): (Vec<StoredArgument>, _) = take_if_present(rest).ok_or_else(|| unreadable(scene))?;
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
        let former = if schema.shape(present) == *shape {
            None
        } else {
            let former = former_type(library, name, *shape, present);
            Some(former.ok_or_else(|| stale(name, "and that type has changed"))?)
        };
        types.push((present, former));
    }
    for (number, slot) in serialized.slots.iter_mut().enumerate() {
        let &(present, former) = types.get(slot.definition.index()).ok_or_else(|| unreadable(scene))?;
        slot.definition = present;
        slot.origin = Origin { file, token: Token(number as u32) };
        let (written_by, written_as) = former.unwrap_or((schema, present));
        let value = serialized
            .bytes
            .get(slot.value.range())
            .filter(|it| value::is_well_formed(written_by, written_by[written_as].ty, it));
        let value = value.ok_or_else(|| unreadable(scene))?;
        if former.is_some() {
            let converted =
                read_spelled(schema, schema[present].ty, &spell(written_by, written_by[written_as].ty, value));
            let converted =
                converted.map_err(|why| stale(&schema[present].name, &format!("which no longer fits: {why}")))?;
            slot.value = Span::push_slice(&mut serialized.bytes, &converted);
        }
    }
    let is_in_order = types.is_sorted_by_key(|(present, _)| *present);
    let mut composed =
        Composed::from_serialized(schema, (scene, file), serialized, is_in_order).ok_or_else(|| unreadable(scene))?;
    composed.by_position = tail.by_position.into_iter().collect();
    for StoredParameter { name, was, doc, targets: stored } in tail.parameters {
        let mut targets = Vec::new();
        for (row, name, field) in stored {
            if row as usize >= composed.rows.len() {
                return Err(unreadable(scene).into());
            }
            let component = schema
                .usable(&name, &[Role::Component])
                .ok_or_else(|| schema.explain_unusable(&name, &[Role::Component]))?;
            let part = Part::find(schema, schema[component].ty, &FieldPathBuf::parse(&field))
                .map_err(|_| stale(&name, &format!("which has lost the field `{field}` of a parameter")))?;
            targets.push(Target { row, component, part: Arc::new(part) });
        }
        composed.parameters.push(Parameter { name, was, doc, targets });
    }
    for stored in arguments {
        if stored.row as usize >= composed.rows.len() {
            return Err(unreadable(scene).into());
        }
        let component = stored.component.clone();
        let argument =
            stored.read(schema).map_err(|why| stale(&component, &format!("whose argument no longer fits: {why}")))?;
        composed.arguments.push(argument);
    }
    Ok(Decoded { head, composed })
}

/// Reads a section that earlier packs end without.
fn take_if_present<T: Default + DeserializeOwned>(bytes: &[u8]) -> Option<(T, &[u8])> {
    if bytes.is_empty() { Some((T::default(), bytes)) } else { postcard::take_from_bytes(bytes).ok() }
}

/// The type that a pack's values were written with, as its own types files have it, if they can be converted from that.
fn former_type<'a>(
    library: &'a Library,
    name: &str,
    shape: u64,
    present: DefinitionRef,
) -> Option<(&'a Schema, DefinitionRef)> {
    let ours = &**library.schema();
    let (theirs, former) = library.declared_schemas().iter().find_map(|theirs| {
        let former = theirs.find(name)?;
        (theirs.shape(former) == shape && theirs[former].role == ours[present].role).then_some((theirs, former))
    })?;
    // What an `instantiate` field brings has been composed in already, and cannot follow a change.
    let has_instances = theirs[theirs[former].ty].contains.instances || ours[ours[present].ty].contains.instances;
    (!has_instances).then_some((theirs, former))
}

impl Head {
    pub fn links(&self) -> Vec<Link> {
        let link = |(to, kind, count, entity): &(String, StoredLinkKind, u64, String)| Link {
            to: Reference::from_canonical(to),
            kind: (*kind).into(),
            count: *count,
            token: Token::NONE,
            entity: entity.clone(),
        };
        self.links.iter().map(link).collect()
    }

    /// The warnings that the scene drew when it was packed. `None` if one has a code that no pack holds.
    pub fn problems(&self, file: FileId) -> Option<Problems> {
        let mut problems = Problems::default();
        for (number, warning) in (0..).zip(&self.warnings) {
            problems.push(Origin { file, token: Token(number) }, warning.diagnostic()?);
        }
        Some(problems)
    }
}

/// A packed value as JSON, so that another type can map its fields and variants by their names.
fn spell(schema: &Schema, ty: TypeRef, value: &[u8]) -> String {
    let mut text = Vec::new();
    value::write_json(schema, ty, value, &mut |word| Some(word.to_string()), &mut text);
    String::from_utf8_lossy(&text).into()
}

fn read_spelled(schema: &Schema, ty: TypeRef, text: &str) -> Result<Vec<u8>, String> {
    let mut packed = Vec::new();
    let mut context = Converting(None);
    let parsed = json::parse(text).map_err(|diagnostic| diagnostic.message)?;
    value::encode(schema, ty, parsed.tape.root(), Dialect::Whole, &mut packed, &mut context);
    context.0.map_or(Ok(packed), Err)
}

/// The context of a conversion, which keeps the first problem's message.
struct Converting(Option<String>);

impl Context for Converting {
    fn entity(&mut self, word: &str, _: Token) -> Result<u64, Box<Diagnostic>> {
        word.parse().map_err(|_| Box::new(Diagnostic::error(Code::InvalidValue, "text has become an entity field")))
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        Reference::from_canonical(written).of_kind(wanted.kind)
    }

    fn report(&mut self, _: Token, diagnostic: Diagnostic) {
        if diagnostic.is_error() {
            self.0.get_or_insert(diagnostic.message);
        }
    }
}
