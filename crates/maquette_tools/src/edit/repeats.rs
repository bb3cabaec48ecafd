//! Refuses an edit of a list that would hand an address such as `@Gear.parts.gun~2` from one instance to another.

use hashbrown::HashSet;
use maquette_core::{
    Reference, Report, Row, Scene, address,
    document::Document,
    schema::{DefinitionRef, Kind},
    value::{self, FieldInstance},
};

use super::{SceneEdit, Workspace, composed};
use crate::{
    Item, Operation,
    entry::{Home, members, references, selector::ValueSelector},
};

/// The instances of a component before an operation, each with the steps that lead to it afterwards.
pub(crate) struct Shift {
    owner: String,
    component: DefinitionRef,
    /// There are no steps for an instance that the operation drops or replaces.
    instances: Vec<(FieldInstance, Option<Vec<String>>)>,
}

impl SceneEdit<'_> {
    /// Where an operation will put the instances of the component that it changes, if that has any.
    pub(crate) fn foresee_shift(&mut self, operation: &Operation) -> Result<Option<Shift>, Report> {
        let (Operation::Set { entity, part, .. }
        | Operation::Remove { entity, part }
        | Operation::AddItem { entity, part, .. }
        | Operation::RemoveItem { entity, part, .. }
        | Operation::MoveItem { entity, part, .. }) = operation
        else {
            return Ok(None);
        };
        let schema = self.schema;
        let component = part.component.as_deref().and_then(|name| schema.find(name));
        let Some(component) = component.filter(|it| schema[schema[*it].ty].contains.instances) else { return Ok(None) };
        let subject = self.subject(entity, ValueSelector::of(entity, part)?)?;
        // A wrong path is for the operation to report.
        let Ok(found) = self.find_part(&subject, &subject.names) else { return Ok(None) };
        let mut path = Vec::new();
        let mut is_item = false;
        for (depth, step) in found.steps.iter().enumerate() {
            let holder = self.find_part(&subject, &subject.names[..depth])?;
            is_item = match schema[schema.inside_options(holder.ty)].kind {
                Kind::List(_) => true,
                Kind::Map { key, .. } => !matches!(schema[key].kind, Kind::Text),
                _ => false,
            };
            let position = holder.value.filter(|_| is_item).map(|it| self.layering().position(holder.ty, &it, step));
            path.push(position.map_or(step.name.clone(), |it| it.unwrap_or(usize::MAX).to_string()));
        }
        let position = |item: &Item| self.position_of(&subject, &self.list(&subject)?, item);
        // The position that loses its item, and the one in front of which an item comes.
        let (from, gap) = match operation {
            Operation::AddItem { before, .. } => (None, before.as_ref().map(position).transpose()?),
            Operation::RemoveItem { item, .. } => (Some(position(item)?), None),
            Operation::MoveItem { item, before, .. } => {
                let len = found.value.as_ref().and_then(|it| it.as_array()).map_or(0, Vec::len);
                (Some(position(item)?), Some(before.as_ref().map_or(Ok(len), position)?))
            }
            Operation::Remove { .. } if is_item => (path.pop().and_then(|it| it.parse().ok()), None),
            _ => (None, None),
        };
        let replaces = matches!(operation, Operation::Set { .. } | Operation::Remove { .. }) && from.is_none();
        let later = |steps: &[String]| {
            let mut steps = steps.to_vec();
            if steps.starts_with(&path) {
                let old: usize = steps.get(path.len()).filter(|_| !replaces)?.parse().ok()?;
                let is_moved = from == Some(old);
                let place = if is_moved { gap? } else { old };
                let gained = usize::from(!is_moved && gap.is_some_and(|gap| gap <= old));
                let lost = usize::from(from.is_some_and(|from| from < place));
                steps[path.len()] = (place + gained - lost).to_string();
            }
            Some(steps)
        };
        let instances = self.instances_of(entity, component)?.into_iter().map(|it| (it.clone(), later(&it.steps)));
        Ok(Some(Shift { owner: entity.clone(), component, instances: instances.collect() }))
    }

    fn instances_of(&self, owner: &str, component: DefinitionRef) -> Result<Vec<FieldInstance>, Report> {
        let scene = composed(self.compose_partial([owner]))?;
        Ok(instances_at(&scene, scene.row(owner)?, component))
    }
}

