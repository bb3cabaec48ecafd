//! Writes packed values to live entities.

use bevy_ecs::{prelude::*, relationship::RelationshipHookMode, resource::IsResource};
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use maquette_core::{
    Code, Diagnostic, Report,
    schema::DefinitionRef,
    value::{self, EntityField, Leaf, Packed},
};

use super::SceneContext;
use crate::{
    raw::{Batch, Data, Modify, Scratch},
    types::{Binding, Decoder, Live, NativeRef, declared},
};

type Outcome<T = ()> = Result<T, Box<Diagnostic>>;

/// Logs a value that its type refused, for a caller that is in the middle of a larger change and must go on.
pub(crate) fn log_failure(outcome: Outcome) {
    if let Err(diagnostic) = outcome {
        log::error!("{}", Report::from(*diagnostic));
    }
}

impl SceneContext {
    /// The Rust value for a whole packed one.
    pub fn build(&self, native: NativeRef, whole: &Packed<Live>) -> Outcome<Box<dyn Reflect>> {
        Decoder::new(&self.types.natives, &self.handles, &mut Live::decode, whole).value(native)
    }

    /// The Rust value for a whole packed one whose entity fields do not matter. They hold the placeholder.
    pub fn build_unlinked(&self, native: NativeRef, whole: &[u8]) -> Outcome<Box<dyn Reflect>> {
        Decoder::new(&self.types.natives, &self.handles, &mut |_| Entity::PLACEHOLDER, whole).value(native)
    }

    /// The Rust value for a whole packed `Transform`.
    pub fn build_transform(&self, whole: &[u8]) -> Option<Transform> {
        let Binding::Native(binding) = self.types.binding(self.types.transform?) else { return None };
        self.build_unlinked(binding.native, whole).ok()?.take().ok()
    }

    /// Packs a value from a file as reading it back from the world would, so that the two can be compared. Sets and maps
    /// are sorted, and opaque types get their own spelling.
    pub fn normalize(&self, definition: DefinitionRef, value: &mut Packed<Live>) {
        let schema = &self.types.schema;
        if let Some(native) = self.types.without_one_encoding(definition)
            && let Some(mut whole) = value.map_whole(schema, schema[definition].ty, Some)
            && let Ok(built) = self.build(native, &whole)
            && self.types.encode(native, &*built, &mut whole).is_some()
        {
            *value = whole;
        }
    }

    /// Gives an entity a component, in place of any that it has.
    pub fn insert(&self, entity: &mut EntityWorldMut, definition: DefinitionRef, whole: &Packed<Live>) -> Outcome {
        let mut scratch = Scratch::default();
        let mut batch = Batch::new(self.world, &mut scratch);
        match self.types.binding(definition) {
            Binding::Hosted(component) => component.check(whole)?,
            Binding::Native(_) | Binding::Declared(_) => {}
            _ => return Ok(()),
        }
        self.add_to(&mut batch, definition, whole, None)?;
        batch.write(entity, RelationshipHookMode::Run);
        Ok(())
    }

    /// Adds a whole packed component with live entities in it to a batch. `modify` changes only a Rust value.
    pub fn add_to(&self, batch: &mut Batch, definition: DefinitionRef, whole: &[u8], modify: Modify) -> Outcome {
        match self.types.binding(definition) {
            Binding::Native(binding) => {
                let flat =
                    binding.component.is_flat() && !self.types.schema[self.types.schema[definition].ty].contains.gaps;
                let mut value = match flat.then(|| binding.component.make_flat(whole)).flatten() {
                    Some(value) => value,
                    None => Decoder::new(&self.types.natives, &self.handles, &mut Live::decode, whole)
                        .value(binding.native)?,
                };
                if let Some(modify) = modify {
                    modify(value.as_any_mut());
                }
                batch.add_reflected(&binding.component, value);
            }
            Binding::Declared(declared) => batch.add_data(*declared, Data::new(whole)),
            Binding::Hosted(component) => batch.add_hosted(component, whole),
            _ => {}
        }
        Ok(())
    }

