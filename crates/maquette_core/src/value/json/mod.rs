//! The rules of patching for values as files write them, so that tools can change a file and keep its spellings.
//!
//! A *written* value is spelled as version 2 reads it: [`raise`] and [`lower`] lead from and to version 1. A *whole*
//! value is spelled as [`to_json`](super::to_json) gives it. A test holds [`Layering::merge`] equal to composing.
//! Unknown members are carried along untouched.

mod changed_parts;
mod cut;
mod merge;
mod origins;
mod path;
mod spelling;
mod take;

pub use changed_parts::changed_parts;
pub use merge::patch_between;
pub use origins::Origin;
pub use path::{Found, Step, Within};
use serde_json::Value;
pub use spelling::{lower, raised, respell};

pub use super::raise::{Below, holds_object, raise};
use crate::types::{Schema, TypeRef};

/// Gives what the data asset at a reference writes, in the whole spelling. `None` if it is no asset of that type.
pub(crate) type ReadAsset<'a> = Box<dyn Fn(&str, TypeRef) -> Option<Value> + 'a>;

/// The rules, for the values of one file. [`Library::layering`](crate::Library::layering) makes one.
pub struct Layering<'a> {
    /// The types that the values follow.
    pub schema: &'a Schema,
    pub(crate) read_asset: ReadAsset<'a>,
    pub(crate) copied_assets: std::cell::RefCell<Vec<String>>,
}
