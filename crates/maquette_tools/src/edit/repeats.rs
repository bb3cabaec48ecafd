//! Refuses an edit of a list that would hand an address such as `@Gear.parts.gun~2` from one instance to another.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Reference, Report, Row, Scene, address,
    document::Document,
    schema::{DefinitionRef, Role},
};

use super::{
    SceneEdit, Workspace, composed, layers,
    operations::layers_down_to,
    positions::pin_addresses,
    shifts::{Listed, listed, shifted_keys, unnumbered},
};
use crate::{
    Operation, Part,
    entry::{Home, references::addresses_in_file},
};

/// The lists of scenes that an operation may change, as they were before it.
#[derive(Default)]
pub(crate) struct ListGuard {
    lists: Vec<List>,
    effect: Effect,
}

/// One component with `instantiate` fields.
struct List {
    scene: Reference,
    owner: String,
    /// The owner's address from the entity that the operation names.
    inside: String,
    component: DefinitionRef,
    instances: Vec<Listed>,
}

#[derive(Default)]
enum Effect {
    #[default]
    Changes,
    /// The lists go back to what they inherit.
    Reverts,
    /// The lists get what `entity` of `scene` has already. Its overrides move with them, and stay right.
    Applies {
        scene: Reference,
        entity: String,
        /// The addresses that each file which is written to had before.
        known: HashMap<Reference, Vec<String>>,
    },
}

impl ListGuard {
    /// Notes the lists that an operation in `scene` may change, and gives their addresses spellings that last.
    pub fn before(workspace: &mut impl Workspace, scene: &Reference, operation: &Operation) -> Result<Self, Report> {
        let mut guard = Self::default();
        match operation {
            Operation::Set { entity, part, .. }
            | Operation::Remove { entity, part }
            | Operation::AddItem { entity, part, .. }
            | Operation::RemoveItem { entity, part, .. }
            | Operation::MoveItem { entity, part, .. }
                if part.component.is_some() =>
            {
                guard.lists = workspace.edit(scene, |edit| {
                    let mut lists = edit.lists_in_part(entity, part)?;
                    for list in &mut lists {
                        edit.foresee(operation, (entity, part), &mut list.instances)?;
                    }
                    Ok(lists)
                })?;
            }
            Operation::SetArg { entity, name, .. } => {
                guard.lists = workspace.edit(scene, |edit| edit.lists_in_parameter(entity, name))?;
            }
            Operation::RevertArg { entity, name } => {
                guard.lists = workspace.edit(scene, |edit| edit.lists_in_parameter(entity, name))?;
                guard.effect = Effect::Reverts;
            }
            Operation::Revert { entity, part } => {
                guard.lists = workspace.edit(scene, |edit| edit.lists_in_part(entity, part))?;
                guard.effect = Effect::Reverts;
            }
            Operation::Apply { entity, part, to } => {
                return Self::before_apply(workspace, scene, entity, part, to.as_deref());
            }
            _ => {}
        }
        guard.pin(workspace)?;
        Ok(guard)
    }

    fn before_apply(
        workspace: &mut impl Workspace,
        scene: &Reference,
        entity: &str,
        part: &Part,
        to: Option<&str>,
    ) -> Result<Self, Report> {
        let mut guard = Self::default();
        let sources = layers_down_to(workspace, scene, entity, to)?.split_off(1);
        for source in &sources {
            guard.lists.extend(workspace.edit(&source.scene, |edit| edit.lists_in_part(&source.address, part))?);
        }
        guard.pin(workspace)?;
        let mut known = HashMap::new();
        for source in sources.into_iter().filter(|_| !guard.lists.is_empty()) {
            let addresses = workspace.edit(&source.scene, |edit| Ok(addresses_in_file(edit.home(), edit.document)))?;
            known.insert(source.scene, addresses);
        }
        Ok(Self { effect: Effect::Applies { scene: scene.clone(), entity: entity.into(), known }, ..guard })
    }

    fn pin(&self, workspace: &mut impl Workspace) -> Result<(), Report> {
        let mut seen = HashSet::new();
        for list in self.lists.iter().filter(|list| seen.insert((&list.scene, list.component))) {
            pin_addresses(workspace, &list.scene, list.component)?;
        }
        Ok(())
    }

    /// Fails if the operation, now done, has changed which instance an address in some file means.
    pub fn refuse_shifts(&self, workspace: &mut impl Workspace) -> Result<(), Report> {
        for lists in self.lists.chunk_by(|a, b| a.scene == b.scene) {
            let owners = lists.iter().map(|list| &*list.owner);
            let scene = workspace.edit(&lists[0].scene, |edit| composed(edit.compose_partial(owners)))?;
            for list in lists {
                if let Some(row) = scene.find(Scene::ROOT, &list.owner) {
                    self.refuse_shift(workspace, list, &listed(&scene, row, list.component))?;
                }
            }
        }
        Ok(())
    }

