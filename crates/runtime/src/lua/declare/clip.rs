//! A clip's playback options, wherever they are given, with its events, sync markers and foot contacts.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::options::{Options, options};
use mlua::Value;
use moonrig_core::expr::Kind;
use moonrig_core::graph::{ClipEvent, ClipOptions, ClipTime, Curve, LoopMode, SpeedMatch, SyncMarker};
use moonrig_core::math::Ease;
use moonrig_core::rig::{CycleChoice, CycleKind, Key};
use std::ops::RangeInclusive;

/// The most events, markers or contacts in one list.
const MAX_ITEMS: usize = 10_000;
const MAX_CURVES: usize = 256;
const FRAME_RATES: RangeInclusive<f64> = 0.001..=10_000.0;

// None of a clip's options has a fixed default, since one that is left out falls back to the clip's entry in `clips`.
options! {
    /// How a clip is played. Times refer to the clip as authored. An option given where the clip is used overrides the
    /// one in the character's `clips`.
    pub(crate) CLIP as "ClipOptions" {
        /// Whether the clip loops, or plays once and holds its last pose. `"ping_pong"` plays forward and back.
        r#loop: Raw("boolean|\"ping_pong\""), or "`true`";
        /// The play rate, as a multiple of the authored rate. A negative rate plays backwards.
        speed: Value(ANY), or "`1`";
        /// How far into the clip playback starts. It is read each time that the clip is entered.
        start: Value(ANY) in "s", or "`0`";
        /// Whether the clip's root motion is removed, so that it plays on the spot.
        in_place: Flag, or "`false`";
        /// Whether the clip plays from its end to its start.
        reverse: Flag, or "`false`";
        /// Whether left and right are swapped, in the pose and in the names of events, markers and feet.
        mirror: Flag, or "`false`";
        /// Plays only the part of the clip between two times, as in `{ 0.1, 0.5 }`.
        range: Raw("number[]|mr.Range") in "s", or "the whole clip";
        /// Plays only the part of the clip between two frames, in place of `range`.
        frames: Raw("number[]|mr.Range") in "frames", or "the whole clip";
        /// Makes a loop out of a take: closed, facing +Z and going straight. `true` takes its best stride, and a number
        /// or a kind such as `"idle"`, `"walk"` or `"run"` takes one that `moonrig inspect` lists. `{ 1.2, 2.3 }`
        /// closes the part between two times. The other options then count time from the start of the loop.
        cycle: Raw("true|integer|string|number[]|mr.Range") in "s", or "the clip as it is";
        /// The frame rate in which `frame` and `frames` are counted.
        fps: Number(FRAME_RATES) in "frames/s", or "the file's frame rate";
        /// Turns off interpolation, and holds each pose at this frame rate.
        stepped: Number(FRAME_RATES) in "frames/s", or "not stepped";
        /// The events that the clip fires, each an instant or a window.
        events: Raw("mr.ClipEvent[]"), or "none";
        /// Named values that blend as the pose does. Each is a number, or keys as in `{ { 0, 1 }, { 0.3, 0 } }`.
        curves: Raw("table<string, number|table[]>"), or "none";
        /// Sync markers, which replace those made from the foot contacts.
        markers: Raw("mr.Marker[]"), or "one where each foot lands";
        /// Foot contacts, which replace the detected ones. `{}` means that there are none.
        contacts: Raw("mr.Contact[]"), or "detected";
        /// The speed at which the clip covers the ground, which replaces the measured one.
        ground_speed: Number(NON_NEGATIVE) in "m/s", or "measured";
        /// Scales the play rate so that the clip's ground speed matches this speed, or with `true` the character's.
        match_speed: Raw("boolean|mr.Value") in "m/s", or "`false`";
        /// Whether the empty time before the clip's first key is removed.
        trim: Flag, or "`false`";
        /// Whether the clip's rise and fall move the character too, as for climbing.
        vertical_root_motion: Flag, or "`false`";
    }

    /// A `range` or `frames` with its ends named.
    RANGE as "Range" {
        /// The start of the range.
        from: Number(ANY) in "s or frames";
        /// The end of the range.
        to: Number(ANY) in "s or frames";
    }

    /// An instant in a clip. Give one of the two options.
    INSTANT as "Instant" {
        /// The instant, as a time in the clip.
        at: Number(ANY) in "s", or "none";
        /// The instant, as a frame counted from 0.
        frame: Number(ANY) in "frames", or "none";
    }

    /// An interval of a clip. Give `from` and `to`, or `frames`.
    pub(super) INTERVAL as "Interval" {
        /// The time in the clip at which the interval starts.
        from: Number(ANY) in "s", or "none";
        /// The time in the clip at which the interval ends.
        to: Number(ANY) in "s", or "none";
        /// The frames at which the interval starts and ends, as in `{ 24, 48 }`.
        frames: Raw("number[]|mr.Range") in "frames", or "none";
    }

    /// An item of a clip's `events`. With an instant it fires once, and with an interval it is a window.
    EVENT as "ClipEvent" {
        /// The name by which `hero:on`, `hero:in_window` and a transition's `during` refer to the event.
        name: NewName;
        ..INSTANT;
        ..INTERVAL;
    }

    /// An item of a clip's `markers`.
    MARKER as "Marker" {
        /// The sync marker's name. Clips in a sync group line up on markers with the same name.
        name: NewName;
        ..INSTANT;
    }

    /// An item of a clip's `contacts`: an interval in which a foot is planted.
    CONTACT as "Contact" {
        /// The foot's name, such as `"left"` or `"right"`.
        foot: NewName;
        ..INTERVAL;
    }
}

