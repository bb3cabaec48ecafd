//! Lets UI stand anywhere in a scene.

use bevy::prelude::*;

/// Marks an entity whose `Node` is only there for the UI below it.
#[derive(Component, Clone)]
pub(crate) struct Bridge;

type Placed = (With<Node>, Or<(Added<Node>, Changed<ChildOf>)>);

/// Bevy lays out a node only if all its ancestors are nodes. Those that are not get one that fills the screen, and
/// neither shows nor takes clicks.
pub(crate) fn bridge(
    placed: Query<Entity, Placed>,
    parents: Query<&ChildOf>,
    nodes: Query<(), With<Node>>,
    mut commands: Commands,
) {
    let screen = Node { position_type: PositionType::Absolute, width: percent(100), height: percent(100), ..default() };
    for node in &placed {
        for ancestor in parents.iter_ancestors(node).take_while(|&ancestor| !nodes.contains(ancestor)) {
            commands.entity(ancestor).try_insert_if_new((screen.clone(), Bridge));
        }
    }
}
