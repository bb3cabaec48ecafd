//! The picture of the scene, and all that the pointer does in it.

mod camera;
mod gizmo;

mod pick;

use bevy::prelude::*;
use camera::ViewportTarget;
use egui::{Align2, Color32, FontId, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui};
use egui_phosphor::regular as icon;

use gizmo::{Drag, Gizmo};
use maquette::{Reference, WorldTree};

use crate::{
    actions::{Action, Tool, action_button},
    context::EditorContext,
    theme,
    view_camera::ViewCamera,
    widgets,
};

/// How many entities of a selection are measured for its outline, each frame.
const MOST_OUTLINED: usize = 500;
const MOST_MARKERS: usize = 200;

pub(crate) fn plugin(app: &mut App) {
    camera::plugin(app);
}

pub(crate) struct Viewport {
    pub tool: Tool,
    has_grid: bool,
    snaps: bool,
    /// The step that each tool snaps to.
    steps: [f32; 3],
    drag: Option<Drag>,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { tool: Tool::Move, has_grid: true, snaps: false, steps: [0.5, 15.0, 0.1], drag: None }
    }
}

fn selected(cx: &EditorContext, most: usize) -> Vec<Entity> {
    cx.session.selection().iter().rev().take(most).filter_map(|address| cx.preview.entity(cx.world, address)).collect()
}

fn has<T: Component>(world: &mut World) -> bool {
    world.query_filtered::<(), (With<T>, With<Name>)>().iter(world).next().is_some()
}

/// Frames a scene that is new to its tab, and tells the camera where to look.
pub(crate) fn follow(cx: &mut EditorContext) {
    if cx.session.tab().is_some_and(|tab| tab.view.is_none()) && cx.preview.root().is_some() {
        let is_flat = has::<Sprite>(cx.world) || has::<Mesh2d>(cx.world) || has::<Node>(cx.world);
        let is_2d = !has::<Camera3d>(cx.world) && (has::<Camera2d>(cx.world) || (is_flat && !has::<Mesh3d>(cx.world)));
        if let Some(tab) = cx.session.tab_mut() {
            tab.view = Some(ViewCamera::new(is_2d));
        }
    }
    // Bounds follow the assets by a few frames. The view stays if the user has moved it by then.
    let is_untouched =
        cx.session.tab().and_then(|tab| tab.view).is_some_and(|view| view == ViewCamera::new(view.is_2d));
    if is_untouched && cx.preview.frames_ready == 3 {
        look_at(cx, Vec::new());
        look_through_camera(cx);
    }
    let mut target = cx.world.resource_mut::<ViewportTarget>();
    target.view = cx.session.tab().and_then(|tab| tab.view);
    target.shows_ui = !cx.preview.is_in_game();
}

/// Looks through the scene's own camera, which knows better than the bounds where there is something to see.
fn look_through_camera(cx: &mut EditorContext) -> Option<()> {
    let mut cameras = cx.world.query_filtered::<(&Camera, &GlobalTransform), (With<Camera3d>, With<Name>)>();
    let (_, transform) = cameras.iter(cx.world).find(|(camera, _)| camera.is_active)?;
    let ray = Ray3d::new(transform.translation(), transform.forward());
    let (yaw, pitch, _) = transform.rotation().to_euler(EulerRot::YXZ);
    let seen = pick::hit(cx.world, ray, false).map(|(_, point)| point.distance(ray.origin));
    let view = cx.session.tab_mut()?.view.as_mut()?;
    let distance = seen.unwrap_or(view.distance.min(10.0)).max(0.5);
    *view = ViewCamera { focus: ray.get_point(distance), distance, yaw, pitch, is_2d: false };
    Some(())
}

pub(crate) fn frame(cx: &mut EditorContext) {
    look_at(cx, selected(cx, usize::MAX));
}

/// Frames some entities, or the whole scene if there are none.
fn look_at(cx: &mut EditorContext, entities: Vec<Entity>) {
    let entities = if entities.is_empty() { cx.preview.root().into_iter().collect() } else { entities };
    let place = entities.first().map(|&first| cx.world.world_transform(first).translation());
    let Some(view) = cx.session.tab_mut().and_then(|tab| tab.view.as_mut()) else { return };
    match pick::bounds(cx.world, entities, usize::MAX) {
        Some(bounds) => {
            (view.focus, view.distance) = (bounds.center.into(), (bounds.half_extents.length() * 2.4).max(0.5))
        }
        None => view.focus = place.unwrap_or(view.focus),
    }
}

