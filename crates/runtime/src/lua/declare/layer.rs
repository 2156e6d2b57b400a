//! `hero:layer`: its bone mask and additive reference, the kind of motion that a table describes, and blend spaces.

use super::clip::speed_match;
use super::gaits::{GAITS, gaits};
use super::machine::{MACHINE, machine};
use super::matching::{MATCH, matching};
use super::{Builder, CLIP, clip_options};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::bind::Call;
use crate::lua::options::{OptionTable, Options, options};
use glam::DVec2;
use mlua::Value;
use moonrig_core::error::Error;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::graph::{AdditiveReference, BlendSpace, BlendSpaceKind, ClipOptions, Layer, Motion};
use moonrig_core::rig::{BoneMask, Model};
use moonrig_core::setup::MaskBuilder;
use std::sync::Arc;

const MAX_LAYERS: usize = 256;
/// How deep motions may nest.
const MAX_DEPTH: usize = 16;
const MAX_BLEND_POINTS: usize = 128;
/// The keys of a mask that name no joint.
const KEYED: &str = "keyed";
const ALL_MORPHS: &str = "morphs";

options! {
    /// The options of `hero:layer`.
    LAYER as "Layer" {
        /// How strongly the layer shows, from 0 to 1, or to 10 if it is additive.
        weight: Value(ANY) = 1.0;
        /// The bone mask: a joint, a list of joints, or weights by joint or morph target. A joint covers its
        /// descendants. `morphs = true` adds all morph targets, and `keyed = true` keeps to what each clip keys.
        mask: Raw("string|table"), or "the whole body";
        /// The space in which rotations are blended. In model space, an upper body does not inherit the hips' sway.
        space: Choice<bool>(&[("local", false), ("model", true)]) = false;
        /// Makes the layer additive: it adds the motion's difference from this reference pose.
        additive: Raw("\"rest\"|\"first_frame\"|mr.Reference"), or "not additive";
        /// Whether the layer's root motion moves the character.
        root_motion: Flag, or "`true` for the bottom layer, unless it is additive";
        ..MOTION;
    }

    /// One pose of a clip, as the reference pose of an additive layer.
    REFERENCE as "Reference" {
        /// The name of the clip that holds the pose.
        clip: Name;
        /// The time of the pose in the clip.
        time: Raw("number") in "s", or "the clip's start";
    }

    /// What a layer, a state or a blend point plays: a clip, a blend space, gaits, motion matching or a state machine.
    /// An empty table lets the layers below show.
    pub(super) MOTION as "Motion" {
        /// The name of a clip to play.
        clip: Name, or "none";
        ..CLIP;
        ..BLEND;
        ..GAITS;
        ..MATCH;
        ..MACHINE;
    }

    /// The options that make a motion a blend space.
    BLEND as "BlendSpace" {
        /// The blend space's input: one value, or a list of two.
        blend: Raw("mr.Value|mr.Value[]"), or "required in a blend space";
        /// The motions that are blended, each with its position.
        points: Raw("mr.BlendPoint[]"), or "required in a blend space";
        /// Whether the points of a two-dimensional space are plain positions, or velocities whose direction and speed
        /// are blended separately.
        mode: Choice<BlendSpaceKind>(&[("freeform", BlendSpaceKind::Freeform), ("directional", BlendSpaceKind::Directional)]) = BlendSpaceKind::Freeform;
        /// Whether the points form a sync group, so that their cycles stay in step.
        sync: Flag = true;
        /// The half-life with which the inputs are smoothed.
        damping: Number(NON_NEGATIVE) in "s" = 0.0;
        /// A factor on the play rate of every clip in the blend space.
        speed: Value(ANY) = 1.0;
        /// Scales the play rate so that the blended ground speed matches this speed, or with `true` the character's.
        match_speed: Raw("boolean|mr.Value") in "m/s", or "`false`";
    }

    /// An item of a blend space's `points`.
    POINT as "BlendPoint" {
        /// The input at which this motion plays alone: a number, or a list of two.
        at: Raw("number|number[]") in "that of `blend`";
        ..MOTION;
    }
}

/// Where in its layer a motion stands.
#[derive(Clone)]
pub(super) struct Nesting {
    pub layer: Arc<str>,
    /// The names of the states around it, each followed by a slash.
    pub prefix: String,
    pub depth: usize,
}

