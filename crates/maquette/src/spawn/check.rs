//! Checks a placement against the world, so that carrying it out cannot fail.

use std::{any::Any, sync::Arc};

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_math::Vec3;
use maquette_core::{Code, Diagnostic, Report, Row, Scene, schema::DefinitionRef};

use super::{
    arguments::{ArgumentAssets, ArgumentValue, check_argument, load_assets},
    placement::{Action, ComponentEdit, Edit, ModifyFn, Placement},
};
use crate::{
    hierarchy::is_alive,
    instance::{Instance, Placed},
    prototype::{DeferredWrite, Prepared, Prototype, PrototypeCache, SourceKind},
    raw::Boxed,
    settings::Settings,
};

/// A placement that has passed its checks.
pub(crate) struct CheckedPlacement {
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
    pub modifiers: Vec<Modifier>,
    pub argument_values: Vec<ArgumentValue>,
    /// The changed components that have `instantiate` fields.
    pub instantiating: Vec<(Row, DefinitionRef)>,
    /// Whether an argument sets a field that can name an asset.
    pub names_assets: bool,
    pub assets: Option<Box<ArgumentAssets>>,
    /// What the instance is to remember of them.
    pub placed: Option<Box<Placed>>,
}

pub(crate) struct Modifier {
    pub row: Row,
    pub id: ComponentId,
    modify: ModifyFn,
}

pub(crate) struct Insert {
    pub row: Row,
    pub value: Boxed,
    /// Whether it goes in after the entity is written: a relationship, or something that spawning writes itself.
    pub is_deferred: bool,
}

impl Edits {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.inserts.is_empty() && self.modifiers.is_empty() && self.argument_values.is_empty()
    }

    pub fn replaces(&self, row: Row, id: ComponentId) -> bool {
        self.inserts.iter().any(|insert| insert.row == row && insert.value.id() == id)
    }

    #[inline]
    pub fn argument_value(&self, row: Row, component: DefinitionRef) -> Option<usize> {
        self.argument_values.iter().position(|value| value.row == row && value.component == component)
    }

    /// Applies the modifiers for one component, and forgets them.
    pub fn modify(&mut self, row: Row, id: ComponentId, value: &mut dyn Any) {
        for modifier in self.modifiers.extract_if(.., |modifier| modifier.row == row && modifier.id == id) {
            (modifier.modify)(value);
        }
    }
}

fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Report {
    Diagnostic::error(Code::InvalidCall, message).hint(hint).into()
}

impl CheckedPlacement {
    /// With no parent and no changes.
    pub fn plain(prototype: Prototype) -> Self {
        let prepared = prototype.latest();
        Self::of_version(prototype, prepared)
    }

    /// Like [`plain`](Self::plain), for a version that need not be the latest.
    #[inline]
    pub fn of_version(prototype: Prototype, prepared: Arc<Prepared>) -> Self {
        Self {
            prototype,
            prepared,
            parent: None,
            name: None,
            translation: None,
            applies_resources: false,
            edits: Edits::default(),
        }
    }

    #[inline]
    pub fn check(world: &mut World, placement: Placement) -> Result<Self, Report> {
        let Placement { scene, parent, name, translation, applies_resources, edits } = placement;
        let prototype = match scene.0 {
            SourceKind::Prototype(prototype) => prototype,
            SourceKind::Reference(reference) => prepared(world, &reference)?,
            _ => return Err(not_prepared("this scene")),
        };
        let prepared = prototype.latest();
        if prepared.context.world != world.id() {
            return Err(prototype.wrong_world());
        }
        if let Some(parent) = parent.filter(|&parent| !is_alive(world, parent)) {
            return Err(invalid(format!("the parent {parent} does not exist"), "spawn below an entity that is alive"));
        }
        let mut checked = Edits::default();
        for edit in edits {
            match edit {
                Edit::Component(edit) => check_edit(world, &prepared, edit, &mut checked)?,
                Edit::Argument(name, value) => check_argument(&prepared, (name, value), &mut checked)?,
            }
        }
        if checked.names_assets {
            checked.assets = Some(Box::new(load_assets(world, &prepared, &checked.argument_values)?));
        }
        Ok(Self { prototype, prepared, parent, name, translation, applies_resources, edits: checked })
    }
}

