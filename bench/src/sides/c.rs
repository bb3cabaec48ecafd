//! Maquette, through the functions that a C program calls, with `Health` as a C struct.

use std::{
    ffi::{CStr, CString},
    mem::MaybeUninit,
    time::Duration,
};

use maquette_capi::*;
use tempfile::TempDir;

use super::ours;
use crate::{
    content::{self, Digest, Health},
    measure::timed,
};

/// The benchmark's Rust `Health` registers itself in every world, so the struct has another name of that length.
fn renamed(text: &str) -> String {
    text.replace("Health", "Vigour")
}

/// What a call that must succeed hands out.
fn got<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> mq_status) -> T {
    let mut result = MaybeUninit::uninit();
    assert_eq!(call(Some(&mut result)), mq_status::MQ_OK);
    // SAFETY: a call that succeeds has written it.
    unsafe { result.assume_init() }
}

/// # Safety
/// The call hands out an array.
unsafe fn all<T: Copy>(
    call: impl FnOnce(Option<&mut MaybeUninit<*mut T>>, Option<&mut MaybeUninit<usize>>) -> mq_status,
) -> Vec<T> {
    let mut count = MaybeUninit::uninit();
    let items = got(|items| call(items, Some(&mut count)));
    // SAFETY: the caller's promise. The array is ours to free.
    unsafe {
        let copy = std::slice::from_raw_parts(items, count.assume_init()).to_vec();
        mq_free(items.cast());
        copy
    }
}

/// A world that has gathered its types, but read no scene.
struct Game(mq_world, mq_type, #[expect(dead_code, reason = "it keeps the files")] TempDir);

impl Game {
    fn open() -> Self {
        let folder = TempDir::new().unwrap();
        let prefab = content::prefab();
        std::fs::write(folder.path().join(ours::PREFAB), renamed(&ours::prefab_file(&prefab))).unwrap();
        std::fs::write(folder.path().join("limb.scene.json"), renamed(&ours::flat_file(&prefab.children[0]))).unwrap();
        let path = Box::leak(CString::new(folder.path().to_str().unwrap()).unwrap().into_boxed_c_str());
        let world = got(|world| mq_open((&*path).into(), None, world));
        let fields = [(c"now", 0), (c"max", 4)].map(|(name, offset)| mq_field {
            name: name.into(),
            offset,
            size: 4,
            r#type: MQ_F32,
            ..Default::default()
        });
        let health = mq_struct {
            name: c"Vigour".into(),
            size: 8,
            fields: fields.as_ptr(),
            field_count: 2,
            ..Default::default()
        };
        // SAFETY: there are two fields.
        let health = got(|ty| unsafe { mq_declare(world, Some(&health), ty) });
        got(|ty| mq_find_type(world, c"Transform".into(), ty));
        Self(world, health, folder)
    }

    fn digest(self) -> Digest {
        let Self(world, health, _) = self;
        let mut digest = Digest::default();
        // SAFETY: each pointer is used as the header says.
        unsafe {
            let mut open: Vec<_> =
                all(|items, count| mq_roots(world, items, count)).into_iter().map(|it| (it, String::new())).collect();
            while let Some((entity, parent)) = open.pop() {
                let text = got(|name| mq_name(world, entity, name));
                let name = CStr::from_ptr(text).to_string_lossy().into_owned();
                let mut value = MaybeUninit::uninit();
                mq_free(text.cast());
                // An entity without the component gives a null pointer.
                _ = mq_get(world, entity, health, 8, Some(&mut value));
                let transform = got(|it| mq_get_transform(world, entity, it));
                let health = value.assume_init().cast::<Health>().as_ref();
                let translation = transform.position.into();
                let scale = transform.scale.into();
                let rotation = bevy_math::Quat::from_array(transform.rotation);
                let transform = bevy_transform::components::Transform { translation, rotation, scale };
                digest.add(&name, &parent, &transform, health.copied());
                open.extend(
                    all(|items, count| mq_children(world, entity, items, count))
                        .into_iter()
                        .map(|it| (it, name.clone())),
                );
            }
        }
        assert_eq!(mq_close(world), mq_status::MQ_OK);
        digest
    }
}

pub fn spawn(count: usize, is_batch: bool) -> (Duration, Digest) {
    let game = Game::open();
    let world = game.0;
    let mut roots = vec![mq_entity::default(); count];
    let prefab = got(|prefab| mq_prepare(world, c"soldier.scene.json".into(), prefab));
    assert_eq!(mq_despawn(world, got(|root| mq_spawn(world, prefab, None, root))), mq_status::MQ_OK);
    let (time, ()) = timed(|| {
        if is_batch {
            // SAFETY: there is room for each root.
            let status = unsafe { mq_spawn_batch(world, prefab, std::ptr::null(), count, roots.as_mut_ptr()) };
            assert_eq!(status, mq_status::MQ_OK);
        } else {
            roots.fill_with(|| got(|root| mq_spawn(world, prefab, None, root)));
        }
    });
    (time, game.digest())
}

pub fn load(text: &str) -> (Duration, Digest) {
    let game = Game::open();
    let text = renamed(text);
    let (time, _) = timed(|| {
        // SAFETY: the text has that length.
        let level = got(|level| unsafe { mq_prepare_bytes(game.0, text.as_ptr(), text.len(), level) });
        got(|root| mq_spawn(game.0, level, Some(&mq_placement { name: c"level".into(), ..Default::default() }), root))
    });
    (time, game.digest())
}
