//! `hero:ragdoll`: a body that is fitted to the rig, and the script's corrections to it.

use super::modifier::{MODIFIER, add};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, NON_NEGATIVE};
use crate::lua::bind::{Call, CharacterRef, RagdollRef};
use crate::lua::options::{Options, options};
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::error::bail;
use moonrig_core::ragdoll::{PartLimit, Ragdoll, RagdollDef, RagdollPart};

const MAX_RAGDOLLS: usize = 256;

options! {
    /// The options of `hero:ragdoll`.
    RAGDOLL as "RagdollOptions" {
        /// The mass of the whole body, which is shared among its parts.
        mass: Float(0.1..=1e5) in "kg" = 70.0;
        /// The body's coefficient of friction.
        friction: Float(0.0..=10.0) = RagdollDef::FRICTION;
        /// The rate at which the joints lose speed. A lower rate is floppier.
        damping: Float(0.1..=100.0) in "1/s" = RagdollDef::DAMPING;
        /// The least impulse with which a hit knocks the character down.
        topple: Float(NON_NEGATIVE) in "N·s", or "1.5 times `mass`";
        /// How long the reaction to a weaker hit lasts.
        recovery: Float(0.05..=60.0) in "s" = RagdollDef::REACTION_TIME;
        /// A factor on the recoil and the steps with which the whole body gives way to a weaker hit.
        stagger: Float(0.0..=4.0) = 1.0;
        /// How strongly the body braces itself when a hit knocks it down. With 0 it goes limp at once.
        brace: Float(0.0..=1.0) = 1.0;
        /// The least speed of an impact that sends a `crash` event.
        crash_speed: Float(0.1..=1e3) in "m/s" = RagdollDef::CRASH_SPEED;
        /// Whether the body pushes other ragdolls even while it is animated.
        solid: Flag = false;
        /// Corrections to single parts, by the part's name.
        parts: Raw("table<string, mr.PartOptions>"), or "none";
        ..MODIFIER;
    }

    /// A correction to one part of a ragdoll.
    PART as "PartOptions" {
        /// The capsule's radius.
        radius: Float(0.001..=100.0) in "m", or "fitted to the model";
        /// The capsule's length from tip to tip.
        length: Float(0.0..=100.0) in "m", or "fitted to the model";
        /// Moves the capsule, along the character's axes in the T-pose.
        offset: Raw("mr.Vector") in "m", or "none";
        /// The part's mass.
        mass: Float(0.001..=1e5) in "kg", or "its share of the body's";
        /// How far the part may swing from the middle of its range. It is not for the hips, an elbow or a knee.
        swing: Float(1.0..=120.0) in "degrees", or "a human's";
        /// How far the part may twist each way. It is not for the hips, an elbow or a knee.
        twist: Float(0.0..=120.0) in "degrees", or "a human's";
        /// The least and the greatest angle from straight of a `lower_arm` or a `lower_leg`, from -170 to 170.
        bend: Raw("number[]") in "degrees", or "a human's";
    }
}

/// With no arguments, it returns the ragdoll that was declared.
pub fn ragdoll(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = call.this()?;
    let has_one = call.with_character(|character| Ok(character.ragdoll.is_some()))?;
    let count = || call.context.scene.borrow().characters.values().filter(|other| other.ragdoll.is_some()).count();
    match (call.arg(1, "").given(), has_one) {
        (None, true) => return call.give(RagdollRef(index)),
        (None, false) => bail!("it has no ragdoll; declare one with :ragdoll(name, options)"),
        (Some(_), true) => bail!("a character can have only one ragdoll"),
        _ if !cfg!(feature = "ragdolls") => {
            bail!("this build of moonrig has no ragdolls; on the web, load with `ragdolls: true`")
        }
        _ if count() == MAX_RAGDOLLS => bail!("a scene can have at most {MAX_RAGDOLLS} ragdolls"),
        _ => {}
    }
    let mut def = None;
    let check_keys = |arg: &Arg| arg.options(RAGDOLL.table);
    let modifier = add(call, check_keys, |instance, builder, options| {
        let mass = options.value(RAGDOLL.mass)?;
        let fitted = unmetered(call.lua, || RagdollDef::new(builder.model(), builder.scale as f32, mass));
        def = Some(corrected(options.whole.check(fitted)?, options)?);
        Ok(instance.as_ragdoll())
    })?;
    call.context.scene.borrow_mut().characters[index].ragdoll = def.map(|def| Box::new(Ragdoll::new(def, modifier)));
    call.give(RagdollRef(index))
}

fn corrected(mut def: RagdollDef, options: &Options) -> LuaResult<RagdollDef> {
    def.friction = options.value(RAGDOLL.friction)?;
    def.damping = options.value(RAGDOLL.damping)?;
    def.topple_impulse = options.value(RAGDOLL.topple)?.unwrap_or(def.topple_impulse);
    def.reaction_time = options.value(RAGDOLL.recovery)?;
    def.stagger = options.value(RAGDOLL.stagger)?;
    def.brace = options.value(RAGDOLL.brace)?;
    def.crash_speed = options.value(RAGDOLL.crash_speed)?;
    def.is_solid = options.value(RAGDOLL.solid)?;
    for (name, corrections) in options.read(RAGDOLL.parts, Arg::entries)?.unwrap_or_default() {
        let part = corrections.check(def.find(&name))?;
        correct_part(&mut def.parts[part], &corrections)?;
    }
    Ok(def)
}

fn correct_part(part: &mut RagdollPart, corrections: &Arg) -> LuaResult<()> {
    let of_other_joints: &[&str] = match part.limit {
        _ if part.parent.is_none() => &[PART.swing.name, PART.twist.name, PART.bend.name],
        PartLimit::Cone { .. } => &[PART.bend.name],
        PartLimit::Hinge { .. } => &[PART.swing.name, PART.twist.name],
    };
    let mut keys = PART.table.keys();
    keys.retain(|key| !of_other_joints.contains(key));
    let options = corrections.options_among(&[&keys])?;
    part.radius = options.value(PART.radius)?.unwrap_or(part.radius);
    part.length = options.value(PART.length)?.unwrap_or(part.length).max(2.0 * part.radius);
    part.mass = options.value(PART.mass)?.unwrap_or(part.mass);
    if let Some(offset) = options.value(PART.offset)? {
        match offset.vector()? {
            near if near.length() <= 100.0 => part.pivot -= near.as_vec3(),
            _ => return offset.must_be("at most 100 m long"),
        }
    }
    match &mut part.limit {
        PartLimit::Cone { swing, twist, .. } => {
            *swing = options.value(PART.swing)?.unwrap_or(*swing);
            *twist = options.value(PART.twist)?.unwrap_or(*twist);
        }
        PartLimit::Hinge { bend, .. } => *bend = options.read(PART.bend, bend_range)?.unwrap_or(*bend),
    }
    Ok(())
}

fn bend_range(bend: &Arg) -> LuaResult<[f32; 2]> {
    match bend.pair()? {
        (least, most) if -170.0 <= least && least <= most && most <= 170.0 => Ok([least as f32, most as f32]),
        (least, most) => bend.refuse(format_args!(
            "'bend' must be two angles from -170 to 170, the lesser first, not {{ {least}, {most} }}"
        )),
    }
}
