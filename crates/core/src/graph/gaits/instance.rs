//! The playback of a `gaits` motion: its playheads, and the footwork that it reports.

use super::Gaits;
use super::stepping::Stepping;
use crate::expr::{Inputs, Scope};
use crate::graph::blend_stack::Inertia;
use crate::graph::clock::{LayerClock, UpdateContext};
use crate::graph::event::TickContext;
use crate::graph::leg_warp::{FootWarp, LegWarp};
use crate::graph::machine_instance::MachineInstance;
use crate::graph::motion::{Leaf, MotionNode};
use crate::graph::playhead::Playhead;
use crate::graph::{ClipMotion, Decision, EndReason, Footfall, Footprint, Footwork, FootworkKind};
use crate::math::{Ease, prefetch, turned};
use crate::rig::{BoneMask, Pose};
use glam::Vec2;
use smallvec::SmallVec;
use std::sync::Arc;

/// The playback state of a `gaits` motion.
#[derive(Clone, Debug)]
pub(in crate::graph) struct GaitsInstance {
    pub(super) def: Arc<Gaits>,
    pub(super) stepping: Stepping,
    idle: Option<Playhead>,
    /// One for each cycle. Only those that have a share are kept up to date.
    cycles: SmallVec<[Playhead; 4]>,
}

impl GaitsInstance {
    /// Starts at the gait that suits the body's present velocity.
    pub fn enter(def: &Arc<Gaits>, cx: &mut TickContext) -> Self {
        let stepping = Stepping::new(def, cx.default_scope());
        Self::new(def, stepping, |clip| Playhead::enter(clip, cx.log.next_playback_id(), cx.default_scope()))
    }

    /// Continues `old` in a reloaded motion, at the same phase.
    pub fn migrate(def: &Arc<Gaits>, old: &mut Self, cx: &mut TickContext) -> Self {
        let stepping = old.stepping.migrate(&old.def, def, cx.default_scope());
        Self::new(def, stepping, |clip| {
            let is_same = |old: &&mut Playhead| {
                !old.ended && old.def.is_same_clip(clip) && old.def.range.reverse == clip.range.reverse
            };
            match old.idle.iter_mut().chain(&mut old.cycles).find(is_same) {
                Some(old) => Playhead::migrate(clip, old, cx),
                None => Playhead::enter(clip, cx.log.next_playback_id(), cx.default_scope()),
            }
        })
    }

    fn new(def: &Arc<Gaits>, stepping: Stepping, mut playhead: impl FnMut(&Arc<ClipMotion>) -> Playhead) -> Self {
        let idle = def.idle.as_ref().map(&mut playhead);
        let cycles = def.cycles.iter().map(|cycle| playhead(&cycle.clip)).collect();
        let mut gaits = Self { def: def.clone(), stepping, idle, cycles };
        gaits.jump_to_phase();
        gaits
    }

    fn jump_to_phase(&mut self) {
        for (playhead, cycle) in self.cycles.iter_mut().zip(&self.def.cycles) {
            playhead.jump_to(cycle.time_at(self.stepping.phase));
        }
    }

    /// Returns the index of the cycle with the largest share.
    fn leading_cycle(&self) -> usize {
        self.stepping.shares().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    }

    /// Whether it is fading out after a transition.
    pub fn has_ended(&self) -> bool {
        self.cycles[0].ended
    }

    /// Returns the velocity that its strides are warped to, in model space and units a second.
    pub fn velocity(&self) -> Vec2 {
        self.stepping.body.velocity
    }

    /// Calls `visitor` with each playhead that contributes to the pose, and its part of `weight`.
    #[inline(never)]
    pub fn visit_playheads<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        let moving = self.stepping.moving_weight();
        if let Some(idle) = &self.idle
            && moving < 1.0
        {
            visitor(idle, weight * (1.0 - moving));
        }
        if moving > 0.0 {
            for (index, share) in self.stepping.shares() {
                visitor(&self.cycles[index], weight * moving * share);
            }
        }
    }

    /// Warps a local pose in which this motion has the given weight, through its layer's bone mask.
    pub fn warp(&self, weight: f32, mask: Option<&BoneMask>, pose: &mut Pose) {
        let (def, stepping) = (&*self.def, &self.stepping);
        let (yaw, velocity) = (stepping.leg_yaw.value, stepping.body.velocity);
        let is_at_rest =
            stepping.moving_weight() == 0.0 && velocity == Vec2::ZERO && stepping.lean == Vec2::ZERO && yaw == 0.0;
        let Some(rig) = def.legs().filter(|_| !is_at_rest) else { return };
        let blended: Vec2 = stepping.shares().map(|(index, share)| def.cycles[index].stride * share).sum();
        let blended = turned(blended * stepping.moving_weight(), yaw);
        let lacking =
            (velocity / stepping.cadence() - blended).clamp_length_max(2.0 * rig.length.max(blended.length()));
        let phase = stepping.phase.fract() as f32;
        let foot = |foot: usize| {
            let ahead: f32 =
                stepping.shares().map(|(index, share)| def.cycles[index].feet[foot].ahead(phase) * share).sum();
            let timing = stepping.foot(def, foot);
            let swing = (timing.since_mid_stance.abs() - timing.duty / 2.0) / (0.5 - timing.duty / 2.0);
            FootWarp { shift: lacking * ahead, swing, stepping: stepping.stepping_weight() }
        };
        let support = Ease::Smooth.apply((stepping.foot(def, 0).duty - 0.3) / 0.2);
        LegWarp { yaw, acceleration: stepping.lean, velocity, support }.apply(&def.walker, foot, weight, mask, pose);
    }

    /// Gives `footwork` the timing of each foot, after a tick of `dt` seconds.
    pub fn set_footwork(&self, footwork: &mut Footwork, dt: f64) {
        let stepping = &self.stepping;
        let is_resting = stepping.rests_at.is_some();
        if let Some(idle) = &self.idle {
            footwork.follow_clip(idle, dt);
            if is_resting {
                footwork.is_fading |= stepping.moving_weight() > 0.0;
                return;
            }
        }
        let moving = stepping.moving_weight();
        let footfall = |index: usize| {
            let homes = stepping.shares().map(|(cycle, share)| self.def.cycles[cycle].feet[index].home * share);
            let standing = footwork.feet.get(index).and_then(|foot| foot.current).map(|stance| stance.base());
            let home: Vec2 = homes.sum();
            let home = turned(standing.unwrap_or(home).lerp(home, moving), stepping.leg_yaw.value)
                + self.def.walker.widening(index, stepping.leg_yaw.value);
            if is_resting {
                return Footfall::standing(home);
            }
            let foot = stepping.foot(&self.def, index);
            let footprint = |stride: f32| Footprint {
                times: [-0.5, 0.5].map(|end| (stride + end * foot.duty - foot.since_mid_stance) / stepping.cadence()),
                bases: [home; 2],
                home,
                height: 0.0,
            };
            let has_landed = foot.since_mid_stance >= -foot.duty / 2.0;
            Footfall {
                current: (has_landed && foot.since_mid_stance < foot.duty / 2.0).then(|| footprint(0.0)),
                next: (foot.duty > 0.0).then(|| footprint(f32::from(has_landed))),
            }
        };
        footwork.feet = (0..self.def.cycles[0].feet.len()).map(footfall).collect();
        footwork.kind = if is_resting { FootworkKind::Action } else { FootworkKind::Gaits };
        footwork.stride_time = 1.0 / stepping.cadence();
    }
}

