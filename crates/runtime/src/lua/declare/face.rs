//! `hero:emotion`, `hero:blink`, `hero:glance` and `hero:nod`, and the postures that faces are made of.

use super::Builder;
use super::modifier::{declare, seed};
use super::target::TARGET_KEYS;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use glam::Vec3;
use mlua::Value;
use moonrig_core::expr::Kind;
use moonrig_core::modifier::face::{
    Blink, EMOTIONS, Emotion, Eyes, FaceShape, Feeling, Glance, Morphs, Nod, morphs_in,
};

pub fn emotion(call: &Call) -> LuaResult<Value> {
    let table = call.table(2, "the emotions");
    let fields = if table.value.is_table() { table.entries()? } else { Vec::new() };
    let own = fields.iter().find(|(key, _)| key == "shapes").map(|(_, shapes)| shapes.entries()).transpose()?;
    let own = own.unwrap_or_default();
    let mut names: Vec<&str> =
        EMOTIONS.iter().map(|(name, _)| *name).chain(own.iter().map(|(name, _)| &**name)).collect();
    names.retain(|name| !["shapes", "damping", "weight"].contains(name));
    declare(call, &[&names, &["shapes", "damping"]], |builder, options| {
        let (morphs, mut feelings) = (Morphs::of(&builder.library.model), Vec::new());
        for (name, strength) in fields.iter().filter(|(key, _)| names.contains(&key.as_str())) {
            let posture = match own.iter().find(|(own, _)| own == name) {
                Some((_, shape)) => builder.posture(shape)?,
                None => morphs.emotion(name),
            };
            if posture.is_empty() {
                return strength.refuse(format_args!("found no morphs for '{name}'; give shapes = {{ {name} = … }}"));
            }
            feelings.push(Feeling { name: name.clone(), strength: builder.formula(strength, Kind::Number)?, posture });
        }
        Ok(Emotion { feelings, damping: options.read("damping", Arg::seconds)?.unwrap_or(0.1) })
    })
}

pub fn blink(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["shape", "every", "duration", "seed"]], |builder, options| {
        let shut = options.read("shape", |shape| builder.posture(shape))?;
        let morphs = Morphs::of(&builder.library.model);
        let shut = shut.unwrap_or_else(|| morphs.blink());
        if shut.is_empty() {
            return options.whole.refuse("found no morph that shuts the eyes; name one with 'shape'");
        }
        Ok(Blink {
            shutting: morphs.shutting_eyes(&morphs_in(&shut).collect::<Vec<_>>()),
            shut,
            every: builder.number_or(options, "every", 3.5)?,
            duration: options.read("duration", |duration| duration.within(0.01..=10.0))?.unwrap_or(0.2),
            seed: seed(builder, options)?,
        })
    })
}

pub fn glance(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["amount", "every", "seed"]], |builder, options| {
        let Some(eyes) = Eyes::of(&builder.library.model) else {
            return options
                .whole
                .refuse("found no eyes; name their joints with humanoid = { left_eye = …, right_eye = … }");
        };
        Ok(Glance {
            ways: eyes.per_degree(),
            eyes,
            amount: builder.number_or(options, "amount", 4.0)?,
            every: builder.number_or(options, "every", 1.2)?,
            seed: seed(builder, options)?,
        })
    })
}

pub fn nod(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["joint", "amount", "brows", "seed"]], |builder, options| {
        let model = &builder.library.model;
        let Some(head) = options.read("joint", |joint| builder.joint(joint))?.or(model.joint("head").ok()) else {
            return options.whole.refuse("found no head; name one with 'joint'");
        };
        let raised = options.read("brows", |share| share.within(0.0..=1.0))?.unwrap_or(0.4) as f32;
        let morphs = Morphs::of(model);
        Ok(Nod {
            head: Vec3::AXES.map(|axis| builder.stance().rotate(head, axis)),
            lowering: morphs.lowering_brows(),
            brows: morphs.brows().into_iter().map(|(drive, amount)| (drive, amount * raised)).collect(),
            amount: builder.number_or(options, "amount", 3.0)?,
            seed: seed(builder, options)?,
        })
    })
}

impl Builder<'_> {
    /// A morph's name, or a table of morphs' weights by name and of listed targets, each with an `amount`.
    pub(super) fn posture(&self, arg: &Arg) -> LuaResult<FaceShape> {
        if !arg.value.is_table() {
            return Ok(self.morph_drives(arg)?.into_iter().map(|drive| (drive, 1.0)).collect());
        }
        let ((mut targets, mut weights), mut posture) = (arg.split()?, FaceShape::new());
        if weights.iter().any(|(key, own)| TARGET_KEYS.contains(&key.as_str()) && own.value.is_string()) {
            (targets, weights) = (vec![arg.clone()], Vec::new());
        }
        for (name, weight) in weights {
            let (name, weight) = (Arg { value: self.call.give(name)?, ..weight.clone() }, weight.amount()? as f32);
            posture.extend(self.morph_drives(&name)?.into_iter().map(|drive| (drive, weight)));
        }
        for target in targets {
            let options = target.options(&[TARGET_KEYS, &["amount"]])?;
            let amount = options.need("amount")?.amount()? as f32;
            posture.extend(self.target_drives(&options)?.into_iter().map(|drive| (drive, amount)));
        }
        Ok(posture)
    }
}
