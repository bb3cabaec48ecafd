//! Turns a composed scene into a prototype. This is the last step that can fail.

use std::{ops::Range, sync::Arc};

use bevy_ecs::entity::Entity;
use bevy_transform::components::Transform;
use hashbrown::HashMap;
use maquette_core::{
    AssetKind, Code, Diagnostic, Loaded, Reference, Report, Row, Scene, Value,
    internal::{Origin, Problems},
    schema::{DefinitionRef, Schema, Usage},
    value::{self, Leaf},
};

use super::{
    Item, Late, Prepared, Recipe, Step, Stock,
    names::Names,
    needs::{Need, Wanted},
};
use crate::{native::Unpacker, stage::Stage, types::Binding};

pub(crate) fn prepare(stage: &Arc<Stage>, Loaded { scene, mut report }: Loaded) -> Result<Prepared, Report> {
    let mut preparer = Preparer {
        stage,
        schema: &stage.types.schema,
        scene: &scene,
        stock: Stock::default(),
        items: Vec::new(),
        late: Vec::new(),
        built: HashMap::new(),
        whole: Vec::new(),
        wanted: Wanted::default(),
        problems: Problems::default(),
    };
    let mut names = Names::new(scene.entity_count());
    let mut steps = Vec::with_capacity(scene.entity_count());
    let mut children = Vec::with_capacity(scene.entity_count() - 1);
    let mut late = Vec::new();
    let mut plans: Vec<Plan> = Vec::new();
    let mut plan_numbers = vec![u32::MAX; scene.values_numbers()];
    // For each row, the propagated components that it has.
    let mut has = vec![0; scene.row_count()];
    for (row, _) in scene.walk() {
        let plan = scene.values_number(row).map_or(Plan::default(), |number| {
            if plan_numbers[number] == u32::MAX {
                plan_numbers[number] = plans.len() as u32;
                plans.push(preparer.plan(row));
            }
            plans[plan_numbers[number] as usize].clone()
        });
        late.extend(preparer.late[plan.late.start as usize..plan.late.end as usize].iter().map(|late| (row, *late)));
        has[row as usize] = plan.propagated;
        let (parent, name, first_child) =
            (scene.parent(row).unwrap_or(row), names.number(scene.name(row)), children.len() as u32);
        children.extend(scene.children(row));
        steps.push(Step {
            row,
            items: plan.items,
            parent,
            children: first_child..children.len() as u32,
            name,
            supplied: 0,
        });
    }
    let mut needed_below = vec![0; scene.row_count()];
    for step in steps.iter_mut().rev() {
        let (has, needed) = (has[step.row as usize], needed_below[step.row as usize]);
        step.supplied = needed & !has;
        needed_below[step.parent as usize] |= needed | has;
    }
    let resources = scene.resources().filter_map(|resource| preparer.item(Scene::ROOT, resource)).collect();
    let supplies = (stage.types.propagated.iter())
        .filter_map(|&definition| {
            preparer.whole_item(
                Scene::ROOT,
                Origin::default(),
                definition,
                preparer.schema.starting_value(definition, [])?,
            )
        })
        .collect();
    let implied_transform = preparer.implied_transform().unwrap_or_default();
    let Preparer { mut stock, mut items, mut wanted, problems, .. } = preparer;
    for (asset, origin) in scene.depends() {
        let (usage, entity, field) = (Usage::Load, ".".into(), "depends".into());
        wanted.add(asset.clone(), usage, |asset| Need {
            asset,
            usage,
            origin: *origin,
            entity,
            component: None,
            field,
        });
    }
    report.merge(stage.library.locate(problems));
    if !stage.library.accepts(&report) {
        stage.library.forget([scene.reference().clone()]);
        return Err(report);
    }
    let needs = wanted.into_needs(std::mem::take(&mut stock.handles), stage);
    stock.shrink_to_fit();
    items.shrink_to_fit();
    let (stage, scene, names) = (stage.clone(), scene.clone(), names.kept);
    Ok(Prepared {
        needs,
        stage,
        scene,
        report,
        steps,
        children,
        items,
        late,
        resources,
        supplies,
        implied_transform,
        names,
        stock,
    })
}

/// What the entities that share a set of values have in common.
#[derive(Clone, Default)]
struct Plan {
    items: Range<u32>,
    late: Range<u32>,
    /// A bit for each propagated component that they have.
    propagated: u8,
}

struct Preparer<'a> {
    stage: &'a Stage,
    schema: &'a Schema,
    scene: &'a Scene,
    stock: Stock,
    items: Vec<Item>,
    late: Vec<Late>,
    /// Values that were costly to build, so that equal ones share them.
    built: HashMap<(DefinitionRef, Vec<u8>), Recipe>,
    whole: Vec<u8>,
    wanted: Wanted,
    problems: Problems,
}