    fn refuse_shift(&self, workspace: &mut impl Workspace, list: &List, new: &[Listed]) -> Result<(), Report> {
        let List { scene, owner, component, instances: old, .. } = list;
        let shifted = shifted_keys(old, new, matches!(self.effect, Effect::Reverts));
        let [old_keys, new_keys] = [old, new].map(|all| all.iter().flat_map(|it| &it.keys).collect::<HashSet<_>>());
        let recounted: HashSet<String> = old_keys.symmetric_difference(&new_keys).map(|key| unnumbered(key)).collect();
        if shifted.is_empty() && recounted.is_empty() {
            return Ok(());
        }
        let starts: HashSet<&str> = old_keys.union(&new_keys).filter_map(|key| key.split('.').next()).collect();
        // A repeat that an outer file adds is numbered after those that it inherits.
        let is_renumbered = |user: &Scene, row: Row, key: &String| {
            let name = unnumbered(key);
            let count = |all: &[Listed]| all.iter().flat_map(|it| &it.keys).filter(|it| unnumbered(it) == name).count();
            !old_keys.contains(key) && recounted.contains(&name) && count(&listed(user, row, *component)) > count(new)
        };
        // What the owner's sources say of an instance stays with its key too.
        let sources =
            if matches!(self.effect, Effect::Changes) { layers(workspace, scene, owner)? } else { Vec::new() };
        let is_source = |user: &Scene, row: Row| {
            sources.iter().any(|it| it.scene == *user.reference() && user.find(Scene::ROOT, &it.address) == Some(row))
        };
        let library = workspace.current_library();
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
            for at in addresses_in_file(Home::of(library, &file, &document), &document) {
                for (outer, inner) in cuts(&at) {
                    let key = address::split(inner).0.to_owned();
                    let Some(row) = user.find(Scene::ROOT, outer).filter(|_| address::is_field_instance(&key)) else {
                        continue;
                    };
                    let is_handed_on = if comes_from(&user, row, scene, owner) {
                        shifted.contains(&key) || is_renumbered(&user, row, &key)
                    } else {
                        shifted.contains(&key) && is_source(&user, row)
                    };
                    if is_handed_on && !self.effect.spares(&user, row, &at, list) {
                        let problem =
                            format!("`{file}` uses the address `{at}`, which might no longer mean the same item");
                        let hint = "give each item a key that stays, in a `keyed` list, or take that use out first";
                        return Err(Report::invalid_call(problem, hint));
                    }
                }
            }
        }
        report.into_result(())
    }
}

impl Effect {
    /// Whether the address `at` in `user`, which leads through the entity at `row`, was written for what `list` is now.
    fn spares(&self, user: &Scene, row: Row, at: &str, list: &List) -> bool {
        let Self::Applies { scene, entity, known } = self else { return false };
        let has_moved_here = known.get(user.reference()).is_some_and(|known| known.iter().all(|it| it != at));
        has_moved_here || comes_from(user, row, scene, &address::join(entity, &list.inside))
    }
}

impl SceneEdit<'_> {
    /// The lists in the component that `part` names. With no part, all lists of the entity and of those inside it.
    fn lists_in_part(&self, entity: &str, part: &Part) -> Result<Vec<List>, Report> {
        let mut components = self.listing_components();
        if *part != Part::default() {
            let named = part.component.as_deref().and_then(|name| self.schema.find(name));
            components.retain(|it| Some(*it) == named);
        }
        if components.is_empty() {
            return Ok(Vec::new());
        }
        let scene = composed(self.compose_partial([entity]))?;
        let mut lists = Vec::new();
        if let Some(row) = scene.find(Scene::ROOT, entity).filter(|_| part.component.is_some()) {
            lists.push(self.list_at(&scene, entity, row, components[0]));
        } else if part.component.is_none() {
            for (row, _) in scene.walk() {
                for component in scene.values(row).map(|it| it.definition()).filter(|it| components.contains(it)) {
                    if address::within(entity, &scene.address(row)).is_some() {
                        lists.push(self.list_at(&scene, entity, row, component));
                    }
                }
            }
        }
        Ok(lists)
    }

    /// The lists that an argument of `entity` sets. A wrong name is for the operation to report.
    fn lists_in_parameter(&self, entity: &str, name: &str) -> Result<Vec<List>, Report> {
        let mut lists = Vec::new();
        if self.listing_components().is_empty() {
            return Ok(lists);
        }
        let scene = composed(self.compose_partial([entity]))?;
        let row = scene.row(entity)?;
        if let Some(source) = scene.source_scene(row)
            && let Ok(parameter) = source.parameter(name)
        {
            for target in parameter.targets.iter().filter(|target| self.schema[target.ty()].contains.instances) {
                lists.push(self.list_at(&scene, entity, row + target.row, target.component));
            }
        }
        Ok(lists)
    }

    /// The components that have `instantiate` fields.
    fn listing_components(&self) -> Vec<DefinitionRef> {
        let all = self.schema.definitions();
        all.filter(|(_, it)| it.role == Role::Component && self.schema[it.ty].contains.instances)
            .map(|(it, _)| it)
            .collect()
    }

    /// `entity` is the one that the operation names.
    fn list_at(&self, scene: &Scene, entity: &str, row: Row, component: DefinitionRef) -> List {
        let owner = scene.address(row);
        let inside = address::within(entity, &owner).unwrap_or(".").into();
        List { scene: self.scene.clone(), owner, inside, component, instances: listed(scene, row, component) }
    }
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
