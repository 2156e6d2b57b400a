//! Detects foot contacts and ground speed from how a clip moves the feet.
//!
//! Under a clip that travels, the ground is still. For an in-place clip, the ground's velocity is estimated from the
//! planted feet. A foot is planted while it is low and moves with the ground.

mod stance;
mod still;
mod stroke;
mod trajectory;

use super::legs::{Feet, Foot};
use super::{Clip, Model};
use crate::math::Transform;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use stance::{GaitMotion, GroundedFoot};
use std::sync::Arc;
use still::FootOverGround;
use trajectory::FootTrajectory;

/// A loop that covers more than this many leg lengths is going somewhere.
const LOOP_TRAVEL: f32 = 0.25;
/// Any other clip must cover this many leg lengths. Falling over or standing up covers less.
const ONE_SHOT_TRAVEL: f32 = 1.5;
/// In a locomotion cycle, the hips stay within this many leg lengths of a steady pace. A lunge that loops does not.
const SURGE: f32 = 0.25;

/// The time for which one foot is on the ground. `up < down` where it lasts over the seam of a loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contact {
    /// The foot's name: `left` or `right` on a humanoid, and otherwise the name of the limb's last joint.
    pub foot: Arc<str>,
    /// When it lands, in seconds of the clip.
    pub down: f64,
    /// When it lifts, in seconds of the clip.
    pub up: f64,
}

impl Contact {
    /// Converts the frames of a landing and of the lift after it to seconds. `duration` is the clip's.
    fn new(foot: &Foot, trajectory: &FootTrajectory, frames: [usize; 2], duration: f64) -> Self {
        let [down, up] = frames.map(|frame| duration * (frame as f64 / trajectory.spans() as f64));
        Self { foot: foot.name.clone(), down, up }
    }
}

/// A stance that hovers or sinks by less than this many leg lengths is meant to be on the floor.
const ON_THE_FLOOR: f32 = 0.05;

/// A time for which one foot stands still, and so can be locked.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stance {
    /// When it starts and ends, in seconds of the clip.
    pub span: [f64; 2],
    /// The footbase at those two times, along model X and Z.
    pub bases: [Vec2; 2],
    /// The mean footbase.
    pub home: Vec2,
    /// How far above the floor the foot is meant to be, in model units.
    pub height: f32,
}

impl Stance {
    /// Measures the stance of the leg with index `foot` between two times. `clip` has its root motion taken out.
    pub fn measure(model: &Model, clip: &Clip, foot: usize, span: [f64; 2]) -> Option<Self> {
        let rig = model.landmarks().legs.as_ref()?;
        let leg_at =
            |time: f64| rig.read(&model.skeleton, &clip.pose_at(time), &Transform::IDENTITY).legs[foot].clone();
        let legs = [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction| leg_at(span[0] + fraction * (span[1] - span[0])));
        let bases = [legs[0].base, legs[4].base];
        let home = (legs.iter().map(|leg| leg.base).sum::<Vec2>() - bases[0].midpoint(bases[1])) / 4.0;
        let (height, leeway) = (legs[2].sole_height() - rig.floor, ON_THE_FLOOR * rig.length);
        Some(Self { span, bases, home, height: height - height.clamp(-leeway, leeway) })
    }
}

/// How a clip walks: when its feet are down, and how fast it goes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Gait {
    /// The foot contacts, in order of landing.
    pub contacts: Vec<Contact>,
    /// The character's velocity over the ground, along model X and Z, in model units a second. It is zero if it stays
    /// put.
    pub velocity: Vec2,
    /// The part of `velocity` that is implied by planted feet moving back, where the body does not travel in the clip.
    pub treadmill: Vec2,
    /// Whether the clip is a locomotion cycle: it walks on the spot, or it loops and travels at a steady pace.
    pub is_cycle: bool,
    /// For each foot, the spans of clip seconds in which it is still, in order. One that crosses the seam is in two parts.
    pub still: Vec<Vec<[f64; 2]>>,
}

impl Gait {
    /// Measures a clip. `extracted` is the mean velocity of the root motion that was extracted from it, in model units
    /// a second, and zero for a clip as authored.
    pub fn detect(model: &Model, clip: &Clip, extracted: Vec2) -> Self {
        let recorded = model
            .landmarks()
            .feet
            .as_ref()
            .and_then(|feet| Some((trajectory::record(model, clip, feet, extracted)?, feet)));
        let Some((trajectories, feet)) = recorded else { return Self { velocity: extracted, ..Self::default() } };
        let mut gait = Self::from_trajectories(feet, &trajectories, clip, extracted);
        let still = feet.all.iter().zip(&trajectories).map(|(foot, trajectory)| {
            let ground_velocity = -gait.treadmill / feet.leg_length;
            gait.still_spans(foot, &FootOverGround { trajectory, ground_velocity }, feet.leg_length, clip.duration)
        });
        gait.still = still.collect();
        gait
    }

    /// Returns the spans of clip seconds in which one foot is still. `leg` is the leg's length in model units.
    fn still_spans(&self, foot: &Foot, over_ground: &FootOverGround, leg: f32, duration: f64) -> Vec<[f64; 2]> {
        let spans = over_ground.trajectory.spans();
        let seconds = |frame: usize| duration * (frame as f64 / spans as f64);
        if !self.is_cycle {
            return over_ground.still_in_action().into_iter().map(|span| [span.start, span.end].map(seconds)).collect();
        }
        let mut still = Vec::new();
        let frames = |contact: &Contact| {
            let [down, up] = [contact.down, contact.up].map(|time| (time / duration * spans as f64).round() as usize);
            down..if up <= down { up + spans } else { up }
        };
        let contacts = self.contacts.iter().filter(|contact| contact.foot == foot.name).map(frames);
        for span in over_ground.still_in_cycle(contacts, self.velocity.length() / leg) {
            for lap in [0, spans] {
                let [start, end] = [span.start, span.end].map(|frame| frame.clamp(lap, lap + spans) - lap);
                if start < end {
                    still.push([start, end].map(seconds));
                }
            }
        }
        still.sort_by(|a, b| a[0].total_cmp(&b[0]));
        still
    }

