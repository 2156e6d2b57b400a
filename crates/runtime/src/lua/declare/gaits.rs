//! The `gaits` motion: a list of loops, each by its name or with options of its own.

use super::{Builder, CLIP, clip_options};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::options::{Options, options};
use crate::lua::sandbox::unmetered;
use moonrig_core::graph::{ClipOptions, Gaits};

const MAX_CLIPS: usize = 64;

options! {
    /// The options that make a motion a set of gaits.
    pub(super) GAITS as "Gaits" {
        /// An idle and the loops that walk and run, in any order. They are blended and warped to the character's
        /// velocity.
        gaits: Raw("(string|mr.Gait)[]"), or "required in gaits";
        /// How far the body leans into curves and starts, as a multiple of the usual.
        lean: Value(0.0..=4.0) = 1.0;
        /// A factor on the cadence. The strides get shorter or longer to make up for it.
        speed: Value(0.5..=2.0) = 1.0;
    }

    /// An item of `gaits` that has options.
    GAIT as "Gait" {
        /// The name of the clip.
        clip: Name;
        ..CLIP;
    }
}

pub(super) fn gaits(builder: &Builder, options: &Options) -> LuaResult<Gaits> {
    let list = options.need(GAITS.gaits)?;
    let items = list.list()?;
    if !(1..=MAX_CLIPS).contains(&items.len()) {
        return list.refuse(format_args!("gaits needs 1 to {MAX_CLIPS} clips, and this has {}", items.len()));
    }
    let clips = items.iter().map(|item| gait(builder, item)).collect::<LuaResult<Vec<_>>>()?;
    let lean = builder.value(options, GAITS.lean)?;
    let mut gaits = list.check(unmetered(builder.call.lua, || Gaits::new(&builder.library, &clips, lean)))?;
    gaits.speed = builder.value(options, GAITS.speed)?;
    Ok(gaits)
}

/// Reads one item, and prepares its clip so that a fault in it is blamed on its own line.
fn gait(builder: &Builder, item: &Arg) -> LuaResult<(String, ClipOptions)> {
    let (name, clip) = if item.value.is_string() {
        (item.clone(), ClipOptions::default())
    } else {
        let options = item.options(GAIT.table)?;
        (options.value(GAIT.clip)?, clip_options(builder, &options)?)
    };
    if clip.speed.is_some() || clip.speed_match.is_some() || clip.mode.is_some() || clip.in_place.is_some() {
        return item.refuse(
            "gaits loops its clips in place and sets their speed; leave out loop, in_place, speed and match_speed",
        );
    }
    let text = name.text()?;
    let motion = name.check(unmetered(builder.call.lua, || Gaits::clip(&builder.library, &text, &clip)))?;
    if let Some(fault) = Gaits::fault(builder.model(), &motion, builder.scale as f32) {
        builder.call.context.warn(name.source_location(), fault);
    }
    Ok((text, clip))
}