    /// Checks that a value has all its fields and that its type takes it, so that writing it cannot fail.
    #[inline]
    pub fn check_whole(&self, definition: DefinitionRef, whole: &Packed<Live>) -> Result<(), Report> {
        let schema = &*self.types.schema;
        let ty = schema[definition].ty;
        let mut is_whole = true;
        if schema[ty].contains.gaps || schema[ty].contains.entities {
            value::visit(schema, ty, whole, |leaf, _| match leaf {
                Leaf::Entity { word, .. } => is_whole &= Entity::try_from_bits(word).is_some(),
                Leaf::Gap => is_whole = false,
                Leaf::Asset(..) => {}
            });
        }
        if !is_whole {
            let name = &schema[definition].name;
            let error =
                Diagnostic::error(Code::InvalidCall, format!("`{name}` has a field with no value and no default"));
            return Err(error.at_component(name).hint("set that field too").into());
        }
        let outcome = match self.types.binding(definition) {
            Binding::Native(binding) if !binding.component.is_flat() => self.build(binding.native, whole).map(drop),
            Binding::Hosted(component) => component.check(whole),
            _ => Ok(()),
        };
        outcome.map_err(|diagnostic| Report::from(*diagnostic))
    }

    /// Gives an entity the default of a component that has no entity fields, unless it has that component.
    pub fn insert_default(&self, entity: &mut EntityWorldMut, definition: DefinitionRef) -> Outcome {
        if entity.is_despawned() || self.types.is_on(entity.as_readonly(), definition) {
            return Ok(());
        }
        let Some(default) = self.types.schema.starting_value(definition, []) else { return Ok(()) };
        self.insert(entity, definition, &Packed::from_bytes(default))
    }

    /// Changes a component to `whole` by writing just the fields of `patch`. What files cannot hold of it stays.
    #[inline]
    pub fn assign(
        &self,
        entity: &mut EntityWorldMut,
        definition: DefinitionRef,
        patch: &Packed<Live>,
        whole: &Packed<Live>,
    ) -> Outcome {
        let binding = match self.types.binding(definition) {
            Binding::Native(binding) => binding,
            Binding::Hosted(component) => {
                component.check(whole)?;
                component.assign(entity, whole);
                return Ok(());
            }
            Binding::Declared(declared) => {
                if let Some(data) = declared.get_mut(entity) {
                    *data = Data::new(whole);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let assign = |value: &mut dyn Reflect| {
            Decoder::new(&self.types.natives, &self.handles, &mut Live::decode, patch)
                .assign(binding.native, value.as_partial_reflect_mut())
        };
        if !binding.is_reinserted {
            return binding.component.get_mut(entity).map_or(Ok(()), assign);
        }
        let live = binding.component.get(entity.world(), entity.id());
        let Some(mut copy) = live.and_then(|live| live.reflect_clone().ok()) else {
            return self.insert(entity, definition, whole);
        };
        assign(&mut *copy)?;
        let mut scratch = Scratch::default();
        let mut batch = Batch::new(self.world, &mut scratch);
        batch.add_reflected(&binding.component, copy);
        batch.write(entity, RelationshipHookMode::Run);
        Ok(())
    }

    /// Makes a component that an entity has equal to `whole`, but for its transient fields. Nothing is written if it is already.
    pub fn set_kept_fields(
        &self,
        world: &mut World,
        entity: Entity,
        definition: DefinitionRef,
        whole: &Packed<Live>,
    ) -> Outcome {
        let schema = &*self.types.schema;
        let ty = schema[definition].ty;
        let [mut live, mut patch, mut kept] = [(); 3].map(|()| Packed::default());
        if self.types.read(world, entity, definition, &mut live).is_none() {
            return Ok(());
        }
        for (value, out) in [(&live, &mut patch), (whole, &mut kept)] {
            let same = &mut |word, _: &value::FieldPath| Some(word);
            let rule = value::Rewrite { drops_transients: true, ..value::Rewrite::patch(same) };
            value::rewrite(schema, ty, value, rule, out.refill());
        }
        let old = std::mem::take(&mut patch);
        if !patch.set_to_diff(schema, ty, &old, &kept) {
            return Ok(());
        }
        value::complete(schema, ty, Some(&live), &patch, kept.refill());
        self.assign(&mut world.entity_mut(entity), definition, &patch, &kept)
    }

    /// Adds or replaces a pair, or with no data removes it.
    pub fn set_pair(
        &self,
        world: &mut World,
        [source, target]: [Entity; 2],
        relation: DefinitionRef,
        whole: Option<&Packed<Live>>,
    ) -> Outcome {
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

    /// The entity that holds a resource, which is spawned if there is none.
    pub fn resource_holder(&self, world: &mut World, definition: DefinitionRef) -> Option<Entity> {
        let id = self.types.binding(definition).component_id()?;
        Some(world.resource_entities().get(id).unwrap_or_else(|| world.spawn(IsResource::new(id)).id()))
    }
}
