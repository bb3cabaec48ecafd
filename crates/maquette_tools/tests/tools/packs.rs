//! Writing packs, and reading them whole or damaged.

use std::{collections::BTreeMap, fs, path::Path};

use maquette_core::{Code, Folder, Library, Memory, Project, Reference, Report, Source, pack::INDEX};
use maquette_tools::{
    PackOptions, load_asset, pack,
    ship::{AssetData, ExportOptions, Packed, Target, export},
};
use serde_json::Value;

use crate::{art, describe, site::Site};

fn write(site: &Site, options: &PackOptions) -> Result<Packed, Report> {
    pack(&site.library(), &site.0.path().join("out"), options)
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    Folder(folder.into())
        .walk("")
        .unwrap()
        .into_iter()
        .map(|path| (path.clone(), fs::read(folder.join(path)).unwrap()))
        .collect()
}

fn spawned(source: impl Source) -> Result<Value, Report> {
    let library = Library::open(Project::from_source(source)?)?;
    library.check().report.into_result(())?;
    let scene = library.load("main.scene.json")?.scene;
    Ok(scene.walk().map(|(row, _)| describe(&scene, row, &|row| scene.address(row))).collect())
}

#[test]
fn a_pack_has_the_same_scenes_under_the_same_references() {
    let site = Site::new();
    fs::write(site.0.path().join("maquette.toml"), "[realms]\nmods = 'more'").unwrap();
    site.put("../more/note.txt", "hello");
    site.assets().move_to("art/red.png", "art/rot.png").unwrap();
    site.assets().set_scale("models/robot.gltf", 2.0).unwrap();
    write(&site, &PackOptions::default()).unwrap();
    let out = site.0.path().join("out");
    assert_eq!(spawned(Memory::copy_of(&Folder(out.clone())).unwrap()), spawned(Folder(site.0.path().into())));
    let project = Project::open(&out).unwrap();
    assert_eq!(load_asset(&project, "//mods/note.txt").unwrap(), AssetData::Bytes(b"hello".into()));
    let by_id = site.id("models/robot.gltf#Clip/Jump").to_string();
    for asset in ["art/red.png", "models/robot.gltf", "models/robot.gltf#Texture/skin", &by_id] {
        assert_eq!(load_asset(&project, asset).unwrap(), load_asset(&site.project(), asset).unwrap());
    }
    let texture =
        ktx2::Reader::new(fs::read(out.join(format!("data/{}.ktx2", site.id("art/rot.png")))).unwrap()).unwrap();
    assert!(
        texture
            .levels()
            .map(|level| level.data.to_vec())
            .eq([32, 8, 2, 1].map(|pixels| [255, 0, 0, 255].repeat(pixels)))
    );
}

#[test]
fn packing_is_reproducible_and_incremental_and_spares_other_files() {
    let site = Site::new();
    let other = Site::new();
    let options = PackOptions::default();
    site.put("../out/data/mine.txt", "mine");
    assert_eq!([(); 2].map(|()| write(&site, &options).unwrap().written), [8, 0]);
    for site in [&site, &other] {
        site.put("art/blue.png", art::png(3, 1, [1; 4]));
        fs::remove_file(site.path("art/spare.png")).unwrap();
    }
    assert_eq!([&site, &other].map(|site| write(site, &options).unwrap().written), [1, 7]);
    other.put("../out/data/mine.txt", "mine");
    let whole = files_in(&other.0.path().join("out"));
    assert_eq!(files_in(&site.0.path().join("out")), whole);

    site.put("art/blue.png", art::png(5, 5, [2; 4]));
    site.put("art/red.png", "no image");
    assert!(write(&site, &options).unwrap_err().has(Code::InvalidAsset));
    assert_eq!(
        (files_in(&site.0.path().join("out")), fs::read_dir(site.0.path().join("out")).unwrap().count()),
        (whole, 2)
    );
    for folder in [site.0.path(), &site.path(""), &site.path("../assets/art"), other.0.path()] {
        assert!(pack(&site.library(), folder, &options).unwrap_err().has(Code::InvalidCall));
    }
}

