//! Saving, watching the disk, and what the editor keeps for one machine.

use std::{
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::log::warn;
use maquette::{Code, Diagnostic, Reference, Report};
use maquette_core::{LAST_OPEN, MANIFEST, Project, Stamp, files};
use maquette_tools::{
    DiskChanges, Side,
    assets::{AssetInfo, count_descriptors, list_assets},
};

use super::{Dialog, Notice, Session};
use crate::background::Background;

const LOCAL: &str = ".maquette/local";
const RECOVERY: &str = ".maquette/local/unsaved.bin";
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
const BETWEEN_LISTINGS: Duration = Duration::from_secs(2);

#[derive(Default, PartialEq)]
pub(crate) struct Listing {
    pub assets: Vec<AssetInfo>,
    pub trash: Vec<AssetInfo>,
    pub descriptors: usize,
    /// Why a list is empty, if it could not be made.
    pub failure: Report,
}

pub(crate) struct Disk {
    pub listing: Arc<Listing>,
    lister: Option<Background<Listing>>,
    listed: Instant,
    looked: Instant,
    /// The revision that the recovery file has.
    kept: u64,
    recovery_writer: Option<Background<Result<(), Report>>>,
    /// The state of the files that are read only at the start.
    settings: Stamp,
    /// Keeps a second editor from overwriting the recovery file. A folder that cannot be written has no lock.
    _lock: Option<File>,
}

fn list(project: &Project) -> Listing {
    project.refresh();
    let mut listing = Listing { descriptors: count_descriptors(project), ..Listing::default() };
    for (list, in_trash) in [(&mut listing.assets, false), (&mut listing.trash, true)] {
        match list_assets(project, in_trash) {
            Ok((assets, _)) => *list = assets,
            Err(report) => listing.failure = report,
        }
    }
    listing
}

fn settings_of(project: &Project) -> Stamp {
    let files = project.types_files().unwrap_or_default().into_iter().chain([MANIFEST.into()]);
    Stamp::of(files.map(|file| project.source().stamp(&file)).collect::<Vec<_>>())
}

impl Disk {
    pub fn open(folder: &Path, project: &Project) -> Result<Self, Report> {
        if let Err(report) = files::write(folder.join(LOCAL).join(".gitignore"), "*\n") {
            warn!("the project opens with no lock, and unsaved work cannot be recovered: {report}");
        }
        let lock = File::create(folder.join(LOCAL).join("editor.lock")).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Diagnostic::error(Code::Conflict, "another editor has this project open")
                .hint("use that one")
                .into());
        }
        let listing = Arc::new(list(project));
        let now = Instant::now();
        let settings = settings_of(project);
        Ok(Self {
            listing,
            lister: None,
            listed: now,
            looked: now,
            kept: 0,
            recovery_writer: None,
            settings,
            _lock: lock,
        })
    }
}

impl Session {
    /// Takes in finished background work, and now and then looks at the disk. Gives whether it has looked.
    pub fn watch(&mut self) -> bool {
        if let Some(listing) = Background::take(&mut self.disk.lister) {
            self.take_listing(listing);
        }
        if let Some(outcome) = Background::take(&mut self.disk.recovery_writer) {
            self.ok_or_show(outcome);
        }
        if self.disk.lister.is_none() && self.disk.listed.elapsed() >= BETWEEN_LISTINGS {
            let project = self.project.clone();
            self.disk.lister = Some(Background::start(move || list(&project)));
        }
        if self.disk.looked.elapsed() < BETWEEN_LOOKS {
            return false;
        }
        self.disk.looked = Instant::now();
        self.follow_disk();
        self.keep_unsaved_work();
        if std::mem::replace(&mut self.disk.settings, settings_of(&self.project)) != self.disk.settings {
            self.notice =
                Notice::failure("The project's types or settings have changed. Open the editor again to use them.");
        }
        true
    }

    pub fn list_now(&mut self) {
        self.disk.lister = None;
        let listing = list(self.editor.library().project());
        self.take_listing(listing);
    }

