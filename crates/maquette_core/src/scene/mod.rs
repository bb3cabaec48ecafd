//! A composed scene, checked as something to spawn on its own.

mod check;

use std::sync::Arc;

use crate::{
    Code, Diagnostic, Reference, Report, Severity, Stamp,
    address::join,
    compose::{Composed, FileArgument, Parameter, ROOT, Slot, Tree},
    problems::{Origin, Problems},
    schema::{DefinitionRef, Role, Schema},
    value::{self, EntityWord, FieldInstance},
};

/// An entity of a [`Scene`]. Rows count from the root's 0, and those of removed entities are not used again.
pub type Row = u32;

/// A scene with every instance expanded and every override applied. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Scene {
    schema: Arc<Schema>,
    composed: Arc<Composed>,
    tree: Arc<Tree>,
}

/// A component, a pair of a relation, or a resource.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    scene: &'a Scene,
    slot: &'a Slot,
    /// All values of the same entity.
    beside: &'a [Slot],
}

/// The values of an entity, or the resources.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    scene: &'a Scene,
    all: &'a [Slot],
    rest: std::slice::Iter<'a, Slot>,
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let slot = self.rest.next()?;
        // Nothing requires a pair, and an entity may have very many.
        let is_component = self.scene.schema[slot.definition].role == Role::Component;
        Some(Value { scene: self.scene, slot, beside: if is_component { self.all } else { &[] } })
    }
}

impl<'a> Value<'a> {
    /// What it is a value of.
    pub fn definition(&self) -> DefinitionRef {
        self.slot.definition
    }

    /// For a pair, the target's row minus the owner's.
    pub fn target(&self) -> Option<i32> {
        (self.scene.schema[self.slot.definition].role == Role::Relation).then_some(self.slot.target)
    }

    /// The outermost place that wrote it.
    #[doc(hidden)]
    pub fn origin(&self) -> Origin {
        self.slot.origin
    }

    /// Whether the scene's own file writes it, rather than only inheriting it.
    #[doc(hidden)]
    pub fn is_own(&self) -> bool {
        self.slot.origin.file == self.scene.composed.file
    }

    /// What the files wrote, [packed](crate::value), without the defaults.
    pub fn written(&self) -> &'a [u8] {
        self.scene.composed.value(self.slot)
    }

    /// Appends the whole value, [packed](crate::value).
    pub fn complete(&self, out: &mut Vec<u8>) {
        let schema = &*self.scene.schema;
        let start = schema.starting_value(self.slot.definition, self.beside.iter().map(|slot| slot.definition));
        value::complete(schema, schema[self.slot.definition].ty, start, self.written(), out);
    }
}

impl Scene {
    /// The root's row.
    pub const ROOT: Row = ROOT;

    fn new(schema: Arc<Schema>, composed: Arc<Composed>) -> Self {
        Self { schema, tree: composed.tree.get_or_init(|| Arc::new(Tree::of(&composed))).clone(), composed }
    }

    /// With `excuses_unset`, the scene may leave required fields to the files that place it.
    pub(crate) fn checked(
        schema: Arc<Schema>,
        composed: Arc<Composed>,
        excuses_unset: bool,
        problems: &mut Problems,
    ) -> Self {
        let scene = Self::new(schema, composed);
        scene.check(excuses_unset, problems);
        scene
    }

    pub(crate) fn composed(&self) -> &Composed {
        &self.composed
    }

    /// The scene's file.
    pub fn reference(&self) -> &Reference {
        &self.composed.reference
    }

    /// Whether it is one of the project's files, rather than bytes that code gave.
    pub fn is_project_file(&self) -> bool {
        self.composed.stamp.is_some()
    }

    /// Whether it is a save game.
    pub fn is_save(&self) -> bool {
        self.composed.is_save
    }

    /// For a save, what it holds besides entities and resources. One of version 1 has nothing.
    #[doc(hidden)]
    pub fn record(&self) -> Option<&serde_json::Value> {
        self.composed.record.as_ref()
    }

