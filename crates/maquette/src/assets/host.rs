//! Assets that the host loads, in place of Bevy's asset server.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Project, Reference, Stamp};

use super::Loading;

/// Insert this before the first scene is prepared. An instance is then readied only when the host has
/// [finished](Self::finish) loading each file that its asset fields name.
#[derive(Resource, Clone, Default)]
pub struct HostAssets(Arc<Mutex<HostAssetState>>);

/// What the host is to do about an asset. The number stands for the asset, and is never used for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssetOrder {
    /// Load it. This comes again when its file has changed.
    Load(u64, Reference),
    /// No scene uses it any more.
    Unload(u64, Reference),
}

#[derive(Default)]
struct HostAssetState {
    numbers: HashMap<Reference, u64>,
    records: HashMap<u64, Record>,
    issued: u64,
    /// The last number that the host has heard of.
    told: u64,
    orders: Vec<AssetOrder>,
}

struct Record {
    asset: Reference,
    handle_count: usize,
    state: Loading,
    stamp: Stamp,
}

/// Keeps an asset loaded.
pub(crate) struct HostHandle(HostAssets, u64);

impl HostAssets {
    fn state(&self) -> MutexGuard<'_, HostAssetState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The orders since the last call, oldest first.
    pub fn take_orders(&self) -> Vec<AssetOrder> {
        let mut state = self.state();
        state.told = state.issued;
        std::mem::take(&mut state.orders)
    }

    /// The orders that unload all that the host has been told to load, for when the world ends.
    pub fn unload_all(&self) -> Vec<AssetOrder> {
        let HostAssetState { records, orders, told, .. } = &mut *self.state();
        let mut all = Vec::new();
        for order in std::mem::take(orders) {
            if matches!(order, AssetOrder::Unload(number, _) if number <= *told) {
                all.push(order);
            }
        }
        for (&number, record) in records.iter().filter(|(number, _)| **number <= *told) {
            all.push(AssetOrder::Unload(number, record.asset.clone()));
        }
        all
    }

    /// Says that an asset has loaded, or why it has not. Gives `false` if it is not wanted any more.
    pub fn finish(&self, number: u64, outcome: Result<(), String>) -> bool {
        let mut state = self.state();
        let Some(record) = state.records.get_mut(&number) else { return false };
        record.state = match outcome {
            Ok(()) => Loading::Done,
            Err(reason) => Loading::Failed(Arc::new(io::Error::other(reason))),
        };
        true
    }

    pub(crate) fn load(&self, project: &Project, asset: &Reference) -> HostHandle {
        let stamp = project.stamp(asset);
        let HostAssetState { numbers, records, issued, orders, .. } = &mut *self.state();
        let number = *numbers.entry(asset.clone()).or_insert_with(|| {
            *issued += 1;
            orders.push(AssetOrder::Load(*issued, asset.clone()));
            *issued
        });
        let new = || Record { asset: asset.clone(), handle_count: 0, state: Loading::Underway, stamp };
        records.entry(number).or_insert_with(new).handle_count += 1;
        HostHandle(self.clone(), number)
    }

    /// Orders those again whose files have changed.
    pub(crate) fn reload_changed(&self, project: &Project) {
        let all: Vec<_> = self.state().records.iter().map(|(number, it)| (*number, it.asset.clone())).collect();
        for (number, asset) in all {
            let stamp = project.stamp(&asset);
            self.order_again(number, |record| std::mem::replace(&mut record.stamp, stamp) != stamp);
        }
    }

    fn order_again(&self, number: u64, is_due: impl FnOnce(&mut Record) -> bool) {
        let HostAssetState { records, orders, .. } = &mut *self.state();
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

impl HostHandle {
    pub fn state(&self) -> Loading {
        self.0.state().records[&self.1].state.clone()
    }

    /// Orders the asset again, if it failed.
    pub fn retry(&self) {
        self.0.order_again(self.1, |record| matches!(record.state, Loading::Failed(_)));
    }
}

impl Drop for HostHandle {
    fn drop(&mut self) {
        let HostAssetState { numbers, records, orders, .. } = &mut *self.0.state();
        records.entry(self.1).and_modify(|record| record.handle_count -= 1);
        if records[&self.1].handle_count == 0
            && let Some(Record { asset, .. }) = records.remove(&self.1)
        {
            numbers.remove(&asset);
            orders.push(AssetOrder::Unload(self.1, asset));
        }
    }
}
