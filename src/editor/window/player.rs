//! Keeps a session up with the clock: in fixed ticks while it is live, and through its history while the past is shown.

use super::clock::Clock;
use super::review::Review;
use super::soundtrack::Soundtrack;
use crate::audio::Speaker;
use crate::editor::Session;
use crate::editor::ui::CostTally;
use crate::environment::SceneSource;
use crate::hot_reload::ScriptReloader;
use crate::view::Frame;
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::{Edit, Input};
use moonrig_runtime::lua::{Message, Texts};
use moonrig_runtime::recording::Recording;
use std::time::{Duration, Instant};

/// How long a frame may spend on ticks. A scene that needs more runs slower than life, and the window still answers.
const TICK_BUDGET: Duration = Duration::from_millis(100);
/// The least time that a frame spends on a replay.
const REPLAY_BUDGET: Duration = Duration::from_millis(20);
/// The least time that a frame spends on a replay whose result shows already.
const IDLE_BUDGET: Duration = Duration::from_millis(3);
/// Saves closer together than this, as a slider's are, keep one ghost.
const ONE_EDIT: Duration = Duration::from_millis(700);

/// What the player reports to the window.
pub enum PlayerEvent {
    Reload(Result<()>),
    /// A replay has finished, and replaced the history.
    Replayed,
    /// The loop shows an edit, from a checkpoint at this many seconds, while the whole recording runs again.
    Previewed(f64),
    Message(Message),
}

/// The transport of the window: it plays, pauses, seeks and loops a session, and keeps its sound in step.
pub struct Player {
    pub session: Session,
    pub reloader: ScriptReloader,
    pub tally: CostTally,
    pub paused: bool,
    /// Seconds of simulation in a second, unless paused.
    pub speed: f64,
    /// The position in the past, or `None` while live.
    pub review: Option<Review>,
    /// Whether something waits for the replay that is under way, and not only for its preview.
    pub is_replay_awaited: bool,
    /// Whether to resume as soon as the replay is done.
    resumes_next: bool,
    /// The tick that it is running ahead to, where it will pause.
    pub ahead: Option<u64>,
    /// The inputs that wait for the next tick.
    pending: Vec<Input>,
    events: Vec<PlayerEvent>,
    dt: f64,
    /// The seconds that have been simulated.
    simulated: f64,
    /// The time that is shown while live, which is less than `simulated` by under a tick.
    shown: f64,
    /// How many frames in a row have run out of time for their ticks.
    overruns: u64,
    edited: Option<Instant>,
    epoch: Instant,
    clock: Clock,
    soundtrack: Soundtrack,
    speaker: Option<Speaker>,
}

impl Player {
    /// Loads the script and runs its first tick. A recording that has any is run through, and looped.
    pub fn open(source: &SceneSource, recording: Recording, speaker: Option<Speaker>) -> Result<Self> {
        let range = recording.moment.unwrap_or((1, recording.ticks));
        let mut player = Self {
            dt: 1.0 / recording.rate,
            review: (recording.ticks > 0).then_some(Review::new(range.0, Some(range))),
            session: Session::new(source, recording)?,
            reloader: ScriptReloader::new(),
            tally: Default::default(),
            paused: false,
            speed: 1.0,
            is_replay_awaited: false,
            resumes_next: false,
            ahead: None,
            pending: Vec::new(),
            events: Vec::new(),
            simulated: 0.0,
            shown: 0.0,
            overruns: 0,
            edited: None,
            epoch: Instant::now(),
            clock: Clock::default(),
            soundtrack: Soundtrack::default(),
            speaker,
        };
        player.reload_if_saved(false);
        player.events.retain(|event| !matches!(event, PlayerEvent::Reload(Ok(()))));
        Ok(player)
    }

    /// Starts again from tick 0, with any recording, unless a model that was asked for fails to load.
    pub fn replace(&mut self, source: &SceneSource, recording: Option<Recording>) -> Result<()> {
        let empty = || Recording::new(1.0 / self.dt, self.session.sim().scene().seed);
        let mut new = Self::open(source, recording.unwrap_or_else(empty), None)?;
        if let Some(failure) = new.reloader.failure()
            && source.is_model()
        {
            return Err(failure.clone());
        }
        new.speaker = self.speaker.take();
        *self = new;
        Ok(())
    }

