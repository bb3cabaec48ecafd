//! Decides which assets are imported and under which names, and converts those that are no scenes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use maquette_core::{DATA_EXTENSION, SCENE_EXTENSION};
use rayon::prelude::*;

use super::{
    PREFAB_ASSET,
    convert::{GLTF, PLACEHOLDER, SQUARE},
    expand::Blueprint,
    field::{Field, Guid, Id},
    imports::{Imports, Part},
    index::{Asset, Kind},
    material, model, sheet,
    yaml::{self, Document},
};
use crate::{
    output::{File, Output},
    picture,
    progress::Progress,
    source,
    tally::Fate,
};

/// The IDs that a file's first mesh and its texture have. They tell what kind of file is missing.
const MESH: Id = 4_300_000;
const TEXTURE: Id = 2_800_000;

/// The content of the scenes, prefabs and materials that could be read.
pub(super) type YamlFiles = BTreeMap<Guid, Vec<Document>>;
/// Each asset that is referred to, with the first file that does so and the IDs that it is asked for.
type Uses = BTreeMap<Guid, (String, BTreeSet<Id>)>;

pub(super) struct Loader<'a> {
    pub folder: &'a Path,
    pub progress: &'a Progress<'a>,
    pub imports: Imports,
    pub output: &'a mut Output,
}

/// A prefab of one object. `marker` is the class and the text of a component to give it.
pub(super) fn placeholder_prefab(name: &str, (class, text): (&str, &str)) -> Blueprint {
    let [object, transform] = model::ROOT_IDS[0];
    let owner = || ("m_GameObject", Field::Local(object));
    let documents = vec![
        Document::new(object, "GameObject", Field::map([("m_Name", Field::scalar(name))])),
        Document::new(transform, "Transform", Field::map([owner()])),
        Document::new(0, class, Field::map([owner(), ("text", Field::scalar(text))])),
    ];
    let aliases = model::ROOT_IDS[1..2].iter().flat_map(|ids| [(ids[0], object), (ids[1], transform)]).collect();
    Blueprint { documents, aliases, is_placeholder: true }
}

