//! How a capture writes the entities and the assets that a value names.

use std::borrow::Cow;

use bevy_ecs::prelude::*;
use maquette_core::{
    Reference,
    internal::format::ID_SEPARATOR,
    schema::TypeRef,
    value::{self, Below, EntityField, FieldPath, Rewrite},
};

use super::values::Differ;
use crate::{
    record::{GONE_KEY, PLACEHOLDER_KEY},
    types::Live,
};

/// In what a scene would give a value, the target of a field that has none. No live value holds this.
pub(super) const NO_TARGET: Entity = Entity::from_raw_u32(u32::MAX - 2).expect("only the greatest index is invalid");

pub(super) fn same_entity(word: u64, _: &FieldPath) -> Option<u64> {
    Some(word)
}

/// The key of the entry that stands for an entity which is not saved.
pub(super) fn gone_key(entity: Entity) -> String {
    if entity == Entity::PLACEHOLDER { PLACEHOLDER_KEY.into() } else { format!("{GONE_KEY}{entity}") }
}

impl Differ<'_> {
    /// Writes a value with live entities in it.
    #[inline]
    pub fn write_value(&self, ty: TypeRef, value: &[u8], below: Below, out: &mut Vec<u8>) {
        let address = &mut |word| {
            let target = Live::decode(word);
            self.set.address(target).or_else(|| self.notes.gone.contains(&target).then(|| gone_key(target)))
        };
        if !(self.frozen.scope.is_save() && self.schema[ty].contains.assets) {
            return value::write_for_file(self.schema, ty, (value, below), address, out);
        }
        // Entries of maps are compared with those below, which must then be spelled alike.
        let inherited = match below {
            Below::Inherited(inherited) if self.schema[ty].contains.maps => Some(self.with_ids(ty, inherited)),
            _ => None,
        };
        let below = inherited.as_deref().map_or(below, Below::Inherited);
        value::write_for_file(self.schema, ty, (&self.with_ids(ty, value), below), address, out);
    }

    /// A value with its assets [spelled](Self::asset_spelling) for the file.
    pub fn with_ids(&self, ty: TypeRef, value: &[u8]) -> Vec<u8> {
        let respell = |asset: &str| Some(self.asset_spelling(asset).into());
        let same = &mut same_entity;
        let mut respelled = Vec::new();
        value::rewrite(
            self.schema,
            ty,
            value,
            Rewrite { asset: Some(&respell), ..Rewrite::patch(same) },
            &mut respelled,
        );
        respelled
    }

    /// A save names an asset by its ID if it has one, since another asset may get its path one day. The path follows, for
    /// the day that the ID is gone.
    pub fn asset_spelling<'t>(&self, asset: &'t str) -> Cow<'t, str> {
        if self.frozen.scope.is_save()
            && let Some(id) = self.context.library.project().id_of(&Reference::from_canonical(asset))
        {
            return format!("{id}{ID_SEPARATOR}{asset}").into();
        }
        asset.into()
    }
}
