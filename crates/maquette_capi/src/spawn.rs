//! Preparing scenes, and spawning them.

use std::mem::MaybeUninit;

use maquette::{CommandsScenes, Placement, Prototype, Report, SceneSource, WorldScenes};

use crate::{
    arguments::mq_argument,
    engine::{Access, call_on, using},
    ids::{mq_entity, mq_prototype, mq_world},
    pointers::{mq_text, optional_out, out, slice},
    status::{
        Outcome, call,
        mq_status::{self, *},
    },
    transform::mq_transform,
};

/// Where an instance goes, and how it differs from its scene. All zeros change nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_placement<'a> {
    /// The root's parent, or none.
    pub parent: mq_entity,
    /// The root's name, or null.
    pub name: mq_text,
    /// Whether `position` counts.
    pub has_position: bool,
    /// The root's position. It keeps its rotation and scale.
    pub position: [f32; 3],
    /// The root's whole transform, or null.
    pub transform: Option<&'a mq_transform>,
    /// JSON with what a variant's file may hold, such as `components` and `overrides`; or null. To use the same often,
    /// prepare a variant.
    pub overrides: mq_text,
    /// Values for the scene's parameters, or null. Nothing is composed again for them.
    pub arguments: *const mq_argument,
    /// How many of them there are.
    pub argument_count: usize,
}

impl mq_placement<'_> {
    #[inline]
    pub(crate) fn of(&self, access: &Access, scene: SceneSource) -> Outcome<Placement> {
        let mut placement = Placement::of(scene);
        if let Some(parent) = self.parent.alive_or_none(access.world())? {
            placement = placement.below(parent);
        }
        if let Some(name) = self.name.optional("name")? {
            placement = placement.named(name.to_owned());
        }
        // SAFETY: only C makes a placement with arguments, and it promises that many.
        for argument in unsafe { slice(self.arguments, self.argument_count, "arguments")? } {
            placement = placement.arg(argument.name.get("name")?.to_owned(), argument.value(access.world())?);
        }
        if let Some(transform) = self.transform {
            placement = placement.with_transform(transform.checked()?);
        }
        Ok(if self.has_position { placement.at(self.position) } else { placement })
    }

    pub(crate) fn changes(&self) -> Outcome<Option<serde_json::Value>> {
        self.overrides.optional_json("overrides")
    }

    fn of_prototype(&self, access: &mut Access, prototype: &Prototype) -> Outcome<Placement> {
        let Some(changes) = self.changes()? else { return self.of(access, prototype.into()) };
        let scene = prototype.scene();
        if !scene.is_project_file() {
            let hint = "put all changes into one call of `mq_prepare_variant`";
            return Err(MQ_INVALID.because("only a scene of the project can take `overrides`", hint));
        }
        let variant = access.whole()?.prepare_variant(scene.reference().as_str(), changes)?;
        self.of(access, variant.into())
    }
}

/// Gives a prototype an ID. The cache lets go of the scene, so that releasing the ID frees it.
pub(crate) fn keep(access: &mut Access, prototype: Prototype) -> mq_prototype {
    let scene = prototype.scene();
    if scene.is_project_file() {
        access.command(|commands| {
            commands.queue(move |world: &mut bevy_ecs::world::World| world.release(scene.reference().as_str()))
        });
    }
    mq_prototype { id: access.change_host(|host| host.prototypes.insert(prototype)) }
}

fn prepare(
    world: mq_world,
    prototype: Option<&mut MaybeUninit<mq_prototype>>,
    source: impl FnOnce() -> Outcome<SceneSource>,
) -> mq_status {
    call(|| {
        let id = out(prototype, "prototype")?;
        let source = source()?;
        using(world, |access| {
            let prototype = access.whole()?.prepare(source)?;
            let report: Report = prototype.report();
            *id = keep(access, prototype);
            Ok(report)
        })
    })
}

