//! The one capture: live entities, less what their scenes give them, as the text of a scene file.

mod keys;
mod pairs;
mod scope;
mod set;
mod text;
mod values;
mod warnings;
mod writer;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use maquette_core::{Code, Diagnostic, Report, Scene, internal::order, limits};
use rayon::prelude::*;
pub(crate) use scope::Scope;
use set::SaveSet;
use writer::Writer;

use crate::{context::SceneContext, hierarchy, instance::Survivors};

const ENTRIES_PER_TASK: usize = 4096;

pub(crate) struct Capture {
    pub text: Vec<u8>,
    pub report: Report,
    /// Whether it has entities, parents or orders that its base does not.
    pub is_restructured: bool,
    set: SaveSet,
}

impl Capture {
    /// Fails if the text would be over a limit, and so could never be loaded again.
    pub fn of(world: &mut World, context: &SceneContext, scope: Scope) -> Result<Self, Report> {
        Survivors::collect(world);
        Survivors::forget_despawned(world);
        let mut set = SaveSet::of(world, context, scope);
        world.resource_scope(|world, mut survivors: Mut<Survivors>| {
            keys::assign(world, &mut set, scope, &mut survivors.keys)
        });
        let world = &*world;
        let befores = befores(world, &set, scope);

        let new_writer = || Writer::new(world, context, &set, scope, &befores);
        let write_entries = |entries| {
            let mut writer = new_writer();
            (writer.entities(entries), writer.differ.warnings)
        };
        let mut writer = new_writer();
        let mut text = Vec::new();
        writer.head(&mut text);
        let parts: Vec<_> = match &set.entries[1..] {
            [] => Vec::new(),
            few if few.len() <= ENTRIES_PER_TASK => vec![write_entries(few)],
            many => many.par_chunks(ENTRIES_PER_TASK).map(write_entries).collect(),
        };
        if !parts.is_empty() {
            text.reserve(parts.iter().map(|(part, _)| part.len()).sum::<usize>() + 1024);
            text.extend_from_slice(b",\n  \"entities\": {");
            for (number, (part, warnings)) in parts.into_iter().enumerate() {
                // Each entry starts with a comma, which the first must not have.
                text.extend_from_slice(if number == 0 { &part[1..] } else { &part });
                writer.differ.warnings.merge(warnings);
            }
            text.extend_from_slice(b"\n  }");
        }
        writer.tail(&mut text);

        let is_restructured = writer.is_restructured;
        let report = writer.differ.warnings.into_report();
        let capture = Self { text, report, is_restructured, set };
        if let Some(problem) = capture.passed_limit(world) {
            let over = Diagnostic::error(Code::Limit, format!("{problem}, so this could not be loaded again"));
            return Err(over.hint("mark some of it `Transient`").into());
        }
        Ok(capture)
    }

    fn passed_limit(&self, world: &World) -> Option<String> {
        // The entities come depth first, so this holds the one in hand and its saved ancestors.
        let mut branch: Vec<Entity> = Vec::new();
        for &entity in &self.set.entities {
            let parent = hierarchy::parent(world, entity);
            branch.truncate(branch.iter().rposition(|&up| Some(up) == parent).map_or(0, |up| up + 1));
            branch.push(entity);
            let parents_in_file = branch.len() - usize::from(Some(branch[0]) == self.set.file_root());
            if parents_in_file > limits::PARENT_DEPTH as usize {
                return Some(format!("{entity} has more than {} levels of parents", limits::PARENT_DEPTH));
            }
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

    /// The entities that it holds.
    pub fn entities(&self) -> &[Entity] {
        &self.set.entities
    }

    /// The addresses of each set of siblings, in order.
    pub fn sibling_addresses(&self, world: &World) -> Vec<Vec<String>> {
        let lists = sibling_lists(world, &self.set, true);
        lists.map(|list| list.into_iter().filter_map(|entity| self.set.address(entity)).collect()).collect()
    }

    /// The entities that the base does not have, with their addresses.
    pub fn additions(&self) -> impl Iterator<Item = (String, Entity)> {
        let added = self.set.places.iter().filter(|(_, place)| place.entry != 0);
        added.filter_map(|(&entity, _)| Some((self.set.address(entity)?, entity)))
    }
}

/// The saved children of each entity that has several. With `with_roots`, the other roots count as the last children of
/// the file's root.
fn sibling_lists<'a>(world: &'a World, set: &'a SaveSet, with_roots: bool) -> impl Iterator<Item = Vec<Entity>> + 'a {
    set.entities.iter().filter_map(move |&parent| {
        let roots = if with_roots && Some(parent) == set.file_root() { &set.roots[..] } else { &[] };
        let children = hierarchy::children(world, parent);
        if children.len() + roots.len() < 2 {
            return None;
        }
        Some(children.iter().chain(roots).copied().filter(|&child| set.is_saved(child)).collect())
    })
}

/// For each entity that needs a `before` to come back in its place, the sibling to name there.
fn befores(world: &World, set: &SaveSet, scope: Scope) -> EntityHashMap<Entity> {
    let mut befores = EntityHashMap::new();
    for siblings in sibling_lists(world, set, scope == Scope::Level) {
        let places: Vec<_> = siblings.iter().map(|entity| set.places[entity]).collect();
        let mut ranks = Vec::with_capacity(places.len());
        for place in &places {
            let instance = &set.entries[place.entry as usize].instance;
            ranks.push((place.entry, instance.as_ref().map_or(0, |instance| instance.scene.rank(place.row))));
        }
        for (mover, next) in order::befores(&ranks, |at| (places[at].entry, places[at].row)) {
            befores.insert(siblings[mover], siblings[next]);
        }
    }
    befores
}
