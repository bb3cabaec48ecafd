//! All that reflection shows of a world, in a form that two worlds can be compared in. It uses nothing of Maquette's.

use std::collections::{BTreeMap, BTreeSet};

use bevy::{
    asset::{ReflectAsset, ReflectHandle},
    ecs::{entity::EntityHashMap, resource::IsResource},
    prelude::*,
    reflect::{ReflectRef, TypeRegistry},
};

/// How far the numbers of a physical body may differ. Contacts start cold after a load, and a sleeping body wakes.
const BODY_TOLERANCE: f64 = 0.05;
const TOLERANCE: f64 = 1e-4;

/// What tells of the history of an app and not of its game: clocks, timings, and the working state of the engine.
/// The view disables a loaded joint while neither of its bodies moves.
const HISTORY: &str = "Time GlobalsUniform Diagnostics LastPhysicsTick PhysicsStepStart ConstraintGraph SolverData \
    BodyIslandNode SolverBodyIndex ColliderTreeProxyKey EnlargedAabb SleepTimer Sleeping VelocityIntegrationData \
    JointComponentId ThreadedAnimationGraphs VisibleEntities VisibleMeshEntities ContactSoftnessCoefficients \
    ComputedStackIndex UiStack PreSolveDeltaPosition PreSolveDeltaRotation TextLayoutInfo \
    JointDisabled XpbdVelocityProjection";

#[derive(Debug, PartialEq)]
enum Leaf {
    /// With its tolerance.
    Number(f64, f64),
    Text(String),
}

/// Each value, by its entity, its type and its field.
pub struct Picture(BTreeMap<String, Leaf>);

impl Picture {
    pub fn of_world(world: &World) -> Self {
        let is_root = |it: &EntityRef| !it.contains::<ChildOf>() && it.archetype().component_count() > 0;
        Self::of(world, world.iter_entities().filter(is_root).map(|root| root.id()).collect())
    }

    pub fn of_tree(world: &World, root: Entity) -> Self {
        let mut picture = Self::of(world, vec![root]);
        picture.0.retain(|path, _| !path.ends_with(" Level"));
        picture
    }

    fn of(world: &World, roots: Vec<Entity>) -> Self {
        let registry = world.resource::<AppTypeRegistry>().read();
        let mut labels = EntityHashMap::new();
        let mut open = Vec::new();
        for root in roots {
            let label = match (world.get::<Name>(root), world.get::<IsResource>(root)) {
                (Some(name), _) => name.to_string(),
                (_, Some(_)) => "resource".into(),
                _ => "unnamed".into(),
            };
            open.push((root, label));
        }
        while let Some((entity, label)) = open.pop() {
            for (number, &child) in world.get::<Children>(entity).into_iter().flatten().enumerate() {
                open.push((child, format!("{label}/{number}:{}", world.get::<Name>(child).map_or("", Name::as_str))));
            }
            labels.insert(entity, label);
        }
        let mut painter = Painter { world, registry: &registry, labels: &labels, tolerance: TOLERANCE };
        let mut leaves = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for (&id, label) in &labels {
            assert!(seen.insert(label) || label == "resource" || label == "unnamed", "`{label}` exists twice");
            let entity = world.entity(id);
            let is_physical = |at: &Entity| world.entity(*at).contains::<avian3d::prelude::RigidBody>();
            let mut upwards = std::iter::successors(Some(id), |&at| world.get::<ChildOf>(at).map(ChildOf::parent));
            painter.tolerance = if upwards.any(|at| is_physical(&at)) { BODY_TOLERANCE } else { TOLERANCE };
            // Bevy derives nothing for a disabled entity, so that shows only what is its own.
            let is_disabled = entity.contains::<bevy::ecs::entity_disabling::Disabled>();
            for component in entity.archetype().iter_components() {
                let ty = world.components().get_info(component).and_then(|info| registry.get(info.type_id()?));
                let Some(ty) = ty else { continue };
                let name = ty.type_info().type_path_table().short_path();
                let plain = name.split('<').next().unwrap();
                if let Some(value) = ty.data::<ReflectComponent>().and_then(|reflect| reflect.reflect(entity))
                    && (!is_disabled || ["Disabled", "Pooled", "Transform", "Shape", "LinearVelocity"].contains(&name))
                    && !HISTORY
                        .split_whitespace()
                        .chain(["IsResource", "Primitive", "ChangedLighting"])
                        .any(|ending| plain.ends_with(ending))
                {
                    painter.paint(value.as_partial_reflect(), format!("{label} {name}"), &mut leaves);
                }
            }
        }
        Self(leaves)
    }

