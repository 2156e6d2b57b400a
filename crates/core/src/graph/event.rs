//! What a tick reports. Events are queued here and reach Lua after the pose is done.

use crate::expr::{Inputs, Scope, Status};
use std::sync::{Arc, LazyLock};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: Arc<str>,
    /// Scene time in seconds, within the tick.
    pub time: f64,
    /// Empty for a trigger, and for a clip played above all layers.
    pub layer: Arc<str>,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A clip passed an instant, or an edge of a window.
    Clip {
        clip: Arc<str>,
        playback: u64,
        weight: f32,
        edge: Option<Edge>,
        foot: Option<Arc<str>>,
        /// What that foot came down on.
        surface: Option<Arc<str>>,
    },
    Ended {
        clip: Arc<str>,
        playback: u64,
        reason: Reason,
    },
    Entered {
        state: Arc<str>,
    },
    Exited {
        state: Arc<str>,
    },
    /// A part of a ragdoll struck the ground, at that many metres a second.
    Crash {
        part: &'static str,
        surface: Arc<str>,
        speed: f32,
        position: glam::Vec3,
    },
    Expired {
        trigger: Arc<str>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Open,
    Close(Reason),
}

impl Edge {
    pub fn name(self) -> &'static str {
        if self == Edge::Open { "open" } else { "close" }
    }

    pub fn reason(self) -> Option<Reason> {
        if let Edge::Close(reason) = self { Some(reason) } else { None }
    }
}

/// Why a playback ended or a window closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Finished,
    Interrupted,
    Reloaded,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Reason::Finished => "finished",
            Reason::Interrupted => "interrupted",
            Reason::Reloaded => "reloaded",
        }
    }
}

impl Event {
    pub const CRASH: &str = "crash";
    pub const PLAYBACK_END: &str = "playback_end";
    pub const STATE_ENTER: &str = "state_enter";
    pub const STATE_EXIT: &str = "state_exit";
    pub const TRIGGER_EXPIRED: &str = "trigger_expired";
    pub const FOOTSTEP: &str = "footstep";
    /// The events that every character has.
    pub const BUILT_IN: [&str; 5] =
        [Self::PLAYBACK_END, Self::STATE_ENTER, Self::STATE_EXIT, Self::TRIGGER_EXPIRED, Self::FOOTSTEP];

    /// One of those, with no allocation.
    pub fn name(built_in: &str) -> Arc<str> {
        static NAMES: LazyLock<[Arc<str>; 5]> = LazyLock::new(|| Event::BUILT_IN.map(Arc::from));
        NAMES.iter().find(|name| ***name == *built_in).map_or_else(|| built_in.into(), Arc::clone)
    }
}

/// What one character's graph has to tell.
#[derive(Clone, Debug, Default)]
pub struct Log {
    pub events: Vec<Event>,
    /// The parameters read by the transitions that were taken.
    pub used: Vec<usize>,
    /// For the designer.
    pub warnings: Vec<String>,
    /// How many playbacks have been given an id.
    pub playbacks: u64,
}

impl Log {
    pub fn new_playback(&mut self) -> u64 {
        self.playbacks += 1;
        self.playbacks
    }
}

/// One layer's surroundings during a tick.
pub struct Context<'a> {
    pub inputs: &'a Inputs<'a>,
    pub log: &'a mut Log,
    /// Scene time at the start of the tick.
    pub now: f64,
    pub layer: &'a Arc<str>,
}

impl<'a> Context<'a> {
    pub(super) fn scope(&self, status: Status) -> Scope<'a> {
        Scope { inputs: self.inputs, status }
    }

    /// Queues an event `delay` seconds into the tick.
    pub(super) fn emit(&mut self, name: Arc<str>, delay: f64, detail: EventKind) {
        self.log.events.push(Event { name, time: self.now + delay, layer: self.layer.clone(), kind: detail });
    }
}
