//! Applies one file over its sources: first every row, then every change.

use std::sync::Arc;

use hashbrown::{HashMap, HashTable};

use super::{
    Composed, Inside, OwnEntity, ROOT, Row, Slot, Swap, address::Found, field_instances::Previews, session::Session,
    swaps::Swaps,
};
use crate::{
    Code, Diagnostic, Reference, Severity, Stamp,
    address::join,
    diagnostics::{too_deeply_nested, too_many_bytes, too_many_entities},
    json::{self, Token},
    layer::{Address, AddressRef, Entry, Layer, LayerReader, Link, ReadContext, Write},
    limits,
    problems::{Origin, Problems},
    schema::{DefinitionRef, Schema},
    span::Span,
    value::Edit,
};

/// A file that has been read.
pub(crate) struct File<'a> {
    pub context: ReadContext<'a>,
    pub stamp: Option<Stamp>,
    pub layer: Layer,
    /// About how many bytes its own values take.
    pub value_bytes: u64,
}

pub(crate) struct Composition {
    pub scene: Composed,
    pub problems: Problems,
    /// The links that arguments make, which reading the file alone could not tell. If there are any, the scene lacks what
    /// they bring, and the file is to be composed again with them.
    pub new_links: Vec<Link>,
    /// Every asset that arguments refer to.
    pub argument_assets: Vec<Reference>,
}

/// Composes one file. `sources` has the composed scene for each of `links` that nests, unless that scene is faulty
/// beyond use.
pub(crate) fn compose(file: File, links: &[Link], sources: &[Option<Arc<Composed>>]) -> Composition {
    let session = Session {
        context: file.context,
        links,
        sources,
        swapped: Default::default(),
        new_links: Default::default(),
        argument_assets: Default::default(),
        data_assets: Default::default(),
    };
    let linked = sources.iter().flatten().cloned().collect();
    let (mut scene, problems) = compose_file(&session, file, sources, linked, Vec::new());
    scene.has_faulty_source = links.iter().zip(sources).any(|(link, source)| link.kind.nests() && source.is_none());
    Composition {
        scene,
        problems,
        new_links: session.new_links.into_inner(),
        argument_assets: session.argument_assets.into_inner(),
    }
}

/// `sources` goes by the file's links, and `swaps` are those of the files around it.
pub(super) fn compose_file(
    session: &Session,
    File { context, stamp, mut layer, value_bytes }: File,
    sources: &[Option<Arc<Composed>>],
    linked: Vec<Arc<Composed>>,
    swaps: Vec<Swap>,
) -> (Composed, Problems) {
    let ReadContext { schema, reference, file, .. } = context;
    let scene = Composed {
        reference: reference.clone(),
        file,
        stamp,
        is_save: layer.is_save,
        record: layer.record.take(),
        depends: layer.depends.drain(..).map(|(asset, token)| (asset, Origin { file, token })).collect(),
        tree: Default::default(),
        rows: Vec::with_capacity(layer.entities.len() + 1),
        order: None,
        slots: Vec::with_capacity(layer.writes.len()),
        resources: Span::default(),
        own_entities: Vec::with_capacity(layer.entities.len()),
        keys: HashTable::with_capacity(layer.entities.len()),
        late_keys: Default::default(),
        hasher: Default::default(),
        base: Inside::Nothing,
        sources: Vec::new(),
        moved: layer.moved.iter().map(|&(from, to)| (layer.text(from).into(), layer.text(to).into())).collect(),
        by_position: HashMap::new(),
        parameters: Vec::new(),
        arguments: Vec::new(),
        swaps,
        linked,
        has_faulty_source: false,
        patched_assets: Vec::new(),
        value_bytes,
        depth: 0,
        // The layer's spans stay good, since its buffers become the start of the scene's.
        bytes: std::mem::take(&mut layer.bytes),
        text: std::mem::take(&mut layer.text),
    };
    let mut composer = Composer {
        schema,
        session,
        addresses: std::mem::take(&mut layer.addresses),
        edits: std::mem::take(&mut layer.edits),
        argument_reader: LayerReader::new(context, layer.dialect),
        arguments: Vec::new(),
        swaps: Swaps::default(),
        previews: Previews::default(),
        is_over_limit: false,
        layer: &layer,
        sources,
        scene,
        problems: Problems::default(),
        imports: Vec::new(),
        import_numbers: HashMap::new(),
        changes: Vec::with_capacity(layer.entities.len() + layer.overrides.len() + 1),
        removed: Vec::new(),
        dropped_instances: Vec::new(),
        orders: Vec::new(),
        working: Vec::new(),
        scratch: Vec::new(),
    };
    composer.argument_reader.layer.is_save = layer.is_save;
    composer.gather_swaps();
    composer.define_root();
    for entry in &layer.entities {
        composer.define_entity(entry);
    }
    composer.apply_arguments();
    let changes = std::mem::take(&mut composer.changes);
    for change in &changes {
        composer.apply(change);
    }
    composer.apply_resources();
    let successors = composer.rescue_from_dropped_instances();
    composer.apply_parents(&changes);
    if layer.is_save {
        composer.rescue_from_removals(&changes);
    }
    composer.apply_order(&changes);
    composer.apply_removals(&successors);
    composer.declare_parameters();
    let patched = session.data_assets.borrow();
    composer.scene.patched_assets = patched.iter().map(|(asset, read)| (asset.clone(), read.stamp)).collect();
    if layer.is_save {
        composer.fit_all();
        composer.problems.downgrade_for_save();
    }
    (composer.scene, composer.problems)
}

