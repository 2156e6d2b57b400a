//! `mr.character`: its model's file, the corrections to its rig, how it is drawn, and its parameters.

use super::Builder;
use super::controller::read_controller;
use super::library::read_clips;
use crate::assets::BUNDLED_MODEL;
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg};
use crate::lua::bind::{Call, CharacterRef, SliderSpec, TriggerSpec, to_value};
use crate::lua::context::CharacterCallbacks;
use crate::lua::options::{Options, options};
use crate::lua::sandbox::{refund, unmetered};
use glam::{DVec3, Vec3Swizzles};
use mlua::Value;
use moonrig_core::error::{Error, Result};
use moonrig_core::expr::{self, Param, Params};
use moonrig_core::rig::{Axis, Corrections, Model, RestSource, Role, RootJoint, Skinning};
use moonrig_core::scene::{Character, Look, MAX_TIME_SCALE, Movement, TimeScale};
use moonrig_core::setup;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// What declaring a character may take beyond the time limit, so that a crowd is not mistaken for an endless loop.
const TIME_FOR_A_CHARACTER: Duration = Duration::from_millis(2);
const SIZES: RangeInclusive<f64> = 1e-6..=1e6;
/// The names that mean something else in an expression.
const RESERVED: &[&str] = &["finished", "state_time", "phase", "math", "and", "or", "not", "true", "false", "nil"];
const SKINNING_METHODS: &[(&str, Skinning)] =
    &[("rigid", Skinning::Rigid), ("linear", Skinning::Linear), ("dual_quaternion", Skinning::DualQuaternion)];

options! {
    /// The options of `mr.character`.
    CHARACTER as "CharacterOptions" {
        /// The path of a model file, or a model from `mr.model`.
        model: Raw("string|mr.Model"), or "the bundled character";
        /// Clips to add, rename or give options to. An item with no key adds every clip of a file or a folder.
        clips: Raw("string|table<string|integer, string|mr.ClipEntry|mr.ClipFile>"), or "the model's own clips";
        /// The parameters that expressions can read, each with its starting value, `mr.slider` or `mr.trigger`.
        params: Raw("table<string, any>"), or "none";
        /// The starting position, in world space.
        position: Vector in "m" = DVec3::ZERO;
        /// The starting heading, measured from +Z toward +X.
        yaw: Number(ANY) in "degrees" = 0.0;
        /// The starting velocity, in world space.
        velocity: Vector in "m/s" = DVec3::ZERO;
        /// A uniform scale for the model.
        scale: Number(SIZES) = 1.0;
        /// Scales the model to this height, in place of `scale`.
        height: Number(SIZES) in "m", or "the model's own";
        /// Whether clips' root motion moves the character. A string names the joint that carries it.
        root_motion: Raw("boolean|string"), or "`false`";
        /// Corrections to what was detected about the rig.
        humanoid: Raw("mr.Corrections"), or "none";
        /// Meshes that are not drawn. A joint's name stands for all the meshes below it.
        hide: Raw("string|string[]"), or "none";
        /// How the bones that share a vertex are blended.
        skinning: Choice<Skinning>(SKINNING_METHODS), or "linear, unless the file asks for another";
        /// Whether a VRM's own spring bones are simulated.
        springs: Flag = true;
        /// Whether the character's height follows the ground.
        grounded: Flag = false;
        /// How fast the character's own time runs against the scene's. 0 stops it, as for a hit-stop.
        time_scale: Value(0.0..=MAX_TIME_SCALE) = 1.0;
        /// Gives the character a capsule, gravity and steering. With `{}`, every option fits its size.
        controller: Raw("mr.ControllerOptions"), or "none";
    }

    /// Corrections to a rig, given as `humanoid`. Any other key is a humanoid role, set to a joint's name, or to
    /// `false` for no joint.
    CORRECTIONS as "Corrections" {
        /// The axis that points up in the file.
        up: Choice<Axis>(&Axis::NAMED), or "detected";
        /// The axis along which the body faces in the file.
        facing: Choice<Axis>(&Axis::NAMED), or "detected";
        /// The floor's position along the up axis.
        floor: Float(ANY) in "model units", or "detected";
        /// Whether a body that is stored away from the origin is moved to it.
        center: Flag, or "detected";
        /// Where the rest pose comes from: the file's node transforms, its bind pose or its clips.
        rest: Choice<RestSource>(&RestSource::NAMED), or "detected";
        /// New parents for joints, by name. `false` keeps the file's parent for one joint, or the whole hierarchy.
        parents: Raw("table<string, string|false>|false"), or "detected";
    }
}