pub fn layer(call: &Call) -> LuaResult<Value> {
    let mut builder = Builder::for_method(call)?;
    let name: Arc<str> = call.arg(1, "the layer's name").new_name()?.into();
    let table = call.table(2, &format!("layer '{name}'"));
    let below = call.with_character(|character| Ok(character.graph.declared().len()))?;
    if table.value.is_nil() {
        return table.must_be("a table");
    } else if below == MAX_LAYERS {
        return table.refuse(format_args!("a character can have at most {MAX_LAYERS} layers"));
    }
    let layer =
        builder.shared((&name, below == 0), &table, |builder| read_layer(builder, &name, &table, below == 0))?;
    call.with_character(|character| Ok(character.graph.add_layer(layer)?))?;
    builder.commit(false);
    Ok(Value::Nil)
}

fn read_layer(builder: &Builder, name: &Arc<str>, table: &Arg, is_bottom: bool) -> LuaResult<Arc<Layer>> {
    let nesting = Nesting { layer: name.clone(), prefix: String::new(), depth: 1 };
    let (motion, options) = motion(builder, table, LAYER.table, &nesting)?;
    options.at_most_one(&[LAYER.additive.name, LAYER.space.name])?;
    let (mask, keyed) = options.read(LAYER.mask, |mask| bone_mask(builder.model(), mask))?.unwrap_or_default();
    let additive = options.read(LAYER.additive, |reference| additive(builder, reference))?;
    let weight = builder.value(&options, LAYER.weight)?;
    Ok(Arc::new(Layer {
        name: name.clone(),
        reads_status: weight.reads_status() || motion.reads_status(),
        motion,
        weight,
        model_space: options.value(LAYER.space)?,
        root_motion: options.value(LAYER.root_motion)?.unwrap_or(is_bottom && additive.is_none()),
        mask,
        keyed,
        additive,
    }))
}

/// Returns the mask's weights, if any were named, and whether only keyed channels count.
fn bone_mask(model: &Model, arg: &Arg) -> LuaResult<(Option<BoneMask>, bool)> {
    let (listed, named) = match arg.value {
        Value::String(_) => (vec![arg.clone()], Vec::new()),
        Value::Table(_) => arg.split()?,
        _ => return arg.must_be("a joint's name or a table"),
    };
    let mut weights = Vec::new();
    let mut keyed = false;
    let mut all_morphs = None;
    for item in listed {
        weights.push((item.text()?, 1.0, item));
    }
    for (name, item) in named {
        match name.as_str() {
            KEYED => keyed = item.boolean()?,
            ALL_MORPHS => all_morphs = Some(mask_weight(&item)?),
            _ => weights.push((name, mask_weight(&item)?, item)),
        }
    }
    if weights.is_empty() && all_morphs.is_none() {
        return if keyed { Ok((None, true)) } else { arg.refuse("the mask is empty, so the layer would never show") };
    }
    let mut mask = MaskBuilder::new(model, all_morphs);
    for (name, weight, item) in weights {
        if !mask.set(&name, weight) {
            let others = model.skeleton.morphs().iter().map(|morph| morph.name.as_str()).chain([KEYED, ALL_MORPHS]);
            return Err(item.blame(Error::unknown("joint", &name, model.joint_names().chain(others))));
        }
    }
    Ok((Some(mask.build(0.0)), keyed))
}

fn mask_weight(arg: &Arg) -> LuaResult<f32> {
    match arg.value {
        Value::Boolean(is_covered) => Ok(f32::from(is_covered)),
        _ => Ok(arg.within(0.0..=1.0)? as f32),
    }
}

fn additive(builder: &Builder, arg: &Arg) -> LuaResult<AdditiveReference> {
    match arg.value {
        Value::String(_) => {
            let is_rest = arg.choice("reference", &[("rest", true), ("first_frame", false)])?;
            Ok(if is_rest { AdditiveReference::Rest } else { AdditiveReference::FirstFrame })
        }
        Value::Table(_) => {
            let options = arg.options(REFERENCE.table)?;
            let name = options.value(REFERENCE.clip)?;
            let motion = builder.clip(&name.text()?, &ClipOptions::default(), &name)?;
            let time = options.read(REFERENCE.time, |time| time.within(0.0..=motion.clip().duration + 1e-3))?;
            Ok(AdditiveReference::Frame { time: time.unwrap_or(0.0), motion })
        }
        _ => arg.must_be("the reference pose: \"rest\", \"first_frame\" or { clip = ..., time = ... }"),
    }
}

