//! What preparing, spawning and saving share for one world.

mod live;

use bevy_ecs::{prelude::*, world::WorldId};
use bevy_transform::components::Transform;
pub(crate) use live::log_failure;
use maquette_core::{Library, Project, Reference, Report};

use crate::{
    assets::{AssetRoots, Handles},
    raw::IdOf,
    settings::Settings,
    types::{CodeTypes, Types},
    upgrade::Upgrades,
};

/// A world's project and types. It needs no access to the world, so any thread can prepare scenes with it.
pub(crate) struct SceneContext {
    pub world: WorldId,
    pub library: Library,
    pub types: Types,
    pub handles: Handles,
    pub upgrades: Upgrades,
    pub name: IdOf<Name>,
    pub child_of: IdOf<ChildOf>,
    pub children: IdOf<Children>,
    pub transform: IdOf<Transform>,
}

impl SceneContext {
    pub fn new(world: &mut World) -> Result<Self, Report> {
        let settings = Settings::of(world)?.clone();
        let project = match &world.resource::<AssetRoots>().project {
            Some(project) => project.clone(),
            None => Project::from_source(settings.source.clone())?,
        };
        let handles = Handles::new(world, &project);
        let types = CodeTypes::gather(world).into_types(world, &project, &settings)?;
        let library = Library::new(project, types.schema.clone());
        Ok(Self {
            world: world.id(),
            library: library.skip_unknown(settings.skips_unknown).allow_errors(settings.allows_errors),
            types,
            handles,
            upgrades: world.resource::<Upgrades>().clone(),
            name: IdOf::new(world),
            child_of: IdOf::new(world),
            children: IdOf::new(world),
            transform: IdOf::new(world),
        })
    }

    /// Whether what code has written in a field leads to a scene.
    pub fn means(&self, written: &str, scene: &Reference) -> bool {
        written == scene.as_str() || self.library.project().resolve(written, None).is_ok_and(|it| it == *scene)
    }
}
