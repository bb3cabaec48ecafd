//! Describes reflected Rust types to the schema.

use std::{any::TypeId, sync::Arc};

use bevy_asset::ReflectHandle;
use bevy_color::{Color, LinearRgba, Srgba};
use bevy_ecs::entity::Entity;
use bevy_reflect::{
    NamedField, ReflectDeserialize, ReflectSerialize, Type, TypeInfo, TypeRegistry, UnnamedField,
    attributes::CustomAttributes,
    enums::{EnumInfo, VariantInfo},
    std_traits::ReflectDefault,
};
use hashbrown::HashMap;
use maquette_core::{
    AssetKind,
    schema::{Colour, Field, Initial, Kind, Metadata, Scalar, SchemaBuilder, TypeRef, Usage, Variant},
    value::EntityWord,
};

use super::{Encoder, Leaf, Native, NativeRef, Natives, Part, Record, RecordKind, Shape};
use crate::{
    annotations::ForeignAnnotations,
    references::{AssetRef, SceneRef},
};

pub(crate) struct Describer<'a> {
    registry: &'a TypeRegistry,
    annotations: &'a ForeignAnnotations,
    pub schema: SchemaBuilder,
    pub natives: Natives,
    /// `Err` holds the path of the type inside that files cannot spell.
    known: HashMap<(TypeId, Usage), Result<NativeRef, String>>,
}

/// What a Rust type is in the schema.
enum Described {
    Kind(Kind),
    /// A newtype is spelled as its content.
    Like(TypeRef),
}

impl<'a> Describer<'a> {
    pub fn new(registry: &'a TypeRegistry, annotations: &'a ForeignAnnotations) -> Self {
        Self {
            registry,
            annotations,
            schema: SchemaBuilder::default(),
            natives: Natives::default(),
            known: HashMap::new(),
        }
    }

    /// What is said of a type itself. A newtype says what its field says.
    pub fn annotations(&self, info: &TypeInfo) -> (Metadata, Option<Usage>) {
        self.annotations.read(info.type_id(), "", attributes(info))
    }

