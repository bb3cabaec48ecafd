//! Keeps addresses by position, such as `@Gear.parts.0`, with their instances when an edit changes the list.

use maquette_core::{Reference, Report, Scene, address, document::Matching};
use serde_json::Value;

use super::{SceneEdit, Workspace, present_address};
use crate::entry::{self, references};

/// Gives such addresses their lasting spellings, in `scene` and in the scenes that are made of it. It comes before an
/// edit of `component` there.
pub(crate) fn pin_positions(workspace: &mut impl Workspace, scene: &Reference, component: &str) -> Result<(), Report> {
    let library = workspace.current_library();
    let schema = library.schema();
    let Some(definition) = schema.find(component).map(|it| &schema[it]).filter(|it| schema[it.ty].contains.instances)
    else {
        return Ok(());
    };
    let starts: Vec<String> =
        [&definition.name].into_iter().chain(&definition.metadata.was).map(|it| format!("@{it}.")).collect();
    let has_position = |text: &str| {
        let mut keys = starts.iter().flat_map(|start| text.split(start.as_str()).skip(1));
        keys.any(|key| {
            key.split(['/', '"']).take(1).flat_map(|key| key.split('.')).any(|it| it.parse::<usize>().is_ok())
        })
    };
    let project = library.project();
    let mut report = Report::default();
    let mut users = Vec::new();
    for file in project.scenes(&mut report).into_iter().filter(Reference::is_scene_file) {
        if has_position(&String::from_utf8_lossy(&project.read(&project.path_of(&file)?)?))
            && let Some(user) = library.compose_lenient(&file, None).scene
            && (file == *scene || user.files().any(|(part, _)| part == scene))
        {
            users.push((file, user));
        }
    }
    report.into_result(())?;
    for (file, user) in users {
        workspace.edit(&file, |edit| {
            edit.respell_addresses(&user, &has_position);
            Ok(())
        })?;
    }
    Ok(())
}

impl SceneEdit<'_> {
    /// Spells the chosen addresses as `scene`, which is this file composed, does.
    fn respell_addresses(&mut self, scene: &Scene, is_chosen: &dyn Fn(&str) -> bool) {
        let present = |at: &str| is_chosen(at).then(|| present_address(Some(scene), at));
        for key in self.all_entries() {
            let owner = key.as_deref().unwrap_or(".");
            let old = self.entry(key.as_deref());
            let mut new = old.clone();
            references::readdress(self.home(), &mut new, present);
            if let Some(Value::Object(overrides)) = new.get_mut("overrides") {
                for (inside, written) in std::mem::take(overrides) {
                    let lasting = present(&address::join(owner, &inside));
                    let lasting = lasting.as_deref().and_then(|at| address::within(owner, at));
                    // Two spellings of one address are for the file's check to report.
                    let is_free = |at: &&str| entry::members(&old["overrides"]).all(|(other, _)| other != at);
                    overrides.insert(lasting.filter(is_free).unwrap_or(&inside).into(), written);
                }
            }
            if new != old {
                self.document.set_entry(key.as_deref(), &new, Matching::Places);
            }
        }
    }
}
