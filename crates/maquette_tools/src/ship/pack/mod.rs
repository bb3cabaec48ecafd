//! Writes a project as a [pack](maquette_core::pack).

mod output;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use maquette_core::{
    AssetKind, CATALOG, Catalog, Code, Library, MANIFEST, Reference, Report,
    internal::read_if_present,
    pack::{Entry, Index, TEXT_SUFFIX, digest},
};
use output::Output;
use rayon::prelude::*;
use serde::Serialize;

use crate::{Uses, ship::convert};

/// The converter's version, which goes into each image's input digest, so that a new converter makes them again.
const CONVERTER: &[u8] = b"ktx2 1";

/// What goes into a pack, and in which form.
#[derive(Clone, Default)]
pub struct PackOptions<'a> {
    /// Leaves images as they are, for a host with loaders of its own.
    pub keeps_images: bool,
    /// Leaves models as they are. Their buffers and images then go in as files.
    pub keeps_models: bool,
    /// Packs only these assets and what can be reached from them. With none it packs everything.
    pub only: Vec<String>,
    /// The start-up scene, in place of the project's `default_scene`.
    pub default_scene: Option<String>,
    /// Hears how many files are done, and of how many. Several threads call it.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

/// What [`pack`] wrote. It has nothing to do with the core's packed values.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Packed {
    /// How many assets the pack has.
    pub assets: usize,
    /// How many of them an earlier pack did not have as they are now.
    pub written: usize,
    /// The size of them all.
    pub bytes: u64,
    /// The warnings.
    #[serde(skip)]
    pub report: Report,
}

/// Checks a whole project, and writes it into the folder `out`. The same project always gives the same bytes.
///
/// An error leaves an earlier pack as it was. No file that is not that pack's is ever deleted.
pub fn pack(library: &Library, out: &Path, options: &PackOptions) -> Result<Packed, Report> {
    let project = library.project();
    if project.is_pack() {
        return Err(Report::invalid_call("this is a pack already", "name the project that it was made from"));
    }
    let mut report = library.check().report;
    report.clone().into_result(())?;
    let uses = Uses::of(library);
    let assets = choose(library, &uses, options)?;
    let catalog = project.catalog()?;
    let output = Output::open(project, out)?;
    let done = AtomicUsize::new(0);
    let packer = Packer { library, uses: &uses, catalog: &catalog, options, output: &output };
    let pack_one = |asset| {
        let outcome = packer.asset(asset);
        if let Some(progress) = options.progress {
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, assets.len());
        }
        outcome
    };
    let outcomes: Vec<_> = assets.par_iter().map(pack_one).collect();
    let mut index = Index { texts: packer.texts(&assets)?, entries: Vec::new() };
    let mut bytes = 0;
    for outcome in outcomes {
        match outcome {
            Ok((entries, len, warnings)) => {
                index.entries.extend(entries);
                bytes += len;
                report.merge(warnings);
            }
            Err(failed) => report.merge(failed),
        }
    }
    report.clone().into_result(())?;
    Ok(Packed { assets: assets.len(), written: output.finish(&index)?, bytes, report })
}

/// The assets that go into the pack, sorted. What a model embeds does not go in a second time.
fn choose(library: &Library, uses: &Uses, options: &PackOptions) -> Result<Vec<Reference>, Report> {
    let project = library.project();
    let is_embedding = |asset: &Reference| {
        !options.keeps_models && asset.kind() == Some(AssetKind::Model) && project.model(asset).is_ok()
    };
    if options.only.is_empty() {
        let is_buffer = |asset: &Reference| {
            asset.kind() != Some(AssetKind::Image)
                && !uses.users(asset).is_empty()
                && uses.users(asset).iter().all(is_embedding)
        };
        return Ok(uses.files().filter(|asset| !is_buffer(asset)).cloned().collect());
    }
    let roots = options
        .only
        .iter()
        .chain(&options.default_scene)
        .map(|it| project.resolve(it, None).map_err(|it| Report::from(*it)));
    Ok(uses.reach(&roots.collect::<Result<Vec<_>, _>>()?, is_embedding).into_iter().collect())
}

struct Packer<'a> {
    library: &'a Library,
    uses: &'a Uses,
    catalog: &'a Catalog,
    options: &'a PackOptions<'a>,
    output: &'a Output,
}

