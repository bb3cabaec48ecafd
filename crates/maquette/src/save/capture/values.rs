//! One live entity's components, less what a file would give it anyway.

use std::{borrow::Cow, rc::Rc};

use bevy_ecs::{
    component::{ComponentId, ComponentInfo},
    prelude::*,
};
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Reference, Row, Scene, Value,
    internal::{is_only_in_saves, json::quote},
    schema::{DefinitionRef, Kind, Schema, TypeRef},
    value::{self, Below, EntityField, FieldPath, Offsets, Packed, Rewrite},
};

use super::{
    Scope,
    set::{SaveSet, SavedInstance},
    text::Members,
    warnings::{Subject, Warnings},
};
use crate::{
    annotations::Transient,
    components::{Persistent, SpawnedScene},
    context::SceneContext,
    hierarchy::{self, has, is_alive},
    instance::{self, Survivors},
    types::{ANIMATED_BY_PATH, Binding, Fidelity, Live},
};

/// What an entry says of one entity's values.
#[derive(Default)]
pub(super) struct Sections {
    pub remove: Members,
    pub patch: Members,
    pub components: Members,
    pub relations: Members,
    /// The keys of the instances that its `instantiate` fields would bring, and that the live entity does not have.
    pub missing_instances: Vec<String>,
}

/// The row of a saved instance that an entity is compared with.
#[derive(Clone, Copy)]
pub(super) struct Base<'a> {
    pub instance: &'a SavedInstance,
    pub row: Row,
}

/// What entities with the same components have in common.
struct ArchetypeInfo {
    /// The components that are saved, in the order that they are written.
    saved: Vec<DefinitionRef>,
    relations: Vec<DefinitionRef>,
    has_transients: bool,
    /// Whether a clip sets their `Transform`.
    is_animated: bool,
    /// Whether a plugin will give them their `Visibility` again.
    has_visibility_provider: bool,
}

/// Writes live values as their differences from authored ones.
pub(super) struct Differ<'a> {
    world: &'a World,
    pub context: &'a SceneContext,
    pub schema: &'a Schema,
    pub set: &'a SaveSet,
    scope: Scope,
    spawned_scene: Option<DefinitionRef>,
    pub warnings: Warnings,
    by_archetype: Vec<Option<Rc<ArchetypeInfo>>>,
    /// What loading would give the value in hand if the file said nothing of it, as its scene has it.
    pub authored: Packed<Offsets>,
    /// The same, in a form that can be compared with `live`.
    start: Packed<Live>,
    /// The value in hand.
    pub live: Packed<Live>,
    spare: Packed<Live>,
}

fn same_entity(word: u64, _: &FieldPath) -> Option<u64> {
    Some(word)
}

impl<'a> Differ<'a> {
    pub fn new(world: &'a World, context: &'a SceneContext, set: &'a SaveSet, scope: Scope) -> Self {
        Self {
            world,
            context,
            schema: &context.types.schema,
            set,
            scope,
            spawned_scene: world.component_id::<SpawnedScene>().and_then(|id| context.types.definition_of(id)),
            warnings: Warnings::default(),
            by_archetype: vec![None; world.archetypes().len()],
            authored: Packed::default(),
            start: Packed::default(),
            live: Packed::default(),
            spare: Packed::default(),
        }
    }

    /// Writes an entity's values. `base` is `None` for one that is no part of a saved instance.
    pub fn entity(&mut self, entity: EntityRef, base: Option<Base>, out: &mut Sections) {
        let types = &self.context.types;
        let info = self.archetype_info(entity);
        let authored = base.map(|base| base.instance.scene.values(base.row)).into_iter().flatten();
        for value in authored.clone().filter(|value| value.target().is_none()) {
            if types.is_saved(value.definition()) && !types.is_on(entity, value.definition()) {
                quote(out.remove.item(), &self.schema[value.definition()].name);
            }
        }

        // Loading gives the entity its saved components, and those of its scene that are never saved.
        let unsaved =
            authored.clone().map(|value| value.definition()).filter(|&definition| !types.is_saved(definition));
        let after_loading = info.saved.iter().copied().chain(unsaved);
        for &definition in &info.saved {
            if Some(definition) == types.transform && info.is_animated && base.is_some() {
                continue;
            }
            if self.is_spawned_again(entity, definition) {
                continue;
            }
            let written = authored.clone().find(|value| value.definition() == definition);
            let required = self.schema.required_value(definition, after_loading.clone());
            let inherited = Inherited { base, written, required };
            self.component(entity, &info, definition, inherited, out);
        }
        if base.is_none() && info.has_transients {
            self.authored_transients(entity.id(), &mut out.components);
        }
        if !info.relations.is_empty() || authored.clone().any(|value| value.target().is_some()) {
            self.pairs(entity, &info.relations, base, out);
        }
    }

