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
    prototype::{Dependencies, Prepared, Prototype, PrototypeCache},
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
    let in_argument = |report| arguments::in_argument(&parameter.name, report);
    let value = argument.pack(context, ty, &mut |address| scene.find(Scene::ROOT, address).map(stand_in));
    let given = Given { row: Scene::ROOT, name, ty, value: value.map_err(in_argument)?, is_authored: false };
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
            edits.instantiating.push((row, component));
        }
        edits.names_assets |= schema[target.ty()].contains.assets;
        edits.argument_values.push(ArgumentValue { row, component, whole: Data::new(&whole) });
    }
    edits.placed.get_or_insert_default().remember(given);
    Ok(())
}

/// What the arguments of one placement name, beyond what its scene does.
pub(crate) struct ArgumentAssets {
    pub dependencies: Dependencies,
    /// The scenes to prepare, to share or to instantiate, with those that they need in turn.
    pub scenes: Vec<Prototype>,
}

/// Prepares the scenes that the arguments name, and starts to load their assets.
#[cold]
pub(super) fn load_assets(
    world: &World,
    prepared: &Prepared,
    values: &[ArgumentValue],
) -> Result<ArgumentAssets, Report> {
    let cache = PrototypeCache::require(world)?;
    let Prepared { scene, context, .. } = prepared;
    let components = values.iter().map(|value| (value.row, value.component, value.whole.bytes()));
    let dependencies = Dependencies::of_components(context, scene, components)?;
    let mut scenes = cache.prepare_dependencies(&dependencies)?;
    for ArgumentValue { row, component, whole } in values {
        let authored = field_instances::authored(scene, *row, *component);
        let added = field_instances::prepare(cache, *component, whole.bytes(), &authored)?;
        scenes.extend(added.into_iter().map(|(_, prototype)| prototype));
    }
    Ok(ArgumentAssets { dependencies, scenes })
}