impl Packer<'_> {
    /// Bevy's settings for an asset, if it has any. Other engines' descriptors have the same ending.
    fn settings(&self, path: &str) -> Result<Option<Vec<u8>>, Report> {
        let bytes = read_if_present(self.library.project().source(), &format!("{path}.meta"))?;
        Ok(bytes
            .filter(|bytes| String::from_utf8_lossy(bytes).contains("meta_format_version"))
            .map(|bytes| bytes.to_vec()))
    }

    /// Converts and stages an asset. Gives its entries, their size and its warnings.
    fn asset(&self, asset: &Reference) -> Result<(Vec<Entry>, u64, Report), Report> {
        let project = self.library.project();
        let mut report = Report::default();
        let path = project.path_of(asset)?;
        let ending = Path::new(&path)
            .extension()
            .and_then(|it| it.to_str())
            .filter(|it| it.bytes().all(|it| it.is_ascii_alphanumeric()));
        let ending = ending.unwrap_or_default().to_ascii_lowercase();
        let mut input = Default::default();
        let name = |ending: &str| {
            format!("{}.{ending}", self.catalog.record_for(asset.as_str()).id).trim_end_matches('.').to_owned()
        };
        let unchanged = || project.read(&path).map(|bytes| (bytes, name(&ending)));
        let (bytes, name) = match asset.kind() {
            _ if asset.is_scene_only() => (Arc::new(self.library.encode(asset)?), name("scene")),
            Some(AssetKind::Model) if !self.options.keeps_models => match project.model(asset) {
                Err(unread) if unread.has(Code::Unsupported) && self.uses.users(asset).is_empty() => {
                    report.merge(unread.into_warnings());
                    unchanged()?
                }
                model => {
                    let glb = model?.self_contained(project)?;
                    input = digest(&glb);
                    if self.output.made_from(&name("glb"), input).is_none() {
                        convert::check_images(&glb)
                            .map_err(|problem| convert::undecodable(project, asset, &problem))?;
                    }
                    (Arc::new(glb), name("glb"))
                }
            },
            // Settings of its own say how the image's own format is to be read.
            Some(AssetKind::Image)
                if !self.options.keeps_images && convert::is_decodable(&path) && self.settings(&path)?.is_none() =>
            {
                let (source, own_name) = unchanged()?;
                input = digest(&[CONVERTER, &digest(&source)].concat());
                let convert = || {
                    convert::to_ktx2(&source, &path).map_err(|problem| convert::undecodable(project, asset, &problem))
                };
                match self.output.made_from(&name("ktx2"), input).map_or_else(convert, |kept| Ok(Some(kept)))? {
                    Some(converted) => (Arc::new(converted), name("ktx2")),
                    None => (source, own_name),
                }
            }
            _ => unchanged()?,
        };
        self.output.stage(&name, &bytes)?;
        let mut len = bytes.len();
        let mut entries = vec![Entry { path: path.clone(), name, digest: digest(&bytes), input }];
        if asset.is_scene_only()
            && let Some(text) = self.library.encode_text(asset)?
        {
            let name = format!("{}-text", entries[0].name);
            self.output.stage(&name, &text)?;
            len += text.len();
            entries.push(Entry { path: path + TEXT_SUFFIX, name, digest: digest(&text), input });
        }
        Ok((entries, len as u64, report))
    }

    fn texts(&self, assets: &[Reference]) -> Result<Vec<(String, Vec<u8>)>, Report> {
        let project = self.library.project();
        let mut manifest = project.manifest().clone();
        let is_packed = |asset: &Reference| assets.binary_search(asset).is_ok();
        let asked = self.options.default_scene.as_ref().map(|scene| self.library.find(scene)).transpose()?;
        let starts =
            manifest.default_scene.iter().chain(&self.options.only).filter_map(|scene| self.library.find(scene).ok());
        manifest.default_scene =
            asked.into_iter().chain(starts).find(|it| is_packed(&it.with_part(None))).map(|it| it.to_string());
        let is_wanted = |it: &&maquette_core::Record| is_packed(&Reference::from_canonical(&it.path)) && !it.gone;
        let catalog = Catalog::of(self.catalog.records().iter().filter(is_wanted).cloned().collect());
        let mut texts = vec![(MANIFEST.into(), manifest.text().into()), (CATALOG.into(), catalog.text().into())];
        for name in project.types_files()? {
            texts.push((name.clone(), project.read(&name)?.to_vec()));
        }
        for asset in assets {
            let path = project.path_of(asset)?;
            if let Some(settings) = self.settings(&path)? {
                texts.push((format!("{path}.meta"), settings));
            }
        }
        Ok(texts)
    }
}
