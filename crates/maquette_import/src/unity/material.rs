//! Materials, which become Bevy's `StandardMaterial`.

use std::collections::HashMap;

use glam::{Vec2, Vec4};
use maquette_core::{document, limits};
use serde_json::{Value, json};

use super::{
    field::{Field, Guid},
    imports::Imports,
    index::Kind,
};
use crate::{
    draft::{float, floats},
    tally::{Fate, Tally},
};

const URP_LIT: [Guid; 2] = [Guid(0x933532a4fcc9baf4fa0491de14d08ed7), Guid(0x8d2bb70cbf9db8d4da26e15b26e74248)];
const URP_UNLIT: Guid = Guid(0x650dd9526735d5b46b79224bc6e94025);

/// A colour as JSON: in hex digits, unless a channel lies outside of 0 to 1.
pub(super) fn colour(channels: Vec4) -> Value {
    let [red, green, blue, alpha] = channels.to_array().map(float);
    if channels.clamp(Vec4::ZERO, Vec4::ONE) != channels {
        return json!({ "Srgba": { "red": red, "green": green, "blue": blue, "alpha": alpha } });
    }
    let hex = format!("#{:08x}", u32::from_be_bytes(channels.to_array().map(|it| (it * 255.0).round() as u8)));
    hex.strip_suffix("ff").unwrap_or(&hex).into()
}

pub(super) fn file(value: Value) -> String {
    document::pretty(&json!({ "maquette": limits::FORMAT_VERSION, "type": "StandardMaterial", "value": value }))
}

/// An entry of a material's table, in any of the three ways that Unity has written them.
fn property(entry: &Field) -> Option<(&str, &Field)> {
    let pair = entry["data"].or(entry);
    match pair["first"]["name"].text() {
        "" => entry.members().first().map(|(name, value)| (&**name, value)),
        name => Some((name, &pair["second"])),
    }
}

/// Converts a material. `layers` are the material itself and, for a variant, those that it derives from.
pub(super) fn convert(layers: &[&Field], imports: &Imports, tally: &mut Tally) -> Value {
    let tables = layers.iter().rev().flat_map(|layer| layer["m_SavedProperties"].members()).map(|table| &table.1);
    let entries =
        tables.flat_map(|table| if let Field::Map(_) = table { std::slice::from_ref(table) } else { table.items() });
    let properties: HashMap<&str, &Field> = entries.filter_map(property).collect();
    let shader = layers.iter().find_map(|layer| layer["m_Shader"].asset());
    let built_in = shader.filter(|(guid, _)| guid.is_built_in()).map(|it| it.1);
    // A material keeps the properties of its former shaders, so the built-in ones must not see URP's.
    let named = |urp: &[&str], standard: &str| {
        let urp = if built_in.is_none() { urp } else { &[] };
        let names = urp.iter().chain([&standard]);
        names.filter_map(|name| properties.get(name).copied()).next().unwrap_or(&Field::Null)
    };
    let get = |name: &str| named(&[], name);
    let image = |slot: &Field| imports.reference(&slot["m_Texture"], Kind::Image);
    let keywords = [&layers[0]["m_ShaderKeywords"]].into_iter().chain(layers[0]["m_ValidKeywords"].items());
    let keywords: Vec<&str> = keywords.flat_map(|it| it.text().split(' ')).collect();

    let mut out = json!({ "base_color": colour(named(&["_BaseColor"], "_Color").colour()) });
    let base =
        [named(&["_BaseMap", "_BaseColorMap"], "_MainTex"), get("_MainTex")].into_iter().find(|it| image(it).is_some());
    let is_emissive = keywords.contains(&"_EMISSION");
    let slots = [
        ("base_color_texture", base),
        ("normal_map_texture", Some(get("_BumpMap"))),
        ("occlusion_texture", Some(get("_OcclusionMap"))),
        ("emissive_texture", is_emissive.then(|| get("_EmissionMap"))),
    ];
    for (field, slot) in slots {
        if let Some(image) = slot.and_then(image) {
            out[field] = image.into();
        }
    }
    let tiling = base.map(|base| (base["m_Scale"].vec2_or(Vec2::ONE), base["m_Offset"].vec2_or(Vec2::ZERO)));
    if let Some((scale, offset)) = tiling.filter(|tiling| *tiling != (Vec2::ONE, Vec2::ZERO)) {
        // Unity counts V from the bottom, and Bevy from the top.
        out["uv_transform"] = floats([scale.x, 0.0, 0.0, scale.y, offset.x, 1.0 - scale.y - offset.y]);
    }
    out["metallic"] = float(get("_Metallic").number_or(0.0));
    out["perceptual_roughness"] = float(1.0 - named(&["_Smoothness"], "_Glossiness").number_or(0.0));
    if is_emissive {
        let [red, green, blue, _] = get("_EmissionColor").colour().to_array().map(float);
        out["emissive"] = json!({ "red": red, "green": green, "blue": blue, "alpha": 1 });
    }
    let is_urp = built_in.is_none() && properties.contains_key("_Surface");
    let is_on = |name: &str| get(name).number_or(0.0) != 0.0;
    let mode = match built_in {
        _ if is_urp && is_on("_Surface") => 2,
        _ if is_urp => i32::from(is_on("_AlphaClip")),
        Some(10751) => 1,
        Some(10750 | 10753 | 10770) => 2,
        _ => get("_Mode").number_or(0.0) as i32,
    };
    match mode {
        1 => out["alpha_mode"] = json!({ "Mask": float(get("_Cutoff").number_or(0.5)) }),
        2.. if is_urp && get("_Blend").number() == Some(2.0) => out["alpha_mode"] = "Add".into(),
        2.. => out["alpha_mode"] = "Blend".into(),
        _ => {}
    }
    let is_unlit = matches!(built_in, Some(10750..=10755 | 10770)) || shader.is_some_and(|it| it.0 == URP_UNLIT);
    if is_unlit {
        out["unlit"] = true.into();
    }
    let is_known = is_unlit || matches!(built_in, Some(45 | 46)) || shader.is_some_and(|it| URP_LIT.contains(&it.0));
    tally.add(
        Fate::Converted,
        "Material",
        if is_known { "" } else { "its shader is not; it has the usual properties" },
    );
    if image(get("_MetallicGlossMap")).is_some() {
        tally.add(Fate::LeftOut, "metallic maps", "Bevy's have other channels; the images are in the project");
    }
    out
}
