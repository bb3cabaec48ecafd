//! The one capture: live entities, less what their scenes give them, as the text of a scene file.
//!
//! It has two halves. [`Frozen`] copies what is kept out of the world, and [`Capture`] writes that on any thread.

mod fields;
mod frozen;
mod keys;
mod makeup;
mod notes;
mod pairs;
mod record;
mod resources;
mod scope;
mod set;
mod spelling;
mod text;
mod values;
mod writer;

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
pub use frozen::BeforeSave;
pub(crate) use frozen::{BeforeSaveHooks, Frozen};
use maquette_core::{Code, Diagnostic, Report, Scene, internal::order, limits};
use rayon::prelude::*;
pub(crate) use scope::Scope;
use set::{Entry, SaveSet};
use writer::Writer;

const ENTRIES_PER_TASK: usize = 2048;

pub(crate) struct Capture {
    pub text: Vec<u8>,
    pub report: Report,
    /// Whether it has entities, parents or orders that its base does not.
    pub is_restructured: bool,
    set: SaveSet,
    frozen: Frozen,
}

impl Capture {
    /// Fails if the text would be over a limit, and so could never be loaded again. `header` is JSON, for a save.
    pub fn of(frozen: Frozen, header: Option<&str>) -> Result<Self, Report> {
        let mut set = SaveSet::of(&frozen);
        keys::assign(&frozen, &mut set);
        let befores = befores(&frozen, &set);

        let new_writer = || Writer::new(&frozen, &set, &befores);
        let write_entries = |(part, entries)| {
            let mut writer = new_writer();
            (writer.entities(1 + part * ENTRIES_PER_TASK, entries), writer.differ.notes)
        };
        let mut writer = new_writer();
        let root = writer.root();
        let parts: Vec<_> = match &set.entries[1..] {
            few if few.len() <= ENTRIES_PER_TASK => vec![write_entries((0, few))],
            many => many.par_chunks(ENTRIES_PER_TASK).enumerate().map(write_entries).collect(),
        };
        let mut entries = Vec::new();
        for (part, notes) in parts {
            entries.push(part);
            writer.differ.notes.merge(notes);
        }
        let resources = writer.resources();
        entries.push(writer.gone_entities());
        entries.retain(|part| !part.is_empty());

        let head = writer.head(header);
        let mut pieces: Vec<&[u8]> = vec![&head, &root];
        if let [first, rest @ ..] = &entries[..] {
            // Each entry starts with a comma, which the first must not have.
            pieces.extend([b",\n  \"entities\": {", &first[1..]]);
            pieces.extend(rest.iter().map(Vec::as_slice));
            pieces.push(b"\n  }");
        }
        pieces.extend([&resources[..], b"\n}\n"]);
        let text = join(&pieces);

        let is_restructured = writer.is_restructured;
        let report = writer.differ.notes.into_report(&frozen.warnings);
        let capture = Self { text, report, is_restructured, set, frozen };
        if let Some(problem) = capture.passed_limit() {
            let over = Diagnostic::error(Code::Limit, format!("{problem}, so this could not be loaded again"));
            return Err(over.hint("mark some of it `Transient`").into());
        }
        Ok(capture)
    }

    fn passed_limit(&self) -> Option<String> {
        let (deepest, depth) = self.set.deepest;
        if depth > limits::PARENT_DEPTH {
            return Some(format!("{deepest} has more than {} levels of parents", limits::PARENT_DEPTH));
        }
        if self.set.entities.len() as u64 >= limits::ENTITIES {
            return Some(format!("there are over {} entities", limits::ENTITIES));
        }
        if self.text.len() as u64 > limits::FILE_BYTES {
            return Some(format!("the file would be over {} GiB", limits::FILE_BYTES >> 30));
        }
        None
    }

    /// The scene that the text is a variant of.
    pub fn base(&self) -> Option<&Scene> {
        self.set.entries[0].instance.as_ref().map(|instance| &instance.scene)
    }

