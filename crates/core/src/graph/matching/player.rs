//! Plays one take at a time for a `match` motion, hides each jump, and keeps the result with the body.
//!
//! The takes' root moves otherwise than the body does. A small, bounded offset lets the pose follow the takes, and stride
//! warping makes up the rest. Vectors are in leg space unless they say otherwise.

use super::Matching;
use super::coverage::FrameMotion;
use super::database::{Choice, Entry};
use super::gestures::PACES;
use super::plan::Plan;
use super::steps::{FootSteps, LONGEST_HALF, Step};
use crate::graph::intent::{LEAST_STEP, POSTURE_HALF_LIFE};
use crate::graph::leg_warp::{FootWarp, LegWarp};
use crate::graph::{Footfall, Footprint, Footwork, FootworkKind, Inertializer};
use crate::math::{Ease, Portable, Smoothed, Transform, soft_limit, turned};
use crate::rig::{BoneMask, Pose, RootFrame, Take};
use glam::{Quat, Vec2, Vec3Swizzles};
use std::f32::consts::TAU;
use std::ops::Range;

/// The half-life in seconds with which the strides take up the velocity of the frames that play.
const CARRY_HALF_LIFE: f32 = 0.085;
/// The root lags the body by these many seconds of the difference between their velocities, and between their turns.
const OFFSET_TIMES: [f32; 2] = [0.055, 0.07];
/// The half-life in seconds with which it does.
const OFFSET_HALF_LIFE: f32 = 0.09;
/// The half-life in seconds with which a foot's place in its stride catches up after a jump.
const STRIDE_HALF_LIFE: f32 = 0.08;
/// The body stands, and takes no strides, while neither foot will lift for this many seconds.
const STANDING: f32 = 0.5;
/// Up to this many leg lengths a second, a longer stride lowers the hips in full. From twice as many it does not.
const WALKING: f32 = 1.35;
/// The seconds from one landing of a foot to its next that are typical of a walk and of a run.
const STRIDE_TIMES: [f32; 2] = [1.1, 0.75];

/// The seconds that a breath takes, in a stand that the takes lack.
const BREATH_TIME: f32 = 4.2;
/// The radians by which it tips the trunk.
const BREATH_DEPTH: f32 = 0.016;

/// A moment of one take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    /// The take's index in the database.
    pub entry: usize,
    /// Seconds into it.
    pub time: f32,
    pub is_mirrored: bool,
}

impl Place {
    /// Returns the place of a frame that a search chose.
    pub fn of(def: &Matching, choice: Choice) -> Self {
        let (entry, frame) = def.database.locate(choice.frame);
        Self { entry, time: frame as f32 / Take::RATE, is_mirrored: choice.is_mirrored }
    }

    /// Returns the nearest frame of its take.
    pub fn frame(&self) -> usize {
        (self.time * Take::RATE).round() as usize
    }

    pub fn entry<'a>(&self, def: &'a Matching) -> &'a Entry {
        &def.database.entries[self.entry]
    }

    pub fn steps(&self, def: &Matching, foot: usize) -> FootSteps {
        self.entry(def).steps.around(foot, self.time, self.is_mirrored)
    }

    /// Writes the pose that is `later` seconds on.
    fn sample(&self, def: &Matching, later: f32, pose: &mut Pose) {
        pose.copy_from(def.model().skeleton.rest_pose());
        self.entry(def).source.take.sample(self.time + later, self.is_mirrored, pose);
    }
}

