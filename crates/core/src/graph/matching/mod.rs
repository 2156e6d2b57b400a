//! Motion matching: plays raw takes, and jumps to whichever frame best continues the pose along the body's path.
//!
//! | To find | Read |
//! | --- | --- |
//! | How a clip is packed, and its root and stances found | `rig/take/` |
//! | Which frames are left out, and what a gesture costs | `build.rs` and `gestures.rs`, which make what is in `database.rs` |
//! | What frames are compared by | `features.rs` |
//! | One search, and the tree that it runs on | `search.rs` and `index.rs` |
//! | The path that is asked for, and the rate that takes play at | `plan.rs`, with `coverage.rs` |
//! | When it searches and jumps | `instance.rs` |
//! | Inertialization, the root offset and warping | `player.rs`, with `steps.rs` |
//! | Why a frame was chosen | `report.rs` |

mod build;
mod coverage;
mod database;
mod features;
mod gestures;
mod index;
mod instance;
mod plan;
mod player;
mod report;
mod search;
mod steps;

pub use coverage::Coverage;
pub use features::{ByFeature, Feature};
pub(super) use instance::MatchInstance;
pub use report::{Candidate, MatchReport, MatchView, PathMark};

use super::leg_warp::Walker;
use super::timeline::SourceTiming;
use super::{ClipLibrary, ClipMotion, ClipOptions, ClipTime, Event, EventLog, LoopMode};
use crate::error::{Error, Result, bail};
use crate::expr::{Formula, Scope, Value};
use crate::rig::{LegSpace, Model, PreparedClip, Side, Take};
use database::{Database, Group, Marks, Source};
use player::Place;
use rayon::prelude::*;
use std::sync::Arc;

/// The most tags in one motion, each of which is a bit.
const MAX_TAGS: usize = 64;
/// The most frames in one motion, which is about nine hours.
const MAX_FRAMES: usize = 1_000_000;
/// By default, the root gets at most this many leg lengths from the body.
const OFFSET: f32 = 0.05;

/// The definition of a `match` motion.
#[derive(Debug)]
pub struct Matching {
    walker: Walker,
    space: LegSpace,
    database: Arc<Database>,
    /// One for each entry of the database.
    takes: Vec<PlayedTake>,
    /// The names of the tags, by their bits.
    tags: Vec<Arc<str>>,
    /// The options that a script gives.
    pub settings: MatchSettings,
}

/// The options of a `match` motion.
#[derive(Debug)]
pub struct MatchSettings {
    /// The name of the tag whose frames are played. With `None`, any frame may be.
    pub tag: Option<Formula>,
    /// A factor on the cost of each feature.
    pub weights: ByFeature<Formula>,
    /// A factor on how much better a frame must be than the one that plays.
    pub continuity: Formula,
    /// The seconds over which a jump is hidden.
    pub blend_time: Formula,
    /// The metres that the takes' root may get from the body. With `None`, that goes by the leg's length.
    pub offset: Option<Formula>,
    /// The degrees by which it may be turned from the body.
    pub yaw_offset: Formula,
    /// How far the body leans into what the takes lack, where 1 is the default.
    pub lean: Formula,
    /// The share of the character's travel that comes from the takes' root motion, and not from its steering.
    pub travel: Formula,
    /// A factor on the takes' playback rate.
    pub speed: Formula,
}

/// A span of a take, as it was authored.
pub type TakeSpan = [ClipTime; 2];

/// One take as a script lists it.
#[derive(Clone, Debug)]
pub struct TakeOptions {
    /// The clip's name.
    pub name: Arc<str>,
    /// Its range, frame rate, events and contacts. Its other options are not used.
    pub clip: ClipOptions,
    /// Its tags, each for one span or for all of it.
    pub tags: Vec<(Arc<str>, Option<TakeSpan>)>,
    /// The spans that are never played.
    pub excluded: Vec<TakeSpan>,
    /// The spans that may be played through, but not jumped into.
    pub closed: Vec<TakeSpan>,
    /// Whether its mirror image may be played too.
    pub is_symmetric: bool,
}

/// The events of one take.
#[derive(Debug)]
struct PlayedTake {
    /// Clips with no poses that hold its events, as it is and mirrored.
    clips: [Arc<ClipMotion>; 2],
    /// Whether its footsteps come from its stances, and not from events that a script gave it.
    finds_footsteps: bool,
}

