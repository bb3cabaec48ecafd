//! For bindings to other languages: components that the host lays out itself, their hooks, and assets that it loads.
//! A Rust game needs none of this.

mod assets;

use std::{path::Path, sync::Arc};

pub(crate) use assets::Claim;
pub use assets::{AssetOrder, HostAssets};
use bevy_ecs::{component::ComponentId, prelude::*};
use maquette_core::{
    Code, Diagnostic, Report,
    schema::{Provider, Role, Schema},
};
use serde_json::Value;

use crate::{fields::Field, raw::HostComponent, store::Store, types::Gathered};
pub use crate::{
    lifecycle::{Call, Effects, Hooks, add_hooks},
    raw::HostType,
};

/// The types that the host has added, in order. A relation's pairs are no component of its own.
#[derive(Resource, Default)]
pub(crate) struct HostTypes(pub Vec<(Arc<dyn HostType>, Option<HostComponent>)>);

/// Lets files use a type of the host's. It gives the component that holds the values, unless the type is a relation.
pub fn add_type(world: &mut World, ty: Arc<dyn HostType>) -> Result<Option<ComponentId>, Report> {
    if are_types_fixed(world) {
        let late = Diagnostic::error(Code::InvalidCall, "the types of this world are fixed already");
        return Err(late.hint("declare all types before the first scene is used").into());
    }
    let component = (ty.role() != Role::Relation).then(|| HostComponent::register(world, ty.clone()));
    let id = component.as_ref().map(HostComponent::id);
    world.get_resource_or_init::<HostTypes>().0.push((ty, component));
    Ok(id)
}

/// Whether it is too late to add a type.
pub fn are_types_fixed(world: &World) -> bool {
    Store::peek(world).is_some()
}

/// The world's types. They are fixed from then on.
pub fn schema(world: &mut World) -> Result<Arc<Schema>, Report> {
    Ok(Store::of(world)?.stage.types.schema.clone())
}

/// The component that holds the values of a component or a resource, once the types are fixed.
pub fn component_id(world: &World, name: &str) -> Option<ComponentId> {
    let types = &Store::peek(world)?.stage.types;
    types.binding(types.schema.find(name)?).component_id()
}

/// Like [`WorldFields::field`](crate::WorldFields::field), for a world that is only borrowed. With no entity, the path
/// is a resource's.
pub fn field(world: &World, entity: Option<Entity>, path: &str) -> Result<Value, Report> {
    let stage = &Store::fixed(world)?.stage;
    let field = Field::at(stage, path, if entity.is_some() { Role::Component } else { Role::Resource })?;
    field.read(world, entity.or_else(|| stage.types.resource_entity(world, field.definition)))
}

/// Like [`AppScenes::export_types`](crate::AppScenes::export_types), without the types of Bevy's, which a host has no
/// use for.
pub fn export_types(world: &mut World, path: &Path) -> Result<(), Report> {
    let mut schema = Gathered::code_schema(world)?;
    schema.restrict("", |definition| definition.provider == Provider::Game);
    maquette_core::files::write(path, schema.to_types_file())
}
