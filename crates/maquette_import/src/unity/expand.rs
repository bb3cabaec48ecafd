//! Expands a file into a [`Tree`] as Unity would: places its instances, resolves references and applies modifications.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    field::{Field, Guid, Id},
    modify,
    tree::{Component, Object, Slot, Tree},
    yaml::Document,
};
use crate::tally::{Fate, Tally};

/// What a tree is built from.
#[derive(Debug, Default)]
pub(super) struct Blueprint {
    pub documents: Vec<Document>,
    /// Further IDs that documents go by.
    pub aliases: Vec<(Id, Id)>,
    /// Whether it stands for a file that is missing, so that only its root is known.
    pub is_placeholder: bool,
}

impl Blueprint {
    /// The documents that place a prefab, each with that prefab.
    pub fn instances(&self) -> impl Iterator<Item = (&Document, Guid)> {
        // Before 2018.3, an instance that has lost its connection is written out in full.
        let objects = self.documents.iter().filter(|it| *it.class == *"GameObject" && !it.is_stripped);
        let written_out: HashSet<Id> = objects.filter_map(|it| it.fields["m_PrefabInternal"].local()).collect();
        let placing = self.documents.iter().filter(move |it| is_instance(it) && !written_out.contains(&it.id));
        placing.filter_map(|it| Some((it, it.fields["m_SourcePrefab"].or(&it.fields["m_ParentPrefab"]).asset()?.0)))
    }
}

fn is_instance(document: &Document) -> bool {
    matches!(&*document.class, "PrefabInstance" | "Prefab")
}

/// A prefab that a file places.
pub(super) struct Instance<'a> {
    pub source: &'a Tree,
    pub guid: Guid,
    pub key: String,
    /// Where its objects start.
    pub start: usize,
    pub modification: Field,
    id: Id,
}

impl Instance<'_> {
    pub fn root(&self) -> usize {
        self.start + self.source.root
    }

    /// An address in its source, counted from the file that places it.
    pub fn address(&self, inside: &str) -> String {
        match (&*self.key, inside) {
            (".", only) | (only, ".") => only.into(),
            (key, inside) => format!("{key}/{inside}"),
        }
    }
}

/// A tree, and what its own file contributes to it.
#[derive(Default)]
pub(super) struct ExpandedFile<'a> {
    pub tree: Tree,
    /// How many objects the file itself defines. They come first in the tree.
    pub own: usize,
    pub instances: Vec<Instance<'a>>,
    /// By object: the component, the path and the value of each modification.
    pub changes: HashMap<usize, Vec<(usize, String, Field)>>,
    /// A scene's top objects, if it lists them.
    pub roots: Field,
    pub tally: Tally,
}

/// Expands a file. `sources` gives the tree of each prefab. A scene gains a root, which holds its settings.
pub(super) fn expand<'a>(blueprint: Blueprint, is_scene: bool, sources: &dyn Fn(Guid) -> &'a Tree) -> ExpandedFile<'a> {
    let mut expanded = ExpandedFile::default();
    let placed: Vec<_> =
        blueprint.instances().map(|(it, guid)| (it.id, guid, it.fields["m_Modification"].clone())).collect();
    let is_top =
        |it: &&Document| it.class.ends_with("Transform") && !it.is_stripped && it.fields["m_Father"] == Field::Null;
    let objects: Vec<Id> =
        blueprint.documents.iter().filter(|it| *it.class == *"GameObject" && !it.is_stripped).map(|it| it.id).collect();
    let own_root = blueprint.documents.iter().filter(is_top).find_map(|it| it.fields["m_GameObject"].local());
    // A prefab with no root of its own is a variant of the instance that has no parent.
    let variant = if is_scene || own_root.is_some() {
        None
    } else {
        placed.iter().position(|(.., modification)| modification["m_TransformParent"] == Field::Null)
    };
    let own_root = own_root.filter(|id| !is_scene && objects.contains(id));
    let tree = &mut expanded.tree;
    tree.is_placeholder = blueprint.is_placeholder;
    tree.keys = variant.map(|base| sources(placed[base].1).keys.clone()).unwrap_or_default();

    let (stripped, documents): (Vec<_>, Vec<_>) = blueprint.documents.into_iter().partition(|it| it.is_stripped);
    let (objects, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(|it| *it.class == *"GameObject");
    if own_root.is_none() && variant.is_none() {
        let components =
            ["GameObject", "Transform"].map(|class| component(Document::new(0, class, Field::Null))).into();
        tree.objects.push(Object { address: ".".into(), components, ..Object::default() });
    }
    for document in objects {
        let is_root = own_root == Some(document.id) && !tree.ids.contains_key(&document.id);
        if is_root {
            tree.root = tree.objects.len();
        }
        tree.ids.entry(document.id).or_insert((tree.objects.len(), 0));
        let address = if is_root { ".".into() } else { tree.new_key(&document.id.to_string()) };
        tree.objects.push(Object { address, components: vec![component(document)], ..Object::default() });
    }
    expanded.own = tree.objects.len();
    for (number, (id, guid, modification)) in placed.into_iter().enumerate() {
        let key = if variant == Some(number) { ".".into() } else { expanded.tree.new_key(&id.to_string()) };
        expanded.place(Instance {
            source: sources(guid),
            guid,
            key,
            start: expanded.tree.objects.len(),
            modification,
            id,
        });
    }
    expanded.name_stripped(&stripped);
    let embedded = expanded.attach(others, is_scene);
    let aliases = blueprint.aliases.iter().filter_map(|(alias, id)| Some((*alias, *expanded.tree.ids.get(id)?)));
    let aliases: Vec<_> = aliases.collect();
    expanded.tree.ids.extend(aliases);
    expanded.resolve_references(&embedded);
    for instance in 0..expanded.instances.len() {
        expanded.modify(instance);
    }
    expanded
}

