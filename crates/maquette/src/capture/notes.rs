//! What writing the values of a capture finds on the side.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::{component::ComponentId, entity::Entity};
use maquette_core::{Diagnostic, Report, schema::DefinitionRef};

/// What a warning about a type is about.
#[derive(PartialEq)]
pub(super) enum Subject {
    Component(ComponentId),
    /// One of a definition's fields that files cannot spell, by its number among those.
    Field(DefinitionRef, usize),
}

#[derive(Default)]
pub(super) struct Notes {
    /// Warnings about types and fields that are saved on no entity. Each is told once.
    of_types: Vec<(Subject, Diagnostic)>,
    /// Warnings about single values.
    pub of_values: Report,
    /// The entities that saved values name, and that are not saved themselves.
    pub gone: BTreeSet<Entity>,
    /// The entities that lack a component which another requires.
    pub lacking: Vec<Entity>,
    /// The entities of instances whose `Transform` is written, and whose parent is not their instance's root. And those
    /// that the game has put below an entity of an instance.
    pub moved: Vec<Entity>,
    /// The assets without files that saved values name.
    pub fileless_assets: BTreeSet<String>,
    /// For each inline asset that code has changed, the first entity and component that have it.
    pub holders: BTreeMap<String, (Entity, DefinitionRef)>,
}

impl Notes {
    pub fn add_for_type(&mut self, id: Subject, warning: Diagnostic) {
        if self.of_types.iter().all(|(known, _)| *known != id) {
            self.of_types.push((id, warning));
        }
    }

    /// Adds those of another part of the same capture.
    pub fn merge(&mut self, mut other: Self) {
        for (id, warning) in other.of_types {
            self.add_for_type(id, warning);
        }
        self.of_values.merge(other.of_values);
        for (asset, holder) in other.holders {
            self.holders.entry(asset).or_insert(holder);
        }
        self.lacking.append(&mut other.lacking);
        self.moved.append(&mut other.moved);
        self.gone.append(&mut other.gone);
        self.fileless_assets.append(&mut other.fileless_assets);
    }

    /// The types come first, so that a full report still has them.
    pub fn into_report(self, earlier: &[Diagnostic]) -> Report {
        let mut report = Report::default();
        report.extend(self.of_types.into_iter().map(|(_, warning)| warning));
        report.extend(earlier.iter().cloned());
        report.merge(self.of_values);
        report
    }
}
