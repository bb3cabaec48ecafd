//! Arguments, and swapping the scenes of live instances.

use bevy_ecs::prelude::*;
use maquette::{Argument, IntoArgument, WorldScenes};

use crate::{
    engine::{call_on, using},
    ids::{mq_entity, mq_world},
    pointers::{mq_text, null},
    status::{Outcome, call, mq_status},
};

/// A value for a scene's parameter: `json` if that is not null, else `entity` if that is not none, else `number`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_argument {
    /// The parameter's name.
    pub name: mq_text,
    /// The value as a file would spell it, or null. An address counts from the instance.
    pub json: mq_text,
    /// The value for an entity field, or none.
    pub entity: mq_entity,
    /// The value for a number.
    pub number: f64,
}

impl mq_argument {
    pub(crate) fn value(&self, world: &World) -> Outcome<Argument> {
        Ok(match (self.json.optional_json("json")?, self.entity.alive_or_none(world)?) {
            (Some(json), _) => json.into_argument(),
            (None, Some(entity)) => entity.into_argument(),
            (None, None) => self.number.into_argument(),
        })
    }
}

/// Gives a parameter of a live instance a value. The instance may be a nested one. Saves and hot reload keep it.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_argument(world: mq_world, instance: mq_entity, argument: Option<&mq_argument>) -> mq_status {
    call_on(world, |access| {
        let argument = argument.ok_or_else(|| null("argument"))?;
        let world = access.whole()?;
        Ok(world.set_arg(instance.alive(world)?, argument.name.get("name")?, argument.value(world)?)?)
    })
}

/// Makes a spawned entity an instance of another scene, or with `""` of none. Entities whose addresses both scenes have
/// stay. Saves and hot reload keep the swap.
#[unsafe(no_mangle)]
pub extern "C" fn mq_swap_scene(world: mq_world, entity: mq_entity, scene: mq_text) -> mq_status {
    call(|| {
        using(world, |access| {
            let world = access.whole()?;
            Ok(world.swap_scene(entity.alive(world)?, scene.get("scene")?)?)
        })
    })
}
