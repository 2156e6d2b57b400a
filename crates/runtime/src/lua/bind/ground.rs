//! `mr.ground`: pieces to stand on, and rays against them.

use super::quick::{Quick, QuickCall, Reply, quick};
use super::{Binding, Call, PieceRef};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::declare::open_model;
use crate::lua::options::{OptionTable, Options, options};
use glam::{Vec2, Vec3};
use mlua::Value;
use moonrig_core::ground::{Placement, Shape};
use moonrig_core::math::Portable;
use moonrig_core::scene::srgb;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The range of a piece's dimensions, in metres.
const SIZES: RangeInclusive<f64> = 1e-4..=1e5;
/// The range of a height field's heights, in metres.
const HEIGHTS: RangeInclusive<f64> = -1e5..=1e5;
/// The most cells along one side of a height field.
const MAX_CELLS: usize = 512;

options! {
    /// The options that every piece of ground takes.
    PIECE as "Piece" {
        /// The piece's position in world space.
        position: Raw("mr.Vector") in "m", or "the origin";
        /// The piece's rotation about the up axis, from +Z toward +X.
        yaw: Number(ANY) in "degrees" = 0.0;
        /// The name of the surface, which footstep events, crashes and rays report.
        surface: NewName, or "the function's name, such as `\"box\"`";
        /// The piece's colour.
        color: Color = 0x8c8f96;
    }

    /// The options of `mr.ground.box`. Its `position` is the middle of its base.
    BOX as "BoxOptions" {
        /// The box's width, height and length.
        size: Raw("number[]|mr.Vector") in "m";
        ..PIECE;
    }

    /// The options of `mr.ground.plane`. Its `position` is its middle.
    PLANE as "PlaneOptions" {
        /// The plane's width and length.
        size: Raw("number[]") in "m";
        /// The slope at which the plane rises toward +Z.
        angle: Number(-80.0..=80.0) in "degrees" = 0.0;
        ..PIECE;
    }

    /// The options of `mr.ground.ramp`. Its `position` is the middle of its low edge.
    RAMP as "RampOptions" {
        /// The ramp's horizontal length.
        length: Float(SIZES) in "m";
        /// The ramp's width.
        width: Float(SIZES) in "m" = 2.0;
        /// The ramp's slope.
        angle: Number(0.0..=80.0) in "degrees", or "required without `height`";
        /// The height of the ramp's high edge, in place of `angle`.
        height: Float(SIZES) in "m", or "none";
        ..PIECE;
    }

    /// The options of `mr.ground.stairs`. Its `position` is the middle of the bottom of the first step.
    STAIRS as "StairsOptions" {
        /// The number of steps.
        steps: Whole(1.0..=1000.0);
        /// The height of each step.
        rise: Float(SIZES) in "m" = 0.15;
        /// The depth of each step.
        run: Float(SIZES) in "m" = 0.32;
        /// The width of the stairs.
        width: Float(SIZES) in "m" = 2.0;
        ..PIECE;
    }

    /// The options of `mr.ground.heightfield`. Its `position` is its middle.
    HEIGHTFIELD as "HeightfieldOptions" {
        /// The height field's width and length.
        size: Raw("number[]") in "m";
        /// The heights: rows from -Z to +Z, or a function of x and z, which are measured from the middle.
        heights: Raw("number[][]|(fun(x: number, z: number): number)") in "m";
        /// The number of cells along each side of the grid on which a function is sampled.
        cells: Whole(1.0..=MAX_CELLS as f64) = 64;
        ..PIECE;
    }

    /// The options of `mr.ground.mesh`. Its `position` is its origin.
    MESH as "MeshOptions" {
        /// The positions of the vertices.
        vertices: Raw("mr.Vector[]") in "m", or "required without `model`";
        /// The triangles, each as three vertex numbers, counted from 1.
        triangles: Raw("integer[][]"), or "required without `model`";
        /// The path of a model file whose meshes are used, in place of `vertices` and `triangles`.
        model: Name, or "none";
        /// A uniform scale for the mesh.
        scale: Float(SIZES) = 1.0;
        ..PIECE;
    }
}

