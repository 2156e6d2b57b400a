//! `hero:ik`, `hero:look_at` and `hero:feet`, with the joint limits that they take.

use super::Builder;
use super::goal::{Goal, goal, no_offset};
use super::modifier::{MODIFIER, declare, name_and_table, name_of_kind};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, NON_NEGATIVE};
use crate::lua::bind::Call;
use crate::lua::options::{Options, options};
use glam::{Vec2, Vec3};
use mlua::Value;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::modifier::ik::{BodyReach, ChainIk, Effector, IkTarget, JointLimit, LimitRange, LookAt, TwoBoneIk};
use moonrig_core::modifier::{Feet, FeetSettings};
use moonrig_core::rig::{Model, Role, Socket};
use moonrig_core::setup::{self, Limb, LookRig, rest_axes};
use std::f32::consts::PI;

/// The most degrees that eye joints turn, unless the script or a VRM says otherwise.
const EYE_LIMIT: f64 = 20.0;
/// The most degrees that a head turns to either side, and up or down, unless the script says otherwise.
const LOOK_LIMITS: [f64; 2] = [100.0, 55.0];
/// The half-life in seconds with which a head follows its target, unless the script says otherwise.
const LOOK_DAMPING: f64 = 0.08;

options! {
    /// The options of `hero:ik`.
    IK as "IkOptions" {
        /// The first joint that rotates.
        from: Name, or "the top of the arm or leg, or else two joints above `to`";
        /// The end effector: the joint or the socket that reaches for the target.
        to: Name;
        /// The place to reach.
        target: Raw("mr.Goal") in "m";
        /// The rotation goal: how the end effector is turned from the target's axes, which for a point are the world's.
        /// `true` matches those axes, and `false` matches only the position.
        rotation: Raw("boolean|mr.Turn") in "degrees", or "`true` if the target is a socket";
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
        /// Full-body reach: how much a humanoid's spine and pelvis help an arm that is too short, from 0 to 1.
        body: Raw("boolean|mr.Value"), or "`false`";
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

    /// The options of `hero:look_at`.
    LOOK as "LookOptions" {
        /// The point to look at.
        target: Raw("mr.Goal") in "m";
        /// The socket that is aimed, such as a muzzle: one of the character's own, or of a character attached to it.
        socket: Raw("string|mr.JointGoal"), or "the last of `joints`";
        /// The joints that turn, each with its weight in the turn. They must lie on one chain, and the last is aimed.
        joints: Raw("table<string, number>"), or default_look_weights_in_words();
        /// The direction that is aimed at the target. With a socket, it is along the socket's axes.
        axis: Axis = Vec3::Z;
        /// The largest turn to either side, relative to the first joint's parent.
        yaw: Number(0.0..=180.0) in "degrees" = LOOK_LIMITS[0];
        /// The largest turn up or down, relative to the first joint's parent.
        pitch: Number(0.0..=90.0) in "degrees" = LOOK_LIMITS[1];
        /// The largest turn of the eyes.
        eyes: Number(0.0..=90.0) in "degrees", or format!("a VRM's own ranges, or else `{EYE_LIMIT}`");
        /// The half-life with which the head follows the target. The eyes are not damped.
        damping: Number(NON_NEGATIVE) in "s", or format!("`{LOOK_DAMPING}`, or with a socket `0`");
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
    format!(
        "`{{ {} }}`, or with a socket the spine alone",
        setup::LOOK_WEIGHTS.map(|(role, weight)| format!("{role} = {weight}")).join(", ")
    )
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
    let Some(end) = builder.socket_of(builder.character, &to)?.joint else {
        return to.refuse("this socket is on no joint, so there is nothing to reach with");
    };
    let top = options.read(IK.from, |from| builder.joint(from))?;
    let path = to.check(setup::ik_path(builder.model(), top, end))?;
    if options.first_given(CHAIN.table)?.is_none()
        && let Some(limb) = setup::find_limb(builder.model(), &path)
    {
        return declare(call, IK.table, |builder, options| two_bone_ik(builder, options, limb));
    }
    declare(call, IK.table, |builder, options| chain_ik(builder, options, &path))
}

/// Reads the target and the end effector.
fn target_and_effector(builder: &Builder, options: &Options) -> LuaResult<(IkTarget, Effector)> {
    let Goal { target, is_socket } = goal(builder, &options.value(IK.target)?)?;
    options.at_most_one(&[IK.rotation.name, TWO_BONE.keep_rotation.name])?;
    let rotation = match options.value(IK.rotation)? {
        Some(Arg { value: Value::Boolean(is_matched), .. }) => is_matched.then(no_offset),
        Some(rotation) => Some(builder.rotation(&rotation)?),
        None => (is_socket && !options.value(TWO_BONE.keep_rotation)?).then(no_offset),
    };
    Ok((target, Effector { socket: builder.socket_of(builder.character, &options.value(IK.to)?)?, rotation }))
}

fn two_bone_ik(builder: &Builder, options: &Options, limb: Limb) -> LuaResult<TwoBoneIk> {
    let (target, effector) = target_and_effector(builder, options)?;
    Ok(TwoBoneIk {
        joints: limb.joints,
        bend_direction: limb.bend_direction,
        is_arm: limb.is_arm,
        target,
        effector,
        body: options.read(TWO_BONE.body, |weight| body_reach(builder, weight, limb))?.flatten(),
        pole: options.read(TWO_BONE.pole, |pole| goal(builder, pole))?.map(|pole| pole.target),
        soft: options.value(TWO_BONE.soft)?,
        swivel_speed: radians(options.value(TWO_BONE.swivel)?),
        keep_rotation: options.value(TWO_BONE.keep_rotation)?,
    })
}

fn body_reach(builder: &Builder, arg: &Arg, limb: Limb) -> LuaResult<Option<BodyReach>> {
    let weight = match arg.value {
        Value::Boolean(false) => return Ok(None),
        Value::Boolean(true) => Formula::of(1.0),
        _ => builder.formula(arg, Kind::Number)?,
    };
    if !limb.is_arm || builder.model().landmarks().legs.is_none() {
        return arg
            .refuse("'body' is for an arm of a humanoid that has legs; for another reach, give 'from' a higher joint");
    }
    Ok(Some(BodyReach { spine: setup::spine_below(builder.model(), limb.joints[0]), weight }))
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
    let (target, effector) = target_and_effector(builder, options)?;
    Ok(ChainIk { limits: chain, end: path[path.len() - 1], target, effector })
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

pub fn look_at(call: &Call) -> LuaResult<Value> {
    declare(call, LOOK.table, |builder, options| {
        let socket = options.read(LOOK.socket, |socket| aimed_socket(builder, socket))?;
        let joints = look_weights(builder.model(), options, socket.as_ref())?;
        let axis = options.value(LOOK.axis)?;
        let look = look_with(builder.model(), joints, axis, options.value(LOOK.eyes)?);
        Ok(LookAt {
            target: goal(builder, &options.value(LOOK.target)?)?.target,
            limits: Vec2::new(radians(options.value(LOOK.yaw)?), radians(options.value(LOOK.pitch)?)),
            damping: options.value(LOOK.damping)?.unwrap_or(if socket.is_some() { 0.0 } else { look.damping }),
            aim_axis: if socket.is_some() { axis } else { look.aim_axis },
            socket,
            ..look
        })
    })
}

/// Makes a look-at with the default limits and no target. `eye_limit` is in degrees.
pub(super) fn look_with(model: &Model, joints: Vec<(usize, f32)>, axis: Vec3, eye_limit: Option<f64>) -> LookAt {
    let rig = LookRig::new(model, joints[0].0, joints[joints.len() - 1].0, axis, eye_limit.is_some());
    // Range maps limit the eyes themselves.
    let default_eye_limit = if rig.mapped_eyes.is_some() { 180.0 } else { EYE_LIMIT };
    LookAt {
        target: IkTarget::World(no_offset()),
        eye_limit: radians(eye_limit.unwrap_or(default_eye_limit)),
        limits: LOOK_LIMITS.map(radians).into(),
        damping: LOOK_DAMPING,
        joints,
        body: rig.body_axes,
        aim_axis: rig.aim_axis,
        socket: None,
        origin: rig.eye_origin.reject_from_normalized(rig.aim_axis),
        eye_origin: rig.eye_origin,
        eyes: rig.aimed_eyes,
        mapped_eyes: rig.mapped_eyes,
    }
}

fn aimed_socket(builder: &Builder, arg: &Arg) -> LuaResult<IkTarget> {
    match arg.value {
        Value::String(_) => Ok(IkTarget::Own(builder.socket_of(builder.character, arg)?, no_offset())),
        Value::Table(_) => Ok(goal(builder, arg)?.target),
        _ => arg.must_be("a socket's name, or { character = weapon, socket = \"muzzle\" }"),
    }
}

/// The joints that a look-at turns, parents first, with cumulative weights.
fn look_weights(model: &Model, options: &Options, socket: Option<&IkTarget>) -> LuaResult<Vec<(usize, f32)>> {
    let given = options.value(LOOK.joints)?;
    let weight = |(name, arg): &(String, Arg)| Ok((arg.check(model.joint(name))?, arg.within(NON_NEGATIVE)? as f32));
    let own_joint = if let Some(IkTarget::Own(Socket { joint, .. }, _)) = socket { Some(*joint) } else { None };
    let carries = |joint: usize| {
        own_joint.is_none_or(|own| own.is_some_and(|own| model.skeleton.ancestry(own).any(|above| above == joint)))
    };
    let mut weights: Vec<(usize, f32)> = match &given {
        Some(table) => table.entries()?.iter().map(weight).collect::<LuaResult<_>>()?,
        None => options.whole.check(setup::default_look_weights(model))?,
    };
    if given.is_none() && socket.is_some() {
        // What another character holds is taken to be in a hand, which the neck and the head don't carry.
        let is_of_head = |joint| [Role::NECK, Role::HEAD].iter().any(|role| model.humanoid.joint(*role) == Some(joint));
        weights.retain(|(joint, _)| carries(*joint) && (own_joint.is_some() || !is_of_head(*joint)));
    }
    if socket.is_some() && (weights.is_empty() || !weights.iter().all(|(joint, _)| carries(*joint))) {
        return options
            .need(LOOK.socket)?
            .refuse("the joints that turn must all carry the socket; name them in 'joints'");
    }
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
