//! The resources of a capture.

use std::sync::Arc;

use bevy_asset::UntypedHandle;
use bevy_ecs::prelude::*;
use maquette_core::{
    Code, Diagnostic,
    internal::is_engine_type,
    schema::{DefinitionRef, Provider, Role},
};

use super::{Scope, makeup::Makeup};
use crate::{
    context::SceneContext,
    instance::Instance,
    level::{self, LevelState},
    types::Fidelity,
};

type Value = (Vec<u8>, Fidelity);

#[derive(Default)]
pub(super) struct FrozenResources {
    /// Each with its packed value, unless files cannot spell that.
    pub present: Vec<(DefinitionRef, Option<Value>)>,
    /// Those of the game's that the world does not have.
    pub absent: Vec<DefinitionRef>,
}

impl FrozenResources {
    /// A save game has all of the game's resources. Any other capture of a level has those that the level sets.
    pub fn of(
        world: &World,
        context: &SceneContext,
        scope: Scope,
        makeups: &[Arc<Makeup>],
        handles: &mut Vec<(String, UntypedHandle)>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut resources = Self::default();
        if scope.subtree().is_some() {
            return resources;
        }
        let types = &context.types;
        let set_by_level: Vec<DefinitionRef> = match level::current(world).map(|level| Instance::at(world, level)) {
            Some(Some(instance)) => instance.scene().resources().map(|value| value.definition()).collect(),
            Some(None) => world.resource::<LevelState>().saved_resources.clone(),
            None => Vec::new(),
        };
        for (definition, about) in types.schema.definitions() {
            let is_wanted = match scope {
                _ if about.role != Role::Resource || !types.is_saved(definition) => false,
                _ if types.is_state(definition) => scope == Scope::Game,
                _ => scope.is_whole_game() || set_by_level.contains(&definition),
            };
            if !is_wanted || makeups.iter().any(|makeup| makeup.derived.whole.contains(&definition)) {
                continue;
            }
            let holder = types.resource_entity(world, definition);
            if let Some(holder) = holder.filter(|&holder| types.is_on(world.entity(holder), definition)) {
                let mut packed = Vec::new();
                let names = scope.is_save().then_some((&*context.handles.made, &mut *handles));
                let fidelity = types.append_live(world, holder, definition, names, &mut packed);
                resources.present.push((definition, fidelity.map(|fidelity| (packed, fidelity))));
            } else if about.provider != Provider::Engine {
                // The engine's come and go with its plugins, which cannot do without them.
                resources.absent.push(definition);
            }
        }
        if scope == Scope::Game {
            warn_of_unsaved(world, context, warnings);
        }
        resources
    }
}

fn warn_of_unsaved(world: &World, context: &SceneContext, warnings: &mut Vec<Diagnostic>) {
    let types = &context.types;
    let mut found = Vec::new();
    for (id, holder) in world.resource_entities().iter() {
        let Some(info) = world.components().get_info(id).filter(|_| world.entity(holder).contains_id(id)) else {
            continue;
        };
        let path = info.name();
        // Of a state's three resources, only this one tells that the game sets it.
        let is_state = path.starts_with("bevy_state::state::resources::NextState<");
        if (is_state || !is_engine_type(&path))
            && let Some(hint) = types.why_unsaved(id, info)
        {
            let usual =
                "give it `#[derive(Reflect)]` and `#[reflect(Resource)]`, or call `app.annotate::<T>(Transient)`";
            let hint = if is_state || types.definition_of(id).is_some() { hint } else { usual.into() };
            found.push((path.shortname().to_string(), hint));
        }
    }
    found.sort();
    for (name, hint) in found {
        let warning = Diagnostic::warning(Code::Unsaved, format!("the resource `{name}` is not saved"));
        warnings.push(warning.at_component(name).hint(hint));
    }
}
