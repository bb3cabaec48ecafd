//! The values that code can pass as arguments.

use std::any::Any;

use bevy_ecs::entity::Entity;
use bevy_math::Vec3;
use bevy_reflect::Reflect;
use maquette_core::{
    Code, Diagnostic, Report,
    schema::{Kind, Scalar, Schema, TypeRef},
    value::{self, Packed},
};
use serde_json::{Value, json};

use crate::{
    context::SceneContext,
    raw::Data,
    types::{Fidelity, Live},
};

/// The value of an argument. See [`IntoArgument`].
pub struct Argument(Held);

/// The commonest values are held without an allocation.
enum Held {
    Float(f64),
    Integer(i64),
    Flag(bool),
    Vector(Vec3),
    Entity(Entity),
    Json(Box<Value>),
    Reflected(Box<dyn Reflect>),
}

/// What can be an argument: a number, a text, an [`Entity`], any reflected value such as a `Color`, or JSON that spells
/// the value as a file would. In JSON, an address counts from the instance, and lists, maps and vectors are given whole.
///
/// `How` only keeps the implementations apart, and is inferred.
pub trait IntoArgument<How> {
    /// The argument.
    fn into_argument(self) -> Argument;
}

impl IntoArgument<Value> for Value {
    fn into_argument(self) -> Argument {
        Argument(Held::Json(self.into()))
    }
}

impl IntoArgument<Argument> for Argument {
    fn into_argument(self) -> Argument {
        self
    }
}

impl<T: Reflect> IntoArgument<Box<dyn Reflect>> for T {
    #[inline]
    fn into_argument(self) -> Argument {
        Argument(Held::small(&self).unwrap_or_else(|| Held::Reflected(Box::new(self))))
    }
}

impl Held {
    #[inline(always)]
    fn small(value: &dyn Any) -> Option<Self> {
        macro_rules! hold {
            ($variant:ident: $($ty:ty),*) => {$(
                if let Some(value) = value.downcast_ref::<$ty>() {
                    return Some(Self::$variant((*value).into()));
                }
            )*};
        }
        hold!(Float: f32, f64);
        hold!(Integer: i8, i16, i32, i64, u8, u16, u32);
        hold!(Flag: bool);
        hold!(Vector: Vec3, [f32; 3]);
        hold!(Entity: Entity);
        let text = value.downcast_ref::<&str>().copied().or_else(|| value.downcast_ref::<String>().map(String::as_str));
        let count =
            || value.downcast_ref::<u64>().copied().or_else(|| value.downcast_ref::<usize>().map(|it| *it as u64));
        text.map(Value::from).or_else(|| count().map(Value::from)).map(|json| Self::Json(json.into()))
    }
}

/// An entity's text in the JSON that a reflected value is passed through. No address looks so.
fn entity_text(bits: u64) -> String {
    format!("/{bits}")
}

/// JSON has no words for these, but files do.
fn float_json(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

impl Argument {
    /// The value in the packed form of `ty`. `find` gives the entity at an address.
    #[inline]
    pub(crate) fn pack(
        &self,
        context: &SceneContext,
        ty: TypeRef,
        find: &mut dyn FnMut(&str) -> Option<Entity>,
    ) -> Result<Data, Report> {
        let schema = &*context.types.schema;
        if let Some(packed) = self.pack_directly(schema, ty) {
            return Ok(packed);
        }
        let json = match &self.0 {
            Held::Float(number) => float_json(*number),
            Held::Integer(number) => json!(number),
            Held::Flag(flag) => json!(flag),
            Held::Vector(vector) => vector.to_array().map(|axis| float_json(axis.into())).into(),
            Held::Entity(entity) => entity_text(entity.to_bits()).into(),
            Held::Json(json) => (**json).clone(),
            Held::Reflected(value) => {
                let (own_type, packed) = pack_reflected(context, &**value)?;
                if own_type == ty {
                    return Ok(Data::new(&packed));
                }
                value::to_json(schema, own_type, &packed, &mut |bits| Some(entity_text(bits)))
            }
        };
        let entity = &mut |text: &str| match text.strip_prefix('/') {
            Some(bits) => bits.parse().ok().and_then(Entity::try_from_bits).map(Entity::to_bits),
            None => find(text).map(Entity::to_bits),
        };
        Ok(Data::new(&context.library.encode_value(ty, &json, None, entity)?))
    }

    #[inline]
    fn pack_directly(&self, schema: &Schema, ty: TypeRef) -> Option<Data> {
        let is_single = |ty: TypeRef| matches!(schema[ty].kind, Kind::Scalar(Scalar::F32));
        Some(match (&self.0, &schema[ty].kind) {
            (Held::Float(number), Kind::Scalar(Scalar::F32)) if (*number as f32).is_finite() => {
                Data::new(&(*number as f32).to_le_bytes())
            }
            (Held::Float(number), Kind::Scalar(Scalar::F64)) => Data::new(&number.to_le_bytes()),
            (Held::Integer(number), Kind::Scalar(scalar)) => {
                let (least, most) = scalar.bounds()?;
                let bytes = number.to_le_bytes();
                Data::new(bytes.get(..scalar.size()).filter(|_| (least..=most).contains(&(*number).into()))?)
            }
            (Held::Flag(flag), Kind::Scalar(Scalar::Bool)) => Data::new(&[u8::from(*flag)]),
            (Held::Vector(vector), Kind::Array(item, 3)) if is_single(*item) => {
                Data::new(vector.to_array().map(f32::to_le_bytes).as_flattened())
            }
            _ => return None,
        })
    }
}

fn pack_reflected(context: &SceneContext, value: &dyn Reflect) -> Result<(TypeRef, Packed<Live>), Report> {
    let path = value.reflect_type_path();
    let refuse =
        |problem: &str, hint| Diagnostic::error(Code::InvalidValue, format!("this `{path}` {problem}")).hint(hint);
    let types = &context.types;
    let native =
        types.natives.find(path).ok_or_else(|| refuse("is a part of no component", "pass the value as JSON"))?;
    let mut packed = Packed::default();
    match types.encode(native, value, &mut packed) {
        Some(Fidelity::Exact) => Ok((types.natives[native].ty, packed)),
        _ => {
            Err(refuse("holds what files cannot spell, such as a handle that code made", "use `Placement::modify`")
                .into())
        }
    }
}
