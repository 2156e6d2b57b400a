//! `hero:ik`, `hero:look_at` and `hero:feet`, with the targets and joint limits that they take.

use super::Builder;
use super::modifier::{MODIFIER, declare, name_and_table, name_of_kind};
use crate::lua::arg::{Arg, NON_NEGATIVE};
use crate::lua::bind::{Call, CharacterRef, Vector};
use crate::lua::options::{Options, options};
use crate::lua::{LuaResult, ScriptContext};
use glam::{DVec3, Vec2, Vec3};
use mlua::Value;
use moonrig_core::expr::{self, Formula, Kind};
use moonrig_core::modifier::ik::{ChainIk, IkTarget, JointLimit, LimitRange, LookAt, TwoBoneIk};
use moonrig_core::modifier::{Feet, FeetSettings};
use moonrig_core::rig::Model;
use moonrig_core::setup::{self, Limb, LookRig, rest_axes};
use std::f32::consts::PI;

/// The most degrees that eye joints turn, unless the script or a VRM says otherwise.
const EYE_LIMIT: f64 = 20.0;

options! {
    /// The options of `hero:ik`.
    IK as "IkOptions" {
        /// The first joint that rotates.
        from: Name, or "the top of the arm or leg, or else two joints above `to`";
        /// The end effector: the joint that reaches for the target.
        to: Name;
        /// The point to reach.
        target: Raw("mr.Goal") in "m";
        ..TWO_BONE;
        ..CHAIN;
        ..MODIFIER;
    }

    /// The options of `hero:ik` for a limb of two bones with no limits.
    TWO_BONE as "TwoBoneOptions" {
        /// The pole target, at which the elbow or knee points.
        pole: Raw("mr.Goal") in "m", or "as animated";
        /// The fraction of the limb's length over which it eases into being straight.
        soft: Float(0.0..=1.0) = 0.0;
        /// The highest speed at which the elbow or knee circles around the limb.
        swivel: Number(NON_NEGATIVE) in "degrees/s" = 240.0;
        /// Whether the end joint keeps its animated orientation, as a foot needs.
        keep_rotation: Flag = false;
    }

    /// The joint limits of `hero:ik`. With either option, even two bones are solved as a chain.
    CHAIN as "ChainOptions" {
        /// The limit for every joint that `limits` does not name.
        limit: Raw("mr.Limit") in "degrees", or "no limit";
        /// Limits by joint name.
        limits: Raw("table<string, mr.Limit>") in "degrees", or "none";
    }

    /// A joint limit that allows rotation about one axis only.
    HINGE as "Hinge" {
        /// The axis of the hinge.
        axis: Axis;
        /// The least rotation from the rest pose.
        min: Number(-180.0..=180.0) in "degrees" = -180.0;
        /// The greatest rotation from the rest pose.
        max: Number(-180.0..=180.0) in "degrees" = 180.0;
    }

    /// A target that follows a joint or a character.
    JOINT_GOAL as "JointGoal" {
        /// The character to follow. Another character's joints are read as they were in the last tick.
        character: Raw("mr.Character"), or "this character";
        /// The name or humanoid role of the joint to follow.
        joint: Name, or "the character's position";
        /// An offset along the character's axes in its rest pose, which turns with the joint. On another character it
        /// must be a plain vector.
        offset: Raw("mr.Point") in "m", or "none";
    }

    /// The options of `hero:look_at`.
    LOOK as "LookOptions" {
        /// The point to look at.
        target: Raw("mr.Goal") in "m";
        /// The joints that turn, each with its weight in the turn. They must lie on one chain, and the last is aimed.
        joints: Raw("table<string, number>"), or default_look_weights_in_words();
        /// The direction that is aimed at the target.
        axis: Axis = Vec3::Z;
        /// The largest turn to either side, relative to the first joint's parent.
        yaw: Number(0.0..=180.0) in "degrees" = 100.0;
        /// The largest turn up or down, relative to the first joint's parent.
        pitch: Number(0.0..=90.0) in "degrees" = 55.0;
        /// The largest turn of the eyes.
        eyes: Number(0.0..=90.0) in "degrees", or format!("a VRM's own ranges, or else `{EYE_LIMIT}`");
        /// The half-life with which the head follows the target. The eyes are not damped.
        damping: Number(NON_NEGATIVE) in "s" = 0.08;
        ..MODIFIER;
    }

    /// The options of `hero:feet`.
    FEET as "FeetOptions" {
        /// Whether planted feet are locked in place. While it is false, they still follow the ground.
        lock: Condition, or "always locked";
        /// Whether stride warping fits the length of the strides to the character's speed.
        stride: Flag = FeetSettings::default().warps_stride;
        /// How far a standing foot may be out of place before it takes a corrective step, up to the leg's length.
        tolerance: Raw("number") in "m", or of_leg(FeetSettings::default().tolerance);
        /// How high a corrective step rises, up to the leg's length.
        lift: Raw("number") in "m", or of_leg(FeetSettings::default().lift);
        /// How far the pelvis may be lowered on level ground, up to the leg's length.
        drop: Raw("number") in "m", or of_leg(FeetSettings::default().drop);
        ..MODIFIER;
    }
}

