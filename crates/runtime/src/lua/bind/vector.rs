//! Immutable vectors.

use super::quick::{Quick, QuickCall, Reply, add_metatable, quick};
use super::{Binding, Class};
use crate::lua::LuaResult;
use crate::lua::arg::LARGEST;
use crate::lua::plain::Plain;
use glam::{DQuat, DVec3};
use mlua::Lua;
use moonrig_core::error::{Error, bail};
use moonrig_core::math::rounded;
use std::fmt;

/// What `mr.vec3` returns. It is always finite.
#[derive(Clone, Copy, PartialEq)]
pub struct Vector(pub DVec3);

#[inline(always)]
pub(super) fn give(vector: DVec3) -> LuaResult<Reply> {
    #[cold]
    fn refusal(vector: Vector) -> Error {
        Error::new(format!("the result, {vector}, is NaN or too large for a vector; is this a division by zero?"))
    }
    if vector.x.abs() <= LARGEST && vector.y.abs() <= LARGEST && vector.z.abs() <= LARGEST {
        Ok(Reply::Vector(vector))
    } else {
        Err(refusal(Vector(vector)).into())
    }
}

#[inline(always)]
fn this(call: QuickCall) -> LuaResult<DVec3> {
    call.this().map(|Vector(vector)| vector)
}

#[inline(always)]
fn other(call: QuickCall) -> LuaResult<DVec3> {
    call.vector(1, "the other")
}

#[inline(always)]
fn side(call: QuickCall, index: i32) -> LuaResult<DVec3> {
    call.vector(index, "each side")
}

/// Converts a vector, or a number that stands on all three axes.
#[inline(always)]
fn spread(call: QuickCall, index: i32) -> LuaResult<DVec3> {
    let side = call.arg(index, "each side");
    match side.value {
        Plain::Vector(vector) => Ok(vector),
        Plain::Rotation(_) => bail!("a rotation goes on the left of a vector, as in rotation * vector"),
        _ => Ok(DVec3::splat(side.number()?)),
    }
}

/// The part that the second argument names, or else a method.
#[inline(always)]
pub(super) fn part(call: QuickCall, parts: &[f64]) -> Reply {
    let index = match call.arg(1, "").value {
        Plain::Text(&[letter @ b'x'..=b'z']) => usize::from(letter - b'x'),
        Plain::Text(b"w") => 3,
        _ => return Reply::Method,
    };
    parts.get(index).map_or(Reply::Method, |part| Reply::Number(*part))
}

pub(super) const VEC3: Quick = quick("vec3", |call| {
    if call.has_no_arguments() {
        return Ok(Reply::Vector(DVec3::ZERO));
    }
    let (x, y) = (call.arg(0, "a vector's x").amount()?, call.arg(1, "a vector's y").amount()?);
    Ok(Reply::Vector(DVec3::new(x, y, call.arg(2, "a vector's z").amount()?)))
});

impl Class for Vector {
    const NAME: &str = "vector";
    const FIELDS: &[&str] = &["x", "y", "z"];
    const QUICK_METHODS: &[&[Quick]] = &[&[
        quick("cross", |call| give(this(call)?.cross(other(call)?))),
        quick("distance", |call| Ok(Reply::Number(this(call)?.distance(other(call)?)))),
        quick("dot", |call| Ok(Reply::Number(this(call)?.dot(other(call)?)))),
        quick("length", |call| Ok(Reply::Number(this(call)?.length()))),
        quick("lerp", |call| give(this(call)?.lerp(other(call)?, call.arg(2, "the share").number()?))),
        quick("normalized", |call| Ok(Reply::Vector(this(call)?.normalize_or_zero()))),
        quick("rotated", |call| {
            let axis = call.arg(1, "the axis").axis()?.as_dvec3();
            let axis = if axis.length_squared() == 1.0 { axis } else { axis.normalize() };
            let rotation = DQuat::from_axis_angle(axis, call.arg(2, "the angle").amount()?.to_radians());
            give(rotation * this(call)?)
        }),
    ]];
}

const VECTOR_METAMETHODS: &[Quick] = &[
    quick("__index", |call| Ok(part(call, &this(call)?.to_array()))),
    quick("__add", |call| give(side(call, 0)? + side(call, 1)?)),
    quick("__sub", |call| give(side(call, 0)? - side(call, 1)?)),
    quick("__mul", |call| give(spread(call, 0)? * spread(call, 1)?)),
    quick("__div", |call| give(spread(call, 0)? / spread(call, 1)?)),
    quick("__unm", |call| Ok(Reply::Vector(-this(call)?))),
    quick("__eq", are_equal),
    quick("__newindex", |_| {
        bail!(
            "a vector can't be changed; make a new one, as in hero.position = mr.vec3(hero.position.x, hero.position.y, 0)"
        )
    }),
];

pub(super) fn are_equal(call: QuickCall) -> LuaResult<Reply> {
    Ok(Reply::Boolean(match (call.arg(0, "").value, call.arg(1, "").value) {
        (Plain::Vector(a), Plain::Vector(b)) => a == b,
        (Plain::Rotation(a), Plain::Rotation(b)) => a == b,
        _ => false,
    }))
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0.to_array().map(rounded);
        write!(f, "vec3({x}, {y}, {z})")
    }
}

/// Gives a VM the class of vectors.
pub(super) fn install(lua: &Lua) -> LuaResult<()> {
    let vector: [Binding; 2] = [Vector::INDEX, ("__tostring", |call| call.give(call.this::<Vector>()?.to_string()))];
    add_metatable::<Vector, _>(lua, (Vector::NAME, Some(&Vector::add_class(lua)?)), VECTOR_METAMETHODS, &vector)
}

/// A joint's position and rotation in world space, as `joint` returns it.
pub(super) fn joint_reply(matrix: glam::Affine3A) -> LuaResult<Reply> {
    let (_, rotation, position) = matrix.to_scale_rotation_translation();
    // A joint scaled to nothing has no direction.
    let rotation = if rotation.is_finite() { rotation.as_dquat().normalize() } else { DQuat::IDENTITY };
    Ok(Reply::record([(c"position", give(position.as_dvec3())?), (c"rotation", Reply::Rotation(rotation))]))
}
