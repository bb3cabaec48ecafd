//! The assets and scenes that must be there before an instance is ready.

use std::sync::atomic::{AtomicBool, Ordering};

use bevy_asset::UntypedHandle;
use bevy_ecs::entity::Entity;
use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Code, DATA_EXTENSION, Diagnostic, Reference, Report, Row, Scene,
    internal::{Origin, Problems, format::is_fileless_asset},
    schema::{DefinitionRef, Role, Usage},
    value::{self, Inline, Leaf},
};

use crate::{
    assets::{self, Handles, HostHandle, Loading},
    context::SceneContext,
    types::{Binding, Decoder},
};

/// The first field that asked for an asset, to point at if it does not load.
#[derive(Clone)]
pub(super) struct AskedBy {
    pub origin: Origin,
    pub entity: String,
    pub component: Option<String>,
    pub field: String,
}

struct AssetDependency {
    asset: Reference,
    asked_by: AskedBy,
    /// Keeps the asset loaded between instances.
    handle: AnyHandle,
}

enum AnyHandle {
    Bevy(UntypedHandle),
    Host(HostHandle),
}

#[derive(Default)]
pub(crate) struct Dependencies {
    /// The scenes that must be prepared, the shared ones included.
    pub scenes: Vec<Reference>,
    pub shared: Vec<Reference>,
    assets: Vec<AssetDependency>,
    /// Whether these assets, and those of the scenes, have been seen loaded.
    are_loaded: AtomicBool,
}

/// Collects dependencies, each once.
#[derive(Default)]
pub(super) struct DependencyList {
    seen: HashSet<(Reference, Usage)>,
    all: Vec<(Reference, Usage, AskedBy)>,
}

impl DependencyList {
    pub fn add(&mut self, asset: Reference, usage: Usage, asked_by: impl FnOnce() -> AskedBy) {
        if !matches!(usage, Usage::Lazy | Usage::Instantiate)
            && !is_fileless_asset(asset.as_str())
            && self.seen.insert((asset.clone(), usage))
        {
            self.all.push((asset, usage, asked_by()));
        }
    }

    /// A data asset may ask for scenes to be prepared, also by way of another data asset.
    fn add_scenes_of_data_assets(&mut self, context: &SceneContext) {
        let schema = &*context.types.schema;
        if !schema.definitions().any(|(_, it)| it.role == Role::Asset && schema[it.ty].contains.scenes) {
            return;
        }
        let mut open: Vec<_> = self.all.iter().map(|(asset, _, asked_by)| (asset.clone(), asked_by.clone())).collect();
        let mut seen = HashSet::new();
        while let Some((asset, asked_by)) = open.pop() {
            let Some((of, packed)) = seen.insert(asset.clone()).then(|| data_asset(context, &asset)).flatten() else {
                continue;
            };
            value::visit(schema, schema[of].ty, &packed, |leaf, _| match leaf {
                Leaf::Asset(scene, _, usage @ (Usage::Prepare | Usage::Shared)) => {
                    self.add(Reference::from_canonical(scene), usage, || asked_by.clone());
                }
                Leaf::Asset(inner, _, Usage::Load) => open.push((Reference::from_canonical(inner), asked_by.clone())),
                _ => {}
            });
        }
    }

    /// Starts to load the assets. `typed` are the handles that Rust values hold already. Other assets are loaded as
    /// whatever their files are.
    pub fn load(mut self, typed: Vec<UntypedHandle>, context: &SceneContext) -> Dependencies {
        self.add_scenes_of_data_assets(context);
        let project = context.library.project();
        let mut typed_by_reference = HashMap::<String, HashSet<UntypedHandle>>::new();
        for handle in typed {
            let reference = assets::reference_of(Some(project), &handle);
            typed_by_reference.entry(reference.unwrap_or_default()).or_default().insert(handle);
        }
        let mut dependencies = Dependencies::default();
        for (asset, usage, asked_by) in self.all {
            let mut keep = |handle| {
                dependencies.assets.push(AssetDependency { asset: asset.clone(), asked_by: asked_by.clone(), handle });
            };
            if usage.needs_scene() {
                if usage == Usage::Shared {
                    dependencies.shared.push(asset.clone());
                }
                dependencies.scenes.push(asset);
            } else if let Some(host) = &context.handles.host {
                if Inline::parse(asset.as_str()).is_none() && !asset.is_scene_only() {
                    keep(AnyHandle::Host(host.load(project, &asset)));
                }
            } else if let Some(handles) = typed_by_reference.remove(asset.as_str()) {
                for handle in handles {
                    keep(AnyHandle::Bevy(handle));
                }
            } else if let Some(handle) = load_any(context, &asset) {
                keep(AnyHandle::Bevy(handle));
            }
        }
        dependencies.are_loaded = (dependencies.assets.is_empty() && dependencies.scenes.is_empty()).into();
        dependencies
    }
}

