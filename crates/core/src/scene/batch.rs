//! Takes every character through the stages of a tick that need no script or physics: on all threads, and sixteen at a
//! time, so that a pose is still in the cache for its next stage. No character reads another here, so threads change no result.

use super::{Anchor, Character, Clock, Costs, Scene, Stage, Stopwatch, Voices};
use crate::graph::Scratch;
use crate::ground::Ground;
use crate::math::{LANES, prefetch};
use crate::rig::LocalToModelBatch;
use glam::DVec3;
use indexmap::map::Slice;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::sync::Arc;

/// Characters that go through each stage together.
const BATCH_SIZE: usize = 16;
/// With fewer batches than this, waking another thread costs more than it gives.
const MIN_BATCHES_PER_THREAD: usize = 4;
/// With fewer characters than this, prefetching whole characters and poses costs more than it saves.
const FITS_IN_CACHE: usize = 2000;
/// A scene of up to this many characters always logs its transitions, so that `why` can answer for the last tick.
const MAX_ALWAYS_EXPLAINED: usize = 32;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Level of detail: distant characters are posed less often. Their graphs still run each tick, so events and root motion are exact.
#[derive(Clone, Debug)]
pub struct Lod {
    /// The point that distances are measured from.
    pub around: Anchor,
    /// Each multiple of this many metres adds one tick between poses.
    pub distance: f64,
    /// The most ticks between poses.
    pub slowest: u32,
}

/// The stages that one pass over the batches runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BatchWork {
    /// Graph, movement, sampling, and modifiers up to the first that pauses.
    Animate,
    /// Local to model.
    Publish,
    AnimateAndPublish,
}

/// What one batch leaves for the tick to do on its own thread, with one bit for each character.
#[derive(Clone, Copy, Debug, Default)]
struct BatchResult {
    /// The characters that stopped at a script's modifier or a ragdoll.
    paused: u16,
    /// The characters that have events, warnings or a fault.
    has_events: u16,
    has_attachments: bool,
}

/// The results of all batches. They are kept between ticks, so that a tick allocates nothing.
#[derive(Default)]
pub(super) struct BatchResults(Vec<BatchResult>);

impl BatchResults {
    pub fn paused(&self) -> impl Iterator<Item = usize> {
        self.characters_in(|result| result.paused)
    }

    pub fn with_events(&self) -> impl Iterator<Item = usize> {
        self.characters_in(|result| result.has_events)
    }

    pub fn has_attachments(&self) -> bool {
        self.0.iter().any(|result| result.has_attachments)
    }

    fn characters_in(&self, bits: fn(&BatchResult) -> u16) -> impl Iterator<Item = usize> {
        let batches = self.0.iter().map(bits).enumerate().filter(|(_, bits)| *bits != 0);
        batches.flat_map(|(batch, bits)| {
            (0..BATCH_SIZE).filter(move |at| bits >> at & 1 == 1).map(move |at| batch * BATCH_SIZE + at)
        })
    }
}

type Characters = Slice<Arc<str>, Character>;

/// The characters that follow a batch, whose memory is prefetched while the batch is worked on.
struct Upcoming<'a> {
    characters: &'a Characters,
    is_worth_prefetching: bool,
}

impl Upcoming<'_> {
    #[inline(always)]
    fn prefetch(&self, at: usize, touch: impl FnOnce(&Character)) {
        if self.is_worth_prefetching
            && let Some((_, character)) = self.characters.get_index(at)
        {
            touch(character);
        }
    }
}

/// What every batch of one pass reads.
struct Pass<'a> {
    work: BatchWork,
    /// The scene's time at the start of the tick, in seconds.
    now: f64,
    dt: f64,
    tick: u64,
    explains: bool,
    /// The scene is small enough for every state machine to log its transitions.
    is_small: bool,
    clock: Option<Clock>,
    ground: &'a Arc<Ground>,
    voices: &'a Voices,
    /// The level of detail, with its centre in the world.
    lod: Option<(DVec3, &'a Lod)>,
    prefetches: bool,
}

