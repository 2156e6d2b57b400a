//! The bones that are drawn for a model with no mesh to show, and where they are in a pose.

use super::hull::corners;
use crate::view::RenderInstance;
use glam::{Affine3A, Mat3, Vec3};
use moonrig_core::math::Bounds;
use moonrig_core::rig;
use moonrig_core::rig::{Channel, Model, Role};

/// Half a bone's width, as a fraction of its length.
const WIDTH: f32 = 0.13;
/// A knob's radius, as a fraction of its bone's length.
const KNOB: f32 = 0.1;
/// The largest half width of a bone, as a fraction of the skeleton's size.
const WIDEST: f32 = 0.02;
/// The largest radius of a knob, as a fraction of the skeleton's size.
const LARGEST_KNOB: f32 = 0.011;
/// The length of a head that has no joint at its top, as a fraction of the skeleton's size.
const HEAD: f32 = 0.09;
/// Two joints that are nearer than this fraction of the model's size coincide.
const NEAR: f32 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Centre,
    Left,
    Right,
}

pub struct Link {
    pub from: usize,
    /// A joint, and a point in its space.
    pub to: (usize, Vec3),
    /// The axis of `from` that lies most across the bone, which makes its roll show.
    across: usize,
}

pub struct Bones {
    pub links: Vec<Link>,
    /// A joint, and the radius of the ball on it in model space.
    pub knobs: Vec<(usize, f32)>,
    /// The side of the body that each joint is on.
    pub sides: Vec<Side>,
    /// The diagonal of what is drawn, at rest.
    size: f32,
}

/// Whether an instance has no surface left to show.
pub fn is_bare(instance: &RenderInstance) -> bool {
    let mut parts = instance.model.parts.iter().enumerate();
    parts.all(|(index, part)| instance.look.hides(index) || instance.model.meshes[part.mesh].surfaces.is_empty())
}

impl Bones {
    pub fn new(model: &Model) -> Self {
        let body = body_joints(model);
        let rest = model.skeleton.rest_matrices();
        let parent = |joint: usize| model.skeleton.joints()[joint].parent.filter(|parent| body[*parent]);
        let drawn = || (0..body.len()).filter(|joint| body[*joint]);
        let size = Bounds::around(drawn().map(|joint| rest[joint].translation.into())).size().length();
        let size = [size, model.bounds.size().length()].into_iter().find(|size| size.is_normal()).unwrap_or(1.0);
        let mut links: Vec<Link> =
            drawn().filter_map(|joint| Some(Link::new(parent(joint)?, (joint, Vec3::ZERO), rest))).collect();
        links.extend(skull(model, &links, size));
        // A joint with no bone is only a knob, so it gets a large one.
        let mut longest: Vec<Option<f32>> = vec![None; body.len()];
        for link in &links {
            for joint in [link.from, link.to.0] {
                longest[joint] = Some(link.span(rest).length().max(longest[joint].unwrap_or(0.0)));
            }
        }
        let radius = |length: f32| (KNOB * length).min(LARGEST_KNOB * size);
        let knobs = drawn().map(|joint| (joint, longest[joint].map_or(WIDEST * size, radius))).collect();
        Self { links, knobs, sides: sides(model), size }
    }

    /// Returns the matrix from a unit shape to the world, for each link and then each knob. A link's shape runs up Y
    /// from 0 to 1.
    pub fn matrices(&self, instance: &RenderInstance) -> Vec<Affine3A> {
        let scale = instance.root.scale.abs().max_element();
        let links = self.links.iter().map(|link| link.matrix(&instance.joints, WIDEST * self.size * scale));
        let knob = |&(joint, radius): &(usize, f32)| {
            let translation = Affine3A::from_translation(instance.joints[joint].translation.into());
            translation * Affine3A::from_scale(Vec3::splat(radius * scale))
        };
        links.chain(self.knobs.iter().map(knob)).collect()
    }

    /// A box around each end of each bone, with its joint, as corners in world space.
    pub fn boxes(&self, instance: &RenderInstance) -> Vec<(usize, [Vec3; 8])> {
        let reach = WIDEST * self.size * instance.root.scale.abs().max_element();
        let ends = self.links.iter().map(|link| link.to).chain(self.knobs.iter().map(|knob| (knob.0, Vec3::ZERO)));
        let placed = ends.map(|(joint, point)| (joint, instance.joints[joint].transform_point3(point)));
        let boxed =
            |(joint, centre): (usize, Vec3)| (joint, corners(Bounds { min: centre - reach, max: centre + reach }));
        placed.filter(|(_, centre)| centre.is_finite()).map(boxed).collect()
    }
}

impl Link {
    fn new(from: usize, to: (usize, Vec3), rest: &[Affine3A]) -> Self {
        let link = Self { from, to, across: 0 };
        let alignment = |axis: &usize| link.axis(rest, *axis).dot(link.span(rest)).abs();
        Self { across: (0..3).min_by(|a, b| alignment(a).total_cmp(&alignment(b))).unwrap_or(0), ..link }
    }

    fn axis(&self, joints: &[Affine3A], axis: usize) -> Vec3 {
        joints[self.from].matrix3.col(axis).normalize_or_zero().into()
    }

