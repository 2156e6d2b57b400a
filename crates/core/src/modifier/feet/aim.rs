//! What the animation asks of one foot on a tick, and where the foot should land to agree with the body's real path.
//!
//! A foot lands ahead of its animation by half of the drift over its stance, and so lifts behind it by the other half.
//! That warps the stride's length and direction, and turns the foot into a curve. Vectors are as in `path`.

use super::path::BodyPath;
use crate::graph::{Footfall, Footprint, FootworkKind};
use crate::math::turned;
use crate::rig::PosedLeg;
use glam::{Vec2, Vec3Swizzles};

/// A foot is raised, whatever its clip says, when the pose has it this many leg lengths higher than the clip does.
const RAISED: f32 = 0.08;
/// No more than this many seconds of a long stance are allowed for in a landing.
const LONGEST_STANCE: f32 = 0.4;
/// A foot may land this many leg lengths from the middle of its stance, unless its clip's own stride is longer.
const REACH: f32 = 0.46;
/// The most leg lengths of a clip's own slide that a landing allows for, in a walk and in a run.
const OWN_SLIDE: [f32; 2] = [0.06, 0.03];
/// The most radians by which a foot lands turned from its animation.
const MAX_LANDING_TWIST: f32 = 0.45;

/// One foot as the animation has it.
#[derive(Clone, Copy)]
pub(super) struct AnimatedFoot {
    /// The footbase.
    pub base: Vec2,
    pub hip: Vec2,
    /// The sole's height above the animation's own floor, in metres.
    pub clearance: f32,
    /// The stance that it is in.
    pub current: Option<Footprint>,
    /// The stance that it lands in next.
    pub next: Option<Footprint>,
}

/// A landing that is aimed for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aim {
    /// Where the footbase will be.
    pub spot: Vec2,
    /// How far that is from where the animation will have it.
    pub lead: Vec2,
    /// The part of `lead` that keeps the foot off the edge of a stair.
    pub shift: Vec2,
    /// Radians about +Y from the animated foot.
    pub twist: f32,
    /// The sole's height above the ground, in metres.
    pub height: f32,
}

impl AnimatedFoot {
    /// `footfall` is `None` where no clip moves the legs, which then stand unless they are well off the floor, and `floor` is the height of the animation's floor.
    pub fn new(leg: &PosedLeg, footfall: Option<&Footfall>, floor: f32, path: &BodyPath) -> Self {
        let unanimated =
            || Footfall::standing((path.root.rotation.inverse() * leg.base.extend(0.0).xzy() / path.root.scale).xz());
        let Footfall { mut current, next } = footfall.copied().unwrap_or_else(unanimated);
        let clearance = leg.sole_height() - floor;
        if footfall.is_none() && clearance < -RAISED * path.leg {
            current = None;
        }
        // An earlier modifier or an additive layer can lift a foot that its clip leaves on the ground.
        let is_raised = |stance: &Footprint| {
            let is_as_authored = !path.footwork.is_fading && path.footwork.kind != FootworkKind::Gaits;
            is_as_authored && clearance > stance.height * path.root.scale.y + RAISED * path.leg
        };
        let current = current.filter(|stance| path.is_locking && !is_raised(stance));
        Self { base: leg.base, hip: leg.hip().xz(), clearance, current, next: next.filter(|_| path.is_locking) }
    }

    /// Returns the seconds until its next landing, or infinity.
    pub fn lands_in(&self) -> f32 {
        self.next.map_or(f32::INFINITY, |stance| stance.times[0])
    }

    /// Returns where a standing foot belongs. During a transition only its clip knows that.
    pub fn standing_base(&self, path: &BodyPath) -> Vec2 {
        match self.current {
            Some(stance) if path.footwork.is_fading => path.in_world(stance.base()),
            _ => self.base,
        }
    }

    /// Aims at one of its stances, for a foot that will land in `seconds`.
    pub fn aim(&self, stance: &Footprint, seconds: f32, path: &BodyPath) -> Aim {
        let height = stance.height * path.root.scale.y;
        let is_under_way = stance.times[0] <= 0.0;
        if is_under_way && !path.is_walking() {
            let halfway = seconds + 0.5 * (stance.times[1] - seconds).clamp(0.0, LONGEST_STANCE);
            let [landing, middle] = [seconds, halfway].map(|time| path.drift_at(time));
            let base = self.standing_base(path);
            let lead = (middle.carry(base) - landing.carry(base)).clamp_length_max(REACH * path.leg);
            return Aim {
                spot: landing.carry(base) + lead,
                lead,
                shift: Vec2::ZERO,
                twist: limit_twist(middle.turn - landing.turn),
                height,
            };
        }

        let half = 0.5 * if path.is_walking() { stance.duration() } else { stance.duration().min(LONGEST_STANCE) };
        let times = [stance.times[0], stance.times[0] + half];
        let [first, home] = [stance.bases[0], stance.home].map(|base| path.in_world(base));
        let landing = path.at(times[0]);
        let (animated, drift, turn) = if path.footwork.kind == FootworkKind::Gaits {
            let (middle, half_stride) = (path.at(times[1]), landing.velocity * half);
            (
                landing.carry(home) + half_stride,
                middle.offset - landing.offset - half_stride,
                middle.turn - landing.turn,
            )
        } else {
            let [start, middle] = times.map(|time| path.drift_at(time));
            let drift = if path.settings.warps_stride { middle.offset - start.offset } else { Vec2::ZERO };
            // Any slide that a cycle's own foot makes is split between the two ends of the stance in the same way.
            let is_steady = path.is_walking() && !path.footwork.is_fading;
            let slide = if is_steady { home - first + path.authored_velocity * half } else { Vec2::ZERO };
            (
                landing.carry(first),
                drift + slide.clamp_length_max(OWN_SLIDE[usize::from(path.is_running)] * path.leg),
                middle.turn - start.turn,
            )
        };
        let swung = turned(home, landing.turn);
        let mut spot = animated + drift + turned(swung, turn) - swung;
        if path.is_walking() {
            // A foot that lands early is no further ahead of the body than it would have been on time.
            let reach = (REACH * path.leg).max(1.1 * first.distance(home)).min(spot.distance(landing.carry(home)));
            let centre = if seconds == stance.times[0] { landing } else { path.at(seconds) }.carry(home);
            spot = centre + (spot - centre).clamp_length_max(reach);
        } else {
            spot = animated + (spot - animated).clamp_length_max(REACH * path.leg);
        }
        // A matched take that turns has turned its foot already.
        let own_turn = if path.footwork.kind == FootworkKind::Gaits { path.footwork.turn_rate * half } else { 0.0 };
        Aim { spot, lead: spot - animated, shift: Vec2::ZERO, twist: limit_twist(turn - own_turn), height }
    }
}

fn limit_twist(radians: f32) -> f32 {
    radians.clamp(-MAX_LANDING_TWIST, MAX_LANDING_TWIST)
}
