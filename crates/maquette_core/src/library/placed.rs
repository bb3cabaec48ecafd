//! What code does to a scene where it places it: arguments, and swaps.

use std::sync::Arc;

use serde_json::{Map, json};

use super::{
    Library, Loaded,
    walk::{Reach, Walk},
};
use crate::{
    Code, Diagnostic, Reference, Report, Scene, Target,
    json::Token,
    limits,
    value::{self, Edit},
};

impl Library {
    /// Appends the whole component that results when an argument sets one of its targets in the component `whole`. All
    /// are [packed](crate::value), and `argument` has the target's type.
    #[doc(hidden)]
    #[inline]
    pub fn apply_argument(
        &self,
        target: &Target,
        argument: &[u8],
        whole: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Report> {
        let schema = &*self.schema;
        let ty = schema[target.component].ty;
        if let Some(part) = target.part.range_in(schema, ty, whole) {
            out.reserve(whole.len());
            out.extend_from_slice(&whole[..part.start]);
            value::complete(schema, target.ty(), Some(&whole[part.clone()]), argument, out);
            out.extend_from_slice(&whole[part.end..]);
        } else {
            let patch = self.lowered(ty, &target.part.wrap(Edit::Plain(argument.into()), Token::NONE), Some(whole))?;
            value::complete(schema, ty, Some(whole), &patch, out);
        }
        Ok(())
    }

    /// The scene of a file, with other scenes at some of its addresses. `None` leaves the entity there with no scene. An
    /// address that finds nothing draws an `orphan`. `is_placed` is as for [`load_alone`](Self::load_alone).
    pub fn swapped(
        &self,
        scene: &Reference,
        swaps: &[(String, Option<Reference>)],
        is_placed: bool,
    ) -> Result<Loaded, Report> {
        let mut overrides = Map::new();
        for (address, scene) in swaps {
            overrides.insert(address.clone(), json!({ "instance": scene.as_ref().map_or("", Reference::as_str) }));
        }
        let variant = json!({ "maquette": limits::FORMAT_VERSION, "instance": scene.as_str(), "overrides": overrides });
        let file = super::from_bytes(scene, Arc::new(variant.to_string().into_bytes()));
        let mut walk = Walk::new(self, [file], Reach::Parts);
        let variant = walk.scene(0, is_placed);
        // Nobody has written that variant, so its lines would only confuse.
        let generated = Some(Self::name_of_bytes(scene));
        let about_swap = |mut found: Diagnostic| {
            if found.file == generated {
                found = Diagnostic { file: None, line: None, column: None, excerpt: None, ..found };
                found.message = format!("in a swap that code has made in `{scene}`, {}", found.message);
            }
            found
        };
        let Loaded { scene: variant, report } = self.loaded(variant, walk.finish().map(about_swap))?;
        let unread = || Diagnostic::error(Code::InvalidScene, format!("`{scene}` cannot be read")).hint("correct it");
        Ok(Loaded { scene: variant.source_scene(Scene::ROOT).ok_or_else(unread)?, report })
    }
}