impl Matching {
    /// Whether its playback rate reads `finished`, `state_time` or `phase`.
    pub(super) fn reads_status(&self) -> bool {
        self.settings.speed.reads_status()
    }

    /// Builds the motion. A take that can't be used is left out, and `warn` is told why. Fails if no frame is left.
    pub fn new(
        library: &ClipLibrary,
        listed: &[TakeOptions],
        settings: MatchSettings,
        warn: &mut impl FnMut(Error),
    ) -> Result<Self> {
        let model = &library.model;
        let space = LegSpace::of(model)?;
        let raws = listed.iter().map(|take| Ok(library.as_in_file(&take.name)?.1)).collect::<Result<Vec<_>>>()?;
        let seconds: f32 = raws.iter().map(|raw| raw.duration()).sum();
        if seconds * Take::RATE > MAX_FRAMES as f32 {
            bail!("match takes at most {MAX_FRAMES} frames at 30 a second, and these last {seconds:.0} s");
        }
        let packed: Vec<Result<Arc<Take>>> = listed.par_iter().map(|take| library.take(&take.name)).collect();
        let (mut sources, mut takes, mut tags) = (Vec::new(), Vec::new(), Vec::new());
        for ((options, raw), take) in listed.iter().zip(raws).zip(packed) {
            let in_take = |error: Error| error.context(format_args!("take '{}'", options.name));
            let take = match take {
                Ok(take) => take,
                Err(error) => {
                    warn(in_take(error));
                    continue;
                }
            };
            let clip = options.clip.or(&library.entry(&options.name)?.1);
            let timing = SourceTiming { duration: raw.duration().into(), fps: clip.fps.unwrap_or(take.source_rate) };
            let marks = marks(options, &clip, timing, &mut tags).map_err(in_take)?;
            takes.push(PlayedTake::new(model, &options.name, &take, &clip, timing).map_err(in_take)?);
            sources.push(Source { take, marks });
        }
        let database = Database::shared(model, &space, sources)?;
        for (take, _) in takes.iter().zip(&database.entries).filter(|(_, entry)| entry.is_unusable()) {
            let name = &take.clips[0].name;
            warn(Error::new(format!(
                "take '{name}': it has no usable frame, since it is too short, a T-pose, seated or not upright"
            )));
        }
        Ok(Self { walker: Walker::new(model.clone()), space, database, takes, tags, settings })
    }

    fn model(&self) -> &Model {
        &self.walker.model
    }

    /// Lists the names of its takes.
    pub fn takes(&self) -> impl Iterator<Item = &Arc<str>> {
        self.takes.iter().map(|take| &take.clips[0].name)
    }

    /// Returns the number of frames that it has, mirrored ones among them, and the bytes that they take.
    pub fn size(&self) -> (usize, usize) {
        let frames =
            |entry: &database::Entry| entry.source.take.frames() * (1 + usize::from(entry.source.marks.is_symmetric));
        (self.database.entries.iter().map(frames).sum(), self.database.bytes())
    }

    /// Lists the clips that hold its takes' events. They have no poses.
    pub(super) fn clips(&self) -> impl Iterator<Item = &Arc<ClipMotion>> {
        self.takes.iter().flat_map(|take| &take.clips)
    }

    fn clip_at(&self, place: Place) -> &Arc<ClipMotion> {
        &self.takes[place.entry].clips[usize::from(place.is_mirrored)]
    }

    /// Returns the cost of each feature's difference, as a search takes it.
    fn weights(&self, scope: Scope) -> ByFeature {
        Feature::ALL.map(|feature| {
            feature.base_weight() * self.settings.weights[feature as usize].number(scope).clamp(0.0, 1e3) as f32
        })
    }

