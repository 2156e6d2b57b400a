//! Cuts a span out of a take as a loop that starts at the origin, faces ahead and goes straight.
//!
//! The body's path is fitted with a steady arc, and the arc is taken out. That leaves the span on the spot with its
//! sway, where its seam is closed. A straight path of the same length is then put back.

use super::seam;
use super::take::Trunk;
use crate::error::{Result, bail};
use crate::math::{turned, wrap_angle, yaw_of};
use crate::rig::root_motion::{JointSample, loose_joints};
use crate::rig::{Channel, Interpolation, Model, Pose, RawClip, Role, RootDelta, Track, find_root};
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

/// The least and the most frames a second of a loop. Between them it keeps the take's rate.
const RATES: [f64; 2] = [30.0, 240.0];
/// The most frames in a loop, past which they are spread out.
const MAX_SPANS: f64 = 20_000.0;
/// A span that covers fewer leg lengths than this stays on the spot, and what it covers is drift.
const DRIFT: f32 = 0.15;
/// A loop that goes within this many radians of straight ahead, back or sideways is turned to go exactly so.
const ASKEW: f32 = 0.35;
/// An authored clip that stays within this many leg lengths of the rest pose is already where it should be.
const IN_PLACE: f32 = 0.5;

/// Makes a loop of the span between two times. `is_capture` says that the take faces wherever its performer did.
pub fn cut(model: &Model, raw: &RawClip, [from, to]: [f64; 2], is_capture: bool) -> Result<RawClip> {
    let clip = model.clip(raw);
    let rate = clip.source_rate.clamp(RATES[0], RATES[1]);
    let spans = ((to - from) * rate - 0.05).ceil().clamp(4.0, MAX_SPANS) as usize;
    let step = (to - from) / spans as f64;
    let time = |frame: usize| (from + step * frame as f64) as f32;
    let sampled = |track: &Track| {
        let interpolation =
            if track.interpolation == Interpolation::Step { Interpolation::Step } else { Interpolation::Linear };
        Track {
            channel: track.channel,
            interpolation,
            times: [].into(),
            values: (0..=spans).map(|frame| track.sample(time(frame))).collect(),
        }
    };
    let is_still = |track: &&Track| !track.moves() && track.interpolation != Interpolation::Cubic;
    let mut tracks: Vec<Track> = raw.tracks.iter().filter(|track| !is_still(track)).map(sampled).collect();
    let mut poses: Vec<Pose> = (0..=spans).map(|frame| raw.pose_at(&model.skeleton, time(frame))).collect();

    let trunk = Trunk::of(model, raw);
    let root = find_root(model, raw).or(model.humanoid.joint(Role::HIPS)).unwrap_or(trunk.joint);
    let carriers: Vec<usize> = std::iter::once(root).chain(loose_joints(&model.skeleton, raw, root)).collect();
    let place = |pose: &Pose| trunk.place(&model.skeleton.matrices(pose, Affine3A::IDENTITY));
    let home = place(model.skeleton.rest_pose()).0.xz();
    let landmarks = model.landmarks();
    let leg = landmarks.feet.as_ref().map_or(landmarks.size / 2.0, |feet| feet.leg_length);
    let is_in_place = !is_capture && poses.iter().all(|pose| place(pose).0.xz().distance(home) < IN_PLACE * leg);

    // Many authored loops leave out their last frame, since it would repeat the first.
    if to > clip.duration - step / 2.0 && seam::is_one_frame_short(&tracks) {
        let mut next = poses[0].clone();
        for track in &mut tracks {
            let travels =
                !is_in_place && matches!(track.channel, Channel::Translation(joint) if carriers.contains(&joint));
            track.values.push(if travels {
                2.0 * track.values[spans] - track.values[spans - 1]
            } else {
                track.values[0]
            });
            next.set(track.channel, track.values[spans + 1]);
        }
        poses.push(next);
    }
    let mut travel = Vec3::ZERO;
    if !is_in_place {
        let path = Path::fit(&poses.iter().map(place).collect::<Vec<_>>(), home, leg, model.humanoid.turn);
        travel = path.travel;
        for &joint in &carriers {
            let on_the_spot = |(pose, delta)| JointSample::of(&model.skeleton, pose, joint).without(delta);
            let (translations, rotations) = poses.iter().zip(&path.arc).map(on_the_spot).unzip();
            for (channel, values) in
                [(Channel::Translation(joint), translations), (Channel::Rotation(joint), rotations)]
            {
                tracks.retain(|track| track.channel != channel);
                tracks.push(Track { channel, interpolation: Interpolation::Linear, times: [].into(), values });
            }
        }
    }
    let spans = poses.len() - 1;
    let times: Arc<[f32]> = (0..=spans).map(|frame| (step * frame as f64) as f32).collect();
    for track in &mut tracks {
        track.times = times.clone();
        seam::close(track);
        if let Channel::Translation(joint) = track.channel
            && carriers.contains(&joint)
            && !is_in_place
        {
            let parent = model.skeleton.joints()[joint].parent;
            let above = parent.map_or(Affine3A::IDENTITY, |parent| model.skeleton.matrix_of(&poses[0], parent));
            let travel = above.inverse().transform_vector3(travel).extend(0.0);
            for (frame, value) in track.values.iter_mut().enumerate() {
                *value += travel * frame as f32 / spans as f32;
            }
        }
    }
    if !tracks.iter().flat_map(|track| &track.values).all(|value| value.is_finite()) {
        bail!("it can't be made into a loop, as a joint that carries its body has a scale of zero");
    }
    let is_replaced = |track: &Track| tracks.iter().any(|other| other.channel == track.channel);
    let still = raw.tracks.iter().filter(|track| is_still(track) && !is_replaced(track));
    let still: Vec<Track> = still.map(|track| Track::constant(track.channel, track.key(0))).collect();
    let mut cut = raw.with_edited_tracks([tracks, still].concat()).with_min_duration(times[spans]);
    cut.rate = Some(step.recip());
    Ok(cut)
}

