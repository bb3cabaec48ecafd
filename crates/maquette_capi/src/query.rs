//! Components in contiguous runs.

use std::{ffi::c_void, mem::MaybeUninit};

use bevy_ecs::{component::ComponentId, storage::TableRow};
use bevy_transform::components::GlobalTransform;

use crate::{
    engine::using,
    ids::{mq_entity, mq_type, mq_world},
    layout::StructComponent,
    pointers::{array_out, slice},
    status::{
        call,
        mq_status::{self, *},
    },
    transform::mq_affine,
};

/// The most components that a query may ask for.
pub const MQ_MAX_TERMS: usize = 8;

/// One component that the entities of a query have.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_term {
    /// The component's type.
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
    /// How many entities the run has.
    pub count: usize,
    /// An array of those entities.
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
        let give = array_out(runs, count)?;
        // SAFETY: the caller's promise.
        let terms = unsafe { slice(terms, term_count, "terms")? };
        if !(1..=MQ_MAX_TERMS).contains(&terms.len()) {
            return Err(
                MQ_WRONG_SIZE.because(format!("a query has from 1 to {MQ_MAX_TERMS} terms"), "check `term_count`")
            );
        }
        using(world, |access| {
            access.propagate();
            let now = access.values().change_tick();
            let world = access.world();
            let mut columns = Vec::new();
            for term in terms {
                let declared = access.host().types.get(term.r#type)?;
                let structs = if term.size > 0 { Some(declared.structs_of_size(term.size)?) } else { None };
                columns.push(Column { id: declared.component_id()?, structs, is_written: term.is_written });
            }
            let global_transform = world.component_id::<GlobalTransform>();
            let mut runs = Vec::new();
            for table in world.storages().tables.iter() {
                let Some(&first) = table.entities().first() else { continue };
                if !columns.iter().all(|column| table.has_column(column.id)) {
                    continue;
                }
                let entities = table.entities();
                let mut run = mq_run { count: entities.len(), entities: entities.as_ptr().cast(), ..mq_run::default() };
                if let Some(id) = global_transform
                    // SAFETY: the table is not empty.
                    && let Some(transform) = unsafe { table.get_component(id, TableRow::new(Default::default())) }
                {
                    run.world_transforms = transform.as_ptr().cast();
                }
                for (index, column) in columns.iter().enumerate() {
                    if let Some(structs) = column.structs {
                        run.columns[index] = structs.address(world, first).unwrap_or_default().cast();
                        run.strides[index] = structs.stride();
                    }
                    if column.is_written {
                        for tick in table.get_changed_ticks_slice_for(column.id).unwrap_or_default() {
                            // SAFETY: this call has the world alone, and holds no other reference to a tick.
                            unsafe { tick.get().write(now) };
                        }
                    }
                }
                runs.push(run);
            }
            give(&runs);
            Ok(())
        })
    })
}

/// A term of a query, once it has been checked.
struct Column<'a> {
    id: ComponentId,
    /// The way to the component's structs, or `None` if the component need only be there.
    structs: Option<&'a StructComponent>,
    is_written: bool,
}
