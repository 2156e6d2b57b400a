//! Analytic two-bone IK on three points, as for an arm or a leg. Bone lengths never change.

use super::shortest_arc;
use glam::{Mat3A, Quat, Vec3, Vec3A};

/// Returns the rotations of the upper and lower bone that bring the end of `[root, middle, end]` to `target`, or as
/// near as the bones reach. Everything is in the points' own space, and each result is multiplied on the left of its
/// bone's current rotation. `bend_hint` is the direction in which the middle joint bends now, which matters when the
/// limb is straight, and `pole` is the direction in which it should.
pub fn solve_two_bone_ik(points: [Vec3; 3], target: Vec3, bend_hint: Vec3, pole: Vec3) -> [Quat; 2] {
    let ([root, middle, end], target) = (points.map(Vec3A::from), Vec3A::from(target));
    let (upper, lower) = (root.distance(middle), middle.distance(end));
    let (Some(along), Some(toward)) = ((end - root).try_normalize(), (target - root).try_normalize()) else {
        return [Quat::IDENTITY; 2];
    };
    if upper.min(lower) < 1e-6 * (upper + lower) {
        return [Quat::from_rotation_arc(along.into(), toward.into()); 2];
    }
    let side = |axis: Vec3A, hint: Vec3| across(axis, hint.into());
    let (old_bend, bend) = (side(along, bend_hint), side(toward, pole));
    // Each bone keeps its roll against the plane that the limb bends in.
    let frame = |axis: Vec3A, bend: Vec3A| Mat3A::from_cols(axis, bend, axis.cross(bend));
    let tilt = Quat::from_mat3a(&(frame(toward, bend) * frame(along, old_bend).transpose()));
    fold_two_bones([root, middle, end], along, old_bend, root.distance(target)).map(|fold| tilt * fold)
}

/// Returns the rotations of the upper and lower bone that put the end of `[root, middle, end]` at `distance` from the
/// root, or as near as the bones reach. The end stays on the unit direction `along`, and the middle joint stands out
/// toward `bend`.
#[inline(always)]
pub fn fold_two_bones([root, middle, end]: [Vec3A; 3], along: Vec3A, bend: Vec3A, distance: f32) -> [Quat; 2] {
    let (upper, lower) = (root.distance(middle), middle.distance(end));
    if upper.min(lower) <= 1e-6 * (upper + lower) {
        return [Quat::IDENTITY; 2];
    }
    let reach = distance.max((upper - lower).abs() + 1e-4 * upper).min(upper + lower);
    // The law of cosines gives how far along the line to the end the middle joint lies.
    let ahead = (reach * reach + upper * upper - lower * lower) / (2.0 * reach);
    let new_middle = along * ahead + across(along, bend) * (upper * upper - ahead * ahead).max(0.0).sqrt();
    let rotation = |old: Vec3A, new: Vec3A, length: f32| shortest_arc(old * length.recip(), new * length.recip());
    [rotation(middle - root, new_middle, upper), rotation(end - middle, along * reach - new_middle, lower)]
}

/// Returns the unit direction at right angles to the unit `axis` that is nearest to `hint`.
#[inline(always)]
fn across(axis: Vec3A, hint: Vec3A) -> Vec3A {
    hint.reject_from_normalized(axis).try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector())
}
