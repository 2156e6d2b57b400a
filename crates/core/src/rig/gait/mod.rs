//! Foot contacts and ground speed, found from how a clip moves the feet.
//!
//! The ground is taken for a belt: still under a clip that travels, and running backwards under one that is in place.
//! A foot is planted while it is low and moves with the belt.

mod stance;
mod stroke;
mod trajectory;

use super::legs::Foot;
use super::{Clip, Model};
use glam::{Vec2, Vec3, Vec3Swizzles};
use stance::{Grounded, Motion};
use std::sync::Arc;
use trajectory::Trail;

/// Leg lengths. A loop that covers more ground than this is going somewhere.
const LOOP_TRAVEL: f32 = 0.25;
/// The same for any other clip. Falling over or standing up covers less.
const ONE_SHOT_TRAVEL: f32 = 1.5;

/// One foot on the ground, in seconds of the clip. `up < down` where it lasts over the seam of a loop.
#[derive(Clone, Debug)]
pub struct Contact {
    /// `left` or `right` on a humanoid, otherwise the name of the limb's last joint.
    pub foot: Arc<str>,
    pub down: f64,
    pub up: f64,
}

impl Contact {
    /// From the frames of a landing and of the lift after it. `duration` is the clip's.
    fn new(foot: &Foot, trail: &Trail, frames: [usize; 2], duration: f64) -> Self {
        let [down, up] = frames.map(|frame| duration * (frame as f64 / trail.spans() as f64));
        Self { foot: foot.name.clone(), down, up }
    }
}

#[derive(Debug, Default)]
pub struct Gait {
    /// In order of landing.
    pub contacts: Vec<Contact>,
    /// Of the character over the ground, along model X and Z, in model units a second. Zero if it stays put.
    pub velocity: Vec2,
}

impl Gait {
    /// `travel` is the mean velocity that has been removed from the clip's root: zero for a clip as authored.
    pub fn detect(model: &Model, clip: &Clip, travel: Vec2) -> Self {
        let recorded = model
            .landmarks()
            .feet
            .as_ref()
            .and_then(|feet| Some((trajectory::record(model, clip, feet, travel)?, feet)));
        let Some((trails, feet)) = recorded else { return Self { contacts: Vec::new(), velocity: travel } };
        let drifts: Vec<Vec3> = trails.iter().flat_map(Trail::drift).collect();
        let drift = (drifts.iter().sum::<Vec3>() / drifts.len() as f32).with_y(0.0);
        let looped = trails.iter().all(|trail| trail.closes(drift, clip.source_rate.recip() as f32));
        let grounded = feet.all.iter().zip(&trails).filter_map(|(foot, trail)| Some((foot, Grounded::new(trail)?)));
        let (named, grounded): (Vec<_>, Vec<_>) = grounded.unzip();
        let contacts_in = |motion| contacts(&named, &grounded, motion, looped, clip.duration);
        let least_travel = if looped { LOOP_TRAVEL } else { ONE_SHOT_TRAVEL };
        // In a gait every foot lands, so one that the strict rules miss is given its stroke.
        let completed = |mut contacts: Vec<Contact>, body: Vec2, velocity: Vec2| {
            for (foot, trail) in feet.all.iter().zip(&trails) {
                if contacts.iter().all(|contact| contact.foot != foot.name) {
                    let stances = stroke::stances(trail, body, velocity).into_iter();
                    contacts.extend(stances.map(|frames| Contact::new(foot, trail, frames, clip.duration)));
                }
            }
            contacts.sort_by(|a, b| a.down.total_cmp(&b.down));
            Self { contacts, velocity: velocity * feet.leg }
        };
        if drift.length() > least_travel {
            let velocity = drift.xz() / clip.duration as f32;
            let contacts = contacts_in(Motion { belt: Vec2::ZERO, velocity });
            return if looped {
                completed(contacts, velocity, velocity)
            } else {
                Self { contacts, velocity: velocity * feet.leg }
            };
        }
        let covers_ground = |belt: &Vec2| belt.length() * clip.duration as f32 > least_travel;
        let own = travel / feet.leg;
        if let Some(belt) = stance::ground_velocity(&grounded).filter(covers_ground) {
            let contacts = contacts_in(Motion { belt, velocity: own - belt });
            if contacts.len() >= 2 {
                return completed(contacts, own, own - belt);
            }
        }
        if looped && let Some(belt) = stroke::ground_velocity(&trails).filter(covers_ground) {
            return completed(Vec::new(), own, own - belt);
        }
        Self { contacts: contacts_in(Motion { belt: Vec2::ZERO, velocity: own }), velocity: travel }
    }
}

fn contacts(named: &[&Foot], feet: &[Grounded], motion: Motion, looped: bool, duration: f64) -> Vec<Contact> {
    let mut contacts = Vec::new();
    for (named, foot) in named.iter().zip(feet) {
        let stances = foot.stances(motion, looped).into_iter().filter(|[down, _]| !foot.floats(*down, feet, looped));
        contacts.extend(stances.map(|frames| Contact::new(named, foot.trail, frames, duration)));
    }
    contacts.sort_by(|a, b| a.down.total_cmp(&b.down));
    contacts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Transform;
    use crate::rig::{Channel, Interpolation, Joint, RawClip, Skeleton, Track};
    use glam::Vec4;
    #[test]
    fn a_model_with_no_legs_has_no_gait() {
        let values = vec![Vec4::ZERO, Vec4::Y * 1f32.sin()];
        let bob = Track {
            channel: Channel::Translation(0),
            interpolation: Interpolation::Step,
            times: [0.0, 1.0].into(),
            values,
        };
        let bone = Joint { name: "bone".into(), parent: None, rest: Transform::IDENTITY };
        let model =
            Model::new(Skeleton::new(vec![bone], Vec::new()), vec![RawClip::new("bob".into(), vec![bob])]).measured();
        let gait = Gait::detect(&model, &model.clip(&model.takes[0]), Vec2::ZERO);
        assert!(gait.contacts.is_empty() && gait.velocity == Vec2::ZERO, "{gait:?}");
    }
}
