//! `mr.ground`: pieces to stand on, and rays against them.

use super::draw::{color, position};
use super::{Binding, Call, Vector};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::declare::open_model;
use glam::{Affine3A, Quat, Vec2, Vec3};
use mlua::Value;
use moonrig_core::ground::Shape;
use moonrig_core::scene::srgb;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Metres.
const SIZES: RangeInclusive<f64> = 1e-4..=1e5;
const HEIGHTS: RangeInclusive<f64> = -1e5..=1e5;
const WIDTH: f32 = 2.0;
const STONE: u32 = 0x8c8f96;
/// Along one side of a height field.
const MAX_CELLS: usize = 512;

pub(super) const FUNCTIONS: &[Binding] = &[
    ("floor", |call| {
        let surface = call.arg(0, "the floor's surface").new_name()?;
        Arc::make_mut(&mut call.context.scene.borrow_mut().ground).floor = surface.into();
        Ok(Value::Nil)
    }),
    ("box", |call| add(call, &["size"], |options| Ok(Shape::block(sizes(&options.need("size")?)?.into())))),
    ("plane", |call| add(call, &["size", "angle"], plane)),
    ("ramp", |call| add(call, &["length", "width", "angle", "height"], ramp)),
    ("stairs", |call| add(call, &["steps", "rise", "run", "width"], stairs)),
    ("heightfield", |call| add(call, &["size", "heights", "cells"], heightfield)),
    ("mesh", |call| add(call, &["vertices", "triangles", "model", "scale"], |options| mesh(call, options))),
    ("ray", ray),
    ("height", |call| {
        let (x, z) = (call.arg(0, "x").amount()?, call.arg(1, "z").amount()?);
        call.give(call.context.scene.borrow().ground.height(Vec2::new(x as f32, z as f32)))
    }),
];

fn add(call: &Call, keys: &[&str], shape: impl FnOnce(&Options) -> LuaResult<Shape>) -> LuaResult<Value> {
    let options = call.table(0, "the piece's options").options(&[keys, &["position", "yaw", "surface", "color"]])?;
    let turn = Quat::from_rotation_y(options.read("yaw", Arg::amount)?.unwrap_or(0.0).to_radians() as f32);
    let place = Affine3A::from_rotation_translation(turn, options.read("position", position)?.unwrap_or_default());
    let surface = options.read("surface", Arg::new_name)?.unwrap_or_else(|| call.name.into());
    let color = options.get("color")?.map_or(Ok(srgb(STONE)), color)?;
    let shape = shape(&options)?;
    options.whole.check(Arc::make_mut(&mut call.context.scene.borrow_mut().ground).add(
        surface.into(),
        color,
        shape,
        place,
    ))?;
    Ok(Value::Nil)
}

fn size(arg: &Arg) -> LuaResult<f32> {
    Ok(arg.within(SIZES)? as f32)
}

fn sizes<const N: usize>(arg: &Arg) -> LuaResult<[f32; N]> {
    let listed = match arg.as_vector() {
        Some(vector) => vector.to_array().map(|part| Arg { value: Value::Number(part), ..arg.clone() }).into(),
        None => arg.list()?,
    };
    let given = listed.iter().map(size).collect::<LuaResult<Vec<_>>>()?;
    given.try_into().or_else(|_| arg.must_be(if N == 2 { "{ width, length }" } else { "{ width, height, length }" }))
}

fn count(arg: &Arg, most: usize) -> LuaResult<usize> {
    Ok(arg.whole(1.0..=most as f64)? as usize)
}

fn plane(options: &Options) -> LuaResult<Shape> {
    let size = Vec2::from(sizes(&options.need("size")?)?);
    let angle = options.read("angle", |angle| angle.within(-80.0..=80.0))?.unwrap_or(0.0);
    let rise = angle.to_radians().tan() as f32 * size.y / 2.0;
    Ok(Shape::field(size, 2, &[-rise, -rise, rise, rise]))
}

fn ramp(options: &Options) -> LuaResult<Shape> {
    options.at_most_one(&["angle", "height"])?;
    let length = size(&options.need("length")?)?;
    let height = match options.read("height", size)? {
        Some(height) => height,
        None => options.need("angle")?.within(0.0..=80.0)?.to_radians().tan() as f32 * length,
    };
    Ok(Shape::ramp(Vec3::new(options.read("width", size)?.unwrap_or(WIDTH), height, length)))
}

