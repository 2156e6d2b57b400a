//! State machines and their transitions.

use super::Builder;
use super::motion::Nest;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::context::Handler;
use moonrig_core::error::Error;
use moonrig_core::expr::{Formula, Kind, Value};
use moonrig_core::graph::{Entering, Event, Fade, Machine, Method, Motion, State, Transition};
use moonrig_core::math::Ease;
use std::sync::Arc;

pub(super) const MACHINE_KEYS: &[&str] = &["states", "transitions", "entry", "resume"];
pub const FADE_KEYS: &[&str] = &["duration", "method", "ease", "sync", "match_pose"];
const TRANSITION_KEYS: &[&str] = &["from", "to", "when", "exit_time", "marker", "during", "reenter", "interruptible"];
const ANY: &str = "*";

pub fn fade(options: &Options) -> LuaResult<Fade> {
    const METHODS: &[(&str, Method)] = &[("crossfade", Method::Crossfade), ("inertial", Method::Inertial)];
    let entering = match (options.flag("sync")?, options.flag("match_pose")?) {
        (true, true) => return options.need("match_pose")?.refuse("give 'sync' or 'match_pose', not both"),
        (true, false) => Entering::InStep,
        (false, true) => Entering::AtBestPose,
        (false, false) => Entering::AtStart,
    };
    Ok(Fade {
        duration: options.read("duration", Arg::seconds)?.unwrap_or(Fade::DEFAULT.duration),
        method: options.read("method", |method| method.choice("method", METHODS))?.unwrap_or_default(),
        ease: options.read("ease", |ease| ease.choice("ease", Ease::NAMES))?.unwrap_or_default(),
        entering,
        interruptible: options.read("interruptible", Arg::boolean)?.unwrap_or(true),
    })
}

impl Builder<'_> {
    pub(super) fn machine(&self, options: &Options, nest: &Nest) -> LuaResult<Machine> {
        let table = options.need("states")?;
        let declared = table.entries()?;
        let states: Vec<State> =
            declared.iter().map(|(name, state)| self.state(name, state, nest)).collect::<LuaResult<_>>()?;
        let mut machine = Machine {
            states_read_status: states.iter().any(|state| state.motion.reads_status()),
            transitions_read_status: false,
            states,
            transitions: Vec::new(),
            entry: 0,
            resume: options.flag("resume")?,
        };
        machine.entry = match (options.get("entry")?, &declared[..]) {
            (_, []) => return table.refuse("a state machine needs at least one state"),
            (Some(entry), _) => entry.check(machine.find(&entry.text()?))?,
            (None, [_]) => 0,
            (None, [(name, _), ..]) => {
                return options
                    .whole
                    .refuse(format_args!("'entry' is missing; name the state to start in, as in entry = \"{name}\""));
            }
        };
        let transitions = options.read("transitions", Arg::list)?.unwrap_or_default();
        machine.transitions =
            transitions.iter().map(|transition| self.transition(transition, &machine)).collect::<LuaResult<_>>()?;
        machine.transitions_read_status = machine.transitions.iter().any(|transition| transition.when.reads_status());
        for state in machine.unreachable() {
            let place = table.location.field(&state.name).place();
            self.call.context.warn(
                place,
                format_args!(
                    "state '{}' of layer '{}' can't be reached: no transitions lead to it from the entry",
                    state.path, nest.layer
                ),
            );
        }
        Ok(machine)
    }

    fn state(&self, name: &str, arg: &Arg, nest: &Nest) -> LuaResult<State> {
        if name.is_empty() || name == ANY || name.contains('/') {
            return arg.refuse(format_args!("'{name}' can't name a state: '/' parts nested states, and '*' means any"));
        }
        let path: Arc<str> = format!("{}{name}", nest.prefix).into();
        let (motion, own) =
            self.motion(arg, &["on_enter", "on_exit"], &Nest { prefix: format!("{path}/"), ..nest.clone() })?;
        for (key, event) in [("on_enter", Event::STATE_ENTER), ("on_exit", Event::STATE_EXIT)] {
            let handler =
                |function| Handler { event: event.into(), state: Some((nest.layer.clone(), path.clone())), function };
            let handler = own.read(key, Arg::function)?.map(handler);
            self.handlers.borrow_mut().extend(handler);
        }
        Ok(State { name: name.into(), path, motion, place: self.place_of(arg) })
    }

    fn transition(&self, arg: &Arg, machine: &Machine) -> LuaResult<Transition> {
        self.count_part(arg)?;
        let options = arg.options(&[TRANSITION_KEYS, FADE_KEYS])?;
        let (from, to) = (options.need("from")?, options.need("to")?);
        let to = to.check(machine.find(&to.text()?))?;
        let from_any = from.value.as_string().is_some_and(|from| *from == ANY);
        let mut sources = vec![from_any; machine.states.len()];
        if from_any {
            sources[to] = options.flag("reenter")?;
        } else {
            options.flag("reenter")?;
            for name in from.one_or_list()? {
                sources[name.check(machine.find(&name.text()?))?] = true;
            }
        }
        let states: Vec<&State> =
            machine.states.iter().zip(&sources).filter(|(_, is_source)| **is_source).map(|(state, _)| state).collect();
        let marker = |marker: &Arg| match marker.value {
            mlua::Value::Boolean(false) => Ok(None),
            _ => named_in(marker, "marker", &states, Motion::marker_names).map(Some),
        };
        Ok(Transition {
            when: options
                .read("when", |when| self.condition(when, &states, from_any))?
                .unwrap_or(Formula::constant(Value::Bool(true))),
            exit_time: options.read("exit_time", Arg::seconds)?.unwrap_or(0.0),
            marker: options.read("marker", marker)?.flatten(),
            during: options.read("during", |window| self.window(window, &states, from_any))?.flatten(),
            fade: fade(&options)?,
            from: sources,
            from_any,
            place: self.place_of(arg),
            to,
        })
    }

    fn window(&self, arg: &Arg, sources: &[&State], from_any: bool) -> LuaResult<Option<Arc<str>>> {
        let name = arg.text()?;
        let found = named_in(arg, "window", sources, Motion::window_names)?;
        let lacks_it = |state: &&&State| state.motion.window_names().iter().all(|own| ***own != *name);
        for state in sources.iter().filter(lacks_it).filter(|_| !from_any) {
            let text = format_args!("state '{}' has no such window, so this transition never leaves it", state.path);
            self.call.context.warn(arg.place(), text);
        }
        Ok(found)
    }

    fn condition(&self, when: &Arg, sources: &[&State], from_any: bool) -> LuaResult<Formula> {
        if when.value == mlua::Value::Boolean(false) {
            self.call
                .context
                .warn(when.place(), "'when' is always false; an expression goes in quotes, as in \"speed > 1\"");
        }
        let formula = self.formula(when, Kind::Bool)?;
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
}

/// A marker or window that one of the `sources` has. `true` stands for any, and gives none.
fn named_in(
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
