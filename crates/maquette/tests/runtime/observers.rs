//! Hooks and observers that change the world while an instance is being written.

use bevy_app::App;
use bevy_ecs::prelude::*;
use maquette::prelude::*;
use serde_json::json;

use crate::{
    game::{self, Follow},
    support::{entity_count, spawn},
};

/// Spawns a tree whose entity `watcher` is written before its target, and runs `act` on (watcher, target) at that time.
fn spawn_with(act: fn(&mut Commands, Entity, Entity)) -> (App, Entity, u32) {
    let mut app = game::app(json!({ "extra": {}, "main": { "entities": {
        "watcher": { "components": { "Follow": { "target": "branch" } }, "relations": { "DistanceTo": { "leaf": 1 } } },
        "eye": { "parent": "watcher" }, "lash": { "parent": "eye" },
        "branch": {}, "twig": { "parent": "branch" }, "leaf": { "parent": "twig" } } } }));
    app.add_observer(move |add: On<Add<Follow>>, follow: Query<&Follow>, mut commands: Commands| {
        act(&mut commands, add.entity, follow.get(add.entity).unwrap().target.unwrap());
    });
    app.world_mut().prepare("extra.scene.json").unwrap();
    let before = entity_count(app.world());
    let root = spawn(&mut app, "main");
    assert_hierarchy_is_sound(app.world_mut());
    let spawned = entity_count(app.world()) - before;
    (app, root, spawned)
}

pub fn assert_hierarchy_is_sound(world: &mut World) {
    for (parent, children) in world.query::<(Entity, &Children)>().iter(world) {
        assert!(
            !children.is_empty() && children.iter().all(|child| world.get::<ChildOf>(child) == Some(&ChildOf(parent)))
        );
    }
    for (child, parent) in world.query::<(Entity, &ChildOf)>().iter(world) {
        assert_eq!(world.get::<Children>(parent.parent()).unwrap().iter().filter(|&listed| listed == child).count(), 1);
    }
}

#[test]
fn despawning_the_entity_in_hand_takes_its_unwritten_subtree() {
    assert_eq!(spawn_with(|commands, watcher, _| commands.entity(watcher).despawn()).2, 4);
}

#[test]
fn despawning_an_unwritten_entity_takes_its_subtree() {
    assert_eq!(spawn_with(|commands, _, branch| commands.entity(branch).despawn()).2, 4);
}

#[test]
fn a_child_added_to_an_unwritten_entity_stays() {
    let (app, root, spawned) = spawn_with(|commands, _, branch| {
        commands.spawn(ChildOf(branch));
    });
    assert_eq!(
        (spawned, app.world().get::<Children>(app.world().find(root, "branch").unwrap()).unwrap().len()),
        (8, 2)
    );
}

#[test]
fn an_unwritten_entity_keeps_the_parent_that_it_was_given() {
    let (app, root, _) = spawn_with(|commands, watcher, branch| {
        commands.entity(branch).insert(ChildOf(watcher));
    });
    let world = app.world();
    assert_eq!(
        world.get::<ChildOf>(world.find(root, "branch").unwrap()).map(ChildOf::parent),
        world.find(root, "watcher")
    );
}

#[test]
fn an_observer_can_spawn_another_scene() {
    assert_eq!(
        spawn_with(|commands, watcher, _| {
            commands.instantiate(Placement::of("extra.scene.json").below(watcher));
        })
        .2,
        8
    );
}
