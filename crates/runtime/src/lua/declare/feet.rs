//! `hero:feet`.

use super::modifier::{declare, name_of_kind};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use mlua::Value;
use moonrig_core::expr::Kind;
use moonrig_core::modifier::{Feet, FeetSettings};

pub fn feet(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["lock", "stride", "tolerance", "lift", "drop"]], |builder, options| {
        if let Some(other) = name_of_kind::<Feet>(call)? {
            return options.whole.refuse(format_args!("its feet are planted by '{other}' already"));
        }
        let mut feet = options.whole.check(Feet::new(&builder.library.model))?;
        let (leg, usual) = (f64::from(feet.leg_length()) * builder.scale, FeetSettings::default());
        let in_legs =
            |key| options.read(key, |metres| Ok((metres.within(0.0..=(leg * 1e3).ceil() / 1e3)? / leg) as f32));
        feet.settings = FeetSettings {
            lock: options.read("lock", |lock| builder.formula(lock, Kind::Bool))?.unwrap_or(usual.lock),
            fits_stride: options.read("stride", Arg::boolean)?.unwrap_or(usual.fits_stride),
            tolerance: in_legs("tolerance")?.unwrap_or(usual.tolerance),
            lift: in_legs("lift")?.unwrap_or(usual.lift),
            drop: in_legs("drop")?.unwrap_or(usual.drop),
        };
        Ok(feet)
    })
}
