//! Blend spaces: motions at points, weighted by where one or two values lie among those points.
//!
//! The weights are continuous, sum to 1, and are 1 on a point itself. Two dimensions use Johansen's gradient bands,
//! which need no triangles and so have no edges to pop at.

use super::blend_stack::{Fade, Inertia};
use super::clock::{LayerClock, UpdateContext};
use super::event::TickContext;
use super::machine_instance::MachineInstance;
use super::motion::{Leaf, MotionInstance, MotionNode};
use super::playhead::Playhead;
use super::{ClipMotion, Decision, EndReason, Motion, SpeedMatch};
use crate::expr::{Formula, Inputs, Scope};
use crate::math::{DampedSpring, Portable, prefetch};
use glam::DVec2;
use std::sync::Arc;

/// The definition of a blend space.
#[derive(Debug)]
pub struct BlendSpace {
    /// How the points are interpolated.
    pub kind: BlendSpaceKind,
    /// The two coordinates of the blend position. A line ignores the second.
    pub axes: [Formula; 2],
    /// Where each motion lies. There is at least one and no two coincide. On a line they are sorted, with `y` at 0.
    pub points: Vec<DVec2>,
    /// The motion at each point.
    pub motions: Vec<Motion>,
    /// Whether the motions share a sync group.
    pub sync: bool,
    /// The half-life, in seconds, with which the blend position follows `axes`.
    pub damping: f64,
    /// The ground speed that the blend's playback rate is scaled to match.
    pub speed_match: Option<SpeedMatch>,
    /// A factor on the playback rate of every clip in it.
    pub speed: Formula,
}

impl BlendSpace {
    /// Whether a formula in it reads `finished`, `state_time` or `phase`.
    pub(super) fn reads_status(&self) -> bool {
        self.axes.iter().chain([&self.speed]).any(Formula::reads_status)
            || self.speed_match.as_ref().is_some_and(SpeedMatch::reads_status)
            || self.motions.iter().any(Motion::reads_status)
    }
}

/// How a blend space interpolates between its points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendSpaceKind {
    /// One dimension, blending the two nearest points.
    Line,
    /// Two independent dimensions.
    Freeform,
    /// Two dimensions whose points are velocities, so direction and speed are interpolated separately.
    Directional,
}

