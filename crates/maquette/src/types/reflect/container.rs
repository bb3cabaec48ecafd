//! Ranges and `BTreeSet`. Reflection does not look inside these, so each type of item is listed here.

use std::{
    any::TypeId,
    collections::BTreeSet,
    ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive},
    path::PathBuf,
    time::Duration,
};

use bevy_ecs::entity::Entity;
use bevy_math::{IVec2, IVec3, UVec2, UVec3, Vec2, Vec3};
use bevy_reflect::{FromReflect, PartialReflect, TypeInfo, Typed};

type Items = Vec<Box<dyn PartialReflect>>;

/// The conversions of one such type. Each gives `None` for a value of another type.
#[derive(Clone, Copy)]
pub(super) struct Container {
    pub item: &'static TypeInfo,
    /// The names of a range's bounds, as serde has them. `None` for a set.
    pub bounds: Option<&'static [&'static str]>,
    pub items: fn(&dyn PartialReflect) -> Option<Vec<&dyn PartialReflect>>,
    pub make: fn(Items) -> Option<Box<dyn PartialReflect>>,
}

impl Container {
    pub fn of(id: TypeId) -> Option<Self> {
        macro_rules! return_if_one_of {
            ($container:ident: $($item:ty),*) => {$(
                if id == TypeId::of::<$container<$item>>() {
                    return Some(Self::new::<$container<$item>>());
                }
            )*};
        }
        macro_rules! of_integers_and {
            ($container:ident: $($item:ty),*) => {
                return_if_one_of!($container: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, $($item),*)
            };
        }
        of_integers_and!(Range: i128, u128, f32, f64, char, Duration, Vec2, Vec3, IVec2, IVec3, UVec2, UVec3);
        of_integers_and!(RangeInclusive: i128, u128, f32, f64, char, Duration, Vec2, Vec3, IVec2, IVec3, UVec2, UVec3);
        of_integers_and!(RangeFrom: f32, f64);
        of_integers_and!(RangeTo: f32, f64);
        of_integers_and!(RangeToInclusive: f32, f64);
        of_integers_and!(BTreeSet: i128, u128, bool, char, String, PathBuf, Entity, (i32, i32), (u32, u32));
        None
    }

    fn new<C: Holder>() -> Self {
        Self {
            item: C::Item::type_info(),
            bounds: C::BOUNDS,
            items: |value| Some(value.try_downcast_ref::<C>()?.items()),
            make: |items| {
                let mut items = items.iter().map(|item| C::Item::from_reflect(&**item));
                Some(Box::new(C::make(&mut items)?))
            },
        }
    }
}

trait Holder: PartialReflect + Sized {
    type Item: FromReflect + Typed;
    const BOUNDS: Option<&'static [&'static str]>;
    fn items(&self) -> Vec<&dyn PartialReflect>;
    fn make(items: &mut dyn Iterator<Item = Option<Self::Item>>) -> Option<Self>;
}

macro_rules! ranges {
    ($($range:ident { $($bound:ident),* }),*) => {$(
        impl<T: FromReflect + Typed + Clone> Holder for $range<T> where Self: PartialReflect {
            type Item = T;
            const BOUNDS: Option<&'static [&'static str]> = Some(&[$(stringify!($bound)),*]);

            fn items(&self) -> Vec<&dyn PartialReflect> {
                vec![$(&self.$bound),*]
            }

            fn make(items: &mut dyn Iterator<Item = Option<T>>) -> Option<Self> {
                Some(Self { $($bound: items.next()??),* })
            }
        }
    )*};
}

ranges!(Range { start, end }, RangeFrom { start }, RangeTo { end }, RangeToInclusive { end });

impl<T: FromReflect + Typed + Clone> Holder for RangeInclusive<T>
where
    Self: PartialReflect,
{
    type Item = T;
    const BOUNDS: Option<&'static [&'static str]> = Some(&["start", "end"]);

    fn items(&self) -> Vec<&dyn PartialReflect> {
        vec![self.start(), self.end()]
    }

    fn make(items: &mut dyn Iterator<Item = Option<T>>) -> Option<Self> {
        Some(items.next()??..=items.next()??)
    }
}

impl<T: FromReflect + Typed + Clone + Ord> Holder for BTreeSet<T>
where
    Self: PartialReflect,
{
    type Item = T;
    const BOUNDS: Option<&'static [&'static str]> = None;

    fn items(&self) -> Vec<&dyn PartialReflect> {
        self.iter().map(PartialReflect::as_partial_reflect).collect()
    }

    fn make(items: &mut dyn Iterator<Item = Option<T>>) -> Option<Self> {
        items.collect()
    }
}
