//! The editor's own camera, its light and its grid.

use bevy::{
    camera::{RenderTarget, ScalingMode, ShadowLodOrigin, visibility::RenderLayers},
    prelude::*,
    render::render_resource::{Extent3d, TextureFormat},
};
use bevy_egui::{EguiTextureHandle, EguiUserTextures};
use maquette::{Persistent, Transient};

use crate::view_camera::{FIELD_OF_VIEW, ViewCamera};

/// The render layer that only the editor's camera sees.
const OWN_LAYER: usize = 31;

#[derive(Default, Reflect, GizmoConfigGroup)]
struct Grid;

/// What the panel wants of the camera.
#[derive(Resource, Default)]
pub(super) struct ViewportTarget {
    pub view: Option<ViewCamera>,
    pub size: UVec2,
    pub has_grid: bool,
    /// Whether the scene's UI is drawn here, and not in a game's window.
    pub shows_ui: bool,
    pub texture: Option<egui::TextureId>,
    image: Option<Handle<Image>>,
}

/// Marks the camera that draws the viewport.
#[derive(Component)]
#[require(Persistent, Transient)]
struct EditorCamera {
    is_2d: bool,
}

#[derive(Component)]
struct Headlight;

pub(super) fn plugin(app: &mut App) {
    let line = GizmoLineConfig { width: 1.0, ..default() };
    app.init_resource::<ViewportTarget>()
        .insert_gizmo_config(
            Grid,
            GizmoConfig { line, depth_bias: -0.0005, render_layers: RenderLayers::layer(OWN_LAYER), ..default() },
        )
        .add_systems(Update, (resize, update_camera, light, draw_grid).chain());
}

fn resize(
    mut target: ResMut<ViewportTarget>,
    mut images: ResMut<Assets<Image>>,
    textures: Option<ResMut<EguiUserTextures>>,
) {
    let size = target.size.clamp(UVec2::splat(16), UVec2::splat(8192));
    let image = target
        .image
        .get_or_insert_with(|| {
            images.add(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None))
        })
        .clone();
    if images.get(&image).is_some_and(|it| it.size() != size)
        && let Some(mut image) = images.get_mut(&image)
    {
        image.resize(Extent3d { width: size.x, height: size.y, ..default() });
    }
    target.texture = target.texture.or_else(|| Some(textures?.add_image(EguiTextureHandle::Strong(image))));
}

fn update_camera(
    target: Res<ViewportTarget>,
    cameras: Query<(Entity, &EditorCamera, Has<IsDefaultUiCamera>)>,
    mut commands: Commands,
) {
    let Some(image) = target.image.clone() else { return };
    let view = target.view.unwrap_or(ViewCamera::new(false));
    // The UI is laid out for the whole picture, so it would hide a 3D scene.
    let shows_ui = target.shows_ui && view.is_2d;
    let mut camera = match cameras.single() {
        Ok((camera, kind, has_ui)) if (kind.is_2d, has_ui) == (view.is_2d, shows_ui) => commands.entity(camera),
        _ => {
            for (other, ..) in cameras.iter() {
                commands.entity(other).despawn();
            }
            let mut camera = commands.spawn((
                EditorCamera { is_2d: view.is_2d },
                RenderTarget::from(image),
                (0..=OWN_LAYER).collect::<RenderLayers>(),
            ));
            if view.is_2d {
                camera.insert(Camera2d)
            } else {
                // A camera with a fog of its own gets none from the scene, so this one has a clear fog.
                camera.insert((Camera3d::default(), ShadowLodOrigin, DistanceFog { color: Color::NONE, ..default() }))
            };
            let from_upper_left = Transform::default().looking_to(vec3(0.4, -0.6, -1.0), Vec3::Y);
            let light = DirectionalLight { illuminance: 4000.0, ..default() };
            camera
                .with_child((Headlight, light, from_upper_left, RenderLayers::layer(OWN_LAYER)))
                .insert_if(IsDefaultUiCamera, || shows_ui);
            camera
        }
    };
    let projection: Projection = if view.is_2d {
        let scaling_mode = ScalingMode::FixedVertical { viewport_height: view.height() };
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() }.into()
    } else {
        PerspectiveProjection {
            fov: FIELD_OF_VIEW,
            near: view.distance / 500.0,
            far: view.distance * 1000.0,
            ..default()
        }
        .into()
    };
    camera.insert((projection, Transform::from_translation(view.eye()).with_rotation(view.rotation())));
}

type Lights = (Or<(With<DirectionalLight>, With<PointLight>, With<SpotLight>)>, Without<Headlight>);

/// Turns the headlight on while the scene has no light, as most prefabs do not.
fn light(lights: Query<(), Lights>, mut own: Query<&mut Visibility, With<Headlight>>) {
    let wanted = if lights.is_empty() { Visibility::Inherited } else { Visibility::Hidden };
    for mut visibility in own.iter_mut() {
        visibility.set_if_neq(wanted);
    }
}

fn draw_grid(target: Res<ViewportTarget>, mut gizmos: Gizmos<Grid>) {
    const LINES: i32 = 60;
    let Some(view) = target.view else { return };
    if !target.has_grid {
        return;
    }
    let step = 10f32.powf((view.height() / 4.0).log10().floor());
    let centre = (view.focus.reject_from(view.up()) / step).round();
    let other = if view.is_2d { Vec3::Y } else { Vec3::Z };
    for (along, across) in [(Vec3::X, other), (other, Vec3::X)] {
        for line in (-LINES..=LINES).map(|line| centre + across * line as f32) {
            let fade = 1.0 - line.distance(centre) / LINES as f32;
            let colour = match line.dot(across) as i64 {
                0 => Color::srgba(0.3 + 0.6 * along.x, 0.3 + 0.5 * along.y, 0.3 + 0.7 * along.z, 0.7),
                number => Color::srgba(0.6, 0.6, 0.6, fade * if number % 10 == 0 { 0.3 } else { 0.1 }),
            };
            for end in [-1.0, 1.0].map(|side| line + along * side * LINES as f32) {
                gizmos.line_gradient(line * step, end * step, colour, colour.with_alpha(0.0));
            }
        }
    }
}
