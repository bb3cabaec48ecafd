//! Reads and sets one field of a value that is held as JSON.

use serde_json::Value;

use super::Library;
use crate::{
    Report,
    schema::TypeRef,
    value::{FieldPathBuf, json},
};

impl Library {
    /// The part of a whole value at a field's path, spelled as a [`FieldPathBuf`] is.
    pub fn field_of(&self, ty: TypeRef, whole: &Value, field: &str) -> Result<Value, Report> {
        json::get(&self.schema, ty, whole, FieldPathBuf::parse(field).steps()).cloned()
    }

    /// The patch that sets one field of a whole value. What is replaced whole, such as a list, is repeated in it.
    pub fn patch_for(&self, ty: TypeRef, whole: &Value, field: &str, value: Value) -> Result<Value, Report> {
        json::patch_for(&self.schema, ty, whole, FieldPathBuf::parse(field).steps(), value)
    }
}
