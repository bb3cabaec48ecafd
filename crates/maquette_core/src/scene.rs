//! A composed scene, checked as something to spawn on its own.

use std::sync::Arc;

use crate::{
    Code, Diagnostic, Reference, Severity,
    compose::{self, Composed, ROOT, Slot},
    diagnostics::{Origin, Problems},
    limits,
    schema::{DefinitionRef, Provider, Role, Schema},
    value::{self, EntityWord, Leaf},
};

/// An entity of a [`Scene`]. Rows count from the root's 0, and those of removed entities are not used again.
pub type Row = u32;

/// A scene with every instance expanded and every override applied. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Scene {
    schema: Arc<Schema>,
    composed: Arc<Composed>,
    tree: Arc<Tree>,
}

/// For each row, its first child and its next sibling. The root's row stands for none.
#[derive(Debug)]
struct Tree {
    links: Vec<(Row, Row)>,
    len: usize,
}

/// A component, a pair of a relation, or a resource.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    scene: &'a Scene,
    slot: &'a Slot,
    /// All values of the same entity.
    beside: &'a [Slot],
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
    pub fn origin(&self) -> Origin {
        self.slot.origin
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

    /// With `excuses_unset`, the scene may leave required fields to the files that place it.
    pub(crate) fn new(
        schema: Arc<Schema>,
        composed: Arc<Composed>,
        excuses_unset: bool,
        problems: &mut Problems,
    ) -> Self {
        let mut tree = Tree { links: vec![(ROOT, ROOT); composed.rows.len()], len: 1 };
        for row in composed.ordered_rows().rev().filter(|&row| row != ROOT && !composed.rows[row as usize].is_removed) {
            let parent = composed.rows[row as usize].parent as usize;
            tree.links[row as usize].1 = std::mem::replace(&mut tree.links[parent].0, row);
            tree.len += 1;
        }
        let scene = Self { schema, composed, tree: Arc::new(tree) };
        scene.check(excuses_unset, problems);
        scene
    }

    /// The scene's file.
    pub fn reference(&self) -> &Reference {
        &self.composed.reference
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
                (row, depth) = (self.parent(row)?, depth - 1);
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
            _ => self.composed.find_live(&compose::join(&self.address(from), address)),
        }
    }

    /// A "did you mean" for an address that finds nothing.
    pub fn suggest(&self, address: &str) -> Option<String> {
        self.composed.suggest(address)
    }

    /// The scene that an entity is an instance of. For the root, the scene that this one is a variant of.
    pub fn source(&self, row: Row) -> Option<&Reference> {
        self.composed.source_of(row).map(|source| &source.reference)
    }

    /// An entity's components and pairs.
    pub fn values(&self, row: Row) -> impl Iterator<Item = Value<'_>> + Clone {
        self.values_in(self.composed.slots_of(row))
    }

    /// The resources. Their entity fields count from the root.
    pub fn resources(&self) -> impl Iterator<Item = Value<'_>> + Clone {
        self.values_in(&self.composed.slots[self.composed.resources.range()])
    }

    /// A number below [`values_numbers`](Self::values_numbers) that entities share when they inherit the same values
    /// unchanged, so that work on those can be done once. `None` for an entity with no values.
    pub fn values_number(&self, row: Row) -> Option<usize> {
        let slots = self.composed.rows[row as usize].slots;
        (slots.len > 0).then_some(slots.start as usize)
    }

    /// The bound of [`values_number`](Self::values_number).
    pub fn values_numbers(&self) -> usize {
        self.composed.slots.len()
    }

    fn values_in<'a>(&'a self, slots: &'a [Slot]) -> impl Iterator<Item = Value<'a>> + Clone {
        slots.iter().map(move |slot| {
            // Nothing requires a pair, and an entity may have very many.
            let is_component = self.schema[slot.definition].role == Role::Component;
            Value { scene: self, slot, beside: if is_component { slots } else { &[] } }
        })
    }

    /// Finds what only the outermost scene can decide: too deep a tree, and required fields with no value.
    fn check(&self, excuses_unset: bool, problems: &mut Problems) {
        let mut is_checked = vec![false; self.values_numbers()];
        let mut whole = Vec::new();
        for (row, depth) in self.walk() {
            if depth > limits::PARENT_DEPTH {
                let message = format!("this entity has more than {} levels of parents", limits::PARENT_DEPTH);
                let too_deep = Diagnostic::error(Code::Limit, message).at_entity(self.address(row));
                return problems.push(self.composed.origin_of(row), too_deep.hint("flatten the hierarchy"));
            }
            if self.values_number(row).is_some_and(|number| !std::mem::replace(&mut is_checked[number], true)) {
                self.values(row).for_each(|value| self.check_value(row, value, excuses_unset, &mut whole, problems));
                self.check_required(row, excuses_unset, problems);
            }
        }
        self.resources().for_each(|value| self.check_value(ROOT, value, excuses_unset, &mut whole, problems));
    }

    fn check_value(&self, row: Row, value: Value, excuses_unset: bool, whole: &mut Vec<u8>, problems: &mut Problems) {
        let definition = &self.schema[value.definition()];
        let holds = self.schema[definition.ty].holds;
        if !(holds.entities || holds.gaps) || value.slot.is_faulty {
            return;
        }
        whole.clear();
        value.complete(whole);
        self.check_whole((row, value.origin()), value.definition(), whole, excuses_unset, problems);
    }

    /// Bevy makes what Rust types require. What declared ones require has only the value that its types file gives.
    fn check_required(&self, row: Row, excuses_unset: bool, problems: &mut Problems) {
        for value in self.values(row).filter(|value| self.schema[value.definition()].provider == Provider::TypesFile) {
            for (required, whole) in &self.schema[value.definition()].requires {
                if self.values(row).all(|written| written.definition() != *required) {
                    self.check_whole((row, value.origin()), *required, whole, excuses_unset, problems);
                }
            }
        }
    }

    fn check_whole(
        &self,
        (row, origin): (Row, Origin),
        definition: DefinitionRef,
        whole: &[u8],
        excuses_unset: bool,
        problems: &mut Problems,
    ) {
        let definition = &self.schema[definition];
        value::visit(&self.schema, definition.ty, whole, |leaf, field| {
            let (code, problem, hint) = match leaf {
                Leaf::Entity { word, .. } if word == EntityWord::Gone.pack() => (
                    Code::UnknownEntity,
                    "must name an entity, but its target is gone",
                    "point it at another entity, or remove the component",
                ),
                Leaf::Entity { word, .. } if word == EntityWord::Unset.pack() && !excuses_unset => (
                    Code::InvalidValue,
                    "must name an entity, but is not set",
                    "set it to an address here, or wherever this scene is placed",
                ),
                Leaf::Gap if !excuses_unset => (
                    Code::InvalidValue,
                    "is not set, and has no default",
                    "set it, or give the Rust type a `Default` and `#[reflect(Default)]`",
                ),
                _ => return,
            };
            if problems.has_room(Severity::Error) {
                let name = format!("{}.{field}", definition.name);
                let message = format!("in `{}`, `{}` {problem}", self.reference(), name.trim_end_matches('.'));
                let diagnostic = Diagnostic::error(code, message).at_entity(self.address(row)).hint(hint);
                problems.push(origin, diagnostic.at_component(&definition.name).at_field(field));
            }
        });
    }
}
