//! What code does to a scene where it places it: arguments, and swaps.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Library, Loaded};
use crate::{
    Code, Diagnostic, Reference, Report, Scene, Target,
    json::Token,
    limits,
    value::{self, Dialect},
};

impl Library {
    /// The whole [packed](crate::value) component that results when an argument sets one of its targets. `whole` is the
    /// component before, and `entity` gives the content of an entity field for an address.
    #[doc(hidden)]
    pub fn apply_argument(
        &self,
        target: &Target,
        argument: &Value,
        whole: &[u8],
        entity: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Result<Vec<u8>, Report> {
        let ty = self.schema[target.component].ty;
        let edit = self.encode_in(Dialect::Version2, target.ty(), argument, None, entity)?;
        let patch = self.lowered(ty, &target.part.wrap(edit, Token::NONE), Some(whole))?;
        let mut result = Vec::new();
        value::complete(&self.schema, ty, Some(whole), &patch, &mut result);
        Ok(result)
    }

    /// The scene of a file, with other scenes at some of its addresses. `None` leaves the entity there with no scene. An
    /// address that finds nothing draws an `orphan`.
    pub fn swapped(&self, scene: &Reference, swaps: &[(String, Option<Reference>)]) -> Result<Loaded, Report> {
        let mut overrides = Map::new();
        for (address, scene) in swaps {
            overrides.insert(address.clone(), json!({ "instance": scene.as_ref().map_or("", Reference::as_str) }));
        }
        let variant = json!({ "maquette": limits::FORMAT_VERSION, "instance": scene.as_str(), "overrides": overrides });
        let Loaded { scene: variant, report } = self.load_bytes(scene, Arc::new(variant.to_string().into_bytes()))?;
        let unread = || Diagnostic::error(Code::InvalidScene, format!("`{scene}` cannot be read")).hint("correct it");
        Ok(Loaded { scene: variant.source_scene(Scene::ROOT).ok_or_else(unread)?, report })
    }
}