pub fn character(call: &Call) -> LuaResult<Value> {
    let context = call.context;
    let name: Arc<str> = call.arg(0, "the character's name").new_name()?.into();
    let options = call.table(1, "the character's options").options(CHARACTER.table)?;
    let source = options.value(CHARACTER.model)?;
    let model = open_model(call, source.as_ref(), options.value(CHARACTER.humanoid)?, &options.whole)?;
    if let Some(path) = source.and_then(|source| source.text().ok()) {
        for warning in &model.warnings {
            context.warn(None, format_args!("{path}: {warning}"));
        }
    }
    let scale = scale(&options, &model)?;
    let root = options.read(CHARACTER.root_motion, |arg| root_joint(arg, &model))?.flatten();
    let params: Arc<[Param]> = options
        .read(CHARACTER.params, |params| params.entries()?.iter().map(|entry| param(call, entry)).collect())?
        .unwrap_or_default();
    let bare = context.definitions.borrow_mut().bare_library(&model, root);
    let mut builder = Builder::new(call, usize::MAX, bare, params.clone(), scale);
    if let Some(clips) = options.value(CHARACTER.clips)? {
        builder.library = builder.shared((), &clips, |builder| read_clips(builder, &clips))?;
    }
    let ground = context.scene.borrow().ground.clone();
    let mut character = Character::new(name, builder.library.clone(), Params::new(params), scale, ground);
    character.look = look(&options, &model)?;
    character.modifiers.extend(setup::model_modifiers(&model, options.value(CHARACTER.springs)?));
    character.movement.position = options.value(CHARACTER.position)?;
    character.movement.velocity = options.value(CHARACTER.velocity)?;
    character.movement.yaw = options.value(CHARACTER.yaw)?;
    character.movement.is_grounded = options.value(CHARACTER.grounded)?;
    let time_scale = builder.value(&options, CHARACTER.time_scale)?;
    character.time_scale = match time_scale.as_constant() {
        Some(value) => TimeScale::fixed(value),
        None => TimeScale { value: 1.0, formula: Some(Arc::new(time_scale)) },
    };
    let controller = options.read(CHARACTER.controller, |table| read_controller(&builder, table))?;
    // A controller may start under a roof, and finds its own way out of a solid.
    let Movement { ground, position, .. } = &character.movement;
    let starts_on_top = if controller.is_some() {
        ground.has_terrain() || ground.is_under_open_surface(*position)
    } else {
        character.movement.is_grounded
    };
    if starts_on_top && character.movement.position.y == 0.0 {
        character.movement.position.y =
            character.movement.ground.height(character.movement.position.as_vec3().xz()).into();
    }
    if let Some(def) = controller {
        character.set_controller(def);
    }
    character.keep_to_ground();
    character.graph.log.playback_count = context.jobs.borrow().earlier_playbacks(&character.name);
    builder.character = context.scene.borrow().characters.len();
    let object = call.give(CharacterRef(builder.character))?;
    context.scene.borrow_mut().add(character)?;
    context.callbacks.borrow_mut().characters.push(CharacterCallbacks {
        object: object.clone(),
        pose: None,
        slots: Vec::new(),
        modifiers: Vec::new(),
        handlers: Vec::new(),
        windows: Vec::new(),
        curves: Vec::new(),
    });
    builder.commit(false);
    refund(TIME_FOR_A_CHARACTER);
    Ok(object)
}

/// The metres in one model unit.
fn scale(options: &Options, model: &Model) -> LuaResult<f64> {
    options.at_most_one(&[CHARACTER.scale.name, CHARACTER.height.name])?;
    let Some(height) = options.given(CHARACTER.height)? else { return options.value(CHARACTER.scale) };
    let model_height = f64::from(model.bounds.size().y);
    if model_height > 1e-9 {
        Ok(CHARACTER.height.parse(&height)? / model_height)
    } else {
        height.refuse("the model is flat, so it has no height to fit; give 'scale'")
    }
}

fn root_joint(arg: &Arg, model: &Model) -> LuaResult<Option<RootJoint>> {
    match &arg.value {
        Value::Boolean(wanted) => Ok(wanted.then_some(RootJoint::Found)),
        Value::String(_) => Ok(Some(RootJoint::Given(arg.joint_in(model)?))),
        _ => arg.must_be("true, false or a joint's name"),
    }
}

