//! The components of reflected Rust types.

use std::{alloc::Layout, any::TypeId, ptr::NonNull};

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_reflect::{Reflect, ReflectFromPtr, TypeRegistration, std_traits::ReflectDefault};

use super::{
    WorldComponentId,
    layout::{self, Fields, FlatEncoding, FlatLayout},
};

/// A Rust type's component in one world.
pub(crate) struct NativeComponent {
    pub(super) id: WorldComponentId,
    pub(super) layout: Layout,
    pub(super) from_ptr: ReflectFromPtr,
    pub(super) needs_drop: bool,
    pub(super) flat: Option<Box<Flat>>,
}

/// What makes and reads the values of a [flat](FlatLayout) type without reflection.
pub(super) struct Flat {
    pub layout: FlatLayout,
    /// The value that the layout was measured on.
    pub sample: Box<dyn Reflect>,
    /// Whether the bits of a value are a copy of it.
    pub is_plain: bool,
    default: Option<ReflectDefault>,
}

impl NativeComponent {
    /// `None` if the type is no component of this world, or its registration lacks `ReflectFromPtr`.
    pub fn new(world: &World, registration: &TypeRegistration) -> Option<Self> {
        let from_ptr = registration.data::<ReflectFromPtr>().filter(|it| it.type_id() == registration.type_id())?;
        let id = world.components().get_id(from_ptr.type_id())?;
        let info = world.components().get_info(id)?;
        Some(Self {
            id: WorldComponentId::new(world, id),
            layout: info.layout(),
            from_ptr: from_ptr.clone(),
            needs_drop: info.drop().is_some(),
            flat: None,
        })
    }

    /// Measures the type on one of its values. If it is flat, it is read and made without reflection from then on.
    pub fn measure(&mut self, sample: Box<dyn Reflect>, default: Option<ReflectDefault>, encoding: FlatEncoding) {
        self.assert_is_type_of(&*sample);
        let can_clone = sample.reflect_clone().is_ok();
        if let Some(fields) = Fields::of(&*sample)
            && let Some(layout) = FlatLayout::new(&fields, encoding)
            && (can_clone || default.is_some())
        {
            let is_plain = can_clone && fields.are_all && !self.needs_drop;
            self.flat = Some(Box::new(Flat { layout, sample, is_plain, default }));
        }
    }

    #[inline]
    pub fn id(&self) -> ComponentId {
        self.id.id
    }

    pub fn type_id(&self) -> TypeId {
        self.from_ptr.type_id()
    }

    pub fn is_flat(&self) -> bool {
        self.flat.is_some()
    }

    pub(super) fn assert_is_type_of(&self, value: &dyn Reflect) {
        assert!(layout::type_id(value) == self.type_id(), "a `{}` is not this component", value.reflect_type_path());
    }

    pub fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<&'w dyn Reflect> {
        // SAFETY: `new` looked the ID up by the type of `from_ptr`.
        self.id.get(world, entity).map(|value| unsafe { self.from_ptr.ptr_as_reflect(value) })
    }

    /// Marks the component as changed. `None` also for one that is immutable.
    #[inline]
    pub fn get_mut<'w>(&self, entity: &'w mut EntityWorldMut) -> Option<&'w mut dyn Reflect> {
        // SAFETY: `new` looked the ID up by the type of `from_ptr`.
        self.id.get_mut(entity).map(|value| unsafe { self.from_ptr.ptr_as_reflect_mut(value) })
    }

    /// Appends the component, packed. `None` if the entity lacks it, or if it is not flat.
    #[inline]
    pub fn read_flat(&self, world: &World, entity: Entity, out: &mut Vec<u8>) -> Option<()> {
        let flat = self.flat.as_ref()?;
        let value = self.id.get(world, entity)?;
        // SAFETY: the layout was measured on a value of this component.
        unsafe { flat.layout.read(value.into(), out) };
        Some(())
    }

    /// Makes a value of a flat type from a whole packed one whose entity fields hold their entities' bits. Whatever
    /// reflection does not show of it comes from the type's own `Default`, or else from its `Clone`.
    pub fn make_flat(&self, packed: &[u8]) -> Option<Box<dyn Reflect>> {
        let flat = self.flat.as_ref()?;
        let mut value = match &flat.default {
            Some(default) => default.default(),
            None => flat.sample.reflect_clone().ok()?,
        };
        self.assert_is_type_of(&*value);
        let memory = NonNull::from(&mut *value).cast::<u8>();
        // SAFETY: the value has the type that was measured, and nothing else borrows it.
        unsafe { flat.layout.write_scalars(memory, packed) };
        for &(at, offset) in &flat.layout.entities {
            let bits = u64::from_le_bytes(*packed[at..].first_chunk()?);
            // SAFETY: an `Entity` field of the value lies at this offset.
            unsafe { memory.add(offset).cast().write(Entity::try_from_bits(bits).unwrap_or(Entity::PLACEHOLDER)) }
        }
        Some(value)
    }
}