    /// The name that an annotation gives a type.
    pub fn given_name(&self, info: &TypeInfo) -> Option<&'static str> {
        self.annotations.name_of(info.type_id(), attributes(info))
    }

    /// `usage` is for the asset references that the type holds, other than in named fields.
    pub fn describe(&mut self, ty: &Type, info: Option<&'static TypeInfo>, usage: Usage) -> Result<NativeRef, String> {
        // Not every container registers what it holds, so the container's own word counts too.
        let id = ty.id();
        let info = info.or(self.registry.get_type_info(id)).ok_or(ty.path())?;
        let usage = self.annotations(info).1.filter(|_| usage == Usage::Load).unwrap_or(usage);
        if let Some(known) = self.known.get(&(id, usage)) {
            return known.clone();
        }
        // The type is registered before its parts are described, since it may contain itself.
        let ty = self.schema.reserve(is_named(info).then(|| info.ty().short_path().into()));
        let native = NativeRef(self.natives.all.len() as u32);
        self.natives.all.push(Native {
            ty,
            path: info.type_path(),
            shape: Shape::Unsupported,
            default: self.registry.get_type_data(id).cloned(),
            from_reflect: self.registry.get_type_data(id).cloned(),
        });
        self.known.insert((id, usage), Ok(native));
        let (shape, described) = self.shape(info, usage).inspect_err(|culprit| {
            self.known.insert((id, usage), Err(culprit.clone()));
        })?;
        let initial = if self.has_derived_default(info, &shape) { Initial::Derived } else { Initial::Missing };
        match described {
            Described::Kind(kind) => self.schema.fill(ty, kind, initial),
            Described::Like(inner) => self.schema.wrap(ty, inner, initial),
        }
        if let Some(asset) = info.generics().first().filter(|_| is_handle(info)) {
            self.schema.mark_asset(ty, asset.type_path());
        }
        if let Some(colour) = colour_of(id) {
            self.schema.mark_colour(ty, colour);
        }
        self.natives.all[native.0 as usize].shape = shape;
        Ok(native)
    }

    /// Whether the type can do without `Default`. Zero may be wrong for a game's type, so none is guessed.
    fn has_derived_default(&self, info: &TypeInfo, shape: &Shape) -> bool {
        match shape {
            Shape::Serde(..) | Shape::Enum(_) => false,
            Shape::Record(Record { kind: RecordKind::TupleStruct, parts, is_object, .. }) => {
                let wraps_object =
                    |part: &Part| matches!(&self.natives[part.native].shape, Shape::Record(inner) if inner.is_object);
                *is_object || asset_kind(info.type_id()).is_some() || matches!(&parts[..], [only] if wraps_object(only))
            }
            _ => true,
        }
    }

    /// Gives each described type its reflected default. Call it once all are described.
    pub fn take_defaults(&mut self) {
        for (number, native) in self.natives.all.iter().enumerate() {
            if let (Some(default), Shape::Record(_) | Shape::Enum(_) | Shape::Serde(..)) =
                (&native.default, &native.shape)
                && let Some(packed) = self.encode(NativeRef(number as u32), default.default().as_partial_reflect())
            {
                self.schema.set_initial(native.ty, Initial::Packed(packed));
            }
        }
    }

    /// Packs a value that no world has seen, so that its entity fields are unset.
    pub fn encode(&self, native: NativeRef, value: &dyn bevy_reflect::PartialReflect) -> Option<Arc<[u8]>> {
        let mut packed = Vec::new();
        Encoder::new(&self.natives, &mut |_| EntityWord::Unset.encode(), &mut packed).value(native, value)?;
        Some(packed.into())
    }

    fn shape(&mut self, info: &'static TypeInfo, usage: Usage) -> Result<(Shape, Described), String> {
        let registry = self.registry;
        let id = info.type_id();
        let kind = |shape, kind| Ok((shape, Described::Kind(kind)));
        if let Some(leaf) = Leaf::of(id) {
            return kind(Shape::Leaf(leaf), leaf.kind());
        }
        if id == TypeId::of::<Entity>() {
            return kind(Shape::Entity, Kind::Entity);
        }
        if is_handle(info) {
            let handle = registry.get_type_data::<ReflectHandle>(id).ok_or(info.type_path())?;
            return kind(Shape::Handle(handle.clone()), Kind::Asset(handle_kind(info), Usage::Load));
        }
        let mut inner =
            |ty: Type, info| self.describe(&ty, info, usage).map(|native| (native, self.natives[native].ty));
        match info {
            TypeInfo::List(list) => {
                let (item, ty) = inner(list.item_ty(), list.item_info())?;
                kind(Shape::List(item), Kind::List(ty))
            }
            TypeInfo::Set(set) => {
                let (item, ty) = inner(set.value_ty(), None)?;
                kind(Shape::Set(item), Kind::List(ty))
            }
            TypeInfo::Map(map) => {
                let (key, key_ty) = inner(map.key_ty(), map.key_info())?;
                let (value, value_ty) = inner(map.value_ty(), map.value_info())?;
                if !self.schema.is_map_key(key_ty) {
                    return Err(info.type_path().into());
                }
                kind(Shape::Map(key, value), Kind::Map { key: key_ty, value: value_ty })
            }
            TypeInfo::Array(array) => {
                let (native, ty) = inner(array.item_ty(), array.item_info())?;
                let parts = (0..array.capacity()).map(|index| Part { index, name: "", native }).collect();
                let record = Record { kind: RecordKind::Array, parts, is_object: false };
                kind(Shape::Record(record), Kind::Array(ty, array.capacity() as u32))
            }
            TypeInfo::Tuple(tuple) => {
                let parts = self.unnamed_parts(id, "", tuple.iter(), usage)?;
                let types = parts.iter().map(|part| self.natives[part.native].ty).collect();
                kind(Shape::Record(Record { kind: RecordKind::Tuple, parts, is_object: false }), Kind::Tuple(types))
            }
            TypeInfo::TupleStruct(tuple) => {
                let (record, described) = self.unnamed(RecordKind::TupleStruct, id, "", tuple.iter(), usage)?;
                Ok((
                    Shape::Record(record),
                    asset_kind(id).map_or(described, |asset| Described::Kind(Kind::Asset(asset, usage))),
                ))
            }
            TypeInfo::Struct(fields) => {
                let has_default = registry.get_type_data::<ReflectDefault>(id).is_some();
                let (mut record, object) = self.named(id, "", fields.iter(), has_default, !has_default)?;
                // A vector or a matrix reflects as a struct, but is written as an array.
                let vector = if info.type_path().starts_with("glam::") { self.scalars(&record) } else { None };
                record.is_object = vector.is_none();
                let array = vector.map(|(scalar, len)| Kind::Array(self.schema.add(Kind::Scalar(scalar)), len));
                kind(Shape::Record(record), array.unwrap_or(object))
            }
            TypeInfo::Enum(variants) => match option_content(variants) {
                Some(content) => {
                    let (some, ty) = inner(*content.ty(), content.type_info())?;
                    kind(Shape::Option(some), Kind::Option(ty))
                }
                None => self.variants(variants),
            },
            TypeInfo::Opaque(_) => {
                match (registry.get_type_data::<ReflectSerialize>(id), registry.get_type_data::<ReflectDeserialize>(id))
                {
                    (Some(write), Some(read)) => kind(Shape::Serde(write.clone(), read.clone()), Kind::Any),
                    _ => Err(info.type_path().into()),
                }
            }
        }
    }

    /// The scalar that a vector or a matrix is made of, and how many.
    fn scalars(&self, record: &Record) -> Option<(Scalar, u32)> {
        let mut parts = record.parts.iter().map(|part| match &self.natives[part.native].shape {
            Shape::Leaf(leaf) => Some((leaf.scalar?, 1)),
            Shape::Record(inner) if !inner.is_object => self.scalars(inner),
            _ => None,
        });
        let first = parts.next()??;
        parts.try_fold(first, |(scalar, sum), part| {
            part.filter(|part| part.0 == scalar).map(|part| (scalar, sum + part.1))
        })
    }

    fn member_annotations(
        &self,
        owner: TypeId,
        prefix: &str,
        name: &str,
        own: &CustomAttributes,
    ) -> (Metadata, Option<Usage>) {
        self.annotations.read(owner, &format!("{prefix}{name}"), Some(own))
    }

    /// With `skips_unsupported`, a field that files cannot spell is left to the type's `Default`.
    fn named<'f>(
        &mut self,
        owner: TypeId,
        prefix: &str,
        named: impl Iterator<Item = &'f NamedField>,
        skips_unsupported: bool,
        requires_all: bool,
    ) -> Result<(Record, Kind), String> {
        let mut parts = Vec::new();
        let mut fields = Vec::new();
        for (index, field) in named.enumerate() {
            let (mut metadata, usage) = self.member_annotations(owner, prefix, field.name(), field.custom_attributes());
            let native = match self.describe(field.ty(), field.type_info(), usage.unwrap_or_default()) {
                Err(_) if skips_unsupported => continue,
                described => described?,
            };
            metadata.transient |= field.type_info().is_some_and(|info| self.annotations(info).0.transient);
            let required = requires_all && !matches!(self.natives[native].shape, Shape::Option(_) | Shape::Entity);
            parts.push(Part { index, name: field.name(), native });
            fields.push(Field { name: field.name().into(), ty: self.natives[native].ty, required, metadata });
        }
        Ok((Record { kind: RecordKind::Struct, parts, is_object: true }, Kind::Struct(fields.into())))
    }

    fn unnamed_parts<'f>(
        &mut self,
        owner: TypeId,
        prefix: &str,
        fields: impl Iterator<Item = &'f UnnamedField>,
        usage: Usage,
    ) -> Result<Vec<Part>, String> {
        let parts = fields.enumerate().map(|(index, field)| {
            let said = self.member_annotations(owner, prefix, &index.to_string(), field.custom_attributes()).1;
            Ok(Part { index, name: "", native: self.describe(field.ty(), field.type_info(), said.unwrap_or(usage))? })
        });
        parts.collect()
    }

    fn unnamed<'f>(
        &mut self,
        kind: RecordKind,
        owner: TypeId,
        prefix: &str,
        fields: impl Iterator<Item = &'f UnnamedField>,
        usage: Usage,
    ) -> Result<(Record, Described), String> {
        let parts = self.unnamed_parts(owner, prefix, fields, usage)?;
        let described = match &parts[..] {
            [] => Described::Kind(Kind::Struct(Arc::new([]))),
            [only] => Described::Like(self.natives[only.native].ty),
            parts => Described::Kind(Kind::Tuple(parts.iter().map(|part| self.natives[part.native].ty).collect())),
        };
        Ok((Record { kind, is_object: parts.is_empty(), parts }, described))
    }

    /// A variant that files cannot spell is left out.
    fn variants(&mut self, info: &EnumInfo) -> Result<(Shape, Described), String> {
        let mut shapes = Vec::new();
        let mut variants = Vec::new();
        let mut culprit = info.type_path().to_owned();
        for variant in info.iter() {
            let owner = info.type_id();
            let prefix = format!("{}.", variant.name());
            let (metadata, usage) = self.member_annotations(owner, "", variant.name(), variant.custom_attributes());
            let payload = match variant {
                VariantInfo::Unit(_) => Ok(None),
                VariantInfo::Tuple(fields) => {
                    self.unnamed(RecordKind::Tuple, owner, &prefix, fields.iter(), usage.unwrap_or_default()).map(Some)
                }
                VariantInfo::Struct(fields) => (self.named(owner, &prefix, fields.iter(), false, false))
                    .map(|(record, kind)| Some((record, Described::Kind(kind)))),
            };
            let payload = match payload {
                Ok(payload) => payload,
                Err(unsupported) => {
                    culprit = unsupported;
                    continue;
                }
            };
            let (record, described) = payload.unzip();
            let payload = described.map(|described| match described {
                Described::Kind(kind) => self.schema.add(kind),
                Described::Like(ty) => ty,
            });
            shapes.push((variant.name(), record));
            variants.push(Variant { name: variant.name().into(), payload, metadata });
        }
        if variants.is_empty() {
            Err(culprit)
        } else {
            Ok((Shape::Enum(shapes), Described::Kind(Kind::Enum(variants.into()))))
        }
    }
}

