//! Two bones that reach for a point.

use glam::{Mat3A, Quat, Vec3, Vec3A};

/// The turns, in the points' own space, that bring the end of `[top, middle, end]` to `target`, or as near as the
/// bones reach. `bends` is the side on which the middle lies now, which matters when the limb is straight, and `pole`
/// the side on which it should. Each turn goes before its bone's present rotation.
pub fn two_bones(points: [Vec3; 3], target: Vec3, bends: Vec3, pole: Vec3) -> [Quat; 2] {
    let ([top, middle, end], target) = (points.map(Vec3A::from), Vec3A::from(target));
    let (upper, lower) = (top.distance(middle), middle.distance(end));
    let (Some(along), Some(toward)) = ((end - top).try_normalize(), (target - top).try_normalize()) else {
        return [Quat::IDENTITY; 2];
    };
    if upper.min(lower) < 1e-6 * (upper + lower) {
        return [Quat::from_rotation_arc(along.into(), toward.into()); 2];
    }
    let reach = top.distance(target).max((upper - lower).abs() + 1e-4 * upper).min(upper + lower);
    let side = |axis: Vec3A, hint: Vec3| {
        Vec3A::from(hint).reject_from_normalized(axis).try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector())
    };
    let (was_out, out) = (side(along, bends), side(toward, pole));
    let ahead = (reach * reach + upper * upper - lower * lower) / (2.0 * reach);
    let joint = toward * ahead + out * (upper * upper - ahead * ahead).max(0.0).sqrt();
    // Each bone keeps its roll against the plane that the limb bends in.
    let frame = |axis: Vec3A, out: Vec3A| Mat3A::from_cols(axis, out, axis.cross(out));
    let plane = frame(toward, out) * frame(along, was_out).transpose();
    let tilt = Quat::from_mat3a(&plane);
    let turn = |was: Vec3A, now: Vec3A, length: f32| shortest_turn(plane * was / length, now / length) * tilt;
    [turn(middle - top, joint, upper), turn(end - middle, toward * reach - joint, lower)]
}

/// Between unit vectors. Unlike `from_rotation_arc`, it does not round a tiny turn down to none.
#[inline]
pub fn shortest_turn(from: Vec3A, to: Vec3A) -> Quat {
    let turn = from.cross(to).extend(1.0 + from.dot(to));
    if turn.w > 1e-4 { Quat::from_vec4(turn.normalize()) } else { Quat::from_rotation_arc(from.into(), to.into()) }
}
