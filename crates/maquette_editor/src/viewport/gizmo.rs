//! The handles that move, rotate and scale the selection. A drag is shown on the live entities, and written at its end.

use std::f32::consts::TAU;

use bevy::prelude::*;
use egui::{Color32, Painter, Pos2, Rect, Stroke};
use maquette::WorldTree;
use maquette_core::schema::patching::AXES;
use maquette_tools::{Operation, Part};
use serde_json::Value;

use crate::{actions::Tool, context::EditorContext, theme, values::numbers, view_camera::ViewCamera};

/// The length of an arm, in points.
const REACH: f32 = 80.0;

/// An axis, or with `None` the handle in the middle.
pub(super) type Handle = Option<usize>;

#[derive(Clone, Copy)]
pub(super) struct Gizmo {
    tool: Tool,
    view: ViewCamera,
    rect: Rect,
    origin: Vec3,
    axes: [Vec3; 3],
}

impl Gizmo {
    /// Scaling goes along the entity's own axes, and the rest along the world's.
    pub fn new(tool: Tool, view: ViewCamera, rect: Rect, transform: GlobalTransform) -> Self {
        let axes = Vec3::AXES.map(|axis| {
            if tool == Tool::Scale { transform.affine().transform_vector3(axis).normalize_or(axis) } else { axis }
        });
        Self { tool, view, rect, origin: transform.translation(), axes }
    }

    /// Each handle as a line on the screen. The middle comes last.
    pub fn handles(&self) -> Vec<(Handle, Vec<Pos2>)> {
        let mut handles = Vec::new();
        for axis in 0..3 {
            // In 2D, things turn only around Z, and move and scale only along X and Y.
            if self.view.is_2d && (axis == 2) != (self.tool == Tool::Rotate) {
                continue;
            }
            if let Some(line) = self.on_screen(&self.axis_handle(axis)) {
                handles.push((Some(axis), line));
            }
        }
        if self.tool != Tool::Rotate
            && let Some(line) = self.on_screen(&[Vec3::ZERO; 2])
        {
            handles.push((None, line));
        }
        handles
    }

    /// The points of a ring around an axis, or of an arm along it, in lengths of an arm.
    fn axis_handle(&self, axis: usize) -> Vec<Vec3> {
        const SEGMENTS: u8 = 48;
        let [own, next, last] = [0, 1, 2].map(|by| self.axes[(axis + by) % 3]);
        if self.tool != Tool::Rotate {
            return vec![own * 0.15, own];
        }
        let angles = (0..=SEGMENTS).map(|segment| f32::from(segment) * TAU / f32::from(SEGMENTS));
        angles.map(|angle| next * angle.cos() + last * angle.sin()).collect()
    }

    /// Projects offsets from the origin. Gives `None` if one lies behind the camera.
    fn on_screen(&self, offsets: &[Vec3]) -> Option<Vec<Pos2>> {
        let reach = REACH * self.view.unit_at(self.rect, self.origin);
        offsets.iter().map(|&offset| self.view.project(self.rect, self.origin + offset * reach)).collect()
    }

    pub fn handle_at(&self, at: Pos2) -> Option<Handle> {
        let to_segment = |ends: &[Pos2]| {
            let along = ends[1] - ends[0];
            at.distance(ends[0] + along * ((at - ends[0]).dot(along) / along.length_sq().max(1e-6)).clamp(0.0, 1.0))
        };
        let distances = self
            .handles()
            .into_iter()
            .map(|(handle, line)| (handle, line.windows(2).map(to_segment).fold(f32::MAX, f32::min)));
        distances.filter(|(_, distance)| *distance < 9.0).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(handle, _)| handle)
    }

    pub fn paint(&self, painter: &Painter, lit: Option<Handle>) {
        for (handle, line) in self.handles() {
            let colour = if lit == Some(handle) {
                theme::OVERRIDE
            } else {
                handle.map_or(Color32::WHITE, |axis| theme::AXES[axis])
            };
            let tip = line[line.len() - 1];
            let along = (line[1] - line[0]).normalized();
            painter.line(line, Stroke::new(2.5, colour));
            match (self.tool, handle) {
                (Tool::Rotate, _) => {}
                (Tool::Move, Some(_)) => {
                    let arrow = vec![tip + along * 12.0, tip + along.rot90() * 5.5, tip - along.rot90() * 5.5];
                    painter.add(egui::Shape::convex_polygon(arrow, colour, Stroke::NONE));
                }
                _ => {
                    painter.rect_filled(Rect::from_center_size(tip, egui::Vec2::splat(10.0)), 2, colour);
                }
            }
        }
    }

    /// Where the pointer is on the plane through the origin that has this normal.
    fn on_plane(&self, at: Pos2, normal: Vec3) -> Option<Vec3> {
        let ray = self.view.ray(self.rect, at);
        ray.intersect_plane(self.origin, InfinitePlane3d { normal: Dir3::new(normal).ok()? })
            .map(|far| ray.get_point(far) - self.origin)
    }

    fn along(&self, at: Pos2, axis: Vec3) -> Option<f32> {
        Some(self.on_plane(at, (self.view.rotation() * Vec3::Z).reject_from(axis))?.dot(axis))
    }
}

