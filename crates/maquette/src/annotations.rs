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

/// Names the field that tells the items of a list apart, so that files can patch or remove one item. That field is text,
/// an integer or an enum of unit variants.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::prelude::*};
/// #[derive(Component, Reflect)]
/// #[reflect(Component)]
/// struct Loot {
///     #[reflect(@Keyed("item"))]
///     drops: Vec<Chance>,
/// }
///
/// #[derive(Reflect)]
/// struct Chance {
///     item: String,
///     chance: f32,
/// }
/// ```
#[derive(Reflect, Clone, Debug)]
#[reflect(opaque, Clone)]
pub struct Keyed(pub &'static str);

/// Marks a type or a field that files may set, but that is never saved. As a component, it keeps an entity and all
/// below it out of whatever is saved.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Transient;

/// Has one of the engine's types saved, where Maquette takes it for derived or does not know it.
#[derive(Reflect, Clone, Debug)]
pub struct Saved;

/// Marks a component whose entities are a crate's own bookkeeping, and no part of the game. They are not saved, and neither
/// a level switch nor a load despawns one that has no parent.
#[derive(Reflect, Clone, Debug)]
pub struct Bookkeeping;

/// What a system works out for each entity that has this component, and so is not saved there: other components, or
/// fields of them. A resource that it names is not saved while any entity has the component.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::Derives};
/// #[derive(Component, Reflect)]
/// #[reflect(Component, @Derives(&["Transform.rotation"]))]
/// struct FacesCamera;
/// ```
#[derive(Reflect, Clone, Debug)]
#[reflect(opaque, Clone)]
pub struct Derives(pub &'static [&'static str]);

/// Marks the component of a body that has come to rest. If that is about where its scene puts it, it counts as not moved.
#[derive(Reflect, Clone, Debug)]
pub struct Settles;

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

impl From<Usage> for schema::Usage {
    fn from(usage: Usage) -> Self {
        match usage {
            Usage::Load => Self::Load,
            Usage::Prepare => Self::Prepare,
            Usage::Shared => Self::Shared,
            Usage::Instantiate => Self::Instantiate,
            Usage::Lazy => Self::Lazy,
        }
    }
}

/// Marks a component that a plugin derives, and that requires `Visibility`. The plugin adds both again after loading, so a
/// default `Visibility` beside it is not saved.
#[derive(Reflect, Clone, Debug)]
pub struct ProvidesVisibility;

/// [`Was`], [`Called`], [`Doc`], [`Keyed`], [`Transient`], [`Saved`], [`Bookkeeping`], [`Derives`] or [`Usage`].
pub trait Annotation: Reflect {}

impl Annotation for Was {}
impl Annotation for Called {}
impl Annotation for Doc {}
impl Annotation for Keyed {}
impl Annotation for Transient {}
impl Annotation for Saved {}
impl Annotation for Bookkeeping {}
impl Annotation for Derives {}
impl Annotation for Settles {}
impl Annotation for Usage {}
impl Annotation for ProvidesVisibility {}

/// The annotations that were registered for foreign types, by type and member. The type itself is the member `""`.
#[derive(Resource, Default)]
pub(crate) struct ForeignAnnotations(HashMap<(TypeId, String), Vec<Box<dyn Reflect>>>);

impl ForeignAnnotations {
    pub fn add(&mut self, ty: TypeId, member: &str, annotation: impl Annotation) {
        self.0.entry((ty, member.into())).or_default().push(Box::new(annotation));
    }

    fn of(&self, ty: TypeId, member: &str) -> impl Iterator<Item = &dyn Reflect> + use<'_> {
        let all = self.0.get(&(ty, member.to_owned())).map_or(&[][..], Vec::as_slice);
        all.iter().map(|annotation| &**annotation)
    }

    /// The types that have the annotation `A` themselves, each with it.
    pub fn types_with<A: Annotation>(&self) -> impl Iterator<Item = (TypeId, &A)> {
        let of_types = self.0.iter().filter(|((_, member), _)| member.is_empty());
        of_types.filter_map(|((ty, _), all)| Some((*ty, all.iter().find_map(|it| it.downcast_ref())?)))
    }

    /// The name that [`Called`] gives a type, here or in its own attributes.
    pub fn name_of(&self, ty: TypeId, own: Option<&CustomAttributes>) -> Option<&'static str> {
        let foreign = self.of(ty, "").find_map(|annotation| annotation.downcast_ref());
        foreign.or_else(|| own?.get()).map(|Called(name)| *name)
    }

    /// The key that [`Keyed`] gives a member's list.
    pub fn key_of(&self, ty: TypeId, member: &str, own: Option<&CustomAttributes>) -> Option<&'static str> {
        let foreign = self.of(ty, member).find_map(|annotation| annotation.downcast_ref());
        foreign.or_else(|| own?.get()).map(|Keyed(field)| *field)
    }

    /// All else that is said of a member, in its own attributes and here.
    pub fn read(&self, ty: TypeId, member: &str, own: Option<&CustomAttributes>) -> (Metadata, Option<schema::Usage>) {
        let mut metadata = Metadata::default();
        let mut usage = None;
        let own = own.into_iter().flat_map(CustomAttributes::iter).map(|(_, attribute)| attribute);
        for annotation in own.chain(self.of(ty, member)) {
            if let Some(Was(names)) = annotation.downcast_ref() {
                metadata.was.extend(names.iter().map(|name| name.to_string()));
            } else if let Some(Doc(doc)) = annotation.downcast_ref() {
                metadata.doc = Some(doc.to_string());
            } else if let Some(&said) = annotation.downcast_ref::<Usage>() {
                usage = Some(said.into());
            } else if annotation.is::<Transient>() {
                metadata.transient = true;
            }
        }
        (metadata, usage)
    }
}
