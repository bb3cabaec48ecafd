//! Saving, watching the disk, and what the editor keeps for one machine.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use maquette::{Code, Diagnostic, Reference, Report};
use maquette_core::{LAST_OPEN, MANIFEST, Project, Stamp, files};
use maquette_tools::{
    DiskChanges, Side,
    assets::{AssetInfo, count_descriptors, list_assets},
};

use super::Session;
use crate::{background::Background, session::Dialog};

const LOCAL: &str = ".maquette/local";
const RECOVERY: &str = ".maquette/local/unsaved.bin";
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
const BETWEEN_LISTINGS: Duration = Duration::from_secs(2);

#[derive(Default, PartialEq)]
pub(crate) struct Listing {
    pub assets: Vec<AssetInfo>,
    pub trash: Vec<AssetInfo>,
    pub descriptors: usize,
}

pub(crate) struct Disk {
    pub listing: Arc<Listing>,
    lister: Option<Background<Listing>>,
    listed: Instant,
    looked: Instant,
    /// The revision that the recovery file has.
    kept: u64,
    keeper: Option<Background<Result<(), Report>>>,
    /// The state of the files that are read only at the start.
    settings: Stamp,
    /// Two editors would overwrite each other's recovery file. A folder that cannot be written has no such file.
    _lock: Option<File>,
}

fn list(project: &Project) -> Listing {
    project.refresh();
    let [assets, trash] = [false, true].map(|in_trash| list_assets(project, in_trash).unwrap_or_default().0);
    Listing { assets, trash, descriptors: count_descriptors(project) }
}

fn settings_of(project: &Project) -> Stamp {
    let files = project.types_files().unwrap_or_default().into_iter().chain([MANIFEST.into()]);
    Stamp::of(files.map(|file| project.source().stamp(&file)).collect::<Vec<_>>())
}

impl Disk {
    pub fn open(folder: &Path, project: &Project) -> Result<Self, Report> {
        _ = files::write(folder.join(LOCAL).join(".gitignore"), "*\n");
        let lock = File::create(folder.join(LOCAL).join("editor.lock")).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Diagnostic::error(Code::Conflict, "another editor has this project open")
                .hint("use that one")
                .into());
        }
        let (listing, now, settings) = (Arc::new(list(project)), Instant::now(), settings_of(project));
        Ok(Self { listing, lister: None, listed: now, looked: now, kept: 0, keeper: None, settings, _lock: lock })
    }
}

impl Session {
    /// Called each frame. Gives whether it has looked at the disk.
    pub fn watch(&mut self) -> bool {
        Background::take(&mut self.disk.lister).into_iter().for_each(|listing| self.take_listing(listing));
        Background::take(&mut self.disk.keeper).into_iter().for_each(|outcome| _ = self.tell(outcome));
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
                ("The project's types or settings have changed. Open the editor again to use them.".into(), true);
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
            self.disk.listing = listing.into();
            self.editor.refresh();
            self.note_change();
        }
    }

    pub(super) fn follow_disk(&mut self) {
        self.change(|editor| Ok(editor.follow_disk())).into_iter().for_each(|followed| self.take_note_of(followed));
    }

    pub(super) fn take_note_of(&mut self, followed: DiskChanges) {
        if let Some(scene) = followed.reloaded.first() {
            self.note_change();
            self.say(format!("{scene} has changed on disk, and is up to date here."));
            self.close_what_is_gone();
        }
        for (scene, report) in followed.conflicts {
            self.dialogs.retain(|dialog| !matches!(dialog, Dialog::Conflict(other, _) if *other == scene));
            match self.unsaved.contains(&scene) {
                true => self.dialogs.push(Dialog::Conflict(scene, report)),
                false => self.complain(&report),
            }
        }
    }

    /// Saves all scenes, or none. Gives whether it has.
    pub fn save(&mut self) -> bool {
        self.follow_disk();
        let saved = self.editor.save();
        let Some(files) = self.tell(saved) else { return false };
        self.unsaved.clear();
        self.forget_unsaved_work();
        self.say(if files.is_empty() { "All is saved.".into() } else { format!("Saved {}.", files.join(", ")) });
        true
    }

    /// The version that loses is kept as a file, so that neither choice can lose work.
    pub fn settle(&mut self, scene: &Reference, winner: Side) {
        let lost = self.change(|editor| editor.settle(scene, winner)).flatten();
        self.note_change();
        self.close_what_is_gone();
        if let Some(lost) = lost {
            let name = |number| format!("{LOCAL}/replaced/{}.{number}.json", scene.stem());
            let path = (1..).map(name).find(|path| !self.folder.join(path).exists()).unwrap_or_default();
            if self.tell(files::write(self.folder.join(&path), &*lost)).is_some() {
                self.say(format!("The other version is in {path}."));
            }
        }
    }

    pub(super) fn remember(&self, scene: &Reference) {
        _ = files::write(self.folder.join(LAST_OPEN), format!("{scene}\n"));
    }

    fn keep_unsaved_work(&mut self) {
        let is_asking = self.dialogs.iter().any(|dialog| matches!(dialog, Dialog::Recover));
        if self.disk.kept == self.revision || self.disk.keeper.is_some() || is_asking {
            return;
        }
        self.disk.kept = self.revision;
        let (path, work) = (self.folder.join(RECOVERY), self.editor.unsaved_work());
        self.disk.keeper = Some(Background::start(move || files::change_all(None, [(path, work.as_deref())])));
    }

    pub fn forget_unsaved_work(&mut self) {
        self.disk.keeper.take().map(Background::finish);
        self.disk.kept = self.revision;
        _ = fs::remove_file(self.folder.join(RECOVERY));
    }

    pub(super) fn offer_recovery(&mut self) {
        self.dialogs.extend(self.folder.join(RECOVERY).exists().then_some(Dialog::Recover));
    }

    pub fn recover(&mut self) {
        let work = maquette_core::read_file(&maquette_core::Folder(self.folder.clone()), RECOVERY);
        if let Some(followed) = self.change(|editor| editor.recover(&work?)) {
            self.unsaved.clone().into_iter().for_each(|scene| self.open_tab(scene));
            self.take_note_of(followed);
        }
    }
}
