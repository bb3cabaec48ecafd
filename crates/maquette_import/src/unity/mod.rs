//! Unity. Each file is first expanded in Unity's own terms. Its objects are then converted whole, and an inherited one
//! is written as the difference that its modifications make, so no conversion needs to know about overrides.

mod assets;
mod convert;
mod emit;
mod expand;
mod field;
mod glb;
mod imports;
mod index;
mod layout;
mod material;
mod model;
mod modify;
mod scripts;
mod sheet;
mod tree;
mod yaml;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
};

use expand::Blueprint;
use field::{Field, Guid, Id};
use imports::Imports;
use index::Kind;
use maquette_core::{Code, Diagnostic, limits};
use rayon::prelude::*;
use scripts::TypeNames;
use tree::{MOST_OBJECTS, Tree};

use crate::{
    draft::{self, Draft},
    output::{ImportedScene, Output},
    progress::Progress,
    source,
};

/// The ID by which an instance names a prefab as a whole.
const PREFAB_ASSET: Id = 100_100_000;

pub(crate) fn convert(folder: &Path, progress: &Progress) -> Output {
    let mut output = Output::default();
    let assets = index::read(folder, &mut output);
    if !assets.values().any(|asset| asset.kind <= Kind::Scene && asset.is_present) {
        source::report_none(folder, "`.unity` or `.prefab` file", "Unity", &mut output.report);
        return output;
    }
    let tags = project_settings(folder, "TagManager", &mut output);
    let build = project_settings(folder, "EditorBuildSettings", &mut output);
    let sorting: Vec<u32> =
        tags["m_SortingLayers"].items().iter().map(|it| it["uniqueID"].integer().unwrap_or(0) as u32).collect();
    let default = sorting.iter().position(|id| *id == 0).unwrap_or(0) as i64;
    let imports = Imports {
        assets,
        references: HashMap::new(),
        parts: HashMap::new(),
        layers: tags["layers"].items().iter().map(|name| name.text().into()).collect(),
        sorting_layers: sorting.into_iter().zip(-default..).collect(),
        is_flat: false,
    };
    let mut loader = assets::Loader { folder, progress, imports, output: &mut output };
    let blueprints = loader.load();
    let documents = || blueprints.values().flat_map(|blueprint| &blueprint.documents);
    let imports =
        Imports { is_flat: layout::is_flat(documents().map(|it| &*it.class)) == Some(true), ..loader.imports };
    let names = TypeNames::new(documents(), &imports.assets);

    for (guid, blueprint) in &blueprints {
        let asset = &imports.assets[guid];
        if !blueprint.is_placeholder && asset.kind <= Kind::Scene {
            output.scenes.push(ImportedScene { source: asset.source.clone(), scene: imports.references[guid].clone() });
        }
    }
    output.scenes.sort_by(|a, b| a.source.cmp(&b.source));
    let is_built = |entry: &&Field| entry["enabled"].flag_or(true);
    output.default_scene = build["m_Scenes"].items().iter().filter(is_built).find_map(|entry| {
        let by_path = || output.scenes.iter().find(|scene| scene.source == entry["path"].text()).map(|it| &it.scene);
        Guid::parse(entry["guid"].text()).and_then(|guid| imports.references.get(&guid)).or_else(by_path).cloned()
    });
    let drafts = draft_all(blueprints, &imports, &names, progress, &mut output);
    draft::write(drafts, "unity.types.json", &mut output);
    output
}

/// Reads a file of `ProjectSettings`. A folder of assets has none, and the import goes on without one that is damaged.
fn project_settings(folder: &Path, name: &str, output: &mut Output) -> Field {
    let path = format!("ProjectSettings/{name}.asset");
    if !folder.join(&path).exists() {
        return Field::Null;
    }
    match yaml::read(folder, &path) {
        Ok(documents) => documents.into_iter().next().map(|document| document.fields).unwrap_or_default(),
        Err(report) => {
            output.report.extend(report.diagnostics().iter().map(|problem| problem.clone().into_warning()));
            Field::Null
        }
    }
}

/// A scene or a prefab that is not converted yet.
struct Pending {
    guid: Guid,
    /// The prefabs that it has instances of.
    sources: Vec<Guid>,
    blueprint: Blueprint,
}

/// Converts, in parallel, all files whose prefabs are done, until none is left.
fn draft_all(
    blueprints: BTreeMap<Guid, Blueprint>,
    imports: &Imports,
    names: &TypeNames,
    progress: &Progress,
    output: &mut Output,
) -> Vec<Draft> {
    progress.expect(blueprints.len());
    let mut waiting = Vec::new();
    for (guid, blueprint) in blueprints {
        let sources = blueprint.instances().map(|(_, source)| source).collect();
        waiting.push(Pending { guid, sources, blueprint });
    }
    let mut trees = HashMap::<Guid, Tree>::new();
    let mut drafts = Vec::new();
    let mut refuse = |Pending { guid, sources, blueprint }: &mut Pending, code: Code, problem: String| {
        let asset = &imports.assets[guid];
        let refusal =
            Diagnostic::error(code, format!("{problem}, so a placeholder stands for it")).in_file(&asset.source);
        output.report.push(refusal.hint("mend it in Unity, and import again with `--force`"));
        *sources = Vec::new();
        *blueprint = assets::placeholder_prefab(asset.stem(), (convert::PLACEHOLDER, &asset.source));
    };
    let mut tallies = Vec::new();
    while !waiting.is_empty() {
        let mut ready: Vec<_> =
            waiting.extract_if(.., |file| file.sources.iter().all(|source| trees.contains_key(source))).collect();
        if ready.is_empty() {
            // Each that is left waits for another, so following them leads into a circle.
            let mut at = 0;
            let mut seen = BTreeSet::new();
            while seen.insert(at) {
                at = waiting.iter().position(|other| waiting[at].sources.contains(&other.guid)).unwrap_or(at);
            }
            refuse(&mut waiting[at], Code::InstanceCycle, "this prefab contains itself".into());
        }
        for file in &mut ready {
            if file.sources.iter().map(|source| trees[source].objects.len()).sum::<usize>() > MOST_OBJECTS {
                refuse(file, Code::Limit, format!("its instances bring over {MOST_OBJECTS} objects"));
            } else if file.sources.iter().any(|source| trees[source].depth >= limits::INSTANCE_DEPTH) {
                refuse(file, Code::Limit, format!("its prefabs nest over {} deep", limits::INSTANCE_DEPTH));
            }
        }
        let done = ready.into_par_iter().map(|Pending { guid, blueprint, .. }| {
            let asset = &imports.assets[&guid];
            let mut expanded = expand::expand(blueprint, asset.kind == Kind::Scene, &|source| &trees[&source]);
            let order = layout::arrange(&mut expanded, imports.is_flat);
            let draft = Draft { scene: imports.references[&guid].clone(), id: asset.id(), ..Draft::default() };
            let draft = emit::Emitter { expanded: &mut expanded, imports, names, draft }.emit(&order);
            progress.step((asset, expanded.tree, draft, expanded.tally))
        });
        for (asset, tree, draft, tally) in done.collect::<Vec<_>>() {
            if asset.kind != Kind::Scene {
                trees.insert(asset.guid, tree);
            }
            if asset.kind <= Kind::Scene {
                tallies.push(tally);
            }
            drafts.push(draft);
        }
    }
    for tally in tallies {
        output.tally.merge(tally);
    }
    drafts
}
