//! How the world holds the values of each definition in the schema.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*, relationship::RelationshipAccessor};
use bevy_reflect::Reflect;
use maquette_core::schema::{self, DefinitionRef};

use super::NativeRef;
use crate::{
    raw::{DeclaredId, HostComponent, HostType, NativeComponent},
    references::ReflectComputedReferences,
    relation::ReflectRelation,
};

/// How the world holds a definition's values.
pub(crate) enum Binding {
    /// A Rust component or resource.
    Native(NativeBinding),
    /// A declared component or resource.
    Declared(DeclaredId),
    /// A component or a resource in a host language's layout.
    Hosted(HostComponent),
    /// A Rust relation, with the component that holds its pairs.
    NativeRelation(NativeRef, ReflectRelation, ComponentId),
    /// A declared or a host's relation, with the component that holds the pairs of all those.
    DeclaredRelation(ComponentId),
    /// A Rust type of data asset.
    Asset(NativeRef, TypeId),
    /// A Rust type that files cannot hold, or a declared type of data asset.
    Unsupported,
}

impl Binding {
    /// The Rust type behind it, if there is one that files can spell.
    pub fn native(&self) -> Option<NativeRef> {
        match self {
            Self::Native(NativeBinding { native, .. }) | Self::NativeRelation(native, ..) | Self::Asset(native, _) => {
                Some(*native)
            }
            _ => None,
        }
    }

    /// The component, for a definition that is a component or a resource.
    #[inline]
    pub fn component_id(&self) -> Option<ComponentId> {
        match self {
            Self::Native(binding) => Some(binding.component.id()),
            Self::Declared(declared) => Some(declared.id()),
            Self::Hosted(component) => Some(component.id()),
            _ => None,
        }
    }
}

/// A Rust component or resource.
pub(crate) struct NativeBinding {
    pub component: NativeComponent,
    pub native: NativeRef,
    /// Bevy has this only once it knows both sides, and the target's side need not be reflected.
    pub relationship: Option<RelationshipAccessor>,
    /// Whether it is the source's side of a relationship, or cannot be told from one.
    pub is_relationship: bool,
    /// How many components it requires. Those that require more go first in a bundle, so that their values win.
    pub required_count: usize,
    /// The components that a plugin has made it require at run time, whose values only the world itself can tell.
    pub required_at_run_time: Vec<DefinitionRef>,
    /// Whether a change must insert it again, because it is immutable or has hooks that must see the change.
    pub is_reinserted: bool,
    pub computed: Option<ReflectComputedReferences>,
}

impl NativeBinding {
    /// The references that a value computes from its fields.
    pub fn computed_references(&self, value: &dyn Reflect) -> Vec<(String, schema::Usage)> {
        let Some(value) = self.computed.as_ref().and_then(|computed| computed.get(value)) else { return Vec::new() };
        value.references().into_iter().map(|(asset, usage)| (asset, usage.into())).collect()
    }
}

/// The types that a host language has added, in order. A relation has no component of its own.
#[derive(Resource, Default)]
pub(crate) struct HostTypes(pub Vec<(Arc<dyn HostType>, Option<HostComponent>)>);
