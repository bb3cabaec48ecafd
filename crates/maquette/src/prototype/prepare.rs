//! Turns a composed scene into a prototype. This is the last step that a scene's content can fail. Spawning
//! may still refuse a placement (`spawn::check`), and an asset may fail to load.

use std::{any::TypeId, cmp::Reverse, ops::Range, sync::Arc};

use bevy_ecs::entity_disabling::Disabled;
use bevy_transform::components::Transform;
use hashbrown::HashMap;
use maquette_core::{
    AssetKind, Code, Diagnostic, Loaded, Reference, Report, Row, Scene, Value, Values,
    internal::{Origin, Problems},
    schema::{DefinitionRef, Schema, Usage},
    value::{self, Leaf},
};

use super::{
    DeferredWrite, Item, Prepared, Step, ValueSlot, ValueStorage,
    dependencies::{AskedBy, DependencyList},
    names::Names,
};
use crate::{
    context::SceneContext,
    types::{Binding, PropagatedSet},
};

pub(super) fn prepare(context: &Arc<SceneContext>, Loaded { scene, mut report }: Loaded) -> Result<Prepared, Report> {
    let mut preparer = Preparer::new(context, &scene);
    let mut names = Names::new(scene.entity_count());
    let mut steps = Vec::with_capacity(scene.entity_count());
    let mut children = Vec::with_capacity(scene.entity_count() - 1);
    let mut deferred = Vec::new();
    let mut propagated_by_row = vec![0; scene.row_count()];
    for (row, _) in scene.walk() {
        let plan = preparer.plan_for(row);
        let writes = &preparer.deferred[plan.deferred.start as usize..plan.deferred.end as usize];
        deferred.extend(writes.iter().map(|write| (row, *write)));
        propagated_by_row[row as usize] = plan.propagated;
        let first_child = children.len() as u32;
        children.extend(scene.children(row));
        steps.push(Step {
            row,
            items: plan.items,
            parent: scene.parent(row).unwrap_or(row),
            children: first_child..children.len() as u32,
            name: names.number(scene.name(row)),
            supplied: 0,
        });
    }
    let mut is_apart = vec![false; scene.row_count()];
    if scene.record().is_some() {
        // The game has put each entry of a save where it is, and that gave its parent nothing.
        for (_, row) in scene.own_rows() {
            is_apart[row as usize] = true;
        }
    }
    supply_ancestors(&mut steps, &propagated_by_row, &is_apart);

    // A save sets the game's states through their transitions.
    let resources = scene.resources().filter(|it| !(scene.is_save() && context.types.is_state(it.definition())));
    let resources = resources.filter_map(|resource| preparer.item(Scene::ROOT, resource)).collect();
    let propagated_defaults = preparer.propagated_defaults();
    let implied_transform = preparer.implied_transform().unwrap_or_default();
    let Preparer { mut values, mut items, mut dependencies, problems, .. } = preparer;
    for (asset, origin) in scene.depends() {
        let asked_by = || AskedBy { origin: *origin, entity: ".".into(), component: None, field: "depends".into() };
        dependencies.add(asset.clone(), Usage::Load, asked_by);
    }
    report.merge(context.library.locate(problems));
    if !context.library.accepts(&report) {
        context.library.forget([scene.reference().clone()]);
        return Err(report);
    }

    let dependencies = dependencies.load(std::mem::take(&mut values.handles), context);
    values.shrink_to_fit();
    items.shrink_to_fit();
    Ok(Prepared {
        context: context.clone(),
        scene: scene.clone(),
        names: names.kept,
        report,
        steps,
        children,
        items,
        deferred,
        resources,
        propagated_defaults,
        implied_transform,
        values,
        dependencies,
    })
}

/// Notes for each entity the propagated components that a descendant has and it lacks. A row that `is_apart`
/// counts as no descendant.
fn supply_ancestors(steps: &mut [Step], propagated_by_row: &[PropagatedSet], is_apart: &[bool]) {
    let mut in_descendants = vec![0; propagated_by_row.len()];
    for step in steps.iter_mut().rev() {
        let own = propagated_by_row[step.row as usize];
        let below = in_descendants[step.row as usize];
        step.supplied = below & !own;
        if !is_apart[step.row as usize] {
            in_descendants[step.parent as usize] |= below | own;
        }
    }
}

/// What the entities that inherit the same values have in common.
#[derive(Clone, Default)]
struct Plan {
    items: Range<u32>,
    deferred: Range<u32>,
    /// The propagated components that they have.
    propagated: PropagatedSet,
}

