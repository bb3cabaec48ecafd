//! The files of a Unity project, by their GUIDs.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use maquette_core::AssetId;
use rayon::prelude::*;

use super::{
    field::{Field, Guid},
    yaml,
};
use crate::{output::Output, source};

const META: &str = ".meta";
const CACHE: &str = "Library/PackageCache/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Prefab,
    Scene,
    Material,
    Image,
    Model,
    Gltf,
    Code,
    Other,
}

#[derive(Debug)]
pub(super) struct Asset {
    /// The path from the source folder.
    pub source: String,
    /// The path from the asset root of the new project, with the file's own extension.
    pub path: String,
    pub guid: Guid,
    pub kind: Kind,
    /// Whether the file exists. A `.meta` file may have outlived its asset.
    pub is_present: bool,
    /// Whether it belongs to a package that Unity has downloaded. Those are imported only where they are used.
    pub is_cached: bool,
}

impl Asset {
    pub fn id(&self) -> Option<AssetId> {
        AssetId::parse(&self.guid.to_string())
    }

    /// The path without the extension.
    pub fn bare_path(&self) -> &str {
        &self.path[..self.path.len() - self.extension().len()]
    }

    /// The extension, with its dot.
    pub fn extension(&self) -> &str {
        extension(&self.path)
    }

    pub fn stem(&self) -> &str {
        self.bare_path().rsplit('/').next().unwrap_or_default()
    }

    pub fn settings(&self, folder: &Path, output: &mut Output) -> Field {
        let path = format!("{}{META}", self.source);
        if !folder.join(&path).exists() {
            return Field::Null;
        }
        let read = source::text(folder, &path).and_then(|text| yaml::settings(&text, &path));
        read.unwrap_or_else(|report| {
            for problem in report.diagnostics().iter() {
                output.report.push(problem.clone().into_warning());
            }
            Field::Null
        })
    }
}

fn extension(path: &str) -> &str {
    path.rfind(['.', '/']).map(|dot| &path[dot..]).filter(|it| it.starts_with('.')).unwrap_or_default()
}

fn kind_of(path: &str) -> Kind {
    match &*extension(path).to_ascii_lowercase() {
        ".unity" => Kind::Scene,
        ".prefab" => Kind::Prefab,
        ".mat" => Kind::Material,
        ".png" | ".jpg" | ".jpeg" | ".tga" | ".bmp" | ".gif" | ".psd" | ".tif" | ".tiff" => Kind::Image,
        ".fbx" | ".obj" | ".blend" | ".dae" | ".3ds" | ".max" | ".ma" | ".mb" | ".c4d" | ".dxf" => Kind::Model,
        ".gltf" | ".glb" => Kind::Gltf,
        ".cs" | ".js" | ".dll" | ".asmdef" | ".asmref" | ".shader" | ".cginc" | ".hlsl" | ".compute" => Kind::Code,
        _ => Kind::Other,
    }
}

/// Lists the assets in `folder`, which is a Unity project or any folder of its assets.
pub(super) fn read(folder: &Path, output: &mut Output) -> BTreeMap<Guid, Asset> {
    let is_project = folder.join("Assets").is_dir();
    let roots = if is_project { &["Assets/", "Packages/", CACHE][..] } else { &[""] };
    let roots = roots.iter().filter(|root| folder.join(root).is_dir());
    let mut files: Vec<String> = roots.flat_map(|root| source::paths(folder, root, &mut output.report)).collect();
    // Unity passes over folders whose names end so, and has its own use for the files directly in `Packages`.
    files.retain(|path| !path.contains("~/") && path.strip_prefix("Packages/").is_none_or(|rest| rest.contains('/')));
    let present: HashSet<&str> = files.iter().map(String::as_str).collect();
    let named = files.par_iter().filter_map(|path| match path.strip_suffix(META) {
        Some(asset) if present.contains(asset) || folder.join(asset).is_dir() => None,
        asset => Some(asset.unwrap_or(path)),
    });
    let guid_of = |path: &str| {
        let meta = source::text(folder, &format!("{path}{META}")).ok()?;
        meta.lines().find_map(|line| Guid::parse(line.strip_prefix("guid:")?.trim().trim_matches(['"', '\''])))
    };
    let mut found: Vec<_> = named.map(|path| (path, guid_of(path))).collect();
    // Of a file and its copy, the original mostly has the shorter name.
    found.sort_by_key(|(path, _)| (!present.contains(path), path.starts_with(CACHE), path.len(), *path));
    let mut assets = BTreeMap::<Guid, Asset>::new();
    for (source, guid) in found {
        let is_present = present.contains(source);
        let cached = source.strip_prefix(CACHE);
        let twin = guid.and_then(|guid| assets.get(&guid));
        if let Some(twin) = twin
            && is_present
            && cached.is_none()
        {
            let message = format!("this file has the same GUID as `{}`, so references lead to that", twin.source);
            output.warn(source, message, "open the project in Unity, which gives it another");
        }
        let derived = || Guid(xxhash_rust::xxh3::xxh3_128(source.as_bytes()));
        let guid = match guid {
            Some(guid) if twin.is_none() => guid,
            _ => derived(),
        };
        let path = match cached.and_then(|path| path.split_once('/')) {
            Some((package, rest)) => format!("Packages/{}/{rest}", package.split('@').next().unwrap_or(package)),
            None => source.strip_prefix("Assets/").unwrap_or(source).replace('\\', "_"),
        };
        let is_cached = cached.is_some();
        assets.insert(guid, Asset { source: source.into(), path, guid, kind: kind_of(source), is_present, is_cached });
    }
    assets
}
