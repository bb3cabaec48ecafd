//! One live entity's components, less what a file would give it anyway.

use bevy_ecs::prelude::*;
use bevy_math::Vec3;

use maquette_core::{
    Code, Diagnostic, Row, Scene, Value,
    internal::{format::is_fileless_asset, json::quote},
    schema::{DefinitionRef, Kind, Schema},
    value::{self, Below, EntityField, FieldPath, Leaf, Offsets, Packed, Rewrite},
};

use super::{
    frozen::{Frozen, FrozenEntity},
    makeup::{Makeup, Source},
    notes::{Notes, Subject},
    set::{SaveSet, SavedInstance},
    spelling::{NO_TARGET, same_entity},
    text::Members,
};
use crate::{
    context::SceneContext,
    types::{Binding, Fidelity, Live},
};

/// How far physics may move a body as it comes to rest where it was put: in units of length, and in radians.
const SETTLING: (f32, f32) = (0.02, 0.02);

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

/// Writes live values as their differences from authored ones.
pub(super) struct Differ<'a> {
    pub frozen: &'a Frozen,
    pub context: &'a SceneContext,
    pub schema: &'a Schema,
    pub set: &'a SaveSet,
    pub notes: Notes,
    /// By the number of each makeup, whether its warnings have been noted.
    has_met: Vec<bool>,
    /// What loading would give the value in hand if the file said nothing of it, as its scene has it.
    pub authored: Packed<Offsets>,
    /// The same, in a form that can be compared with `live`.
    start: Packed<Live>,
    /// The value in hand.
    pub live: Packed<Live>,
    spare: Packed<Live>,
}

impl<'a> Differ<'a> {
    pub fn new(frozen: &'a Frozen, set: &'a SaveSet) -> Self {
        Self {
            frozen,
            context: &frozen.context,
            schema: &frozen.context.types.schema,
            set,
            notes: Notes::default(),
            has_met: vec![false; frozen.makeup_count],
            authored: Packed::default(),
            start: Packed::default(),
            live: Packed::default(),
            spare: Packed::default(),
        }
    }

    /// Writes an entity's values. `base` is `None` for one that is no part of a saved instance.
    pub fn entity(&mut self, entity: FrozenEntity, base: Option<Base>, out: &mut Sections) {
        let types = &self.context.types;
        let makeup = entity.makeup();
        if !std::mem::replace(&mut self.has_met[makeup.number], true) {
            self.warn_of_unsaved_types(entity.id(), makeup);
        }
        if !makeup.lacking.is_empty() {
            self.notes.lacking.push(entity.id());
        }
        if let Some((Base { instance, row }, transform)) = base.zip(types.transform)
            && instance.affected.binary_search_by_key(&(row, transform), |it| (it.row, it.component)).is_ok()
        {
            self.note_moved(entity, base);
        }
        let authored = base.map(|base| base.instance.scene.values(base.row)).into_iter().flatten();
        for value in authored.clone().filter(|value| value.target().is_none()) {
            if types.is_saved(value.definition()) && !makeup.present.contains(&value.definition()) {
                quote(out.remove.item(), &self.schema[value.definition()].name);
            }
        }

        // Loading gives the entity its saved components, those of its scene that are never saved, and the derived ones.
        let unsaved =
            authored.clone().map(|value| value.definition()).filter(|&definition| !types.is_saved(definition));
        let after_loading = makeup.saved.iter().map(|it| it.0).chain(unsaved).chain(makeup.returning.iter().copied());
        for (column, &(definition, ref source)) in makeup.saved.iter().enumerate() {
            // A save keeps the pose, since a clip that has ended or stopped would not set it again.
            if Some(definition) == types.transform
                && makeup.is_animated
                && base.is_some()
                && !self.frozen.scope.is_save()
            {
                continue;
            }
            if self.is_spawned_again(entity, definition) {
                continue;
            }
            let written = authored.clone().find(|value| value.definition() == definition);
            let mut required = self.schema.required_value(definition, after_loading.clone());
            // What a stand-in stands for starts from its default too.
            if let Source::StandIn(stand_in) = source
                && written.is_none()
                && stand_in.has_default
            {
                required = required.or(self.schema[self.schema[definition].ty].default_value());
            }
            // What a plugin requires at run time may be anything, so a save cannot count on it. A marker has only one value.
            let is_unknown = |required: &&[u8]| {
                !required.is_empty()
                    && self.frozen.scope.is_save()
                    && types.is_required_at_run_time(definition, after_loading.clone())
            };
            let required = required.filter(|required| written.is_some() || !is_unknown(required));
            let inherited = Inherited { base, written, required };
            self.component(entity, (column, definition), inherited, out);
        }
        if base.is_none() && makeup.has_transients {
            self.authored_transients(entity.id(), &mut out.components);
        }
        if !makeup.relations.is_empty() || authored.clone().any(|value| value.target().is_some()) {
            self.pairs(entity, base, out);
        }
    }

