//! The panels, and their places in the window.

mod assets;
mod bars;
mod dialogs;
mod hierarchy;
mod inspector;
mod problems;
mod run;
mod thumbnails;

use egui::{CentralPanel, Panel, RichText, Ui};
use egui_phosphor::regular as icon;

use maquette::{Reference, Report};

use crate::{actions::Action, context::EditorContext, theme, viewport::Viewport, widgets};

/// What the panels keep from one frame to the next.
#[derive(Default)]
pub(crate) struct Panels {
    pub hierarchy: hierarchy::Hierarchy,
    pub inspector: inspector::Inspector,
    pub viewport: Viewport,
    assets: assets::Assets,
    problems: problems::Problems,
    shows_problems: bool,
}

pub(crate) fn failure(ui: &mut Ui, report: &Report) {
    CentralPanel::default().show(ui, |ui| {
        ui.heading("This project cannot be opened");
        ui.label(RichText::new(report.to_string()).monospace());
    });
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        let mut actions = Vec::new();
        if cx.session.dialogs.is_empty()
            && let Some(action) = Action::pressed(ui.ctx())
        {
            actions.push(action);
        }
        Panel::top("menu").frame(theme::bar()).show(ui, |ui| bars::menu(ui, cx, &mut actions));
        Panel::bottom("status").frame(theme::bar()).show(ui, |ui| bars::status(ui, cx));
        let side = |panel: Panel, size| {
            panel.frame(theme::panel()).resizable(true).default_size(size).size_range(180.0..=700.0)
        };
        side(Panel::right("inspector"), 350.0).show(ui, |ui| self.inspector.show(ui, cx, &mut actions));
        side(Panel::bottom("files"), 220.0).show(ui, |ui| self.bottom(ui, cx));
        side(Panel::left("hierarchy"), 270.0).show(ui, |ui| self.hierarchy.show(ui, cx, &mut actions));
        Panel::top("tabs").frame(theme::bar().fill(theme::WELL)).show(ui, |ui| bars::tabs(ui, cx));
        CentralPanel::no_frame().show(ui, |ui| self.viewport.show(ui, cx, &mut actions));
        dialogs::show(ui.ctx(), cx);
        for action in actions {
            self.run(action, cx);
        }
        show_what_is_dragged(ui.ctx());
        if cx.preview.is_behind(cx.session) {
            ui.ctx().request_repaint();
        }
    }

    fn bottom(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        ui.horizontal(|ui| {
            let count = cx.preview.report.diagnostics().len();
            let is_fine = cx.preview.report.is_success();
            let problems = RichText::new(format!("{}  Problems  {count}", icon::WARNING));
            let problems = if count == 0 {
                problems
            } else {
                problems.color(if is_fine { theme::OVERRIDE } else { theme::ERROR })
            };
            widgets::named(
                ui.selectable_value(&mut self.shows_problems, false, format!("{}  Assets", icon::FOLDER)),
                "Assets",
            );
            widgets::named(ui.selectable_value(&mut self.shows_problems, true, problems), "Problems");
            ui.separator();
            if self.shows_problems { self.problems.tools(ui, cx) } else { self.assets.tools(ui, cx) }
        });
        if self.shows_problems { self.problems.show(ui, cx) } else { self.assets.show(ui, cx) }
    }
}

fn show_what_is_dragged(context: &egui::Context) {
    let asset =
        egui::DragAndDrop::payload::<Reference>(context).map(|it| format!("{}  {}", widgets::icon_of(&it), it.stem()));
    let text = asset.or_else(|| egui::DragAndDrop::payload::<hierarchy::Dragged>(context).map(|it| it.name.clone()));
    if let (Some(text), Some(at)) = (text, context.pointer_latest_pos()) {
        let area = egui::Area::new("dragged".into())
            .order(egui::Order::Tooltip)
            .interactable(false)
            .fixed_pos(at + egui::vec2(14.0, 10.0));
        area.show(context, |ui| egui::Frame::popup(ui.style()).show(ui, |ui| ui.add(egui::Label::new(text).extend())));
    }
}
