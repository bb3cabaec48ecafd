//! Unity. Each file is first expanded in Unity's own terms. Its objects are then converted whole, and an inherited one
//! is written as the difference that its modifications make, so no conversion needs to know about overrides.

mod assets;
mod convert;
mod emit;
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

use field::{Field, Guid, Id};
use imports::Imports;
use index::Kind;
use maquette_core::{Code, Diagnostic, limits};
use rayon::prelude::*;
use scripts::TypeNames;
use tree::{Blueprint, MOST_OBJECTS, Tree};

use crate::{
    ImportedScene, Progress,
    draft::{self, Draft},
    output::Output,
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
    let settings = |name: &str| {
        let documents = yaml::read(folder, &format!("ProjectSettings/{name}.asset")).unwrap_or_default();
        documents.into_iter().next().map(|document| document.fields).unwrap_or_default()
    };
    let tags = settings("TagManager");
    let sorting: Vec<u32> =
        tags["m_SortingLayers"].items().iter().map(|it| it["uniqueID"].whole().unwrap_or(0) as u32).collect();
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

    for asset in blueprints
        .iter()
        .filter(|it| !it.1.is_placeholder)
        .map(|it| &imports.assets[it.0])
        .filter(|it| it.kind <= Kind::Scene)
    {
        output
            .scenes
            .push(ImportedScene { source: asset.source.clone(), scene: imports.references[&asset.guid].clone() });
    }
    output.scenes.sort_by(|a, b| a.source.cmp(&b.source));
    let is_built = |entry: &&Field| entry["enabled"].flag_or(true);
    output.default_scene =
        settings("EditorBuildSettings")["m_Scenes"].items().iter().filter(is_built).find_map(|entry| {
            let by_path =
                || output.scenes.iter().find(|scene| scene.source == entry["path"].text()).map(|it| &it.scene);
            Guid::parse(entry["guid"].text()).and_then(|guid| imports.references.get(&guid)).or_else(by_path).cloned()
        });
    let drafts = draft_all(blueprints, &imports, &names, progress, &mut output);
    draft::write(drafts, "unity.types.json", &mut output);
    output
}

/// Works on all files whose prefabs are done, until none is left.
fn draft_all(
    blueprints: BTreeMap<Guid, Blueprint>,
    imports: &Imports,
    names: &TypeNames,
    progress: &Progress,
    output: &mut Output,
) -> Vec<Draft> {
    progress.expect(blueprints.len());
    let with_sources = |(guid, it): (Guid, Blueprint)| (guid, it.instances().map(|it| it.1).collect::<Vec<_>>(), it);
    let mut waiting: Vec<_> = blueprints.into_iter().map(with_sources).collect();
    let (mut trees, mut drafts) = (HashMap::<Guid, Tree>::new(), Vec::new());
    let mut refuse = |(guid, sources, blueprint): &mut (Guid, Vec<Guid>, Blueprint), code: Code, problem: String| {
        let asset = &imports.assets[guid];
        let refusal =
            Diagnostic::error(code, format!("{problem}, so a placeholder stands for it")).in_file(&asset.source);
        output.report.push(refusal.hint("mend it in Unity, and import again with `--force`"));
        (*sources, *blueprint) = (Vec::new(), assets::stand_in(asset.stem(), (convert::PLACEHOLDER, &asset.source)));
    };
    let mut tallies = Vec::new();
    while !waiting.is_empty() {
        let mut ready: Vec<_> =
            waiting.extract_if(.., |it| it.1.iter().all(|source| trees.contains_key(source))).collect();
        if ready.is_empty() {
            // Each that is left waits for another, so following them leads into a circle.
            let (mut at, mut seen) = (0, BTreeSet::new());
            while seen.insert(at) {
                at = waiting.iter().position(|other| waiting[at].1.contains(&other.0)).unwrap_or(at);
            }
            refuse(&mut waiting[at], Code::InstanceCycle, "this prefab contains itself".into());
        }
        for file in &mut ready {
            if file.1.iter().map(|source| trees[source].objects.len()).sum::<usize>() > MOST_OBJECTS {
                refuse(file, Code::Limit, format!("its instances bring over {MOST_OBJECTS} objects"));
            } else if file.1.iter().any(|source| trees[source].depth >= limits::INSTANCE_DEPTH) {
                refuse(file, Code::Limit, format!("its prefabs nest over {} deep", limits::INSTANCE_DEPTH));
            }
        }
        let done = ready.into_par_iter().map(|(guid, _, blueprint)| {
            let asset = &imports.assets[&guid];
            let mut built = tree::build(blueprint, asset.kind == Kind::Scene, &|source| &trees[&source]);
            let order = layout::arrange(&mut built, imports.is_flat);
            let draft = Draft { scene: imports.references[&guid].clone(), id: asset.id(), ..Draft::default() };
            let draft = emit::Emitter { built: &mut built, imports, names, draft }.emit(&order);
            progress.step((asset, built.tree, draft, built.tally))
        });
        for (asset, tree, draft, tally) in done.collect::<Vec<_>>() {
            trees.extend((asset.kind != Kind::Scene).then_some((asset.guid, tree)));
            tallies.extend((asset.kind <= Kind::Scene).then_some(tally));
            drafts.push(draft);
        }
    }
    tallies.into_iter().for_each(|tally| output.tally.merge(tally));
    drafts
}
