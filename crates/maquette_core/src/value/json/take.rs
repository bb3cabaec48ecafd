//! Picks one part out of a written value, or takes it away, and leaves what the value says of all the others.
//!
//! An array or a `$replace` hides all that lies below it. To let one part through, it must become an edit that says the
//! same of the rest, so these functions need the whole value `below`.

use serde_json::{Value, json};

use super::{
    Layering, Step, Within,
    cut::{Cut, Shape},
    raised,
};
use crate::{
    Report,
    format::{ADD, REMOVE, REPLACE},
    types::{Kind, TypeRef},
    value::default_json,
};

impl Layering<'_> {
    /// What a written value says of one part, as a patch of its own. `None` if it says nothing of that.
    pub fn pick(
        &self,
        ty: TypeRef,
        written: &Value,
        steps: &[Step],
        below: Option<&Value>,
    ) -> Result<Option<Value>, Report> {
        let schema = self.schema;
        let [step, rest @ ..] = steps else { return Ok(Some(written.clone())) };
        refuse_inside_whole(step)?;
        let shape = Shape::of(schema, ty);
        if let Shape::Inline(of) = shape {
            let Some((patch, below)) = self.inline_as_patch(ty, of, written, below)? else { return Ok(None) };
            return self.pick(of, &patch, steps, below.as_ref());
        }
        let Some(cut) = Cut::of(schema, ty, written) else { return Ok(None) };
        if let Within::List { index, len } = step.within {
            return match added_at(&cut, index, len) {
                Some(at) if rest.is_empty() => Ok(Some(json!({ ADD: [cut.pieces[at].value] }))),
                None if !cut.is_whole => Ok(None),
                _ => Err(Report::invalid_call(
                    format!(
                        "item {index} cannot be moved to another file, since its list has no key and positions shift"
                    ),
                    "name the whole list, or make the list `keyed`",
                )),
            };
        }
        let starts_afresh = cut.is_whole || cut.removes(&step.name);
        let inherited = shape.part(schema, below, &step.name);
        let Some(at) = cut.position(&step.name) else {
            let is_dropped = starts_afresh && rest.is_empty() && inherited.is_some();
            return Ok(is_dropped.then(|| json!({ REMOVE: [shape.key_of(&step.name)] })));
        };
        let mut piece = cut.pieces[at].clone();
        let mut picked = Cut::empty(shape);
        if piece.is_item && rest.is_empty() && cut.removes(&step.name) && inherited.is_some() {
            // Adding an item again moves it to the end, which a patch of it would not.
            picked.removed.push((step.name.clone(), shape.key_of(&step.name)));
            picked.pieces.push(piece);
            return Ok(Some(picked.join()));
        }
        if let Some(ty) = shape.type_at(schema, &step.name) {
            if starts_afresh {
                piece.value = self.over(ty, &piece.value, default_json(schema, ty).as_ref(), inherited)?;
            }
            let Some(inner) = self.pick(ty, &piece.value, rest, inherited)? else { return Ok(None) };
            piece.value = inner;
        }
        piece.is_item &= rest.is_empty();
        picked.pieces.push(piece);
        Ok(Some(picked.join()))
    }

    /// Takes one part out of a written value, so that it shows from below. Gives whether the value then says nothing,
    /// and may go.
    pub fn take(
        &self,
        ty: TypeRef,
        written: &mut Value,
        steps: &[Step],
        below: Option<&Value>,
    ) -> Result<bool, Report> {
        let schema = self.schema;
        let [step, rest @ ..] = steps else { return Ok(true) };
        refuse_inside_whole(step)?;
        let shape = Shape::of(schema, ty);
        let below = below.filter(|below| !below.is_null());
        if let Shape::Inline(of) = shape {
            if below.is_none_or(|below| below == "") {
                let content = if written.get(REPLACE).is_some() { &mut written[REPLACE] } else { written };
                return self.take(of, content, steps, default_json(schema, of).as_ref()).map(|_| false);
            }
            let Some((patch, below)) = self.inline_as_patch(ty, of, written, below)? else { return Ok(false) };
            *written = patch;
            return self.take(of, written, steps, below.as_ref());
        }
        let Some(mut cut) = Cut::of(schema, ty, written) else { return Ok(false) };
        let before = cut.clone().join();
        let inherited = match step.within {
            Within::List { index, .. } => below.and_then(|below| below.get(index)).filter(|_| cut.is_whole),
            _ => shape.part(schema, below, &step.name),
        };
        let mut says_nothing = false;
        if let Within::List { index, len } = step.within {
            let at = if cut.is_whole { (cut.pieces.len() == len).then_some(index) } else { added_at(&cut, index, len) };
            if at.is_some() {
                self.copy_back(&mut cut, at, steps, inherited)?;
            }
        } else if cut.is_whole && inherited.is_some() && !self.open(&mut cut, below)? {
            let at = cut.position(&step.name);
            self.copy_back(&mut cut, at, steps, inherited)?;
        } else {
            if !rest.is_empty() {
                self.patch_in_place(&mut cut, &step.name, below)?;
            }
            says_nothing = self.take_piece(&mut cut, &step.name, rest, inherited)?;
        }
        says_nothing |= !cut.is_whole && cut.pieces.is_empty() && cut.removed.is_empty();
        // A short spelling stays unless it has lost a part.
        let after = cut.join();
        if after != before {
            *written = after;
        }
        // With nothing below, even `{}` brings the value about.
        Ok(says_nothing && below.is_some())
    }

    /// Turns a keyed item that is removed and added again into a patch of the inherited one, if that keeps the order.
    fn patch_in_place(&self, cut: &mut Cut, step: &str, below: Option<&Value>) -> Result<(), Report> {
        let schema = self.schema;
        let (Shape::Keyed { item, key }, Some(below)) = (cut.shape, below) else { return Ok(()) };
        let inherited = cut.shape.parts(schema, below);
        let kept: Vec<_> = inherited.iter().filter(|(other, _)| other == step || !cut.removes(other)).collect();
        let is_kept = |name: &str| kept.iter().any(|(other, _)| other == name);
        let first_added = cut.pieces.iter().position(|it| it.is_item && (it.step == step || !is_kept(&it.step)));
        let (Some(at), Some(((last, inherited), others))) = (first_added, kept.split_last()) else { return Ok(()) };
        let is_last = last == step && others.iter().all(|(other, _)| other != step);
        let is_only_piece = cut.pieces.iter().enumerate().all(|(index, it)| (it.step == step) == (index == at));
        if cut.removes(step) && is_last && is_only_piece {
            let piece = &mut cut.pieces[at];
            piece.value = self.over(item, &piece.value, default_json(schema, item).as_ref(), Some(inherited))?;
            if let Value::Object(fields) = &mut piece.value {
                fields.retain(|name, _| schema[item].kind.present_name(name) != key.field.name);
            }
            piece.is_item = false;
            cut.removed.retain(|(removed, _)| removed != step);
        }
        Ok(())
    }

    /// Gives whether the piece is a variant that says nothing, since that cannot be dropped by itself.
    fn take_piece(&self, cut: &mut Cut, step: &str, rest: &[Step], inherited: Option<&Value>) -> Result<bool, Report> {
        let shape = cut.shape;
        let ty = shape.type_at(self.schema, step);
        if let Some(ty) = ty.filter(|_| !rest.is_empty()) {
            let Some(at) = cut.position(step) else { return Ok(false) };
            let default = default_json(self.schema, ty);
            if cut.removes(step) && inherited.is_some() {
                if matches!(shape, Shape::Keyed { .. }) {
                    // The item has moved to the end, and must stay there.
                    let steps = [&[Step { name: step.into(), within: Within::Keys }], rest].concat();
                    return self.copy_back(cut, Some(at), &steps, inherited).map(|()| false);
                }
                cut.pieces[at].value = self.over(ty, &cut.pieces[at].value, default.as_ref(), inherited)?;
                cut.removed.retain(|(removed, _)| removed != step);
            }
            if let Shape::Keyed { key, .. } = shape
                && cut.pieces[at].is_item
                && rest[0].name == key.field.name
            {
                return Err(Report::invalid_call("an item cannot be without its key", "name the whole item"));
            }
            let says_nothing = self.take(ty, &mut cut.pieces[at].value, rest, inherited.or(default.as_ref()))?;
            if !says_nothing || inherited.is_none() {
                return Ok(false);
            }
        }
        if matches!(shape, Shape::Enum(_)) {
            return Ok(cut.position(step).is_some());
        }
        if !(cut.is_whole && matches!(shape, Shape::Positions(_))) {
            cut.pieces.retain(|piece| piece.step != step);
            cut.removed.retain(|(removed, _)| removed != step);
        }
        Ok(false)
    }

    /// Writes the inherited value of a part into a list that must stay as it is written. With none, the part is dropped.
    fn copy_back(
        &self,
        cut: &mut Cut,
        at: Option<usize>,
        steps: &[Step],
        inherited: Option<&Value>,
    ) -> Result<(), Report> {
        let schema = self.schema;
        let Some((step, rest)) = steps.split_first() else { return Ok(()) };
        let Some(ty) = cut.shape.type_at(schema, &step.name) else { return Ok(()) };
        let names: Vec<String> = rest.iter().map(|step| step.name.clone()).collect();
        let found = inherited.and_then(|inherited| self.find(ty, inherited, &names).ok());
        let part = found.and_then(|found| Some(raised(schema, found.ty, &found.value?)));
        match (at, part) {
            (Some(at), Some(part)) if rest.is_empty() => cut.pieces[at].value = part,
            (Some(at), Some(part)) => {
                let item = &mut cut.pieces[at].value;
                let patch = self.patch(ty, inherited, Some(item), &names, part)?;
                self.merge(ty, item, patch, None)?;
            }
            (Some(at), None) if rest.is_empty() => {
                cut.pieces.remove(at);
            }
            (Some(at), None) => {
                self.take(ty, &mut cut.pieces[at].value, rest, default_json(schema, ty).as_ref())?;
            }
            (None, Some(part)) if rest.is_empty() => cut.push(&step.name, part),
            (None, _) => {}
        }
        Ok(())
    }

    /// Turns an array or a `$replace` into the edit that gives the same over `below`. Gives `false` if there is none,
    /// since a list has another order.
    fn open(&self, cut: &mut Cut, below: Option<&Value>) -> Result<bool, Report> {
        let schema = self.schema;
        let shape = cut.shape;
        let inherited = below.map(|below| shape.parts(schema, below)).unwrap_or_default();
        let by_step: hashbrown::HashMap<&str, &Value> = inherited.iter().map(|(step, it)| (&**step, *it)).collect();
        let own: hashbrown::HashSet<String> = cut.pieces.iter().map(|piece| piece.step.clone()).collect();
        if matches!(shape, Shape::Keyed { .. }) {
            let kept = inherited.iter().map(|(step, _)| step).filter(|step| own.contains(*step));
            let added = cut.pieces.iter().map(|piece| &piece.step).filter(|step| !by_step.contains_key(step.as_str()));
            if own.len() != cut.pieces.len() || !kept.chain(added).eq(cut.pieces.iter().map(|piece| &piece.step)) {
                return Ok(false);
            }
        }
        for piece in &mut cut.pieces {
            let below = by_step.get(&*piece.step).copied();
            if let Some(ty) = shape.type_at(schema, &piece.step) {
                piece.value = self.over(ty, &piece.value, default_json(schema, ty).as_ref(), below)?;
            }
            piece.is_item &= below.is_none();
        }
        let dropped = inherited.iter().filter(|(step, _)| !own.contains(step));
        cut.removed = dropped.map(|(step, _)| (step.clone(), shape.key_of(step))).collect();
        cut.is_whole = false;
        Ok(true)
    }

    /// The patch that gives over `below` what `written` gives over `default`.
    fn over(
        &self,
        ty: TypeRef,
        written: &Value,
        default: Option<&Value>,
        below: Option<&Value>,
    ) -> Result<Value, Report> {
        let schema = self.schema;
        let (Some(default), Some(below)) = (default, below) else { return Ok(written.clone()) };
        let cut = Cut::of(schema, ty, written).filter(|_| written.is_object());
        let (Kind::Struct(fields), Some(mut cut)) = (&schema[ty].kind, cut) else {
            if default == below {
                return Ok(written.clone());
            }
            let mut patch = raised(schema, ty, default);
            self.merge(ty, &mut patch, written.clone(), None)?;
            return Ok(patch);
        };
        for field in fields.iter() {
            let (default, below) = (default.get(&field.name), below.get(&field.name));
            match (cut.position(&field.name), default) {
                (Some(at), _) => cut.pieces[at].value = self.over(field.ty, &cut.pieces[at].value, default, below)?,
                (None, Some(default)) if Some(default) != below => {
                    cut.push(&field.name, raised(schema, field.ty, default))
                }
                (None, _) => {}
            }
        }
        Ok(cut.join())
    }

    /// An inline asset as a patch of the whole asset below it, and that asset. `None` for a reference.
    fn inline_as_patch(
        &self,
        field: TypeRef,
        of: TypeRef,
        written: &Value,
        below: Option<&Value>,
    ) -> Result<Option<(Value, Option<Value>)>, Report> {
        if !written.is_object() {
            return Ok(None);
        }
        let (_, below) = self.inside(field, below)?;
        let patch = match written.get(REPLACE) {
            Some(inside) => self.over(of, inside, default_json(self.schema, of).as_ref(), below.as_ref())?,
            None => written.clone(),
        };
        Ok(Some((patch, below)))
    }

    /// The paths of the parts that a written value sets or removes. What it adds to a list with no key has none.
    pub fn paths(&self, ty: TypeRef, written: &Value) -> Vec<Vec<Step>> {
        let shape = Shape::of(self.schema, ty);
        let cut = match (shape, Cut::of(self.schema, ty, written)) {
            (Shape::Inline(of), _) if written.is_object() && written.get(REPLACE).is_none() => {
                return self.paths(of, written);
            }
            (Shape::List(_), Some(cut)) if !cut.is_whole => return Vec::new(),
            (_, Some(cut)) if !cut.is_whole && written.is_object() => cut,
            _ => return vec![Vec::new()],
        };
        let step = |name: &String| Step { name: name.clone(), within: Within::Keys };
        let mut paths: Vec<_> = cut.removed.iter().map(|(name, _)| vec![step(name)]).collect();
        for piece in &cut.pieces {
            let ty = shape.type_at(self.schema, &piece.step).filter(|_| !piece.is_item);
            for rest in ty.map_or(vec![Vec::new()], |ty| self.paths(ty, &piece.value)) {
                paths.push([step(&piece.step)].into_iter().chain(rest).collect());
            }
        }
        paths
    }
}

/// The piece that an edit of a list adds at `index`, if the list then has `len` items.
fn added_at(cut: &Cut, index: usize, len: usize) -> Option<usize> {
    (index + cut.pieces.len()).checked_sub(len).filter(|_| !cut.is_whole && matches!(cut.shape, Shape::List(_)))
}

fn refuse_inside_whole(step: &Step) -> Result<(), Report> {
    if !matches!(step.within, Within::Whole(_)) {
        return Ok(());
    }
    let problem = format!("`{}` lies in a rotation or a matrix, which is only replaced whole", step.name);
    Err(Report::invalid_call(problem, "end the path before it"))
}
