//! Sets up git's merge driver, and reads older versions of scenes for `maquette diff`.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use maquette_core::{Code, Diagnostic, Folder, Report, SCENE_EXTENSION, files, internal::read_if_present};

/// What a project's `.gitattributes` needs.
pub const GIT_ATTRIBUTES: &str = "*.scene.json merge=maquette\n";

/// The merge driver's command. Git itself quotes the path that it puts in for `%P`.
const DRIVER: &str = "maquette merge %O %A %B %P";

fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Report> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let failed = |why: &str| {
        Diagnostic::error(Code::InvalidCall, format!("git failed in `{}`: {}", folder.display(), why.trim()))
    };
    match Command::new("git").arg("-C").arg(folder).args(arguments).output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            let hint = "check the revision, and that the folder is in a repository (`git init` makes one)";
            Err(failed(&String::from_utf8_lossy(&output.stderr)).hint(hint).into())
        }
        Err(error) => Err(failed(&error.to_string()).hint("install git").into()),
    }
}

/// Makes git merge a project's scenes with `maquette merge`. Each clone needs it once, as git does not copy its
/// configuration.
pub fn set_up_git(project: &Path) -> Result<(), Report> {
    git(project, &["config", "--local", "merge.maquette.name", "Maquette scenes"])?;
    git(project, &["config", "--local", "merge.maquette.driver", DRIVER])?;
    let path = project.join(".gitattributes");
    let mut text =
        read_if_present(&Folder(project.into()), ".gitattributes")?.map_or(Vec::new(), |bytes| bytes.to_vec());
    for line in GIT_ATTRIBUTES.lines() {
        if !String::from_utf8_lossy(&text).lines().any(|known| known.trim() == line) {
            if text.last().is_some_and(|last| *last != b'\n') {
                text.push(b'\n');
            }
            text.extend([line, "\n"].concat().bytes());
        }
    }
    files::write(path, text)
}

fn commit(folder: &Path, revision: &str) -> Result<String, Report> {
    let id = git(folder, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
    Ok(String::from_utf8_lossy(&id).trim().into())
}

/// A file as a revision has it. `None` if it is not in there. `file` counts from `folder`, which must exist.
pub fn read_revision(folder: &Path, file: &Path, revision: &str) -> Result<Option<Vec<u8>>, Report> {
    let commit = commit(folder, revision)?;
    let file = format!("./{}", file.to_string_lossy().replace('\\', "/"));
    // `cat-file` fails alike for a missing file and a damaged repository, so the listing tells them apart.
    if git(folder, &["--literal-pathspecs", "ls-tree", "--name-only", &commit, "--", &file])?.is_empty() {
        return Ok(None);
    }
    git(folder, &["cat-file", "blob", &format!("{commit}:{file}")]).map(Some)
}

/// The scenes below a folder that differ from a revision, or that git does not track yet. They count from the folder.
pub fn changed_since(folder: &Path, revision: &str) -> Result<Vec<PathBuf>, Report> {
    let changed =
        git(folder, &["diff", "--name-only", "--no-renames", "--relative", "-z", &commit(folder, revision)?, "--"])?;
    let names = [changed, git(folder, &["ls-files", "--others", "--exclude-standard", "-z"])?].concat();
    let mut paths: Vec<_> = String::from_utf8_lossy(&names)
        .split('\0')
        .filter(|it| it.ends_with(SCENE_EXTENSION))
        .map(PathBuf::from)
        .collect();
    paths.sort();
    Ok(paths)
}
