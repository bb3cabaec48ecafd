//! The one rule for what is kept of the running game: all that nobody has declared derived or transient.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::{
    archetype::Archetype,
    component::{ComponentId, ComponentInfo},
    prelude::*,
    reflect::AppTypeRegistry,
    relationship::RelationshipAccessor,
};
use bevy_reflect::Reflect;
use hashbrown::{HashMap, HashSet};
use maquette_core::{
    internal::is_engine_type,
    schema::{Definition, DefinitionRef, Provider, Role},
};

use super::{
    Types,
    engine::{self, Class, EngineClasses},
    reflect::attributes,
};
use crate::{
    annotations::{
        Annotation, Bookkeeping, Derives, ForeignAnnotations, ProvidesVisibility, Saved, Settles, Transient,
    },
    components::Persistent,
};

type MakeStandIn = dyn Fn(EntityRef) -> Option<Box<dyn Reflect>> + Send + Sync;

/// A reflected component that is saved in place of one that is not, and that turns into that one when it is inserted.
#[derive(Clone)]
pub(crate) struct StandIn {
    /// The component that is not reflected.
    pub original: TypeId,
    /// Whether it is left out of files while it has its default.
    pub has_default: bool,
    /// The type path of the one that is.
    pub path: &'static str,
    /// Gives `None` for a value that has no stand-in.
    pub make: Arc<MakeStandIn>,
}

#[derive(Resource, Default)]
pub(crate) struct StandIns(pub Vec<StandIn>);

/// What has been said of types that the schema does not hold, since some of those types are not reflected.
pub(crate) struct Keeping {
    classes: EngineClasses,
    saved: HashSet<TypeId>,
    transient: HashSet<TypeId>,
    bookkeeping: HashSet<TypeId>,
    derives: HashMap<TypeId, Derives>,
    pub settling: HashSet<TypeId>,
    pub visibility_providers: HashSet<TypeId>,
    pub stand_ins: Vec<StandIn>,
}

/// Each type that has the annotation `A`, in its own attributes or from the app.
fn annotated<A: Annotation + Clone>(world: &World) -> HashMap<TypeId, A> {
    let registry = world.resource::<AppTypeRegistry>().read();
    let own = registry.iter().filter_map(|it| Some((it.type_id(), attributes(it.type_info())?.get::<A>()?)));
    let foreign = world.resource::<ForeignAnnotations>().types_with::<A>();
    own.chain(foreign).map(|(ty, annotation)| (ty, annotation.clone())).collect()
}

impl Keeping {
    pub fn of(world: &World) -> Self {
        let mut derives = annotated(world);
        // By name, so that the runtime need not link the renderer.
        if let Some(sprite) =
            world.resource::<AppTypeRegistry>().read().get_with_type_path("bevy_sprite::sprite::Sprite")
        {
            derives.entry(sprite.type_id()).or_insert(Derives(&["Mesh2d", "MeshMaterial2d<SpriteMeshMaterial>"]));
        }
        Self {
            classes: world.resource::<EngineClasses>().clone(),
            saved: annotated::<Saved>(world).into_keys().collect(),
            transient: annotated::<Transient>(world).into_keys().collect(),
            bookkeeping: annotated::<Bookkeeping>(world).into_keys().collect(),
            derives,
            settling: annotated::<Settles>(world).into_keys().collect(),
            visibility_providers: annotated::<ProvidesVisibility>(world).into_keys().collect(),
            stand_ins: world.resource::<StandIns>().0.clone(),
        }
    }

    /// The class of one of the engine's types, with what the game has said of it. `None` for a type of the game.
    pub fn class(&self, path: &str, ty: Option<TypeId>) -> Option<Class> {
        if !is_engine_type(path) {
            return None;
        }
        Some(match ty {
            Some(ty) if self.transient.contains(&ty) => Class::Derived,
            Some(ty) if self.saved.contains(&ty) => Class::Saved,
            _ => self.classes.of(path).unwrap_or(Class::Unsaveable),
        })
    }
}

/// What some of an entity's components work out by themselves.
#[derive(Default)]
pub(crate) struct DerivedParts {
    /// Names of components and resources, as they were given.
    names: Vec<&'static str>,
    pub whole: Vec<DefinitionRef>,
    pub fields: Vec<(DefinitionRef, &'static str)>,
}

impl DerivedParts {
    /// Whether a component that may not be reflected is among them.
    pub fn has(&self, info: &ComponentInfo) -> bool {
        self.names.iter().any(|name| **name == *info.name() || **name == info.name().shortname().to_string())
    }
}

pub(crate) fn components<'w>(
    world: &'w World,
    archetype: &'w Archetype,
) -> impl Iterator<Item = (ComponentId, &'w ComponentInfo)> + Clone {
    archetype.components().iter().filter_map(|&id| Some((id, world.components().get_info(id)?)))
}

impl Types {
    /// Whether live values of a definition are read back into files.
    pub fn is_saved(&self, definition: DefinitionRef) -> bool {
        self.schema[definition].refused.is_none() && !self.schema[definition].metadata.transient
    }

    /// Whether a definition says how far something has played, which a scene does not hold.
    pub fn is_progress(&self, definition: DefinitionRef) -> bool {
        let path = self.schema[definition].path.as_deref().unwrap_or_default();
        self.keeping.classes.of(path) == Some(Class::Progress) && is_engine_type(path)
    }

    /// Whether these components make an entity a part of the app, which is neither saved nor despawned.
    pub fn is_app_part(&self, world: &World, archetype: &Archetype) -> bool {
        components(world, archetype).any(|(_, info)| {
            info.type_id().is_some_and(|ty| self.keeping.bookkeeping.contains(&ty))
                || self.keeping.classes.of(&info.name()) == Some(Class::App)
        })
    }

