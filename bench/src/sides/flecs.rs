//! flecs: prefabs instantiated in bulk, and its JSON format. It keeps no world transform, so it does a little less.

use std::{ffi::CString, time::Duration};

use bevy_math::Quat;
use flecs_ecs::{prelude::*, sys};

use crate::{
    content::{self, Digest, Node},
    measure::timed,
};

#[derive(Component, Clone, Copy, Default)]
#[flecs(meta)]
#[repr(C)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Clone, Copy, Default)]
#[flecs(meta)]
#[repr(C)]
struct Rotation {
    x: f32,
    y: f32,
    z: f32,
    w: f32,
}

#[derive(Component, Clone, Copy, Default)]
#[flecs(meta)]
#[repr(C)]
struct Transform {
    translation: Vec3,
    rotation: Rotation,
    scale: Vec3,
}

#[derive(Component, Clone, Copy, Default)]
#[flecs(meta)]
#[repr(C)]
struct Health {
    now: f32,
    max: f32,
}

fn world() -> World {
    let world = World::new();
    world.component_named::<Vec3>("Vec3");
    world.component_named::<Rotation>("Rotation");
    world.component_named::<Transform>("Transform");
    world.component_named::<Health>("Health");
    world
}

fn build<'w>(world: &'w World, node: &Node, parent: Option<EntityView>, is_prefab: bool) -> EntityView<'w> {
    let entity = if is_prefab { world.prefab() } else { world.entity() };
    if let Some(parent) = parent {
        entity.child_of(parent);
    }
    let vector = |[x, y, z]: [f32; 3]| Vec3 { x, y, z };
    let [x, y, z, w] = node.transform.rotation.to_array();
    let translation = vector(node.transform.translation.into());
    let scale = vector(node.transform.scale.into());
    entity.set_name(&node.name).set(Transform { translation, rotation: Rotation { x, y, z, w }, scale });
    if let Some(health) = node.health {
        entity.set(Health { now: health.now, max: health.max });
    }
    for child in &node.children {
        build(world, child, Some(entity), is_prefab);
    }
    entity
}

fn digest(world: &World) -> Digest {
    // Names are unique among siblings, so the roots of instances have none.
    let name = |entity: EntityView| entity.get_name().unwrap_or(content::ROOT.into());
    let mut digest = Digest::default();
    world.each_entity::<(&Transform, Option<&Health>)>(
        |entity, (Transform { translation, rotation, scale }, health)| {
            let transform = bevy_transform::prelude::Transform {
                translation: [translation.x, translation.y, translation.z].into(),
                rotation: Quat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w),
                scale: [scale.x, scale.y, scale.z].into(),
            };
            let health = health.map(|health| content::Health { now: health.now, max: health.max });
            digest.add(&name(entity), &entity.parent().map(name).unwrap_or_default(), &transform, health);
        },
    );
    digest
}

pub fn spawn(prefab: &Node, count: usize, is_batch: bool) -> (Duration, Digest) {
    let world = world();
    let prefab = build(&world, prefab, None, true);
    world.entity().is_a(prefab).destruct();
    let is_a = ecs_pair(flecs::IsA::ID, *prefab.id());
    // SAFETY: the world is alive, and the pair names a prefab of it.
    let (time, ()) = timed(|| unsafe {
        if is_batch {
            sys::ecs_bulk_new_w_id(world.ptr_mut(), is_a, count as i32);
        } else {
            for _ in 0..count {
                sys::ecs_new_w_id(world.ptr_mut(), is_a);
            }
        }
    });
    (time, digest(&world))
}

pub fn json_of(level: &Node) -> CString {
    let world = world();
    build(&world, level, None, false);
    CString::new(world.to_json_world(None)).unwrap()
}

pub fn load_json(text: &CString) -> (Duration, Digest) {
    let world = world();
    // SAFETY: the world is alive, and the text ends in a zero.
    let (time, end) = timed(|| unsafe { sys::ecs_world_from_json(world.ptr_mut(), text.as_ptr(), std::ptr::null()) });
    assert!(!end.is_null(), "flecs reads its own JSON");
    (time, digest(&world))
}

pub fn save_json(level: &Node) -> (Duration, Digest) {
    let world = world();
    build(&world, level, None, false);
    let (time, text) = timed(|| world.to_json_world(None));
    (time, load_json(&CString::new(text).unwrap()).1)
}
