//! Changes one live instance by a plan, and leaves alone whatever the game has done to it.

use std::sync::Arc;

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use maquette_core::{
    Row, Scene,
    value::{self, Rewrite},
};

use super::{
    edit::{Edit, Held, Holdings, NO_ROW, compare, holdings},
    plan::Plan,
};
use crate::{
    Instance, ready,
    remains::Authored,
    shared,
    spawn::{self, Order, Writing},
    stage::Stage,
    tree,
};

/// For the root of an instance, the live entities that have been saved into its files, with their new addresses.
/// The next reload takes them in, rather than spawning them again.
#[derive(Resource, Default)]
pub(crate) struct Adoptions(pub EntityHashMap<Vec<(String, Entity)>>);

/// Space that is reused from one value to the next.
#[derive(Default)]
pub(super) struct Buffers {
    live: Vec<u8>,
    whole: Vec<u8>,
    patch: Vec<u8>,
}

pub(super) fn apply(world: &mut World, root: Entity, plan: &Plan, buffers: &mut Buffers) {
    let Some(mut instance) = world.get_mut::<Instance>(root) else { return };
    let (former, mut placed) = (instance.entities.clone(), instance.placed.clone());
    let mut added = None;
    if plan.keeps_rows {
        instance.prepared = plan.new.clone();
    } else {
        if let Some(placed) = &mut placed {
            placed.edited.retain_mut(|(row, _)| plan.successors[*row as usize].map(|new| *row = new).is_some());
        }
        let order = Order { prepared: plan.new.clone(), ..Order::plain(instance.prototype.clone()) };
        let table = table(world, root, plan, &former);
        let writing = Writing::over(world, order, table);
        if let Some(mut instance) = world.get_mut::<Instance>(root) {
            (instance.prepared, instance.entities) = (plan.new.clone(), writing.entities().clone());
            instance.placed.clone_from(&placed);
        }
        added = Some(writing);
    }
    shared::provide(world, &plan.new);
    added.iter_mut().for_each(|writing| spawn::write(world, writing));
    let entities: &Arc<[Entity]> = added.as_ref().map_or(&former, Writing::entities);

    restructure(world, plan, entities);
    remove(world, plan, &former);
    let mut editor = Editor { stage: &plan.new.stage, entities, buffers };
    for edit in &plan.edits {
        let is_placed = |id| (edit.row, id) == (Scene::ROOT, editor.stage.transform.get());
        let is_edited = |id| placed.as_ref().is_some_and(|placed| placed.edited.contains(&(edit.row, id)));
        let keeps_live = editor.id(edit).is_some_and(|id| is_placed(id) || is_edited(id));
        editor.edit(world, entities[edit.row as usize], edit, keeps_live);
    }
    // A resource that the file drops stays, since systems may depend on it.
    let applies_resources = placed.is_some_and(|placed| placed.applies_resources);
    for edit in plan.resources.iter().filter(|edit| applies_resources && edit.new.is_some()) {
        let holder = editor.stage.resource_holder(world, edit.definition);
        holder.into_iter().for_each(|holder| editor.edit(world, holder, edit, false));
    }
    added.into_iter().for_each(|writing| ready::announce(world, writing));
}

/// Brings one entity from what its level once said of it to what `writing` would have given it. `former` finds the row
/// of a target that is still the same entity.
pub(crate) fn catch_up_one(
    world: &mut World,
    writing: &Writing,
    row: Row,
    authored: &Authored,
    former: impl Fn(&str) -> Option<Row>,
) {
    let prepared = writing.prepared();
    let (schema, mut old) = (&**prepared.scene.schema(), Holdings::new());
    let row_of = |number: usize| authored.addresses.get(number).and_then(|address| former(address));
    for (definition, target, written) in &authored.values {
        let (ty, mut whole, mut with_rows) = (schema[*definition].ty, Vec::new(), Vec::new());
        value::complete(
            schema,
            ty,
            schema.starting_value(*definition, authored.values.iter().map(|it| it.0)),
            written,
            &mut whole,
        );
        let entity = &mut |number, _: &value::FieldPath| Some(row_of(number as usize).map_or(NO_ROW, u64::from));
        let target = target.map(row_of);
        if value::rewrite(schema, ty, &whole, Rewrite::whole(entity), &mut with_rows) && target != Some(None) {
            old.insert((*definition, target.flatten()), Held { whole: with_rows, is_written: true });
        }
    }
    let mut editor = Editor { stage: &prepared.stage, entities: writing.entities(), buffers: &mut Buffers::default() };
    for edit in compare(schema, row, old, holdings(prepared, row, prepared.scene.values(row), 0, Some)) {
        // The player's own state counts for more than the file's, but a target that is gone is no state.
        let keeps_live = !schema[schema[edit.definition].ty].contains.entities;
        editor.edit(world, writing.entities()[row as usize], &edit, keeps_live);
    }
}

