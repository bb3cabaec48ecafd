//! All that menus, buttons and shortcuts can do.

mod work;

use egui::{Key, KeyboardShortcut, Modifiers};
use egui_phosphor::regular as icon;
use maquette_core::Scene;
use maquette_tools::{Operation, Part};

use crate::{
    cx::Cx,
    session::{Dialog, Naming},
    stage::Playback,
    ui::Panels,
    viewport::Tool,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    NewScene,
    Save,
    CloseTab,
    Export,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Rename,
    Delete,
    SelectAll,
    OpenSource,
    MakePrefab,
    MakeVariant,
    Unpack,
    RevertAll,
    DropOrphans,
    Frame,
    Use(Tool),
    Play,
    Pause,
    Step,
    Stop,
    KeepChanges,
}

use Action::*;

const COMMAND: Modifiers = Modifiers::COMMAND;
const COMMAND_SHIFT: Modifiers = COMMAND.plus(Modifiers::SHIFT);
const PLAIN: Modifiers = Modifiers::NONE;

/// A shortcut also matches with Shift held, so those with Shift come first.
const SHORTCUTS: [(Action, Modifiers, Key); 22] = [
    (Redo, COMMAND_SHIFT, Key::Z),
    (Stop, Modifiers::SHIFT, Key::F5),
    (NewScene, COMMAND, Key::N),
    (Save, COMMAND, Key::S),
    (CloseTab, COMMAND, Key::W),
    (Quit, COMMAND, Key::Q),
    (Undo, COMMAND, Key::Z),
    (Redo, COMMAND, Key::Y),
    (Cut, COMMAND, Key::X),
    (Copy, COMMAND, Key::C),
    (Paste, COMMAND, Key::V),
    (Duplicate, COMMAND, Key::D),
    (SelectAll, COMMAND, Key::A),
    (Rename, PLAIN, Key::F2),
    (Delete, PLAIN, Key::Delete),
    (Frame, PLAIN, Key::F),
    (Use(Tool::Move), PLAIN, Key::W),
    (Use(Tool::Rotate), PLAIN, Key::E),
    (Use(Tool::Scale), PLAIN, Key::R),
    (Play, PLAIN, Key::F5),
    (Pause, PLAIN, Key::F6),
    (Step, PLAIN, Key::F7),
];

