//! Small models and images, made here.

use std::io::Cursor;

use serde_json::{Value, json};

pub fn png(width: u32, height: u32, colour: [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(width, height, image::Rgba(colour))
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

/// The content of `robot.bin`: a triangle, two times, and two translations.
pub fn robot_buffer() -> Vec<u8> {
    let numbers = [0.0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0];
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// A body with an arm and two wheels of one name, two clips and two materials. It needs `robot.bin` and `skin.png`
/// beside it. With `is_reversed` it is the same model, with its nodes, clips and materials in the other order.
pub fn robot(is_reversed: bool) -> Vec<u8> {
    let at = |index: usize, len: usize| if is_reversed { len - 1 - index } else { index };
    let ordered = |mut items: Vec<Value>| {
        if is_reversed {
            items.reverse();
        }
        items
    };
    let clip = |name: &str, node| {
        let channel = json!({ "sampler": 0, "target": { "node": at(node, 4), "path": "translation" } });
        json!({ "name": name, "samplers": [{ "input": 1, "output": 2 }], "channels": [channel] })
    };
    let accessor = |offset, count, shape| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": shape });
    let mut accessors = [accessor(0, 3, "VEC3"), accessor(36, 2, "SCALAR"), accessor(44, 2, "VEC3")];
    accessors[0]["min"] = json!([0, 0, 0]);
    accessors[0]["max"] = json!([1, 1, 0]);
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [at(0, 4)] }],
        "nodes": ordered(vec![
            json!({ "name": "Body", "mesh": 0, "children": [at(1, 4), at(2, 4), at(3, 4)] }),
            json!({ "name": "Arm", "translation": [0, 1, 0] }),
            json!({ "name": "Wheel", "translation": [-1, 0, 0] }),
            json!({ "name": "Wheel", "translation": [1, 0, 0] }),
        ]),
        "meshes": [{ "name": "Hull", "primitives": [{ "attributes": { "POSITION": 0 }, "material": at(0, 2) }] }],
        "animations": ordered(vec![clip("Wave", 1), clip("Jump", 0)]),
        "materials": ordered(vec![
            json!({ "name": "Paint", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }),
            json!({ "name": "Rubber" }),
        ]),
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "skin.png" }],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": 68 }],
        "buffers": [{ "uri": "robot.bin", "byteLength": 68 }],
    });
    model.to_string().into()
}
