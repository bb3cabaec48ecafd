//! Builds a world's [`Types`] from its type registry, its host's types and its project's types files.

use std::sync::Arc;

use bevy_ecs::{
    lifecycle::ComponentHooks,
    reflect::{AppTypeRegistry, ReflectComponent, ReflectResource},
    relationship::RelationshipAccessor,
    resource::IS_RESOURCE,
    world::World,
};
use bevy_reflect::{TypeInfo, TypeRegistration};
use hashbrown::HashMap;
use maquette_core::{
    Code, Diagnostic, Project, Report,
    internal::is_engine_type,
    schema::{Definition, DefinitionRef, Kind, Provider, Role, Schema, SchemaBuilder, TRANSFORM_PATH},
};

use super::{
    Binding, HostTypes, NativeBinding, NativeRef, Natives, Types, declared,
    engine::{self, Class},
    keeping::Keeping,
    reflect::Describer,
    requirements,
};
use crate::{
    annotations::ForeignAnnotations,
    assets::AssetTypes,
    raw::{DeclaredId, NativeComponent},
    relation::ReflectRelation,
    settings::{Settings, TypeFilter},
};

/// The types that come from code, before the project's types files join them.
pub(crate) struct CodeTypes {
    schema: SchemaBuilder,
    natives: Natives,
    bindings: Vec<Binding>,
    keeping: Keeping,
}

impl CodeTypes {
    pub fn gather(world: &mut World) -> Self {
        let registry = world.resource::<AppTypeRegistry>().clone();
        // A range does not register the type of its bounds.
        registry.write().register::<std::time::Duration>();
        let keeping = Keeping::of(world);
        let registry = registry.read();
        let mut registrations: Vec<&TypeRegistration> = registry.iter().collect();

        registrations.sort_by_key(|registration| registration.type_info().type_path());
        // All are registered before any is looked at, since Bevy knows a relationship only once it has both sides.
        for component in registrations.iter().filter_map(|registration| registration.data::<ReflectComponent>()) {
            component.register_component(world);
        }
        for relation in registrations.iter().filter_map(|registration| registration.data::<ReflectRelation>()) {
            (relation.register)(world);
        }
        let declared_pairs = declared::register_pairs(world);

        let mut describer = Describer::new(&registry, world.resource::<ForeignAnnotations>());
        let mut bindings = Vec::new();
        let mut components = Vec::new();
        for registration in registrations {
            if engine::is_role_marker(registration.type_id()) {
                let name = registration.type_info().ty().short_path();
                describer.schema.near_miss(name, format!("if you mean Maquette's `{name}`, only code can add that"));
                continue;
            }
            let Some(role) = role_of(world, registration) else {
                note_near_miss(&mut describer.schema, registration.type_info());
                continue;
            };
            let (definition, binding) = define(&mut describer, world, &keeping, registration, role);
            let definition = describer.schema.define(definition);
            if let Some(reflect) = registration.data::<ReflectComponent>() {
                components.push((definition, reflect));
            }
            bindings.push(binding);
        }
        describer.take_defaults();
        requirements::probe(&mut describer, &mut bindings, &components, world, &registry);

        if let Some(HostTypes(host_types)) = world.get_resource() {
            let mut named = HashMap::new();
            for (ty, component) in host_types {
                let definition = ty.define(&mut describer.schema, &mut named);
                describer.schema.define(definition);
                bindings.push(component.clone().map_or(Binding::DeclaredRelation(declared_pairs), Binding::Hosted));
            }
        }
        Self { schema: describer.schema, natives: describer.natives, bindings, keeping }
    }

