//! State machines, their transitions, and the fades that transitions share with `hero:play`.

use super::Builder;
use super::layer::{MOTION, Nesting, motion};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, NON_NEGATIVE};
use crate::lua::context::Handler;
use crate::lua::options::{Options, options};
use moonrig_core::error::Error;
use moonrig_core::expr::Formula;
use moonrig_core::graph::{BlendProfile, Event, Fade, FadeMethod, FadeStart, Motion, State, StateMachine, Transition};
use moonrig_core::math::Ease;
use moonrig_core::rig::Model;
use moonrig_core::setup::MaskBuilder;
use std::sync::Arc;

const ANY_STATE: &str = "*";
const METHODS: &[(&str, FadeMethod)] = &[("crossfade", FadeMethod::Crossfade), ("inertial", FadeMethod::Inertial)];

options! {
    /// The options that make a motion a state machine.
    pub(super) MACHINE as "StateMachine" {
        /// The states by name, each a motion or a clip's name.
        states: Raw("table<string, string|mr.State>"), or "required in a state machine";
        /// The transitions in order of priority. Each tick, the first that is allowed is taken.
        transitions: Raw("mr.Transition[]"), or "none";
        /// The state in which the machine starts.
        entry: Name, or "required with two states or more";
        /// Whether a nested machine is entered in the state in which it was left.
        resume: Flag = false;
        /// A factor on the play rate of every clip in the machine.
        speed: Value(NON_NEGATIVE) = 1.0;
    }

    /// An item of a state machine's `states`.
    STATE as "State" {
        /// A function that is called when the state is entered.
        on_enter: Raw("fun(event: mr.Event)"), or "none";
        /// A function that is called when the state is left.
        on_exit: Raw("fun(event: mr.Event)"), or "none";
        ..MOTION;
    }

    /// An item of a state machine's `transitions`. It fires when all the conditions that it has are met.
    TRANSITION as "Transition" {
        /// The state or states that it leaves, or `"*"` for any state but `to`.
        from: Raw("string|string[]");
        /// The state that it enters.
        to: Name;
        /// A condition that must be true, such as `"speed > 0.1"` or `"finished"`.
        when: Condition = true;
        /// How long the state must have lasted. It is not normalised.
        exit_time: Number(NON_NEGATIVE) in "s" = 0.0;
        /// Waits for the sync marker with this name, or with `true` for any marker.
        marker: Raw("string|boolean"), or "`false`";
        /// The name of an event window that must be open.
        during: Name, or "none";
        /// Whether `from = "*"` includes `to`, so that the state can restart.
        reenter: Flag = false;
        /// Whether another transition may start before this one's fade is over.
        interruptible: Flag = Fade::DEFAULT.interruptible;
        /// How long the blend lasts. It is read as the transition is taken.
        duration: Value(NON_NEGATIVE) in "s" = Fade::DEFAULT.duration;
        ..FADE_SHAPE;
        ..ENTRANCE;
    }

    /// Where in the new motion playback starts.
    pub(crate) ENTRANCE as "Entrance" {
        /// Whether the new motion starts at the old one's place in its cycle, and keeps in sync during the fade.
        sync: Flag = false;
        /// Whether the new motion starts at the frame that is most like the old pose, in place of `sync`.
        match_pose: Flag = false;
    }

    /// How one motion blends into the next.
    pub(crate) FADE as "Fade" {
        /// How long the blend lasts.
        duration: Number(NON_NEGATIVE) in "s" = Fade::DEFAULT.duration;
        ..FADE_SHAPE;
    }

    /// The way in which a fade goes from one pose to the other.
    FADE_SHAPE as "FadeShape" {
        /// A crossfade plays both motions. Inertialization plays only the new one, and decays the old pose's offset.
        method: Choice<FadeMethod>(METHODS) = Fade::DEFAULT.method;
        /// The shape of a crossfade's curve.
        ease: Choice<Ease>(Ease::NAMES) = Fade::DEFAULT.ease;
        /// The blend profile: the fraction of the duration that each joint takes, which holds for its descendants.
        profile: Raw("table<string, number>"), or "the whole duration for all";
    }
}