/// The steady part of a body's motion through a span, in model space.
struct Path {
    /// For each frame, the step that takes the body from the spot to where it is in the take.
    arc: Vec<RootDelta>,
    /// The ground that a lap covers once it is straight.
    travel: Vec3,
}

impl Path {
    /// Fits the body's position and yaw on each frame. `home` is where it rests, and `turn` is the model's own.
    fn fit(places: &[(Vec3, f32)], home: Vec2, leg: f32, turn: f32) -> Self {
        let spans = places.len() - 1;
        let progress = |frame: usize| frame as f32 / spans as f32;
        let mut yaws = vec![places[0].1];
        for (frame, (_, yaw)) in places.iter().enumerate().skip(1) {
            yaws.push(yaws[frame - 1] + wrap_angle(yaw - yaws[frame - 1]));
        }
        let bend = yaws[spans] - yaws[0];
        let facing = (0..spans).map(|frame| yaws[frame] - bend * progress(frame)).sum::<f32>() / spans as f32;
        // The arc of a body that goes one unit along its own +X in a lap. Any other is a multiple of it in the plane.
        let mut unit = vec![Vec2::ZERO];
        for frame in 0..spans {
            unit.push(
                unit[frame] + turned(Vec2::X, facing + bend * (frame as f32 + 0.5) / spans as f32) / spans as f32,
            );
        }
        let chord = (places[spans].0 - places[0].0).xz();
        // A span that goes most of the way round a circle says nothing of its pace by its ends.
        let to_body = Vec2::new(unit[spans].x, -unit[spans].y) / unit[spans].length_squared().max(0.1);
        let lap = chord.rotate(to_body);
        let along = |frame: usize| unit[frame].rotate(lap);
        let start = (0..spans).map(|frame| places[frame].0.xz() - along(frame)).sum::<Vec2>() / spans as f32;
        let travel = if lap.length() > DRIFT * leg { lap } else { Vec2::ZERO };
        let direction = yaw_of(travel) + turn;
        let askew = direction - (direction / FRAC_PI_2).round() * FRAC_PI_2;
        let askew = if travel != Vec2::ZERO && askew.abs() < ASKEW { askew } else { 0.0 };
        let delta = |frame: usize| {
            let yaw = facing + askew + bend * progress(frame);
            RootDelta { offset: (start + along(frame) - turned(home, yaw)).as_dvec2(), yaw: yaw.into(), rise: 0.0 }
        };
        Self { arc: (0..=spans).map(delta).collect(), travel: turned(travel, -askew).extend(0.0).xzy() }
    }
}