pub(super) const FUNCTIONS: &[Binding] = &[
    ("floor", floor),
    ("box", |call| add(call, BOX.table, |options| Ok(Shape::block(sizes(&options.value(BOX.size)?)?.into())))),
    ("plane", |call| add(call, PLANE.table, plane)),
    ("ramp", |call| add(call, RAMP.table, ramp)),
    ("stairs", |call| add(call, STAIRS.table, stairs)),
    ("heightfield", |call| add(call, HEIGHTFIELD.table, heightfield)),
    ("mesh", |call| add(call, MESH.table, |options| mesh(call, options))),
];
pub(super) const QUICK_FUNCTIONS: &[Quick] = &[
    quick("ray", ray),
    quick("height", |call| {
        let (x, z) = (call.arg(0, "x").amount()?, call.arg(1, "z").amount()?);
        Ok(Reply::Number(call.context().scene().ground.height(Vec2::new(x as f32, z as f32)).into()))
    }),
];

/// Whether a function of this name adds a piece, given that it takes a table.
pub(in crate::lua) fn adds_piece(name: &str) -> bool {
    FUNCTIONS.iter().any(|(known, _)| *known == name)
}

/// Names the floor, or with `false` removes it.
fn floor(call: &Call) -> LuaResult<Value> {
    let arg = call.arg(0, "the floor's surface");
    let surface = if arg.is_false() { None } else { Some(arg.new_name()?) };
    let mut scene = call.context.scene.borrow_mut();
    let ground = Arc::make_mut(&mut scene.ground);
    ground.is_floor_removed = surface.is_none();
    if let Some(surface) = surface {
        ground.floor = surface.into();
    }
    Ok(Value::Nil)
}

fn add(call: &Call, table: &'static OptionTable, shape: impl FnOnce(&Options) -> LuaResult<Shape>) -> LuaResult<Value> {
    let options = call.table(0, "the piece's options").options(table)?;
    let position = options.read(PIECE.position, |arg| arg.position().and_then(|_| arg.vector()))?.unwrap_or_default();
    let placement = Placement { position, yaw: options.value(PIECE.yaw)? };
    let surface = options.value(PIECE.surface)?.unwrap_or_else(|| call.name.into());
    let color = srgb(options.value(PIECE.color)?);
    let shape = shape(&options)?;
    let added =
        Arc::make_mut(&mut call.context.scene.borrow_mut().ground).add_at(surface.into(), color, shape, placement);
    call.give(PieceRef(options.whole.check(added)?))
}

fn sizes<const N: usize>(arg: &Arg) -> LuaResult<[f32; N]> {
    let listed = match arg.as_vector() {
        Some(vector) => vector.to_array().map(|part| Arg { value: Value::Number(part), ..arg.clone() }).into(),
        None => arg.list()?,
    };
    let given = listed.iter().map(|size| Ok(size.within(SIZES)? as f32)).collect::<LuaResult<Vec<_>>>()?;
    given.try_into().or_else(|_| arg.must_be(if N == 2 { "{ width, length }" } else { "{ width, height, length }" }))
}

fn plane(options: &Options) -> LuaResult<Shape> {
    let size = Vec2::from(sizes(&options.value(PLANE.size)?)?);
    let rise = options.value(PLANE.angle)?.to_radians().portable_tan() as f32 * size.y / 2.0;
    Ok(Shape::field(size, 2, &[-rise, -rise, rise, rise]))
}

fn ramp(options: &Options) -> LuaResult<Shape> {
    options.at_most_one(&[RAMP.angle.name, RAMP.height.name])?;
    let length = options.value(RAMP.length)?;
    let height = match options.value(RAMP.height)? {
        Some(height) => height,
        None => options.need_value(RAMP.angle)?.to_radians().portable_tan() as f32 * length,
    };
    Ok(Shape::ramp(Vec3::new(options.value(RAMP.width)?, height, length)))
}