    fn component(
        &mut self,
        entity: EntityRef,
        info: &ArchetypeInfo,
        definition: DefinitionRef,
        inherited: Inherited,
        out: &mut Sections,
    ) {
        let Inherited { base, written, required } = inherited;
        let schema = self.schema;
        let name = &schema[definition].name;
        let ty = schema[definition].ty;
        match (written, required) {
            (Some(written), _) => {
                value::complete(
                    schema,
                    ty,
                    required.or(schema[ty].default_value()),
                    written.written(),
                    self.authored.refill(),
                );
            }
            (None, Some(required)) => self.authored.refill().extend_from_slice(required),
            (None, None) => {}
        }
        let is_inherited = written.is_some() || required.is_some();
        let has_targets = !is_inherited || self.link_start(definition, base);
        if !self.read(entity, definition) {
            // What cannot be saved stays as it is authored, unless that would point at something removed.
            if written.is_some() && !has_targets {
                quote(out.remove.item(), name);
            }
            return;
        }
        if Some(definition) == self.context.types.transform && self.scope.subtree() == Some(entity.id()) {
            self.leave_out_position(entity, definition, is_inherited);
        }
        if !is_inherited && self.is_supplied_again(entity.id(), info, definition, base.is_some()) {
            return;
        }
        if schema[ty].contains.instances {
            let authored =
                if written.is_some() { value::field_instances(schema, definition, &self.start) } else { Vec::new() };
            for field in value::field_instances(schema, definition, &self.live) {
                if !authored.contains(&field) {
                    out.missing_instances.push(field.keys(schema, definition).swap_remove(0));
                }
            }
        }
        // A requirement of a component that the game has added is not there yet when a `patch` applies.
        let is_in_scene = base.is_some_and(|base| base.instance.scene.has_component(base.row, definition));
        let section = if is_inherited && is_in_scene { &mut out.patch } else { &mut out.components };
        self.write(definition, is_inherited, name, section);
    }

    /// `level` is the instance whose resources the file's patch.
    pub fn resource(&mut self, definition: DefinitionRef, level: Option<&SavedInstance>, out: &mut Members) {
        let written = level.and_then(|level| level.scene.resources().find(|value| value.definition() == definition));
        if let Some(written) = written {
            written.complete(self.authored.refill());
            self.link_start(definition, level.map(|instance| Base { instance, row: Scene::ROOT }));
        }
        if let Some(holder) = self.context.types.resource_entity(self.world, definition)
            && let Ok(holder) = self.world.get_entity(holder)
            && self.read(holder, definition)
        {
            self.warn_of_unsaved_fields(None, definition);
            self.write(definition, written.is_some(), &self.schema[definition].name, out);
        }
    }

    fn archetype_info(&mut self, entity: EntityRef) -> Rc<ArchetypeInfo> {
        let archetype = entity.archetype();
        if let Some(known) = &self.by_archetype[archetype.id().index()] {
            return known.clone();
        }
        let types = &self.context.types;
        let components: Vec<_> =
            archetype.iter_components().filter_map(|id| Some((id, self.world.components().get_info(id)?))).collect();
        self.warn_of_unsaved_types(entity.id(), &components);

        let definitions = components.iter().filter_map(|&(id, _)| types.definition_of(id));
        let mut saved: Vec<_> = definitions.clone().filter(|&definition| types.is_saved(definition)).collect();
        if !self.scope.is_save() {
            // A scene holds what a `SceneInstance` has spawned as an instance like any other.
            saved.retain(|&definition| !is_only_in_saves(&self.schema[definition]));
        }
        saved.sort_by_key(|&definition| (!types.propagated.contains(&definition), &self.schema[definition].name));
        let info = ArchetypeInfo {
            saved,
            relations: types.relations().filter(|&it| types.is_on(entity, it) && types.is_saved(it)).collect(),
            has_transients: definitions
                .map(|it| &self.schema[it])
                .any(|it| it.metadata.transient && it.refused.is_none()),
            is_animated: components.iter().any(|(_, info)| &*info.name() == ANIMATED_BY_PATH),
            has_visibility_provider: components
                .iter()
                .filter_map(|(_, info)| info.type_id())
                .any(|id| types.visibility_providers.contains(&id)),
        };
        for &definition in info.saved.iter().chain(&info.relations) {
            self.warn_of_unsaved_fields(Some(entity.id()), definition);
        }
        self.by_archetype[archetype.id().index()].insert(Rc::new(info)).clone()
    }