    fn take_listing(&mut self, listing: Listing) {
        self.disk.listed = Instant::now();
        if *self.disk.listing != listing {
            if listing.failure != self.disk.listing.failure {
                self.show_problem(&listing.failure);
            }
            self.disk.listing = listing.into();
            self.editor.refresh();
            self.note_change();
        }
    }

    pub(super) fn follow_disk(&mut self) {
        if let Some(changes) = self.change(|editor| Ok(editor.follow_disk())) {
            self.show_disk_changes(changes);
        }
    }

    pub(super) fn show_disk_changes(&mut self, changes: DiskChanges) {
        if let Some(scene) = changes.reloaded.first() {
            self.note_change();
            self.show_notice(format!("{scene} has changed on disk, and is up to date here."));
            self.close_what_is_gone();
        }
        for (scene, report) in changes.conflicts {
            self.dialogs.retain(|dialog| !matches!(dialog, Dialog::Conflict(other, _) if *other == scene));
            if self.unsaved.contains(&scene) {
                self.dialogs.push(Dialog::Conflict(scene, report))
            } else {
                self.show_problem(&report)
            }
        }
    }

    /// Saves all scenes, or none. Gives whether that has worked.
    pub fn save(&mut self) -> bool {
        self.follow_disk();
        let saved = self.editor.save();
        let Some(files) = self.ok_or_show(saved) else { return false };
        self.unsaved.clear();
        self.forget_unsaved_work();
        self.show_notice(if files.is_empty() {
            "All is saved.".into()
        } else {
            format!("Saved {}.", files.join(", "))
        });
        true
    }

    /// Resolves a conflict with the disk. The version that loses is kept as a file, so that neither choice loses work.
    pub fn resolve_conflict(&mut self, scene: &Reference, winner: Side) {
        let lost = self.change(|editor| editor.settle(scene, winner)).flatten();
        self.note_change();
        self.close_what_is_gone();
        if let Some(lost) = lost {
            let name = |number| format!("{LOCAL}/replaced/{}.{number}.json", scene.stem());
            let path = (1..).map(name).find(|path| !self.folder.join(path).exists()).unwrap_or_default();
            if self.ok_or_show(files::write(self.folder.join(&path), &*lost)).is_some() {
                self.show_notice(format!("The other version is in {path}."));
            }
        }
    }

    /// Notes the scene to start with next time.
    pub(super) fn remember(&self, scene: &Reference) {
        if let Err(report) = files::write(self.folder.join(LAST_OPEN), format!("{scene}\n")) {
            warn!("the open scene cannot be remembered: {report}");
        }
    }

    fn keep_unsaved_work(&mut self) {
        let is_asking = self.dialogs.iter().any(|dialog| matches!(dialog, Dialog::Recover));
        if self.disk.kept == self.revision || self.disk.recovery_writer.is_some() || is_asking {
            return;
        }
        self.disk.kept = self.revision;
        let path = self.folder.join(RECOVERY);
        let work = self.editor.unsaved_work();
        self.disk.recovery_writer = Some(Background::start(move || files::change_all(None, [(path, work.as_deref())])));
    }

    pub fn forget_unsaved_work(&mut self) {
        // A write that is under way would bring the file back.
        if let Some(recovery_writer) = self.disk.recovery_writer.take() {
            recovery_writer.finish();
        }
        self.disk.kept = self.revision;
        if let Err(error) = fs::remove_file(self.folder.join(RECOVERY))
            && error.kind() != ErrorKind::NotFound
        {
            warn!("`{RECOVERY}` could not be removed, so its recovery will be offered again: {error}");
        }
    }

    pub(super) fn offer_recovery(&mut self) {
        if self.folder.join(RECOVERY).exists() {
            self.dialogs.push(Dialog::Recover);
        }
    }

    pub fn recover(&mut self) {
        let work = maquette_core::read_file(&maquette_core::Folder(self.folder.clone()), RECOVERY);
        if let Some(changes) = self.change(|editor| editor.recover(&work?)) {
            for scene in self.unsaved.clone() {
                self.open_tab(scene);
            }
            self.show_disk_changes(changes);
        }
    }
}
