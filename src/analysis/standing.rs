//! Whether a character stands: on the ground, upright, and in one piece.

use glam::{Affine3A, Vec3};
use moonrig_core::rig::HumanoidPose;
use moonrig_core::scene::Character;

/// The height above the ground that a standing humanoid's lowest joint may have, as fractions of its height.
const FEET: std::ops::Range<f32> = -0.04..0.2;
/// The fraction of its height by which a model that is no humanoid may reach below the ground.
pub const SUNK: f32 = 0.15;
/// Degrees from the vertical past which a humanoid lies down.
const LYING: f32 = 55.0;

/// Says what keeps a character from standing in its last published pose, if anything does.
pub fn standing_fault(character: &Character) -> Option<String> {
    let model = character.model();
    let scale = character.movement.scale as f32;
    let skeleton = &model.skeleton;
    let height = model.bounds.size().y * scale;
    let name = |joint: usize| &skeleton.joints()[joint].name;
    let in_model = skeleton.matrices(&character.pose, Affine3A::IDENTITY);
    let above_ground = |point: Vec3| character.height_above_ground(character.model_to_world(point));
    if let Some(&part) = model.far_parts().first() {
        return Some(format!("is in pieces: mesh '{}' lies far from its skeleton", name(model.parts[part].joint)));
    }
    if let Some([a, b]) = model.torn_joints(&character.pose, &in_model) {
        return Some(format!("is in pieces: '{}' has come away from '{}'", name(a), name(b)));
    }
    if model.body().is_err() {
        let bounds = model.posed_bounds(&character.pose, &in_model);
        let height = bounds.size().y.max(model.bounds.size().y) * scale;
        let lowest = above_ground(Vec3::Y * bounds.min.y);
        return (lowest < -SUNK * height).then(|| format!("is sunk: it reaches {:.2} m below the ground", -lowest));
    }
    let up = character.root().rotation * HumanoidPose { humanoid: &model.humanoid, matrices: &in_model }.up();
    let lean = up.angle_between(Vec3::Y).to_degrees();
    let heights = model.humanoid.roles().map(|(_, joint)| (above_ground(in_model[joint].translation.into()), joint));
    let (lowest, joint) = heights.min_by(|a, b| a.0.total_cmp(&b.0))?;
    // Rigs differ in how far above the soles their lowest joint is.
    let at_rest = model.humanoid.roles().map(|(_, joint)| skeleton.rest_position(joint).y).fold(f32::MAX, f32::min);
    let clearance = lowest - at_rest.max(0.0) * scale;
    if lean > LYING {
        Some(format!("is lying down: its body is {lean:.0} degrees from upright"))
    } else if lowest < FEET.start * height {
        Some(format!("is sunk: '{}' is {:.2} m below the ground", name(joint), -lowest))
    } else {
        (clearance > FEET.end * height).then(|| format!("floats: '{}' is {lowest:.2} m above the ground", name(joint)))
    }
}