    fn component(
        &mut self,
        entity: FrozenEntity,
        (column, definition): (usize, DefinitionRef),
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
        let mut is_inherited = written.is_some() || required.is_some();
        let has_targets = !is_inherited || self.link_start(definition, base);
        if !self.read(entity.id(), definition, entity.value(column)) {
            // What cannot be saved stays as it is authored, unless that would point at something removed.
            if written.is_some() && !has_targets {
                quote(out.remove.item(), name);
            }
            return;
        }
        if Some(definition) == self.context.types.transform {
            if self.frozen.scope.subtree() == Some(entity.id()) {
                self.leave_out_position(definition, is_inherited);
            }
            if entity.makeup().is_settled && written.is_some() && self.has_only_settled() {
                return;
            }
        }
        for &(_, field) in entity.makeup().derived.fields.iter().filter(|(of, _)| *of == definition) {
            self.leave_out_field(definition, field, is_inherited);
        }
        if !is_inherited && self.is_supplied_again(entity, definition, base.is_some()) {
            return;
        }
        if schema[ty].contains.instances {
            let authored =
                if written.is_some() { value::field_instances(schema, definition, &self.authored) } else { Vec::new() };
            for field in value::field_instances(schema, definition, &self.live) {
                let key = field.keys(schema, definition).swap_remove(0);
                if !authored.contains(&field) && !self.set.has_field_instance(entity.children(), &key) {
                    out.missing_instances.push(key);
                }
            }
            // Only a component that is written brings instances.
            is_inherited &= written.is_some();
        }
        // A requirement of a component that the game has added is not there yet when a `patch` applies.
        let is_in_scene = base.is_some_and(|base| base.instance.scene.has_component(base.row, definition));
        let section = if is_inherited && is_in_scene { &mut out.patch } else { &mut out.components };
        let len = section.len();
        self.write(definition, is_inherited, name, section);
        if Some(definition) == self.context.types.transform && section.len() != len {
            self.note_moved(entity, base);
        }
    }

    /// Notes an entity whose `Transform` the file sets, if the record must name its parent.
    fn note_moved(&mut self, entity: FrozenEntity, base: Option<Base>) {
        if let Some(Base { instance, row }) = base
            && row != Scene::ROOT
            && instance.entity_at(Scene::ROOT) != entity.parent()
        {
            self.notes.moved.push(entity.id());
        }
    }

    /// `level` is the instance whose resources the file's patch.
    pub fn resource(
        &mut self,
        definition: DefinitionRef,
        live: Option<(&[u8], Fidelity)>,
        level: Option<&SavedInstance>,
        out: &mut Members,
    ) {
        let written = level.and_then(|level| level.scene.resources().find(|value| value.definition() == definition));
        if let Some(written) = written {
            written.complete(self.authored.refill());
            self.link_start(definition, level.map(|instance| Base { instance, row: Scene::ROOT }));
        }
        if self.read(Entity::PLACEHOLDER, definition, live) {
            self.warn_of_unsaved_fields(None, definition);
            self.write(definition, written.is_some(), &self.schema[definition].name, out);
        }
    }

    fn warn_of_unsaved_types(&mut self, entity: Entity, makeup: &Makeup) {
        for (id, name, hint) in &makeup.losses {
            let mut warning = Diagnostic::warning(Code::Unsaved, format!("`{name}` is not saved, on any entity"));
            warning.entity = self.set.address(entity);
            self.notes.add_for_type(Subject::Component(*id), warning.at_component(name).hint(hint));
        }
        for definition in makeup.saved.iter().map(|it| it.0).chain(makeup.relations.iter().copied()) {
            self.warn_of_unsaved_fields(Some(entity), definition);
        }
    }

