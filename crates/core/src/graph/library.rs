//! The clips that a character can play by name, and the options that a script gives them.
//!
//! Options are plain, unchecked data. [`ClipLibrary::motion`] checks them against the clip and resolves them.

use super::{ClipMotion, Curve};
use crate::error::{Error, Result};
use crate::expr::{Formula, Scope};
use crate::rig::{BorrowedClip, ClipVariant, CycleChoice, Model, RawClip, RootJoint, Take, mirrored_name};
use indexmap::IndexMap;
use std::sync::{Arc, LazyLock};

/// Where the keys of a library's clip come from.
#[derive(Clone, Debug)]
pub enum ClipSource {
    /// The clip of this name in the model's file.
    Model(String),
    /// A clip keyed in Lua, for the model's skeleton.
    Bound(Arc<RawClip>),
    /// A clip from another file, and that file's model.
    Borrowed(Arc<BorrowedClip>, Arc<Model>),
    /// A clip from a file that is read when the clip is first needed.
    Deferred(DeferredClip),
}

type Opener = Box<dyn FnOnce() -> Result<ClipSource> + Send>;

/// A source that is made on first use, by whichever thread needs it.
#[derive(Clone, Debug)]
pub struct DeferredClip(Arc<LazyLock<Result<ClipSource>, Opener>>);

impl DeferredClip {
    /// `open` must give a source that is not deferred.
    pub fn new(open: impl FnOnce() -> Result<ClipSource> + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(open))))
    }
}

/// The clips that one character can play: those in its model's file, and those that its script adds.
#[derive(Debug)]
pub struct ClipLibrary {
    /// The model whose skeleton the clips animate.
    pub model: Arc<Model>,
    /// The joint that root motion is extracted from. With `None`, clips play as authored.
    pub root: Option<RootJoint>,
    /// The clips that the script declared, by name. They hide the model's clips of the same name.
    pub entries: IndexMap<Arc<str>, (ClipSource, ClipOptions)>,
}

impl ClipLibrary {
    /// Builds a playable clip. `options` override those that the clip was declared with.
    pub fn motion(&self, name: &str, options: &ClipOptions) -> Result<ClipMotion> {
        let raw_clip = self.raw_clip(name)?;
        let mut options = options.or(&self.entry(name)?.1);
        let in_clip = |error: Error| error.context(format!("clip '{name}'"));
        let source = self.as_in_file(name)?;
        let cut = options.cycle.map(|cycle| cycle.cut(&self.model, raw_clip, source)).transpose().map_err(in_clip)?;
        if cut.is_some() && self.root.is_none() {
            // Travel that stayed in the pose would jump back on every lap.
            options.in_place = options.in_place.or(Some(true));
        }
        let is_vertical = options.vertical_root_motion == Some(true);
        let needs_root = options.in_place == Some(true) || is_vertical;
        let variant = ClipVariant {
            root: self.root.or(needs_root.then_some(RootJoint::Found)),
            is_vertical,
            mirror: options.mirror == Some(true),
            trim: options.trim == Some(true),
        };
        self.model
            .prepare(cut.as_deref().unwrap_or(raw_clip), variant)
            .and_then(|prepared| ClipMotion::new(&self.model, name.into(), prepared, options))
            .map_err(in_clip)
    }

    /// The source of a clip that the script declared. A deferred one is read now.
    fn source(&self, name: &str) -> Result<Option<&ClipSource>> {
        match self.entries.get(name) {
            Some((ClipSource::Deferred(clip), _)) => (**clip.0).as_ref().map(Some).map_err(Clone::clone),
            entry => Ok(entry.map(|(source, _)| source)),
        }
    }

    /// Returns a clip as its own file has it, before any retargeting, with that file's model.
    pub fn as_in_file(&self, name: &str) -> Result<(&Model, &RawClip)> {
        match self.source(name)? {
            Some(ClipSource::Borrowed(clip, from)) => Ok((from, from.raw_clip(&clip.name)?)),
            _ => Ok((&self.model, self.raw_clip(name)?)),
        }
    }

