//! `hero:emotion`, `hero:blink`, `hero:glance` and `hero:nod`, and the face shapes that they and lip sync take.

use super::Builder;
use super::modifier::{MODIFIER, SEEDED, TARGET, add, declare, seed, target_drives};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::bind::Call;
use crate::lua::options::options;
use glam::Vec3;
use mlua::Value;
use moonrig_core::expr::Kind;
use moonrig_core::modifier::face::{Blink, Emotion, EmotionShape, Eyes, FaceMorphs, FaceShape, Glance, Nod, morphs_in};

options! {
    /// The options of `hero:emotion`. It also takes a strength under the name of each of your own `shapes`.
    EMOTION as "EmotionOptions" {
        /// The strength of happiness, from 0 to 1.
        happy: Value(ANY), or "not shown";
        /// The strength of sadness, from 0 to 1.
        sad: Value(ANY), or "not shown";
        /// The strength of anger, from 0 to 1.
        angry: Value(ANY), or "not shown";
        /// The strength of surprise, from 0 to 1.
        surprised: Value(ANY), or "not shown";
        /// The strength of disgust, from 0 to 1.
        disgusted: Value(ANY), or "not shown";
        /// The strength of fear, from 0 to 1.
        afraid: Value(ANY), or "not shown";
        /// Face shapes by name, which add emotions or replace built-in ones.
        shapes: Raw("table<string, mr.Posture>"), or "none";
        /// The half-life with which changes of strength are smoothed.
        damping: Number(NON_NEGATIVE) in "s" = 0.1;
        ..MODIFIER;
    }

    /// The options of `hero:blink`.
    BLINK as "BlinkOptions" {
        /// The face shape that closes the eyes.
        shape: Raw("mr.Posture"), or "found by name";
        /// The mean interval between blinks.
        every: Value(ANY) in "s" = 3.5;
        /// How long one blink lasts.
        duration: Number(0.01..=10.0) in "s" = 0.2;
        ..SEEDED;
        ..MODIFIER;
    }

    /// The options of `hero:glance`.
    GLANCE as "GlanceOptions" {
        /// How far the eyes dart.
        amount: Value(ANY) in "degrees" = 4.0;
        /// The mean interval between eye darts.
        every: Value(ANY) in "s" = 1.2;
        ..SEEDED;
        ..MODIFIER;
    }

    /// The options of `hero:nod`.
    NOD as "NodOptions" {
        /// The joint that nods.
        joint: Name, or "the head";
        /// How far the head dips on a stressed syllable.
        amount: Value(ANY) in "degrees" = 3.0;
        /// The weight to which the brows rise on a stressed syllable.
        brows: Float(0.0..=1.0) = 0.4;
        ..SEEDED;
        ..MODIFIER;
    }

    /// An unnamed item of a face shape.
    SHAPE_ITEM as "PostureItem" {
        ..TARGET;
        /// How far the target moves when the shape shows fully.
        amount: Float(ANY) in "the target's unit";
    }
}

/// The emotions that are found on a face by name.
const BUILT_IN_EMOTIONS: [&str; 6] = [
    EMOTION.happy.name,
    EMOTION.sad.name,
    EMOTION.angry.name,
    EMOTION.surprised.name,
    EMOTION.disgusted.name,
    EMOTION.afraid.name,
];

pub fn emotion(call: &Call) -> LuaResult<Value> {
    let table = call.table(2, "the emotions");
    let fields = if table.value.is_table() { table.entries()? } else { Vec::new() };
    let shapes = fields.iter().find(|(key, _)| key == EMOTION.shapes.name);
    let shapes = shapes.map(|(_, shapes)| shapes.entries()).transpose()?.unwrap_or_default();
    let mut settings = EMOTION.table.keys();
    settings.retain(|key| !BUILT_IN_EMOTIONS.contains(key));
    let mut emotions = BUILT_IN_EMOTIONS.to_vec();
    emotions.extend(shapes.iter().map(|(name, _)| name.as_str()).filter(|name| !settings.contains(name)));
    let check_keys = |arg: &Arg| arg.options_among(&[&emotions, &settings]);
    add(call, check_keys, |instance, builder, options| {
        let morphs = FaceMorphs::of(builder.model());
        let mut feelings = Vec::new();
        let shape_of = |builder: &_, name: &str| match shapes.iter().find(|(other, _)| other == name) {
            Some((_, shape)) => face_shape(builder, shape),
            None => Ok(morphs.emotion(name)),
        };
        for (name, strength) in fields.iter().filter(|(key, _)| emotions.contains(&key.as_str())) {
            let shape = shape_of(builder, name)?;
            if shape.is_empty() {
                return strength.refuse(format_args!("found no morphs for '{name}'; give shapes = {{ {name} = … }}"));
            }
            let strength = builder.formula(strength, Kind::Number)?;
            feelings.push(EmotionShape { name: name.clone(), strength, shape });
        }
        // A line can ask for any of the others.
        for name in &emotions {
            if feelings.iter().all(|feeling| feeling.name != *name) {
                let (shape, strength) = (shape_of(builder, name)?, moonrig_core::expr::Formula::of(0.0));
                feelings.extend((!shape.is_empty()).then(|| EmotionShape { name: (*name).into(), strength, shape }));
            }
        }
        Ok(instance.with(Emotion { shapes: feelings, damping: options.value(EMOTION.damping)? }))
    })?;
    Ok(Value::Nil)
}

