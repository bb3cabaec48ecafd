//! Heap memory that can hold any C struct.

use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Block(MaybeUninit<[u8; 16]>);

/// Bytes that are aligned to 16, and may hold padding. They stay in place when this value moves.
pub(crate) struct AlignedBytes {
    blocks: Vec<Block>,
    len: usize,
}

impl AlignedBytes {
    pub fn zeroed(len: usize) -> Self {
        Self { blocks: vec![Block(MaybeUninit::zeroed()); len.div_ceil(size_of::<Block>())], len }
    }

    pub fn copy_of(bytes: &[MaybeUninit<u8>]) -> Self {
        let mut copy = Self::zeroed(bytes.len());
        // SAFETY: the new blocks are at least as long as the bytes.
        unsafe { copy.as_mut_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
        copy
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.blocks.as_ptr().cast()
    }

    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.blocks.as_mut_ptr().cast()
    }
}