    /// Returns a clip packed for motion matching.
    pub(super) fn take(&self, name: &str) -> Result<Arc<Take>> {
        match self.source(name)? {
            Some(ClipSource::Borrowed(clip, from)) => clip.take(from, &self.model),
            _ => Take::of(&self.model, self.raw_clip(name)?),
        }
    }

    /// Prepares a clip as it was declared, so that playing it needs no more work. It leaves out a take that is matched, and
    /// a clip that can't be played.
    pub fn prepare(&self, name: &str) {
        if !matches!(self.source(name), Ok(Some(ClipSource::Borrowed(clip, _))) if clip.is_packed()) {
            self.motion(name, &ClipOptions::default()).ok();
        }
    }

    /// Prepares every clip.
    pub fn prepare_all(&self) {
        self.model.landmarks();
        self.names().for_each(|name| self.prepare(name));
    }

    /// Returns a clip's source and declared options. A clip that only the model has gets the default options.
    pub fn entry(&self, name: &str) -> Result<(ClipSource, ClipOptions)> {
        match self.entries.get(name) {
            Some(entry) => Ok(entry.clone()),
            None => Ok((ClipSource::Model(self.raw_clip(name)?.name.clone()), ClipOptions::default())),
        }
    }

    /// Returns a clip's keys as authored. The error for an unknown name suggests the nearest ones.
    pub fn raw_clip(&self, name: &str) -> Result<&RawClip> {
        match self.source(name)? {
            Some(ClipSource::Model(name_in_model)) => self.model.raw_clip(name_in_model),
            Some(ClipSource::Bound(clip)) => Ok(clip),
            Some(ClipSource::Borrowed(clip, from)) => clip.bound(from, &self.model),
            _ => self.model.raw_clip(name).map_err(|_| Error::unknown_clip(name, self.names())),
        }
    }

    /// Returns a clip's length as authored, in seconds.
    pub fn duration(&self, name: &str) -> Option<f32> {
        self.as_in_file(name).ok().map(|(_, clip)| clip.duration())
    }

    /// Lists the clips that the script added, then those of the model that have keys.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let in_model =
            self.model.raw_clips.iter().filter(|clip| !clip.tracks.is_empty()).map(|clip| clip.name.as_str());
        self.entries.keys().map(|name| &**name).chain(in_model.filter(|name| !self.entries.contains_key(*name)))
    }
}

/// What a clip does when it reaches its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopMode {
    /// It starts again.
    Loop,
    /// It finishes, and holds its last pose.
    Once,
    /// It plays back to its start, and then forwards again.
    PingPong,
}

/// A time in a clip as it was authored, before any range or reversal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClipTime {
    /// Seconds from the clip's start.
    Seconds(f64),
    /// A frame counted from 0, at the source's frame rate.
    Frame(f64),
}

/// A clip event as declared: an instant, or a window if it has an end.
#[derive(Clone, Debug)]
pub struct ClipEvent {
    /// The name that handlers listen for.
    pub name: Arc<str>,
    /// When it fires, or when the window opens.
    pub at: ClipTime,
    /// When the window closes.
    pub until: Option<ClipTime>,
}

/// A named point in a cycle, such as the left foot landing. Clips in a sync group pass their markers together.
#[derive(Clone, Debug, PartialEq)]
pub struct SyncMarker<T = f64> {
    /// The name that pairs it with a marker of another clip.
    pub name: Arc<str>,
    /// Its time: a [`ClipTime`] as declared, and playhead seconds once resolved.
    pub at: T,
}