    /// Queues an input for the next tick. While the past is shown only mute and solo are taken, and they replay it.
    pub fn send(&mut self, input: Input) {
        match (&input, self.review) {
            (Input::Edit(character, edit @ (Edit::Mute { .. } | Edit::Solo { .. })), Some(_)) => {
                let started = self.session.replay_switch(character, edit);
                self.report(started);
            }
            (Input::Edit(..), Some(_)) => {
                self.report(Err(Error::new("this is the past; resume from here, or go live, to change it")))
            }
            (_, Some(_)) => {}
            // The scene adds up a tick's movements.
            (Input::Axis { axis, .. }, None) if axis.is_relative() => self.pending.push(input),
            (_, None) => {
                // A slider or pointer that moves during a pause sends without end, and only its last value counts.
                self.pending.retain(|old| !input.supersedes(old));
                self.pending.push(input);
            }
        }
    }

    /// Whether ticks are being run, so that input takes effect.
    pub fn is_live(&self) -> bool {
        !self.paused && self.review.is_none() && self.session.progress().is_none()
    }

    /// Begins a frame.
    pub fn advance(&mut self) {
        // A save that replays is worked on in the frame that finds it.
        if self.review.is_some() {
            self.reload_if_saved(false);
        }
        let is_replaying = self.replay() || self.run_ahead();
        let elapsed = if self.paused || is_replaying {
            self.clock.stop();
            0.0
        } else {
            self.speed * self.clock.begin(self.now())
        };
        if self.review.is_some() || self.paused || is_replaying || !self.session.has_loaded() {
            if self.review.is_none() {
                self.reload_if_saved(false);
            }
            self.play_past(elapsed);
        } else {
            self.shown += elapsed;
            self.catch_up();
        }
        self.sound(if self.paused || is_replaying { 0.0 } else { self.speed });
    }

    /// Returns a function that says whether this frame has time left for running past ticks again.
    pub fn replay_budget(&self) -> impl Fn() -> bool + use<> {
        let began = Instant::now();
        let budget = Duration::from_secs_f64(self.frame_time()).clamp(REPLAY_BUDGET, TICK_BUDGET);
        move || began.elapsed() < budget
    }

    /// Works on any replay, and returns true if there is nothing to play until it has got further.
    fn replay(&mut self) -> bool {
        let (began, has_time) = (Instant::now(), self.replay_budget());
        let was_previewing = self.session.is_previewing();
        let is_idle = self.shows_preview() && !self.is_replay_awaited;
        let idle_budget = Duration::from_secs_f64(self.frame_time() / 5.0).clamp(IDLE_BUDGET, REPLAY_BUDGET);
        if self.session.work(|| if is_idle { began.elapsed() < idle_budget } else { has_time() }) {
            self.is_replay_awaited = false;
            if let Some(review) = &mut self.review {
                review.keep_within(self.session.history().ticks());
            }
            self.edited = self.edited.map(|_| Instant::now());
            self.events.push(PlayerEvent::Replayed);
            self.collect_messages();
            if self.review.is_none() {
                self.go_live();
            } else if std::mem::take(&mut self.resumes_next) {
                self.resume();
            }
        }
        let news = self.session.approximation().filter(|_| !was_previewing);
        self.events.extend(news.map(|approximation| PlayerEvent::Previewed(approximation.since)));
        self.session.progress().is_some() && !self.shows_preview()
    }

    fn shows_preview(&self) -> bool {
        self.review.is_some() && self.session.is_previewing()
    }

    /// Runs ticks toward the one that was asked for, and returns true while it has not got there.
    fn run_ahead(&mut self) -> bool {
        let Some(goal) = self.ahead.filter(|_| self.session.has_loaded() && self.session.progress().is_none()) else {
            return false;
        };
        if goal <= self.session.sim().scene().tick {
            self.ahead = None;
            if goal < self.session.sim().scene().tick || self.review.is_some() {
                self.seek(goal);
            }
            return false;
        }
        if self.review.is_some() {
            self.go_live();
        }
        let has_time = self.replay_budget();
        while self.session.sim().scene().tick < goal && has_time() {
            self.run_tick();
        }
        self.shown = self.simulated;
        true
    }

    /// Pauses at the end of a tick, which is run up to if it has not come yet.
    pub fn go_to(&mut self, tick: u64) {
        self.paused = true;
        let is_ahead = tick > self.session.sim().scene().tick || !self.session.has_loaded();
        self.ahead = is_ahead.then_some(tick);
        if !is_ahead {
            self.seek(tick.min(*self.session.history().ticks().end()));
        }
    }

