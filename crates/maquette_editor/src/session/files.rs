//! Operations on the project's files. They act on the disk at once.

use maquette::{Code, Diagnostic, Reference, Report};
use maquette_core::Project;
use maquette_tools::{
    Assets,
    assets::{AssetChanges, Descriptors},
    ship::extract_png,
};

use super::Session;

#[derive(Clone, Debug)]
pub(crate) enum FileOperation {
    Move(String, String),
    Copy(String, String),
    Trash(String),
    Restore(String),
    Extract(String, String),
}

impl Session {
    /// Carries out an operation as one step of the history. Gives whether it has worked.
    pub fn change_files(&mut self, operation: FileOperation) -> bool {
        self.follow_disk();
        let Some(inverse) = self.carry_out(&operation) else { return false };
        self.history.push_files(inverse);
        true
    }

    /// Changes the disk, and lets documents and tabs follow. Gives the operation that takes it back.
    pub(super) fn carry_out(&mut self, operation: &FileOperation) -> Option<FileOperation> {
        let outcome = self.on_disk(operation);
        let (done, back) = self.ok_or_show(outcome)?;
        let moved = match (operation, done.assets.first()) {
            (FileOperation::Move(..), Some(asset)) => {
                Some([&asset.from, &asset.to].map(|path| Reference::from_canonical(path)))
            }
            _ => None,
        };
        let changes = self.editor.follow_assets(moved.as_ref().map(<[_; 2]>::each_ref));
        if moved.is_some() {
            for tab in &mut self.tabs {
                if let Some(asset) = done.assets.iter().find(|asset| asset.from == tab.scene.as_str()) {
                    tab.scene = Reference::from_canonical(&asset.to);
                }
            }
        }
        self.list_now();
        self.close_what_is_gone();
        if let Some(scene) = self.scene() {
            self.remember(&scene);
        }
        self.show_disk_changes(changes);
        self.show_problem(&done.report);
        Some(back)
    }

    /// A scene with unsaved changes that an operation would take away, or whose place it may take.
    pub(super) fn in_the_way(&self, operation: &FileOperation) -> Option<&Reference> {
        use FileOperation::*;
        let (asset, to) = match operation {
            Move(from, to) | Copy(from, to) | Extract(from, to) => (from, to),
            Trash(asset) | Restore(asset) => (asset, asset),
        };
        let is_folder = asset.ends_with('/');
        let names = format!("{asset} {to}").to_lowercase();
        self.unsaved.iter().find(|scene| {
            let is_new = || self.project.path_of(scene).is_ok_and(|path| !self.folder.join(path).exists());
            let name = scene.as_str().rsplit('/').next().unwrap_or_default().to_lowercase();
            scene.as_str() == asset
                || (is_folder && scene.as_str().starts_with(asset))
                || (!matches!(operation, Trash(_)) && (is_folder || names.contains(&name)) && is_new())
        })
    }

    fn on_disk(&self, operation: &FileOperation) -> Result<(AssetChanges, FileOperation), Report> {
        use FileOperation::*;
        let project = Project::open(&self.folder)?;
        if let Some(scene) = self.in_the_way(operation) {
            return Err(Diagnostic::error(Code::InvalidCall, format!("`{scene}` has unsaved changes"))
                .hint("save first")
                .into());
        }
        let done = match operation {
            Move(from, to) => Assets::open(&project)?.move_to(from, to)?,
            Copy(from, to) => Assets::open(&project)?.copy(from, to)?,
            Trash(asset) => Assets::open(&project)?.remove(asset)?,
            Restore(asset) => Assets::open(&project)?.restore(asset)?,
            Extract(texture, to) => {
                let path = Reference::parse(to, None).and_then(|to| project.path_of(&to)).map_err(|wrong| *wrong)?;
                extract_png(&project, texture, &self.folder.join(path))?;
                return Ok((AssetChanges::default(), Trash(to.clone())));
            }
        };
        // A folder comes before what is in it.
        let (from, to) = done.assets.first().map(|it| (it.from.clone(), it.to.clone())).unwrap_or_default();
        let back = match operation {
            Move(..) => Move(to, from.trim_end_matches('/').into()),
            Trash(_) => Restore(from),
            _ => Trash(to),
        };
        Ok((done, back))
    }

    /// Takes over the IDs of other engines' descriptors. The former ones go on working, so there is nothing to undo.
    pub fn adopt(&mut self) {
        let done = Project::open(&self.folder).and_then(|project| Assets::open(&project)?.adopt(Descriptors::Keep));
        if let Some(done) = self.ok_or_show(done) {
            self.show_notice(format!("{} assets have their descriptors' IDs now.", done.assets.len()));
            self.show_problem(&done.report);
        }
        self.list_now();
    }
}