    fn warn_of_unsaved_fields(&mut self, entity: Option<Entity>, definition: DefinitionRef) {
        for (number, mut warning) in self.context.types.unsaved_fields(definition).into_iter().enumerate() {
            warning.entity = entity.and_then(|entity| self.set.address(entity));
            let warning = warning.at_component(&self.schema[definition].name);
            self.notes.add_for_type(Subject::Field(definition, number), warning);
        }
    }

    fn warn(&mut self, owner: Entity, name: &str, mut warning: Diagnostic) {
        warning.entity = self.set.address(owner);
        self.notes.of_values.push(warning.at_component(name));
    }

    pub fn warn_outside(&mut self, owner: Entity, name: &str, target: Entity, field: &str, outcome: &str) {
        let target = if let Some(target) = self.frozen.entity(target) {
            format!("`{}`, which is outside what is saved", self.frozen.path(target))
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
                Some(target.unwrap_or(if self.frozen.scope.is_save() { NO_TARGET } else { Entity::PLACEHOLDER }))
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
    fn read(&mut self, owner: Entity, definition: DefinitionRef, live: Option<(&[u8], Fidelity)>) -> bool {
        let types = &self.context.types;
        if let Some((live, fidelity)) = live {
            self.live.refill().extend_from_slice(live);
            return self.drop_unsaveable(owner, definition, fidelity);
        }
        let name = &self.schema[definition].name;
        let problem = format!("this `{name}` holds a value that files cannot spell, and is not saved");
        let hint = "in Rust, make all its parts reflect; in C, keep text UTF-8 and enums to their variants; or mark it transient";
        self.warn(owner, name, Diagnostic::warning(Code::Unsaved, problem).hint(hint));
        if let Some(native) = types.binding(definition).native() {
            for warning in types.natives.unsaved_variants(native) {
                self.warn(owner, name, warning);
            }
        }
        false
    }

    /// Takes transient fields and nameless handles out of `live`, and for a scene the references to entities outside it.
    /// Gives `false` if nothing is left.
    pub fn drop_unsaveable(&mut self, owner: Entity, definition: DefinitionRef, fidelity: Fidelity) -> bool {
        let schema = self.schema;
        let ty = schema[definition].ty;
        let name = &schema[definition].name;
        if schema[ty].contains.entities || schema[ty].contains.transients {
            // Bevy refuses a relationship with an entity that is gone.
            let is_relationship =
                matches!(self.context.types.binding(definition), Binding::Native(it) if it.is_relationship);
            let keeps_outside = self.frozen.scope.is_save() && !is_relationship;
            let mut outside = Vec::new();
            let entity = &mut |bits, field: &FieldPath| {
                let target = Entity::try_from_bits(bits)?;
                if self.set.place(target).is_some() {
                    return Some(bits);
                }
                outside.push((target, field.to_string()));
                keeps_outside.then_some(bits)
            };
            let rule = Rewrite { drops_transients: true, ..Rewrite::whole(entity) };
            let is_kept = value::rewrite(schema, ty, &self.live, rule, self.spare.refill());
            std::mem::swap(&mut self.live, &mut self.spare);
            for (target, field) in outside {
                // A despawned target is no loss, unless the whole value goes for it.
                if !is_kept {
                    self.warn_outside(owner, name, target, &field, "so this value is not saved");
                } else if self.frozen.entity(target).is_some() {
                    let outcome = if keeps_outside {
                        "so it loads as an entity that is gone"
                    } else {
                        "so what holds it is left out"
                    };
                    self.warn_outside(owner, name, target, &field, outcome);
                }
                if keeps_outside {
                    self.notes.gone.insert(target);
                }
            }
            if !is_kept {
                return false;
            }
        }
        if schema[ty].contains.assets && !self.frozen.assets.is_empty() {
            value::visit(schema, ty, &self.live, |leaf, _| {
                let Leaf::Asset(asset, ..) = leaf else { return };
                if is_fileless_asset(asset) {
                    self.notes.fileless_assets.insert(asset.into());
                } else if self.frozen.assets.contains_key(asset)
                    && !self.notes.holders.contains_key(asset)
                    && self.set.is_saved(owner)
                {
                    self.notes.holders.insert(asset.into(), (owner, definition));
                }
            });
        }
        if fidelity == Fidelity::NamelessHandle {
            let problem = format!("this `{name}` has a handle that code made, which is not saved");
            let hint =
                "load the asset from a file, register its type as a data asset, or make the handle again after loading";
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
    fn is_spawned_again(&self, entity: FrozenEntity, definition: DefinitionRef) -> bool {
        let root = || self.frozen.entity(entity.spawned_root()?).map(FrozenEntity::makeup);
        Some(definition) == entity.makeup().spawned_scene
            && root().is_some_and(|it| it.is_transient && !it.is_persistent)
    }

    /// Whether the `Transform` in `live` is about the one in `start`.
    fn has_only_settled(&self) -> bool {
        let [Some(start), Some(live)] = [&self.start, &self.live].map(|it| self.context.build_transform(it)) else {
            return false;
        };
        start.translation.distance(live.translation) <= SETTLING.0
            && start.rotation.angle_between(live.rotation) <= SETTLING.1
            && start.scale == live.scale
    }

    /// Gives a field of `live` the value that it would have anyway.
    fn leave_out_field(&mut self, definition: DefinitionRef, field: &str, is_inherited: bool) {
        let ty = &self.schema[self.schema[definition].ty];
        if let Kind::Struct(fields) = &ty.kind
            && let Some(start) = if is_inherited { Some(&*self.start) } else { ty.default_value() }
        {
            value::parts::with_field_of(self.schema, fields, field, [&self.live, start], self.spare.refill());
            std::mem::swap(&mut self.live, &mut self.spare);
        }
    }

    /// A prefab is saved without its position. So its `Transform` in `live` gets the translation that it would have anyway.
    fn leave_out_position(&mut self, transform: DefinitionRef, is_inherited: bool) {
        let (Binding::Native(binding), Some(live)) =
            (self.context.types.binding(transform), self.context.build_transform(&self.live))
        else {
            return;
        };
        let inherited = if is_inherited { self.context.build_transform(&self.start) } else { None };
        let translation = inherited.map_or(Vec3::ZERO, |inherited| inherited.translation);
        self.context.types.encode(binding.native, &live.with_translation(translation), &mut self.live);
    }

    /// Whether `live` is a default `Transform` or `Visibility` that the entity will get again without being told.
    fn is_supplied_again(&self, entity: FrozenEntity, definition: DefinitionRef, is_in_instance: bool) -> bool {
        let types = &self.context.types;
        if !types.propagated.contains(&definition)
            || self.schema[self.schema[definition].ty].default_value() != Some(&self.live)
        {
            return false;
        }
        if entity.makeup().has_visibility_provider && Some(definition) == types.visibility {
            return true;
        }
        // Spawning supplies it for the sake of a child, but one that code or a file gave is saved all the same.
        let was_supplied = || {
            let member = self.frozen.member_of(entity.id());
            member.is_some_and(|it| it.instance.scene().values(it.row).all(|value| value.definition() != definition))
        };
        let needs_it = |&child: &Entity| {
            let own_entry = self.set.place(entity.id()).map(|place| place.entry);
            self.set.place(child).is_some_and(|place| !self.frozen.scope.is_save() || Some(place.entry) == own_entry)
                && self.frozen.entity(child).is_some_and(|child| child.makeup().present.contains(&definition))
        };
        (is_in_instance || (!self.frozen.scope.is_save() && was_supplied())) && entity.children().iter().any(needs_it)
    }

    /// Writes `live` as a member. An inherited value is written as a patch over `start`, and only if it differs.
    pub fn write(&mut self, definition: DefinitionRef, is_inherited: bool, key: &str, out: &mut Members) {
        let schema = self.schema;
        let ty = schema[definition].ty;
        // A scene leaves out the fields that are at their defaults. A save does not, since defaults change with the game.
        let default = schema[ty]
            .default_value()
            .filter(|_| !self.frozen.scope.is_save() && matches!(schema[ty].kind, Kind::Struct(_)));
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

    /// Transient components are never read back, so they are written as the entity's own file had them.
    fn authored_transients(&self, entity: Entity, out: &mut Members) {
        let schema = self.schema;
        if let Some(member) = self.frozen.member_of(entity) {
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
        } else if let Some(authored) = self.frozen.authored.get(&entity) {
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
