//! Puts a model and the files that it refers to into one `.glb`.

use base64::Engine;
use gltf::{Glb, binary::Header};
use serde_json::{Value, json};

use super::{Model, invalid, open};
use crate::{Diagnostic, Project, Reference, Report};

/// The file that a URI in a model names. `None` for one that holds its data itself.
pub(super) fn file_at(project: &Project, model: &Reference, uri: &str) -> Option<Result<Reference, Box<Diagnostic>>> {
    relative_reference(uri).map(|written| project.resolve(&written, Some(model)))
}

pub(super) fn relative_reference(uri: &str) -> Option<String> {
    (!uri.starts_with("data:")).then(|| format!("./{}", percent_encoding::percent_decode_str(uri).decode_utf8_lossy()))
}

impl Model {
    /// The model as a `.glb` that needs no other file. What Maquette does not know in it stays as it is.
    pub fn self_contained(&self, project: &Project) -> Result<Vec<u8>, Report> {
        let path = project.path_of(&self.reference)?;
        let invalid = |problem: &str| invalid(project, &self.reference, problem);
        let (mut json, mut chunk) = open(&project.read(&path)?).map_err(|problem| invalid(&problem))?;
        let fetch = |uri: &str| match file_at(project, &self.reference, uri) {
            Some(file) => {
                let file = file.and_then(|file| project.path_of(&file)).map_err(|missing| missing.in_file(&path))?;
                project.read(&file).map(|bytes| bytes.to_vec())
            }
            None => {
                let data =
                    uri.split_once(";base64,").and_then(|(_, data)| base64::prelude::BASE64_STANDARD.decode(data).ok());
                data.ok_or_else(|| invalid("a data URI in it is damaged"))
            }
        };
        let mut all = Vec::new();
        let mut append = |bytes: &[u8]| {
            all.resize(all.len().next_multiple_of(4), 0);
            all.extend_from_slice(bytes);
            (all.len() - bytes.len()) as u64
        };
        let mut buffers = Vec::new();
        for buffer in super::items(&json["buffers"]) {
            let bytes = buffer["uri"].as_str().map_or_else(|| Ok(chunk.take().unwrap_or_default()), fetch)?;
            buffers.push((append(&bytes), bytes.len() as u64));
        }
        let mut views: Vec<Value> = super::items(&json["bufferViews"]).cloned().collect();
        for view in &mut views {
            let [buffer, offset, len] =
                ["buffer", "byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap_or_default());
            let buffer = buffers.get(buffer as usize).filter(|(_, size)| offset.saturating_add(len) <= *size);
            let (start, _) = buffer.ok_or_else(|| invalid("one of its buffers is shorter than it says"))?;
            view["buffer"] = 0.into();
            view["byteOffset"] = (start + offset).into();
        }
        for image in json.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten() {
            // The image is about to lose its URI, so the name that its part took from that is written down.
            image["name"] = super::names::image_stem(image).into();
            let Some(Value::String(uri)) = image.as_object_mut().and_then(|image| image.shift_remove("uri")) else {
                continue;
            };
            let bytes = fetch(&uri)?;
            let kinds = [(&b"\xff\xd8"[..], "jpeg"), (b"RIFF", "webp"), (b"\xabKTX", "ktx2"), (b"DDS ", "vnd-ms.dds")];
            let kind = kinds.iter().find(|(start, _)| bytes.starts_with(start)).map_or("png", |(_, kind)| kind);
            image["mimeType"] = format!("image/{kind}").into();
            image["bufferView"] = views.len().into();
            views.push(json!({ "buffer": 0, "byteOffset": append(&bytes), "byteLength": bytes.len() }));
        }
        if !views.is_empty() {
            json["bufferViews"] = views.into();
            json["buffers"] = json!([{ "byteLength": all.len() }]);
        }
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        let glb =
            Glb { header, json: json.to_string().into_bytes().into(), bin: (!all.is_empty()).then(|| all.into()) };
        glb.to_vec().map_err(|error| invalid(&error.to_string()))
    }
}
