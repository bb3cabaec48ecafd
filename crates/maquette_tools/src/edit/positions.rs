//! Keeps addresses by position, such as `@Gear.parts.0`, or by the former name of a file, with their instances when an
//! edit changes the list.

use hashbrown::HashSet;
use maquette_core::{
    AssetKind, Project, Reference, Report, Scene, document::Matching, schema::DefinitionRef, value::FieldPathBuf,
};

use super::{SceneEdit, Workspace, shifts::unnumbered};
use crate::entry::references;

/// Gives such addresses their lasting spellings, in `scene` and in the scenes that are made of it. It comes before an
/// edit of `component` there.
pub(super) fn pin_addresses(
    workspace: &mut impl Workspace,
    scene: &Reference,
    component: DefinitionRef,
) -> Result<(), Report> {
    let library = workspace.current_library();
    let project = library.project();
    let definition = &library.schema()[component];
    let starts: Vec<String> =
        [&definition.name].into_iter().chain(&definition.metadata.was).map(|it| format!("@{it}.")).collect();
    let former_names = former_names(project)?;
    let may_pass_on = |text: &str| {
        let keys = starts.iter().flat_map(|start| text.split(start.as_str()).skip(1));
        let mut steps = keys.flat_map(|key| key.split(['/', '"']).take(1)).flat_map(|key| key.split('.'));
        steps.any(|step| {
            step.parse::<usize>().is_ok() || former_names.contains(step) || former_names.contains(&unnumbered(step))
        })
    };
    let mut report = Report::default();
    let mut users = Vec::new();
    for file in project.scenes(&mut report).into_iter().filter(Reference::is_scene_file) {
        if may_pass_on(&String::from_utf8_lossy(&project.read(&project.path_of(&file)?)?))
            && let Some(user) = library.compose_lenient(&file, None).scene
            && (file == *scene || user.files().any(|(part, _)| part == scene))
        {
            users.push((file, user));
        }
    }
    report.into_result(())?;
    for (file, user) in users {
        workspace.edit(&file, |edit| {
            edit.respell_addresses(&user, &may_pass_on);
            Ok(())
        })?;
    }
    Ok(())
}

/// The names that scenes had before they were renamed, as an address spells them.
fn former_names(project: &Project) -> Result<HashSet<String>, Report> {
    let mut names = HashSet::new();
    for record in project.catalog()?.records() {
        for former in record.was.iter().map(|former| Reference::from_canonical(former)) {
            if former.kind().is_some_and(AssetKind::can_be_instanced)
                && former.stem() != Reference::from_canonical(&record.path).stem()
            {
                names.insert(FieldPathBuf::from_iter([former.stem()]).in_address());
            }
        }
    }
    Ok(names)
}

impl SceneEdit<'_> {
    /// Spells the chosen addresses as `scene`, which is this file composed, does.
    fn respell_addresses(&mut self, scene: &Scene, is_chosen: &dyn Fn(&str) -> bool) {
        let present = |at: &str| scene.find_even_removed(at).filter(|_| is_chosen(at)).map(|row| scene.address(row));
        for key in self.all_entries() {
            let old = self.entry(key.as_deref());
            let mut new = old.clone();
            references::readdress(self.home(), &mut new, present);
            references::readdress_overrides(key.as_deref().unwrap_or("."), &mut new, present);
            if new != old {
                self.document.set_entry(key.as_deref(), &new, Matching::Places);
            }
        }
    }
}
