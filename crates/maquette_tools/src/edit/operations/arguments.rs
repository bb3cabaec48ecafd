//! `set_arg` and `revert_arg`: give an instance an argument, and take it back.

use maquette_core::{Report, Scene, value::FieldPathBuf};
use serde_json::Value;

use crate::{
    edit::{
        Refuses, SceneEdit,
        arguments::{argument_key, merge_argument, nested},
        composed,
    },
    entry,
};

impl SceneEdit<'_> {
    /// Gives the notes.
    pub(crate) fn set_argument(
        &mut self,
        address: &str,
        name: &str,
        field: &str,
        value: Value,
    ) -> Result<Report, Report> {
        let source = self.source_with_parameters(address)?;
        let parameter = source.parameter(name).map_err(|unknown| at_entity(&unknown, address))?;
        let value = nested(FieldPathBuf::parse(field).steps(), value);
        for target in &parameter.targets {
            self.raise_for_argument(target.ty(), &value)?;
        }
        self.validated(&[address], Refuses::Anything, |this| {
            this.change_values([(address, &value)], |this, written, _, value| {
                merge_argument(&this.layering(), Some(&source), written, &parameter.name, value.clone())
            })
        })?;
        self.notes_on_hidden_argument(address, &parameter.name, &value)
    }

    /// It also takes back an argument that names no parameter any more.
    pub(crate) fn revert_argument(&mut self, address: &str, name: &str) -> Result<(), Report> {
        let mut keys = vec![name.to_owned()];
        let mut written = self.written(address);
        match self.source_with_parameters(address) {
            Ok(source) => {
                if written["args"].get(name).is_none() {
                    source.parameter(name).map_err(|unknown| at_entity(&unknown, address))?;
                }
                while let Some(key) = argument_key(&source, &written, name) {
                    entry::take(&mut written["args"], &key);
                    keys.push(key);
                }
            }
            Err(no_instance) if written["args"].get(name).is_none() => return Err(no_instance),
            Err(_) => {}
        }
        self.validated(&[address], Refuses::Errors, |this| {
            this.change(address, |_, written| {
                entry::take_all(entry::member(written, "args"), keys.iter().map(String::as_str));
            });
            Ok(())
        })
    }

    fn source_with_parameters(&self, address: &str) -> Result<Scene, Report> {
        let scene = composed(self.compose_partial([address]))?;
        scene.source_scene(scene.row(address)?).ok_or_else(|| {
            let message = format!("`{address}` is no instance of a scene that can be read, so it has no parameters");
            at_entity(&Report::invalid_call(message, "name an entity that has an `instance`"), address)
        })
    }
}

fn at_entity(report: &Report, address: &str) -> Report {
    let mut placed = Report::default();
    placed.extend(report.diagnostics().iter().map(|it| it.clone().at_entity(address)));
    placed
}
