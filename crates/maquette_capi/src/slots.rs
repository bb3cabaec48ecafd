//! Named places for saves, and saves from earlier versions of the game.

use std::{
    ffi::{CStr, c_char, c_void},
    mem::MaybeUninit,
    sync::{Mutex, PoisonError},
};

use maquette::{Request, Slot, Slots, host};
use serde_json::{Value, json};

use crate::{
    engine::call_on,
    ids::{mq_request, mq_world},
    listeners::UserData,
    pointers::{give_text, mq_text, null, out},
    requests::start,
    status::{Outcome, c_string, call, mq_status},
};

fn slot(folder: mq_text, name: mq_text) -> Outcome<Slot> {
    Ok(Slots::in_folder(folder.get("folder")?).slot(name.get("name")?))
}

/// Copies the game, and writes it in the background to the slot `name` in a folder. The name is any text. The slot's
/// earlier save stays until the new one is whole. `header` is your own JSON, or null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_save(
    world: mq_world,
    folder: mq_text,
    name: mq_text,
    header: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::save(slot(folder, name)?, header.optional_json("header")?)))
}

/// Replaces all entities with the game in a slot. It waits for the saves that are under way.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_slot(
    world: mq_world,
    folder: mq_text,
    name: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::game(slot(folder, name)?)))
}

/// A JSON object with the header of each slot in a folder, by name. The text is yours. A slot that cannot be read has
/// `null`, and `mq_last_report` says why.
#[unsafe(no_mangle)]
pub extern "C" fn mq_list_slots(folder: mq_text, json: Option<&mut MaybeUninit<*mut c_char>>) -> mq_status {
    call(|| {
        let json = out(json, "json")?;
        let mut headers = json!({});
        let mut report = maquette::Report::default();
        for slot in Slots::in_folder(folder.get("folder")?).list()? {
            headers[slot.name()] = slot.header().unwrap_or_else(|unread| {
                for mut diagnostic in unread.diagnostics().iter().cloned() {
                    diagnostic.severity = maquette::Severity::Warning;
                    report.push(diagnostic);
                }
                Value::Null
            });
        }
        *json = give_text(&headers.to_string());
        Ok(report)
    })
}

/// Empties a slot.
#[unsafe(no_mangle)]
pub extern "C" fn mq_remove_slot(folder: mq_text, name: mq_text) -> mq_status {
    call(|| Ok(slot(folder, name)?.remove()?))
}

/// Sets the version of the game, which saves record. Call it before the first scene is used.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_game_version(world: mq_world, version: u32) -> mq_status {
    call_on(world, |access| Ok(host::set_game_version(access.whole()?, version)?))
}

/// Gives the JSON that a value has in a later version of the game, or null if it stays. A patch has only the fields that
/// changed. The text stays yours, and must last until the next call. It may be called on any thread, but on one at a time, and
/// must not use the world.
pub type mq_upgrade = Option<extern "C" fn(json: *const c_char, user: *mut c_void) -> *const c_char>;

/// Has `upgrade` change each value of the type `name` in a save from before `version`. Call it before the first scene is
/// used.
///
/// # Safety
/// `upgrade` gives null or a text that ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_add_upgrade(
    world: mq_world,
    name: mq_text,
    version: u32,
    upgrade: mq_upgrade,
    user: *mut c_void,
) -> mq_status {
    call_on(world, |access| {
        let upgrade = upgrade.ok_or_else(|| null("upgrade"))?;
        let user = Mutex::new(UserData::new(user));
        let change = move |value: &mut Value| {
            let user = user.lock().unwrap_or_else(PoisonError::into_inner);
            let old = c_string(&value.to_string());
            let new = upgrade(old.as_ptr(), user.get());
            if !new.is_null() {
                // SAFETY: the caller's promise. The lock keeps the next call from freeing the text.
                let new = unsafe { CStr::from_ptr(new) }.to_string_lossy();
                // Loading then shows a text that is no JSON in its warning.
                *value = serde_json::from_str(&new).unwrap_or_else(|_| new.into());
            }
        };
        Ok(host::add_upgrade(access.whole()?, name.get("name")?, version, change)?)
    })
}
