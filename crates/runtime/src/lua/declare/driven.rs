//! `hero:noise` and `hero:driven`, which take the targets that a wave does.

use super::Builder;
use super::modifier::{SWING_KEYS, declare, seed};
use super::target::TARGET_KEYS;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::Call;
use glam::Vec3;
use mlua::Value;
use moonrig_core::modifier::{Driven, Driver, Noise};

pub fn noise(call: &Call) -> LuaResult<Value> {
    declare(call, &[TARGET_KEYS, SWING_KEYS, &["octaves", "seed"]], |builder, options| {
        Ok(Noise {
            swing: builder.swing(options)?,
            octaves: options.read("octaves", |octaves| octaves.whole(1.0..=8.0))?.map_or(1, |own| own as u32),
            seed: seed(builder, options)?,
        })
    })
}

pub fn driven(call: &Call) -> LuaResult<Value> {
    declare(call, &[TARGET_KEYS, &["bend", "about", "value", "keys", "ease"]], |builder, options| {
        let drives = builder.target_drives(options)?;
        let smooth = options.read("ease", |ease| ease.choice("ease", &[("linear", false), ("smooth", true)]))?;
        let keys = curve(&options.need("keys")?)?;
        Ok(Driven { driver: driver(builder, options)?, keys, smooth: smooth.unwrap_or(false), drives })
    })
}

fn driver(builder: &Builder, options: &Options) -> LuaResult<Driver> {
    options.at_most_one(&["value", "bend"])?;
    options.at_most_one(&["value", "about"])?;
    if let Some(value) = builder.number(options, "value")? {
        return Ok(Driver::Value(value));
    }
    let Some(joint) = options.read("bend", |joint| builder.joint(joint))? else {
        return options.whole.refuse(format_args!("{} needs a joint as 'bend', or a 'value'", options.whole.name));
    };
    Ok(match options.read("about", Arg::axis)? {
        Some(axis) => Driver::Turn { joint, axis: builder.stance().in_joint(joint, axis) },
        None => Driver::Bend { joint, bone: builder.bone_of(joint).normalize_or(Vec3::Y) },
    })
}

fn curve(list: &Arg) -> LuaResult<Vec<(f32, f32)>> {
    let mut keys: Vec<(f32, f32)> = Vec::new();
    for key in list.list()? {
        let (at, value) = key.pair()?;
        if let Some((before, _)) = keys.last().filter(|(before, _)| *before >= at as f32) {
            return key.refuse(format_args!("keys must rise, but {at} follows {before}"));
        }
        keys.push((at as f32, value as f32));
    }
    if keys.is_empty() { list.refuse("'keys' is empty; write { { 0, 0 }, { 120, 1 } }") } else { Ok(keys) }
}
