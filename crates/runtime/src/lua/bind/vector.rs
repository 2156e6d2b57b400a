//! Immutable vectors and rotations.

use super::{Binding, Call, Class};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, LARGEST};
use glam::{DQuat, DVec3};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::math::{Portable, rounded};
use std::fmt;

/// What `mr.vec3` returns. It is always finite.
#[derive(Clone, Copy, PartialEq)]
pub struct Vector(pub DVec3);

/// A joint's rotation as scripts hold it: a unit quaternion.
#[derive(Clone, Copy, PartialEq)]
pub struct Rotation(pub DQuat);

impl Vector {
    fn checked(vector: DVec3) -> LuaResult<Self> {
        if vector.is_nan() || vector.abs().max_element() > LARGEST {
            bail!("the result, {}, is NaN or too large for a vector; is this a division by zero?", Self(vector));
        }
        Ok(Self(vector))
    }
}

fn this(call: &Call) -> LuaResult<DVec3> {
    Ok(call.this::<Vector>()?.0)
}

fn other(call: &Call) -> LuaResult<DVec3> {
    call.arg(1, "the other").vector()
}

impl Class for Vector {
    const NAME: &str = "vector";
    const FIELDS: &[&str] = &["x", "y", "z"];
    const METHODS: &[&[Binding]] = &[&[
        ("cross", |call| call.give(Vector::checked(this(call)?.cross(other(call)?))?)),
        ("distance", |call| call.give(this(call)?.distance(other(call)?))),
        ("dot", |call| call.give(this(call)?.dot(other(call)?))),
        ("length", |call| call.give(this(call)?.length())),
        ("lerp", |call| {
            call.give(Vector::checked(this(call)?.lerp(other(call)?, call.arg(2, "the share").number()?))?)
        }),
        ("normalized", |call| call.give(Vector(this(call)?.normalize_or_zero()))),
        ("rotated", |call| {
            let rotation = DQuat::from_axis_angle(
                call.arg(1, "the axis").axis()?.as_dvec3().normalize(),
                call.arg(2, "the angle").amount()?.to_radians(),
            );
            call.give(Vector::checked(rotation * this(call)?)?)
        }),
    ]];

    fn field(&self, _: &Lua, key: &str) -> LuaResult<Value> {
        Ok(Value::Number(self.0[Self::FIELDS.iter().position(|field| *field == key).unwrap_or(0)]))
    }
}

impl UserData for Vector {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        let side = |value| Arg::new(value, "each side");
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_function(MetaMethod::NewIndex, |_, _: mlua::MultiValue| -> mlua::Result<()> {
            let example = "hero.position = mr.vec3(hero.position.x, hero.position.y, 0)";
            Err(mlua::Error::external(Error::new(format!(
                "a vector can't be changed; make a new one, as in {example}"
            ))))
        });
        methods.add_meta_function(MetaMethod::Add, move |_, (a, b)| {
            Ok(Self::checked(side(a).vector()? + side(b).vector()?)?)
        });
        methods.add_meta_function(MetaMethod::Sub, move |_, (a, b)| {
            Ok(Self::checked(side(a).vector()? - side(b).vector()?)?)
        });
        methods.add_meta_function(MetaMethod::Mul, move |_, (a, b)| {
            Ok(Self::checked(spread(&side(a))? * spread(&side(b))?)?)
        });
        methods.add_meta_function(MetaMethod::Div, move |_, (a, b)| {
            Ok(Self::checked(spread(&side(a))? / spread(&side(b))?)?)
        });
        methods.add_meta_method(MetaMethod::Unm, |_, this, ()| Ok(Self(-this.0)));
        methods.add_meta_function(MetaMethod::Eq, move |_, (a, b)| Ok(side(a).as_vector() == side(b).as_vector()));
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.to_string()));
    }
}

/// Converts a vector, or a number that stands on all three axes.
fn spread(side: &Arg) -> LuaResult<DVec3> {
    side.as_vector().map_or_else(|| side.number().map(DVec3::splat), Ok)
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0.to_array().map(rounded);
        write!(f, "vec3({x}, {y}, {z})")
    }
}

fn rotation_of(arg: &Arg) -> Option<DQuat> {
    arg.as_object().map(|Rotation(rotation)| rotation)
}

impl Class for Rotation {
    const NAME: &str = "rotation";
    const FIELDS: &[&str] = &["x", "y", "z", "w"];
    const METHODS: &[&[Binding]] = &[&[
        ("angle", |call| {
            let other = call.arg(1, "the other").given();
            let other =
                other.map(|other| rotation_of(&other).map_or_else(|| other.must_be("a rotation"), Ok)).transpose()?;
            let between = call.this::<Rotation>()?.0 * other.unwrap_or_default().inverse();
            call.give((2.0 * between.xyz().length().portable_atan2(between.w.abs())).to_degrees())
        }),
        ("inverse", |call| call.give(Rotation(call.this::<Rotation>()?.0.inverse()))),
    ]];

    fn field(&self, _: &Lua, key: &str) -> LuaResult<Value> {
        Ok(Value::Number(self.0.to_array()[Self::FIELDS.iter().position(|field| *field == key).unwrap_or(0)]))
    }
}

impl UserData for Rotation {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_function(MetaMethod::Mul, |lua, (left, right)| {
            let (left, right) = (Arg::new(left, "the left side"), Arg::new(right, "the right side"));
            match (rotation_of(&left), rotation_of(&right)) {
                (None, _) => Ok(left.must_be("the rotation")?),
                (Some(left), Some(right)) => lua.pack(Self((left * right).normalize())),
                (Some(left), None) => lua.pack(Vector::checked(left * right.vector()?)?),
            }
        });
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b)| {
            Ok(rotation_of(&Arg::new(a, "")) == rotation_of(&Arg::new(b, "")))
        });
        methods.add_meta_method(MetaMethod::ToString, |_, Self(q), ()| {
            Ok(format!("rotation({:.6}, {:.6}, {:.6}, {:.6})", q.x, q.y, q.z, q.w))
        });
    }
}

/// A joint's position and rotation in world space, as `joint` returns it.
pub(super) fn joint_table(lua: &Lua, matrix: glam::Affine3A) -> LuaResult<Value> {
    let (_, rotation, position) = matrix.to_scale_rotation_translation();
    // A joint scaled to nothing has no direction.
    let rotation = if rotation.is_finite() { rotation.as_dquat().normalize() } else { DQuat::IDENTITY };
    let table = lua.create_table()?;
    table.set("position", Vector::checked(position.as_dvec3())?)?;
    table.set("rotation", Rotation(rotation))?;
    Ok(Value::Table(table))
}
