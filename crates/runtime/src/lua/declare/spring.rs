//! `hero:spring` and `hero:jiggle`: spring bone chains with their colliders, and jiggle bones.

use super::Builder;
use super::modifier::{MODIFIER, declare};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::bind::Call;
use crate::lua::options::{Options, options};
use glam::Vec3;
use mlua::Value;
use moonrig_core::expr::Formula;
use moonrig_core::modifier::{Jiggle, SpringBones, SpringChain};
use moonrig_core::rig::{Collider, ColliderShape};
use moonrig_core::setup;

const MAX_COLLIDERS: usize = 64;
/// A jiggle's default limit, as a fraction of the model's diagonal.
const JIGGLE_LIMIT: f32 = 0.02;

options! {
    /// The options of `hero:spring`. Vectors that belong to a joint are along the character's axes in its rest pose.
    SPRING as "SpringOptions" {
        /// The first joint of the chain.
        from: Name;
        /// The last joint of the chain.
        to: Name, or "where the chain ends or forks";
        /// Where the last bone ends, as an offset from the last joint.
        tip: Raw("mr.Vector") in "model units", or "at the last joint's children";
        /// The stiffness, as the whole chain's natural frequency. At 0, nothing pulls it back to its pose.
        frequency: Value(NON_NEGATIVE) in "Hz" = 2.0;
        /// The damping ratio. At 0 the chain never settles, and at 1 it settles without overshooting.
        damping: Value(NON_NEGATIVE) = 0.3;
        /// A downward acceleration.
        gravity: Value(ANY) in "m/s²" = 0.0;
        /// An acceleration in world space: a vector, or three values.
        wind: Raw("mr.Vector|mr.Value[]") in "m/s²", or "none";
        /// Air resistance, which makes the chain stream out behind steady motion.
        drag: Value(NON_NEGATIVE) in "1/s" = 0.0;
        /// The largest turn of each joint from its animated pose.
        limit: Value(NON_NEGATIVE) in "degrees" = 180.0;
        /// The radius of the sphere at the end of each bone that meets the colliders.
        radius: Float(NON_NEGATIVE) in "model units" = 0.0;
        /// The spheres and capsules that the chain stays out of.
        colliders: Raw("mr.Collider[]"), or "none";
        /// Whether the chain collides with the ground.
        ground: Flag, or "`true` for a humanoid";
        ..MODIFIER;
    }

    /// An item of a spring's `colliders`: a sphere or a capsule that moves with a joint.
    COLLIDER as "Collider" {
        /// The joint that carries the collider.
        joint: Name;
        /// The collider's radius.
        radius: Float(NON_NEGATIVE) in "model units";
        /// The sphere's centre, as an offset from the joint.
        offset: Raw("mr.Vector") in "model units", or "none";
        /// Makes it a capsule, which ends at this second offset or at the rest position of the joint named.
        to: Raw("mr.Vector|string") in "model units", or "none";
    }

    /// The options of `hero:jiggle`.
    JIGGLE as "JiggleOptions" {
        /// The joint that lags behind its animated position, with its descendants.
        joint: Name;
        /// The stiffness, as the natural frequency.
        frequency: Value(NON_NEGATIVE) in "Hz" = 3.0;
        /// The damping ratio. At 0 the joint never settles, and at 1 it settles without overshooting.
        damping: Value(NON_NEGATIVE) = 0.3;
        /// A factor on the lag.
        amount: Value(ANY) = 1.0;
        /// The farthest that the joint moves from its animated position.
        limit: Float(1e-6..=1e6) in "model units", or format!("{:.0}% of the model's diagonal", JIGGLE_LIMIT * 100.0);
        /// Restricts the motion to this axis.
        axis: Axis, or "any direction, or `\"y\"` with `morph`";
        /// A morph target that is driven in place of the joint. Its weight is 1 at the limit along `axis`.
        morph: Name, or "none";
        ..MODIFIER;
    }
}