pub fn clip_options(builder: &Builder, options: &Options) -> LuaResult<ClipOptions> {
    options.at_most_one(&[CLIP.range.name, CLIP.frames.name])?;
    let in_frames = options.read(CLIP.frames, range)?.map(|(from, to)| (ClipTime::Frame(from), ClipTime::Frame(to)));
    let in_seconds =
        options.read(CLIP.range, range)?.map(|(from, to)| (ClipTime::Seconds(from), ClipTime::Seconds(to)));
    let (from, to) = in_frames.or(in_seconds).unzip();
    Ok(ClipOptions {
        mode: options.read(CLIP.r#loop, loop_mode)?,
        reverse: options.value(CLIP.reverse)?,
        speed: builder.value(options, CLIP.speed)?,
        start: builder.value(options, CLIP.start)?,
        in_place: options.value(CLIP.in_place)?,
        vertical_root_motion: options.value(CLIP.vertical_root_motion)?,
        mirror: options.value(CLIP.mirror)?,
        trim: options.value(CLIP.trim)?,
        cycle: options.read(CLIP.cycle, cycle)?,
        from,
        to,
        stepped: options.value(CLIP.stepped)?,
        fps: options.value(CLIP.fps)?,
        events: options.read(CLIP.events, |events| each(events, event))?,
        curves: options.read(CLIP.curves, curves)?,
        markers: options.read(CLIP.markers, |markers| each(markers, marker))?,
        contacts: options.read(CLIP.contacts, |contacts| each(contacts, contact))?,
        ground_speed: options.value(CLIP.ground_speed)?.map(|speed| speed / builder.scale),
        speed_match: options.read(CLIP.match_speed, |speed| speed_match(builder, speed))?,
    })
}

pub(super) fn speed_match(builder: &Builder, arg: &Arg) -> LuaResult<Option<SpeedMatch>> {
    match arg.value {
        Value::Boolean(wanted) => Ok(wanted.then_some(SpeedMatch::Character)),
        _ => Ok(Some(SpeedMatch::Given(builder.formula(arg, Kind::Number)?))),
    }
}

fn loop_mode(arg: &Arg) -> LuaResult<LoopMode> {
    match arg.value {
        Value::Boolean(repeats) => Ok(if repeats { LoopMode::Loop } else { LoopMode::Once }),
        Value::String(ref text) if *text == "ping_pong" => Ok(LoopMode::PingPong),
        _ => arg.must_be("true, false or \"ping_pong\""),
    }
}

fn cycle(arg: &Arg) -> LuaResult<CycleChoice> {
    match arg.value {
        Value::Boolean(true) => Ok(CycleChoice::Best),
        Value::Integer(_) | Value::Number(_) => Ok(CycleChoice::Number(arg.whole(1.0..=MAX_ITEMS as f64)? as usize)),
        Value::String(_) => arg.choice("kind of cycle", &CycleKind::NAMES).map(CycleChoice::Kind),
        Value::Table(_) => range(arg).map(|span| CycleChoice::Span(span.into())),
        _ => arg.must_be("true, a number from `moonrig inspect`, a kind such as \"walk\", or { from, to }"),
    }
}

/// Reads `{ 0, 1 }` or `{ from = 0, to = 1 }`.
fn range(arg: &Arg) -> LuaResult<(f64, f64)> {
    if !arg.value.is_table() || arg.split()?.1.is_empty() {
        return arg.pair();
    }
    let options = arg.options(RANGE.table)?;
    Ok((options.value(RANGE.from)?, options.value(RANGE.to)?))
}

fn each<T>(list: &Arg, read: fn(&Arg) -> LuaResult<T>) -> LuaResult<Vec<T>> {
    let items = list.list()?;
    if items.len() > MAX_ITEMS {
        return list.refuse(format_args!("{} can have at most {MAX_ITEMS} items", list.name));
    }
    items.iter().map(read).collect()
}

fn curves(table: &Arg) -> LuaResult<Vec<Curve>> {
    let entries = table.entries()?;
    if entries.len() > MAX_CURVES {
        return table.refuse(format_args!("a clip can have at most {MAX_CURVES} curves"));
    }
    let curve = |(name, arg): (String, Arg)| {
        let keys = match arg.value {
            Value::Table(_) => super::library::keys(&arg, Some(Ease::Smooth))?,
            Value::Integer(_) | Value::Number(_) => vec![Key { at: 0.0, value: arg.amount()?, ease: None }],
            _ => return arg.must_be("a number, or keys as in { { 0, 1 }, { 0.3, 0 } }"),
        };
        Ok(Curve { name: name.into(), keys: keys.into() })
    };
    entries.into_iter().map(curve).collect()
}

fn instant(options: &Options) -> LuaResult<Option<ClipTime>> {
    Ok(options.value(INSTANT.at)?.map(ClipTime::Seconds).or(options.value(INSTANT.frame)?.map(ClipTime::Frame)))
}

pub(super) fn interval(options: &Options) -> LuaResult<(ClipTime, Option<ClipTime>)> {
    options.at_most_one(&[INTERVAL.frames.name, INTERVAL.to.name])?;
    if let Some((from, to)) = options.read(INTERVAL.frames, range)? {
        return Ok((ClipTime::Frame(from), Some(ClipTime::Frame(to))));
    }
    if !options.has(INTERVAL.from)? && !options.has(INTERVAL.to)? {
        return options.whole.refuse(format_args!(
            "{} has no time; give 'at' or 'frame' for an instant, or 'from' and 'to' or 'frames' for a span",
            options.whole.name
        ));
    }
    let (from, to) = (options.need_value(INTERVAL.from)?, options.need_value(INTERVAL.to)?);
    Ok((ClipTime::Seconds(from), Some(ClipTime::Seconds(to))))
}

fn event(arg: &Arg) -> LuaResult<ClipEvent> {
    let options = arg.options(EVENT.table)?;
    options.at_most_one(&[INSTANT.at.name, INSTANT.frame.name, INTERVAL.from.name, INTERVAL.frames.name])?;
    options.at_most_one(&[INSTANT.at.name, INSTANT.frame.name, INTERVAL.to.name])?;
    let (at, until) = instant(&options)?.map_or_else(|| interval(&options), |at| Ok((at, None)))?;
    Ok(ClipEvent { name: options.value(EVENT.name)?.into(), at, until })
}

fn marker(arg: &Arg) -> LuaResult<SyncMarker<ClipTime>> {
    let options = arg.options(MARKER.table)?;
    options.at_most_one(&[INSTANT.at.name, INSTANT.frame.name])?;
    let Some(at) = instant(&options)? else { return arg.refuse("a marker needs 'at' or 'frame'") };
    Ok(SyncMarker { name: options.value(MARKER.name)?.into(), at })
}

fn contact(arg: &Arg) -> LuaResult<ClipEvent> {
    let options = arg.options(CONTACT.table)?;
    options.at_most_one(&[INTERVAL.from.name, INTERVAL.frames.name])?;
    let (at, until) = interval(&options)?;
    Ok(ClipEvent { name: options.value(CONTACT.foot)?.into(), at, until })
}
