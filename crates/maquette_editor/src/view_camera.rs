//! Where the editor looks from, and the way between the world and the screen.

use bevy::prelude::*;
use egui::{Pos2, Rect, pos2};

pub(crate) const FIELD_OF_VIEW: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ViewCamera {
    pub focus: Vec3,
    /// The distance from the focus. In 2D it only sets the zoom.
    pub distance: f32,
    pub yaw: f32,
    pub pitch: f32,
    pub is_2d: bool,
}

impl ViewCamera {
    pub fn new(is_2d: bool) -> Self {
        Self { focus: Vec3::ZERO, distance: if is_2d { 850.0 } else { 12.0 }, yaw: 0.55, pitch: -0.5, is_2d }
    }

    pub fn rotation(&self) -> Quat {
        if self.is_2d { Quat::IDENTITY } else { Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0) }
    }

    pub fn eye(&self) -> Vec3 {
        if self.is_2d { self.focus.with_z(0.0) } else { self.focus + self.rotation() * Vec3::Z * self.distance }
    }

    /// How much of the world the view's height shows at the focus.
    pub fn height(&self) -> f32 {
        2.0 * self.distance * (FIELD_OF_VIEW / 2.0).tan()
    }

    /// The length in the world of one point of the screen, at a place.
    pub fn unit_at(&self, rect: Rect, place: Vec3) -> f32 {
        let depth = if self.is_2d { self.distance } else { (self.eye() - place).dot(self.rotation() * Vec3::Z) };
        self.height() * depth / self.distance / rect.height().max(1.0)
    }

    /// Where a point of the world shows on the screen, or `None` if it lies behind the camera.
    pub fn project(&self, rect: Rect, place: Vec3) -> Option<Pos2> {
        let seen = self.rotation().inverse() * (place - self.eye());
        let unit = self.unit_at(rect, place);
        (unit > 1e-9).then(|| pos2(rect.center().x + seen.x / unit, rect.center().y - seen.y / unit))
    }

    pub fn ray(&self, rect: Rect, at: Pos2) -> Ray3d {
        let offset = (at - rect.center()) * self.unit_at(rect, self.focus);
        let through = self.focus + self.rotation() * vec3(offset.x, -offset.y, 0.0);
        let origin = if self.is_2d { through.with_z(1000.0) } else { self.eye() };
        Ray3d::new(origin, Dir3::new(through - origin).unwrap_or(Dir3::NEG_Z))
    }

    /// The axis that the grid is square to.
    pub fn up(&self) -> Vec3 {
        if self.is_2d { Vec3::Z } else { Vec3::Y }
    }

    pub fn pan(&mut self, rect: Rect, by: egui::Vec2) {
        self.focus += self.rotation() * vec3(-by.x, by.y, 0.0) * self.unit_at(rect, self.focus);
    }

    pub fn orbit(&mut self, by: egui::Vec2) {
        self.yaw -= by.x * 0.006;
        self.pitch = (self.pitch - by.y * 0.006).clamp(-1.55, 1.55);
    }

    /// Zooms so that what lies under the pointer stays there.
    pub fn zoom(&mut self, rect: Rect, at: Pos2, factor: f32) {
        let distance = (self.distance * factor).clamp(0.01, 1e6);
        self.pan(rect, (rect.center() - at) * (1.0 - distance / self.distance));
        self.distance = distance;
    }
}