/// The entity that each row has already. A new row below one that the game has despawned gets none.
fn table(world: &mut World, root: Entity, plan: &Plan, former: &[Entity]) -> Vec<Option<Entity>> {
    let scene = &plan.new.scene;
    let mut table: Vec<_> = plan.formers.iter().map(|row| row.map(|row| former[row as usize])).collect();
    for (address, entity) in world.resource_mut::<Adoptions>().0.remove(&root).unwrap_or_default() {
        if let Some(row) = scene.find(Scene::ROOT, &address).filter(|&row| table[row as usize].is_none()) {
            table[row as usize] = Some(entity);
            _ = world.get_entity_mut(entity).map(|mut entity| _ = entity.remove::<Instance>());
        }
    }
    let types = &plan.new.stage.types;
    for step in plan.new.steps.iter().filter(|step| step.supplied != 0 && plan.formers[step.row as usize].is_none()) {
        // What is taken in is not written, but may now need a `Transform` for the sake of those below it.
        let Some(mut entity) = table[step.row as usize].and_then(|it| world.get_entity_mut(it).ok()) else { continue };
        for (_, &definition) in types.propagated.iter().enumerate().filter(|(bit, _)| step.supplied >> bit & 1 == 1) {
            if !entity.is_despawned() && !types.holder(definition).is_some_and(|id| entity.contains_id(id)) {
                let default = types.schema.starting_value(definition, []);
                _ = default.map(|default| plan.new.stage.insert(&mut entity, definition, default));
            }
        }
    }
    for &row in &plan.added {
        let parent = scene.parent(row).and_then(|parent| table[parent as usize]);
        if parent.is_some_and(|parent| !world.entities().contains_spawned(parent)) {
            table[row as usize].get_or_insert(Entity::PLACEHOLDER);
        }
    }
    table
}

fn restructure(world: &mut World, plan: &Plan, entities: &[Entity]) {
    let (before, after) = (&plan.old.scene, &plan.new.scene);
    for &row in &plan.moved {
        let (entity, parent) = (entities[row as usize], entities[after.parent(row).unwrap_or_default() as usize]);
        let would_circle = tree::ancestors(world, parent).any(|up| up == entity);
        if !would_circle && world.entities().contains_spawned(parent) && tree::parent(world, entity) != Some(parent) {
            _ = world.get_entity_mut(entity).map(|mut entity| _ = entity.insert(ChildOf(parent)));
        }
    }
    for &row in &plan.renamed {
        let old = plan.formers[row as usize].map(|former| before.name(former));
        if let Ok(mut entity) = world.get_entity_mut(entities[row as usize])
            && entity.get::<Name>().map(Name::as_str) == old
        {
            entity.insert(Name::new(after.name(row).to_owned()));
        }
    }
    // The authored children take each other's places, and those that the game added keep theirs.
    for &row in &plan.rearranged {
        let parent = entities[row as usize];
        let authored = after.children(row).map(|child| entities[child as usize]);
        let authored: Vec<Entity> = authored.filter(|&child| tree::parent(world, child) == Some(parent)).collect();
        let is_authored: EntityHashSet = authored.iter().copied().collect();
        if let Some(mut children) = world.get_mut::<Children>(parent) {
            let places = children.collection_mut_risky().iter_mut().filter(|child| is_authored.contains(*child));
            places.zip(authored).for_each(|(place, child)| *place = child);
        }
    }
}

/// Despawns what the file has dropped. What the game has put below it moves up.
fn remove(world: &mut World, plan: &Plan, former: &[Entity]) {
    for &row in plan.removed_old.iter().rev() {
        let entity = former[row as usize];
        if crate::instance::member_of(world, entity).is_some() {
            // It has been taken in at another address.
            continue;
        }
        let heir = tree::parent(world, entity).unwrap_or(former[Scene::ROOT as usize]);
        for child in tree::children(world, entity).to_vec() {
            let would_circle = heir == child || tree::ancestors(world, heir).any(|up| up == child);
            tree::reparent_in_place(world, child, (!would_circle).then(|| (heir, tree::children(world, heir).len())));
        }
        if world.entities().contains_spawned(entity) {
            world.despawn(entity);
        }
    }
}

struct Editor<'a> {
    stage: &'a Stage,
    entities: &'a [Entity],
    buffers: &'a mut Buffers,
}

