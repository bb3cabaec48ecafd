//! Assets' bytes, and the host's loader.

use std::mem::MaybeUninit;

use bevy_ecs::prelude::*;
use maquette::{Report, WorldScenes, host::HostAssets};

use crate::{
    engine::{Access, Host, call_on, using},
    ids::{mq_asset, mq_world},
    pointers::{array_out, mq_text},
    status::{
        call,
        mq_status::{self, *},
    },
};

/// Tells the host which assets to load and to unload.
pub(crate) fn send_orders(world: &mut World) {
    let &Host { id, listeners, .. } = world.resource();
    for order in world.get_resource().map(HostAssets::take_orders).unwrap_or_default() {
        Access::Whole(world).lend(|| listeners.send_order(id, order));
    }
}

/// Answers `load_asset`. `error` is null, or says why the asset could not be loaded. `MQ_STALE` means that it is not
/// needed any more.
#[unsafe(no_mangle)]
pub extern "C" fn mq_asset_loaded(world: mq_world, asset: mq_asset, error: mq_text) -> mq_status {
    call_on(world, |access| {
        let outcome = error.optional("error")?.map_or(Ok(()), |why| Err(why.into()));
        let is_wanted = access.world().get_resource::<HostAssets>().is_some_and(|all| all.finish(asset.id, outcome));
        if is_wanted { Ok(()) } else { Err(MQ_STALE.because("no scene needs this asset any more", "free it")) }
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
        let give = array_out(bytes, size)?;
        let project = using(world, |access| Ok(access.whole()?.project()?))?;
        let path = project.resolve(reference.get("reference")?, None).and_then(|asset| project.path_of(&asset));
        give(&project.read(&path.map_err(|wrong| Report::from(*wrong))?)?);
        Ok(())
    })
}
