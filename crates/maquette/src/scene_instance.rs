//! Keeps the instance below each [`SceneInstance`] in step with that component, through requests.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use maquette_core::Status;

use crate::{
    components::{SceneInstance, SpawnedScene},
    context::log_failure,
    hierarchy,
    prototype::PrototypeCache,
    references::SceneRef,
    request::{Finished, Request, Ticket},
    spawn::{Despawner, Placement, ReadyFailed},
};

/// Triggered on an entity when its [`SceneInstance`] has spawned a scene, and all of that is [`Ready`](crate::Ready).
#[derive(EntityEvent, Debug)]
pub struct SceneInstanceReady {
    /// The entity with the component.
    pub entity: Entity,
    /// The root of the instance, which is its child.
    pub root: Entity,
}

/// The request that is loading an entity's scene.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Loading {
    scene: SceneRef,
    ticket: Ticket,
}

type WasRemoved = (Without<SceneInstance>, Or<(With<SpawnedScene>, With<Loading>)>);
type MayBeOutdated = (Or<(Changed<SceneInstance>, WasRemoved)>, Allow<Disabled>);

pub(crate) fn follow_changes(entities: Query<Entity, MayBeOutdated>, mut commands: Commands) {
    for entity in &entities {
        commands.queue(move |world: &mut World| follow(world, entity));
    }
}

fn follow(world: &mut World, entity: Entity) {
    let Ok(mut owner) = world.get_entity_mut(entity) else { return };
    let wanted = owner.get::<SceneInstance>().map(|wanted| wanted.0.clone()).filter(|scene| !scene.0.is_empty());
    if owner.get::<Loading>().is_some_and(|loading| Some(&loading.scene) == wanted.as_ref()) {
        return;
    }
    if let Some(loading) = owner.take::<Loading>() {
        loading.ticket.cancel();
    }
    let Some(scene) = wanted else { return despawn_instance(world, entity) };
    // A save or a duplicate brings its instance along.
    if owner.get::<SpawnedScene>().is_some_and(|spawned| spawned.scene == scene) {
        return;
    }

    let placement = Placement::of(&scene).below(entity);
    let spawned = scene.clone();
    let request =
        Request::spawn_on_reserved(placement, Box::new(move |world| replace_instance(world, entity, spawned)));
    let ticket = request.then(move |world, finished| report(world, entity, finished)).start(world);
    if let Ok(mut owner) = world.get_entity_mut(entity) {
        owner.insert(Loading { scene, ticket });
    }
}

/// Despawns what an entity's component has spawned. A root that the game has moved elsewhere is the game's now.
fn despawn_instance(world: &mut World, entity: Entity) {
    let spawned = world.get_entity_mut(entity).ok().and_then(|mut owner| owner.take::<SpawnedScene>());
    if let Some(root) = spawned.and_then(|spawned| spawned.root)
        && hierarchy::parent(world, root) == Some(entity)
    {
        Despawner::at_once(world, root);
    }
}

/// Makes room for a scene that has loaded, and gives the entity to write its root to. The new instance is noted before it
/// is written, so that a save by one of its observers does not spawn it a second time.
fn replace_instance(world: &mut World, entity: Entity, scene: SceneRef) -> Entity {
    despawn_instance(world, entity);
    let root = world.spawn_empty().id();
    let context = PrototypeCache::get(world).map(|cache| cache.context.clone());
    if let Ok(mut owner) = world.get_entity_mut(entity) {
        owner.insert(SpawnedScene { scene, root: Some(root) });
        // Without it, hiding an ancestor of the entity would not hide the instance.
        if let Some(context) = context
            && let Some(visibility) = context.types.visibility
        {
            log_failure(context.insert_default(&mut owner, visibility));
        }
    }
    root
}

fn report(world: &mut World, entity: Entity, finished: &Finished) {
    let Ok(mut owner) = world.get_entity_mut(entity) else { return };
    if owner.get::<Loading>().is_some_and(|loading| loading.ticket.id() == finished.id) {
        owner.remove::<Loading>();
    }
    if let Some(root) = finished.root {
        world.trigger(SceneInstanceReady { entity, root });
    } else if finished.report.status() == Status::Failed {
        log::error!("{}", finished.report);
        world.trigger(ReadyFailed { entity, report: finished.report.clone() });
    }
}
