//! `mr.camera` and `mr.draw`: the script's camera, and debug lines and points that last for one tick.

use super::{Binding, Call, CharacterRef, Handle, play_camera};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, NON_NEGATIVE, YELLOW};
use crate::lua::jobs::{Job, spell};
use crate::lua::options::{Options, options};
use crate::lua::sandbox::caller;
use glam::{DVec3, Vec4};
use mlua::Value;
use moonrig_core::graph::EndReason;
use moonrig_core::math::Ease;
use moonrig_core::scene::{Anchor, DebugLine, JointRef, Shot, srgb};

/// The vertical field of view before any shot has set one, in degrees.
const FIRST_FOV: f32 = 30.0;
/// The most lines and points in one tick.
const MAX_DEBUG_LINES: usize = 10_000;
/// The width of a line, in pixels.
const LINE_WIDTH: f32 = 2.5;
/// The width of a point, in pixels.
const POINT_WIDTH: f32 = 9.0;

options! {
    /// A camera shot, as `mr.camera.cut` takes it.
    SHOT as "Shot" {
        /// Where the camera is: a point in world space, or a joint to follow.
        position: Raw("mr.Vector|mr.CameraAnchor") in "m", or "as in the last shot; required in the first";
        /// What the camera looks at: a point in world space, or a joint to follow.
        target: Raw("mr.Vector|mr.CameraAnchor") in "m", or "as in the last shot; required in the first";
        /// The vertical field of view.
        fov: Float(1.0..=150.0) in "degrees", or format!("as in the last shot, and at first `{FIRST_FOV}`");
        /// The half-life with which the camera follows a character.
        damping: Float(NON_NEGATIVE) in "s" = 0.3;
    }

    /// A shot and the move to it, as `mr.camera.move` takes them.
    MOVE as "MovingShot" {
        ..SHOT;
        /// How long the move takes.
        duration: Number(NON_NEGATIVE) in "s";
        /// The shape of the move's curve.
        ease: Choice<Ease>(Ease::NAMES) = Ease::default();
    }

    /// The options of `mr.camera.release`.
    RELEASE as "ReleaseOptions" {
        /// How long the move back to the play camera takes.
        duration: Number(NON_NEGATIVE) in "s" = 0.0;
        /// The shape of the move's curve.
        ease: Choice<Ease>(Ease::NAMES) = Ease::default();
    }

    /// A point on a character that the camera follows.
    ANCHOR as "CameraAnchor" {
        /// The character to follow.
        character: Raw("mr.Character");
        /// The name or humanoid role of the joint to follow.
        joint: Name, or "the character's position";
        /// The name of a socket to follow, in place of a joint.
        socket: Name, or "none";
        /// An offset along the socket's axes, or else one that turns with the character, with X to its left and Z ahead.
        offset: Vector in "m" = DVec3::ZERO;
    }
}

pub(super) const CAMERA: &[Binding] = &[
    ("cut", cut),
    ("follow", play_camera::follow),
    ("move", move_to),
    ("release", release),
    ("view", play_camera::view),
    ("yaw", play_camera::yaw),
];
pub(super) const DRAW: &[Binding] = &[("line", line), ("point", point)];

fn cut(call: &Call) -> LuaResult<Value> {
    let shot = shot(call, &call.table(0, "the shot").options(SHOT.table)?)?;
    start_shot(call, Some(shot), 0.0, Ease::Linear)
}

fn move_to(call: &Call) -> LuaResult<Value> {
    let options = call.table(0, "the shot").options(MOVE.table)?;
    let ease = options.value(MOVE.ease)?;
    start_shot(call, Some(shot(call, &options)?), options.value(MOVE.duration)?, ease)
}

fn release(call: &Call) -> LuaResult<Value> {
    let options = call.table(0, "the options").options(RELEASE.table)?;
    start_shot(call, None, options.value(RELEASE.duration)?, options.value(RELEASE.ease)?)
}

