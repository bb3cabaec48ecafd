//! Switching levels at once, saving and loading.

use std::mem::MaybeUninit;

use bevy_ecs::prelude::*;
use maquette::{Entered, Level, Report, SceneSource, WorldSaves, WorldScenes};

use crate::{
    engine::{call_on, using},
    ids::{mq_entity, mq_world},
    pointers::{array_out, mq_text, optional_out, slice},
    status::{Outcome, call, mq_status},
    tree::find_one,
};

/// Enters a level or a saved game, and hands out its root.
fn enter(
    world: mq_world,
    root: Option<&mut MaybeUninit<mq_entity>>,
    how: impl FnOnce(&mut World) -> Outcome<Entered>,
) -> mq_status {
    let root = optional_out(root);
    call_on(world, |access| {
        let entered = how(access.whole()?)?;
        if let Some(root) = root {
            *root = entered.root.into();
        }
        Ok::<Report, _>(entered.report)
    })
}

/// Replaces the level. If the scene is missing or wrong, the present one goes on untouched. With a null `scene` it is the
/// project's default. `root` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_switch_level(
    world: mq_world,
    scene: mq_text,
    root: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    enter(world, root, |world| {
        let scene = world.project()?.startup_scene(scene.optional("scene")?)?;
        Ok(world.replace_level(scene)?)
    })
}

/// Loads a level beside the present one. `root` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_add_level(
    world: mq_world,
    scene: mq_text,
    root: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    enter(world, root, |world| Ok(world.add_level(scene.get("scene")?)?))
}

/// The root of the present level.
#[unsafe(no_mangle)]
pub extern "C" fn mq_level(world: mq_world, root: Option<&mut MaybeUninit<mq_entity>>) -> mq_status {
    find_one(world, root, "level", |world| {
        Ok(world.try_query_filtered::<Entity, With<Level>>().and_then(|mut all| all.iter(world).next()))
    })
}

/// Writes the level as a scene of the project. Instances stay instances, and an authored file keeps its comments.
#[unsafe(no_mangle)]
pub extern "C" fn mq_save_level(world: mq_world, scene: mq_text) -> mq_status {
    call_on(world, |access| Ok(access.whole()?.save_level(scene.get("scene")?)?))
}

/// Writes an entity and all below it as a scene of the project.
#[unsafe(no_mangle)]
pub extern "C" fn mq_save_prefab(world: mq_world, root: mq_entity, scene: mq_text) -> mq_status {
    call_on(world, |access| {
        let root = root.alive(access.world())?;
        Ok(access.whole()?.save_prefab(root, scene.get("scene")?)?)
    })
}

/// Writes every entity and resource of the game to a file, in one step.
#[unsafe(no_mangle)]
pub extern "C" fn mq_save_game(world: mq_world, path: mq_text) -> mq_status {
    call_on(world, |access| {
        let path = path.get("path")?;
        let save = access.whole()?.save_game()?;
        save.write_file(path)?;
        Ok(save.report)
    })
}

/// Writes every entity and resource of the game to bytes that are yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_save_game_bytes(
    world: mq_world,
    bytes: Option<&mut MaybeUninit<*mut u8>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    call(|| {
        let give = array_out(bytes, size)?;
        let save = using(world, |access| Ok(access.whole()?.save_game()?))?;
        give(&save.bytes);
        Ok(save.report)
    })
}

/// Replaces all entities with a saved game. `root` may be null, and gets the level's.
#[unsafe(no_mangle)]
pub extern "C" fn mq_load_game(world: mq_world, path: mq_text, root: Option<&mut MaybeUninit<mq_entity>>) -> mq_status {
    enter(world, root, |world| Ok(world.load_game(SceneSource::file(path.get("path")?))?))
}

/// Replaces all entities with a saved game that is in memory. `root` may be null, and gets the level's.
///
/// # Safety
/// There are `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_load_game_bytes(
    world: mq_world,
    bytes: *const u8,
    size: usize,
    root: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    // SAFETY: the caller's promise.
    enter(world, root, |world| Ok(world.load_game(SceneSource::bytes(unsafe { slice(bytes, size, "bytes")? }))?))
}
