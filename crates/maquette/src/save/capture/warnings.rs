//! Collects what a capture could not save.

use bevy_ecs::component::ComponentId;
use maquette_core::{Diagnostic, Report, schema::DefinitionRef};

/// What a warning about a type is about.
#[derive(PartialEq)]
pub(super) enum Subject {
    Component(ComponentId),
    /// One of a definition's fields that files cannot spell, by its number among those.
    Field(DefinitionRef, usize),
}

#[derive(Default)]
pub(super) struct Warnings {
    /// About types and fields that are saved on no entity. Each is told once.
    of_types: Vec<(Subject, Diagnostic)>,
    /// About single values.
    pub of_values: Report,
}

impl Warnings {
    pub fn add_for_type(&mut self, id: Subject, warning: Diagnostic) {
        if self.of_types.iter().all(|(known, _)| *known != id) {
            self.of_types.push((id, warning));
        }
    }

    /// Adds those of another part of the same capture.
    pub fn merge(&mut self, other: Self) {
        for (id, warning) in other.of_types {
            self.add_for_type(id, warning);
        }
        self.of_values.merge(other.of_values);
    }

    /// The types come first, so that a full report still has them.
    pub fn into_report(self) -> Report {
        let mut report = Report::default();
        report.extend(self.of_types.into_iter().map(|(_, warning)| warning));
        report.merge(self.of_values);
        report
    }
}
