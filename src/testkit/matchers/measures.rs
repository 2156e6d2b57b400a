//! Foot slide, ground penetration, joint angles and pops, held against limits.

use super::{Call, Complaint, Evidence, state_paths};
use crate::analysis::MotionArtifact;
use mlua::Value;
use moonrig_core::error::{Error, bail};
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::{Arg, LARGEST};
use moonrig_runtime::lua::options::options;

/// The most seconds by which a time in a failure's message was rounded.
const ROUNDING: f64 = 0.0005;

options! {
    /// The options of `never_pops`.
    POPS as "PopOptions" {
        /// Where pops are allowed: around the states or clips named, at scene times, or within `{ from, to }` spans.
        except: Raw("(string|number|number[])[]") in "s", or "none";
    }
}

pub(super) fn slides_under(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let (limit, metrics) = (metres(call)?, &seen.watch.tracker.metrics);
    seen.need_feet("slide")?;
    if metrics.slide <= limit {
        return Ok(None);
    }
    Ok(metrics.worst_slide.as_ref().map(|MotionArtifact { joint, tick, size, .. }| {
        let worst = format!("the worst was '{joint}', by {size:.4} m at {}", seen.seconds(*tick));
        (format!("expected the feet to slide under {limit} m, but they slid {:.4} m; {worst}", metrics.slide), *tick)
    }))
}

pub(super) fn sinks_under(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let (limit, worst) = (metres(call)?, &seen.watch.tracker.metrics.worst_sink);
    Ok(worst.as_ref().filter(|worst| worst.size > limit).map(|MotionArtifact { joint, tick, size, .. }| {
        let found = format!("'{joint}' was {size:.4} m below the ground at {}", seen.seconds(*tick));
        (format!("expected it to sink under {limit} m, but {found}"), *tick)
    }))
}

pub(super) fn stays_within_limits(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    /// The default tolerance, in degrees.
    const TOLERANCE: f64 = 0.1;
    let tolerance =
        call.arg(1, "the tolerance in degrees").given().map_or(Ok(TOLERANCE), |arg| arg.within(0.0..=180.0))?;
    if seen.watch.limits.is_empty() {
        bail!("this watch has no limits; give it some, as in mr.watch(hero, {{ limits = {{ head = 60 }} }})");
    }
    let (excess, joint, tick) = seen.watch.worst_excess;
    let (excess, joint) = (f64::from(excess.to_degrees()), &seen.character.model().skeleton.joints()[joint].name);
    let found = format!("'{joint}' was {excess:.2} degrees past its own at {}", seen.seconds(tick));
    Ok((excess > tolerance).then(|| (format!("expected joints to stay within their limits, but {found}"), tick)))
}

fn metres(call: &Call) -> LuaResult<f64> {
    call.arg(1, "the limit in metres").within(0.0..=LARGEST)
}

pub(super) fn never_pops(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let options = call.arg(1, "the options").options(POPS.table)?;
    let excuses = options.read(POPS.except, Arg::list)?.unwrap_or_default();
    let excuses = excuses.iter().map(|excuse| Excuse::read(excuse, seen)).collect::<LuaResult<Vec<_>>>()?;
    let metrics = &seen.watch.tracker.metrics;
    let is_excused = |index| excuses.iter().any(|excuse| excuse.covers(index, seen));
    let mut pops = (0..metrics.pops.len()).filter(|index| !is_excused(*index)).map(|index| &metrics.pops[index]);
    let Some(MotionArtifact { joint, tick, size, .. }) = pops.next() else {
        let too_many = || (format!("expected no pops, but there were over {}", metrics.pops.len()), seen.tick);
        return Ok((metrics.unlisted_pops > 0).then(too_many));
    };
    let more = match pops.count() + metrics.unlisted_pops {
        0 => String::new(),
        count => format!(", and {count} more followed"),
    };
    Ok(Some((format!("expected no pops, but '{joint}' jumped {size:.3} m at {}{more}", seen.seconds(*tick)), *tick)))
}

enum Excuse {
    /// Pops around the state or the clip with this name.
    Name(String),
    /// Pops between two scene times, in seconds.
    Span(f64, f64),
}

impl Excuse {
    fn read(arg: &Arg, seen: &Evidence) -> LuaResult<Self> {
        match &arg.value {
            Value::String(_) => {
                let (name, mut known) = (arg.text()?, state_paths(seen.character, None));
                known.extend(seen.character.library.names().map(|clip| clip.to_string().into()));
                if !known.iter().any(|known| **known == name) {
                    return Err(arg.blame(Error::unknown("state or clip", &name, known)));
                }
                Ok(Self::Name(name))
            }
            Value::Table(_) => match arg.pair()? {
                (from, to) if from <= to => Ok(Self::Span(from, to)),
                _ => arg.refuse(format_args!("{} ends before it starts", arg.name)),
            },
            Value::Integer(_) | Value::Number(_) => arg.seconds().map(|time| Self::Span(time, time)),
            _ => arg.must_be("a state, a clip, a time or { from, to }"),
        }
    }

    fn covers(&self, pop: usize, seen: &Evidence) -> bool {
        match self {
            Self::Name(name) => {
                seen.watch.around_pops.get(pop).is_some_and(|names| names.iter().any(|near| **near == *name))
            }
            // What is done at one time shows at the end of the next tick.
            Self::Span(from, to) => {
                (from - ROUNDING..=to + 1.5 / seen.rate + ROUNDING).contains(&seen.watch.tracker.metrics.pops[pop].time)
            }
        }
    }
}