    /// Whether it can be spawned on its own, with no required field left to a file that places it.
    pub fn stands_alone(&self) -> bool {
        let mut problems = Problems::default();
        self.check(false, &mut problems);
        !problems.has_errors()
    }

    /// Whether both came from one reading of the same files, so that their rows are the same.
    pub fn is_same(&self, other: &Scene) -> bool {
        Arc::ptr_eq(&self.composed, &other.composed)
    }

    /// The files that it is made of, each with the state that it was read in.
    pub fn files(&self) -> impl Iterator<Item = (&Reference, Stamp)> {
        self.parts().into_iter().flat_map(|part| {
            let patched = part.patched_assets.iter().map(|(asset, stamp)| (asset, *stamp));
            part.stamp.map(|stamp| (&part.reference, stamp)).into_iter().chain(patched)
        })
    }

    /// What those files list under `depends`.
    #[doc(hidden)]
    pub fn depends(&self) -> impl Iterator<Item = &(Reference, Origin)> {
        self.parts().into_iter().flat_map(|part| &part.depends)
    }

    /// The scene and all that it is made of, each once.
    fn parts(&self) -> Vec<&Composed> {
        let mut parts = vec![&*self.composed];
        let mut seen = hashbrown::HashSet::new();
        let mut next = 0;
        while let Some(part) = parts.get(next) {
            parts.extend(part.sources.iter().filter(|source| seen.insert(Arc::as_ptr(source))).map(|source| &**source));
            next += 1;
        }
        parts
    }

    /// The types that its values follow.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// How many entities it has.
    pub fn entity_count(&self) -> usize {
        self.tree.len
    }

    /// One more than its greatest row.
    pub fn row_count(&self) -> usize {
        self.tree.links.len()
    }

    /// Its entities with their depths, depth first and siblings in order.
    pub fn walk(&self) -> impl Iterator<Item = (Row, u32)> {
        std::iter::successors(Some((ROOT, 0)), |&(mut row, mut depth)| {
            if let Some(child) = self.children(row).next() {
                return Some((child, depth + 1));
            }
            while self.tree.links[row as usize].1 == ROOT {
                row = self.parent(row)?;
                depth -= 1;
            }
            Some((self.tree.links[row as usize].1, depth))
        })
    }

    /// An entity's children, in order.
    #[inline]
    pub fn children(&self, row: Row) -> impl Iterator<Item = Row> {
        let some = |row: Row| (row != ROOT).then_some(row);
        std::iter::successors(some(self.tree.links[row as usize].0), move |&child| {
            some(self.tree.links[child as usize].1)
        })
    }

    /// An entity's parent. The root has none.
    #[inline]
    pub fn parent(&self, row: Row) -> Option<Row> {
        (row != ROOT).then(|| self.composed.rows[row as usize].parent)
    }

    /// An entity and those above it, nearest first.
    pub fn self_and_ancestors(&self, row: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(Some(row), |&at| self.parent(at))
    }

    /// A packed value of the entity at `row` as JSON, with addresses in its entity fields.
    pub fn to_json(&self, row: Row, definition: DefinitionRef, packed: &[u8]) -> serde_json::Value {
        let address = &mut |word| Some(self.address(EntityWord::decode(word).row_from(row)?));
        value::to_json(self.schema(), self.schema()[definition].ty, packed, address)
    }

    /// An entity's display name.
    #[inline]
    pub fn name(&self, row: Row) -> &str {
        self.composed.text(self.composed.rows[row as usize].name)
    }

    /// An entity's address.
    pub fn address(&self, row: Row) -> String {
        self.composed.address_of(row)
    }

    /// The entity at an address that counts from the entity `from`. Former addresses follow `moved`.
    pub fn find(&self, from: Row, address: &str) -> Option<Row> {
        match from {
            ROOT => self.composed.find_live(address),
            _ => self.composed.find_live(&join(&self.address(from), address)),
        }
    }

