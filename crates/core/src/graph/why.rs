//! Why each transition was or was not taken. It is noted only for a graph that is asked to explain itself.

use super::machine::MachinePlay;
use super::motion::Playback;
use super::{Machine, Transition};
use crate::expr::{Inputs, Scope, Slot, Status, Value};
use std::sync::Arc;

/// What one tick's transitions were decided on.
#[derive(Clone, Debug, Default)]
pub struct TransitionLog {
    /// As the conditions saw them: after the script's update, and before triggers were used up.
    pub params: Vec<Value>,
    pub slots: Vec<Slot>,
    /// Every machine that was active, outer before inner.
    pub machines: Vec<Decision>,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub machine: Arc<Machine>,
    /// The state that it was in when the tick began.
    pub state: usize,
    pub status: Status,
    /// Seconds still to go of the fade into that state.
    pub fade_left: f64,
    /// The path that it was travelling to.
    pub goal: Option<String>,
    /// One for each of the machine's transitions.
    pub verdicts: smallvec::SmallVec<[Verdict; 8]>,
}

/// The first thing that held a transition back, in the order listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Taken,
    /// As a step of `travel`.
    TakenOnRoute,
    /// It does not leave the active state.
    OtherState,
    ConditionFalse,
    /// The state has not lasted `exit_time`.
    TooEarly,
    WindowClosed,
    AwaitsMarker,
    /// The fade under way is not `interruptible`.
    FadeLocked,
    /// A route is under way.
    Travelling,
    /// The transition of this index was taken.
    Outranked(usize),
    /// A machine around this one left its state.
    OuterLeft,
}

impl Verdict {
    pub fn is_taken(self) -> bool {
        matches!(self, Self::Taken | Self::TakenOnRoute)
    }

    /// How near the transition came to being taken.
    pub(super) fn progress(self) -> u8 {
        match self {
            Self::OtherState => 0,
            Self::ConditionFalse => 1,
            Self::TooEarly | Self::WindowClosed | Self::AwaitsMarker => 2,
            Self::FadeLocked | Self::Travelling | Self::Outranked(_) | Self::OuterLeft => 3,
            Self::Taken | Self::TakenOnRoute => 4,
        }
    }
}

impl Playback {
    /// Notes what `switch` is about to do.
    pub(super) fn explain(&self, inputs: &Inputs, outer_left: bool, notes: &mut Vec<Decision>) {
        match self {
            Playback::Blend(blend) => blend.children.iter().for_each(|child| child.explain(inputs, outer_left, notes)),
            Playback::Machine(play) => {
                let scope = Scope { inputs, status: play.status(inputs) };
                let chosen = play.choose(scope).filter(|_| !outer_left);
                let verdicts = play.def.transitions.iter().map(|exit| play.verdict(exit, chosen, scope)).collect();
                notes.push(Decision {
                    machine: play.def.clone(),
                    state: play.state(),
                    status: scope.status,
                    fade_left: play.fader.active().fade.duration - play.fader.active().age,
                    goal: play.def.path_of(&play.route),
                    verdicts,
                });
                play.fader.active().playback.explain(inputs, outer_left || chosen.is_some(), notes);
            }
            _ => {}
        }
    }
}

impl MachinePlay {
    fn verdict(&self, exit: &Transition, chosen: Option<(&Transition, bool)>, scope: Scope) -> Verdict {
        let active = self.fader.active();
        let index_of = |taken: &Transition| self.def.transitions.iter().position(|other| std::ptr::eq(other, taken));
        match (chosen, self.delay(exit)) {
            (Some((taken, on_route)), _) if std::ptr::eq(taken, exit) => {
                if on_route {
                    Verdict::TakenOnRoute
                } else {
                    Verdict::Taken
                }
            }
            _ if !exit.from[active.tag] => Verdict::OtherState,
            _ if !exit.when.holds(scope) => Verdict::ConditionFalse,
            (_, Some(delay)) => delay,
            _ if active.is_fading() && !active.fade.interruptible => Verdict::FadeLocked,
            _ if !self.route.is_empty() && !exit.from_any => Verdict::Travelling,
            _ => chosen.and_then(|(taken, _)| index_of(taken)).map_or(Verdict::OuterLeft, Verdict::Outranked),
        }
    }
}
