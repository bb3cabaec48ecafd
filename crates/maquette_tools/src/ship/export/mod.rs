//! Writes a folder that runs elsewhere: a program with its pack.

mod program;
mod web;

use std::{
    fs,
    io::{self, Cursor, Write},
    path::{Path, PathBuf},
};

use maquette_core::{
    Code, Diagnostic, Library, MANIFEST, Report,
    files::{self, unwritable},
    pack::{DATA, INDEX, Index},
};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    PackOptions,
    assets::folder_of,
    ship::{Packed, pack},
};

/// The folder beside the program in which a game looks for its pack.
const PACK: &str = "assets";

/// Where an export is to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// On systems like this one.
    Native,
    /// In a browser, from any web server.
    Web,
}

/// How to [`export`].
#[derive(Clone)]
pub struct ExportOptions<'a> {
    /// Where it is to run.
    pub target: Target,
    /// The game's program, or for the web its `.wasm` file. Without one, a project with a `Cargo.toml` is built, and
    /// any other gets the player.
    pub program: Option<PathBuf>,
    /// Also writes an archive beside the folder, with `.zip` added to its name.
    pub zips: bool,
    /// What to pack. Its `default_scene` is needed unless the project has one.
    pub pack: PackOptions<'a>,
}

/// A file's path in the export, and its content.
type Files = Vec<(String, Vec<u8>)>;

/// Packs a project into `out`, and puts the program beside the pack. Other files in `out` are left alone.
pub fn export(library: &Library, out: &Path, options: &ExportOptions) -> Result<Packed, Report> {
    let project = library.project();
    let manifest = library.project().manifest();
    let Some(start) = options.pack.default_scene.iter().chain(&manifest.default_scene).find(|it| !it.is_empty()) else {
        let none = Diagnostic::error(Code::InvalidProject, "an export needs a start-up scene").in_file(MANIFEST);
        return Err(none.hint("set `default_scene` in maquette.toml, or pass `--scene`").into());
    };
    // Building takes minutes, so the content is checked first.
    library.load(start)?;
    library.check().report.into_result(())?;
    let folder = folder_of(project)?;
    let program = options.program.clone().map_or_else(|| program::find(folder, options.target), Ok)?;
    let folder_name = folder.canonicalize().ok().and_then(|it| Some(it.file_name()?.to_string_lossy().into_owned()));
    let name = manifest.name.clone().or(folder_name).unwrap_or_default();
    let mut beside = match options.target {
        Target::Native => vec![(program_name(&name, &program), read(&program)?)],
        Target::Web => web::bindings(&program)?,
    };

    let packed =
        pack(library, &out.join(PACK), &PackOptions { default_scene: Some(start.clone()), ..options.pack.clone() })?;
    let entries = Index::parse(&read(&out.join(PACK).join(INDEX))?)?.entries;
    let pack_files: Vec<String> =
        [INDEX.into()].into_iter().chain(entries.iter().map(|it| format!("{DATA}/{}", it.name))).collect();
    if options.target == Target::Web {
        let mut sizes = Vec::new();
        for file in &pack_files {
            let path = out.join(PACK).join(file);
            sizes.push((&**file, path.metadata().map_err(|error| unreadable(&path, &error))?.len()));
        }
        beside.extend(web::page(&name, &beside, sizes.into_iter()));
    }
    files::write_all(beside.iter().map(|(name, bytes)| (out.join(name), bytes)), files::Existing::Replace)?;
    #[cfg(unix)]
    if options.target == Target::Native {
        let program = out.join(&beside[0].0);
        let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(&program, runnable).map_err(|error| unwritable(&program, &error))?;
    }
    if options.zips {
        let names =
            beside.into_iter().map(|(name, _)| name).chain(pack_files.iter().map(|file| format!("{PACK}/{file}")));
        let archive = out.canonicalize().unwrap_or(out.into()).with_added_extension("zip");
        files::write(&archive, zip(out, names, options.target).map_err(|error| unwritable(&archive, &error))?)?;
    }
    Ok(packed)
}

fn read(path: &Path) -> Result<Vec<u8>, Report> {
    fs::read(path).map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> Report {
    let unread = Diagnostic::error(Code::Io, format!("`{}` could not be read", path.display()));
    unread.caused_by(error).hint("check the path").into()
}

/// The file name of the exported program. A project's name may be any text, and must not become a path.
fn program_name(project: &str, program: &Path) -> String {
    let words: Vec<&str> =
        project.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|it| !it.is_empty()).collect();
    let name: String = words.join("-").chars().take(60).collect();
    let ending = if program.extension().is_some_and(|it| it == "exe") { ".exe" } else { "" };
    [if name.is_empty() || name.eq_ignore_ascii_case(PACK) { "game" } else { &name }, ending].concat()
}

/// An archive of some files in a folder. The first of them is the program, which stays executable.
fn zip(folder: &Path, names: impl Iterator<Item = String>, target: Target) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (number, name) in names.enumerate() {
        let mode = if number == 0 && target == Target::Native { 0o755 } else { 0o644 };
        archive.start_file(&name, SimpleFileOptions::DEFAULT.unix_permissions(mode))?;
        archive.write_all(&fs::read(folder.join(name))?)?;
    }
    Ok(archive.finish()?.into_inner())
}