    /// Like [`find`](Self::find) from the root, for an entity that some file may have removed.
    #[doc(hidden)]
    pub fn find_even_removed(&self, address: &str) -> Option<Row> {
        self.composed.find_even_removed(address)
    }

    /// The entity at an address, or an error that helps to find it.
    pub fn row(&self, address: &str) -> Result<Row, Report> {
        self.find(ROOT, address).ok_or_else(|| {
            let message = format!("`{}` has no entity `{address}`", self.reference());
            let hint =
                self.composed.suggest(address).unwrap_or_else(|| "`maquette run` lists a scene's addresses".into());
            Diagnostic::error(Code::UnknownEntity, message).hint(hint).into()
        })
    }

    /// The scene that an entity is an instance of. For the root, the scene that this one is a variant of.
    pub fn source(&self, row: Row) -> Option<&Reference> {
        self.composed.source_of(row).map(|source| &source.reference)
    }

    /// The [`source`](Self::source) of an entity, composed. Its rows stand in this one from `row` on.
    pub fn source_scene(&self, row: Row) -> Option<Scene> {
        self.composed.source_of(row).map(|source| Self::new(self.schema.clone(), source.clone()))
    }

    /// The scene's parameters, with those that it inherits.
    pub fn parameters(&self) -> &[Parameter] {
        &self.composed.parameters
    }

    /// The parameter that has a name, or else one that had it.
    pub fn parameter(&self, name: &str) -> Result<&Parameter, Report> {
        self.composed.parameter(name).ok_or_else(|| {
            Diagnostic { severity: Severity::Error, ..Composed::no_such_parameter(Some(&self.composed), name) }.into()
        })
    }

    /// Whether an entity is there, and has a component or one that requires it.
    pub fn has_component(&self, row: Row, component: DefinitionRef) -> bool {
        self.composed.has_component(&self.schema, row, component)
    }

    /// Where it differs from the scene of its file: each address that an outer file or code has swapped, with the scene
    /// that stands there now, or `None` for none. Only a [`source_scene`](Self::source_scene) has any, and the result
    /// of [`Library::swapped`](crate::Library::swapped).
    pub fn swaps(&self) -> impl ExactSizeIterator<Item = (&str, Option<&Reference>)> {
        self.composed.swaps.iter().map(|swap| (&*swap.address, swap.scene.as_ref().map(|scene| &scene.reference)))
    }

    /// The arguments that the scene's own file gives to its instances.
    #[doc(hidden)]
    pub fn arguments(&self) -> &[FileArgument] {
        &self.composed.arguments
    }

    /// The arguments that the files around a nested instance give to it, or may pass on to it, in the order in which they
    /// apply. Each comes with the row that its own rows count from.
    #[doc(hidden)]
    pub fn arguments_around(&self, row: Row) -> Vec<(Row, &FileArgument)> {
        self.composed.arguments_around(row)
    }

    /// The root of the instance that a field of the entity at `row` has brought.
    #[doc(hidden)]
    pub fn field_instance(&self, row: Row, component: DefinitionRef, field: &FieldInstance) -> Option<Row> {
        // A pack of version 1 knows the items of a list by position alone.
        let keys = field.keys(&self.schema, component).into_iter().take(1);
        keys.chain(field.keys_by_position(&self.schema, component)).find_map(|key| self.find(row, &key))
    }

    /// The row of an entity and, if it is an instance, the rows of all that it inherits.
    pub fn rows_of(&self, row: Row) -> std::ops::Range<Row> {
        self.composed.rows_of(row)
    }

