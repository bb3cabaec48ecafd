//! Prints a live tree for people.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use bevy_ecs::prelude::*;
use maquette::{EntitySnapshot, Snapshot, WorldScenes};

use crate::outcome::{counted, printable};

/// A tree with more entities than this is summarised.
const MOST_ENTITIES: usize = 60;
const LONGEST_VALUE: usize = 100;

pub fn print(world: &World, snapshot: &Snapshot, is_whole: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut counts = BTreeMap::<String, usize>::new();
    let mut total = 0;
    // For each level, whether more siblings follow.
    let mut goes_on: Vec<bool> = Vec::new();
    for entity in snapshot.entities() {
        total += 1;
        if is_whole || total <= MOST_ENTITIES {
            goes_on.truncate(entity.depth.saturating_sub(1));
            if entity.depth > 0 {
                goes_on.push(!is_last_child(world, entity.entity));
            }
            print_entity(world, &entity, &goes_on, is_whole, out)?;
        }
        for name in entity.components.into_keys() {
            *counts.entry(name).or_default() += 1;
        }
    }
    if !is_whole && total > MOST_ENTITIES {
        writeln!(out, "… and {} more. `--all` or `--json` lists them.\n", total - MOST_ENTITIES)?;
        for (name, count) in counts.iter() {
            writeln!(out, "{count:>9} × {}", printable(name))?;
        }
    }
    writeln!(out)?;
    for (name, value) in snapshot.resources() {
        writeln!(out, "resource {} {}", printable(&name), shown(value.get(), is_whole))?;
    }
    writeln!(out, "Spawned {}.", counted(total, "entity", "entities"))
}

fn is_last_child(world: &World, entity: Entity) -> bool {
    let siblings = world.get::<ChildOf>(entity).and_then(|parent| world.get::<Children>(parent.parent()));
    siblings.is_none_or(|siblings| siblings.last() == Some(&entity))
}

fn print_entity(
    world: &World,
    entity: &EntitySnapshot,
    goes_on: &[bool],
    is_whole: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rails = |levels: &[bool]| levels.iter().map(|&goes_on| if goes_on { "│  " } else { "   " }).collect::<String>();
    let branch = goes_on
        .split_last()
        .map_or(String::new(), |(&goes_on, above)| rails(above) + if goes_on { "├─ " } else { "└─ " });
    let address = if entity.address == entity.name || entity.depth == 0 {
        String::new()
    } else {
        format!("  [{}]", entity.address)
    };
    let source = world
        .member(entity.entity)
        .and_then(|member| member.source())
        .map_or(String::new(), |source| format!("  ← {source}"));
    writeln!(out, "{branch}{}", printable(&format!("{}{address}{source}", entity.name)))?;
    let indent = rails(goes_on) + if world.get::<Children>(entity.entity).is_some() { "│  " } else { "   " };
    for (name, value) in &entity.components {
        writeln!(out, "{indent}{} {}", printable(name), shown(value.get(), is_whole))?;
    }
    let most_pairs = if is_whole { usize::MAX } else { MOST_ENTITIES };
    for (name, pairs) in &entity.relations {
        for (target, data) in pairs.iter().take(most_pairs) {
            writeln!(out, "{indent}{} {}", printable(&format!("{name}@{target}")), shown(data.get(), is_whole))?;
        }
    }
    Ok(())
}

fn shown(json: &str, is_whole: bool) -> String {
    let end = if is_whole { json.len() } else { json.floor_char_boundary(LONGEST_VALUE) };
    printable(&json[..end]) + if end < json.len() { "…" } else { "" }
}