/// The state of the playback.
#[derive(Clone, Debug)]
pub(super) struct Player {
    pub place: Place,
    /// The frames around it that have no cut in them.
    segment: Range<usize>,
    /// What is left of the latest jumps.
    pub blend: Option<Inertializer>,
    /// The group whose stand small steps are blended toward.
    pub group: usize,
    /// The velocity of the takes' root, in leg lengths a second of the take.
    carried: Smoothed<Vec2>,
    /// Its rate of turn, in radians a second of the take.
    carried_turn: Smoothed<f32>,
    /// The acceleration that the takes lean into by themselves, in leg lengths a second squared.
    carried_lean: Smoothed<Vec2>,
    /// The root's offset from the body.
    offset: Smoothed<Vec2>,
    /// Its yaw from the body, in radians.
    yaw_offset: Smoothed<f32>,
    /// For each foot, the seconds by which its place in the stride lags after a jump.
    stride_lag: [Smoothed<f32>; 2],
    /// The acceleration that the warp leans into, in model space and metres a second squared.
    lean: Vec2,
    /// What root motion adds to the steering's velocity, in model space and units a second.
    pub travel: Vec2,
    /// The phase of its breathing, in radians.
    breath: f32,
}

/// The options that shape the playback on one tick.
pub(super) struct Limits {
    /// How far the root may get from the body, in leg lengths.
    pub offset: f32,
    /// How far it may be turned from the body, in radians.
    pub yaw_offset: f32,
    /// The factor on the lean.
    pub lean: f32,
    /// The metres in a leg's length.
    pub metres: f32,
    /// The share of the travel that the takes' root motion makes.
    pub travel: f32,
}

impl Player {
    pub fn at(def: &Matching, place: Place, group: usize) -> Self {
        let segment = place.entry(def).source.take.path.segment_at(place.time);
        let rate = place.entry(def).source.take.path.rate_at(place.time, &segment).mirrored_if(place.is_mirrored);
        Self {
            place,
            segment,
            blend: None,
            group,
            carried: Smoothed::at(rate.position),
            carried_turn: Smoothed::at(rate.yaw),
            carried_lean: Smoothed::default(),
            offset: Smoothed::default(),
            yaw_offset: Smoothed::default(),
            stride_lag: Default::default(),
            lean: Vec2::ZERO,
            travel: Vec2::ZERO,
            breath: 0.0,
        }
    }

    /// Returns the root's offset from the body.
    pub fn offset(&self) -> RootFrame {
        RootFrame { position: self.offset.value, yaw: self.yaw_offset.value }
    }

    /// Jumps to another place, and hides the jump over `seconds`. `rate` is the play rate.
    pub fn jump(&mut self, def: &Matching, to: Place, rate: f32, seconds: f32) {
        /// The seconds over which the two motions' velocities are compared.
        const STEP: f32 = 1.0 / 60.0;
        let rest = def.model().skeleton.rest_pose();
        let (mut old, mut new) = (rest.clone(), rest.clone());
        let mut fading = self.blend.take();
        for later in [0.0, STEP] {
            self.place.sample(def, later * rate, &mut old);
            to.sample(def, later * rate, &mut new);
            fading.take_if(|fading| !fading.advance(later.into()));
            if let Some(fading) = &fading {
                fading.apply(&mut old);
            }
            match &mut self.blend {
                Some(blend) => blend.set_velocity(&old, &new, STEP.into()),
                None => self.blend = Some(Inertializer::new(&old, &new, seconds.into())),
            }
        }
        for (foot, lag) in self.stride_lag.iter_mut().enumerate() {
            let gap = |later: f32| {
                let ahead = |place: Place| {
                    Place { time: place.time + later, ..place }.steps(def, foot).ahead(place.time + later)
                };
                ahead(self.place) - ahead(to)
            };
            lag.value += gap(0.0);
            lag.rate += (gap(STEP) - gap(0.0)) * rate / STEP;
        }
        self.move_to(def, to);
    }

    /// Goes on from another place, with nothing to hide.
    pub fn move_to(&mut self, def: &Matching, place: Place) {
        (self.place, self.segment) = (place, place.entry(def).source.take.path.segment_at(place.time));
    }

