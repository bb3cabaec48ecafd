//! What assets are called: references in their one spelling, and the kinds that their endings show.

use std::{fmt, sync::Arc};

use crate::{Code, Diagnostic};

/// The ending of a scene file's name.
pub const SCENE_EXTENSION: &str = ".scene.json";

/// The ending of a data asset's name.
pub const DATA_EXTENSION: &str = ".asset.json";

/// What an asset is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are the kinds of the same names in the format")]
pub enum AssetKind {
    Scene,
    Model,
    Mesh,
    Clip,
    Image,
    Material,
    Audio,
    Font,
    Data,
    Any,
}

impl AssetKind {
    /// Every kind. Files and types files can only name those that are listed here.
    pub const ALL: [Self; 10] = {
        use AssetKind::*;
        [Scene, Model, Mesh, Clip, Image, Material, Audio, Font, Data, Any]
    };

    /// Its name in a types file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scene => "scene",
            Self::Model => "model",
            Self::Mesh => "mesh",
            Self::Clip => "clip",
            Self::Image => "image",
            Self::Material => "material",
            Self::Audio => "audio",
            Self::Font => "font",
            Self::Data => "data",
            Self::Any => "any",
        }
    }

    /// Whether an entity can be an instance of it.
    pub fn can_be_instanced(self) -> bool {
        use AssetKind::*;
        match self {
            Scene | Model => true,
            Mesh | Clip | Image | Material | Audio | Font | Data | Any => false,
        }
    }

    /// Whether its [scene text](crate::Project::scene_text) is generated from a file of another format. Such a text cannot
    /// be edited, and has no lines for a diagnostic to name.
    pub fn has_generated_text(self) -> bool {
        use AssetKind::*;
        match self {
            Model => true,
            Scene | Mesh | Clip | Image | Material | Audio | Font | Data | Any => false,
        }
    }

    /// Whether it is a scene and nothing more, unlike a model, which also has meshes to load. No asset loader gets such a
    /// file, and a pack holds it composed.
    pub fn is_scene_only(self) -> bool {
        use AssetKind::*;
        match self {
            Scene => true,
            Model | Mesh | Clip | Image | Material | Audio | Font | Data | Any => false,
        }
    }

    /// How the names of its files end.
    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Scene => &[SCENE_EXTENSION],
            Self::Model => &[".gltf", ".glb"],
            Self::Image => {
                &[".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tga", ".webp", ".hdr", ".exr", ".dds", ".ktx2", ".qoi"]
            }
            Self::Audio => &[".ogg", ".oga", ".wav", ".mp3", ".flac"],
            Self::Font => &[".ttf", ".otf"],
            Self::Data => &[".json", ".ron", ".toml", ".txt", ".csv", ".yaml", ".yml", ".xml", ".bin"],
            Self::Mesh | Self::Clip | Self::Material | Self::Any => &[],
        }
    }

    /// The kind that a file's name shows. A game may have loaders of its own, so an unknown ending shows none.
    pub fn of_file(path: &str) -> Option<Self> {
        // This comes first, since any other `.json` is data.
        if path.ends_with(SCENE_EXTENSION) {
            return Some(Self::Scene);
        }
        let ending = &path[path.rfind('.')?..];
        Self::ALL.into_iter().find(|kind| kind.endings().iter().any(|known| known.eq_ignore_ascii_case(ending)))
    }
}

/// The hint for a file that cannot be instanced.
fn scene_endings_hint() -> String {
    let mut endings = Vec::new();
    for kind in AssetKind::ALL {
        if kind.can_be_instanced() {
            endings.extend_from_slice(kind.endings());
        }
    }
    format!("a scene's name ends in `{}`", endings.join("` or `"))
}

/// An asset's name in its one canonical spelling: `textures/crab.png`, `//realm/crab.png` or `ship.glb#Mesh0`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference(Arc<str>);