struct Preparer<'a> {
    context: &'a SceneContext,
    schema: &'a Schema,
    scene: &'a Scene,
    values: ValueStorage,
    items: Vec<Item>,
    deferred: Vec<DeferredWrite>,
    plans: Vec<Plan>,
    /// For each of the scene's sets of values, its number in `plans`.
    plan_numbers: Vec<u32>,
    /// Values that were costly to build, so that equal ones share them.
    built: HashMap<(DefinitionRef, Vec<u8>), ValueSlot>,
    /// Reused from one value to the next.
    whole: Vec<u8>,
    dependencies: DependencyList,
    problems: Problems,
}

impl<'a> Preparer<'a> {
    const NO_PLAN: u32 = u32::MAX;

    fn new(context: &'a SceneContext, scene: &'a Scene) -> Self {
        Self {
            context,
            schema: &context.types.schema,
            scene,
            values: ValueStorage::new(context),
            items: Vec::new(),
            deferred: Vec::new(),
            plans: Vec::new(),
            plan_numbers: vec![Self::NO_PLAN; scene.values_numbers()],
            built: HashMap::new(),
            whole: Vec::new(),
            dependencies: DependencyList::default(),
            problems: Problems::default(),
        }
    }

    fn plan_for(&mut self, row: Row) -> Plan {
        let Some(number) = self.scene.values_number(row) else { return Plan::default() };
        if self.plan_numbers[number] == Self::NO_PLAN {
            self.plan_numbers[number] = self.plans.len() as u32;
            let plan = self.new_plan(row);
            self.plans.push(plan);
        }
        self.plans[self.plan_numbers[number] as usize].clone()
    }

    fn new_plan(&mut self, row: Row) -> Plan {
        let types = &self.context.types;
        let first_item = self.items.len();
        let first_deferred = self.deferred.len();
        let values = self.scene.values(row);
        let mut propagated = 0;
        for value in values.clone() {
            let definition = value.definition();
            let requires = &self.schema[definition].requires;
            for (bit, wanted) in types.propagated.iter().enumerate() {
                if *wanted == definition || requires.iter().any(|(required, _)| required == wanted) {
                    propagated |= 1 << bit;
                }
            }
            if let Some(whole) = self.over_run_time_requirement(value, values.clone()) {
                self.deferred.push(DeferredWrite::OverRequired(definition));
                self.note_dependencies(row, value.origin(), definition, &whole);
            } else if let Some(item) = self.item(row, value) {
                self.schedule(item, value.target());
            }
        }
        self.add_declared_requirements(row, values, first_item);
        self.items[first_item..].sort_by_key(|item| match types.binding(item.definition) {
            Binding::Native(binding) => Reverse(binding.required_count),
            _ => Reverse(0),
        });
        Plan {
            items: first_item as u32..self.items.len() as u32,
            deferred: first_deferred as u32..self.deferred.len() as u32,
            propagated,
        }
    }

    /// Bevy adds what Rust components require, but knows nothing of what declared ones do.
    fn add_declared_requirements(&mut self, row: Row, values: Values, first_item: usize) {
        let schema = self.schema;
        let present = values.clone().map(|value| value.definition());
        for value in values {
            if !matches!(self.context.types.binding(value.definition()), Binding::Declared(_)) {
                continue;
            }
            for &(required, _) in &schema[value.definition()].requires {
                let is_added = self.items[first_item..].iter().any(|item| item.definition == required);
                if is_added || present.clone().any(|other| other == required) {
                    continue;
                }
                let whole = schema.required_value(required, present.clone()).unwrap_or_default();
                if let Some(item) = self.whole_item(row, value.origin(), required, whole) {
                    self.schedule(item, None);
                }
            }
        }
    }

    /// Puts an item among those that are written with their entity, or among those that follow.
    fn schedule(&mut self, item: Item, target: Option<i32>) {
        match (target, self.context.types.binding(item.definition)) {
            (Some(target), _) => self.deferred.push(DeferredWrite::Pair(item, target)),
            (_, Binding::Native(binding)) if binding.is_relationship => {
                self.deferred.push(DeferredWrite::Relationship(item));
            }
            // Most observers do not see a disabled entity, and those of a saved one have seen it.
            (_, Binding::Native(binding))
                if self.scene.is_save() && binding.component.type_id() == TypeId::of::<Disabled>() =>
            {
                self.deferred.push(DeferredWrite::Relationship(item));
            }
            _ => self.items.push(item),
        }
    }

