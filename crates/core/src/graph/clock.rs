//! Moves the playheads of one layer: each on its own clock, or in step with a group.
//!
//! Clips in step cover the same positions among their [segments](super::segments).
//! A group keeps no state of its own: each tick, followers go to where the leader goes.

use super::Context;
use super::axis::SLACK;
use super::playhead::{Playhead, Step};
use super::segments::Sort;
use crate::math::floor;
use crate::rig::RootDelta;
use glam::{DVec2, Vec2};
use smallvec::SmallVec;

/// Below this share of a blend space or of the final pose, a clip can't be seen and so is not heard.
pub(super) const AUDIBLE_SHARE: f32 = 0.1;
/// Matching a speed never plays faster than this.
const MAX_PACE: f64 = 4.0;
/// Bounds the work of a tick at absurd speeds.
const MAX_SEGMENTS_A_TICK: usize = 4096;

/// What a playhead inherits from the motions above it. Groups are numbered within one tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lineage {
    /// Its share of the layer's pose.
    pub weight: f32,
    /// The same, without the fades.
    pub share: f32,
    /// It belongs to the state being entered or held, not to one being left.
    pub active: bool,
    pub sync_group: Option<u32>,
    /// The group whose speed over the ground is fitted, and that speed.
    pub pace: Option<(u32, f64)>,
    /// The directional blend space, whose travel keeps its length.
    pub compass: Option<u32>,
}

impl Lineage {
    pub const ROOT: Self = Self { weight: 1.0, share: 1.0, active: true, sync_group: None, pace: None, compass: None };
}

pub(super) struct Runner<'a> {
    pub playhead: &'a mut Playhead,
    pub lineage: Lineage,
    pub speed: f64,
    distance: f64,
    audible: bool,
}

#[derive(Default)]
pub(super) struct Clock<'a> {
    pub runners: SmallVec<[Runner<'a>; 6]>,
    groups: u32,
}

impl<'a> Clock<'a> {
    pub fn new_group(&mut self) -> u32 {
        self.groups += 1;
        self.groups
    }

    #[inline(always)]
    pub fn add(&mut self, playhead: &'a mut Playhead, lineage: Lineage, speed: f64) {
        self.runners.push(Runner { playhead, lineage, speed, distance: 0.0, audible: false });
    }

    /// Advances every playhead, and returns their travel, blended as their poses are.
    pub fn run(&mut self, dt: f64, layer_weight: f32, heard: bool, cx: &mut Context) -> RootDelta {
        self.plan(dt);
        if self.groups > 0 {
            self.plan_groups(dt);
        }
        for runner in &mut self.runners {
            let (weight, audible) = (runner.lineage.weight * layer_weight, runner.audible && heard);
            runner.playhead.advance(Step { distance: runner.distance, dt, weight, audible }, cx);
        }
        self.travel()
    }

    /// Puts the clips of each group at their leader's place, by marker name. For motions that have just been entered.
    pub fn align(mut self) {
        for team in self.teams() {
            let leader = self.runners[self.leader(&team)].playhead.clone();
            for &member in
                team.iter().filter(|&&member| self.runners[member].playhead.id != leader.id).collect::<Vec<_>>()
            {
                self.runners[member].playhead.align_with(&leader);
            }
        }
    }

    #[inline(always)]
    fn plan(&mut self, dt: f64) {
        for runner in &mut self.runners {
            runner.distance = runner.speed * dt;
            runner.audible = runner.lineage.active && runner.lineage.share >= AUDIBLE_SHARE;
        }
    }

    #[inline(never)]
    fn plan_groups(&mut self, dt: f64) {
        let teams = self.teams();
        teams.iter().for_each(|team| self.plan_team(team, dt));
        if self.fit_pace(dt) {
            self.plan(dt);
            teams.iter().for_each(|team| self.plan_team(team, dt));
        }
    }

    /// The runners that keep step, by index. Beside marked clips, unmarked loops keep their own clocks.
    fn teams(&self) -> SmallVec<[Team; 2]> {
        let key = |runner: &Runner| Some((runner.lineage.sync_group?, runner.playhead.def.sort()));
        let mut teams = SmallVec::new();
        if self.runners.iter().all(|runner| runner.lineage.sync_group.is_none()) {
            return teams;
        }
        let keys: &SmallVec<[_; 8]> = &self.runners.iter().map(key).collect();
        for (index, key) in keys.iter().enumerate() {
            let Some((group, sort)) = *key else { continue };
            let members = |sort| (0..keys.len()).filter(move |&other| keys[other] == Some((group, sort)));
            let on_its_own = sort == Sort::Still || (sort == Sort::Unmarked && members(Sort::Marked).next().is_some());
            if !on_its_own && members(sort).next() == Some(index) && members(sort).nth(1).is_some() {
                teams.push(members(sort).collect());
            }
        }
        teams
    }

