//! What menus, buttons and shortcuts offer: each action's label and shortcut, when it is possible, and its widgets.
//! `ui::run` carries the actions out.

use egui::{Button, Key, KeyboardShortcut, Modifiers, Ui};
use egui_phosphor::regular as icon;

use crate::{
    context::EditorContext,
    playback::Playback,
    session::Direction,
    widgets::{icon_button, named},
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
    SwapScene,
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

// Groups that both the menu bar and an entity's context menu show. An action on the selection belongs in one of them.
pub(crate) const EDITING: &[Action] = &[Cut, Copy, Paste, Duplicate, Rename, Delete];
pub(crate) const INSTANCES: &[Action] = &[OpenSource, MakePrefab, MakeVariant, SwapScene, Unpack, RevertAll];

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
    /// The action's icon and its name.
    pub fn icon_and_label(self) -> (&'static str, &'static str) {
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
            SwapScene => (icon::SWAP, "Swap scene…"),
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

    /// The action whose shortcut has been pressed. A text field keeps the keys that it has a use for.
    pub fn pressed(context: &egui::Context) -> Option<Self> {
        let is_typing = context.text_edit_focused();
        for (action, modifiers, key) in SHORTCUTS {
            let is_available = !is_typing || matches!(action, Save | Quit | Play | Stop);
            if is_available && context.input_mut(|input| input.consume_key(modifiers, key)) {
                return Some(action);
            }
        }
        None
    }

    pub fn is_possible(self, cx: &EditorContext) -> bool {
        let selection = cx.session.selection();
        let playback = *cx.world.resource::<Playback>();
        let has_no_root = || !selection.is_empty() && !selection.iter().any(|it| it == ".");
        match self {
            NewScene | Save | Export | Quit | Use(_) => true,
            CloseTab => cx.session.tab().is_some(),
            Undo => cx.session.can_step_history(Direction::Undo),
            Redo => cx.session.can_step_history(Direction::Redo),
            Paste | SelectAll | DropOrphans | Frame | MakeVariant => cx.preview.root().is_some(),
            Cut | Copy | Duplicate | Delete => has_no_root(),
            MakePrefab => selection.len() == 1 && has_no_root(),
            SwapScene => selection.len() == 1,
            Rename => !selection.is_empty(),
            OpenSource | Unpack | RevertAll => cx.selected_source().is_some(),
            Play => cx.preview.root().is_some() && playback != Playback::Playing,
            Pause => playback == Playback::Playing,
            Step => playback == Playback::Paused,
            Stop => cx.preview.is_in_game(),
            KeepChanges => cx.preview.is_in_game() && !selection.is_empty(),
        }
    }
}

/// An action as a button with only its icon.
pub fn action_button(ui: &mut Ui, cx: &EditorContext, action: Action, is_on: bool, actions: &mut Vec<Action>) {
    let (glyph, name) = action.icon_and_label();
    let mut response = ui.add_enabled_ui(action.is_possible(cx), |ui| icon_button(ui, glyph, name, is_on)).inner;
    if let Some(shortcut) = action.shortcut() {
        response = response.on_hover_ui(|ui| {
            ui.weak(ui.ctx().format_shortcut(&shortcut));
        });
    }
    if response.clicked() {
        actions.push(action);
    }
}

/// Actions as the lines of a menu, with a rule between the groups.
pub fn action_menu(ui: &mut Ui, cx: &EditorContext, groups: &[&[Action]], actions: &mut Vec<Action>) {
    for (number, group) in groups.iter().enumerate() {
        if number > 0 {
            ui.separator();
        }
        for &action in *group {
            let (glyph, name) = action.icon_and_label();
            let keys = action.shortcut().map(|it| ui.ctx().format_shortcut(&it));
            let line = Button::new(format!("{glyph}  {name}")).shortcut_text(keys.unwrap_or_default());
            if named(ui.add_enabled(action.is_possible(cx), line), name).clicked() {
                actions.push(action);
            }
        }
    }
}

/// What a drag on the gizmo does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tool {
    #[default]
    Move,
    Rotate,
    Scale,
}
