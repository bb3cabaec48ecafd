//! The prototypes of one world. Any thread may ask for one, and each is prepared once.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bevy_ecs::world::World;
use bevy_tasks::{AsyncComputeTaskPool, TaskPool};
use hashbrown::{HashMap, HashSet};
use maquette_core::{Code, Diagnostic, Loaded, Reference, Report};

use crate::{
    Prototype, SceneSource,
    prototype::{self, Making, Prepared, Slot},
    source::Opened,
    stage::{Scenes, Stage},
};

pub(crate) struct Store {
    pub stage: Arc<Stage>,
    shelves: Mutex<Shelves>,
}

pub(crate) type Cell = Arc<OnceLock<Result<Prototype, Report>>>;

#[derive(Default)]
struct Shelves {
    /// By reference, and by whether it is only a part of another scene.
    kept: HashMap<(Reference, bool), Cell>,
    /// Those made from bytes, which hot reload must find too.
    unkept: Vec<Weak<Slot>>,
    /// What the game asked for by name, and so may use at any time.
    pinned: HashSet<Reference>,
    /// What the last sweep found unused.
    idle: HashSet<(Reference, bool)>,
}

pub(crate) fn pool() -> &'static TaskPool {
    AsyncComputeTaskPool::get_or_init(TaskPool::default)
}

impl Store {
    /// It is made at the first use, when every plugin has registered its types.
    pub fn of(world: &mut World) -> Result<Arc<Self>, Report> {
        if let Some(store) = &Scenes::of(world)?.store {
            return Ok(store.clone());
        }
        let store = Arc::new(Self { stage: Arc::new(Stage::new(world)?), shelves: Mutex::default() });
        world.resource_mut::<Scenes>().store = Some(store.clone());
        Ok(store)
    }

    /// `None` until something has been prepared.
    pub fn peek(world: &World) -> Option<&Arc<Self>> {
        world.get_resource::<Scenes>()?.store.as_ref()
    }

    /// Like [`peek`](Self::peek), for a caller that cannot do without.
    pub fn fixed(world: &World) -> Result<&Arc<Self>, Report> {
        let early = || Diagnostic::error(Code::InvalidCall, "this world has not gathered its types yet");
        Self::peek(world).ok_or_else(|| early().hint("prepare a scene first").into())
    }

    fn shelves(&self) -> MutexGuard<'_, Shelves> {
        self.shelves.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn prepared(&self, scene: &Reference) -> Option<Prototype> {
        self.shelves().kept.get(&(scene.clone(), false))?.get()?.clone().ok()
    }

    /// The scene that code means by a path, a former path or an ID. One that is kept costs no look at the files.
    pub fn named(&self, written: &str) -> Result<Reference, Report> {
        let kept = Reference::parse(written, None).ok().filter(|scene| self.prepared(scene).is_some());
        kept.map_or_else(|| self.stage.library.find(written), Ok)
    }

    /// Reads and composes a scene, and keeps that.
    pub fn load(&self, source: SceneSource) -> Result<Loaded, Report> {
        let loaded = match source.open(&self.stage.library)? {
            Opened::Prototype(prototype) => Loaded { scene: prototype.scene(), report: prototype.report() },
            Opened::Reference(scene) => self.stage.library.load(&scene)?,
            Opened::Bytes(name, bytes) => self.stage.library.load_bytes(&name, bytes)?,
        };
        self.pin(&loaded.scene);
        Ok(loaded)
    }

    /// Prepares a scene, and those that it needs prepared. Gives them all, the scene first.
    pub fn prepare(&self, source: SceneSource) -> Result<Vec<Prototype>, Report> {
        let prototype = match source.open(&self.stage.library)? {
            Opened::Prototype(prototype) if prototype.latest().stage.world != self.stage.world => {
                let error =
                    Diagnostic::error(Code::InvalidCall, format!("{prototype:?} was prepared for another world"));
                return Err(error.hint("prepare it in this one").into());
            }
            Opened::Prototype(prototype) => prototype,
            Opened::Reference(scene) => {
                let reference = self.named(&scene)?;
                self.keep(&reference, Making::File, || self.stage.library.load(&scene))?
            }
            Opened::Bytes(name, bytes) => return self.prepare_bytes(&name, bytes),
        };
        Ok([vec![prototype.clone()], self.prepare_needs(&prototype.latest())?].concat())
    }

