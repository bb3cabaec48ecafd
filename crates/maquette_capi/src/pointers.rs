//! Checks what C passes, and hands out memory that C owns.

use std::{
    ffi::{CStr, c_char, c_void},
    mem::MaybeUninit,
};

use crate::status::{Failure, Outcome, mq_status::*};

/// cbindgen:ignore
#[expect(unused_doc_comments, reason = "the header's generator reads it")]
unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

/// UTF-8 that ends in a zero.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct mq_text(*const c_char);

impl From<&'static CStr> for mq_text {
    fn from(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }
}

impl mq_text {
    pub(crate) fn optional(&self, name: &str) -> Outcome<Option<&str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: the field is private, so the pointer is a lasting text's, or C has promised it for this call.
        let text = unsafe { CStr::from_ptr(self.0) };
        match text.to_str() {
            Ok(text) => Ok(Some(text)),
            Err(error) => Err(MQ_INVALID.because(format!("`{name}` is not UTF-8: {error}"), "convert it")),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Outcome<&str> {
        self.optional(name)?.ok_or_else(|| null(name))
    }

    pub(crate) fn optional_json(&self, name: &str) -> Outcome<Option<serde_json::Value>> {
        if self.0.is_null() { Ok(None) } else { self.json(name).map(Some) }
    }

    pub(crate) fn json(&self, name: &str) -> Outcome<serde_json::Value> {
        let hint = "write it as in a scene file, without comments";
        serde_json::from_str(self.get(name)?)
            .map_err(|error| MQ_INVALID.because(format!("`{name}` is not JSON: {error}"), hint))
    }
}

pub(crate) fn null(name: &str) -> Failure {
    MQ_NULL.because(format!("`{name}` is null"), "pass a valid pointer")
}

/// Zeroes a result, so that a call that fails leaves nothing to chance.
pub(crate) fn out<'a, T: Default>(place: Option<&'a mut MaybeUninit<T>>, name: &str) -> Outcome<&'a mut T> {
    optional_out(place).ok_or_else(|| null(name))
}

pub(crate) fn optional_out<T: Default>(place: Option<&mut MaybeUninit<T>>) -> Option<&mut T> {
    place.map(|place| place.write(T::default()))
}

/// # Safety
/// `items` is null, or points to `count` items that outlive the call.
pub(crate) unsafe fn slice<'a, T>(items: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null(name)),
        _ if count > u32::MAX as usize => {
            Err(MQ_WRONG_SIZE.because(format!("`{name}` is too long"), "check its count"))
        }
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(items, count) }),
    }
}

/// Copies items into memory that C owns, with a zero byte after them.
pub(crate) fn give<T: Copy>(items: &[T]) -> *mut T {
    const { assert!(align_of::<T>() <= align_of::<u64>(), "`malloc` promises no more on every platform") };
    // SAFETY: `malloc` takes any size.
    let copy = unsafe { malloc(size_of_val(items) + 1) }.cast::<T>();
    assert!(!copy.is_null(), "there is no memory left");
    // SAFETY: the memory is new, aligned for any type of C's, and one byte longer than the items.
    unsafe {
        copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        copy.add(items.len()).cast::<u8>().write(0);
    }
    copy
}

pub(crate) fn give_text(text: &str) -> *mut c_char {
    give(text.as_bytes()).cast()
}

/// Zeroes the two results for an array, and gives what fills them.
pub(crate) fn array_out<'a, T: Copy>(
    items: Option<&'a mut MaybeUninit<*mut T>>,
    count: Option<&'a mut MaybeUninit<usize>>,
) -> Outcome<impl FnOnce(&[T]) + use<'a, T>> {
    // Both are zeroed, even if the first is null.
    let count = out(count, "count");
    let items = out(items, "the array")?;
    let count = count?;
    Ok(move |all: &[T]| {
        *items = give(all);
        *count = all.len();
    })
}

/// Releases text or an array that a call has handed out. Null is ignored.
///
/// # Safety
/// `memory` came from a call of this library, and is not used afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_free(memory: *mut c_void) {
    // SAFETY: it came from `malloc`.
    unsafe { free(memory) }
}
