//! The foot lock: how one foot moves while it is planted, while it follows its animation, and while it takes a step of
//! its own. `schedule` says when it does which. Its position and its velocity never jump from one phase to the next.

use super::aim::{Aim, AnimatedFoot};
use super::path::BodyPath;
use crate::graph::FootworkKind;
use crate::math::{Ease, Smoothed, smooth_max, turned};
use glam::Vec2;

/// A planted foot turns against its animation by at most this many radians, and then pivots on its ball.
const MAX_TWIST: f32 = 0.55;
/// A swinging foot's turn speeds up by at most this many radians a second squared.
const QUICKEST_TWIST: f32 = 200.0;
/// A foot with no landing in sight rejoins its animation over about this many seconds.
const REJOIN_TIME: f32 = 0.25;
/// A runner's foot does so over about this many.
const RUNNING_REJOIN_TIME: f32 = 0.17;
/// A landing that is more than this many seconds away is not in sight.
pub(super) const IN_SIGHT: f32 = 1.0;
/// Whatever fades out for a landing does so within this many seconds of it.
const NEAR: f32 = 0.12;
/// It fades at most this many times as fast as time passes, when the landing is brought forward.
const FASTEST_NEARING: f32 = 1.7;
/// The half-life in seconds with which a lifted foot's height rejoins its animation.
const HEIGHT_HALF_LIFE: f32 = 0.04;
/// The half-life in seconds with which raised toes come down.
const FLATTEN_HALF_LIFE: f32 = 0.03;
/// The half-life in seconds with which it goes over between an action's steps and strides, or a walk and a run.
const STRIDING_HALF_LIFE: f32 = 0.06;
/// A foot in a walk or a run clears the ground by this many leg lengths, so that it never drags.
const CLEARANCE: [f32; 2] = [0.022, 0.05];
/// It gets that high within this many seconds of lifting.
const LIFT_TIME: f32 = 0.07;
/// A step of the foot's own rises for this many seconds, and comes down for as many.
const ARC_TIME: f32 = 0.1;
/// A foot that the animation sinks into the floor is raised out of it from this many leg lengths. From twice as deep it
/// is left there, as in swimming.
const SHALLOW: f32 = 0.04;
/// A foot meets the ground at up to this many leg lengths a second.
const STRIKE: f32 = 0.6;

/// What a foot is doing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    /// It is locked in place.
    Planted,
    /// It goes with the animation, at an offset that closes on its landing's lead.
    Following {
        /// How fast that offset changes, in metres a second.
        drift: Vec2,
        /// The metres by which it is higher than the animation has it.
        raise: Smoothed<f32>,
    },
    /// It is on its own way down to a spot.
    Stepping(Step),
}

/// A foot's own way to the ground.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// Seconds until it lands.
    pub remaining: f32,
    /// Seconds until it is at its peak, which it holds until it must come down. They are negative from then on.
    pub rising: f32,
    /// The metres above the ground of that peak. It is `None` for a foot that only settles, and may still do so once it
    /// is planted.
    pub peak: Option<f32>,
}

/// The state of one foot. Vectors are as in `path`.
#[derive(Clone, Debug)]
pub(super) struct FootLock {
    pub phase: Phase,
    /// Seconds since it was last planted or lifted.
    pub age: f32,
    /// Whether it has gone on to the stance after its animation's, and so ignores the animation's lift.
    pub is_ahead: bool,
    /// The footbase, and its velocity in metres a second.
    pub position: Smoothed<Vec2>,
    /// The sole's height above the ground, in metres.
    pub height: Smoothed<f32>,
    /// Radians about +Y from the animated foot.
    pub twist: Smoothed<f32>,
    /// Whether it is about to bear the body alone, which takes a flat foot.
    pub must_bear: bool,
    /// How far raised toes have been brought down for that, from 0 to 1.
    pub flatness: Smoothed<f32>,
    /// How far it takes the strides of `gaits` or `match`, and not an action's steps, from 0 to 1.
    pub striding: Smoothed<f32>,
    /// The leg lengths by which it clears the ground in a swing.
    clearance: Smoothed<f32>,
    /// The landing that it is aimed at. It has no meaning unless [`Self::lands_in`] is finite.
    pub aim: Aim,
    /// Seconds until that landing.
    pub lands_in: f32,
    /// The same, but it changes only gradually when a landing is moved, so that what fades out for one can't snap.
    pub nearing: f32,
    /// The animated footbase on the last tick.
    pub animated: Smoothed<Vec2>,
    animated_height: Smoothed<f32>,
    /// Whether the animation had the foot down on the last tick.
    pub was_down: bool,
}

