//! Keeps the instance below each [`SceneInstance`] in step with that component, through requests.

mod persistence;
mod retry;

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use maquette_core::Status;
pub(crate) use persistence::follow_persistence;
use persistence::match_persistence;
pub(crate) use retry::{Retries, retry_failed};

use crate::{
    components::{Persistent, SceneInstance, SpawnedScene, Unready},
    context::log_failure,
    gc,
    hierarchy::{self, has},
    instance::{self, Member},
    prototype::PrototypeCache,
    references::SceneRef,
    request::{Finished, Request, Ticket},
    spawn::{Placement, ReadyFailed},
};

/// Triggered on an entity when the instance of its [`SceneInstance`] is [`Ready`](crate::Ready): after each spawn, and
/// also when the entity has come from a save or is a duplicate.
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

/// Marks an entity whose instance is still to be announced: once it is ready, and is of the scene that the component names.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Unannounced;

/// Marks an entity whose [`SpawnedScene`] has been looked at. One that a save or a duplicate has brought lacks it at first.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Followed;

/// Announces the instances that a save or a duplicate has brought, at once, so that what observers spawn for them can be
/// merged with what has come along. Gives whether there were any.
pub(crate) fn announce_brought(world: &mut World) -> bool {
    let Some(record) = world.component_id::<SpawnedScene>() else { return false };
    let [followed, unannounced] = [world.component_id::<Followed>(), world.component_id::<Unannounced>()];
    let mut owners = Vec::new();
    for archetype in world.archetypes().iter().filter(|archetype| archetype.contains(record)) {
        if !followed.is_some_and(|id| archetype.contains(id)) || unannounced.is_some_and(|id| archetype.contains(id)) {
            owners.extend(archetype.entities().iter().map(|entity| entity.id()));
        }
    }
    owners.retain(|&owner| has::<SceneInstance>(world, owner));
    for &owner in &owners {
        check_brought_instance(world, owner);
        announce(world, owner);
        world.flush();
    }
    !owners.is_empty()
}

type MayBeOutdated = (Or<(Changed<SceneInstance>, With<Unannounced>)>, Allow<Disabled>);

pub(crate) fn follow_changes(owners: Query<(Entity, Ref<SceneInstance>), MayBeOutdated>, mut commands: Commands) {
    for (entity, wanted) in &owners {
        let is_added = wanted.is_added();
        let is_changed = wanted.is_changed();
        commands.queue(move |world: &mut World| {
            if is_added {
                check_brought_instance(world, entity);
            }
            if is_changed {
                follow(world, entity);
            }
            announce(world, entity);
        });
    }
}

/// Removal takes effect at once, so that removing the component and inserting it again starts the scene anew.
pub(crate) fn follow_removal(removed: On<Remove<SceneInstance>>, mut commands: Commands) {
    let entity = removed.entity;
    commands.queue(move |world: &mut World| follow(world, entity));
}

/// A save or a duplicate brings its instance along. A clone of the entity alone has only the record of the original's.
fn check_brought_instance(world: &mut World, entity: Entity) {
    if !has::<SpawnedScene>(world, entity) || has::<Followed>(world, entity) {
        return;
    }
    world.entity_mut(entity).insert(Followed);
    let Some(root) = spawned_root(world, entity) else { return };
    let is_other_owner = |other: Entity| other != entity && spawned_root(world, other) == Some(root);
    let is_anothers = hierarchy::is_alive(world, root)
        && hierarchy::parent(world, root) != Some(entity)
        && hierarchy::entities_with::<SpawnedScene>(world).into_iter().any(is_other_owner);
    if is_anothers {
        world.entity_mut(entity).remove::<SpawnedScene>();
    } else {
        world.entity_mut(entity).insert(Unannounced);
    }
}

fn announce(world: &mut World, entity: Entity) {
    let root = spawned_root(world, entity).filter(|&root| hierarchy::is_alive(world, root));
    let is_waiting =
        root.is_some_and(|root| hierarchy::self_and_ancestors(world, root).any(|at| has::<Unready>(world, at)));
    if !has::<Unannounced>(world, entity) || is_waiting || is_outdated(world, entity) {
        return;
    }
    world.entity_mut(entity).remove::<Unannounced>();
    if let Some(root) = root {
        world.trigger(SceneInstanceReady { entity, root });
    }
}

fn spawned_root(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<SpawnedScene>(entity)?.root
}

/// Whether two references are one scene, however each is spelled.
fn is_same_scene(world: &World, a: &SceneRef, b: &SceneRef) -> bool {
    let resolve = |scene: &SceneRef| PrototypeCache::get(world)?.resolve(&scene.0).ok();
    a == b || resolve(a).is_some_and(|a| Some(a) == resolve(b))
}

