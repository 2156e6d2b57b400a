//! A motion is a clip, a blend space, a state machine or nothing. Any of them can hold any other.

use super::blend::BlendPlay;
use super::clock::{Clock, Lineage};
use super::machine::MachinePlay;
use super::playhead::Playhead;
use super::{Blend, ClipMotion, Context, Machine, Method, Mode, Reason, SpeedMatch};
use crate::expr::{Formula, Inputs, Scope, Status};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Motion {
    /// Lets the layers below show.
    Empty,
    Clip(Arc<ClipMotion>),
    Blend(Arc<Blend>),
    Machine(Arc<Machine>),
}

impl Motion {
    /// Whether `finished` can ever hold.
    pub fn can_finish(&self) -> bool {
        self.clips().iter().any(|clip| clip.axis.mode == Mode::Once)
    }

    pub fn has_ground_speed(&self) -> bool {
        self.clips().iter().any(|clip| clip.ground_velocity != glam::Vec2::ZERO)
    }

    /// Whether any value in it reads `finished`, `state_time` or `phase`, which then must be worked out each tick.
    pub fn reads_status(&self) -> bool {
        let paced = |pace: &Option<SpeedMatch>| matches!(pace, Some(SpeedMatch::Given(speed)) if speed.reads_status());
        match self {
            Motion::Empty | Motion::Machine(_) => false,
            Motion::Clip(clip) => clip.speed.reads_status() || paced(&clip.pace),
            Motion::Blend(blend) => {
                blend.axes.iter().any(Formula::reads_status)
                    || paced(&blend.pace)
                    || blend.motions.iter().any(Self::reads_status)
            }
        }
    }

    fn clips(&self) -> Vec<&ClipMotion> {
        match self {
            Motion::Empty => Vec::new(),
            Motion::Clip(clip) => vec![clip],
            Motion::Blend(blend) => blend.motions.iter().flat_map(Motion::clips).collect(),
            Motion::Machine(machine) => machine.states.iter().flat_map(|state| state.motion.clips()).collect(),
        }
    }

    /// Outer before inner.
    pub fn machines(&self) -> Vec<&Arc<Machine>> {
        match self {
            Motion::Blend(blend) => blend.motions.iter().flat_map(Motion::machines).collect(),
            Motion::Machine(machine) => {
                [machine].into_iter().chain(machine.states.iter().flat_map(|state| state.motion.machines())).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn event_names(&self) -> Vec<&Arc<str>> {
        self.clips()
            .into_iter()
            .flat_map(|clip| clip.cues.points.iter().map(|point| clip.cues.name_of(point)))
            .collect()
    }

    pub fn window_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| &clip.cues.windows).map(|window| &window.name).collect()
    }

    pub fn marker_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| &clip.cues.markers).map(|marker| &marker.name).collect()
    }
}

/// A motion being played. Each entry into a state makes a new one, so A to B and back to A overlaps two of A.
#[derive(Clone, Debug)]
pub(super) enum Playback {
    Empty,
    Clip(Playhead),
    Blend(BlendPlay),
    Machine(MachinePlay),
}

impl Playback {
    pub fn enter(motion: &Motion, cx: &mut Context) -> Self {
        match motion {
            Motion::Empty => Playback::Empty,
            Motion::Clip(def) => {
                Playback::Clip(Playhead::enter(def, cx.log.new_playback(), cx.scope(Status::default())))
            }
            Motion::Blend(def) => Playback::Blend(BlendPlay::enter(def, cx)),
            Motion::Machine(def) => Playback::Machine(MachinePlay::enter(def, def.entry, cx)),
        }
    }

    /// Reports the end of everything in it. It goes on moving, unheard, while it fades out.
    pub fn end(&mut self, reason: Reason, cx: &mut Context) {
        match self {
            Playback::Empty => {}
            Playback::Clip(playhead) => playhead.end(reason, 0.0, cx),
            Playback::Blend(blend) => blend.children.iter_mut().for_each(|child| child.end(reason, cx)),
            Playback::Machine(machine) => machine.leave(reason, cx),
        }
    }

    /// The clip that stands for this motion: the active state's, and the heaviest of a blend.
    pub fn leader(&self) -> Option<&Playhead> {
        match self {
            Playback::Empty => None,
            Playback::Clip(playhead) => Some(playhead),
            Playback::Blend(blend) => blend.children[blend.leader()].leader(),
            Playback::Machine(machine) => machine.fader.active().playback.leader(),
        }
    }

    pub fn status(&self, state_time: f64, inputs: &Inputs) -> Status {
        Status { finished: self.is_finished(inputs), state_time, phase: self.leader().map_or(0.0, Playhead::phase) }
    }

    fn is_finished(&self, inputs: &Inputs) -> bool {
        match self {
            Playback::Empty => false,
            Playback::Clip(playhead) => playhead.finished,
            Playback::Blend(blend) => blend.children[blend.leader()].is_finished(inputs),
            Playback::Machine(machine) => {
                let status = machine.status(inputs);
                status.finished && machine.choose(Scope { inputs, status }).is_none()
            }
        }
    }