    /// The heaviest of the state being held, and the first of equals.
    fn leader(&self, team: &[usize]) -> usize {
        let rank = |member: usize| (self.runners[member].lineage.active, self.runners[member].lineage.share);
        team.iter().copied().fold(team[0], |best, member| if rank(member) > rank(best) { member } else { best })
    }

    fn plan_team(&mut self, team: &[usize], dt: f64) {
        let leader = self.leader(team);
        let position = |member: usize| self.runners[member].playhead.position();
        let start = position(leader);
        let offset = |&member: &usize| if member == leader { 0.0 } else { (position(member) - start).round() };
        let offsets: SmallVec<[f64; 8]> = team.iter().map(offset).collect();
        let end = self.team_position(team, &offsets, leader, start, dt);
        let active = team.iter().map(|&member| self.runners[member].lineage).filter(|lineage| lineage.active);
        let audible = active.map(|lineage| lineage.share).sum::<f32>() >= AUDIBLE_SHARE;
        for (&member, offset) in team.iter().zip(offsets) {
            let runner = &mut self.runners[member];
            let distance = runner.playhead.def.time_at(end + offset) - runner.playhead.time;
            // Rounding must not turn a standstill into a step back.
            runner.distance = if end == start { 0.0 } else { distance };
            runner.audible = audible && member == leader;
        }
    }

    /// Where the leader is `dt` after `start`. Each segment lasts the weighted mean of its lengths in the team.
    fn team_position(&self, team: &[usize], offsets: &[f64], leader: usize, start: f64, dt: f64) -> f64 {
        let total: f64 = team.iter().map(|&member| f64::from(self.runners[member].lineage.weight)).sum();
        let weight = |member: usize| match total > 0.0 {
            true => f64::from(self.runners[member].lineage.weight) / total,
            false => f64::from(member == leader),
        };
        let direction = self.runners[leader].speed.signum();
        let (mut position, mut remaining) = (start, dt);
        for _ in 0..MAX_SEGMENTS_A_TICK {
            let segment = floor(position + direction * SLACK);
            let seconds_in = |(&member, offset): (&usize, &f64)| {
                let Runner { playhead, speed, .. } = &self.runners[member];
                let [start, end] = playhead.def.segment_span(segment + offset);
                if weight(member) > 0.0 { weight(member) * (end - start) / speed.abs() } else { 0.0 }
            };
            let seconds: f64 = team.iter().zip(offsets).map(seconds_in).sum();
            let boundary = segment + direction.max(0.0);
            let to_boundary = (boundary - position).abs() * seconds;
            if remaining <= to_boundary {
                return position + direction * remaining / seconds;
            }
            (position, remaining) = (boundary, remaining - to_boundary);
        }
        position
    }

    /// Scales speeds so that planted feet pass under the character as fast as it moves. False if none asked for it.
    fn fit_pace(&mut self, dt: f64) -> bool {
        if self.runners.iter().all(|runner| runner.lineage.pace.is_none()) {
            return false;
        }
        let factor_of = |(group, wanted): (u32, f64)| {
            let members = self.runners.iter().filter(|runner| runner.lineage.pace.is_some_and(|pace| pace.0 == group));
            let covered = |runner: &Runner| runner.playhead.def.ground_velocity.as_dvec2() * runner.distance;
            let shares: f32 = members.clone().map(|runner| runner.lineage.share).sum();
            let covered: DVec2 = members.map(|runner| covered(runner) * f64::from(runner.lineage.share)).sum();
            let natural = covered.length() / f64::from(shares);
            if natural > 1e-9 { (wanted.abs() * dt / natural).min(MAX_PACE) } else { 1.0 }
        };
        let factors: SmallVec<[Option<f64>; 8]> =
            self.runners.iter().map(|runner| runner.lineage.pace.map(factor_of)).collect();
        for (runner, factor) in self.runners.iter_mut().zip(&factors) {
            runner.speed *= factor.filter(|_| runner.playhead.def.ground_velocity != Vec2::ZERO).unwrap_or(1.0);
        }
        true
    }

    fn travel(&self) -> RootDelta {
        let stride = |Runner { playhead, lineage, .. }: &Runner| {
            playhead.def.stride(playhead.previous, playhead.time).scaled(f64::from(lineage.weight))
        };
        let mut total = RootDelta::NONE;
        for runner in self.runners.iter().filter(|runner| runner.playhead.def.prepared.travel.is_some()) {
            let mut stride_here = stride(runner);
            if runner.lineage.compass.is_some() {
                let members = || self.runners.iter().filter(|other| other.lineage.compass == runner.lineage.compass);
                let lengths: f64 = members().map(|other| stride(other).offset.length()).sum();
                let blended = members().map(|other| stride(other).offset).sum::<DVec2>().length();
                // Beyond a right angle between clips, keeping the length would flip the direction abruptly.
                stride_here.offset *=
                    if blended > 0.0 { (lengths / blended).min(std::f64::consts::SQRT_2) } else { 1.0 };
            }
            total = total.plus(stride_here);
        }
        total
    }
}

type Team = SmallVec<[usize; 8]>;