/// Fails if the operation, now done in `scene`, has changed which instance an address in some file means.
pub(crate) fn refuse_shift(workspace: &mut impl Workspace, scene: &Reference, shift: &Shift) -> Result<(), Report> {
    let Shift { owner, component, instances: old } = shift;
    let new = workspace.edit(scene, |edit| edit.instances_of(owner, *component))?;
    let library = workspace.current_library();
    let keys = |instance: &FieldInstance| instance.keys(library.schema(), *component);
    let mut shifted = HashSet::new();
    for (was, steps) in old {
        if let Some(is) = new.iter().find(|is| Some(&is.steps) == steps.as_ref() && keys(is) != keys(was)) {
            shifted.extend([was, is].into_iter().flat_map(keys));
        }
    }
    let old_keys: HashSet<String> = old.iter().flat_map(|(it, _)| keys(it)).collect();
    let new_keys: HashSet<String> = new.iter().flat_map(keys).collect();
    let recounted: HashSet<String> = old_keys.symmetric_difference(&new_keys).map(|key| unnumbered(key)).collect();
    if shifted.is_empty() && recounted.is_empty() {
        return Ok(());
    }
    let starts: HashSet<&str> = old_keys.union(&new_keys).filter_map(|key| key.split('.').next()).collect();
    // A repeat that an outer file adds is numbered after those that it inherits.
    let is_renumbered = |user: &Scene, row: Row, key: &str| {
        let name = unnumbered(key);
        let count = |all: &[FieldInstance]| all.iter().flat_map(keys).filter(|it| unnumbered(it) == name).count();
        !old_keys.contains(key)
            && recounted.contains(&name)
            && count(&instances_at(user, row, *component)) > count(&new)
    };
    let project = library.project();
    let mut report = Report::default();
    for file in project.scenes(&mut report).into_iter().filter(Reference::is_scene_file) {
        let bytes = project.read(&project.path_of(&file)?)?;
        let text = String::from_utf8_lossy(&bytes);
        if !starts.iter().any(|start| text.contains(start)) {
            continue;
        }
        let Some(user) = library.compose_lenient(&file, None).scene else { continue };
        let document = Document::read(&bytes, file.as_str())?;
        for at in addresses(Home::of(library, &file, &document), &document) {
            for (outer, inner) in cuts(&at) {
                let key = address::split(inner).0;
                if address::is_field_instance(key)
                    && let Some(row) = user.find(Scene::ROOT, outer)
                    && (shifted.contains(key) || is_renumbered(&user, row, key))
                    && comes_from(&user, row, scene, owner)
                {
                    let problem = format!("`{file}` uses the address `{at}`, which would no longer mean the same item");
                    let hint = "give each item a key that stays, in a `keyed` list, or take that use out first";
                    return Err(Report::invalid_call(problem, hint));
                }
            }
        }
    }
    report.into_result(())
}

fn instances_at(scene: &Scene, row: Row, component: DefinitionRef) -> Vec<FieldInstance> {
    scene.whole(row, component).map(|it| value::field_instances(scene.schema(), component, &it)).unwrap_or_default()
}

/// A key without the `~2` of a repeat.
fn unnumbered(key: &str) -> String {
    let plain = |step| match str::rsplit_once(step, '~') {
        Some((name, number)) if number.parse::<u32>().is_ok() => name,
        _ => step,
    };
    key.split('.').map(plain).collect::<Vec<_>>().join(".")
}

/// All addresses that a file overrides or refers to.
fn addresses(home: Home, document: &Document) -> Vec<String> {
    let mut found = Vec::new();
    for key in [None].into_iter().chain(document.keys().map(Some)) {
        let entry = document.entry(key).unwrap_or_default();
        found.extend(members(&entry["overrides"]).map(|(inside, _)| address::join(key.unwrap_or("."), inside)));
        found.extend(references::addresses(home, entry).into_iter().map(|(_, at)| at));
    }
    found
}

/// Each way to cut an address into an entity's and the rest.
fn cuts(at: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = at.match_indices('/').map(|(cut, _)| (&at[..cut], &at[cut + 1..]));
    [(".", at)].into_iter().chain(inner).chain((at != ".").then_some((at, ".")))
}

/// Whether an entity of `user` is, or inherits from, the one at `owner` in `scene`.
fn comes_from(user: &Scene, row: Row, scene: &Reference, owner: &str) -> bool {
    if user.reference() == scene {
        return user.find(Scene::ROOT, owner) == Some(row);
    }
    let at = user.address(row);
    cuts(&at).any(|(outer, inner)| {
        let source = user.find(Scene::ROOT, outer).and_then(|outer| user.source_scene(outer));
        source.is_some_and(|it| it.find(Scene::ROOT, inner).is_some_and(|row| comes_from(&it, row, scene, owner)))
    })
}