impl Action {
    /// Its icon and its name.
    pub fn look(self) -> (&'static str, &'static str) {
        match self {
            NewScene => (icon::FILE_PLUS, "New scene…"),
            Save => (icon::FLOPPY_DISK, "Save"),
            CloseTab => (icon::X, "Close tab"),
            Export => (icon::EXPORT, "Export…"),
            Quit => (icon::SIGN_OUT, "Quit"),
            Undo => (icon::ARROW_U_UP_LEFT, "Undo"),
            Redo => (icon::ARROW_U_UP_RIGHT, "Redo"),
            Cut => (icon::SCISSORS, "Cut"),
            Copy => (icon::COPY, "Copy"),
            Paste => (icon::CLIPBOARD, "Paste"),
            Duplicate => (icon::COPY_SIMPLE, "Duplicate"),
            Rename => (icon::PENCIL_SIMPLE, "Rename"),
            Delete => (icon::TRASH, "Delete"),
            SelectAll => (icon::SELECTION_ALL, "Select all"),
            OpenSource => (icon::ARROW_SQUARE_IN, "Open source"),
            MakePrefab => (icon::PACKAGE, "Make prefab…"),
            MakeVariant => (icon::GIT_BRANCH, "Make variant…"),
            Unpack => (icon::BOX_ARROW_UP, "Unpack"),
            RevertAll => (icon::ARROW_COUNTER_CLOCKWISE, "Revert all"),
            DropOrphans => (icon::BROOM, "Drop orphans"),
            Frame => (icon::CORNERS_OUT, "Frame selection"),
            Use(Tool::Move) => (icon::ARROWS_OUT_CARDINAL, "Move"),
            Use(Tool::Rotate) => (icon::ARROWS_CLOCKWISE, "Rotate"),
            Use(Tool::Scale) => (icon::RESIZE, "Scale"),
            Play => (icon::PLAY, "Play"),
            Pause => (icon::PAUSE, "Pause"),
            Step => (icon::SKIP_FORWARD, "Step"),
            Stop => (icon::STOP, "Stop"),
            KeepChanges => (icon::PUSH_PIN, "Keep changes"),
        }
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        SHORTCUTS.iter().find(|it| it.0 == self).map(|&(_, modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    /// The one whose shortcut has been pressed. A text field keeps the keys that it has a use for.
    pub fn pressed(context: &egui::Context) -> Option<Self> {
        let is_typing = context.text_edit_focused();
        let mut open = SHORTCUTS.iter().filter(|it| !is_typing || matches!(it.0, Save | Quit | Play | Stop));
        context.input_mut(|input| open.find(|&&(_, modifiers, key)| input.consume_key(modifiers, key))).map(|it| it.0)
    }

    pub fn is_possible(self, cx: &Cx) -> bool {
        let (selection, playback) = (cx.session.selection(), *cx.world.resource::<Playback>());
        let has_no_root = || !selection.is_empty() && !selection.iter().any(|it| it == ".");
        match self {
            NewScene | Save | Export | Quit | Use(_) => true,
            CloseTab => cx.session.tab().is_some(),
            Undo | Redo => cx.session.can_travel(self == Undo),
            Paste | SelectAll | DropOrphans | Frame | MakeVariant => cx.stage.root().is_some(),
            Cut | Copy | Duplicate | Delete => has_no_root(),
            MakePrefab => selection.len() == 1 && has_no_root(),
            Rename => !selection.is_empty(),
            OpenSource | Unpack | RevertAll => cx.selected_source().is_some(),
            Play => cx.stage.root().is_some() && playback != Playback::Playing,
            Pause => playback == Playback::Playing,
            Step => playback == Playback::Paused,
            Stop => cx.stage.is_in_game(),
            KeepChanges => cx.stage.is_in_game() && !selection.is_empty(),
        }
    }

    pub fn run(self, cx: &mut Cx, panels: &mut Panels) {
        panels.inspector.commit(cx);
        if !self.is_possible(cx) {
            return;
        }
        let last = cx.session.selection().last().cloned().unwrap_or(".".into());
        let copies = |cx: &Cx| -> Vec<Operation> {
            cx.tops().into_iter().zip(0..).map(|(entity, at)| Operation::Copy { entity, add: at > 0 }).collect()
        };
        let deletions =
            |cx: &Cx| -> Vec<Operation> { cx.tops().into_iter().map(|entity| Operation::Delete { entity }).collect() };
        let beside = |cx: &Cx, stem: &str| {
            let scene = cx.session.scene().map(|scene| scene.to_string()).unwrap_or_default();
            format!("{}{stem}", &scene[..scene.rfind('/').map_or(0, |slash| slash + 1)])
        };
        match self {
            NewScene => cx.session.dialogs.push(Dialog::Name(Naming::NewScene, beside(cx, "untitled"))),
            Save => _ = cx.session.save(),
            CloseTab => cx.session.scene().into_iter().for_each(|scene| cx.close_tab(scene)),
            Export => cx.session.dialogs.push(Dialog::export(&cx.session.folder)),
            Quit if cx.session.unsaved.is_empty() => cx.quit(),
            Quit => cx.session.dialogs.push(Dialog::Unsaved(None)),
            Undo | Redo => cx.session.travel(self == Undo),
            Cut => cx.session.make([copies(cx), deletions(cx)].concat()),
            Copy => _ = cx.session.apply(copies(cx)),
            Delete => cx.session.make(deletions(cx)),
            Paste => cx.session.make([Operation::Paste { parent: cx.parent_of(&last), key: None }]),
            Duplicate => {
                cx.session.make(cx.tops().into_iter().map(|entity| Operation::Duplicate { entity, key: None }))
            }
            Rename => panels.hierarchy.rename(last),
            SelectAll => cx.session.select(panels.hierarchy.all_shown()),
            OpenSource => cx.open_source(&last),
            MakePrefab => {
                let name = cx
                    .stage
                    .scene()
                    .and_then(|scene| Some(scene.name(scene.find(Scene::ROOT, &last)?).replace('/', "-")));
                cx.session.dialogs.push(Dialog::Name(Naming::Prefab(last), beside(cx, &name.unwrap_or_default())));
            }
            MakeVariant => {
                let base = cx.selected_source().or(cx.session.scene());
                cx.session.dialogs.extend(base.map(|base| Dialog::variant(base, Some(last).filter(|it| it != "."))));
            }
            Unpack => _ = cx.session.apply([Operation::Unpack { entity: last }]),
            RevertAll => _ = cx.session.apply([Operation::Revert { entity: last, part: Part::default() }]),
            DropOrphans => _ = cx.session.apply([Operation::DropOrphans]),
            Frame => crate::viewport::frame(cx),
            Use(tool) => panels.viewport.tool = tool,
            Play if !cx.stage.report.is_success() => cx.session.complain(&cx.stage.report),
            Play => cx.stage.play(cx.world),
            Pause => cx.world.insert_resource(Playback::Paused),
            Step => cx.world.insert_resource(Playback::Stepping),
            Stop => cx.stage.stop(cx.world),
            KeepChanges => cx.keep_changes(),
        }
    }
}
