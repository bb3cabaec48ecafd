//! Turns a project into what players get: decoded assets, packs and exports.

mod convert;
mod export;
mod pack;

pub use convert::{AssetData, Channel, Clip, Material, Mesh, Skin, extract_png, load_asset};
pub use export::{ExportOptions, Target, export};
pub use pack::{PackOptions, Packed, pack};
