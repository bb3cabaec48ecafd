//! Which types a game lets its files use.

use bevy_reflect::TypePath;
use maquette_core::schema::Definition;

/// Limits the components, relations and resources that files may use, for content that a game does not trust.
///
/// ```
/// # use {bevy_transform::prelude::*, maquette::prelude::*};
/// let plugin = MaquettePlugin::default().with_filter(TypeFilter::only().with::<Transform>().with_name("Loot"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct TypeFilter {
    allows_only_listed: bool,
    listed: Vec<String>,
}

impl TypeFilter {
    /// Allows only the types that are then listed.
    pub fn only() -> Self {
        Self { allows_only_listed: true, listed: Vec::new() }
    }

    /// Allows all but the types that are then listed.
    pub fn except() -> Self {
        Self::default()
    }

    /// Lists a Rust type.
    pub fn with<T: TypePath>(self) -> Self {
        self.with_name(T::type_path())
    }

    /// Lists a type by its name or path, such as a declared one.
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.listed.push(name.into());
        self
    }

    /// Whether files may use a definition.
    pub fn allows(&self, definition: &Definition) -> bool {
        let is_listed =
            self.listed.iter().any(|name| *name == definition.name || Some(name) == definition.path.as_ref());
        is_listed == self.allows_only_listed
    }
}
