//! Immutable rotations, and the functions that make them.

use super::quick::{Quick, QuickCall, Reply, add_metatable, quick};
use super::vector::{are_equal, give, part};
use super::{Binding, Class};
use crate::lua::LuaResult;
use crate::lua::plain::Plain;
use glam::{DMat3, DQuat, DVec3, DVec4};
use mlua::Lua;
use moonrig_core::error::bail;
use moonrig_core::math::{Portable, degrees_of_rotation};

/// A rotation as scripts hold it: a unit quaternion.
#[derive(Clone, Copy, PartialEq)]
pub struct Rotation(pub DQuat);

pub(super) const ROTATION: Quick = quick("rotation", |call| {
    let (first, second) = (call.arg(0, "the rotation's angles"), call.arg(1, "the angle"));
    Ok(Reply::Rotation(match first.value {
        _ if call.has_no_arguments() => DQuat::IDENTITY,
        Plain::Number(_) => from_parts(call)?,
        Plain::Vector(_) | Plain::Rotation(_) if second.given().is_none() => first.rotation()?,
        _ => DQuat::from_axis_angle(direction(call, 0, "the axis")?, second.amount()?.to_radians()),
    }))
});

pub(super) const LOOK_ROTATION: Quick = quick("look_rotation", |call| {
    let forward = direction(call, 0, "the forward direction")?;
    let up = if call.arg(1, "").given().is_some() { direction(call, 1, "the up direction")? } else { DVec3::Y };
    let left =
        up.cross(forward).try_normalize().unwrap_or_else(|| DQuat::from_rotation_arc(DVec3::Z, forward) * DVec3::X);
    Ok(Reply::Rotation(DQuat::from_mat3(&DMat3::from_cols(left, forward.cross(left), forward)).normalize()))
});

pub(super) const ROTATION_BETWEEN: Quick = quick("rotation_between", |call| {
    let (from, to) = (direction(call, 0, "the first direction")?, direction(call, 1, "the second direction")?);
    Ok(Reply::Rotation(DQuat::from_rotation_arc(from, to)))
});

/// Converts an axis to a unit vector, with all of a vector's precision.
fn direction(call: QuickCall, index: i32, name: &str) -> LuaResult<DVec3> {
    let axis = call.arg(index, name);
    let unit = axis.axis()?.as_dvec3();
    Ok(if let Plain::Vector(vector) = axis.value { vector.normalize() } else { unit })
}

fn from_parts(call: QuickCall) -> LuaResult<DQuat> {
    if call.arg(3, "").given().is_none() {
        bail!("give a quaternion's x, y, z and w, or for angles write mr.rotation(mr.vec3(x, y, z))");
    }
    let part = |index| call.arg(index, "each part of a quaternion").amount();
    match DVec4::new(part(0)?, part(1)?, part(2)?, part(3)?).try_normalize() {
        Some(parts) => Ok(DQuat::from_vec4(parts)),
        None => bail!("a quaternion can't be all zeros; with no arguments, mr.rotation() is no turn"),
    }
}

fn this(call: QuickCall) -> LuaResult<DQuat> {
    call.this().map(|Rotation(rotation)| rotation)
}

fn other(call: QuickCall) -> LuaResult<DQuat> {
    let other = call.arg(1, "the other");
    if let Plain::Rotation(other) = other.value { Ok(other) } else { Ok(other.must_be("a rotation")?) }
}

impl Class for Rotation {
    const NAME: &str = "rotation";
    const FIELDS: &[&str] = &["x", "y", "z", "w"];
    const QUICK_METHODS: &[&[Quick]] = &[&[
        quick("angle", |call| {
            let other = if call.arg(1, "").given().is_some() { other(call)? } else { DQuat::IDENTITY };
            let between = this(call)? * other.inverse();
            Ok(Reply::Number((2.0 * between.xyz().length().portable_atan2(between.w.abs())).to_degrees()))
        }),
        quick("angles", |call| give(degrees_of_rotation(this(call)?))),
        quick("inverse", |call| Ok(Reply::Rotation(this(call)?.inverse()))),
        quick("slerp", |call| {
            let share = call.arg(2, "the share").within(-1e3..=1e3)?;
            Ok(Reply::Rotation(this(call)?.slerp(other(call)?, share).normalize()))
        }),
    ]];
}

const METAMETHODS: &[Quick] = &[
    quick("__index", |call| Ok(part(call, &this(call)?.to_array()))),
    quick("__mul", |call| {
        let (left, right) = (call.arg(0, "the left side"), call.arg(1, "the right side"));
        match (left.value, right.value) {
            (Plain::Rotation(left), Plain::Rotation(right)) => Ok(Reply::Rotation((left * right).normalize())),
            (Plain::Rotation(left), _) => give(left * right.vector()?),
            _ => Ok(left.must_be("the rotation")?),
        }
    }),
    quick("__eq", are_equal),
];

/// Gives a VM the class of rotations.
pub(super) fn install(lua: &Lua) -> LuaResult<()> {
    let ordinary: [Binding; 2] = [
        Rotation::INDEX,
        ("__tostring", |call| {
            let Rotation(q) = call.this()?;
            call.give(format!("rotation({:.6}, {:.6}, {:.6}, {:.6})", q.x, q.y, q.z, q.w))
        }),
    ];
    add_metatable::<Rotation, _>(lua, (Rotation::NAME, Some(&Rotation::add_class(lua)?)), METAMETHODS, &ordinary)
}