#[test]
fn a_pack_can_keep_files_as_they_are_and_hold_only_what_is_reached() {
    let site = Site::new();
    site.put(
        "a.scene.json",
        r#"{ "maquette": 1, "components": { "Door": "b.scene.json" }, "depends": ["models/robot.gltf"] }"#,
    );
    site.put(
        "b.scene.json",
        r#"{ "maquette": 1, "components": { "Door": "a.scene.json", "Splits": "b.scene.json" } }"#,
    );
    let options = PackOptions {
        keeps_images: true,
        keeps_models: true,
        only: vec!["b.scene.json".into()],
        ..PackOptions::default()
    };
    write(&site, &options).unwrap();
    let project = Project::open(site.0.path().join("out")).unwrap();
    let assets = project.assets(&mut Report::default());
    assert!(assets.iter().map(Reference::as_str).eq([
        "a.scene.json",
        "b.scene.json",
        "models/robot.bin",
        "models/robot.gltf",
        "models/skin.png"
    ]));
    assert_eq!(project.startup_scene(None).unwrap(), "b.scene.json");
    for path in ["assets/models/robot.gltf", "assets/models/skin.png"] {
        assert_eq!(project.read(path), site.project().read(path));
    }
}

#[test]
fn a_pack_has_hidden_files_that_are_used_and_no_broken_texture() {
    let site = Site::new();
    site.put("a.scene.json", r#"{ "maquette": 1, "instance": ".made/b.scene.json" }"#);
    site.put(".made/b.scene.json", r#"{ "maquette": 1, "depends": ["./c.txt"] }"#);
    site.put(".made/c.txt", "c");
    write(&site, &PackOptions::default()).unwrap();
    assert!(load_asset(&Project::open(site.0.path().join("out")).unwrap(), ".made/c.txt").is_ok());
    site.put("models/skin.png", &art::png(9, 9, [1; 4])[..40]);
    let only = PackOptions { only: vec!["main.scene.json".into()], ..PackOptions::default() };
    assert!(write(&site, &only).unwrap_err().to_string().contains("in its image `skin`"));
}

#[test]
fn any_changed_byte_and_any_cut_is_refused_by_name() {
    let site = Site::new();
    write(&site, &PackOptions::default()).unwrap();
    let memory = Memory::copy_of(&Folder(site.0.path().join("out"))).unwrap();
    for (name, whole) in files_in(&site.0.path().join("out")) {
        let flipped = |at: usize| {
            whole.iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at) << (at % 8)).collect()
        };
        let step = if name == INDEX { 1 } else { 23 };
        for damaged in (0..whole.len()).step_by(step).map(flipped).chain([vec![], whole[..whole.len() - 1].to_vec()]) {
            memory.insert(&name, damaged);
            let report = spawned(memory.clone()).unwrap_err();
            assert!(report.has(Code::InvalidPack) && report.to_string().contains(&name), "{report}");
        }
        memory.insert(&name, whole);
    }
    assert!(spawned(memory).is_ok());
}

#[test]
fn an_export_is_zipped_with_its_own_files_alone() {
    let site = Site::new();
    let out = site.0.path().join("v1.0");
    let program = Some(site.path("models/robot.bin"));
    site.put("../v1.0/secret.txt", "mine");
    export(
        &site.library(),
        &out,
        &ExportOptions { target: Target::Native, program, zips: true, pack: PackOptions::default() },
    )
    .unwrap();
    let mut archive = zip::ZipArchive::new(fs::File::open(site.0.path().join("v1.0.zip")).unwrap()).unwrap();
    assert_eq!(archive.by_index(0).unwrap().unix_mode().unwrap() & 0o111, 0o111);
    archive.extract(site.0.path().join("copy")).unwrap();
    fs::remove_file(out.join("secret.txt")).unwrap();
    assert_eq!(files_in(&site.0.path().join("copy")), files_in(&out));
}