    /// A component that another requires comes back with that one, and so is no loss.
    fn warn_of_unsaved_types(&mut self, entity: Entity, components: &[(ComponentId, &ComponentInfo)]) {
        let required: HashSet<ComponentId> =
            components.iter().flat_map(|(_, info)| info.required_components().iter_ids()).collect();
        for &(id, info) in components.iter().filter(|(id, _)| !required.contains(id)) {
            if let Some(hint) = self.context.types.why_unsaved(id, info) {
                let name = info.name().shortname().to_string();
                let mut warning = Diagnostic::warning(Code::Unsaved, format!("`{name}` is not saved, on any entity"));
                warning.entity = self.set.address(entity);
                self.warnings.add_for_type(Subject::Component(id), warning.at_component(name).hint(hint));
            }
        }
    }

    fn warn_of_unsaved_fields(&mut self, entity: Option<Entity>, definition: DefinitionRef) {
        for (number, mut warning) in self.context.types.unsaved_fields(definition).into_iter().enumerate() {
            warning.entity = entity.and_then(|entity| self.set.address(entity));
            let warning = warning.at_component(&self.schema[definition].name);
            self.warnings.add_for_type(Subject::Field(definition, number), warning);
        }
    }

    fn warn(&mut self, owner: Entity, name: &str, mut warning: Diagnostic) {
        warning.entity = self.set.address(owner);
        self.warnings.of_values.push(warning.at_component(name));
    }

    pub fn warn_outside(&mut self, owner: Entity, name: &str, target: Entity, field: &str, outcome: &str) {
        let target = if is_alive(self.world, target) {
            format!("`{}`, which is outside what is saved", hierarchy::path(self.world, target))
        } else {
            "an entity that is gone".into()
        };
        let warning = Diagnostic::warning(Code::OutsideReference, format!("`{name}` points at {target}, {outcome}"));
        self.warn(owner, name, warning.at_field(field).hint("set it again after loading"));
    }

    /// Makes `start` from `authored`. Gives whether all its targets are still there.
    pub fn link_start(&mut self, definition: DefinitionRef, base: Option<Base>) -> bool {
        let ty = self.schema[definition].ty;
        let mut has_targets = true;
        if self.schema[ty].contains.entities {
            let linked = self.authored.map_patch(self.schema, ty, |word| {
                let target = base.and_then(|base| base.instance.entity_at(word.row_from(base.row)?));
                has_targets &= target.is_some();
                Some(target.unwrap_or(Entity::PLACEHOLDER))
            });
            self.start = linked.unwrap_or_default();
        } else {
            self.start.refill().extend_from_slice(&self.authored);
        }
        if let Some(Base { instance, row }) = base
            && let Ok(index) = instance.affected.binary_search_by_key(&(row, definition), |it| (it.row, it.component))
        {
            self.start.refill().extend_from_slice(&instance.affected[index].with);
        }
        self.context.normalize(definition, &mut self.start);
        if self.schema[ty].contains.transients {
            let same = &mut same_entity;
            let rule = Rewrite { drops_transients: true, ..Rewrite::patch(same) };
            value::rewrite(self.schema, ty, &self.start, rule, self.spare.refill());
            std::mem::swap(&mut self.start, &mut self.spare);
        }
        has_targets
    }

