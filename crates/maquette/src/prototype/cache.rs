//! The prototypes of one world. Any thread may ask for one, and each is prepared once.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bevy_ecs::prelude::*;
use bevy_tasks::{AsyncComputeTaskPool, TaskPool};
use hashbrown::{HashMap, HashSet};
use maquette_core::{Code, Diagnostic, Loaded, Reference, Report, Scene};

use super::{
    Dependencies, Prepared, Prototype, PrototypeOrigin, SceneSource, SharedPrototype, prepare::prepare, source::Opened,
};
use crate::{context::SceneContext, settings::Settings};

/// A world's cache, which is made at its first use, when every plugin has registered its types.
#[derive(Resource, Default)]
pub(crate) struct Prototypes {
    pub cache: Option<Arc<PrototypeCache>>,
}

pub(crate) struct PrototypeCache {
    pub context: Arc<SceneContext>,
    entries: Mutex<CacheEntries>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CacheKey {
    scene: Reference,
    /// See [`PrototypeOrigin::Part`].
    is_part: bool,
    swaps: Swaps,
}

/// Addresses, each with the scene that stands there in place of the file's own. They are sorted.
pub(crate) type Swaps = Vec<(String, Option<Reference>)>;

pub(crate) fn swaps_of(scene: &Scene) -> Swaps {
    let mut swaps: Swaps = scene.swaps().map(|(address, scene)| (address.into(), scene.cloned())).collect();
    swaps.sort();
    swaps
}

impl CacheKey {
    fn whole(scene: &Reference) -> Self {
        Self { scene: scene.clone(), is_part: false, swaps: Swaps::new() }
    }
}

/// Whoever asks for a scene while another thread prepares it waits on this cell.
pub(crate) type CacheCell = Arc<OnceLock<Result<Prototype, Report>>>;

#[derive(Default)]
struct CacheEntries {
    by_reference: HashMap<CacheKey, CacheCell>,
    /// Those made from bytes, which hot reload must find too.
    from_bytes: Vec<Weak<SharedPrototype>>,
    /// What the game asked for by name, and so may use at any time.
    pinned: HashSet<Reference>,
    /// What the last sweep found unused.
    idle: HashSet<CacheKey>,
}

pub(crate) fn task_pool() -> &'static TaskPool {
    AsyncComputeTaskPool::get_or_init(TaskPool::default)
}

impl PrototypeCache {
    /// The world's cache. The first call fixes the world's types.
    pub fn of(world: &mut World) -> Result<Arc<Self>, Report> {
        if let Some(cache) = Self::get(world) {
            return Ok(cache.clone());
        }
        let cache = Arc::new(Self { context: Arc::new(SceneContext::new(world)?), entries: Mutex::default() });
        world.resource_mut::<Prototypes>().cache = Some(cache.clone());
        Ok(cache)
    }

    /// `None` until something has been prepared.
    pub fn get(world: &World) -> Option<&Arc<Self>> {
        world.get_resource::<Prototypes>()?.cache.as_ref()
    }

    /// Like [`get`](Self::get), for a caller that cannot do without.
    pub fn require(world: &World) -> Result<&Arc<Self>, Report> {
        Settings::of(world)?;
        let early = || Diagnostic::error(Code::InvalidCall, "this world has not gathered its types yet");
        Self::get(world).ok_or_else(|| early().hint("prepare a scene first").into())
    }

