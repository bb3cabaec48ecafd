//! For bindings to other languages: components that the host lays out itself, their hooks, and assets that it loads.
//! A Rust game needs none of this.

use std::{path::Path, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*};
use maquette_core::{
    Code, Diagnostic, Report,
    schema::{Provider, Role, Schema, to_types_file},
};
use serde_json::Value;

#[cfg(feature = "behaviours")]
pub use crate::behaviour::{Call, Effects, Hooks, add_hooks};
pub use crate::{
    assets::{AssetOrder, HostAssets},
    raw::HostType,
};
use crate::{
    fields::Field,
    prototype::PrototypeCache,
    raw::HostComponent,
    types::{CodeTypes, HostTypes},
    upgrade::{Upgrade, Upgrades},
};

/// Lets files use a type of the host's. It gives the component that holds the values, unless the type is a relation.
pub fn add_type(world: &mut World, ty: Arc<dyn HostType>) -> Result<Option<ComponentId>, Report> {
    refuse_if_fixed(world)?;
    let component = (ty.role() != Role::Relation).then(|| HostComponent::register(world, ty.clone()));
    let id = component.as_ref().map(HostComponent::id);
    world.get_resource_or_init::<HostTypes>().0.push((ty, component));
    Ok(id)
}

/// Like [`AppScenes::set_game_version`](crate::AppScenes::set_game_version).
pub fn set_game_version(world: &mut World, version: u32) -> Result<(), Report> {
    refuse_if_fixed(world)?;
    let mut upgrades = world.resource_mut::<Upgrades>();
    upgrades.version = upgrades.version.max(version);
    Ok(())
}

/// Like [`AppScenes::add_upgrade`](crate::AppScenes::add_upgrade), for a type that goes by its name.
pub fn add_upgrade(
    world: &mut World,
    name: &str,
    version: u32,
    change: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Result<(), Report> {
    refuse_if_fixed(world)?;
    world.resource_mut::<Upgrades>().add(Upgrade { version, of: name.into(), change: Arc::new(change) });
    Ok(())
}

fn refuse_if_fixed(world: &World) -> Result<(), Report> {
    if are_types_fixed(world) {
        let too_late = Diagnostic::error(Code::InvalidCall, "the types of this world are fixed already");
        return Err(too_late.hint("declare all types and upgrades before the first scene is used").into());
    }
    Ok(())
}

/// Whether it is too late to add a type.
pub fn are_types_fixed(world: &World) -> bool {
    PrototypeCache::get(world).is_some()
}

/// The world's types. They are fixed from then on.
pub fn schema(world: &mut World) -> Result<Arc<Schema>, Report> {
    Ok(PrototypeCache::of(world)?.context.types.schema.clone())
}

/// The component that holds the values of a component or a resource, once the types are fixed.
pub fn component_id(world: &World, name: &str) -> Option<ComponentId> {
    let types = &PrototypeCache::get(world)?.context.types;
    types.binding(types.schema.find(name)?).component_id()
}

/// Like [`WorldFields::field`](crate::WorldFields::field), for a world that is only borrowed. With no entity, the path
/// is a resource's.
pub fn field(world: &World, entity: Option<Entity>, path: &str) -> Result<Value, Report> {
    let context = &PrototypeCache::require(world)?.context;
    Field::parse(context, path, if entity.is_some() { Role::Component } else { Role::Resource })?.get(world, entity)
}

/// Like [`AppScenes::export_types`](crate::AppScenes::export_types), without the types of Bevy's, which a host has no
/// use for.
pub fn export_types(world: &mut World, path: &Path) -> Result<(), Report> {
    let (mut schema, _) = CodeTypes::schema(world)?;
    schema.restrict("", |definition| definition.provider == Provider::Game);
    maquette_core::files::write(path, to_types_file(&schema))
}
