//! Writes a save into its slot, off the main thread.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use bevy_tasks::{Task, futures::check_ready};
use maquette_core::Report;

use super::{Save, Slot};
use crate::{capture::Frozen, prototype::task_pool};

/// A save on its way into a slot. Dropping it waits for that, so that a game may save and quit.
pub(crate) struct Writing(Option<Task<Report>>);

impl Writing {
    pub fn start(frozen: Frozen, header: String, slot: Slot) -> Self {
        static STARTED: AtomicU64 = AtomicU64::new(1);
        /// For each slot, the number of the last save that has been written.
        static WRITTEN: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());

        let number = STARTED.fetch_add(1, Ordering::Relaxed);
        let write = move || -> Result<Report, Report> {
            let save = Save::of(frozen, Some(&header))?;
            let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
            // A later save may have been quicker, and must not be replaced by this one.
            if written.get(&slot.path).is_none_or(|&last| last < number) {
                slot.write(&save)?;
                written.insert(slot.path, number);
            }
            Ok(save.report)
        };
        Self(Some(task_pool().spawn(async move { write().unwrap_or_else(|failed| failed) })))
    }

    /// Its report, once it has ended.
    pub fn outcome(&mut self) -> Option<Report> {
        let report = check_ready(self.0.as_mut()?)?;
        self.0 = None;
        Some(report)
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        let Some(task) = self.0.take() else { return };
        // A page has no other thread to wait for, and outlives its app.
        if cfg!(target_arch = "wasm32") {
            return task.detach();
        }
        let report = bevy_tasks::block_on(task);
        if !report.is_success() {
            log::error!("{report}");
        }
    }
}
