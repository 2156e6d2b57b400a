//! `mr.character`.

use super::Builder;
use super::model::{look, open_model};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::{Call, CharacterRef, SliderSpec, TriggerSpec, to_value};
use crate::lua::context::CharacterCallbacks;
use crate::lua::sandbox::refund;
use glam::Vec3Swizzles;
use moonrig_core::expr::{Param, Params, Value};
use moonrig_core::rig::{Model, RootJoint};
use moonrig_core::scene::Character;
use std::sync::Arc;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "model", "clips", "params", "position", "yaw", "velocity", "scale", "height", "root_motion", "humanoid", "hide", "skinning",
    "springs",
    "grounded",
];
/// What declaring one may take beyond the time limit, so that a crowd is not mistaken for an endless loop.
const TIME_FOR_A_CHARACTER: std::time::Duration = std::time::Duration::from_millis(2);
const SIZES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
#[rustfmt::skip]
const RESERVED: &[&str] = &["finished", "state_time", "phase", "math", "and", "or", "not", "true", "false", "nil"];

pub fn character(call: &Call) -> LuaResult<mlua::Value> {
    let name: Arc<str> = call.arg(0, "the character's name").new_name()?.into();
    let options = call.table(1, "the character's options").options(&[KEYS])?;
    let model = open_model(call, options.get("model")?.as_ref(), &options)?;
    if let Some(path) = options.get("model")?.and_then(|model| model.text().ok()) {
        model.warnings.iter().for_each(|warning| call.context.warn(None, format_args!("{path}: {warning}")));
    }
    let (scale, root) =
        (scale(&options, &model)?, options.read("root_motion", |arg| root_joint(arg, &model))?.flatten());
    let params: Arc<[Param]> = options
        .read("params", |params| params.entries()?.iter().map(|entry| param(call, entry)).collect())?
        .unwrap_or_default();
    let bare = call.context.definitions.borrow_mut().bare_library(&model, root);
    let mut builder = Builder::new(call, usize::MAX, bare, params.clone(), scale);
    if let Some(clips) = options.get("clips")? {
        builder.library =
            builder.shared((), &clips, |builder| builder.read_clips(&clips).map(|()| builder.library.clone()))?;
    }
    let ground = call.context.scene.borrow().ground.clone();
    let mut character = Character::new(name, builder.library.clone(), Params::new(params), scale, ground);
    character.look = look(&options, &model)?;
    character.modifiers.extend(super::spring::model_modifiers(&options, &model)?);
    character.position = options.read("position", Arg::vector)?.unwrap_or_default();
    character.velocity = options.read("velocity", Arg::vector)?.unwrap_or_default();
    character.yaw = options.read("yaw", Arg::amount)?.unwrap_or_default();
    character.is_grounded = options.flag("grounded")?;
    if character.is_grounded && character.position.y == 0.0 {
        character.position.y = character.ground.height(character.position.as_vec3().xz()).into();
    }
    character.keep_to_ground();
    character.graph.log.playbacks = call.context.jobs.borrow().earlier_playbacks(&character.name);
    builder.character = call.context.scene.borrow().characters.len();
    let object = call.lua.create_userdata(CharacterRef(builder.character))?;
    call.context.scene.borrow_mut().add(character)?;
    call.context.callbacks.borrow_mut().characters.push(CharacterCallbacks {
        object: object.clone(),
        params: None,
        pose: None,
        slots: Vec::new(),
        modifiers: Vec::new(),
        handlers: Vec::new(),
    });
    builder.commit(false);
    refund(TIME_FOR_A_CHARACTER);
    call.give(object)
}

fn scale(options: &Options, model: &Model) -> LuaResult<f64> {
    options.at_most_one(&["scale", "height"])?;
    let from_height = |height: &Arg| match f64::from(model.bounds.size().y) {
        own if own > 1e-9 => Ok(height.within(SIZES)? / own),
        _ => height.refuse("the model is flat, so it has no height to fit; give 'scale'"),
    };
    Ok(options.read("scale", |scale| scale.within(SIZES))?.or(options.read("height", from_height)?).unwrap_or(1.0))
}

fn root_joint(arg: &Arg, model: &Model) -> LuaResult<Option<RootJoint>> {
    match &arg.value {
        mlua::Value::Boolean(wanted) => Ok(wanted.then_some(RootJoint::Found)),
        mlua::Value::String(_) => Ok(Some(RootJoint::Given(arg.check(model.joint(&arg.text()?))?))),
        _ => arg.must_be("true, false or a joint's name"),
    }
}

fn param(call: &Call, (name, arg): &(String, Arg)) -> LuaResult<Param> {
    if RESERVED.contains(&name.as_str()) {
        return arg
            .refuse(format_args!("'{name}' has its own meaning in expressions, so a parameter needs another name"));
    }
    let (name, data) = (call.context.definitions.borrow_mut().name(name), arg.value.as_userdata());
    if let Some(trigger) = data.and_then(|data| data.borrow::<TriggerSpec>().ok()) {
        return Ok(Param { name, default: Value::Bool(false), buffer: Some(trigger.0), range: None });
    }
    if let Some(slider) = data.and_then(|data| data.borrow::<SliderSpec>().ok()) {
        return Ok(Param { name, default: Value::Number(slider.default), buffer: None, range: Some(slider.range) });
    }
    if arg.value.is_function() {
        return arg.refuse(format_args!("parameter '{name}' is a function; for a trigger, write mr.trigger {{}}"));
    }
    Ok(Param { name, default: to_value(arg)?, buffer: None, range: None })
}
