//! What preparing and spawning share for one world.

use std::sync::Arc;

use bevy_ecs::{prelude::*, world::WorldId};
use bevy_transform::components::Transform;
use maquette_core::{Library, Project, Report};

use crate::{
    Instance, MaquettePlugin,
    assets::{Handles, Served},
    raw::IdOf,
    store::Store,
    types::{Gathered, Types},
};

/// A world's project and types. It needs no access to the world, so any thread can prepare scenes with it.
pub(crate) struct Stage {
    pub world: WorldId,
    pub library: Library,
    pub types: Types,
    pub handles: Handles,
    pub name: IdOf<Name>,
    pub child_of: IdOf<ChildOf>,
    pub children: IdOf<Children>,
    pub transform: IdOf<Transform>,
    pub instance: IdOf<Instance>,
}

/// The plugin's state.
#[derive(Resource)]
pub(crate) struct Scenes {
    pub settings: MaquettePlugin,
    /// `None` if it could not be opened when the app was built.
    pub project: Option<Project>,
    pub served: Served,
    pub assets_are_elsewhere: bool,
    pub store: Option<Arc<Store>>,
    /// How often the level has been replaced.
    pub switches: u64,
    /// Whether observers are running in the middle of that.
    pub is_switching: bool,
    /// The resources of the save that was last loaded, for a level that has no file to tell its own.
    pub saved_resources: Vec<maquette_core::schema::DefinitionRef>,
}

impl Scenes {
    pub fn of(world: &World) -> Result<&Self, Report> {
        world.get_resource().ok_or_else(|| {
            let missing = maquette_core::Diagnostic::error(
                maquette_core::Code::InvalidCall,
                "this world has no `MaquettePlugin`",
            );
            missing.hint("add it to the app").into()
        })
    }
}

impl Stage {
    pub fn new(world: &mut World) -> Result<Self, Report> {
        let scenes = Scenes::of(world)?;
        let settings = scenes.settings.clone();
        let project = scenes.project.clone().map_or_else(|| Project::from_source(settings.source.clone()), Ok)?;
        let handles = Handles::new(world, &project, scenes);
        let types = Gathered::from_registry(world).into_types(world, &project, &settings)?;
        Ok(Self {
            world: world.id(),
            library: Library::new(project, types.schema.clone())
                .skip_unknown(settings.skips_unknown)
                .allow_errors(settings.forgives),
            types,
            handles,
            name: IdOf::new(world),
            child_of: IdOf::new(world),
            children: IdOf::new(world),
            transform: IdOf::new(world),
            instance: IdOf::new(world),
        })
    }
}
