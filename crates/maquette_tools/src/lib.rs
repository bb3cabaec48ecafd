//! Changes a Maquette project without loss. It needs no ECS.

mod entry;
mod keys;
mod mentions;
mod sheet;
mod values;

pub use keys::KeyMaker;
pub use sheet::Sheet;
pub use values::{field_of, patch_for};