/// A position, target or field of view that is left out stays as the last shot had it.
fn shot(call: &Call, options: &Options) -> LuaResult<Shot> {
    let last = call.context.scene.borrow().camera.shot.clone();
    let fov = options.value(SHOT.fov)?;
    Ok(Shot {
        position: match &last {
            Some(last) if !options.has(SHOT.position)? => last.position.clone(),
            _ => anchor(call, &options.need(SHOT.position)?)?,
        },
        target: match &last {
            Some(last) if !options.has(SHOT.target)? => last.target.clone(),
            _ => anchor(call, &options.need(SHOT.target)?)?,
        },
        fov: fov.or(last.as_ref().map(|last| last.fov)).unwrap_or(FIRST_FOV),
        damping: options.value(SHOT.damping)?,
    })
}

fn anchor(call: &Call, arg: &Arg) -> LuaResult<Anchor> {
    if let Some(point) = arg.as_vector() {
        return Ok(Anchor::Point(point.as_vec3()));
    }
    if arg.value.as_table().is_none_or(|table| table.raw_len() != 0) {
        return arg.must_be("a vector, as in mr.vec3(0, 1.5, 3), or { character = …, joint = …, offset = … }");
    }
    let options = arg.options(ANCHOR.table)?;
    let CharacterRef(index) = CharacterRef::of(&options.value(ANCHOR.character)?)?;
    options.at_most_one(&[ANCHOR.joint.name, ANCHOR.socket.name])?;
    let (joint, socket) = (options.value(ANCHOR.joint)?, options.value(ANCHOR.socket)?);
    let offset = options.value(ANCHOR.offset)?.as_vec3();
    let character = &call.context.scene.borrow().characters[index];
    let find = |name: Arg| name.check(JointRef::new(character, &name.text()?));
    Ok(match (joint, socket) {
        (Some(joint), _) => Anchor::Joint(find(joint)?, offset),
        (_, Some(socket)) => Anchor::Socket(find(socket)?, offset),
        (None, None) => Anchor::Character(character.name.clone(), offset),
    })
}

/// Moves to a shot over `duration` seconds, or with no shot gives the camera back to the player or the viewer.
fn start_shot(call: &Call, shot: Option<Shot>, duration: f64, ease: Ease) -> LuaResult<Value> {
    let context = call.context;
    let described = format!("{shot:?}");
    let signature = || call.signature(&format!("{described}{}", spell(&call.arg(0, "").value, 1)?));
    let job = context.act(signature, || {
        let mut scene = context.scene.borrow_mut();
        context.jobs.borrow_mut().end(&Job::Shot(scene.camera.id), EndReason::Interrupted);
        scene.camera.start_shot(shot, duration, ease);
        scene.aim_camera(0.0);
        Ok(Some(Job::Shot(scene.camera.id)))
    })?;
    call.give(job.map(|job| Handle::new(context, job)))
}

fn line(call: &Call) -> LuaResult<Value> {
    let (from, to) = (call.arg(0, "the line's start").position()?, call.arg(1, "the line's end").position()?);
    draw(call, DebugLine::line(from, to, color(call, 2)?, LINE_WIDTH))
}

fn point(call: &Call) -> LuaResult<Value> {
    draw(call, DebugLine::point(call.arg(0, "the point").position()?, color(call, 1)?, POINT_WIDTH))
}

fn color(call: &Call, index: usize) -> LuaResult<Vec4> {
    call.arg(index, "the colour").given().map_or(Ok(YELLOW), |color| color.color()).map(srgb)
}

fn draw(call: &Call, line: DebugLine) -> LuaResult<Value> {
    let lines = &mut call.context.scene.borrow_mut().debug_lines;
    if lines.len() < MAX_DEBUG_LINES {
        lines.push(line);
        if lines.len() == MAX_DEBUG_LINES {
            let text = format_args!("a tick draws at most {MAX_DEBUG_LINES} lines and points; any more are left out");
            call.context.warn(Some(caller(call.lua)), text);
        }
    }
    Ok(Value::Nil)
}