impl Viewport {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext, actions: &mut Vec<Action>) {
        egui::Panel::top("viewport tools")
            .frame(theme::bar())
            .show(ui, |ui| ui.horizontal(|ui| self.tools(ui, cx, actions)));
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let response = widgets::named(response, "Viewport");
        let painter = ui.painter_at(rect);
        let mut target = cx.world.resource_mut::<ViewportTarget>();
        target.size = (vec2(rect.width(), rect.height()) * ui.pixels_per_point()).as_uvec2();
        target.has_grid = self.has_grid;
        painter.rect_filled(rect, 0, theme::WELL);
        if cx.preview.root().is_none() {
            let text = if cx.session.tab().is_some() {
                "This scene cannot be read. See Problems."
            } else {
                "Open a scene from Assets, or make one with File › New scene."
            };
            painter.text(rect.center(), Align2::CENTER_CENTER, text, FontId::proportional(15.0), theme::FAINT);
            return;
        }
        if let Some(texture) = target.texture {
            painter.image(texture, rect, Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)), Color32::WHITE);
        }
        let Some(view) = cx.session.tab_mut().and_then(|tab| tab.view.as_mut()) else { return };
        // The picture still shows the camera as it was before this frame's input.
        let shown = *view;
        steer(view, ui, &response, self.drag.is_none());
        let markers = markers(cx, shown, rect);
        for (_, at, glyph) in &markers {
            painter.circle_filled(*at, 12.0, Color32::from_black_alpha(140));
            painter.text(*at, Align2::CENTER_CENTER, glyph, FontId::proportional(15.0), theme::TEXT);
        }
        outline(&painter, cx, shown, rect);
        let is_on_handle = self.handle_gizmo(ui, &response, cx, shown);
        if let Some(at) = response.interact_pointer_pos()
            && response.clicked()
            && !is_on_handle
        {
            let marker = markers.iter().find(|marker| marker.1.distance(at) < 12.0).map(|marker| marker.0);
            let hit = marker.or_else(|| pick::hit(cx.world, shown.ray(rect, at), shown.is_2d).map(|hit| hit.0));
            click(cx, hit, ui.input(|input| input.modifiers.command || input.modifiers.shift));
        }
        if let (Some(asset), Some(at)) = (response.dnd_release_payload::<Reference>(), ui.ctx().pointer_latest_pos()) {
            let position = self.drop_point(cx, shown, shown.ray(rect, at));
            cx.place(&asset, None, Some(position));
        }
        if cx.preview.is_in_game() {
            painter.rect_stroke(rect, 0, Stroke::new(2.0, theme::PLAYING), egui::StrokeKind::Inside);
        }
    }

    fn tools(&mut self, ui: &mut Ui, cx: &mut EditorContext, actions: &mut Vec<Action>) {
        for tool in [Tool::Move, Tool::Rotate, Tool::Scale] {
            action_button(ui, cx, Action::Use(tool), self.tool == tool, actions);
        }
        ui.separator();
        self.snaps ^= widgets::icon_button(ui, icon::MAGNET, "Snap", self.snaps)
            .on_hover_text("Hold Ctrl for the opposite")
            .clicked();
        let step = egui::DragValue::new(&mut self.steps[self.tool as usize]).range(0.001..=1000.0).speed(0.05);
        widgets::named(ui.add(step.suffix(["", "°", "×"][self.tool as usize])), "Snap step");
        ui.separator();
        self.has_grid ^= widgets::icon_button(ui, icon::GRID_FOUR, "Grid", self.has_grid).clicked();
        action_button(ui, cx, Action::Frame, false, actions);
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            let Some(view) = cx.session.tab_mut().and_then(|tab| tab.view.as_mut()) else { return };
            ui.selectable_value(&mut view.is_2d, false, "3D");
            ui.selectable_value(&mut view.is_2d, true, "2D");
        });
    }

    /// Shows the gizmo and follows its drag. Gives whether the pointer is on an axis.
    fn handle_gizmo(&mut self, ui: &Ui, response: &Response, cx: &mut EditorContext, view: ViewCamera) -> bool {
        let pointer = ui.input(|input| input.pointer.latest_pos());
        let pressed_at = ui.input(|input| input.pointer.press_origin());
        let is_inverted = ui.input(|input| input.modifiers.command);
        let gizmo = selected(cx, 1)
            .first()
            .map(|&entity| Gizmo::new(self.tool, view, response.rect, cx.world.world_transform(entity)));
        if response.drag_started_by(PointerButton::Primary)
            && !ui.input(|input| input.modifiers.alt)
            && let Some(gizmo) = gizmo
            && let Some(start) = pressed_at
        {
            self.drag = gizmo.handle_at(start).map(|handle| Drag::begin(cx, gizmo, handle, start));
        }
        if let (Some(drag), Some(at)) = (&self.drag, pointer) {
            drag.update(cx.world, at, (self.snaps != is_inverted).then_some(self.steps[self.tool as usize]));
        }
        let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
        if let Some(drag) = self.drag.take_if(|_| is_cancelled || !response.dragged()) {
            drag.end(cx, !is_cancelled);
        }
        let Some(gizmo) = gizmo else { return false };
        let lit = self.drag.as_ref().map(|drag| drag.handle).or_else(|| gizmo.handle_at(response.hover_pos()?));
        gizmo.paint(&ui.painter_at(response.rect), lit);
        for (handle, line) in gizmo.handles() {
            let name = format!("{} handle", handle.map_or("Middle", |axis| ["X", "Y", "Z"][axis]));
            let spot = Rect::from_center_size(line[line.len().div_ceil(8)], egui::Vec2::splat(8.0));
            let marker = ui.interact(spot, ui.id().with(handle), Sense::hover());
            marker.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Other, true, &name));
        }
        // The middle lies over the entity, which a further click should go into.
        lit.flatten().is_some()
    }

    /// Where a dropped asset lands, in the root's space: on what lies under the pointer, or else on the grid.
    fn drop_point(&self, cx: &mut EditorContext, view: ViewCamera, ray: Ray3d) -> Vec3 {
        let on_grid = || ray.intersect_plane(Vec3::ZERO, InfinitePlane3d::new(view.up())).map(|far| ray.get_point(far));
        let point = pick::hit(cx.world, ray, view.is_2d)
            .map(|hit| hit.1)
            .or_else(on_grid)
            .unwrap_or(ray.get_point(view.distance));
        let step = if self.snaps { self.steps[0] } else { 10f32.powf((view.height() / 500.0).log10().floor()) };
        let snapped = Vec3::select(view.up().cmpeq(Vec3::ZERO), (point / step).round() * step, point);
        cx.preview
            .root()
            .map_or(snapped, |root| cx.world.world_transform(root).affine().inverse().transform_point3(snapped))
    }
}

