//! Reads and sets one field of a value that is held as JSON.

use serde_json::Value;

use super::Library;
use crate::{
    Reference, Report,
    layer::{self, ReadContext},
    schema::TypeRef,
    value::{self, FieldPathBuf, json::Layering},
};

impl Library {
    /// The part of a whole value at a field's path, spelled as a [`FieldPathBuf`] is.
    pub fn field_of(&self, ty: TypeRef, whole: &Value, field: &str) -> Result<Value, Report> {
        self.layering(None).get(ty, whole, FieldPathBuf::parse(field).steps())
    }

    /// The patch that sets one field of a whole value. What is replaced whole, such as a list, is repeated in it.
    pub fn patch_for(&self, ty: TypeRef, whole: &Value, field: &str, value: Value) -> Result<Value, Report> {
        self.layering(None).whole_patch(ty, Some(whole), FieldPathBuf::parse(field).steps(), value)
    }

    /// The rules of patching for the values that `file` writes.
    #[doc(hidden)]
    pub fn layering<'a>(&'a self, file: Option<&'a Reference>) -> Layering<'a> {
        let read_asset = move |written: &str, of| {
            let packed = self.written_asset(&self.project.resolve(written, file).ok()?, of)?;
            Some(value::to_json(&self.schema, of, &packed, &mut |_| None))
        };
        Layering { schema: &self.schema, read_asset: Box::new(read_asset), copied_assets: Default::default() }
    }

    /// What the file of a data asset writes, packed. `None` if it is no asset of that type.
    pub(super) fn written_asset(&self, asset: &Reference, of: TypeRef) -> Option<Vec<u8>> {
        let Self { project, schema, .. } = self;
        let context = ReadContext { project, schema, skips_unknown: false, reference: asset, file: super::FROM_BYTES };
        layer::read_data_asset(context, of)
    }
}
