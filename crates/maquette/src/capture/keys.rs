//! Gives each entry of a capture its key.

use std::sync::Arc;

use hashbrown::HashSet;
use maquette_core::{
    address::{self, KeyMaker},
    internal::LEVEL_KEY,
};

use super::{frozen::Frozen, makeup::Makeup, set::SaveSet};
use crate::level::{ADDITIVE_KEY, SHARED_KEY, is_lasting_key};

/// An entity keeps the key that it was last saved under, else the one that its file gave it. Otherwise it gets a new one
/// in a scene, and goes by its number in a save.
pub(super) fn assign(frozen: &Frozen, set: &mut SaveSet) {
    let (root, entries) = set.entries.split_at_mut(1);
    let base = root[0].instance.as_ref().map(|base| &base.scene);
    let mut taken: HashSet<Arc<str>> = HashSet::new();
    let mut take = |key: &Arc<str>| !base.is_some_and(|base| base.has_key(key)) && taken.insert(key.clone());
    let mut maker = KeyMaker::default();

    for (number, entry) in entries.iter_mut().enumerate().filter(|(_, entry)| entry.field.is_none()) {
        let Some(entity) = entry.entity.and_then(|entity| frozen.entity(entity)) else { continue };
        if frozen.scope.is_save()
            && let Some(key) = role_key(entity.makeup(), number).filter(&mut take)
        {
            entry.key = Some(key);
            continue;
        }
        let known = frozen.keys.get(&entity.id()).cloned().or_else(|| {
            let address = frozen.member_of(entity.id())?.address();
            address.rsplit('/').next().filter(|key| address::is_key(key)).map(Arc::from)
        });
        entry.key = known.filter(|key| is_lasting_key(key) && take(key));
        while entry.key.is_none() && !frozen.scope.is_save() {
            entry.key = Some(Arc::from(maker.make("+", entity.name().unwrap_or_default()))).filter(&mut take);
        }
    }
}

/// The key by which a save tells that an entity is a level or a shared instance.
fn role_key(makeup: &Makeup, number: usize) -> Option<Arc<str>> {
    if makeup.is_level {
        Some(LEVEL_KEY.into())
    } else if makeup.is_additive {
        Some(format!("{ADDITIVE_KEY}{number}").into())
    } else if makeup.is_shared {
        Some(format!("{SHARED_KEY}{number}").into())
    } else {
        None
    }
}