    /// Puts what can be saved of a component into `live`. Gives `false` if that is nothing.
    fn read(&mut self, entity: EntityRef, definition: DefinitionRef) -> bool {
        let types = &self.context.types;
        if let Some(fidelity) = types.read(self.world, entity.id(), definition, &mut self.live) {
            return self.drop_unsaveable(entity.id(), definition, fidelity);
        }
        if types.is_on(entity, definition) {
            let name = &self.schema[definition].name;
            let problem = format!("this `{name}` holds a value that files cannot spell, and is not saved");
            let hint = "in Rust, make all its parts reflect; in C, keep text UTF-8 and enums to their variants; or mark it \
                        transient";
            self.warn(entity.id(), name, Diagnostic::warning(Code::Unsaved, problem).hint(hint));
            if let Some(native) = types.binding(definition).native() {
                for warning in types.natives.unsaved_variants(native) {
                    self.warn(entity.id(), name, warning);
                }
            }
        }
        false
    }

    /// Takes transient fields, outside references and nameless handles out of `live`. Gives `false` if nothing is left.
    pub fn drop_unsaveable(&mut self, owner: Entity, definition: DefinitionRef, fidelity: Fidelity) -> bool {
        let schema = self.schema;
        let ty = schema[definition].ty;
        let name = &schema[definition].name;
        if schema[ty].contains.entities || schema[ty].contains.transients {
            let mut outside = Vec::new();
            let entity = &mut |bits, field: &FieldPath| {
                let target = Entity::try_from_bits(bits)?;
                if self.set.places.contains_key(&target) {
                    return Some(bits);
                }
                outside.push((target, field.to_string()));
                None
            };
            let rule = Rewrite { drops_transients: true, ..Rewrite::whole(entity) };
            let is_kept = value::rewrite(schema, ty, &self.live, rule, self.spare.refill());
            std::mem::swap(&mut self.live, &mut self.spare);
            for (target, field) in outside {
                // A despawned target is no loss, unless the whole value goes for it.
                if !is_kept {
                    self.warn_outside(owner, name, target, &field, "so this component is not saved");
                } else if is_alive(self.world, target) {
                    self.warn_outside(owner, name, target, &field, "so what holds it is left out");
                }
            }
            if !is_kept {
                return false;
            }
        }
        if fidelity == Fidelity::NamelessHandle {
            let problem = format!("this `{name}` has a handle that code made, which is not saved");
            let hint = "load the asset from a file, or make the handle again after loading";
            self.warn(owner, name, Diagnostic::warning(Code::Unsaved, problem).hint(hint));
            let if_set = |asset: &str| (!asset.is_empty()).then(|| asset.into());
            let same = &mut same_entity;
            let rule = Rewrite { asset: Some(&if_set), ..Rewrite::patch(same) };
            let is_kept = value::rewrite(schema, ty, &self.live, rule, self.spare.refill());
            std::mem::swap(&mut self.live, &mut self.spare);
            return is_kept;
        }
        true
    }

    /// Whether this is the record of a transient instance. Without the record, loading spawns that instance anew.
    #[inline]
    fn is_spawned_again(&self, entity: EntityRef, definition: DefinitionRef) -> bool {
        let is_transient = |root| has::<Transient>(self.world, root) && !has::<Persistent>(self.world, root);
        Some(definition) == self.spawned_scene
            && entity.get::<SpawnedScene>().and_then(|it| it.root).is_some_and(is_transient)
    }

    /// A prefab is saved without its position. So its `Transform` in `live` gets the translation that it would have anyway.
    fn leave_out_position(&mut self, entity: EntityRef, transform: DefinitionRef, is_inherited: bool) {
        let (Binding::Native(binding), Some(live)) = (self.context.types.binding(transform), entity.get::<Transform>())
        else {
            return;
        };
        let inherited = if is_inherited { self.context.build_transform(&self.start) } else { None };
        let translation = inherited.map_or(Vec3::ZERO, |inherited| inherited.translation);
        self.context.types.encode(binding.native, &live.with_translation(translation), &mut self.live);
    }

    /// Whether `live` is a default `Transform` or `Visibility` that the entity will get again without being told.
    fn is_supplied_again(
        &self,
        entity: Entity,
        info: &ArchetypeInfo,
        definition: DefinitionRef,
        is_in_instance: bool,
    ) -> bool {
        let types = &self.context.types;
        if !types.propagated.contains(&definition)
            || self.schema[self.schema[definition].ty].default_value() != Some(&self.live)
        {
            return false;
        }
        if info.has_visibility_provider && Some(definition) == types.visibility {
            return true;
        }
        // Spawning supplies it for the sake of a child, but one that code or a file gave is saved all the same.
        let was_supplied = || {
            let member = instance::member_of(self.world, entity);
            member.is_some_and(|it| it.instance.scene().values(it.row).all(|value| value.definition() != definition))
        };
        let needs_it =
            |&child: &Entity| self.set.places.contains_key(&child) && types.is_on(self.world.entity(child), definition);
        (is_in_instance || was_supplied()) && hierarchy::children(self.world, entity).iter().any(needs_it)
    }

