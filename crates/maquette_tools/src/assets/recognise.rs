//! Tells which new files are missing ones in another place.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use maquette_core::{AssetKind, Record, pack::Digest};

use super::folders_above;

/// How many candidates a message names.
const NAMED: usize = 8;

/// Where the missing files are, or may be, by the paths that they had.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub moved: HashMap<&'a str, &'a str>,
    pub doubts: HashMap<&'a str, Vec<&'a str>>,
}

type Content<'a> = &'a dyn Fn(&str) -> Option<Digest>;

fn name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Pairs missing files with new ones, by the surest signs first. A sign counts only where one missing and one new file
/// share it.
pub(super) fn moves<'a>(missing: &[&'a Record], new: &[&'a str], before: Content, now: Content) -> Found<'a> {
    let mut found = Found::default();
    let is_new: HashSet<&str> = new.iter().copied().collect();
    let old: Vec<&str> = missing.iter().map(|record| &*record.path).collect();
    let files =
        |paths: &[&'a str]| -> Vec<&'a str> { paths.iter().copied().filter(|path| !path.ends_with('/')).collect() };
    let old_files = files(&old);
    let new_files = files(new);
    let sides = [&old_files[..], &new_files];
    let content = |side: usize, path: &str| Some(([before, now][side](path)?, AssetKind::of_file(path)));
    found.pair(sides, |side, path| Some((content(side, path)?, name(path))));
    found.pair(sides, content);
    // What is in doubt by its content is not settled by its name alone.
    let is_open = |path: &&str| !found.doubts.contains_key(*path);
    let old_files: Vec<&str> = old_files.iter().copied().filter(is_open).collect();
    found.pair([&old_files, &new_files], |_, path| Some(name(path)));

    // After a merge, a file may stand where the other branch had it.
    let formers: HashMap<&str, &str> = missing
        .iter()
        .filter_map(|it| Some((&*it.path, *it.was.iter().find_map(|path| is_new.get(&**path))?)))
        .collect();
    found.pair([&old_files, &new_files], |side, path| if side == 0 { formers.get(path).copied() } else { Some(path) });

    let mut folders = HashMap::<&str, HashSet<&str>>::new();
    for (from, to) in &found.moved {
        let pairs = folders_above(from).zip(folders_above(to));
        for (above, other) in pairs.take_while(|(above, other)| from[above.len()..] == to[other.len()..]) {
            folders.entry(above).or_default().extend(is_new.get(other));
        }
    }
    let sole = |folder: &str| folders.get(folder).filter(|all| all.len() == 1)?.iter().next().copied();
    let doubts = found.doubts.clone();
    found.pair([&old, new], |side, path| if side == 0 { sole(path) } else { Some(path) });
    Found { doubts, ..found }
}

impl<'a> Found<'a> {
    /// Pairs the missing (side 0) and new (side 1) paths that are still open, where just one of each has a sign.
    fn pair<K: Hash + Eq>(&mut self, sides: [&[&'a str]; 2], sign: impl Fn(usize, &'a str) -> Option<K>) {
        let settled: HashSet<&str> = self.moved.iter().flat_map(|(from, to)| [*from, *to]).collect();
        let mut groups = HashMap::<K, [Vec<&str>; 2]>::new();
        for (side, paths) in sides.into_iter().enumerate() {
            for path in paths.iter().filter(|path| !settled.contains(**path)) {
                if let Some(sign) = sign(side, path) {
                    groups.entry(sign).or_default()[side].push(path);
                }
            }
        }
        for [old, new] in groups.into_values() {
            match (&old[..], &new[..]) {
                ([from], [to]) => {
                    self.moved.insert(from, to);
                }
                (_, []) => {}
                _ => self.doubts.extend(old.iter().map(|from| (*from, new.iter().copied().take(NAMED).collect()))),
            }
        }
    }
}
