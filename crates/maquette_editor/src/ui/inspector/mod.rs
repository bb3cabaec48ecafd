//! The selected entity's values. A change is shown on the live entity while it is dragged or typed, and written at its end.

mod collections;
mod defaults;
mod leaves;
mod parameters;
mod pickers;
mod sections;
mod value;

use egui::{Id, ScrollArea, Ui};
use maquette::{Scene, WorldFields};
use maquette_tools::{Explanation, Operation, Part};

use crate::{
    actions::Action,
    context::EditorContext,
    preview::{Preview, Undo},
    session::describe,
    theme, widgets,
};

#[derive(Default)]
pub(crate) struct Inspector {
    /// The entity's values, which the widgets change, with the preview's version that they were read at.
    shown: Option<(u64, Explanation)>,
    /// Why the selected entity has no values to show.
    failure: Option<String>,
    pending: Option<Pending>,
    /// A relation that waits for the target of its first pair.
    relating: Option<String>,
}

/// A change that is still being made.
struct Pending {
    /// The scene, and the entities that get it.
    target: (maquette::Reference, Vec<String>),
    operation: Operation,
    /// The text field that it is typed into.
    focus: Option<Id>,
    undo: Vec<Undo>,
}

/// The most selected entities that show a change before it is written.
const MOST_PREVIEWED: usize = 100;

fn typed_into(ui: &Ui) -> Option<Id> {
    if ui.ctx().text_edit_focused() { ui.memory(|memory| memory.focused()) } else { None }
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext, actions: &mut Vec<Action>) {
        widgets::title(ui, "Inspector");
        self.catch_up(cx);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match (self.shown.take(), cx.preview.scene()) {
            (Some((version, mut explanation)), Some(scene)) => {
                ui.push_id(explanation.entity.clone(), |ui| self.entity(ui, cx, &scene, &mut explanation, actions));
                self.shown = Some((version, explanation));
            }
            // Without a scene, the viewport says what is wrong.
            (None, Some(_)) if let Some(failure) = &self.failure => {
                ui.colored_label(theme::ERROR, format!("This entity cannot be shown: {failure}"));
            }
            _ => {
                ui.weak("Select an entity to see its components.");
            }
        });
        let focus = typed_into(ui);
        let is_going_on = |pending: &Pending| {
            ui.input(|input| input.pointer.any_down()) && pending.focus.is_none()
                || (focus.is_some() && focus == pending.focus)
        };
        if self.pending.as_ref().is_some_and(|pending| !is_going_on(pending)) {
            self.commit(cx);
        }
    }

    fn catch_up(&mut self, cx: &mut EditorContext) {
        let selected = cx.session.selection().last().cloned();
        let is_other = self.shown.as_ref().map(|(_, shown)| &shown.entity) != selected.as_ref();
        if is_other {
            self.commit(cx);
            self.relating = None;
        }
        if self.pending.is_some() || cx.preview.is_behind(cx.session) {
            return;
        }
        let is_outdated = self.shown.as_ref().is_some_and(|(version, _)| *version != cx.preview.version);
        if is_other || is_outdated || self.failure.is_some() {
            self.shown = None;
            self.failure = None;
            if let (Some(scene), Some(entity)) = (cx.session.scene(), selected) {
                match cx.session.editor.explain(&scene, &entity) {
                    Ok(explanation) => self.shown = Some((cx.preview.version, explanation)),
                    Err(report) => self.failure = report.diagnostics().iter().find(|it| it.is_error()).map(describe),
                }
            }
        }
        if cx.preview.is_in_game() {
            self.read_live_values(cx);
        }
    }

    /// Shows the running game's values in place of the file's.
    fn read_live_values(&mut self, cx: &mut EditorContext) {
        let Some((_, shown)) = &mut self.shown else { return };
        let Some(entity) = cx.preview.entity(cx.world, &shown.entity) else { return };
        for whole in &mut shown.values {
            // The game may have removed the component, and then the file's value stays in sight.
            if let Ok(live) = cx.world.field(entity, &cx.session.schema[whole.definition].name) {
                whole.value = live;
            }
        }
    }

    /// Notes what a widget has just changed. A component's field changes on all selected entities that have it.
    fn change(&mut self, ui: &Ui, cx: &mut EditorContext, operation: Operation) {
        let part_set_by =
            |operation: &Operation| if let Operation::Set { part, .. } = operation { Some(part.clone()) } else { None };
        if self.pending.as_ref().is_some_and(|pending| part_set_by(&pending.operation) != part_set_by(&operation)) {
            self.commit(cx);
        }
        let (Some(file), Some(scene)) = (cx.session.scene(), cx.preview.scene()) else { return };
        let part = part_set_by(&operation).unwrap_or_default();
        let component = part.component.as_ref().and_then(|name| cx.session.schema.find(name));
        let has_it = |address: &&String| {
            scene
                .find(Scene::ROOT, address)
                .is_some_and(|row| scene.values(row).any(|it| Some(it.definition()) == component))
        };
        let (entities, earlier) = match self.pending.take() {
            Some(Pending { target: (_, entities), undo, .. }) => (entities, undo),
            None => {
                let others = cx.session.selection().iter().rev().skip(1).filter(has_it);
                (cx.session.selection().last().into_iter().chain(others).cloned().collect(), Vec::new())
            }
        };
        let mut undo = Vec::new();
        if let Operation::Set { part: Part { component: Some(name), field, .. }, value: Some(value), .. } = &operation {
            let path = match field {
                Some(field) => format!("{name}.{field}"),
                None => name.clone(),
            };
            for address in entities.iter().take(MOST_PREVIEWED) {
                if let Some(entity) = cx.preview.entity(cx.world, address)
                    && let Some(step) = Preview::show_value(cx.world, entity, path.clone(), value.clone())
                {
                    undo.push(step);
                }
            }
        }
        let focus = typed_into(ui);
        // Only the first change of a drag knows the file's value, so its undo is the one to keep.
        let undo = if earlier.is_empty() { undo } else { earlier };
        self.pending = Some(Pending { target: (file, entities), operation, focus, undo });
    }

    /// Writes the change in hand. While a game runs, a value never reaches the scene.
    pub fn commit(&mut self, cx: &mut EditorContext) {
        let Some(Pending { target: (scene, entities), operation, undo, .. }) = self.pending.take() else { return };
        // The change may be refused, so the widgets must read their values again, unless the game shows it.
        let mut outdate = || {
            if let Some((version, _)) = &mut self.shown {
                *version = u64::MAX;
            }
        };
        if cx.preview.is_in_game() && matches!(operation, Operation::Set { .. }) {
            if undo.is_empty() {
                outdate();
                cx.session.show_notice("Stop the game to change this.");
            }
            return;
        }
        outdate();
        cx.preview.pending_undos.extend(undo);
        let each = entities.into_iter().map(|entity| match operation.clone() {
            Operation::Set { part, value, .. } => Operation::Set { entity, part, value }.into(),
            other => other.into(),
        });
        cx.session.change(|editor| editor.apply_all(&scene, each));
    }
}
