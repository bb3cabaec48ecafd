//! The components that Maquette puts on entities or looks for on them. They are data alone: the modules above act on them.

mod process;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use bevy_transform::components::Transform;
use maquette_core::Reference;
pub use process::{ProcessMode, SceneTree, TreeHooks, TreeWindow};

use crate::{annotations::Usage, references::SceneRef};

/// Stands on the root of the current level.
#[derive(Component, Reflect, Debug, Default)]
#[component(clone_behavior = Ignore)]
#[reflect(Component, Default)]
#[type_path = "maquette"]
pub struct Level;

/// Stands on the root of a level that was loaded beside the current one.
#[derive(Component, Reflect, Debug, Default)]
#[component(clone_behavior = Ignore)]
#[reflect(Component, Default)]
#[type_path = "maquette"]
pub struct AdditiveLevel;

/// Stands on the root of an instance that a field with [`Usage::Shared`] asked for.
#[derive(Component, Reflect, Debug, Default)]
#[component(clone_behavior = Ignore)]
#[reflect(Component, Default)]
#[type_path = "maquette"]
pub struct Shared;

/// Stands on the root of an instance that is still streaming in, or waiting for assets.
#[derive(Component, Reflect, Debug, Default)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
#[reflect(Component, Default)]
#[type_path = "maquette"]
pub struct Unready;

/// Stands on the root of a tree that is streaming in or out, so that saving and hot reload leave it alone.
#[derive(Component, Default)]
#[component(storage = "SparseSet")]
pub(crate) struct Streaming {
    /// The shared instances that the tree needs. The entities that refer to them may not be written yet.
    pub shared: Vec<Reference>,
}

/// Stands on a disabled entity that has been loaded or duplicated, and that no system has seen yet.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Unseen;

/// Keeps an entity, and all below it, when the level is replaced. Scene files may use it too.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Persistent;

/// The level that a persistent entity left. When that level is entered again, the entity takes the place of its own
/// copy there. Remove this to get the copy as well.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct CarriedFrom {
    /// The level's reference.
    #[reflect(@Usage::Lazy)]
    pub scene: SceneRef,
    /// The entity's address in it.
    pub address: String,
    /// The addresses of the children that the level had given it. Those that it has lost since do not come back.
    pub had: Vec<String>,
}

/// The groups that an entity is in, by name.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Groups(pub Vec<String>);

/// Loads a scene in the background, and spawns it as a child of this entity.
///
/// Give it another scene to swap them: the old instance stays until the new one has loaded, and also if that fails.
/// Removing the component despawns the instance. [`SceneInstanceReady`](crate::SceneInstanceReady) is triggered on the
/// entity when its instance is ready, and [`ReadyFailed`](crate::ReadyFailed) after each failure.
///
/// It is for code. A scene file writes `instance`.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_transform::prelude::*, maquette::prelude::*};
/// fn place_door(mut commands: Commands) {
///     commands.spawn((SceneInstance::new("door.scene.json"), Transform::from_xyz(0.0, 0.0, 4.0)));
/// }
///
/// fn break_door(mut door: Single<&mut SceneInstance>) {
///     **door = SceneInstance::new("broken_door.scene.json");
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[require(Transform)]
#[type_path = "maquette"]
pub struct SceneInstance(#[reflect(@Usage::Lazy)] pub SceneRef);

impl SceneInstance {
    /// An instance of a scene, by its path or its ID.
    pub fn new(scene: impl Into<String>) -> Self {
        Self(SceneRef(scene.into()))
    }
}

/// What an entity's [`SceneInstance`] has spawned. A save game holds it, so loading spawns nothing a second time.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct SpawnedScene {
    /// The scene.
    #[reflect(@Usage::Lazy)]
    pub scene: SceneRef,
    /// The root of its instance, which the game may have despawned since.
    #[entities]
    pub root: Option<Entity>,
    /// Whether the entity is [`Persistent`] only because that root is.
    pub lends_persistence: bool,
}

impl SpawnedScene {
    pub(crate) fn of(scene: SceneRef, root: Entity) -> Self {
        Self { scene, root: Some(root), lends_persistence: false }
    }
}