/// The type and the value of a data asset. `None` for any other asset, and for one that is faulty, which loading it reports.
fn data_asset(context: &SceneContext, asset: &Reference) -> Option<(DefinitionRef, Vec<u8>)> {
    let schema = &*context.types.schema;
    if let Some(inline) = Inline::parse(asset.as_str()) {
        let of = schema.find(inline.of)?;
        return Some((of, inline.packed(schema, schema[of].ty)?));
    }
    let project = context.library.project();
    let path = project.path_of(asset).ok().filter(|_| asset.as_str().ends_with(DATA_EXTENSION))?;
    context.library.data_asset(Some(asset), &project.read(&path).ok()?).ok()
}

/// Loads an asset that no `Handle` field gives a type to. `None` if the app cannot load such assets.
fn load_any(context: &SceneContext, asset: &Reference) -> Option<UntypedHandle> {
    let definition = match Inline::parse(asset.as_str()) {
        Some(inline) => context.types.schema.find(inline.of)?,
        None if asset.as_str().ends_with(DATA_EXTENSION) => data_asset(context, asset)?.0,
        None if asset.is_scene_only() => return None,
        None => return context.handles.load_untyped(asset),
    };
    let Binding::Asset(_, type_id) = context.types.binding(definition) else { return None };
    context.handles.load(*type_id, asset.as_str()).ok()
}

impl Dependencies {
    /// Starts to load what some whole components name, which code gives to entities of `scene`.
    pub fn of_components<'a>(
        context: &SceneContext,
        scene: &Scene,
        components: impl Iterator<Item = (Row, DefinitionRef, &'a [u8])>,
    ) -> Result<Self, Report> {
        let types = &context.types;
        let mut list = DependencyList::default();
        let mut typed = Vec::new();
        for (row, component, whole) in components {
            let definition = &types.schema[component];
            value::visit(&types.schema, definition.ty, whole, |leaf, field| {
                if let Leaf::Asset(asset, _, usage) = leaf {
                    list.add(Reference::from_canonical(asset), usage, || AskedBy {
                        origin: Origin::default(),
                        entity: scene.address(row),
                        component: Some(definition.name.clone()),
                        field: field.to_string(),
                    });
                }
            });
            if let Some(native) = types.binding(component).native() {
                let unlinked = &mut |_| Entity::PLACEHOLDER;
                let mut decoder = Decoder::new(&types.natives, &context.handles, unlinked, whole);
                decoder.value(native).map_err(|diagnostic| *diagnostic)?;
                typed.append(&mut decoder.loading);
            }
        }
        Ok(list.load(typed, context))
    }

    /// Whether any of the assets is a part of this model.
    pub fn has_part_of(&self, model: &Reference) -> bool {
        self.assets.iter().any(|it| it.asset.part().is_some() && it.asset.with_part(None) == *model)
    }

    #[inline]
    pub fn are_loaded(&self) -> bool {
        self.are_loaded.load(Ordering::Relaxed)
    }

    pub fn mark_loaded(&self) {
        self.are_loaded.store(true, Ordering::Relaxed);
    }

    pub fn asset_count(&self) -> usize {
        self.assets.len()
    }

    /// How many of the assets have loaded. Those that failed go into `problems`.
    pub fn loaded_count(&self, handles: &Handles, problems: &mut Problems) -> usize {
        let mut loaded = 0;
        for AssetDependency { asset, asked_by, handle } in &self.assets {
            let state = match handle {
                AnyHandle::Bevy(handle) => handles.state(handle),
                AnyHandle::Host(handle) => handle.state(),
            };
            match state {
                Loading::Done => loaded += 1,
                Loading::Underway => {}
                Loading::Failed(error) => {
                    let name = Inline::parse(asset.as_str()).map_or(asset.as_str(), |inline| inline.of);
                    let mut failed = Diagnostic::error(Code::InvalidAsset, format!("`{name}` could not be loaded"))
                        .caused_by(&*error)
                        .at_entity(&asked_by.entity)
                        .at_field(&asked_by.field)
                        .hint("export the file again, or enable a loader for its format");
                    failed.component.clone_from(&asked_by.component);
                    problems.push(asked_by.origin, failed);
                }
            }
        }
        loaded
    }

    /// Asks again for the assets that failed, whose files may have been mended.
    pub fn retry(&self, handles: &Handles) {
        for dependency in &self.assets {
            match &dependency.handle {
                AnyHandle::Bevy(handle) => handles.retry(&dependency.asset, handle),
                AnyHandle::Host(handle) => handle.retry(),
            }
        }
    }
}
