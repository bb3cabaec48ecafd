//! What an `mq_type` stands for.

use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};

use crate::{
    ids::mq_entity,
    layout::StructComponent,
    shape::Shape,
    status::{Failure, Outcome, mq_status::*},
};

/// A type that the host has declared, or has found by its name.
pub(crate) struct Declared {
    pub name: Arc<str>,
    /// The type's form in C, or `None` if only the project's files declare it.
    pub shape: Option<Shape>,
    /// The component that holds its values, if it is a component or a resource.
    pub component: Option<ComponentId>,
    /// The way to those values, if they are C structs.
    pub structs: Option<StructComponent>,
    pub is_resource: bool,
}

impl Declared {
    #[inline]
    pub fn component_id(&self) -> Outcome<ComponentId> {
        self.component
            .ok_or_else(|| MQ_INVALID.because(format!("`{}` is no component or resource", self.name), "check its role"))
    }

    /// The way to the type's structs, for a caller that takes them to have `size` bytes.
    #[inline]
    pub fn structs_of_size(&self, size: usize) -> Outcome<&StructComponent> {
        self.component_id()?;
        let Some(structs) = &self.structs else {
            return Err(MQ_INVALID.because(format!("`{}` has no struct", self.name), "declare one, or use JSON"));
        };
        if structs.size() != size {
            let message = format!("`{}` has {} bytes, and not {size}", self.name, structs.size());
            return Err(MQ_WRONG_SIZE.because(message, "pass the `sizeof` of the struct that was declared"));
        }
        Ok(structs)
    }

    /// The entity that has the value. A resource has none until it is set.
    #[inline]
    pub fn holder(&self, world: &World, entity: mq_entity) -> Outcome<Option<Entity>> {
        if self.is_resource {
            Ok(world.resource_entities().get(self.component_id()?))
        } else {
            entity.alive(world).map(Some)
        }
    }

    pub fn absent(&self) -> Failure {
        MQ_ABSENT.because(format!("`{}` is not there", self.name), "set it first")
    }
}