    /// The schema of the code alone, to export as a types file, and a warning for all that it lacks.
    pub fn schema(world: &mut World) -> Result<(Schema, Report), Report> {
        let filter = Settings::of(world)?.filter.clone();
        let Self { schema, natives, bindings, .. } = Self::gather(world);
        let schema = schema.build_alone()?;
        let mut warnings = Report::default();
        for ((_, definition), binding) in schema.definitions().zip(&bindings) {
            if definition.metadata.transient || definition.provider == Provider::Engine || !filter.allows(definition) {
                continue;
            }
            let name = &definition.name;
            if let Some(native) = binding.native() {
                let members = natives.unsaved_fields(native).into_iter().chain(natives.unsaved_variants(native));
                warnings.extend(members.map(|warning| warning.at_component(name)));
            } else if let (Some(reason), Provider::Game) = (&definition.refused, definition.provider) {
                let warning = Diagnostic::warning(Code::Unsaved, format!("files cannot hold `{name}`"));
                warnings.extend([warning.at_component(name).hint(reason)]);
            }
        }
        Ok((restricted(schema, &filter), warnings))
    }

    /// Adds the project's types files, and gives each type that they declare a component.
    pub fn into_types(self, world: &mut World, project: &Project, settings: &Settings) -> Result<Types, Report> {
        let Self { schema, mut natives, mut bindings, keeping } = self;
        natives.project = Some(project.clone());
        let schema = if settings.has_view_types { schema.with_view_types() } else { schema };
        let schema = restricted(schema.build(project)?, &settings.filter);
        for (_, declared) in schema.definitions().skip(bindings.len()) {
            bindings.push(match declared.role {
                Role::Relation => Binding::DeclaredRelation(declared::register_pairs(world)),
                Role::Asset => Binding::Unsupported,
                _ => Binding::Declared(DeclaredId::register(world, &declared.name)),
            });
        }

        let mut by_component = HashMap::new();
        let mut without_one_encoding = Vec::new();
        for ((definition, _), binding) in schema.definitions().zip(&bindings) {
            if let Some(id) = binding.component_id() {
                by_component.insert(id, definition);
            }
            let native = match binding {
                Binding::Native(NativeBinding { native, .. }) | Binding::NativeRelation(native, ..) => Some(*native),
                _ => None,
            };
            without_one_encoding.push(native.filter(|&native| natives.has_several_encodings(native)));
        }
        let is_native = |definition: &DefinitionRef| matches!(bindings[definition.index()], Binding::Native(_));
        let transform = schema.find(TRANSFORM_PATH).filter(is_native);
        let visibility = schema.find(engine::VISIBILITY_PATH).filter(is_native);
        let instantiating =
            schema.definitions().filter(|(_, it)| it.role == Role::Component && schema[it.ty].contains.instances);
        let instantiating = instantiating.map(|(definition, _)| definition).collect();
        Ok(Types {
            schema: Arc::new(schema),
            natives,
            bindings,
            by_component,
            transform,
            visibility,
            propagated: [transform, visibility].into_iter().flatten().collect(),
            keeping,
            instantiating,
            without_one_encoding,
        })
    }
}

fn restricted(mut schema: Schema, filter: &TypeFilter) -> Schema {
    schema.restrict("this game does not allow it in scene files", |definition| filter.allows(definition));
    schema
}

/// Where files may write a reflected type, if anywhere.
fn role_of(world: &World, registration: &TypeRegistration) -> Option<Role> {
    // A resource may reflect as a component alone. On an entity of a scene it would displace the world's own.
    let is_resource = || {
        let info = world.components().get_id(registration.type_id()).and_then(|id| world.components().get_info(id));
        info.is_some_and(|info| info.required_components().iter_ids().any(|id| id == IS_RESOURCE))
    };
    if registration.contains::<ReflectRelation>() {
        Some(Role::Relation)
    } else if registration.contains::<ReflectResource>() {
        Some(Role::Resource)
    } else if registration.contains::<ReflectComponent>() {
        Some(if is_resource() { Role::Resource } else { Role::Component })
    } else if world.resource::<AssetTypes>().codecs.values().any(|codec| codec.stored == registration.type_id()) {
        Some(Role::Asset)
    } else {
        None
    }
}

/// Prepares a hint for a file that names a game's type whose `#[reflect(Component)]` has been forgotten.
fn note_near_miss(schema: &mut SchemaBuilder, info: &TypeInfo) {
    let path = info.type_path();
    if !is_engine_type(path) && matches!(info, TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Enum(_)) {
        let hint = format!(
            "if you mean `{path}`, give it `#[reflect(Component)]`, `#[reflect(Resource)]` or `#[reflect(Relation)]`"
        );
        schema.near_miss(info.ty().short_path(), hint);
    }
}

