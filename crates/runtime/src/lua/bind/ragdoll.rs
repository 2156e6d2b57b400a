//! What `hero:ragdoll` returns.

use super::pack;
use super::{Binding, Call, CharacterRef, Class, Vector};
use crate::lua::arg::{Arg, NON_NEGATIVE};
use crate::lua::options::options;
use crate::lua::{LuaResult, ScriptContext};
use glam::Vec3;
use mlua::{Lua, MetaMethod, Table, UserData, UserDataMethods, Value};
use moonrig_core::error::bail;
use moonrig_core::ragdoll::{BodyState, Grip, Ragdoll, RagdollDef};
use moonrig_core::scene::JointRef;
use std::sync::Arc;

/// The largest impulse in newton seconds, and the farthest that a held point may be from the origin in metres.
const LONGEST_VECTOR: f64 = 1e6;

options! {
    /// The options of `body:limp`.
    LIMP as "LimpOptions" {
        /// The part that goes limp, with its descendants. The rest of the body follows the clips.
        from: Name, or "the whole body";
        /// How strongly the muscles still pull toward the animated pose.
        strength: Float(0.0..=1.0) = 0.0;
    }

    /// The options of `body:recover`.
    RECOVER as "RecoverOptions" {
        /// How long the blend back into the animation lasts.
        duration: Number(NON_NEGATIVE) in "s" = 0.4;
    }
}

/// A ragdoll as scripts hold it: its character's index in the scene.
#[derive(Clone, Copy)]
pub struct RagdollRef(pub usize);

const METHODS: &[Binding] = &[("hit", hit), ("hold", hold), ("limp", limp), ("recover", recover), ("release", release)];

impl Class for RagdollRef {
    const NAME: &str = "ragdoll";
    const FIELDS: &[&str] = &["state", "asleep", "facing", "center", "velocity", "parts"];
    const METHODS: &[&[Binding]] = &[METHODS];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let context = ScriptContext::of(lua)?;
        let scene = context.scene.borrow();
        let character = &scene.characters[self.0];
        let Some(ragdoll) = &character.ragdoll else { bail!("it has no ragdoll") };
        let states = || {
            if ragdoll.bodies.is_empty() {
                character.shown(scene.time(), |character| ragdoll.bodies_of_pose(character, &[], 0.0))
            } else {
                ragdoll.bodies.clone()
            }
        };
        match key {
            "state" => pack(lua, ragdoll.state()),
            "asleep" => pack(lua, ragdoll.is_at_rest()),
            "facing" => pack(lua, if (states()[0].rotation * Vec3::Z).y >= 0.0 { "up" } else { "down" }),
            "center" => pack(lua, Vector(ragdoll.def.mass_weighted_mean(&states(), |state| state.center).into())),
            "velocity" => pack(lua, Vector(ragdoll.def.mass_weighted_mean(&states(), |state| state.velocity).into())),
            _ => pack(lua, parts(lua, &ragdoll.def, &states())?),
        }
    }
}

impl UserData for RagdollRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| Ok(Self::NAME));
    }
}

fn parts(lua: &Lua, def: &RagdollDef, states: &[BodyState]) -> LuaResult<Table> {
    let parts = lua.create_table()?;
    for (part, state) in def.parts.iter().zip(states) {
        let table = lua.create_table_from([("radius", part.radius), ("length", part.length), ("mass", part.mass)])?;
        table.set("position", Vector(state.center.into()))?;
        table.set("velocity", Vector(state.velocity.into()))?;
        parts.set(part.name, table)?;
    }
    Ok(parts)
}

/// The definition of the ragdoll that the method was called on.
fn definition(call: &Call) -> LuaResult<Arc<RagdollDef>> {
    match &call.context.scene.borrow().characters[call.this::<RagdollRef>()?.0].ragdoll {
        Some(ragdoll) => Ok(ragdoll.def.clone()),
        None => bail!("it has no ragdoll"),
    }
}

fn find_part(call: &Call, name: &Arg) -> LuaResult<usize> {
    name.check(definition(call)?.find(&name.text()?))
}

/// Does something to the ragdoll that a hot reload must not do again.
fn act_once(call: &Call, action: impl FnOnce(&mut Ragdoll)) -> LuaResult<Value> {
    let RagdollRef(index) = call.this()?;
    let name = call.context.scene.borrow().characters[index].name.clone();
    let act = || {
        if let Some(ragdoll) = &mut call.context.scene.borrow_mut().characters[index].ragdoll {
            action(ragdoll);
        }
        Ok(None)
    };
    call.context.act(|| call.signature(&name), act)?;
    Ok(Value::Nil)
}

fn bounded(arg: &Arg) -> LuaResult<Vec3> {
    match arg.vector()? {
        vector if vector.length() <= LONGEST_VECTOR => Ok(vector.as_vec3()),
        _ => arg.must_be(format_args!("at most {LONGEST_VECTOR} long")),
    }
}

fn limp(call: &Call) -> LuaResult<Value> {
    let def = definition(call)?;
    let options = call.table(1, "the options").options(LIMP.table)?;
    let top = options.read(LIMP.from, |name| find_part(call, name))?.unwrap_or(0);
    let strength = options.value(LIMP.strength)?;
    act_once(call, |ragdoll| ragdoll.go_limp(def.subtree(top), strength))
}

fn hit(call: &Call) -> LuaResult<Value> {
    let (part, impulse) = (find_part(call, &call.arg(1, "the part's name"))?, bounded(&call.arg(2, "the impulse"))?);
    act_once(call, |ragdoll| ragdoll.hit(part, impulse))
}

fn hold(call: &Call) -> LuaResult<Value> {
    let (part, holder) = (find_part(call, &call.arg(1, "the part's name"))?, call.arg(2, "what holds it"));
    let grip = match holder.as_object() {
        Some(CharacterRef(index)) => {
            let joint = call.arg(3, "the holder's joint").text()?;
            Grip::Joint(JointRef::new(&call.context.scene().characters[index], &joint)?)
        }
        None => Grip::Point(bounded(&holder)?),
    };
    act_once(call, |ragdoll| ragdoll.hold(part, grip))
}

fn release(call: &Call) -> LuaResult<Value> {
    let part = call.arg(1, "the part's name").given().map(|name| find_part(call, &name)).transpose()?;
    act_once(call, |ragdoll| ragdoll.release(part))
}

fn recover(call: &Call) -> LuaResult<Value> {
    let options = call.table(1, "the options").options(RECOVER.table)?;
    let seconds = options.value(RECOVER.duration)?;
    act_once(call, |ragdoll| ragdoll.recover(seconds))
}
