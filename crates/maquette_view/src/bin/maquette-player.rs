//! Runs a project that needs no code of its own.

fn main() -> bevy::app::AppExit {
    maquette_view::play(|_| {})
}
