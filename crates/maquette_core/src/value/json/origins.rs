//! Finds the layer that set each part of a value.

use hashbrown::{HashMap, HashSet};
use serde_json::Value;

use super::{
    Layering,
    cut::{Cut, Shape},
    raised,
};
use crate::{
    format::REPLACE,
    types::{TypeRef, patching},
    value::FieldPathBuf,
};

/// One part of a value, and the layer that set it.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The way to the part.
    pub path: FieldPathBuf,
    /// What it is in the end. For a removal it is `null`, or the array of the items that a list with no key loses.
    pub value: Value,
    /// Whether the layer removes this entry or item, or items of this list.
    pub is_removed: bool,
    /// The layer's position. `None` for a default.
    pub layer: Option<usize>,
}

impl Origin {
    fn set(path: FieldPathBuf, value: &Value, layer: Option<usize>) -> Self {
        Self { path, value: value.clone(), is_removed: false, layer }
    }

    fn removed(path: FieldPathBuf, value: Value, layer: usize) -> Self {
        Self { path, value, is_removed: true, layer: Some(layer) }
    }
}

/// What some layers write of one part, outermost first, each with its position.
type Layers = Vec<(usize, Value)>;

impl Layering<'_> {
    /// The parts of a whole value that a layer can set on its own. `layers` has the written values, outermost first.
    ///
    /// A colour, a vector and a list with no key are one part, unless their pieces come from different layers.
    pub fn origins(&self, ty: TypeRef, whole: &Value, layers: Vec<Value>) -> Vec<Origin> {
        self.origins_at(ty, whole, layers.into_iter().enumerate().collect(), &FieldPathBuf::default())
    }

    fn origins_at(&self, ty: TypeRef, whole: &Value, layers: Layers, path: &FieldPathBuf) -> Vec<Origin> {
        let schema = self.schema;
        let shape = Shape::of(schema, ty);
        let as_one = |layer| vec![Origin::set(path.clone(), whole, layer)];
        let outermost = layers.first().map(|(layer, _)| *layer);
        if let Shape::Inline(of) = shape
            && whole.is_object()
            && let Ok((_, Some(content))) = self.inside(ty, Some(whole))
        {
            return self.origins_at(of, &content, self.inline_layers(of, layers), path);
        }
        let parts = shape.parts(schema, whole);
        let mut cuts = Vec::new();
        for (layer, written) in &layers {
            // What lies below `null` or another variant does not show.
            let is_other_variant = |cut: &Cut| {
                matches!(shape, Shape::Enum(_)) && parts.iter().all(|(step, _)| cut.position(step).is_none())
            };
            let Some(cut) = Cut::of(schema, ty, written).filter(|cut| !is_other_variant(cut)) else { break };
            let hides_the_rest = cut.is_whole;
            cuts.push((*layer, cut));
            if hides_the_rest {
                break;
            }
        }
        let found = match shape {
            Shape::List(_) => item_origins(&parts, &cuts, path),
            _ => self.part_origins(shape, &parts, &cuts, path),
        };
        if parts.is_empty() {
            return [as_one(outermost), found].concat();
        }
        let is_one = matches!(shape, Shape::Positions(_) | Shape::List(_))
            || patching::changes_as_one(schema, schema.inside_options(ty));
        match found.first() {
            Some(first) if is_one && found.iter().all(|it| it.layer == first.layer && !it.is_removed) => {
                as_one(first.layer)
            }
            _ => found,
        }
    }

    /// The layers of an inline asset's content. What an inherited file holds counts as set by the layer that names it.
    fn inline_layers(&self, of: TypeRef, layers: Layers) -> Layers {
        let mut inside = Layers::new();
        for (layer, written) in layers {
            if let Some(content) = written.get(REPLACE) {
                inside.push((layer, content.clone()));
                break;
            }
            if !written.is_object() {
                inside.extend(self.asset_content(of, &written).ok().map(|it| (layer, raised(self.schema, of, &it))));
                break;
            }
            inside.push((layer, written));
        }
        inside
    }

    fn part_origins(
        &self,
        shape: Shape,
        parts: &[(String, &Value)],
        cuts: &[(usize, Cut)],
        path: &FieldPathBuf,
    ) -> Vec<Origin> {
        let mut written = HashMap::<&str, Layers>::new();
        let mut removed = Vec::new();
        let mut hidden = HashSet::new();
        for (layer, cut) in cuts {
            for piece in cut.pieces.iter().rev().filter(|piece| !hidden.contains(&piece.step)) {
                let layers = written.entry(&piece.step).or_default();
                // Of an array's items with one key, a path leads to the first.
                layers.pop_if(|(last, _)| cut.is_whole && last == layer);
                layers.push((*layer, piece.value.clone()));
            }
            for (step, _) in &cut.removed {
                if hidden.insert(step) && !written.contains_key(step.as_str()) {
                    removed.push(Origin::removed(path.join(step), Value::Null, *layer));
                }
            }
        }
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        for (index, (step, part)) in parts.iter().enumerate() {
            if !seen.insert(step) {
                // Only an array can hold a key twice.
                let layer = cuts.last().filter(|(_, cut)| cut.is_whole).map(|(layer, _)| *layer);
                found.push(Origin::set(path.join(index.to_string()), part, layer));
            } else if let Some(ty) = shape.type_at(self.schema, step) {
                found.extend(self.origins_at(
                    ty,
                    part,
                    written.remove(step.as_str()).unwrap_or_default(),
                    &path.join(step),
                ));
            }
        }
        found.extend(removed);
        found
    }
}

/// Each layer's items that no outer one removes stand behind those of the layers below it.
fn item_origins(items: &[(String, &Value)], cuts: &[(usize, Cut)], path: &FieldPathBuf) -> Vec<Origin> {
    let mut from_the_end = Vec::new();
    let mut hidden = HashSet::new();
    let mut removed = Vec::new();
    for (layer, cut) in cuts {
        from_the_end.extend(cut.pieces.iter().filter(|piece| !hidden.contains(&piece.step)).map(|_| *layer));
        hidden.extend(cut.removed.iter().map(|(step, _)| step));
        if !cut.removed.is_empty() {
            let items = cut.removed.iter().map(|(_, item)| item.clone()).collect();
            removed.push(Origin::removed(path.clone(), items, *layer));
        }
    }
    let mut found = Vec::new();
    for (index, (step, item)) in items.iter().enumerate() {
        let layer = from_the_end.get(items.len() - 1 - index).copied();
        found.push(Origin::set(path.join(step), item, layer));
    }
    found.extend(removed);
    found
}
