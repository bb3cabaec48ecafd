//! Save games and the states of levels.

use std::{io::Write, path::PathBuf};

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Report};

use crate::{
    capture::{Capture, Frozen, Scope},
    prototype::{PrototypeCache, SceneSource},
};

/// A save game or a level's state, in memory.
#[derive(Clone, Debug)]
pub struct Save {
    /// The content of its file.
    pub bytes: Vec<u8>,
    /// What could not be saved.
    pub report: Report,
}

impl Save {
    pub(crate) fn of(frozen: Frozen, header: Option<&str>) -> Result<Self, Report> {
        let Capture { text, report, .. } = Capture::of(frozen, header)?;
        Ok(Self { bytes: text, report })
    }

    /// Writes it to a file in one step, creating its folders.
    pub fn write_file(&self, path: impl Into<PathBuf>) -> Result<(), Report> {
        maquette_core::files::write(path, &self.bytes)
    }

    /// Writes it to anything else.
    pub fn write(&self, mut writer: impl Write) -> Result<(), Report> {
        writer.write_all(&self.bytes).and_then(|()| writer.flush()).map_err(|error| {
            let unwritten = Diagnostic::error(Code::Io, "the save could not be written").caused_by(&error);
            unwritten.hint("keep the save before it, and try again").into()
        })
    }
}

impl From<Save> for SceneSource {
    fn from(save: Save) -> Self {
        Self::bytes(save.bytes)
    }
}

impl From<&Save> for SceneSource {
    fn from(save: &Save) -> Self {
        Self::bytes(&*save.bytes)
    }
}

/// The game as it was before its first level.
#[derive(Resource, Default)]
pub(crate) struct Start {
    is_known: bool,
    /// `None` also if that could not be saved.
    save: Option<Save>,
}

/// Call it before each level is entered. It saves what a new game starts from, the first time.
pub(crate) fn remember_start(world: &mut World) {
    if world.get_resource::<Start>().is_none_or(|start| start.is_known) {
        return;
    }
    let Ok(cache) = PrototypeCache::of(world) else { return };
    let start = Save::of(Frozen::of(world, &cache.context, Scope::Start), None);
    let start = start.inspect_err(|report| log::error!("a new game cannot start as this one has:\n{report}"));
    world.insert_resource(Start { is_known: true, save: start.ok() });
}

/// `None` before the first level.
pub(crate) fn start(world: &World) -> Option<Save> {
    world.get_resource::<Start>()?.save.clone()
}
