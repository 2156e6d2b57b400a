//! What all modifiers share: their name and weight, random seeds, and the joint channel or morph target that they move.
//! `hero:modifier`, which is nothing more than that and a Lua function, is here too.

use super::Builder;
use crate::lua::arg::{ANY, Arg};
use crate::lua::bind::Call;
use crate::lua::options::{OptionTable, Options, options};
use crate::lua::{Declaration, LuaResult};
use mlua::Value;
use moonrig_core::modifier::{Modifier, ModifierInstance};
use moonrig_core::rig::Drive;
use std::sync::Arc;

const MAX_MODIFIERS: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum JointChannel {
    Rotation,
    Translation,
    Scale,
}

const CHANNELS: &[(&str, JointChannel)] =
    &[("rotation", JointChannel::Rotation), ("translation", JointChannel::Translation), ("scale", JointChannel::Scale)];

options! {
    /// The option that every modifier takes.
    pub(super) MODIFIER as "Modifier" {
        /// How much of the modifier's result is blended into the pose, from 0 to 1.
        weight: Value(ANY) = 1.0;
    }

    /// The option of modifiers that move at random.
    pub(super) SEEDED as "Seeded" {
        /// The random seed. The same seed always gives the same motion.
        seed: Raw("number"), or "made from the character's and the modifier's names";
    }

    /// What is moved: one channel of a joint, or a morph target. The target's unit is degrees for a rotation, metres
    /// for a translation, an amount added to a factor of 1 for a scale, and an amount added to a morph's weight.
    pub(super) TARGET as "Target" {
        /// The name or humanoid role of the joint that is moved.
        joint: Name, or "required without `morph`";
        /// The name of the morph target that is moved, in place of a joint.
        morph: Name, or "none";
        /// Which part of the joint's transform is changed.
        channel: Choice<JointChannel>(CHANNELS) = JointChannel::Rotation;
        /// The axis that the joint rotates about, or moves or scales along.
        axis: Axis, or "required, except that a scale is uniform";
    }

    /// The options of `hero:modifier`.
    SCRIPTED as "LuaModifierOptions" {
        /// The function that changes the pose. It is called each tick, with the tick's length in seconds.
        apply: Raw("fun(pose: mr.Pose, dt: number)");
        ..MODIFIER;
    }
}

/// Declares a modifier whose options are those of `table`.
pub(super) fn declare<M: Modifier>(
    call: &Call,
    table: &'static OptionTable,
    read: impl FnOnce(&Builder, &Options) -> LuaResult<M>,
) -> LuaResult<Value> {
    add(call, |arg| arg.options(table), |instance, builder, options| Ok(instance.with(read(builder, options)?)))?;
    Ok(Value::Nil)
}

/// Adds a modifier with its name and weight, and returns its index. `check_keys` and `finish` run only for the first of
/// the characters that share a modifier. A Lua function or a ragdoll is never shared.
pub(super) fn add(
    call: &Call,
    check_keys: impl FnOnce(&Arg) -> LuaResult<Options>,
    finish: impl FnOnce(ModifierInstance, &Builder, &Options) -> LuaResult<ModifierInstance>,
) -> LuaResult<usize> {
    let mut builder = Builder::for_method(call)?;
    let (name, table) = name_and_table(call)?;
    let (count, has_sockets) =
        call.with_character(|character| Ok((character.modifiers.len(), character.has_sockets())))?;
    if count == MAX_MODIFIERS {
        return table.refuse(format_args!("a character can have at most {MAX_MODIFIERS} modifiers"));
    }
    let modifier = builder.shared((call.name, &name, count, has_sockets), &table, |builder| {
        let options = check_keys(&table)?;
        let plain = ModifierInstance::scripted(name.as_str().into(), builder.value(&options, MODIFIER.weight)?);
        let modifier = finish(plain, builder, &options)?;
        if modifier.pause().is_some() {
            builder.mark_per_character();
        }
        Ok(modifier)
    })?;
    let index = call.context.scene.borrow_mut().add_modifier(builder.character, modifier)?;
    Declaration::note(call, builder.character, &name, &table)?;
    builder.commit(false);
    Ok(index)
}

/// The two arguments of a method that declares a modifier.
pub(super) fn name_and_table(call: &Call) -> LuaResult<(String, Arg)> {
    let name = call.arg(1, "the modifier's name").new_name()?;
    let table = call.table(2, &format!("modifier '{name}'"));
    Ok((name, table))
}

/// The name of the character's modifier of a kind that it can have only one of.
pub(super) fn name_of_kind<M: Modifier>(call: &Call) -> LuaResult<Option<Arc<str>>> {
    let is_one = |modifier: &&ModifierInstance| modifier.of_kind::<M>().is_some();
    call.with_character(|character| Ok(character.modifiers.iter().find(is_one).map(|found| found.name.clone())))
}

/// Reads a modifier's `seed`, or else makes one from its name and its character's.
pub(super) fn seed(builder: &Builder, options: &Options) -> LuaResult<u64> {
    let call = builder.call;
    builder.mark_per_character();
    let names = call.with_character(|character| Ok(format!("{}/{}", character.name, call.arg(1, "").text()?)))?;
    let of_names = names.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
    Ok(options.read(SEEDED.seed, Arg::number)?.map_or(of_names, f64::to_bits))
}

pub fn modifier(call: &Call) -> LuaResult<Value> {
    let mut apply = None;
    let index = add(
        call,
        |arg| arg.options(SCRIPTED.table),
        |instance, builder, options| {
            apply = Some((builder.character, options.value(SCRIPTED.apply)?.function()?));
            Ok(instance)
        },
    )?;
    if let Some((character, apply)) = apply {
        call.context.callbacks.borrow_mut().characters[character].modifiers.push((index, apply));
    }
    Ok(Value::Nil)
}

/// Reads a [`TARGET`]: one drive for a joint, or one for each mesh that has the morph target.
pub(super) fn target_drives(builder: &Builder, options: &Options) -> LuaResult<Vec<Drive>> {
    match morph_target(builder, options)? {
        Some(drives) => Ok(drives),
        None => Ok(vec![joint_drive(builder, options, builder.joint(&options.need(TARGET.joint)?)?)?]),
    }
}

/// The drives of a [`TARGET`] that is a morph target, or `None` if it is a joint.
pub(super) fn morph_target(builder: &Builder, options: &Options) -> LuaResult<Option<Vec<Drive>>> {
    for other in [TARGET.joint.name, TARGET.channel.name, TARGET.axis.name] {
        options.at_most_one(&[TARGET.morph.name, other])?;
    }
    if !options.has(TARGET.morph)? && !options.has(TARGET.joint)? {
        return options.whole.refuse(format_args!("{} needs a 'joint' or a 'morph'", options.whole.name));
    }
    options.read(TARGET.morph, |morph| builder.morph_drives(morph))
}

/// The drive for a [`TARGET`]'s channel and axis on `joint`.
pub(super) fn joint_drive(builder: &Builder, options: &Options, joint: usize) -> LuaResult<Drive> {
    let space = builder.character_space();
    Ok(match options.value(TARGET.channel)? {
        JointChannel::Rotation => space.rotate(joint, options.need_value(TARGET.axis)?),
        JointChannel::Translation => space.translate(joint, options.need_value(TARGET.axis)?),
        JointChannel::Scale => space.scale(joint, options.value(TARGET.axis)?),
    })
}
