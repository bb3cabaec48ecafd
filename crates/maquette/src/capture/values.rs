//! One live entity's values, less what a file would give it anyway.

use std::{borrow::Cow, rc::Rc};

use bevy_ecs::{archetype::Archetype, component::ComponentId, prelude::*};
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Reference, Report, Row,
    internal::json::quote,
    schema::{DefinitionRef, Kind, Schema},
    value::{self, EntityWord, FieldPath, Rewrite},
};

use super::{
    Scope,
    roster::{Fate, Roster, Unit},
    text::Members,
};
use crate::{
    instance,
    remains::Remains,
    stage::Stage,
    tree,
    types::{ANIMATED, Fidelity, SHOWN},
};

const ON_ANY_ENTITY: &str = "is not saved, on any entity";

/// What an entry says of one entity's values.
#[derive(Default)]
pub(super) struct Sections {
    pub remove: Members,
    pub patch: Members,
    pub components: Members,
    pub relations: Members,
    /// The keys of the instances that its `instantiate` fields would bring, and that the live entity does not have.
    pub phantoms: Vec<String>,
}

/// The entity in its instance's scene.
pub(super) type Base<'a> = (&'a Unit, Row);

/// What entities with the same components have in common.
#[derive(Default)]
struct Makeup {
    saved: Vec<DefinitionRef>,
    relations: Vec<DefinitionRef>,
    has_transients: bool,
    is_animated: bool,
    is_shown: bool,
}

pub(super) struct Differ<'a> {
    world: &'a World,
    stage: &'a Stage,
    schema: &'a Schema,
    roster: &'a Roster,
    scope: Scope,
    pub report: Report,
    /// By archetype.
    makeups: Vec<Option<Rc<Makeup>>>,
    reported: HashSet<ComponentId>,
    live: Vec<u8>,
    start: Vec<u8>,
    spare: Vec<u8>,
}

impl<'a> Differ<'a> {
    pub fn new(world: &'a World, stage: &'a Stage, roster: &'a Roster, scope: Scope) -> Self {
        let (schema, makeups) = (&*stage.types.schema, vec![None; world.archetypes().len()]);
        let (report, reported, [live, start, spare]) = Default::default();
        Self { world, stage, schema, roster, scope, report, makeups, reported, live, start, spare }
    }

    fn warn(&mut self, owner: Entity, code: Code, name: &str, problem: String, hint: &str) {
        let warning = Diagnostic::warning(code, problem).at_component(name).hint(hint);
        self.push(owner, warning);
    }

    /// Adds the report of another, which may have told of the same types.
    pub fn absorb(&mut self, report: Report) {
        for found in report.diagnostics() {
            let is_told = |told: &Diagnostic| told.code == Code::Unsaved && told.message == found.message;
            if !found.message.ends_with(ON_ANY_ENTITY) || !self.report.diagnostics().iter().any(is_told) {
                self.report.push(found.clone());
            }
        }
    }

    fn push(&mut self, owner: Entity, mut warning: Diagnostic) {
        warning.entity = self.roster.address(owner);
        self.report.push(warning);
    }

