//! `hero:ragdoll`.

use super::modifier::add;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::{Call, CharacterRef, RagdollRef};
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::error::bail;
use moonrig_core::ragdoll::{Limit, Part, Ragdoll, RagdollDef};
use std::ops::RangeInclusive;

const MAX_RAGDOLLS: usize = 256;
/// Kilograms.
const USUAL_MASS: f32 = 70.0;
const KEYS: &[&str] = &["mass", "friction", "damping", "topple", "recovery", "crash_speed", "solid", "parts"];

/// With no arguments, it gives the one that was declared.
pub fn ragdoll(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = call.this()?;
    let has_one = call.with_character(|character| Ok(character.ragdoll.is_some()))?;
    let count = || call.context.scene.borrow().characters.values().filter(|other| other.ragdoll.is_some()).count();
    match (call.arg(1, "").given(), has_one) {
        (None, true) => return call.give(RagdollRef(index)),
        (None, false) => bail!("it has no ragdoll; declare one with :ragdoll(name, options)"),
        (Some(_), true) => bail!("a character can have only one ragdoll"),
        _ if count() == MAX_RAGDOLLS => bail!("a scene can have at most {MAX_RAGDOLLS} ragdolls"),
        _ => {}
    }
    let mut plan = None;
    let modifier = add(call, &[KEYS], |modifier, builder, options| {
        let mass = number(options, "mass", 0.1..=1e5, USUAL_MASS)?;
        let model = &builder.library.model;
        let fitted = options.whole.check(unmetered(call.lua, || RagdollDef::new(model, builder.scale as f32, mass)))?;
        plan = Some(corrected(fitted, options)?);
        Ok(modifier.as_ragdoll())
    })?;
    call.context.scene.borrow_mut().characters[index].ragdoll = plan.map(|plan| Box::new(Ragdoll::new(plan, modifier)));
    call.give(RagdollRef(index))
}

fn number(options: &Options, key: &str, range: RangeInclusive<f64>, usual: f32) -> LuaResult<f32> {
    Ok(options.read(key, |arg| arg.within(range))?.map_or(usual, |own| own as f32))
}

fn corrected(mut plan: RagdollDef, options: &Options) -> LuaResult<RagdollDef> {
    plan.friction = number(options, "friction", 0.0..=10.0, plan.friction)?;
    plan.damping = number(options, "damping", 0.1..=100.0, plan.damping)?;
    plan.topple = number(options, "topple", 0.0..=1e9, plan.topple)?;
    plan.recovery = number(options, "recovery", 0.05..=60.0, plan.recovery)?;
    plan.crash_speed = number(options, "crash_speed", 0.1..=1e3, plan.crash_speed)?;
    plan.is_solid = options.flag("solid")?;
    for (name, corrections) in options.read("parts", Arg::entries)?.into_iter().flatten() {
        let part = corrections.check(plan.find(&name))?;
        correct(&mut plan.parts[part], &corrections)?;
    }
    Ok(plan)
}

fn correct(part: &mut Part, corrections: &Arg) -> LuaResult<()> {
    let limits: &[&str] = match part.limit {
        _ if part.parent.is_none() => &[],
        Limit::Cone { .. } => &["swing", "twist"],
        Limit::Hinge { .. } => &["bend"],
    };
    let options = corrections.options(&[&["radius", "length", "offset", "mass"], limits])?;
    part.radius = number(&options, "radius", 0.001..=100.0, part.radius)?;
    part.length = number(&options, "length", 0.0..=100.0, part.length)?.max(2.0 * part.radius);
    part.mass = number(&options, "mass", 0.001..=1e5, part.mass)?;
    if let Some(offset) = options.get("offset")? {
        match offset.vector()? {
            near if near.length() <= 100.0 => part.pivot -= near.as_vec3(),
            _ => return offset.must_be("at most 100 m long"),
        }
    }
    match &mut part.limit {
        Limit::Cone { swing, twist, .. } => {
            *swing = number(&options, "swing", 1.0..=120.0, *swing)?;
            *twist = number(&options, "twist", 0.0..=120.0, *twist)?;
        }
        Limit::Hinge { bend, .. } => *bend = options.read("bend", range)?.unwrap_or(*bend),
    }
    Ok(())
}

fn range(bend: &Arg) -> LuaResult<[f32; 2]> {
    match bend.pair()? {
        (least, most) if -170.0 <= least && least <= most && most <= 170.0 => Ok([least as f32, most as f32]),
        (least, most) => bend.refuse(format_args!(
            "'bend' must be two angles from -170 to 170, the lesser first, not {{ {least}, {most} }}"
        )),
    }
}