    fn entries(&self) -> MutexGuard<'_, CacheEntries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn prepared(&self, scene: &Reference) -> Option<Prototype> {
        self.entries().by_reference.get(&CacheKey::whole(scene))?.get()?.clone().ok()
    }

    /// The scene that code means by a path, a former path or an ID. One that is kept costs no look at the files.
    pub fn resolve(&self, written: &str) -> Result<Reference, Report> {
        let kept = Reference::parse(written, None).ok().filter(|scene| self.prepared(scene).is_some());
        kept.map_or_else(|| self.context.library.find(written), Ok)
    }

    /// Reads and composes a scene, and keeps that.
    pub fn load(&self, source: SceneSource) -> Result<Loaded, Report> {
        let loaded = match source.open(&self.context.library)? {
            Opened::Prototype(prototype) => Loaded { scene: prototype.scene(), report: prototype.report() },
            Opened::Reference(scene) => self.context.library.load(&scene)?,
            Opened::Bytes(name, bytes) => self.context.library.load_bytes(&name, bytes)?,
        };
        self.pin(&loaded.scene);
        Ok(loaded)
    }

    /// Prepares a scene, and those that it needs prepared. Gives them all, the scene first.
    pub fn prepare(&self, source: SceneSource) -> Result<Vec<Prototype>, Report> {
        let prototype = match source.open(&self.context.library)? {
            Opened::Prototype(prototype) if prototype.latest().context.world != self.context.world => {
                return Err(prototype.wrong_world());
            }
            Opened::Prototype(prototype) => prototype,
            Opened::Reference(scene) => {
                let reference = self.resolve(&scene)?;
                self.get_or_prepare(CacheKey::whole(&reference), || self.context.library.load(&scene))?
            }
            Opened::Bytes(name, bytes) => {
                let upgraded = self.context.upgrades.of_save(&self.context.library, &name, bytes)?;
                return self.prepare_bytes(&name, upgraded);
            }
        };
        Ok([vec![prototype.clone()], self.prepare_dependencies(&prototype.latest().dependencies)?].concat())
    }

    pub fn prepare_bytes(&self, name: &Reference, bytes: Arc<Vec<u8>>) -> Result<Vec<Prototype>, Report> {
        let prepared = prepare(&self.context, self.context.library.load_bytes(name, bytes.clone())?)?;
        let dependencies = self.prepare_dependencies(&prepared.dependencies)?;
        let prototype = Prototype::new(prepared, PrototypeOrigin::Bytes(bytes));
        let from_bytes = &mut self.entries().from_bytes;
        if from_bytes.len() == from_bytes.capacity() {
            from_bytes.retain(|shared| shared.strong_count() > 0);
        }
        from_bytes.push(Arc::downgrade(&prototype.0));
        Ok([vec![prototype], dependencies].concat())
    }

    /// The prototype for a nested instance that goes on as one of its own. It may not be fit to spawn alone.
    pub fn prepare_part(&self, source: &Scene) -> Result<Prototype, Report> {
        let scene = source.reference();
        let swaps = swaps_of(source);
        let stands_alone = if swaps.is_empty() {
            self.context.library.compose_lenient(scene, None).scene.is_some_and(|scene| scene.stands_alone())
        } else {
            source.stands_alone()
        };
        self.prepare_swapped(scene, swaps, !stands_alone)
    }

    /// The prototype of a file with other scenes in it. All instances with the same swaps share it.
    pub fn prepare_swapped(&self, scene: &Reference, swaps: Swaps, is_part: bool) -> Result<Prototype, Report> {
        let key = CacheKey { scene: scene.clone(), is_part, swaps: swaps.clone() };
        self.get_or_prepare(key, || self.load_swapped(scene, &swaps, is_part))
    }

    fn load_swapped(&self, scene: &Reference, swaps: &Swaps, is_part: bool) -> Result<Loaded, Report> {
        let library = &self.context.library;
        if swaps.is_empty() { library.load_alone(scene, is_part) } else { library.swapped(scene, swaps, is_part) }
    }

    fn get_or_prepare(
        &self,
        key: CacheKey,
        load: impl FnOnce() -> Result<Loaded, Report>,
    ) -> Result<Prototype, Report> {
        let origin = if key.is_part { PrototypeOrigin::Part } else { PrototypeOrigin::File };
        let cell = self.entries().by_reference.entry(key.clone()).or_default().clone();
        let outcome = cell.get_or_init(|| Ok(Prototype::new(prepare(&self.context, load()?)?, origin))).clone();
        let mut entries = self.entries();
        entries.idle.remove(&key);
        if outcome.is_err() && entries.by_reference.get(&key).is_some_and(|kept| Arc::ptr_eq(kept, &cell)) {
            entries.by_reference.remove(&key);
        }
        outcome
    }

    /// Prepares the scenes that one needs prepared or shared, and those that they need in turn.
    pub fn prepare_dependencies(&self, dependencies: &Dependencies) -> Result<Vec<Prototype>, Report> {
        let mut all = Vec::new();
        let mut seen = HashSet::new();
        let mut report = Report::default();
        let mut wave = dependencies.scenes.clone();
        while !wave.is_empty() {
            wave.retain(|scene| seen.insert(scene.clone()));
            for outcome in self.prepare_in_parallel(&std::mem::take(&mut wave)) {
                match outcome {
                    Ok(prototype) => {
                        wave.extend_from_slice(&prototype.latest().dependencies.scenes);
                        all.push(prototype);
                    }
                    Err(failed) => report.merge(failed),
                }
            }
        }
        report.into_result(all)
    }

    fn prepare_in_parallel(&self, scenes: &[Reference]) -> Vec<Result<Prototype, Report>> {
        let prepare =
            |scene| self.get_or_prepare(CacheKey::whole(scene), || self.context.library.load_alone(scene, false));
        if scenes.iter().filter(|scene| self.prepared(scene).is_none()).count() <= 1 {
            return scenes.iter().map(prepare).collect();
        }
        task_pool().scope(|scope| {
            for scene in scenes {
                scope.spawn(async move { prepare(scene) });
            }
        })
    }

    /// Prepares a prototype's scene from the files as they are now.
    pub fn prepare_again(&self, origin: &PrototypeOrigin, old: &Scene) -> Result<Prepared, Report> {
        let scene = old.reference();
        let library = &self.context.library;
        let moved = library.find(scene.as_str()).ok().filter(|_| !matches!(origin, PrototypeOrigin::Bytes(_)));
        let scene = moved.as_ref().unwrap_or(scene);
        let loaded = match origin {
            PrototypeOrigin::File => self.load_swapped(scene, &swaps_of(old), false),
            PrototypeOrigin::Part => self.load_swapped(scene, &swaps_of(old), true),
            PrototypeOrigin::Bytes(bytes) => library.load_bytes(scene, bytes.clone()),
        };
        prepare(&self.context, loaded?)
    }

    /// A scene, those that it needs prepared, and those that they need in turn.
    pub fn with_dependencies(&self, prepared: Arc<Prepared>) -> Vec<Arc<Prepared>> {
        let mut all = vec![prepared];
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(one) = all.get(next).cloned() {
            let fresh = one.dependencies.scenes.iter().filter(|scene| seen.insert((*scene).clone()));
            all.extend(fresh.filter_map(|scene| Some(self.prepared(scene)?.latest())));
            next += 1;
        }
        all
    }

    /// Every prototype that is alive, without keeping any so.
    pub fn all(&self) -> Vec<Weak<SharedPrototype>> {
        let entries = self.entries();
        let kept = entries.by_reference.values().filter_map(prototype_in);
        kept.chain(entries.from_bytes.iter().cloned()).collect()
    }

    /// Keeps a scene of the project until it is unpinned.
    pub fn pin(&self, scene: &Scene) {
        if scene.is_project_file() {
            self.entries().pinned.insert(scene.reference().clone());
        }
    }

    pub fn unpin(&self, scene: &Reference) {
        self.entries().pinned.remove(scene);
    }

    /// Takes out the prototypes that nothing uses. Scenes may need each other in a circle, so counting references would not
    /// find them all.
    ///
    /// `drop_named` removes from a set the scenes that live components name. With `is_patient`, a prototype goes only if the
    /// sweep before found it unused too.
    pub fn sweep(&self, is_patient: bool, drop_named: impl FnOnce(&mut HashSet<Reference>)) -> Vec<CacheCell> {
        let CacheEntries { by_reference, from_bytes, pinned, idle } = &mut *self.entries();
        let mut marker = Marker { by_reference, unused: HashSet::new(), used_files: pinned.iter().cloned().collect() };
        let mut held = from_bytes.clone();
        for (key, cell) in &*by_reference {
            let shared = prototype_in(cell);
            let is_held = Arc::strong_count(cell) > 1 || shared.as_ref().is_none_or(|shared| shared.strong_count() > 1);
            if is_held || (key.swaps.is_empty() && pinned.contains(&key.scene)) {
                held.extend(shared);
            } else {
                marker.unused.insert(key.clone());
            }
        }
        marker.mark(held);

        let mut unnamed: HashSet<Reference> = marker.unused.iter().map(|key| key.scene.clone()).collect();
        drop_named(&mut unnamed);
        marker.spare(|key| !unnamed.contains(&key.scene));
        let was_idle = std::mem::replace(idle, marker.unused.clone());
        marker.spare(|key| is_patient && !was_idle.contains(key));

        let Marker { unused, used_files, .. } = marker;
        let freed = unused.iter().filter_map(|key| by_reference.remove(key)).collect();
        idle.retain(|key| by_reference.contains_key(key));
        from_bytes.retain(|shared| shared.strong_count() > 0);
        self.context.library.keep_only(&used_files);
        freed
    }
}

