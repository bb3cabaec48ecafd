//! Meshes and what draws them.

use serde_json::{Value, json};

use super::{Component, Converter, Field, Outcome};
use crate::unity::imports::Part;

/// A component and its value for each of a mesh's material slots.
pub(super) type Slots = Vec<(&'static str, Value)>;

impl Converter<'_> {
    pub(super) fn mesh(&self, pointer: &Field) -> Result<Slots, &'static str> {
        if let Some(Part::Mesh(slots)) = self.imports.part(pointer) {
            return Ok(slots.iter().map(|slot| ("Mesh3d", slot.as_str().into())).collect());
        }
        let shape = match pointer.asset().filter(|(guid, _)| guid.is_built_in()).map(|(_, id)| id) {
            Some(10202) => json!({ "Box": [1, 1, 1] }),
            Some(10206) => json!({ "Cylinder": { "radius": 0.5, "height": 2 } }),
            Some(10207) => json!({ "Sphere": 0.5 }),
            Some(10208) => json!({ "Capsule": { "radius": 0.5, "height": 2 } }),
            Some(10209) => json!({ "Plane": [10, 10] }),
            Some(10210) => json!({ "Quad": [1, 1] }),
            _ if *pointer == Field::Null => return Err("it has no mesh"),
            _ => return Err("its mesh is in no FBX or OBJ file among the files"),
        };
        Ok(vec![("Shape", shape)])
    }

    /// The mesh that the object draws.
    pub(super) fn drawn_mesh(&self) -> &Field {
        let filter = self.sibling("MeshRenderer").and(self.sibling("MeshFilter"));
        filter.or(self.sibling("SkinnedMeshRenderer")).map_or(&Field::Null, |holder| &holder.fields["m_Mesh"])
    }

    pub(super) fn renderer(&mut self, renderer: &Component) -> Outcome {
        let fields = &*renderer.fields;
        let imports = self.imports;
        // As in Unity, a slot past the last material is not drawn.
        let slots = self.mesh(self.drawn_mesh())?.into_iter().zip(fields["m_Materials"].items());
        let casts = fields["m_CastShadows"].flag_or(true);
        let receives = fields["m_ReceiveShadows"].flag_or(true);
        for (slot, ((name, mesh), material)) in slots.enumerate() {
            let entity = self.place(&format!("mesh{slot}"), renderer, slot == 0, &["Material"]);
            entity.set(name, mesh).set("Material", imports.material(material).map_or(json!({}), Value::from));
            if !casts {
                entity.set("NotShadowCaster", json!({}));
            }
            if !receives {
                entity.set("NotShadowReceiver", json!({}));
            }
        }
        if renderer.is("SkinnedMeshRenderer") { Err("its mesh is drawn at rest, without its bones") } else { Ok(()) }
    }
}