impl Reference {
    /// Reads a reference as files write it. `./` and `../` count from the file `from`, or else from the asset root.
    pub fn parse(written: &str, from: Option<&Reference>) -> Result<Self, Box<Diagnostic>> {
        let invalid = |problem: &str, hint: &str| {
            Box::new(Diagnostic::error(Code::InvalidReference, format!("`{written}` {problem}")).hint(hint))
        };
        let (file, part) = split_part(written);
        let file = file.replace('\\', "/");
        if matches!(file.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic()) {
            return Err(invalid("is a path on one machine", "put the file among the assets, and count from there"));
        }
        let from = from.filter(|_| file.starts_with("./") || file.starts_with("../"));
        let (realm, path) = split_realm(&file);
        let realm = realm.or_else(|| from?.realm());
        let mut steps: Vec<&str> = from.map(|from| from.path().split('/').collect()).unwrap_or_default();
        steps.pop();
        for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
            if step != ".." {
                steps.push(step);
            } else if steps.pop().is_none() {
                let hint = "move the file among the assets, or name its folder under `[realms]` in maquette.toml";
                return Err(invalid("leaves its root", hint));
            }
        }
        if steps.is_empty() {
            return Err(invalid("names no file", "write a path such as `prefabs/crate.scene.json`"));
        }
        let realm = realm.map_or(String::new(), |realm| format!("//{realm}/"));
        Ok(Self([&realm, &steps.join("/"), part].concat().into()))
    }

    /// Wraps text that [`as_str`](Self::as_str) gave, such as a reference in a packed value.
    pub fn from_canonical(text: &str) -> Self {
        Self(text.into())
    }

    /// Checks that it can name an asset of this kind. Whatever [can be instanced](AssetKind::can_be_instanced) will do
    /// for a `Scene`.
    pub fn of_kind(self, wanted: AssetKind) -> Result<Self, Box<Diagnostic>> {
        use AssetKind::{Any, Clip, Data, Material, Mesh, Model, Scene};
        let found = self.kind();
        let fits = match (found, wanted) {
            (_, Any) | (Some(Data), Material | Clip) => true,
            (_, Scene) => found.is_some_and(AssetKind::can_be_instanced),
            (Some(Model), Mesh | Clip) => self.part().is_none(),
            (Some(found), _) => found == wanted,
            (None, _) => true,
        };
        if fits {
            return Ok(self);
        }
        let found = found.map_or(String::new(), |found| format!(", but of kind `{}`", found.name()));
        let message = format!("`{self}` is not an asset of kind `{}`{found}", wanted.name());
        let hint = if wanted == Scene { scene_endings_hint() } else { "name an asset of that kind".into() };
        Err(Box::new(Diagnostic::error(Code::InvalidReference, message).hint(hint)))
    }

    /// The same file, with another part or with none.
    pub fn with_part(&self, part: Option<&str>) -> Self {
        match (split_part(&self.0), part) {
            ((_, ""), None) => self.clone(),
            ((file, _), _) => Self([file].into_iter().chain(part).collect::<Vec<_>>().join("#").into()),
        }
    }

    /// The canonical spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it names a folder, which ends in `/`. Only the catalog has such references.
    pub fn is_folder(&self) -> bool {
        self.0.ends_with('/')
    }

    /// The kind that its part or its file's name shows.
    pub fn kind(&self) -> Option<AssetKind> {
        use AssetKind::{Clip, Image, Material, Mesh, Model};
        let parts = [("Scene/", Model), ("Mesh/", Mesh), ("Clip/", Clip), ("Material/", Material), ("Texture/", Image)];
        let part = self.part().and_then(|part| parts.into_iter().find(|(start, _)| part.starts_with(start)));
        part.map(|(_, kind)| kind).or(AssetKind::of_file(self.path()))
    }

    /// Whether it names a `.scene.json` file: the one kind of scene whose text can be edited.
    pub fn is_scene_file(&self) -> bool {
        self.path().ends_with(SCENE_EXTENSION)
    }

    /// [`AssetKind::has_generated_text`] of its file.
    pub fn has_generated_text(&self) -> bool {
        AssetKind::of_file(self.path()).is_some_and(AssetKind::has_generated_text)
    }

    /// [`AssetKind::is_scene_only`] of its file.
    pub fn is_scene_only(&self) -> bool {
        AssetKind::of_file(self.path()).is_some_and(AssetKind::is_scene_only)
    }

    /// The realm, unless it is among the project's own assets.
    pub fn realm(&self) -> Option<&str> {
        split_realm(&self.0).0
    }

    /// The file's path from its root.
    pub fn path(&self) -> &str {
        split_realm(split_part(&self.0).0).1
    }

    /// The part of a model that it names.
    pub fn part(&self) -> Option<&str> {
        split_part(&self.0).1.strip_prefix('#')
    }

    /// The file's name, without folders and without its ending if it can be instanced.
    pub fn stem(&self) -> &str {
        let name = self.path().rsplit('/').next().unwrap_or_default();
        if let Some(stem) = name.strip_suffix(SCENE_EXTENSION) {
            return stem;
        }
        match name.rsplit_once('.') {
            Some((stem, _)) if AssetKind::of_file(name).is_some_and(AssetKind::can_be_instanced) => stem,
            _ => name,
        }
    }
}

/// Splits off `#part`. Anywhere but after a model's extension, `#` is a letter of the file's name.
fn split_part(text: &str) -> (&str, &str) {
    let mut marks = text.match_indices('#').map(|(at, _)| at);
    text.split_at(marks.find(|&at| AssetKind::of_file(&text[..at]) == Some(AssetKind::Model)).unwrap_or(text.len()))
}

fn split_realm(text: &str) -> (Option<&str>, &str) {
    match text.strip_prefix("//").map(|rest| rest.split_once('/').unwrap_or((rest, ""))) {
        Some((realm, path)) => (Some(realm), path),
        None => (None, text),
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Reference {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}
