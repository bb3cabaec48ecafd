//! Writes packed values to live entities. Their entity fields hold the entities' bits.

use bevy_ecs::{prelude::*, relationship::RelationshipHookMode, resource::IsResource};
use bevy_reflect::Reflect;
use maquette_core::{
    Diagnostic,
    schema::DefinitionRef,
    value::{self, Rewrite},
};

use crate::{
    Data, declared,
    native::{NativeRef, Unpacker},
    raw::{self, Batch, Scratch},
    stage::Stage,
    types::Binding,
};

type Written = Result<(), Box<Diagnostic>>;

fn entity_of(bits: u64) -> Entity {
    Entity::try_from_bits(bits).unwrap_or(Entity::PLACEHOLDER)
}

impl Stage {
    /// The Rust value for a whole packed one.
    pub fn build(&self, native: NativeRef, whole: &[u8]) -> Result<Box<dyn Reflect>, Box<Diagnostic>> {
        Unpacker::new(&self.types.natives, &self.handles, &mut entity_of, whole).value(native)
    }

    /// Packs a value from a file as reading it back from the world would.
    pub fn normalize(&self, definition: DefinitionRef, whole: &mut Vec<u8>) {
        let (types, mut normal) = (&self.types, Vec::new());
        if let Some(native) = types.loosely_packed(definition)
            && value::rewrite(
                &types.schema,
                types.schema[definition].ty,
                whole,
                Rewrite::whole(&mut |bits, _| Some(bits)),
                &mut normal,
            )
            && let Ok(value) = self.build(native, &std::mem::take(&mut normal))
            && types.pack(native, &*value, &mut normal).is_some()
        {
            *whole = normal;
        }
    }

    /// Gives an entity a component, in place of any that it has.
    pub fn insert(&self, entity: &mut EntityWorldMut, definition: DefinitionRef, whole: &[u8]) -> Written {
        let scratch = &mut Scratch::default();
        let mut batch = Batch::new(scratch);
        match self.types.binding(definition) {
            Binding::Native(component) => batch.add_reflected(component, self.build(component.native, whole)?),
            Binding::Declared(id) => batch.add_data(*id, Data::new(whole)),
            Binding::Hosted(component) => component.check(whole).map(|()| batch.add_hosted(component, whole))?,
            _ => return Ok(()),
        }
        batch.write(entity, RelationshipHookMode::Run);
        Ok(())
    }

    /// Writes just the fields of `patch`, which makes a component `whole`. What files cannot spell of it stays.
    #[inline]
    pub fn assign(
        &self,
        entity: &mut EntityWorldMut,
        definition: DefinitionRef,
        patch: &[u8],
        whole: &[u8],
    ) -> Written {
        let component = match self.types.binding(definition) {
            Binding::Native(component) => component,
            Binding::Hosted(component) => return component.check(whole).map(|()| component.assign(entity, whole)),
            Binding::Declared(id) => {
                raw::data_mut(entity, *id).into_iter().for_each(|data| *data = Data::new(whole));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let assign = |value: &mut dyn Reflect| {
            Unpacker::new(&self.types.natives, &self.handles, &mut entity_of, patch)
                .assign(component.native, value.as_partial_reflect_mut())
        };
        if !component.is_reinserted {
            return raw::reflect_mut(entity, component).map_or(Ok(()), assign);
        }
        let Some(mut copy) = raw::reflect(entity.as_readonly(), component).and_then(|live| live.reflect_clone().ok())
        else {
            return self.insert(entity, definition, whole);
        };
        assign(&mut *copy)?;
        let scratch = &mut Scratch::default();
        let mut batch = Batch::new(scratch);
        batch.add_reflected(component, copy);
        batch.write(entity, RelationshipHookMode::Run);
        Ok(())
    }

    /// Adds or replaces a pair, or with no data removes it.
    pub fn set_pair(
        &self,
        world: &mut World,
        pair: [Entity; 2],
        relation: DefinitionRef,
        whole: Option<&[u8]>,
    ) -> Written {
        let [source, target] = pair;
        match (self.types.binding(relation), whole) {
            (Binding::NativeRelation(native, reflect, _), Some(whole)) => {
                (reflect.relate)(world, source, target, self.build(*native, whole)?);
            }
            (Binding::NativeRelation(_, reflect, _), None) => (reflect.unrelate)(world, source, target),
            (_, Some(whole)) => declared::relate(world, source, target, relation, Data::new(whole)),
            (_, None) => declared::unrelate(world, source, target, relation),
        }
        Ok(())
    }

    /// The entity that holds a resource, or will.
    pub fn resource_holder(&self, world: &mut World, definition: DefinitionRef) -> Option<Entity> {
        let id = self.types.binding(definition).component_id()?;
        Some(world.resource_entities().get(id).unwrap_or_else(|| world.spawn(IsResource::new(id)).id()))
    }
}