fn default_look_weights_in_words() -> String {
    format!("`{{ {} }}`", setup::LOOK_WEIGHTS.map(|(role, weight)| format!("{role} = {weight}")).join(", "))
}

fn of_leg(fraction: f32) -> String {
    format!("{:.0}% of the leg's length", fraction * 100.0)
}

fn radians(degrees: f64) -> f32 {
    degrees.to_radians() as f32
}

pub fn ik(call: &Call) -> LuaResult<Value> {
    // The joints decide which kind of modifier this is, so they are read first.
    let options = name_and_table(call)?.1.options(IK.table)?;
    let builder = Builder::for_method(call)?;
    let to = options.value(IK.to)?;
    let end = builder.joint(&to)?;
    let top = options.read(IK.from, |from| builder.joint(from))?;
    let path = to.check(setup::ik_path(builder.model(), top, end))?;
    if options.first_given(CHAIN.table)?.is_none()
        && let Some(limb) = setup::find_limb(builder.model(), &path)
    {
        return declare(call, IK.table, |builder, options| two_bone_ik(builder, options, limb));
    }
    declare(call, IK.table, |builder, options| chain_ik(builder, options, &path))
}

fn two_bone_ik(builder: &Builder, options: &Options, limb: Limb) -> LuaResult<TwoBoneIk> {
    Ok(TwoBoneIk {
        joints: limb.joints,
        bend_direction: limb.bend_direction,
        target: target(builder, &options.value(IK.target)?)?,
        pole: options.read(TWO_BONE.pole, |pole| target(builder, pole))?,
        soft: options.value(TWO_BONE.soft)?,
        swivel_speed: radians(options.value(TWO_BONE.swivel)?),
        keep_rotation: options.value(TWO_BONE.keep_rotation)?,
    })
}

fn chain_ik(builder: &Builder, options: &Options, path: &[usize]) -> LuaResult<ChainIk> {
    if let Some(stray) = options.first_given(TWO_BONE.table)? {
        return stray.refuse(format_args!("{} is for two bones with no limits", stray.name));
    }
    let model = builder.model();
    let for_all = options.value(CHAIN.limit)?;
    let turning = path[..path.len() - 1].iter();
    let mut chain = turning.map(|&joint| limit(for_all.as_ref(), model, joint)).collect::<LuaResult<Vec<_>>>()?;
    for named in options.read(CHAIN.limits, |table| limits(table, model))?.unwrap_or_default() {
        let Some(link) = chain.iter_mut().find(|link| link.joint == named.joint) else {
            let name = &model.skeleton.joints()[named.joint].name;
            return options.need(CHAIN.limits)?.refuse(format_args!("joint '{name}' is not one that this chain turns"));
        };
        *link = named;
    }
    Ok(ChainIk { limits: chain, end: path[path.len() - 1], target: target(builder, &options.value(IK.target)?)? })
}

/// Reads a table of joint limits by joint name.
pub fn limits(table: &Arg, model: &Model) -> LuaResult<Vec<JointLimit>> {
    table.entries()?.iter().map(|(name, arg)| limit(Some(arg), model, arg.check(model.joint(name))?)).collect()
}

fn limit(arg: Option<&Arg>, model: &Model, joint: usize) -> LuaResult<JointLimit> {
    let range = match arg {
        None => LimitRange::Ball(PI),
        Some(hinge) if hinge.value.is_table() => {
            let options = hinge.options(HINGE.table)?;
            let (min, max) = (radians(options.value(HINGE.min)?), radians(options.value(HINGE.max)?));
            if min > max {
                return hinge.refuse(format_args!("the 'min' of {} is above its 'max'", hinge.name));
            }
            LimitRange::Hinge { axis: rest_axes(model, Some(joint)) * options.value(HINGE.axis)?, min, max }
        }
        Some(ball) => LimitRange::Ball(radians(ball.within(0.0..=180.0)?)),
    };
    Ok(JointLimit { joint, rest: model.skeleton.joints()[joint].rest.rotation, range })
}

