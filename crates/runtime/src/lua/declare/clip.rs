//! A clip's options, wherever they are given.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, LARGEST, Options};
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::expr::Kind;
use moonrig_core::graph::{ClipEvent, ClipMotion, ClipOptions, Marker, Mode, Moment, SpeedMatch};
use std::sync::Arc;

#[rustfmt::skip]
pub const CLIP_KEYS: &[&str] = &[
    "loop", "speed", "start", "in_place", "reverse", "mirror", "range", "frames", "fps", "stepped", "events", "markers",
    "contacts", "ground_speed", "match_speed", "trim", "vertical_root_motion",
];
const MAX_CUES: usize = 10_000;

impl Builder<'_> {
    pub fn clip_options(&self, options: &Options) -> LuaResult<ClipOptions> {
        options.at_most_one(&["range", "frames"])?;
        let in_frames = options.read("frames", ends)?.map(|(from, to)| (Moment::Frame(from), Moment::Frame(to)));
        let in_seconds = options.read("range", ends)?.map(|(from, to)| (Moment::Seconds(from), Moment::Seconds(to)));
        let (from, to) = in_frames.or(in_seconds).unzip();
        let rate = |arg: &Arg| arg.within(0.001..=10_000.0);
        Ok(ClipOptions {
            mode: options.read("loop", mode)?,
            reverse: options.read("reverse", Arg::boolean)?,
            speed: self.number(options, "speed")?,
            start: self.number(options, "start")?,
            in_place: options.read("in_place", Arg::boolean)?,
            vertical_root_motion: options.read("vertical_root_motion", Arg::boolean)?,
            mirror: options.read("mirror", Arg::boolean)?,
            trim: options.read("trim", Arg::boolean)?,
            from,
            to,
            stepped: options.read("stepped", rate)?,
            fps: options.read("fps", rate)?,
            events: options.read("events", |events| each(events, event))?,
            markers: options.read("markers", |markers| each(markers, marker))?,
            contacts: options.read("contacts", |contacts| each(contacts, contact))?,
            ground_speed: options
                .read("ground_speed", |speed| speed.within(0.0..=LARGEST))?
                .map(|speed| speed / self.scale),
            pace: options.read("match_speed", |pace| self.pace(pace))?,
        })
    }

    /// `at` takes the blame if the clip is unknown or its options don't fit it.
    pub fn clip(&self, name: &str, options: &ClipOptions, at: &Arg) -> LuaResult<Arc<ClipMotion>> {
        at.check(unmetered(self.call.lua, || self.library.motion(name, options))).map(Arc::new)
    }

    pub(super) fn pace(&self, arg: &Arg) -> LuaResult<Option<SpeedMatch>> {
        match arg.value {
            Value::Boolean(wanted) => Ok(wanted.then_some(SpeedMatch::Character)),
            _ => Ok(Some(SpeedMatch::Given(self.formula(arg, Kind::Number)?))),
        }
    }
}

fn mode(arg: &Arg) -> LuaResult<Mode> {
    match arg.value {
        Value::Boolean(repeats) => Ok(if repeats { Mode::Loop } else { Mode::Once }),
        Value::String(ref text) if *text == "ping_pong" => Ok(Mode::PingPong),
        _ => arg.must_be("true, false or \"ping_pong\""),
    }
}

/// `{ 0, 1 }`, or `{ from = 0, to = 1 }`.
fn ends(arg: &Arg) -> LuaResult<(f64, f64)> {
    if !arg.value.is_table() || arg.split()?.1.is_empty() {
        return arg.pair();
    }
    let options = arg.options(&[&["from", "to"]])?;
    Ok((options.need("from")?.amount()?, options.need("to")?.amount()?))
}

fn each<T>(list: &Arg, read: fn(&Arg) -> LuaResult<T>) -> LuaResult<Vec<T>> {
    let items = list.list()?;
    if items.len() > MAX_CUES {
        return list.refuse(format_args!("{} can have at most {MAX_CUES} items", list.name));
    }
    items.iter().map(read).collect()
}

fn instant(options: &Options) -> LuaResult<Option<Moment>> {
    Ok(options.read("at", Arg::amount)?.map(Moment::Seconds).or(options.read("frame", Arg::amount)?.map(Moment::Frame)))
}

fn span(options: &Options) -> LuaResult<(Moment, Option<Moment>)> {
    options.at_most_one(&["frames", "to"])?;
    if let Some((from, to)) = options.read("frames", ends)? {
        return Ok((Moment::Frame(from), Some(Moment::Frame(to))));
    }
    if options.get("from")?.or(options.get("to")?).is_none() {
        return options.whole.refuse(format_args!(
            "{} has no time; give 'at' or 'frame' for an instant, or 'from' and 'to' or 'frames' for a span",
            options.whole.name
        ));
    }
    Ok((Moment::Seconds(options.need("from")?.amount()?), Some(Moment::Seconds(options.need("to")?.amount()?))))
}

fn event(arg: &Arg) -> LuaResult<ClipEvent> {
    let options = arg.options(&[&["name", "at", "frame", "from", "to", "frames"]])?;
    options.at_most_one(&["at", "frame", "from", "frames"])?;
    options.at_most_one(&["at", "frame", "to"])?;
    let (at, until) = instant(&options)?.map_or_else(|| span(&options), |at| Ok((at, None)))?;
    Ok(ClipEvent { name: options.need("name")?.new_name()?.into(), at, until })
}

fn marker(arg: &Arg) -> LuaResult<Marker<Moment>> {
    let options = arg.options(&[&["name", "at", "frame"]])?;
    options.at_most_one(&["at", "frame"])?;
    let at = instant(&options)?.map_or_else(|| arg.refuse("a marker needs 'at' or 'frame'"), Ok)?;
    Ok(Marker { name: options.need("name")?.new_name()?.into(), at })
}

fn contact(arg: &Arg) -> LuaResult<ClipEvent> {
    let options = arg.options(&[&["foot", "from", "to", "frames"]])?;
    options.at_most_one(&["from", "frames"])?;
    let (at, until) = span(&options)?;
    Ok(ClipEvent { name: options.need("foot")?.new_name()?.into(), at, until })
}
