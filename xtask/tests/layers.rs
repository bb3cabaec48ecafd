//! Holds each crate to its layers: a top-level module uses only those that the crate's root declares before it.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use syn::{
    Item, UseTree,
    visit::{self, Visit},
};

/// A path as its segments, and the name that a `use` gives it.
type Import = (Vec<String>, String);

fn parse(file: &Path) -> syn::File {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

fn flatten(tree: &UseTree, prefix: &[String], imports: &mut Vec<Import>) {
    let with = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident), imports),
        UseTree::Name(name) => imports.push((with(&name.ident), name.ident.to_string())),
        UseTree::Rename(rename) => imports.push((with(&rename.ident), rename.rename.to_string())),
        UseTree::Glob(_) => imports.push(([prefix, &["*".into()]].concat(), "*".into())),
        UseTree::Group(group) => {
            for tree in &group.items {
                flatten(tree, prefix, imports);
            }
        }
    }
}

/// What one file names.
#[derive(Default)]
struct Mentions {
    imports: Vec<Import>,
    paths: Vec<Vec<String>>,
    /// The types that it adds methods to.
    extended: Vec<Vec<String>>,
}

fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        flatten(&item.tree, &[], &mut self.imports);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(segments(path));
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(ty)) = (&item.trait_, &*item.self_ty) {
            self.extended.push(segments(&ty.path));
        }
        visit::visit_item_impl(self, item);
    }

    // Macros and attributes are not parsed, so their paths are found in their text.
    fn visit_token_stream(&mut self, tokens: &proc_macro2::TokenStream) {
        for rest in tokens.to_string().split("crate :: ").skip(1) {
            let name = rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
            self.paths.push(vec!["crate".into(), name.into()]);
        }
    }
}

/// The files of a module, each with how many modules deep it lies.
fn files_of(folder: &Path, module: &str, depth: usize) -> Vec<(PathBuf, usize)> {
    let file = folder.join(format!("{module}.rs"));
    let file = if file.exists() { file } else { folder.join(module).join("mod.rs") };
    let mut files = vec![(file.clone(), depth)];
    for inner in modules_of(&parse(&file)) {
        files.extend(files_of(&folder.join(module), &inner, depth + 1));
    }
    files
}

fn modules_of(file: &syn::File) -> Vec<String> {
    let mut modules = Vec::new();
    for item in &file.items {
        if let Item::Mod(module) = item
            && module.content.is_none()
        {
            modules.push(module.ident.to_string());
        }
    }
    modules
}

/// The name in the crate's root that a path starts from, if it goes through the root.
fn name_in_root(path: &[String], depth: usize) -> Option<&str> {
    let ups = path.iter().take_while(|segment| *segment == "super").count();
    match path.first()?.as_str() {
        "crate" => path.get(1).map(String::as_str),
        "super" if ups == depth => path.get(ups).map(String::as_str),
        _ => None,
    }
}

/// Every breach of the layers in the crate whose root file this is.
fn breaches(root_file: &Path) -> BTreeSet<String> {
    let root = parse(root_file);
    let modules = modules_of(&root);
    let mut layer_of: HashMap<String, usize> = modules.iter().cloned().zip(0..).collect();
    let mut reexports = Vec::new();
    for item in &root.items {
        if let Item::Use(item) = item {
            flatten(&item.tree, &[], &mut reexports);
        }
    }
    for (path, name) in reexports {
        let start = path.iter().find(|segment| *segment != "crate").unwrap();
        // What comes from another crate lies below everything.
        let layer = modules.iter().position(|module| module == start).unwrap_or(0);
        layer_of.entry(name).or_insert(layer);
    }

    let mut breaches = BTreeSet::new();
    for (layer, module) in modules.iter().enumerate() {
        for (file, depth) in files_of(root_file.parent().unwrap(), module, 1) {
            let mut mentions = Mentions::default();
            mentions.visit_file(&parse(&file));
            for path in mentions.imports.iter().map(|(path, _)| path).chain(&mentions.paths) {
                let Some(name) = name_in_root(path, depth) else { continue };
                // What the root itself defines lies above everything.
                if layer_of.get(name).is_none_or(|used| *used > layer) {
                    breaches.insert(format!("{} uses `{name}`, which lies above `{module}`", file.display()));
                }
            }
            // A method that is added from another module could be called from below with no import to show it.
            for ty in &mentions.extended {
                let imported = mentions.imports.iter().find(|(_, name)| *name == ty[0]);
                let home = name_in_root(imported.map_or(ty, |(path, _)| path), depth);
                if home.is_some_and(|home| layer_of.get(home) != Some(&layer)) {
                    breaches.insert(format!(
                        "{} adds methods to `{}` of another module",
                        file.display(),
                        ty.join("::")
                    ));
                }
            }
        }
    }
    breaches
}

#[test]
fn each_module_uses_only_those_declared_before_it() {
    let mut all = Vec::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("crates")).unwrap() {
        let source = folder.unwrap().path().join("src");
        let library = source.join("lib.rs");
        all.extend(breaches(&if library.exists() { library } else { source.join("main.rs") }));
    }
    assert!(all.is_empty(), "move the item down, or have the upper module pass it in:\n{}", all.join("\n"));
}

#[test]
fn a_breach_is_found_however_it_is_spelled() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("lib.rs", "mod low; mod high; pub use high::High; fn top() {}");
    write("high.rs", "use crate::low::Low; pub struct High(Low);");
    for (low, count) in [
        ("pub struct Low;", 0),
        ("use crate::{high::High};", 1),
        ("use crate::High;", 1),
        ("fn f() { super::high::f() }", 1),
        ("fn f() { crate::top() }", 1),
        ("fn f() { println!(\"{}\", crate::high::X) }", 1),
        ("#[component(on_add = crate::high::hook)] struct Low;", 1),
    ] {
        write("low.rs", low);
        assert_eq!(breaches(&folder.path().join("lib.rs")).len(), count, "{low}");
    }
    write("low.rs", "pub struct Low;");
    write("high.rs", "use crate::low::Low; impl Low { fn f() {} }");
    assert_eq!(breaches(&folder.path().join("lib.rs")).len(), 1);
}
