//! What the programs print.

use bevy::{log::LogPlugin, prelude::default};

/// A log without Bevy's own notes, which are for those who ask with `RUST_LOG`.
pub fn logging() -> LogPlugin {
    LogPlugin {
        filter: format!(
            "{},bevy_app=warn,bevy_render=error,bevy_pbr=error,bevy_winit=warn,bevy_window=warn,bevy_gizmos=error",
            bevy::log::DEFAULT_FILTER
        ),
        ..default()
    }
}
