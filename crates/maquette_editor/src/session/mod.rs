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
use maquette::{Code, Diagnostic, Reference, Report};
use maquette_core::{AssetKind, Project, schema::Schema};
use maquette_tools::Editor;

use crate::{EditorPlugin, viewport::Lens};

pub(crate) struct Session {
    pub editor: Editor,
    /// How often something has been selected.
    pub selections: u64,
    /// With the unsaved changes.
    pub project: Project,
    pub schema: Arc<Schema>,
    pub folder: PathBuf,
    pub tabs: Vec<Tab>,
    pub active: usize,
    /// It goes up whenever a document may have changed.
    pub revision: u64,
    pub unsaved: Vec<Reference>,
    /// What the status bar says, and whether that is a failure.
    pub notice: (String, bool),
    /// The last is shown.
    pub dialogs: Vec<Dialog>,
    pub disk: disk::Disk,
    history: history::History,
}

pub(crate) struct Tab {
    pub scene: Reference,
    /// Addresses. The inspector shows the last.
    pub selection: Vec<String>,
    /// The entities whose rows are not open or shut as they would be by default.
    pub toggled: HashSet<String>,
    /// `None` until the scene has been framed.
    pub lens: Option<Lens>,
    /// The scene whose instance this one was opened from.
    pub came_from: Option<Reference>,
}

impl Session {
    pub fn open(world: &mut World, plugin: EditorPlugin) -> Result<Self, Report> {
        let schema = maquette::host::schema(world)?;
        let mut editor = Editor::with_types(plugin.overlay, schema.clone())?;
        let project = editor.library().project().clone();
        let (disk, folder) = (disk::Disk::open(&plugin.folder, &project)?, plugin.folder);
        let (tabs, unsaved, notice, dialogs, history) = default();
        let mut session = Self {
            editor,
            selections: 0,
            project,
            schema,
            folder,
            tabs,
            active: 0,
            revision: 0,
            unsaved,
            notice,
            dialogs,
            disk,
            history,
        };
        let first = session.project.startup_scene(plugin.scene.or_else(|| session.project.last_open()).as_deref());
        match first.map(|first| session.editor.library().find(&first)) {
            Ok(found) => session.tell(found).into_iter().for_each(|scene| session.open_tab(scene)),
            Err(_) => session.say("This project has no scene yet. Make one with File › New scene."),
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
        if scene.kind() != Some(AssetKind::Scene) || scene.part().is_some() {
            let refusal =
                Diagnostic::error(Code::InvalidCall, format!("`{scene}` is no scene, so it cannot be edited here"));
            return self.complain(&refusal.hint("place it in a scene, and override it there").into());
        }
        // From here on, changes to its file are followed. If it cannot be read, the viewport says why.
        _ = self.editor.document(&scene);
        self.remember(&scene);
        self.active = self.tabs.iter().position(|tab| tab.scene == scene).unwrap_or(self.tabs.len());
        if self.active == self.tabs.len() {
            self.tabs.push(Tab { scene, selection: Vec::new(), toggled: HashSet::new(), lens: None, came_from: None });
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

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = (text.into(), false);
    }

    /// Shows a report's gravest problem, if it has any.
    pub fn complain(&mut self, report: &Report) {
        if let Some(problem) = report.diagnostics().iter().min_by_key(|it| !it.is_error()) {
            self.notice = (describe(problem), true);
        }
    }

    /// Shows a failure.
    pub fn tell<T>(&mut self, outcome: Result<T, Report>) -> Option<T> {
        outcome.map_err(|report| self.complain(&report)).ok()
    }

    fn note_change(&mut self) {
        self.revision += 1;
        self.unsaved = self.editor.unsaved();
    }
}

/// A problem and its fix, on one line.
pub(crate) fn describe(problem: &Diagnostic) -> String {
    let message = problem
        .message
        .split_once(": ")
        .filter(|(start, _)| start.starts_with("operation "))
        .map_or(&*problem.message, |it| it.1);
    let all: Vec<&str> =
        [message].into_iter().chain(problem.causes.iter().chain(&problem.hint).map(String::as_str)).collect();
    all.join(" – ")
}