impl MotionNode for GaitsInstance {
    fn can_switch(&self) -> bool {
        false
    }

    fn wants_switch(&self, _: &Inputs) -> bool {
        false
    }

    fn may_inertialize(&self, _: &Inputs) -> bool {
        false
    }

    fn switch(&mut self, _: &mut TickContext) -> Inertia {
        Inertia::NONE
    }

    fn log_decisions(&self, _: &Inputs, _: bool, _: &mut Vec<Decision>) {}

    #[inline(never)]
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, update: UpdateContext, clock: &mut LayerClock<'a>) {
        if dt == 0.0 {
            return;
        }
        let rate = update.rate * self.def.speed.number(scope);
        let before = self.stepping.advance(&self.def, scope, rate, dt as f32);
        // It sets its own cadence, so nothing around it may synchronize it or match its speed.
        let update = UpdateContext { sync_group: None, speed_target: None, directional_group: None, ..update };
        let moving = self.stepping.moving_weight();
        let leader = self.stepping.rests_at.is_none().then(|| self.leading_cycle());
        if let Some(idle) = &mut self.idle {
            let [weight, blend_weight] = [update.weight, update.blend_weight].map(|weight| weight * (1.0 - moving));
            idle.gather(dt, scope, UpdateContext { weight, blend_weight, rate: rate.max(0.0), ..update }, clock);
        }
        let mut shares = self.stepping.shares().peekable();
        for (index, (playhead, cycle)) in self.cycles.iter_mut().zip(&self.def.cycles).enumerate() {
            let share = shares.next_if(|(at, _)| *at == index).map_or(0.0, |(_, share)| share);
            if share == 0.0 && !playhead.has_open_windows() {
                continue;
            }
            let [from, to] = [before, self.stepping.phase].map(|phase| cycle.time_at(phase));
            let range = cycle.clip.range;
            if range.wrap(playhead.time - from + 1e-6) > 2e-6 {
                playhead.jump_to(from);
            }
            // Only the leading cycle fires events, or each footstep would come once from every cycle.
            let blend_weight = if leader == Some(index) { update.blend_weight } else { 0.0 };
            let weight = update.weight * moving * share;
            clock.add(playhead, UpdateContext { weight, blend_weight, ..update }, (to - from) / dt);
        }
    }

    #[inline(always)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        visitor(Leaf::Gaits(self), weight);
    }

    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        for playhead in self.idle.iter_mut().chain(&mut self.cycles) {
            visitor(playhead);
        }
    }

    fn leader(&self) -> Option<&Playhead> {
        match &self.idle {
            Some(idle) if self.stepping.rests_at.is_some() => Some(idle),
            _ => Some(&self.cycles[self.leading_cycle()]),
        }
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        None
    }

    fn is_finished(&self, _: &Inputs) -> bool {
        false
    }

    fn is_window_open(&self, name: &str) -> bool {
        self.idle.iter().chain(&self.cycles).any(|playhead| playhead.is_window_open(name))
    }

    fn seek(&mut self, time: f64, scope: Scope) {
        self.visit_active(&mut |playhead| playhead.seek(time, scope));
        self.resync(scope);
    }

    fn resync(&mut self, _: Scope) {
        let leader = self.leading_cycle();
        self.stepping.phase = self.def.cycles[leader].phase_at(self.cycles[leader].time);
        self.stepping.rests_at = self.stepping.rests_at.and(Some(self.stepping.phase));
        self.jump_to_phase();
    }

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        self.visit_active(&mut |playhead| playhead.end(reason, cx));
    }

    fn prefetch(&self) {
        prefetch(self);
    }
}