    /// Finds the contacts and the velocity.
    fn from_trajectories(feet: &Feet, trajectories: &[FootTrajectory], clip: &Clip, extracted: Vec2) -> Self {
        let drifts: Vec<Vec3> = trajectories.iter().flat_map(FootTrajectory::drift).collect();
        let drift = (drifts.iter().sum::<Vec3>() / drifts.len() as f32).with_y(0.0);
        let looped = trajectories.iter().all(|trajectory| trajectory.closes(drift, clip.source_rate.recip() as f32));
        let grounded = feet
            .all
            .iter()
            .zip(trajectories)
            .filter_map(|(foot, trajectory)| Some((foot, GroundedFoot::new(trajectory)?)));
        let (named, grounded): (Vec<_>, Vec<_>) = grounded.unzip();
        let contacts_in = |motion| contacts(&named, &grounded, motion, looped, clip.duration);
        let least_travel = if looped { LOOP_TRAVEL } else { ONE_SHOT_TRAVEL };
        let is_steady = trajectories.iter().all(|trajectory| trajectory.surge() < SURGE);
        // In a gait every foot lands, so one that the strict rules miss is given its stroke.
        let completed = |mut contacts: Vec<Contact>, body: Vec2, velocity: Vec2| {
            for (foot, trajectory) in feet.all.iter().zip(trajectories) {
                if contacts.iter().all(|contact| contact.foot != foot.name) {
                    let stances = stroke::stances(trajectory, body, velocity).into_iter();
                    contacts.extend(stances.map(|frames| Contact::new(foot, trajectory, frames, clip.duration)));
                }
            }
            contacts.sort_by(|a, b| a.down.total_cmp(&b.down));
            let [velocity, treadmill] = [velocity, velocity - body].map(|velocity| velocity * feet.leg_length);
            Self {
                contacts,
                velocity,
                treadmill,
                is_cycle: treadmill != Vec2::ZERO || (looped && is_steady),
                still: Vec::new(),
            }
        };
        if drift.length() > least_travel {
            let velocity = drift.xz() / clip.duration as f32;
            let contacts = contacts_in(GaitMotion { ground_velocity: Vec2::ZERO, velocity });
            return if looped {
                completed(contacts, velocity, velocity)
            } else {
                Self { contacts, velocity: velocity * feet.leg_length, ..Self::default() }
            };
        }
        let covers_ground = |ground_velocity: &Vec2| ground_velocity.length() * clip.duration as f32 > least_travel;
        let root_velocity = extracted / feet.leg_length;
        if let Some(ground_velocity) = stance::ground_velocity(&grounded).filter(covers_ground) {
            let contacts = contacts_in(GaitMotion { ground_velocity, velocity: root_velocity - ground_velocity });
            if contacts.len() >= 2 {
                return completed(contacts, root_velocity, root_velocity - ground_velocity);
            }
        }
        if looped && let Some(ground_velocity) = stroke::ground_velocity(trajectories).filter(covers_ground) {
            return completed(Vec::new(), root_velocity, root_velocity - ground_velocity);
        }
        Self {
            contacts: contacts_in(GaitMotion { ground_velocity: Vec2::ZERO, velocity: root_velocity }),
            velocity: extracted,
            ..Self::default()
        }
    }
}

/// Returns the spans of seconds in which one foot of a long take stands. `frames` has its heel, its ball and its hip every
/// `step` seconds, in leg lengths above the floor.
pub(super) fn take_stances(frames: Vec<[Vec3; 3]>, step: f32) -> Vec<[f32; 2]> {
    let foot = FootOverGround { trajectory: &FootTrajectory { frames, step }, ground_velocity: Vec2::ZERO };
    foot.still_in_take().into_iter().map(|span| [span.start, span.end].map(|frame| frame as f32 * step)).collect()
}

/// Collects every grounded foot's contacts, in order of landing.
fn contacts(named: &[&Foot], feet: &[GroundedFoot], motion: GaitMotion, looped: bool, duration: f64) -> Vec<Contact> {
    let mut contacts = Vec::new();
    for (named, foot) in named.iter().zip(feet) {
        let stances = foot.stances(motion, looped).into_iter().filter(|[down, _]| !foot.floats(*down, feet, looped));
        contacts.extend(stances.map(|frames| Contact::new(named, foot.trajectory, frames, duration)));
    }
    contacts.sort_by(|a, b| a.down.total_cmp(&b.down));
    contacts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Portable;
    use crate::math::Transform;
    use crate::rig::{Channel, Interpolation, Joint, RawClip, Skeleton, Track};
    use glam::Vec4;
    #[test]
    fn a_model_with_no_legs_has_no_gait() {
        let values = vec![Vec4::ZERO, Vec4::Y * 1f32.portable_sin()];
        let bob = Track {
            channel: Channel::Translation(0),
            interpolation: Interpolation::Step,
            times: [0.0, 1.0].into(),
            values,
        };
        let bone = Joint { name: "bone".into(), parent: None, rest: Transform::IDENTITY };
        let model =
            Model::new(Skeleton::new(vec![bone], Vec::new()), vec![RawClip::new("bob".into(), vec![bob])]).measured();
        let gait = Gait::detect(&model, &model.clip(&model.raw_clips[0]), Vec2::ZERO);
        assert!(gait.contacts.is_empty() && gait.velocity == Vec2::ZERO, "{gait:?}");
    }
}
