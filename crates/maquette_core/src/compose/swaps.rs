//! Puts other scenes in the place of nested ones.
//!
//! Each file between the swap and the entity is read and composed again with the swap, so what those files say applies
//! to the new scene by address, with no rule of its own.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Composed, ROOT,
    composer::{self, Composer, File, Source},
    session::Swapped,
};
use crate::{
    Code, Diagnostic, Reference, Report,
    address::{is_field_instance, join},
    json::Token,
    layer::{self, Entry, Instance, ReadContext},
};

/// An address, and the scene that the entity there is to be an instance of.
#[derive(Clone, Debug)]
pub(crate) struct Swap {
    pub address: String,
    /// `None` makes it a plain entity.
    pub scene: Option<Arc<Composed>>,
}

/// The swaps that apply in one file, by their addresses in it. Each has a rank, and of two for one entity the higher wins.
#[derive(Default)]
pub(super) struct Swaps {
    by_address: BTreeMap<String, (usize, Option<Arc<Composed>>)>,
    ranks: usize,
}

impl Swaps {
    fn add(&mut self, Swap { address, scene }: Swap) {
        self.ranks += 1;
        self.by_address.insert(address, (self.ranks, scene));
    }

    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// Those inside the entity that has these addresses, counted from it, by rising rank.
    fn inside(&self, addresses: &[&str]) -> Vec<Swap> {
        let mut found = Vec::new();
        for &owner in addresses {
            let prefix = if owner == "." { String::new() } else { format!("{owner}/") };
            for (address, (rank, scene)) in self.by_address.range(prefix.clone()..) {
                let Some(rest) = address.strip_prefix(&prefix) else { break };
                found.push((*rank, Swap { address: rest.into(), scene: scene.clone() }));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, swap)| swap).collect()
    }
}

impl Composer<'_> {
    /// Gathers the file's own swaps, and then those of the files around it.
    pub(super) fn gather_swaps(&mut self) {
        let layer = self.layer;
        if layer.has_swaps {
            self.gather_own_swaps(&layer.root, ".");
            for entry in &layer.entities {
                let key = self.scene.text(entry.key).to_owned();
                self.gather_own_swaps(entry, &key);
            }
        }
        for swap in self.scene.swaps.clone() {
            self.swaps.add(swap);
        }
    }

    fn gather_own_swaps(&mut self, owner: &Entry, owner_address: &str) {
        for entry in self.layer.overrides_of(owner).iter().filter(|entry| entry.is_swap) {
            let scene = match self.linked(entry.instance) {
                Source::Scene(scene) => Some(scene),
                Source::Nothing => None,
                // This has been reported. A save goes on with the scene that was there.
                Source::Unknown => continue,
            };
            self.swaps.add(Swap { address: join(owner_address, self.scene.text(entry.key)), scene });
        }
    }

    pub(super) fn linked(&self, instance: Instance) -> Source {
        match instance {
            Instance::None => Source::Nothing,
            Instance::Of(link) => self.sources[link as usize].clone().map_or(Source::Unknown, Source::Scene),
            Instance::Broken => Source::Unknown,
        }
    }

    /// What the entity with these addresses is an instance of, once the swaps of it and inside it are made.
    pub(super) fn swapped(&mut self, declared: Source, addresses: &[&str], token: Token) -> Source {
        let own = self.swaps.by_address.get(addresses[0]).filter(|_| !is_field_instance(addresses[0]));
        let source = own.map_or(declared, |(_, scene)| scene.clone().map_or(Source::Nothing, Source::Scene));
        let Source::Scene(mut scene) = source else { return source };
        let mut waiting = self.swaps.inside(addresses);
        // An address may lead into a scene that another swap brings, so the shortest go first.
        let depth = |swap: &Swap| swap.address.matches('/').count();
        waiting.sort_by_key(depth);
        for alike in waiting.chunk_by(|a, b| depth(a) == depth(b)) {
            let mut found = Vec::new();
            for swap in alike {
                // An override that finds nothing is reported where it is applied.
                let Some(row) = scene.find_live(&swap.address).filter(|&row| row != ROOT) else { continue };
                let address = scene.address_of(row);
                if !is_field_instance(&address) {
                    found.push(Swap { address, scene: swap.scene.clone() });
                }
            }
            if !found.is_empty() {
                match self.compose_again(&scene, found) {
                    Ok(swapped) => scene = swapped,
                    Err(report) => {
                        for diagnostic in report.diagnostics().iter() {
                            self.problems.push(self.origin(token), diagnostic.clone());
                        }
                        return Source::Unknown;
                    }
                }
            }
        }
        Source::Scene(scene)
    }

    /// A scene with further swaps. However many instances ask for the same, it is composed once.
    fn compose_again(&mut self, scene: &Arc<Composed>, further: Vec<Swap>) -> Result<Arc<Composed>, Report> {
        let session = self.session;
        let identities = further.iter().map(|swap| (swap.address.clone(), swap.scene.as_ref().map(Arc::as_ptr)));
        let key = (Arc::as_ptr(scene), identities.collect());
        if let Some(known) = session.swapped.borrow().get(&key) {
            return Ok(known.result.clone());
        }
        let context = ReadContext { reference: &scene.reference, file: scene.file, ..session.context };
        let reading = layer::read(context, &context.project.layer_text(&scene.reference)?);
        let layer = reading.layer.ok_or_else(|| has_changed(&scene.reference))?;
        let mut sources = Vec::new();
        for link in &reading.links {
            let source = scene.linked.iter().find(|it| link.kind.nests() && it.reference == link.to);
            if source.is_none() && link.kind.nests() && !scene.has_faulty_source {
                return Err(has_changed(&scene.reference));
            }
            sources.push(source.cloned());
        }
        let mut swaps = scene.swaps.clone();
        swaps.retain(|earlier| further.iter().all(|swap| swap.address != earlier.address));
        swaps.extend(further);
        let file = File { context, stamp: scene.stamp, layer, value_bytes: reading.value_bytes };
        let (mut swapped, problems) = composer::compose_file(session, file, &sources, scene.linked.clone(), swaps);
        // Those files are right in themselves, so what they miss in the new scene is no cause for a warning.
        self.problems.extend_with_errors(&problems);
        swapped.has_faulty_source = scene.has_faulty_source;
        let swapped = Arc::new(swapped);
        session.swapped.borrow_mut().insert(key, Swapped { result: swapped.clone(), _original: scene.clone() });
        Ok(swapped)
    }
}

fn has_changed(scene: &Reference) -> Report {
    Diagnostic::error(Code::Io, format!("`{scene}` has changed since it was read")).hint("load the scene again").into()
}
