//! The problems of the open scene, or of the whole project.

use egui::{Button, RichText, ScrollArea, Ui};
use egui_phosphor::regular as icon;
use maquette::{Diagnostic, Report, WorldScenes};
use maquette_core::address;

use crate::{context::EditorContext, session::describe, theme, widgets};

#[derive(Default)]
pub(super) struct Problems {
    /// The problems of the whole project, with the session's revision at which they were found.
    checked: Option<(u64, Report)>,
}

impl Problems {
    pub fn tools(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        self.checked.take_if(|(revision, _)| *revision != cx.session.revision);
        if widgets::button(ui, icon::LIST_CHECKS, "Check the project") {
            self.checked = Some((cx.session.revision, cx.world.check_project().report));
        }
        ui.weak(if self.checked.is_some() { "All scenes" } else { "This scene, and those that it is made of" });
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        let all = self.checked.as_ref().map_or(&cx.preview.report, |(_, report)| report).diagnostics();
        let mut chosen = None;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, theme::ROW, all.len(), |ui, range| {
            if all.is_empty() {
                ui.weak("No problems.");
            }
            for problem in &all[range] {
                let (glyph, colour) =
                    if problem.is_error() { (icon::X_CIRCLE, theme::ERROR) } else { (icon::WARNING, theme::OVERRIDE) };
                let place = match (&problem.file, problem.line) {
                    (Some(file), Some(line)) => format!("{file}:{line}"),
                    (Some(file), None) => file.clone(),
                    (None, Some(line)) => line.to_string(),
                    (None, None) => String::new(),
                };
                let line = (RichText::new(glyph).color(colour), RichText::new(place).weak(), describe(problem));
                let response = widgets::named(
                    ui.add(Button::selectable(false, line).truncate()),
                    &format!("Problem: {}", problem.message),
                );
                if response.on_hover_text(describe(problem)).clicked() {
                    chosen = Some(problem.clone());
                }
            }
        });
        if let Some(problem) = chosen {
            go_to(cx, &problem);
        }
    }
}

/// Selects a problem's entity, in the open scene if that contains it. For an orphan, it selects the instance.
fn go_to(cx: &mut EditorContext, problem: &Diagnostic) {
    let scene_of = |file: &String| cx.session.project.reference_to(&cx.session.folder.join(file));
    let entity = problem.entity.as_deref().unwrap_or(".");
    let is_inside = problem.via.first().is_some_and(|via| scene_of(&via.file) == cx.session.scene());
    let (scene, mut entity) = if is_inside {
        (
            cx.session.scene(),
            problem.via.iter().rev().fold(entity.to_owned(), |inner, via| address::join(&via.entity, &inner)),
        )
    } else {
        (problem.file.as_ref().and_then(scene_of), entity.into())
    };
    let Some(scene) = scene else { return };
    while cx.session.editor.explain(&scene, &entity).is_err() && entity != "." {
        entity = entity.rsplit_once('/').map_or(".", |(outer, _)| outer).into();
    }
    cx.visit(scene, &entity);
}
