//! What a hook can reach while it has its own component.
//!
//! The one unsafe step lets a hook hold its component beside the world. It is sound because [`Here`] can move and drop
//! nothing, runs no other hook or observer, and refuses that one component. Its searches read only the hierarchy,
//! names, groups and instances, which no other crate can make behaviours.
#![expect(unsafe_code, reason = "Bevy cannot lend one component and, apart from it, all the rest")]

use std::{any::TypeId, sync::Arc};

use bevy_ecs::{component::Mutable, prelude::*, world::DeferredWorld};
use bevy_math::Vec2;

use super::{Behaviour, Frame, Input};
use crate::{
    hierarchy, instance,
    request::{Request, Ticket},
};

/// One hook of [`Behaviour`], with its arguments.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is the hook of that name")]
pub enum Call<'a> {
    Enter,
    Ready,
    Exit,
    Physics(f32),
    Process(Frame),
    Input(&'a Input),
    Resize(Vec2),
    Pause,
    Resume,
}

impl Call<'_> {
    pub(super) fn repeated(&self) -> Option<RepeatedHook> {
        match self {
            Self::Physics(_) => Some(RepeatedHook::PhysicsProcess),
            Self::Process(_) => Some(RepeatedHook::Process),
            Self::Input(_) => Some(RepeatedHook::Input),
            _ => None,
        }
    }
}

/// The hooks that are called again and again, so that it pays to skip the types that lack them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RepeatedHook {
    PhysicsProcess,
    Process,
    Input,
}

/// What a hook has done, other than to components.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    /// It has queued commands, which are applied before the next hook.
    pub has_commands: bool,
    /// It keeps the input event from all later hooks.
    pub has_consumed: bool,
    /// The type has no such hook, and need not be asked again.
    pub lacks_hook: bool,
}

/// All the hooks of one type of component.
pub type Hooks = Arc<dyn Fn(DeferredWorld, Entity, &Call) -> Effects + Send + Sync>;

pub(super) fn run<B: Behaviour>(mut world: DeferredWorld, entity: Entity, call: &Call) -> Effects {
    let Some(behaviour) = world.get_mut::<B>(entity).map(|it| std::ptr::from_mut(it.into_inner())) else {
        return Effects::default();
    };
    // SAFETY: see the module's text. The component lies in memory of its own, which borrowing the world does not cover.
    let behaviour = unsafe { &mut *behaviour };
    let here =
        &mut Here { world, entity, held: TypeId::of::<B>(), called: call.repeated(), effects: Effects::default() };
    match *call {
        Call::Enter => behaviour.enter(here),
        Call::Ready => behaviour.ready(here),
        Call::Exit => behaviour.exit(here),
        Call::Physics(delta) => behaviour.physics_process(here, delta),
        Call::Process(frame) => behaviour.process(here, frame),
        Call::Input(input) => behaviour.input(here, input),
        Call::Resize(size) => behaviour.resize(here, size),
        Call::Pause => behaviour.pause(here),
        Call::Resume => behaviour.resume(here),
    }
    here.effects
}

/// A behaviour's entity, and the world around it. Components and resources change at once. Whatever spawns, despawns
/// or reparents is done as soon as the hook returns, before the next is called.
pub struct Here<'w> {
    world: DeferredWorld<'w>,
    entity: Entity,
    /// The type of the component that the hook has as `self`.
    held: TypeId,
    called: Option<RepeatedHook>,
    effects: Effects,
}

impl Here<'_> {
    /// The behaviour's entity.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Another of its components.
    #[inline]
    pub fn get<T: Component>(&self) -> Option<&T> {
        self.get_of(self.entity)
    }

    /// Another of its components, to change.
    #[inline]
    pub fn get_mut<T: Component<Mutability = Mutable>>(&mut self) -> Option<Mut<'_, T>> {
        self.get_mut_of(self.entity)
    }

    /// A component of any entity. `None` for the one that the hook has as `self`.
    #[inline]
    pub fn get_of<T: Component>(&self, entity: Entity) -> Option<&T> {
        if self.is_held::<T>(entity) { None } else { self.world.get(entity) }
    }

    /// A component of any entity, to change. `None` for the one that the hook has as `self`.
    #[inline]
    pub fn get_mut_of<T: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Option<Mut<'_, T>> {
        if self.is_held::<T>(entity) { None } else { self.world.get_mut(entity) }
    }

    /// A resource, if the world has it.
    pub fn resource<R: Resource>(&self) -> Option<&R> {
        if self.is_held::<R>(self.entity) { None } else { self.world.get_resource() }
    }

    /// A resource to change, if the world has it.
    pub fn resource_mut<R: Resource<Mutability = Mutable>>(&mut self) -> Option<Mut<'_, R>> {
        if self.is_held::<R>(self.entity) { None } else { self.world.get_resource_mut() }
    }

    #[inline]
    fn is_held<T: 'static>(&self, entity: Entity) -> bool {
        entity == self.entity && TypeId::of::<T>() == self.held
    }

    /// The entity at an address in the instance that this one is the root of.
    pub fn find(&self, address: &str) -> Option<Entity> {
        instance::find(&self.world, self.entity, address)
    }

    /// See [`WorldTree::find_path`](crate::WorldTree::find_path).
    pub fn find_path(&self, path: &str) -> Option<Entity> {
        hierarchy::find_path(&self.world, self.entity, path)
    }

    /// See [`WorldTree::find_named`](crate::WorldTree::find_named).
    pub fn find_named(&self, name: &str) -> Option<Entity> {
        hierarchy::find_named(&self.world, self.entity, name)
    }

    /// See [`WorldTree::find_with`](crate::WorldTree::find_with).
    pub fn find_with<T: Component>(&self) -> Vec<Entity> {
        hierarchy::find_with::<T>(&self.world, self.entity)
    }

    /// See [`WorldTree::in_group`](crate::WorldTree::in_group).
    pub fn in_group(&self, group: &str) -> Vec<Entity> {
        hierarchy::in_group(&self.world, group)
    }

    /// Bevy's commands.
    pub fn commands(&mut self) -> Commands<'_, '_> {
        self.effects.has_commands = true;
        self.world.commands()
    }

    /// Does anything with the world, such as saving it, when the hook has returned.
    pub fn then(&mut self, work: impl FnOnce(&mut World) + Send + 'static) {
        self.commands().queue(work);
    }

    /// Starts work in the background, such as loading a level.
    pub fn request(&mut self, request: Request) -> Ticket {
        request.queue(&mut self.commands())
    }

    /// Despawns the entity with all below it.
    pub fn despawn(&mut self) {
        let entity = self.entity;
        self.commands().entity(entity).try_despawn();
    }

    /// Keeps the input event in hand from all later hooks.
    pub fn consume(&mut self) {
        self.effects.has_consumed = true;
    }

    /// Called by a default hook of `B`. It proves that the type in hand lacks the hook in hand only if both are the same:
    /// a hook may also call one of its type's other hooks, or a hook of another behaviour that it wraps.
    #[inline]
    pub(super) fn note_default_hook<B: ?Sized + 'static>(&mut self, hook: RepeatedHook) {
        if TypeId::of::<B>() == self.held && self.called == Some(hook) {
            self.effects.lacks_hook = true;
        }
    }
}
