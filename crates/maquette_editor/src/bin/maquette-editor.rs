//! The editor, for any project.

fn main() -> bevy::app::AppExit {
    maquette_editor::edit(|_| {})
}
