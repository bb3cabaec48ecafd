//! `maquette explain`.

use std::{io::Write, process::ExitCode};

use maquette_core::Report;
use maquette_tools::{Difference, Explanation};
use serde::Serialize;

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, printable};

/// Show which file set each field of an entity
#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    project: ProjectFolder,
    /// The scene, counted from the asset root
    scene: String,
    /// The entity's address
    #[arg(default_value = ".")]
    entity: String,
}

#[derive(Serialize)]
struct Details {
    #[serde(flatten)]
    explanation: Explanation,
    overrides: Vec<Difference>,
}

impl Explain {
    pub fn execute(self, format: Format) -> ExitCode {
        let explain = || {
            let (mut editor, scene) = self.project.editor(&self.scene)?;
            Ok(Details {
                explanation: editor.explain(&scene, &self.entity)?,
                overrides: editor.overrides(&scene, &self.entity)?,
            })
        };
        match explain() {
            Ok(details) => Outcome::new(Report::default())
                .with_details(&details)
                .with_text(|out| print(&details, out))
                .print(format),
            Err(report) => Outcome::new(report).print(format),
        }
    }
}

fn print(Details { explanation, overrides }: &Details, out: &mut dyn Write) -> std::io::Result<()> {
    const WIDEST: usize = 60;
    for (depth, layer) in explanation.layers.iter().enumerate() {
        let line = format!("{}{} in {}", if depth == 0 { "" } else { "  ← " }, layer.address, layer.scene);
        writeln!(out, "{}", printable(&line))?;
    }
    if let Some(file) = &explanation.swapped_by {
        writeln!(out, "Its scene is swapped by {}.", printable(file.as_str()))?;
    }
    writeln!(out)?;
    let lines = explanation.fields.iter().map(|it| {
        let name = it.component.iter().chain(&it.target).cloned().collect::<Vec<_>>().join("@");
        let value = match it.is_removed {
            true if it.value.is_null() => "(removed)".into(),
            true => format!("(removed: {})", it.value),
            false => it.value.to_string(),
        };
        printable(&format!("{} = {value}", [name, it.field.clone()].join(".").trim_matches('.')))
    });
    let lines: Vec<String> = lines.collect();
    let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or_default().min(WIDEST);
    for (line, field) in lines.iter().zip(&explanation.fields) {
        let mut origin = field.file.as_ref().map_or("(default)".into(), ToString::to_string);
        if let Some(argument) = &field.argument {
            origin += &format!(", argument `{}` of `{}`", argument.name, argument.instance);
        }
        writeln!(out, "{line:width$}  {}", printable(&origin))?;
    }
    if !explanation.parameters.is_empty() {
        writeln!(out, "\nParameters:")?;
    }
    for parameter in &explanation.parameters {
        let line = match parameter.argument.as_ref().zip(parameter.file.as_ref()) {
            Some((argument, file)) => format!("{} = {argument}  {file}", parameter.name),
            None => format!("{}  (no argument)", parameter.name),
        };
        writeln!(out, "  {}", printable(&line))?;
    }
    if !overrides.is_empty() {
        writeln!(out, "\nThis file's overrides:")?;
    }
    for difference in overrides {
        writeln!(out, "  {}", printable(difference.to_string().trim_start_matches("+ ")))?;
    }
    Ok(())
}
