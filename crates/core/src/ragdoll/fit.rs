//! Fits a ragdoll's capsules to a humanoid's bones and mesh, starting from a table of human body parts.
//!
//! The table describes the left side in the T-pose, where +X is to the character's left, +Y up and +Z ahead.

use super::def::{PartLimit, RagdollPart};
use crate::math::Bounds;
use crate::rig::{Anatomy, BodyPart, Role, Side};
use glam::Vec3;

/// What one body part is like in any humanoid.
struct PartTemplate {
    /// The humanoid role, without its side.
    body_part: BodyPart,
    /// Its fraction of the whole body's mass.
    mass_fraction: f32,
    /// The direction of its bone.
    bone_axis: Vec3,
    /// The index of the axis that its capsule lies along.
    capsule_axis: usize,
    /// The centre and half size of its box in leg lengths, used where no mesh shows its shape.
    default_box: [Vec3; 2],
    /// The role at the far end of a limb's bone.
    end: Option<BodyPart>,
    limit: PartLimit,
}

const fn v(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

const fn cone(middle: Vec3, swing: f32, twist: f32) -> PartLimit {
    PartLimit::Cone { middle, swing, twist }
}

const fn hinge(axis: Vec3, most: f32) -> PartLimit {
    PartLimit::Hinge { axis, bend: [0.0, most] }
}

#[rustfmt::skip]
const TEMPLATES: [PartTemplate; 10] = [
    PartTemplate { body_part: BodyPart::Hips, mass_fraction: 0.15, bone_axis: Vec3::Y, capsule_axis: 0, default_box: [v(0.0, -0.03, 0.0), v(0.19, 0.12, 0.13)], end: None, limit: cone(Vec3::Y, 0.0, 0.0) },
    PartTemplate { body_part: BodyPart::Spine, mass_fraction: 0.12, bone_axis: Vec3::Y, capsule_axis: 0, default_box: [v(0.0, 0.07, 0.0), v(0.16, 0.1, 0.12)], end: None, limit: cone(v(0.0, 1.0, 0.2), 30.0, 20.0) },
    PartTemplate { body_part: BodyPart::Chest, mass_fraction: 0.21, bone_axis: Vec3::Y, capsule_axis: 0, default_box: [v(0.0, 0.15, 0.0), v(0.19, 0.15, 0.13)], end: None, limit: cone(v(0.0, 1.0, 0.15), 25.0, 20.0) },
    PartTemplate { body_part: BodyPart::Head, mass_fraction: 0.08, bone_axis: Vec3::Y, capsule_axis: 1, default_box: [v(0.0, 0.1, 0.02), v(0.11, 0.14, 0.12)], end: None, limit: cone(v(0.0, 1.0, 0.1), 40.0, 55.0) },
    PartTemplate { body_part: BodyPart::UpperLeg, mass_fraction: 0.105, bone_axis: Vec3::NEG_Y, capsule_axis: 1, default_box: [v(0.0, -0.25, 0.0), v(0.085, 0.25, 0.085)], end: Some(BodyPart::LowerLeg), limit: cone(v(0.2, -1.0, 0.7), 55.0, 30.0) },
    PartTemplate { body_part: BodyPart::LowerLeg, mass_fraction: 0.048, bone_axis: Vec3::NEG_Y, capsule_axis: 1, default_box: [v(0.0, -0.25, 0.0), v(0.06, 0.25, 0.06)], end: Some(BodyPart::Foot), limit: hinge(Vec3::X, 135.0) },
    PartTemplate { body_part: BodyPart::Foot, mass_fraction: 0.015, bone_axis: Vec3::NEG_Y, capsule_axis: 2, default_box: [v(0.0, -0.04, 0.07), v(0.05, 0.045, 0.14)], end: None, limit: cone(v(0.0, -1.0, -0.2), 30.0, 15.0) },
    PartTemplate { body_part: BodyPart::UpperArm, mass_fraction: 0.027, bone_axis: Vec3::X, capsule_axis: 0, default_box: [v(0.17, 0.0, 0.0), v(0.17, 0.055, 0.055)], end: Some(BodyPart::LowerArm), limit: cone(v(1.0, -0.5, 0.45), 85.0, 60.0) },
    PartTemplate { body_part: BodyPart::LowerArm, mass_fraction: 0.017, bone_axis: Vec3::X, capsule_axis: 0, default_box: [v(0.15, 0.0, 0.0), v(0.15, 0.045, 0.045)], end: Some(BodyPart::Hand), limit: hinge(Vec3::NEG_Y, 140.0) },
    PartTemplate { body_part: BodyPart::Hand, mass_fraction: 0.008, bone_axis: Vec3::X, capsule_axis: 0, default_box: [v(0.09, 0.0, 0.0), v(0.09, 0.03, 0.045)], end: None, limit: cone(Vec3::X, 45.0, 40.0) },
];

/// Makes a part for each bone that has a template. `scale` is the metres in a model unit, and `mass` is in kilograms.
pub(super) fn fit_parts(anatomy: &Anatomy, scale: f32, mass: f32) -> Vec<RagdollPart> {
    let bones = &anatomy.bones;
    let templates: Vec<(usize, &PartTemplate)> =
        (0..bones.len()).filter_map(|bone| Some((bone, template_of(bones[bone].role)?))).collect();
    // A bone with no part, such as the neck or a finger, belongs to the nearest part above it.
    let part_of = |bone: Option<usize>| {
        let mut ancestry = std::iter::successors(bone, |&bone| bones[bone].parent);
        ancestry.find_map(|up| templates.iter().position(|(bone, _)| *bone == up))
    };
    let parts_of_bones: Vec<Option<usize>> = (0..bones.len()).map(|bone| part_of(Some(bone))).collect();
    let total_fraction: f32 = templates.iter().map(|(_, template)| template.mass_fraction).sum();
    let fit = |(part_index, &(bone_index, template)): (usize, &(usize, &PartTemplate))| {
        let bone = &bones[bone_index];
        let side = Vec3::new(if bone.role.side() == Some(Side::Right) { -1.0 } else { 1.0 }, 1.0, 1.0);
        let from_joint = |point: Vec3| bone.to_tpose * (point - bone.position);
        let covered = (0..bones.len()).filter(|&other| parts_of_bones[other] == Some(part_index));
        let bounds =
            Bounds::around(covered.flat_map(|other| &bones[other].box_corners).map(|point| from_joint(*point)));
        let [mut center, mut half_size] = if bounds.is_empty() {
            [template.default_box[0] * side * anatomy.leg_length, template.default_box[1] * anatomy.leg_length]
        } else {
            [bounds.min.midpoint(bounds.max), bounds.size() / 2.0]
        };
        let is_end = |role: Role| Some(role.part()) == template.end;
        if let Some(end) = bones.iter().find(|other| other.parent == Some(bone_index) && is_end(other.role)) {
            center = from_joint(end.position) / 2.0;
            // A limb's capsule reaches a little past each joint, so that a knee or an elbow has something to rest on.
            half_size[template.capsule_axis] = center.length() + capsule_radius(template, half_size) / 2.0;
        }
        let radius = capsule_radius(template, half_size).clamp(0.03 * anatomy.leg_length, anatomy.leg_length);
        RagdollPart {
            name: bone.role.name(),
            joint: bone.joint,
            parent: part_of(bone.parent),
            to_joint: bone.axes,
            pivot: -center * scale,
            bone_axis: template.bone_axis * side,
            capsule_axis: Vec3::AXES[template.capsule_axis],
            radius: radius * scale,
            length: 2.0 * half_size[template.capsule_axis].max(radius) * scale,
            mass: template.mass_fraction * (mass / total_fraction),
            limit: limit_on_side(template.limit, side),
            rest_center: (bone.position + bone.to_tpose.inverse() * center) * scale,
            rest_pivot: bone.position * scale,
        }
    };
    templates.iter().enumerate().map(fit).collect()
}

fn template_of(role: Role) -> Option<&'static PartTemplate> {
    TEMPLATES.iter().find(|template| template.body_part == role.part())
}

/// Mirrors a limit for the right side, where `side` is (-1, 1, 1). On the left it is all ones.
fn limit_on_side(limit: PartLimit, side: Vec3) -> PartLimit {
    match limit {
        PartLimit::Cone { middle, swing, twist } => {
            PartLimit::Cone { middle: (middle * side).normalize(), swing, twist }
        }
        // An axis of rotation mirrors the other way round from a direction.
        PartLimit::Hinge { axis, bend } => PartLimit::Hinge { axis: axis * side * side.x, bend },
    }
}

/// Returns the radius of a capsule for a box. A trunk must lie right on its back, and a foot stand right on its sole.
fn capsule_radius(template: &PartTemplate, half_size: Vec3) -> f32 {
    match template.body_part {
        BodyPart::Hips | BodyPart::Spine | BodyPart::Chest => half_size.z,
        BodyPart::Foot => half_size.y,
        _ => (half_size.element_sum() - half_size[template.capsule_axis]) / 2.0,
    }
}
