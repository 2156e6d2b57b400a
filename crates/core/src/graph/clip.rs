//! A clip with its options resolved: the immutable definition that playheads share.
//!
//! Sync markers cut a looping clip into *segments*. A *sync position* is a segment's number, counted over all laps,
//! plus the fraction of that segment that has passed. Clips in a sync group advance by the same sync position.

use super::SyncMarker;
use super::footwork::StanceTrack;
use super::timeline::{PlayRange, SourceTiming, TIME_EPSILON, Timeline};
use super::{ClipOptions, ClipTime, Curve, LoopMode, SpeedMatch};
use crate::error::{Result, bail};
use crate::expr::Formula;
use crate::math::floor;
use crate::rig::{Clip, Contact, CycleChoice, Model, PoseFeatures, PreparedClip, RootDelta, RootMotionTrack, Stance};
use glam::Vec2;
use std::sync::Arc;

/// A clip and the way that it is played.
#[derive(Debug)]
pub struct ClipMotion {
    /// Its name in the character's library.
    pub name: Arc<str>,
    /// The cycle of that clip that it plays, if it is a loop cut from a take.
    pub cycle: Option<CycleChoice>,
    /// Its poses, root motion track, foot contacts and pose features.
    pub prepared: Arc<PreparedClip>,
    /// The part that is played, with its direction and loop mode.
    pub range: PlayRange,
    /// The playback rate, where 1 is as authored. It can be negative.
    pub speed: Formula,
    /// The time to start at, in clip seconds. It is read once, as playback starts.
    pub start: Option<Formula>,
    /// The ground speed that the playback rate is scaled to match.
    pub speed_match: Option<SpeedMatch>,
    /// Whether its root motion, if it has any, moves the character. This is false for a clip played in place.
    pub applies_root_motion: bool,
    /// Whether its root motion moves the character up or down.
    pub has_vertical_root_motion: bool,
    /// The rate, in frames a second, at which the pose steps instead of being interpolated.
    pub stepped: Option<f64>,
    /// Its events, windows and sync markers.
    pub timeline: Timeline,
    /// Its named values, by the names that they have as it is played.
    pub curves: Vec<Curve>,
    /// How fast it covers the ground along the model's X and Z, in the model's units a playhead second.
    pub ground_velocity: Vec2,
    /// Whether the script gave the speed of `ground_velocity`.
    pub(super) has_declared_speed: bool,
    /// The part of `ground_velocity` that no root motion or travel in the pose accounts for.
    pub(super) treadmill: Vec2,
    /// Whether it is a locomotion cycle.
    pub(super) is_cycle: bool,
    /// For each foot, when it can be locked.
    pub(super) stances: Vec<StanceTrack>,
}

/// How a clip can be synchronized. Only clips of one kind share a sync group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SyncKind {
    /// A loop with sync markers.
    Marked,
    /// A loop with no markers, which syncs by phase.
    Unmarked,
    /// A clip that plays once, which syncs by phase.
    OneShot,
    /// A single pose, which has nothing to sync.
    Still,
}

