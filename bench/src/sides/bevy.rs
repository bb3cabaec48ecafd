//! Bevy's own ways: BSN, `DynamicWorld`, and code.

use std::{alloc::Layout, time::Duration};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_ecs::{
    bundle::{BundleScratch, BundleWriter},
    component::ComponentId,
    entity::EntityHashMap,
    prelude::*,
    ptr::OwningPtr,
    relationship::RelationshipHookMode,
};
use bevy_scene::{ResolvedSceneRoot, Scene, ScenePlugin, bsn};
use bevy_transform::prelude::*;
use bevy_world_serialization::{
    DynamicWorld, DynamicWorldBuilder,
    serde::{DynamicWorldSerializer, WorldDeserializer},
};
use serde::de::DeserializeSeed;

use crate::{
    content::{self, Digest, Health, LIMBS, Node, PART_HEALTH, PARTS, ROOT, ROOT_HEALTH, offset},
    measure::timed,
};

/// The app of every side that runs on Bevy.
pub fn app(before_assets: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    before_assets(&mut app);
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), ScenePlugin, TransformPlugin));
    app
}

pub fn digest(world: &mut World) -> Digest {
    let mut digest = Digest::default();
    if crate::measure::profiled_side().is_some() {
        return digest;
    }
    let mut entities =
        world.query_filtered::<(Entity, &Name, &Transform, Option<&Health>, Option<&ChildOf>), With<GlobalTransform>>();
    let listed: usize = world.query::<&Children>().iter(world).map(|children| children.len()).sum();
    let mut children = 0;
    for (_, name, transform, health, parent) in entities.iter(world) {
        children += usize::from(parent.is_some());
        let parent = parent.and_then(|parent| world.get::<Name>(parent.parent()));
        digest.add(name, parent.map_or("", Name::as_str), transform, health.copied());
    }
    assert_eq!(children, listed, "both sides of the hierarchy are filled in");
    digest
}

/// Times `count` calls of `spawn`, after one whose entities are despawned again.
pub fn spawn_many(mut app: App, count: usize, mut spawn: impl FnMut(&mut World) -> Entity) -> (Duration, Digest) {
    let world = app.world_mut();
    let first = spawn(world);
    world.despawn(first);
    (
        timed(|| {
            for _ in 0..count {
                spawn(world);
            }
        })
        .0,
        digest(world),
    )
}

pub fn spawn_by_hand(count: usize) -> (Duration, Digest) {
    spawn_many(app(|_| {}), count, |world| {
        let root = world.spawn((Name::new(ROOT), offset(0), ROOT_HEALTH)).id();
        for (index, limb) in LIMBS.into_iter().enumerate() {
            let limb = world.spawn((Name::new(limb), offset(index), ChildOf(root))).id();
            for (index, part) in PARTS.into_iter().enumerate() {
                world.spawn((Name::new(part), offset(index), PART_HEALTH, ChildOf(limb)));
            }
        }
        root
    })
}

/// The least that a scene system can ask of Bevy: one `BundleWriter` write for each entity, with the hierarchy's hooks
/// skipped, from values that are known when compiling. It is the only public way to write components of run-time types
/// without those hooks.
pub fn spawn_by_bundle_writer(count: usize) -> (Duration, Digest) {
    fn push<T>(writer: &mut BundleWriter, id: ComponentId, value: T) {
        // SAFETY: each caller passes the ID of `T` in the world that is written to.
        OwningPtr::make(value, |value| unsafe { writer.push_component_by_id(id, value, Layout::new::<T>()) });
    }
    let mut app = app(|_| {});
    let ids = app
        .world_mut()
        .register_bundle::<(Name, Transform, Health, ChildOf, Children)>()
        .explicit_components()
        .to_vec();
    let root_name = Name::new(ROOT);
    let limb_names = LIMBS.map(Name::new);
    let part_names = PARTS.map(Name::new);
    let mut scratch = BundleScratch::default();
    spawn_many(app, count, |world| {
        let mut all = [Entity::PLACEHOLDER; 16];
        for entity in all.iter_mut().rev() {
            *entity = world.spawn_empty().id();
        }
        let mut write =
            |at: usize, name: &Name, index, health: Option<Health>, parent: Option<usize>, children: &[Entity]| {
                let mut writer = scratch.writer();
                push(&mut writer, ids[0], name.clone());
                push(&mut writer, ids[1], offset(index));
                if let Some(health) = health {
                    push(&mut writer, ids[2], health);
                }
                if let Some(parent) = parent {
                    push(&mut writer, ids[3], ChildOf(all[parent]));
                }
                if !children.is_empty() {
                    push(&mut writer, ids[4], Children::from_collection_risky(children.to_vec()));
                }
                // SAFETY: the IDs are of this world.
                unsafe {
                    writer.write_with_relationship_hook_insert_mode(
                        &mut world.entity_mut(all[at]),
                        RelationshipHookMode::Skip,
                    )
                }
            };
        write(0, &root_name, 0, Some(ROOT_HEALTH), None, &[all[1], all[6], all[11]]);
        for (index, limb) in [1, 6, 11].into_iter().enumerate() {
            write(limb, &limb_names[index], index, None, Some(0), &all[limb + 1..limb + 5]);
            for (part, name) in part_names.iter().enumerate() {
                write(limb + 1 + part, name, part, Some(PART_HEALTH), Some(limb), &[]);
            }
        }
        all[0]
    })
}