impl Editor<'_> {
    fn id(&self, edit: &Edit) -> Option<ComponentId> {
        self.stage.types.binding(edit.definition).component_id()
    }

    /// A value with this instance's entities in it.
    fn here<'v>(&self, edit: &Edit, held: &'v Held) -> std::borrow::Cow<'v, [u8]> {
        let schema = &*self.stage.types.schema;
        let (ty, mut whole) = (schema[edit.definition].ty, Vec::new());
        if !schema[ty].contains.entities && self.stage.types.loosely_packed(edit.definition).is_none() {
            return held.whole[..].into();
        }
        let entity = |row: u64| if row == NO_ROW { Entity::PLACEHOLDER } else { self.entities[row as Row as usize] };
        value::rewrite(schema, ty, &held.whole, Rewrite::whole(&mut |row, _| Some(entity(row).to_bits())), &mut whole);
        self.stage.normalize(edit.definition, &mut whole);
        whole.into()
    }

    /// With `keeps_live`, a field that both the game and the file have changed stays the game's.
    fn edit(&mut self, world: &mut World, entity: Entity, edit: &Edit, keeps_live: bool) {
        let (stage, definition) = (self.stage, edit.definition);
        let (schema, ty) = (&*stage.types.schema, stage.types.schema[definition].ty);
        let [old, new] = [&edit.old, &edit.new].map(|held| held.as_ref().map(|held| self.here(edit, held)));
        let target = edit.target.map(|row| self.entities[row as usize]);
        let id = self.id(edit);
        let Ok(mut owner) = world.get_entity_mut(entity) else { return };
        let Buffers { live, whole, patch } = &mut *self.buffers;
        [&mut *live, whole, patch].into_iter().for_each(Vec::clear);
        let is_live = match target {
            Some(target) => stage.types.read_pair(owner.as_readonly(), definition, target, live),
            None => stage.types.read(owner.as_readonly(), definition, live).is_some(),
        };
        // Preparing has built each new value, so writing one cannot fail.
        _ = match (old, new, target) {
            (Some(old), Some(new), None) if is_live && *old == **live && !schema[ty].contains.entities => {
                stage.assign(&mut owner, definition, &edit.patch, &new)
            }
            (Some(old), Some(new), _) if is_live => {
                value::merge3(schema, ty, [&old, &new, live], keeps_live, whole);
                match (value::diff(schema, ty, live, whole, patch), target) {
                    (false, _) => Ok(()),
                    (true, None) => stage.assign(&mut owner, definition, patch, whole),
                    (true, Some(target)) => stage.set_pair(world, [entity, target], definition, Some(whole)),
                }
            }
            // The game has removed it.
            (Some(_), Some(_), _) | (None, None, _) => Ok(()),
            (_, new, Some(target)) => stage.set_pair(world, [entity, target], definition, new.as_deref()),
            (None, Some(new), None) if !is_live => stage.insert(&mut owner, definition, &new),
            (None, Some(new), None) => {
                // The game has added it already.
                let start = schema[ty].default_value().filter(|_| keeps_live && !schema[ty].contains.entities);
                value::merge3(schema, ty, [start.unwrap_or(live), &new, live], keeps_live, whole);
                let is_written = edit.new.as_ref().is_some_and(|held| held.is_written);
                match is_written && value::diff(schema, ty, live, whole, patch) {
                    true => stage.assign(&mut owner, definition, patch, whole),
                    false => Ok(()),
                }
            }
            (Some(old), None, None) => {
                let is_derived = schema[definition].metadata.transient;
                let was_written = edit.old.as_ref().is_some_and(|held| held.is_written);
                let is_games_now = is_live && *old != **live && !is_derived && (keeps_live || !was_written);
                if let Some(id) = id.filter(|&id| !is_games_now && !is_needed(&owner, stage, edit, id)) {
                    owner.remove_by_id(id);
                }
                Ok(())
            }
        };
    }
}

/// Whether another of an entity's components requires this one, or a child that the game added does.
fn is_needed(owner: &EntityWorldMut, stage: &Stage, edit: &Edit, id: ComponentId) -> bool {
    let world = owner.world();
    let requires = |other| {
        world.components().get_info(other).is_some_and(|it| it.required_components().iter_ids().any(|it| it == id))
    };
    let is_added_with_it = |&child: &Entity| {
        let home = |entity| crate::instance::member_of(world, entity).map(|member| member.root());
        home(child) != home(owner.id()) && world.get_entity(child).is_ok_and(|child| child.contains_id(id))
    };
    owner.archetype().iter_components().any(requires)
        || (stage.types.propagated.contains(&edit.definition)
            && tree::children(world, owner.id()).iter().any(is_added_with_it))
}