    pub fn prepare_bytes(&self, name: &Reference, bytes: Arc<Vec<u8>>) -> Result<Vec<Prototype>, Report> {
        let prepared = prototype::prepare(&self.stage, self.stage.library.load_bytes(name, bytes.clone())?)?;
        let needs = self.prepare_needs(&prepared)?;
        let prototype = Prototype::new(prepared, Making::Bytes(bytes));
        let unkept = &mut self.shelves().unkept;
        if unkept.len() == unkept.capacity() {
            unkept.retain(|slot| slot.strong_count() > 0);
        }
        unkept.push(Arc::downgrade(&prototype.0));
        Ok([vec![prototype], needs].concat())
    }

    /// The prototype for a nested instance that goes on as one of its own. It may not be fit to spawn alone.
    pub fn prepare_part(&self, scene: &Reference) -> Result<Prototype, Report> {
        let load = |is_placed| self.stage.library.load_alone(scene, is_placed);
        let alone = self.stage.library.compose_lenient(scene, None).scene.is_some_and(|scene| scene.stands_alone());
        self.keep(scene, if alone { Making::File } else { Making::Part }, || load(!alone))
    }

    fn keep(
        &self,
        scene: &Reference,
        making: Making,
        load: impl FnOnce() -> Result<Loaded, Report>,
    ) -> Result<Prototype, Report> {
        let key = (scene.clone(), matches!(making, Making::Part));
        let cell = self.shelves().kept.entry(key.clone()).or_default().clone();
        let outcome =
            cell.get_or_init(|| Ok(Prototype::new(prototype::prepare(&self.stage, load()?)?, making))).clone();
        let mut shelves = self.shelves();
        shelves.idle.remove(&key);
        if outcome.is_err() && shelves.kept.get(&key).is_some_and(|kept| Arc::ptr_eq(kept, &cell)) {
            shelves.kept.remove(&key);
        }
        outcome
    }

    /// Prepares the scenes that one needs prepared or shared, at any remove.
    pub fn prepare_needs(&self, prepared: &Prepared) -> Result<Vec<Prototype>, Report> {
        let (mut all, mut seen, mut report) = (Vec::new(), HashSet::new(), Report::default());
        let mut wave: Vec<Reference> = prepared.needs.scenes().cloned().collect();
        while !wave.is_empty() {
            wave.retain(|scene| seen.insert(scene.clone()));
            let prepare = |scene| self.keep(scene, Making::File, || self.stage.library.load_alone(scene, false));
            let outcomes: Vec<_> = match wave.iter().filter(|scene| self.prepared(scene).is_none()).count() {
                0 | 1 => wave.iter().map(prepare).collect(),
                _ => pool().scope(|scope| wave.iter().for_each(|scene| scope.spawn(async move { prepare(scene) }))),
            };
            let first = all.len();
            all.extend(outcomes.into_iter().filter_map(|outcome| outcome.map_err(|failed| report.merge(failed)).ok()));
            wave = Vec::new();
            all[first..].iter().for_each(|found: &Prototype| wave.extend(found.latest().needs.scenes().cloned()));
        }
        report.into_result(all)
    }

    /// Prepares a prototype's scene from the files as they are now.
    pub fn prepare_again(&self, making: &Making, scene: &Reference) -> Result<Prepared, Report> {
        let library = &self.stage.library;
        let moved = library.find(scene.as_str()).ok().filter(|_| !matches!(making, Making::Bytes(_)));
        let scene = moved.as_ref().unwrap_or(scene);
        let loaded = match making {
            Making::File => library.load_alone(scene, false),
            Making::Part => library.load_alone(scene, true),
            Making::Bytes(bytes) => library.load_bytes(scene, bytes.clone()),
        };
        prototype::prepare(&self.stage, loaded?)
    }

