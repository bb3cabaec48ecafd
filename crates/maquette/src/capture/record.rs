//! Makes the `record` of a save.

use std::collections::BTreeMap;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_transform::components::{GlobalTransform, Transform};
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Scene,
    internal::format::is_fileless_asset,
    value::{self, Inline, Leaf},
};

use super::{Scope, frozen::FrozenOrder, values::Differ};
use crate::{
    arguments::Given,
    record::IdleArgument,
    record::{self, Order, Record, SavedAsset, SavedPlace},
    relation::Side,
    types::Fidelity,
    upgrade::SavedParameter,
};

impl Differ<'_> {
    /// Call it when all values have been written.
    pub fn record(&mut self) -> Record {
        let Self { frozen, set, schema, .. } = *self;
        let scenes = set.entries.iter().filter_map(|entry| Some(&entry.instance.as_ref()?.scene));
        let lacking = |&entity| {
            let names = frozen.entity(entity)?.makeup().lacking.iter().map(|&component| schema[component].name.clone());
            Some((set.address(entity)?, names.collect()))
        };
        let with_parent = |&entity| Some((set.address(entity)?, set.address(frozen.entity(entity)?.parent()?)?));
        let with_scene = |entry: &super::set::Entry| {
            let scene = self.asset_spelling(entry.instance.as_ref()?.scene.reference().as_str());
            Some((set.address(entry.entity?)?, scene.into_owned()))
        };
        let fields = set.entries.iter().filter(|entry| entry.field.is_some()).filter_map(with_scene).collect();
        Record {
            version: frozen.context.upgrades.version,
            content: record::fingerprint(&frozen.context, scenes),
            has_ui: frozen.scope == Scope::Game,
            absent: frozen.resources.absent.iter().map(|&resource| schema[resource].name.clone()).collect(),
            lacking: self.notes.lacking.iter().filter_map(lacking).collect(),
            orders: frozen.orders().filter_map(|order| self.order(order)).collect(),
            assets: self.assets(),
            parameters: self.parameters(),
            idle_arguments: self.idle_arguments(),
            fields,
            parents: Some(self.notes.moved.iter().filter_map(with_parent).collect()),
            places: self.places(),
        }
    }

    fn places(&self) -> BTreeMap<String, SavedPlace> {
        let parents: EntityHashSet =
            self.notes.moved.iter().filter_map(|&it| self.frozen.entity(it)?.parent()).collect();
        let mut known = EntityHashMap::new();
        let mut places = BTreeMap::new();
        for parent in parents {
            let place = self.global_transform(parent, &mut known).compute_transform();
            if place != Transform::IDENTITY
                && place.is_finite()
                && let Some(address) = self.set.address(parent)
            {
                places.insert(address, (place.translation.into(), place.rotation.into(), place.scale.into()));
            }
        }
        places
    }

    /// `known` keeps those that have been worked out.
    fn global_transform(&self, entity: Entity, known: &mut EntityHashMap<GlobalTransform>) -> GlobalTransform {
        let context = &self.frozen.context;
        let ancestors = std::iter::successors(self.frozen.entity(entity), |it| self.frozen.entity(it.parent()?));
        let unknown: Vec<_> = ancestors.take_while(|it| !known.contains_key(&it.id())).collect();
        for entity in unknown.into_iter().rev() {
            let column = context.types.transform.and_then(|transform| entity.makeup().column_of(transform));
            let local = column.and_then(|column| context.build_transform(entity.value(column)?.0));
            let above = entity.parent().and_then(|parent| known.get(&parent)).copied().unwrap_or_default();
            known.insert(entity.id(), above * local.unwrap_or_default());
        }
        known.get(&entity).copied().unwrap_or_default()
    }

    fn idle_arguments(&self) -> Vec<IdleArgument> {
        let mut idle = Vec::new();
        for instance in self.set.entries.iter().filter_map(|entry| entry.instance.as_deref()) {
            for Given { row, name, ty, value, .. } in &instance.idle_arguments {
                if let Some(entity) = instance.entity_at(*row).and_then(|entity| self.set.address(entity)) {
                    let value = value::to_json(self.schema, *ty, &self.with_ids(*ty, value.bytes()), &mut |_| None);
                    idle.push(IdleArgument { entity, name: name.to_string(), value });
                }
            }
        }
        idle
    }

    /// Each parameter that the save gives an argument.
    fn parameters(&self) -> Vec<SavedParameter> {
        let mut seen = HashSet::new();
        let mut parameters = Vec::new();
        for instance in self.set.entries.iter().filter_map(|entry| entry.instance.as_deref()) {
            for given in &instance.arguments {
                let source = if given.row == Scene::ROOT {
                    Some(instance.scene.clone())
                } else {
                    instance.scene.source_scene(given.row)
                };
                if let Some(source) = source.filter(|source| seen.insert((source.reference().clone(), &given.name)))
                    && let Some(target) = source.parameter(&given.name).ok().and_then(|it| it.targets.first())
                {
                    let scene = self.asset_spelling(source.reference().as_str()).into();
                    parameters.push(SavedParameter {
                        scene,
                        name: given.name.to_string(),
                        field: target.field().steps().to_vec(),
                    });
                }
            }
        }
        parameters
    }

    /// `None` if loading gives this order anyway.
    fn order(&self, FrozenOrder { entity, of: (definition, side), order }: &FrozenOrder) -> Option<Order> {
        let set = self.set;
        let saved: Vec<Entity> = order.iter().copied().filter(|&other| set.is_saved(other)).collect();
        let places = saved.iter().filter_map(|&other| set.place(other));
        // Loading goes through the sources depth first, and through the targets of each by row.
        let is_in_order = match side {
            Side::Sources => places.is_sorted_by_key(|place| place.position),
            Side::Targets => {
                places.clone().all(|place| set.entries[place.entry as usize].field.is_none())
                    && places.is_sorted_by_key(|place| (place.entry, place.row))
            }
        };
        (!is_in_order && set.is_saved(*entity)).then_some(Order {
            entity: set.address(*entity)?,
            of: self.schema[*definition].name.clone(),
            side: *side,
            order: saved.into_iter().filter_map(|other| set.address(other)).collect(),
        })
    }

    /// The assets that code has changed, and those that it has made and something saved refers to.
    fn assets(&mut self) -> Vec<SavedAsset> {
        let Self { frozen, schema, .. } = *self;
        let mut open: Vec<String> = std::mem::take(&mut self.notes.fileless_assets).into_iter().collect();
        open.extend(frozen.assets.keys().filter(|name| !is_fileless_asset(name)).cloned());
        let mut seen = HashSet::new();
        let mut saved = Vec::new();
        while let Some(name) = open.pop() {
            let Some(asset) = frozen.assets.get(&name).filter(|_| seen.insert(name.clone())) else { continue };
            let definition = &schema[asset.definition];
            if asset.value.is_none() || asset.fidelity != Fidelity::Exact {
                let message = format!("a `{}` that code has made or changed cannot be saved whole", definition.name);
                let hint =
                    "keep it in the main world, and load what it refers to from files; or make it again after loading";
                self.notes.of_values.push(Diagnostic::warning(Code::Unsaved, message).hint(hint));
            }
            let Some(packed) = &asset.value else { continue };
            value::visit(schema, definition.ty, packed, |leaf, _| {
                if let Leaf::Asset(inner, ..) = leaf {
                    open.push(inner.into());
                }
            });
            let value = value::to_json(schema, definition.ty, &self.with_ids(definition.ty, packed), &mut |_| None);
            let holder = self.notes.holders.get(&name).filter(|_| Inline::parse(&name).is_some());
            let holder = holder.and_then(|&(entity, of)| Some((self.set.address(entity)?, schema[of].name.clone())));
            let asset = if Inline::parse(&name).is_some() { name } else { self.asset_spelling(&name).into() };
            saved.push(SavedAsset { asset, of: definition.name.clone(), value, holder });
        }
        saved
    }
}
