//! From packed values to Rust ones.

use bevy_asset::UntypedHandle;
use bevy_ecs::entity::Entity;
use bevy_reflect::{
    PartialReflect, Reflect, ReflectCloneError, ReflectMut,
    array::DynamicArray,
    enums::{DynamicEnum, DynamicVariant},
    list::DynamicList,
    map::DynamicMap,
    set::DynamicSet,
    structs::DynamicStruct,
    tuple::DynamicTuple,
    tuple_struct::DynamicTupleStruct,
};
use maquette_core::{
    Code, Diagnostic,
    value::{Mask, Reader},
};

use super::{NativeRef, Natives, Record, RecordKind, Shape, part_mut};
use crate::assets::Handles;

type Built<T> = Result<T, Box<Diagnostic>>;

pub(crate) struct Decoder<'a> {
    natives: &'a Natives,
    handles: &'a Handles,
    entity: &'a mut dyn FnMut(u64) -> Entity,
    reader: Reader<'a>,
    /// The handles that were asked of the asset server.
    pub loading: Vec<UntypedHandle>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        natives: &'a Natives,
        handles: &'a Handles,
        entity: &'a mut dyn FnMut(u64) -> Entity,
        packed: &'a [u8],
    ) -> Self {
        Self { natives, handles, entity, reader: Reader::new(packed), loading: Vec::new() }
    }

    /// Makes a value of the real type.
    pub fn value(&mut self, native: NativeRef) -> Built<Box<dyn Reflect>> {
        self.build(native)?.try_into_reflect().map_err(|_| self.unbuildable(native))
    }

    #[cold]
    fn unbuildable(&self, native: NativeRef) -> Box<Diagnostic> {
        let message = format!("a `{}` cannot be made from a file", self.natives[native].path);
        Box::new(
            Diagnostic::error(Code::InvalidValue, message).hint("give the type a `Default` and `#[reflect(Default)]`"),
        )
    }

    /// Makes a value. Tuples and arrays stay dynamic until what holds them takes them in.
    pub(super) fn build(&mut self, native: NativeRef) -> Built<Box<dyn PartialReflect>> {
        let natives = self.natives;
        let info = &natives[native];
        let concrete = |dynamic: Box<dyn PartialReflect>| {
            let real = info.from_reflect.as_ref().and_then(|from| from.from_reflect(&*dynamic));
            real.map_or(dynamic, |real| real.into_partial_reflect())
        };
        let mut blank = match (&info.shape, &info.default) {
            (Shape::Unsupported, _) => return Err(self.unbuildable(native)),
            (Shape::Leaf(leaf), _) => return Ok((leaf.make)(&mut self.reader)),
            (Shape::Entity, _) => return Ok(Box::new((self.entity)(self.reader.entity()))),
            (Shape::Handle(reflect), _) => {
                reflect.typed(UntypedHandle::default_for_type(reflect.asset_type_id())).into_partial_reflect()
            }
            (Shape::Serde(_, deserialize), _) => {
                let read = |json| deserialize.deserialize(&mut serde_json::Deserializer::from_str(json));
                let json = self.reader.text();
                // A whole number of over 64 bits stands in quotes.
                let digits = json.trim_matches('"');
                let is_integer = digits.parse::<i128>().is_ok() || digits.parse::<u128>().is_ok();
                let value = read(json).or_else(|error| if is_integer { read(digits) } else { Err(error) });
                return value.map(|value| value.into_partial_reflect()).map_err(|error| {
                    let invalid = Diagnostic::error(Code::InvalidValue, format!("this is no `{}`", info.path));
                    Box::new(invalid.caused_by(&error).hint("spell it as serde does"))
                });
            }
            (Shape::Range(range, record), _) => {
                return (range.make)(self.parts(record)?).ok_or_else(|| self.unbuildable(native));
            }
            (Shape::SortedSet(set, item), _) => {
                let items = (0..self.reader.count()).map(|_| self.build(*item)).collect::<Built<_>>()?;
                return (set.make)(items).ok_or_else(|| self.unbuildable(native));
            }
            (_, Some(default)) => default.default().into_partial_reflect(),
            (Shape::List(_), _) => concrete(Box::<DynamicList>::default()),
            (Shape::Set(_), _) => concrete(Box::<DynamicSet>::default()),
            (Shape::Map(..), _) => concrete(Box::<DynamicMap>::default()),
            (Shape::Option(_), _) => concrete(Box::new(DynamicEnum::new("None", ()))),
            (Shape::Record(record), _) => return self.dynamic_record(record).map(concrete),
            (Shape::Enum(variants), _) => {
                let (name, payload) = &variants[self.reader.count()];
                return Ok(concrete(Box::new(self.dynamic_variant(name, payload.as_ref())?)));
            }
        };
        self.assign(native, &mut *blank)?;
        Ok(blank)
    }

    fn dynamic_record(&mut self, record: &Record) -> Built<Box<dyn PartialReflect>> {
        Ok(match record.kind {
            RecordKind::Struct => Box::new(self.dynamic_struct(record)?),
            RecordKind::TupleStruct => Box::new(DynamicTupleStruct::from_iter(self.parts(record)?)),
            RecordKind::Tuple => Box::new(DynamicTuple::from_iter(self.parts(record)?)),
            RecordKind::Array => Box::new(DynamicArray::from_iter(self.parts(record)?)),
        })
    }

    fn dynamic_struct(&mut self, record: &Record) -> Built<DynamicStruct> {
        let mut fields = record.parts.iter().map(|part| part.name).zip(self.parts(record)?).collect();
        record.add_skipped(&mut fields);
        Ok(fields)
    }

    fn dynamic_variant(&mut self, name: &str, payload: Option<&Record>) -> Built<DynamicEnum> {
        let variant = match payload {
            None => DynamicVariant::Unit,
            Some(record) if record.kind == RecordKind::Struct => self.dynamic_struct(record)?.into(),
            Some(record) => DynamicTuple::from_iter(self.parts(record)?).into(),
        };
        Ok(DynamicEnum::new(name, variant))
    }

    fn parts(&mut self, record: &Record) -> Built<Vec<Box<dyn PartialReflect>>> {
        self.start(record);
        record.parts.iter().map(|part| self.build(part.native)).collect()
    }

    /// Reads which parts of a struct are set. `None` for a record that always has all.
    fn start(&mut self, record: &Record) -> Option<Mask<'a>> {
        record.is_object.then(|| self.reader.mask(record.parts.len()))
    }

    /// Overwrites the fields that the packed value sets. Unlike `apply`, it shortens lists.
    pub fn assign(&mut self, native: NativeRef, target: &mut dyn PartialReflect) -> Built<()> {
        let natives = self.natives;
        let is_done = match (&natives[native].shape, target.reflect_mut()) {
            (Shape::Leaf(leaf), _) => (leaf.assign)(&mut self.reader, target).is_some(),
            (Shape::Entity, _) => target.try_apply(&(self.entity)(self.reader.entity())).is_ok(),
            (Shape::Handle(reflect), _) => {
                let old = target.try_as_reflect().and_then(|old| reflect.downcast_handle_untyped(old.as_any()));
                let handle = match self.reader.text() {
                    // A default may hold a built-in asset, which has no name for a file to keep it by.
                    "" => old
                        .filter(|old| old.path().is_none())
                        .unwrap_or(UntypedHandle::default_for_type(reflect.asset_type_id())),
                    reference => {
                        let handle = self.handles.load(reflect.asset_type_id(), reference)?;
                        self.loading.push(handle.clone());
                        handle
                    }
                };
                target.try_as_reflect_mut().is_some_and(|target| target.set(reflect.typed(handle)).is_ok())
            }
            (Shape::Serde(..) | Shape::SortedSet(..), _) => target.try_apply(&*self.build(native)?).is_ok(),
            (Shape::Range(range, record), _) => {
                let old = (range.items)(target).ok_or_else(|| self.unbuildable(native))?;
                let bounds = self.patched_bounds(record, &old)?;
                (range.make)(bounds).is_some_and(|new| target.try_apply(&*new).is_ok())
            }
            (Shape::Record(record), _) => return self.assign_parts(native, record, target),
            (Shape::Option(inner), ReflectMut::Enum(option)) => match (self.reader.flag(), option.field_at_mut(0)) {
                (true, Some(content)) => return self.assign(*inner, content),
                (true, None) => {
                    option.try_apply(&DynamicEnum::new("Some", DynamicTuple::from_iter([self.build(*inner)?]))).is_ok()
                }
                (false, Some(_)) => option.try_apply(&DynamicEnum::new("None", ())).is_ok(),
                (false, None) => true,
            },
            (Shape::Enum(variants), ReflectMut::Enum(old)) => match &variants[self.reader.count()] {
                (name, payload) if *name == old.variant_name() => {
                    return payload.as_ref().map_or(Ok(()), |record| self.assign_parts(native, record, target));
                }
                (name, payload) => target.try_apply(&self.dynamic_variant(name, payload.as_ref())?).is_ok(),
            },
            (Shape::List(item), ReflectMut::List(list)) => {
                list.drain();
                for _ in 0..self.reader.count() {
                    list.push(self.build(*item)?);
                }
                true
            }
            (Shape::Set(item), ReflectMut::Set(set)) => {
                set.drain();
                for _ in 0..self.reader.count() {
                    set.insert_boxed(self.build(*item)?);
                }
                true
            }
            (Shape::Map(key, item), ReflectMut::Map(map)) => {
                map.drain();
                for _ in 0..self.reader.count() {
                    map.insert_boxed(self.build(*key)?, self.build(*item)?);
                }
                true
            }
            _ => false,
        };
        if is_done { Ok(()) } else { Err(self.unbuildable(native)) }
    }

    /// The bounds of a range: those that the packed value sets, and the old ones for the rest.
    fn patched_bounds(&mut self, record: &Record, old: &[&dyn PartialReflect]) -> Built<Vec<Box<dyn PartialReflect>>> {
        let mask = self.reader.mask(record.parts.len());
        let uncopyable = |error: ReflectCloneError| {
            Diagnostic::error(Code::InvalidValue, "a bound of this range cannot be copied")
                .caused_by(&error)
                .hint("set both bounds")
        };
        let mut bounds = Vec::new();
        for (part, old) in record.parts.iter().zip(old) {
            bounds.push(if mask.has(part.index) {
                self.build(part.native)?
            } else {
                old.to_dynamic().map_err(uncopyable)?
            });
        }
        Ok(bounds)
    }

    fn assign_parts(&mut self, native: NativeRef, record: &Record, target: &mut dyn PartialReflect) -> Built<()> {
        let mask = self.start(record);
        for (index, part) in record.parts.iter().enumerate() {
            if mask.is_some_and(|mask| !mask.has(index)) {
                continue;
            }
            let field = part_mut(target, part.index).ok_or_else(|| self.unbuildable(native))?;
            self.assign(part.native, field)?;
        }
        Ok(())
    }
}