fn stairs(options: &Options) -> LuaResult<Shape> {
    let or = |key, usual| LuaResult::Ok(options.read(key, size)?.unwrap_or(usual));
    let step = Vec3::new(or("width", WIDTH)?, or("rise", 0.15)?, or("run", 0.32)?);
    Ok(Shape::stairs(step, count(&options.need("steps")?, 1000)?))
}

fn heightfield(options: &Options) -> LuaResult<Shape> {
    let (size, heights) = (Vec2::from(sizes(&options.need("size")?)?), options.need("heights")?);
    let Some(function) = heights.value.as_function() else { return field_of_rows(size, &heights) };
    let side = options.read("cells", |cells| count(cells, MAX_CELLS))?.unwrap_or(64) + 1;
    let height = |index| {
        let Vec2 { x, y } = Shape::field_point(size, [side; 2], index);
        let given =
            Arg { location: heights.location.clone(), ..Arg::new(function.call((x, y))?, "what 'heights' returns") };
        Ok(given.within(HEIGHTS)? as f32)
    };
    Ok(Shape::field(size, side, &(0..side * side).map(height).collect::<LuaResult<Vec<_>>>()?))
}

fn field_of_rows(size: Vec2, given: &Arg) -> LuaResult<Shape> {
    let (rows, mut heights, mut columns) = (given.list()?, Vec::new(), None);
    for row in &rows {
        let own = row.list()?;
        let columns = *columns.get_or_insert(own.len());
        if own.len() != columns {
            return row.refuse(format_args!("this row has {} heights, and the first has {columns}", own.len()));
        }
        if columns.max(rows.len()) > MAX_CELLS + 1 {
            return given.refuse(format_args!("a height field has at most {} rows and columns", MAX_CELLS + 1));
        }
        for height in own {
            heights.push(height.within(HEIGHTS)? as f32);
        }
    }
    match columns {
        Some(columns) if columns.min(rows.len()) >= 2 => Ok(Shape::field(size, columns, &heights)),
        _ => given.must_be("a function of x and z, or at least two rows of two heights"),
    }
}

fn mesh(call: &Call, options: &Options) -> LuaResult<Shape> {
    options.at_most_one(&["model", "vertices"])?;
    let mut shape = match options.get("model")? {
        Some(path) => Shape::of_model(&*open_model(call, Some(&path), options)?),
        None => {
            let vertices = options.need("vertices")?.list()?.iter().map(position).collect::<LuaResult<Vec<_>>>()?;
            let triangle = |arg: &Arg| match &arg.list()?[..] {
                [a, b, c] => Ok([count(a, vertices.len())?, count(b, vertices.len())?, count(c, vertices.len())?]
                    .map(|corner| corner as u32 - 1)),
                _ => arg.must_be("three vertices' numbers"),
            };
            let triangles = options.need("triangles")?.list()?.iter().map(triangle).collect::<LuaResult<_>>()?;
            Shape { vertices, triangles }
        }
    };
    let scale = options.read("scale", size)?.unwrap_or(1.0);
    shape.vertices.iter_mut().for_each(|vertex| *vertex *= scale);
    Ok(shape)
}

fn ray(call: &Call) -> LuaResult<Value> {
    let (origin, direction) = (position(&call.arg(0, "the ray's origin"))?, call.arg(1, "the ray's direction").axis()?);
    let reach = call.arg(2, "the ray's length").given().map(|reach| reach.within(0.0..=1e9)).transpose()?;
    let ground = call.context.scene.borrow().ground.clone();
    let Some(hit) = ground.ray(origin, direction, reach.map_or(f32::MAX, |reach| reach as f32)) else {
        return Ok(Value::Nil);
    };
    let table = call.lua.create_table_from(
        [("point", hit.point), ("normal", hit.normal)].map(|(key, vector)| (key, Vector(vector.into()))),
    )?;
    table.set("distance", hit.distance)?;
    table.set("surface", &**hit.surface)?;
    call.give(table)
}
