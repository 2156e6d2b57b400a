//! The animation graph: layers of clips, blend spaces and state machines, and the transitions between them.
//!
//! Definitions ([`Layer`], [`Motion`]) are immutable and shared. Playback state (the `*Instance` types) is plain,
//! cloneable data. [`Graph::tick`] takes transitions and then advances time, which yields events and root motion.
//! [`Graph::sample_pose`] builds the pose from playback state alone.
//!
//! | To find | Read |
//! | --- | --- |
//! | The tick and requests | `Graph` in `layer_stack.rs` |
//! | What can be asked between ticks | `queries.rs` |
//! | The kinds of motion, and how to add one | `motion.rs` |
//! | Crossfade weights | `BlendStack::weights` in `blend_stack.rs` |
//! | Blend space weights | `BlendSpaceKind::weigh` in `blend_space.rs` |
//! | Which transition is taken | `MachineInstance::choose` in `machine_instance.rs` |
//! | Sync groups and speed matching | `LayerClock::plan_sync_group` and `match_speeds` in `clock.rs` |
//! | Fades whose length goes by the joint | `blend_profile.rs` |
//! | Curves on clips | `curves.rs` |
//! | Clips that are played additively | `additive_slot.rs` |
//! | Clip events and windows | `Playhead::fire_events` in `playhead.rs` |
//! | Root motion | `ClipMotion::root_delta`, `LayerClock::blend_root_motion`, then `Graph::advance` |
//! | Locomotion from a few loops | `gaits/` |
//! | Motion matching | `matching/` |
//! | What those two see of the body, and their stride and orientation warping | `intent.rs` and `leg_warp.rs` |
//! | When the clips have each foot down | `footwork.rs` |
//! | Motion warping | `motion_warp.rs` |
//! | Inertialization | `inertialization.rs`, started by `Graph::switch_layer` |
//! | Bone masks, additive layers and model-space blending | `sampling.rs` |
//! | Migration over a reload | `Graph::migrate`, which calls `migrate` on each kind of instance |
//! | Why a transition did not fire | `transition_log.rs` |

// A wildcard arm would let a new kind of motion compile and then do nothing.
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod additive_slot;
mod blend_profile;
mod blend_space;
mod blend_stack;
mod clip;
mod clock;
mod curves;
mod event;
mod footwork;
mod gaits;
mod inertialization;
mod intent;
mod layer;
mod layer_stack;
mod leg_warp;
mod library;
mod machine_instance;
mod matching;
mod motion;
mod motion_warp;
mod overlay;
mod playhead;
mod queries;
mod sampling;
mod state_machine;
#[cfg(test)]
mod tests;
mod timeline;
mod transition_log;

pub use additive_slot::PlayedAdditive;
pub use blend_profile::BlendProfile;
pub use blend_space::{BlendSpace, BlendSpaceKind};
pub use blend_stack::{Fade, FadeMethod, FadeStart};
pub use clip::ClipMotion;
pub use curves::Curve;
pub use event::{EndReason, Event, EventKind, EventLog, WindowEdge};
pub use footwork::{Footfall, Footprint, Footwork, FootworkKind};
pub use gaits::Gaits;
pub use inertialization::Inertializer;
pub use layer::{AdditiveReference, Layer, LayerId, LayerView, Request};
pub use layer_stack::Graph;
pub use library::{
    ClipEvent, ClipLibrary, ClipOptions, ClipSource, ClipTime, DeferredClip, LoopMode, SpeedMatch, SyncMarker,
};
pub use matching::{
    ByFeature, Candidate, Coverage, Feature, MatchReport, MatchSettings, MatchView, Matching, PathMark, TakeOptions,
    TakeSpan,
};
pub use motion::Motion;
pub use motion_warp::{MotionWarp, WarpGoal, WarpStep, WarpedBody};
pub use overlay::PlayedClip;
pub use sampling::Scratch;
pub use state_machine::{State, StateMachine, Transition};
pub use timeline::EventPointKind;
pub use transition_log::{Decision, MachineSite, TransitionLog, TransitionReport, Verdict};
