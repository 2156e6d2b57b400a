//! `hero:find_wall` and `hero:find_ledge`: what a controller has in front of it.

use super::{Binding, Call, CharacterRef, Vector};
use crate::lua::LuaResult;
use crate::lua::options::options;
use glam::{DVec3, Vec3Swizzles};
use mlua::{Lua, Table, Value};
use moonrig_core::controller::{Search, Wall};
use std::ops::RangeInclusive;

const LENGTHS: RangeInclusive<f64> = 0.0..=1e5;
/// The default distance of a search, in capsule heights.
const DISTANCE: f64 = 0.6;
/// The default top of a search, in capsule heights.
const TOP: f64 = 1.1;

options! {
    /// The options of `hero:find_wall` and `hero:find_ledge`.
    SEARCH as "WallSearch" {
        /// The way to look, in world space. Y is not used.
        direction: Vector, or "the way that the character faces";
        /// How far to each side of that direction to look too.
        spread: Number(0.0..=180.0) in "degrees", or "0";
        /// How far to look from the character's axis.
        distance: Number(LENGTHS) in "m", or format!("{DISTANCE} of the capsule's height");
        /// The least height above the character's feet that counts.
        min_height: Number(LENGTHS) in "m", or "the controller's `step_height`";
        /// The greatest height above the character's feet that counts.
        max_height: Number(LENGTHS) in "m", or format!("{TOP} times the capsule's height");
    }
}

pub(super) const METHODS: &[Binding] = &[("find_ledge", find_ledge), ("find_wall", find_wall)];

fn search(call: &Call) -> LuaResult<Search> {
    let options = call.table(1, "the options").options(SEARCH.table)?;
    let (def, feet, yaw) = call.with_character(|character| {
        Ok((character.controller()?.def.clone(), character.movement.position, character.movement.yaw))
    })?;
    let direction = options.value(SEARCH.direction)?.unwrap_or_else(|| DVec3::Z.rotate_y(yaw.to_radians()));
    let Some(direction) = direction.xz().try_normalize() else {
        return options.need(SEARCH.direction)?.must_be("a vector with a direction over the ground");
    };
    let low = options.value(SEARCH.min_height)?.unwrap_or(def.step_height);
    let high = options.value(SEARCH.max_height)?.unwrap_or(low.max(TOP * def.height));
    if high < low {
        return options
            .need(SEARCH.max_height)?
            .refuse(format_args!("'max_height' is below the least height, {low:.2} m"));
    }
    let distance = options.value(SEARCH.distance)?.unwrap_or(DISTANCE * def.height);
    let spread = options.value(SEARCH.spread)?.unwrap_or(0.0).to_radians();
    Ok(Search { feet, direction, spread, distance, heights: [low, high] })
}

fn find_wall(call: &Call) -> LuaResult<Value> {
    let (CharacterRef(index), search) = (call.this()?, search(call)?);
    let wall = {
        let scene = call.context.scene();
        scene.characters[index].controller()?.find_wall(search, &scene.ground)
    };
    call.give(wall.map(|wall| wall_table(call.lua, &wall)).transpose()?)
}

fn find_ledge(call: &Call) -> LuaResult<Value> {
    let (CharacterRef(index), search) = (call.this()?, search(call)?);
    let ledge = {
        let scene = call.context.scene();
        scene.characters[index].controller()?.find_ledge(search, &scene.ground)
    };
    let Some(ledge) = ledge else { return Ok(Value::Nil) };
    let table = wall_table(call.lua, &ledge.edge)?;
    table.set("height", ledge.height)?;
    table.set("depth", ledge.depth)?;
    table.set("start", Vector(ledge.start))?;
    table.set("top", Vector(ledge.top))?;
    table.set("landing", ledge.landing.map(Vector))?;
    call.give(table)
}

fn wall_table(lua: &Lua, wall: &Wall) -> LuaResult<Table> {
    let table = lua.create_table_from([("position", Vector(wall.position)), ("normal", Vector(wall.normal))])?;
    table.set("distance", wall.distance)?;
    table.set("yaw", wall.yaw())?;
    table.set("surface", &*wall.surface)?;
    Ok(table)
}
