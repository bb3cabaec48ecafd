//! Turns a built tree into a scene: its own objects whole, and of the others what differs from their prefab.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    convert::{ConvertedEntities, Converter},
    expand::ExpandedFile,
    imports::Imports,
    modify,
    scripts::TypeNames,
    tree::{Component, Object},
};
use crate::{
    draft::{Draft, Entry, key_of},
    tally::Tally,
};

pub(super) struct Emitter<'a, 'b> {
    pub expanded: &'b mut ExpandedFile<'a>,
    pub imports: &'b Imports,
    pub names: &'b TypeNames,
    pub draft: Draft,
}

/// An object as its prefab has it, as it is, and with other values for what is modified.
type Versions = [ConvertedEntities; 3];

impl Emitter<'_, '_> {
    /// Makes the scene. `order` has the objects that are not removed, depth first.
    pub fn emit(mut self, order: &[usize]) -> Draft {
        let mut overrides = IndexMap::<String, Entry>::new();
        let mut entries = IndexMap::<String, Entry>::new();
        let befores = self.befores(order);
        for &index in order {
            let Some([mut inherited, entities, mut perturbed]) = self.versions(index) else { continue };
            let object = &self.expanded.tree.objects[index];
            let is_placed = self.is_placed(index);
            // The first entity is the object's own, and the others are its helpers.
            let mut first = Some(self.entry_of(index, befores[index]));
            let address = object.address.clone();
            let mut former = object.helpers.clone();
            let mut helpers = Vec::new();
            for (name, entity) in entities {
                let known = former.iter().position(|helper| helper.0 == name).map(|at| former.swap_remove(at).1);
                let is_new = first.is_none() && known.is_none();
                let is_own = is_new || (first.is_some() && is_placed);
                let at = match known {
                    Some(known) => known,
                    None if is_new => self.expanded.tree.new_key(&format!(
                        "~{}{name}",
                        if address == "." { String::new() } else { key_of(&address) + "." }
                    )),
                    None => address.clone(),
                };
                if first.is_none() {
                    helpers.push((name.clone(), at.clone()));
                }
                let mut entry = first.take().unwrap_or_default();
                if is_new {
                    entry.name = Some(name.clone());
                    entry.instance = entity.instance;
                    entry.parent = Some(address.clone()).filter(|parent| parent != ".");
                } else {
                    entry.inherited = inherited.swap_remove(&name).unwrap_or_default().components;
                    entry.perturbed = perturbed.swap_remove(&name).unwrap_or_default().components;
                }
                entry.components = entity.components;
                if is_own {
                    entries.insert(at, entry);
                } else {
                    overrides.insert(at, entry);
                }
            }
            overrides.extend(
                former.into_iter().map(|(_, address)| (address, Entry { is_removed: true, ..Entry::default() })),
            );
            self.expanded.tree.objects[index].helpers = helpers;
        }
        overrides.extend(self.removals().map(|address| (address, Entry { is_removed: true, ..Entry::default() })));
        self.draft.root = entries.shift_remove(".").unwrap_or_default();
        for (address, entry) in overrides {
            // What is below none of the file's own instances, a variant has from its base.
            match address.split_once('/').and_then(|(key, inside)| Some((entries.get_mut(key)?, inside))) {
                Some((holder, inside)) => holder.overrides.push((inside.into(), entry)),
                None if self.draft.root.instance.is_some() => self.draft.root.overrides.push((address, entry)),
                None => {}
            }
        }
        Draft { entities: entries, ..self.draft }
    }

    /// Whether this file decides where an object stands: it is the file's own, or the root of an instance.
    fn is_placed(&self, index: usize) -> bool {
        self.expanded.instance_of(index).is_none_or(|instance| instance.root() == index)
    }

    /// An object's entry with its name and its place, and no components yet.
    fn entry_of(&self, index: usize, before: Option<usize>) -> Entry {
        let objects = &self.expanded.tree.objects;
        let object = &objects[index];
        let mut entry = Entry { before: before.map(|next| objects[next].address.clone()), ..Entry::default() };
        let is_renamed = self
            .expanded
            .changes
            .get(&index)
            .is_some_and(|changes| changes.iter().any(|(component, path, _)| *component == 0 && path == "m_Name"));
        let is_nameless_root = object.name().is_empty() && object.address == ".";
        if (self.is_placed(index) || is_renamed) && !is_nameless_root {
            entry.name = Some(object.name().into());
        }
        if self.is_placed(index) {
            entry.parent = object.parent.map(|parent| objects[parent].address.clone()).filter(|parent| parent != ".");
            entry.instance = self.expanded.instance_of(index).map(|it| self.imports.references[&it.guid].clone());
        }
        entry
    }

    /// For each object that was added between inherited ones, the next of those.
    fn befores(&self, order: &[usize]) -> Vec<Option<usize>> {
        let objects = &self.expanded.tree.objects;
        let mut befores = vec![None; objects.len()];
        for &parent in order {
            let mut next = None;
            for &child in objects[parent].children.iter().rev().filter(|&&child| !objects[child].is_removed) {
                match self.expanded.instance_of(child).filter(|instance| instance.root() != child) {
                    Some(_) => next = Some(child),
                    None => befores[child] = next,
                }
            }
        }
        befores
    }

    /// The topmost of the inherited objects that this file removes.
    fn removals(&self) -> impl Iterator<Item = String> {
        let objects = &self.expanded.tree.objects;
        let inherited =
            self.expanded.instances.iter().flat_map(|it| it.source.objects.iter().zip(&objects[it.start..]));
        let is_top = |object: &Object| object.is_removed && object.parent.is_some_and(|it| !objects[it].is_removed);
        inherited.filter(move |(old, new)| !old.is_removed && is_top(new)).map(|(_, new)| new.address.clone())
    }

    /// Converts an object's three versions. Gives `None` for an inherited object that is as its prefab has it.
    fn versions(&mut self, index: usize) -> Option<Versions> {
        let expanded = &*self.expanded;
        let mut tally = Tally::default();
        let object = &expanded.tree.objects[index];
        let convert = |components: &[Component], context, counted: Option<(usize, &mut Tally)>| {
            let converter = Converter::new(components, context, &expanded.tree, self.imports, self.names);
            converter.convert(counted)
        };
        let versions = match expanded.instance_of(index) {
            None => [
                ConvertedEntities::new(),
                convert(&object.components, object.context, Some((0, &mut tally))),
                ConvertedEntities::new(),
            ],
            Some(instance) => {
                let old = &instance.source.objects[index - instance.start];
                let changes = expanded.changes.get(&index);
                let is_gone = |it: &Component| it.is_removed;
                let has_same_components = old.components.iter().map(is_gone).eq(object.components.iter().map(is_gone));
                if has_same_components && changes.is_none() && old.context == object.context && instance.root() != index
                {
                    return None;
                }
                let moved = |it: &Component| Component { base: it.base + instance.start, ..it.clone() };
                let mut perturbed = object.components.clone();
                for (component, path, value) in changes.into_iter().flatten() {
                    modify::apply(Arc::make_mut(&mut perturbed[*component].fields), path, &modify::other_than(value));
                }
                [
                    convert(&old.components.iter().map(moved).collect::<Vec<_>>(), old.context, None),
                    convert(&object.components, object.context, Some((old.components.len(), &mut tally))),
                    convert(&perturbed, object.context, None),
                ]
            }
        };
        self.expanded.tally.merge(tally);
        Some(versions)
    }
}