    fn makeup(&mut self, entity: EntityRef) -> Rc<Makeup> {
        let archetype: &Archetype = entity.archetype();
        if let Some(known) = &self.makeups[archetype.id().index()] {
            return known.clone();
        }
        let (types, components) = (&self.stage.types, self.world.components());
        let mut saved: Vec<_> = archetype.iter_components().filter_map(|id| types.definition_of(id)).collect();
        saved.retain(|&definition| types.is_saved(definition));
        saved.sort_by_key(|&definition| (!types.propagated.contains(&definition), &self.schema[definition].name));
        let has_pairs = |relation: &DefinitionRef| types.holder(*relation).is_some_and(|id| archetype.contains(id));
        let relations = types.relations().filter(has_pairs).filter(|&relation| types.is_saved(relation)).collect();

        let is_transient = |definition: DefinitionRef| {
            self.schema[definition].metadata.transient && self.schema[definition].refused.is_none()
        };
        let has_transients = archetype.iter_components().filter_map(|id| types.definition_of(id)).any(is_transient);
        let infos = || archetype.iter_components().filter_map(|id| components.get_info(id));
        let required: HashSet<ComponentId> = infos().flat_map(|info| info.required_components().iter_ids()).collect();
        for info in infos().filter(|info| !required.contains(&info.id())) {
            if let Some(hint) = types.why_unsaved(info).filter(|_| self.reported.insert(info.id())) {
                let name = info.name().shortname().to_string();
                self.warn(entity.id(), Code::Unsaved, &name, format!("`{name}` {ON_ANY_ENTITY}"), &hint);
            }
        }
        let [is_animated, is_shown] = [ANIMATED, SHOWN].map(|path| infos().any(|info| &*info.name() == path));
        self.makeups[archetype.id().index()]
            .insert(Rc::new(Makeup { saved, relations, has_transients, is_animated, is_shown }))
            .clone()
    }

    pub fn entity(&mut self, entity: EntityRef, base: Option<Base>, out: &mut Sections) {
        let (schema, types, makeup) = (self.schema, &self.stage.types, self.makeup(entity));
        let authored = || base.into_iter().flat_map(|(unit, row)| unit.scene.values(row));
        let is_live = |definition| types.holder(definition).is_some_and(|id| entity.contains_id(id));
        let unsaved = authored().map(|value| value.definition()).filter(|&definition| !types.is_saved(definition));
        let present = makeup.saved.iter().copied().chain(unsaved);
        for lost in authored().filter(|value| value.target().is_none()).map(|value| value.definition()) {
            if types.is_saved(lost) && !is_live(lost) {
                quote(out.remove.item(), &schema[lost].name);
            }
        }
        let posed = types.propagated.first().filter(|_| makeup.is_animated && base.is_some());
        for &definition in makeup.saved.iter().filter(|it| Some(*it) != posed) {
            let written = authored().find(|value| value.definition() == definition);
            let required = schema.required_value(definition, present.clone());
            self.start.clear();
            match written {
                Some(written) => {
                    let start = required.or(schema[schema[definition].ty].default_value());
                    value::complete(schema, schema[definition].ty, start, written.written(), &mut self.start);
                }
                None => self.start.extend_from_slice(required.unwrap_or_default()),
            }
            let is_inherited = written.is_some() || required.is_some();
            let has_targets = !is_inherited || self.align_start(definition, base);
            if !self.read(entity, definition) {
                // What cannot be saved stays as it is authored, unless that would point at something removed.
                if written.is_some() && !has_targets {
                    quote(out.remove.item(), &schema[definition].name);
                }
                continue;
            }
            self.keep_position(entity.id(), definition, is_inherited);
            if !is_inherited && self.is_supplied(entity, definition, base.is_some(), makeup.is_shown) {
                continue;
            }
            if schema[schema[definition].ty].contains.instances {
                let old = written.map(|_| value::field_instances(schema, definition, &self.start)).unwrap_or_default();
                let new = value::field_instances(schema, definition, &self.live)
                    .into_iter()
                    .filter(|graft| !old.contains(graft));
                out.phantoms.extend(new.map(|graft| graft.keys(schema, definition).swap_remove(0)));
            }
            let section = if is_inherited && base.is_some() { &mut out.patch } else { &mut out.components };
            self.write(definition, is_inherited, &schema[definition].name, section);
        }
        if base.is_none() && makeup.has_transients {
            self.authored_transients(entity, &mut out.components);
        }
        if !makeup.relations.is_empty() || authored().any(|value| value.target().is_some()) {
            self.pairs(entity, &makeup, base, out);
        }
    }