/// Reads a vector value in world space, or a [`JOINT_GOAL`].
fn target(builder: &Builder, arg: &Arg) -> LuaResult<IkTarget> {
    if arg.as_object::<CharacterRef>().is_some() {
        return arg
            .refuse(format_args!("{} is a character; write {{ character = other, joint = \"head\" }}", arg.name));
    } else if !arg.value.is_table() {
        return builder.formula(arg, Kind::Vector).map(IkTarget::World);
    }
    let (listed, named) = arg.split()?;
    if !listed.is_empty() || !named.iter().any(|(key, _)| key.len() > 1) {
        return arg.must_be("a vector, as in mr.vec3(0, 1, 1), or { character = …, joint = …, offset = … }");
    }
    let options = arg.options(JOINT_GOAL.table)?;
    if let Some(CharacterRef(other)) = options.read(JOINT_GOAL.character, CharacterRef::of)?
        && other != builder.character
    {
        return point_on_other(builder, other, &options).map(IkTarget::World);
    }
    let joint = options.read(JOINT_GOAL.joint, |joint| builder.joint(joint))?;
    let offset = options.read(JOINT_GOAL.offset, |offset| builder.formula(offset, Kind::Vector))?;
    let offset = offset.unwrap_or(Formula::constant(expr::Value::Vector(DVec3::ZERO)));
    Ok(IkTarget::Local { joint, axes: rest_axes(builder.model(), joint), offset })
}

/// A point on another character, in world space. It is read with the function values, before anyone moves, so the order
/// of the characters does not matter.
fn point_on_other(builder: &Builder, other: usize, options: &Options) -> LuaResult<Formula> {
    let model = builder.call.context.scene.borrow().characters[other].model().clone();
    let joint = options.read(JOINT_GOAL.joint, |name| name.joint_in(&model))?;
    let offset = rest_axes(&model, joint) * options.read(JOINT_GOAL.offset, Arg::vector)?.unwrap_or_default().as_vec3();
    let read = builder.call.lua.create_function(move |lua, ()| {
        let context = ScriptContext::of(lua)?;
        let scene = context.scene.borrow();
        Ok(scene.characters[other].shown(scene.time(), |other| {
            let anchor = other.model().skeleton.transform_of(&other.pose, &other.current_root(), joint);
            Vector((anchor.translation + anchor.rotation * offset).as_dvec3())
        }))
    })?;
    builder.formula(&Arg { value: Value::Function(read), ..options.whole.clone() }, Kind::Vector)
}

pub fn look_at(call: &Call) -> LuaResult<Value> {
    declare(call, LOOK.table, |builder, options| {
        let joints = look_weights(builder.model(), options)?;
        let (first, aimed) = (joints[0].0, joints[joints.len() - 1].0);
        let rig = LookRig::new(builder.model(), first, aimed, options.value(LOOK.axis)?, options.has(LOOK.eyes)?);
        // Range maps limit the eyes themselves.
        let default_eye_limit = if rig.mapped_eyes.is_some() { 180.0 } else { EYE_LIMIT };
        Ok(LookAt {
            target: target(builder, &options.value(LOOK.target)?)?,
            eye_limit: radians(options.value(LOOK.eyes)?.unwrap_or(default_eye_limit)),
            limits: Vec2::new(radians(options.value(LOOK.yaw)?), radians(options.value(LOOK.pitch)?)),
            damping: options.value(LOOK.damping)?,
            joints,
            body: rig.body_axes,
            aim_axis: rig.aim_axis,
            origin: rig.eye_origin.reject_from_normalized(rig.aim_axis),
            eye_origin: rig.eye_origin,
            eyes: rig.aimed_eyes,
            mapped_eyes: rig.mapped_eyes,
        })
    })
}

/// The joints that a look-at turns, parents first, with cumulative weights.
fn look_weights(model: &Model, options: &Options) -> LuaResult<Vec<(usize, f32)>> {
    let given = options.value(LOOK.joints)?;
    let weight = |(name, arg): &(String, Arg)| Ok((arg.check(model.joint(name))?, arg.within(NON_NEGATIVE)? as f32));
    let weights = match &given {
        Some(table) => table.entries()?.iter().map(weight).collect::<LuaResult<_>>()?,
        None => options.whole.check(setup::default_look_weights(model))?,
    };
    given.as_ref().unwrap_or(&options.whole).check(setup::cumulative_look_weights(&model.skeleton, weights))
}

pub fn feet(call: &Call) -> LuaResult<Value> {
    declare(call, FEET.table, |builder, options| {
        if let Some(other) = name_of_kind::<Feet>(call)? {
            return options.whole.refuse(format_args!("its feet are planted by '{other}' already"));
        }
        let mut feet = options.whole.check(Feet::new(&builder.library.model))?;
        let leg = f64::from(feet.leg_length()) * builder.scale;
        let in_legs = |metres: &Arg| Ok((metres.within(0.0..=(leg * 1e3).ceil() / 1e3)? / leg) as f32);
        let default = FeetSettings::default();
        feet.settings = FeetSettings {
            lock: builder.condition(options, FEET.lock)?.unwrap_or(default.lock),
            warps_stride: options.value(FEET.stride)?,
            tolerance: options.read(FEET.tolerance, in_legs)?.unwrap_or(default.tolerance),
            lift: options.read(FEET.lift, in_legs)?.unwrap_or(default.lift),
            drop: options.read(FEET.drop, in_legs)?.unwrap_or(default.drop),
        };
        Ok(feet)
    })
}