/// Runs one pass over all characters.
pub(super) fn run_batches(scene: &mut Scene, work: BatchWork, results: &mut BatchResults, watch: &mut Stopwatch) {
    if work != BatchWork::Publish {
        results.0.resize(scene.characters.len().div_ceil(BATCH_SIZE), BatchResult::default());
    }
    if !scene.allows_lod {
        scene.lod = None;
    }
    let pass = Pass {
        work,
        now: scene.time(),
        dt: scene.dt(),
        tick: scene.tick,
        explains: scene.explains,
        is_small: scene.characters.len() <= MAX_ALWAYS_EXPLAINED,
        clock: watch.clock(),
        ground: &scene.ground,
        voices: &scene.voices,
        lod: scene.lod.as_ref().and_then(|lod| Some((scene.anchor_position(&lod.around)?.as_dvec3(), lod))),
        prefetches: scene.characters.len() > FITS_IN_CACHE,
    };
    watch.lap_as(&pass.run(scene.characters.as_mut_slice(), 0, &mut results.0));
}

impl Pass<'_> {
    /// Splits the characters among threads, then runs their batches. `first` is the scene's index of the first of them.
    fn run(&self, characters: &mut Characters, first: usize, results: &mut [BatchResult]) -> Costs {
        if results.len() >= 2 * MIN_BATCHES_PER_THREAD
            && self.ground.is_thread_safe()
            && rayon::current_num_threads() > 1
        {
            let middle = results.len() / 2;
            let (left, right) = characters.split_at_mut(middle * BATCH_SIZE);
            let (low, high) = results.split_at_mut(middle);
            let (mut costs, other) =
                rayon::join(|| self.run(left, first, low), || self.run(right, first + middle * BATCH_SIZE, high));
            costs.add(&other);
            return costs;
        }
        let mut watch = Stopwatch::new(self.clock);
        let mut rest = characters;
        SCRATCH.with_borrow_mut(|scratch| {
            for (result, first) in results.iter_mut().zip((first..).step_by(BATCH_SIZE)) {
                let all = std::mem::replace(&mut rest, Characters::new_mut());
                let (batch, later) = all.split_at_mut(BATCH_SIZE.min(all.len()));
                let upcoming = Upcoming { characters: later, is_worth_prefetching: self.prefetches };
                if self.work != BatchWork::Publish {
                    self.advance_graphs(batch, first, &upcoming, scratch);
                    watch.lap(Stage::Graph);
                    sample_poses(batch, &upcoming, scratch);
                    watch.lap(Stage::Sampling);
                    *result = BatchResult { paused: self.apply_modifiers(batch, &mut watch), ..BatchResult::default() };
                }
                if self.work != BatchWork::Animate {
                    publish(batch, result, &mut scratch.local_to_model);
                    watch.lap(Stage::LocalToModel);
                }
                rest = later;
            }
        });
        watch.costs
    }

    /// The graph and movement stages: transitions, clocks, events and root motion.
    fn advance_graphs(&self, batch: &mut Characters, first: usize, upcoming: &Upcoming, scratch: &mut Scratch) {
        // These are small and scattered, so their waits are worth overlapping in a crowd of any size.
        for character in batch.values() {
            prefetch(character.params.values());
            character.graph.prefetch_layers();
            prefetch(&character.modifiers[..]);
            if let Some(controller) = &character.movement.controller {
                prefetch(&**controller);
            }
        }
        for character in batch.values() {
            character.graph.prefetch_motions();
            for modifier in &character.modifiers {
                modifier.prefetch();
            }
        }
        for (at, character) in batch.values_mut().enumerate() {
            upcoming.prefetch(BATCH_SIZE + at, prefetch);
            upcoming.prefetch(at, |next| next.graph.prefetch_layers());
            character.stand_on(self.ground);
            let may_be_asked =
                character.diagnostics.is_asked_why || (self.is_small && character.graph.has_state_machines());
            character.graph.log_transitions(self.explains || may_be_asked);
            let dt = character.advance_in_own_time(self.now, self.dt, scratch);
            character.lod.count_tick(dt, dt > 0.0 && self.is_due(character, first + at));
        }
    }

    /// Returns a bit for each character that paused.
    fn apply_modifiers(&self, batch: &mut Characters, watch: &mut Stopwatch) -> u16 {
        let mut paused = 0;
        let mut has_any = false;
        for (at, character) in batch.values_mut().enumerate() {
            if character.is_posed() && !character.modifiers.is_empty() {
                let voice = self.voices.said_by(&character.name);
                paused |= u16::from(character.apply_modifiers(0, self.dt, voice).is_some()) << at;
                has_any = true;
            }
        }
        if has_any {
            watch.lap(Stage::Modifiers);
        }
        paused
    }

    /// Whether level of detail poses a character in this tick. Characters at one distance take turns. One that a script
    /// or physics poses, that speaks or that is being measured is never skipped.
    fn is_due(&self, character: &Character, index: usize) -> bool {
        let Some((centre, lod)) = self.lod else { return true };
        let interval =
            (1.0 + character.movement.position.distance(centre) / lod.distance).min(lod.slowest.into()) as u64;
        (self.tick + index as u64).is_multiple_of(interval)
            || character.lod.skipped + 1 >= lod.slowest
            || !character.has_ticked()
            || character.lod.is_exempt
            || character.first_pause().is_some()
            || self.voices.said_by(&character.name).is_some()
    }
}