    /// The roots of an instance and of those that outer files have put into its `instantiate` fields, at any depth.
    #[doc(hidden)]
    pub fn with_field_instances(&self, row: Row) -> Vec<Row> {
        let mut roots = vec![row];
        let mut next = 0;
        while let Some(rows) = roots.get(next).map(|&root| self.rows_of(root)) {
            let added = rows.clone().flat_map(|inner| self.children(inner)).filter(|child| !rows.contains(child));
            roots.extend(added.filter(|&child| crate::address::is_field_instance(&self.address(child))));
            next += 1;
        }
        roots
    }

    /// The keys and rows of the entities that the file itself lists.
    #[doc(hidden)]
    pub fn own_rows(&self) -> impl Iterator<Item = (&str, Row)> {
        self.composed.own_rows()
    }

    /// The roots of the instances that `instantiate` fields bring, where the file itself sets those fields.
    #[doc(hidden)]
    pub fn own_field_rows(&self) -> Vec<Row> {
        self.composed.own_field_rows()
    }

    /// Whether a variant of this scene may not use a key.
    #[doc(hidden)]
    pub fn has_key(&self, key: &str) -> bool {
        self.composed.has_key(key)
    }

    /// Whether some file has removed an entity.
    pub fn is_removed(&self, row: Row) -> bool {
        self.composed.rows[row as usize].is_removed
    }

    /// A number by which an entity stands among whichever siblings it is given.
    #[doc(hidden)]
    pub fn rank(&self, row: Row) -> u32 {
        *self.tree.ranks.get(row as usize).unwrap_or(&row)
    }

    /// For each row of `other`, the row that has its address here, counted from `from`.
    pub fn rows_for(&self, from: Row, other: &Scene) -> Vec<Option<Row>> {
        let rows = 0..other.row_count() as Row;
        let is_source = self.composed.source_of(from).is_some_and(|source| Arc::ptr_eq(source, &other.composed));
        if is_source || (from == ROOT && self.is_same(other)) {
            return rows.map(|row| Some(from + row).filter(|&row| !self.is_removed(row))).collect();
        }
        let row_for = |row: Row| {
            let address = other.address(row);
            // What this scene has put into an `instantiate` field has the address of what it replaces, and is another thing.
            let is_inherited =
                |found: &Row| from == ROOT || !address.contains('@') || self.rows_of(from).contains(found);
            self.find(from, &address).filter(|found| !other.is_removed(row) && is_inherited(found))
        };
        rows.map(row_for).collect()
    }

    /// An entity's components and pairs.
    pub fn values(&self, row: Row) -> Values<'_> {
        self.values_in(self.composed.slots_of(row))
    }

    /// An entity's whole component, [packed](crate::value), if a file wrote it or another component requires it.
    pub fn whole(&self, row: Row, component: DefinitionRef) -> Option<Vec<u8>> {
        let mut whole =
            Vec::with_capacity(self.schema[self.schema[component].ty].default_value().map_or(0, <[u8]>::len));
        match self.values(row).find(|value| value.definition() == component) {
            Some(value) => value.complete(&mut whole),
            None => whole.extend(self.schema.required_value(component, self.values(row).map(|it| it.definition()))?),
        }
        Some(whole)
    }

    /// The resources. Their entity fields count from the root.
    pub fn resources(&self) -> Values<'_> {
        self.values_in(&self.composed.slots[self.composed.resources.range()])
    }

    /// A number below [`values_numbers`](Self::values_numbers) that entities share when they inherit the same values
    /// unchanged, so that work on those can be done once. `None` for an entity with no values.
    #[doc(hidden)]
    pub fn values_number(&self, row: Row) -> Option<usize> {
        let slots = self.composed.rows[row as usize].slots;
        (slots.len > 0).then_some(slots.start as usize)
    }

    /// The bound of [`values_number`](Self::values_number).
    #[doc(hidden)]
    pub fn values_numbers(&self) -> usize {
        self.composed.slots.len()
    }

    fn values_in<'a>(&'a self, slots: &'a [Slot]) -> Values<'a> {
        Values { scene: self, all: slots, rest: slots.iter() }
    }
}