impl Loader<'_> {
    /// Gives what each scene, prefab and model is to be built from.
    pub fn load(&mut self) -> BTreeMap<Guid, Blueprint> {
        let (mut yaml_files, uses) = self.read_yaml_files();
        self.name_assets(&yaml_files, &uses);
        let images = self.each(Kind::Image, |loader, asset, output| loader.image(asset, &uses, output));
        for (guid, parts) in images {
            for (id, part) in parts {
                self.imports.parts.insert((guid, id), part);
            }
        }
        self.each(Kind::Material, |loader, asset, output| loader.material(asset, &yaml_files, output));
        self.each(Kind::Other, |loader, asset, output| {
            output.files.push(
                File::copied(&loader.imports.references[&asset.guid], loader.folder.join(&asset.source))
                    .with_id(asset.id()),
            );
            output.tally.add(
                Fate::Kept,
                &format!("`{}` files", asset.extension().to_lowercase()),
                "they are copied as they are",
            );
        });
        let mut blueprints = BTreeMap::new();
        for (guid, model) in self.each(Kind::Model, |loader, asset, output| loader.model(asset, &uses, output)) {
            self.imports.parts.extend(model.parts.into_iter().map(|(id, part)| ((guid, id), part)));
            blueprints.insert(guid, model.prefab);
        }
        blueprints.extend(self.each(Kind::Gltf, |loader, asset, output| {
            if !asset.is_present {
                return loader.placeholder(asset, "it is not among the files", &uses, output);
            }
            output.files.push(File::copied(&asset.path, loader.folder.join(&asset.source)));
            output.tally.add(Fate::Converted, "models", "");
            placeholder_prefab(asset.stem(), (GLTF, &asset.path))
        }));
        for asset in self
            .imports
            .assets
            .values()
            .filter(|it| it.kind <= Kind::Scene && self.imports.references.contains_key(&it.guid))
        {
            let mut output = Output::default();
            let problem = if asset.is_present { "it cannot be read" } else { "it is not among the files" };
            let read = yaml_files.remove(&asset.guid).map(|documents| Blueprint { documents, ..Blueprint::default() });
            blueprints.insert(asset.guid, read.unwrap_or_else(|| self.placeholder(asset, problem, &uses, &mut output)));
            self.output.merge(output);
        }
        blueprints
    }

    /// Works on the imported assets of one kind, in parallel.
    fn each<T: Send>(&mut self, kind: Kind, work: impl Fn(&Self, &Asset, &mut Output) -> T + Sync) -> Vec<(Guid, T)> {
        let assets =
            self.imports.assets.values().filter(|it| it.kind == kind && self.imports.references.contains_key(&it.guid));
        let assets: Vec<_> = assets.collect();
        self.progress.expect(assets.len());
        let done = assets.into_par_iter().map(|asset| {
            let mut output = Output::default();
            self.progress.step(((asset.guid, work(self, asset, &mut output)), output))
        });
        let (done, outputs): (Vec<_>, Vec<_>) = done.unzip();
        for output in outputs {
            self.output.merge(output);
        }
        done
    }

    /// Reads the project's scenes, prefabs and materials, and then those of downloaded packages that they refer to.
    fn read_yaml_files(&mut self) -> (YamlFiles, Uses) {
        let mut yaml_files = YamlFiles::new();
        let mut uses = Uses::new();
        let is_text = |asset: &&Asset| asset.is_present && asset.kind <= Kind::Material;
        let mut due: Vec<_> = self.imports.assets.values().filter(is_text).filter(|it| !it.is_cached).collect();
        due.sort_by_key(|asset| &asset.source);
        while !due.is_empty() {
            self.progress.expect(due.len());
            let read =
                due.par_drain(..).map(|asset| self.progress.step((asset, yaml::read(self.folder, &asset.source))));
            for (asset, read) in read.collect::<Vec<_>>() {
                let mut documents = match read {
                    Ok(documents) => documents,
                    Err(report) => {
                        self.output.report.merge(report);
                        self.output.tally.add(
                            Fate::LeftOut,
                            &format!("`{}` files", asset.extension()),
                            "they cannot be read",
                        );
                        continue;
                    }
                };
                let note = &mut |field: &mut Field| {
                    let Some((guid, id)) = field.asset() else { return };
                    let first = || {
                        due.extend(self.imports.assets.get(&guid).filter(is_text).filter(|it| it.is_cached));
                        (asset.source.clone(), BTreeSet::new())
                    };
                    uses.entry(guid).or_insert_with(first).1.insert(id);
                };
                for document in documents.iter_mut() {
                    document.fields.for_each_leaf(note);
                }
                // These IDs tell `name_assets` what kind of file a missing one was.
                let mut mark = |guid: Guid, id: Id| {
                    if let Some((_, ids)) = uses.get_mut(&guid) {
                        ids.insert(id);
                    }
                };
                for document in &documents {
                    if *document.class == *"SpriteRenderer"
                        && let Some((guid, _)) = document.fields["m_Sprite"].asset()
                    {
                        mark(guid, sheet::FIRST_SPRITE);
                    }
                }
                let blueprint = Blueprint { documents, ..Blueprint::default() };
                for (_, guid) in blueprint.instances() {
                    mark(guid, PREFAB_ASSET);
                }
                yaml_files.insert(asset.guid, blueprint.documents);
            }
        }
        (yaml_files, uses)
    }

    /// Gives a reference to each asset that is imported, and to each missing one that gets a placeholder.
    fn name_assets(&mut self, yaml_files: &YamlFiles, uses: &Uses) {
        for (&guid, (user, ids)) in uses.iter().filter(|(guid, _)| !guid.is_built_in() && **guid != SQUARE) {
            let is_placed = ids.contains(&PREFAB_ASSET);
            let known = self
                .imports
                .assets
                .get(&guid)
                .filter(|it| !is_placed || matches!(it.kind, Kind::Prefab | Kind::Model | Kind::Gltf));
            let (kind, extension) = match known {
                Some(_) => continue,
                None if is_placed => (Kind::Prefab, "prefab"),
                None if ids.contains(&TEXTURE) || ids.contains(&sheet::FIRST_SPRITE) => (Kind::Image, "png"),
                None if ids.contains(&MESH) => {
                    self.output.warn(
                        user,
                        format!("the model with the GUID {guid} is not among the files, so its meshes are not drawn"),
                        RESTORE,
                    );
                    continue;
                }
                None => continue,
            };
            let path = format!("missing/{guid}.{extension}");
            let source = self.imports.assets.get(&guid).map_or(guid.to_string(), |other| other.source.clone());
            self.imports.assets.insert(guid, Asset { source, path, guid, kind, is_present: false, is_cached: false });
        }
        let mut assets: Vec<&Asset> = self.imports.assets.values().collect();
        // What keeps its name as it is has the first claim to it.
        assets.sort_by_key(|asset| (ending(asset) != asset.extension(), asset.kind, &asset.path));
        let mut taken = HashSet::new();
        let mut references = HashMap::new();
        for asset in assets {
            let is_whole = asset.is_present && (asset.kind > Kind::Material || yaml_files.contains_key(&asset.guid));
            let has_placeholder = matches!(asset.kind, Kind::Prefab | Kind::Image | Kind::Model | Kind::Gltf);
            let is_used = uses.contains_key(&asset.guid);
            if asset.kind == Kind::Code && asset.is_present && !asset.is_cached {
                self.output.tally.add(Fate::LeftOut, "files of code", "scripts and shaders have to be ported");
            }
            if asset.kind == Kind::Code || !(is_whole && !asset.is_cached || is_used && (is_whole || has_placeholder)) {
                continue;
            }
            let stems =
                [asset.bare_path().to_owned(), asset.path.clone(), format!("{}.{}", asset.bare_path(), asset.guid)];
            let mut names = stems
                .into_iter()
                .map(|stem| stem.replace('#', if has_placeholder { "_" } else { "#" }) + ending(asset));
            if let Some(name) = names.find(|name| taken.insert(name.to_lowercase())) {
                references.insert(asset.guid, name);
            }
        }
        self.imports.references = references;
    }

    fn warn_of(&self, asset: &Asset, problem: &str, uses: &Uses, output: &mut Output) {
        // A file that is missing cannot be pointed at, so the warning goes to the first that uses it.
        let user = match uses.get(&asset.guid) {
            Some((user, _)) if !asset.is_present => user,
            _ => &asset.source,
        };
        output.warn(user, format!("a placeholder stands for `{}`: {problem}", asset.source), RESTORE);
        output.tally.add(
            Fate::LeftOut,
            &format!("`{}` files", asset.extension().to_lowercase()),
            "placeholders stand for them",
        );
    }

    fn placeholder(&self, asset: &Asset, problem: &str, uses: &Uses, output: &mut Output) -> Blueprint {
        self.warn_of(asset, problem, uses, output);
        placeholder_prefab(asset.stem(), (PLACEHOLDER, &asset.source))
    }

    fn image(&self, asset: &Asset, uses: &Uses, output: &mut Output) -> Vec<(Id, Part)> {
        let reference = &self.imports.references[&asset.guid];
        let read = picture::import(self.folder, &asset.source, reference).inspect_err(|problem| {
            let is_pointer = source::bytes(self.folder, &asset.source).is_ok_and(|bytes| yaml::is_lfs_pointer(&bytes));
            let problem = if is_pointer { yaml::LFS_HINT } else { problem };
            self.warn_of(asset, if asset.is_present { problem } else { "it is not among the files" }, uses, output);
        });
        let size = read.as_ref().ok().map(|picture| picture.size);
        if read.is_ok() {
            output.tally.add(Fate::Converted, "images", "");
        }
        output.files.push(read.unwrap_or_else(|_| picture::placeholder(reference)).file.with_id(asset.id()));
        sheet::sprites(&asset.settings(self.folder, output), size)
            .into_iter()
            .map(|(id, it)| (id, Part::Sprite(it)))
            .collect()
    }

    fn material(&self, asset: &Asset, yaml_files: &YamlFiles, output: &mut Output) {
        let of = |guid: Guid| Some(&yaml_files.get(&guid)?.iter().find(|it| *it.class == *"Material")?.fields);
        let own = of(asset.guid).unwrap_or(&Field::Null);
        let layers: Vec<_> = std::iter::successors(Some(own), |it| of(it["m_Parent"].asset()?.0)).take(16).collect();
        let text = material::file(material::convert(&layers, &self.imports, &mut output.tally));
        output.files.push(File::made(&self.imports.references[&asset.guid], text).with_id(asset.id()));
    }

    fn model(&self, asset: &Asset, uses: &Uses, output: &mut Output) -> model::Model {
        let read = if asset.is_present {
            model::convert(self.folder, asset, &self.imports, output)
        } else {
            Err("it is not among the files".into())
        };
        match read {
            Ok(model) => {
                output.tally.add(Fate::Converted, "models", "");
                model
            }
            Err(problem) => model::Model { prefab: self.placeholder(asset, &problem, uses, output), parts: Vec::new() },
        }
    }
}

const RESTORE: &str = "restore the file, and import again with `--force`";

/// What the name of an asset ends in, in the new project.
fn ending(asset: &Asset) -> &str {
    const MODEL: &str = ".model.scene.json";
    let is_loadable = [".png", ".jpg", ".jpeg"].iter().any(|it| asset.extension().eq_ignore_ascii_case(it));
    match asset.kind {
        Kind::Prefab | Kind::Scene => SCENE_EXTENSION,
        Kind::Model | Kind::Gltf => MODEL,
        Kind::Material => DATA_EXTENSION,
        Kind::Image if !is_loadable => ".png",
        Kind::Image | Kind::Code | Kind::Other => asset.extension(),
    }
}
