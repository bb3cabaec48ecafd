//! What a game can say about its types beyond their shapes.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, attributes::CustomAttributes, std_traits::ReflectDefault};
use hashbrown::HashMap;
use maquette_core::schema::{self, Metadata};

/// Former names of a type, a field or a variant, which files may still use.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::prelude::*};
/// #[derive(Component, Reflect, Default)]
/// #[reflect(Component, Default, @Was(&["Body"]), @Doc("How much damage an entity can take."))]
/// struct Hull {
///     #[reflect(@Was(&["maximum"]))]
///     max: f32,
///     #[reflect(@Transient)]
///     seconds_since_hit: f32,
/// }
/// ```
#[derive(Reflect, Clone, Debug)]
#[reflect(opaque, Clone)]
pub struct Was(pub &'static [&'static str]);

/// The name that files know a type by, where its own is long. That one counts as a former name.
#[derive(Reflect, Clone, Debug)]
#[reflect(opaque, Clone)]
pub struct Called(pub &'static str);

/// What a type, a field or a variant means. Text editors show it.
#[derive(Reflect, Clone, Debug)]
#[reflect(opaque, Clone)]
pub struct Doc(pub &'static str);

/// Marks a type or a field that files may set, but that is never saved. As a component, it keeps an entity and all
/// below it out of whatever is saved.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Transient;

/// Makes one of the engine's types be saved. Most of those hold what the engine derives, so they are not by default.
#[derive(Reflect, Clone, Debug)]
pub struct Saved;

/// What must have happened to the assets that a field refers to before its entity is ready.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Usage {
    /// They are loaded.
    #[default]
    Load,
    /// The scenes are prepared, so that they can be spawned at once.
    Prepare,
    /// Each scene is instantiated once for the whole world.
    Shared,
    /// Each scene is instantiated below the entity.
    Instantiate,
    /// They are only checked to exist. A `Handle` always loads, so use [`SceneRef`](crate::SceneRef) or
    /// [`AssetRef`](crate::AssetRef).
    Lazy,
}

/// [`Was`], [`Called`], [`Doc`], [`Transient`], [`Saved`] or [`Usage`].
pub trait Annotation: Reflect {}

impl Annotation for Was {}
impl Annotation for Called {}
impl Annotation for Doc {}
impl Annotation for Transient {}
impl Annotation for Saved {}
impl Annotation for Usage {}

/// The annotations that were registered for foreign types, by type and member. The type itself is the member `""`.
#[derive(Resource, Default)]
pub(crate) struct ForeignAnnotations(HashMap<(TypeId, String), Vec<Box<dyn Reflect>>>);

impl ForeignAnnotations {
    pub fn add(&mut self, ty: TypeId, member: &str, annotation: impl Annotation) {
        self.0.entry((ty, member.into())).or_default().push(Box::new(annotation));
    }

    pub fn is_saved(&self, ty: TypeId) -> bool {
        self.0.get(&(ty, String::new())).is_some_and(|all| all.iter().any(|annotation| annotation.is::<Saved>()))
    }

    pub fn name_of(&self, ty: TypeId, own: Option<&CustomAttributes>) -> Option<&'static str> {
        let mut foreign = self.0.get(&(ty, String::new())).into_iter().flatten();
        foreign.find_map(|it| it.downcast_ref()).or_else(|| own?.get()).map(|Called(name)| *name)
    }

    /// All that is said of a member, in its attributes and here.
    pub fn read(&self, ty: TypeId, member: &str, own: Option<&CustomAttributes>) -> (Metadata, Option<schema::Usage>) {
        let (mut metadata, mut usage) = (Metadata::default(), None);
        let own = own.into_iter().flat_map(|attributes| attributes.iter().map(|(_, attribute)| attribute));
        let foreign = self.0.get(&(ty, member.to_owned())).into_iter().flatten().map(|annotation| &**annotation);
        for annotation in own.chain(foreign) {
            if let Some(Was(names)) = annotation.downcast_ref() {
                metadata.was.extend(names.iter().map(|name| name.to_string()));
            } else if let Some(Doc(doc)) = annotation.downcast_ref() {
                metadata.doc = Some(doc.to_string());
            } else if let Some(&said) = annotation.downcast_ref::<Usage>() {
                usage = Some(schema::Usage::ALL[said as usize]);
            }
            metadata.transient |= annotation.is::<Transient>();
        }
        (metadata, usage)
    }
}