/// Reads the motion of a layer, a state or a blend point. `owner` is the table of options of that, which includes
/// [`MOTION`].
pub(super) fn motion(
    builder: &Builder,
    arg: &Arg,
    owner: &'static OptionTable,
    nesting: &Nesting,
) -> LuaResult<(Motion, Options)> {
    builder.count_graph_node(arg)?;
    if nesting.depth > MAX_DEPTH {
        return arg.refuse(format_args!("motions can nest at most {MAX_DEPTH} deep; does this table contain itself?"));
    }
    if arg.value.is_string() {
        return Ok((Motion::Clip(builder.clip(&arg.text()?, &ClipOptions::default(), arg)?), Options::empty(arg)));
    }
    let options = arg.options(owner)?;
    options.at_most_one(&[
        MOTION.clip.name,
        BLEND.points.name,
        GAITS.gaits.name,
        MATCH.r#match.name,
        MACHINE.states.name,
    ])?;
    let inner = Nesting { depth: nesting.depth + 1, ..nesting.clone() };
    let (motion, kind, allowed) = if let Some(name) = options.value(MOTION.clip)? {
        (Motion::Clip(builder.clip(&name.text()?, &clip_options(builder, &options)?, &name)?), "a clip", CLIP.table)
    } else if options.has(BLEND.blend)? || options.has(BLEND.points)? {
        (Motion::Blend(Arc::new(blend_space(builder, &options, &inner)?)), "a blend space", BLEND.table)
    } else if options.has(GAITS.gaits)? {
        (Motion::Gaits(Arc::new(gaits(builder, &options)?)), "gaits", GAITS.table)
    } else if options.has(MATCH.r#match)? {
        (Motion::Match(Arc::new(matching(builder, &options)?)), "motion matching", MATCH.table)
    } else if options.has(MACHINE.states)? {
        (Motion::Machine(Arc::new(machine(builder, &options, &inner)?)), "a state machine", MACHINE.table)
    } else {
        (Motion::Empty, "a motion with no 'clip', 'blend', 'gaits', 'match' or 'states'", owner)
    };
    let entries = if arg.value.is_nil() { Vec::new() } else { arg.entries()? };
    match entries.iter().find(|(key, _)| ![MOTION.table, allowed, owner].iter().any(|table| table.declares(key))) {
        Some((key, stray)) => stray.refuse(format_args!("'{key}' does not apply to {kind}")),
        None => Ok((motion, options)),
    }
}

fn blend_space(builder: &Builder, options: &Options, nesting: &Nesting) -> LuaResult<BlendSpace> {
    let (space, axes) = blend_axes(builder, options)?;
    let list = options.need(BLEND.points)?;
    let items = list.list()?;
    if !(1..=MAX_BLEND_POINTS).contains(&items.len()) {
        return list
            .refuse(format_args!("a blend space needs 1 to {MAX_BLEND_POINTS} points, and this has {}", items.len()));
    }
    let mut points: Vec<(DVec2, Motion)> = Vec::new();
    for item in &items {
        let (motion, point) = motion(builder, item, POINT.table, nesting)?;
        let at = point.value(POINT.at)?;
        let position = if space == BlendSpaceKind::Line { DVec2::new(at.amount()?, 0.0) } else { at.pair()?.into() };
        if let Some(other) = points.iter().position(|(other, _)| other.distance(position) < 1e-6) {
            return at.refuse(format_args!("this point lies at the same place as point {}", other + 1));
        }
        points.push((position, motion));
    }
    if space == BlendSpaceKind::Line {
        points.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    }
    let (points, motions): (Vec<DVec2>, Vec<Motion>) = points.into_iter().unzip();
    let speed_match = options.read(BLEND.match_speed, |speed| speed_match(builder, speed))?.flatten();
    if speed_match.is_some() && !motions.iter().any(Motion::has_ground_speed) {
        let advice = "give each moving clip one, as in ground_speed = 1.4";
        return options
            .need(BLEND.match_speed)?
            .refuse(format_args!("match_speed needs a ground speed, and none was measured; {advice}"));
    }
    Ok(BlendSpace {
        kind: space,
        axes,
        points,
        motions,
        damping: options.value(BLEND.damping)?,
        sync: options.value(BLEND.sync)?,
        speed: builder.value(options, BLEND.speed)?,
        speed_match,
    })
}

fn blend_axes(builder: &Builder, options: &Options) -> LuaResult<(BlendSpaceKind, [Formula; 2])> {
    let blend = options.need(BLEND.blend)?;
    let number = |axis| builder.formula(axis, Kind::Number);
    match (&blend.one_or_list()?[..], options.given(BLEND.mode)?) {
        ([only], None) => Ok((BlendSpaceKind::Line, [number(only)?, Formula::of(0.0)])),
        ([_], Some(mode)) => mode.refuse("'mode' is for two dimensions, as in blend = { \"x\", \"z\" }"),
        ([x, y], _) => Ok((options.value(BLEND.mode)?, [number(x)?, number(y)?])),
        _ => blend.refuse("'blend' takes one value or two"),
    }
}