/// Reads the options of [`FADE`].
pub fn fade(builder: &Builder, options: &Options) -> LuaResult<Fade> {
    Ok(Fade { duration: options.value(FADE.duration)?, ..fade_shape(builder, options)? })
}

fn fade_shape(builder: &Builder, options: &Options) -> LuaResult<Fade> {
    Ok(Fade {
        method: options.value(FADE_SHAPE.method)?,
        ease: options.value(FADE_SHAPE.ease)?,
        profile: options.read(FADE_SHAPE.profile, |table| blend_profile(builder.model(), table))?,
        ..Fade::DEFAULT
    })
}

fn blend_profile(model: &Model, table: &Arg) -> LuaResult<Arc<BlendProfile>> {
    let mut fractions = MaskBuilder::new(model, None);
    for (name, fraction) in table.entries()? {
        if !fractions.set(&name, fraction.within(0.0..=1.0)? as f32) {
            return Err(fraction.blame(Error::unknown("joint", &name, model.joint_names())));
        }
    }
    Ok(Arc::new(BlendProfile::new(&fractions.build(1.0), model)))
}

/// Reads the options of [`ENTRANCE`].
pub fn entrance(options: &Options) -> LuaResult<FadeStart> {
    match (options.value(ENTRANCE.sync)?, options.value(ENTRANCE.match_pose)?) {
        (true, true) => options.need(ENTRANCE.match_pose)?.refuse("give 'sync' or 'match_pose', not both"),
        (true, false) => Ok(FadeStart::Synced),
        (false, true) => Ok(FadeStart::PoseMatched),
        (false, false) => Ok(FadeStart::Default),
    }
}

pub(super) fn machine(builder: &Builder, options: &Options, nesting: &Nesting) -> LuaResult<StateMachine> {
    let table = options.need(MACHINE.states)?;
    let declared = table.entries()?;
    let states: Vec<State> =
        declared.iter().map(|(name, arg)| state(builder, name, arg, nesting)).collect::<LuaResult<_>>()?;
    let mut machine = StateMachine {
        states_read_status: states.iter().any(|state| state.motion.reads_status()),
        transitions_read_status: false,
        states,
        transitions: Vec::new(),
        entry: 0,
        resume: options.value(MACHINE.resume)?,
        speed: builder.value(options, MACHINE.speed)?,
    };
    machine.entry = match (options.value(MACHINE.entry)?, &declared[..]) {
        (_, []) => return table.refuse("a state machine needs at least one state"),
        (Some(entry), _) => find_state(&machine, &entry)?,
        (None, [_]) => 0,
        (None, [(name, _), ..]) => {
            return options
                .whole
                .refuse(format_args!("'entry' is missing; name the state to start in, as in entry = \"{name}\""));
        }
    };
    let transitions = options.read(MACHINE.transitions, Arg::list)?.unwrap_or_default();
    machine.transitions = transitions.iter().map(|arg| transition(builder, arg, &machine)).collect::<LuaResult<_>>()?;
    machine.transitions_read_status = machine.transitions.iter().any(|transition| transition.when.reads_status());
    for state in machine.unreachable() {
        let text = format!(
            "state '{}' of layer '{}' can't be reached: no transitions lead to it from the entry",
            state.path, nesting.layer
        );
        builder.call.context.warn(table.location.field(&state.name).source_location(), text);
    }
    Ok(machine)
}

fn find_state(machine: &StateMachine, name: &Arg) -> LuaResult<usize> {
    name.check(machine.find(&name.text()?))
}

fn state(builder: &Builder, name: &str, arg: &Arg, nesting: &Nesting) -> LuaResult<State> {
    if name.is_empty() || name == ANY_STATE || name.contains('/') {
        return arg.refuse(format_args!("'{name}' can't name a state: '/' parts nested states, and '*' means any"));
    }
    let path: Arc<str> = format!("{}{name}", nesting.prefix).into();
    let inner = Nesting { prefix: format!("{path}/"), ..nesting.clone() };
    let (motion, options) = motion(builder, arg, STATE.table, &inner)?;
    for (option, event) in [(STATE.on_enter, Event::STATE_ENTER), (STATE.on_exit, Event::STATE_EXIT)] {
        if let Some(function) = options.read(option, Arg::function)? {
            let state = Some((nesting.layer.clone(), path.clone()));
            builder.handlers.borrow_mut().push(Handler { event: event.into(), state, function });
        }
    }
    Ok(State { name: name.into(), path, motion, location: builder.location_of(arg) })
}