/// An entry of the file, and the row that it changes.
pub(super) struct Change<'a> {
    pub entry: &'a Entry,
    pub row: u32,
    /// Whether the entry defines the entity, rather than overriding one.
    pub is_own: bool,
    /// Whether what it inherits is unknown, so that nothing in it can be called an orphan.
    pub is_blind: bool,
}

/// What an entity is an instance of.
#[derive(Clone)]
pub(super) enum Source {
    Nothing,
    Scene(Arc<Composed>),
    /// A scene that has been reported as faulty.
    Unknown,
}

/// Where a source's buffers were appended to the scene's.
#[derive(Clone, Copy)]
struct Import {
    slots: u32,
    text: u32,
}

pub(super) struct Composer<'a> {
    pub schema: &'a Schema,
    pub layer: &'a Layer,
    pub session: &'a Session<'a>,
    /// The layer's, and then those in arguments.
    pub addresses: Vec<Address>,
    /// The layer's, and then one for each target of each argument.
    pub edits: Vec<Arc<Edit>>,
    pub argument_reader: LayerReader<'a>,
    /// What the arguments do, with the row of each target.
    pub arguments: Vec<(u32, Write)>,
    pub swaps: Swaps,
    pub previews: Previews,
    is_over_limit: bool,
    pub sources: &'a [Option<Arc<Composed>>],
    pub scene: Composed,
    pub problems: Problems,
    /// One for each of the scene's sources.
    imports: Vec<Import>,
    import_numbers: HashMap<*const Composed, u32>,
    pub changes: Vec<Change<'a>>,
    /// The rows that this file removes, with whatever stands below them.
    pub removed: Vec<u32>,
    /// The first row and the owner of each `instantiate` instance that this file replaces or unsets.
    pub dropped_instances: Vec<(u32, u32)>,
    /// The first row and the source of each instance whose rows are out of order.
    pub orders: Vec<(u32, u32)>,
    /// The slots of the entity in hand.
    pub working: Vec<Slot>,
    pub scratch: Vec<u8>,
}

impl<'a> Composer<'a> {
    pub fn origin(&self, token: Token) -> Origin {
        Origin { file: self.scene.file, token }
    }

    /// Reports a problem of the entity at `row`. The diagnostic is made only if it will be kept.
    #[cold]
    pub fn problem(&mut self, severity: Severity, token: Token, row: u32, make: impl FnOnce(&Self) -> Diagnostic) {
        if self.problems.has_room(severity) {
            let diagnostic = Diagnostic { severity, ..make(self) }.at_entity(self.scene.address_of(row));
            self.problems.push(self.origin(token), diagnostic);
        }
    }

    /// Looks up an address written in the entry for `row`. To this file, what an inner one removed is not there.
    pub fn look_up(&self, address: &str) -> Found {
        match self.scene.find_own(address) {
            Found::Row(row) if self.scene.rows[row as usize].is_removed => Found::Orphan,
            // A swap may have emptied the instance that the address leads into.
            Found::Nothing if self.layer.is_save || !self.scene.swaps.is_empty() => Found::Orphan,
            found => found,
        }
    }

