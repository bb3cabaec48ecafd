//! Keeps open documents in step with files that others change, and unsaved work safe from a crash.

use std::{io::ErrorKind, sync::Arc};

use maquette_core::{Code, Diagnostic, Reference, Report, Stamp, document::Document};

use super::{Editor, Open};
use crate::{assets::carried, merge};

/// What became of the files that have changed on disk.
#[derive(Clone, Debug, Default)]
pub struct DiskChanges {
    /// Those that were read again, or merged with their unsaved changes.
    pub reloaded: Vec<Reference>,
    /// Those whose unsaved changes clash with the file's. They cannot be saved until they are
    /// [settled](Editor::settle).
    pub conflicts: Vec<(Reference, Report)>,
}

/// One of the two versions of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The open document.
    Ours,
    /// The file on disk.
    Theirs,
}

type Bytes = Option<Arc<Vec<u8>>>;

/// A scene, what its file held, and what it was changed to.
type Unsaved = Vec<(String, Option<Vec<u8>>, Vec<u8>)>;

impl Open {
    fn bytes(&self) -> Bytes {
        self.exists.then(|| Arc::new(self.document.bytes()))
    }

    fn is_unsaved(&self) -> bool {
        self.may_be_unsaved && self.bytes() != self.saved
    }
}

impl Editor {
    /// The scenes that differ from their files.
    pub fn unsaved(&self) -> Vec<Reference> {
        self.files.iter().filter(|(_, file)| file.is_unsaved()).map(|(scene, _)| scene.clone()).collect()
    }

    /// Reads the open files again that have changed on disk, and merges them with their unsaved changes. It is one step
    /// of the history.
    pub fn follow_disk(&mut self) -> DiskChanges {
        self.in_one_step(|this| Ok(this.follow_all())).unwrap_or_default()
    }

    /// Like [`follow_disk`](Self::follow_disk), after [`Assets`](crate::Assets) has worked on the files, with the file or
    /// folder that it has moved. That only respells references, so the history stays as it is.
    pub fn follow_assets(&mut self, moved: Option<[&Reference; 2]>) -> DiskChanges {
        if let Some([from, to]) = moved {
            // The two change places, so that the history of a deleted file stays apart from that of one that takes its name.
            let carry = |scene: &Reference| {
                let there = carried(scene.as_str(), from, to);
                Reference::from_canonical(&if scene.as_str() == there { carried(&there, to, from) } else { there })
            };
            for (scene, mut file) in std::mem::take(&mut self.files) {
                if carry(&scene) != scene {
                    self.overlay.unsaved.remove(&file.path);
                    file.path = self.library.project().path_of(&carry(&scene)).unwrap_or(file.path);
                    (file.is_hidden, file.stamp) = (true, Stamp::default());
                }
                self.files.insert(carry(&scene), file);
            }
            let steps = self.undo.iter_mut().chain(&mut self.redo);
            steps.flat_map(|step| &mut step.0).for_each(|(scene, ..)| *scene = carry(scene));
        }
        let followed = self.follow_all();
        self.files.values_mut().for_each(|file| _ = file.document.take_changes());
        followed
    }

    /// Has the open scenes composed again, since files that they name have come or gone.
    pub fn refresh(&mut self) {
        self.library.keep_only([]);
        self.files.values_mut().for_each(|file| file.is_hidden = true);
    }

    fn follow_all(&mut self) -> DiskChanges {
        self.library.forget_changed();
        let (mut followed, below) = (DiskChanges::default(), self.overlay.below.clone());
        let changed = self.files.iter_mut().filter_map(|(scene, file)| {
            let stamp = below.stamp(&file.path);
            (std::mem::replace(&mut file.stamp, stamp) != stamp).then(|| scene.clone())
        });
        for scene in changed.collect::<Vec<_>>() {
            match self.follow(&scene) {
                Ok(has_changed) => followed.reloaded.extend(has_changed.then_some(scene)),
                Err(report) => followed.conflicts.push((scene, report)),
            }
        }
        followed
    }