/// Reads, composes and checks a scene, and makes it ready to spawn. It does not wait for assets. Release the prototype
/// with `mq_release`, or leave that to `mq_close`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_prepare(
    world: mq_world,
    scene: mq_text,
    prototype: Option<&mut MaybeUninit<mq_prototype>>,
) -> mq_status {
    prepare(world, prototype, || Ok(scene.get("scene")?.into()))
}

/// Prepares a variant of a scene, as `mq_prepare` does a scene. `changes` is JSON with what a variant's file may hold.
#[unsafe(no_mangle)]
pub extern "C" fn mq_prepare_variant(
    world: mq_world,
    scene: mq_text,
    changes: mq_text,
    prototype: Option<&mut MaybeUninit<mq_prototype>>,
) -> mq_status {
    prepare(world, prototype, || Ok(SceneSource::variant(scene.get("scene")?, changes.json("changes")?)))
}

/// Prepares the content of a scene file, as `mq_prepare` does a file. The bytes are copied.
///
/// # Safety
/// There are `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_prepare_bytes(
    world: mq_world,
    bytes: *const u8,
    size: usize,
    prototype: Option<&mut MaybeUninit<mq_prototype>>,
) -> mq_status {
    // SAFETY: the caller's promise.
    prepare(world, prototype, || Ok(SceneSource::bytes(unsafe { slice(bytes, size, "bytes")? })))
}

/// Ends a prototype's ID. Its scene and assets are freed within seconds, once no instance uses them.
#[unsafe(no_mangle)]
pub extern "C" fn mq_release(world: mq_world, prototype: mq_prototype) -> mq_status {
    call_on(world, |access| access.change_host(|host| host.prototypes.remove(prototype.id)).map(drop))
}

/// Spawns an instance. All its entities exist when the call returns, or in a lifecycle callback when that has
/// returned. `placement` and `root` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_spawn(
    world: mq_world,
    prototype: mq_prototype,
    placement: Option<&mq_placement>,
    root: Option<&mut MaybeUninit<mq_entity>>,
) -> mq_status {
    let root = optional_out(root);
    call_on(world, |access| {
        let prototype = access.host().prototypes.get(prototype.id)?.clone();
        let placement = match placement {
            Some(placement) => placement.of_prototype(access, &prototype)?,
            None => prototype.into(),
        };
        let entity = match access {
            Access::Hook(..) => access.command(|commands| commands.instantiate(placement).id()),
            _ => access.whole()?.instantiate(placement)?,
        };
        if let Some(root) = root {
            *root = entity.into();
        }
        Ok(())
    })
}

/// Spawns `count` instances, or none.
///
/// # Safety
/// `placements` and `roots` are each null, or have `count` items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_spawn_batch(
    world: mq_world,
    prototype: mq_prototype,
    placements: *const mq_placement,
    count: usize,
    roots: *mut mq_entity,
) -> mq_status {
    call_on(world, |access| {
        let prototype = access.host().prototypes.get(prototype.id)?.clone();
        if count.saturating_mul(prototype.scene().entity_count()) > i32::MAX as usize {
            return Err(MQ_WRONG_SIZE.because(format!("a world has no room for {count} instances"), "check `count`"));
        }
        // SAFETY: the caller's promise.
        let given = unsafe { slice(placements, if placements.is_null() { 0 } else { count }, "placements")? };
        let placed: Vec<_> = given.iter().map(|it| it.of_prototype(access, &prototype)).collect::<Outcome<_>>()?;
        let all = placed.into_iter().chain((given.len()..count).map(|_| Placement::of(&prototype)));
        let spawned = match access {
            Access::Hook(..) => access.command(|commands| commands.instantiate_batch(all)),
            _ => access.whole()?.instantiate_batch(all)?,
        };
        if !roots.is_null() {
            for (index, root) in (0..count).zip(spawned) {
                // SAFETY: the caller promises room for `count` roots.
                unsafe { roots.add(index).write(root.into()) };
            }
        }
        Ok(())
    })
}
