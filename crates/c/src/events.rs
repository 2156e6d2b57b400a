//! The events of the last tick, with every field that a script's handler is given.

use crate::handle::{MoonrigScene, with};
use crate::pointers::{List, Names, Text};
use crate::status::MoonrigStatus;
use moonrig_runtime::{Edge, Event, Reason};
use std::mem::MaybeUninit;

/// Something that a clip, a state machine, a controller or a ragdoll reported. A field that does not apply is null or 0.
#[repr(C)]
pub struct MoonrigEvent {
    /// The scene's seconds at which it happened, within the tick.
    pub time: f64,
    /// Tells apart two playings of one clip.
    pub playback: u64,
    /// The name of the character that it happened to.
    pub character: Text,
    /// "footstep", "state_enter", or a clip's own name for it.
    pub name: Text,
    /// The layer that it came from.
    pub layer: Text,
    /// "open" or "close", for a window.
    pub edge: Text,
    /// Why a window closed or a playback ended: "finished", "interrupted" or "reloaded".
    pub reason: Text,
    /// The state's path, in "state_enter" and "state_exit".
    pub state: Text,
    /// The clip that it came from.
    pub clip: Text,
    /// The foot of a "footstep".
    pub foot: Text,
    /// The surface that a "footstep", a "touch_ground" or a "crash" landed on.
    pub surface: Text,
    /// The ragdoll's part that struck the ground in a "crash".
    pub part: Text,
    /// The trigger of "trigger_expired".
    pub trigger: Text,
    /// The clip's blend weight, from 0 to 1.
    pub weight: f32,
    /// The speed of a "crash", a "leave_ground" or a "touch_ground", in metres a second.
    pub speed: f32,
    /// Where a "crash" happened.
    pub position: [f32; 3],
}

impl MoonrigEvent {
    fn of(character: &str, event: &Event, names: &mut Names) -> Self {
        Self {
            time: event.time,
            playback: event.playback.unwrap_or(0),
            character: names.of(character),
            name: names.of(&event.name),
            layer: names.of_any(event.layer.as_deref()),
            edge: names.of_any(event.edge.map(Edge::name)),
            reason: names.of_any(event.reason.map(Reason::name)),
            state: names.of_any(event.state.as_deref()),
            clip: names.of_any(event.clip.as_deref()),
            foot: names.of_any(event.foot.as_deref()),
            surface: names.of_any(event.surface.as_deref()),
            part: names.of_any(event.part.as_deref()),
            trigger: names.of_any(event.trigger.as_deref()),
            weight: event.weight.unwrap_or(0.0),
            speed: event.speed.unwrap_or(0.0),
            position: event.position.unwrap_or_default(),
        }
    }
}

/// Lists the events of the last tick: character by character, and each one's in order of time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_events(
    scene: Option<&MoonrigScene>,
    events: *mut MoonrigEvent,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(events, capacity, count) };
    with(scene, |state| {
        list.fill(
            state.scene.events().iter().map(|(character, event)| MoonrigEvent::of(character, event, &mut state.names)),
        )
    })
}
