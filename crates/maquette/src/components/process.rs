//! Whether an entity processes: its mode, and the pause of the whole tree.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use super::Persistent;
use crate::annotations::Transient;

/// When the behaviours of an entity, and of those below it, process and get input.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[component(immutable)]
#[type_path = "maquette"]
pub enum ProcessMode {
    /// As its parent does. For a root that is `Pausable`.
    #[default]
    Inherit,
    /// Unless the tree is paused.
    Pausable,
    /// Only while it is.
    WhenPaused,
    /// Either way.
    Always,
    /// Never.
    Disabled,
}

impl ProcessMode {
    /// Whether an entity in this mode processes.
    pub fn runs(self, is_paused: bool) -> bool {
        match self {
            Self::Inherit | Self::Pausable => !is_paused,
            Self::WhenPaused => is_paused,
            Self::Always => true,
            Self::Disabled => false,
        }
    }
}

/// Makes the behaviours of a root entity the tree's own. They outlast levels, and go on during a pause.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
#[require(Persistent, Transient, ProcessMode::Always)]
pub struct TreeHooks;

/// The state of the whole tree.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct SceneTree {
    /// Set this to pause. It takes effect before the next round of hooks.
    pub wants_pause: bool,
    /// Whether the system has suspended the app, which pauses the tree too.
    pub is_suspended: bool,
    /// Set this to call no hook but `exit`, whatever the process mode, as an editor does. New behaviours wait to enter.
    pub is_frozen: bool,
    /// The window that the tree takes its input and its size from.
    pub window: TreeWindow,
    /// In logical pixels. With no window, it is whatever the host sets.
    pub size: Vec2,
}

impl SceneTree {
    /// Whether it is paused, for either reason.
    pub fn is_paused(&self) -> bool {
        self.wants_pause || self.is_suspended
    }
}

/// Which window a tree belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TreeWindow {
    /// Bevy's primary one, if there is one.
    #[default]
    Primary,
    /// This one.
    Other(Entity),
    /// None. It gets only the `Input` messages that code writes.
    None,
}
