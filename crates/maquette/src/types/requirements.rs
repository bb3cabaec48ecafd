//! Finds out which values components require of each other.
//!
//! Bevy tells only by inserting. So each component is inserted into a world of its own, with no hooks and no observers,
//! and what came along is read back.

use bevy_ecs::{
    component::ComponentId, lifecycle::ComponentHooks, reflect::ReflectComponent, resource::IS_RESOURCE, world::World,
};
use bevy_reflect::TypeRegistry;
use hashbrown::HashMap;
use maquette_core::schema::DefinitionRef;

use super::{Binding, gather::sample};
use crate::native::{Describer, Packer};

pub(super) fn probe(
    describer: &mut Describer,
    bindings: &mut [Binding],
    components: &[(DefinitionRef, &ReflectComponent)],
    world: &World,
    registry: &TypeRegistry,
) {
    let mut trial = silent_world(components);
    let by_id: HashMap<ComponentId, _> = (components.iter())
        .filter_map(|&(definition, reflect)| match &bindings[definition.index()] {
            Binding::Native(component) => Some((component.id, (definition, component.native, reflect))),
            _ => None,
        })
        .collect();
    for &(definition, reflect) in components {
        let Binding::Native(component) = &mut bindings[definition.index()] else { continue };
        let required = world
            .components()
            .get_info(component.id)
            .into_iter()
            .flat_map(|info| info.required_components().iter_ids());
        let required: Vec<ComponentId> = required.collect();
        if required.is_empty() || required.contains(&IS_RESOURCE) {
            continue;
        }
        let mut entity = trial.spawn_empty();
        if let Some(value) = sample(&describer.natives, component.native) {
            reflect.insert(&mut entity, value.as_partial_reflect(), registry);
        }
        for &(other, native, reflect) in required.iter().filter_map(|id| by_id.get(id)) {
            let probed = reflect.reflect(&entity).and_then(|value| describer.pack(native, value.as_partial_reflect()));
            // What a plugin required at run time is unknown to the trial world. Its type's default stands in.
            let value = probed.or_else(|| {
                component.unprobed.push(other);
                let mut packed = Vec::new();
                let unset = &mut |_| maquette_core::value::EntityWord::Unset.encode();
                Packer::new(&describer.natives, unset, &mut packed).sample(native).map(|()| packed.into())
            });
            value.into_iter().for_each(|value| describer.schema.require(definition, other, value));
        }
    }
}

fn silent_world(components: &[(DefinitionRef, &ReflectComponent)]) -> World {
    let mut world = World::new();
    let built_in = world.components().len();
    components.iter().for_each(|(_, reflect)| _ = reflect.register_component(&mut world));
    for id in (built_in..world.components().len()).map(ComponentId::new) {
        if let Some(hooks) = world.register_component_hooks_by_id(id) {
            *hooks = ComponentHooks::default();
        }
    }
    world
}
