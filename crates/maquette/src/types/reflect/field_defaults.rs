//! Finds the fields that have `#[reflect(default)]`. Reflection tells only by making a value without them.

use bevy_reflect::{Reflect, ReflectFromReflect, enums::DynamicEnum, structs::DynamicStruct};

use super::{Natives, Record};

/// Makes values of a struct, or of a variant with named fields, from samples of its parts.
pub(super) struct Trial<'a> {
    pub natives: &'a Natives,
    pub from_reflect: &'a ReflectFromReflect,
    pub variant: Option<&'static str>,
    pub record: &'a Record,
}

impl Trial<'_> {
    /// The value that the type makes of all its parts but the one at `omitted`. `None` if it needs more.
    pub fn make(&self, omitted: Option<usize>) -> Option<Box<dyn Reflect>> {
        let mut fields = DynamicStruct::default();
        for (index, part) in self.record.parts.iter().enumerate() {
            if omitted != Some(index)
                && let Some(sample) = self.natives.partial_sample(part.native)
            {
                fields.insert_boxed(part.name, sample);
            }
        }
        self.record.add_skipped(&mut fields);
        match self.variant {
            Some(variant) => self.from_reflect.from_reflect(&DynamicEnum::new(variant, fields)),
            None => self.from_reflect.from_reflect(&fields),
        }
    }
}

impl Record {
    /// Adds the fields that files cannot spell, and that `skip_serializing` gives a value.
    pub(super) fn add_skipped(&self, fields: &mut DynamicStruct) {
        for (name, skipped) in &self.skipped {
            fields.insert_boxed(*name, skipped.generate_default().into_partial_reflect());
        }
    }
}