impl ClipMotion {
    pub(super) fn new(
        model: &Model,
        name: Arc<str>,
        prepared: Arc<PreparedClip>,
        options: ClipOptions,
    ) -> Result<Self> {
        let clip = &prepared.clip;
        let timing = SourceTiming { duration: clip.duration, fps: options.fps.unwrap_or(clip.source_rate) };
        let from = options.from.map_or(Ok(0.0), |time| timing.seconds(time, time.range_option()))?;
        let to = options.to.map_or(Ok(clip.duration), |time| timing.seconds(time, time.range_option()))?;
        if to < from {
            bail!("the range ends at {to:.3} s, before it starts at {from:.3} s; to play backwards use reverse = true");
        }
        let mode = options.mode.unwrap_or(LoopMode::Loop);
        let range = PlayRange { from, to, mode, reverse: options.reverse == Some(true) };
        let applies_root_motion = options.in_place != Some(true);
        let is_vertical = prepared.root_motion.as_ref().is_some_and(RootMotionTrack::is_vertical);
        let declared = timing.declared_contacts(&options)?;
        let gait = &prepared.gait;
        let ground_velocity = ground_velocity(&prepared, &options);
        let travels = gait.velocity != Vec2::ZERO && gait.treadmill == Vec2::ZERO;
        let stances = |(foot, detected): (usize, &Vec<Stance>)| {
            let declared = declared.as_deref().and_then(|contacts| declared_stances(model, clip, foot, contacts));
            StanceTrack::new(declared.as_ref().unwrap_or(detected), range)
        };
        let as_played = |curve: &Curve| {
            timing.seconds(ClipTime::Seconds(curve.keys.last().map_or(0.0, |key| key.at)), &curve.name)?;
            Ok(Curve { name: options.played_name(&curve.name), keys: curve.keys.clone() })
        };
        let motion = Self {
            curves: options.curves.iter().flatten().map(as_played).collect::<Result<_>>()?,
            name,
            cycle: options.cycle,
            range,
            speed: options.speed.clone().unwrap_or(Formula::of(1.0)),
            start: options.start.clone(),
            speed_match: options.speed_match.clone().flatten(),
            applies_root_motion,
            has_vertical_root_motion: applies_root_motion && is_vertical,
            stepped: options.stepped,
            timeline: Timeline::new(&options, declared.as_ref().unwrap_or(&gait.contacts), timing, range)?,
            ground_velocity,
            has_declared_speed: options.ground_speed.is_some(),
            treadmill: if travels { Vec2::ZERO } else { ground_velocity },
            is_cycle: range.repeats() && (gait.is_cycle || options.ground_speed.is_some()),
            stances: prepared.stances.iter().enumerate().map(stances).collect(),
            prepared,
        };
        if motion.speed_match.is_some() && motion.ground_velocity == Vec2::ZERO {
            bail!("match_speed needs a ground speed, and none was measured; give one, as in ground_speed = 1.4");
        }
        Ok(motion)
    }

    /// Whether both play the same clip of a library, and the same cycle of it.
    pub(super) fn is_same_clip(&self, other: &Self) -> bool {
        self.name == other.name && self.cycle == other.cycle
    }

    /// Quotes its name for a message, with its cycle if it has one.
    pub fn label(&self) -> String {
        self.cycle.map_or_else(|| format!("'{}'", self.name), |cycle| format!("'{}' ({cycle})", self.name))
    }

    /// Returns the poses that are sampled, which have the root motion taken out.
    pub fn clip(&self) -> &Arc<Clip> {
        &self.prepared.clip
    }

    /// Whether a formula that is read each tick reads `finished`, `state_time` or `phase`.
    pub(super) fn reads_status(&self) -> bool {
        self.speed.reads_status() || self.speed_match.as_ref().is_some_and(SpeedMatch::reads_status)
    }

    /// Returns the clip time to sample for an unwrapped playhead time. A stepped one-shot still ends on its last pose.
    #[inline]
    pub(super) fn sample_time(&self, playhead: f64) -> f64 {
        let mut wrapped = self.range.wrap(playhead);
        if let Some(fps) = self.stepped
            && !(self.range.mode == LoopMode::Once && wrapped >= self.range.period())
        {
            wrapped = ((wrapped + TIME_EPSILON) * fps).floor() / fps;
        }
        self.range.clip_time(wrapped)
    }

    /// Returns the features that pose matching compares, at an unwrapped playhead time.
    pub(super) fn pose_features(&self, playhead: f64) -> PoseFeatures {
        self.prepared.features.at(self.range.clip_time(self.range.wrap(playhead)))
    }

    /// Returns the root motion between two unwrapped playhead times, over any number of laps, in model space.
    pub(super) fn root_delta(&self, from: f64, to: f64) -> RootDelta {
        if self.applies_root_motion { self.authored_root_delta(from, to) } else { RootDelta::NONE }
    }

    /// Returns what [`Self::root_delta`] would if the clip were not played in place.
    pub(super) fn authored_root_delta(&self, from: f64, to: f64) -> RootDelta {
        let Some(track) = &self.prepared.root_motion else { return RootDelta::NONE };
        let root_at = |wrapped: f64| track.at(self.range.clip_time(wrapped));
        let (first_lap, last_lap) = (self.range.lap(from), self.range.lap(to));
        let (start, end) = (root_at(self.range.wrap(from)), root_at(self.range.wrap(to)));
        if first_lap == last_lap {
            return start.inverse().then(end);
        }
        let cycle = root_at(self.range.period()).then(root_at(0.0).inverse());
        start.inverse().then(cycle.repeated((last_lap - first_lap) as i64)).then(end)
    }

