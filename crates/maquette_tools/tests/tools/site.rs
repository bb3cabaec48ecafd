//! A project on disk, with assets of each kind.

use std::{fs, path::PathBuf};

use maquette_core::{AssetId, Library, Project, Reference, Report, files};
use maquette_tools::{Assets, assets::ScanResult, scan};

use crate::art;

const TYPES: &str = r#"{ "maquette_types": 1,
  "components": {
    "Look": { "struct": { "image": { "asset": "image" }, "paint": { "asset": "material", "of": "Paint" }, "clip": { "asset": "clip" } } },
    "Door": { "asset": "scene", "usage": "lazy" },
    "Splits": { "asset": "scene", "usage": "prepare" }
  },
  "assets": { "Paint": { "struct": { "gloss": { "type": "f32", "was": ["shine"] }, "map": { "asset": "image" } } }, "Grid": "u32" }
}"#;

const MAIN: &str = r#"{
  "maquette": 1,
  "entities": {
    // The guard stays here.
    "guard": { "instance": "prefabs/guard.scene.json" },
    "robot": { "instance": "models/robot.gltf", "overrides": { "Arm": { "name": "Claw" } } },
    "sign": { "components": { "Look": { "paint": { "map": "art/red.png" } } } }
  }
}"#;

const GUARD: &str = r#"{ "$schema": "../../scene.schema.json", "maquette": 1,
  "components": { "Look": { "image": "../art/red.png", "paint": "./gold.asset.json" } } }"#;

pub struct Site(pub tempfile::TempDir);

impl Site {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        files::write(site.0.path().join("maquette.toml"), "default_scene = 'main.scene.json' # first\n").unwrap();
        files::write(site.0.path().join("game.types.json"), TYPES).unwrap();
        site.put("main.scene.json", MAIN);
        site.put("prefabs/guard.scene.json", GUARD);
        site.put(
            "prefabs/gold.asset.json",
            r#"{ "maquette": 1, "type": "Paint", "value": { "map": "../art/blue.png" } }"#,
        );
        site.put("art/red.png", art::png(8, 4, [255, 0, 0, 255]));
        site.put("art/blue.png", art::png(2, 2, [0, 0, 255, 255]));
        site.put("art/spare.png", art::png(1, 1, [0; 4]));
        site.put("models/robot.gltf", art::robot(false));
        site.put("models/robot.bin", art::robot_buffer());
        site.put("models/skin.png", art::png(2, 2, [0, 255, 0, 255]));
        site
    }

    pub fn path(&self, asset: &str) -> PathBuf {
        self.0.path().join("assets").join(asset)
    }

    pub fn put(&self, asset: &str, bytes: impl AsRef<[u8]>) {
        files::write(self.path(asset), bytes).unwrap();
    }

    pub fn text(&self, asset: &str) -> String {
        fs::read_to_string(self.path(asset)).unwrap()
    }

    pub fn project(&self) -> Project {
        Project::open(self.0.path()).unwrap()
    }

    pub fn library(&self) -> Library {
        Library::open(self.project()).unwrap()
    }

    pub fn assets(&self) -> Assets {
        Assets::open(&self.project()).unwrap()
    }

    pub fn scan(&self) -> ScanResult {
        scan(&self.project()).unwrap()
    }

    #[track_caller]
    pub fn id(&self, asset: &str) -> AssetId {
        self.project().id_of(&Reference::from_canonical(asset)).unwrap()
    }

    #[track_caller]
    pub fn resolve(&self, written: impl ToString) -> String {
        self.project().resolve(&written.to_string(), None).unwrap().to_string()
    }

    pub fn check(&self) -> Report {
        self.library().check().report
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.check(), Report::default());
    }
}
