//! Saves and restores the assets that code has made or changed.

use std::collections::BTreeMap;

use bevy_asset::{Asset, AssetEvent, AssetServer, UntypedAssetId, UntypedHandle};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use hashbrown::HashMap;
use maquette_core::{
    Code, Diagnostic, Report, Scene,
    internal::format::is_fileless_asset,
    schema::DefinitionRef,
    value::{self, Inline, Packed},
};

use super::SavedAsset;
use crate::{
    assets::{self, AssetCodec, AssetTypes},
    context::SceneContext,
    prototype::PrototypeCache,
    types::{Decoder, Fidelity, Live, NativeRef},
};

/// The data assets that have been loaded, as their files have them.
#[derive(Resource, Default)]
pub(crate) struct Originals {
    by_asset: HashMap<UntypedAssetId, Box<dyn Reflect>>,
    /// The changes of the save that was last loaded, which keep their assets loaded.
    restored: Vec<PreparedAsset>,
}

/// Notes each asset of one type as it has loaded, before the game can change it.
pub(crate) fn note_originals<A: Asset>(mut events: MessageReader<AssetEvent<A>>, mut commands: Commands) {
    for event in events.read() {
        match *event {
            AssetEvent::LoadedWithDependencies { id } => {
                commands.queue(move |world: &mut World| note(world, id.untyped()))
            }
            AssetEvent::Removed { id } => commands.queue(move |world: &mut World| {
                world.resource_mut::<Originals>().by_asset.remove(&id.untyped());
            }),
            _ => {}
        }
    }
}

fn note(world: &mut World, id: UntypedAssetId) {
    let Some(original) = world.resource::<AssetTypes>().codecs.get(&id.type_id()).and_then(|it| (it.read)(world, id))
    else {
        return;
    };
    let mut originals = world.resource_mut::<Originals>();
    originals.by_asset.insert(id, original);
    if let Some(waiting) = originals.restored.iter_mut().find(|it| it.is_waiting && it.handle.id() == id) {
        waiting.is_waiting = false;
        let waiting = waiting.clone();
        if let Some(cache) = PrototypeCache::get(world).cloned() {
            waiting.write(world, &cache.context);
        }
    }
}

/// The codec of a type of asset, with the definition and the Rust type of what it stores.
fn stored_type(context: &SceneContext, asset: std::any::TypeId) -> Option<(&AssetCodec, DefinitionRef, NativeRef)> {
    let codec = context.handles.made.types.codecs.get(&asset)?;
    let definition = context.types.schema.find(codec.stored_path)?;
    Some((codec, definition, context.types.binding(definition).native()?))
}

/// An asset's content or its changes, copied out of the world.
pub(crate) struct FrozenAsset {
    pub definition: DefinitionRef,
    /// `None` if it could not be read.
    pub value: Option<Packed<Live>>,
    pub fidelity: Fidelity,
}

/// Copies the assets without files that `met` names, and those that they name in turn. With `with_changed`, also what code
/// has changed of the others. They go by what an asset field holds for them.
pub(crate) fn freeze(
    world: &World,
    context: &SceneContext,
    mut met: Vec<(String, UntypedHandle)>,
    with_changed: bool,
) -> BTreeMap<String, FrozenAsset> {
    let mut frozen = if with_changed { changed(world, context, &mut met) } else { BTreeMap::new() };
    while let Some((name, handle)) = met.pop() {
        if !frozen.contains_key(&name)
            && let Some((codec, definition, native)) = stored_type(context, handle.type_id())
        {
            let mut packed = Packed::default();
            let fidelity = (codec.read)(world, handle.id()).and_then(|stored| {
                context.types.append(native, &*stored, Some((&context.handles.made, &mut met)), packed.refill())
            });
            let value = fidelity.map(|_| packed);
            frozen.insert(name, FrozenAsset { definition, value, fidelity: fidelity.unwrap_or(Fidelity::Exact) });
        }
    }
    frozen
}

fn changed(
    world: &World,
    context: &SceneContext,
    met: &mut Vec<(String, UntypedHandle)>,
) -> BTreeMap<String, FrozenAsset> {
    let mut changed = BTreeMap::new();
    let (Some(originals), Some(server)) = (world.get_resource::<Originals>(), world.get_resource::<AssetServer>())
    else {
        return changed;
    };
    let types = &context.types;
    let name_of = |id| assets::reference_at(Some(context.library.project()), &server.get_path(id)?);
    let [mut old, mut new] = [Packed::<Live>::default(), Packed::default()];
    for (&id, original) in &originals.by_asset {
        let Some((codec, definition, native)) = stored_type(context, id.type_id()) else { continue };
        let Some(live) = (codec.read)(world, id) else { continue };
        // What came from a file in a form that saves cannot spell is loaded from that file again.
        if types.encode(native, &**original, &mut old).is_none() {
            continue;
        }
        let mut patch = Packed::default();
        let frozen = match types.append(native, &*live, Some((&context.handles.made, met)), new.refill()) {
            None => FrozenAsset { definition, value: None, fidelity: Fidelity::Exact },
            Some(fidelity) if patch.set_to_diff(&types.schema, types.schema[definition].ty, &old, &new) => {
                FrozenAsset { definition, value: Some(patch), fidelity }
            }
            Some(_) => continue,
        };
        if let Some(name) = name_of(id) {
            changed.insert(name, frozen);
        }
    }
    for waiting in originals.restored.iter().filter(|it| it.is_waiting) {
        if let Some(name) = name_of(waiting.handle.id()) {
            let value = Some(Packed::from_bytes(&*waiting.patch));
            changed.insert(name, FrozenAsset { definition: waiting.definition, value, fidelity: Fidelity::Exact });
        }
    }
    changed
}

