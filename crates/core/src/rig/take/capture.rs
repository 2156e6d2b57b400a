//! Makes a [`Take`] of a clip: samples it, finds its cuts, stances and root, and packs what is left.

use super::{BodyPoints, LegSpace, RootFrame, RootPath, Take, widened};
use crate::error::{Result, bail};
use crate::math::{Transform, turned};
use crate::rig::gait::take_stances;
use crate::rig::mirror::joint_mirrors;
use crate::rig::{Channel, Gait, Model, RawClip, Track};
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};
use std::ops::Range;

/// The feet are looked at this many times in each frame, since a runner's stance is only a few frames long.
const SUBFRAMES: usize = 2;
/// A take of more seconds than this is refused.
const LONGEST: f32 = 3600.0;
/// A clip that ends as it starts is a loop, if it is shorter than this many seconds.
const LONGEST_LOOP: f32 = 10.0;
/// The largest difference in a quaternion's component between the two ends of a loop.
const SEAM: f32 = 0.01;
/// A loop is laid out for at least this many seconds, and for two laps.
const UNROLLED: f32 = 5.0;
/// A take has a cut or a glitch where the hips move this many leg lengths in a frame.
const HIPS_JUMP: f32 = 0.45;
/// It also has one where a hand, a foot or the head changes its pace by this many leg lengths a frame, each frame.
const LIMB_JUMP: f32 = 0.35;
/// That allows for this many times the hips' own pace besides, since a runner's foot stops dead as it strikes.
const STRIKE: f32 = 2.5;

/// What is kept of one frame until the root is known.
struct Frame {
    points: BodyPoints,
    facing: Vec2,
    /// The hips' joint, in model space.
    hips: Transform,
}

pub(super) fn pack(model: &Model, raw: &RawClip) -> Result<Take> {
    let space = LegSpace::of(model)?;
    let (start, length) = (raw.lead_in(), raw.duration() - raw.lead_in());
    let Some(rig) = &model.landmarks().legs else { bail!("the model has no legs") };
    if length > LONGEST {
        bail!("it lasts {length:.0} s, and the limit for a take is {LONGEST} s");
    } else if length < 2.0 / Take::RATE {
        bail!("it is a single pose");
    }
    let lap = Lap::of(model, raw, &space);
    let seconds = if lap.is_some() { length * (UNROLLED / length).ceil().max(2.0) } else { length };
    let is_below_hips = |joint: usize| model.skeleton.ancestry(joint).skip(1).any(|above| above == space.hips);
    let rotates = |track: &&Track| matches!(track.channel, Channel::Rotation(joint) if is_below_hips(joint));
    let (moving, held): (Vec<&Track>, Vec<&Track>) = raw.tracks.iter().filter(rotates).partition(|track| track.moves());

    let mut pose = model.skeleton.rest_pose().clone();
    let count = (seconds * Take::RATE + 1e-3) as usize + 1;
    let (mut frames, mut feet) = (Vec::with_capacity(count), [Vec::new(), Vec::new()]);
    let mut rotations = Vec::with_capacity(count * (1 + moving.len()));
    for sample in 0..=(count - 1) * SUBFRAMES {
        let time = sample as f32 / (Take::RATE * SUBFRAMES as f32);
        let laps = if lap.is_some() { (time / length).floor() } else { 0.0 };
        for track in &raw.tracks {
            pose.set(track.channel, track.sample(start + time - laps * length));
        }
        let shift = lap.as_ref().map_or(Vec2::ZERO, |lap| lap.travel * laps + lap.treadmill * time).extend(0.0).xzy();
        let mut moved = space.clone();
        moved.from_model.translation = space.from_model.point(shift);
        let posed = rig.read(&model.skeleton, &pose, &moved.from_model);
        for (foot, leg) in feet.iter_mut().zip(&posed.legs) {
            foot.push([leg.ankle() + leg.heel, leg.ankle() + leg.ball, leg.hip()]);
        }
        if sample % SUBFRAMES == 0 {
            let points = moved.points(model, rig, &pose);
            let root = Transform { translation: shift, ..Transform::IDENTITY };
            let hips = model.skeleton.transform_of(&pose, &root, Some(space.hips));
            frames.push(Frame { facing: points.facing([posed.legs[0].hip(), posed.legs[1].hip()]), points, hips });
            rotations.push([0; 4]);
            rotations.extend(moving.iter().map(|track| quantized(pose.get(track.channel))));
        }
    }
    if !frames.iter().all(|frame| frame.points.hips.abs().max_element() < 1e5 && frame.points.head.is_finite()) {
        bail!("its joints go beyond any sensible distance");
    }

    let stances = feet.map(|foot| take_stances(foot, (Take::RATE * SUBFRAMES as f32).recip()));
    let bodies: Vec<(Vec2, Vec2)> = frames.iter().map(|frame| (frame.points.hips.xz(), frame.facing)).collect();
    let path = RootPath::new(&bodies, segments(&frames), &stances);
    let width = 1 + moving.len();
    let mut hips = Vec::with_capacity(count);
    for (index, frame) in frames.iter().enumerate() {
        let (translation, rotation) = hips_in_place(model, &space, frame.hips, path.frame(index));
        rotations[index * width] = quantized(rotation.into());
        hips.push(translation);
    }
    for index in width..rotations.len() {
        if widened(rotations[index]).dot(widened(rotations[index - width])) < 0.0 {
            rotations[index] = rotations[index].map(i16::saturating_neg);
        }
    }

    let (mirrors, hips_mirror) = joint_mirrors(model, space.hips);
    let mirror_of = |track: &Track| track.channel.joint().map(|joint| mirrors[joint]);
    let is_posed = |track: &&Track| !track.key(0).abs_diff_eq(model.skeleton.rest_pose().get(track.channel), 1e-6);
    let hold = |track: &Track| Some((mirror_of(track)?, Quat::from_vec4(track.key(0))));
    Ok(Take {
        source_rate: raw.source_rate(),
        start: start.into(),
        period: lap.map(|_| length.into()),
        moving: [mirrors[space.hips]].into_iter().chain(moving.into_iter().filter_map(mirror_of)).collect(),
        held: held.into_iter().filter(is_posed).filter_map(hold).collect(),
        rotations,
        hips,
        hips_mirror,
        path,
        stances,
    })
}

