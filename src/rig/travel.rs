//! Root motion: the path over the ground that is taken out of a clip.

use super::root::{is_hips, standing_height};
use super::{Channel, Clip, Interpolation, Model, Pose, Skeleton, Stride, Take, Track};
use crate::math::rotation_vector;
use glam::{Affine3A, DVec2, Quat, Vec3, Vec3Swizzles, Vec4};
use std::f64::consts::TAU;
use std::sync::Arc;

/// Hips that stray less than this share of their height from a straight line are swaying, not travelling.
const SWAY: f64 = 0.15;
/// The same for hips that end where they began, as in a punch.
const LUNGE: f64 = 1.0;
/// The same for their twist, in radians.
const TWIST: f64 = 0.5;
const MAX_SPANS: usize = 200_000;

#[derive(Debug)]
pub struct Travel {
    duration: f64,
    /// Evenly spaced, in model space, from where the clip starts.
    path: Vec<Stride>,
}

impl Travel {
    pub fn at(&self, time: f64) -> Stride {
        let spans = (self.path.len() - 1) as f64;
        let position = (time / self.duration * spans).clamp(0.0, spans);
        let frame = position.floor().min(spans - 1.0);
        let [from, to] = [0, 1].map(|next| self.path[frame as usize + next]);
        from.scaled(1.0 - (position - frame)).plus(to.scaled(position - frame))
    }

    /// The travel of `joint`, and the take without it. Together they put every joint where the take did.
    pub(super) fn extract(model: &Model, take: &Take, joint: usize) -> Option<(Self, Take)> {
        let (clip, skeleton) = (model.clip(take), &model.skeleton);
        let times: Arc<[f32]> = frame_times(&clip)?.into();
        // Feet that hang from the root go along with the hips.
        let is_loose = |other: &usize| !skeleton.ancestry(*other).any(|above| above == joint);
        let feet =
            ["left_foot", "right_foot"].into_iter().filter_map(|role| model.humanoid.joint(role)).filter(is_loose);
        let joints: Vec<usize> = std::iter::once(joint).chain(feet).collect();
        let mut places = vec![Vec::new(); joints.len()];
        for pose in times.iter().map(|time| clip.pose_at(f64::from(*time))) {
            places.iter_mut().zip(&joints).for_each(|(places, joint)| places.push(Place::of(skeleton, &pose, *joint)));
        }
        let hips_height = is_hips(model, joint).then(|| f64::from(standing_height(model, joint)));
        let path = ground_path(
            &places[0].iter().map(|place| (place.position, place.rotation)).collect::<Vec<_>>(),
            hips_height,
        );
        let least = 1e-5 * f64::from(model.bounds.size().length());
        if path.iter().all(|stride| stride.offset.length() <= least && stride.yaw.abs() < 1e-4) {
            return None;
        }
        let mut tracks = take.tracks.clone();
        for (joint, places) in joints.into_iter().zip(places) {
            let (translations, rotations): (Vec<_>, Vec<_>) =
                places.iter().zip(&path).map(|(place, stride)| place.without(stride)).unzip();
            translations.iter().all(|translation| translation.is_finite()).then_some(())?;
            for (channel, values) in
                [(Channel::Translation(joint), translations), (Channel::Rotation(joint), rotations)]
            {
                tracks.retain(|track| track.channel != channel);
                tracks.push(Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values });
            }
        }
        Some((Self { duration: clip.duration, path }, take.with_tracks(tracks)))
    }
}

/// A joint at one frame, and its parent, in model space.
#[derive(Clone)]
struct Place {
    position: Vec3,
    rotation: Quat,
    above: (Affine3A, Quat),
}

impl Place {
    fn of(skeleton: &Skeleton, pose: &Pose, joint: usize) -> Self {
        let both = |joint| (skeleton.matrix_of(pose, joint), skeleton.rotation_of(pose, joint));
        let (matrix, rotation) = both(joint);
        Self {
            position: matrix.translation.into(),
            rotation,
            above: skeleton.joints()[joint].parent.map(both).unwrap_or_default(),
        }
    }

    /// The joint's own translation and rotation, once `stride` is taken back.
    fn without(&self, stride: &Stride) -> (Vec4, Vec4) {
        let back = Quat::from_rotation_y(-stride.yaw as f32);
        let position = back * (self.position - Vec3::new(stride.offset.x as f32, 0.0, stride.offset.y as f32));
        (
            self.above.0.inverse().transform_point3(position).extend(0.0),
            (self.above.1.inverse() * back * self.rotation).normalize().into(),
        )
    }
}

pub(super) fn frame_times(clip: &Clip) -> Option<Vec<f32>> {
    let spans = ((clip.duration * clip.source_rate).round() as usize).max(clip.spans).min(MAX_SPANS);
    (clip.duration > 0.0)
        .then(|| (0..=spans).map(|frame| (clip.duration * frame as f64 / spans as f64) as f32).collect())
}

/// A root joint's path is taken whole. Hips keep their sway and twist, and give up only their steady progress.
fn ground_path(frames: &[(Vec3, Quat)], hips_height: Option<f64>) -> Vec<Stride> {
    let last = frames.len() - 1;
    let share = |frame: usize| frame as f64 / last as f64;
    let start = frames[0].0.xz().as_dvec2();
    let mut offsets: Vec<DVec2> = frames.iter().map(|(position, _)| position.xz().as_dvec2() - start).collect();
    let mut yaws = headings(frames);
    if let Some(height) = hips_height {
        let (offset, yaw) = (offsets[last], yaws[last]);
        let leeway = height * if offset.length() < SWAY * height { LUNGE } else { SWAY };
        if offsets.iter().enumerate().all(|(frame, own)| own.distance(offset * share(frame)) < leeway) {
            offsets = (0..=last).map(|frame| offset * share(frame)).collect();
        }
        let leeway = if yaw.abs() < TWIST { TAU / 4.0 } else { TWIST };
        if yaws.iter().enumerate().all(|(frame, own)| (own - yaw * share(frame)).abs() < leeway) {
            yaws = (0..=last).map(|frame| yaw * share(frame)).collect();
        }
    }
    // The joint stays where it starts, so a turn swings the character's origin around it.
    offsets
        .into_iter()
        .zip(yaws)
        .map(|(offset, yaw)| Stride { offset: offset + start - Stride::turn(start, yaw), yaw })
        .collect()
}

/// Unwrapped radians about +Y since the first frame. Summed frame by frame, which a somersault does not upset.
fn headings(frames: &[(Vec3, Quat)]) -> Vec<f64> {
    let mut yaws = vec![0.0];
    for pair in frames.windows(2) {
        yaws.push(yaws[yaws.len() - 1] + f64::from(rotation_vector(pair[1].1 * pair[0].1.inverse()).y));
    }
    // The sum drifts when the joint wobbles; the turn from first frame to last does not.
    let last = frames.len() - 1;
    let whole = frames[last].1 * frames[0].1.inverse();
    let drift = yaws[last] - 2.0 * f64::from(whole.y).atan2(f64::from(whole.w));
    let drift = drift - TAU * (drift / TAU).round();
    yaws.iter().enumerate().map(|(frame, yaw)| yaw - drift * frame as f64 / last as f64).collect()
}
