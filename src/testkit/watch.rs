//! What `mr.watch` gathers about one character, tick by tick, in bounded memory.

use super::golden::JointSamples;
use crate::analysis::MetricsTracker;
use moonrig_core::graph::{EventKind, WindowEdge};
use moonrig_core::modifier::ik::JointLimit;
use moonrig_core::scene::{Character, Scene};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most events, or states of one layer, that a watch lists. An assertion on more than this fails.
pub const MAX_LISTED: usize = 100_000;
/// Past this many pops, none can be excused by a name.
const MAX_NAMED_POPS: usize = 10_000;

/// Names, each with the tick at whose end it showed.
pub type Sequence = Vec<(Arc<str>, u64)>;

pub struct Watch {
    /// The character's index in the scene.
    pub character: usize,
    /// The tick that it began at.
    pub start: u64,
    pub tracker: MetricsTracker,
    /// The states that each layer has been in.
    pub states: BTreeMap<Arc<str>, Sequence>,
    /// The events that fired. A window counts once, as it opens.
    pub events: Sequence,
    /// The states and clips that showed just before and just after each pop.
    pub around_pops: Vec<Vec<Arc<str>>>,
    pub joint_samples: JointSamples,
    pub limits: Vec<JointLimit>,
    /// The worst violation of one of `limits`: the radians past it, the joint and the tick.
    pub worst_excess: (f32, usize, u64),
    /// The states and clips of the last three ticks, oldest first.
    showing: [Vec<Arc<str>>; 3],
}

impl Watch {
    pub fn new(character: usize, limits: Vec<JointLimit>, scene: &Scene) -> Self {
        let mut watch = Self {
            character,
            start: scene.tick,
            tracker: MetricsTracker::new(scene.rate),
            states: BTreeMap::new(),
            events: Vec::new(),
            around_pops: Vec::new(),
            joint_samples: JointSamples::new(scene.rate),
            limits,
            worst_excess: Default::default(),
            showing: Default::default(),
        };
        watch.tracker.add(scene.tick, &scene.characters[character]);
        scene.characters[character].shown(scene.time(), |shown| watch.note_states(scene.tick, shown));
        watch
    }

    /// Observes the latest tick. Call it after each. `room` is how many more joint positions all the watches together
    /// may keep.
    pub fn observe(&mut self, scene: &Scene, room: &mut usize) {
        let character = &scene.characters[self.character];
        self.tracker.add(scene.tick, character);
        self.note_states(scene.tick, character);
        if self.around_pops.len() < self.tracker.metrics.pops.len().min(MAX_NAMED_POPS) {
            self.around_pops.push(self.showing[..2].concat());
        }
        let is_unlisted = |detail: &EventKind| {
            matches!(detail, EventKind::Clip { edge: Some(WindowEdge::Close(_)), .. } | EventKind::Word { .. })
        };
        let events = character.events.iter().filter(|event| !is_unlisted(&event.kind));
        let space = MAX_LISTED - self.events.len();
        self.events.extend(events.take(space).map(|event| (event.name.clone(), scene.tick)));
        for limit in &self.limits {
            let excess = limit.excess(&character.pose);
            if excess > self.worst_excess.0 {
                self.worst_excess = (excess, limit.joint, scene.tick);
            }
        }
        self.joint_samples.add(scene.tick - self.start, character, room);
    }

    fn note_states(&mut self, tick: u64, character: &Character) {
        self.showing.rotate_left(1);
        self.showing[2].clear();
        for view in character.graph.views() {
            self.showing[2].extend(view.states.into_iter().map(|(state, _)| state));
            self.showing[2].extend(view.clips.into_iter().filter(|clip| clip.1 > 0.0).map(|(clip, ..)| clip));
            let Some(state) = character.graph.active_state(view.id) else { continue };
            let states = self.states.entry(view.name).or_default();
            if states.len() < MAX_LISTED && states.last().is_none_or(|(last, _)| last != state) {
                states.push((state.clone(), tick));
            }
        }
    }
}