    /// Writes `live` as a member. An inherited value is written as a patch over `start`, and only if it differs.
    pub fn write(&mut self, definition: DefinitionRef, is_inherited: bool, key: &str, out: &mut Members) {
        let schema = self.schema;
        let ty = schema[definition].ty;
        // A scene leaves out the fields that are at their defaults. A save does not, since defaults change with the game.
        let default =
            schema[ty].default_value().filter(|_| !self.scope.is_save() && matches!(schema[ty].kind, Kind::Struct(_)));
        let mut value = &self.live;
        if is_inherited {
            if !self.spare.set_to_diff(schema, ty, &self.start, &self.live) {
                return;
            }
            value = &self.spare;
        } else if let Some(default) = default {
            if !value::diff(schema, ty, default, &self.live, self.spare.refill()) {
                return out.member(key).extend_from_slice(b"{}");
            }
            value = &self.spare;
        }

        self.write_value(
            ty,
            value,
            if is_inherited { Below::Inherited(&self.start) } else { Below::Default },
            out.member(key),
        );
    }

    /// Writes a value with live entities in it.
    #[inline]
    pub fn write_value(&self, ty: TypeRef, value: &[u8], below: Below, out: &mut Vec<u8>) {
        let address = &mut |word| self.set.address(Live::decode(word));
        if !(self.scope.is_save() && self.schema[ty].contains.assets) {
            return value::write_for_file(self.schema, ty, (value, below), address, out);
        }
        let with_ids = |value: &[u8]| {
            let respell = |asset: &str| Some(self.asset_spelling(asset).into());
            let same = &mut same_entity;
            let mut respelled = Vec::new();
            value::rewrite(
                self.schema,
                ty,
                value,
                Rewrite { asset: Some(&respell), ..Rewrite::patch(same) },
                &mut respelled,
            );
            respelled
        };
        // Entries of maps are compared with those below, which must then be spelled alike.
        let inherited = match below {
            Below::Inherited(inherited) if self.schema[ty].contains.maps => Some(with_ids(inherited)),
            _ => None,
        };
        value::write_for_file(
            self.schema,
            ty,
            (&with_ids(value), inherited.as_deref().map_or(below, Below::Inherited)),
            address,
            out,
        );
    }

    /// A save names an asset by its ID if it has one, since another asset may get its path one day.
    pub fn asset_spelling<'t>(&self, asset: &'t str) -> Cow<'t, str> {
        if self.scope.is_save()
            && let Some(id) = self.context.library.project().id_of(&Reference::from_canonical(asset))
        {
            return id.to_string().into();
        }
        asset.into()
    }

    /// Transient components are never read back, so they are written as the entity's own file had them.
    fn authored_transients(&self, entity: Entity, out: &mut Members) {
        let schema = self.schema;
        if let Some(member) = instance::member_of(self.world, entity) {
            for value in member.instance.scene().values(member.row) {
                let definition = &schema[value.definition()];
                if value.target().is_none() && definition.metadata.transient {
                    let address = &mut |word| {
                        self.set.address(member.instance.entities[Offsets::decode(word).row_from(member.row)? as usize])
                    };
                    value::write_for_file(
                        schema,
                        definition.ty,
                        (value.written(), Below::Unknown),
                        address,
                        out.member(&definition.name),
                    );
                }
            }
        } else if let Some(authored) = self.world.resource::<Survivors>().authored.get(&entity) {
            for value in &authored.values {
                let definition = &schema[value.definition];
                if value.target.is_none() && definition.metadata.transient {
                    value::write_for_file(
                        schema,
                        definition.ty,
                        (&value.written, Below::Unknown),
                        &mut |_| None,
                        out.member(&definition.name),
                    );
                }
            }
        }
    }
}

/// Where a component would come from if the file said nothing of it.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    base: Option<Base<'a>>,
    /// What the instance's scene has for it.
    written: Option<Value<'a>>,
    /// The value that another of the entity's components requires.
    required: Option<&'a [u8]>,
}
