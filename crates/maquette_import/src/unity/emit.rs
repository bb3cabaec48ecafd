//! Turns a built tree into a scene: its own objects whole, and of the others what differs from their prefab.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{
    convert::{Converter, Pieces},
    imports::Imports,
    modify,
    scripts::TypeNames,
    tree::{Built, Component, Object},
};
use crate::{
    draft::{Draft, Entry, key_of},
    tally::Tally,
};

pub(super) struct Emitter<'a, 'b> {
    pub built: &'b mut Built<'a>,
    pub imports: &'b Imports,
    pub names: &'b TypeNames,
    pub draft: Draft,
}

/// An object as its prefab has it, as it is, and with other values for what is modified.
type Versions = [Pieces; 3];

impl Emitter<'_, '_> {
    /// `order` has the objects that are there, depth first.
    pub fn emit(mut self, order: &[usize]) -> Draft {
        let mut overrides = IndexMap::<String, Entry>::new();
        let mut entries = IndexMap::<String, Entry>::new();
        let befores = self.befores(order);
        for &index in order {
            let Some([mut inherited, pieces, mut unsettled]) = self.versions(index) else { continue };
            let (object, instance) = (&self.built.tree.objects[index], self.built.instance_of(index));
            let is_placed = instance.is_none_or(|instance| instance.root() == index);
            let mut changes = self.built.changes.get(&index).into_iter().flatten();
            let is_named = is_placed || changes.any(|(component, path, _)| *component == 0 && path == "m_Name");
            let address = |object: usize| self.built.tree.objects[object].address.clone();
            let mut first = Some(Entry {
                name: Some(object.name().to_owned())
                    .filter(|name| is_named && (!name.is_empty() || object.address != ".")),
                parent: object.parent.filter(|_| is_placed).map(address).filter(|parent| parent != "."),
                before: befores[index].map(address),
                instance: instance
                    .filter(|_| is_placed)
                    .map(|instance| self.imports.references[&instance.guid].clone()),
                ..Entry::default()
            });
            let (address, mut former, mut helpers) = (object.address.clone(), object.helpers.clone(), Vec::new());
            for (name, piece) in pieces {
                let known = former.iter().position(|helper| helper.0 == name).map(|at| former.swap_remove(at).1);
                let is_new = first.is_none() && known.is_none();
                let is_own = is_new || (first.is_some() && is_placed);
                let at = match known {
                    Some(known) => known,
                    None if is_new => self.built.tree.new_key(&format!(
                        "~{}{name}",
                        if address == "." { String::new() } else { key_of(&address) + "." }
                    )),
                    None => address.clone(),
                };
                helpers.extend(first.is_none().then(|| (name.clone(), at.clone())));
                let mut entry = first.take().unwrap_or_default();
                if is_new {
                    (entry.name, entry.instance) = (Some(name.clone()), piece.instance);
                    entry.parent = Some(address.clone()).filter(|parent| parent != ".");
                } else {
                    entry.inherited = inherited.swap_remove(&name).unwrap_or_default().components;
                    entry.unsettled = unsettled.swap_remove(&name).unwrap_or_default().components;
                }
                entry.components = piece.components;
                if is_own { &mut entries } else { &mut overrides }.insert(at, entry);
            }
            overrides.extend(
                former.into_iter().map(|(_, address)| (address, Entry { is_removed: true, ..Entry::default() })),
            );
            self.built.tree.objects[index].helpers = helpers;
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

    /// For each object that was added between inherited ones, the next of those.
    fn befores(&self, order: &[usize]) -> Vec<Option<usize>> {
        let objects = &self.built.tree.objects;
        let mut befores = vec![None; objects.len()];
        for &parent in order {
            let mut next = None;
            for &child in objects[parent].children.iter().rev().filter(|&&child| !objects[child].is_removed) {
                match self.built.instance_of(child).filter(|instance| instance.root() != child) {
                    Some(_) => next = Some(child),
                    None => befores[child] = next,
                }
            }
        }
        befores
    }

    /// The topmost of the inherited objects that this file removes.
    fn removals(&self) -> impl Iterator<Item = String> {
        let objects = &self.built.tree.objects;
        let inherited = self.built.instances.iter().flat_map(|it| it.source.objects.iter().zip(&objects[it.start..]));
        let is_top = |object: &Object| object.is_removed && object.parent.is_some_and(|it| !objects[it].is_removed);
        inherited.filter(move |(old, new)| !old.is_removed && is_top(new)).map(|(_, new)| new.address.clone())
    }

    /// `None` for an inherited object that is as its prefab has it.
    fn versions(&mut self, index: usize) -> Option<Versions> {
        let (built, mut tally) = (&*self.built, Tally::default());
        let object = &built.tree.objects[index];
        let convert = |components: &[Component], surroundings, counted: Option<(usize, &mut Tally)>| {
            let converter = Converter::new(components, surroundings, &built.tree, self.imports, self.names);
            converter.convert(counted)
        };
        let versions = match built.instance_of(index) {
            None => {
                [Pieces::new(), convert(&object.components, object.surroundings, Some((0, &mut tally))), Pieces::new()]
            }
            Some(instance) => {
                let (old, changes) = (&instance.source.objects[index - instance.start], built.changes.get(&index));
                let is_gone = |it: &Component| it.is_removed;
                let has_same_components = old.components.iter().map(is_gone).eq(object.components.iter().map(is_gone));
                if has_same_components
                    && changes.is_none()
                    && old.surroundings == object.surroundings
                    && instance.root() != index
                {
                    return None;
                }
                let moved = |it: &Component| Component { base: it.base + instance.start, ..it.clone() };
                let mut unsettled = object.components.clone();
                for (component, path, value) in changes.into_iter().flatten() {
                    modify::apply(Arc::make_mut(&mut unsettled[*component].fields), path, &modify::other_than(value));
                }
                [
                    convert(&old.components.iter().map(moved).collect::<Vec<_>>(), old.surroundings, None),
                    convert(&object.components, object.surroundings, Some((old.components.len(), &mut tally))),
                    convert(&unsettled, object.surroundings, None),
                ]
            }
        };
        self.built.tally.merge(tally);
        Some(versions)
    }
}