    /// Plays on for `dt` seconds. Returns the seconds of the take that have passed.
    pub fn advance(&mut self, def: &Matching, plan: &Plan, limits: &Limits, turn_rate: f32, dt: f32) -> f32 {
        let (before, rate) = (self.place.time, plan.rate());
        self.place.time = (before + rate * dt).min((self.segment.end - 1) as f32 / Take::RATE).max(before);
        self.blend.take_if(|blend| !blend.advance(dt.into()));
        self.breath = (self.breath + TAU * dt / BREATH_TIME) % TAU;
        for lag in &mut self.stride_lag {
            lag.follow(0.0, STRIDE_HALF_LIFE, dt);
        }
        let path = &self.place.entry(def).source.take.path;
        let rate_at =
            |later: f32| path.rate_at(self.place.time + later, &self.segment).mirrored_if(self.place.is_mirrored);
        let [now, soon] = [0.0, 1.4 * CARRY_HALF_LIFE * rate].map(rate_at);
        self.carried.follow(soon.position, CARRY_HALF_LIFE, dt);
        self.carried_turn.follow(soon.yaw, CARRY_HALF_LIFE, dt);
        let speeding_up = (soon.position - now.position) / (1.4 * CARRY_HALF_LIFE * rate);
        self.carried_lean.follow((speeding_up - now.position.perp() * now.yaw) * plan.size(), POSTURE_HALF_LIFE, dt);
        let leaning = turned(self.carried_lean.value, def.space.facing + self.yaw_offset.value) * limits.metres;
        self.lean = (plan.body.acceleration - leaning) * limits.lean * (1.0 - limits.travel);
        let own = if plan.is_turning_in_place { Vec2::ZERO } else { def.space.to_model(self.carried_velocity(plan)) };
        self.travel = (own - plan.body.velocity) * limits.travel;

        let ahead = (self.carried_velocity(plan) - def.space.to_legs(self.body_velocity(plan))) * OFFSET_TIMES[0];
        let (direction, length) = ahead.normalize_and_length();
        let offset = direction * soft_limit(length, limits.offset.max(f32::MIN_POSITIVE));
        self.offset.follow(offset, OFFSET_HALF_LIFE, dt);
        let turn = (self.carried_turn.value * rate * plan.size() - turn_rate) * OFFSET_TIMES[1];
        self.yaw_offset.follow(soft_limit(turn, limits.yaw_offset.max(f32::MIN_POSITIVE)), OFFSET_HALF_LIFE, dt);
        self.place.time - before
    }

    /// Returns the body's velocity with the takes' share of it, in model space and units a second.
    pub fn body_velocity(&self, plan: &Plan) -> Vec2 {
        plan.body.velocity + self.travel
    }

    /// Returns the speed that its take will have a moment from now, in leg lengths a second of the take.
    pub fn coming_speed(&self, def: &Matching) -> f32 {
        self.place
            .entry(def)
            .source
            .take
            .path
            .rate_at(self.place.time + FrameMotion::MOMENT, &self.segment)
            .position
            .length()
    }

    /// Returns the velocity at which the planted feet of the unwarped pose would carry the body.
    pub fn carried_velocity(&self, plan: &Plan) -> Vec2 {
        turned(self.carried.value, self.yaw_offset.value + plan.leg_yaw.value) * plan.rate() * plan.size()
    }

    /// Writes its pose, `later` seconds of the take on, before any warp of the legs.
    pub fn sample(&self, def: &Matching, plan: &Plan, later: f32, pose: &mut Pose) {
        self.place.sample(def, later, pose);
        if let Some(blend) = &self.blend {
            blend.apply(pose);
        }
        if plan.size() < 1.0 {
            pose.blend_toward(&def.database.groups[self.group].rest.0, 1.0 - plan.size());
            def.space.breathe(def.model(), BREATH_DEPTH * self.breath.portable_sin() * (1.0 - plan.size()), pose);
        }
        if let Some(rig) = &def.model().landmarks().legs
            && self.offset() != RootFrame::default()
        {
            let mut posed = rig.read(&def.model().skeleton, pose, &Transform::IDENTITY);
            let shift = def.space.to_model(self.offset.value).extend(0.0).xzy();
            rig.move_pelvis(pose, &mut posed, Quat::from_rotation_y(self.yaw_offset.value), def.space.origin, shift);
        }
    }