fn component(document: Document) -> Component {
    Component {
        class: document.class.into(),
        id: document.id,
        fields: document.fields.into(),
        base: 0,
        is_removed: false,
    }
}

/// The ID that a prefab's object has in the file that places it.
fn nested_id(instance: Id, inside: Id) -> Id {
    (instance ^ inside) & Id::MAX
}

impl<'a> ExpandedFile<'a> {
    /// The instance that an object comes from.
    pub fn instance_of(&self, object: usize) -> Option<&Instance<'a>> {
        self.instances[..self.instances.partition_point(|instance| instance.start <= object)].last()
    }

    fn place(&mut self, instance: Instance<'a>) {
        let tree = &mut self.tree;
        let start = instance.start;
        tree.objects.extend(instance.source.objects.iter().map(|object| Object {
            address: instance.address(&object.address),
            components: object.components.iter().map(|it| Component { base: it.base + start, ..it.clone() }).collect(),
            parent: object.parent.map(|parent| parent + start),
            children: object.children.iter().map(|child| child + start).collect(),
            helpers: object.helpers.iter().map(|(name, address)| (name.clone(), instance.address(address))).collect(),
            ..*object
        }));
        for (id, (object, component)) in &instance.source.ids {
            tree.ids.entry(nested_id(instance.id, *id)).or_insert((object + start, *component));
        }
        // A missing prefab's IDs are not known. Those of its root are guessed from the modifications, since as a rule
        // only the root is renamed, moved or given an order among its siblings.
        let changes = instance.modification["m_Modifications"].items();
        for (paths, component) in
            [(&["m_Name"][..], 0), (&["m_RootOrder", "m_LocalEulerAnglesHint.x", "m_LocalPosition.x"], 1)]
        {
            let is_known = |change: &Field| {
                change["target"].asset().and_then(|it| instance.source.ids.get(&it.1)) == Some(&(0, component))
            };
            let guess = paths.iter().find_map(|path| changes.iter().find(|it| it["propertyPath"].text() == *path));
            if instance.source.is_placeholder
                && !changes.iter().any(is_known)
                && let Some((_, id)) = guess.and_then(|change| change["target"].asset())
            {
                tree.ids.insert(nested_id(instance.id, id), (start, component));
            }
        }
        tree.depth = tree.depth.max(instance.source.depth + 1);
        if instance.key == "." {
            tree.root = instance.root();
        }
        self.instances.push(instance);
    }

    /// What an instance's source calls by a pointer.
    fn slot(&self, instance: &Instance, target: &Field) -> Option<Slot> {
        let (_, id) = target.asset()?;
        let known = instance.source.ids.get(&id).map(|(object, component)| (object + instance.start, *component));
        let guessed =
            || self.tree.ids.get(&nested_id(instance.id, id)).copied().filter(|slot| slot.0 == instance.start);
        known.or_else(guessed).filter(|(object, component)| {
            !self.tree.objects[*object].is_removed && !self.tree.objects[*object].components[*component].is_removed
        })
    }

    fn name_stripped(&mut self, stripped: &[Document]) {
        let instances: HashMap<Id, &Instance> = self.instances.iter().map(|instance| (instance.id, instance)).collect();
        let slots = stripped.iter().filter_map(|Document { id, fields, .. }| {
            let instance = instances.get(&fields["m_PrefabInstance"].or(&fields["m_PrefabInternal"]).local()?)?;
            let slot = self.slot(instance, fields["m_CorrespondingSourceObject"].or(&fields["m_PrefabParentObject"]));
            Some((*id, slot, instance.root()))
        });
        for (id, slot, root) in slots.collect::<Vec<_>>() {
            // What was added to an object that is not known goes to the instance's root, so that it is not lost.
            self.tree.ids.insert(id, slot.unwrap_or((root, usize::MAX)));
        }
    }

    /// Gives components to their objects. Returns the IDs of the assets that the file has in it.
    fn attach(&mut self, mut documents: Vec<Document>, is_scene: bool) -> HashSet<Id> {
        let lists =
            self.tree.objects[..self.own].iter().flat_map(|object| object.components[0].fields["m_Component"].items());
        let order: HashMap<Id, usize> = lists.filter_map(|entry| entry.members().first()?.1.local()).zip(0..).collect();
        documents.sort_by_key(|document| order.get(&document.id).copied().unwrap_or(usize::MAX));
        let mut embedded = HashSet::new();
        for document in documents.into_iter().filter(|document| !is_instance(document)) {
            let owner =
                document.fields["m_GameObject"].local().and_then(|id| self.tree.ids.get(&id)).map(|slot| slot.0);
            let is_setting = is_scene && document.class.ends_with("Settings");
            if let Some(owner) = owner.or(is_setting.then_some(self.tree.root)) {
                self.tree.ids.insert(document.id, (owner, self.tree.objects[owner].components.len()));
                self.tree.objects[owner].components.push(component(document));
            } else if *document.class == *"SceneRoots" {
                self.roots = document.fields["m_Roots"].clone();
            } else {
                self.tally.add(Fate::LeftOut, &document.class, "it is in a scene's file, and on no GameObject");
                embedded.insert(document.id);
            }
        }
        embedded
    }

    fn resolve_references(&mut self, embedded: &HashSet<Id>) {
        let Tree { objects, ids, .. } = &mut self.tree;
        let roots: HashMap<Id, usize> = self.instances.iter().map(|instance| (instance.id, instance.root())).collect();
        let resolve = &mut |field: &mut Field| {
            if let Some(id) = field.local().filter(|id| !embedded.contains(id)) {
                let object = ids.get(&id).map(|slot| slot.0).or(roots.get(&id).copied());
                *field = object.map_or(Field::Null, |object| Field::Object(object as isize));
            }
        };
        // The components that an instance brings are shared with its source, and resolved already.
        let own =
            objects.iter_mut().flat_map(|object| &mut object.components).filter_map(|it| Arc::get_mut(&mut it.fields));
        let modifications = self.instances.iter_mut().map(|instance| &mut instance.modification);
        for fields in own.chain(modifications).chain([&mut self.roots]) {
            fields.for_each_leaf(resolve);
        }
        ids.retain(|_, slot| slot.1 != usize::MAX);
    }

    fn modify(&mut self, number: usize) {
        let instance = &self.instances[number];
        let mut changes: Vec<_> = instance.modification["m_Modifications"].items().iter().collect();
        changes.sort_by_key(|change| modify::rank(change["propertyPath"].text()));
        for change in changes {
            let path = change["propertyPath"].text();
            let slot = self.slot(instance, &change["target"]);
            let applied = slot.and_then(|(object, index)| {
                let component = &mut self.tree.objects[object].components[index];
                let value = match change["objectReference"].or(&change["value"]) {
                    Field::Object(target) => Field::Object(target - component.base as isize),
                    other => other.clone(),
                };
                modify::apply(Arc::make_mut(&mut component.fields), path, &value)?;
                self.changes.entry(object).or_default().push((index, path.into(), value));
                Some(())
            });
            match (applied, slot) {
                (Some(()), _) => self.tally.add(Fate::Converted, "modifications", ""),
                (_, None) if instance.source.is_placeholder => {
                    self.tally.add(Fate::LeftOut, "modifications", "their prefab or model is missing")
                }
                _ => self.tally.add(Fate::LeftOut, "modifications", "their target is gone, or is in a missing model"),
            }
        }
        let lists = ["m_RemovedComponents", "m_RemovedGameObjects"].map(|list| instance.modification[list].items());
        for removed in lists.into_iter().flatten() {
            match self.slot(instance, removed) {
                Some((object, 0)) if object != instance.root() => self.tree.objects[object].is_removed = true,
                Some((object, index @ 1..)) => self.tree.objects[object].components[index].is_removed = true,
                _ => {
                    self.tally.add(Fate::LeftOut, "removals", "what they remove is not in the prefab");
                    continue;
                }
            }
            self.tally.add(Fate::Converted, "removals", "");
        }
    }
}
