//! The `match` motion: a list of takes, each by its name, by a pattern or with marks of its own, and how they are searched.

use super::clip::{CLIP, INTERVAL, clip_options, interval};
use super::{Builder, library};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::options::{Options, options};
use crate::lua::sandbox::unmetered;
use indexmap::IndexMap;
use moonrig_core::error::Error;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::graph::{ClipOptions, ClipSource, MatchSettings, Matching, TakeOptions, TakeSpan};
use std::sync::Arc;
use wildmatch::WildMatch;

/// The most items in `match`, and the most spans in any one list of a take.
const MAX_ITEMS: usize = 10_000;

options! {
    /// The options that make a motion match raw takes to the character's path.
    pub(super) MATCH as "Matching" {
        /// The takes: names of clips, in which `*` stands for any text, or `true` for every clip from another file.
        r#match: Raw("(string|mr.Take)[]|string|true"), or "required in motion matching";
        /// The name of the tag whose frames are played, as an expression or a function. `""` means those with no tag.
        tag: Raw("mr.Value"), or "any frame";
        /// A factor on the cost of each feature.
        weights: Raw("mr.MatchWeights"), or "1 for each";
        /// How strongly it goes on with the take that plays, as a multiple of the usual.
        continuity: Value(0.0..=100.0) = 1.0;
        /// The time over which a jump between frames is hidden.
        blend_time: Value(0.01..=2.0) in "s" = 0.3;
        /// How far the pose may get from the character's position, to follow the takes.
        offset: Value(0.0..=10.0) in "m", or "5% of the leg's length";
        /// How far it may be turned from the character's yaw.
        yaw_offset: Value(0.0..=90.0) in "degrees" = 20.0;
        /// How far the body leans into curves and starts that the takes lack, as a multiple of the usual.
        lean: Value(0.0..=4.0) = 1.0;
        /// The share of the character's travel that comes from the takes' root motion, and not from its steering.
        travel: Value(0.0..=1.0) = 0.0;
        /// A factor on the takes' play rate. The search and the strides make up for it.
        speed: Value(0.5..=2.0) = 1.0;
        /// Whether the takes are also played mirrored.
        symmetric: Flag = true;
    }

    /// The `weights` of motion matching.
    WEIGHTS as "MatchWeights" {
        /// Where the character will be.
        path: Value(0.0..=1000.0) = 1.0;
        /// Which way it will face.
        facing: Value(0.0..=1000.0) = 1.0;
        /// Keeping to the takes' usual posture, and standing calmly.
        gesture: Value(0.0..=1000.0) = 1.0;
        /// Where the feet are now.
        feet: Value(0.0..=1000.0) = 1.0;
        /// How the feet move now.
        foot_speed: Value(0.0..=1000.0) = 1.0;
        /// How the hips move now, and how high they are.
        hips: Value(0.0..=1000.0) = 1.0;
        /// Where the hands are now.
        hands: Value(0.0..=1000.0) = 1.0;
    }

    /// An item of `match` that has options. It replaces any earlier item for the same clip.
    TAKE as "Take" {
        /// The name of the clip, in which `*` stands for any text.
        clip: Name;
        /// Its tags: a name for all of it, or a table for one interval.
        tags: Raw("(string|mr.Tag)[]|string"), or "none";
        /// Intervals that are never played, each as `{ 1.5, 3 }` or with named ends.
        exclude: Raw("(number[]|mr.Interval)[]"), or "none";
        /// Intervals that may be played through, but are never jumped into.
        never_enter: Raw("(number[]|mr.Interval)[]"), or "none";
        /// Whether it is also played mirrored.
        symmetric: Flag, or "that of the motion";
        ..CLIP;
    }

    /// An item of a take's `tags`.
    TAG as "Tag" {
        /// The tag's name.
        name: NewName;
        ..INTERVAL;
    }
}

