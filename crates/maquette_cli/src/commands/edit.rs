//! `maquette edit`.

use std::{io::Read, path::PathBuf, process::ExitCode};

use maquette_core::{Code, Diagnostic, Report, internal::json};
use maquette_tools::Applied;
use serde_json::json;

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted, printable};

const OPERATIONS: &str = r#"Each operation is an object, such as { "op": "set", "entity": "guard/gun", "component": "Health", "field": "max", "value": 4 }.
Any may name another "scene".

  add, place     [key] [name] [parent] [before] [instance] [components]
  delete         entity
  rename         entity, name
  reparent       entity, parent, [before] [keep_world]
  reorder        entity, [before]
  duplicate      entity, [key]
  copy           entity [add]
  paste          [parent] [key]
  set            [entity] PART [value]
  remove         [entity] PART
  add_item       [entity] PART, value, [before]
  remove_item    [entity] PART, item
  move_item      [entity] PART, item, [before]
  revert         [entity] [PART]
  apply          [entity] [PART] [to]
  unpack         entity
  extract        entity, to
  variant        to
  expose         name, [entity], component [field] or param, [doc]
  rename_param   name, to
  drop_param     name
  set_arg        [entity], name, [field], value
  revert_arg     [entity], name
  swap           [entity], instance
  drop_orphans

PART is "component", or "relation" with "target", or "resource", each with an optional "field".
For revert and apply it may be "property": "name", "parent", "before" or "removed"."#;

/// Apply a list of operations to a scene: all of them, or none
#[derive(clap::Args)]
#[command(after_help = OPERATIONS)]
pub struct Edit {
    #[command(flatten)]
    project: ProjectFolder,
    /// The scene, counted from the asset root
    scene: String,
    /// A file with the operations as a JSON array [default: standard input]
    operations: Option<PathBuf>,
}

impl Edit {
    pub fn execute(self, format: Format) -> ExitCode {
        let (Applied { entities, report, .. }, files) = match self.edit() {
            Ok(done) => done,
            Err(report) => return Outcome::new(report).print(format),
        };
        let details = json!({ "entities": entities, "files": files });
        let text = |out: &mut dyn std::io::Write| {
            for entity in entities.iter().flatten() {
                writeln!(out, "Added {}.", printable(entity))?;
            }
            writeln!(
                out,
                "Applied {}, and wrote {}.",
                counted(entities.len(), "operation", "operations"),
                counted(files.len(), "file", "files")
            )
        };
        Outcome::new(report).with_details(details).with_text(text).print(format)
    }

    fn edit(&self) -> Result<(Applied, Vec<String>), Report> {
        let (mut editor, scene) = self.project.editor(&self.scene)?;
        let (name, read) = match self.operations.as_deref().filter(|path| *path != "-") {
            Some(path) => (path.display().to_string(), std::fs::read(path)),
            None => ("standard input".into(), read_stdin()),
        };
        let bytes = read.map_err(|error| {
            Diagnostic::error(Code::InvalidCall, format!("{name} could not be read"))
                .caused_by(&error)
                .hint("name a JSON file, or pipe one in")
        })?;
        let applied = editor.apply_all(&scene, maquette_tools::Edit::list(json::read(&bytes, &name)?)?)?;
        Ok((applied, editor.save()?))
    }
}

fn read_stdin() -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}