    /// Whether one of these components makes an entity a part of the game.
    pub fn has_game_state(&self, world: &World, archetype: &Archetype) -> bool {
        let has_pairs = self.relations().filter_map(|it| self.holder(it)).any(|id| archetype.contains(id));
        has_pairs
            || components(world, archetype).any(|(id, info)| match self.definition_of(id) {
                Some(definition) if self.schema[definition].role != Role::Component => false,
                Some(definition) if self.schema[definition].provider != Provider::Engine => true,
                // Alone, these say only how an entity is to be treated.
                Some(_) if info.type_id() == Some(TypeId::of::<Transient>()) => false,
                Some(_) if info.type_id() == Some(TypeId::of::<bevy_ecs::entity_disabling::Disabled>()) => false,
                Some(definition) => self.is_saved(definition) || Some(definition) == self.transform,
                None => info.type_id() == Some(TypeId::of::<Persistent>()) || self.stand_in_for(info).is_some(),
            })
    }

    pub fn stand_in_for(&self, info: &ComponentInfo) -> Option<&StandIn> {
        self.keeping.stand_ins.iter().find(|stand_in| Some(stand_in.original) == info.type_id())
    }

    /// What these components work out by themselves, as [`Derives`] says.
    pub fn derived_parts(&self, world: &World, archetype: &Archetype) -> DerivedParts {
        let mut parts = DerivedParts::default();
        for (_, info) in components(world, archetype) {
            let Some(Derives(names)) = info.type_id().and_then(|ty| self.keeping.derives.get(&ty)) else { continue };
            parts.names.extend_from_slice(names);
            // The engine means its own type, also where one of the game's has taken that name.
            let of_engine = |name: &str| {
                let is_it = |it: &Definition| {
                    it.path.as_ref().and_then(|path| path.strip_suffix(name)).is_some_and(|it| it.ends_with("::"))
                };
                self.schema
                    .definitions()
                    .find(|(_, it)| it.provider == Provider::Engine && is_it(it))
                    .map(|found| found.0)
            };
            let find = |name| {
                is_engine_type(&info.name()).then(|| of_engine(name)).flatten().or_else(|| self.schema.find(name))
            };
            for name in *names {
                match name.split_once('.') {
                    Some((name, field)) => parts.fields.extend(find(name).map(|it| (it, field))),
                    None => parts.whole.extend(find(name)),
                }
            }
        }
        parts
    }

    /// Each of these components that holds something which saving loses, with what to do about it.
    pub fn losses(&self, world: &World, archetype: &Archetype) -> Vec<(ComponentId, String, String)> {
        // A component that another requires comes back with that one.
        let required: HashSet<ComponentId> =
            components(world, archetype).flat_map(|(_, info)| info.required_components().iter_ids()).collect();
        let derived = self.derived_parts(world, archetype);
        let mut losses = Vec::new();
        for (id, info) in components(world, archetype) {
            let is_derived = derived.has(info) || self.definition_of(id).is_some_and(|it| derived.whole.contains(&it));
            // The game may have changed one that would be saved if files could spell it.
            let is_set_by_game = self.keeping.class(&info.name(), info.type_id()) == Some(Class::Saved);
            if (is_set_by_game || !required.contains(&id))
                && !is_derived
                && let Some(hint) = self.why_unsaved(id, info)
            {
                losses.push((id, info.name().shortname().to_string(), hint));
            }
        }
        losses
    }

    /// If a component or a resource holds something that saving loses, what to do about it.
    pub fn why_unsaved(&self, id: ComponentId, info: &ComponentInfo) -> Option<String> {
        let name = info.name();
        let is_declared_unsaved = info.type_id().is_some_and(|ty| {
            self.keeping.transient.contains(&ty) || self.keeping.bookkeeping.contains(&ty) || engine::is_role_marker(ty)
        });
        if is_declared_unsaved
            || self.stand_in_for(info).is_some()
            || matches!(info.relationship_accessor(), Some(RelationshipAccessor::RelationshipTarget { .. }))
        {
            return None;
        }
        if name.starts_with("maquette::relation::Relations<") {
            let is_known = self.schema.definitions().any(|(relation, _)| self.holder(relation) == Some(id));
            return (!is_known).then(|| "give the relation `#[derive(Reflect)]` and `#[reflect(Relation)]`".into());
        }
        let definition = self.definition_of(id).map(|definition| &self.schema[definition]);
        let path = definition.and_then(|it| it.path.as_deref()).unwrap_or(&name);
        // Bevy's renderer keeps many records that it does not reflect. Its other unreflected types are listed.
        if definition.is_none()
            && path.starts_with("bevy_")
            && is_engine_type(path)
            && self.keeping.classes.of(path).is_none()
        {
            return None;
        }
        let hint = match (self.keeping.class(path, info.type_id()), definition) {
            (Some(Class::Derived | Class::App), _) => return None,
            (Some(Class::Unsaveable), _) if name.ends_with("::ObservedBy") => {
                "use a global observer; or call `observe` in an `Add` observer, and say so with `app.annotate::<ObservedBy>(Transient)`"
            }
            (Some(Class::Unsaveable), _) => {
                "add it again in an observer, and say so with `app.annotate::<T>(Transient)`; or use `Saved` there"
            }
            (_, Some(known)) => return known.refused.clone().filter(|_| !known.metadata.transient),
            (Some(_), None) if name.starts_with("bevy_state::") => "call `app.register_state::<S>()`",
            (Some(_), None) => "register it with `app.register_type::<T>()`",
            (None, None) => {
                "give it `#[derive(Reflect)]` and `#[reflect(Component)]`, with `@Transient` if it is not to be saved"
            }
        };
        Some(hint.into())
    }
}
