//! The standard transform, in 3D and seen in 2D.

use std::mem::MaybeUninit;

use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Quat, Vec2, Vec3Swizzles};
use bevy_transform::components::{GlobalTransform, Transform};
use maquette::WorldTree;

use crate::{
    engine::{Access, call_on, using},
    ids::{mq_entity, mq_world},
    pointers::{null, out},
    status::{Outcome, call, mq_status},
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

impl mq_transform {
    pub(crate) fn checked(self) -> Outcome<Transform> {
        if self.rotation == [0.0; 4] {
            return Err(
                mq_status::MQ_INVALID.because("a transform's rotation is all zeros", "start from `MQ_IDENTITY`")
            );
        }
        let rotation = Quat::from_array(self.rotation);
        Ok(Transform { translation: self.position.into(), rotation, scale: self.scale.into() })
    }
}

impl From<Transform> for mq_transform {
    fn from(it: Transform) -> Self {
        Self { position: it.translation.into(), rotation: it.rotation.into(), scale: it.scale.into() }
    }
}

impl mq_transform2d {
    fn over(self, old: Transform) -> Transform {
        let translation = Vec2::from(self.position).extend(old.translation.z);
        let scale = Vec2::from(self.scale).extend(old.scale.z);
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
    view: impl FnOnce(&World, Entity) -> T,
) -> mq_status {
    call(|| {
        let result = out(result, "the transform")?;
        using(world, |access| {
            let world = access.world();
            *result = view(world, entity.alive(world)?);
            Ok(())
        })
    })
}

fn local(world: &World, entity: Entity) -> Transform {
    world.get(entity).copied().unwrap_or_default()
}

/// Gives an entity and its ancestors a transform, since Bevy does not propagate past an entity that has none.
fn bridge(world: &mut World, entity: Entity) {
    for at in world.line(entity).collect::<Vec<_>>().into_iter().rev() {
        if let Ok(mut entity) = world.get_entity_mut(at) {
            entity.insert_if_new(Transform::IDENTITY);
        }
    }
}

type NewParent = (Changed<Children>, Without<Transform>);

/// Calls [`bridge`] for each entity without a transform that has gained a child with one.
pub(crate) fn bridge_gaps(
    parents: Query<(Entity, &Children), NewParent>,
    placed: Query<(), With<Transform>>,
    mut commands: Commands,
) {
    for (parent, _) in parents.iter().filter(|(_, children)| children.iter().any(|child| placed.contains(child))) {
        commands.queue(move |world: &mut World| bridge(world, parent));
    }
}

fn write(access: &mut Access, entity: mq_entity, change: impl FnOnce(Transform) -> Transform) -> Outcome {
    let entity = entity.alive(access.world())?;
    let new = change(local(access.world(), entity));
    if let Some(mut own) = access.values().get_mut::<Transform>(entity) {
        *own = new;
    } else {
        access.command(|commands| {
            commands.queue(move |world: &mut World| bridge(world, entity));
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
    read(world, entity, transform, |world, entity| local(world, entity).into())
}

/// An entity's transform, seen in the XY plane.
#[unsafe(no_mangle)]
pub extern "C" fn mq_get_transform2d(
    world: mq_world,
    entity: mq_entity,
    transform: Option<&mut MaybeUninit<mq_transform2d>>,
) -> mq_status {
    read(world, entity, transform, |world, entity| {
        let own = local(world, entity);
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
    read(world, entity, affine, |world, entity| {
        let [x_axis, y_axis, z_axis, position] =
            world.world_transform(entity).affine().to_cols_array_2d().map(|[x, y, z]| [x, y, z, 0.0]);
        mq_affine { x_axis, y_axis, z_axis, position }
    })
}

/// Sets or adds an entity's transform.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_transform(world: mq_world, entity: mq_entity, transform: Option<&mq_transform>) -> mq_status {
    call_on(world, |access| {
        let new = transform.ok_or_else(|| null("transform"))?.checked()?;
        write(access, entity, |_| new)
    })
}

/// Sets or adds an entity's transform in the XY plane. The Z of its position and of its scale stay.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_transform2d(
    world: mq_world,
    entity: mq_entity,
    transform: Option<&mq_transform2d>,
) -> mq_status {
    call_on(world, |access| {
        let new = transform.ok_or_else(|| null("transform"))?;
        write(access, entity, |old| new.over(old))
    })
}
