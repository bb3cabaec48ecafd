//! Scenes from a [`World`].

use std::any::TypeId;

use bevy_asset::{Asset, Handle};
use bevy_ecs::prelude::*;
use maquette_core::{
    Checked, Project, Report,
    schema::{DefinitionRef, Role},
};
use serde_json::Value;

#[cfg(feature = "authoring")]
use crate::detached::Detached;
use crate::{
    arguments::IntoArgument,
    gc::{Sweep, sweep},
    hierarchy,
    instance::{self, Member},
    level::{self, Entered, LoadMode},
    live,
    prototype::{Prototype, PrototypeCache, SceneSource},
    reload::{self, Reloaded},
    request::{Request, Ticket},
    spawn::{self, CheckedBatch, CheckedPlacement, Placement},
    types::Types,
};

/// Prepares and spawns scenes, and finds their entities. A call that fails leaves the world as it was.
pub trait WorldScenes {
    /// Reads, composes and checks a scene, and makes it ready to spawn. It blocks until that is done, but does not
    /// wait for assets. A scene of the project is kept until it is [released](Self::release), so a second call reads
    /// nothing.
    fn prepare(&mut self, scene: impl Into<SceneSource>) -> Result<Prototype, Report>;

    /// Prepares a variant of `scene` that code describes. `changes` holds what a variant's file may, such as
    /// `components`, `overrides` and `entities`. The prototype is not kept, so hold on to it.
    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report>;

    /// Stages a tree outside the world, to change before it is attached. It prepares the scene if need be.
    ///
    /// Needs the feature `authoring`.
    #[cfg(feature = "authoring")]
    fn build(&mut self, scene: impl Into<SceneSource>) -> Result<Detached, Report>;

    /// Spawns an instance, and gives its root. All its entities exist when the call returns.
    fn instantiate(&mut self, placement: impl Into<Placement>) -> Result<Entity, Report>;

    /// Spawns several instances, or none, and gives their roots.
    fn instantiate_batch(
        &mut self,
        placements: impl IntoIterator<Item: Into<Placement>>,
    ) -> Result<Vec<Entity>, Report>;

    /// Gives a parameter of a live instance a value. The instance may be a nested one. Saves and hot reload keep it.
    fn set_arg<How>(&mut self, instance: Entity, name: &str, value: impl IntoArgument<How>) -> Result<(), Report>;

    /// Makes a spawned entity an instance of another scene, as `instance` in an override does: a weapon for a weapon, or
    /// for an empty slot. `""` empties it. Entities whose addresses both scenes have stay, with what the game has done
    /// to them. Saves and hot reload keep the swap. It blocks until the scene is prepared, and gives its warnings.
    fn swap_scene(&mut self, entity: Entity, scene: &str) -> Result<Report, Report>;

    /// The entity at `address` in the instance `from`, which may be a nested one, or an entity with a
    /// [`SceneInstance`](crate::SceneInstance). `None` if it has been despawned.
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
        let cache = PrototypeCache::of(self)?;
        let prototype = cache.prepare(scene.into())?.swap_remove(0);
        cache.pin(&prototype.scene());
        Ok(prototype)
    }

    fn prepare_variant(&mut self, scene: &str, changes: Value) -> Result<Prototype, Report> {
        self.prepare(SceneSource::variant(scene, changes))
    }

    #[cfg(feature = "authoring")]
    fn build(&mut self, scene: impl Into<SceneSource>) -> Result<Detached, Report> {
        let cache = PrototypeCache::of(self)?;
        let prototype = cache.prepare(scene.into())?.swap_remove(0);
        Detached::of(cache, prototype)
    }

    fn instantiate(&mut self, placement: impl Into<Placement>) -> Result<Entity, Report> {
        let placement = CheckedPlacement::check(self, placement.into())?;
        Ok(spawn::spawn(self, placement, None))
    }

    fn instantiate_batch(
        &mut self,
        placements: impl IntoIterator<Item: Into<Placement>>,
    ) -> Result<Vec<Entity>, Report> {
        let batch = CheckedBatch::check(self, placements.into_iter().map(Into::into))?;
        Ok(spawn::spawn_batch(self, batch, &[]))
    }

    fn set_arg<How>(&mut self, instance: Entity, name: &str, value: impl IntoArgument<How>) -> Result<(), Report> {
        live::set_argument(self, instance, name, value.into_argument())
    }

    fn swap_scene(&mut self, entity: Entity, scene: &str) -> Result<Report, Report> {
        live::swap(self, entity, scene)
    }

    fn find(&self, from: Entity, address: &str) -> Option<Entity> {
        instance::find(self, from, address)
    }

    fn member(&self, entity: Entity) -> Option<Member<'_>> {
        instance::member_of(self, entity)
    }

    fn targets(&self, entity: Entity, relation: &str) -> Vec<Entity> {
        let (Some((types, relation)), Ok(entity)) = (find_relation(self, relation), self.get_entity(entity)) else {
            return Vec::new();
        };
        types.read_pairs(entity, relation).into_iter().map(|(target, _)| target).collect()
    }

    fn sources(&self, entity: Entity, relation: &str) -> Vec<Entity> {
        find_relation(self, relation).map_or_else(Vec::new, |(types, relation)| types.sources(self, entity, relation))
    }

    fn shared(&self, scene: &str) -> Option<Entity> {
        instance::shared(self, scene)
    }

    fn path(&self, entity: Entity) -> String {
        hierarchy::path(self, entity)
    }

    fn request(&mut self, request: Request) -> Ticket {
        request.start(self)
    }

    fn replace_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, scene.into(), LoadMode::Replace)
    }

    fn add_level(&mut self, scene: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, scene.into(), LoadMode::Additive)
    }

    fn load_game(&mut self, save: impl Into<SceneSource>) -> Result<Entered, Report> {
        level::enter_now(self, save.into(), LoadMode::Game)
    }

    fn reload_changed(&mut self) -> Option<Reloaded> {
        reload::now(self)
    }

    fn release(&mut self, scene: &str) {
        if let Some(cache) = PrototypeCache::get(self)
            && let Ok(scene) = cache.resolve(scene)
        {
            cache.unpin(&scene);
        }
    }

    fn free_unused(&mut self) {
        sweep(self, Sweep::Now);
    }

    fn load_reference<A: Asset>(&mut self, reference: &str) -> Result<Handle<A>, Report> {
        let context = &PrototypeCache::of(self)?.context;
        let found = context.library.project().resolve(reference, None);
        let handle = found.and_then(|found| context.handles.load(TypeId::of::<A>(), found.as_str()));
        Ok(handle.map_err(|diagnostic| *diagnostic)?.typed())
    }

    fn project(&mut self) -> Result<Project, Report> {
        Ok(PrototypeCache::of(self)?.context.library.project().clone())
    }

    fn check_project(&mut self) -> Checked {
        PrototypeCache::of(self)
            .map_or_else(|report| Checked { scenes: 0, report }, |cache| cache.context.library.check())
    }
}

fn find_relation<'w>(world: &'w World, name: &str) -> Option<(&'w Types, DefinitionRef)> {
    let types = &PrototypeCache::get(world)?.context.types;
    Some((types, types.schema.usable(name, &[Role::Relation])?))
}
