//! Real pixels. The camera looks along -Z at a square of 8 by 8 units, 8 pixels each.

use std::{sync::Mutex, time::Duration};

use bevy::{prelude::*, render::render_resource::TextureFormat};
use image::RgbImage;
use maquette::{Memory, prelude::*};
use maquette_view::{Attachment, Offscreen};
use serde_json::{Value, json};

use crate::{art, project, put_main};

const BLACK: [u8; 3] = [0, 0, 0];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn with_camera(mut entities: Value) -> Value {
    let orthographic = json!({ "near": 0, "far": 99, "viewport_origin": [0.5, 0.5], "scale": 1, "area": {}, "scaling_mode": { "FixedVertical": { "viewport_height": 8 } } });
    entities["camera"] = json!({ "components": {
        "Camera3d": {}, "Projection": { "Orthographic": orthographic }, "Transform": { "translation": [0, 0, 9] },
        "Tonemapping": "None", "Environment": { "sky": "#000000" },
    } });
    entities
}

fn view(files: &Memory) -> Offscreen {
    // Drivers do not take to being opened by two threads at once.
    static OPENING: Mutex<()> = Mutex::new(());
    let _alone = OPENING.lock();
    let mut view =
        Offscreen::new(MaquettePlugin::from_source(files.clone()).with_hot_reload(true), uvec2(64, 64), |_| {});
    view.carry_out(Request::level("main.scene.json")).unwrap();
    view
}

/// The colour at a point of the world, with each channel on or off.
fn at(picture: &RgbImage, x: f32, y: f32) -> [u8; 3] {
    let size = UVec2::from(picture.dimensions()).as_vec2();
    let unit = picture.height() as f32 / 8.0;
    picture[((size.x / 2.0 + x * unit) as u32, (size.y / 2.0 - y * unit) as u32)]
        .0
        .map(|channel| if channel > 127 { 255 } else { 0 })
}

fn unlit(colour: &str) -> Value {
    json!({ "base_color": colour, "unlit": true })
}

fn boxes(colour: &str) -> Memory {
    let prefab = json!({ "maquette": 1, "entities": { "box": { "components": { "Shape": { "Box": [2, 2, 2] }, "Material": unlit(colour) } } } });
    let placed =
        |x, y| json!({ "instance": "box.scene.json", "components": { "Transform": { "translation": [x, y, 0] } } });
    let mut entities = json!({ "left": placed(-2, 2), "right": placed(2, -2) });
    entities["right"]["overrides"] = json!({ "box": { "patch": { "Material": unlit("#00ff00") } } });
    project(with_camera(entities)).with("box.scene.json", prefab.to_string())
}

#[test]
#[ignore = "needs a graphics driver"]
fn instances_are_drawn_in_place_with_their_overrides_and_follow_a_hot_reload() {
    let files = boxes("#ff0000");
    let mut view = view(&files);
    let corners = |view: &mut Offscreen| {
        let picture = view.picture().unwrap();
        [(-2.0, 2.0), (2.0, -2.0), (2.0, 2.0), (-0.8, 2.0)].map(|(x, y)| at(&picture, x, y))
    };
    assert_eq!(corners(&mut view), [RED, GREEN, BLACK, BLACK]);
    files.insert("box.scene.json", maquette::Source::read(&boxes("#0000ff"), "box.scene.json").unwrap().to_vec());
    assert!((0..200).any(|_| corners(&mut view) == [BLUE, GREEN, BLACK, BLACK]));
}

#[test]
#[ignore = "needs a graphics driver"]
fn a_camera_keeps_its_aspect_through_resizing_detaching_and_attaching() {
    let mut view = view(&boxes("#ff0000"));
    let red_square = |picture: &RgbImage| {
        let red = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 127).map(|(x, y, _)| uvec2(x, y));
        red.fold(URect::EMPTY, |all, pixel| all.union_point(pixel)).size() + 1
    };
    assert_eq!(red_square(&view.picture().unwrap()), uvec2(16, 16));
    view.resize(uvec2(256, 32));
    assert_eq!(red_square(&view.picture().unwrap()), uvec2(8, 8));
    assert_eq!(view.app.world().resource::<SceneTree>().size, vec2(256.0, 32.0));

    let world = view.app.world_mut();
    let own = world.resource::<Attachment>().clone();
    let other = Image::new_target_texture(10, 90, TextureFormat::Rgba8UnormSrgb, None);
    let other = Attachment::Image(world.resource_mut::<Assets<Image>>().add(other));
    for (attachment, size) in [(Attachment::Detached, UVec2::ONE), (other, uvec2(10, 90))] {
        view.app.insert_resource(attachment);
        view.advance(Duration::from_millis(200));
        let world = view.app.world_mut();
        assert_eq!(world.query::<&Camera>().single(world).unwrap().physical_target_size(), Some(size));
    }
    view.app.insert_resource(own);
    assert_eq!(red_square(&view.picture().unwrap()), uvec2(8, 8));
}