    /// `level` is the instance whose resources the file's patch.
    pub fn resource(&mut self, definition: DefinitionRef, level: Option<&Unit>, out: &mut Members) {
        let holder = self.stage.types.resource_entity(self.world, definition);
        let written = level.and_then(|unit| unit.scene.resources().find(|value| value.definition() == definition));
        self.start.clear();
        if let Some(written) = written {
            written.complete(&mut self.start);
            self.align_start(definition, level.map(|unit| (unit, maquette_core::Scene::ROOT)));
        }
        if holder.and_then(|holder| self.world.get_entity(holder).ok()).is_some_and(|it| self.read(it, definition)) {
            self.write(definition, written.is_some(), &self.schema[definition].name, out);
        }
    }

    /// Makes `start` comparable with a live value. Gives whether all its targets are still there.
    fn align_start(&mut self, definition: DefinitionRef, base: Option<Base>) -> bool {
        let (ty, mut has_targets) = (self.schema[definition].ty, true);
        if self.schema[ty].contains.entities {
            let entity = &mut |word, _: &FieldPath| {
                let target = match (EntityWord::decode(word), base) {
                    (EntityWord::Offset(offset), Some((unit, row))) => {
                        unit.rows[row.wrapping_add_signed(offset) as usize]
                    }
                    _ => Fate::Removed,
                };
                let target = if let Fate::Saved(it) | Fate::Untouched(it) = target { it } else { Entity::PLACEHOLDER };
                has_targets &= target != Entity::PLACEHOLDER;
                Some(target.to_bits())
            };
            self.spare.clear();
            value::rewrite(self.schema, ty, &self.start, Rewrite::patch(entity), &mut self.spare);
            std::mem::swap(&mut self.start, &mut self.spare);
        }
        self.stage.normalize(definition, &mut self.start);
        if self.schema[ty].contains.transients {
            self.spare.clear();
            let same = &mut |word, _: &FieldPath| Some(word);
            let rule = Rewrite { drops_transients: true, ..Rewrite::patch(same) };
            value::rewrite(self.schema, ty, &self.start, rule, &mut self.spare);
            std::mem::swap(&mut self.start, &mut self.spare);
        }
        has_targets
    }

    /// Puts what can be saved of a component into `live`. Gives `false` if that is nothing.
    fn read(&mut self, entity: EntityRef, definition: DefinitionRef) -> bool {
        let (types, name) = (&self.stage.types, &self.schema[definition].name);
        self.live.clear();
        match types.read(entity, definition, &mut self.live) {
            Some(fidelity) => self.clean(entity.id(), definition, fidelity),
            None => {
                if types.holder(definition).is_some_and(|id| entity.contains_id(id)) {
                    let problem = format!("this `{name}` holds a value that files cannot spell, and is not saved");
                    self.warn(
                        entity.id(),
                        Code::Unsaved,
                        name,
                        problem,
                        "in Rust, make all its parts reflect; in C, keep text UTF-8 and enums to their variants; or mark it transient",
                    );
                }
                false
            }
        }
    }

    fn clean(&mut self, owner: Entity, definition: DefinitionRef, fidelity: Fidelity) -> bool {
        let (schema, roster, world) = (self.schema, self.roster, self.world);
        let (ty, name) = (schema[definition].ty, &schema[definition].name);
        let (mut outside, mut is_kept) = (Vec::new(), true);
        if schema[ty].contains.entities || schema[ty].contains.transients {
            let entity = &mut |bits, field: &FieldPath| {
                let target = Entity::try_from_bits(bits)?;
                let is_inside = roster.places.contains_key(&target);
                outside.extend((!is_inside).then(|| (target, field.to_string())));
                is_inside.then_some(bits)
            };
            self.spare.clear();
            let rule = Rewrite { drops_transients: true, ..Rewrite::whole(entity) };
            is_kept = value::rewrite(schema, ty, &self.live, rule, &mut self.spare);
            std::mem::swap(&mut self.live, &mut self.spare);
        }
        // A despawned target is no loss, unless the whole value goes for it.
        for (target, field) in outside.into_iter().filter(|(it, _)| !is_kept || world.entities().contains_spawned(*it))
        {
            let outcome = if is_kept { "so what holds it is left out" } else { "so this component is not saved" };
            self.report_outside(owner, name, target, &field, outcome);
        }
        if is_kept && fidelity == Fidelity::NamelessHandle {
            let problem = format!("this `{name}` has a handle that code made, which is not saved");
            self.warn(
                owner,
                Code::Unsaved,
                name,
                problem,
                "load the asset from a file, or make the handle again after loading",
            );
            self.spare.clear();
            let same = &mut |word, _: &FieldPath| Some(word);
            let if_set = |asset: &str| (!asset.is_empty()).then(|| asset.into());
            let rule = Rewrite { asset: Some(&if_set), ..Rewrite::patch(same) };
            is_kept = value::rewrite(schema, ty, &self.live, rule, &mut self.spare);
            std::mem::swap(&mut self.live, &mut self.spare);
        }
        is_kept
    }

