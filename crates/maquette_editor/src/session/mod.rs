//! The open project: its documents, its tabs, and what the user is being told or asked.

mod dialog;
mod disk;
mod files;
mod history;

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use bevy::prelude::*;
pub(crate) use dialog::{Dialog, Naming};
pub(crate) use disk::Listing;
pub(crate) use files::FileOperation;
pub(crate) use history::Direction;
use maquette::{Code, Diagnostic, Reference, Report};
use maquette_core::{Project, schema::Schema};
use maquette_tools::{Editor, Overlay};

use crate::view_camera::ViewCamera;

/// What a [`Session`] is opened from.
#[derive(Clone)]
pub(crate) struct SessionOptions {
    pub folder: PathBuf,
    /// The folder's files with the unsaved changes, which the runtime reads too.
    pub overlay: Overlay,
    /// The scene to start with, in place of the last that was open.
    pub scene: Option<String>,
}

/// What the status bar says.
#[derive(Default)]
pub(crate) struct Notice {
    pub text: String,
    pub is_failure: bool,
}

impl Notice {
    fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_failure: true }
    }
}

pub(crate) struct Session {
    pub editor: Editor,
    /// How often something has been selected.
    pub selections: u64,
    /// The project with the unsaved changes.
    pub project: Project,
    pub schema: Arc<Schema>,
    pub folder: PathBuf,
    pub tabs: Vec<Tab>,
    pub active: usize,
    /// A counter that goes up whenever a document may have changed.
    pub revision: u64,
    pub unsaved: Vec<Reference>,
    pub notice: Notice,
    /// The open questions. Only the last is shown.
    pub dialogs: Vec<Dialog>,
    pub disk: disk::Disk,
    history: history::History,
}

pub(crate) struct Tab {
    pub scene: Reference,
    /// The addresses of the selected entities. The inspector shows the last.
    pub selection: Vec<String>,
    /// The entities whose rows are not open or shut as they would be by default.
    pub toggled: HashSet<String>,
    /// Where the viewport looks from, or `None` until the scene has been framed.
    pub view: Option<ViewCamera>,
    /// The scene whose instance this one was opened from.
    pub came_from: Option<Reference>,
}

impl Session {
    pub fn open(world: &mut World, options: SessionOptions) -> Result<Self, Report> {
        let schema = maquette::host::schema(world)?;
        let mut editor = Editor::with_types(options.overlay, schema.clone())?;
        let project = editor.library().project().clone();
        let disk = disk::Disk::open(&options.folder, &project)?;
        let listing = disk.listing.clone();
        let mut session = Self {
            editor,
            selections: 0,
            project,
            schema,
            folder: options.folder,
            tabs: Vec::new(),
            active: 0,
            revision: 0,
            unsaved: Vec::new(),
            notice: Notice::default(),
            dialogs: Vec::new(),
            disk,
            history: default(),
        };
        session.show_problem(&listing.failure);
        let first = session.project.startup_scene(options.scene.or_else(|| session.project.last_open()).as_deref());
        match first.map(|first| session.editor.library().find(&first)) {
            Ok(found) => {
                if let Some(scene) = session.ok_or_show(found) {
                    session.open_tab(scene);
                }
            }
            Err(_) => session.show_notice("This project has no scene yet. Make one with File › New scene."),
        }
        session.offer_recovery();
        Ok(session)
    }

    pub fn tab(&self) -> Option<&Tab> {
        self.tabs.get(self.active)
    }

    pub fn tab_mut(&mut self) -> Option<&mut Tab> {
        self.tabs.get_mut(self.active)
    }

    pub fn scene(&self) -> Option<Reference> {
        self.tab().map(|tab| tab.scene.clone())
    }

    pub fn selection(&self) -> &[String] {
        self.tab().map_or(&[], |tab| &tab.selection)
    }

    pub fn select(&mut self, addresses: Vec<String>) {
        self.selections += 1;
        if let Some(tab) = self.tab_mut() {
            tab.selection = addresses;
        }
    }

    pub fn open_tab(&mut self, scene: Reference) {
        if !scene.is_scene_file() {
            let refusal =
                Diagnostic::error(Code::InvalidCall, format!("`{scene}` is no scene, so it cannot be edited here"));
            return self.show_problem(&refusal.hint("place it in a scene, and override it there").into());
        }
        // Opening the document makes the editor follow its file. If it cannot be read, the viewport says why.
        _ = self.editor.document(&scene);
        self.remember(&scene);
        self.active = self.tabs.iter().position(|tab| tab.scene == scene).unwrap_or(self.tabs.len());
        if self.active == self.tabs.len() {
            self.tabs.push(Tab { scene, selection: Vec::new(), toggled: HashSet::new(), view: None, came_from: None });
        }
    }

    pub fn close_tab(&mut self, scene: &Reference) {
        let shown = self.scene().filter(|shown| shown != scene).or_else(|| self.tab()?.came_from.clone());
        self.tabs.retain(|tab| tab.scene != *scene);
        let place = self.tabs.iter().position(|tab| Some(&tab.scene) == shown.as_ref());
        self.active = place.unwrap_or(self.active.min(self.tabs.len().saturating_sub(1)));
    }

    pub fn title(&self) -> String {
        let scene = self.tab().map_or(String::new(), |tab| format!("{} – ", tab.scene.stem()));
        format!("{}{scene}Maquette", if self.unsaved.is_empty() { "" } else { "• " })
    }

    pub fn show_notice(&mut self, text: impl Into<String>) {
        self.notice = Notice { text: text.into(), is_failure: false };
    }

    /// Shows a report's gravest problem, if it has any.
    pub fn show_problem(&mut self, report: &Report) {
        if let Some(problem) = report.diagnostics().iter().min_by_key(|it| !it.is_error()) {
            self.notice = Notice::failure(describe(problem));
        }
    }

    /// Gives the value, or shows the failure in the status bar.
    pub fn ok_or_show<T>(&mut self, outcome: Result<T, Report>) -> Option<T> {
        outcome.inspect_err(|report| self.show_problem(report)).ok()
    }

    fn note_change(&mut self) {
        self.revision += 1;
        self.unsaved = self.editor.unsaved();
    }
}

/// A problem and its fix, on one line.
pub(crate) fn describe(problem: &Diagnostic) -> String {
    let mut parts = vec![problem.message.as_str()];
    parts.extend(problem.causes.iter().chain(&problem.hint).map(String::as_str));
    parts.join(" – ")
}
