//! Assets that have no file: how a save names them, and how it reads and replaces an asset's content.

use std::{
    any::TypeId,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use bevy_asset::{
    Asset, AssetHandleProvider, AssetId, Assets, StrongHandle, UntypedAssetId, UntypedHandle, uuid::Uuid,
};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use hashbrown::HashMap;
use maquette_core::internal::format::{MADE_ASSET, UUID_ASSET};

type Read = dyn Fn(&World, UntypedAssetId) -> Option<Box<dyn Reflect>> + Send + Sync;
type Write = dyn Fn(&mut World, UntypedAssetId, Box<dyn Reflect>) -> Option<()> + Send + Sync;

/// The way between the assets of one type and the reflected values that are saved for them.
#[derive(Clone)]
pub(crate) struct AssetCodec {
    /// The type of those values. For a data asset that is its own.
    pub stored: TypeId,
    pub stored_path: &'static str,
    provider: AssetHandleProvider,
    /// Gives `None` if the asset is not there, or no such value can stand for it.
    pub read: Arc<Read>,
    /// Gives `None` if the value makes no asset.
    pub write: Arc<Write>,
}

/// The types of asset that saves can hold.
#[derive(Resource, Clone, Default)]
pub(crate) struct AssetTypes {
    pub codecs: HashMap<TypeId, AssetCodec>,
    /// Each says whether a plugin hands out the asset with a UUID by itself, so that a handle to it counts as unset.
    pub derived: Vec<fn(Uuid) -> bool>,
}

impl AssetTypes {
    pub fn add<A: Asset, S: Reflect + bevy_reflect::TypePath>(
        world: &mut World,
        to_stored: fn(&A) -> Option<S>,
        from_stored: fn(S) -> Option<A>,
    ) {
        let codec = AssetCodec {
            stored: TypeId::of::<S>(),
            stored_path: S::type_path(),
            provider: world.resource::<Assets<A>>().get_handle_provider(),
            read: Arc::new(move |world, id| {
                Some(Box::new(to_stored(world.resource::<Assets<A>>().get(id.try_typed().ok()?)?)?))
            }),
            write: Arc::new(move |world, id, stored| {
                let asset = from_stored(stored.take().ok()?)?;
                world.resource_mut::<Assets<A>>().insert(id.try_typed().ok()?, asset).ok()
            }),
        };
        world.get_resource_or_init::<Self>().codecs.insert(TypeId::of::<A>(), codec);
    }
}

/// What a handle with no path is called in a save.
pub(crate) enum Naming {
    Named(String),
    /// It is a default, or a plugin provides it again.
    Unset,
    /// Saves cannot hold assets of its type.
    Impossible,
}

/// Gives each asset that code has made a lasting key. So entities that share one asset go on sharing it after a load, also
/// with whatever has held its handle meanwhile.
#[derive(Default)]
pub(crate) struct MadeAssets {
    pub types: AssetTypes,
    keys: Mutex<Keys>,
}

#[derive(Default)]
struct Keys {
    by_asset: HashMap<UntypedAssetId, Uuid>,
    handles: HashMap<Uuid, Weak<StrongHandle>>,
}

impl Keys {
    fn note(&mut self, key: Uuid, handle: &UntypedHandle) {
        if let UntypedHandle::Strong(strong) = handle {
            self.by_asset.insert(handle.id(), key);
            self.handles.insert(key, Arc::downgrade(strong));
        }
    }
}

impl MadeAssets {
    pub fn new(types: AssetTypes) -> Self {
        Self { types, keys: Mutex::default() }
    }

    fn keys(&self) -> MutexGuard<'_, Keys> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn name(&self, handle: &UntypedHandle) -> Naming {
        match handle {
            UntypedHandle::Uuid { uuid, .. } => {
                if *uuid == AssetId::<()>::DEFAULT_UUID || self.types.derived.iter().any(|is_it| is_it(*uuid)) {
                    Naming::Unset
                } else {
                    Naming::Named(format!("{UUID_ASSET}{uuid}"))
                }
            }
            UntypedHandle::Strong(_) if !self.types.codecs.contains_key(&handle.type_id()) => Naming::Impossible,
            UntypedHandle::Strong(_) => {
                let mut keys = self.keys();
                let key = keys.by_asset.get(&handle.id()).copied().unwrap_or_else(Uuid::new_v4);
                keys.note(key, handle);
                Naming::Named(format!("{MADE_ASSET}{key}"))
            }
        }
    }

    /// Undoes [`name`](Self::name). A key that is new gets a handle, whose asset the save then provides.
    pub fn handle(&self, asset: TypeId, name: &str) -> Option<UntypedHandle> {
        if let Some(uuid) = name.strip_prefix(UUID_ASSET) {
            return Some(UntypedHandle::Uuid { type_id: asset, uuid: uuid.parse().ok()? });
        }
        let key = name.strip_prefix(MADE_ASSET)?.parse().ok()?;
        let mut keys = self.keys();
        let known = keys.handles.get(&key).and_then(Weak::upgrade).map(UntypedHandle::Strong);
        if let Some(known) = known {
            return (known.type_id() == asset).then_some(known);
        }
        let handle = self.types.codecs.get(&asset)?.provider.reserve_handle();
        keys.note(key, &handle);
        Some(handle)
    }

    /// Drops the keys of the assets that nothing holds any more.
    pub fn forget_unused(&self) {
        let Keys { by_asset, handles } = &mut *self.keys();
        handles.retain(|_, handle| handle.strong_count() > 0);
        by_asset.retain(|_, key| handles.contains_key(key));
    }
}
