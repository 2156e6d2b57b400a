//! What all modifiers share, with `hero:wave` and `hero:modifier`.

use super::Builder;
use super::target::TARGET_KEYS;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::Call;
use mlua::Value;
use moonrig_core::modifier::{Link, Modifier, ModifierInstance, Swing, Wave};

pub(super) const SWING_KEYS: &[&str] = &["amplitude", "frequency", "offset", "chain", "lag", "falloff"];
const MAX_MODIFIERS: usize = 1024;

/// Declares a modifier whose own options are `keys`.
pub(super) fn declare<E: Modifier>(
    call: &Call,
    keys: &[&[&str]],
    effect: impl FnOnce(&Builder, &Options) -> LuaResult<E>,
) -> LuaResult<Value> {
    add(call, keys, |modifier, builder, options| Ok(modifier.with(effect(builder, options)?))).map(|_| Value::Nil)
}

/// The name of the character's modifier of a kind that it can have only one of.
pub(super) fn name_of_kind<E: Modifier>(call: &Call) -> LuaResult<Option<std::sync::Arc<str>>> {
    let is_one = |modifier: &&ModifierInstance| modifier.of_kind::<E>().is_some();
    call.with_character(|character| Ok(character.modifiers.iter().find(is_one).map(|found| found.name.clone())))
}

/// Its `seed`, or else one from its own name and its character's.
pub(super) fn seed(builder: &Builder, options: &Options) -> LuaResult<u64> {
    let call = builder.call;
    builder.is_personal.set(true);
    let names = call.with_character(|character| Ok(format!("{}/{}", character.name, call.arg(1, "").text()?)))?;
    let of_names = names.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
    Ok(options.read("seed", Arg::number)?.map_or(of_names, f64::to_bits))
}

/// Reads what all modifiers have, and returns the new one's index. `finish` runs only for the first character to declare
/// an effect, but for every one that declares a Lua function or a ragdoll.
pub(super) fn add(
    call: &Call,
    keys: &[&[&str]],
    finish: impl FnOnce(ModifierInstance, &Builder, &Options) -> LuaResult<ModifierInstance>,
) -> LuaResult<usize> {
    let mut builder = Builder::for_method(call)?;
    let name = call.arg(1, "the modifier's name").new_name()?;
    let (table, count) =
        (call.table(2, &format!("modifier '{name}'")), call.with_character(|own| Ok(own.modifiers.len()))?);
    if count == MAX_MODIFIERS {
        return table.refuse(format_args!("a character can have at most {MAX_MODIFIERS} modifiers"));
    }
    let modifier = builder.shared((call.name, &name, count), &table, |builder| {
        let options = table.options(&[&keys.concat(), &["weight"]])?;
        let plain = ModifierInstance::scripted(name.as_str().into(), builder.number_or(&options, "weight", 1.0)?);
        finish(plain, builder, &options).inspect(|made| builder.is_personal.update(|was| was || made.pause().is_some()))
    })?;
    let index = call.context.scene.borrow_mut().add_modifier(builder.character, modifier)?;
    crate::lua::Declaration::note(call, builder.character, &name, &table)?;
    builder.commit(false);
    Ok(index)
}

pub fn modifier(call: &Call) -> LuaResult<Value> {
    let mut apply = None;
    let index = add(call, &[&["apply"]], |modifier, builder, options| {
        apply = Some((builder.character, options.need("apply")?.function()?));
        Ok(modifier)
    })?;
    apply.into_iter().for_each(|(character, apply)| {
        call.context.callbacks.borrow_mut().characters[character].modifiers.push((index, apply))
    });
    Ok(Value::Nil)
}

pub fn wave(call: &Call) -> LuaResult<Value> {
    declare(call, &[TARGET_KEYS, SWING_KEYS, &["phase", "shape", "damping"]], |builder, options| {
        Ok(Wave {
            swing: builder.swing(options)?,
            phase: builder.number_or(options, "phase", 0.0)?,
            damping: options.read("damping", Arg::seconds)?.unwrap_or(0.0),
            cosine: options
                .read("shape", |shape| shape.choice("shape", &[("sin", false), ("cos", true)]))?
                .unwrap_or(false),
        })
    })
}

impl Builder<'_> {
    pub(super) fn swing(&self, options: &Options) -> LuaResult<Swing> {
        options.need("amplitude")?;
        Ok(Swing {
            links: self.links(options)?,
            amplitude: self.number_or(options, "amplitude", 0.0)?,
            offset: self.number_or(options, "offset", 0.0)?,
            frequency: self.number_or(options, "frequency", 1.0)?,
            lag: self.number_or(options, "lag", 0.0)?,
            falloff: self.number_or(options, "falloff", 1.0)?,
        })
    }

    fn links(&self, options: &Options) -> LuaResult<Vec<Link>> {
        options.at_most_one(&["morph", "chain"])?;
        let chain = options.get("chain")?.filter(|chain| chain.value != Value::Boolean(false));
        if let Some(stray) =
            options.get("lag")?.or(options.get("falloff")?).filter(|_| matches!(options.get("chain"), Ok(None)))
        {
            return stray.refuse(format_args!(
                "{} is for a chain; add chain = true, or the name of its last joint",
                stray.name
            ));
        }
        if let Some(drives) = self.morph_target(options)? {
            return Ok(drives.into_iter().map(|drive| Link { drive, depth: 0 }).collect());
        }
        let first = self.joint(&options.need("joint")?)?;
        let joints = chain.map_or(Ok(vec![(first, 0)]), |chain| self.chain(first, &chain))?;
        joints.into_iter().map(|(joint, depth)| Ok(Link { drive: self.joint_drive(options, joint)?, depth })).collect()
    }

    /// Joints with their depths: all below `first`, or those on the way to a last one.
    fn chain(&self, first: usize, chain: &Arg) -> LuaResult<Vec<(usize, usize)>> {
        let (model, skeleton) = (&self.library.model, &self.library.model.skeleton);
        let mut joints = skeleton.subtree(first);
        if chain.value == Value::Boolean(true) {
            // On a skinned model, a rigid part is a prop: it goes with the hand, but does not wobble in it.
            let is_prop = |joint| !model.skins.is_empty() && model.parts.iter().any(|part| part.joint == joint);
            joints.retain(|&(joint, _)| joint == first || !is_prop(joint));
            return Ok(joints);
        } else if !chain.value.is_string() {
            return chain.must_be("true or the name of the chain's last joint");
        }
        let last = self.joint(chain)?;
        joints.retain(|&(joint, _)| skeleton.ancestry(last).any(|above| above == joint));
        let name = |joint: usize| &skeleton.joints()[joint].name;
        if joints.is_empty() {
            chain.refuse(format_args!("joint '{}' is not below '{}'", name(last), name(first)))
        } else {
            Ok(joints)
        }
    }
}