    /// Whether it gives arguments to the instances in its base.
    pub fn has_arguments(&self) -> bool {
        self.set.entries[0].instance.as_ref().is_some_and(|instance| !instance.arguments.is_empty())
    }

    /// The entities that it holds.
    pub fn entities(&self) -> &[Entity] {
        &self.set.entities
    }

    /// The entities that are entries of the file, with their keys.
    pub fn keys(&self) -> impl Iterator<Item = (Entity, Arc<str>)> {
        self.set.entries.iter().filter_map(|entry| entry.entity.zip(entry.key.clone()))
    }

    /// The addresses of each set of siblings, in order.
    pub fn sibling_addresses(&self) -> Vec<Vec<String>> {
        let lists = sibling_lists(&self.frozen, &self.set, true);
        lists.map(|list| list.into_iter().filter_map(|entity| self.set.address(entity)).collect()).collect()
    }

    /// The entities that the base does not have, with their addresses.
    pub fn additions(&self) -> impl Iterator<Item = (String, Entity)> {
        let added = self.set.places().filter(|place| place.entry != 0);
        added.filter_map(|place| Some((self.set.address(place.entity)?, place.entity)))
    }
}

/// Most of the time for a large text goes into the first touch of its memory, so all threads share that.
fn join(pieces: &[&[u8]]) -> Vec<u8> {
    const LARGE: usize = 1 << 20;
    let len = pieces.iter().map(|piece| piece.len()).sum();
    if len < LARGE {
        return pieces.concat();
    }
    let mut text = vec![0; len];
    let mut rest = &mut text[..];
    let places: Vec<&mut [u8]> = pieces.iter().filter_map(|piece| rest.split_off_mut(..piece.len())).collect();
    places.into_par_iter().zip(pieces).for_each(|(place, piece)| place.copy_from_slice(piece));
    text
}

/// The saved children of each entity that has several. With `with_roots`, the other roots count as the last children of
/// the file's root.
fn sibling_lists<'a>(frozen: &'a Frozen, set: &'a SaveSet, with_roots: bool) -> impl Iterator<Item = Vec<Entity>> + 'a {
    set.entities.iter().filter_map(move |&parent| {
        let roots = if with_roots && Some(parent) == set.file_root() { &set.roots[..] } else { &[] };
        let children = frozen.entity(parent)?.children();
        if children.len() + roots.len() < 2 {
            return None;
        }
        Some(children.iter().chain(roots).copied().filter(|&child| set.is_saved(child)).collect())
    })
}

/// For each entity that needs a `before` to come back in its place, the sibling to name there.
fn befores(frozen: &Frozen, set: &SaveSet) -> EntityHashMap<Entity> {
    let mut befores = EntityHashMap::new();
    // Entries are numbered depth first, so only an instance can put siblings out of order.
    if set.entries.iter().all(|entry| entry.instance.is_none()) {
        return befores;
    }
    for siblings in sibling_lists(frozen, set, frozen.scope == Scope::Level) {
        let places: Vec<_> = siblings.iter().filter_map(|&entity| set.place(entity)).collect();
        let mut turns = Vec::with_capacity(places.len());
        let mut ranks = Vec::with_capacity(places.len());
        for place in &places {
            let Entry { instance, field, .. } = &set.entries[place.entry as usize];
            // The instance of a field comes after the rest of its host.
            let entry = field.as_ref().map_or((place.entry, 0), |field| (field.host, place.entry));
            turns.push((entry, place.row));
            ranks.push((entry, instance.as_ref().map_or(0, |instance| instance.scene.rank(place.row))));
        }
        // How those of several fields stand depends on more than is known here, so each but the last is put in its place.
        let last_field = ranks.iter().map(|((_, field), _)| *field).rfind(|&field| field != 0);
        for ((host, field), _) in &mut ranks {
            if *field != 0 && Some(*field) != last_field {
                *host = u32::MAX;
            }
        }
        for (mover, next) in order::befores(&ranks, |at| turns[at]) {
            befores.insert(siblings[mover], siblings[next]);
        }
    }
    befores
}