fn in_bsn(node: &Node) -> Box<dyn Scene> {
    let name = Name::new(node.name.clone());
    let transform = node.transform;
    let children: Vec<_> = node.children.iter().map(in_bsn).collect();
    let mut scene: Box<dyn Scene> = Box::new(bsn! { ~{name} ~{transform} });
    if let Some(health) = node.health {
        scene = Box::new((scene, bsn! { ~{health} }));
    }
    if children.is_empty() { scene } else { Box::new((scene, bsn! { Children [{ children }] })) }
}

/// Spawns a scene that is resolved once, and applied with scratch space that is reused.
pub fn spawn_bsn(prefab: &Node, count: usize) -> (Duration, Digest) {
    let app = app(|_| {});
    let resolved = ResolvedSceneRoot::resolve(in_bsn(prefab), app.world().resource(), app.world().resource()).unwrap();
    let mut scratch = BundleScratch::default();
    spawn_many(app, count, |world| {
        let mut root = world.spawn_empty();
        resolved.apply(&mut root, &mut scratch).unwrap();
        root.id()
    })
}

pub fn build(world: &mut World, node: &Node, parent: Option<Entity>) {
    let mut entity = world.spawn((Name::new(node.name.clone()), node.transform));
    if let Some(health) = node.health {
        entity.insert(health);
    }
    if let Some(parent) = parent {
        entity.insert(ChildOf(parent));
    }
    let entity = entity.id();
    for child in &node.children {
        build(world, child, Some(entity));
    }
}

/// Extracts only what a file needs, since Bevy derives the rest.
pub fn extract(world: &mut World) -> DynamicWorld {
    let entities: Vec<Entity> = world.query_filtered::<Entity, With<Transform>>().iter(world).collect();
    let registry = world.resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(world, &registry)
        .deny_all()
        .allow_component::<Name>()
        .allow_component::<Transform>();
    let builder = builder.allow_component::<Health>().allow_component::<ChildOf>().allow_component::<Children>();
    let builder = builder.allow_component::<crate::shapes::Note>().allow_component::<crate::shapes::Links>();
    builder.extract_entities(entities.into_iter()).build()
}

pub fn spawn_dynamic_world(count: usize) -> (Duration, Digest) {
    let mut source = app(|_| {});
    build(source.world_mut(), &content::prefab(), None);
    let prefab = extract(source.world_mut());
    let root = source
        .world_mut()
        .query_filtered::<Entity, (With<Transform>, Without<ChildOf>)>()
        .single(source.world())
        .unwrap();
    let mut entities = EntityHashMap::default();
    spawn_many(app(|_| {}), count, |world| {
        entities.clear();
        prefab.write_to_world(world, &mut entities).unwrap();
        entities[&root]
    })
}

/// Writes RON without indentation, which is faster to write and to read.
pub fn to_ron(world: &mut World) -> String {
    let extracted = extract(world);
    ron::to_string(&DynamicWorldSerializer::new(&extracted, &world.resource::<AppTypeRegistry>().read())).unwrap()
}

pub fn ron_of(level: &Node) -> String {
    let mut app = app(|_| {});
    build(app.world_mut(), level, None);
    to_ron(app.world_mut())
}

pub fn postcard_of(level: &Node) -> Vec<u8> {
    let mut app = app(|_| {});
    build(app.world_mut(), level, None);
    let extracted = extract(app.world_mut());
    postcard::to_vec(&DynamicWorldSerializer::new(&extracted, &app.world().resource::<AppTypeRegistry>().read()))
        .unwrap()
}

pub fn load_postcard(bytes: &[u8]) -> (Duration, Digest) {
    let mut app = app(|_| {});
    (timed(|| read(app.world_mut(), &mut postcard::Deserializer::from_bytes(bytes))).0, digest(app.world_mut()))
}

pub fn read_ron(world: &mut World, text: &str) {
    read(world, &mut ron::Deserializer::from_str(text).unwrap());
}

fn read<'a>(world: &mut World, file: impl serde::Deserializer<'a>) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    let mut server = world.resource::<AssetServer>().clone();
    let seed = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut server };
    let level = seed.deserialize(file).unwrap();
    level.write_to_world(world, &mut EntityHashMap::default()).unwrap();
}

pub fn load_ron(text: &str) -> (Duration, Digest) {
    let mut app = app(|_| {});
    (timed(|| read_ron(app.world_mut(), text)).0, digest(app.world_mut()))
}

pub fn save_ron(level: &Node) -> (Duration, Digest) {
    let mut app = app(|_| {});
    build(app.world_mut(), level, None);
    let (time, text) = timed(|| to_ron(app.world_mut()));
    (time, load_ron(&text).1)
}

/// Bevy's only way to bring instances up to date. It reads no file here.
pub fn respawn_bsn(count: usize) -> (Duration, Digest) {
    let mut app = app(|_| {});
    let resolved =
        ResolvedSceneRoot::resolve(in_bsn(&content::prefab()), app.world().resource(), app.world().resource()).unwrap();
    let mut scratch = BundleScratch::default();
    let mut spawn = |world: &mut World| {
        let mut root = world.spawn_empty();
        resolved.apply(&mut root, &mut scratch).unwrap();
        root.id()
    };
    let world = app.world_mut();
    let roots: Vec<Entity> = (0..count).map(|_| spawn(world)).collect();
    let (time, ()) = timed(|| {
        for root in roots {
            world.despawn(root);
            spawn(world);
        }
    });
    (time, digest(world))
}