/// A blue bar from the origin to y = 3. Its upper end hangs on a joint that a clip moves to x = 3 in a second.
fn skinned_bar() -> [Vec<u8>; 2] {
    let positions = [-0.5, 0.0, 0.0, 0.5, 0.0, 0.0, -0.5, 3.0, 0.0, 0.5, 3.0, 0.0];
    let weights = [1.0, 0.0, 0.0, 0.0].repeat(4);
    let times = [0.0, 1.0];
    let places = [0.0, 0.0, 0.0, 3.0, 0.0, 0.0f32];
    let floats = [&positions[..], &weights, &times, &places].concat().into_iter().flat_map(f32::to_le_bytes);
    let buffer: Vec<u8> = floats.chain([0, 0, 1, 1].into_iter().flat_map(|joint| [joint, 0, 0, 0])).collect();
    let accessor = |offset, kind, count, shape| json!({ "bufferView": 0, "byteOffset": offset, "componentType": kind, "count": count, "type": shape });
    let mut accessors = [(0, 4, "VEC3"), (48, 4, "VEC4"), (112, 2, "SCALAR"), (120, 2, "VEC3")]
        .map(|it| accessor(it.0, 5126, it.1, it.2))
        .to_vec();
    accessors.push(accessor(144, 5121, 4, "VEC4"));
    accessors[0]["min"] = json!([-0.5, 0, 0]);
    accessors[0]["max"] = json!([0.5, 3, 0]);
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "name": "Bar", "mesh": 0, "skin": 0 }, { "name": "Foot", "children": [2] }, { "name": "Tip" }],
        "skins": [{ "joints": [1, 2] }],
        "meshes": [{ "primitives": [{ "mode": 5, "attributes": { "POSITION": 0, "NORMAL": 0, "WEIGHTS_0": 1, "JOINTS_0": 4 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 1, 1] }, "extensions": { "KHR_materials_unlit": {} } }],
        "animations": [{ "name": "Lean", "samplers": [{ "input": 2, "output": 3 }], "channels": [{ "sampler": 0, "target": { "node": 2, "path": "translation" } }] }],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": 160 }],
        "buffers": [{ "uri": "bar.bin", "byteLength": 160 }],
    });
    [model.to_string().into(), buffer]
}

#[test]
#[ignore = "needs a graphics driver"]
fn a_skinned_clip_is_drawn_at_two_times() {
    let [model, buffer] = skinned_bar();
    let bar =
        json!({ "instance": "bar.gltf", "components": { "Clip": { "play": "bar.gltf#Clip/Lean", "repeat": false } } });
    let mut view = view(&project(with_camera(json!({ "bar": bar }))).with("bar.gltf", model).with("bar.bin", buffer));
    let probes = |picture: RgbImage| [(0.0, 0.2), (0.0, 2.7), (2.0, 2.7)].map(|(x, y)| at(&picture, x, y));
    assert_eq!(probes(view.picture().unwrap()), [BLUE, BLUE, BLACK]);
    view.advance(Duration::from_millis(750));
    assert_eq!(probes(view.picture().unwrap()), [BLUE, BLACK, BLUE]);
}

#[test]
#[ignore = "needs a graphics driver"]
fn sprites_and_ui_are_drawn_and_a_changed_image_shows() {
    let files = project(json!({}));
    let corner = json!({ "position_type": "Absolute", "right": { "Px": 0 }, "width": { "Percent": 25 }, "height": { "Px": 16 } });
    put_main(
        &files,
        json!({
            "camera": { "components": { "Camera2d": {}, "Environment": { "sky": "#000000" } } },
            "hero": { "components": { "Sprite": { "image": "skin.png", "custom_size": [16, 16] }, "Transform": { "translation": [-16, -16, 0] } } },
            "badge": { "parent": "hero", "components": { "Node": corner, "BackgroundColor": "#ff0000" } },
        }),
    );
    let mut view = view(&files);
    let mut probes = || {
        view.picture().map(|picture| [(-2.0, -2.0), (3.0, 3.0), (0.0, 0.0)].map(|(x, y)| at(&picture, x, y))).unwrap()
    };
    assert_eq!(probes(), [GREEN, RED, BLACK]);
    files.insert("skin.png", art::png(2, 2, [0, 0, 255, 255]));
    assert!((0..200).any(|_| probes() == [BLUE, RED, BLACK]));
}

#[test]
#[ignore = "needs a graphics driver"]
fn a_draw_order_outranks_z() {
    let sprite = |colour: &str, x: i32, z: i32, order: i32| {
        json!({ "components": {
            "Sprite": { "color": colour, "custom_size": [24, 24] },
            "Transform": { "translation": [x, 0, z] }, "DrawOrder": { "order": order },
        } })
    };
    let files = project(json!({
        "camera": { "components": { "Camera2d": {} } },
        "near": sprite("#ff0000", -16, 5, 0), "far_but_later": sprite("#00ff00", -16, 0, 1),
        "also_near": sprite("#0000ff", 16, 5, 3), "far": sprite("#ff0000", 16, 0, 3),
    }));
    let picture = view(&files).picture().unwrap();
    assert_eq!([at(&picture, -2.0, 0.0), at(&picture, 2.0, 0.0)], [GREEN, BLUE]);
}