impl Preparer<'_> {
    fn plan(&mut self, row: Row) -> Plan {
        let (schema, types) = (self.schema, &self.stage.types);
        let (first_item, first_late) = (self.items.len(), self.late.len());
        let values = self.scene.values(row);
        let mut propagated = 0;
        for value in values.clone() {
            let definition = value.definition();
            let requires = &schema[definition].requires;
            for (bit, wanted) in types.propagated.iter().enumerate() {
                let has = *wanted == definition || requires.iter().any(|(required, _)| required == wanted);
                propagated |= u8::from(has) << bit;
            }
            if self.needs_required_value(value, values.clone()) {
                self.late.push(Late::OverRequired(definition));
                let whole = self.whole.clone();
                self.note_needs(row, value.origin(), definition, &whole);
            } else if let Some(item) = self.item(row, value) {
                self.place(item, value.target());
            }
        }
        // Bevy adds what native components require. What declared ones require is added here.
        for value in values.clone().filter(|value| matches!(types.binding(value.definition()), Binding::Declared(_))) {
            for &(required, _) in &schema[value.definition()].requires {
                let present = || values.clone().map(|value| value.definition());
                let is_added = self.items[first_item..].iter().any(|item| item.definition == required);
                if !is_added && !present().any(|other| other == required) {
                    let whole = schema.required_value(required, present()).unwrap_or_default();
                    self.whole_item(row, value.origin(), required, whole)
                        .into_iter()
                        .for_each(|item| self.place(item, None));
                }
            }
        }
        let rank = |item: &Item| {
            if let Binding::Native(component) = types.binding(item.definition) { component.rank } else { 0 }
        };
        self.items[first_item..].sort_by_key(|item| std::cmp::Reverse(rank(item)));
        Plan {
            items: first_item as u32..self.items.len() as u32,
            late: first_late as u32..self.late.len() as u32,
            propagated,
        }
    }

    fn place(&mut self, item: Item, target: Option<i32>) {
        match (target, self.stage.types.binding(item.definition)) {
            (Some(target), _) => self.late.push(Late::Pair(item, target)),
            (_, Binding::Native(component)) if component.relationship.is_some() => {
                self.late.push(Late::Relationship(item))
            }
            _ => self.items.push(item),
        }
    }

    /// Whether a value leaves fields to a requirement whose value only the world knows.
    fn needs_required_value<'v>(&mut self, value: Value, mut beside: impl Iterator<Item = Value<'v>>) -> bool {
        let is_unprobed = |other: Value| match self.stage.types.binding(other.definition()) {
            Binding::Native(other) => other.unprobed.contains(&value.definition()),
            _ => false,
        };
        if value.target().is_some() || !beside.any(is_unprobed) {
            return false;
        }
        self.whole.clear();
        value.complete(&mut self.whole);
        self.whole != value.written()
    }

    fn item(&mut self, row: Row, value: Value) -> Option<Item> {
        let mut whole = std::mem::take(&mut self.whole);
        whole.clear();
        value.complete(&mut whole);
        let item = self.whole_item(row, value.origin(), value.definition(), &whole);
        self.whole = whole;
        item
    }

    fn whole_item(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) -> Option<Item> {
        if !self.note_needs(row, origin, definition, whole) {
            return None;
        }
        let is_costly = match self.stage.types.binding(definition) {
            Binding::Native(component) => component.plain.is_none(),
            binding => matches!(binding, Binding::NativeRelation(..)),
        };
        let key = is_costly.then(|| (definition, whole.to_vec()));
        if let Some(&recipe) = key.as_ref().and_then(|key| self.built.get(key)) {
            return Some(Item { definition, recipe });
        }
        match self.stock.add(self.stage, definition, whole) {
            Ok(recipe) => {
                self.note_computed(row, origin, definition, whole);
                self.built.extend(key.map(|key| (key, recipe)));
                Some(Item { definition, recipe })
            }
            Err(diagnostic) => {
                let diagnostic = diagnostic.at_entity(self.scene.address(row));
                self.problems.push(origin, diagnostic.at_component(&self.schema[definition].name));
                None
            }
        }
    }

    /// Gives whether the value is whole. Only a scene that is never spawned has one that is not.
    #[inline]
    fn note_needs(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) -> bool {
        let (schema, scene, mut is_whole) = (self.schema, self.scene, true);
        let contains = schema[schema[definition].ty].contains;
        if contains.assets || contains.gaps {
            value::visit(schema, schema[definition].ty, whole, |leaf, field| match leaf {
                Leaf::Asset(asset, _, usage) => self.wanted.add(Reference::from_canonical(asset), usage, |asset| {
                    let component = Some(schema[definition].name.clone());
                    Need { asset, usage, origin, entity: scene.address(row), component, field: field.to_string() }
                }),
                other => is_whole &= !matches!(other, Leaf::Gap),
            });
        }
        is_whole
    }

    #[inline]
    fn note_computed(&mut self, row: Row, origin: Origin, definition: DefinitionRef, whole: &[u8]) {
        let Binding::Native(component) = self.stage.types.binding(definition) else { return };
        let value = component.computed.as_ref().and_then(|_| self.stage.build(component.native, whole).ok());
        for (written, usage) in value.into_iter().flat_map(|value| component.computed_by(&*value)) {
            let (entity, name) = (self.scene.address(row), &self.schema[definition].name);
            let asset = self.stage.library.project().resolve(&written, None).and_then(|asset| {
                if usage == Usage::Instantiate {
                    let error = Diagnostic::error(
                        Code::InvalidReference,
                        format!("`{asset}` is computed, so it cannot be an instance"),
                    );
                    return Err(Box::new(error.hint("use `Usage::Prepare`, and spawn it when the entity is ready")));
                }
                asset.of_kind(if usage.needs_scene() { AssetKind::Scene } else { AssetKind::Any })
            });
            match asset {
                Ok(asset) => self.wanted.add(asset, usage, |asset| Need {
                    asset,
                    usage,
                    origin,
                    entity,
                    component: Some(name.clone()),
                    field: String::new(),
                }),
                Err(diagnostic) => self.problems.push(origin, diagnostic.at_entity(entity).at_component(name)),
            }
        }
    }

    fn implied_transform(&self) -> Option<Transform> {
        let types = &self.stage.types;
        let definition = *types.propagated.first()?;
        let Binding::Native(component) = types.binding(definition) else { return None };
        let packed =
            self.schema.required_value(definition, self.scene.values(Scene::ROOT).map(|value| value.definition()))?;
        let value = Unpacker::new(&types.natives, &self.stage.handles, &mut |_| Entity::PLACEHOLDER, packed)
            .value(component.native);
        value.ok()?.take().ok()
    }
}
