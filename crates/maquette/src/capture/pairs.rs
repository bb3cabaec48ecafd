//! One live entity's pairs, less those that a file would give it anyway.

use hashbrown::HashMap;
use maquette_core::internal::json::quote;

use super::{
    frozen::FrozenEntity,
    text::Members,
    values::{Base, Differ, Sections},
};
use crate::types::Fidelity;

impl Differ<'_> {
    /// Writes the pairs that are new or changed, and removes those that the entity has lost.
    pub(super) fn pairs(&mut self, entity: FrozenEntity, base: Option<Base>, out: &mut Sections) {
        let schema = self.schema;
        let types = &self.context.types;
        let mut authored = HashMap::new();
        if let Some(Base { instance, row }) = base {
            for value in instance.scene.values(row).filter(|value| types.is_saved(value.definition())) {
                if let Some(target) =
                    value.target().and_then(|offset| instance.entity_at(row.wrapping_add_signed(offset)))
                {
                    authored.insert((value.definition(), target), value);
                }
            }
        }

        for &relation in &entity.makeup().relations {
            let name = &schema[relation].name;
            let live = entity.pairs().iter().filter(|(of, ..)| *of == relation);
            let mut live: Vec<_> = live.map(|(_, target, data)| (self.set.address(*target), *target, data)).collect();
            live.sort_unstable_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
            let mut pairs = Members::default();
            for (address, target, data) in live {
                let Some(address) = address else {
                    self.warn_outside(entity.id(), name, target, "", "so this pair is not saved");
                    continue;
                };
                let written = authored.remove(&(relation, target));
                if let Some(written) = written {
                    written.complete(self.authored.refill());
                    self.link_start(relation, base);
                }
                self.live.clone_from(data);
                if self.drop_unsaveable(entity.id(), relation, Fidelity::Exact) {
                    self.write(relation, written.is_some(), &address, &mut pairs);
                }
            }
            if !pairs.is_empty() {
                pairs.close_object(out.relations.member(name));
            }
        }

        let mut lost = Vec::new();
        for (relation, target) in authored.into_keys() {
            if let Some(address) = self.set.address(target) {
                lost.push(format!("{}@{address}", schema[relation].name));
            }
        }
        lost.sort_unstable();
        for pair in lost {
            quote(out.remove.item(), &pair);
        }
    }
}