    #[inline]
    pub fn wants_switch(&self, inputs: &Inputs) -> bool {
        let has_machines =
            matches!(self, Playback::Machine(_)) || matches!(self, Playback::Blend(blend) if blend.def.has_machines);
        has_machines && self.any_machine_wants_switch(inputs)
    }

    fn any_machine_wants_switch(&self, inputs: &Inputs) -> bool {
        match self {
            Playback::Blend(blend) => blend.children.iter().any(|child| child.wants_switch(inputs)),
            Playback::Machine(machine) => {
                machine.choice(inputs).is_some() || machine.fader.active().playback.wants_switch(inputs)
            }
            _ => false,
        }
    }

    /// Whether `switch` would inertialize, for which the pose before it is needed.
    pub fn would_smooth(&self, inputs: &Inputs) -> bool {
        match self {
            Playback::Blend(blend) => blend.children.iter().any(|child| child.would_smooth(inputs)),
            Playback::Machine(machine) => match machine.choice(inputs) {
                Some(taken) => taken.fade.method == Method::Inertial || machine.fader.is_full(),
                None => machine.fader.active().playback.would_smooth(inputs),
            },
            _ => false,
        }
    }

    /// Takes the transitions that hold, outermost first. Returns the seconds over which to inertialize, or 0.
    pub fn switch(&mut self, cx: &mut Context) -> f64 {
        match self {
            Playback::Blend(blend) => blend.children.iter_mut().map(|child| child.switch(cx)).fold(0.0, f64::max),
            Playback::Machine(machine) => machine.switch(cx),
            _ => 0.0,
        }
    }

    /// Moves fades and blend weights on by `dt`, and hands every playhead to the clock.
    #[inline(always)]
    pub fn gather<'a>(&'a mut self, dt: f64, scope: Scope, mut lineage: Lineage, clock: &mut Clock<'a>) {
        match self {
            Playback::Empty => {}
            Playback::Clip(playhead) => {
                let own_pace = playhead.def.pace.as_ref().map(|pace| (clock.new_group(), pace.speed(scope)));
                lineage.pace = lineage.pace.or(own_pace);
                let speed = playhead.def.speed.number(scope);
                clock.add(playhead, lineage, speed);
            }
            Playback::Blend(blend) => blend.gather(dt, scope, lineage, clock),
            Playback::Machine(machine) => machine.gather(dt, scope.inputs, lineage, clock),
        }
    }

    /// Calls `visitor` with each playhead that shows, and its weight.
    #[inline(always)]
    pub fn visit<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        match self {
            _ if weight <= 0.0 => {}
            Playback::Clip(playhead) => visitor(playhead, weight),
            _ => self.visit_within(weight, visitor),
        }
    }

    /// Apart, so that a clip needs no call.
    #[inline(never)]
    fn visit_within<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        match self {
            Playback::Empty | Playback::Clip(_) => {}
            Playback::Blend(blend) => {
                blend.children.iter().zip(&blend.weights).for_each(|(child, own)| child.visit(weight * own, visitor));
            }
            Playback::Machine(machine) => match &machine.fader.entries[..] {
                [only] => only.playback.visit(weight, visitor),
                _ => machine.fader.weighted().for_each(|(entry, own)| entry.playback.visit(weight * own, visitor)),
            },
        }
    }

    /// Calls `visitor` with each playhead outside the states that are being left.
    pub fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        match self {
            Playback::Empty => {}
            Playback::Clip(playhead) => visitor(playhead),
            Playback::Blend(blend) => blend.children.iter_mut().for_each(|child| child.visit_active(visitor)),
            Playback::Machine(machine) => machine.fader.active_mut().playback.visit_active(visitor),
        }
    }

    /// Jumps every active clip to `time` seconds into it. Clips in step follow their leader.
    pub fn seek(&mut self, time: f64, scope: Scope) {
        match self {
            Playback::Empty => {}
            Playback::Clip(playhead) => playhead.seek(playhead.def.axis.playhead_time(time)),
            Playback::Blend(blend) => {
                blend.children.iter_mut().for_each(|child| child.seek(time, scope));
                blend.align(scope);
            }
            Playback::Machine(machine) => machine.fader.active_mut().playback.seek(time, scope),
        }
    }

    pub fn has_open(&self, window: &str) -> bool {
        match self {
            Playback::Empty => false,
            Playback::Clip(playhead) => playhead.is_open(window),
            Playback::Blend(blend) => blend.children.iter().any(|child| child.has_open(window)),
            Playback::Machine(machine) => machine.fader.active().playback.has_open(window),
        }
    }

    /// The outermost machine in it, through the heaviest point of any blend.
    pub fn machine(&self) -> Option<&MachinePlay> {
        match self {
            Playback::Blend(blend) => blend.children[blend.leader()].machine(),
            Playback::Machine(machine) => Some(machine),
            _ => None,
        }
    }
}