    fn play_past(&mut self, elapsed: f64) {
        let kept = self.session.history().ticks();
        if elapsed > 0.0
            && self.session.has_loaded()
            && self.review.as_mut().is_some_and(|review| !review.play(elapsed / self.dt, kept))
            && self.session.progress().is_none()
        {
            self.go_live();
        }
    }

    fn sound(&mut self, speed: f64) {
        let lead = self.speed * self.clock.lead(self.now());
        let voices = match self.review {
            Some(_) => self
                .frame()
                .voices
                .into_iter()
                .map(|voice| moonrig_core::speech::Voice { position: voice.position - lead, ..voice })
                .collect(),
            None => self.soundtrack.at(self.shown - lead),
        };
        if let Some(speaker) = &mut self.speaker {
            speaker.follow(&voices, speed);
        }
    }

    /// Ends a frame. See [`Clock::end`].
    pub fn presented(&mut self, queued: bool) {
        self.clock.end(self.now(), queued);
    }

    /// Pauses, and shows the end of a tick. The one after the latest is run.
    pub fn seek(&mut self, tick: u64) {
        self.paused = true;
        let kept = self.session.history().ticks();
        let is_at_end = self.tick() == *kept.end() && self.session.progress().is_none();
        if tick > *kept.end() && self.review.is_none_or(|review| review.range.is_none()) && is_at_end {
            if self.review.is_some() {
                self.go_live();
            }
            self.run_tick();
            self.shown = self.simulated;
        } else if self.session.has_loaded() {
            let review = Review::new(tick, self.whole_range());
            self.review.insert(review).keep_within(kept);
        }
    }

    /// Plays a range again and again, or with none stops doing so.
    pub fn set_range(&mut self, range: Option<(u64, u64)>) {
        if self.session.has_loaded() && (range.is_some() || self.review.is_some()) {
            let cursor = range.map_or(self.tick(), |(from, _)| from);
            self.review.insert(Review::new(cursor, range)).keep_within(self.session.history().ticks());
            self.paused &= range.is_none();
        }
    }

    /// The looped ticks, with any that the history no longer holds.
    pub fn whole_range(&self) -> Option<(u64, u64)> {
        self.review?.whole_range
    }

    /// Goes on from the tick that is shown, and forgets what came after it. It waits for any replay to end.
    pub fn resume(&mut self) {
        if self.review.is_none() {
            return;
        }
        if self.session.progress().is_some() {
            (self.resumes_next, self.is_replay_awaited, self.paused) = (true, true, true);
        } else {
            let started = self.session.replay_until(self.tick());
            if started.is_ok() {
                self.review = None;
                self.paused = false;
            }
            self.report(started);
        }
    }

    /// Leaves the past for the latest tick, and releases any keys that were held when that was left.
    pub fn go_live(&mut self) {
        self.review = None;
        self.resumes_next = false;
        self.soundtrack = Soundtrack::default();
        self.shown = self.simulated;
        self.pending = self.session.sim().scene().keys.releases().collect();
    }

    fn catch_up(&mut self) {
        let began = Instant::now();
        while self.simulated < self.shown {
            if began.elapsed() > TICK_BUDGET {
                self.overruns += 1;
                self.shown = self.simulated;
                return;
            }
            self.run_tick();
        }
        self.overruns = 0;
    }

    fn run_tick(&mut self) {
        if !self.reload_if_saved(true) {
            let began = self.tally.begin(self.session.sim());
            self.session.step(&self.pending);
            self.tally.end(self.session.sim(), began);
            self.end_tick();
        }
    }

    /// Reloads after a save. That replays the past if it is shown, and otherwise takes a tick, also during a pause.
    /// Returns true if it took one.
    fn reload_if_saved(&mut self, blend: bool) -> bool {
        // A save in the middle of a drag waits for its end.
        if self.session.draft.is_some() {
            return false;
        }
        let (replays, keep_ghost) = self.prepare_load();
        let load = |session: &mut Session| {
            if replays { session.replay_edit(keep_ghost) } else { session.reload(&self.pending, blend) }
        };
        let outcome = self.reloader.poll(&mut self.session, load);
        let has_loaded = matches!(outcome, Some(Ok(())));
        self.events.extend(outcome.map(PlayerEvent::Reload));
        if has_loaded {
            self.end_load(replays, blend);
        }
        has_loaded && !replays
    }

