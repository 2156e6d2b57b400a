//! Takes every character through the part of a tick that needs no Lua: on all threads, and a few at a time, so that a
//! pose is still in the cache for its next stage. No character reads another here, so the threads change no result.

use super::cost::{Costs, Stage, Stopwatch};
use super::{Character, Scene, Voices};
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
/// Squads below which waking another thread costs more than it gives.
const LEAST_SHARED: usize = 4;

/// Characters. With fewer, asking ahead for whole characters and poses costs more than it saves.
const FITS_IN_CACHE: usize = 2000;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Lets distant characters be posed less often. Their graphs still run each tick, so events and travel are exact.
#[derive(Clone, Debug)]
pub struct Lod {
    pub around: super::Anchor,
    /// Metres. Each time this far away adds a tick between poses.
    pub distance: f64,
    /// The most ticks between poses.
    pub slowest: u32,
}

/// What is left for one thread to do, with one bit for each of a squad's characters.
#[derive(Clone, Copy, Debug, Default)]
struct Notes {
    /// Stopped at a Lua modifier or a ragdoll.
    waiting: u16,
    /// Has events, warnings or a fault.
    news: u16,
    has_riders: bool,
}

/// What a tick's passes have to tell. It is kept, so that a tick allocates nothing.
#[derive(Default)]
pub struct BatchResults(Vec<Notes>);

impl BatchResults {
    pub fn waiting(&self) -> impl Iterator<Item = usize> {
        self.marked(|notes| notes.waiting)
    }

    pub fn with_events(&self) -> impl Iterator<Item = usize> {
        self.marked(|notes| notes.news)
    }

    pub fn has_riders(&self) -> bool {
        self.0.iter().any(|notes| notes.has_riders)
    }

    fn marked(&self, bits: fn(&Notes) -> u16) -> impl Iterator<Item = usize> {
        let squads = self.0.iter().map(bits).enumerate().filter(|(_, bits)| *bits != 0);
        squads.flat_map(|(squad, bits)| {
            (0..BATCH_SIZE).filter(move |at| bits >> at & 1 == 1).map(move |at| squad * BATCH_SIZE + at)
        })
    }
}

type Characters = Slice<Arc<str>, Character>;

/// The characters after a squad, and whether their memory is worth asking for.
struct Ahead<'a>(&'a Characters, bool);

impl Ahead<'_> {
    #[inline(always)]
    fn fetch(&self, at: usize, ask: impl FnOnce(&Character)) {
        if let Some((_, character)) = self.0.get_index(at).filter(|_| self.1) {
            ask(character);
        }
    }
}

struct Pass<'a> {
    /// Seconds at the start of the tick, and its length.
    now: f64,
    dt: f64,
    tick: u64,
    explains: bool,
    is_timed: bool,
    ground: &'a Arc<Ground>,
    voices: &'a Voices,
    lod: Option<(DVec3, &'a Lod)>,
    prefetches: bool,
    animates: bool,
    publishes: bool,
}

impl Scene {
    /// Moves the clock and the graphs, and runs each character's modifiers as far as it can without Lua or physics.
    /// With `is_whole`, which says that no character has either, it publishes them too.
    pub fn animate(&mut self, explains: bool, is_whole: bool, crew: &mut BatchResults, watch: &mut Stopwatch) {
        crew.0.resize(self.characters.len().div_ceil(BATCH_SIZE), Notes::default());
        self.run(explains, [true, is_whole], crew, watch);
        self.tick += 1;
    }

    pub fn publish(&mut self, crew: &mut BatchResults, watch: &mut Stopwatch) {
        self.run(false, [false, true], crew, watch);
    }

    fn run(
        &mut self,
        explains: bool,
        [animates, publishes]: [bool; 2],
        crew: &mut BatchResults,
        watch: &mut Stopwatch,
    ) {
        let lod = self.lod.as_ref().and_then(|lod| Some((self.anchored(&lod.around)?.as_dvec3(), lod)));
        let (now, dt, tick, is_timed) = (self.time(), self.dt(), self.tick, watch.is_running());
        let prefetches = self.characters.len() > FITS_IN_CACHE;
        let pass = Pass {
            now,
            dt,
            tick,
            explains,
            is_timed,
            ground: &self.ground,
            voices: &self.voices,
            lod,
            prefetches,
            animates,
            publishes,
        };
        watch.lap_as(&pass.share(self.characters.as_mut_slice(), 0, &mut crew.0));
    }
}

