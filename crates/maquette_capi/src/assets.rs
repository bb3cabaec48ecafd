//! Assets' bytes, and the host's loader.

use std::mem::MaybeUninit;

use bevy_ecs::prelude::*;
use maquette::{
    Report, WorldScenes,
    host::{AssetOrder, HostAssets},
};

use crate::{
    engine::{Access, Host, call_on, using},
    mq_asset,
    mq_status::{self, *},
    mq_text, mq_world,
    pointers::{array_out, c_string},
    status::call,
    world::Listeners,
};

impl Listeners {
    pub(crate) fn pass_on(self, world: mq_world, order: AssetOrder) {
        let (listener, id, reference) = match order {
            AssetOrder::Load(id, reference) => (self.load, id, reference),
            AssetOrder::Unload(id, reference) => (self.unload, id, reference),
        };
        if let Some(listener) = listener {
            listener(world, mq_asset { id }, c_string(reference.as_str()).as_ptr(), self.user.get());
        }
    }
}

pub(crate) fn pass_on_orders(world: &mut World) {
    let &Host { id, settings, .. } = world.resource();
    for order in world.get_resource().map(HostAssets::take_orders).unwrap_or_default() {
        Access::Whole(world).lend(id, || settings.pass_on(id, order));
    }
}

/// Answers `load_asset`. `error` is null, or says why the asset could not be loaded. `MQ_STALE` means that it is not
/// needed any more.
#[unsafe(no_mangle)]
pub extern "C" fn mq_asset_loaded(world: mq_world, asset: mq_asset, error: mq_text) -> mq_status {
    call_on(world, |access| {
        let outcome = error.optional("error")?.map_or(Ok(()), |why| Err(why.into()));
        let is_wanted = access.world().get_resource::<HostAssets>().is_some_and(|all| all.finish(asset.id, outcome));
        is_wanted.then_some(()).ok_or_else(|| MQ_STALE.because("no scene needs this asset any more", "free it"))
    })
}

/// Reads an asset's file, by any reference that a scene could have. A zero follows the bytes, which are yours. A pack
/// holds images as KTX2, and models as GLB.
#[unsafe(no_mangle)]
pub extern "C" fn mq_read_asset(
    world: mq_world,
    reference: mq_text,
    bytes: Option<&mut MaybeUninit<*mut u8>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    call(|| {
        let (give, project) = (array_out(bytes, size)?, using(world, |access| Ok(access.whole()?.project()?))?);
        let path = project.resolve(reference.get("reference")?, None).and_then(|asset| project.path_of(&asset));
        give(&project.read(&path.map_err(|wrong| Report::from(*wrong))?)?);
        Ok(())
    })
}
