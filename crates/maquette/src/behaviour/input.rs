//! What the tree hears from its window.

use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_input::{
    gamepad::GamepadEvent,
    keyboard::{KeyCode, KeyboardInput},
    mouse::{MouseButtonInput, MouseMotion, MouseWheel},
    touch::TouchInput,
};
use bevy_window::{AppLifecycle, CursorMoved, Ime, PrimaryWindow, Window, WindowEvent};

use crate::components::{SceneTree, TreeWindow};

/// An event for [`Behaviour::input`](super::Behaviour::input). Those of the tree's window come in the order that they
/// happened. Code can write more as messages.
#[derive(Message, Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each holds Bevy's event of that name")]
pub enum Input {
    Keyboard(KeyboardInput),
    MouseButton(MouseButtonInput),
    MouseMotion(MouseMotion),
    MouseWheel(MouseWheel),
    CursorMoved(CursorMoved),
    Touch(TouchInput),
    Ime(Ime),
    Gamepad(GamepadEvent),
    /// An event of the game's own, by a number that it gives.
    Custom(u64),
}

impl Input {
    /// The key that has just gone down, if that is the event. A repeat is none.
    pub fn pressed(&self) -> Option<KeyCode> {
        let Self::Keyboard(key) = self else { return None };
        (key.state.is_pressed() && !key.repeat).then_some(key.key_code)
    }

    /// The input in one of Bevy's events, with the window that it happened in, if it has one.
    fn of(event: &WindowEvent) -> Option<(Self, Option<Entity>)> {
        Some(match event.clone() {
            WindowEvent::KeyboardInput(it @ KeyboardInput { window, .. }) => (Self::Keyboard(it), Some(window)),
            WindowEvent::MouseButtonInput(it) => (Self::MouseButton(it), Some(it.window)),
            WindowEvent::MouseMotion(it) => (Self::MouseMotion(it), None),
            WindowEvent::MouseWheel(it) => (Self::MouseWheel(it), Some(it.window)),
            WindowEvent::CursorMoved(it @ CursorMoved { window, .. }) => (Self::CursorMoved(it), Some(window)),
            WindowEvent::TouchInput(it) => (Self::Touch(it), Some(it.window)),
            WindowEvent::Ime(it) => (Self::Ime(it), None),
            _ => return None,
        })
    }
}

pub(super) fn follow_window(
    mut tree: ResMut<SceneTree>,
    windows: Query<&Window>,
    primary: Query<Entity, With<PrimaryWindow>>,
    (events, mut read_events): (Option<Res<Messages<WindowEvent>>>, Local<MessageCursor<WindowEvent>>),
    (pads, mut read_pads): (Option<Res<Messages<GamepadEvent>>>, Local<MessageCursor<GamepadEvent>>),
    mut inputs: MessageWriter<Input>,
) {
    let own = match tree.window {
        TreeWindow::Primary => primary.iter().next(),
        TreeWindow::Other(window) => Some(window),
        TreeWindow::None => None,
    };
    if let Some(size) = own.and_then(|own| windows.get(own).ok()).map(Window::size).filter(|size| *size != tree.size) {
        tree.size = size;
    }
    if let Some(events) = &events {
        for event in read_events.read(events) {
            if let WindowEvent::AppLifecycle(state) = event {
                tree.is_suspended = matches!(state, AppLifecycle::WillSuspend | AppLifecycle::Suspended);
            }
            if let Some((input, window)) = Input::of(event)
                && own.is_some()
                && (window.is_none() || window == own)
            {
                inputs.write(input);
            }
        }
    }
    if let Some(pads) = &pads {
        inputs.write_batch(read_pads.read(pads).filter(|_| own.is_some()).cloned().map(Input::Gamepad));
    }
}
