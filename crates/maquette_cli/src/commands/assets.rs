//! `maquette assets`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use maquette_core::{Library, Reference, Report};
use maquette_tools::{
    Uses,
    assets::{AssetChanges, Descriptors, Move, list_assets},
    scan,
    ship::extract_png,
};
use serde_json::json;

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted, printable};

/// How many changes are printed one by one.
const SHOWN: usize = 20;

/// Catalogue, move, copy, remove and inspect assets
#[derive(clap::Args)]
pub struct Assets {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct One {
    #[command(flatten)]
    project: ProjectFolder,
    /// A path from the asset root, or an ID
    asset: String,
}

#[derive(clap::Args)]
struct Two {
    #[command(flatten)]
    from: One,
    /// The new path from the asset root, or a folder to go into
    to: String,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Give new files IDs, and recognise those that were moved or deleted without these commands
    Scan(ProjectFolder),
    /// List the files, the folders and the parts of models, with their IDs
    List {
        #[command(flatten)]
        project: ProjectFolder,
        /// List what is in the trash
        #[arg(long)]
        trash: bool,
    },
    /// Move or rename a file or a folder, and rewrite the references to it
    Mv(Two),
    /// Copy a file or a folder, under new IDs
    Cp(Two),
    /// Put a file or a folder into the project's trash, and name who still uses it
    Rm(One),
    /// Bring a file or a folder back from the trash
    Restore(One),
    /// Show what an asset needs, and who uses it
    Deps(One),
    /// List the files that no other refers to. Code may still load them
    Unused {
        #[command(flatten)]
        project: ProjectFolder,
        /// List all that cannot be reached from this scene. It may be repeated
        #[arg(long, value_name = "SCENE")]
        from: Vec<String>,
    },
    /// Set a model's import scale
    Scale {
        #[command(flatten)]
        model: One,
        /// What its lengths are multiplied by
        scale: f32,
    },
    /// Take over the IDs in Cubos's or Unity's `.meta` files
    Adopt {
        #[command(flatten)]
        project: ProjectFolder,
        /// Delete those files once the catalog is written
        #[arg(long)]
        delete_descriptors: bool,
    },
    /// Save a model's texture as a PNG file
    Extract {
        #[command(flatten)]
        texture: One,
        /// The new file, from the asset root or as an absolute path
        to: PathBuf,
    },
}

impl Assets {
    pub fn execute(self, format: Format) -> ExitCode {
        self.action.execute(format).unwrap_or_else(|report| Outcome::new(report).print(format))
    }
}

impl Action {
    fn execute(self, format: Format) -> Result<ExitCode, Report> {
        let open = |project: &ProjectFolder| maquette_tools::Assets::open(&project.open()?);
        let done = match self {
            Self::Scan(project) => return print_scan(&project, format),
            Self::List { project, trash } => return print_list(&project, trash, format),
            Self::Deps(one) => return print_uses(&one, format),
            Self::Unused { project, from } => return print_unused(&project, &from, format),
            Self::Extract { texture, to } => return extract(&texture, to, format),
            Self::Mv(Two { from, to }) => open(&from.project)?.move_to(&from.asset, &to),
            Self::Cp(Two { from, to }) => open(&from.project)?.copy(&from.asset, &to),
            Self::Rm(one) => open(&one.project)?.remove(&one.asset),
            Self::Restore(one) => open(&one.project)?.restore(&one.asset),
            Self::Scale { model, scale } => open(&model.project)?.set_scale(&model.asset, scale),
            Self::Adopt { project, delete_descriptors } => {
                open(&project)?.adopt(if delete_descriptors { Descriptors::Delete } else { Descriptors::Keep })
            }
        };
        let done: AssetChanges = done?;
        let text = |out: &mut dyn Write| {
            print_moves(&done.assets, out)?;
            let files = counted(done.files.len(), "other file", "other files");
            writeln!(out, "Changed {} and {files}.", counted(done.assets.len(), "asset", "assets"))
        };
        Ok(Outcome::new(done.report.clone()).with_details(&done).with_text(text).print(format))
    }
}

fn print_moves(moves: &[Move], out: &mut dyn Write) -> std::io::Result<()> {
    for Move { from, to, .. } in moves.iter().take(SHOWN) {
        let line = match (&**from, &**to) {
            ("", _) => format!("+ {to}"),
            (_, "") => format!("- {from}"),
            _ if from == to => format!("  {to}"),
            _ => format!("  {from} → {to}"),
        };
        writeln!(out, "{}", printable(&line))?;
    }
    if moves.len() > SHOWN { writeln!(out, "  and {} more", moves.len() - SHOWN) } else { Ok(()) }
}

fn print_paths(assets: &[Reference], indent: &str, out: &mut dyn Write) -> std::io::Result<()> {
    for asset in assets {
        writeln!(out, "{indent}{}", printable(asset.as_str()))?;
    }
    Ok(())
}

fn print_scan(project: &ProjectFolder, format: Format) -> Result<ExitCode, Report> {
    let scanned = scan(&project.open()?)?;
    let text = |out: &mut dyn Write| {
        print_moves(&scanned.changes, out)?;
        let changes = counted(scanned.changes.len(), "change", "changes");
        writeln!(out, "Scanned {}: {changes} to the catalog.", counted(scanned.assets, "asset", "assets"))
    };
    Ok(Outcome::new(scanned.report.clone()).with_details(&scanned).with_text(text).print(format))
}

fn print_list(project: &ProjectFolder, in_trash: bool, format: Format) -> Result<ExitCode, Report> {
    let (assets, report) = list_assets(&project.open()?, in_trash)?;
    let text = |out: &mut dyn Write| {
        for asset in &assets {
            let scale = asset.scale.filter(|scale| *scale != 1.0).map_or(String::new(), |scale| format!("  ×{scale}"));
            writeln!(out, "{}  {:<8}  {}{scale}", asset.id, printable(&asset.kind), printable(asset.path.as_str()))?;
        }
        Ok(())
    };
    Ok(Outcome::new(report).with_details(json!({ "assets": assets })).with_text(text).print(format))
}

fn uses_in(project: &ProjectFolder) -> Result<(Library, Uses), Report> {
    let library = Library::open(project.open()?)?;
    let uses = Uses::of(&library);
    if library.project().is_pack() {
        let packed =
            maquette_core::Diagnostic::error(maquette_core::Code::InvalidCall, "a pack does not say who uses what");
        return Err(packed.hint("name the project that it was made from").into());
    }
    Ok((library, uses))
}

fn print_uses(one: &One, format: Format) -> Result<ExitCode, Report> {
    let (library, uses) = uses_in(&one.project)?;
    let asset = library.project().resolve(&one.asset, None).map_err(|missing| *missing)?;
    let needs = uses.needs(&asset);
    let users = uses.users(&asset);
    let all = uses.reach(needs, |_| false);
    let through_others: Vec<Reference> = all.into_iter().filter(|it| needs.binary_search(it).is_err()).collect();
    let lists = [("Needs", needs), ("Needs through those", &through_others), ("Used by", users)];
    let text = |out: &mut dyn Write| {
        for (title, list) in lists {
            writeln!(out, "{title}:{}", if list.is_empty() { " nothing" } else { "" })?;
            print_paths(list, "  ", out)?;
        }
        Ok(())
    };
    let details = json!({ "asset": asset, "needs": needs, "indirect": through_others, "users": users });
    Ok(Outcome::new(uses.report().clone()).with_details(details).with_text(text).print(format))
}

fn print_unused(project: &ProjectFolder, from: &[String], format: Format) -> Result<ExitCode, Report> {
    let (library, uses) = uses_in(project)?;
    let unused = uses.unused(&from.iter().map(|scene| library.find(scene)).collect::<Result<Vec<_>, _>>()?)?;
    let outcome = Outcome::new(uses.report().clone()).with_details(json!({ "assets": unused }));
    Ok(outcome.with_text(|out| print_paths(&unused, "", out)).print(format))
}

fn extract(texture: &One, mut to: PathBuf, format: Format) -> Result<ExitCode, Report> {
    let project = texture.project.open()?;
    let written = to.to_string_lossy().into_owned();
    if to.is_relative() || written.starts_with("//") {
        let path = Reference::parse(&written, None).and_then(|it| project.path_of(&it)).map_err(|invalid| *invalid)?;
        to = texture.project.folder.join(path);
    }
    if to.is_dir() || written.ends_with('/') {
        to.push(texture.asset.rsplit(['/', '\\']).next().unwrap_or_default().trim_start_matches('.'));
    }
    if to.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("png")) {
        to.add_extension("png");
    }
    extract_png(&project, &texture.asset, &to)?;
    let text = |out: &mut dyn Write| writeln!(out, "Wrote {}.", printable(&to.to_string_lossy()));
    Ok(Outcome::new(Report::default())
        .with_details(json!({ "files": [to.to_string_lossy()] }))
        .with_text(text)
        .print(format))
}