/// The sampling stage: each graph's clips are sampled and blended into its character's local pose.
fn sample_poses(batch: &mut Characters, upcoming: &Upcoming, scratch: &mut Scratch) {
    for (at, character) in batch.values_mut().enumerate().filter(|(_, character)| character.is_posed()) {
        upcoming.prefetch(at, |next| {
            next.graph.prefetch_motions();
            prefetch(next.params.values());
            next.pose.prefetch();
        });
        character.sample(scratch);
    }
}

/// The local to model stage. Characters of one model go through it eight at a time.
fn publish(batch: &mut Characters, result: &mut BatchResult, solver: &mut LocalToModelBatch) {
    // A character that a script's modifier has just declared has yet to be animated.
    let mut posed: SmallVec<[&mut Character; BATCH_SIZE]> =
        batch.values_mut().filter(|character| character.lod.has_advanced && character.is_posed()).collect();
    for character in &mut posed {
        character.finish_pose();
    }
    posed.sort_unstable_by_key(|character| Arc::as_ptr(character.model()));
    for group in posed.chunk_by_mut(|a, b| Arc::ptr_eq(a.model(), b.model())).flat_map(|group| group.chunks_mut(LANES))
    {
        if group.len() < LocalToModelBatch::MIN_POSES || !local_to_model_together(group, solver) {
            for character in group {
                character.local_to_model();
            }
        }
    }
    drop(posed);
    for (at, character) in batch.values_mut().enumerate().filter(|(_, character)| character.lod.has_advanced) {
        character.finish_publishing();
        result.has_events |= u16::from(character.has_events()) << at;
        result.has_attachments |= character.movement.attachment.is_some();
    }
}

/// Takes characters of one model to model space at once. Returns false if any has a fault to report.
fn local_to_model_together(group: &mut [&mut Character], solver: &mut LocalToModelBatch) -> bool {
    let mut jobs = SmallVec::<[_; LANES]>::new();
    let mut skeleton = None;
    for Character { library, pose, published, .. } in group.iter_mut().map(|character| &mut **character) {
        skeleton = Some(&library.model.skeleton);
        jobs.push((&*pose, &mut published.joints));
    }
    skeleton.is_some_and(|skeleton| solver.local_to_model(skeleton, &mut jobs))
}

/// How level of detail has treated one character.
#[derive(Clone, Debug)]
pub(super) struct LodState {
    /// The character's own seconds from the pose that it last published to the end of this tick.
    pub since_pose: f64,
    /// This tick makes a new pose.
    pub is_posed: bool,
    /// Its motion is being measured, so it is posed in every tick.
    pub is_exempt: bool,
    /// It has been through a tick's graph stage.
    has_advanced: bool,
    /// The ticks since its last pose.
    skipped: u32,
}

impl Default for LodState {
    fn default() -> Self {
        Self { since_pose: 0.0, is_posed: true, is_exempt: false, has_advanced: false, skipped: 0 }
    }
}

impl LodState {
    fn count_tick(&mut self, dt: f64, is_posed: bool) {
        self.since_pose = if self.is_posed { dt } else { self.since_pose + dt };
        self.is_posed = is_posed;
        self.has_advanced = true;
        self.skipped = if is_posed { 0 } else { self.skipped.saturating_add(1).min(u32::MAX - 1) };
    }
}
