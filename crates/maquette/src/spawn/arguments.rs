//! Checks a placement's arguments, and works out the components that they change.

use std::borrow::Cow;

use bevy_ecs::prelude::*;
use maquette_core::{
    Report, Row, Scene,
    schema::{DefinitionRef, TypeRef},
    value::{self, Leaf, Packed},
};

use super::{check::Edits, field_instances};
use crate::{
    arguments::{self, Argument, Given},
    context::SceneContext,
    prototype::{Prepared, PrototypeCache},
    raw::Data,
};

/// A component of one entity, with arguments in it.
pub(crate) struct ArgumentValue {
    pub row: Row,
    pub component: DefinitionRef,
    /// Whole and packed. Its entity fields hold live entities, or [stand-ins](stand_in).
    pub whole: Data,
}

/// What an entity field holds for a row of the instance, whose entities do not exist yet. No live entity gets so many
/// generations.
fn stand_in(row: Row) -> Entity {
    Entity::from_bits(u64::from(u32::MAX) << 32 | u64::from(row + 1))
}

/// Puts an instance's entities in the place of their stand-ins.
#[inline]
pub(super) fn link(context: &SceneContext, ty: TypeRef, value: &mut Data, entities: &[Entity]) {
    if context.types.schema[ty].contains.entities {
        value::visit(&context.types.schema, ty, value.clone().bytes(), |leaf, _| {
            if let Leaf::Entity { at, word, .. } = leaf
                && word >> 32 == u64::from(u32::MAX)
                && let Some(entity) = entities.get((word as u32).wrapping_sub(1) as usize)
            {
                value.set_entity(at, *entity);
            }
        });
    }
}

pub(super) fn check_argument(
    world: &World,
    prepared: &Prepared,
    (name, argument): (Cow<'static, str>, Argument),
    edits: &mut Edits,
) -> Result<(), Report> {
    let Prepared { scene, context, .. } = prepared;
    let schema = &*context.types.schema;
    let parameter = scene.parameter(&name)?;
    let mut targets = arguments::targets(scene, Scene::ROOT, parameter).peekable();
    let ty = targets.peek().ok_or_else(|| arguments::sets_nothing(&name))?.1.ty();
    let name = if name == parameter.name { name } else { parameter.name.clone().into() };
    let in_argument = |report: Report| {
        let mut named = Report::default();
        for mut diagnostic in report.diagnostics().iter().cloned() {
            diagnostic.message = format!("in the argument `{}`, {}", parameter.name, diagnostic.message);
            named.push(diagnostic);
        }
        named
    };
    let value = argument.pack(context, ty, &mut |address| scene.find(Scene::ROOT, address).map(stand_in));
    let given = Given { row: Scene::ROOT, name, ty, value: value.map_err(in_argument)? };
    let mut brings_instances = false;
    for (row, target) in targets {
        let component = target.component;
        let known = edits.argument_values.iter().position(|it| (it.row, it.component) == (row, component));
        let mut whole = match known {
            Some(index) => Packed::from_bytes(edits.argument_values.swap_remove(index).whole.bytes()),
            None => arguments::authored(scene, row, component, stand_in),
        };
        given
            .apply(context, target, &mut whole)
            .and_then(|()| context.check_whole(component, &whole))
            .map_err(in_argument)?;
        if schema[target.ty()].contains.instances {
            brings_instances = true;
            field_instances::prepare(PrototypeCache::require(world)?, component, &whole)?;
        }
        edits.argument_values.push(ArgumentValue { row, component, whole: Data::new(&whole) });
    }
    let placed = edits.placed.get_or_insert_default();
    if brings_instances {
        edits.brings_instances = true;
    } else {
        placed.remember(given);
    }
    Ok(())
}

#[cold]
pub(super) fn follow_instances(world: &mut World, prepared: &Prepared, edits: &Edits, entities: &[Entity]) {
    let schema = &*prepared.context.types.schema;
    for ArgumentValue { row, component, whole } in &edits.argument_values {
        match PrototypeCache::require(world)
            .and_then(|cache| field_instances::prepare(cache, *component, whole.bytes()))
        {
            Ok(scenes) => {
                let old = arguments::authored(&prepared.scene, *row, *component, stand_in);
                field_instances::follow(world, schema, (entities[*row as usize], *component), Some(&old), scenes);
            }
            // They were prepared when the placement was checked, but may have been freed and broken since.
            Err(report) => log::error!("{report}"),
        }
    }
}
