//! Scenes from a [`World`].

use bevy_ecs::prelude::*;
use maquette_core::{Checked, Code, Diagnostic, Reference, Report, limits, schema::Role};
use serde_json::Value;

use crate::{
    Member, Placement, Prototype, declared, instance,
    prototype::prepare,
    spawn::{self, Order},
    stage::{Scenes, Stage},
    types::Binding,
};

/// Prepares and spawns scenes, and finds their entities. A call that fails leaves the world as it was.
pub trait WorldScenes {
    /// Reads, composes and checks a scene, and makes it ready to spawn. It blocks until that is done. The prototype is
    /// kept, so a second call reads nothing.
    fn prepare(&mut self, scene: &str) -> Result<Prototype, Report>;

    /// Prepares a variant of `scene` that code describes. `changes` holds what a variant's file may, such as
    /// `components`, `overrides` and `entities`. The prototype is not kept, so hold on to it.
    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report>;

    /// Spawns an instance, and gives its root. All its entities exist when the call returns.
    fn instantiate(&mut self, placement: impl Into<Placement>) -> Result<Entity, Report>;

    /// Spawns several instances, or none, and gives their roots.
    fn instantiate_batch(
        &mut self,
        placements: impl IntoIterator<Item: Into<Placement>>,
    ) -> Result<Vec<Entity>, Report>;

    /// The entity at `address` in the instance `from`, which may be a nested one. `None` if it has been despawned.
    fn find(&self, from: Entity, address: &str) -> Option<Entity>;

    /// The scene and the address of an entity, if a scene spawned it and that scene's root still exists.
    fn member(&self, entity: Entity) -> Option<Member<'_>>;

    /// The targets of an entity's pairs of a relation, native or declared, by the relation's name.
    fn targets(&self, entity: Entity, relation: &str) -> Vec<Entity>;

    /// The entities that have this one as a target of a relation, native or declared, by the relation's name.
    fn sources(&self, entity: Entity, relation: &str) -> Vec<Entity>;

    /// Checks every scene of the project against this world's types.
    fn check_project(&mut self) -> Checked;
}

impl WorldScenes for World {
    fn prepare(&mut self, scene: &str) -> Result<Prototype, Report> {
        let stage = Stage::of(self)?;
        let reference = Reference::parse(scene, None).map_err(|diagnostic| *diagnostic)?;
        if let Some(prototype) = self.resource::<Scenes>().prepared.get(&reference) {
            return Ok(prototype.clone());
        }
        let prototype = prepare(&stage, stage.library.load(scene)?)?;
        self.resource_mut::<Scenes>().prepared.insert(reference, prototype.clone());
        Ok(prototype)
    }

    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report> {
        let stage = Stage::of(self)?;
        let reference = stage.library.find(scene)?;
        let Value::Object(mut variant) = changes else {
            let error = Diagnostic::error(Code::InvalidCall, "the changes of a variant must be a JSON object");
            return Err(error.hint("write them as the top of a scene file").into());
        };
        variant.insert("maquette".into(), limits::FORMAT_VERSION.into());
        variant.insert("instance".into(), reference.as_str().into());
        prepare(&stage, stage.library.load_bytes(&reference, Value::Object(variant).to_string())?)
    }

    fn instantiate(&mut self, placement: impl Into<Placement>) -> Result<Entity, Report> {
        let order = Order::check(self, placement.into())?;
        Ok(spawn::spawn(self, order, None))
    }

    fn instantiate_batch(
        &mut self,
        placements: impl IntoIterator<Item: Into<Placement>>,
    ) -> Result<Vec<Entity>, Report> {
        let orders = spawn::check_all(self, placements.into_iter().map(Into::into))?;
        Ok(spawn::spawn_all(self, orders, &[]))
    }

    fn find(&self, from: Entity, address: &str) -> Option<Entity> {
        instance::find(self, from, address)
    }

    fn member(&self, entity: Entity) -> Option<Member<'_>> {
        instance::member_of(self, entity)
    }

    fn targets(&self, entity: Entity, relation: &str) -> Vec<Entity> {
        let mut targets = Vec::new();
        if let (Some((stage, relation)), Ok(entity)) = (find_relation(self, relation), self.get_entity(entity)) {
            stage.types.read_pairs(entity, relation, &mut |target, _| targets.push(target));
        }
        targets
    }

    fn sources(&self, entity: Entity, relation: &str) -> Vec<Entity> {
        let Some((stage, relation)) = find_relation(self, relation) else { return Vec::new() };
        match stage.types.binding(relation) {
            Binding::NativeRelation(_, reflect) => self.get_entity(entity).map(reflect.sources).unwrap_or_default(),
            _ => declared::sources(self, entity, relation),
        }
    }

    fn check_project(&mut self) -> Checked {
        Stage::of(self).map_or_else(|report| Checked { scenes: 0, report }, |stage| stage.library.check())
    }
}

fn find_relation<'w>(world: &'w World, name: &str) -> Option<(&'w Stage, maquette_core::schema::DefinitionRef)> {
    let stage = world.get_resource::<Scenes>()?.stage.as_deref()?;
    Some((stage, stage.types.schema.usable(name, &[Role::Relation])?))
}