impl BlendSpaceKind {
    /// Writes the weight of each point for the blend position `at`.
    pub fn weigh(self, points: &[DVec2], at: DVec2, weights: &mut [f32]) {
        weights.fill(0.0);
        if self == Self::Line {
            return weigh_line(points, at.x, weights);
        }
        for (index, weight) in weights.iter_mut().enumerate() {
            let others = points.iter().enumerate().filter(|(other, _)| *other != index);
            let band = |(_, other): (usize, &DVec2)| 1.0 - self.band_progress(points[index], *other, at);
            *weight = others.map(band).fold(1.0, f64::min).max(0.0) as f32;
        }
        let total: f32 = weights.iter().sum();
        if total > 0.0 {
            for weight in weights {
                *weight /= total;
            }
        } else {
            let distance = |index: &usize| points[*index].distance(at);
            let nearest = (0..points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            weights[nearest.unwrap_or(0)] = 1.0;
        }
    }

    /// Returns how far `at` lies across the gradient band between two points: 0 at `from` and 1 at `to`.
    fn band_progress(self, from: DVec2, to: DVec2, at: DVec2) -> f64 {
        let (span, offset) = if self == Self::Freeform { (to - from, at - from) } else { polar_offsets(from, to, at) };
        offset.dot(span) / span.length_squared()
    }
}

/// Returns the offsets of `to` and `at` from `from` in polar space: a relative difference in length, and an angle.
fn polar_offsets(from: DVec2, to: DVec2, at: DVec2) -> (DVec2, DVec2) {
    /// How much a radian counts against a relative difference in length.
    const ANGLE_WEIGHT: f64 = 2.0;
    let mean_length = (from.length() + to.length()) / 2.0;
    let polar =
        |point: DVec2, angle: f64| DVec2::new((point.length() - from.length()) / mean_length, angle * ANGLE_WEIGHT);
    let angle = |point: DVec2| from.perp_dot(point).portable_atan2(from.dot(point));
    // The centre has no direction, so only length counts against it.
    let to_angle = if from == DVec2::ZERO || to == DVec2::ZERO { 0.0 } else { angle(to) };
    // Angles are measured from `from`, so the seam lies opposite it, where it has no weight.
    let is_opposite = to_angle.abs() > std::f64::consts::PI - 1e-6;
    let at_angle = if is_opposite { angle(at).abs() * to_angle.signum() } else { angle(at) };
    (polar(to, to_angle), polar(at, at_angle))
}

fn weigh_line(points: &[DVec2], at: f64, weights: &mut [f32]) {
    let next = points.partition_point(|point| point.x <= at);
    if next == 0 || next == points.len() {
        weights[next.saturating_sub(1)] = 1.0;
        return;
    }
    let fraction = ((at - points[next - 1].x) / (points[next].x - points[next - 1].x)) as f32;
    weights[next - 1] = 1.0 - fraction;
    weights[next] = fraction;
}

/// The playback state of a blend space. Every child keeps playing, even at a weight of 0.
#[derive(Clone, Debug)]
pub(super) struct BlendInstance {
    def: Arc<BlendSpace>,
    /// The damped blend position.
    position: [DampedSpring; 2],
    weights: Box<[f32]>,
    children: Box<[MotionInstance]>,
    /// Whether any child can switch, cached so that a blend of clips is skipped at once.
    can_switch: bool,
}

impl BlendInstance {
    fn new(def: &Arc<BlendSpace>, position: [DampedSpring; 2], children: Box<[MotionInstance]>) -> Self {
        let weights = vec![0.0; children.len()].into();
        let can_switch = children.iter().any(MotionInstance::can_switch);
        let mut blend = Self { def: def.clone(), position, weights, children, can_switch };
        blend.update_weights();
        blend
    }

    /// Starts every child, with the blend position already at its goal.
    pub fn enter(def: &Arc<BlendSpace>, cx: &mut TickContext) -> Self {
        let scope = cx.default_scope();
        let position = def.axes.each_ref().map(|axis| DampedSpring::at(axis.number(scope)));
        let children = def.motions.iter().map(|motion| MotionInstance::enter(motion, cx)).collect();
        let mut blend = Self::new(def, position, children);
        if def.speed.number(scope) < 0.0 {
            blend.visit_active(&mut |playhead| playhead.start_from_other_end());
        }
        blend.resync(scope);
        blend
    }

    /// Continues `old` in a reloaded blend space. Each motion takes over the first unclaimed child that corresponds to
    /// it, wherever its point has moved.
    pub fn migrate(def: &Arc<BlendSpace>, old: &mut Self, cx: &mut TickContext) -> Self {
        let same_markers =
            |a: &ClipMotion, b: &ClipMotion| a.range == b.range && a.timeline.markers == b.timeline.markers;
        let mut unclaimed: Vec<&mut MotionInstance> = old.children.iter_mut().collect();
        let mut still_synced = def.sync == old.def.sync;
        let mut children = Vec::new();
        for motion in &def.motions {
            let Some(index) = unclaimed.iter().position(|child| child.corresponds_to(motion)) else {
                still_synced = false;
                children.push(MotionInstance::enter(motion, cx));
                continue;
            };
            let old_child = unclaimed.remove(index);
            let child = MotionInstance::migrate(motion, old_child, cx);
            if let (Some(before), Some(after)) = (old_child.leader(), child.leader()) {
                still_synced &= same_markers(&before.def, &after.def);
            }
            children.push(child);
        }
        let mut blend = Self::new(def, old.position, children.into());
        if !still_synced {
            blend.resync(cx.default_scope());
        }
        blend
    }

