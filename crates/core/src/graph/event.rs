//! The events and warnings that a tick produces. They are only queued here, and reach Lua after the pose is done.

use crate::expr::{Inputs, Scope, Status};
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

/// Something that happened to a character during a tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The name that handlers listen for: a built-in one, or that of a clip's event or window.
    pub name: Arc<str>,
    /// When it happened, in seconds of scene time. It can fall between two ticks.
    pub time: f64,
    /// The name of the layer that emitted it. It is empty for the top layer, a trigger, a controller or a ragdoll.
    pub layer: Arc<str>,
    /// What happened, with the details.
    pub kind: EventKind,
}

/// What an [`Event`] reports.
#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A clip passed an instant event, or an edge of an event window.
    Clip {
        /// The clip's name.
        clip: Arc<str>,
        /// The id of this playback of the clip.
        playback: u64,
        /// The clip's weight in its layer, times the layer's weight.
        weight: f32,
        /// Which edge of a window was passed, or `None` for an instant event.
        edge: Option<WindowEdge>,
        /// The foot that landed, if this is a footstep.
        foot: Option<Arc<str>>,
        /// The name of the surface that the foot landed on, which the scene fills in.
        surface: Option<Arc<str>>,
    },
    /// A playback of a clip ended, and will emit nothing more.
    Ended {
        /// The clip's name.
        clip: Arc<str>,
        /// The id of the playback that ended.
        playback: u64,
        /// Why it ended.
        reason: EndReason,
    },
    /// A state became active.
    Entered {
        /// The state's path, as in `move/run`.
        state: Arc<str>,
    },
    /// A state stopped being active, though it may still be fading out.
    Exited {
        /// The state's path, as in `move/run`.
        state: Arc<str>,
    },
    /// A part of a ragdoll struck the ground.
    Crash {
        /// The name of the body part.
        part: &'static str,
        /// The name of the surface that it struck.
        surface: Arc<str>,
        /// The speed of the impact, in metres a second.
        speed: f32,
        /// Where it struck, in world space.
        position: glam::Vec3,
    },
    /// A character's controller left the ground, or landed.
    Footing {
        /// The name of the surface that it landed on.
        surface: Option<Arc<str>>,
        /// Metres a second: upward as it left, or downward as it landed.
        speed: f32,
    },
    /// A word of the character's line began.
    Word {
        /// The word as it is written, without its punctuation.
        word: Arc<str>,
    },
    /// The character's line reached a tag such as `{cue=door}`, whose name the event has.
    Cue,
    /// A trigger's buffer time ran out before any transition used it.
    Expired {
        /// The trigger's name.
        trigger: Arc<str>,
    },
}

/// One end of an event window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowEdge {
    /// The window opened.
    Open,
    /// The window closed. Every window that opens also closes, even if its clip is interrupted.
    Close(EndReason),
}

impl WindowEdge {
    /// Returns the word that scripts see.
    pub fn name(self) -> &'static str {
        if self == Self::Open { "open" } else { "close" }
    }

    /// Returns why the window closed, or `None` if it opened.
    pub fn reason(self) -> Option<EndReason> {
        if let Self::Close(reason) = self { Some(reason) } else { None }
    }
}

/// Why a playback ended or a window closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndReason {
    /// It played to its end.
    Finished,
    /// A transition, another clip or a stop cut it short.
    Interrupted,
    /// The reloaded script no longer has it.
    Reloaded,
}

impl EndReason {
    /// Returns the word that scripts see.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Interrupted => "interrupted",
            Self::Reloaded => "reloaded",
        }
    }
}

impl Event {
    /// The name of an [`EventKind::Crash`].
    pub const CRASH: &str = "crash";
    /// The name of the [`EventKind::Footing`] of a jump or a fall.
    pub const LEAVE_GROUND: &str = "leave_ground";
    /// The name of the [`EventKind::Footing`] of a landing.
    pub const TOUCH_GROUND: &str = "touch_ground";
    /// The name of an [`EventKind::Ended`].
    pub const PLAYBACK_END: &str = "playback_end";
    /// The name of an [`EventKind::Entered`].
    pub const STATE_ENTER: &str = "state_enter";
    /// The name of an [`EventKind::Exited`].
    pub const STATE_EXIT: &str = "state_exit";
    /// The name of an [`EventKind::Expired`].
    pub const TRIGGER_EXPIRED: &str = "trigger_expired";
    /// The name of the clip event that a foot contact emits as it lands.
    pub const FOOTSTEP: &str = "footstep";
    /// The name of an [`EventKind::Word`].
    pub const WORD: &str = "word";
    /// The names of the events that every character has.
    pub const BUILT_IN: [&str; 6] =
        [Self::PLAYBACK_END, Self::STATE_ENTER, Self::STATE_EXIT, Self::TRIGGER_EXPIRED, Self::FOOTSTEP, Self::WORD];

    /// Returns a name as a shared string, with no allocation if it is one of [`Self::BUILT_IN`].
    pub fn name(built_in: &str) -> Arc<str> {
        static NAMES: LazyLock<[Arc<str>; 6]> = LazyLock::new(|| Event::BUILT_IN.map(Arc::from));
        NAMES.iter().find(|name| ***name == *built_in).map_or_else(|| built_in.into(), Arc::clone)
    }
}

/// The output of one character's graph. The scene drains the lists after each tick.
#[derive(Clone, Debug, Default)]
pub struct EventLog {
    /// The events in the order emitted, which is not always their order in time.
    pub events: Vec<Event>,
    /// The indices of the parameters that the transitions taken have read. The triggers among them are consumed.
    pub used_params: Vec<usize>,
    /// Messages for the script's author.
    pub warnings: Vec<String>,
    /// How many playbacks have been given an id.
    pub playback_count: u64,
    /// The takes that motion matching has played since the script was loaded. This is never drained.
    pub matched_takes: BTreeSet<Arc<str>>,
}

impl EventLog {
    /// Returns an id that no playback on this character has had. Later playbacks have higher ids.
    pub fn next_playback_id(&mut self) -> u64 {
        self.playback_count += 1;
        self.playback_count
    }
}

/// What the motions of one layer read and write during a tick.
pub(super) struct TickContext<'a> {
    pub inputs: &'a Inputs<'a>,
    pub log: &'a mut EventLog,
    /// Scene time at the start of the tick, in seconds.
    pub now: f64,
    /// The name that the layer's events are given.
    pub layer: &'a Arc<str>,
}

impl<'a> TickContext<'a> {
    /// Returns the scope for the formulas of a motion that is just starting: it is at time 0 and has not finished.
    pub fn default_scope(&self) -> Scope<'a> {
        Scope { inputs: self.inputs, status: Status::default() }
    }

    /// Queues an event `delay` seconds into the tick.
    pub fn emit(&mut self, name: Arc<str>, delay: f64, kind: EventKind) {
        self.log.events.push(Event { name, time: self.now + delay, layer: self.layer.clone(), kind });
    }
}
