//! Which joint carries a clip over the ground.

use super::{Channel, Model, RawClip};
use glam::Vec3Swizzles;

/// Hips that end this share of their height above or below where they began have sat, lain down or got up.
const POSTURE: f32 = 0.25;
/// Hips' heights. No fall covers more ground than this.
const FALL: f32 = 2.0;

pub(super) fn standing_height(model: &Model, joint: usize) -> f32 {
    model.skeleton.rest_matrices()[joint].translation.y - model.bounds.min.y
}

/// The hips, or a joint that sways with them at their height, as Biped's root does.
pub(super) fn is_hips(model: &Model, joint: usize) -> bool {
    let Some(hips) = model.humanoid.joint("hips") else { return false };
    let height = standing_height(model, hips);
    joint == hips || (standing_height(model, joint) - height).abs() < POSTURE * height
}

/// The highest joint that moves in `take` and carries the body. Hips count only where they stand in for a root.
pub fn find_root(model: &Model, take: &RawClip) -> Option<usize> {
    let Some(hips) = model.humanoid.joint("hips") else {
        let carries_body = |&joint: &usize| {
            let shifts = take.tracks.iter().any(|track| track.channel == Channel::Translation(joint) && track.moves());
            model.skeleton.subtree(joint).len() * if shifts { 4 } else { 2 } >= model.skeleton.joints().len()
        };
        return moving_joints(take).filter(carries_body).min();
    };
    let carries_hips = |&joint: &usize| model.skeleton.ancestry(hips).any(|above| above == joint);
    let root = moving_joints(take).filter(carries_hips).min()?;
    // A root that other clips move and this one keys still says that this one stays put.
    let is_keyed = |joint: usize| take.tracks.iter().any(|track| track.channel == Channel::Translation(joint));
    let mut roots =
        model.takes.iter().flat_map(moving_joints).filter(|joint| !is_hips(model, *joint) && is_keyed(*joint));
    (!is_hips(model, root) || !(roots.any(|joint| carries_hips(&joint)) || changes_posture(model, take, hips)))
        .then_some(root)
}

/// The clip that follows such a one starts with the hips where this left them, so they must stay in the pose.
fn changes_posture(model: &Model, take: &RawClip, hips: usize) -> bool {
    let clip = model.clip(take);
    let place = |time| model.skeleton.matrix_of(&clip.pose_at(time), hips).translation;
    let moved = (place(clip.duration) - place(0.0)) / standing_height(model, hips);
    moved.y.abs() > POSTURE && moved.xz().length() < FALL
}

fn moving_joints(take: &RawClip) -> impl Iterator<Item = usize> {
    take.tracks.iter().filter_map(|track| match track.channel {
        Channel::Translation(joint) | Channel::Rotation(joint) if track.moves() => Some(joint),
        _ => None,
    })
}
