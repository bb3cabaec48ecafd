//! What a capture makes of one set of components.

use std::any::TypeId;

use bevy_ecs::{archetype::Archetype, component::ComponentId, prelude::*};
use hashbrown::HashSet;
use maquette_core::{
    internal::is_only_in_saves,
    schema::{DefinitionRef, Provider, Role},
};

use super::Scope;
use crate::{
    annotations::Transient,
    components::{AdditiveLevel, Level, Persistent, Shared, SpawnedScene, Streaming},
    context::SceneContext,
    types::{self, ANIMATED_BY_PATH, DerivedParts, StandIn},
};

/// Where a saved value is read.
pub(super) enum Source {
    Component,
    StandIn(StandIn),
}

/// What the entities of one archetype have in common.
pub(super) struct Makeup {
    /// Its position among those of one capture.
    pub number: usize,
    /// The components that are saved, in the order that they are written.
    pub saved: Vec<(DefinitionRef, Source)>,
    pub relations: Vec<DefinitionRef>,
    /// Each of its components that the schema has, saved or not.
    pub present: Vec<DefinitionRef>,
    /// The saved components that they lack, although others require them.
    pub lacking: Vec<DefinitionRef>,
    pub derived: DerivedParts,
    /// The components that are not saved, and that come back by themselves with what they require.
    pub returning: Vec<DefinitionRef>,
    /// Each component that is lost, with its name and what to do about it.
    pub losses: Vec<(ComponentId, String, String)>,
    pub spawned_scene: Option<DefinitionRef>,
    pub has_transients: bool,
    /// Whether a clip sets their `Transform`.
    pub is_animated: bool,
    /// Whether physics has brought them to rest.
    pub is_settled: bool,
    /// Whether a plugin will give them their `Visibility` again.
    pub has_visibility_provider: bool,
    /// Whether they are transient, or parts of the app.
    pub is_transient: bool,
    /// The same, or still streaming.
    pub is_never_saved: bool,
    pub is_persistent: bool,
    pub is_level: bool,
    pub is_additive: bool,
    pub is_shared: bool,
}

impl Makeup {
    pub fn of(world: &World, context: &SceneContext, scope: Scope, archetype: &Archetype, number: usize) -> Self {
        let types = &context.types;
        let schema = &*types.schema;
        let components = types::components(world, archetype);
        let has = |id: Option<ComponentId>| id.is_some_and(|id| archetype.contains(id));
        let has_any = |among: &HashSet<TypeId>| {
            components.clone().any(|(_, it)| it.type_id().is_some_and(|ty| among.contains(&ty)))
        };
        let derived = types.derived_parts(world, archetype);

        let mut present = Vec::new();
        let mut saved = Vec::new();
        let mut returning = Vec::new();
        let mut sources = Vec::new();
        for (id, info) in components.clone() {
            let own = types.definition_of(id).filter(|&it| schema[it].role == Role::Component);
            sources.extend(own.map(|definition| (id, info, definition, Source::Component)));
            // Beside a component that is reflected, a stand-in holds the fields that reflection ignores.
            if let Some(stand_in) = types.stand_in_for(info).filter(|_| !derived.has(info))
                && let Some(definition) = schema.find(stand_in.path)
            {
                sources.push((id, info, definition, Source::StandIn(stand_in.clone())));
            }
        }
        for (id, info, definition, source) in sources {
            present.push(definition);
            // A scene holds what a `SceneInstance` has spawned as an instance like any other.
            let is_for_saves = is_only_in_saves(&schema[definition]) || types.is_progress(definition);
            if derived.whole.contains(&definition) {
                returning.push(definition);
            } else if types.is_saved(definition) && (scope.is_save() || !is_for_saves) {
                saved.push((definition, source));
            } else if schema[definition].provider == Provider::Engine
                && types.why_unsaved(id, info).is_none()
                && !is_for_saves
            {
                returning.push(definition);
            }
        }
        saved.sort_by_key(|(definition, _)| (!types.propagated.contains(definition), &schema[*definition].name));

        let is_transient = has(world.component_id::<Transient>()) || types.is_app_part(world, archetype);
        let is_never_saved = is_transient || has(world.component_id::<Streaming>());
        Self {
            number,
            saved,
            relations: types.relations().filter(|&it| has(types.holder(it)) && types.is_saved(it)).collect(),
            lacking: types.lacking(&present),
            derived,
            returning,
            losses: types.losses(world, archetype),
            spawned_scene: world.component_id::<SpawnedScene>().and_then(|id| types.definition_of(id)),
            has_transients: present.iter().any(|&it| schema[it].metadata.transient && schema[it].refused.is_none()),
            present,
            is_animated: components.clone().any(|(_, info)| &*info.name() == ANIMATED_BY_PATH),
            is_settled: has_any(&types.keeping.settling),
            has_visibility_provider: has_any(&types.keeping.visibility_providers),
            is_transient,
            is_never_saved,
            is_persistent: has(world.component_id::<Persistent>()),
            is_level: has(world.component_id::<Level>()),
            is_additive: has(world.component_id::<AdditiveLevel>()),
            is_shared: has(world.component_id::<Shared>()),
        }
    }

    /// The position of a component among those that are saved.
    pub fn column_of(&self, definition: DefinitionRef) -> Option<usize> {
        self.saved.iter().position(|(saved, _)| *saved == definition)
    }
}
