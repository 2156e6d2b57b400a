//! Blend spaces: motions at points, weighted by where one or two values lie among them.

use super::clock::{Clock, Lineage};
use super::motion::Playback;
use super::{Context, Motion, Space, SpeedMatch};
use crate::expr::{Formula, Scope};
use crate::math::Damped;
use glam::DVec2;
use std::sync::Arc;

#[derive(Debug)]
pub struct Blend {
    pub space: Space,
    pub axes: [Formula; 2],
    /// Distinct, and in order on a line.
    pub points: Vec<DVec2>,
    pub motions: Vec<Motion>,
    pub sync: bool,
    /// The half-life, in seconds, with which the values are followed.
    pub damping: f64,
    pub pace: Option<SpeedMatch>,
    pub has_machines: bool,
}

#[derive(Clone, Debug)]
pub(super) struct BlendPlay {
    pub def: Arc<Blend>,
    pub at: [Damped; 2],
    pub weights: Box<[f32]>,
    pub children: Box<[Playback]>,
}

impl BlendPlay {
    pub fn enter(def: &Arc<Blend>, cx: &mut Context) -> Self {
        let scope = cx.scope(Default::default());
        let at = def.axes.each_ref().map(|axis| Damped::at(axis.number(scope)));
        let children = def.motions.iter().map(|motion| Playback::enter(motion, cx)).collect();
        let mut play = Self { def: def.clone(), at, weights: vec![0.0; def.points.len()].into(), children };
        play.weigh();
        play.align(scope);
        play
    }

    /// Weighs the children and puts them in step, with no time passing.
    pub fn align(&mut self, scope: Scope) {
        let mut clock = Clock::default();
        self.gather(0.0, scope, Lineage::ROOT, &mut clock);
        clock.align();
    }

    pub fn weigh(&mut self) {
        self.def.space.weigh(&self.def.points, DVec2::new(self.at[0].value, self.at[1].value), &mut self.weights);
    }

    /// The heaviest child, and the first of equals.
    pub fn leader(&self) -> usize {
        (0..self.weights.len())
            .fold(0, |best, index| if self.weights[index] > self.weights[best] { index } else { best })
    }

    #[inline(never)]
    pub fn gather<'a>(&'a mut self, dt: f64, scope: Scope, mut lineage: Lineage, clock: &mut Clock<'a>) {
        let before = self.at.map(|at| at.value);
        for (at, axis) in self.at.iter_mut().zip(&self.def.axes).take(if self.def.space == Space::Line { 1 } else { 2 })
        {
            at.follow(axis.number(scope), self.def.damping, dt);
        }
        if self.at.map(|at| at.value) != before {
            self.weigh();
        }
        let def = &*self.def;
        lineage.sync_group = if def.sync { lineage.sync_group.or_else(|| Some(clock.new_group())) } else { None };
        lineage.pace = def.pace.as_ref().map(|pace| (clock.new_group(), pace.speed(scope))).or(lineage.pace);
        if def.space == Space::Directional {
            lineage.compass = Some(clock.new_group());
        }
        for (child, weight) in self.children.iter_mut().zip(&self.weights) {
            child.gather(
                dt,
                scope,
                Lineage { weight: lineage.weight * weight, share: lineage.share * weight, ..lineage },
                clock,
            );
        }
    }
}

impl SpeedMatch {
    /// In the model's units a second.
    pub(super) fn speed(&self, scope: Scope) -> f64 {
        match self {
            SpeedMatch::Character => scope.inputs.velocity.with_y(0.0).length() * scope.inputs.units,
            SpeedMatch::Given(speed) => speed.number(scope) * scope.inputs.units,
        }
    }
}
