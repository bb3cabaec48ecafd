//! Carries out the actions of menus, buttons and shortcuts.

use maquette_core::Scene;
use maquette_tools::{Operation, Part};

use super::Panels;
use crate::{
    actions::Action::{self, *},
    context::EditorContext,
    playback::Playback,
    session::{Dialog, Direction, Naming},
    viewport,
};

impl Panels {
    /// Writes the value that is being edited, and then carries out an action if it is possible.
    pub fn run(&mut self, action: Action, cx: &mut EditorContext) {
        self.inspector.commit(cx);
        if !action.is_possible(cx) {
            return;
        }
        let last = cx.session.selection().last().cloned().unwrap_or(".".into());
        match action {
            NewScene => cx.session.dialogs.push(Dialog::Name(Naming::NewScene, beside_open_scene(cx, "untitled"))),
            Save => {
                cx.session.save();
            }
            CloseTab => {
                if let Some(scene) = cx.session.scene() {
                    cx.close_tab(scene);
                }
            }
            Export => cx.session.dialogs.push(Dialog::export(&cx.session.folder)),
            Quit if cx.session.unsaved.is_empty() => cx.quit(),
            Quit => cx.session.dialogs.push(Dialog::Unsaved(None)),
            Undo => cx.session.step_history(Direction::Undo),
            Redo => cx.session.step_history(Direction::Redo),
            Cut => cx.session.apply_and_select([copies(cx), deletions(cx)].concat()),
            Copy => {
                cx.session.apply(copies(cx));
            }
            Delete => cx.session.apply_and_select(deletions(cx)),
            Paste => cx.session.apply_and_select([Operation::Paste { parent: cx.parent_of(&last), key: None }]),
            Duplicate => cx.session.apply_and_select(
                cx.top_selected().into_iter().map(|entity| Operation::Duplicate { entity, key: None }),
            ),
            Rename => self.hierarchy.rename(last),
            SelectAll => cx.session.select(self.hierarchy.all_shown()),
            OpenSource => cx.open_source(&last),
            MakePrefab => {
                let path = beside_open_scene(cx, &file_name_for(cx, &last).unwrap_or_default());
                cx.session.dialogs.push(Dialog::Name(Naming::Prefab(last), path));
            }
            MakeVariant => {
                if let Some(base) = cx.selected_source().or(cx.session.scene()) {
                    cx.session.dialogs.push(Dialog::variant(base, (last != ".").then_some(last)));
                }
            }
            SwapScene => cx.session.dialogs.push(Dialog::Swap(last)),
            Unpack => {
                cx.session.apply([Operation::Unpack { entity: last }]);
            }
            RevertAll => {
                cx.session.apply([Operation::Revert { entity: last, part: Part::default() }]);
            }
            DropOrphans => {
                cx.session.apply([Operation::DropOrphans]);
            }
            Frame => viewport::frame(cx),
            Use(tool) => self.viewport.tool = tool,
            Play if !cx.preview.report.is_success() => cx.session.show_problem(&cx.preview.report),
            Play => cx.preview.play(cx.world),
            Pause => cx.world.insert_resource(Playback::Paused),
            Step => cx.world.insert_resource(Playback::Stepping),
            Stop => cx.preview.stop(cx.world),
            KeepChanges => cx.keep_changes(),
        }
    }
}

/// The operations that put the selection on the clipboard.
fn copies(cx: &EditorContext) -> Vec<Operation> {
    cx.top_selected()
        .into_iter()
        .enumerate()
        .map(|(index, entity)| Operation::Copy { entity, add: index > 0 })
        .collect()
}

fn deletions(cx: &EditorContext) -> Vec<Operation> {
    cx.top_selected().into_iter().map(|entity| Operation::Delete { entity }).collect()
}

/// The path of a new file in the open scene's folder.
fn beside_open_scene(cx: &EditorContext, stem: &str) -> String {
    let scene = cx.session.scene().map(|scene| scene.to_string()).unwrap_or_default();
    format!("{}{stem}", &scene[..scene.rfind('/').map_or(0, |slash| slash + 1)])
}

fn file_name_for(cx: &EditorContext, entity: &str) -> Option<String> {
    let scene = cx.preview.scene()?;
    Some(scene.name(scene.find(Scene::ROOT, entity)?).replace('/', "-"))
}
