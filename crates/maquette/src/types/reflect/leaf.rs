//! The Rust types that are one number or one text in a file.

use std::{any::TypeId, borrow::Cow, path::PathBuf};

use bevy_ecs::name::Name;
use bevy_reflect::PartialReflect;
use maquette_core::{
    schema::{Kind, Scalar},
    value::{Reader, Writer},
};

/// The conversions of one such type. Each gives `None` for a value of another type.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    /// `None` for text.
    pub scalar: Option<Scalar>,
    pub encode: fn(&dyn PartialReflect, &mut Writer) -> Option<()>,
    pub assign: fn(&mut Reader, &mut dyn PartialReflect) -> Option<()>,
    pub make: fn(&mut Reader) -> Box<dyn PartialReflect>,
}

impl Leaf {
    pub fn of(id: TypeId) -> Option<Self> {
        macro_rules! first_of {
            ($($ty:ty),*) => { None$(.or_else(|| (id == TypeId::of::<$ty>()).then(Self::new::<$ty>)))* };
        }
        first_of!(
            bool,
            i8,
            i16,
            i32,
            i64,
            isize,
            u8,
            u16,
            u32,
            u64,
            usize,
            f32,
            f64,
            String,
            Cow<'static, str>,
            PathBuf,
            Name
        )
    }

    fn new<T: Encodable>() -> Self {
        Self {
            scalar: T::SCALAR,
            encode: |value, out| value.try_downcast_ref::<T>().map(|value| value.encode(out)),
            assign: |reader, value| value.try_downcast_mut::<T>().map(|value| *value = T::decode(reader)),
            make: |reader| Box::new(T::decode(reader)),
        }
    }

    pub fn kind(self) -> Kind {
        self.scalar.map_or(Kind::Text, Kind::Scalar)
    }
}

trait Encodable: PartialReflect + Sized {
    const SCALAR: Option<Scalar> = None;
    fn encode(&self, out: &mut Writer);
    fn decode(reader: &mut Reader) -> Self;
}

macro_rules! numbers {
    ($($ty:ty as $packed:ty: $scalar:ident),*) => {$(
        impl Encodable for $ty {
            const SCALAR: Option<Scalar> = Some(Scalar::$scalar);

            fn encode(&self, out: &mut Writer) {
                out.raw(&(*self as $packed).to_le_bytes());
            }

            fn decode(reader: &mut Reader) -> Self {
                <$packed>::from_le_bytes(reader.array()) as Self
            }
        }
    )*};
}

numbers!(i8 as i8: I8, i16 as i16: I16, i32 as i32: I32, i64 as i64: I64, f32 as f32: F32, f64 as f64: F64);
numbers!(u8 as u8: U8, u16 as u16: U16, u32 as u32: U32, u64 as u64: U64);
#[cfg(target_pointer_width = "64")]
numbers!(isize as i64: I64, usize as u64: U64);
#[cfg(target_pointer_width = "32")]
numbers!(isize as i32: I32, usize as u32: U32);

impl Encodable for bool {
    const SCALAR: Option<Scalar> = Some(Scalar::Bool);

    fn encode(&self, out: &mut Writer) {
        out.flag(*self);
    }

    fn decode(reader: &mut Reader) -> Self {
        reader.flag()
    }
}

macro_rules! texts {
    ($($ty:ty: $text:expr),*) => {$(
        impl Encodable for $ty {
            fn encode(&self, out: &mut Writer) {
                out.text(&$text(self));
            }

            fn decode(reader: &mut Reader) -> Self {
                reader.text().to_owned().into()
            }
        }
    )*};
}

texts!(String: String::as_str, Cow<'static, str>: <Cow<str>>::as_ref, PathBuf: std::path::Path::to_string_lossy, Name: Name::as_str);