pub(super) fn matching(builder: &Builder, options: &Options) -> LuaResult<Matching> {
    let list = options.need(MATCH.r#match)?;
    let plain = TakeOptions {
        name: Arc::default(),
        clip: ClipOptions::default(),
        tags: Vec::new(),
        excluded: Vec::new(),
        closed: Vec::new(),
        is_symmetric: options.value(MATCH.symmetric)?,
    };
    let mut takes: IndexMap<Arc<str>, TakeOptions> = IndexMap::new();
    if list.value == mlua::Value::Boolean(true) {
        let from_files = builder
            .library
            .entries
            .iter()
            .filter(|(_, (source, _))| matches!(source, ClipSource::Borrowed(..) | ClipSource::Deferred(_)));
        takes.extend(from_files.map(|(name, _)| (name.clone(), TakeOptions { name: name.clone(), ..plain.clone() })));
    } else if list.value.is_boolean() {
        return list.must_be("a list of takes, a name or true");
    } else {
        for item in limited(&list)? {
            let (pattern, take) =
                if item.value.is_string() { (item, plain.clone()) } else { take(builder, &item, &plain)? };
            for name in names(builder, &pattern)? {
                takes.insert(name.clone(), TakeOptions { name, ..take.clone() });
            }
        }
    }
    if takes.is_empty() {
        return list.refuse("match has no takes; give the character some, as in clips = { \"takes/\" }");
    }
    let weights = options.read(MATCH.weights, |weights| weights.options(WEIGHTS.table))?;
    let weights = weights.unwrap_or_else(|| Options::empty(&list));
    let [path, facing, gesture, feet, foot_speed, hips, hands] =
        [WEIGHTS.path, WEIGHTS.facing, WEIGHTS.gesture, WEIGHTS.feet, WEIGHTS.foot_speed, WEIGHTS.hips, WEIGHTS.hands]
            .map(|weight| builder.value(&weights, weight));
    let settings = MatchSettings {
        tag: options.read(MATCH.tag, |tag| wanted_tag(builder, tag, &takes))?,
        weights: [path?, facing?, gesture?, feet?, foot_speed?, hips?, hands?],
        continuity: builder.value(options, MATCH.continuity)?,
        blend_time: builder.value(options, MATCH.blend_time)?,
        offset: builder.value(options, MATCH.offset)?,
        yaw_offset: builder.value(options, MATCH.yaw_offset)?,
        lean: builder.value(options, MATCH.lean)?,
        travel: builder.value(options, MATCH.travel)?,
        speed: builder.value(options, MATCH.speed)?,
    };
    let takes: Vec<TakeOptions> = takes.into_values().collect();
    let mut warn = |error: Error| library::leave_out(builder, list.source_location(), error.message());
    list.check(unmetered(builder.call.lua, || Matching::new(&builder.library, &takes, settings, &mut warn)))
}

fn limited(list: &Arg) -> LuaResult<Vec<Arg>> {
    let items = list.one_or_list()?;
    if items.len() > MAX_ITEMS {
        return list.refuse(format_args!("{} can have at most {MAX_ITEMS} items", list.name));
    }
    Ok(items)
}

/// Lists the clips that a name or a pattern stands for. A file that was left out with a warning stands for none.
fn names(builder: &Builder, pattern: &Arg) -> LuaResult<Vec<Arc<str>>> {
    let text = pattern.text()?;
    let Err(unknown) = builder.library.entry(&text) else { return Ok(vec![text.into()]) };
    let wildcard = WildMatch::new(&text);
    let found: Vec<Arc<str>> = builder.library.names().filter(|name| wildcard.matches(name)).map(Arc::from).collect();
    if found.is_empty() && !builder.call.context.sources.borrow().left_out_clips.contains(&text) {
        return Err(pattern.blame(unknown));
    }
    Ok(found)
}

/// Reads an item that has options. Returns its name or pattern too.
fn take(builder: &Builder, item: &Arg, plain: &TakeOptions) -> LuaResult<(Arg, TakeOptions)> {
    let options = item.options(TAKE.table)?;
    let usable = [CLIP.range.name, CLIP.frames.name, CLIP.fps.name, CLIP.events.name, CLIP.contacts.name];
    if let Some((key, stray)) =
        item.entries()?.iter().find(|(key, _)| CLIP.table.declares(key) && !usable.contains(&key.as_str()))
    {
        return stray.refuse(format_args!(
            "'{key}' does not apply to a take; of a clip's options it has {}",
            usable.join(", ")
        ));
    }
    let spans = |list: &Arg| limited(list)?.iter().map(span).collect::<LuaResult<Vec<_>>>();
    let tag = |tag: &Arg| {
        if tag.value.is_string() {
            return Ok((tag.new_name()?.into(), None));
        }
        let options = tag.options(TAG.table)?;
        Ok((options.value(TAG.name)?.into(), Some(span_of(&options)?)))
    };
    let take = TakeOptions {
        name: Arc::default(),
        clip: clip_options(builder, &options)?,
        tags: options.read(TAKE.tags, |tags| limited(tags)?.iter().map(tag).collect())?.unwrap_or_default(),
        excluded: options.read(TAKE.exclude, spans)?.unwrap_or_default(),
        closed: options.read(TAKE.never_enter, spans)?.unwrap_or_default(),
        is_symmetric: options.value(TAKE.symmetric)?.unwrap_or(plain.is_symmetric),
    };
    Ok((options.value(TAKE.clip)?, take))
}

fn span(arg: &Arg) -> LuaResult<TakeSpan> {
    if !arg.value.is_table() {
        return arg.must_be("an interval; a list of one is written { { 1.5, 3 } }");
    } else if arg.split()?.1.is_empty() {
        return Ok(<[f64; 2]>::from(arg.pair()?).map(moonrig_core::graph::ClipTime::Seconds));
    }
    span_of(&arg.options(INTERVAL.table)?)
}

fn span_of(options: &Options) -> LuaResult<TakeSpan> {
    let (from, to) = interval(options)?;
    Ok([from, to.unwrap_or(from)])
}

/// Compiles the value that picks among tags. A tag's bare name stands for itself, unless a parameter has that name.
fn wanted_tag(builder: &Builder, arg: &Arg, takes: &IndexMap<Arc<str>, TakeOptions>) -> LuaResult<Formula> {
    let formula = if arg.value.is_function() || arg.value.is_string() {
        builder.formula(arg, Kind::Text)
    } else {
        return arg.must_be("a tag's name, an expression in a string, or a function");
    };
    let Ok(text) = arg.text() else { return formula };
    let is_tag = text.is_empty() || takes.values().flat_map(|take| &take.tags).any(|(tag, _)| **tag == *text);
    if formula.is_err() && is_tag {
        Ok(Formula::constant(moonrig_core::expr::Value::Text(text.into())))
    } else {
        formula
    }
}