fn wanted_scene(world: &World, entity: Entity) -> Option<&SceneRef> {
    world.get::<SceneInstance>(entity).map(|wanted| &wanted.0).filter(|scene| !scene.0.is_empty())
}

/// Whether what an entity has spawned is not what its component names.
pub(crate) fn is_outdated(world: &World, entity: Entity) -> bool {
    match (wanted_scene(world, entity), world.get::<SpawnedScene>(entity)) {
        (Some(wanted), Some(spawned)) => !is_same_scene(world, wanted, &spawned.scene),
        (Some(_), None) => true,
        (None, spawned) => spawned.is_some_and(|spawned| spawned.root.is_some()),
    }
}

fn follow(world: &mut World, entity: Entity) {
    let wanted = wanted_scene(world, entity).cloned();
    let is_wanted = |scene: &SceneRef| wanted.as_ref().is_some_and(|wanted| is_same_scene(world, wanted, scene));
    if world.get::<Loading>(entity).is_some_and(|loading| is_wanted(&loading.scene)) {
        return;
    }
    let is_spawned = world.get::<SpawnedScene>(entity).is_some_and(|spawned| is_wanted(&spawned.scene));
    let Ok(mut owner) = world.get_entity_mut(entity) else { return };
    owner.remove::<retry::Failed>();
    if let Some(loading) = owner.take::<Loading>() {
        loading.ticket.cancel();
    }
    let Some(scene) = wanted else { return despawn_instance(world, entity) };
    if is_spawned {
        return;
    }
    if let Some(root) = authored_instance(world, entity, &scene) {
        world.entity_mut(entity).insert((SpawnedScene::of(scene, root), Followed, Unannounced));
        return match_persistence(world, entity);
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

/// For an entity that has spawned nothing yet, the child that its file makes an instance of `scene`. Saving a level writes
/// that child, and spawning another beside it would add one more with each save.
fn authored_instance(world: &World, entity: Entity, scene: &SceneRef) -> Option<Entity> {
    let owner = instance::member_of(world, entity).filter(|_| !has::<SpawnedScene>(world, entity))?;
    let scene = PrototypeCache::get(world)?.resolve(&scene.0).ok()?;
    let is_it = |child: Member| child.root() == owner.root() && child.source() == Some(&scene);
    hierarchy::children(world, entity)
        .iter()
        .copied()
        .find(|&child| instance::member_of(world, child).is_some_and(is_it))
}

/// Despawns what an entity's component has spawned. A root that the game has moved elsewhere is the game's now.
fn despawn_instance(world: &mut World, entity: Entity) {
    let Ok(mut owner) = world.get_entity_mut(entity) else { return };
    let Some(spawned) = owner.take::<SpawnedScene>() else { return };
    if spawned.lends_persistence {
        owner.remove::<Persistent>();
    }
    if let Some(root) = spawned.root
        && hierarchy::parent(world, root) == Some(entity)
    {
        gc::despawn_sparing_guests(world, root);
    }
}

/// Makes room for a scene that has loaded, and gives the entity to write its root to. The new instance is noted before it
/// is written, so that a save by one of its observers does not spawn it a second time.
fn replace_instance(world: &mut World, entity: Entity, scene: SceneRef) -> Entity {
    despawn_instance(world, entity);
    let root = world.spawn_empty().id();
    let context = PrototypeCache::get(world).map(|cache| cache.context.clone());
    if let Ok(mut owner) = world.get_entity_mut(entity) {
        owner.insert((SpawnedScene::of(scene, root), Followed)).remove::<Unannounced>();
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
    let is_outdated = is_outdated(world, entity);
    let Ok(mut owner) = world.get_entity_mut(entity) else { return };
    if owner.get::<Loading>().is_some_and(|loading| loading.ticket.id() == finished.id) {
        owner.remove::<Loading>();
    }
    if finished.root.is_some() && is_outdated {
        // An observer has asked for another scene while this one was spawned.
        owner.insert(Unannounced);
    } else if let Some(root) = finished.root {
        world.trigger(SceneInstanceReady { entity, root });
    } else if finished.report.status() == Status::Failed {
        log::error!("{}", finished.report);
        // The component goes on naming what is there, so that a save of it can be loaded.
        if let Some(spawned) = owner.get::<SpawnedScene>().map(|spawned| spawned.scene.clone())
            && let Some(mut wanted) = owner.get_mut::<SceneInstance>()
        {
            wanted.0 = spawned;
        } else {
            retry::when_files_change(world, entity);
        }
        world.trigger(ReadyFailed { entity, report: finished.report.clone() });
    }
}