    /// Loads texts that are not saved, as a save would. With none it goes back to the files.
    pub fn load_draft(&mut self, draft: Option<Texts>) -> Result<()> {
        let is_same_drag = std::mem::replace(&mut self.session.draft, draft).is_some();
        let (replays, keep_ghost) = self.prepare_load();
        if replays {
            self.session.replay_edit(keep_ghost || is_same_drag)?;
        } else {
            self.session.reload(&self.pending, false)?;
        }
        self.end_load(replays, false);
        Ok(())
    }

    /// Ends a drag whose draft has been saved. The reload that follows keeps the ghost from before the drag.
    pub fn end_draft(&mut self) {
        self.session.draft = None;
        self.edited = Some(Instant::now());
    }

    /// Returns whether a load now replays the past, and whether it keeps the ghost.
    fn prepare_load(&mut self) -> (bool, bool) {
        self.session.moment = self.review.map(|review| review.range.unwrap_or((review.tick(), review.tick())));
        let replays = self.review.is_some() || self.session.progress().is_some();
        (replays, self.edited.is_some_and(|edited| edited.elapsed() < ONE_EDIT))
    }

    fn end_load(&mut self, replays: bool, blend: bool) {
        if replays {
            self.edited = Some(Instant::now());
        } else {
            self.end_tick();
            self.shown = if blend { self.shown } else { self.simulated };
        }
    }

    fn end_tick(&mut self) {
        self.pending.clear();
        self.simulated += self.dt;
        self.collect_messages();
        self.soundtrack.note(
            self.session.sim().scene().voices.lines.iter().map(|line| &line.voice),
            self.simulated,
            self.dt,
        );
    }

    fn collect_messages(&mut self) {
        self.events.extend(self.session.take_messages().into_iter().map(PlayerEvent::Message));
    }

    fn report(&mut self, outcome: Result<()>) {
        self.events.extend(outcome.err().map(|error| PlayerEvent::Message(Message::Warning(error.to_string()))));
    }

    /// The moment that is shown, in ticks.
    pub fn cursor(&self) -> f64 {
        let kept = self.session.history().ticks();
        let live = *kept.end() as f64 - ((self.simulated - self.shown) / self.dt).clamp(0.0, 1.0);
        self.review.map_or(live, |review| review.cursor).clamp(*kept.start() as f64, *kept.end() as f64)
    }

    /// The tick whose end is shown, or being moved toward.
    pub fn tick(&self) -> u64 {
        self.review.map_or(*self.session.history().ticks().end(), |review| review.tick())
    }

    pub fn frame(&self) -> Frame {
        self.session.history().frame(self.cursor()).unwrap_or_else(|| Frame::of(&self.session.sim().scene()))
    }

    pub fn pending(&self) -> &[Input] {
        &self.pending
    }

    pub fn take_events(&mut self) -> Vec<PlayerEvent> {
        std::mem::take(&mut self.events)
    }

    /// Whether ticks take too long for the scene to keep its speed. A single overrun is only a slow reload.
    pub fn is_behind(&self) -> bool {
        self.overruns > 1 && !self.paused && self.review.is_none()
    }

    pub fn frame_time(&self) -> f64 {
        self.clock.frame_time()
    }

    fn now(&self) -> f64 {
        self.epoch.elapsed().as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A player that is paused on tick 30 of 90, with a replay under way.
    fn replaying() -> (tempfile::TempDir, Player) {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("hero.lua");
        std::fs::write(&script, "require('moonrig').character('hero')").unwrap();
        let mut player = Player::open(&SceneSource::new(&script), Recording::new(60.0, 0), None).unwrap();
        for _ in 1..90 {
            player.seek(player.tick() + 1);
        }
        player.seek(30);
        player.session.replay_latest().unwrap();
        (folder, player)
    }

    fn finish(player: &mut Player) {
        while player.session.progress().is_some() {
            player.replay();
        }
    }

    #[test]
    fn a_resume_during_a_replay_follows_it() {
        let (_folder, mut player) = replaying();
        player.resume();
        finish(&mut player);
        assert!(player.is_live());
        assert_eq!(player.session.sim().scene().tick, 30);
    }

    #[test]
    fn going_live_takes_back_a_resume_that_waits() {
        let (_folder, mut player) = replaying();
        player.resume();
        player.go_live();
        finish(&mut player);
        player.seek(30);
        player.session.replay_latest().unwrap();
        finish(&mut player);
        assert_eq!((player.tick(), player.session.sim().scene().tick), (30, 90));
    }
}
