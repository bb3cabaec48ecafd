//! Save games and the states of levels.

use std::{io::Write, path::PathBuf};

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Report};

use super::capture::{Capture, Scope};
use crate::prototype::{PrototypeCache, SceneSource};

/// A save game or a level's state, in memory.
#[derive(Clone, Debug)]
pub struct Save {
    /// The content of its file.
    pub bytes: Vec<u8>,
    /// What could not be saved.
    pub report: Report,
}

impl Save {
    pub(crate) fn capture(world: &mut World, scope: Scope) -> Result<Self, Report> {
        let cache = PrototypeCache::of(world)?;
        let Capture { text, report, .. } = Capture::of(world, &cache.context, scope)?;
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
