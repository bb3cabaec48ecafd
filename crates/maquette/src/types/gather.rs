//! Builds a world's [`Types`] from its type registry and its project's types files.

use std::sync::Arc;

use bevy_ecs::{
    entity::Entity,
    reflect::{AppTypeRegistry, ReflectComponent, ReflectResource},
    relationship::RelationshipAccessor,
    world::World,
};
use bevy_reflect::{Reflect, ReflectFromPtr, TypeInfo, TypeRegistration};
use maquette_core::{
    Project, Report,
    schema::{Definition, Kind, Provider, Role, Schema, SchemaBuilder, Usage},
};

use super::{Binding, NativeComponent, TypeFilter, Types, engine, requirements};
use crate::{
    MaquettePlugin,
    annotations::ForeignAnnotations,
    assets::{DataTypes, Handles},
    host::HostTypes,
    native::{Describer, NativeRef, Natives, Packer, PlainLayout, Unpacker},
    relation::ReflectRelation,
};

/// The types that come from code, before the project's types files join them.
pub(crate) struct Gathered {
    schema: SchemaBuilder,
    natives: Natives,
    bindings: Vec<Binding>,
}

impl Gathered {
    pub fn from_registry(world: &mut World) -> Self {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        let mut registrations: Vec<&TypeRegistration> = registry.iter().collect();
        registrations.sort_by_key(|registration| registration.type_info().type_path());
        // All first: a relationship is known as one only once both of its sides are registered.
        for component in registrations.iter().filter_map(|registration| registration.data::<ReflectComponent>()) {
            component.register_component(world);
        }
        for relation in registrations.iter().filter_map(|registration| registration.data::<ReflectRelation>()) {
            (relation.register)(world);
        }
        let pairs = crate::declared::register_pairs(world);
        let world = &*world;
        let mut describer = Describer::new(&registry, world.resource::<ForeignAnnotations>());
        let mut bindings = Vec::new();
        let mut components = Vec::new();
        for registration in registrations {
            let Some((definition, binding)) = define(&mut describer, registration, world) else { continue };
            let definition = describer.schema.define(definition);
            components.extend(registration.data::<ReflectComponent>().map(|reflect| (definition, reflect)));
            bindings.push(binding);
        }
        describer.take_defaults();
        requirements::probe(&mut describer, &mut bindings, &components, world, &registry);
        let mut named = hashbrown::HashMap::new();
        for (ty, component) in world.get_resource::<HostTypes>().into_iter().flat_map(|all| &all.0) {
            let definition = ty.define(&mut describer.schema, &mut named);
            describer.schema.define(definition);
            bindings.push(component.clone().map_or(Binding::DeclaredRelation(pairs), Binding::Hosted));
        }
        Self { schema: describer.schema, natives: describer.natives, bindings }
    }

    /// The schema of the code alone.
    pub fn code_schema(world: &mut World) -> Result<Schema, Report> {
        let filter = crate::stage::Scenes::of(world)?.settings.filter.clone();
        Self::from_registry(world).schema.build_alone().map(|schema| restricted(schema, &filter))
    }

    pub fn into_types(self, world: &mut World, project: &Project, settings: &MaquettePlugin) -> Result<Types, Report> {
        let Self { schema, mut natives, mut bindings } = self;
        natives.project = Some(project.clone());
        let schema = if settings.has_view_types { schema.with_view_types() } else { schema };
        let schema = restricted(schema.build(project)?, &settings.filter);
        for (_, declared) in schema.definitions().skip(bindings.len()) {
            bindings.push(match declared.role {
                Role::Relation => Binding::DeclaredRelation(crate::declared::register_pairs(world)),
                Role::Asset => Binding::Unsupported,
                _ => Binding::Declared(crate::raw::register_declared(world, &declared.name)),
            });
        }
        let ids = schema.definitions().zip(&bindings);
        let by_component =
            ids.filter_map(|((definition, _), binding)| Some((binding.component_id()?, definition))).collect();
        let propagated = engine::PROPAGATED.iter().filter_map(|path| schema.find(path));
        let propagated =
            propagated.filter(|definition| matches!(bindings[definition.index()], Binding::Native(_))).collect();
        let has_grafts = schema.definitions().any(|(_, definition)| schema[definition.ty].contains.instances);
        let native = |binding: &Binding| match binding {
            Binding::Native(NativeComponent { native, .. }) | Binding::NativeRelation(native, ..) => Some(*native),
            _ => None,
        };
        let loosely_packed =
            bindings.iter().map(|it| native(it).filter(|&it| natives.has_several_spellings(it))).collect();
        Ok(Types { schema: Arc::new(schema), natives, bindings, by_component, propagated, has_grafts, loosely_packed })
    }
}

fn restricted(mut schema: Schema, filter: &TypeFilter) -> Schema {
    schema.restrict("this game does not allow it in scene files", |definition| filter.allows(definition));
    schema
}

