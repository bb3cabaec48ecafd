//! The problems of the open scene, or of the whole project.

use egui::{Button, RichText, ScrollArea, Ui};
use egui_phosphor::regular as icon;
use maquette::{Diagnostic, Report, WorldScenes};
use maquette_core::address;

use super::{theme, widgets};
use crate::cx::Cx;
use crate::session::describe;

#[derive(Default)]
pub(super) struct Problems {
    /// Those of the whole project, with the revision that they are of.
    checked: Option<(u64, Report)>,
}

impl Problems {
    pub fn tools(&mut self, ui: &mut Ui, cx: &mut Cx) {
        self.checked.take_if(|(revision, _)| *revision != cx.session.revision);
        if widgets::button(ui, icon::LIST_CHECKS, "Check the project") {
            self.checked = Some((cx.session.revision, cx.world.check_project().report));
        }
        ui.weak(if self.checked.is_some() { "All scenes" } else { "This scene, and those that it is made of" });
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Cx) {
        let (all, mut chosen) =
            (self.checked.as_ref().map_or(&cx.stage.report, |(_, report)| report).diagnostics(), None);
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, theme::ROW, all.len(), |ui, range| {
            if all.is_empty() {
                ui.weak("No problems.");
            }
            for problem in &all[range] {
                let (glyph, colour) =
                    if problem.is_error() { (icon::X_CIRCLE, theme::ERROR) } else { (icon::WARNING, theme::OVERRIDE) };
                let place = problem
                    .file
                    .iter()
                    .cloned()
                    .chain(problem.line.map(|line| line.to_string()))
                    .collect::<Vec<_>>()
                    .join(":");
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
        chosen.into_iter().for_each(|problem| go_to(cx, &problem));
    }
}

/// Selects the entity, in the open scene if that leads to it. An orphan's is its instance.
fn go_to(cx: &mut Cx, problem: &Diagnostic) {
    let scene_of = |file: &String| cx.session.project.reference_to(&cx.session.folder.join(file));
    let entity = problem.entity.as_deref().unwrap_or(".");
    let is_inside = problem.via.first().is_some_and(|via| scene_of(&via.file) == cx.session.scene());
    let (scene, mut entity) = match is_inside {
        true => (
            cx.session.scene(),
            problem.via.iter().rev().fold(entity.to_owned(), |inner, via| address::join(&via.entity, &inner)),
        ),
        false => (problem.file.as_ref().and_then(scene_of), entity.into()),
    };
    let Some(scene) = scene else { return };
    while cx.session.editor.explain(&scene, &entity).is_err() && entity != "." {
        entity = entity.rsplit_once('/').map_or(".", |(outer, _)| outer).into();
    }
    cx.visit(scene, &entity);
}
