//! Closes the seam of evenly keyed tracks, in value and in velocity.

use crate::rig::{Channel, Interpolation, Track};
use glam::{Quat, Vec4};

/// Seconds on either side of the seam over which a difference in velocity is taken up.
const EASE: f32 = 0.15;

/// Whether the first frame's rotations follow on from the last, as one more frame would, rather than repeat it.
pub fn is_one_frame_short(tracks: &[Track]) -> bool {
    let (mut from_last, mut from_between) = (0.0, 0.0);
    for track in tracks.iter().filter(|track| matches!(track.channel, Channel::Rotation(_))) {
        let [first, second, .., before, last] = track.values[..] else { continue };
        let [second, before, last] = [second, before, last].map(|value| aligned(value, first));
        from_last += first.distance(last);
        from_between += first.distance(last + (second - first).midpoint(last - before));
    }
    from_between < 0.7 * from_last
}

/// Makes a track of at least five keys end as it starts. The gap is spread over the whole lap, where it shows least.
pub fn close(track: &mut Track) {
    let (values, spans) = (&mut track.values, track.times.len() - 1);
    let (first, last) = (values[0], values[spans]);
    if track.interpolation == Interpolation::Step {
        values[spans] = first;
        return;
    }
    let is_rotation = matches!(track.channel, Channel::Rotation(_));
    let turn = if is_rotation {
        Quat::from_vec4(last).inverse() * Quat::from_vec4(aligned(first, last))
    } else {
        Quat::IDENTITY
    };
    let turn = turn.normalize().to_scaled_axis();
    for (frame, value) in values.iter_mut().enumerate() {
        let share = frame as f32 / spans as f32 - 0.5;
        if is_rotation {
            *value = (Quat::from_vec4(*value) * Quat::from_scaled_axis(turn * share)).into();
        } else {
            *value += (first - last) * share;
        }
    }
    // The kink is the acceleration at the seam, beyond that of the frames on either side.
    let seam = values[0];
    let like = |value: Vec4, other: Vec4| if is_rotation { aligned(value, other) } else { value };
    let [a, b, c, d] = [spans - 2, spans - 1, 1, 2].map(|frame| like(values[frame], seam));
    let kink = (b - 2.0 * seam + c) - (a - 2.0 * b + seam).midpoint(seam - 2.0 * c + d);
    // A track that closed already may have been animated with a sharp turn there, like those that it has elsewhere.
    let bend = |[a, b, c]: &[Vec4; 3]| (like(*a, *b) - 2.0 * *b + like(*c, *b)).length();
    if first.abs_diff_eq(like(last, first), 1e-5) && values.array_windows().any(|keys| bend(keys) >= kink.length()) {
        return;
    }
    let reach = (EASE / track.times[1]).max(2.0).min(spans as f32 / 2.0);
    let bump = |frame: f32| frame * (1.0 - frame / reach).max(0.0).powi(2);
    // Measured the same way, this is the kink of the bump itself.
    let strength = 4.0 * bump(1.0) - bump(2.0);
    for (frame, value) in values.iter_mut().enumerate() {
        let eased = like(*value, seam) - kink * bump(frame.min(spans - frame) as f32) / strength;
        *value = if is_rotation { eased.normalize() } else { eased };
    }
    values[spans] = values[0];
}

/// Returns the sign of a quaternion that is nearer to another.
fn aligned(rotation: Vec4, other: Vec4) -> Vec4 {
    if rotation.dot(other) < 0.0 { -rotation } else { rotation }
}
