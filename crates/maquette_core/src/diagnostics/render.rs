//! Diagnostics as a terminal shows them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Report, Status};
use crate::limits;

impl Report {
    /// Every diagnostic with its source line, with or without ANSI colours.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut parts: Vec<String> = self.diagnostics().iter().map(|d| renderer.render(&[group(d)]) + "\n").collect();
        if self.is_truncated() {
            parts.push(format!("Only {} problems are shown. Fix these to see the rest.\n", limits::DIAGNOSTICS));
        }
        if self.status() == Status::Cancelled {
            parts.push("Cancelled.\n".into());
        }
        parts.join("\n")
    }
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let title = match diagnostic.operation {
        Some(number) => format!("operation {number}: {}", diagnostic.message),
        None => diagnostic.message.clone(),
    };
    let mut group = Group::with_title(level.primary_title(title).id(diagnostic.code.as_str()));
    if let Some(file) = &diagnostic.file {
        let origin = Origin::path(printable(file));
        if let (Some(excerpt), Some(line), Some(column)) = (&diagnostic.excerpt, diagnostic.line, diagnostic.column) {
            let snippet = Snippet::source(&excerpt.text)
                .line_start(line as usize)
                .annotation(AnnotationKind::Primary.span(excerpt.marked.clone()));
            // A snippet counts its own column, which is wrong for a line that was cut.
            group = if excerpt.is_cut {
                group.element(origin.line(line as usize).char_column(column as usize)).element(snippet)
            } else {
                group.element(snippet.path(printable(file)))
            };
        } else {
            group = group.element(origin);
        }
    }
    for note in notes(diagnostic) {
        group = group.element(Level::NOTE.message(printable(&note)));
    }
    if let Some(hint) = &diagnostic.hint {
        group = group.element(Level::HELP.message(printable(hint)));
    }
    group
}

/// The lines below the excerpt: the place in the scene, the way to the file, and the causes.
fn notes(diagnostic: &Diagnostic) -> Vec<String> {
    let place: Vec<String> =
        [("entity", &diagnostic.entity), ("component", &diagnostic.component), ("field", &diagnostic.field)]
            .into_iter()
            .filter_map(|(what, name)| Some(format!("{what} `{}`", name.as_ref()?)))
            .collect();
    let mut notes = Vec::new();
    if !place.is_empty() {
        notes.push(format!("in {}", place.join(", ")));
    }
    notes.extend(diagnostic.via.iter().rev().map(|via| format!("reached from `{}` in {}", via.entity, via.file)));
    notes.extend(diagnostic.causes.iter().map(|cause| format!("caused by: {cause}")));
    notes
}

/// Text from a user's file, made safe for a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
