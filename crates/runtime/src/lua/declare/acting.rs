//! `hero:converse` and `hero:gesture`.

use super::ik::look_with;
use super::modifier::{MODIFIER, SEEDED, declare, seed};
use crate::lua::LuaResult;
use crate::lua::arg::ANY;
use crate::lua::bind::{Call, CharacterRef};
use crate::lua::options::options;
use glam::Vec3;
use mlua::Value;
use moonrig_core::modifier::acting::{Converse, Gesture};
use moonrig_core::rig::{BodyPart, Role};
use moonrig_core::setup;

options! {
    /// The options of `hero:converse`.
    CONVERSE as "ConverseOptions" {
        /// The character to talk with, and to look at even in silence.
        partner: Raw("mr.Character"), or "whoever speaks nearby";
        /// How far the head dips as it listens.
        nod: Value(ANY) in "degrees" = 7.0;
        /// How far it glances away as it speaks.
        away: Value(ANY) in "degrees" = 18.0;
        ..SEEDED;
        ..MODIFIER;
    }

    /// The options of `hero:gesture`.
    GESTURE as "GestureOptions" {
        /// Which hands may gesture. A free one holds no prop.
        hands: Choice<Option<[bool; 2]>>(&[
            ("free", None), ("both", Some([true, true])), ("left", Some([true, false])), ("right", Some([false, true])),
        ]) = None;
        /// A factor on the size of the beats, up to 3.
        amount: Value(ANY) = 1.0;
        ..SEEDED;
        ..MODIFIER;
    }
}

pub fn converse(call: &Call) -> LuaResult<Value> {
    declare(call, CONVERSE.table, |builder, options| {
        let model = builder.model();
        let Some(head) = model.humanoid.joint(Role::HEAD) else {
            return options.whole.refuse("found no head; name it with humanoid = { head = … }");
        };
        let weights = setup::default_look_weights(model);
        let joints = weights.and_then(|weights| setup::cumulative_look_weights(&model.skeleton, weights));
        let partner = options.read(CONVERSE.partner, |arg| match CharacterRef::of(arg)? {
            CharacterRef(other) if other == builder.character => arg.must_be("another character"),
            CharacterRef(other) => Ok(call.context.scene().characters[other].name.clone()),
        })?;
        Ok(Converse {
            with: partner,
            look: look_with(model, options.whole.check(joints)?, Vec3::Z, None),
            dip: builder.character_space().rotate(head, Vec3::X),
            nod: builder.value(options, CONVERSE.nod)?,
            away: builder.value(options, CONVERSE.away)?,
            seed: seed(builder, options)?,
        })
    })
}

pub fn gesture(call: &Call) -> LuaResult<Value> {
    declare(call, GESTURE.table, |builder, options| {
        let model = builder.model();
        let pairs = [BodyPart::UpperArm, BodyPart::LowerArm, BodyPart::Hand].map(|part| model.humanoid.pair(part));
        let [Some(shoulders), Some(elbows), Some(wrists)] = pairs else {
            return options
                .whole
                .refuse("it needs both upper arms, lower arms and hands; name them with humanoid = { … }");
        };
        let arms = [0, 1].map(|side| [shoulders[side], elbows[side], wrists[side]]);
        let carries = |pair: &[usize]| model.skeleton.ancestry(pair[1]).any(|above| above == pair[0]);
        if !arms.iter().flat_map(|arm| arm.windows(2)).all(carries) {
            return options.whole.refuse("each hand must hang from its lower arm, and that from its upper arm");
        }
        Ok(Gesture {
            arms,
            uses: options.value(GESTURE.hands)?,
            amount: builder.value(options, GESTURE.amount)?,
            seed: seed(builder, options)?,
        })
    })
}
