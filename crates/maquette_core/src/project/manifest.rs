//! A project's settings, as `maquette.toml` holds them.

use std::collections::BTreeMap;

use crate::{Code, Diagnostic, json};

/// The name of a project's settings file.
pub const MANIFEST: &str = "maquette.toml";

/// A project's settings. Folders count from the project, use `/`, and are empty for the project itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The project's name.
    pub name: Option<String>,
    /// The asset root.
    #[serde(default = "usual_assets")]
    pub assets: String,
    /// The scene to start with.
    pub default_scene: Option<String>,
    /// The version of the game that the project's files have been upgraded to.
    pub game_version: Option<u32>,
    /// Further asset roots, by name.
    #[serde(default)]
    pub realms: BTreeMap<String, String>,
    /// How much a scene should draw.
    #[serde(default)]
    pub budgets: Budgets,
}

/// The most that a scene should have. More draws a warning, and nothing is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub struct Budgets {
    /// Point, spot and directional lights.
    pub lights: Option<usize>,
    /// Shapes, meshes and the primitives of models.
    pub mesh_instances: Option<usize>,
    /// Distinct materials.
    pub materials: Option<usize>,
}

impl Budgets {
    /// A warning, if `what` has too many lights, mesh instances or materials, counted in that order.
    #[doc(hidden)]
    pub fn exceeded_by(&self, what: &str, counts: [usize; 3]) -> Option<Diagnostic> {
        let budgets = [(self.lights, "lights"), (self.mesh_instances, "mesh instances"), (self.materials, "materials")];
        let mut over = Vec::new();
        for ((budget, name), count) in budgets.into_iter().zip(counts) {
            if let Some(budget) = budget.filter(|&budget| count > budget) {
                over.push(format!("{count} {name} on a budget of {budget}"));
            }
        }
        if over.is_empty() {
            return None;
        }
        let warning = Diagnostic::warning(Code::Budget, format!("{what} has {}", over.join(", and ")));
        Some(warning.hint("use fewer, or raise `[budgets]` in maquette.toml"))
    }
}

fn usual_assets() -> String {
    "assets".into()
}

impl Manifest {
    /// The content of a file with these settings.
    pub fn text(&self) -> String {
        toml::to_string(self).expect("text and tables of text always serialize")
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Box<Diagnostic>> {
        let text = json::decode(bytes)?;
        let mut manifest: Self = toml::from_str(&text).map_err(|error| {
            let mut diagnostic = Diagnostic::error(Code::InvalidProject, error.message()).hint(
                "it takes `name`, `assets` and `default_scene` as quoted text, `game_version` as a number, a `[realms]` table of folders, and a `[budgets]` table of numbers",
            );
            json::point_at(&text, error.span().unwrap_or_default(), &mut diagnostic);
            diagnostic
        })?;
        for folder in manifest.realms.values_mut().chain([&mut manifest.assets]) {
            let root = if folder.starts_with('/') { "/" } else { "" };
            let steps: Vec<_> = folder.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
            *folder = format!("{root}{}", steps.join("/"));
        }
        Ok(manifest)
    }
}
