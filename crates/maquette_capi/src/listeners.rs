//! The callbacks that a host gives to `mq_open`.

use std::{
    ffi::{c_char, c_void},
    io::Write,
};

use maquette::{Report, host::AssetOrder};

use crate::{
    ids::{mq_asset, mq_world},
    status::c_string,
};

/// Is told about one asset. The library owns `reference`, until the callback returns.
pub type mq_asset_callback =
    Option<extern "C" fn(world: mq_world, asset: mq_asset, reference: *const c_char, user: *mut c_void)>;

/// The host's own pointer, which is only ever handed back.
#[derive(Clone, Copy)]
pub(crate) struct UserData(usize);

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn get(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Listeners {
    pub load: mq_asset_callback,
    pub unload: mq_asset_callback,
    pub report: Option<extern "C" fn(mq_world, *const c_char, *mut c_void)>,
    pub user: UserData,
}

impl Listeners {
    /// Asks the host to load or to unload an asset.
    pub fn send_order(self, world: mq_world, order: AssetOrder) {
        let (listener, id, reference) = match order {
            AssetOrder::Load(id, reference) => (self.load, id, reference),
            AssetOrder::Unload(id, reference) => (self.unload, id, reference),
        };
        if let Some(listener) = listener {
            listener(world, mq_asset { id }, c_string(reference.as_str()).as_ptr(), self.user.get());
        }
    }

    pub fn send_report(self, world: mq_world, report: &Report) {
        match self.report {
            Some(listener) => listener(world, c_string(&report.to_string()).as_ptr(), self.user.get()),
            // If standard error is closed, nowhere is left to say so, and `eprintln!` would panic.
            None => _ = writeln!(std::io::stderr(), "{report}"),
        }
    }
}
