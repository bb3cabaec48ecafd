//! Keeps an instance's arguments through a change of its scene. Where they reach, the old and the new version are compared
//! with the arguments in them, so those also follow a parameter to new targets.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use maquette_core::{Diagnostic, Report, Row, internal::SceneDiff, schema::DefinitionRef, value::Packed};

use crate::{
    arguments::{self, Affected, Given},
    context::{SceneContext, log_failure},
    types::Live,
};

/// The old and the new value of each component that an argument sets in either version, by new row.
#[derive(Default)]
pub(super) struct ArgumentChanges(BTreeMap<(Row, DefinitionRef), [Packed<Live>; 2]>);

/// An instance at one version of its scene.
pub(super) struct Version<'a> {
    pub entities: &'a [Entity],
    pub arguments: &'a [Given],
}

impl ArgumentChanges {
    /// `skipped` gets a warning for each argument that no longer applies.
    pub fn between(context: &SceneContext, diff: &SceneDiff, old: Version, new: Version, skipped: &mut Report) -> Self {
        let old_entity = |row: Row| old.entities[row as usize];
        let new_entity = |row: Row| new.entities[row as usize];
        let mut changes = BTreeMap::new();
        // What no longer applies is reported for the new version alone.
        for Affected { row, component, with } in
            arguments::affected(context, &diff.old, old_entity, old.arguments, drop)
        {
            if let Some(row) = diff.new_row[row as usize].filter(|&row| diff.new.has_component(row, component)) {
                changes.insert((row, component), [with, arguments::authored(&diff.new, row, component, new_entity)]);
            }
        }
        let warn = |report: Report| {
            let skip = |it: Diagnostic| it.with_consequence("the argument of a live instance is skipped");
            skipped.merge_new(report.into_warnings().map(skip));
        };
        for Affected { row, component, with } in
            arguments::affected(context, &diff.new, new_entity, new.arguments, warn)
        {
            let before = || match diff.old_row[row as usize].filter(|&old| diff.old.has_component(old, component)) {
                Some(old) => arguments::authored(&diff.old, old, component, old_entity),
                None => arguments::authored(&diff.new, row, component, new_entity),
            };
            changes.entry((row, component)).or_insert_with(|| [before(), Packed::default()])[1] = with;
        }
        Self(changes)
    }

    pub fn has(&self, row: Row, component: DefinitionRef) -> bool {
        self.0.contains_key(&(row, component))
    }

    /// `keeps_live` says of a component whether the game's change beats the file's. It also does where no file has changed the
    /// component, as `is_edited` tells, and only an argument has gained or lost a target.
    pub fn apply(
        self,
        world: &mut World,
        context: &SceneContext,
        entities: &[Entity],
        keeps_live: impl Fn(Row, DefinitionRef) -> bool,
        is_edited: impl Fn(Row, DefinitionRef) -> bool,
    ) {
        let schema = &*context.types.schema;
        let [mut live, mut merged, mut patch]: [Packed<Live>; 3] = Default::default();
        for ((row, component), [mut old, mut new]) in self.0 {
            let entity = entities[row as usize];
            if world.get_entity(entity).is_err() || context.types.read(world, entity, component, &mut live).is_none() {
                continue;
            }
            context.normalize(component, &mut old);
            context.normalize(component, &mut new);
            let ty = schema[component].ty;
            merged.set_to_merge(
                schema,
                ty,
                [&old, &new, &live],
                keeps_live(row, component) || !is_edited(row, component),
            );
            if patch.set_to_diff(schema, ty, &live, &merged) {
                log_failure(context.assign(&mut world.entity_mut(entity), component, &patch, &merged));
            }
        }
    }
}
