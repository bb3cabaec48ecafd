//! Cameras, lights and the environment.

use std::f32::consts::PI;

use glam::{Vec4, vec4};
use serde_json::json;

use super::{Component, Converter, Field, Outcome, is_enabled};
use crate::{
    draft::{float, floats},
    unity::{material::colour, scripts::URP_LIGHT},
};

/// The luminance that Bevy's default exposure shows as white, which is what Unity calls 1.
const WHITE: f32 = 998.0;
/// How Unity's default sky looks, and the light that it gives.
const SKY: Vec4 = vec4(0.58, 0.72, 0.88, 1.0);
const SKY_LIGHT: Vec4 = vec4(0.46, 0.51, 0.59, 1.0);

impl Converter<'_> {
    pub(super) fn camera(&mut self, camera: &Component) -> Outcome {
        let fields = &*camera.fields;
        let is_flat = self.context.is_flat;
        if fields["m_TargetTexture"] != Field::Null {
            return Err("it draws to a texture");
        }
        let near = fields["near clip plane"].number_or(0.3);
        let far = float(fields["far clip plane"].number_or(1000.0));
        let projection = if fields["orthographic"].flag_or(false) {
            let height = float(2.0 * fields["orthographic size"].number_or(5.0));
            json!({ "Orthographic": { "near": float(near), "far": far, "viewport_origin": [0.5, 0.5], "scale": 1,
                "scaling_mode": { "FixedVertical": { "viewport_height": height } }, "area": {} } })
        } else {
            let fov = float(fields["field of view"].number_or(60.0).to_radians());
            json!({ "Perspective": { "fov": fov, "near": float(near), "far": far, "near_clip_plane": floats([0.0, 0.0, -1.0, -near]) } })
        };
        let clear = match fields["m_ClearFlags"].integer() {
            Some(3 | 4) => "None".into(),
            Some(1) if !is_flat => "Default".into(),
            _ => json!({ "Custom": colour(fields["m_BackGroundColor"].colour().with_w(1.0)) }),
        };
        let order = fields["m_Depth"].number_or(0.0).round() as i32;
        self.main()
            .set(if is_flat { "Camera2d" } else { "Camera3d" }, json!({}))
            .set("Camera", json!({ "order": order, "is_active": is_enabled(camera), "clear_color": clear }))
            .set("Projection", projection)
            .set("Tonemapping", "None");
        Ok(())
    }

    pub(super) fn light(&mut self, light: &Component) -> Outcome {
        let fields = &*light.fields;
        let lux = fields["m_Intensity"].number_or(1.0) * PI * WHITE;
        let range = fields["m_Range"].number_or(10.0);
        let is_urp = self.components.iter().any(|it| it.fields["m_Script"].asset().is_some_and(|it| it.0 == URP_LIGHT));
        // The built-in pipeline's light fades with its range. This matches it at a third of that.
        let lumens = 4.0 * PI * lux * if is_urp { 1.0 } else { 0.03 * range * range };
        let mut value = json!({ "color": colour(fields["m_Color"].colour().with_w(1.0)) });
        let name = match fields["m_Type"].integer() {
            Some(0) => "SpotLight",
            Some(1) => "DirectionalLight",
            Some(2) => "PointLight",
            _ => return Err("it is an area light"),
        };
        if name == "DirectionalLight" {
            value["illuminance"] = float(lux.round());
        } else {
            value["intensity"] = float(lumens.round());
            value["range"] = float(range);
        }
        if name == "SpotLight" {
            let outer = fields["m_SpotAngle"].number_or(30.0);
            value["outer_angle"] = float(outer.to_radians() / 2.0);
            value["inner_angle"] =
                float(fields["m_InnerSpotAngle"].number_or(0.7 * outer).min(outer).to_radians() / 2.0);
        }
        value["shadow_maps_enabled"] = fields["m_Shadows"]["m_Type"].flag_or(false).into();
        self.place("light", light, true, &[name]).set(name, value);
        Ok(())
    }

    pub(super) fn environment(&mut self, fields: &Field) {
        let has_sky = fields["m_SkyboxMaterial"] != Field::Null && !self.context.is_flat;
        let is_lit_by_sky = has_sky && fields["m_AmbientMode"].integer() == Some(0);
        let ambient =
            if is_lit_by_sky { SKY_LIGHT } else { fields["m_AmbientSkyColor"].or(&fields["m_AmbientLight"]).colour() };
        let brightness = WHITE * if is_lit_by_sky { fields["m_AmbientIntensity"].number_or(1.0) } else { 1.0 };
        let mut environment = json!({ "ambient": colour(ambient.with_w(1.0)), "brightness": float(brightness) });
        if fields["m_Fog"].flag_or(false) {
            let [start, end] = match fields["m_FogMode"].integer() {
                Some(1) => ["m_LinearFogStart", "m_LinearFogEnd"].map(|end| fields[end].number_or(0.0)),
                _ => [0.0, 2.0 / fields["m_FogDensity"].number_or(0.01).max(1e-6)],
            };
            environment["fog"] = json!({ "start": float(start), "end": float(end) });
            environment["sky"] = colour(fields["m_FogColor"].colour().with_w(1.0));
        } else if has_sky {
            environment["sky"] = colour(SKY);
        }
        self.main().set("Environment", environment);
    }
}
