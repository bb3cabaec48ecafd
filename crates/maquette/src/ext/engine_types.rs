//! What a plugin for one of the engine's parts says about that part's types.

use std::{any::TypeId, sync::Arc};

use bevy_app::App;
use bevy_asset::{Asset, uuid::Uuid};
use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_reflect::{GetTypeRegistration, Reflect, TypePath, std_traits::ReflectDefault};

use crate::{
    assets::AssetTypes,
    capture::{BeforeSave, BeforeSaveHooks},
    level::BeforeLoadHooks,
    prototype::PrototypeCache,
    types::{Class, Classified, EngineClasses, RunTimeRequirements, StandIn, StandIns},
};

/// Tells saves what to make of types that they cannot judge by themselves.
pub trait AppEngineTypes {
    /// Gives types their classes.
    fn classify(&mut self, types: &[Classified]) -> &mut Self;

    /// The class of the type with a path, if it has one.
    fn class_of(&self, path: &str) -> Option<Class>;

    /// Saves what reflection cannot see of a component as another component, which must put that back when it is inserted.
    /// Give that one a reflected default only if the first is always there, since it is then left out at that value.
    fn save_component_as<C: Component, S: Reflect + TypePath + GetTypeRegistration>(
        &mut self,
        stand_in: fn(&C) -> Option<S>,
    ) -> &mut Self;

    /// Saves the assets of a type that code has made as reflected values.
    fn save_asset_as<A: Asset, S: Reflect + TypePath + GetTypeRegistration>(
        &mut self,
        to_stored: fn(&A) -> Option<S>,
        from_stored: fn(S) -> Option<A>,
    ) -> &mut Self;

    /// Tells the values of the components that plugins require at run time. `repeat` registers those requirements again.
    fn repeat_requirements(&mut self, repeat: fn(&mut World)) -> &mut Self;

    /// Has each save call `hook` first.
    fn before_each_save(&mut self, hook: fn(&mut World, &mut BeforeSave)) -> &mut Self;

    /// Has each load of a game call `hook`, once the last game has been despawned.
    fn before_each_load(&mut self, hook: fn(&mut World)) -> &mut Self;

    /// Says that a plugin hands out the assets with these UUIDs by itself, so that a handle to one is saved as unset.
    fn derive_assets(&mut self, is_derived: fn(Uuid) -> bool) -> &mut Self;
}

impl AppEngineTypes for App {
    fn classify(&mut self, types: &[Classified]) -> &mut Self {
        self.world_mut().get_resource_or_init::<EngineClasses>().add(types);
        self
    }

    fn class_of(&self, path: &str) -> Option<Class> {
        self.world().get_resource::<EngineClasses>()?.of(path)
    }

    fn save_component_as<C: Component, S: Reflect + TypePath + GetTypeRegistration>(
        &mut self,
        stand_in: fn(&C) -> Option<S>,
    ) -> &mut Self {
        let has_default = S::get_type_registration().contains::<ReflectDefault>();
        self.world_mut().get_resource_or_init::<StandIns>().0.push(StandIn {
            has_default,
            original: TypeId::of::<C>(),
            path: S::type_path(),
            make: Arc::new(move |entity| Some(Box::new(stand_in(entity.get()?)?))),
        });
        self.register_type::<S>()
    }

    fn save_asset_as<A: Asset, S: Reflect + TypePath + GetTypeRegistration>(
        &mut self,
        to_stored: fn(&A) -> Option<S>,
        from_stored: fn(S) -> Option<A>,
    ) -> &mut Self {
        AssetTypes::add(self.world_mut(), to_stored, from_stored);
        self.register_type::<S>()
    }

    fn repeat_requirements(&mut self, repeat: fn(&mut World)) -> &mut Self {
        self.world_mut().get_resource_or_init::<RunTimeRequirements>().0.push(repeat);
        self
    }

    fn before_each_save(&mut self, hook: fn(&mut World, &mut BeforeSave)) -> &mut Self {
        self.world_mut().get_resource_or_init::<BeforeSaveHooks>().0.push(hook);
        self
    }

    fn before_each_load(&mut self, hook: fn(&mut World)) -> &mut Self {
        self.world_mut().get_resource_or_init::<BeforeLoadHooks>().0.push(hook);
        self
    }

    fn derive_assets(&mut self, is_derived: fn(Uuid) -> bool) -> &mut Self {
        self.world_mut().get_resource_or_init::<AssetTypes>().derived.push(is_derived);
        self
    }
}

/// Whether a save would hold a component, or would have to report it as lost.
pub fn holds_game_state(world: &World, id: ComponentId) -> bool {
    let (Some(cache), Some(info)) = (PrototypeCache::get(world), world.components().get_info(id)) else { return false };
    let types = &cache.context.types;
    types.definition_of(id).is_some_and(|it| types.is_saved(it))
        || types.stand_in_for(info).is_some()
        || types.why_unsaved(id, info).is_some()
}