    pub(super) fn sync_kind(&self) -> SyncKind {
        if self.range.period() <= TIME_EPSILON {
            SyncKind::Still
        } else if self.range.mode == LoopMode::Once {
            SyncKind::OneShot
        } else if self.timeline.markers.is_empty() {
            SyncKind::Unmarked
        } else {
            SyncKind::Marked
        }
    }

    /// Returns the markers that divide a lap into segments. A clip that syncs by phase has none.
    #[inline]
    fn sync_markers(&self) -> &[SyncMarker] {
        if self.sync_kind() == SyncKind::Marked { &self.timeline.markers } else { &[] }
    }

    /// Returns the number of segments in a lap. A clip that syncs by phase has one.
    pub(super) fn segment_count(&self) -> usize {
        self.sync_markers().len().max(1)
    }

    /// Returns the segment with a number, which is any whole number.
    #[inline]
    pub(super) fn segment(&self, number: f64) -> Segment {
        let (markers, period) = (self.sync_markers(), self.range.period());
        let count = markers.len().max(1);
        let lap = floor(number / count as u32 as f64);
        let index = (number - lap * count as u32 as f64) as u32 as usize;
        let at = |index: usize| markers.get(index).map_or(0.0, |marker| marker.at);
        // The segment past the last starts the next lap.
        let start_of = |index: usize| lap * period + if index < count { at(index) } else { period + at(0) };
        Segment { number, start: start_of(index), end: start_of(index.saturating_add(1)) }
    }

    /// Returns the segment that an unwrapped playhead time lies in.
    #[inline]
    pub(super) fn segment_at(&self, playhead: f64) -> Segment {
        let (markers, period) = (self.sync_markers(), self.range.period());
        let lap = floor(playhead / period);
        let has_begun = |at: f64| lap * period + at <= playhead;
        let begun = match markers {
            [] => has_begun(0.0).into(),
            _ => markers.iter().take_while(|marker| has_begun(marker.at)).count() as u32,
        };
        self.segment(lap * markers.len().max(1) as u32 as f64 + f64::from(begun) - 1.0)
    }

    /// Converts an unwrapped playhead time to a sync position.
    pub(super) fn sync_position(&self, playhead: f64) -> f64 {
        self.segment_at(playhead).position_at(playhead)
    }

    /// Converts a sync position to an unwrapped playhead time.
    pub(super) fn time_at_sync_position(&self, position: f64) -> f64 {
        self.segment(floor(position)).time_at(position)
    }
}

/// The stretch of a clip from one sync marker to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment {
    /// The sync position at which it starts, which is a whole number.
    pub number: f64,
    /// The unwrapped playhead time at which it starts, in seconds.
    pub start: f64,
    /// The unwrapped playhead time at which it ends, in seconds.
    pub end: f64,
}

impl Segment {
    pub fn position_at(self, playhead: f64) -> f64 {
        self.number + (playhead - self.start) / (self.end - self.start)
    }

    pub fn time_at(self, position: f64) -> f64 {
        self.start + (self.end - self.start) * (position - self.number)
    }
}

/// Returns the measured ground velocity, scaled to the declared speed if there is one, and negated for a reversed clip.
fn ground_velocity(prepared: &PreparedClip, options: &ClipOptions) -> Vec2 {
    let measured = prepared.gait.velocity;
    let velocity =
        options.ground_speed.map_or(measured, |speed| measured.normalize_or(prepared.forward) * speed as f32);
    if options.reverse == Some(true) { -velocity } else { velocity }
}

/// Returns the stances of the leg with index `foot` from declared contacts, or `None` if none of them names it and lasts.
fn declared_stances(model: &Model, clip: &Clip, foot: usize, contacts: &[Contact]) -> Option<Vec<Stance>> {
    let name = &model.landmarks().feet.as_ref()?.all[foot].name;
    let mut spans = Vec::new();
    for &Contact { down, up, .. } in contacts.iter().filter(|contact| contact.foot == *name) {
        if up > down {
            spans.push([down, up]);
        } else if up < down {
            spans.extend([[down, clip.duration], [0.0, up]]);
        }
    }
    (!spans.is_empty()).then(|| spans.into_iter().filter_map(|span| Stance::measure(model, clip, foot, span)).collect())
}