    fn report_outside(&mut self, owner: Entity, name: &str, target: Entity, field: &str, outcome: &str) {
        let target = match self.world.entities().contains_spawned(target) {
            true => format!("`{}`, which is outside what is saved", tree::path(self.world, target)),
            false => "an entity that is gone".into(),
        };
        let warning = Diagnostic::warning(Code::OutsideReference, format!("`{name}` points at {target}, {outcome}"));
        let warning = warning.at_component(name).at_field(field).hint("set it again after loading");
        self.push(owner, warning);
    }

    /// A prefab is saved without its position.
    fn keep_position(&mut self, entity: Entity, definition: DefinitionRef, is_inherited: bool) {
        if self.scope.subtree() == Some(entity) && Some(&definition) == self.stage.types.propagated.first() {
            // The translation follows the mask of the three fields.
            let translation = 1..1 + size_of::<[f32; 3]>();
            match is_inherited {
                true => self.live[translation.clone()].copy_from_slice(&self.start[translation]),
                false => self.live[translation].fill(0),
            }
        }
    }

    /// Whether it is a default that spawning will give the entity again, for the sake of its children.
    fn is_supplied(&self, entity: EntityRef, definition: DefinitionRef, is_in_unit: bool, is_shown: bool) -> bool {
        let types = &self.stage.types;
        if !types.propagated.contains(&definition)
            || self.schema[self.schema[definition].ty].default_value() != Some(&self.live)
        {
            return false;
        }
        if is_shown && types.propagated.get(1) == Some(&definition) {
            return true;
        }
        let has_it = |&child: &Entity| {
            self.roster.places.contains_key(&child)
                && types.holder(definition).is_some_and(|id| self.world.entity(child).contains_id(id))
        };
        let was_supplied = || {
            let member = instance::member_of(self.world, entity.id());
            member.is_some_and(|it| it.instance.prepared.scene.values(it.row).all(|it| it.definition() != definition))
        };
        (is_in_unit || was_supplied()) && tree::children(self.world, entity.id()).iter().any(has_it)
    }

    /// Writes `live` as a member: against `start` if it is inherited, and then only if it differs.
    fn write(&mut self, definition: DefinitionRef, is_inherited: bool, key: &str, out: &mut Members) {
        let (schema, ty) = (self.schema, self.schema[definition].ty);
        self.spare.clear();
        // A save keeps whole what no file gave, since defaults change with the game.
        let default =
            schema[ty].default_value().filter(|_| !self.scope.is_save() && matches!(schema[ty].kind, Kind::Struct(_)));
        let value = match (is_inherited, default) {
            (true, _) if value::diff(schema, ty, &self.start, &self.live, &mut self.spare) => &self.spare,
            (true, _) => return,
            (false, Some(default)) if value::diff(schema, ty, default, &self.live, &mut self.spare) => &self.spare,
            (false, Some(_)) => return out.member(key).extend_from_slice(b"{}"),
            (false, None) => &self.live,
        };
        let mut with_ids = Vec::new();
        if self.scope.is_save() && schema[ty].contains.assets {
            let (same, spell) = (&mut |word, _: &FieldPath| Some(word), |asset: &str| Some(self.spell(asset).into()));
            value::rewrite(schema, ty, value, Rewrite { asset: Some(&spell), ..Rewrite::patch(same) }, &mut with_ids);
        }
        let address = &mut |bits| self.roster.address(Entity::try_from_bits(bits)?);
        value::write_json(schema, ty, if with_ids.is_empty() { value } else { &with_ids }, address, out.member(key));
    }