struct DraggedEntity {
    address: String,
    entity: Entity,
    /// The transform before the drag, or `None` if the entity had none.
    before: Option<Transform>,
    parent: GlobalTransform,
}

pub(super) struct Drag {
    gizmo: Gizmo,
    pub handle: Handle,
    start: Pos2,
    entities: Vec<DraggedEntity>,
}

impl Drag {
    pub fn begin(cx: &EditorContext, gizmo: Gizmo, handle: Handle, start: Pos2) -> Self {
        let hold = |address: String| {
            let entity = cx.preview.entity(cx.world, &address)?;
            let parent = cx
                .world
                .get::<ChildOf>(entity)
                .map_or_else(default, |parent| cx.world.world_transform(parent.parent()));
            Some(DraggedEntity { address, entity, before: cx.world.get(entity).copied(), parent })
        };
        Self { gizmo, handle, start, entities: cx.top_selected().into_iter().filter_map(hold).collect() }
    }

    /// Moves the live entities as the pointer says. `step` is what to snap to: a length, degrees or a factor. Gives
    /// `None` if the pointer's place means no transform, and then the entities stay.
    pub fn update(&self, world: &mut World, at: Pos2, step: Option<f32>) -> Option<()> {
        let gizmo = &self.gizmo;
        let snap = |value: f32| step.filter(|step| *step > 0.0).map_or(value, |step| (value / step).round() * step);
        let mut shift = Vec3::ZERO;
        let mut turn = Quat::IDENTITY;
        let mut factor = Vec3::ONE;
        let snapped = |shift: Vec3, free: Vec3| ((gizmo.origin + shift).map(snap) - gizmo.origin) * free;
        match (gizmo.tool, self.handle.map(|axis| (axis, gizmo.axes[axis]))) {
            (Tool::Move, Some((_, axis))) => {
                shift = snapped(axis * (gizmo.along(at, axis)? - gizmo.along(self.start, axis)?), axis)
            }
            (Tool::Move, None) => {
                let up = gizmo.view.up();
                shift = snapped(gizmo.on_plane(at, up)? - gizmo.on_plane(self.start, up)?, Vec3::ONE - up);
            }
            (Tool::Rotate, axis) => {
                let axis = axis?.1;
                let from = gizmo.on_plane(self.start, axis)?;
                let to = gizmo.on_plane(at, axis)?;
                turn = Quat::from_axis_angle(
                    axis,
                    snap(from.cross(to).dot(axis).atan2(from.dot(to)).to_degrees()).to_radians(),
                );
            }
            (Tool::Scale, Some((index, axis))) => {
                factor[index] = snap(gizmo.along(at, axis)? / gizmo.along(self.start, axis)?).max(0.01)
            }
            (Tool::Scale, None) => {
                factor = Vec3::splat(snap(((at.x - self.start.x - at.y + self.start.y) / REACH).exp2()).max(0.01))
            }
        }
        if gizmo.view.is_2d {
            factor.z = 1.0;
        }
        for DraggedEntity { entity, before, parent, .. } in &self.entities {
            let mut local = before.unwrap_or_default();
            let inverse = parent.affine().inverse();
            let arm = parent.transform_point(local.translation) - gizmo.origin;
            local.translation += inverse.transform_vector3(shift + turn * arm - arm);
            if gizmo.tool == Tool::Rotate {
                local.rotation = (parent.rotation().inverse() * turn * parent.rotation() * local.rotation).normalize();
            }
            local.scale *= factor;
            if !local.is_finite() {
                return None;
            }
            world.get_entity_mut(*entity).ok()?.insert(local);
        }
        Some(())
    }

    /// Takes the drag back, and writes it to the scene if it `is_kept`. In a running game, the entities stay where they
    /// are.
    pub fn end(self, cx: &mut EditorContext, is_kept: bool) {
        if cx.preview.is_in_game() && is_kept {
            return;
        }
        let mut operations = Vec::new();
        for DraggedEntity { address, entity, before, .. } in self.entities {
            let fields = |it: Transform| -> [Value; 3] {
                [numbers(it.translation.to_array()), numbers(it.rotation.to_array()), numbers(it.scale.to_array())]
            };
            // The scene may have been spawned again meanwhile.
            let Some(&now) = cx.world.get(entity) else { continue };
            let old = fields(before.unwrap_or_default());
            let new = fields(now);
            for ((field, new), old) in ["translation", "rotation", "scale"].into_iter().zip(new).zip(old) {
                if is_kept && new != old {
                    // The axes that the drag has left go on following the prefab.
                    let moved: Vec<usize> = (0..3).filter(|&axis| new[axis] != old[axis]).collect();
                    let new = match moved.len() {
                        1 | 2 if field != "rotation" => {
                            moved.into_iter().map(|axis| (AXES[axis], new[axis].clone())).collect()
                        }
                        _ => new,
                    };
                    let part = Part::component("Transform").field(field);
                    operations.push(Operation::Set { entity: address.clone(), part, value: Some(new) });
                }
            }
            let restore = move |world: &mut World| {
                if let Ok(mut entity) = world.get_entity_mut(entity) {
                    entity.insert(before.unwrap_or_default());
                }
            };
            cx.preview.pending_undos.push(Box::new(restore));
        }
        cx.session.apply(operations);
    }
}
