//! What to spawn, where, and with which changes.

use std::{
    any::{Any, type_name},
    borrow::Cow,
};

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_math::{Quat, Vec3};
use bevy_transform::components::Transform;

use crate::{
    arguments::{Argument, IntoArgument},
    prototype::SceneSource,
};

/// One instance to spawn. A [`Prototype`](crate::Prototype), or the reference of a prepared scene, converts into one
/// with no changes.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_math::Vec3, bevy_transform::prelude::*, maquette::prelude::*};
/// # fn system(mut commands: Commands, soldier: Prototype, squad: Entity) {
/// commands.instantiate(
///     Placement::of(&soldier)
///         .below(squad)
///         .named("Sergeant")
///         .at(Vec3::new(0.0, 0.0, 4.0))
///         .modify("gun", |transform: &mut Transform| transform.scale *= 2.0),
/// );
/// # }
/// ```
#[must_use]
pub struct Placement {
    pub(crate) scene: SceneSource,
    pub(crate) parent: Option<Entity>,
    pub(crate) name: Option<Name>,
    pub(crate) translation: Option<Vec3>,
    pub(crate) applies_resources: bool,
    pub(crate) edits: Vec<Edit>,
}

pub(crate) type ModifyFn = Box<dyn FnOnce(&mut dyn Any) + Send + Sync>;

pub(crate) enum Edit {
    Component(ComponentEdit),
    /// With the parameter's name.
    Argument(Cow<'static, str>, Argument),
}

pub(crate) struct ComponentEdit {
    pub address: Cow<'static, str>,
    pub type_name: &'static str,
    pub register: fn(&mut World) -> ComponentId,
    pub action: Action,
}

pub(crate) enum Action {
    Insert(Box<dyn Any + Send + Sync>),
    Modify(ModifyFn),
}

impl Placement {
    /// An instance of a prototype, or of a prepared scene by its reference.
    pub fn of(scene: impl Into<Placement>) -> Self {
        scene.into()
    }

    /// Makes the root the last child of `parent`.
    pub fn below(self, parent: Entity) -> Self {
        Self { parent: Some(parent), ..self }
    }

    /// Names the root.
    pub fn named(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: Some(Name::new(name)), ..self }
    }

    /// Sets the root's translation, and keeps its rotation and scale. A root with no `Transform` gains one.
    pub fn at(self, translation: impl Into<Vec3>) -> Self {
        Self { translation: Some(translation.into()), ..self }
    }

    /// Sets the root's rotation, and keeps its translation and scale.
    pub fn rotated(self, rotation: Quat) -> Self {
        self.modify(".", move |own: &mut Transform| own.rotation = rotation)
    }

    /// Sets the root's whole `Transform`.
    pub fn with_transform(self, transform: Transform) -> Self {
        let Transform { translation, rotation, scale } = transform;
        self.at(translation)
            .modify(".", move |own: &mut Transform| *own = own.with_rotation(rotation).with_scale(scale))
    }

    /// Gives one of the scene's parameters a value, before any hook or observer sees its targets. Nothing is composed
    /// again. [`at`](Self::at), [`insert`](Self::insert) and [`modify`](Self::modify) apply after all arguments.
    #[inline]
    pub fn arg<How>(mut self, name: impl Into<Cow<'static, str>>, value: impl IntoArgument<How>) -> Self {
        self.edits.push(Edit::Argument(name.into(), value.into_argument()));
        self
    }

    /// Also puts the scene's `resources` into the world, as for a level.
    pub fn with_resources(self) -> Self {
        Self { applies_resources: true, ..self }
    }

    /// Gives the entity at `address` a component, in place of any that the scene gives it. The root is `"."`.
    pub fn insert<T: Component>(self, address: impl Into<Cow<'static, str>>, component: T) -> Self {
        self.edit::<T>(address.into(), Action::Insert(Box::new(component)))
    }

    /// Changes a component that the scene gives the entity at `address`, before any hook or observer sees it.
    pub fn modify<T: Component>(
        self,
        address: impl Into<Cow<'static, str>>,
        modify: impl FnOnce(&mut T) + Send + Sync + 'static,
    ) -> Self {
        let modify = Box::new(|value: &mut dyn Any| {
            if let Some(value) = value.downcast_mut() {
                modify(value);
            }
        });
        self.edit::<T>(address.into(), Action::Modify(modify))
    }

    fn edit<T: Component>(mut self, address: Cow<'static, str>, action: Action) -> Self {
        let register = World::register_component::<T>;
        self.edits.push(Edit::Component(ComponentEdit { address, type_name: type_name::<T>(), register, action }));
        self
    }
}

impl<T: Into<SceneSource>> From<T> for Placement {
    fn from(scene: T) -> Self {
        Self {
            scene: scene.into(),
            parent: None,
            name: None,
            translation: None,
            applies_resources: false,
            edits: Vec::new(),
        }
    }
}
