//! Analytic two-bone IK on three points, as for an arm or a leg. Bone lengths never change.

use super::shortest_arc;
use glam::{Mat3A, Quat, Vec3A};

/// Returns the rotations of the upper and lower bone that bring the end of `[root, middle, end]` to `target`, or as
/// near as the bones reach. Everything is in the points' own space, and each result is multiplied on the left of its
/// bone's current rotation. `bend_hint` is the direction in which the middle joint bends now, which matters when the
/// limb is straight, and `pole` is the direction in which it should.
#[inline(always)]
pub fn solve_two_bone_ik<V: Into<Vec3A>>(points: [V; 3], target: V, bend_hint: V, pole: V) -> [Quat; 2] {
    let ([root, middle, end], target) = (points.map(V::into), target.into());
    let (upper, lower) = (root.distance(middle), middle.distance(end));
    let (Some(along), Some(toward)) = ((end - root).try_normalize(), (target - root).try_normalize()) else {
        return [Quat::IDENTITY; 2];
    };
    if upper.min(lower) < 1e-6 * (upper + lower) {
        return [Quat::from_rotation_arc(along.into(), toward.into()); 2];
    }
    let reach = root.distance(target).max((upper - lower).abs() + 1e-4 * upper).min(upper + lower);
    let side = |axis: Vec3A, hint: V| {
        hint.into().reject_from_normalized(axis).try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector())
    };
    let (old_bend, bend) = (side(along, bend_hint), side(toward, pole));
    // The law of cosines gives how far along the line to the target the middle joint lies.
    let ahead = (reach * reach + upper * upper - lower * lower) / (2.0 * reach);
    let new_middle = toward * ahead + bend * (upper * upper - ahead * ahead).max(0.0).sqrt();
    // Each bone keeps its roll against the plane that the limb bends in.
    let frame = |axis: Vec3A, bend: Vec3A| Mat3A::from_cols(axis, bend, axis.cross(bend));
    let plane = frame(toward, bend) * frame(along, old_bend).transpose();
    let tilt = Quat::from_mat3a(&plane);
    let rotation = |old: Vec3A, new: Vec3A, length: f32| shortest_arc(plane * old / length, new / length) * tilt;
    [rotation(middle - root, new_middle, upper), rotation(end - middle, toward * reach - new_middle, lower)]
}