    #[track_caller]
    pub fn assert_like(&self, twin: &Self, when: &str) {
        assert!(self.0.len() > 500, "{when}: there is next to nothing to compare");
        let mut differences = BTreeMap::new();
        for path in self.0.keys().chain(twin.0.keys()) {
            match (self.0.get(path), twin.0.get(path)) {
                (Some(Leaf::Number(a, tolerance)), Some(Leaf::Number(b, _))) if (a - b).abs() <= *tolerance => {}
                (a, b) if a == b => {}
                (a, b) => {
                    // One line for each type is enough to go on.
                    let ty = path.rsplit(' ').next().unwrap().split('.').next().unwrap();
                    differences.entry(ty).or_insert_with(|| format!("{path}: {a:?}, and in the twin {b:?}\n"));
                }
            }
        }
        assert!(differences.is_empty(), "{when}:\n{}", differences.into_values().collect::<String>());
    }
}

struct Painter<'a> {
    world: &'a World,
    registry: &'a TypeRegistry,
    labels: &'a EntityHashMap<String>,
    tolerance: f64,
}

impl Painter<'_> {
    fn paint(&self, value: &dyn PartialReflect, path: String, out: &mut BTreeMap<String, Leaf>) {
        let number = value.try_downcast_ref::<f32>().map(|&it| f64::from(it)).or(value.try_downcast_ref().copied());
        if let Some(number) = number.filter(|it| it.is_finite()) {
            out.insert(path, Leaf::Number(number, self.tolerance));
            return;
        }
        let mut text = String::new();
        let mut parts: Vec<(String, &dyn PartialReflect)> = Vec::new();
        let ty = value.get_represented_type_info().map(|info| info.type_id());
        let handle = ty.and_then(|ty| self.registry.get_type_data::<ReflectHandle>(ty));
        match value.reflect_ref() {
            _ if let Some(entity) = value.try_downcast_ref::<Entity>() => {
                let unlabelled = if self.world.get_entity(*entity).is_ok() { "outside" } else { "dead" };
                text = self.labels.get(entity).map_or(unlabelled, String::as_str).into();
            }
            _ if let Some(handle) = handle => {
                let handle = handle.downcast_handle_untyped(value.try_as_reflect().unwrap().as_any()).unwrap();
                let reflect = self.registry.get_type_data::<ReflectAsset>(handle.type_id());
                let asset = reflect.and_then(|reflect| reflect.get(self.world, handle.id()));
                text = format!("{:?} {}", handle.path(), asset.is_some());
                if let Some(mesh) = asset.and_then(|asset| asset.downcast_ref::<Mesh>()) {
                    text += &format!(
                        " {:?}",
                        mesh.attribute(Mesh::ATTRIBUTE_POSITION).map(|it| it
                            .get_bytes()
                            .iter()
                            .map(|&byte| u64::from(byte))
                            .sum::<u64>())
                    );
                } else if let Some(graph) = asset.and_then(|asset| asset.downcast_ref::<AnimationGraph>()) {
                    parts.extend(graph.graph.node_weights().enumerate().map(|(at, node)| (at.to_string(), node as _)));
                } else if let Some(material) = asset.filter(|asset| asset.is::<StandardMaterial>()) {
                    parts.push(("asset".into(), material.as_partial_reflect()));
                }
            }
            ReflectRef::Struct(it) => parts.extend(it.iter_fields().map(|(name, field)| (name.into(), field))),
            ReflectRef::TupleStruct(it) => parts = numbered(it.iter_fields()),
            ReflectRef::Tuple(it) => parts = numbered(it.iter_fields()),
            ReflectRef::List(it) => parts = numbered(it.iter()),
            ReflectRef::Array(it) => parts = numbered(it.iter()),
            ReflectRef::Set(it) => parts.extend(it.iter().map(|item| (self.key(item), item))),
            ReflectRef::Map(it) => parts.extend(it.iter().map(|(key, item)| (self.key(key), item))),
            ReflectRef::Enum(it) => {
                text = it.variant_name().into();
                parts = numbered(it.iter_fields().map(|field| field.value()));
            }
            ReflectRef::Opaque(it) => text = format!("{it:?}"),
        }
        for (name, part) in parts {
            self.paint(part, format!("{path}.{name}"), out);
        }
        out.insert(path, Leaf::Text(text));
    }

    fn key(&self, key: &dyn PartialReflect) -> String {
        let mut leaves = BTreeMap::new();
        self.paint(key, String::new(), &mut leaves);
        format!("{:?}", leaves.into_values()).replace(' ', "")
    }
}

fn numbered<'a>(parts: impl Iterator<Item = &'a dyn PartialReflect>) -> Vec<(String, &'a dyn PartialReflect)> {
    parts.enumerate().map(|(at, part)| (at.to_string(), part)).collect()
}