fn define(describer: &mut Describer, registration: &TypeRegistration, world: &World) -> Option<(Definition, Binding)> {
    let info = registration.type_info();
    let (name, path) = (info.ty().short_path(), info.type_path());
    let role = if registration.contains::<ReflectRelation>() {
        Role::Relation
    } else if registration.contains::<ReflectResource>() {
        Role::Resource
    } else if registration.contains::<ReflectComponent>() {
        Role::Component
    } else if world.resource::<DataTypes>().contains(info.type_id()) {
        Role::Asset
    } else {
        if !engine::is_engine(path)
            && matches!(info, TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Enum(_))
        {
            let hint = format!(
                "if you mean `{path}`, give it `#[reflect(Component)]`, `#[reflect(Resource)]` or `#[reflect(Relation)]`"
            );
            describer.schema.near_miss(name, hint);
        }
        return None;
    };
    let described = describer.describe(info.ty(), Some(info), Usage::Load);
    let binding = described.as_ref().ok().and_then(|&native| match registration.data::<ReflectRelation>() {
        Some(relation) => Some(Binding::NativeRelation(native, relation.clone(), (relation.id)(world)?)),
        None if role == Role::Asset => Some(Binding::Asset(native, info.type_id())),
        None => component(&describer.natives, native, registration, world).map(Binding::Native),
    });
    let is_related_to = matches!(
        binding,
        Some(Binding::Native(NativeComponent {
            relationship: Some(RelationshipAccessor::RelationshipTarget { .. }),
            ..
        }))
    );
    let refused = engine::refusal(path).map(String::from).or_else(|| match &described {
        Err(culprit) => Some(format!("files cannot spell `{culprit}`; mark that field `#[reflect(ignore)]`, or give the type that holds it `#[reflect(Default)]`")),
        Ok(_) if binding.is_none() => Some("its registration lacks `ReflectFromPtr`; derive `Reflect` for it".into()),
        Ok(_) => is_related_to.then(|| "Bevy fills it in; write the other side of the relationship".into()),
    });
    let provider = if engine::is_engine(path) { Provider::Engine } else { Provider::Game };
    let mut metadata = describer.annotations(info).0;
    let given = describer.given_name(info);
    metadata.was.extend(given.map(|_| name.to_owned()));
    let name = given.unwrap_or(name);
    metadata.transient |= provider == Provider::Engine
        && role != Role::Asset
        && !engine::is_authored(path)
        && !world.resource::<ForeignAnnotations>().is_saved(info.type_id());
    // A resource that reflects only as a component would displace the world's own.
    let is_resource = |id| {
        world
            .components()
            .get_info(id)
            .is_some_and(|info| info.required_components().iter_ids().any(|id| id == bevy_ecs::resource::IS_RESOURCE))
    };
    let role =
        if binding.as_ref().and_then(Binding::component_id).is_some_and(is_resource) { Role::Resource } else { role };
    let ty = described.map_or_else(|_| None, |native| Some(describer.natives[native].ty));
    let ty = ty.unwrap_or_else(|| describer.schema.add(Kind::Any));
    let definition = Definition {
        name: name.into(),
        path: Some(path.into()),
        role,
        ty,
        provider,
        metadata,
        requires: vec![],
        refused,
    };
    Some((definition, binding.unwrap_or(Binding::Unsupported)))
}

fn component(
    natives: &Natives,
    native: NativeRef,
    registration: &TypeRegistration,
    world: &World,
) -> Option<NativeComponent> {
    let info = world.components().get_info(world.components().get_id(registration.type_id())?)?;
    let from_ptr =
        registration.data::<ReflectFromPtr>().filter(|from_ptr| from_ptr.type_id() == registration.type_id())?;
    let needs_drop = info.drop().is_some();
    let copyable =
        (!needs_drop).then(|| sample(natives, native)).flatten().filter(|sample| sample.reflect_clone().is_ok());
    Some(NativeComponent {
        id: info.id(),
        native,
        layout: info.layout(),
        from_ptr: from_ptr.clone(),
        needs_drop,
        plain: copyable.and_then(|sample| Some((PlainLayout::of(natives, native, &*sample)?, sample))),
        relationship: info.relationship_accessor().cloned(),
        rank: info.required_components().iter_ids().count(),
        unprobed: Vec::new(),
        is_reinserted: !info.mutable() || has_change_hooks(info.hooks().clone()),
        computed: registration.data().cloned(),
    })
}

/// Bevy tells only by refusing a second hook.
fn has_change_hooks(mut hooks: bevy_ecs::lifecycle::ComponentHooks) -> bool {
    hooks.try_on_insert(|_, _| {}).and_then(|hooks| hooks.try_on_discard(|_, _| {})).is_none()
}

/// Some value of a type: its default, if it has one.
pub(super) fn sample(natives: &Natives, native: NativeRef) -> Option<Box<dyn Reflect>> {
    let mut packed = Vec::new();
    Packer::new(natives, &mut Entity::to_bits, &mut packed).sample(native)?;
    Unpacker::new(natives, &Handles::default(), &mut |_| Entity::PLACEHOLDER, &packed).value(native).ok()
}
