//! An `AnimationGraph` that code has made, in a form that a save can hold. Its nodes keep their indices.

use bevy::{
    animation::{AnimationTargetId, graph::AnimationDiGraph},
    prelude::*,
};

#[derive(Reflect, Default)]
#[reflect(Default)]
#[type_path = "maquette"]
pub(super) struct SavedGraph {
    nodes: Vec<AnimationGraphNode>,
    /// Each from a parent to a child.
    edges: Vec<[u32; 2]>,
    root: u32,
    mask_groups: Vec<(AnimationTargetId, u64)>,
}

impl SavedGraph {
    #[expect(clippy::unnecessary_wraps, reason = "other assets may have no saved form")]
    pub fn of(graph: &AnimationGraph) -> Option<Self> {
        let ends = graph.graph.raw_edges().iter().map(|edge| [edge.source(), edge.target()]);
        Some(Self {
            nodes: graph.graph.node_weights().cloned().collect(),
            edges: ends.map(|ends| ends.map(|node| node.index() as u32)).collect(),
            root: graph.root.index() as u32,
            mask_groups: graph.mask_groups.iter().map(|(target, mask)| (*target, *mask)).collect(),
        })
    }

    pub fn into_graph(self) -> Option<AnimationGraph> {
        let mut graph = AnimationDiGraph::default();
        let nodes: Vec<AnimationNodeIndex> = self.nodes.into_iter().map(|node| graph.add_node(node)).collect();
        let node = |index: u32| nodes.get(index as usize).copied();
        for [parent, child] in self.edges {
            graph.add_edge(node(parent)?, node(child)?, ());
        }
        Some(AnimationGraph { graph, root: node(self.root)?, mask_groups: self.mask_groups.into_iter().collect() })
    }
}
