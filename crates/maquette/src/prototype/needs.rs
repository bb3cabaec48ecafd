//! The assets and scenes that must be there before an instance is ready.

use std::sync::atomic::{AtomicBool, Ordering};

use bevy_asset::UntypedHandle;
use hashbrown::{HashMap, HashSet};
use maquette_core::{
    AssetKind, Code, Diagnostic, Reference,
    internal::{Origin, Problems},
    schema::Usage,
    value::Inline,
};

use crate::{
    assets::{self, Handles, Loading},
    host::Claim,
    stage::Stage,
};

/// One asset, with the first field that asked for it.
pub(crate) struct Need {
    pub asset: Reference,
    pub usage: Usage,
    pub origin: Origin,
    pub entity: String,
    pub component: Option<String>,
    pub field: String,
}

#[derive(Default)]
pub(crate) struct Needs {
    scenes: Vec<Reference>,
    pub shared: Vec<Reference>,
    /// The handles keep the assets loaded between instances.
    assets: Vec<(Need, Hold)>,
    /// Whether these assets, and those of the scenes, have been seen loaded.
    are_loaded: AtomicBool,
}

enum Hold {
    Bevy(UntypedHandle),
    Host(Claim),
}

/// Collects needs, each once.
#[derive(Default)]
pub(super) struct Wanted {
    seen: HashSet<(Reference, Usage)>,
    all: Vec<Need>,
}

impl Wanted {
    pub fn add(&mut self, asset: Reference, usage: Usage, make: impl FnOnce(Reference) -> Need) {
        if !matches!(usage, Usage::Lazy | Usage::Instantiate) && self.seen.insert((asset.clone(), usage)) {
            self.all.push(make(asset));
        }
    }

    /// `typed` are the handles that native values hold. Other assets are loaded as whatever their files are.
    pub fn into_needs(self, typed: Vec<UntypedHandle>, stage: &Stage) -> Needs {
        let mut by_reference = HashMap::<String, HashSet<UntypedHandle>>::new();
        for handle in typed {
            let reference = assets::reference_of(Some(stage.library.project()), &handle);
            by_reference.entry(reference.unwrap_or_default()).or_default().insert(handle);
        }
        let mut needs = Needs::default();
        for need in self.all {
            if need.usage.needs_scene() {
                needs.scenes.push(need.asset.clone());
                needs.shared.extend((need.usage == Usage::Shared).then(|| need.asset.clone()));
                continue;
            }
            if let Some(host) = &stage.handles.host {
                let is_file =
                    Inline::parse(need.asset.as_str()).is_none() && need.asset.kind() != Some(AssetKind::Scene);
                let claim = is_file.then(|| host.claim(stage.library.project(), &need.asset));
                needs.assets.extend(claim.map(|claim| (need, Hold::Host(claim))));
                continue;
            }
            let untyped = || stage.load_any(&need.asset).into_iter().collect();
            for handle in by_reference.remove(need.asset.as_str()).unwrap_or_else(untyped) {
                let (asset, entity, component) = (need.asset.clone(), need.entity.clone(), need.component.clone());
                needs
                    .assets
                    .push((Need { asset, entity, component, field: need.field.clone(), ..need }, Hold::Bevy(handle)));
            }
        }
        needs.are_loaded = (needs.assets.is_empty() && needs.scenes.is_empty()).into();
        needs
    }
}

impl Needs {
    /// The scenes that must be prepared, the shared ones included.
    pub fn scenes(&self) -> impl Iterator<Item = &Reference> {
        self.scenes.iter()
    }

    /// Whether it holds a part of this model.
    pub fn has_part_of(&self, model: &Reference) -> bool {
        self.assets.iter().any(|(need, _)| need.asset.part().is_some() && need.asset.with_part(None) == *model)
    }

    #[inline]
    pub fn are_loaded(&self) -> bool {
        self.are_loaded.load(Ordering::Relaxed)
    }

    pub fn mark_loaded(&self) {
        self.are_loaded.store(true, Ordering::Relaxed);
    }

    /// How many assets are loaded, and of how many. Those that failed go into `problems`.
    pub fn count(&self, handles: &Handles, problems: &mut Problems) -> (usize, usize) {
        let state = |hold: &Hold| match hold {
            Hold::Bevy(handle) => handles.state(handle),
            Hold::Host(claim) => claim.state(),
        };
        let is_loaded = |(need, hold): &&(Need, Hold)| match state(hold) {
            Loading::Done => true,
            Loading::Underway => false,
            Loading::Failed(error) => {
                let name = Inline::parse(need.asset.as_str()).map_or(need.asset.as_str(), |inline| inline.of);
                let failed = Diagnostic::error(Code::InvalidAsset, format!("`{name}` could not be loaded"));
                let mut failed = failed.caused_by(&*error).at_entity(&need.entity).at_field(&need.field);
                failed.component.clone_from(&need.component);
                problems.push(need.origin, failed.hint("export the file again, or enable a loader for its format"));
                false
            }
        };
        (self.assets.iter().filter(is_loaded).count(), self.assets.len())
    }

    /// Asks again for the assets that failed, whose files may have been mended.
    pub fn retry(&self, handles: &Handles) {
        self.assets.iter().for_each(|(need, hold)| match hold {
            Hold::Bevy(handle) => handles.retry(&need.asset, handle),
            Hold::Host(claim) => claim.retry(),
        });
    }
}