pub fn spring(call: &Call) -> LuaResult<Value> {
    declare(call, SPRING.table, |builder, options| {
        let colliders = options.read(SPRING.colliders, |list| colliders(builder, list))?.unwrap_or_default();
        let mut chain = chain(builder, options)?;
        chain.colliders = (0..colliders.len()).collect();
        let wind = options.read(SPRING.wind, |wind| builder.three_values(wind))?;
        Ok(SpringBones {
            chains: vec![chain],
            colliders,
            frequency: builder.value(options, SPRING.frequency)?,
            damping: builder.value(options, SPRING.damping)?,
            gravity: builder.value(options, SPRING.gravity)?,
            wind: wind.unwrap_or_else(|| [0.0; 3].map(Formula::of)),
            drag: builder.value(options, SPRING.drag)?,
            limit: builder.value(options, SPRING.limit)?,
            collides_with_ground: options
                .value(SPRING.ground)?
                .unwrap_or(SpringBones::stands_on_ground(builder.model())),
        })
    })
}

fn chain(builder: &Builder, options: &Options) -> LuaResult<SpringChain> {
    let skeleton = &builder.model().skeleton;
    let from = options.value(SPRING.from)?;
    let first = builder.joint(&from)?;
    let to = options.value(SPRING.to)?;
    let last = to.as_ref().map(|to| builder.joint(to)).transpose()?;
    let blamed = to.unwrap_or(from);
    let joints = blamed.check(setup::spring_joints(skeleton, first, last))?;
    let radius = options.value(SPRING.radius)?;
    let tip = options.read(SPRING.tip, |tip| offset_in(builder, joints[joints.len() - 1], tip))?;
    blamed.check(setup::spring_chain(skeleton, &joints, radius, tip))
}

fn colliders(builder: &Builder, list: &Arg) -> LuaResult<Vec<Collider>> {
    let items = list.list()?;
    if items.len() > MAX_COLLIDERS {
        return list.refuse(format_args!("a spring can have at most {MAX_COLLIDERS} colliders"));
    }
    items.iter().map(|item| collider(builder, &item.options(COLLIDER.table)?)).collect()
}

fn collider(builder: &Builder, options: &Options) -> LuaResult<Collider> {
    let joint = builder.joint(&options.value(COLLIDER.joint)?)?;
    let offset = options.read(COLLIDER.offset, |offset| offset_in(builder, joint, offset))?.unwrap_or_default();
    let rest = builder.model().skeleton.rest_matrices();
    let far_end = |to: &Arg| match to.value {
        Value::String(_) => Ok(offset + Vec3::from((rest[joint].inverse() * rest[builder.joint(to)?]).translation)),
        _ if to.as_vector().is_some() => offset_in(builder, joint, to),
        _ => to.must_be("a joint's name or a vector"),
    };
    let ends = [offset, options.read(COLLIDER.to, far_end)?.unwrap_or(offset)];
    let radius = options.value(COLLIDER.radius)?;
    Ok(Collider { joint, shape: ColliderShape::Capsule { ends, radius, inside: false } })
}

/// Reads an offset from a joint, and returns it in that joint's local space.
fn offset_in(builder: &Builder, joint: usize, offset: &Arg) -> LuaResult<Vec3> {
    offset.check(setup::offset_in_joint(builder.model(), joint, offset.vector()?.as_vec3()))
}

pub fn jiggle(call: &Call) -> LuaResult<Value> {
    declare(call, JIGGLE.table, |builder, options| {
        let joint = builder.joint(&options.value(JIGGLE.joint)?)?;
        let morphs = options.read(JIGGLE.morph, |morph| builder.morph_drives(morph))?.unwrap_or_default();
        let axis = options.value(JIGGLE.axis)?.or((!morphs.is_empty()).then_some(Vec3::Y));
        let default_limit = (JIGGLE_LIMIT * builder.model().bounds.size().length()).max(1e-6);
        Ok(Jiggle {
            joint,
            limit: options.value(JIGGLE.limit)?.unwrap_or(default_limit),
            frequency: builder.value(options, JIGGLE.frequency)?,
            damping: builder.value(options, JIGGLE.damping)?,
            amount: builder.value(options, JIGGLE.amount)?,
            axis: axis.map(|axis| builder.character_space().in_joint(joint, axis)),
            morphs,
        })
    })
}
