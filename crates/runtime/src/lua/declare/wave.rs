//! `hero:wave`, `hero:noise` and `hero:driven`, which add a signal to a joint channel or a morph target.

use super::Builder;
use super::modifier::{MODIFIER, SEEDED, TARGET, declare, joint_drive, morph_target, seed, target_drives};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::bind::Call;
use crate::lua::options::{Options, options};
use glam::Vec3;
use mlua::Value;
use moonrig_core::modifier::{DrivenKey, Driver, Noise, Oscillator, OscillatorChannel, Wave};
use moonrig_core::setup;

options! {
    /// The options that waves and noise share.
    SWING as "Swing" {
        ..TARGET;
        /// How far the target moves to either side of `offset`.
        amplitude: Value(ANY) in "the target's unit";
        /// How fast the signal oscillates.
        frequency: Value(ANY) in "Hz" = 1.0;
        /// A constant that is added to the signal.
        offset: Value(ANY) in "the target's unit" = 0.0;
        /// Also moves the joint's descendants: all of them with `true`, or those down to the joint named.
        chain: Raw("boolean|string"), or "`false`";
        /// How far each joint of a chain lags behind its parent.
        lag: Value(ANY) in "cycles" = 0.0;
        /// The amplitude of each joint of a chain, as a multiple of its parent's.
        falloff: Value(ANY) = 1.0;
    }

    /// The options of `hero:wave`.
    WAVE as "WaveOptions" {
        ..SWING;
        /// A shift of the wave's phase.
        phase: Value(ANY) in "cycles" = 0.0;
        /// Whether the wave is a sine or a cosine.
        shape: Choice<bool>(&[("sin", false), ("cos", true)]) = false;
        /// The half-life with which changes of amplitude are smoothed.
        damping: Number(NON_NEGATIVE) in "s" = 0.0;
        ..MODIFIER;
    }

    /// The options of `hero:noise`.
    NOISE as "NoiseOptions" {
        ..SWING;
        /// The number of layers of noise, each twice as fast and half as strong as the one before.
        octaves: Whole(1.0..=8.0) = 1;
        ..SEEDED;
        ..MODIFIER;
    }

    /// The options of `hero:driven`.
    DRIVEN as "DrivenOptions" {
        ..TARGET;
        /// The joint whose swing from its rest pose, in degrees, is the input.
        bend: Name, or "required without `value`";
        /// Makes the input the signed rotation of `bend` about this axis.
        about: Axis, or "none";
        /// Any value as the input, in place of `bend`.
        value: Value(ANY), or "none";
        /// The curve, as pairs of an input and an output, in ascending order of input.
        keys: Raw("number[][]") in "the input's and the target's units";
        /// How the curve is interpolated between keys.
        ease: Choice<bool>(&[("linear", false), ("smooth", true)]) = false;
        ..MODIFIER;
    }
}

pub fn wave(call: &Call) -> LuaResult<Value> {
    declare(call, WAVE.table, |builder, options| {
        Ok(Wave {
            oscillator: oscillator(builder, options)?,
            phase: builder.value(options, WAVE.phase)?,
            damping: options.value(WAVE.damping)?,
            cosine: options.value(WAVE.shape)?,
        })
    })
}

pub fn noise(call: &Call) -> LuaResult<Value> {
    declare(call, NOISE.table, |builder, options| {
        Ok(Noise {
            oscillator: oscillator(builder, options)?,
            octaves: options.value(NOISE.octaves)? as u32,
            seed: seed(builder, options)?,
        })
    })
}

fn oscillator(builder: &Builder, options: &Options) -> LuaResult<Oscillator> {
    // A missing amplitude is reported ahead of any mistake in the target.
    options.need(SWING.amplitude)?;
    Ok(Oscillator {
        channels: channels(builder, options)?,
        amplitude: builder.value(options, SWING.amplitude)?,
        offset: builder.value(options, SWING.offset)?,
        frequency: builder.value(options, SWING.frequency)?,
        lag: builder.value(options, SWING.lag)?,
        falloff: builder.value(options, SWING.falloff)?,
    })
}

/// The drives that a wave moves, each with its depth in the chain.
fn channels(builder: &Builder, options: &Options) -> LuaResult<Vec<OscillatorChannel>> {
    options.at_most_one(&[TARGET.morph.name, SWING.chain.name])?;
    let chain = options.value(SWING.chain)?;
    if chain.is_none()
        && let Some(stray) = options.given(SWING.lag)?.or(options.given(SWING.falloff)?)
    {
        return stray
            .refuse(format_args!("{} is for a chain; add chain = true, or the name of its last joint", stray.name));
    }
    if let Some(drives) = morph_target(builder, options)? {
        return Ok(drives.into_iter().map(|drive| OscillatorChannel { drive, depth: 0 }).collect());
    }
    let first = builder.joint(&options.need(TARGET.joint)?)?;
    let joints = match chain {
        Some(chain) if !chain.is_false() => {
            let last = match chain.value {
                Value::Boolean(_) => None,
                Value::String(_) => Some(builder.joint(&chain)?),
                _ => return chain.must_be("true or the name of the chain's last joint"),
            };
            chain.check(setup::wave_chain(builder.model(), first, last))?
        }
        _ => vec![(first, 0)],
    };
    joints
        .into_iter()
        .map(|(joint, depth)| Ok(OscillatorChannel { drive: joint_drive(builder, options, joint)?, depth }))
        .collect()
}

pub fn driven(call: &Call) -> LuaResult<Value> {
    declare(call, DRIVEN.table, |builder, options| {
        Ok(DrivenKey {
            drives: target_drives(builder, options)?,
            smooth: options.value(DRIVEN.ease)?,
            keys: curve(&options.value(DRIVEN.keys)?)?,
            driver: driver(builder, options)?,
        })
    })
}

fn driver(builder: &Builder, options: &Options) -> LuaResult<Driver> {
    options.at_most_one(&[DRIVEN.value.name, DRIVEN.bend.name])?;
    options.at_most_one(&[DRIVEN.value.name, DRIVEN.about.name])?;
    if let Some(value) = builder.value(options, DRIVEN.value)? {
        return Ok(Driver::Value(value));
    }
    let Some(joint) = options.read(DRIVEN.bend, |joint| builder.joint(joint))? else {
        return options.whole.refuse(format_args!("{} needs a joint as 'bend', or a 'value'", options.whole.name));
    };
    Ok(match options.value(DRIVEN.about)? {
        Some(axis) => Driver::Turn { joint, axis: builder.character_space().in_joint(joint, axis) },
        None => {
            Driver::Bend { joint, bone: setup::bone_vector(&builder.model().skeleton, joint).normalize_or(Vec3::Y) }
        }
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
