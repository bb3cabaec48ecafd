//! Components in contiguous runs.

use std::{ffi::c_void, mem::MaybeUninit};

use bevy_ecs::storage::{Table, TableRow};
use bevy_transform::components::GlobalTransform;

use crate::{
    engine::using,
    mq_affine, mq_entity,
    mq_status::{self, *},
    mq_type, mq_world,
    pointers::{array_out, slice},
    status::{Outcome, call},
};

/// The most components that a query may ask for.
pub const MQ_MAX_TERMS: usize = 8;

/// One component that the entities of a query have.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_term {
    /// Which.
    pub r#type: mq_type,
    /// The `sizeof` of its struct, or 0 if it need only be there.
    pub size: usize,
    /// Whether you change it. All then count as changed.
    pub is_written: bool,
}

/// Entities whose components lie side by side. Its pointers last like that of `mq_get`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_run {
    /// How many.
    pub count: usize,
    /// An array of them.
    pub entities: *const mq_entity,
    /// An array of their world transforms, or null if they have no transforms.
    pub world_transforms: *const mq_affine,
    /// For each term the first entity's component, or null if its size is 0.
    pub columns: [*mut c_void; MQ_MAX_TERMS],
    /// The bytes from one to the next. That is the struct's size, unless it has text, lists or assets.
    pub strides: [usize; MQ_MAX_TERMS],
}

/// All entities that have some components, ready or not. The array of runs is yours. World transforms are up to date;
/// in a lifecycle callback they are those of the tick before.
///
/// # Safety
/// There are `term_count` terms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_query(
    world: mq_world,
    terms: *const mq_term,
    term_count: usize,
    runs: Option<&mut MaybeUninit<*mut mq_run>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    call(|| {
        // SAFETY: the caller's promise.
        let (give, terms) = (array_out(runs, count)?, unsafe { slice(terms, term_count, "terms")? });
        if !(1..=MQ_MAX_TERMS).contains(&terms.len()) {
            return Err(
                MQ_WRONG_SIZE.because(format!("a query has from 1 to {MQ_MAX_TERMS} terms"), "check `term_count`")
            );
        }
        using(world, |access| {
            access.propagate();
            let (now, world) = (access.values().change_tick(), access.world());
            let column = |term: &mq_term| {
                let declared = access.host().types.get(term.r#type)?;
                let of = (term.size > 0).then(|| declared.stored(term.size)).transpose()?.map(|stored| &stored.of);
                Ok((declared.component_id()?, of.map(|of| (of.start(), of.stored_layout().size())), term.is_written))
            };
            let (columns, global) =
                (terms.iter().map(column).collect::<Outcome<Vec<_>>>()?, world.component_id::<GlobalTransform>());
            let run = |table: &Table| {
                let first = |id| {
                    // SAFETY: the table is not empty.
                    let value = unsafe { table.get_component(id, TableRow::new(Default::default())) };
                    value.map(|value| value.as_ptr())
                };
                let (count, entities) = (table.entities().len(), table.entities().as_ptr().cast());
                let mut run = mq_run {
                    count,
                    entities,
                    world_transforms: global.and_then(first).unwrap_or_default().cast(),
                    ..mq_run::default()
                };
                for (index, &(id, place, is_written)) in columns.iter().enumerate() {
                    if let Some((value, (start, stride))) = first(id).zip(place) {
                        (run.columns[index], run.strides[index]) = (value.wrapping_add(start).cast(), stride);
                    }
                    for tick in table.get_changed_ticks_slice_for(id).filter(|_| is_written).unwrap_or_default() {
                        // SAFETY: this call has the world alone.
                        unsafe { tick.get().write(now) };
                    }
                }
                run
            };
            let fits = |table: &&Table| !table.is_empty() && columns.iter().all(|(id, ..)| table.has_column(*id));
            give(&world.storages().tables.iter().filter(fits).map(run).collect::<Vec<_>>());
            Ok(())
        })
    })
}
