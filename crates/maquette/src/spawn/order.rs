//! Checks a placement against the world, so that carrying it out cannot fail.

use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_math::Vec3;
use maquette_core::{Code, Diagnostic, Report, Row, Scene};

use super::placement::{Action, Edit, Modifier, Placement};
use crate::{
    Prototype,
    prototype::{Late, Prepared},
    raw::Boxed,
    source::Supply,
    stage::Scenes,
    store::Store,
};

/// A placement that has passed its checks.
pub(crate) struct Order {
    pub prototype: Prototype,
    pub prepared: Arc<Prepared>,
    pub parent: Option<Entity>,
    pub name: Option<Name>,
    pub translation: Option<Vec3>,
    pub applies_resources: bool,
    pub edits: Edits,
}

/// The changes that code asked for, with their addresses looked up.
#[derive(Default)]
pub(crate) struct Edits {
    /// At most one for each row and component.
    pub inserts: Vec<Insert>,
    pub modifiers: Vec<(Row, ComponentId, Modifier)>,
    /// Every component that either has touched.
    pub touched: Vec<(Row, ComponentId)>,
}

pub(crate) struct Insert {
    pub row: Row,
    pub value: Boxed,
    /// Whether it goes in after the entity is written: a relationship, or something that spawning writes itself.
    pub is_late: bool,
}

impl Edits {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.inserts.is_empty() && self.modifiers.is_empty()
    }

    pub fn replaces(&self, row: Row, id: ComponentId) -> bool {
        self.inserts.iter().any(|insert| insert.row == row && insert.value.id() == id)
    }

    pub fn modify(&mut self, row: Row, id: ComponentId, value: &mut dyn std::any::Any) {
        self.modifiers.extract_if(.., |other| (other.0, other.1) == (row, id)).for_each(|(.., modify)| modify(value));
    }
}

fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Report {
    Diagnostic::error(Code::InvalidCall, message).hint(hint).into()
}

impl Order {
    /// With no parent and no changes.
    pub fn plain(prototype: Prototype) -> Self {
        let (prepared, edits) = (prototype.latest(), Edits::default());
        Self { prototype, prepared, parent: None, name: None, translation: None, applies_resources: false, edits }
    }

    #[inline]
    pub fn check(world: &mut World, placement: Placement) -> Result<Self, Report> {
        let Placement { scene, parent, name, translation, applies_resources, edits } = placement;
        let prototype = match scene.0 {
            Supply::Prototype(prototype) => prototype,
            Supply::Reference(reference) => prepared(world, &reference)?,
            _ => return Err(not_prepared("this scene")),
        };
        let prepared = prototype.latest();
        if prepared.stage.world != world.id() {
            return Err(invalid(format!("{prototype:?} was prepared for another world"), "prepare it in this one"));
        }
        if let Some(parent) = parent.filter(|&parent| !world.entities().contains_spawned(parent)) {
            return Err(invalid(format!("the parent {parent} does not exist"), "spawn below an entity that is alive"));
        }
        let mut checked = Edits::default();
        for edit in edits {
            check_edit(world, &prepared, edit, &mut checked)?;
        }
        Ok(Self { prototype, prepared, parent, name, translation, applies_resources, edits: checked })
    }
}

/// The orders of a batch. Most differ from the one before in parent and position alone, and only those are kept of them.
pub(crate) struct Orders {
    /// Each with its place in the batch.
    whole: Vec<(usize, Order)>,
    places: Vec<(Option<Entity>, Option<Vec3>)>,
}

impl Orders {
    pub fn with_capacity(count: usize) -> Self {
        Self { whole: Vec::new(), places: Vec::with_capacity(count) }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub fn push(&mut self, order: Order) {
        let (at, is_plain) = (self.len(), order.name.is_none() && !order.applies_resources && order.edits.is_empty());
        self.places.push((order.parent, order.translation));
        if !is_plain || self.whole.last().is_none_or(|(_, last)| !Arc::ptr_eq(&last.prepared, &order.prepared)) {
            self.whole.push((at, order));
        }
    }

    pub fn in_turn(self) -> impl Iterator<Item = Order> {
        let (mut whole, mut last) = (self.whole.into_iter().peekable(), None);
        self.places.into_iter().enumerate().filter_map(move |(at, (parent, translation))| {
            if let Some((_, order)) = whole.next_if(|(place, _)| *place == at) {
                last = Some((order.prototype.clone(), order.prepared.clone()));
                return Some(order);
            }
            let ((prototype, prepared), edits) = (last.clone()?, Edits::default());
            Some(Order { prototype, prepared, parent, name: None, translation, applies_resources: false, edits })
        })
    }
}

fn prepared(world: &World, written: &str) -> Result<Prototype, Report> {
    Scenes::of(world)?;
    let prepared = Store::peek(world).and_then(|store| store.prepared(&store.named(written).ok()?));
    prepared.ok_or_else(|| not_prepared(&format!("`{written}`")))
}

fn not_prepared(what: &str) -> Report {
    let error = Diagnostic::error(Code::NotPrepared, format!("{what} has not been prepared"));
    error.hint("call `prepare` first, or use `Request::spawn`; spawning at once never waits for files").into()
}

fn check_edit(world: &mut World, prepared: &Prepared, edit: Edit, edits: &mut Edits) -> Result<(), Report> {
    let Edit { address, type_name, register, action } = edit;
    let (scene, stage) = (&prepared.scene, &prepared.stage);
    let row = scene.row(&address)?;
    let id = register(world);
    edits.touched.push((row, id));
    match action {
        Action::Insert(value) => {
            if [stage.child_of.get(), stage.children.get(), stage.instance.get()].contains(&id) {
                return Err(invalid(
                    format!("`{type_name}` cannot be inserted here"),
                    "use `below`, or reparent after spawning",
                ));
            }
            let is_relationship =
                world.components().get_info(id).is_some_and(|info| info.relationship_accessor().is_some());
            let is_late = is_relationship || id == stage.name.get();
            edits.inserts.retain(|earlier| (earlier.row, earlier.value.id()) != (row, id));
            edits.modifiers.retain(|earlier| (earlier.0, earlier.1) != (row, id));
            edits.inserts.extend(Boxed::new(world, value).map(|value| Insert { row, value, is_late }));
        }
        Action::Modify(modify) => {
            let is_written =
                scene.values(row).any(|value| stage.types.binding(value.definition()).component_id() == Some(id));
            let is_placed = (row, id) == (Scene::ROOT, stage.transform.get());
            let waits = |late: &(Row, Late)| matches!(late, (at, Late::OverRequired(of)) if *at == row && stage.types.definition_of(id) == Some(*of));
            if !(is_written || is_placed || edits.replaces(row, id)) || prepared.late.iter().any(waits) {
                let message = format!("`{}` gives `{address}` no whole `{type_name}` to modify", scene.reference());
                return Err(invalid(message, "use `insert`"));
            }
            edits.modifiers.push((row, id, modify));
        }
    }
    Ok(())
}
