//! The selected entity's values. A change is shown on the live entity while it is dragged or typed, and written at its end.

mod leaves;
mod pickers;
mod sections;
mod value;

use egui::{Id, ScrollArea, Ui};
use maquette::{Scene, WorldFields};
use maquette_tools::{Explanation, Operation, Part};
use serde_json::Value;
pub(crate) use {leaves::colour_of, value::default_of};

use super::widgets;
use crate::{actions::Action, cx::Cx, stage::Stage};

#[derive(Default)]
pub(crate) struct Inspector {
    /// With the stage's version that it is of. Its values are those that the widgets change.
    shown: Option<(u64, Explanation)>,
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
    undo: Vec<crate::stage::Undo>,
}

/// The most selected entities that show a change before it is written.
const MOST_PREVIEWED: usize = 100;

fn typed_into(ui: &Ui) -> Option<Id> {
    ui.memory(|memory| memory.focused()).filter(|_| ui.ctx().text_edit_focused())
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Cx, actions: &mut Vec<Action>) {
        widgets::title(ui, "Inspector");
        self.catch_up(cx);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match (self.shown.take(), cx.stage.scene()) {
            (Some((version, mut explained)), Some(scene)) => {
                ui.push_id(explained.entity.clone(), |ui| self.entity(ui, cx, &scene, &mut explained, actions));
                self.shown = Some((version, explained));
            }
            _ => _ = ui.weak("Select an entity to see its components."),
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

    fn catch_up(&mut self, cx: &mut Cx) {
        let selected = cx.session.selection().last().cloned();
        let is_other = self.shown.as_ref().map(|(_, shown)| &shown.entity) != selected.as_ref();
        if is_other {
            self.commit(cx);
            self.relating = None;
        }
        if self.pending.is_some() || cx.stage.is_behind(cx.session) {
            return;
        }
        if is_other || self.shown.as_ref().is_some_and(|(version, _)| *version != cx.stage.version) {
            let explained = cx
                .session
                .scene()
                .zip(selected)
                .and_then(|(scene, entity)| cx.session.editor.explain(&scene, &entity).ok());
            self.shown = explained.map(|explained| (cx.stage.version, explained));
        }
        let Some((_, shown)) = self.shown.as_mut().filter(|_| cx.stage.is_in_game()) else { return };
        let Some(entity) = cx.stage.entity(cx.world, &shown.entity) else { return };
        for whole in &mut shown.values {
            cx.world
                .field(entity, &cx.session.schema[whole.definition].name)
                .into_iter()
                .for_each(|live| whole.value = live);
        }
    }

    /// Notes what a widget has just changed. A component's field changes on all selected entities that have it.
    fn change(&mut self, ui: &Ui, cx: &mut Cx, operation: Operation) {
        let aim =
            |operation: &Operation| if let Operation::Set { part, .. } = operation { Some(part.clone()) } else { None };
        if self.pending.as_ref().is_some_and(|pending| aim(&pending.operation) != aim(&operation)) {
            self.commit(cx);
        }
        let (Some(file), Some(scene), part) =
            (cx.session.scene(), cx.stage.scene(), aim(&operation).unwrap_or_default())
        else {
            return;
        };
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
            let path = [name].into_iter().chain(field).cloned().collect::<Vec<_>>().join(".");
            let live: Vec<_> =
                entities.iter().take(MOST_PREVIEWED).filter_map(|address| cx.stage.entity(cx.world, address)).collect();
            undo.extend(
                live.into_iter()
                    .filter_map(|entity| Stage::preview(cx.world, entity, path.clone(), Value::clone(value))),
            );
        }
        let focus = typed_into(ui);
        // The first preview's way back leads to what the file says.
        let undo = if earlier.is_empty() { undo } else { earlier };
        self.pending = Some(Pending { target: (file, entities), operation, focus, undo });
    }

    /// Writes the change in hand. While a game runs, a value never reaches the scene.
    pub fn commit(&mut self, cx: &mut Cx) {
        let Some(Pending { target: (scene, entities), operation, undo, .. }) = self.pending.take() else { return };
        // Unless it shows in the game, the widgets must show the file's values again, since it may be refused.
        let mut outdate = || self.shown.iter_mut().for_each(|(version, _)| *version = u64::MAX);
        if cx.stage.is_in_game() && matches!(operation, Operation::Set { .. }) {
            if undo.is_empty() {
                outdate();
                cx.session.say("Stop the game to change this.");
            }
            return;
        }
        outdate();
        cx.stage.ended_previews.extend(undo);
        let each = entities.into_iter().map(|entity| match operation.clone() {
            Operation::Set { part, value, .. } => Operation::Set { entity, part, value }.into(),
            other => other.into(),
        });
        cx.session.change(|editor| editor.apply_all(&scene, each));
    }
}