    /// Calls `visitor` with each crossfade that is under way in its motions.
    pub fn visit_fades(&mut self, visitor: &mut dyn FnMut(&mut Fade)) {
        for child in &mut self.children {
            child.visit_fades(visitor);
        }
    }

    fn update_weights(&mut self) {
        let at = DVec2::new(self.position[0].value, self.position[1].value);
        self.def.kind.weigh(&self.def.points, at, &mut self.weights);
    }

    /// Returns the child with the highest weight, and the first of equals.
    fn heaviest_child(&self) -> &MotionInstance {
        let heavier = |best: usize, index: usize| if self.weights[index] > self.weights[best] { index } else { best };
        &self.children[(0..self.weights.len()).fold(0, heavier)]
    }
}

impl MotionNode for BlendInstance {
    #[inline]
    fn can_switch(&self) -> bool {
        self.can_switch
    }

    fn wants_switch(&self, inputs: &Inputs) -> bool {
        self.children.iter().any(|child| child.wants_switch(inputs))
    }

    fn may_inertialize(&self, inputs: &Inputs) -> bool {
        self.children.iter().any(|child| child.may_inertialize(inputs))
    }

    fn switch(&mut self, cx: &mut TickContext) -> Inertia {
        let mut inertia = Inertia::NONE;
        for child in &mut self.children {
            inertia.include(child.switch(cx));
        }
        inertia
    }

    fn log_decisions(&self, inputs: &Inputs, outer_left: bool, decisions: &mut Vec<Decision>) {
        for child in &self.children {
            child.log_decisions(inputs, outer_left, decisions);
        }
    }

    #[inline(never)]
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, mut update: UpdateContext, clock: &mut LayerClock<'a>) {
        let before = self.position.map(|coordinate| coordinate.value);
        let dimensions = if self.def.kind == BlendSpaceKind::Line { 1 } else { 2 };
        for (coordinate, axis) in self.position.iter_mut().zip(&self.def.axes).take(dimensions) {
            coordinate.follow(axis.number(scope), self.def.damping, dt);
        }
        if self.position.map(|coordinate| coordinate.value) != before {
            self.update_weights();
        }
        let def = &*self.def;
        update.rate *= def.speed.number(scope);
        update.sync_group = if def.sync { update.sync_group.or_else(|| Some(clock.new_group())) } else { None };
        if let Some(target) = &def.speed_match {
            update.speed_target = Some(clock.new_speed_target(target, scope));
        }
        if def.kind == BlendSpaceKind::Directional {
            update.directional_group = Some(clock.new_group());
        }
        for (child, weight) in self.children.iter_mut().zip(&self.weights) {
            let child_update =
                UpdateContext { weight: update.weight * weight, blend_weight: update.blend_weight * weight, ..update };
            child.gather(dt, scope, child_update, clock);
        }
    }

    #[inline(never)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        for (child, child_weight) in self.children.iter().zip(&self.weights) {
            child.visit_leaves(weight * child_weight, visitor);
        }
    }

    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        for child in &mut self.children {
            child.visit_active(visitor);
        }
    }

    fn leader(&self) -> Option<&Playhead> {
        self.heaviest_child().leader()
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        self.heaviest_child().leading_machine()
    }

    fn is_finished(&self, inputs: &Inputs) -> bool {
        self.heaviest_child().is_finished(inputs)
    }

    fn is_window_open(&self, name: &str) -> bool {
        self.children.iter().any(|child| child.is_window_open(name))
    }

    fn seek(&mut self, time: f64, scope: Scope) {
        for child in &mut self.children {
            child.seek(time, scope);
        }
        self.resync(scope);
    }

    fn resync(&mut self, scope: Scope) {
        let mut clock = LayerClock::default();
        self.gather(0.0, scope, UpdateContext::ROOT, &mut clock);
        clock.sync_to_leaders();
    }

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        for child in &mut self.children {
            child.end(reason, cx);
        }
    }

    #[inline]
    fn prefetch(&self) {
        prefetch(&*self.children);
        prefetch(&*self.weights);
    }
}
