//! Deletes what no longer applies to anything.

use hashbrown::HashMap;
use maquette_core::{Code, Report, Scene, address};
use serde_json::Value;

use super::{
    SceneEdit,
    saving::{pointer, split_path},
    view::composed,
};
use crate::entry;

impl SceneEdit<'_> {
    pub(crate) fn drop_orphans(&mut self) -> Result<(), Report> {
        // A report holds only so many.
        loop {
            let mut examined = self.compose_lenient();
            let (faults, is_last) = (std::mem::take(&mut examined.faults), !examined.report.is_truncated());
            let scene = composed(examined)?;
            let mut by_entry = HashMap::<Option<&str>, Vec<&[String]>>::new();
            for fault in faults.iter().filter(|fault| fault.diagnostic.code == Code::Orphan) {
                let (key, path) = split_path(&fault.path);
                by_entry.entry(key).or_default().push(path);
            }
            let mut has_dropped = false;
            for (key, mut paths) in by_entry {
                // Items of an array go from its end, so that the others keep their indices.
                paths.sort_by_key(|path| std::cmp::Reverse(path.last().and_then(|index| index.parse::<usize>().ok())));
                has_dropped |= self.change_entry(key, |_, entry| {
                    let before = entry.clone();
                    paths.into_iter().for_each(|path| drop_one(&scene, key.unwrap_or("."), entry, path));
                    before != *entry
                });
            }
            if is_last || !has_dropped {
                return Ok(());
            }
        }
    }
}

fn drop_one(scene: &Scene, key: &str, entry: &mut Value, path: &[String]) {
    let steps: Vec<&str> = path.iter().map(String::as_str).collect();
    let Some((last, above)) = path.split_last() else { return };
    let Some(holder) = entry.pointer_mut(&pointer(above)) else { return };
    match (steps.strip_prefix(&["overrides"]).filter(|it| it.len() > 1).map_or(&steps[..], |it| &it[1..]), holder) {
        // An own entity stays below the part of its parent's address that is left.
        (["parent"], holder) if above.is_empty() => {
            let parent =
                scene.find(Scene::ROOT, key).and_then(|row| scene.parent(row)).filter(|&row| row != Scene::ROOT);
            holder[last] = parent.map(|row| scene.address(row)).into();
        }
        // Through `moved`, the entity has become the root.
        (["overrides", inside], holder)
            if scene.find(Scene::ROOT, &address::join(key, inside)) == Some(Scene::ROOT) =>
        {
            ["removed", "parent"].into_iter().for_each(|key| _ = entry::take(&mut holder[last], key));
        }
        (["remove", _], Value::Array(items)) => _ = last.parse().map(|index| items.remove(index)),
        (["parent" | "before"] | ["overrides", _] | ["relations", _, _], holder) => _ = entry::take(holder, last),
        // An entity field has an address where a skipped patch has a whole value.
        (["patch", name], holder) if !scene.schema().find(name).is_some_and(|it| is_entity(scene, it)) => {
            _ = entry::take(holder, last)
        }
        (_, holder) => {
            holder.pointer_mut(&pointer(&path[above.len()..])).into_iter().for_each(|field| *field = Value::Null)
        }
    }
}

fn is_entity(scene: &Scene, definition: maquette_core::schema::DefinitionRef) -> bool {
    let schema = scene.schema();
    matches!(schema[schema.inside_options(schema[definition].ty)].kind, maquette_core::schema::Kind::Entity)
}
