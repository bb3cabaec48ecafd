//! Gives a key press the modifiers that were held when it happened. `bevy_egui` gives all of a frame's presses the
//! modifiers of its end, so in a slow frame a quick Ctrl+S would type an S.

use bevy::{input::keyboard::Key, prelude::*, window::WindowEvent};
use bevy_egui::{EguiInputSet, input::ModifierKeysState};

/// The modifiers that are held now.
#[derive(Resource, Default)]
struct Held(ModifierKeysState);

pub(crate) fn plugin(app: &mut App) {
    let before = use_those_of_the_press.after(EguiInputSet::InitReading).before(EguiInputSet::ReadBevyMessages);
    let after =
        (|held: Res<Held>, mut state: ResMut<ModifierKeysState>| *state = held.0).after(EguiInputSet::WriteEguiEvents);
    app.init_resource::<Held>().add_systems(PreUpdate, (before, after));
}

fn use_those_of_the_press(
    mut events: MessageReader<WindowEvent>,
    mut held: ResMut<Held>,
    mut state: ResMut<ModifierKeysState>,
) {
    let mut running = std::mem::replace(&mut held.0, *state);
    let mut at_press = None;
    for event in events.read() {
        match event {
            WindowEvent::KeyboardInput(key) => match (&key.logical_key, key.state.is_pressed()) {
                (Key::Shift, is_down) => running.shift = is_down,
                (Key::Control, is_down) => running.ctrl = is_down,
                (Key::Alt, is_down) => running.alt = is_down,
                (Key::Super | Key::Meta, is_down) => running.win = is_down,
                (_, true) => at_press = at_press.or(Some(running)),
                (_, false) => {}
            },
            WindowEvent::MouseButtonInput(_) => at_press = at_press.or(Some(running)),
            _ => {}
        }
    }
    *state = at_press.unwrap_or(*state);
}
