//! Describes reflected Rust types to the schema.

use std::{any::TypeId, sync::Arc};

use bevy_asset::ReflectHandle;
use bevy_ecs::entity::Entity;
use bevy_reflect::{
    NamedField, ReflectDeserialize, ReflectSerialize, Type, TypeInfo, TypeRegistry, UnnamedField,
    attributes::CustomAttributes,
    enums::{EnumInfo, VariantInfo},
    serde::SerializationData,
    std_traits::ReflectDefault,
};
use hashbrown::HashMap;
use maquette_core::{
    internal::spelling_of,
    schema::{Field, Initial, Kind, Metadata, Scalar, SchemaBuilder, TypeRef, Usage, Variant},
    value::EntityWord,
};

use super::{
    Container, Encoder, Leaf, LeftOut, Native, NativeRef, Natives, Part, Record, RecordKind, Shape,
    field_defaults::Trial,
    part, part_mut,
    recognize::{asset_kind, attributes, colour_of, handle_kind, is_handle, is_named, is_wrapper, option_content},
};
use crate::annotations::ForeignAnnotations;

pub(crate) struct Describer<'a> {
    registry: &'a TypeRegistry,
    annotations: &'a ForeignAnnotations,
    pub schema: SchemaBuilder,
    pub natives: Natives,
    /// `Err` holds the path of the type inside that files cannot spell.
    known: HashMap<(TypeId, Use), Result<NativeRef, String>>,
    /// What the types that are being described have left out so far, innermost last.
    left_out: Vec<LeftOut>,
}