fn stairs(options: &Options) -> LuaResult<Shape> {
    let step = Vec3::new(options.value(STAIRS.width)?, options.value(STAIRS.rise)?, options.value(STAIRS.run)?);
    Ok(Shape::stairs(step, options.value(STAIRS.steps)? as usize))
}

fn heightfield(options: &Options) -> LuaResult<Shape> {
    let size = Vec2::from(sizes(&options.value(HEIGHTFIELD.size)?)?);
    let heights = options.value(HEIGHTFIELD.heights)?;
    let Some(function) = heights.value.as_function() else { return field_of_rows(size, &heights) };
    let side = options.value(HEIGHTFIELD.cells)? as usize + 1;
    let height = |index| {
        let Vec2 { x, y } = Shape::field_point(size, [side; 2], index);
        let given =
            Arg { location: heights.location.clone(), ..Arg::new(function.call((x, y))?, "what 'heights' returns") };
        Ok(given.within(HEIGHTS)? as f32)
    };
    Ok(Shape::field(size, side, &(0..side * side).map(height).collect::<LuaResult<Vec<_>>>()?))
}

fn field_of_rows(size: Vec2, given: &Arg) -> LuaResult<Shape> {
    let rows = given.list()?;
    let mut heights = Vec::new();
    let mut columns = None;
    for row in &rows {
        let items = row.list()?;
        let columns = *columns.get_or_insert(items.len());
        if items.len() != columns {
            return row.refuse(format_args!("this row has {} heights, and the first has {columns}", items.len()));
        }
        if columns.max(rows.len()) > MAX_CELLS + 1 {
            return given.refuse(format_args!("a height field has at most {} rows and columns", MAX_CELLS + 1));
        }
        for height in items {
            heights.push(height.within(HEIGHTS)? as f32);
        }
    }
    match columns {
        Some(columns) if columns.min(rows.len()) >= 2 => Ok(Shape::field(size, columns, &heights)),
        _ => given.must_be("a function of x and z, or at least two rows of two heights"),
    }
}

fn mesh(call: &Call, options: &Options) -> LuaResult<Shape> {
    options.at_most_one(&[MESH.model.name, MESH.vertices.name])?;
    let mut shape = match options.value(MESH.model)? {
        Some(path) => Shape::of_model(&*open_model(call, Some(&path), None, &options.whole)?),
        None => {
            let vertices =
                options.need(MESH.vertices)?.list()?.iter().map(Arg::position).collect::<LuaResult<Vec<_>>>()?;
            let corner = |arg: &Arg| arg.whole(1.0..=vertices.len() as f64).map(|number| number as u32 - 1);
            let triangle = |arg: &Arg| match &arg.list()?[..] {
                [a, b, c] => Ok([corner(a)?, corner(b)?, corner(c)?]),
                _ => arg.must_be("three vertices' numbers"),
            };
            let triangles = options.need(MESH.triangles)?.list()?.iter().map(triangle).collect::<LuaResult<_>>()?;
            Shape { vertices, triangles }
        }
    };
    let scale = options.value(MESH.scale)?;
    for vertex in &mut shape.vertices {
        *vertex *= scale;
    }
    Ok(shape)
}

fn ray(call: QuickCall) -> LuaResult<Reply> {
    let (origin, direction) = (call.arg(0, "the ray's origin").position()?, call.arg(1, "the ray's direction").axis()?);
    let reach = call.arg(2, "the ray's length").given().map(|reach| reach.within(NON_NEGATIVE)).transpose()?;
    let ground = &call.context().scene().ground;
    let Some(hit) = ground.ray(origin, direction, reach.map_or(f32::MAX, |reach| reach as f32)) else {
        return Ok(Reply::Nil);
    };
    Ok(Reply::record([
        (c"point", Reply::Vector(hit.point.into())),
        (c"normal", Reply::Vector(hit.normal.into())),
        (c"distance", Reply::Number(hit.distance.into())),
        (c"surface", Reply::text(hit.surface)),
    ]))
}
