//! Rigid bodies and colliders. Those of 2D games become 3D ones that stay in their plane.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3};
use serde_json::json;

use super::{Component, ConvertedEntity, Converter, Outcome, is_enabled, mirrored};
use crate::draft::{self, float, floats};

/// 2D colliders meet whatever their Z.
const DEPTH: f32 = 100.0;

impl Converter<'_> {
    pub(super) fn body(&mut self, body: &Component) -> Outcome {
        let fields = &*body.fields;
        if !fields["m_Simulated"].flag_or(true) {
            return Err("it is not simulated");
        }
        let kind = match fields["m_BodyType"].or(&fields["m_IsKinematic"]).integer() {
            Some(1) => "Kinematic",
            Some(2) => "Static",
            _ => "Dynamic",
        };
        // avian has X, Y and Z for moving and then for turning, from the highest bit. Unity starts at the lowest.
        let frozen = fields["m_Constraints"].integer().unwrap_or(0) as u8;
        let locked = if body.is("Rigidbody2D") {
            0b001_110
                | (frozen & 0b11).reverse_bits() >> 2
                | u8::from(frozen & 4 != 0 || fields["m_FixedAngle"].flag_or(false))
        } else {
            (frozen >> 1).reverse_bits() >> 2
        };
        let gravity = fields["m_GravityScale"].or(&fields["m_UseGravity"]).number_or(1.0);
        let linear = fields["m_LinearDamping"].or(&fields["m_LinearDrag"]).or(&fields["m_Drag"]).number_or(0.0);
        let angular = fields["m_AngularDamping"].or(&fields["m_AngularDrag"]).number_or(0.0);
        self.main()
            .set("RigidBody", kind)
            .set("Mass", float(fields["m_Mass"].number_or(1.0)))
            .set_unless(gravity == 1.0, "GravityScale", float(gravity))
            .set_unless(linear == 0.0, "LinearDamping", float(linear))
            .set_unless(angular == 0.0, "AngularDamping", float(angular))
            .set_unless(locked == 0, "LockedAxes", locked);
        Ok(())
    }

    pub(super) fn collider(&mut self, collider: &Component) -> Outcome {
        let fields = &*collider.fields;
        let size = fields["m_Size"].vec3_or(Vec3::ONE);
        let radius = fields["m_Radius"].number_or(0.5);
        let capsule =
            |radius: f32, height: f32| json!({ "Capsule": { "radius": float(radius), "height": float(height) } });
        let along_x = Quat::from_rotation_z(FRAC_PI_2);
        let along_z = Quat::from_rotation_x(FRAC_PI_2);
        let (shape, turn) = match (&*collider.class, fields["m_Direction"].integer().unwrap_or(1)) {
            ("BoxCollider", _) => (json!({ "Box": floats(size) }), Quat::IDENTITY),
            ("BoxCollider2D", _) => (json!({ "Box": floats(size.with_z(DEPTH)) }), Quat::IDENTITY),
            ("SphereCollider" | "CircleCollider2D", _) => (json!({ "Sphere": float(radius) }), Quat::IDENTITY),
            ("CapsuleCollider", axis) => {
                let turn = [along_x, Quat::IDENTITY, along_z].get(axis as usize).copied().unwrap_or_default();
                (capsule(radius, fields["m_Height"].number_or(1.0)), turn)
            }
            ("CapsuleCollider2D", 0) => (capsule(size.x / 2.0, size.y), Quat::IDENTITY),
            ("CapsuleCollider2D", _) => (capsule(size.y / 2.0, size.x), along_x),
            ("MeshCollider", _) => return self.mesh_collider(collider),
            _ => return Err("Maquette has no collider of that shape"),
        };
        let centre = mirrored(fields["m_Center"].vec3_or(fields["m_Offset"].vec2_or(Vec2::ZERO).extend(0.0)));
        let is_centred = centre.abs_diff_eq(Vec3::ZERO, 1e-6) && turn == Quat::IDENTITY;
        let entity = self.solid("collider", collider, is_centred).set("Collider", shape);
        if !is_centred {
            entity.set("Transform", draft::transform(centre, turn, Vec3::ONE));
        }
        Ok(())
    }

    fn mesh_collider(&mut self, collider: &Component) -> Outcome {
        let mesh = &collider.fields["m_Mesh"];
        let slots = self.mesh(mesh)?;
        let renderer =
            self.sibling("MeshRenderer").filter(|it| is_enabled(it) && !it.fields["m_Materials"].items().is_empty());
        let is_drawn = renderer.is_some() && self.drawn_mesh() == mesh;
        let is_convex = collider.fields["m_Convex"].flag_or(false);
        for (slot, (name, mesh)) in slots.into_iter().enumerate() {
            let is_main =
                is_drawn && slot == 0 && is_enabled(collider) && !self.main().components.contains_key("Collider");
            let entity = self.solid(&format!("collider{slot}"), collider, is_main);
            entity.set("Collider", if is_convex || name == "Shape" { "Auto" } else { "Triangles" });
            if !is_main {
                entity.set(name, mesh).set("Visibility", "Hidden");
            }
        }
        Ok(())
    }

    /// The entity for a collider. One with no body stands still, as in Unity.
    fn solid(&mut self, what: &str, collider: &Component, fits: bool) -> &mut ConvertedEntity {
        if !self.context.has_body {
            self.main().set("RigidBody", "Static");
        }
        let entity = self.place(what, collider, fits, &["Collider"]);
        if collider.fields["m_IsTrigger"].flag_or(false) { entity.set("Sensor", json!({})) } else { entity }
    }
}