fn param(call: &Call, (name, arg): &(String, Arg)) -> LuaResult<Param> {
    if RESERVED.contains(&name.as_str()) {
        return arg
            .refuse(format_args!("'{name}' has its own meaning in expressions, so a parameter needs another name"));
    }
    let name = call.context.definitions.borrow_mut().param_name(name);
    if let Some(TriggerSpec(buffer)) = arg.as_object() {
        return Ok(Param { name, default: expr::Value::Bool(false), trigger_buffer: Some(buffer), range: None });
    }
    if let Some(SliderSpec { default, range }) = arg.as_object() {
        return Ok(Param { name, default: expr::Value::Number(default), trigger_buffer: None, range: Some(range) });
    }
    if arg.value.is_function() {
        return arg.refuse(format_args!("parameter '{name}' is a function; for a trigger, write mr.trigger {{}}"));
    }
    Ok(Param { name, default: to_value(arg)?, trigger_buffer: None, range: None })
}

/// Opens the model at a path, or takes one from `mr.model`. With no `source` it opens the bundled character, and
/// `declaration` takes the blame for errors.
pub fn open_model(
    call: &Call,
    source: Option<&Arg>,
    humanoid: Option<Arg>,
    declaration: &Arg,
) -> LuaResult<Arc<Model>> {
    if let Some(built) = source.and_then(super::blueprint::built) {
        return match humanoid {
            Some(humanoid) => humanoid.refuse("in a model from mr.model, name the joints for their roles"),
            None => Ok(built),
        };
    }
    let file = source.map_or(Ok(BUNDLED_MODEL.into()), |path| resolve(call, path))?;
    let open_uncorrected = || source.unwrap_or(declaration).check(open_file(call, &file, &Corrections::default()));
    let Some(humanoid) = humanoid else { return open_uncorrected() };
    open_file(call, &file, &corrections(&humanoid)?).or_else(|error| {
        // A file that does not open at all is not the fault of its corrections.
        open_uncorrected()?;
        Err(humanoid.blame(error))
    })
}

/// Resolves a path against the script in which it was written.
pub(super) fn resolve(call: &Call, path: &Arg) -> LuaResult<PathBuf> {
    let location = path.source_location();
    Ok(call.context.resolve(call.lua, location.as_ref().map(|location| location.file.as_str()), &path.text()?))
}

pub(super) fn open_file(call: &Call, path: &Path, corrections: &Corrections) -> Result<Arc<Model>> {
    unmetered(call.lua, || call.context.assets.borrow_mut().model(path, corrections))
}

pub(super) fn corrections(table: &Arg) -> LuaResult<Corrections> {
    let CORRECTIONS { up, facing, floor, center, rest, parents, table: known } = CORRECTIONS;
    let name_or_false = |arg: &Arg| if arg.is_false() { Ok(None) } else { arg.text().map(Some) };
    let mut corrections = Corrections::default();
    for (key, arg) in table.entries()? {
        match key.as_str() {
            key if key == up.name => corrections.up = Some(up.parse(&arg)?),
            key if key == facing.name => corrections.facing = Some(facing.parse(&arg)?),
            key if key == floor.name => corrections.floor = Some(floor.parse(&arg)?.to_bits()),
            key if key == center.name => corrections.centers = Some(center.parse(&arg)?),
            key if key == rest.name => corrections.reference = Some(rest.parse(&arg)?),
            key if key == parents.name && arg.is_false() => corrections.keeps_parents = true,
            key if key == parents.name => {
                for (joint, parent) in arg.entries()? {
                    corrections.parents.push((joint, name_or_false(&parent)?));
                }
            }
            role if Role::named(role).is_some() => corrections.roles.push((key, name_or_false(&arg)?)),
            _ => {
                return Err(arg.blame(Error::unknown(
                    "role",
                    &key,
                    Role::ALL.into_iter().map(Role::name).chain(known.keys()),
                )));
            }
        }
    }
    Ok(corrections)
}

fn look(options: &Options, model: &Model) -> LuaResult<Look> {
    let mut look = Look { skinning: options.value(CHARACTER.skinning)?.unwrap_or_default(), ..Look::default() };
    if !model.hidden_parts.is_empty() {
        look.hidden = (0..model.parts.len()).map(|part| model.hidden_parts.contains(&part)).collect();
    }
    if let Some(names) = options.value(CHARACTER.hide)? {
        set_hidden(&mut look, model, &names.one_or_list()?, true)?;
    }
    Ok(look)
}

/// Hides or shows the meshes with these names.
pub fn set_hidden(look: &mut Look, model: &Model, names: &[Arg], hide: bool) -> LuaResult<()> {
    let mut hidden = look.hidden.to_vec();
    hidden.resize(model.parts.len(), false);
    for name in names {
        for part in name.check(model.parts_named(&name.text()?))? {
            hidden[part] = hide;
        }
    }
    look.hidden = hidden.into();
    Ok(())
}