    /// A save names an asset by its ID if it has one, since another asset may get its path one day.
    pub fn spell<'t>(&self, asset: &'t str) -> Cow<'t, str> {
        let id = self.scope.is_save().then(|| self.stage.library.project().id_of(&Reference::from_canonical(asset)));
        id.flatten().map_or(asset.into(), |id| id.to_string().into())
    }

    /// What is never read back is written as the entity's own file had it.
    fn authored_transients(&mut self, entity: EntityRef, out: &mut Members) {
        let Some(member) = instance::member_of(self.world, entity.id()) else {
            let authored =
                self.world.resource::<Remains>().authored.get(&entity.id()).into_iter().flat_map(|it| &it.values);
            for (definition, _, written) in
                authored.filter(|(it, target, _)| target.is_none() && self.schema[*it].metadata.transient)
            {
                let definition = &self.schema[*definition];
                value::write_json(self.schema, definition.ty, written, &mut |_| None, out.member(&definition.name));
            }
            return;
        };
        let is_transient =
            |it: &maquette_core::Value| it.target().is_none() && self.schema[it.definition()].metadata.transient;
        for value in member.instance.prepared.scene.values(member.row).filter(is_transient) {
            let definition = &self.schema[value.definition()];
            let address = &mut |word| match EntityWord::decode(word) {
                EntityWord::Offset(by) => {
                    self.roster.address(member.instance.entities[member.row.wrapping_add_signed(by) as usize])
                }
                _ => None,
            };
            value::write_json(self.schema, definition.ty, value.written(), address, out.member(&definition.name));
        }
    }

    fn pairs(&mut self, entity: EntityRef, makeup: &Makeup, base: Option<Base>, out: &mut Sections) {
        let (schema, types) = (self.schema, &self.stage.types);
        let mut authored = hashbrown::HashMap::new();
        if let Some((unit, row)) = base {
            for value in unit.scene.values(row).filter(|value| types.is_saved(value.definition())) {
                let target = value.target().map(|offset| unit.rows[row.wrapping_add_signed(offset) as usize]);
                if let Some(Fate::Saved(target) | Fate::Untouched(target)) = target {
                    authored.insert((value.definition(), target), value);
                }
            }
        }
        for &relation in &makeup.relations {
            let (name, mut live, mut pairs) = (&schema[relation].name, Vec::new(), Members::default());
            types.read_pairs(entity, relation, &mut |target, data| {
                live.push((self.roster.address(target), target, data.to_vec()))
            });
            live.sort_unstable();
            for (address, target, data) in live {
                let Some(address) = address else {
                    self.report_outside(entity.id(), name, target, "", "so this pair is not saved");
                    continue;
                };
                let written = authored.remove(&(relation, target));
                self.start.clear();
                if let Some(written) = written {
                    written.complete(&mut self.start);
                    self.align_start(relation, base);
                }
                self.live = data;
                if self.clean(entity.id(), relation, Fidelity::Exact) {
                    self.write(relation, written.is_some(), &address, &mut pairs);
                }
            }
            if !pairs.is_empty() {
                pairs.close_object(out.relations.member(name));
            }
        }
        let lost = authored
            .into_keys()
            .filter_map(|(of, target)| Some(format!("{}@{}", schema[of].name, self.roster.address(target)?)));
        let mut lost: Vec<String> = lost.collect();
        lost.sort_unstable();
        lost.iter().for_each(|pair| quote(out.remove.item(), pair));
    }
}