    fn on_disk(&self, scene: &Reference) -> Result<Bytes, Report> {
        let path = &self.files[scene].path;
        match self.overlay.below.read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(_) => maquette_core::read_file(&*self.overlay.below, path).map(Some),
            Ok(bytes) => Ok(Some(bytes)),
        }
    }

    fn follow(&mut self, scene: &Reference) -> Result<bool, Report> {
        let (theirs, file) = (self.on_disk(scene)?, &self.files[scene]);
        if theirs == file.saved {
            return Ok(false);
        }
        let merged = match (file.bytes().filter(|_| file.is_unsaved()), &theirs) {
            (Some(ours), Some(theirs)) => {
                let merged =
                    merge::merge(&self.library, scene, [file.saved.as_deref().map_or(&[], |it| it), &ours, theirs]);
                Some(Arc::new(merged.report.into_result(merged.bytes)?))
            }
            (ours, theirs) => ours.or(theirs.clone()),
        };
        self.put(scene, merged, theirs).map(|()| true)
    }

    /// Gives an open file its content, and what the disk is known to hold.
    fn put(&mut self, scene: &Reference, content: Bytes, saved: Bytes) -> Result<(), Report> {
        let Some(file) = self.files.get_mut(scene) else { return Ok(()) };
        let is_other = content != file.bytes();
        let document = content.as_ref().filter(|_| is_other).map(|it| Document::read(it, &file.path)).transpose()?;
        self.touched.entry(scene.clone()).or_insert(file.exists);
        document.into_iter().for_each(|document| file.document.replace(document));
        (file.exists, file.saved, file.may_be_unsaved) = (content.is_some(), saved, true);
        file.is_hidden |= is_other;
        Ok(())
    }

    /// Keeps one version of a scene, as one step of the history. That ends a conflict, or discards unsaved changes. Gives
    /// the version that lost, if there was one.
    pub fn settle(&mut self, scene: &Reference, winner: Side) -> Result<Option<Arc<Vec<u8>>>, Report> {
        let Some(ours) = self.files.get(scene).map(Open::bytes) else { return Ok(None) };
        let theirs = self.on_disk(scene)?;
        let (kept, lost) = if winner == Side::Ours { (ours, theirs.clone()) } else { (theirs.clone(), ours) };
        self.in_one_step(|this| this.put(scene, kept, theirs)).map(|()| lost)
    }

    /// All unsaved changes, for [`recover`](Self::recover). `None` if there are none.
    pub fn unsaved_work(&self) -> Option<Vec<u8>> {
        let changed = self.files.iter().filter(|(_, file)| file.exists && file.is_unsaved());
        let all: Unsaved =
            changed.map(|(scene, it)| (scene.to_string(), it.saved.as_deref().cloned(), it.document.bytes())).collect();
        postcard::to_stdvec(&all).ok().filter(|_| !all.is_empty())
    }

    /// Brings back unsaved changes as one step of the history, merged with what has happened to their files since.
    pub fn recover(&mut self, work: &[u8]) -> Result<DiskChanges, Report> {
        let damaged =
            |error| Diagnostic::error(Code::Io, "the unsaved work is damaged").caused_by(&error).hint("discard it");
        let all: Unsaved = postcard::from_bytes(work).map_err(damaged)?;
        let read = |(scene, base, ours): (String, Option<Vec<u8>>, Vec<u8>)| {
            Ok::<_, Report>((Reference::parse(&scene, None).map_err(|it| *it)?, base, Document::read(&ours, &scene)?))
        };
        let all = all.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        self.in_one_step(|this| {
            for (scene, base, ours) in all {
                let exists = this.file(&scene).is_ok();
                this.touched.insert(scene.clone(), exists);
                this.create(&scene, ours)?;
                this.files
                    .entry(scene)
                    .and_modify(|file| (file.saved, file.stamp) = (base.map(Arc::new), Stamp::default()));
            }
            Ok(this.follow_all())
        })
    }
}
