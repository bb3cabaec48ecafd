//! avian finds every contact anew after a load, and would announce each as a collision that starts. A trap would then hurt
//! twice. So a save lists the pairs that touch, and those go on touching in silence.

use avian3d::{
    collision::{contact_types::ContactEdgeFlags, narrow_phase::NarrowPhaseSystems},
    prelude::*,
};
use bevy::{ecs::entity::EntityHashSet, prelude::*};
use maquette::{
    Transient,
    internal::{AppEngineTypes, BeforeSave, Class},
};

use crate::collider::Waiting;

/// The colliders whose collision had been announced when the game was saved. It lasts until avian has seen them again.
#[derive(Resource, Reflect, Clone, Default)]
#[reflect(Resource, Default, Clone)]
#[type_path = "maquette"]
struct SavedContacts(Vec<[Entity; 2]>);

/// Those whose events are off for this step.
#[derive(Resource, Default)]
struct Muted(Vec<[Entity; 2]>);

pub(super) fn plugin(app: &mut App) {
    let muting = mute.in_set(NarrowPhaseSystems::First).run_if(resource_exists::<SavedContacts>).ambiguous_with_all();
    app.register_type::<SavedContacts>()
        .init_resource::<Muted>()
        .classify(&[(Class::Progress, "maquette", "SavedContacts")])
        .add_systems(PhysicsSchedule, (muting, unmute.in_set(NarrowPhaseSystems::Last).ambiguous_with_all()))
        .before_each_save(note)
        .before_each_load(forget_last_game);
}

fn note(world: &mut World, save: &mut BeforeSave) {
    let Some(graph) = world.get_resource::<ContactGraph>() else { return };
    let kept: EntityHashSet = save.kept.iter().copied().collect();
    let is_saved = |&entity: &Entity| {
        let mut line = std::iter::successors(Some(entity), |&at| Some(world.get::<ChildOf>(at)?.parent()));
        line.all(|at| world.get::<Transient>(at).is_none() || kept.contains(&at))
    };
    let mut pairs = Vec::new();
    for pair in graph.iter_active_touching().chain(graph.iter_sleeping_touching()) {
        let ends = [pair.collider1, pair.collider2];
        if graph.get_edge_by_id(pair.contact_id).is_some_and(|edge| edge.events_enabled()) && ends.iter().all(is_saved)
        {
            pairs.push(ends);
        }
    }
    if pairs.is_empty() {
        return;
    }
    match world.get_resource_mut::<SavedContacts>() {
        // The game was loaded so lately that some pairs are still to be seen. Those that touch already are passed over.
        Some(mut earlier) => earlier.0.append(&mut pairs),
        None => {
            world.insert_resource(SavedContacts(pairs));
            save.afterwards.push(Box::new(|world| drop(world.remove_resource::<SavedContacts>())));
        }
    }
}

/// Despawning the last game has ended all its collisions, which is no news to the one that is loaded.
fn forget_last_game(world: &mut World) {
    world.remove_resource::<SavedContacts>();
    if let Some(mut started) = world.get_resource_mut::<Messages<CollisionStart>>() {
        started.clear();
    }
    if let Some(mut ended) = world.get_resource_mut::<Messages<CollisionEnd>>() {
        ended.clear();
    }
}

fn mute(
    (mut saved, mut muted): (ResMut<SavedContacts>, ResMut<Muted>),
    mut graph: ResMut<ContactGraph>,
    waiting: Query<(), With<Waiting>>,
    mut commands: Commands,
) {
    for [a, b] in saved.0.extract_if(.., |pair| !pair.iter().any(|&it| waiting.contains(it))) {
        match graph.get_edge_mut(a, b) {
            Some(edge) if edge.is_touching() || !edge.events_enabled() => continue,
            Some(edge) => edge.flags.remove(ContactEdgeFlags::CONTACT_EVENTS),
            None => {}
        }
        muted.0.push([a, b]);
    }
    if saved.0.is_empty() {
        commands.remove_resource::<SavedContacts>();
    }
}

/// A pair that has come apart gets the end of its collision, as it would have without the save.
fn unmute(
    mut muted: ResMut<Muted>,
    mut graph: ResMut<ContactGraph>,
    (bodies, mut lists): (Query<&ColliderOf>, Query<&mut CollidingEntities>),
    mut ended: MessageWriter<CollisionEnd>,
) {
    for [a, b] in muted.0.drain(..) {
        if let Some(edge) = graph.get_edge_mut(a, b) {
            edge.flags.insert(ContactEdgeFlags::CONTACT_EVENTS);
            if edge.is_touching() {
                continue;
            }
        }
        let [body1, body2] = [a, b].map(|collider| bodies.get(collider).ok().map(|of| of.body));
        ended.write(CollisionEnd { collider1: a, collider2: b, body1, body2 });
        for (owner, other) in [(a, b), (b, a)] {
            if let Ok(mut list) = lists.get_mut(owner) {
                list.remove(&other);
            }
        }
    }
}