pub fn blink(call: &Call) -> LuaResult<Value> {
    declare(call, BLINK.table, |builder, options| {
        let morphs = FaceMorphs::of(builder.model());
        let shut = options.read(BLINK.shape, |shape| face_shape(builder, shape))?.unwrap_or_else(|| morphs.blink());
        if shut.is_empty() {
            return options.whole.refuse("found no morph that shuts the eyes; name one with 'shape'");
        }
        Ok(Blink {
            shutting: morphs.shutting_eyes(&morphs_in(&shut).collect::<Vec<_>>()),
            shut,
            every: builder.value(options, BLINK.every)?,
            duration: options.value(BLINK.duration)?,
            seed: seed(builder, options)?,
        })
    })
}

pub fn glance(call: &Call) -> LuaResult<Value> {
    declare(call, GLANCE.table, |builder, options| {
        let Some(eyes) = Eyes::of(builder.model()) else {
            return options
                .whole
                .refuse("found no eyes; name their joints with humanoid = { left_eye = …, right_eye = … }");
        };
        Ok(Glance {
            per_degree: eyes.per_degree(),
            eyes,
            amount: builder.value(options, GLANCE.amount)?,
            every: builder.value(options, GLANCE.every)?,
            seed: seed(builder, options)?,
        })
    })
}

pub fn nod(call: &Call) -> LuaResult<Value> {
    declare(call, NOD.table, |builder, options| {
        let model = builder.model();
        let Some(head) = options.read(NOD.joint, |joint| builder.joint(joint))?.or(model.joint("head").ok()) else {
            return options.whole.refuse("found no head; name one with 'joint'");
        };
        let raised = options.value(NOD.brows)?;
        let morphs = FaceMorphs::of(model);
        Ok(Nod {
            head: Vec3::AXES.map(|axis| builder.character_space().rotate(head, axis)),
            lowering: morphs.lowering_brows(),
            brows: morphs.brows().into_iter().map(|(drive, amount)| (drive, amount * raised)).collect(),
            amount: builder.value(options, NOD.amount)?,
            seed: seed(builder, options)?,
        })
    })
}

/// Reads a morph target's name, one [`SHAPE_ITEM`], or a table of such items and of weights by morph target.
pub(super) fn face_shape(builder: &Builder, arg: &Arg) -> LuaResult<FaceShape> {
    if !arg.value.is_table() {
        return Ok(builder.morph_drives(arg)?.into_iter().map(|drive| (drive, 1.0)).collect());
    }
    let (items, weights) = arg.split()?;
    let is_one_item = weights.iter().any(|(key, value)| TARGET.table.has(key) && value.value.is_string());
    let (items, weights) = if is_one_item { (vec![arg.clone()], Vec::new()) } else { (items, weights) };
    let mut shape = FaceShape::new();
    for (name, weight) in weights {
        let name = Arg { value: builder.call.give(name)?, ..weight.clone() };
        let weight = weight.amount()? as f32;
        shape.extend(builder.morph_drives(&name)?.into_iter().map(|drive| (drive, weight)));
    }
    for item in items {
        let options = item.options(SHAPE_ITEM.table)?;
        let amount = options.value(SHAPE_ITEM.amount)?;
        shape.extend(target_drives(builder, &options)?.into_iter().map(|drive| (drive, amount)));
    }
    Ok(shape)
}

#[cfg(test)]
mod tests {
    #[test]
    fn there_is_an_option_for_each_emotion_that_the_core_can_find() {
        assert_eq!(super::BUILT_IN_EMOTIONS, moonrig_core::modifier::face::EMOTIONS.map(|(name, _)| name));
    }
}
