//! The way from the project to Bevy's asset server, or to a host that loads assets itself.

mod handles;
mod host;
mod made;
mod reader;

pub(crate) use handles::{Handles, Loading, asset_path, file_of, reference_at, reference_of};
pub(crate) use host::HostHandle;
pub use host::{AssetOrder, HostAssets};
pub(crate) use made::{AssetCodec, AssetTypes, MadeAssets, Naming};
pub(crate) use reader::AssetRoots;
