//! Makes one written value of two, and finds the second from the first and the result.

use serde_json::{Value, json};

use super::{
    Layering,
    cut::{Cut, Piece, Shape},
    raised,
};
use crate::{
    Code, Diagnostic, Report, did_you_mean,
    format::REPLACE,
    types::{Kind, Schema, TypeRef},
    value::default_json,
};

impl Layering<'_> {
    /// Makes `old` say what `new` patched over it would, whatever lies below both. If the whole value `below` is
    /// given, no `$remove` is added for what that lacks.
    ///
    /// It fails if `new` patches a list's item or an asset's file that is not there.
    pub fn merge(&self, ty: TypeRef, old: &mut Value, new: Value, below: Option<&Value>) -> Result<(), Report> {
        let schema = self.schema;
        if let Kind::Option(inner) = schema[ty].kind {
            // After `null`, patching starts from the default, and what lies below must not show again.
            if old.is_null() && new.is_object() {
                *old = self.written_default(inner).unwrap_or_default();
            }
            return self.merge(inner, old, new, below);
        }
        let shape = Shape::of(schema, ty);
        if let Shape::Inline(of) = shape {
            return self.merge_inline(of, old, new);
        }
        let changes = Cut::of(schema, ty, &new).filter(|changes| new.is_object() && !changes.is_whole);
        let Some(changes) = changes else {
            *old = new;
            return Ok(());
        };
        let mut cut = Cut::of(schema, ty, old).unwrap_or(Cut::empty(shape));
        for (step, key) in changes.removed {
            cut.pieces.retain(|piece| piece.step != step);
            if !cut.is_whole && !cut.removes(&step) && self.may_hold(shape, below, &step) {
                cut.removed.push((step, key));
            }
        }
        for piece in changes.pieces {
            self.merge_piece(&mut cut, piece, below)?;
        }
        *old = cut.join();
        Ok(())
    }

    /// The references, as written, that [`merge`](Self::merge) has replaced by copies of their files since the last call.
    pub fn take_copied_assets(&self) -> Vec<String> {
        self.copied_assets.take()
    }

    fn may_hold(&self, shape: Shape, whole: Option<&Value>, step: &str) -> bool {
        match (shape, whole) {
            (_, None | Some(Value::Null)) => true,
            (Shape::List(_), Some(items)) => *items != json!([]),
            _ => shape.part(self.schema, whole, step).is_some(),
        }
    }

    fn merge_piece(&self, cut: &mut Cut, piece: Piece, below: Option<&Value>) -> Result<(), Report> {
        let shape = cut.shape;
        let ty = shape.type_at(self.schema, &piece.step);
        // Another variant starts from its default, and what lies below must not show again.
        if matches!(shape, Shape::Enum(_)) && (ty.is_none() || cut.position(&piece.step).is_none()) {
            cut.pieces.clear();
            cut.pieces.extend(ty.and_then(|ty| self.written_default(ty)).map(|value| Piece { value, ..piece.clone() }));
        }
        let starts_afresh = cut.is_whole || cut.removes(&piece.step);
        // An item in `$add` must stay one, in case nothing below has its key.
        let can_take_it = |at: &usize| !matches!(shape, Shape::List(_)) && (cut.pieces[*at].is_item || !piece.is_item);
        match (cut.position(&piece.step).filter(can_take_it), ty) {
            (Some(at), Some(ty)) => {
                let default = if starts_afresh { default_json(self.schema, ty) } else { None };
                let below = if starts_afresh { default.as_ref() } else { shape.part(self.schema, below, &piece.step) };
                self.merge(ty, &mut cut.pieces[at].value, piece.value, below)?;
            }
            (Some(at), None) => cut.pieces[at].value = piece.value,
            (None, _) if matches!(shape, Shape::Keyed { .. }) && starts_afresh && !piece.is_item => {
                let hint = did_you_mean(&piece.step, cut.pieces.iter().map(|it| &it.step));
                let orphan = Diagnostic::error(Code::Orphan, format!("the list has no item `{}` to patch", piece.step));
                return Err(orphan.hint(hint.unwrap_or_else(|| "add the item, or drop the patch of it".into())).into());
            }
            (None, _) if matches!(shape, Shape::Positions(_)) && cut.is_whole => {
                let message = format!("this value has no position `{}`", piece.step);
                return Err(Diagnostic::error(Code::InvalidValue, message).hint("positions count from 0").into());
            }
            (None, _) => cut.pieces.push(piece),
        }
        Ok(())
    }

    fn merge_inline(&self, of: TypeRef, old: &mut Value, new: Value) -> Result<(), Report> {
        if !new.is_object() || new.get(REPLACE).is_some() {
            *old = new;
            return Ok(());
        }
        if !old.is_object() {
            self.copied_assets.borrow_mut().extend(old.as_str().filter(|it| !it.is_empty()).map(String::from));
            *old = json!({ REPLACE: self.asset_content(of, old)? });
            super::raise(self.schema, of, &mut old[REPLACE], super::Below::Default);
        }
        match old.get_mut(REPLACE) {
            Some(inside) => self.merge(of, inside, new, default_json(self.schema, of).as_ref()),
            None => self.merge(of, old, new, None),
        }
    }

    /// What the whole value of an asset field writes of the asset, in the whole spelling.
    pub(super) fn asset_content(&self, of: TypeRef, field: &Value) -> Result<Value, Report> {
        match field {
            Value::String(reference) if !reference.is_empty() => (self.read_asset)(reference, of).ok_or_else(|| {
                let message = format!("`{reference}` cannot be read as a data asset, so it has no fields to patch");
                let hint = "to start from the default, write `{ \"$replace\": { … } }`";
                Diagnostic::error(Code::InvalidValue, message).hint(hint).into()
            }),
            Value::String(_) | Value::Null if matches!(self.schema[of].kind, Kind::Struct(_)) => Ok(json!({})),
            Value::String(_) | Value::Null => Ok(default_json(self.schema, of).unwrap_or_default()),
            inline => Ok(inline.clone()),
        }
    }

    fn written_default(&self, ty: TypeRef) -> Option<Value> {
        default_json(self.schema, ty).map(|default| raised(self.schema, ty, &default))
    }
}

/// The patch that turns `old` into `new`, where `new` only adds to it or replaces parts of it.
pub fn patch_between(schema: &Schema, ty: TypeRef, old: &Value, new: &Value) -> Value {
    let shape = Shape::of(schema, ty);
    if !new.is_object() {
        return new.clone();
    }
    if let Shape::Inline(of) = shape {
        let are_patches = old.get(REPLACE).is_none() && new.get(REPLACE).is_none();
        return if are_patches { patch_between(schema, of, old, new) } else { new.clone() };
    }
    let edit = |value| Cut::of(schema, ty, value).filter(|cut| !cut.is_whole);
    let (Some(mut old), Some(mut patch)) = (edit(old), edit(new)) else { return new.clone() };
    patch.removed.retain(|(step, _)| !old.removes(step));
    patch.pieces.retain_mut(|piece| {
        let Some(at) = old.pieces.iter().position(|it| it.step == piece.step && it.is_item == piece.is_item) else {
            return true;
        };
        let before = old.pieces.remove(at).value;
        if before == piece.value {
            return false;
        }
        if let Some(ty) = shape.type_at(schema, &piece.step) {
            piece.value = patch_between(schema, ty, &before, &piece.value);
            piece.is_item = false;
        }
        true
    });
    patch.join()
}
