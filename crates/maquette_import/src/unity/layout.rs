//! Puts a file's objects into their hierarchy, and works out what each takes from those above it.

use std::collections::HashMap;

use glam::Vec2;

use super::{expand::ExpandedFile, field::Field, tree::Object};

/// What the conversion of an object depends on beside its components. Each is set only where it matters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ObjectContext {
    /// For a camera, whether the scene has more sprites than meshes.
    pub is_flat: bool,
    /// For a collider, whether a rigid body is on it or above it.
    pub has_body: bool,
    /// For a `RectTransform`, where its anchors put its pivot.
    pub anchor: Vec2,
    /// For a tilemap, the size and the gap of its grid's cells, if they are rectangles.
    pub cells: Option<[Vec2; 2]>,
}

/// Whether these classes are mostly those of a 2D game, or `None` if they draw nothing.
pub(super) fn is_flat<'a>(classes: impl Iterator<Item = &'a str>) -> Option<bool> {
    let weights = classes.filter_map(|class| match class {
        "SpriteRenderer" | "Tilemap" => Some(1),
        "MeshRenderer" | "SkinnedMeshRenderer" | "Terrain" => Some(-1),
        _ => None,
    });
    weights.reduce(|sum, weight| sum + weight).map(|sum| sum > 0)
}

/// Builds the hierarchy, and gives the objects that are not removed, depth first.
pub(super) fn arrange(expanded: &mut ExpandedFile, is_project_flat: bool) -> Vec<usize> {
    adopt(expanded);
    let objects = &mut expanded.tree.objects;
    let classes = objects.iter().flat_map(|object| &object.components).map(|component| &*component.class);
    let is_flat = is_flat(classes).unwrap_or(is_project_flat);
    let mut order = Vec::new();
    let mut open = vec![(expanded.tree.root, ParentState::default())];
    while let Some((index, mut above)) = open.pop() {
        let object = &mut objects[index];
        above.is_removed |= object.is_removed;
        object.is_removed = above.is_removed;
        object.context = above.descend(object, is_flat);
        if !above.is_removed {
            order.push(index);
        }
        open.extend(object.children.iter().rev().map(|&child| (child, above)));
    }
    order
}

/// Gives the file's own objects, and the roots of its instances, to their parents.
fn adopt(expanded: &mut ExpandedFile) {
    let objects = &expanded.tree.objects;
    let root = expanded.tree.root;
    let place = |field: &Field| if let Field::Object(place) = field { Some(*place as usize) } else { None };
    let field = |object: usize, name: &str| objects[object].transform().map_or(&Field::Null, |it| &it.fields[name]);
    let own = (0..expanded.own).map(|object| (object, field(object, "m_Father")));
    let placed = expanded.instances.iter().map(|it| (it.root(), &it.modification["m_TransformParent"]));
    let mut new: Vec<_> =
        own.chain(placed).filter(|it| it.0 != root).map(|(it, parent)| (it, place(parent).unwrap_or(root))).collect();

    let added = || expanded.instances.iter().flat_map(|instance| instance.modification["m_AddedGameObjects"].items());
    let listed = (0..expanded.own).flat_map(|object| field(object, "m_Children").items()).chain(expanded.roots.items());
    let ranks: HashMap<usize, i64> =
        listed.chain(added().map(|it| &it["addedObject"])).filter_map(place).zip(0..).collect();
    let inserted = added()
        .filter_map(|it| Some((place(&it["addedObject"])?, usize::try_from(it["insertIndex"].integer()?).ok()?)));
    let inserted: HashMap<usize, usize> = inserted.collect();
    new.sort_by_cached_key(|(child, _)| {
        (ranks.get(child).copied().unwrap_or(i64::MAX), field(*child, "m_RootOrder").integer())
    });

    let objects = &mut expanded.tree.objects;
    for &(child, parent) in new.iter() {
        objects[child].parent = Some(parent);
    }
    // A merge can leave a circle of parents. It is opened at the root.
    let mut reached_from = vec![None; objects.len()];
    for &(start, _) in &new {
        let mut at = start;
        while let (None, Some(parent)) = (reached_from[at], objects[at].parent) {
            reached_from[at] = Some(start);
            at = parent;
        }
        if reached_from[at] == Some(start) {
            let is_new =
                |at: &usize| *at < expanded.own || expanded.instances.iter().any(|instance| instance.root() == *at);
            let cut = std::iter::successors(Some(at), |&at| objects[at].parent).find(is_new).unwrap_or(start);
            objects[cut].parent = Some(root);
        }
    }
    for (child, _) in new {
        let parent = objects[child].parent.unwrap_or(root);
        let siblings = &mut objects[parent].children;
        siblings.insert(inserted.get(&child).map_or(siblings.len(), |&at| at.min(siblings.len())), child);
    }
}

#[derive(Clone, Copy, Default)]
struct ParentState {
    is_removed: bool,
    has_body: bool,
    /// The parent's size and pivot.
    rect: [Vec2; 2],
    cells: Option<[Vec2; 2]>,
}

impl ParentState {
    fn descend(&mut self, object: &Object, is_flat: bool) -> ObjectContext {
        let has = |class: &str| object.component(class).is_some();
        self.has_body |= has("Rigidbody") || has("Rigidbody2D");
        if let Some(grid) = object.component("Grid").map(|grid| &grid.fields) {
            let is_plain = !grid["m_CellLayout"].flag_or(false) && !grid["m_CellSwizzle"].flag_or(false);
            self.cells =
                is_plain.then(|| [grid["m_CellSize"].vec2_or(Vec2::ONE), grid["m_CellGap"].vec2_or(Vec2::ZERO)]);
        }
        let [parent_size, parent_pivot] = std::mem::take(&mut self.rect);
        let mut anchor = Vec2::ZERO;
        if let Some(rect) = object.component("RectTransform").map(|rect| &rect.fields) {
            let [min, max, pivot, grown] =
                ["m_AnchorMin", "m_AnchorMax", "m_Pivot", "m_SizeDelta"].map(|it| rect[it].vec2_or(Vec2::ZERO));
            anchor = (min + (max - min) * pivot - parent_pivot) * parent_size;
            self.rect = [(max - min) * parent_size + grown, pivot];
        }
        ObjectContext {
            is_flat: is_flat && (has("Camera") || has("RenderSettings")),
            has_body: self.has_body && object.components.iter().any(|it| it.class.contains("Collider")),
            anchor,
            cells: if has("Tilemap") { self.cells } else { None },
        }
    }
}