    /// Looks up an address, and reports it if it finds nothing. `consequence` says what becomes of an orphan.
    pub fn resolve(&mut self, address: AddressRef, row: u32, within: Within, consequence: &str) -> Found {
        let address = self.addresses[address.0 as usize];
        let found = self.look_up(self.scene.text(address.text));
        let (severity, code, hint) = match found {
            Found::Row(_) | Found::Unknown => return found,
            Found::Orphan => (Severity::Warning, Code::Orphan, "restore it in its scene, or correct the address"),
            Found::Nothing => (
                Severity::Error,
                Code::UnknownEntity,
                "an address is an entity's key, with `/` only to enter an instance",
            ),
        };
        self.problem(severity, address.token, row, |this| {
            let text = this.scene.text(address.text);
            let mut diagnostic = Diagnostic::error(code, format!("there is no entity `{text}`"))
                .hint(this.scene.suggest(text).unwrap_or(hint.into()));
            if found == Found::Orphan {
                diagnostic = diagnostic.with_consequence(consequence);
            }
            diagnostic.component = within.definition.map(|definition| this.schema[definition].name.clone());
            diagnostic.at_field(within.field.map(ToString::to_string).unwrap_or_default())
        });
        found
    }

    fn define_root(&mut self) {
        let entry = &self.layer.root;
        let name = Span::push_text(&mut self.scene.text, self.scene.reference.stem());
        let mut source = self.linked(entry.instance);
        if !self.swaps.is_empty() {
            source = self.swapped(source, &["."], entry.token);
        }
        self.scene.base = self.add_rows(source, name, ROOT, entry.token);
        if let Inside::Source(base) = self.scene.base {
            let shift = self.imports[base as usize].slots;
            self.scene.resources = self.scene.sources[base as usize].resources.shifted(shift);
        }
        self.note_changes(entry, ROOT, self.scene.base);
    }

    fn define_entity(&mut self, entry: &'a Entry) {
        let row = self.scene.rows.len() as u32;
        let mut source = self.linked(entry.instance);
        if !self.swaps.is_empty() {
            let key = self.scene.text(entry.key).to_owned();
            source = self.swapped(source, &[&key], entry.token);
        }
        let inside = self.add_rows(source, entry.key, ROOT, entry.token);
        let is_new = self.scene.add_own_entity(OwnEntity { key: entry.key, row, inside, token: entry.token });
        let key = self.scene.text(entry.key);
        if !is_new {
            self.problem(Severity::Error, entry.token, row, |this| json::repeated_key(this.scene.text(entry.key)));
        } else if let Some(base) = self.scene.source(self.scene.base).filter(|base| base.has_key(key)) {
            let message =
                format!("`{}`, which this scene is a variant of, already has the key `{key}`", base.reference);
            self.problem(Severity::Error, entry.token, row, |_| {
                Diagnostic::error(Code::DuplicateEntity, message)
                    .hint("to change that entity, put this under `overrides`; to add one, choose another key")
            });
        }
        self.note_changes(entry, row, inside);
    }

    /// Adds an entity's row, followed by those of what it inherits.
    pub fn add_rows(&mut self, source: Source, name: Span, parent: u32, token: Token) -> Inside {
        let source = match source {
            Source::Scene(source) if self.count_instance(&source, token) => source,
            other => {
                self.scene.rows.push(Row { name, slots: Span::default(), parent, is_removed: false });
                return if matches!(other, Source::Nothing) { Inside::Nothing } else { Inside::Unknown };
            }
        };
        let number = self.import(&source);
        let import = self.imports[number as usize];
        let first = self.scene.rows.len();
        self.scene.rows.extend(source.rows.iter().map(|row| Row {
            name: row.name.shifted(import.text),
            slots: row.slots.shifted(import.slots),
            parent: row.parent + first as u32,
            is_removed: row.is_removed,
        }));
        self.scene.rows[first] = Row { name, parent, ..self.scene.rows[first] };
        if source.order.is_some() {
            self.orders.push((first as u32, number));
        }
        Inside::Source(number)
    }

    /// Whether one more instance keeps the scene within the limits. The library refuses most scenes that are too large
    /// before they are composed, but it cannot see what swaps and arguments bring.
    fn count_instance(&mut self, source: &Composed, token: Token) -> bool {
        let entities = (self.scene.rows.len() + source.rows.len()) as u64;
        if entities > limits::ENTITIES {
            return self.refuse(token, ROOT, too_many_entities(entities));
        }
        if source.depth >= limits::INSTANCE_DEPTH {
            return self.refuse(token, ROOT, too_deeply_nested());
        }
        self.scene.depth = self.scene.depth.max(source.depth + 1);
        self.count_bytes(source.value_bytes, token, ROOT)
    }

