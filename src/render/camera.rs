//! A camera that orbits a point, frames instances of any size and follows one. It needs no device.

use super::bones::{Bones, is_bare};
use super::hull::{Hull, corners, largest_diagonal};
use crate::view::RenderInstance;
use glam::{EulerRot, Quat, Vec2, Vec3};
use moonrig_core::math::Bounds;
use moonrig_core::rig::{Model, Role};
use moonrig_core::scene::Viewpoint;
use std::collections::HashMap;
use std::sync::Arc;

/// Tangent of half the vertical field of view, 30 degrees: a portrait lens, which distorts poses little.
const LENS: f32 = 0.268;
/// How much of the picture's width or height framed instances take.
const FILL: f32 = 0.84;
/// Seconds by which the camera trails what it follows.
const FOLLOW_LAG: f32 = 0.15;

/// Where the camera stands around its focus, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Angle {
    /// 0 is on +Z, in front of a character; 90 is on +X, at its left.
    pub yaw: f32,
    /// The angle above the horizontal.
    pub pitch: f32,
}

impl Default for Angle {
    /// A three-quarter front view, from a little above.
    fn default() -> Self {
        Self { yaw: 30.0, pitch: 12.0 }
    }
}

impl Angle {
    fn rotation(self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw.to_radians(), -self.pitch.to_radians(), 0.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub focus: Vec3,
    pub angle: Angle,
    /// Metres from the focus.
    pub distance: f32,
    /// Tangent of half the vertical field of view.
    lens: f32,
    /// The distance when framed, which bounds zooming.
    framed: f32,
    /// The followed point's last position in the world, and how far the camera lagged behind it.
    followed: Option<(Vec3, Vec3)>,
}

impl Camera {
    /// Shows all the instances as they are posed. `aspect` is width over height.
    pub fn framing(instances: &[RenderInstance], aspect: f32) -> Self {
        Self::framing_from(Angle::default(), instances, aspect)
    }

    pub fn framing_from(angle: Angle, instances: &[RenderInstance], aspect: f32) -> Self {
        let mut hulls = HashMap::new();
        let points = instances
            .iter()
            .flat_map(|instance| boxes(instance, &mut hulls))
            .flat_map(|(_, corners)| corners)
            .collect();
        Self::fitting(points, largest_diagonal(instances), angle, aspect)
    }

    /// Shows each of one instance's poses as if it stood where the first does, for a camera that is to follow it.
    pub fn framing_in_place(angle: Angle, mut poses: Vec<RenderInstance>, aspect: f32) -> Self {
        let first = poses.first().map_or(Vec3::ZERO, ground_point);
        for pose in &mut poses {
            let back = glam::Vec3A::from(first - ground_point(pose));
            for joint in &mut pose.joints {
                joint.translation += back;
            }
        }
        Self::framing_from(angle, &poses, aspect)
    }

    /// Frames a joint and all its descendants, such as a head with its hair or a hand with its fingers.
    pub fn close_up(angle: Angle, instance: &RenderInstance, joint: usize, aspect: f32) -> Self {
        let boxes = boxes(instance, &mut HashMap::new());
        let subtree =
            boxes.into_iter().filter(|(boxed, _)| instance.model.skeleton.ancestry(*boxed).any(|j| j == joint));
        let mut points: Vec<Vec3> = subtree.flat_map(|(_, corners)| corners).collect();
        let reach = 0.04 * largest_diagonal(std::slice::from_ref(instance));
        points.extend(cube(instance.joints[joint].translation.into(), reach).into_iter().filter(|p| p.is_finite()));
        Self::fitting(points, reach, angle, aspect)
    }

    /// The nearest camera that sees every point. Where they have no extent, it shows `size` around them.
    fn fitting(mut points: Vec<Vec3>, size: f32, angle: Angle, aspect: f32) -> Self {
        let bounds = Bounds::around(points.iter().copied());
        let centre = if bounds.is_empty() { Vec3::ZERO } else { bounds.min.midpoint(bounds.max) };
        if bounds.size().length() <= 1e-4 * size {
            points.extend(cube(centre, size / 2.0));
        }
        let to_view = angle.rotation().inverse();
        let slope = lens(aspect) * FILL;
        // Push each side of the view's pyramid in until it touches a point; opposite sides meet at the eye.
        let mut high = Vec2::NEG_INFINITY;
        let mut low = Vec2::NEG_INFINITY;
        let mut nearest = 0.0f32;
        for point in points.iter().map(|&point| to_view * (point - centre)) {
            high = high.max(slope * point.z + point.truncate());
            low = low.max(slope * point.z - point.truncate());
            nearest = nearest.max(point.z);
        }
        let distance = ((high + low) / (2.0 * slope)).max_element().max(1.1 * nearest);
        let focus = centre + angle.rotation() * ((high - low) / 2.0).extend(0.0);
        Self { focus, angle, distance, lens: LENS, framed: distance, followed: None }
    }