/// One of a save's assets, checked and on its way into the world.
#[derive(Clone)]
pub(crate) struct PreparedAsset {
    handle: UntypedHandle,
    definition: DefinitionRef,
    /// For an asset with no file, all of it.
    patch: Vec<u8>,
    has_file: bool,
    /// Whether its file has yet to load.
    is_waiting: bool,
}

impl PreparedAsset {
    /// `None`, with a warning, if it no longer fits the game.
    pub fn of(context: &SceneContext, save: &Scene, saved: &SavedAsset, report: &mut Report) -> Option<Self> {
        let prepared = present_name(save, saved).and_then(|asset| Self::try_of(context, &asset, saved, report));
        if prepared.is_none() {
            let name = Inline::parse(&saved.asset).map_or(&*saved.asset, |_| "an inline asset");
            let lost =
                Diagnostic::warning(Code::InvalidAsset, format!("the saved `{}` of {name} no longer fits", saved.of));
            report.push(lost.with_consequence("it is skipped").hint("keep its file, and its type or a `Was` for that"));
        }
        prepared
    }

    fn try_of(context: &SceneContext, name: &str, saved: &SavedAsset, report: &mut Report) -> Option<Self> {
        let schema = &*context.types.schema;
        let definition = schema.find(&saved.of)?;
        let codecs = &context.handles.made.types.codecs;
        let (&asset, _) = codecs.iter().find(|(_, codec)| schema.find(codec.stored_path) == Some(definition))?;
        let has_file = !is_fileless_asset(name);
        let handle = if has_file && Inline::parse(name).is_none() {
            context.handles.load(asset, context.library.project().resolve(name, None).ok()?.as_str())
        } else {
            context.handles.load(asset, name)
        };
        let ty = schema[definition].ty;
        let mut patch = context.library.encode_saved(ty, &saved.value, report)?;
        if !has_file {
            let written = std::mem::take(&mut patch);
            value::complete(schema, ty, schema[ty].default_value(), &written, &mut patch);
            let mut is_whole = true;
            value::visit(schema, ty, &patch, |leaf, _| is_whole &= !matches!(leaf, value::Leaf::Gap));
            if !is_whole {
                return None;
            }
        }
        Some(Self { handle: handle.ok()?, definition, patch, has_file, is_waiting: false })
    }

    fn write(&self, world: &mut World, context: &SceneContext) {
        let id = self.handle.id();
        let Some((codec, _, native)) = stored_type(context, id.type_id()) else { return };
        let unlinked = &mut |_| Entity::PLACEHOLDER;
        let mut decoder = Decoder::new(&context.types.natives, &context.handles, unlinked, &self.patch);
        let stored = match (codec.read)(world, id).filter(|_| self.has_file) {
            Some(mut stored) => decoder.assign(native, stored.as_partial_reflect_mut()).map(|()| stored),
            None if self.has_file => return,
            None => decoder.value(native),
        };
        match stored.map(|stored| (codec.write)(world, id, stored)) {
            Ok(Some(())) => {}
            Ok(None) => log::error!("a saved `{}` makes no asset", codec.stored_path),
            Err(diagnostic) => log::error!("{}", Report::from(*diagnostic)),
        }
    }
}

/// What an asset field holds for a saved asset today. `None` if an update has replaced an inline asset with no one other.
fn present_name(save: &Scene, saved: &SavedAsset) -> Option<String> {
    let schema = save.schema();
    let holder =
        saved.holder.as_ref().and_then(|(address, of)| Some((save.find(Scene::ROOT, address)?, schema.find(of)?)));
    let Some((row, component)) = holder else { return Some(saved.asset.clone()) };
    let mut held = Vec::new();
    value::visit(schema, schema[component].ty, &save.whole(row, component)?, |leaf, _| {
        if let value::Leaf::Asset(asset, ..) = leaf
            && Inline::parse(asset).is_some_and(|inline| schema.find(inline.of) == schema.find(&saved.of))
        {
            held.push(asset.to_owned());
        }
    });
    if held.contains(&saved.asset) { Some(saved.asset.clone()) } else { held.pop().filter(|_| held.is_empty()) }
}

/// Takes back what code has changed of the loaded data assets.
pub(crate) fn reset(world: &mut World, context: &SceneContext) {
    world.resource_scope(|world, mut originals: Mut<Originals>| {
        originals.restored.clear();
        let [mut old, mut new] = [Packed::default(), Packed::default()];
        for (&id, original) in &mut originals.by_asset {
            if let Some((codec, _, native)) = stored_type(context, id.type_id())
                && let Some(live) = (codec.read)(world, id)
            {
                let fidelities = [(&**original, &mut old), (&*live, &mut new)]
                    .map(|(it, out)| context.types.encode(native, it, out));
                if old != new || fidelities[0] != fidelities[1] {
                    if (codec.write)(world, id, std::mem::replace(original, live)).is_none() {
                        log::error!("a changed `{}` could not be made as its file has it again", codec.stored_path);
                    }
                    // Reading it back is the one way to copy it that every type has.
                    if let Some(copy) = (codec.read)(world, id) {
                        *original = copy;
                    }
                }
            }
        }
    });
}

/// Puts a save's assets into the world. The changes to one that is still loading follow when it has loaded.
pub(crate) fn restore(world: &mut World, context: &SceneContext, assets: &[PreparedAsset]) {
    for asset in assets {
        let mut originals = world.resource_mut::<Originals>();
        let is_waiting = asset.has_file && !originals.by_asset.contains_key(&asset.handle.id());
        if asset.has_file {
            originals.restored.push(PreparedAsset { is_waiting, ..asset.clone() });
        }
        if !is_waiting {
            asset.write(world, context);
        }
    }
}
