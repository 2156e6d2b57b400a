//! Motions, layers and transitions. Definitions are immutable and shared; playback is plain, cloneable data.
//!
//! A tick has three steps: `switch` takes transitions and requests, `advance` moves the clocks and reports events and
//! travel, and `sample` builds the pose from the clocks alone.

mod answer;
mod axis;
mod blend;
mod clip;
mod clock;
mod cues;
mod event;
mod fader;
mod inertia;
mod layer;
mod library;
mod machine;
mod matching;
mod migrate;
mod motion;
mod options;
mod overlay;
mod playhead;
mod query;
mod sampling;
mod segments;
mod space;
mod stack;
mod warp;
mod why;

pub use answer::{Site, TransitionReport};
pub use blend::Blend;
pub use clip::ClipMotion;
pub use cues::PointKind;
pub use event::{Context, Edge, Event, EventKind, Log, Reason};
pub use fader::{Entering, Fade, Method};
pub use inertia::Inertializer;
pub use layer::{Additive, Layer, LayerView};
pub use library::{ClipSource, Library};
pub use machine::{Machine, State, Transition};
pub use motion::Motion;
pub use options::{ClipEvent, ClipOptions, Marker, Mode, Moment, SpeedMatch};
pub use overlay::Play;
pub use sampling::Scratch;
pub use space::Space;
pub use stack::{Graph, Request};
pub use warp::MotionWarp;
pub use why::{Decision, TransitionLog, Verdict};