/// How a loop covers the ground, along model X and Z.
struct Lap {
    /// How far its hips go in a lap.
    travel: Vec2,
    /// The velocity at which it walks on the spot.
    treadmill: Vec2,
}

impl Lap {
    /// Returns `None` for a clip that is no short loop.
    fn of(model: &Model, raw: &RawClip, space: &LegSpace) -> Option<Self> {
        let ends = [raw.lead_in(), raw.duration()];
        let closes = |track: &Track| {
            let [first, last] = ends.map(|time| track.sample(time));
            !matches!(track.channel, Channel::Rotation(_)) || first.abs_diff_eq(last * first.dot(last).signum(), SEAM)
        };
        (ends[1] - ends[0] < LONGEST_LOOP && raw.tracks.iter().all(closes)).then(|| {
            let [first, last] =
                ends.map(|time| model.skeleton.matrix_of(&raw.pose_at(&model.skeleton, time), space.hips).translation);
            let treadmill = Gait::detect(model, &model.clip(&raw.trimmed()), Vec2::ZERO).treadmill;
            Self { travel: (last - first).xz(), treadmill }
        })
    }
}

fn quantized(rotation: Vec4) -> [i16; 4] {
    (rotation * f32::from(i16::MAX)).round().to_array().map(|part| part as i16)
}

/// Splits the frames wherever the body jumps, as it does after the T-pose that some takes hold in their first frame.
fn segments(frames: &[Frame]) -> Vec<Range<usize>> {
    let limbs = |frame: usize| {
        let BodyPoints { ankles, hands, head, .. } = frames[frame].points;
        [ankles[0], ankles[1], hands[0], hands[1], head]
    };
    let is_cut = |frame: &usize| {
        let [before, from, to] = [frame.saturating_sub(2), frame - 1, *frame].map(limbs);
        let travel = frames[*frame].points.hips.distance(frames[frame - 1].points.hips);
        let jerk = |limb: usize| (to[limb] - from[limb]).distance(from[limb] - before[limb]);
        travel > HIPS_JUMP || (0..to.len()).any(|limb| jerk(limb) > LIMB_JUMP + STRIKE * travel)
    };
    let edges: Vec<usize> = [0].into_iter().chain((1..frames.len()).filter(is_cut)).chain([frames.len()]).collect();
    edges.array_windows().map(|[start, end]| *start..*end).collect()
}

/// Returns the hips' local translation and rotation once the root is taken out, with every joint above them at rest.
fn hips_in_place(model: &Model, space: &LegSpace, hips: Transform, root: RootFrame) -> (Vec3, Quat) {
    let from_root = turned((hips.translation - space.origin).xz() - space.to_model(root.position), -root.yaw);
    let position = (space.origin.xz() + from_root).extend(hips.translation.y).xzy();
    let parent = model.skeleton.joints()[space.hips].parent;
    let above = parent.map_or(Affine3A::IDENTITY, |parent| model.skeleton.rest_matrices()[parent]);
    let turn = parent.map_or(Quat::IDENTITY, |parent| model.skeleton.rest_rotations()[parent]);
    let rotation = turn.inverse() * Quat::from_rotation_y(-root.yaw) * hips.rotation;
    (above.inverse().transform_point3(position), rotation.normalize())
}