    /// Warps a local pose in which this motion has the given weight, through its layer's bone mask.
    pub fn warp(&self, def: &Matching, plan: &Plan, weight: f32, mask: Option<&BoneMask>, pose: &mut Pose) {
        let lacking = self.body_velocity(plan) + def.space.to_model(self.offset.rate - self.carried_velocity(plan));
        let lacking = lacking.clamp_length_max(6.0 * def.space.leg) / plan.rate().max(0.5);
        let stepping = Ease::Smooth.apply(plan.size() / LEAST_STEP);
        let foot = |foot: usize| {
            let (steps, time) = (self.place.steps(def, foot), self.place.time);
            let swing = match (steps.last, steps.next) {
                (Some(last), Some(next)) => {
                    (time - last.span[1]).min(next.span[0] - time) / (0.5 * (next.span[0] - last.span[1]))
                }
                _ => 0.0,
            };
            FootWarp {
                shift: lacking * (steps.ahead(time) + self.stride_lag[foot].value) * stepping,
                swing,
                stepping: stepping * ((1.0 - plan.size()) / (1.0 - LEAST_STEP)).min(1.0),
            }
        };
        let support = Ease::Smooth.apply(2.0 - self.carried.value.length() / WALKING);
        let warp = LegWarp { yaw: plan.leg_yaw.value, acceleration: self.lean, velocity: plan.body.velocity, support };
        warp.apply(&def.walker, foot, weight, mask, pose);
    }

    /// Returns the rate of turn that the pose's planted feet make, in radians a second.
    pub fn turn_rate(&self, plan: &Plan) -> f32 {
        self.carried_turn.value * plan.rate() * plan.size() - self.yaw_offset.rate
    }

    /// Gives `footwork` the timing of each foot.
    pub fn set_footwork(&self, def: &Matching, plan: &Plan, footwork: &mut Footwork) {
        let (time, rate, size) = (self.place.time, plan.rate(), plan.size());
        let steps = [0, 1].map(|foot| self.place.steps(def, foot));
        let stands = size == 0.0 || self.place.entry(def).steps.stay_down(time, STANDING * rate);
        let footfall = |foot: usize| {
            let in_model = |home: Vec2| {
                let home = def.database.groups[self.group].rest.1[foot].lerp(home, size);
                let turned = turned(home, self.yaw_offset.value + plan.leg_yaw.value) + self.offset.value;
                def.space.origin.xz() + def.space.to_model(turned) + def.walker.widening(foot, plan.leg_yaw.value)
            };
            let footprint = |span: [f32; 2], home: Vec2| {
                let home = in_model(home);
                Footprint { times: span.map(|at| (at - time) / rate), bases: [home; 2], home, height: 0.0 }
            };
            let FootSteps { current, next, .. } = steps[foot];
            if stands {
                let nearer = |step: Step| step.homes[usize::from(step.span[1] - time < time - step.span[0])];
                return Footfall::standing(in_model(current.map_or(Vec2::ZERO, nearer)));
            }
            let current = current.map(|step| {
                let [down, up] = step.span;
                let is_early = time - down < up - time;
                let span = if is_early {
                    [down, up.min(time.max(down + LONGEST_HALF) + LONGEST_HALF)]
                } else {
                    [down.max(time.min(up - LONGEST_HALF) - LONGEST_HALF), up]
                };
                footprint(span, step.homes[usize::from(!is_early)])
            });
            let next = next.map(|step| footprint([step.span[0], step.span[0] + 2.0 * step.half()], step.homes[0]));
            Footfall { current, next }
        };
        footwork.feet = [0, 1].map(footfall).into();
        footwork.kind = if stands { FootworkKind::Action } else { FootworkKind::Gaits };
        footwork.is_fading |= stands && (self.blend.is_some() || (0.0 < size && size < 1.0));
        footwork.has_flight = !stands && self.carried.value.length() > PACES[1];
        footwork.stride_time = STRIDE_TIMES[usize::from(footwork.has_flight)] / rate;
    }
}
