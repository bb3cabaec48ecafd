//! What is known of level switches, beyond the entities.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Report, schema::DefinitionRef};

#[derive(Resource, Default)]
pub(crate) struct LevelState {
    /// How often the level has been replaced.
    pub switches: u64,
    /// Whether a level is in the middle of being entered, so that the caller is one of its observers.
    pub is_switching: bool,
    /// The replacement that is loading in the background.
    pub pending: Option<PendingSwitch>,
    /// The resources of the save that was last loaded, for a level that has no file to tell its own.
    pub saved_resources: Vec<DefinitionRef>,
    pub replaying: Replaying,
}

/// Is called before a level or a save replaces anything, once the transitions to the save's states have run.
#[derive(Resource)]
pub(crate) struct BeforeEntering(pub fn(&mut World));

/// Each is called when the last game has been despawned, before a saved one is written.
#[derive(Resource, Default)]
pub(crate) struct BeforeLoadHooks(pub Vec<fn(&mut World)>);

/// Which of the game's reactions a load is running a second time. What they ask to spawn is in the save already.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Replaying {
    #[default]
    No,
    /// The transitions to its states, which may ask for a level too.
    Transitions,
    Observers,
}

pub(crate) struct PendingSwitch {
    /// The ID of its request.
    pub request: u64,
    pub is_cancelled: Arc<AtomicBool>,
}

impl LevelState {
    pub fn check_no_switch_is_pending(&self) -> Result<(), Report> {
        if self.pending.as_ref().is_some_and(|pending| !pending.is_cancelled.load(Ordering::Relaxed)) {
            let error = Diagnostic::error(Code::InvalidCall, "a replacement of the level is pending already");
            return Err(error.hint("wait for it, or cancel its ticket").into());
        }
        Ok(())
    }
}