/// What the annotations of a field say of its type.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Use {
    /// For the asset references that the type holds, other than in named fields.
    usage: Usage,
    /// For the list that the type is, also inside options and newtypes.
    key: Option<&'static str>,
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
            left_out: Vec::new(),
        }
    }

    /// What is said of a type itself. A newtype says what its field says.
    pub fn annotations(&self, info: &TypeInfo) -> (Metadata, Option<Usage>) {
        self.annotations.read(info.type_id(), "", attributes(info))
    }

    pub fn registered(&self, id: TypeId) -> Option<&'static TypeInfo> {
        self.registry.get_type_info(id)
    }

    /// The name that an annotation gives a type.
    pub fn given_name(&self, info: &TypeInfo) -> Option<&'static str> {
        self.annotations.name_of(info.type_id(), attributes(info))
    }

    /// `Err` holds the path of the type inside that files cannot spell.
    pub fn describe(&mut self, info: &'static TypeInfo) -> Result<NativeRef, String> {
        self.describe_use(info.ty(), Some(info), Use::default())
    }

    fn describe_use(&mut self, ty: &Type, info: Option<&'static TypeInfo>, outer: Use) -> Result<NativeRef, String> {
        // Not every container registers what it holds, so the container's own word counts too.
        let id = ty.id();
        let info = info.or(self.registry.get_type_info(id)).ok_or(ty.path())?;
        let used = Use {
            usage: self.annotations(info).1.filter(|_| outer.usage == Usage::Load).unwrap_or(outer.usage),
            key: outer.key.or(self.annotations.key_of(id, "", attributes(info))),
        };
        if let Some(known) = self.known.get(&(id, used)) {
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
            left_out: Vec::new(),
        });
        self.known.insert((id, used), Ok(native));
        let own_key = used.key.filter(|_| !is_wrapper(info));
        let left_out_before = self.left_out.len();
        let shape = self.shape(info, Use { key: used.key.filter(|_| own_key.is_none()), ..used });
        self.natives.all[native.0 as usize].left_out = self.left_out.split_off(left_out_before);
        let (shape, described) = shape.inspect_err(|culprit| {
            self.known.insert((id, used), Err(culprit.clone()));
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
        if let Some(spelling) = spelling_of(info.type_path()) {
            self.schema.mark_spelling(ty, spelling);
        }
        if let Some(key) = own_key {
            self.schema.mark_keyed(ty, key);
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
                && let Some(packed) =
                    self.encode(NativeRef(number as u32), self.as_loaded(default).as_partial_reflect())
            {
                self.schema.set_initial(native.ty, Initial::Packed(packed));
            }
        }
    }

    /// A type's default, in which each field with `skip_serializing` has its own default, as when Bevy loads it.
    fn as_loaded(&self, default: &ReflectDefault) -> Box<dyn bevy_reflect::Reflect> {
        let mut value = default.default();
        let skipped = self.registry.get_type_data::<SerializationData>(value.reflect_type_info().type_id());
        for (index, skipped) in skipped.into_iter().flat_map(SerializationData::iter_skipped) {
            if let Some(field) = part_mut(value.as_partial_reflect_mut(), *index).and_then(|it| it.try_as_reflect_mut())
                && field.set(skipped.generate_default()).is_err()
            {
                return default.default();
            }
        }
        value
    }

    /// Packs a value that no world has seen, so that its entity fields are unset.
    pub fn encode(&self, native: NativeRef, value: &dyn bevy_reflect::PartialReflect) -> Option<Arc<[u8]>> {
        let mut packed = Vec::new();
        Encoder::new(&self.natives, &mut |_| EntityWord::Unset.encode(), &mut packed).value(native, value)?;
        Some(packed.into())
    }

    fn shape(&mut self, info: &'static TypeInfo, used: Use) -> Result<(Shape, Described), String> {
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
            |ty: Type, info| self.describe_use(&ty, info, used).map(|native| (native, self.natives[native].ty));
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
                kind(Shape::Map(key, value), Kind::Map { key: key_ty, value: value_ty })
            }
            TypeInfo::Array(array) => {
                let (native, ty) = inner(array.item_ty(), array.item_info())?;
                let parts = (0..array.capacity()).map(|index| Part::new(index, "", native)).collect();
                let record = Record::new(RecordKind::Array, parts, false);
                kind(Shape::Record(record), Kind::Array(ty, array.capacity() as u32))
            }
            TypeInfo::Tuple(tuple) => {
                let parts = self.unnamed_parts(id, "", tuple.iter(), used)?;
                let types = parts.iter().map(|part| self.natives[part.native].ty).collect();
                kind(Shape::Record(Record::new(RecordKind::Tuple, parts, false)), Kind::Tuple(types))
            }
            TypeInfo::TupleStruct(tuple) => {
                let (record, described) = self.unnamed(RecordKind::TupleStruct, id, "", tuple.iter(), used)?;
                Ok((
                    Shape::Record(record),
                    asset_kind(id).map_or(described, |asset| Described::Kind(Kind::Asset(asset, used.usage))),
                ))
            }
            TypeInfo::Struct(fields) => {
                let (mut record, object) = self.named(info, None, fields.iter())?;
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
                None => self.variants(info, variants),
            },
            TypeInfo::Opaque(_) => {
                match (registry.get_type_data::<ReflectSerialize>(id), registry.get_type_data::<ReflectDeserialize>(id))
                {
                    (Some(write), Some(read)) => kind(Shape::Serde(write.clone(), read.clone()), Kind::Any),
                    _ => self.container(Container::of(id).ok_or(info.type_path())?),
                }
            }
        }
    }

    fn container(&mut self, container: Container) -> Result<(Shape, Described), String> {
        let item = self.describe(container.item)?;
        let ty = self.natives[item].ty;
        let Some(bounds) = container.bounds else {
            return Ok((Shape::SortedSet(container, item), Described::Kind(Kind::List(ty))));
        };
        let parts = bounds.iter().enumerate().map(|(index, name)| Part::new(index, name, item)).collect();
        let field = |name: &&str| Field { name: (*name).into(), ty, required: false, metadata: Metadata::default() };
        let shape = Shape::Range(container, Record::new(RecordKind::Struct, parts, true));
        Ok((shape, Described::Kind(Kind::Struct(bounds.iter().map(field).collect()))))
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

    /// What is said of a member. `outer` holds where it says nothing itself.
    fn member_annotations(&self, owner: TypeId, member: &str, own: &CustomAttributes, outer: Use) -> (Metadata, Use) {
        let (metadata, usage) = self.annotations.read(owner, member, Some(own));
        let key = self.annotations.key_of(owner, member, Some(own));
        (metadata, Use { usage: usage.unwrap_or(outer.usage), key: key.or(outer.key) })
    }

    /// The fields of a struct or a variant. One that files cannot spell is left out, if the type can be made without it.
    fn named<'f>(
        &mut self,
        owner: &TypeInfo,
        variant: Option<&'static str>,
        named: impl Iterator<Item = &'f NamedField>,
    ) -> Result<(Record, Kind), String> {
        let registry = self.registry;
        let id = owner.type_id();
        let has_default = variant.is_none() && registry.get_type_data::<ReflectDefault>(id).is_some();
        let serialization = registry.get_type_data::<SerializationData>(id).filter(|_| variant.is_none());
        let mut record = Record::new(RecordKind::Struct, Vec::new(), true);
        let mut fields = Vec::new();
        let mut first_culprit = None;
        let mut left_out = Vec::new();
        for (index, field) in named.enumerate() {
            let name = field.name();
            let member = variant.map_or(name.into(), |variant| format!("{variant}.{name}"));
            let (mut metadata, used) = self.member_annotations(id, &member, field.custom_attributes(), Use::default());
            let skipped = serialization.and_then(|it| it.iter_skipped().find(|(at, _)| **at == index)).map(|it| it.1);
            metadata.transient |=
                skipped.is_some() || field.type_info().is_some_and(|info| self.annotations(info).0.transient);
            match self.describe_use(field.ty(), field.type_info(), used) {
                Ok(native) => {
                    let is_optional = matches!(self.natives[native].shape, Shape::Option(_) | Shape::Entity);
                    let required = !has_default && variant.is_none() && !is_optional;
                    record.parts.push(Part { index, name, native, is_transient: metadata.transient });
                    fields.push(Field { name: name.into(), ty: self.natives[native].ty, required, metadata });
                }
                Err(culprit) => {
                    record.skipped.extend(skipped.map(|skipped| (name, skipped.clone())));
                    if !metadata.transient {
                        let member = format!("{}.{member}", owner.ty().short_path());
                        left_out.push(LeftOut { member, culprit: culprit.clone(), is_variant: false });
                    }
                    first_culprit.get_or_insert(culprit);
                }
            }
        }
        if !has_default {
            let can_be_made = self.give_field_defaults(owner, variant, &record, &mut fields);
            if let Some(culprit) = first_culprit.filter(|_| !can_be_made) {
                return Err(culprit);
            }
        }
        self.left_out.append(&mut left_out);
        Ok((record, Kind::Struct(fields.into())))
    }

    /// Gives each field with `#[reflect(default)]` or `skip_serializing` a type that has its default. The result says
    /// whether the record's parts are enough to make a value.
    fn give_field_defaults(
        &mut self,
        owner: &TypeInfo,
        variant: Option<&'static str>,
        record: &Record,
        fields: &mut [Field],
    ) -> bool {
        let Some(from_reflect) = self.registry.get_type_data(owner.type_id()) else { return false };
        let serialization = self.registry.get_type_data::<SerializationData>(owner.type_id());
        let trial = Trial { natives: &self.natives, from_reflect, variant, record };
        for (position, (own, field)) in record.parts.iter().zip(fields).enumerate() {
            let default = match serialization.and_then(|it| it.generate_default(own.index)) {
                Some(default) => self.encode(own.native, default.as_partial_reflect()),
                None => (trial.make(Some(position)))
                    .and_then(|made| self.encode(own.native, part(made.as_partial_reflect(), own.index)?)),
            };
            if let Some(default) = default {
                let ty = self.schema.reserve(Some(format!("{}.{}", owner.ty().short_path(), own.name)));
                self.schema.wrap(ty, field.ty, Initial::Packed(default));
                field.ty = ty;
                field.required = false;
            }
        }
        trial.make(None).is_some()
    }

    fn unnamed_parts<'f>(
        &mut self,
        owner: TypeId,
        prefix: &str,
        fields: impl Iterator<Item = &'f UnnamedField>,
        outer: Use,
    ) -> Result<Vec<Part>, String> {
        let parts = fields.enumerate().map(|(index, field)| {
            let used = self.member_annotations(owner, &format!("{prefix}{index}"), field.custom_attributes(), outer).1;
            Ok(Part::new(index, "", self.describe_use(field.ty(), field.type_info(), used)?))
        });
        parts.collect()
    }

    fn unnamed<'f>(
        &mut self,
        kind: RecordKind,
        owner: TypeId,
        prefix: &str,
        fields: impl Iterator<Item = &'f UnnamedField>,
        outer: Use,
    ) -> Result<(Record, Described), String> {
        let parts = self.unnamed_parts(owner, prefix, fields, outer)?;
        let described = match &parts[..] {
            [] => Described::Kind(Kind::Struct(Arc::new([]))),
            [only] => Described::Like(self.natives[only.native].ty),
            parts => Described::Kind(Kind::Tuple(parts.iter().map(|part| self.natives[part.native].ty).collect())),
        };
        let is_object = parts.is_empty();
        Ok((Record::new(kind, parts, is_object), described))
    }

    /// A variant that files cannot spell is left out.
    fn variants(&mut self, whole: &TypeInfo, info: &EnumInfo) -> Result<(Shape, Described), String> {
        let mut shapes = Vec::new();
        let mut variants = Vec::new();
        let mut culprit = info.type_path().to_owned();
        for variant in info.iter() {
            let owner = info.type_id();
            let prefix = format!("{}.", variant.name());
            let (metadata, used) =
                self.member_annotations(owner, variant.name(), variant.custom_attributes(), Use::default());
            let payload = match variant {
                VariantInfo::Unit(_) => Ok(None),
                VariantInfo::Tuple(fields) => {
                    self.unnamed(RecordKind::Tuple, owner, &prefix, fields.iter(), used).map(Some)
                }
                VariantInfo::Struct(fields) => (self.named(whole, Some(variant.name()), fields.iter()))
                    .map(|(record, kind)| Some((record, Described::Kind(kind)))),
            };
            let payload = match payload {
                Ok(payload) => payload,
                Err(unsupported) => {
                    let member = format!("{}.{}", info.ty().short_path(), variant.name());
                    self.left_out.push(LeftOut { member, culprit: unsupported.clone(), is_variant: true });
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
