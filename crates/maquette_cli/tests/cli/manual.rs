//! The examples of the manual's page on prefabs.

use std::fs;

use crate::{maquette, repository};

/// The first line and the rest of each fenced block in a language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')?.split_once('\n')).collect()
}

#[test]
fn each_prefab_rule_shows_its_file_and_what_that_spawns() {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let page = read("docs/prefabs.md");
    let files = blocks(&page, "jsonc");
    assert_eq!(files.len(), fs::read_dir(repository().join("examples/rules/assets")).unwrap().count());
    for (comment, shown) in files {
        assert_eq!(read(&comment.replace("// ", "examples/rules/assets/")), shown);
    }

    let runs = blocks(&page, "console");
    assert!(!runs.is_empty());
    for (command, shown) in runs {
        let arguments: Vec<&str> = command.split(' ').skip(2).collect();
        let output = maquette(repository(), &arguments);
        assert_eq!((output.status, output.err + &output.out), (0, shown.into()), "{command}");
    }
}
