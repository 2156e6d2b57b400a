//! The order of states and events.

use super::{Call, Complaint, Evidence, is_within, object, state_paths};
use crate::testkit::{MAX_LISTED, Sequence};
use mlua::Value;
use moonrig_core::error::{Error, bail};
use moonrig_core::graph::Event;
use moonrig_core::scene::Character;
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::Arg;
use moonrig_runtime::lua::bind::CharacterRef;
use moonrig_runtime::lua::options::options;

/// A list in a complaint is cut to this many names, around the first that is wrong.
const SHOWN: usize = 12;

options! {
    /// The options of `events`.
    EVENTS as "EventsOptions" {
        /// More events that count, beside those that are expected, so that one of them coming fails the check.
        among: Raw("string[]"), or "none";
        /// Whether other events that count may come in between.
        loose: Flag = false;
    }
}

pub(super) fn states(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let layer = layer_with_states(&call.arg(1, "the layer's name"), seen.character)?;
    let wanted = call.arg(2, "the states").list()?;
    let wanted = wanted.iter().map(|state| state_of(state, &layer, seen.character)).collect::<LuaResult<Vec<_>>>()?;
    let found = whole(seen.watch.states.get(layer.as_str()).map_or(&[], Vec::as_slice))?;
    // An outer state stands for all that happens within it, unless the list goes into that.
    let outer = |path: &str| wanted.iter().filter(|name| is_within(path, name)).max_by_key(|name| name.len());
    let mut found: Sequence = found
        .iter()
        .map(|(path, tick)| (outer(path).map_or(path.clone(), |name| name.as_str().into()), *tick))
        .collect();
    found.dedup_by(|a, b| a.0 == b.0);
    Ok(compare(&format!("layer '{layer}' to go through"), &wanted, &found, seen))
}

pub(super) fn events(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let names = |list: &Arg| -> LuaResult<Vec<String>> {
        let name = |arg: &Arg| {
            let name = arg.text()?;
            // A cue in a text that the script puts together is known only by having come.
            if !seen.watch.events.iter().any(|(came, _)| **came == *name) {
                arg.check(call.context.check_event(seen.watch.character, &name))?;
            }
            Ok(name)
        };
        list.list()?.iter().map(name).collect()
    };
    let wanted = names(&call.arg(1, "the events"))?;
    let options = call.arg(2, "the options").options(EVENTS.table)?;
    let among = [options.read(EVENTS.among, names)?.unwrap_or_default(), wanted.clone()].concat();
    let counts = |name: &str| {
        if among.is_empty() {
            name == Event::FOOTSTEP || !Event::BUILT_IN.contains(&name)
        } else {
            among.iter().any(|counted| counted == name)
        }
    };
    let mut found: Sequence = whole(&seen.watch.events)?.iter().filter(|(name, _)| counts(name)).cloned().collect();
    if options.value(EVENTS.loose)? {
        let mut awaited = wanted.iter().peekable();
        found.retain(|(name, _)| awaited.next_if(|next| ***next == **name).is_some());
    }
    Ok(compare("the events", &wanted, &found, seen))
}

/// Whether the character is in a state now, and if not, the state that it is in.
pub(super) fn is_in_state(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = object(&call.arg(0, "the value"), "a character")?;
    call.arg(3, "the seconds allowed").seconds()?;
    let scene = call.context.scene();
    let layer = layer_with_states(&call.arg(1, "the layer's name"), &scene.characters[index])?;
    let wanted = state_of(&call.arg(2, "the state's name"), &layer, &scene.characters[index])?;
    let state = scene.characters[index]
        .shown(scene.time(), |shown| shown.graph.active_state(shown.graph.find_layer(&layer).ok()?).cloned());
    let state = state.unwrap_or_default();
    call.give((!is_within(&state, &wanted)).then_some(&*state))
}

fn layer_with_states(arg: &Arg, character: &Character) -> LuaResult<String> {
    let name = arg.text()?;
    let layer = character.graph.layer_def(character.graph.find_layer(&name)?);
    if layer.is_none_or(|layer| layer.motion.as_machine().is_none()) {
        bail!("layer '{name}' has no states");
    }
    Ok(name)
}

fn state_of(arg: &Arg, layer: &str, character: &Character) -> LuaResult<String> {
    let (name, known) = (arg.text()?, state_paths(character, Some(layer)));
    if known.iter().any(|known| **known == name) { Ok(name) } else { Err(Error::unknown("state", &name, known).into()) }
}

fn whole<T>(list: &[T]) -> LuaResult<&[T]> {
    if list.len() < MAX_LISTED { Ok(list) } else { bail!("a watch lists at most {MAX_LISTED}; watch a shorter time") }
}

fn compare(what: &str, wanted: &[String], found: &Sequence, seen: &Evidence) -> Complaint {
    let same = wanted.iter().zip(found).take_while(|(wanted, (found, _))| **wanted == **found).count();
    let (fault, tick) = match (wanted.get(same), found.get(same)) {
        (None, None) => return None,
        (Some(next), None) => (format!("'{next}' had not come by"), seen.tick),
        (Some(next), Some((other, tick))) => (format!("'{other}' came in place of '{next}' at"), *tick),
        (None, Some((other, tick))) => (format!("'{other}' came as well, at"), *tick),
    };
    let (wanted, found) =
        (spell(wanted.iter().map(String::as_str), same), spell(found.iter().map(|(name, _)| &**name), same));
    Some((format!("expected {what} {wanted}, got {found}: {fault} {}", seen.seconds(tick)), tick))
}

fn spell<'a>(names: impl ExactSizeIterator<Item = &'a str>, around: usize) -> String {
    let (count, first) = (names.len(), around.saturating_sub(SHOWN - 2));
    let shown = names.skip(first).take(SHOWN).map(|name| format!("{name:?}"));
    let cut = |is_cut: bool| is_cut.then(|| "...".to_owned());
    let parts: Vec<String> = cut(first > 0).into_iter().chain(shown).chain(cut(first + SHOWN < count)).collect();
    if parts.is_empty() { "{}".into() } else { format!("{{ {} }}", parts.join(", ")) }
}
