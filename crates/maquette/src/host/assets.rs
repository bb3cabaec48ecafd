//! Assets that the host loads, in place of Bevy's asset server.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Project, Reference, Stamp};

use crate::assets::Loading;

/// Insert this before the first scene is prepared. An instance is then readied only when the host has
/// [finished](Self::finish) loading each file that its asset fields name.
#[derive(Resource, Clone, Default)]
pub struct HostAssets(Arc<Mutex<Ledger>>);

/// What the host is to do about an asset. The number stands for the asset, and is never used for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssetOrder {
    /// Load it. This comes again when its file has changed.
    Load(u64, Reference),
    /// No scene uses it any more.
    Unload(u64, Reference),
}

#[derive(Default)]
struct Ledger {
    numbers: HashMap<Reference, u64>,
    records: HashMap<u64, Record>,
    issued: u64,
    /// The last number that the host has heard of.
    told: u64,
    orders: Vec<AssetOrder>,
}

struct Record {
    asset: Reference,
    claims: usize,
    state: Loading,
    stamp: Stamp,
}

/// Keeps an asset loaded.
pub(crate) struct Claim(HostAssets, u64);

impl HostAssets {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The orders since the last call, oldest first.
    pub fn take_orders(&self) -> Vec<AssetOrder> {
        let mut ledger = self.ledger();
        ledger.told = ledger.issued;
        std::mem::take(&mut ledger.orders)
    }

    /// The orders that unload all that the host has been told to load, for when the world ends.
    pub fn unload_all(&self) -> Vec<AssetOrder> {
        let Ledger { records, orders, told, .. } = &mut *self.ledger();
        let number = |order: &AssetOrder| if let AssetOrder::Unload(number, _) = order { Some(*number) } else { None };
        let held = records.iter().map(|(number, record)| AssetOrder::Unload(*number, record.asset.clone()));
        let mut all: Vec<_> = std::mem::take(orders).into_iter().chain(held).collect();
        all.retain(|order| number(order).is_some_and(|number| number <= *told));
        all
    }

    /// Says that an asset has loaded, or why it has not. Gives `false` if it is not wanted any more.
    pub fn finish(&self, number: u64, outcome: Result<(), String>) -> bool {
        let state = outcome.map_or_else(|why| Loading::Failed(Arc::new(io::Error::other(why))), |()| Loading::Done);
        self.ledger().records.get_mut(&number).map(|record| record.state = state).is_some()
    }

    pub(crate) fn claim(&self, project: &Project, asset: &Reference) -> Claim {
        let stamp = project.stamp(asset);
        let Ledger { numbers, records, issued, orders, .. } = &mut *self.ledger();
        let number = *numbers.entry(asset.clone()).or_insert_with(|| {
            *issued += 1;
            orders.push(AssetOrder::Load(*issued, asset.clone()));
            *issued
        });
        let new = || Record { asset: asset.clone(), claims: 0, state: Loading::Underway, stamp };
        records.entry(number).or_insert_with(new).claims += 1;
        Claim(self.clone(), number)
    }

    /// Orders those again whose files have changed.
    pub(crate) fn reload_changed(&self, project: &Project) {
        let all: Vec<_> = self.ledger().records.iter().map(|(number, it)| (*number, it.asset.clone())).collect();
        for (number, stamp) in all.into_iter().map(|(number, asset)| (number, project.stamp(&asset))) {
            self.order_again(number, |record| std::mem::replace(&mut record.stamp, stamp) != stamp);
        }
    }

    fn order_again(&self, number: u64, is_due: impl FnOnce(&mut Record) -> bool) {
        let Ledger { records, orders, .. } = &mut *self.ledger();
        if let Some(record) = records.get_mut(&number)
            && is_due(record)
        {
            if matches!(record.state, Loading::Failed(_)) {
                record.state = Loading::Underway;
            }
            orders.push(AssetOrder::Load(number, record.asset.clone()));
        }
    }
}

impl Claim {
    pub fn state(&self) -> Loading {
        self.0.ledger().records[&self.1].state.clone()
    }

    /// Orders the asset again, if it failed.
    pub fn retry(&self) {
        self.0.order_again(self.1, |record| matches!(record.state, Loading::Failed(_)));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let Ledger { numbers, records, orders, .. } = &mut *self.0.ledger();
        records.entry(self.1).and_modify(|record| record.claims -= 1);
        if records[&self.1].claims == 0
            && let Some(Record { asset, .. }) = records.remove(&self.1)
        {
            numbers.remove(&asset);
            orders.push(AssetOrder::Unload(self.1, asset));
        }
    }
}
