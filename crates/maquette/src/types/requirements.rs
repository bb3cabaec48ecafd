//! Finds out which values components require of each other.
//!
//! Bevy tells only by inserting. So each component is inserted into a world of its own, with no hooks and no observers,
//! and what came along is read back.

use bevy_ecs::{
    component::ComponentId, lifecycle::ComponentHooks, prelude::Resource, reflect::ReflectComponent,
    resource::IS_RESOURCE, world::World,
};
use bevy_reflect::TypeRegistry;
use hashbrown::HashMap;
use maquette_core::schema::DefinitionRef;

use super::{Binding, reflect::Describer};

/// Each repeats, in another world, a requirement that a plugin has added at run time. Bevy does not tell their values.
#[derive(Resource, Default)]
pub(crate) struct RunTimeRequirements(pub Vec<fn(&mut World)>);

pub(super) fn probe(
    describer: &mut Describer,
    bindings: &mut [Binding],
    components: &[(DefinitionRef, &ReflectComponent)],
    world: &World,
    registry: &TypeRegistry,
) {
    let mut trial = silent_world(components);
    for require in &world.resource::<RunTimeRequirements>().0 {
        require(&mut trial);
    }
    let mut by_id = HashMap::new();
    for &(definition, reflect) in components {
        if let Binding::Native(binding) = &bindings[definition.index()] {
            by_id.insert(binding.component.id(), (definition, binding.native, reflect));
        }
    }
    for &(definition, reflect) in components {
        let Binding::Native(binding) = &mut bindings[definition.index()] else { continue };
        let Some(info) = world.components().get_info(binding.component.id()) else { continue };
        let required: Vec<ComponentId> = info.required_components().iter_ids().collect();
        if required.is_empty() || required.contains(&IS_RESOURCE) {
            continue;
        }
        let mut entity = trial.spawn_empty();
        if let Some(value) = describer.natives.sample(binding.native) {
            reflect.insert(&mut entity, value.as_partial_reflect(), registry);
        }
        for &(other, native, reflect) in required.iter().filter_map(|id| by_id.get(id)) {
            let mut value =
                reflect.reflect(&entity).and_then(|value| describer.encode(native, value.as_partial_reflect()));
            if value.is_none() {
                // What a plugin required at run time is unknown to the trial world. Its type's default stands in.
                binding.required_at_run_time.push(other);
                value = describer.natives.packed_sample(native).map(Into::into);
            }
            if let Some(value) = value {
                describer.schema.require(definition, other, value);
            }
        }
    }
}

fn silent_world(components: &[(DefinitionRef, &ReflectComponent)]) -> World {
    let mut world = World::new();
    let built_in = world.components().len();
    for (_, reflect) in components {
        reflect.register_component(&mut world);
    }
    for id in (built_in..world.components().len()).map(ComponentId::new) {
        if let Some(hooks) = world.register_component_hooks_by_id(id) {
            *hooks = ComponentHooks::default();
        }
    }
    world
}
