//! Where the tree is drawn.

use bevy::{
    camera::{RenderTarget, ShadowLodOrigin},
    prelude::*,
    window::WindowRef,
};
use maquette::{SceneTree, TreeWindow};

/// What the tree's cameras draw to, and where it takes its size and its input from. Change it at any time. A camera
/// with a `RenderTarget` of its own keeps that.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub enum Attachment {
    /// Bevy's primary window.
    #[default]
    PrimaryWindow,
    /// Another window.
    Window(Entity),
    /// An image that can be rendered to, such as one from `Image::new_target_texture`.
    Image(Handle<Image>),
    /// Nothing. The tree goes on processing.
    Detached,
}

impl Attachment {
    pub(crate) fn target(&self) -> RenderTarget {
        match self {
            Self::PrimaryWindow => RenderTarget::default(),
            Self::Window(window) => RenderTarget::Window(WindowRef::Entity(*window)),
            Self::Image(image) => image.clone().into(),
            Self::Detached => RenderTarget::None { size: UVec2::ONE },
        }
    }

    /// Whether a camera with this target draws here.
    pub(crate) fn has(&self, target: &RenderTarget) -> bool {
        let any_window = Some(Entity::PLACEHOLDER);
        self.target().normalize(any_window) == target.normalize(any_window)
    }
}

/// Marks the camera that was made the one for the UI and for shadows' detail, as Bevy does only for a window.
#[derive(Component)]
pub(crate) struct ChosenForUi;

/// Marks a camera that draws to the [`Attachment`], where that is not the window which it would draw to anyway.
#[derive(Component, Clone)]
pub(crate) struct Aimed;

type Cameras<'w, 's> =
    Query<'w, 's, (Entity, &'static Camera, &'static mut RenderTarget, Option<&'static mut Projection>)>;

/// Points the tree's cameras at the [`Attachment`], and chooses the one that draws the UI there.
pub(crate) fn aim_cameras(
    (attachment, mut former): (Res<Attachment>, Local<Attachment>),
    (mut tree, images): (ResMut<SceneTree>, Res<Assets<Image>>),
    (mut cameras, aimed): (Cameras, Query<(), With<Aimed>>),
    ui_cameras: Query<(Entity, Has<ChosenForUi>), With<IsDefaultUiCamera>>,
    mut commands: Commands,
) {
    for (camera, _, mut target, projection) in &mut cameras {
        if !attachment.has(&target) && (former.has(&target) || Attachment::PrimaryWindow.has(&target)) {
            *target = attachment.target();
            // Bevy works out the aspect ratio again only when the projection has changed.
            if let Some(mut projection) = projection {
                projection.set_changed();
            }
        }
        match (*attachment != Attachment::PrimaryWindow && attachment.has(&target), aimed.contains(camera)) {
            (true, false) => _ = commands.entity(camera).try_insert(Aimed),
            (false, true) => _ = commands.entity(camera).try_remove::<Aimed>(),
            _ => {}
        }
    }
    former.clone_from(&attachment);
    let (window, size) = match &*attachment {
        Attachment::PrimaryWindow => (TreeWindow::Primary, None),
        Attachment::Window(window) => (TreeWindow::Other(*window), None),
        Attachment::Image(image) => (TreeWindow::None, images.get(image).map(Image::size_f32)),
        Attachment::Detached => (TreeWindow::None, None),
    };
    let wanted = SceneTree { window, size: size.unwrap_or(tree.size), ..*tree };
    tree.set_if_neq(wanted);

    let attached = cameras.iter().filter(|(_, camera, target, _)| camera.is_active && attachment.has(target));
    let is_needed = *attachment != Attachment::PrimaryWindow && ui_cameras.iter().all(|(_, is_chosen)| is_chosen);
    let top = attached.max_by_key(|(entity, camera, ..)| (camera.order, *entity));
    let top = if is_needed { top.map(|(entity, ..)| entity) } else { None };
    for (camera, _) in ui_cameras.iter().filter(|&(camera, is_chosen)| is_chosen && Some(camera) != top) {
        commands.entity(camera).remove::<(IsDefaultUiCamera, ShadowLodOrigin, ChosenForUi)>();
    }
    if let Some(top) = top.filter(|&top| !ui_cameras.contains(top)) {
        commands.entity(top).insert((IsDefaultUiCamera, ShadowLodOrigin, ChosenForUi));
    }
}