impl FootLock {
    /// Starts where the animation has the foot.
    pub fn at(foot: &AnimatedFoot, path: &BodyPath) -> Self {
        let following = Phase::Following { drift: Vec2::ZERO, raise: Smoothed::default() };
        let resting_height = foot.current.map(|stance| stance.height * path.root.scale.y);
        Self {
            phase: if foot.current.is_some() { Phase::Planted } else { following },
            age: IN_SIGHT,
            is_ahead: false,
            position: Smoothed::at(foot.base),
            height: Smoothed::at(resting_height.unwrap_or(foot.clearance)),
            twist: Smoothed::default(),
            must_bear: false,
            flatness: Smoothed::default(),
            clearance: Smoothed::at(CLEARANCE[usize::from(path.is_running)]),
            striding: Smoothed::at(f32::from(path.footwork.kind == FootworkKind::Gaits)),
            aim: Aim { spot: foot.base, height: resting_height.unwrap_or(0.0), ..Aim::default() },
            lands_in: f32::INFINITY,
            nearing: 0.0,
            animated: Smoothed::at(foot.base),
            animated_height: Smoothed::at(foot.clearance),
            was_down: foot.current.is_some(),
        }
    }

    /// Moves every position that it remembers by `shift`, and then turns it about the character by `turn` radians.
    pub fn rebase(&mut self, shift: Vec2, turn: f32) {
        for point in [&mut self.position.value, &mut self.animated.value, &mut self.aim.spot] {
            *point = turned(*point + shift, turn);
        }
    }

    pub fn is_planted(&self) -> bool {
        matches!(self.phase, Phase::Planted)
    }

    /// Lets the foot go with its animation, from its present position and velocity.
    pub fn follow(&mut self, foot: &AnimatedFoot, dt: f32) {
        // Of the animation's last two velocities the smaller counts, since the other may be a cut.
        let latest = (foot.base - self.animated.value) / dt;
        let velocity =
            if latest.length_squared() < self.animated.rate.length_squared() { latest } else { self.animated.rate };
        let raise = Smoothed {
            value: self.height.value - self.animated_height.value,
            rate: self.height.rate
                - self.animated_height.rate.min((foot.clearance - self.animated_height.value) / dt).max(0.0),
        };
        // A swing's least clearance grows with its age, and would jerk up a foot that has all but landed.
        if matches!(self.phase, Phase::Stepping(_)) {
            self.age = 0.0;
        }
        self.leave_for(Phase::Following { drift: self.position.rate - velocity, raise });
    }

    /// Starts a step of `seconds` that is `peak` metres high.
    pub fn step(&mut self, seconds: f32, peak: f32) {
        let rising = if peak > self.height.value { ARC_TIME.min(0.5 * seconds) } else { -1.0 };
        let peak = peak.max(self.height.value.min(2.0 * peak));
        self.leave_for(Phase::Stepping(Step { remaining: seconds, rising, peak: Some(peak) }));
    }

    /// Brings the foot to rest over `seconds`, and lets it sink to the ground in its own time.
    pub fn settle(&mut self, seconds: f32) {
        self.leave_for(Phase::Stepping(Step { remaining: seconds, rising: -1.0, peak: None }));
    }

    fn leave_for(&mut self, phase: Phase) {
        if self.is_planted() {
            (self.age, self.nearing) = (0.0, NEAR);
        }
        self.phase = phase;
    }

    /// Returns the foot's offset from its animation as the last tick left it, with the rate `drift`.
    pub fn offset(&self, drift: Vec2) -> Smoothed<Vec2> {
        Smoothed { value: self.position.value - self.animated.value, rate: drift }
    }

    /// Returns the offset from its animation, and the rate of that, with which a following foot should land.
    pub fn landing_offset(&self, path: &BodyPath) -> Smoothed<Vec2> {
        Smoothed { value: self.aim.lead, rate: if path.settings.warps_stride { -path.drift } else { Vec2::ZERO } }
    }

    /// Moves the foot through one tick of its phase.
    pub fn advance(&mut self, foot: &AnimatedFoot, path: &BodyPath) {
        let dt = path.dt;
        self.age += dt;
        self.flatness.follow(f32::from(self.must_bear), FLATTEN_HALF_LIFE, dt);
        self.clearance.follow(CLEARANCE[usize::from(path.is_running)], STRIDING_HALF_LIFE, dt);
        self.striding.follow(f32::from(path.footwork.kind == FootworkKind::Gaits), STRIDING_HALF_LIFE, dt);
        match self.phase {
            Phase::Planted => self.stay(path),
            Phase::Following { drift, raise } => self.swing(foot, self.offset(drift), raise, path),
            Phase::Stepping(step) => self.land(step, path.leg, dt),
        }
        let nearing = self.nearing.min(NEAR);
        self.nearing = self.lands_in.clamp(nearing - FASTEST_NEARING * dt, nearing + dt).max(0.0);
        self.animated = Smoothed { value: foot.base, rate: (foot.base - self.animated.value) / dt };
        self.animated_height =
            Smoothed { value: foot.clearance, rate: (foot.clearance - self.animated_height.value) / dt };
        self.was_down = foot.current.is_some();
    }