    /// A scene and those that it needs prepared, at any remove.
    pub fn with_needs(&self, prepared: Arc<Prepared>) -> Vec<Arc<Prepared>> {
        let (mut all, mut seen, mut next) = (vec![prepared], HashSet::new(), 0);
        while let Some(one) = all.get(next).cloned() {
            let fresh = one.needs.scenes().filter(|scene| seen.insert((*scene).clone()));
            all.extend(fresh.filter_map(|scene| Some(self.prepared(scene)?.latest())));
            next += 1;
        }
        all
    }

    /// Every prototype that is alive, without keeping any so.
    pub fn all(&self) -> Vec<Weak<Slot>> {
        let shelves = self.shelves();
        let kept = shelves.kept.values().filter_map(|cell| Some(Arc::downgrade(&cell.get()?.as_ref().ok()?.0)));
        kept.chain(shelves.unkept.iter().cloned()).collect()
    }

    pub fn pin(&self, scene: &maquette_core::Scene) {
        self.shelves().pinned.extend(scene.is_project_file().then(|| scene.reference().clone()));
    }

    pub fn unpin(&self, scene: &Reference) {
        self.shelves().pinned.remove(scene);
    }

    /// Takes out the prototypes that nothing uses. `find_users` removes from a set the scenes that live values name.
    /// With `is_patient`, a prototype goes only if the sweep before found it unused too.
    pub fn sweep(&self, is_patient: bool, find_users: impl FnOnce(&mut HashSet<Reference>)) -> Vec<Cell> {
        let Shelves { kept, unkept, pinned, idle } = &mut *self.shelves();
        let prototype = |cell: &Cell| cell.get()?.as_ref().ok().map(|prototype| Arc::downgrade(&prototype.0));
        let is_held = |key: &(Reference, bool), cell: &Cell| {
            let is_shared = Arc::strong_count(cell) > 1 || prototype(cell).is_none_or(|slot| slot.strong_count() > 1);
            is_shared || pinned.contains(&key.0)
        };
        let mut unused: HashSet<_> =
            kept.iter().filter(|(key, cell)| !is_held(key, cell)).map(|(key, _)| key.clone()).collect();
        let mut used_scenes: Vec<Reference> = pinned.iter().cloned().collect();
        let mut mark = |mut used: Vec<Weak<Slot>>, unused: &mut HashSet<_>| {
            while let Some(slot) = used.pop() {
                let Some(prepared) = slot.upgrade().map(|slot| Prototype(slot).latest()) else { continue };
                let keys = prepared.needs.scenes().map(|scene| (scene.clone(), false));
                used.extend(keys.filter(|key| unused.remove(key)).filter_map(|key| prototype(&kept[&key])));
                match prepared.scene.is_project_file() {
                    true => used_scenes.push(prepared.scene.reference().clone()),
                    false => used_scenes.extend(prepared.scene.files().map(|(file, _)| file.clone())),
                }
            }
        };
        let held = kept.iter().filter(|(key, _)| !unused.contains(*key)).filter_map(|(_, cell)| prototype(cell));
        mark(held.chain(unkept.iter().cloned()).collect(), &mut unused);

        let mut unnamed: HashSet<Reference> = unused.iter().map(|(scene, _)| scene.clone()).collect();
        find_users(&mut unnamed);
        let named: Vec<_> = unused.extract_if(|(scene, _)| !unnamed.contains(scene)).collect();
        mark(named.iter().filter_map(|key| prototype(&kept[key])).collect(), &mut unused);
        // What is spared keeps what it needs, which must not go before it does.
        let was_idle = std::mem::replace(idle, unused.clone());
        let spared: Vec<_> = unused.extract_if(|key| is_patient && !was_idle.contains(key)).collect();
        mark(spared.iter().filter_map(|key| prototype(&kept[key])).collect(), &mut unused);

        let freed: Vec<Cell> = unused.iter().filter_map(|key| kept.remove(key)).collect();
        idle.retain(|key| kept.contains_key(key));
        unkept.retain(|slot| slot.strong_count() > 0);
        self.stage.library.keep_only(&used_scenes);
        freed
    }
}