fn steer(view: &mut ViewCamera, ui: &Ui, response: &Response, is_free: bool) {
    let modifiers = ui.input(|input| input.modifiers);
    let scroll = ui.input(|input| input.smooth_scroll_delta.y);
    let pinch = ui.input(|input| input.zoom_delta());
    let turns = response.dragged_by(PointerButton::Secondary) || (is_free && modifiers.alt && response.dragged());
    if response.dragged_by(PointerButton::Middle) || (turns && (view.is_2d || modifiers.shift)) {
        view.pan(response.rect, response.drag_delta());
    } else if turns {
        view.orbit(response.drag_delta());
    }
    if let Some(at) = response.hover_pos()
        && (scroll != 0.0 || pinch != 1.0)
    {
        view.zoom(response.rect, at, (-scroll / 400.0).exp() / pinch);
    }
}

fn click(cx: &mut EditorContext, hit: Option<Entity>, adds: bool) {
    let mut selection = cx.session.selection().to_vec();
    let deeper = if adds { None } else { selection.last().map(String::as_str) };
    let chosen = cx.preview.root().zip(hit).and_then(|(root, hit)| pick::choose(cx.world, root, hit, deeper));
    let was_selected = adds && chosen.as_ref().is_some_and(|chosen| selection.contains(chosen));
    selection.retain(|other| adds && Some(other) != chosen.as_ref());
    if let Some(chosen) = chosen
        && !was_selected
    {
        selection.push(chosen);
    }
    cx.session.select(selection);
}

type Marked = (With<Name>, Or<(With<Camera>, With<PointLight>, With<SpotLight>, With<DirectionalLight>)>);

/// The icons that stand for cameras and lights, which draw nothing that could be clicked.
fn markers(cx: &mut EditorContext, view: ViewCamera, rect: Rect) -> Vec<(Entity, Pos2, &'static str)> {
    let mut all = cx.world.query_filtered::<(Entity, &GlobalTransform, Has<Camera>, Has<DirectionalLight>), Marked>();
    let marker = |(entity, transform, is_camera, is_sun): (_, &GlobalTransform, _, _)| {
        let glyph = if is_camera {
            icon::VIDEO_CAMERA
        } else if is_sun {
            icon::SUN
        } else {
            icon::LIGHTBULB
        };
        Some((entity, view.project(rect, transform.translation()).filter(|at| rect.contains(*at))?, glyph))
    };
    all.iter(cx.world).filter_map(marker).take(MOST_MARKERS).collect()
}

fn outline(painter: &egui::Painter, cx: &EditorContext, view: ViewCamera, rect: Rect) {
    let entities = selected(cx, MOST_MARKERS);
    let each = MOST_OUTLINED / entities.len().max(1);
    for bounds in entities
        .into_iter()
        .filter(|it| Some(*it) != cx.preview.root())
        .filter_map(|it| pick::bounds(cx.world, vec![it], each))
    {
        let corners = pick::corners(&bounds).map(|corner| view.project(rect, corner));
        for (from, bit) in
            (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, bit))).filter(|(from, bit)| from & bit == 0)
        {
            if let (Some(from), Some(to)) = (corners[from], corners[from | bit]) {
                painter.line_segment([from, to], Stroke::new(1.2, theme::OVERRIDE));
            }
        }
    }
}
