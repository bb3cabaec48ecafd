//! `drop_orphans`: deletes what no longer applies to anything.

use hashbrown::HashMap;
use maquette_core::{
    Code, Report, Scene, address,
    schema::{DefinitionRef, Kind},
};
use serde_json::Value;

use crate::{
    edit::{SceneEdit, composed},
    entry::{self, pointer, split_path},
};

impl SceneEdit<'_> {
    pub(crate) fn drop_orphans(&mut self) -> Result<(), Report> {
        self.keeping_the_same(Self::drop_all_orphans)
    }

    fn drop_all_orphans(&mut self) -> Result<(), Report> {
        // A report holds a limited number of problems, so a file with more takes several rounds.
        loop {
            let mut lenient = self.compose_lenient();
            let faults = std::mem::take(&mut lenient.faults);
            let is_last = !lenient.report.is_truncated();
            let scene = composed(lenient)?;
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
                    for path in paths {
                        drop_one(&scene, key.unwrap_or("."), entry, path);
                    }
                    before != *entry
                });
            }
            if is_last || !has_dropped {
                return Ok(());
            }
        }
    }
}

/// Deletes the orphan at `path` in the entry `key`.
fn drop_one(scene: &Scene, key: &str, entry: &mut Value, path: &[String]) {
    let steps: Vec<&str> = path.iter().map(String::as_str).collect();
    let Some((last, above)) = path.split_last() else { return };
    let Some(holder) = entry.pointer_mut(&pointer(above)) else { return };
    // Inside an override, the keys mean what they do in an entry.
    let steps = match &steps[..] {
        ["overrides", _, inside @ ..] if !inside.is_empty() => inside,
        all => all,
    };
    match (steps, holder) {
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
            entry::take_all(&mut holder[last], ["removed", "parent"]);
        }
        (["remove", _], Value::Array(items)) => {
            if let Ok(index) = last.parse() {
                items.remove(index);
            }
        }
        (["parent" | "before"] | ["overrides", _] | ["relations", _, _], holder) => {
            entry::take(holder, last);
        }
        // An entity field has an address where a skipped patch has a whole value.
        (["patch", name], holder) if !scene.schema().find(name).is_some_and(|it| is_entity(scene, it)) => {
            entry::take(holder, last);
        }
        (_, holder) => {
            if let Some(field) = holder.pointer_mut(&pointer(&path[above.len()..])) {
                *field = Value::Null;
            }
        }
    }
}

fn is_entity(scene: &Scene, definition: DefinitionRef) -> bool {
    let schema = scene.schema();
    matches!(schema[schema.inside_options(schema[definition].ty)].kind, Kind::Entity)
}