fn define(
    describer: &mut Describer,
    world: &World,
    keeping: &Keeping,
    registration: &TypeRegistration,
    role: Role,
) -> (Definition, Binding) {
    let info = registration.type_info();
    let path = info.type_path();
    let described = describer.describe(info);
    let binding =
        described.as_ref().ok().and_then(|&native| bind(&describer.natives, native, world, registration, role));

    let refused = match (engine::refusal(path), &described, &binding) {
        (Some(reason), ..) => Some(reason.into()),
        (_, Err(culprit), _) => Some(format!(
            "files cannot spell `{culprit}`; mark that field `#[reflect(ignore)]`, or give the type that holds it \
             `#[reflect(Default)]`"
        )),
        (.., None) => Some("its registration lacks `ReflectFromPtr`; derive `Reflect` for it".into()),
        (.., Some(Binding::Native(native))) => match native.relationship {
            Some(RelationshipAccessor::RelationshipTarget { .. }) => {
                Some("Bevy fills it in; write the other side of the relationship".into())
            }
            _ => None,
        },
        _ => None,
    };

    let provider = if is_engine_type(path) { Provider::Engine } else { Provider::Game };
    let (mut metadata, _) = describer.annotations(info);
    let mut name = info.ty().short_path();
    if let Some(given) = describer.given_name(info) {
        metadata.was.push(name.into());
        name = given;
    }
    // `State<Stage>` was `State<Mode>` if `Stage` was `Mode`.
    for argument in info.generics().iter().filter_map(|generic| describer.registered(generic.type_id())) {
        let present = format!("<{}>", argument.ty().short_path());
        for former in describer.annotations(argument).0.was {
            let spelled = info.ty().short_path();
            if spelled.contains(&present) {
                metadata.was.push(spelled.replace(&present, &format!("<{former}>")));
            }
        }
    }
    metadata.transient |= role != Role::Asset
        && matches!(keeping.class(path, Some(info.type_id())), Some(Class::Derived | Class::App | Class::Unsaveable));

    let ty = match described {
        Ok(native) => describer.natives[native].ty,
        Err(_) => describer.schema.add(Kind::Any),
    };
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
    (definition, binding.unwrap_or(Binding::Unsupported))
}

fn bind(
    natives: &Natives,
    native: NativeRef,
    world: &World,
    registration: &TypeRegistration,
    role: Role,
) -> Option<Binding> {
    if let Some(relation) = registration.data::<ReflectRelation>() {
        return Some(Binding::NativeRelation(native, relation.clone(), (relation.id)(world)?));
    }
    if role == Role::Asset {
        return Some(Binding::Asset(native, registration.type_id()));
    }
    let mut component = NativeComponent::new(world, registration)?;
    if let Some(encoding) = natives.flat_encoding(native)
        && let Some(sample) = natives.sample(native)
    {
        component.measure(sample, registration.data().cloned(), encoding);
    }
    let info = world.components().get_info(component.id())?;
    let hooks = || info.hooks().clone();
    let has_both_hooks = hooks().try_on_insert(|_, _| {}).is_none() && hooks().try_on_discard(|_, _| {}).is_none();
    Some(Binding::Native(NativeBinding {
        component,
        native,
        relationship: info.relationship_accessor().cloned(),
        is_relationship: !info.mutable() && has_both_hooks && natives.has_entities(native),
        required_count: info.required_components().iter_ids().count(),
        required_at_run_time: Vec::new(),
        is_reinserted: !info.mutable() || has_change_hooks(info.hooks().clone()),
        computed: registration.data().cloned(),
    }))
}

/// Whether a component has an insert or a discard hook. Bevy tells that only by refusing a second one.
pub(crate) fn has_change_hooks(mut hooks: ComponentHooks) -> bool {
    hooks.try_on_insert(|_, _| {}).and_then(|hooks| hooks.try_on_discard(|_, _| {})).is_none()
}