impl Pass<'_> {
    /// `first` is the index of the first of `characters`.
    fn share(&self, characters: &mut Characters, first: usize, notes: &mut [Notes]) -> Costs {
        if notes.len() >= 2 * LEAST_SHARED && rayon::current_num_threads() > 1 {
            let middle = notes.len() / 2;
            let ((left, right), (low, high)) =
                (characters.split_at_mut(middle * BATCH_SIZE), notes.split_at_mut(middle));
            let (mut costs, other) =
                rayon::join(|| self.share(left, first, low), || self.share(right, first + middle * BATCH_SIZE, high));
            costs.add(&other);
            return costs;
        }
        let (mut watch, mut rest) = (Stopwatch::new(self.is_timed), characters);
        SCRATCH.with_borrow_mut(|scratch| {
            for (notes, first) in notes.iter_mut().zip((first..).step_by(BATCH_SIZE)) {
                let all = std::mem::replace(&mut rest, Characters::new_mut());
                let (squad, later) = all.split_at_mut(BATCH_SIZE.min(all.len()));
                let ahead = Ahead(later, self.prefetches);
                if self.animates {
                    *notes = self.animate(squad, first, &ahead, scratch, &mut watch);
                }
                if self.publishes {
                    publish(squad, notes, &mut scratch.local_to_model);
                    watch.lap(Stage::ModelSpace);
                }
                rest = later;
            }
        });
        watch.costs
    }

    fn animate(
        &self,
        squad: &mut Characters,
        first: usize,
        ahead: &Ahead,
        scratch: &mut Scratch,
        watch: &mut Stopwatch,
    ) -> Notes {
        // These are small and scattered, so their waits are worth overlapping in a crowd of any size.
        for character in squad.values() {
            prefetch(character.params.values());
            character.graph.prefetch_layers();
        }
        squad.values().for_each(|character| character.graph.prefetch_playbacks());
        for (at, character) in squad.values_mut().enumerate() {
            ahead.fetch(BATCH_SIZE + at, prefetch);
            ahead.fetch(at, |next| next.graph.prefetch_layers());
            character.stand_on(self.ground);
            character.graph.explain(self.explains);
            character.advance(self.now, self.dt, scratch);
            character.pace(self.dt, self.is_due(character, first + at));
        }
        watch.lap(Stage::Graph);
        for (at, character) in squad.values_mut().enumerate().filter(|(_, own)| own.is_posed()) {
            ahead.fetch(at, |next| {
                next.graph.prefetch_playbacks();
                prefetch(next.params.values());
                next.pose.prefetch();
            });
            character.sample(scratch);
        }
        watch.lap(Stage::Sampling);
        let (mut notes, mut any) = (Notes::default(), false);
        for (at, character) in
            squad.values_mut().enumerate().filter(|(_, own)| own.is_posed() && !own.modifiers.is_empty())
        {
            let voice = self.voices.said_by(&character.name);
            notes.waiting |= u16::from(character.modify(0, self.dt, voice).is_some()) << at;
            any = true;
        }
        if any {
            watch.lap(Stage::Modifiers);
        }
        notes
    }

    /// Those of one distance take turns. What Lua or physics poses, what speaks and what is measured is never put off.
    fn is_due(&self, character: &Character, index: usize) -> bool {
        let Some((centre, lod)) = self.lod else { return true };
        let interval = (1.0 + character.position.distance(centre) / lod.distance).min(lod.slowest.into()) as u64;
        (self.tick + index as u64).is_multiple_of(interval)
            || character.ticks_since_posed(self.dt) >= lod.slowest
            || !character.has_ticked()
            || character.is_measured
            || character.next_scripted(0).is_some()
            || self.voices.said_by(&character.name).is_some()
    }
}

fn publish(squad: &mut Characters, notes: &mut Notes, abreast: &mut LocalToModelBatch) {
    // One that a Lua modifier has just declared has yet to be animated.
    let mut posed: SmallVec<[&mut Character; BATCH_SIZE]> =
        squad.values_mut().filter(|own| own.has_advanced() && own.is_posed()).collect();
    posed.iter_mut().for_each(|own| own.finish_pose());
    posed.sort_unstable_by_key(|own| Arc::as_ptr(own.model()));
    for alike in posed.chunk_by_mut(|a, b| Arc::ptr_eq(a.model(), b.model())).flat_map(|alike| alike.chunks_mut(LANES))
    {
        if alike.len() < LocalToModelBatch::FEWEST || !place_abreast(alike, abreast) {
            alike.iter_mut().for_each(|own| own.local_to_model());
        }
    }
    drop(posed);
    for (at, character) in squad.values_mut().enumerate().filter(|(_, own)| own.has_advanced()) {
        character.arrive();
        notes.news |= u16::from(character.has_events()) << at;
        notes.has_riders |= character.attachment.is_some();
    }
}

/// For characters of one model. False if any has a fault to report.
fn place_abreast(alike: &mut [&mut Character], abreast: &mut LocalToModelBatch) -> bool {
    let (mut jobs, mut skeleton) = (SmallVec::<[_; LANES]>::new(), None);
    for Character { library, pose, joints, .. } in alike.iter_mut().map(|own| &mut **own) {
        skeleton = Some(&library.model.skeleton);
        jobs.push((&*pose, joints));
    }
    skeleton.is_some_and(|skeleton| abreast.local_to_model(skeleton, &mut jobs))
}
