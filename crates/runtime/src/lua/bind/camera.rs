//! `mr.camera`.

use super::handle::Handle;
use super::{Binding, Call, CharacterRef};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::jobs::{Job, spell};
use mlua::Value;
use moonrig_core::graph::Reason;
use moonrig_core::math::Ease;
use moonrig_core::scene::{Anchor, Shot};

/// Degrees, and seconds.
const FOV: f32 = 30.0;
const DAMPING: f32 = 0.3;
const SHOT_KEYS: &[&str] = &["position", "target", "fov", "damping"];

pub(super) const FUNCTIONS: &[Binding] = &[
    ("cut", |call| take(call, Some(shot(call, &call.table(0, "the shot").options(&[SHOT_KEYS])?)?), 0.0, Ease::Linear)),
    ("move", |call| {
        let options = call.table(0, "the shot").options(&[SHOT_KEYS, &["duration", "ease"]])?;
        let ease = options.read("ease", |ease| ease.choice("ease", Ease::NAMES))?.unwrap_or_default();
        take(call, Some(shot(call, &options)?), options.need("duration")?.seconds()?, ease)
    }),
    ("release", |call| take(call, None, 0.0, Ease::Linear)),
];

/// A position, target or lens that is left out stays as the last shot had it.
fn shot(call: &Call, options: &Options) -> LuaResult<Shot> {
    let last = call.context.scene.borrow().camera.shot.clone();
    let anchor = |key, kept: Option<&Anchor>| match (options.get(key)?, kept) {
        (None, Some(kept)) => Ok(kept.clone()),
        _ => anchor(call, &options.need(key)?),
    };
    let fov = options.read("fov", |fov| fov.within(1.0..=150.0))?.map(|fov| fov as f32);
    Ok(Shot {
        position: anchor("position", last.as_ref().map(|last| &last.position))?,
        target: anchor("target", last.as_ref().map(|last| &last.target))?,
        fov: fov.or(last.as_ref().map(|last| last.fov)).unwrap_or(FOV),
        damping: options.read("damping", Arg::seconds)?.map_or(DAMPING, |own| own as f32),
    })
}

fn anchor(call: &Call, arg: &Arg) -> LuaResult<Anchor> {
    if arg.value.as_table().is_none_or(|table| table.raw_len() != 0) {
        let wanted = || arg.must_be("a vector, as in mr.vec3(0, 1.5, 3), or { character = …, joint = …, offset = … }");
        return arg.as_vector().map_or_else(wanted, |point| Ok(Anchor::Point(point.as_vec3())));
    }
    let options = arg.options(&[&["character", "joint", "offset"]])?;
    let (CharacterRef(index), joint) = (CharacterRef::of(&options.need("character")?)?, options.get("joint")?);
    let offset = options.read("offset", Arg::vector)?.unwrap_or_default().as_vec3();
    let character = &call.context.scene.borrow().characters[index];
    let known = |joint: Arg| joint.check(character.model().joint(&joint.text()?)).and_then(|_| joint.text());
    Ok(Anchor::Character { name: character.name.clone(), joint: joint.map(known).transpose()?.map(Into::into), offset })
}

fn take(call: &Call, shot: Option<Shot>, duration: f64, ease: Ease) -> LuaResult<Value> {
    let (host, described) = (call.context, format!("{shot:?}"));
    let words = || call.words(&format!("{described}{}", spell(&call.arg(0, "").value, 1)?));
    let job = host.act(words, || {
        let mut scene = host.scene.borrow_mut();
        host.jobs.borrow_mut().end(&Job::Shot(scene.camera.id), Reason::Interrupted);
        scene.camera.take(shot, duration, ease);
        scene.aim_camera(0.0);
        Ok(Some(Job::Shot(scene.camera.id)))
    })?;
    call.give(job.map(|job| Handle::new(host, job)))
}
