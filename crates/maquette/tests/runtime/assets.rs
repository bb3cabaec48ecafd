//! `Handle<T>` fields.

use std::{fs, path::Path};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{Asset, AssetApp, AssetLoader, AssetPlugin, Assets, Handle, LoadContext, io::Reader};
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::prelude::*;
use serde_json::json;

use crate::support::{Run, app_with, spawn};

#[derive(Asset, TypePath)]
pub struct Text(pub String);

#[derive(TypePath)]
pub struct TextLoader;

impl AssetLoader for TextLoader {
    type Asset = Text;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> Result<Text, Self::Error> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        String::from_utf8(bytes).map(Text).map_err(std::io::Error::other)
    }

    fn extensions(&self) -> &[&str] {
        &["txt"]
    }
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Book {
    pub cover: Handle<Text>,
    pub pages: Vec<Option<Handle<Text>>>,
}

pub fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, content) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
}

fn library() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let book =
        json!({ "maquette": 1, "components": { "Book": { "pages": ["./one #1.txt", null, "//mods/two.txt"] } } });
    write(
        folder.path(),
        &[
            ("maquette.toml", "assets = 'content'\n[realms]\nmods = 'extra'"),
            ("content/books/book.scene.json", &book.to_string()),
            ("content/main.scene.json", r#"{ "maquette": 1, "instance": "books/book.scene.json" }"#),
            ("content/books/one #1.txt", "one"),
            ("extra/two.txt", "two"),
        ],
    );
    folder
}

pub fn add_assets(app: &mut App) -> &mut App {
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .init_asset::<Text>()
        .register_asset_loader(TextLoader)
        .register_type::<Book>()
}

/// Runs frames until `is_done`.
pub fn update_until(app: &mut App, mut is_done: impl FnMut(&mut World) -> bool) {
    for _ in 0..20_000 {
        if is_done(app.world_mut()) {
            return;
        }
        app.update();
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("it never happened");
}

#[test]
fn handles_load_from_the_asset_root_and_from_realms() {
    let folder = library();
    let mut app = app_with(MaquettePlugin::in_folder(folder.path()));
    let book = Run::of(add_assets(&mut app)).component(".", "Book");
    assert_eq!(book, json!({ "cover": "", "pages": ["books/one #1.txt", null, "//mods/two.txt"] }));
    let root = spawn(&mut app, "main");
    update_until(&mut app, |world| {
        let pages = world.get::<Book>(root).unwrap().pages.iter().flatten();
        pages.filter_map(|page| world.resource::<Assets<Text>>().get(page)).map(|text| &*text.0).eq(["one", "two"])
    });
}

#[test]
fn an_asset_server_that_reads_elsewhere_is_reported() {
    let folder = library();
    let mut app = App::new();
    add_assets(&mut app).add_plugins(MaquettePlugin::in_folder(folder.path()));
    assert!(Run::of(&mut app).report.diagnostics()[0].hint.as_ref().unwrap().contains("before `DefaultPlugins`"));
}

#[test]
fn a_scene_that_a_data_asset_asks_for_is_prepared_with_its_owner() {
    #[derive(Asset, Reflect, Default)]
    #[reflect(Default)]
    struct Item {
        #[reflect(@Usage::Prepare)]
        prefab: SceneRef,
    }
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Holds(Handle<Item>);
    let item = json!({ "prefab": "sword.scene.json" });
    for held in [json!("sword.asset.json"), item.clone()] {
        let files = crate::support::project(json!({ "sword": {}, "chest": { "components": { "Holds": held } } }));
        let files = files.with("sword.asset.json", json!({ "maquette": 2, "type": "Item", "value": item }).to_string());
        let mut app = app_with(MaquettePlugin::from_source(files));
        app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()));
        app.register_data_asset::<Item>().register_type::<Holds>();
        assert_eq!(crate::support::carry_out(&mut app, Request::spawn("chest.scene.json")).report, Report::default());
        app.world_mut().instantiate("sword.scene.json").unwrap();
    }
}
