//! The way from the project to Bevy's asset server, or to a host that loads assets itself.

mod handles;
mod host;
mod reader;

use std::any::TypeId;

use bevy_ecs::prelude::*;
pub(crate) use handles::{Handles, Loading, asset_path, file_of, reference_of};
use hashbrown::HashSet;
pub(crate) use host::HostHandle;
pub use host::{AssetOrder, HostAssets};
pub(crate) use reader::AssetRoots;

/// The Rust types that may be data assets.
#[derive(Resource, Default)]
pub(crate) struct DataAssetTypes(pub HashSet<TypeId>);
