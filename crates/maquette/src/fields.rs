//! Reads and writes live components, resources and pairs by name, as JSON.

use bevy_ecs::{
    entity::{EntityGeneration, EntityIndex},
    prelude::*,
};
use maquette_core::{
    Code, Diagnostic, Report,
    schema::{DefinitionRef, Role, TypeRef},
    value::{self, Packed},
};
use serde_json::Value;

use crate::{
    context::SceneContext, hierarchy::is_alive, instance, prototype::PrototypeCache, spawn::field_instances,
    types::Live,
};

/// A type and a way into it, as a path such as `Transform.translation.y` names them.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    context: &'a SceneContext,
    pub definition: DefinitionRef,
    /// What follows the type's name.
    pub steps: &'a str,
}

impl<'a> Field<'a> {
    pub fn parse(context: &'a SceneContext, path: &'a str, role: Role) -> Result<Self, Report> {
        let schema = &context.types.schema;
        let (name, steps) = path.split_once('.').unwrap_or((path, ""));
        let definition = schema.usable(name, &[role]).ok_or_else(|| schema.explain_unusable(name, &[role]))?;
        Ok(Self { context, definition, steps })
    }

    pub fn whole(context: &'a SceneContext, definition: DefinitionRef) -> Self {
        Self { context, definition, steps: "" }
    }

    pub fn ty(&self) -> TypeRef {
        self.context.types.schema[self.definition].ty
    }

    /// The field of an entity's component or, with no entity, of a resource.
    pub fn get(&self, world: &World, entity: Option<Entity>) -> Result<Value, Report> {
        let owner = entity.or_else(|| self.context.types.resource_entity(world, self.definition));
        self.pick(world, owner, self.read(world, owner)?)
    }

    /// Patches the field of an entity's component or, with no entity, of a resource. What is not there is added.
    pub fn set(&self, world: &mut World, entity: Option<Entity>, value: Value) -> Result<(), Report> {
        let owner = entity.or_else(|| self.context.types.resource_entity(world, self.definition));
        let whole = self.patched(world, owner, self.read(world, owner)?.as_ref(), value)?;
        self.write(world, owner, &whole)
    }

    /// Checks a whole value, so that [writing](Self::write) it cannot fail.
    pub fn check(&self, world: &World, owner: Entity, whole: &Packed<Live>) -> Result<(), Report> {
        self.context.check_whole(self.definition, whole)?;
        self.prepare_instances(world, owner, whole)
    }

    fn has_instances(&self) -> bool {
        self.context.types.instantiating.contains(&self.definition)
    }

    fn prepare_instances(&self, world: &World, owner: Entity, whole: &Packed<Live>) -> Result<(), Report> {
        if self.has_instances() {
            let followed = field_instances::followed(world, owner, self.definition);
            field_instances::prepare(PrototypeCache::require(world)?, self.definition, whole, &followed)?;
        }
        Ok(())
    }

    /// Makes the component or the resource this whole value. The instances of its `instantiate` fields follow.
    pub fn write(&self, world: &mut World, owner: Option<Entity>, whole: &Packed<Live>) -> Result<(), Report> {
        let Self { context, definition, .. } = *self;
        let live = self.read(world, owner)?;
        let Some(owner) = owner.or_else(|| context.resource_holder(world, definition)) else { return Ok(()) };
        self.prepare_instances(world, owner, whole)?;
        let entity = &mut world.entity_mut(owner);
        let mut patch = Packed::default();
        let outcome = match &live {
            None => context.insert(entity, definition, whole),
            Some(live) if patch.set_to_diff(&context.types.schema, self.ty(), live, whole) => {
                context.assign(entity, definition, &patch, whole)
            }
            Some(_) => Ok(()),
        };
        outcome.map_err(|diagnostic| *diagnostic)?;
        if self.has_instances() {
            let cache = PrototypeCache::of(world)?;
            field_instances::follow(world, &cache, owner, definition)?;
        }
        Ok(())
    }

    pub fn get_of_pair(&self, world: &World, pair @ [source, _]: [Entity; 2]) -> Result<Value, Report> {
        self.pick(world, Some(source), self.read_pair(world, pair)?)
    }

    /// Patches the field of a pair's data. A pair that is not there is added.
    pub fn set_of_pair(&self, world: &mut World, pair @ [source, _]: [Entity; 2], value: Value) -> Result<(), Report> {
        let whole = self.patched(world, Some(source), self.read_pair(world, pair)?.as_ref(), value)?;
        self.context
            .set_pair(world, pair, self.definition, Some(&whole))
            .map_err(|diagnostic| Report::from(*diagnostic))
    }

