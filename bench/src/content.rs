//! The worlds that every side must arrive at, described once.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;

#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component, Default)]
#[repr(C)]
pub struct Health {
    pub now: f32,
    pub max: f32,
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub transform: Transform,
    pub health: Option<Health>,
    pub children: Vec<Node>,
}

pub const ROOT: &str = "soldier";
pub const LIMBS: [&str; 3] = ["head", "left", "right"];
pub const PARTS: [&str; 4] = ["bone", "skin", "plate", "socket"];
pub const ROOT_HEALTH: Health = Health { now: 80.0, max: 100.0 };
pub const PART_HEALTH: Health = Health { now: 5.0, max: 10.0 };

pub fn offset(index: usize) -> Transform {
    Transform::from_xyz(index as f32, 0.5, 0.0)
}

/// 16 entities in three levels: 1, 3 and 12.
pub fn prefab() -> Node {
    let node =
        |name: &str, index, health, children| Node { name: name.into(), transform: offset(index), health, children };
    let parts = || PARTS.iter().enumerate().map(|(index, part)| node(part, index, Some(PART_HEALTH), vec![])).collect();
    node(
        ROOT,
        0,
        Some(ROOT_HEALTH),
        LIMBS.iter().enumerate().map(|(index, limb)| node(limb, index, None, parts())).collect(),
    )
}

/// A position with as many digits as an editor leaves.
fn scattered(index: usize) -> Transform {
    let along = |step: f32| (index as f32 * step).fract() * 2000.0 - 1000.0;
    Transform::from_xyz(along(0.618_034), along(0.754_877) / 100.0, along(0.569_84))
}

fn level(children: impl Iterator<Item = Node>) -> Node {
    Node { name: "level".into(), transform: Transform::IDENTITY, health: None, children: children.collect() }
}

/// A root with `count` entities below it, three in four of them with `Health`.
pub fn flat_level(count: usize) -> Node {
    level((0..count).map(|index| Node {
        name: format!("rock{index}"),
        transform: scattered(index).with_rotation(Quat::from_rotation_y(index as f32)),
        health: (index % 4 != 0).then_some(Health { now: (index % 50) as f32, max: 50.0 }),
        children: Vec::new(),
    }))
}

/// A root with `count` prefabs below it. Each has its own position, and its own health on its first limb's first part.
pub fn nested_level(count: usize) -> Node {
    level((0..count).map(|index| {
        let mut instance = Node { name: format!("soldier{index}"), transform: scattered(index), ..prefab() };
        instance.children[0].children[0].health = Some(Health { now: (index % 10) as f32, ..PART_HEALTH });
        instance
    }))
}

/// How many entities a world has, and a sum over what they are, whatever their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    pub entities: usize,
    sum: u64,
}

impl Digest {
    pub fn of(node: &Node, copies: usize) -> Self {
        fn add(digest: &mut Digest, node: &Node, parent: &str) {
            digest.add(&node.name, parent, &node.transform, node.health);
            for child in &node.children {
                add(digest, child, &node.name);
            }
        }
        let mut one = Self::default();
        add(&mut one, node, "");
        Self { entities: one.entities * copies, sum: one.sum.wrapping_mul(copies as u64) }
    }

    pub fn add(&mut self, name: &str, parent: &str, transform: &Transform, health: Option<Health>) {
        let numbers = transform.translation.to_array().into_iter().chain(transform.rotation.to_array());
        let numbers = numbers.chain(transform.scale.to_array()).chain(health.into_iter().flat_map(|h| [h.now, h.max]));
        let mut hasher = DefaultHasher::new();
        (name, parent).hash(&mut hasher);
        // flecs prints floats with ten decimals, which loses bits of those near zero.
        for number in numbers {
            ((f64::from(number) * 16.0).round() as i64).hash(&mut hasher);
        }
        self.entities += 1;
        self.sum = self.sum.wrapping_add(hasher.finish());
    }
}
