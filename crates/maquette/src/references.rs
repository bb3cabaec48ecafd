//! How a component names a scene or an asset.

use bevy_reflect::{Reflect, reflect_trait, std_traits::ReflectDefault};

use crate::annotations::Usage;

/// A field that names a scene, such as the level behind a door. Give it a [`Usage`].
/// It is empty when unset, and otherwise counts from the asset root.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone, PartialEq, Hash)]
pub struct SceneRef(pub String);

/// A field that names any asset without holding it, for what the game loads itself.
/// It is empty when unset, and otherwise counts from the asset root.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone, PartialEq, Hash)]
pub struct AssetRef(pub String);

/// Lets a component name assets that it works out from its fields. Add `#[reflect(ComputedReferences)]` to the type.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::prelude::*};
/// #[derive(Component, Reflect, Default)]
/// #[reflect(Component, Default, ComputedReferences)]
/// struct Faction(String);
///
/// impl ComputedReferences for Faction {
///     fn references(&self) -> Vec<(String, Usage)> {
///         vec![(format!("banners/{}.png", self.0), Usage::Load)]
///     }
/// }
/// ```
#[reflect_trait]
pub trait ComputedReferences {
    /// References from the asset root, each with any usage but [`Usage::Instantiate`].
    fn references(&self) -> Vec<(String, Usage)>;
}