    pub fn remove_pair(&self, world: &mut World, pair: [Entity; 2]) -> Result<(), Report> {
        self.context.set_pair(world, pair, self.definition, None).map_err(|diagnostic| Report::from(*diagnostic))
    }

    fn invalid(&self, problem: &str, hint: &str) -> Report {
        let name = &self.context.types.schema[self.definition].name;
        Diagnostic::error(Code::InvalidCall, format!("`{name}` {problem}")).at_component(name).hint(hint).into()
    }

    /// The whole live value. `None` if there is none.
    pub fn read(&self, world: &World, owner: Option<Entity>) -> Result<Option<Packed<Live>>, Report> {
        let Some(owner) = owner else { return Ok(None) };
        if !is_alive(world, owner) {
            return Err(self.invalid("is asked of an entity that does not exist", "pass one that is alive"));
        }
        let types = &self.context.types;
        if !types.is_on(world.entity(owner), self.definition) {
            return Ok(None);
        }
        let mut packed = Packed::default();
        if types.read(world, owner, self.definition, &mut packed).is_none() {
            let hint = "read it as its own type, or give it a value that they can";
            return Err(self.invalid("holds a value that files cannot spell", hint));
        }
        Ok(Some(packed))
    }

    fn read_pair(&self, world: &World, pair @ [_, target]: [Entity; 2]) -> Result<Option<Packed<Live>>, Report> {
        let Ok([source, _]) = world.get_entity(pair) else {
            return Err(self.invalid("is asked of an entity that does not exist", "pass two that are alive"));
        };
        let mut packed = Packed::default();
        Ok(self.context.types.read_pair(source, self.definition, target, &mut packed).map(|_| packed))
    }

    /// An entity field gets its target's address in the owner's instance, or else `+` and the target's ID.
    fn to_json(self, world: &World, owner: Option<Entity>, packed: &[u8]) -> Value {
        let home = owner.and_then(|owner| instance::root_of(world, owner));
        let address = &mut |bits| {
            let entity = Entity::try_from_bits(bits)?;
            let member = instance::member_of(world, entity).filter(|member| Some(member.root()) == home);
            Some(member.map_or_else(|| format!("+{entity}"), |member| member.address()))
        };
        value::to_json(&self.context.types.schema, self.ty(), packed, address)
    }

    /// The field in a whole value.
    fn pick(&self, world: &World, owner: Option<Entity>, whole: Option<Packed<Live>>) -> Result<Value, Report> {
        let whole = whole.ok_or_else(|| self.invalid("is not there", "set it first"))?;
        self.context.library.field_of(self.ty(), &self.to_json(world, owner, &whole), self.steps)
    }

    /// The whole value that results when the field of the live one, or else of the default, is patched.
    fn patched(
        &self,
        world: &World,
        owner: Option<Entity>,
        live: Option<&Packed<Live>>,
        value: Value,
    ) -> Result<Packed<Live>, Report> {
        let SceneContext { library, types, .. } = self.context;
        let schema = &*types.schema;
        let ty = self.ty();
        let start = live.map(|live| &live[..]).or(schema[ty].default_value());
        let current = start.map_or(Value::Null, |start| self.to_json(world, owner, start));
        let patch = library.patch_for(ty, &current, self.steps, value)?;

        let home = owner.and_then(|owner| instance::root_of(world, owner));
        let find =
            |address: &str| home.and_then(|home| instance::find(world, home, address)).or_else(|| parse_id(address));
        let patch = library.encode_value(ty, &patch, None, &mut |address| find(address).map(Entity::to_bits))?;
        let mut whole = Packed::default();
        value::complete(schema, ty, start, &patch, whole.refill());

        self.context.check_whole(self.definition, &whole)?;
        Ok(whole)
    }
}

/// Undoes `format!("+{entity}")`.
fn parse_id(text: &str) -> Option<Entity> {
    let id = text.strip_prefix('+')?;
    if id == Entity::PLACEHOLDER.to_string() {
        return Some(Entity::PLACEHOLDER);
    }
    let (index, generation) = id.split_once('v')?;
    let generation = EntityGeneration::FIRST.after_versions(generation.parse().ok()?);
    Some(Entity::from_index_and_generation(EntityIndex::from_raw_u32(index.parse().ok()?)?, generation))
}
