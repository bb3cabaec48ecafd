//! A scene or a prefab as Unity would have it open: with its instances filled in and modified.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    field::{Field, Id},
    layout::ObjectContext,
};

/// The most GameObjects in one scene, with all that its instances bring.
pub(super) const MOST_OBJECTS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Component {
    pub class: Arc<str>,
    /// The component's ID in the file that defines it.
    pub id: Id,
    pub fields: Arc<Field>,
    /// Where that file's objects start in this tree.
    pub base: usize,
    pub is_removed: bool,
}

impl Component {
    pub fn is(&self, class: &str) -> bool {
        *self.class == *class && !self.is_removed
    }

    /// The GameObject that a field refers to, or has the component of.
    pub fn object(&self, field: &Field) -> Option<usize> {
        if let Field::Object(offset) = field { self.base.checked_add_signed(*offset) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub address: String,
    /// The GameObject's own fields, and then its components.
    pub components: Vec<Component>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Whether a file has removed it. A removed object keeps its index, since references count indices.
    pub is_removed: bool,
    pub context: ObjectContext,
    /// The name and the address of each entity that holds what does not fit on its own.
    pub helpers: Vec<(String, String)>,
}

impl Object {
    pub fn component(&self, class: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.is(class))
    }

    pub fn transform(&self) -> Option<&Component> {
        self.component("Transform").or(self.component("RectTransform"))
    }

    pub fn name(&self) -> &str {
        self.components[0].fields["m_Name"].text()
    }
}

/// An object's place, and that of a component in it.
pub(super) type Slot = (usize, usize);

#[derive(Debug, Default)]
pub(super) struct Tree {
    pub objects: Vec<Object>,
    pub root: usize,
    /// How many files deep its instances go.
    pub depth: u32,
    /// The keys at the top of its addresses, which a variant of it cannot use again.
    pub keys: HashSet<String>,
    /// Where each ID that another file may use leads.
    pub ids: HashMap<Id, Slot>,
    /// Whether the tree stands for a missing file, so that only its root is known.
    pub is_placeholder: bool,
}

impl Tree {
    pub fn new_key(&mut self, wanted: &str) -> String {
        crate::draft::first_free(wanted, |key| self.keys.insert(key.clone()))
    }

    /// The address of an object that is still there.
    pub fn address(&self, object: usize) -> Option<&str> {
        self.objects.get(object).filter(|object| !object.is_removed).map(|object| &*object.address)
    }
}