    /// The value over its type's default, if it leaves fields to a requirement whose value only the world knows.
    fn over_run_time_requirement(&self, value: Value, mut beside: Values) -> Option<Vec<u8>> {
        let requires_it = |other: Value| match self.context.types.binding(other.definition()) {
            Binding::Native(other) => other.required_at_run_time.contains(&value.definition()),
            _ => false,
        };
        if value.target().is_some() || !beside.any(requires_it) {
            return None;
        }
        let mut whole = Vec::new();
        value.complete(&mut whole);
        (whole != value.written()).then_some(whole)
    }

    fn item(&mut self, row: Row, value: Value) -> Option<Item> {
        let mut whole = std::mem::take(&mut self.whole);
        whole.clear();
        value.complete(&mut whole);
        let item = self.whole_item(row, value.origin(), value.definition(), &whole);
        self.whole = whole;
        item
    }

    /// `None` if the value lacks a field, or has been reported as faulty.
    fn whole_item(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) -> Option<Item> {
        if !self.note_dependencies(row, origin, definition, whole) {
            return None;
        }
        let is_costly = match self.context.types.binding(definition) {
            Binding::Native(binding) => !binding.component.is_flat(),
            binding => matches!(binding, Binding::NativeRelation(..)),
        };
        let key = is_costly.then(|| (definition, whole.to_vec()));
        if let Some(&slot) = key.as_ref().and_then(|key| self.built.get(key)) {
            return Some(Item { definition, slot });
        }
        match self.values.add(self.context, definition, whole) {
            Ok(slot) => {
                self.note_computed_references(row, origin, definition, whole);
                if let Some(key) = key {
                    self.built.insert(key, slot);
                }
                Some(Item { definition, slot })
            }
            Err(diagnostic) => {
                self.report(row, origin, definition, *diagnostic);
                None
            }
        }
    }

    fn report(&mut self, row: Row, origin: Origin, definition: DefinitionRef, diagnostic: Diagnostic) {
        let diagnostic = diagnostic.at_entity(self.scene.address(row)).at_component(&self.schema[definition].name);
        self.problems.push(origin, diagnostic);
    }

    /// Notes the assets that a value names. Gives whether it has every field, as it does in any scene that is spawned.
    #[inline]
    fn note_dependencies(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) -> bool {
        let Self { schema, scene, dependencies, .. } = self;
        let definition = &schema[definition];
        let contains = schema[definition.ty].contains;
        let mut is_whole = true;
        if contains.assets || contains.gaps {
            value::visit(schema, definition.ty, whole, |leaf, field| match leaf {
                Leaf::Asset(asset, _, usage) => dependencies.add(Reference::from_canonical(asset), usage, || {
                    let component = Some(definition.name.clone());
                    AskedBy { origin, entity: scene.address(row), component, field: field.to_string() }
                }),
                Leaf::Gap => is_whole = false,
                Leaf::Entity { .. } => {}
            });
        }
        is_whole
    }

    #[inline]
    fn note_computed_references(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) {
        let Binding::Native(binding) = self.context.types.binding(definition) else { return };
        if binding.computed.is_none() {
            return;
        }
        let value = match self.context.build_unlinked(binding.native, whole) {
            Ok(value) => value,
            Err(diagnostic) => return self.report(row, origin, definition, *diagnostic),
        };
        for (written, usage) in binding.computed_references(&*value) {
            match self.resolve_computed(&written, usage) {
                Ok(asset) => self.dependencies.add(asset, usage, || {
                    let component = Some(self.schema[definition].name.clone());
                    AskedBy { origin, entity: self.scene.address(row), component, field: String::new() }
                }),
                Err(diagnostic) => self.report(row, origin, definition, *diagnostic),
            }
        }
    }

    fn resolve_computed(&self, written: &str, usage: Usage) -> Result<Reference, Box<Diagnostic>> {
        let asset = self.context.library.project().resolve(written, None)?;
        if usage == Usage::Instantiate {
            let message = format!("`{asset}` is computed, so it cannot be an instance");
            let hint = "use `Usage::Prepare`, and spawn it when the entity is ready";
            return Err(Box::new(Diagnostic::error(Code::InvalidReference, message).hint(hint)));
        }
        asset.of_kind(if usage.needs_scene() { AssetKind::Scene } else { AssetKind::Any })
    }

    fn propagated_defaults(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        for &definition in &self.context.types.propagated {
            if let Some(default) = self.schema.starting_value(definition, []) {
                items.extend(self.whole_item(Scene::ROOT, Origin::default(), definition, default));
            }
        }
        items
    }

    /// The `Transform` that another of the root's components requires.
    fn implied_transform(&self) -> Option<Transform> {
        let transform = self.context.types.transform?;
        let present = self.scene.values(Scene::ROOT).map(|value| value.definition());
        self.context.build_transform(self.schema.required_value(transform, present)?)
    }
}
