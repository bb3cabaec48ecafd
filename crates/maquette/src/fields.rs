//! Reads and writes live components by name, as JSON.

use bevy_ecs::{
    entity::{EntityGeneration, EntityIndex},
    prelude::*,
};
use maquette_core::{
    Code, Diagnostic, Report,
    schema::{DefinitionRef, Role},
    value,
};
use serde_json::Value;

use crate::{instance, stage::Stage, store::Store, types::Binding};

/// Components by name, as JSON, for native and declared types alike: for consoles, scripts and inspectors.
///
/// A path is a type's name and then any fields, indices and keys, joined with dots: `"Health"`, `"Health.max"`,
/// `"Transform.translation.y"`. An entity field holds an address in the owner's instance, or else `+` and an ID.
pub trait WorldFields {
    /// The value at a path of an entity's component.
    fn field(&mut self, entity: Entity, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path, as a file would. A component that the entity lacks is added.
    fn set_field(&mut self, entity: Entity, path: &str, value: Value) -> Result<(), Report>;

    /// The value at a path of a resource.
    fn resource_field(&mut self, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path of a resource. One that the world lacks is added.
    fn set_resource_field(&mut self, path: &str, value: Value) -> Result<(), Report>;

    /// The value at a path of a pair's data. The path starts with the relation's name.
    fn pair_field(&self, source: Entity, target: Entity, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path of a pair's data. A pair that is not there is added.
    fn set_pair_field(&mut self, source: Entity, target: Entity, path: &str, value: Value) -> Result<(), Report>;

    /// Removes a pair, if it is there.
    fn remove_pair(&mut self, source: Entity, target: Entity, relation: &str) -> Result<(), Report>;
}

impl WorldFields for World {
    fn field(&mut self, entity: Entity, path: &str) -> Result<Value, Report> {
        Store::of(self).and_then(|_| crate::host::field(self, Some(entity), path))
    }

    fn set_field(&mut self, entity: Entity, path: &str, value: Value) -> Result<(), Report> {
        let stage = &*Store::of(self)?.stage.clone();
        Field::at(stage, path, Role::Component)?.write(self, Some(entity), value)
    }

    fn resource_field(&mut self, path: &str) -> Result<Value, Report> {
        Store::of(self).and_then(|_| crate::host::field(self, None, path))
    }

    fn set_resource_field(&mut self, path: &str, value: Value) -> Result<(), Report> {
        let stage = &*Store::of(self)?.stage.clone();
        let field = Field::at(stage, path, Role::Resource)?;
        field.write(self, stage.types.resource_entity(self, field.definition), value)
    }

    fn pair_field(&self, source: Entity, target: Entity, path: &str) -> Result<Value, Report> {
        let field = Field::at(&Store::fixed(self)?.stage, path, Role::Relation)?;
        field.part_of(self, Some(source), field.pair(self, source, target)?)
    }

    fn set_pair_field(&mut self, source: Entity, target: Entity, path: &str, value: Value) -> Result<(), Report> {
        let stage = &*Store::of(self)?.stage.clone();
        let field = Field::at(stage, path, Role::Relation)?;
        let whole = field.patched(self, Some(source), field.pair(self, source, target)?.as_deref(), value)?;
        stage.set_pair(self, [source, target], field.definition, Some(&whole)).map_err(|refusal| (*refusal).into())
    }

    fn remove_pair(&mut self, source: Entity, target: Entity, relation: &str) -> Result<(), Report> {
        let stage = &*Store::of(self)?.stage.clone();
        let field = Field::at(stage, relation, Role::Relation)?;
        stage.set_pair(self, [source, target], field.definition, None).map_err(|refusal| (*refusal).into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    stage: &'a Stage,
    pub definition: DefinitionRef,
    pub steps: &'a str,
}

impl<'a> Field<'a> {
    pub fn at(stage: &'a Stage, path: &'a str, role: Role) -> Result<Self, Report> {
        let (schema, (name, steps)) = (&stage.types.schema, path.split_once('.').unwrap_or((path, "")));
        let definition = schema.usable(name, &[role]).ok_or_else(|| schema.explain_unusable(name, &[role]))?;
        Ok(Self { stage, definition, steps })
    }

    fn invalid(&self, problem: &str, hint: &str) -> Report {
        let name = &self.stage.types.schema[self.definition].name;
        Diagnostic::error(Code::InvalidCall, format!("`{name}` {problem}")).at_component(name).hint(hint).into()
    }

    /// The live value, packed. `None` if there is none.
    fn live(&self, world: &World, owner: Option<Entity>) -> Result<Option<Vec<u8>>, Report> {
        let gone = |_| self.invalid("is asked of an entity that does not exist", "pass one that is alive");
        let Some(owner) = owner.map(|owner| world.get_entity(owner).map_err(gone)).transpose()? else {
            return Ok(None);
        };
        let (types, mut packed) = (&self.stage.types, Vec::new());
        match types.read(owner, self.definition, &mut packed) {
            None if types.holder(self.definition).is_some_and(|id| owner.contains_id(id)) => Err(self.invalid(
                "holds a value that files cannot spell",
                "read it as its own type, or give it a value that they can",
            )),
            read => Ok(read.map(|_| packed)),
        }
    }

    fn spell(&self, world: &World, owner: Option<Entity>, packed: &[u8]) -> Value {
        let schema = &self.stage.types.schema;
        let home = owner.and_then(|owner| instance::member_of(world, owner)).map(|member| member.root());
        let address = &mut |bits| {
            let entity = Entity::try_from_bits(bits)?;
            let member = instance::member_of(world, entity).filter(|member| Some(member.root()) == home);
            Some(member.map_or_else(|| format!("+{entity}"), |member| member.address()))
        };
        value::to_json(schema, schema[self.definition].ty, packed, address)
    }

    fn pair(&self, world: &World, source: Entity, target: Entity) -> Result<Option<Vec<u8>>, Report> {
        let gone = |_| self.invalid("is asked of an entity that does not exist", "pass two that are alive");
        let ([source, _], mut packed) = (world.get_entity([source, target]).map_err(gone)?, Vec::new());
        Ok(self.stage.types.read_pair(source, self.definition, target, &mut packed).then_some(packed))
    }

    pub fn read(&self, world: &World, owner: Option<Entity>) -> Result<Value, Report> {
        self.part_of(world, owner, self.live(world, owner)?)
    }

    fn part_of(&self, world: &World, owner: Option<Entity>, live: Option<Vec<u8>>) -> Result<Value, Report> {
        let packed = live.ok_or_else(|| self.invalid("is not there", "set it first"))?;
        let schema = &self.stage.types.schema;
        maquette_tools::field_of(schema, schema[self.definition].ty, &self.spell(world, owner, &packed), self.steps)
            .cloned()
    }

    /// The whole value that `value` makes of the live one.
    fn patched(
        &self,
        world: &World,
        owner: Option<Entity>,
        live: Option<&[u8]>,
        value: Value,
    ) -> Result<Vec<u8>, Report> {
        let Self { stage, definition, steps } = *self;
        let (schema, ty) = (&*stage.types.schema, stage.types.schema[definition].ty);
        let start = live.or(schema[ty].default_value());
        let current = start.map_or(Value::Null, |start| self.spell(world, owner, start));
        let patch = maquette_tools::patch_for(&stage.library, ty, &current, steps, value)?;
        let home = owner.and_then(|owner| instance::member_of(world, owner)).map(|member| member.root());
        let find =
            |address: &str| home.and_then(|home| instance::find(world, home, address)).or_else(|| by_id(address));
        let patch = stage.library.encode_value(ty, &patch, None, &mut |address| find(address).map(Entity::to_bits))?;

        let mut whole = Vec::new();
        value::complete(schema, ty, start, &patch, &mut whole);
        let mut is_whole = true;
        value::visit(schema, ty, &whole, |leaf, _| match leaf {
            value::Leaf::Entity { word, .. } => is_whole &= Entity::try_from_bits(word).is_some(),
            other => is_whole &= !matches!(other, value::Leaf::Gap),
        });
        if !is_whole {
            return Err(self.invalid("has a field with no value and no default", "set that field too"));
        }
        Ok(whole)
    }

    fn write(&self, world: &mut World, owner: Option<Entity>, value: Value) -> Result<(), Report> {
        let (Self { stage, definition, .. }, live) = (*self, self.live(world, owner)?);
        let (schema, ty) = (&*stage.types.schema, stage.types.schema[definition].ty);
        let whole = self.patched(world, owner, live.as_deref(), value)?;
        // Built first, so that a value that its type refuses changes nothing.
        if let Binding::Native(component) = stage.types.binding(definition) {
            stage.build(component.native, &whole).map_err(|diagnostic| *diagnostic)?;
        }
        let Some(owner) = owner.or_else(|| stage.resource_holder(world, definition)) else { return Ok(()) };
        let (entity, mut changed) = (&mut world.entity_mut(owner), Vec::new());
        match &live {
            None => stage.insert(entity, definition, &whole),
            Some(live) if value::diff(schema, ty, live, &whole, &mut changed) => {
                stage.assign(entity, definition, &changed, &whole)
            }
            Some(_) => Ok(()),
        }
        .map_err(|diagnostic| Report::from(*diagnostic))
    }
}

/// Undoes `format!("+{entity}")`.
fn by_id(text: &str) -> Option<Entity> {
    if text.strip_prefix('+')? == Entity::PLACEHOLDER.to_string() {
        return Some(Entity::PLACEHOLDER);
    }
    let (index, generation) = text[1..].split_once('v')?;
    let generation = EntityGeneration::FIRST.after_versions(generation.parse().ok()?);
    Some(Entity::from_index_and_generation(EntityIndex::from_raw_u32(index.parse().ok()?)?, generation))
}