    /// Returns the bit of the tag that is wanted: 0 for frames with no tag, or `None` for any frame. A tag that no frame has
    /// counts as none, with a warning.
    fn wanted_tag(&self, scope: Scope, log: &mut EventLog) -> Option<u64> {
        let value = self.settings.tag.as_ref()?.value(scope);
        let name = if let Value::Text(name) = &value { &**name } else { "" };
        let has = |bit: &u64| self.database.groups.iter().any(|group| self.is_wanted(group.tags, Some(*bit)));
        let tagged = self.tags.iter().position(|tag| **tag == *name).map(|index| 1 << index).filter(has);
        if tagged.is_none() && !name.is_empty() {
            let warning = format!(
                "{}, so match plays the frames that have none",
                Error::unknown("tag", name, &self.tags).message()
            );
            if !log.warnings.contains(&warning) {
                log.warnings.push(warning);
            }
        }
        tagged.or(Some(0).filter(has))
    }

    fn is_wanted(&self, tags: u64, wanted: Option<u64>) -> bool {
        wanted.is_none_or(|bit| if bit == 0 { tags == 0 } else { tags & bit != 0 })
    }

    /// Lists the groups of frames that may play.
    fn groups(&self, wanted: Option<u64>) -> impl Iterator<Item = &Group> + Clone {
        self.database.groups.iter().filter(move |group| self.is_wanted(group.tags, wanted))
    }

    /// Returns the index of the first group that may play, and that has an idle if any has.
    fn first_group(&self, wanted: Option<u64>) -> usize {
        let groups = self.database.groups.iter().enumerate().filter(|(_, group)| self.is_wanted(group.tags, wanted));
        groups.min_by_key(|(_, group)| !group.has_idle).map_or(0, |(index, _)| index)
    }
}

/// Resolves what a script says of a take. Any new tag is added to `tags`.
fn marks(options: &TakeOptions, clip: &ClipOptions, timing: SourceTiming, tags: &mut Vec<Arc<str>>) -> Result<Marks> {
    let seconds = |[from, to]: TakeSpan, what: &str| {
        let span = [timing.seconds(from, what)?, timing.seconds(to, what)?];
        if span[1] < span[0] {
            bail!("'{what}' ends at {:.3} s, before it starts at {:.3} s", span[1], span[0]);
        }
        Ok(span)
    };
    let all =
        |spans: &[TakeSpan], what: &str| spans.iter().map(|span| seconds(*span, what)).collect::<Result<Vec<_>>>();
    let mut excluded = all(&options.excluded, "exclude")?;
    if let Some(range) = clip.from.zip(clip.to) {
        let [from, to] = seconds(range.into(), range.0.range_option())?;
        excluded.extend([[f64::NEG_INFINITY, from - 1e-3], [to + 1e-3, f64::INFINITY]]);
    }
    let mut tagged = Vec::new();
    for (name, span) in &options.tags {
        let index = tags.iter().position(|known| known == name).unwrap_or(tags.len());
        if index == MAX_TAGS {
            bail!("match can have at most {MAX_TAGS} tags");
        } else if index == tags.len() {
            tags.push(name.clone());
        }
        tagged.push((1 << index, span.map_or(Ok([0.0, f64::INFINITY]), |span| seconds(span, name))?));
    }
    let stances = timing.declared_contacts(&ClipOptions { mirror: None, ..clip.clone() })?.map(|contacts| {
        let of = |side: Side| contacts.iter().filter(move |contact| *contact.foot == *side.name());
        Side::BOTH.map(|side| of(side).map(|contact| [contact.down, contact.up]).collect())
    });
    let closed = all(&options.closed, "never_enter")?;
    Ok(Marks { excluded, closed, tags: tagged, stances, is_symmetric: options.is_symmetric })
}

impl PlayedTake {
    fn new(model: &Model, name: &Arc<str>, take: &Take, given: &ClipOptions, timing: SourceTiming) -> Result<Self> {
        let blank = Arc::new(PreparedClip::blank(model, timing.duration, take.source_rate));
        let clip = |is_mirrored: bool| {
            let options = ClipOptions {
                mode: Some(LoopMode::Loop),
                mirror: Some(is_mirrored),
                fps: given.fps,
                events: given.events.clone(),
                ..ClipOptions::default()
            };
            ClipMotion::new(model, name.clone(), blank.clone(), options).map(Arc::new)
        };
        let finds_footsteps = given.events.iter().flatten().all(|event| *event.name != *Event::FOOTSTEP);
        Ok(Self { clips: [clip(false)?, clip(true)?], finds_footsteps })
    }
}