    fn span(&self, joints: &[Affine3A]) -> Vec3 {
        joints[self.to.0].transform_point3(self.to.1) - Vec3::from(joints[self.from].translation)
    }

    fn matrix(&self, joints: &[Affine3A], widest: f32) -> Affine3A {
        let span = self.span(joints);
        let along = span.normalize_or(Vec3::Y);
        let across = self.axis(joints, self.across).cross(along).try_normalize();
        let across = across.unwrap_or_else(|| along.any_orthonormal_vector()) * (WIDTH * span.length()).min(widest);
        let axes = Mat3::from_cols(across, span, across.cross(along));
        Affine3A::from_mat3_translation(axes, joints[self.from].translation.into())
    }
}

/// Makes a bone up from a head that has no joint at its top, so that the skeleton doesn't end at its neck.
fn skull(model: &Model, links: &[Link], size: f32) -> Option<Link> {
    let head = model.humanoid.joint(Role::HEAD)?;
    let hips = model.humanoid.joint(Role::HIPS)?;
    let rest = model.skeleton.rest_matrices();
    let up = Vec3::from(rest[head].translation - rest[hips].translation).try_normalize()?;
    let mut spans = links.iter().filter(|link| link.from == head).map(|link| link.span(rest));
    let has_top = spans.any(|span| span.dot(up) > (0.9 * span.length()).max(0.2 * HEAD * size));
    let top = rest[head].inverse().transform_vector3(up * HEAD * size);
    (!has_top && top.is_finite()).then(|| Link::new(head, (head, top), rest))
}

/// Finds each joint's side of the body. A joint with no role is on its parent's side.
fn sides(model: &Model) -> Vec<Side> {
    let mut sides = vec![Side::Centre; model.skeleton.joints().len()];
    for (role, joint) in model.humanoid.roles() {
        sides[joint] = match role.side() {
            Some(rig::Side::Left) => Side::Left,
            Some(rig::Side::Right) => Side::Right,
            _ => Side::Centre,
        };
    }
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        if let (Side::Centre, Some(parent)) = (sides[index], joint.parent) {
            sides[index] = sides[parent];
        }
    }
    sides
}

/// Says of each joint whether it is part of the body, and not a root on the ground, a control, a prop, a camera or a
/// light.
pub fn body_joints(model: &Model) -> Vec<bool> {
    let joints = model.skeleton.joints();
    let skinned = || model.skins.iter().flat_map(|skin| &skin.bones).map(|(joint, _)| *joint);
    let mut body = vec![false; joints.len()];
    if model.humanoid.joint(Role::HIPS).is_some() {
        for (_, joint) in model.humanoid.roles() {
            body[joint] = true;
        }
    } else if model.skins.is_empty() {
        body = without_origin_joints(model, vec![true; joints.len()]);
    } else {
        for joint in skinned() {
            body[joint] = true;
        }
        body = without_origin_joints(model, body);
    }
    let mut is_prop = vec![false; joints.len()];
    let mut has_child = vec![false; joints.len()];
    if !model.skins.is_empty() {
        for part in &model.parts {
            is_prop[part.joint] = true;
        }
    }
    for parent in joints.iter().filter_map(|joint| joint.parent) {
        has_child[parent] = true;
    }
    for (index, joint) in joints.iter().enumerate() {
        body[index] |= joint.parent.is_some_and(|parent| body[parent]) && (has_child[index] || !is_prop[index]);
    }
    // A lone joint beside real limbs is a camera, a light or a marker.
    let mut linked = vec![false; joints.len()];
    for (index, joint) in joints.iter().enumerate().filter(|(index, _)| body[*index]) {
        if let Some(parent) = joint.parent.filter(|parent| body[*parent]) {
            linked[index] = true;
            linked[parent] = true;
        }
    }
    [linked, body].into_iter().find(|chosen| chosen.contains(&true)).unwrap_or_else(|| vec![true; joints.len()])
}

/// Leaves out the joints that hold the body at the origin: those that are named so, or that a child moves away from.
fn without_origin_joints(model: &Model, mut body: Vec<bool>) -> Vec<bool> {
    let joints = model.skeleton.joints();
    let near = NEAR * model.bounds.size().length();
    let mut travels = vec![false; joints.len()];
    let mut is_left = vec![false; joints.len()];
    for track in model.raw_clips.iter().flat_map(|take| &take.tracks) {
        let Channel::Translation(joint) = track.channel else { continue };
        let slack = NEAR * track.key(0).length().max(near);
        travels[joint] |= (1..track.times.len()).any(|key| track.key(key).distance(track.key(0)) > slack);
    }
    let mut is_origin = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        let is_there = model.skeleton.rest_matrices()[index].translation.length() <= near;
        is_origin.push(is_there && joint.parent.is_none_or(|parent| is_origin[parent]));
        if let Some(parent) = joint.parent {
            is_left[parent] |= travels[index];
        }
    }
    for (index, joint) in joints.iter().enumerate().rev().filter(|(index, _)| is_origin[*index]) {
        let name = joint.name.to_lowercase();
        let is_named = ["root", "armature", "scene", "reference"].iter().any(|word| name.contains(word));
        if is_left[index] || (is_named && !travels[index]) {
            body[index] = false;
            if let Some(parent) = joint.parent {
                is_left[parent] = true;
            }
        }
    }
    body
}
