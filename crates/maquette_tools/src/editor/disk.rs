//! Keeps open documents in step with files that others change, and unsaved work safe from a crash.

use std::sync::Arc;

use maquette_core::{Code, Diagnostic, Reference, Report, Stamp, document::Document, internal::read_if_present};

use super::{Editor, OpenFile, documents::Bytes};
use crate::{assets::path_after_move, edit::Workspace, merge};

/// What became of the files that have changed on disk.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiskChanges {
    /// The scenes that were read again, or merged with their unsaved changes.
    pub reloaded: Vec<Reference>,
    /// The scenes whose unsaved changes clash with the file's. They cannot be saved until they are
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

/// A scene, what its file held, and what it was changed to.
type Unsaved = Vec<(String, Option<Vec<u8>>, Vec<u8>)>;

impl Editor {
    /// Reads the open files again that have changed on disk, and merges them with their unsaved changes, as one step of
    /// the history.
    pub fn follow_disk(&mut self) -> DiskChanges {
        self.in_one_step(|this| Ok(this.follow_all())).expect("the work gives no error")
    }

    /// Like [`follow_disk`](Self::follow_disk), after [`Assets`](crate::Assets) has worked on the files, with the file
    /// or folder that it has moved. That only rewrites references, so the history stays as it is.
    pub fn follow_assets(&mut self, moved: Option<[&Reference; 2]>) -> DiskChanges {
        if let Some([from, to]) = moved {
            // The two change places, so that the history of a deleted file stays apart from that of one that takes its
            // name.
            let moved_path = |scene: &Reference| {
                let there = path_after_move(scene.as_str(), from, to);
                Reference::from_canonical(&if scene.as_str() == there {
                    path_after_move(&there, to, from)
                } else {
                    there
                })
            };
            for (scene, mut file) in std::mem::take(&mut self.files) {
                if moved_path(&scene) != scene {
                    self.overlay.unsaved.remove(&file.path);
                    file.path = self.library.project().path_of(&moved_path(&scene)).unwrap_or(file.path);
                    file.library_is_behind = true;
                    file.stamp = Stamp::default();
                }
                self.files.insert(moved_path(&scene), file);
            }
            let steps = self.undo.iter_mut().chain(&mut self.redo);
            for (scene, ..) in steps.flat_map(|step| &mut step.0) {
                *scene = moved_path(scene);
            }
        }
        let followed = self.follow_all();
        for file in self.files.values_mut() {
            file.document.take_changes();
        }
        followed
    }

    /// Has the open scenes composed again, since files that they name have come or gone.
    pub fn refresh(&mut self) {
        self.library.keep_only([]);
        for file in self.files.values_mut() {
            file.library_is_behind = true;
        }
    }

    fn follow_all(&mut self) -> DiskChanges {
        self.library.forget_changed();
        let mut changed = Vec::new();
        for (scene, file) in &mut self.files {
            let stamp = self.overlay.below.stamp(&file.path);
            if stamp != file.stamp {
                file.stamp = stamp;
                changed.push(scene.clone());
            }
        }
        let mut followed = DiskChanges::default();
        for scene in changed {
            match self.follow(&scene) {
                Ok(true) => followed.reloaded.push(scene),
                Ok(false) => {}
                Err(report) => followed.conflicts.push((scene, report)),
            }
        }
        followed
    }

    fn on_disk(&self, scene: &Reference) -> Result<Bytes, Report> {
        read_if_present(&*self.overlay.below, &self.files[scene].path)
    }

    /// Merges a file's content on disk into its open document. Gives whether that content had changed.
    fn follow(&mut self, scene: &Reference) -> Result<bool, Report> {
        let theirs = self.on_disk(scene)?;
        let file = &self.files[scene];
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
        if let Some(document) = document {
            file.document.replace(document);
        }
        file.exists = content.is_some();
        file.saved = saved;
        file.may_be_unsaved = true;
        file.library_is_behind |= is_other;
        Ok(())
    }

    /// Keeps one version of a scene, as one step of the history. That ends a conflict, or discards unsaved changes.
    /// Gives the version that lost, if there was one.
    pub fn settle(&mut self, scene: &Reference, winner: Side) -> Result<Option<Arc<Vec<u8>>>, Report> {
        let Some(ours) = self.files.get(scene).map(OpenFile::bytes) else { return Ok(None) };
        let theirs = self.on_disk(scene)?;
        let (kept, lost) = if winner == Side::Ours { (ours, theirs.clone()) } else { (theirs.clone(), ours) };
        self.in_one_step(|this| this.put(scene, kept, theirs)).map(|()| lost)
    }

    /// All unsaved changes, for [`recover`](Self::recover). `None` if there are none.
    pub fn unsaved_work(&self) -> Option<Vec<u8>> {
        let changed = self.files.iter().filter(|(_, file)| file.exists && file.is_unsaved());
        let all: Unsaved =
            changed.map(|(scene, it)| (scene.to_string(), it.saved.as_deref().cloned(), it.document.bytes())).collect();
        (!all.is_empty()).then(|| postcard::to_vec(&all).expect("text and bytes always serialize to memory"))
    }

    /// Brings back unsaved changes as one step of the history, merged with what has happened to their files since.
    pub fn recover(&mut self, work: &[u8]) -> Result<DiskChanges, Report> {
        let damaged =
            |error| Diagnostic::error(Code::Io, "the unsaved work is damaged").caused_by(&error).hint("discard it");
        let all: Unsaved = postcard::from_bytes(work).map_err(damaged)?;
        let read = |(scene, base, ours): (String, Option<Vec<u8>>, Vec<u8>)| {
            Ok::<_, Report>((Reference::parse(&scene, None)?, base, Document::read(&ours, &scene)?))
        };
        let all = all.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        self.in_one_step(|this| {
            for (scene, base, ours) in all {
                let exists = this.file(&scene).is_ok();
                this.touched.insert(scene.clone(), exists);
                this.create(&scene, ours)?;
                if let Some(file) = this.files.get_mut(&scene) {
                    file.saved = base.map(Arc::new);
                    file.stamp = Stamp::default();
                }
            }
            Ok(this.follow_all())
        })
    }
}