/// How a script asks for a clip to be played. `None` leaves an option to the clip's declaration, or to its default.
#[derive(Clone, Debug, Default)]
pub struct ClipOptions {
    /// What happens at the end. Clips loop by default.
    pub mode: Option<LoopMode>,
    /// Whether it plays from its end to its start.
    pub reverse: Option<bool>,
    /// The playback rate, where 1 is as authored.
    pub speed: Option<Formula>,
    /// The time to start at, in seconds into the clip.
    pub start: Option<Formula>,
    /// Whether its root motion is extracted and thrown away.
    pub in_place: Option<bool>,
    /// Whether its root motion includes the root's rise and fall.
    pub vertical_root_motion: Option<bool>,
    /// Whether left and right are swapped.
    pub mirror: Option<bool>,
    /// Whether the lead-in before its first key is cut off.
    pub trim: Option<bool>,
    /// The cycle that is cut out as a loop. The other options then apply to that loop, and count time from its start.
    pub cycle: Option<CycleChoice>,
    /// The start of the range that is played.
    pub from: Option<ClipTime>,
    /// The end of the range that is played.
    pub to: Option<ClipTime>,
    /// The rate, in frames a second, at which the pose steps instead of being interpolated.
    pub stepped: Option<f64>,
    /// The rate, in frames a second, that a [`ClipTime::Frame`] counts in.
    pub fps: Option<f64>,
    /// Its instant events and event windows.
    pub events: Option<Vec<ClipEvent>>,
    /// Its named values.
    pub curves: Option<Vec<Curve>>,
    /// Its sync markers. By default there is one where each foot lands.
    pub markers: Option<Vec<SyncMarker<ClipTime>>>,
    /// Foot contacts that replace the detected ones. Each names a foot, and runs from its landing to its lift.
    pub contacts: Option<Vec<ClipEvent>>,
    /// A ground speed that replaces the measured one, in the model's units a second.
    pub ground_speed: Option<f64>,
    /// The speed to match. `Some(None)` turns off speed matching that the clip was declared with.
    pub speed_match: Option<Option<SpeedMatch>>,
}

impl ClipOptions {
    /// Returns these options, with each one that is unset taken from `base`.
    pub fn or(&self, base: &Self) -> Self {
        let (given, base) = (self.clone(), base.clone());
        Self {
            mode: given.mode.or(base.mode),
            reverse: given.reverse.or(base.reverse),
            speed: given.speed.or(base.speed),
            start: given.start.or(base.start),
            in_place: given.in_place.or(base.in_place),
            vertical_root_motion: given.vertical_root_motion.or(base.vertical_root_motion),
            mirror: given.mirror.or(base.mirror),
            trim: given.trim.or(base.trim),
            cycle: given.cycle.or(base.cycle),
            from: given.from.or(base.from),
            to: given.to.or(base.to),
            stepped: given.stepped.or(base.stepped),
            fps: given.fps.or(base.fps),
            events: given.events.or(base.events),
            curves: given.curves.or(base.curves),
            markers: given.markers.or(base.markers),
            contacts: given.contacts.or(base.contacts),
            ground_speed: given.ground_speed.or(base.ground_speed),
            speed_match: given.speed_match.or(base.speed_match),
        }
    }

    /// Returns the name that an event, a marker or a foot has as the clip is played, which mirroring changes.
    pub(super) fn played_name(&self, name: &Arc<str>) -> Arc<str> {
        if self.mirror == Some(true) { mirrored_name(name).into() } else { name.clone() }
    }

    /// Lists every formula in these options, so that a reload can bind them to the new parameters.
    pub fn formulas(&mut self) -> impl Iterator<Item = &mut Formula> {
        let target = if let Some(Some(SpeedMatch::Given(speed))) = &mut self.speed_match { Some(speed) } else { None };
        [self.speed.as_mut(), self.start.as_mut(), target].into_iter().flatten()
    }
}

/// The ground speed that the playback rate is scaled to match, so that planted feet don't slide.
#[derive(Clone, Debug)]
pub enum SpeedMatch {
    /// The character's horizontal speed.
    Character,
    /// The value of a formula, in metres a second.
    Given(Formula),
}

impl SpeedMatch {
    /// Returns the speed to match, in the model's units a second.
    pub(super) fn speed(&self, scope: Scope) -> f64 {
        match self {
            Self::Character => scope.inputs.velocity.with_y(0.0).length() * scope.inputs.units,
            Self::Given(speed) => speed.number(scope) * scope.inputs.units,
        }
    }

    /// Whether it reads `finished`, `state_time` or `phase`.
    pub(super) fn reads_status(&self) -> bool {
        matches!(self, Self::Given(speed) if speed.reads_status())
    }
}
