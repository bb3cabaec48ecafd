//! The one capture: live entities, less their scenes, as the text of a scene file.

mod roster;
mod text;
mod values;
mod writer;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use maquette_core::{Code, Diagnostic, Report, Scene, internal::order, limits};
use rayon::prelude::*;
use roster::Roster;
use writer::Writer;

use crate::{remains::Remains, stage::Stage, tree};

const ENTRIES_PER_TASK: usize = 4096;

/// What is captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// A subtree, whose top is the file's root.
    Prefab(Entity),
    /// Likewise for a nested instance that goes into its own file, without what outer files have put below it.
    Part(Entity),
    /// The level as the file's root, with the game's other roots below it.
    Level,
    /// A save of every root of the game, and its resources.
    Game,
    /// A save of the level and of what goes with it.
    LevelState,
}

impl Scope {
    /// The top of a subtree.
    pub fn subtree(self) -> Option<Entity> {
        if let Self::Prefab(top) | Self::Part(top) = self { Some(top) } else { None }
    }

    fn is_save(self) -> bool {
        matches!(self, Self::Game | Self::LevelState)
    }
}

pub(crate) struct Capture {
    pub text: Vec<u8>,
    pub report: Report,
    /// Whether it has entities, parents or orders that its base does not.
    pub is_restructured: bool,
    roster: Roster,
}

impl Capture {
    pub fn of(world: &mut World, stage: &Stage, scope: Scope) -> Self {
        Remains::tend_survivors(world);
        Remains::forget_despawned(world);
        let roster =
            world.resource_scope(|world, mut remains: Mut<Remains>| Roster::of(world, stage, scope, &mut remains.keys));
        let befores = befores(world, &roster, scope);
        let (world, mut text) = (&*world, Vec::new());
        let writer = || Writer::new(world, stage, &roster, scope, &befores);
        let mut whole = writer();
        whole.head(&mut text);
        let write = |entries| {
            let mut part = writer();
            (part.entities(entries), part.differ.report)
        };
        let parts: Vec<_> = match &roster.entries[1..] {
            few if few.len() <= ENTRIES_PER_TASK => vec![write(few)],
            many => many.par_chunks(ENTRIES_PER_TASK).map(write).collect(),
        };
        text.reserve(parts.iter().map(|(part, _)| part.len()).sum::<usize>() + 1024);
        for (number, (part, report)) in parts.into_iter().enumerate().filter(|(_, (part, _))| !part.is_empty()) {
            text.extend_from_slice(if number == 0 { b",\n  \"entities\": {" } else { b"," });
            text.extend_from_slice(&part[1..]);
            whole.differ.absorb(report);
        }
        text.extend_from_slice(if roster.entries.len() == 1 { b"" } else { b"\n  }" });
        whole.tail(stage, &mut text);
        let (report, is_restructured) = (whole.differ.report, whole.is_restructured);
        Self { text, report, is_restructured, roster }
    }

    /// Refuses what could never be loaded again.
    pub fn within_limits(self, world: &World) -> Result<Self, Report> {
        let mut line: Vec<Entity> = Vec::new();
        let is_too_deep = |&entity: &Entity| {
            let parent = tree::parent(world, entity);
            line.truncate(line.iter().rposition(|&up| Some(up) == parent).map_or(0, |up| up + 1));
            line.push(entity);
            line.len() > limits::PARENT_DEPTH as usize + usize::from(Some(line[0]) == self.roster.entries[0].entity)
        };
        let problem = match self.roster.entities.iter().copied().find(is_too_deep) {
            Some(entity) => format!("{entity} has more than {} levels of parents", limits::PARENT_DEPTH),
            None if self.roster.entities.len() as u64 >= limits::ENTITIES => {
                format!("there are over {} entities", limits::ENTITIES)
            }
            None if self.text.len() as u64 > limits::FILE_BYTES => {
                format!("the file would be over {} GiB", limits::FILE_BYTES >> 30)
            }
            None => return Ok(self),
        };
        let over = Diagnostic::error(Code::Limit, format!("{problem}, so this could not be loaded again"));
        Err(over.hint("mark some of it `Transient`").into())
    }

    /// The scene that the text is a variant of.
    pub fn base(&self) -> Option<&Scene> {
        self.roster.entries[0].unit.as_ref().map(|unit| &unit.scene)
    }

    /// The addresses of each set of siblings, in order.
    pub fn sibling_lists(&self, world: &World) -> Vec<Vec<String>> {
        let lists = sibling_lists(world, &self.roster, true);
        lists.map(|list| list.into_iter().filter_map(|entity| self.roster.address(entity)).collect()).collect()
    }

    /// The entities that the base does not have, with their addresses.
    pub fn additions(&self) -> impl Iterator<Item = (String, Entity)> {
        let added = self.roster.places.iter().filter(|(_, place)| place.entry != 0);
        added.filter_map(|(&entity, _)| Some((self.roster.address(entity)?, entity)))
    }
}

/// With `has_roots`, the other roots count as the last children of the file's.
fn sibling_lists<'a>(world: &'a World, roster: &'a Roster, has_roots: bool) -> impl Iterator<Item = Vec<Entity>> + 'a {
    roster.entities.iter().filter_map(move |&parent| {
        let roots = if has_roots && Some(parent) == roster.entries[0].entity { &roster.roots[..] } else { &[] };
        let children = tree::children(world, parent);
        let saved = children.iter().chain(roots).copied().filter(|&child| roster.is_saved(child));
        (children.len() + roots.len() > 1).then(|| saved.collect())
    })
}

/// For each entity that needs a `before`, the sibling that it names.
fn befores(world: &World, roster: &Roster, scope: Scope) -> EntityHashMap<Entity> {
    let mut befores = EntityHashMap::new();
    for list in sibling_lists(world, roster, scope == Scope::Level) {
        let places: Vec<_> = list.iter().map(|entity| roster.places[entity]).collect();
        let rank = |place: &roster::Place| {
            (
                place.entry,
                roster.entries[place.entry as usize].unit.as_ref().map_or(0, |unit| unit.scene.rank(place.row)),
            )
        };
        let found =
            order::befores(&places.iter().map(rank).collect::<Vec<_>>(), |at| (places[at].entry, places[at].row));
        befores.extend(found.into_iter().map(|(mover, next)| (list[mover], list[next])));
    }
    befores
}