fn transition(builder: &Builder, arg: &Arg, machine: &StateMachine) -> LuaResult<Transition> {
    builder.count_graph_node(arg)?;
    let options = arg.options(TRANSITION.table)?;
    let from = options.value(TRANSITION.from)?;
    let to = find_state(machine, &options.value(TRANSITION.to)?)?;
    let from_any = from.value.as_string().is_some_and(|from| *from == ANY_STATE);
    let reenter = options.value(TRANSITION.reenter)?;
    let mut is_source = vec![from_any; machine.states.len()];
    if from_any {
        is_source[to] = reenter;
    } else {
        for name in from.one_or_list()? {
            is_source[find_state(machine, &name)?] = true;
        }
    }
    let sources: Vec<&State> =
        machine.states.iter().zip(&is_source).filter(|(_, is_source)| **is_source).map(|(state, _)| state).collect();
    let marker = |marker: &Arg| {
        if marker.is_false() { Ok(None) } else { find_name(marker, "marker", &sources, Motion::marker_names).map(Some) }
    };
    Ok(Transition {
        when: condition(builder, &options, &sources, from_any)?,
        exit_time: options.value(TRANSITION.exit_time)?,
        marker: options.read(TRANSITION.marker, marker)?.flatten(),
        during: options.read(TRANSITION.during, |name| window(builder, name, &sources, from_any))?.flatten(),
        duration: builder.value(&options, TRANSITION.duration)?,
        fade: Fade {
            interruptible: options.value(TRANSITION.interruptible)?,
            start: entrance(&options)?,
            ..fade_shape(builder, &options)?
        },
        from: is_source,
        from_any,
        location: builder.location_of(arg),
        to,
    })
}

fn window(builder: &Builder, arg: &Arg, sources: &[&State], from_any: bool) -> LuaResult<Option<Arc<str>>> {
    let name = arg.text()?;
    let found = find_name(arg, "window", sources, Motion::window_names)?;
    for state in sources {
        if !from_any && state.motion.window_names().iter().all(|window| ***window != *name) {
            let text = format_args!("state '{}' has no such window, so this transition never leaves it", state.path);
            builder.call.context.warn(arg.source_location(), text);
        }
    }
    Ok(found)
}

fn condition(builder: &Builder, options: &Options, sources: &[&State], from_any: bool) -> LuaResult<Formula> {
    let formula = builder.condition(options, TRANSITION.when)?;
    let Some(when) = options.given(TRANSITION.when)? else { return Ok(formula) };
    if when.is_false() {
        let text = "'when' is always false; an expression goes in quotes, as in \"speed > 1\"";
        builder.call.context.warn(when.source_location(), text);
    }
    let endless: Vec<_> =
        sources.iter().filter(|state| formula.reads_finished() && !state.motion.can_finish()).collect();
    match endless.first() {
        Some(state) if !from_any || endless.len() == sources.len() => when.refuse(format_args!(
            "state '{}' loops, so it is never 'finished'; give its clip loop = false",
            state.path
        )),
        _ => Ok(formula),
    }
}

/// Finds a marker or a window that one of the `sources` has. `true` stands for any of them, and gives `None`.
fn find_name(
    arg: &Arg,
    kind: &str,
    sources: &[&State],
    names_of: fn(&Motion) -> Vec<&Arc<str>>,
) -> LuaResult<Option<Arc<str>>> {
    let mut names: Vec<&Arc<str>> = sources.iter().flat_map(|state| names_of(&state.motion)).collect();
    names.sort();
    names.dedup();
    if arg.value == mlua::Value::Boolean(true) {
        return if names.is_empty() {
            arg.refuse(format_args!("no clip that this transition leaves has a {kind}"))
        } else {
            Ok(None)
        };
    }
    let name = arg.text()?;
    let found = names.iter().find(|other| ****other == *name).map(|found| Some((*found).clone()));
    found.ok_or_else(|| arg.blame(Error::unknown(kind, &name, names)))
}
