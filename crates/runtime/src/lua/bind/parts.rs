//! The methods that change what is drawn of a character, and what it rides on.

use super::character::edit;
use super::{Binding, Call, CharacterRef};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::declare::set_hidden;
use glam::{EulerRot, Quat};
use mlua::Value;
use moonrig_core::scene::{Attachment, Edit};

pub(super) const METHODS: &[Binding] = &[
    ("attach", attach),
    ("detach", |call| seat(call, None)),
    ("hide", |call| hide(call, true)),
    ("mute", |call| {
        let muted = call.arg(2, "whether it is muted").given().map_or(Ok(true), |muted| muted.boolean())?;
        edit(call, Edit::Mute { part: call.arg(1, "the name").text()?.into(), muted })
    }),
    ("solo", |call| {
        edit(
            call,
            Edit::Solo { part: call.arg(1, "the name").given().map(|name| name.text()).transpose()?.map(Into::into) },
        )
    }),
    ("show", |call| hide(call, false)),
];

fn hide(call: &Call, hide: bool) -> LuaResult<Value> {
    let names = call.arg(1, "the mesh's name").one_or_list()?;
    call.with_character(|character| {
        set_hidden(&mut character.look, &character.library.model, &names, hide)?;
        Ok(Value::Nil)
    })
}

fn attach(call: &Call) -> LuaResult<Value> {
    call.this::<CharacterRef>()?;
    let (carrier, joint) = (call.arg(1, "what to attach to"), call.arg(2, "the joint's name").text()?);
    let index = carrier.value.as_userdata().and_then(|data| data.borrow::<CharacterRef>().ok()).map(|own| own.0);
    let Some(index) = index else { return carrier.must_be("a character, as in sword:attach(hero, \"right_hand\")") };
    let options = call.table(3, "the options").options(&[&["position", "rotation"]])?;
    let [x, y, z] =
        options.read("rotation", Arg::vector)?.unwrap_or_default().as_vec3().to_array().map(f32::to_radians);
    let offset = options.read("position", Arg::vector)?.unwrap_or_default().as_vec3();
    let carrier = call.context.scene.borrow().characters[index].clone();
    carrier.model().joint(&joint)?;
    let turn = Quat::from_euler(EulerRot::ZYX, z, y, x);
    seat(call, Some(Attachment { carrier: carrier.name, joint: joint.into(), offset, turn }))
}

fn seat(call: &Call, attachment: Option<Attachment>) -> LuaResult<Value> {
    call.context.scene.borrow_mut().attach(call.this::<CharacterRef>()?.0, attachment)?;
    Ok(Value::Nil)
}