    /// Whether this many more bytes of values keep the scene within the limit.
    pub fn count_bytes(&mut self, bytes: u64, token: Token, row: u32) -> bool {
        self.scene.value_bytes = self.scene.value_bytes.saturating_add(bytes);
        self.scene.value_bytes < limits::VALUE_BYTES || self.refuse(token, row, too_many_bytes(self.scene.value_bytes))
    }

    #[cold]
    fn refuse(&mut self, token: Token, row: u32, over: Diagnostic) -> bool {
        if !std::mem::replace(&mut self.is_over_limit, true) {
            self.problem(Severity::Error, token, row, |_| over);
        }
        false
    }

    /// Appends a source's slots, values and names, once however often it is placed.
    fn import(&mut self, source: &Arc<Composed>) -> u32 {
        *self.import_numbers.entry(Arc::as_ptr(source)).or_insert_with(|| {
            let scene = &mut self.scene;
            self.imports.push(Import { slots: scene.slots.len() as u32, text: scene.text.len() as u32 });
            let bytes = scene.bytes.len() as u32;
            scene.slots.extend(source.slots.iter().map(|slot| Slot { value: slot.value.shifted(bytes), ..*slot }));
            scene.bytes.extend_from_slice(&source.bytes);
            scene.text.push_str(&source.text);
            scene.sources.push(source.clone());
            scene.sources.len() as u32 - 1
        })
    }

    /// Notes which rows an entry and its overrides change.
    fn note_changes(&mut self, entry: &'a Entry, row: u32, inside: Inside) {
        self.note_change(Change { entry, row, is_own: true, is_blind: inside == Inside::Unknown });
        if inside == Inside::Unknown {
            return;
        }
        let source = self.scene.source(inside).cloned();
        for entry in self.layer.overrides_of(entry) {
            let address = self.scene.text(entry.key);
            let found = match source.as_ref().filter(|_| !address.contains('@')) {
                // What this file's own `instantiate` fields bring can be overridden too.
                None => self.look_up(&join(&self.scene.address_of(row), address)),
                Some(source) => match source.find(address) {
                    Found::Row(inner) if !source.rows[inner as usize].is_removed => Found::Row(row + inner),
                    Found::Unknown => Found::Unknown,
                    _ => Found::Orphan,
                },
            };
            match found {
                Found::Row(row) => self.note_change(Change { entry, row, is_own: false, is_blind: false }),
                Found::Unknown => {}
                Found::Orphan | Found::Nothing => {
                    self.problem(Severity::Warning, entry.token, row, |this| {
                        let address = this.scene.text(entry.key);
                        let owner =
                            source.as_ref().map_or("this entity".into(), |source| format!("`{}`", source.reference));
                        let message = format!("{owner} has no entity `{address}`");
                        let hint =
                            "it applies again if the entity returns; otherwise correct the address, or remove it";
                        Diagnostic::warning(Code::Orphan, message)
                            .with_consequence("this override is skipped")
                            .hint(source.as_ref().and_then(|source| source.suggest(address)).unwrap_or(hint.into()))
                    });
                }
            }
        }
    }

    fn note_change(&mut self, change: Change<'a>) {
        self.note_arguments(&change);
        self.preview_writes(&change);
        self.changes.push(change);
    }

    fn apply(&mut self, change: &Change) {
        let Change { entry, row, .. } = *change;
        if entry.writes.len > 0 {
            let inherited = self.scene.rows[row as usize].slots;
            self.scene.rows[row as usize].slots =
                self.rewrite_slots(inherited, &self.layer.writes[entry.writes.range()], row, change.is_blind);
        }
        if let Some(name) = entry.name {
            self.scene.rows[row as usize].name = name;
        }
        if row != ROOT {
            if entry.is_removed {
                self.removed.push(row);
            }
        } else if entry.is_removed || entry.parent.is_some() {
            self.problem(Severity::Warning, entry.token, row, |_| {
                Diagnostic::warning(Code::Orphan, "this entity has become the root, which stays where it is")
                    .hint("take `removed` and `parent` out of this override")
            });
        }
    }

    fn apply_resources(&mut self) {
        if self.layer.is_save {
            self.inherit_level_resources();
        }
        self.scene.resources =
            self.rewrite_slots(self.scene.resources, &self.layer.writes[self.layer.resources.range()], ROOT, false);
    }
}

/// The value that an address stands in, if it does.
#[derive(Clone, Copy, Default)]
pub(super) struct Within<'a> {
    pub definition: Option<DefinitionRef>,
    pub field: Option<&'a crate::value::FieldPath<'a>>,
}
