//! The section with an instance's parameters, where its arguments are given and taken back.

use egui::{Align, Button, Layout, RichText, Ui, collapsing_header::CollapsingState, vec2};
use egui_phosphor::regular as icon;
use maquette::Scene;
use maquette_core::value::json;
use maquette_tools::{Explanation, Operation, Part};

use super::{Inspector, sections::section_header, value::Form};
use crate::{context::EditorContext, theme, widgets};

const TITLE: &str = "Parameters";

impl Inspector {
    pub(super) fn parameters(
        &mut self,
        ui: &mut Ui,
        cx: &mut EditorContext,
        scene: &Scene,
        explanation: &mut Explanation,
    ) -> Option<Operation> {
        let Explanation { entity, layers, parameters, .. } = explanation;
        if parameters.is_empty() {
            return None;
        }
        let this_file = Some(&layers[0].scene);
        let has_arguments = parameters.iter().any(|it| it.file.as_ref() == this_file);
        let mut state = CollapsingState::load_with_default_open(ui.ctx(), egui::Id::new("parameters"), true);
        ui.add_space(4.0);
        section_header(
            ui,
            &mut state,
            TITLE,
            Some("What its scene lets you set by name."),
            has_arguments,
            None::<fn(&mut Ui)>,
        );
        state.store(ui.ctx());
        if !state.is_open() {
            return None;
        }
        let schema = cx.session.schema.clone();
        let listing = cx.session.disk.listing.clone();
        let mut chosen = None;
        for parameter in parameters {
            let name = &parameter.name;
            let is_given = parameter.file.as_ref() == this_file;
            // An argument that sets nothing is shown below the sections, as an orphan.
            let Some((ty, value)) = &mut parameter.current else { continue };
            let old = value.clone();
            let mut form = Form {
                library: cx.session.editor.library(),
                scene,
                assets: &listing.assets,
                title: TITLE,
                entity,
                part: &Part::default(),
                layers,
                fields: &[],
                is_live: false,
                outcome: None,
            };
            let line = |ui: &mut Ui| {
                let size = vec2(ui.available_width() - 20.0, theme::ROW);
                let rows = |ui: &mut Ui| form.named(ui, *ty, value, name, parameter.doc.as_deref());
                let has_changed = ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), rows).inner;
                if is_given && revert_button(ui, name) {
                    chosen = Some(Operation::RevertArg { entity: entity.clone(), name: name.clone() });
                }
                has_changed
            };
            if ui.push_id((TITLE, name), |ui| ui.horizontal_top(line).inner).inner {
                let (field, value) = (None, json::changed_parts(&schema, *ty, &old, value));
                self.change(ui, cx, Operation::SetArg { entity: entity.clone(), name: name.clone(), field, value });
            }
        }
        chosen
    }
}

fn revert_button(ui: &mut Ui, parameter: &str) -> bool {
    let button = Button::new(RichText::new(icon::ARROW_COUNTER_CLOCKWISE).color(theme::OVERRIDE)).frame(false);
    widgets::named(ui.add(button), &format!("Revert {parameter}")).on_hover_text("Revert this argument").clicked()
}