/// The placements of a batch. Most differ from the one before in parent and position alone, and only that is kept of them.
pub(crate) struct CheckedBatch {
    /// The other placements, each with its index in the batch.
    whole: Vec<(usize, CheckedPlacement)>,
    /// The parent and the position of every placement.
    places: Vec<(Option<Entity>, Option<Vec3>)>,
}

impl CheckedBatch {
    /// Checks every placement, so that none is spawned unless all can be.
    pub fn check(world: &mut World, placements: impl Iterator<Item = Placement>) -> Result<Self, Report> {
        let mut batch = Self { whole: Vec::new(), places: Vec::with_capacity(placements.size_hint().0) };
        for (index, placement) in placements.enumerate() {
            let placement = CheckedPlacement::check(world, placement)?;
            batch.places.push((placement.parent, placement.translation));
            let is_plain = placement.name.is_none() && !placement.applies_resources && placement.edits.is_empty();
            let is_same_scene =
                batch.whole.last().is_some_and(|(_, last)| Arc::ptr_eq(&last.prepared, &placement.prepared));
            if !(is_plain && is_same_scene) {
                batch.whole.push((index, placement));
            }
        }
        Ok(batch)
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn into_placements(self) -> impl Iterator<Item = CheckedPlacement> {
        let mut whole = self.whole.into_iter().peekable();
        let mut last_scene = None;
        self.places.into_iter().enumerate().filter_map(move |(index, (parent, translation))| {
            if let Some((_, placement)) = whole.next_if(|(at, _)| *at == index) {
                last_scene = Some((placement.prototype.clone(), placement.prepared.clone()));
                return Some(placement);
            }
            let (prototype, prepared) = last_scene.clone()?;
            Some(CheckedPlacement { parent, translation, ..CheckedPlacement::of_version(prototype, prepared) })
        })
    }
}

fn prepared(world: &World, written: &str) -> Result<Prototype, Report> {
    Settings::of(world)?;
    let prepared = PrototypeCache::get(world).and_then(|cache| cache.prepared(&cache.resolve(written).ok()?));
    prepared.ok_or_else(|| not_prepared(&format!("`{written}`")))
}

fn not_prepared(what: &str) -> Report {
    let error = Diagnostic::error(Code::NotPrepared, format!("{what} has not been prepared"));
    error.hint("call `prepare` first, or use `Request::spawn`; spawning at once never waits for files").into()
}

fn check_edit(world: &mut World, prepared: &Prepared, edit: ComponentEdit, edits: &mut Edits) -> Result<(), Report> {
    let ComponentEdit { address, type_name, register, action } = edit;
    let Prepared { scene, context, .. } = prepared;
    let row = scene.row(&address)?;
    let id = register(world);
    edits.placed.get_or_insert_default().edited.push((row, id));
    if let Some(component) = context.types.definition_of(id).filter(|it| context.types.instantiating.contains(it)) {
        edits.instantiating.push((row, component));
    }
    match action {
        Action::Insert(value) => {
            if id == context.child_of.get()
                || id == context.children.get()
                || Some(id) == world.component_id::<Instance>()
            {
                return Err(invalid(
                    format!("`{type_name}` cannot be inserted here"),
                    "use `below`, or reparent after spawning",
                ));
            }
            let is_relationship =
                world.components().get_info(id).is_some_and(|info| info.relationship_accessor().is_some());
            let is_deferred = is_relationship || id == context.name.get();
            edits.inserts.retain(|earlier| (earlier.row, earlier.value.id()) != (row, id));
            edits.modifiers.retain(|earlier| (earlier.row, earlier.id) != (row, id));
            if let Some(value) = Boxed::new(world, value) {
                edits.inserts.push(Insert { row, value, is_deferred });
            }
        }
        Action::Modify(modify) => {
            let is_written =
                scene.values(row).any(|value| context.types.binding(value.definition()).component_id() == Some(id));
            let is_placed = (row, id) == (Scene::ROOT, context.transform.get());
            let is_patched_later = prepared.deferred.iter().any(|(at, deferred)| {
                *at == row
                    && matches!(deferred, DeferredWrite::OverRequired(of) if context.types.holder(*of) == Some(id))
            });
            if !(is_written || is_placed || edits.replaces(row, id)) || is_patched_later {
                let message = format!("`{}` gives `{address}` no whole `{type_name}` to modify", scene.reference());
                return Err(invalid(message, "use `insert`"));
            }
            edits.modifiers.push(Modifier { row, id, modify });
        }
    }
    Ok(())
}
