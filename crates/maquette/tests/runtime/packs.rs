//! The same game on a folder and on its pack, with data assets and images.

use std::{fs, path::Path};

use bevy_app::App;
use bevy_asset::{Asset, AssetApp, AssetServer, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_image::{CompressedImageFormats, Image, ImageLoader};
use bevy_reflect::prelude::*;
use maquette::{Code, Memory, prelude::*};
use maquette_core::{Folder, Library, Project, Reference};
use maquette_tools::{PackOptions, pack};
use serde_json::json;

use crate::{
    art,
    assets::{Text, add_assets, update_until, write},
    support::{self, Run, app_with, carry_out, dump},
};

#[derive(Asset, Reflect, Default)]
#[reflect(Default)]
struct Paint {
    gloss: f32,
    #[dependency]
    map: Option<Handle<Image>>,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Painted(Handle<Paint>);

fn game(plugin: MaquettePlugin) -> App {
    let mut app = app_with(plugin);
    add_assets(&mut app).init_asset::<Image>().register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
    app.register_data_asset::<Paint>().register_type::<Painted>();
    app
}

fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let painted = |paint| json!({ "components": { "Painted": paint } });
    let inline = json!({ "gloss": 2, "map": "./art/red.png" });
    let main = json!({ "maquette": 1, "entities": {
        "a": painted(json!("art/gold.asset.json")), "b": painted(json!("art/gold.asset.json")),
        "c": painted(inline.clone()), "d": painted(inline),
        "e": { "components": { "Book": { "cover": "//mods/two.txt" } } },
    } });
    write(
        folder.path(),
        &[
            ("maquette.toml", "[realms]\nmods = 'extra'"),
            ("assets/main.scene.json", &main.to_string()),
            (
                "assets/art/gold.asset.json",
                r#"{ "maquette": 1, "type": "Paint", "value": { "gloss": 1, "map": "./red.png" } } // gold"#,
            ),
            ("assets/art/red.png.meta", "guid: 0123456789abcdef0123456789abcdef"),
            ("extra/two.txt", "two"),
        ],
    );
    fs::write(folder.path().join("assets/art/red.png"), art::png(4, 4, [255, 0, 0, 255])).unwrap();
    game(MaquettePlugin::in_folder(folder.path())).export_types(folder.path().join("game.types.json")).unwrap();
    maquette_tools::scan(&Project::open(folder.path()).unwrap()).unwrap();
    folder
}

fn packed(project: Project) -> Memory {
    let out = tempfile::tempdir().unwrap();
    pack(&Library::open(project).unwrap(), out.path(), &PackOptions::default()).unwrap();
    Memory::copy_of(&Folder(out.path().into())).unwrap()
}

fn enter(app: &mut App, request: Request) -> Entity {
    let finished = carry_out(app, request);
    assert_eq!(finished.report, Report::default());
    finished.root.unwrap()
}

fn paint_of<'a>(world: &'a World, root: Entity, address: &str) -> (&'a Handle<Paint>, &'a Paint) {
    let handle = &world.get::<Painted>(world.find(root, address).unwrap()).unwrap().0;
    (handle, world.resource::<Assets<Paint>>().get(handle).unwrap())
}

pub fn move_asset(folder: &Path, from: &str, to: &str) {
    maquette_tools::Assets::open(&Project::open(folder).unwrap()).unwrap().move_to(from, to).unwrap();
}

#[test]
fn assets_load_alike_from_a_folder_and_from_a_pack() {
    let folder = project();
    move_asset(folder.path(), "//mods/two.txt", "//mods/2.txt");
    let project = Project::open(folder.path()).unwrap();
    let id = project.id_of(&Reference::from_canonical("art/red.png")).unwrap().to_string();
    let dumps = [(MaquettePlugin::in_folder(folder.path()), 1), (MaquettePlugin::from_source(packed(project)), 3)].map(
        |(plugin, levels)| {
            let mut app = game(plugin);
            let server = app.world().resource::<AssetServer>().clone();
            let early = server.load::<Paint>("art/gold.asset.json");
            let text = server.load::<Text>("mods://two.txt");
            let by_id = server.load::<Image>(&id);
            update_until(&mut app, |_| {
                server.is_loaded_with_dependencies(&early) && server.is_loaded(&text) && server.is_loaded(&by_id)
            });
            let root = enter(&mut app, Request::level("main.scene.json"));
            let [a, b, c, d] = ["a", "b", "c", "d"].map(|address| paint_of(app.world(), root, address));
            assert_eq!((a.0, b.0, c.0, a.1.gloss, c.1.gloss, &c.1.map), (&early, &early, d.0, 1.0, 2.0, &a.1.map));
            let map = a.1.map.clone().unwrap();
            assert_eq!(app.world_mut().load_reference::<Image>(&id).unwrap(), map);
            let image = app.world().resource::<Assets<Image>>().get(&map).unwrap();
            assert_eq!(
                (image.texture_descriptor.mip_level_count, &image.data.as_ref().unwrap()[..4]),
                (levels, &[255, 0, 0, 255][..])
            );
            dump(app.world(), root)
        },
    );
    assert_eq!(dumps[0], dumps[1]);
    assert_eq!(dumps[0]["entities"][3]["components"]["Painted"], json!({ "gloss": 2, "map": "art/red.png" }));
}

