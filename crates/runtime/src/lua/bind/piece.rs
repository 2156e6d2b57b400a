//! A piece of the ground as scripts hold it, which they can move and turn as a platform.

use super::{Class, Vector, pack};
use crate::lua::arg::Arg;
use crate::lua::{LuaResult, ScriptContext};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::error::Error;
use moonrig_core::ground::Placement;
use std::sync::Arc;

/// A piece's index in the scene's ground.
#[derive(Clone, Copy)]
pub struct PieceRef(pub usize);

impl Class for PieceRef {
    const NAME: &str = "piece";
    const FIELDS: &[&str] = &["position", "yaw"];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let Placement { position, yaw } = self.placement(&*ScriptContext::of(lua)?)?;
        if key == "yaw" { pack(lua, yaw) } else { pack(lua, Vector(position)) }
    }
}

impl UserData for PieceRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::NewIndex, |lua, this, (key, value)| {
            Ok(this.set(lua, &Arg::new(key, "a field's name").text()?, value)?)
        });
    }
}

impl PieceRef {
    fn placement(self, context: &ScriptContext) -> LuaResult<Placement> {
        let scene = context.scene.borrow();
        let piece = scene.ground.pieces.get(self.0).ok_or_else(|| Error::new("the ground no longer has this piece"))?;
        Ok(piece.placement())
    }

    fn set(self, lua: &Lua, key: &str, value: Value) -> LuaResult<()> {
        let context = ScriptContext::of(lua)?;
        let value = Arg::new(value, format!("'{key}'"));
        let before = self.placement(&context)?;
        let placement = match key {
            "position" => Placement { position: value.vector()?, ..before },
            "yaw" => Placement { yaw: value.amount()?, ..before },
            _ => return Err(Error::unknown("piece field", key, Self::FIELDS).into()),
        };
        if placement != before {
            Arc::make_mut(&mut context.scene.borrow_mut().ground).move_piece(self.0, placement)?;
        }
        Ok(())
    }
}