fn attributes(info: &TypeInfo) -> Option<&CustomAttributes> {
    match info {
        TypeInfo::Struct(info) => Some(info.custom_attributes()),
        TypeInfo::TupleStruct(info) => Some(info.custom_attributes()),
        TypeInfo::Enum(info) => Some(info.custom_attributes()),
        _ => None,
    }
}

/// Whether an exported types file gives the type a name, rather than spelling it out wherever it is used.
fn is_named(info: &TypeInfo) -> bool {
    let id = info.type_id();
    let is_spelled_out = Leaf::of(id).is_some() || id == TypeId::of::<Entity>() || asset_kind(id).is_some();
    match info {
        _ if is_spelled_out || is_handle(info) => false,
        TypeInfo::Enum(info) => option_content(info).is_none(),
        info => matches!(info, TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Opaque(_)),
    }
}

fn is_handle(info: &TypeInfo) -> bool {
    info.type_path().starts_with("bevy_asset::handle::Handle<")
}

fn option_content(info: &EnumInfo) -> Option<&UnnamedField> {
    let some = info.variant("Some").filter(|_| info.type_path().starts_with("core::option::Option<"))?;
    some.as_tuple_variant().ok()?.field_at(0)
}

fn asset_kind(id: TypeId) -> Option<AssetKind> {
    let kinds = [(TypeId::of::<SceneRef>(), AssetKind::Scene), (TypeId::of::<AssetRef>(), AssetKind::Any)];
    kinds.into_iter().find(|(of, _)| *of == id).map(|(_, kind)| kind)
}

/// The kind of file behind a `Handle<T>`. By name, so that the runtime need not depend on the renderer.
fn handle_kind(handle: &TypeInfo) -> AssetKind {
    match handle.generics().first().map_or("", |asset| asset.type_path()) {
        "bevy_image::image::Image" => AssetKind::Image,
        "bevy_mesh::mesh::Mesh" => AssetKind::Mesh,
        "bevy_animation::AnimationClip" => AssetKind::Clip,
        "bevy_pbr::pbr_material::StandardMaterial" => AssetKind::Material,
        "bevy_audio::audio_source::AudioSource" => AssetKind::Audio,
        "bevy_text::font::Font" => AssetKind::Font,
        "bevy_gltf::assets::Gltf" => AssetKind::Model,
        _ => AssetKind::Any,
    }
}

fn colour_of(id: TypeId) -> Option<Colour> {
    let type_of = |colour| match colour {
        Colour::Any => TypeId::of::<Color>(),
        Colour::Srgb => TypeId::of::<Srgba>(),
        Colour::Linear => TypeId::of::<LinearRgba>(),
    };
    Colour::ALL.into_iter().find(|&colour| type_of(colour) == id)
}
