//! What `hero:ragdoll` returns.

use super::pack;
use super::{Binding, Call, CharacterRef, Class, Vector};
use crate::lua::LuaResult;
use crate::lua::ScriptContext;
use crate::lua::arg::Arg;
use glam::Vec3;
use mlua::{Lua, MetaMethod, Table, UserData, UserDataMethods, Value};
use moonrig_core::error::bail;
use moonrig_core::ragdoll::{Grip, Moving, Ragdoll, RagdollDef};
use std::sync::Arc;

/// Seconds over which the pose returns to the clips.
const RECOVERY_BLEND: f64 = 0.4;
/// Of an impulse in newton seconds, or a grip in metres from the origin.
const LONGEST_VECTOR: f64 = 1e6;

/// By its character's index in the scene.
#[derive(Clone, Copy)]
pub struct RagdollRef(pub usize);

const METHODS: &[Binding] = &[("hit", hit), ("hold", hold), ("limp", limp), ("recover", recover), ("release", release)];

impl Class for RagdollRef {
    const NAME: &str = "ragdoll";
    const FIELDS: &[&str] = &["state", "asleep", "facing", "center", "velocity", "parts"];
    const METHODS: &[&[Binding]] = &[METHODS];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let host = ScriptContext::of(lua)?;
        let scene = host.scene.borrow();
        let character = &scene.characters[self.0];
        let Some(doll) = &character.ragdoll else { bail!("it has no ragdoll") };
        let places = || match doll.shown.is_empty() {
            true => character.shown(scene.time(), |character| doll.read(character, &[], 0.0)),
            false => doll.shown.clone(),
        };
        match key {
            "state" => pack(lua, doll.state()),
            "asleep" => pack(lua, doll.is_asleep),
            "facing" => pack(lua, if (places()[0].rotation * Vec3::Z).y >= 0.0 { "up" } else { "down" }),
            "center" => pack(lua, Vector(doll.def.mean(&places(), |place| place.center).into())),
            "velocity" => pack(lua, Vector(doll.def.mean(&places(), |place| place.velocity).into())),
            _ => pack(lua, parts(lua, &doll.def, &places())?),
        }
    }
}

impl UserData for RagdollRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| Ok(Self::NAME));
    }
}

fn parts(lua: &Lua, plan: &RagdollDef, places: &[Moving]) -> LuaResult<Table> {
    let parts = lua.create_table()?;
    for (part, place) in plan.parts.iter().zip(places) {
        let table = lua.create_table_from([("radius", part.radius), ("length", part.length), ("mass", part.mass)])?;
        table.set("position", Vector(place.center.into()))?;
        table.set("velocity", Vector(place.velocity.into()))?;
        parts.set(part.name, table)?;
    }
    Ok(parts)
}

impl Call<'_> {
    fn plan(&self) -> LuaResult<Arc<RagdollDef>> {
        match &self.context.scene.borrow().characters[self.this::<RagdollRef>()?.0].ragdoll {
            Some(doll) => Ok(doll.def.clone()),
            None => bail!("it has no ragdoll"),
        }
    }

    fn part(&self, name: &Arg) -> LuaResult<usize> {
        name.check(self.plan()?.find(&name.text()?))
    }

    /// Does something to the ragdoll that a reload must not do again.
    fn order(&self, order: impl FnOnce(&mut Ragdoll)) -> LuaResult<Value> {
        let RagdollRef(index) = self.this()?;
        let name = self.context.scene.borrow().characters[index].name.clone();
        let give = || {
            self.context.scene.borrow_mut().characters[index].ragdoll.as_deref_mut().map(order);
            Ok(None)
        };
        self.context.act(|| self.words(&name), give).map(|_| Value::Nil)
    }
}

fn bounded(arg: &Arg) -> LuaResult<Vec3> {
    match arg.vector()? {
        vector if vector.length() <= LONGEST_VECTOR => Ok(vector.as_vec3()),
        _ => arg.must_be(format_args!("at most {LONGEST_VECTOR} long")),
    }
}

fn limp(call: &Call) -> LuaResult<Value> {
    let (plan, options) = (call.plan()?, call.table(1, "the options").options(&[&["from", "strength"]])?);
    let top = options.read("from", |name| call.part(name))?.unwrap_or(0);
    let strength = options.read("strength", |strength| strength.within(0.0..=1.0))?.unwrap_or(0.0);
    call.order(|doll| doll.go_limp(plan.below(top), strength as f32))
}

fn hit(call: &Call) -> LuaResult<Value> {
    let (part, impulse) = (call.part(&call.arg(1, "the part's name"))?, bounded(&call.arg(2, "the impulse"))?);
    call.order(|doll| doll.hit(part, impulse))
}

fn hold(call: &Call) -> LuaResult<Value> {
    let (part, holder) = (call.part(&call.arg(1, "the part's name"))?, call.arg(2, "what holds it"));
    let grip = match holder.value.as_userdata().and_then(|data| data.borrow::<CharacterRef>().ok()) {
        Some(character) => {
            let joint = call.arg(3, "the holder's joint").text()?;
            let character = &call.context.scene.borrow().characters[character.0];
            character.model().joint(&joint)?;
            Grip::Joint { character: character.name.clone(), joint: joint.into() }
        }
        None => Grip::Point(bounded(&holder)?),
    };
    call.order(|doll| doll.hold(part, grip))
}

fn release(call: &Call) -> LuaResult<Value> {
    let part = call.arg(1, "the part's name").given().map(|name| call.part(&name)).transpose()?;
    call.order(|doll| doll.release(part))
}

fn recover(call: &Call) -> LuaResult<Value> {
    let options = call.table(1, "the options").options(&[&["duration"]])?;
    let seconds = options.read("duration", Arg::seconds)?.unwrap_or(RECOVERY_BLEND);
    call.order(|doll| doll.recover(seconds))
}
