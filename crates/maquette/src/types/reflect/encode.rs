//! From Rust values to packed ones.

use bevy_asset::UntypedHandle;
use bevy_ecs::entity::Entity;
use bevy_reflect::PartialReflect;
use maquette_core::value::Writer;

use super::{NativeRef, Natives, Record, Shape, part};
use crate::assets::{self, MadeAssets, Naming};

/// For a save: what names the handles that have no path, and where to note each that it has named.
pub(crate) type Names<'a> = Option<(&'a MadeAssets, &'a mut Vec<(String, UntypedHandle)>)>;

/// Whether this JSON is a whole number of over 64 bits. Files write that in quotes, or it would be read as a float.
fn is_wide_integer(json: &str) -> bool {
    json.parse::<u128>().is_ok_and(|number| number > u64::MAX.into())
        || json.parse::<i128>().is_ok_and(|number| number < i64::MIN.into())
}

pub(crate) struct Encoder<'a> {
    natives: &'a Natives,
    entity: &'a mut dyn FnMut(Entity) -> u64,
    out: &'a mut Vec<u8>,
    pub names: Names<'a>,
    /// Whether a handle that code made was packed as unset.
    pub has_nameless_handle: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(natives: &'a Natives, entity: &'a mut dyn FnMut(Entity) -> u64, out: &'a mut Vec<u8>) -> Self {
        Self { natives, entity, out, names: None, has_nameless_handle: false }
    }

    fn writer(&mut self) -> Writer<'_> {
        Writer::new(self.out)
    }

    /// `None` if the value holds something that files cannot spell.
    pub fn value(&mut self, native: NativeRef, value: &dyn PartialReflect) -> Option<()> {
        match &self.natives[native].shape {
            Shape::Unsupported => return None,
            Shape::Leaf(leaf) => (leaf.encode)(value, &mut self.writer())?,
            Shape::Entity => {
                let word = (self.entity)(*value.try_downcast_ref()?);
                self.writer().entity(word);
            }
            Shape::Handle(reflect) => {
                let handle = reflect.downcast_handle_untyped(value.try_as_reflect()?.as_any())?;
                let reference = assets::reference_of(self.natives.project.as_ref(), &handle);
                let reference = reference.unwrap_or_else(|| self.name(handle));
                self.writer().text(&reference);
            }
            Shape::Serde(serialize, _) => {
                let json = serde_json::to_string(&*serialize.get_serializable(value.try_as_reflect()?)).ok()?;
                self.writer().text(&if is_wide_integer(&json) { format!("\"{json}\"") } else { json });
            }
            Shape::Range(range, record) => {
                record.write_full_mask(self.out);
                for (part, bound) in record.parts.iter().zip((range.items)(value)?) {
                    self.value(part.native, bound)?;
                }
            }
            Shape::SortedSet(set, item) => {
                let items = (set.items)(value)?;
                self.writer().count(items.len());
                for value in items {
                    self.value(*item, value)?;
                }
            }
            Shape::Record(record) => self.record(record, value)?,
            Shape::Option(inner) => {
                let content = part(value, 0);
                self.writer().flag(content.is_some());
                if let Some(content) = content {
                    self.value(*inner, content)?;
                }
            }
            Shape::List(item) => {
                let list = value.reflect_ref().as_list().ok()?;
                self.writer().count(list.len());
                for value in list.iter() {
                    self.value(*item, value)?;
                }
            }
            Shape::Set(item) => {
                let set = value.reflect_ref().as_set().ok()?;
                self.unordered(set.iter(), |this, value| this.value(*item, value))?;
            }
            Shape::Map(key, item) => {
                let map = value.reflect_ref().as_map().ok()?;
                self.unordered(map.iter(), |this, entry| this.value(*key, entry.0).and(this.value(*item, entry.1)))?;
            }
            Shape::Enum(variants) => {
                let name = value.reflect_ref().as_enum().ok()?.variant_name();
                let index = variants.iter().position(|(known, _)| *known == name)?;
                self.writer().count(index);
                if let (_, Some(payload)) = &variants[index] {
                    self.record(payload, value)?;
                }
            }
        }
        Some(())
    }

    /// What an asset field holds for a handle with no path.
    fn name(&mut self, handle: UntypedHandle) -> String {
        let Some((made, named)) = &mut self.names else {
            self.has_nameless_handle |= matches!(handle, UntypedHandle::Strong(_));
            return String::new();
        };
        match made.name(&handle) {
            Naming::Named(name) => {
                named.push((name.clone(), handle));
                return name;
            }
            Naming::Impossible => self.has_nameless_handle = true,
            Naming::Unset => {}
        }
        String::new()
    }

    fn record(&mut self, record: &Record, value: &dyn PartialReflect) -> Option<()> {
        record.write_full_mask(self.out);
        for field in &record.parts {
            self.value(field.native, part(value, field.index)?)?;
        }
        Some(())
    }

    /// Sorts the items, so that equal sets and maps give equal bytes whatever their hashes.
    fn unordered<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut encode: impl FnMut(&mut Self, T) -> Option<()>,
    ) -> Option<()> {
        let mut packed = Vec::new();
        for item in items {
            let start = self.out.len();
            encode(self, item)?;
            packed.push(self.out.split_off(start));
        }
        packed.sort_unstable();
        self.writer().count(packed.len());
        self.out.extend(packed.into_iter().flatten());
        Some(())
    }
}
