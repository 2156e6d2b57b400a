//! `hero:layer`, with masks and additive references.

use super::Builder;
use super::motion::Nest;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use mlua::Value;
use moonrig_core::error::Error;
use moonrig_core::graph::{Additive, ClipOptions, Layer};
use moonrig_core::rig::{Channel, Mask};
use std::sync::Arc;

const KEYS: &[&str] = &["weight", "mask", "space", "additive", "root_motion"];
const MAX_LAYERS: usize = 256;

pub fn layer(call: &Call) -> LuaResult<Value> {
    let mut builder = Builder::for_method(call)?;
    let name: Arc<str> = call.arg(1, "the layer's name").new_name()?.into();
    let table = call.table(2, &format!("layer '{name}'"));
    let below = call.with_character(|character| Ok(character.graph.declared().len()))?;
    if table.value.is_nil() {
        return table.must_be("a table");
    } else if below == MAX_LAYERS {
        return table.refuse(format_args!("a character can have at most {MAX_LAYERS} layers"));
    }
    let layer = builder.shared((&name, below == 0), &table, |builder| read(builder, &name, &table, below == 0))?;
    call.with_character(|character| Ok(character.graph.add_layer(layer)?))?;
    builder.commit(false);
    Ok(Value::Nil)
}

fn read(builder: &Builder, name: &Arc<str>, table: &Arg, is_bottom: bool) -> LuaResult<Arc<Layer>> {
    let (motion, options) =
        builder.motion(table, KEYS, &Nest { layer: name.clone(), prefix: String::new(), depth: 1 })?;
    options.at_most_one(&["additive", "space"])?;
    let (mask, keyed) = options.read("mask", |mask| builder.mask(mask))?.unwrap_or_default();
    let additive = options.read("additive", |reference| builder.additive(reference))?;
    let weight = builder.number_or(&options, "weight", 1.0)?;
    Ok(Arc::new(Layer {
        name: name.clone(),
        reads_status: weight.reads_status() || motion.reads_status(),
        motion,
        weight,
        model_space: options
            .read("space", |space| space.choice("space", &[("local", false), ("model", true)]))?
            .unwrap_or(false),
        root_motion: options.read("root_motion", Arg::boolean)?.unwrap_or(is_bottom && additive.is_none()),
        mask,
        keyed,
        additive,
    }))
}

impl Builder<'_> {
    /// The weights, if any were named, and whether only keyed channels count.
    fn mask(&self, arg: &Arg) -> LuaResult<(Option<Mask>, bool)> {
        let (listed, named) = match arg.value {
            Value::String(_) => (vec![arg.clone()], Vec::new()),
            Value::Table(_) => arg.split()?,
            _ => return arg.must_be("a joint's name or a table"),
        };
        let (mut weights, mut keyed, mut all_morphs) = (Vec::new(), false, None);
        for item in listed {
            weights.push((item.text()?, 1.0, item));
        }
        for (name, item) in named {
            let weight =
                |item: &Arg| item.value.as_boolean().map_or_else(|| item.within(0.0..=1.0), |all| Ok(f64::from(all)));
            match name.as_str() {
                "keyed" => keyed = item.boolean()?,
                "morphs" => all_morphs = Some(weight(&item)? as f32),
                _ => weights.push((name, weight(&item)? as f32, item)),
            }
        }
        match weights.is_empty() && all_morphs.is_none() {
            true if keyed => Ok((None, true)),
            true => arg.refuse("the mask is empty, so the layer would never show"),
            false => Ok((Some(self.weigh(&weights, all_morphs)?), keyed)),
        }
    }

    /// A joint's weight holds for all below it, until another is named. Morphs go with the joint that carries their mesh.
    fn weigh(&self, weights: &[(String, f32, Arg)], all_morphs: Option<f32>) -> LuaResult<Mask> {
        let (model, skeleton) = (&self.library.model, &self.library.model.skeleton);
        let (mut joints, mut morphs) = (vec![None; skeleton.joints().len()], vec![all_morphs; skeleton.morphs().len()]);
        for (name, weight, arg) in weights {
            match (model.joint(name), model.morphs(name)) {
                (Ok(joint), _) => joints[joint] = Some(*weight),
                (_, Ok(named)) => named.into_iter().for_each(|morph| morphs[morph] = Some(*weight)),
                _ => {
                    let others = skeleton.morphs().iter().map(|morph| morph.name.as_str()).chain(["keyed", "morphs"]);
                    return Err(arg.blame(Error::unknown("joint", name, model.joint_names().chain(others))));
                }
            }
        }
        let mut mask = Mask::empty(skeleton.rest_pose().layout());
        for (index, joint) in skeleton.joints().iter().enumerate() {
            joints[index] = joints[index].or_else(|| joints[joint.parent?]);
            mask.set_joint(index, joints[index].unwrap_or(0.0));
        }
        for (index, morph) in skeleton.morphs().iter().enumerate() {
            mask.set(Channel::Morph(index), morphs[index].or(joints[morph.joint]).unwrap_or(0.0));
        }
        Ok(mask)
    }

    fn additive(&self, arg: &Arg) -> LuaResult<Additive> {
        match arg.value {
            Value::String(_) => Ok(if arg.choice("reference", &[("rest", true), ("first_frame", false)])? {
                Additive::Rest
            } else {
                Additive::FirstFrame
            }),
            Value::Table(_) => {
                let options = arg.options(&[&["clip", "time"]])?;
                let name = options.need("clip")?;
                let motion = self.clip(&name.text()?, &ClipOptions::default(), &name)?;
                Ok(Additive::Frame {
                    time: options.read("time", |time| time.within(0.0..=motion.clip().duration + 1e-3))?.unwrap_or(0.0),
                    motion,
                })
            }
            _ => arg.must_be("the reference pose: \"rest\", \"first_frame\" or { clip = ..., time = ... }"),
        }
    }
}
