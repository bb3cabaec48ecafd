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
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.as_str()));
    if let Some(file) = &diagnostic.file {
        let mut origin = Origin::path(printable(file));
        if let (Some(excerpt), Some(line), Some(column)) = (&diagnostic.excerpt, diagnostic.line, diagnostic.column) {
            let snippet = Snippet::source(&excerpt.text)
                .line_start(line as usize)
                .annotation(AnnotationKind::Primary.span(excerpt.marked.clone()));
            origin = origin.line(line as usize).char_column(column as usize);
            // A snippet counts its own column, which is wrong for a line that was cut.
            group = match excerpt.is_cut {
                true => group.element(origin).element(snippet),
                false => group.element(snippet.path(printable(file))),
            };
        } else {
            group = group.element(origin);
        }
    }
    let place: Vec<String> =
        [("entity", &diagnostic.entity), ("component", &diagnostic.component), ("field", &diagnostic.field)]
            .into_iter()
            .filter_map(|(what, name)| Some(format!("{what} `{}`", name.as_ref()?)))
            .collect();
    let metadata = (!place.is_empty())
        .then(|| format!("in {}", place.join(", ")))
        .into_iter()
        .chain(diagnostic.via.iter().rev().map(|via| format!("reached from `{}` in {}", via.entity, via.file)))
        .chain(diagnostic.causes.iter().map(|cause| format!("caused by: {cause}")));
    group
        .elements(metadata.map(|note| Level::NOTE.message(printable(&note))))
        .elements(diagnostic.hint.iter().map(|hint| Level::HELP.message(printable(hint))))
}

/// Text from a user's file, made safe for a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
