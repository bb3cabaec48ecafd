//! Scenes from a [`World`].

use bevy_asset::{Asset, Handle};
use bevy_ecs::prelude::*;
use maquette_core::{Checked, Project, Report, schema::Role};
use serde_json::Value;

use crate::{
    Detached, Entered, Member, Placement, Prototype, Reloaded, Request, SceneSource, Ticket, declared, instance,
    level::{self, Entry},
    reload, shared,
    spawn::{self, Order},
    stage::Stage,
    store::Store,
    sweep::{Sweep, sweep},
    tree,
    types::Binding,
};

/// Prepares and spawns scenes, and finds their entities. A call that fails leaves the world as it was.
pub trait WorldScenes {
    /// Reads, composes and checks a scene, and makes it ready to spawn. It blocks until that is done, but does not
    /// wait for assets. A scene of the project is kept until it is [released](Self::release), so a second call reads nothing.
    fn prepare(&mut self, scene: impl Into<SceneSource>) -> Result<Prototype, Report>;

    /// Prepares a variant of `scene` that code describes. `changes` holds what a variant's file may, such as
    /// `components`, `overrides` and `entities`. The prototype is not kept, so hold on to it.
    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report>;

    /// Stages a tree outside the world, to change before it is attached. It prepares the scene if need be.
    fn build(&mut self, scene: impl Into<SceneSource>) -> Result<Detached, Report>;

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

    /// The root of a scene's shared instance, while something refers to it.
    fn shared(&self, scene: &str) -> Option<Entity>;

    /// Where an entity stands in the running tree: the names from the top down, such as `/Harbour/pier/guard`.
    fn path(&self, entity: Entity) -> String;

    /// Starts work in the background, such as loading a level.
    fn request(&mut self, request: Request) -> Ticket;

    /// Like [`Request::level`], at once and on this thread. It gives the new level's root, which is readied when its
    /// assets have loaded.
    fn replace_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report>;

    /// Like [`Request::additive`], at once.
    fn add_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report>;

    /// Like [`Request::game`], at once.
    fn load_game(&mut self, save: impl Into<SceneSource>) -> Result<Entered, Report>;

    /// Does at once what hot reload does in the background. `None` if no file has changed.
    fn reload_changed(&mut self) -> Option<Reloaded>;

    /// Lets a scene that was loaded or prepared by name be freed, once nothing else uses it.
    fn release(&mut self, scene: &str);

    /// Frees the shared instances, scenes and assets that nothing uses. That also happens after each level switch, and
    /// every few seconds.
    fn free_unused(&mut self);

    /// Starts to load an asset by any reference that a file could have: a path, a former path, an ID or a model's part.
    fn load_reference<A: Asset>(&mut self, reference: &str) -> Result<Handle<A>, Report>;

    /// The project that scenes are read from.
    fn project(&mut self) -> Result<Project, Report>;

    /// Checks every scene of the project against this world's types.
    fn check_project(&mut self) -> Checked;
}

impl WorldScenes for World {
    fn prepare(&mut self, scene: impl Into<SceneSource>) -> Result<Prototype, Report> {
        let store = Store::of(self)?;
        let prototype = store.prepare(scene.into())?.swap_remove(0);
        store.pin(&prototype.scene());
        Ok(prototype)
    }

    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report> {
        self.prepare(SceneSource::variant(scene, changes))
    }

    fn build(&mut self, scene: impl Into<SceneSource>) -> Result<Detached, Report> {
        let store = Store::of(self)?;
        let prototype = store.prepare(scene.into())?.swap_remove(0);
        Detached::of(store, prototype)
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
            Binding::NativeRelation(_, reflect, _) => self.get_entity(entity).map(reflect.sources).unwrap_or_default(),
            _ => declared::sources(self, entity, relation),
        }
    }

    fn shared(&self, scene: &str) -> Option<Entity> {
        shared::find(self.get_resource()?, Store::peek(self)?, self.entities(), scene)
    }

    fn path(&self, entity: Entity) -> String {
        tree::path(self, entity)
    }

    fn request(&mut self, request: Request) -> Ticket {
        let (ticket, command) = request.issue();
        command(self);
        ticket
    }

    fn replace_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, scene.into(), Entry::Replace)
    }

    fn add_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, scene.into(), Entry::Additive)
    }

    fn load_game(&mut self, save: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, save.into(), Entry::Game)
    }

    fn reload_changed(&mut self) -> Option<Reloaded> {
        reload::now(self)
    }

    fn release(&mut self, scene: &str) {
        if let Some(store) = Store::peek(self)
            && let Ok(scene) = store.named(scene)
        {
            store.unpin(&scene);
        }
    }

    fn free_unused(&mut self) {
        sweep(self, Sweep::Now);
    }

    fn load_reference<A: Asset>(&mut self, reference: &str) -> Result<Handle<A>, Report> {
        let stage = &Store::of(self)?.stage;
        let found = stage.library.project().resolve(reference, None);
        let handle = found.and_then(|found| stage.handles.load(std::any::TypeId::of::<A>(), found.as_str()));
        Ok(handle.map_err(|diagnostic| *diagnostic)?.typed())
    }

    fn project(&mut self) -> Result<Project, Report> {
        Ok(Store::of(self)?.stage.library.project().clone())
    }

    fn check_project(&mut self) -> Checked {
        Store::of(self).map_or_else(|report| Checked { scenes: 0, report }, |store| store.stage.library.check())
    }
}

fn find_relation<'w>(world: &'w World, name: &str) -> Option<(&'w Stage, maquette_core::schema::DefinitionRef)> {
    let stage = &*Store::peek(world)?.stage;
    Some((stage, stage.types.schema.usable(name, &[Role::Relation])?))
}