    /// Holds the foot's heading against any turn of the body that its clip does not make.
    fn stay(&mut self, path: &BodyPath) {
        self.height.follow(self.aim.height, HEIGHT_HALF_LIFE, path.dt);
        let turn = -path.turn_drift * path.dt;
        let is_tightening = turn * self.twist.value > 0.0;
        let grip = if is_tightening { 1.0 - (self.twist.value / MAX_TWIST).powi(2).min(1.0) } else { 1.0 };
        let twist = (self.twist.value + turn * grip).clamp(-MAX_TWIST, MAX_TWIST);
        self.twist = Smoothed { value: twist, rate: (twist - self.twist.value) / path.dt };
    }

    fn swing(&mut self, foot: &AnimatedFoot, mut offset: Smoothed<Vec2>, mut raise: Smoothed<f32>, path: &BodyPath) {
        let dt = path.dt;
        if path.is_running && (RUNNING_REJOIN_TIME..IN_SIGHT).contains(&self.lands_in) {
            // A runner's leg is folded for most of its swing, and an offset that lingered would unfold it.
            offset.approach(Smoothed::at(self.aim.lead), RUNNING_REJOIN_TIME, dt);
            self.turn_to_aim(self.lands_in + dt, dt);
        } else if self.lands_in < IN_SIGHT {
            // A landing that has moved too late to be made is only leant toward.
            let (goal, seconds) = (self.landing_offset(path), self.lands_in + dt);
            let within_effort = (path.hurried_acceleration() / offset.effort(goal, seconds)).min(1.0);
            let coasting = offset.value + offset.rate * seconds;
            let goal = Smoothed {
                value: coasting.lerp(goal.value, within_effort),
                rate: offset.rate.lerp(goal.rate, within_effort),
            };
            offset.approach(goal, seconds, dt);
            self.turn_to_aim(self.lands_in + dt, dt);
        } else {
            offset.approach(Smoothed::default(), REJOIN_TIME, dt);
            self.twist.approach(Smoothed::default(), REJOIN_TIME, dt);
        }
        let position = foot.base + offset.value;
        self.position = Smoothed { value: position, rate: (position - self.position.value) / dt };

        raise.follow(0.0, HEIGHT_HALF_LIFE, dt);
        if raise.value < -foot.clearance.max(0.0) {
            raise = Smoothed::at(-foot.clearance.max(0.0));
        }
        let animated = foot.clearance + raise.value;
        let height = if path.is_walking() && path.is_locking {
            let least = self.clearance.value * path.leg * Ease::Out.apply(self.age / LIFT_TIME);
            self.aim.height + smooth_max(animated - self.aim.height, least, least)
        } else {
            animated + (-animated).min(2.0 * SHALLOW * path.leg + animated).max(0.0)
        };
        self.height = Smoothed { value: height, rate: (height - self.height.value) / dt };
        self.phase = Phase::Following { drift: offset.rate, raise };
    }

    /// Turns toward the twist of a landing in `seconds`. An aim that has changed too late to be met is only leant toward.
    fn turn_to_aim(&mut self, seconds: f32, dt: f32) {
        let coasting = self.twist.value + 0.5 * self.twist.rate * seconds;
        let most = QUICKEST_TWIST * seconds * seconds / 6.0;
        self.twist.approach(Smoothed::at(coasting + (self.aim.twist - coasting).clamp(-most, most)), seconds, dt);
    }

    fn land(&mut self, step: Step, leg: f32, dt: f32) {
        self.position.approach(Smoothed::at(self.aim.spot), step.remaining, dt);
        self.turn_to_aim(step.remaining, dt);
        let floor = self.height.value.min(self.aim.height);
        match step.peak {
            None => self.height.follow(self.aim.height, HEIGHT_HALF_LIFE, dt),
            Some(peak) if step.rising > 0.5 * dt && step.remaining > 2.0 * step.rising => {
                self.height.approach(Smoothed::at(peak), step.rising, dt)
            }
            Some(peak) if step.remaining > ARC_TIME + dt && peak > self.aim.height => {
                self.height.approach(Smoothed::at(peak), (step.remaining - ARC_TIME).max(ARC_TIME), dt);
            }
            Some(_) => {
                // The foot comes down steeply, so that it has stopped by the time it is near the ground.
                let strike = -(2.0 * (self.height.value - self.aim.height) / step.remaining).clamp(0.0, STRIKE * leg);
                self.height.approach(Smoothed { value: self.aim.height, rate: strike }, step.remaining, dt);
                if step.remaining <= dt {
                    self.height.rate = 0.0;
                }
            }
        }
        if self.height.value < floor {
            self.height = Smoothed::at(floor);
        }
        self.lands_in = step.remaining - dt;
        self.phase = Phase::Stepping(Step { remaining: self.lands_in, rising: step.rising - dt, ..step });
        if self.lands_in <= 0.0 {
            (self.phase, self.age) = (Phase::Planted, 0.0);
        }
    }
}
