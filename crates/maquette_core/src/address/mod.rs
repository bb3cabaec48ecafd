//! Addresses as text, and the keys that they are made of.
//!
//! An address is keys joined with `/`, one for each instance entered. `.` is the root.
//!
//! ```
//! use maquette_core::address;
//!
//! assert_eq!(address::join("guard", "gun/muzzle"), "guard/gun/muzzle");
//! assert_eq!(address::within("guard", "guard/gun"), Some("gun"));
//! assert_eq!(address::split("guard"), ("guard", "."));
//! ```

mod keys;

#[doc(hidden)]
pub use keys::KeyMaker;

/// The address of `inner`, which counts from `outer`.
pub fn join(outer: &str, inner: &str) -> String {
    match (outer, inner) {
        (".", only) | (only, ".") => only.into(),
        _ => format!("{outer}/{inner}"),
    }
}

/// An address as it counts from `outer`, if it is that entity or lies inside it.
pub fn within<'a>(outer: &str, address: &'a str) -> Option<&'a str> {
    match address.strip_prefix(outer) {
        _ if outer == "." => Some(address),
        Some("") => Some("."),
        rest => rest?.strip_prefix('/'),
    }
}

/// An address's first key, and the rest as it counts from there.
pub fn split(address: &str) -> (&str, &str) {
    address.split_once('/').unwrap_or((address, "."))
}

/// Whether an entity may have this key.
pub fn is_key(text: &str) -> bool {
    !(text.is_empty() || text == "." || text.contains(['/', '@']))
}

/// Whether an address is that of the instance that an `instantiate` field brings.
pub fn is_field_instance(address: &str) -> bool {
    address.rsplit('/').next().is_some_and(|key| key.starts_with('@'))
}