    /// The camera that a script has set.
    pub fn at(view: &Viewpoint) -> Self {
        let [yaw, pitch] = view.angles().map(f32::to_degrees);
        let angle = Angle { yaw, pitch };
        let distance = view.position.distance(view.target).max(1e-4);
        let lens = (view.fov / 2.0).to_radians().tan();
        Self { focus: view.target, angle, distance, lens, framed: distance, followed: None }
    }

    /// Tangents of half the field of view, across and up.
    pub(super) fn lens(&self, aspect: f32) -> Vec2 {
        lens(aspect) * (self.lens / LENS)
    }

    /// Turns about the focus, by degrees.
    pub fn orbit(&mut self, yaw: f32, pitch: f32) {
        self.angle.yaw = (self.angle.yaw + yaw).rem_euclid(360.0);
        self.angle.pitch = (self.angle.pitch + pitch).clamp(-90.0, 90.0);
    }

    /// Drags the scene right and up, in heights of the picture, so that the focus keeps pace with a pointer.
    pub fn pan(&mut self, drag: Vec2) {
        self.focus -= self.rotation() * drag.extend(0.0) * (2.0 * self.lens * self.distance);
    }

    /// Magnifies by `factor`: 2 halves the distance.
    pub fn zoom(&mut self, factor: f32) {
        if factor > 0.0 {
            self.distance = (self.distance / factor).min(self.framed * 100.0).max(self.framed / 1000.0);
        }
    }

    /// Moves as the instance has moved over the ground, uphill and downhill too, in the `dt` seconds since the last
    /// call. It keeps any pan. The first call only notes where the instance is. The path is the same at any frame rate.
    pub fn follow(&mut self, instance: &RenderInstance, dt: f32) {
        let now = ground_point(instance);
        if !now.is_finite() {
            return;
        }
        let (before, behind) = self.followed.unwrap_or((now, Vec3::ZERO));
        // Exponential smoothing, solved for a goal that moves evenly through the frame.
        let time = (dt / FOLLOW_LAG).max(1e-6);
        let lag = behind * (-time).exp() - (now - before) * ((-time).exp_m1() / time);
        let lag = lag.clamp_length_max(0.6 * self.lens * self.distance);
        self.focus += (now - before) - (lag - behind);
        self.followed = Some((now, lag));
    }

    /// Forgets the followed instance, so that following again starts from wherever the camera is then.
    pub fn stop_following(&mut self) {
        self.followed = None;
    }

    /// Finds where the floor shows at a point of the picture, given from its middle in half heights. Returns `None` for
    /// the sky.
    pub fn ground_under(&self, point: Vec2) -> Option<Vec3> {
        let ray = self.ray(point);
        Some(-self.eye().y / ray.y).filter(|reach| *reach > 0.0).map(|reach| self.eye() + ray * reach)
    }

    /// Returns the direction from the eye through a point of the picture, given from its middle in half heights.
    pub fn ray(&self, point: Vec2) -> Vec3 {
        (self.rotation() * (point * self.lens).extend(-1.0)).normalize()
    }

    pub fn eye(&self) -> Vec3 {
        self.focus + self.rotation() * Vec3::Z * self.distance
    }

    /// The rotation from the camera's space, which looks down -Z, to the world's.
    pub fn rotation(&self) -> Quat {
        self.angle.rotation()
    }
}

/// Tangents of half the default field of view, across and up.
fn lens(aspect: f32) -> Vec2 {
    Vec2::new(if aspect.is_normal() { aspect.abs() } else { 1.0 }, 1.0) * LENS
}

/// The boxes around what is drawn of an instance, each with its joint.
fn boxes(instance: &RenderInstance, hulls: &mut HashMap<*const Model, Hull>) -> Vec<(usize, [Vec3; 8])> {
    if is_bare(instance) {
        return Bones::new(&instance.model).boxes(instance);
    }
    hulls.entry(Arc::as_ptr(&instance.model)).or_insert_with(|| Hull::new(&instance.model)).posed(instance).collect()
}

fn cube(centre: Vec3, reach: f32) -> [Vec3; 8] {
    corners(Bounds { min: centre - reach, max: centre + reach })
}

/// The point on the ground that a camera follows. It rises with the terrain, but not with a jump or a bobbing pose.
fn ground_point(instance: &RenderInstance) -> Vec3 {
    anchor(instance).with_y(instance.ground_height)
}

/// The world position of the hips, or else the median of the joints that move the mesh. The root won't do, since a clip
/// can travel and leave it behind.
fn anchor(instance: &RenderInstance) -> Vec3 {
    let model = &instance.model;
    if let Some(hips) = model.humanoid.joint(Role::HIPS) {
        return instance.joints[hips].translation.into();
    }
    let bones = model.skins.iter().flat_map(|skin| &skin.bones).map(|(joint, _)| *joint);
    let mut joints: Vec<usize> =
        bones.chain(model.parts.iter().filter(|p| p.skin.is_none()).map(|p| p.joint)).collect();
    if joints.is_empty() {
        joints.extend(0..instance.joints.len());
    }
    Vec3::from_array([0, 1, 2].map(|axis| {
        let mut values: Vec<f32> = joints.iter().map(|&joint| instance.joints[joint].translation[axis]).collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(instance.root.translation[axis])
    }))
}