/// `None` while the scene is being prepared, and if that failed.
fn prototype_in(cell: &CacheCell) -> Option<Weak<SharedPrototype>> {
    Some(Arc::downgrade(&cell.get()?.as_ref().ok()?.0))
}

/// The marking phase of a sweep.
struct Marker<'a> {
    by_reference: &'a HashMap<CacheKey, CacheCell>,
    unused: HashSet<CacheKey>,
    /// The files that the library must keep.
    used_files: Vec<Reference>,
}

impl Marker<'_> {
    /// Marks some prototypes as used, with all that they need.
    fn mark(&mut self, mut used: Vec<Weak<SharedPrototype>>) {
        while let Some(shared) = used.pop() {
            let Some(prepared) = shared.upgrade().map(|shared| Prototype(shared).latest()) else { continue };
            for key in prepared.dependencies.scenes.iter().map(CacheKey::whole) {
                if self.unused.remove(&key) {
                    used.extend(prototype_in(&self.by_reference[&key]));
                }
            }
            if prepared.scene.is_project_file() && prepared.scene.swaps().len() == 0 {
                self.used_files.push(prepared.scene.reference().clone());
            } else {
                self.used_files.extend(prepared.scene.files().map(|(file, _)| file.clone()));
            }
        }
    }

    /// Marks those of the unused prototypes that `is_spared` picks.
    fn spare(&mut self, is_spared: impl FnMut(&CacheKey) -> bool) {
        let spared =
            self.unused.extract_if(is_spared).filter_map(|key| prototype_in(&self.by_reference[&key])).collect();
        self.mark(spared);
    }
}