#[test]
fn a_save_names_content_by_id_and_moves_between_a_folder_and_its_pack() {
    let folder = project();
    let mut app = game(MaquettePlugin::in_folder(folder.path()));
    let root = enter(&mut app, Request::level("main.scene.json"));
    let world = app.world_mut();
    for (from, to) in [("a", "c"), ("d", "b")] {
        let paint = Painted(paint_of(world, root, from).0.clone());
        world.entity_mut(world.find(root, to).unwrap()).insert(paint);
    }
    let mut save = world.save_game().unwrap();
    assert!(String::from_utf8_lossy(&save.bytes).contains("|main.scene.json"));
    move_asset(folder.path(), "main.scene.json", "old.scene.json");
    write(folder.path(), &[("assets/main.scene.json", r#"{ "maquette": 1 }"#)]);
    for plugin in [
        MaquettePlugin::from_source(packed(Project::open(folder.path()).unwrap())),
        MaquettePlugin::in_folder(folder.path()),
    ] {
        let mut app = game(plugin);
        let root = enter(&mut app, Request::game(save));
        assert_eq!(["b", "c"].map(|address| paint_of(app.world(), root, address).1.gloss), [2.0, 1.0]);
        save = app.world_mut().save_game().unwrap();
    }
}

#[test]
fn changed_data_assets_and_images_are_loaded_again() {
    let folder = project();
    let mut app = game(MaquettePlugin::in_folder(folder.path()));
    let root = enter(&mut app, Request::level("main.scene.json"));
    write(
        folder.path(),
        &[("assets/art/gold.asset.json", r#"{ "maquette": 1, "type": "Paint", "value": { "gloss": 7 } }"#)],
    );
    fs::write(folder.path().join("assets/art/red.png"), art::png(9, 9, [0; 4])).unwrap();
    assert_eq!(app.world_mut().reload_changed().unwrap().files.len(), 2);
    update_until(&mut app, |world| {
        let image = world.resource::<Assets<Image>>().get(paint_of(world, root, "c").1.map.as_ref().unwrap()).unwrap();
        paint_of(world, root, "a").1.gloss == 7.0 && image.width() == 9
    });
    assert!(app.world_mut().reload_changed().is_none());
}

#[test]
fn a_changed_model_updates_its_instances() {
    let main = json!({ "instance": "robot.gltf", "entities": { "torch": { "parent": "Arm" } } });
    let files = support::project(json!({ "main": main })).with("robot.bin", art::robot_buffer()).with("skin.png", []);
    let mut app = app_with(MaquettePlugin::from_source(files.clone().with("robot.gltf", art::robot(false))));
    let root = support::spawn(&mut app, "main");
    let arm = app.world().find(root, "Arm").unwrap();
    files.insert("robot.gltf", String::from_utf8(art::robot(true)).unwrap().replace("[0,1,0]", "[0,5,0]"));
    assert!(app.world_mut().reload_changed().unwrap().report.is_success());
    assert_eq!(app.world().get::<bevy_transform::prelude::Transform>(arm).unwrap().translation.y, 5.0);
    assert_eq!(app.world().get::<ChildOf>(app.world().find(root, "torch").unwrap()).unwrap().parent(), arm);
}

#[test]
fn a_pack_follows_reordered_types_and_is_refused_when_it_no_longer_fits() {
    #[derive(Reflect, Default)]
    #[reflect(Default)]
    enum Mood {
        #[default]
        Bored,
        Calm,
        Angry,
    }
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Mind {
        mood: Mood,
        wit: f32,
    }
    let run = |former: serde_json::Value, value: serde_json::Value| {
        let files = json!({ "types": { "components": { "Mind": { "struct": former } } }, "main": { "components": { "Mind": value } } });
        let mut app =
            app_with(MaquettePlugin::from_source(packed(Project::from_source(support::project(files)).unwrap())));
        Run::of(app.register_type::<Mind>())
    };
    let mood = json!({ "enum": { "Calm": null, "Angry": null, "Sad": null } });
    let value = json!({ "mood": "Angry", "wit": 3 });
    assert_eq!(run(json!({ "wit": "u8", "mood": mood }), value.clone()).component(".", "Mind"), value);
    let stale = run(json!({ "mood": mood }), json!({ "mood": "Sad" })).report;
    assert!(stale.has(Code::StalePack) && stale.to_string().contains("`Mind`"), "{stale}");
}

#[test]
fn a_camera_that_was_packed_before_viewports_had_a_depth_opens() {
    let mut former: serde_json::Value =
        serde_json::from_str(include_str!("../../../maquette_core/src/schema/view.types.json")).unwrap();
    for part in ["/types/Viewport/type/struct", "/types/Viewport/default"] {
        former.pointer_mut(part).unwrap().as_object_mut().unwrap().shift_remove("depth").unwrap();
    }
    let former = Library::open(Project::from_source(support::project(json!({ "types": former }))).unwrap()).unwrap();
    let camera = json!({ "viewport": { "physical_size": [4, 3] }, "order": 2 });
    let project = Project::from_source(support::project(json!({ "main": { "components": { "Camera": camera } } })));
    let out = tempfile::tempdir().unwrap();
    pack(&Library::new(project.unwrap(), former.schema().clone()), out.path(), &PackOptions::default()).unwrap();

    let library = Library::open(Project::open(out.path()).unwrap()).unwrap();
    let scene = library.load("main.scene.json").unwrap().scene;
    let value = scene.values(0).next().unwrap();
    let ty = library.schema()[value.definition()].ty;
    assert_eq!(maquette_core::value::to_json(library.schema(), ty, value.written(), &mut |_| None), camera);
}
