//! The standard transform, in 3D and seen in 2D.

use std::mem::MaybeUninit;

use bevy_math::{Affine3A, Quat, Vec2, Vec3Swizzles};
use bevy_transform::components::{GlobalTransform, Transform};

use crate::{
    engine::{Access, call_on, using},
    mq_entity, mq_status, mq_world,
    pointers::{null, out},
    status::{Outcome, call},
    tree::line,
};

/// Position, rotation and scale, relative to the parent. Axes are right-handed, with Y up.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct mq_transform {
    /// x, y, z.
    pub position: [f32; 3],
    /// A quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// x, y, z.
    pub scale: [f32; 3],
}

/// A transform in the XY plane.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct mq_transform2d {
    /// x, y.
    pub position: [f32; 2],
    /// In radians, from X towards Y.
    pub angle: f32,
    /// x, y. Read from a matrix, a mirror shows in y.
    pub scale: [f32; 2],
}

/// A world transform: the columns of a matrix. The fourth number of each means nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "they are the columns")]
pub struct mq_affine {
    pub x_axis: [f32; 4],
    pub y_axis: [f32; 4],
    pub z_axis: [f32; 4],
    pub position: [f32; 4],
}

// A run hands out Bevy's own column. It holds one `Affine3A`, which is four padded vectors in this order.
const _: () = assert!(
    size_of::<GlobalTransform>() == size_of::<mq_affine>() && std::mem::offset_of!(Affine3A, translation) == 48
);

impl From<mq_transform> for Transform {
    fn from(it: mq_transform) -> Self {
        Self { translation: it.position.into(), rotation: Quat::from_array(it.rotation), scale: it.scale.into() }
    }
}

impl From<Transform> for mq_transform {
    fn from(it: Transform) -> Self {
        Self { position: it.translation.into(), rotation: it.rotation.into(), scale: it.scale.into() }
    }
}

impl mq_transform2d {
    fn over(self, old: Transform) -> Transform {
        let (translation, scale) =
            (Vec2::from(self.position).extend(old.translation.z), Vec2::from(self.scale).extend(old.scale.z));
        Transform { translation, rotation: Quat::from_rotation_z(self.angle), scale }
    }
}

/// A 2D transform as a whole one, for a placement.
#[unsafe(no_mangle)]
pub extern "C" fn mq_transform_from_2d(flat: mq_transform2d) -> mq_transform {
    flat.over(Transform::IDENTITY).into()
}

/// A world transform, seen in 2D.
#[unsafe(no_mangle)]
pub extern "C" fn mq_affine_to_2d(affine: mq_affine) -> mq_transform2d {
    let [x, y, position] = [affine.x_axis, affine.y_axis, affine.position].map(|it| Vec2::from_slice(&it));
    mq_transform2d {
        position: position.into(),
        angle: x.to_angle(),
        scale: [x.length(), y.length().copysign(x.perp_dot(y))],
    }
}

fn read<T: Default>(
    world: mq_world,
    entity: mq_entity,
    result: Option<&mut MaybeUninit<T>>,
    view: impl FnOnce(&mut dyn Iterator<Item = Transform>) -> T,
) -> mq_status {
    call(|| {
        let result = out(result, "the transform")?;
        using(world, |access| {
            let world = access.world();
            *result = view(&mut line(world, entity.alive(world)?).map(|at| world.get(at).copied().unwrap_or_default()));
            Ok(())
        })
    })
}

fn write(access: &mut Access, entity: mq_entity, change: impl FnOnce(Transform) -> Transform) -> Outcome {
    let entity = entity.alive(access.world())?;
    let new = change(access.world().get(entity).copied().unwrap_or_default());
    if access.values().get_mut::<Transform>(entity).map(|mut own| *own = new).is_none() {
        // An ancestor without one would cut the entity off from those above.
        let above: Vec<_> = line(access.world(), entity).skip(1).collect();
        access.command(|commands| {
            above.into_iter().rev().for_each(|at| _ = commands.entity(at).try_insert_if_new(Transform::IDENTITY));
            commands.entity(entity).try_insert(new);
        });
    }
    Ok(())
}

/// An entity's transform. It is the identity if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_transform(
    world: mq_world,
    entity: mq_entity,
    transform: Option<&mut MaybeUninit<mq_transform>>,
) -> mq_status {
    read(world, entity, transform, |line| line.next().unwrap_or_default().into())
}

/// Likewise in 2D.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_transform2d(
    world: mq_world,
    entity: mq_entity,
    transform: Option<&mut MaybeUninit<mq_transform2d>>,
) -> mq_status {
    read(world, entity, transform, |line| {
        let own = line.next().unwrap_or_default();
        mq_transform2d {
            position: own.translation.xy().into(),
            angle: own.right().xy().to_angle(),
            scale: own.scale.xy().into(),
        }
    })
}

/// An entity's transform in the world, as it is now.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_world_transform(
    world: mq_world,
    entity: mq_entity,
    affine: Option<&mut MaybeUninit<mq_affine>>,
) -> mq_status {
    read(world, entity, affine, |line| {
        let whole = line.fold(Affine3A::IDENTITY, |below, local| local.compute_affine() * below);
        let [x_axis, y_axis, z_axis, position] = whole.to_cols_array_2d().map(|[x, y, z]| [x, y, z, 0.0]);
        mq_affine { x_axis, y_axis, z_axis, position }
    })
}

/// Sets or adds an entity's transform.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_transform(world: mq_world, entity: mq_entity, transform: Option<&mq_transform>) -> mq_status {
    call_on(world, |access| {
        transform.ok_or_else(|| null("transform")).and_then(|new| write(access, entity, |_| (*new).into()))
    })
}

/// Likewise in 2D. The Z of its position and of its scale stay.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_transform2d(
    world: mq_world,
    entity: mq_entity,
    transform: Option<&mq_transform2d>,
) -> mq_status {
    call_on(world, |access| {
        transform.ok_or_else(|| null("transform")).and_then(|new| write(access, entity, |old| new.over(old)))
    })
}

impl Access<'_> {
    /// Brings the stored world transforms up to date, unless a lifecycle callback is running.
    pub(crate) fn propagate(&mut self) {
        _ = self.whole().map(|world| world.try_run_schedule(bevy_app::PostUpdate));
    }
}
