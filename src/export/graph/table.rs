//! Formats an animation graph as Markdown tables.

use super::data::{Clip, Graph, Instant, Layer, Machine, Motion};

const TRANSITIONS: &str = "The first transition that holds is taken.";

/// Whether `text` opens as [`write`] opens, and goes on with nothing but tables under their headings.
pub fn is_from_moonrig(text: &str) -> bool {
    let parts: Vec<&str> = text.trim_end().split("\n\n").collect();
    let [title, source, tables @ ..] = &parts[..] else { return false };
    let is_table = |pair: &[&str]| match pair {
        [heading, rows] => {
            (heading.starts_with("## ") || *heading == TRANSITIONS) && rows.lines().all(|row| row.starts_with("| "))
        }
        _ => false,
    };
    let is_source = source.starts_with("From ") && source.contains(". Exact: ") && !source.contains('\n');
    title.starts_with("# ") && is_source && tables.chunks(2).all(is_table)
}

pub fn write(graph: &Graph) -> String {
    let mut text = format!(
        "# {}\n\nFrom {}. Exact: {}.\n",
        escaped(&graph.character),
        escaped(&graph.script),
        graph.exact.join(", ")
    );
    let dropped = graph.dropped.iter().map(|item| [item.location.to_string(), item.what.clone()]);
    text += &table("## Dropped", ["Where", "What"], dropped);
    let params = graph.params.iter().map(|param| {
        [
            param.name.clone(),
            param.kind.into(),
            param.buffer.map_or(param.default.to_string(), |seconds| format!("waits {seconds} s")),
        ]
    });
    text += &table("## Parameters", ["Name", "Type", "Default"], params);
    text += &table("## Layers", ["Layer", "Plays", "Weight", "Mask", "Additive"], graph.layers.iter().map(layer));
    let mut clips = Vec::new();
    for layer in &graph.layers {
        for motion in layer.motion.all() {
            match motion {
                Motion::Machine(inner) => text += &machine(&layer.name, inner),
                Motion::Clip(inner) => clips.push(clip(inner)),
                Motion::Empty | Motion::Blend(_) => {}
            }
        }
    }
    clips.extend(
        graph.clips.iter().filter_map(|motion| if let Motion::Clip(inner) = motion { Some(clip(inner)) } else { None }),
    );
    let clips: indexmap::IndexSet<_> = clips.into_iter().collect();
    text += &table("## Clips", ["Clip", "Seconds", "Mode", "Speed", "Events", "Windows", "Markers"], clips.into_iter());
    let modifiers = graph.modifiers.iter().map(|modifier| {
        [modifier.name.clone(), modifier.kind.into(), modifier.settings.to_string(), modifier.location.to_string()]
    });
    text + &table("## Modifiers", ["Name", "Type", "Settings", "Where"], modifiers)
}

fn layer(layer: &Layer) -> [String; 5] {
    let mask = layer.mask.as_ref().map(|mask| format!("{} joints, {} morphs", mask.joints.len(), mask.morphs.len()));
    let mask = listed(
        mask.into_iter()
            .chain(layer.keyed.then(|| "keyed".into()))
            .chain((layer.space == "model").then(|| "in model space".into())),
    );
    let additive =
        layer.additive.as_ref().map(|reference| reference.as_str().map_or(reference.to_string(), Into::into));
    [layer.name.clone(), summary(&layer.motion), layer.weight.to_string(), mask, additive.unwrap_or_default()]
}

fn machine(layer: &str, machine: &Machine) -> String {
    let within = machine.states.first().and_then(|state| state.path.strip_suffix(&state.name)?.strip_suffix('/'));
    let title = escaped(&within.map_or(layer.into(), |within| format!("{layer}, within {within}")));
    let states = machine.states.iter().map(|state| {
        [state.name.clone(), summary(&state.motion), if state.name == machine.entry { "yes" } else { "" }.into()]
    });
    let transitions = machine.transitions.iter().map(|transition| {
        let from = if transition.from_any { "any".into() } else { transition.from.join(", ") };
        let notes = [
            Some(format!("{} s {}", transition.duration, transition.method)),
            (transition.ease != "smooth").then(|| format!("ease {}", transition.ease)),
            (transition.entering != "start").then(|| transition.entering.replace('_', " ")),
            (!transition.interruptible).then(|| "not interruptible".into()),
        ];
        [
            from,
            transition.to.clone(),
            transition.condition(),
            listed(notes.into_iter().flatten()),
            transition.location.to_string(),
        ]
    });
    table(&format!("## States of {title}"), ["State", "Plays", "Entry"], states)
        + &table(TRANSITIONS, ["From", "To", "When", "Fade", "Where"], transitions)
}

fn clip(clip: &Clip) -> [String; 7] {
    let instants = |list: &[Instant]| {
        listed(list.iter().map(|instant| {
            format!(
                "{}{} at {:.3}",
                instant.foot.as_ref().map(|foot| format!("{foot} ")).unwrap_or_default(),
                instant.name,
                instant.at
            )
        }))
    };
    let windows = listed(
        clip.windows.iter().map(|window| format!("{} from {:.3} to {:.3}", window.name, window.from, window.to)),
    );
    let mode = format!("{}{}", clip.mode.replace('_', "-"), if clip.reverse { ", reversed" } else { "" });
    let range = format!("{:.3} to {:.3}", clip.from, clip.to);
    [
        clip.animation.clone(),
        range,
        mode,
        clip.speed.to_string(),
        instants(&clip.events),
        windows,
        instants(&clip.markers),
    ]
}

fn summary(motion: &Motion) -> String {
    match motion {
        Motion::Empty => "nothing".into(),
        Motion::Clip(clip) if clip.reverse => format!("{} reversed", clip.animation),
        Motion::Clip(clip) => clip.animation.clone(),
        Motion::Machine(machine) => format!("a machine of {} states", machine.states.len()),
        Motion::Blend(blend) => {
            let points = blend
                .points
                .iter()
                .map(|point| format!("{} at {}", summary(&point.motion), listed(point.at.iter().map(f64::to_string))));
            format!(
                "{}a blend by {}: {}",
                if blend.gaits { "gaits, as " } else { "" },
                listed(blend.axes.iter().map(ToString::to_string)),
                points.collect::<Vec<_>>().join("; ")
            )
        }
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// Formats a table under its heading, or nothing at all if it has no rows.
fn table<const N: usize>(heading: &str, columns: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.join(" | "));
    let rows: String = rows.map(|row| line(row.map(|cell| escaped(&cell)))).collect();
    let head = line(columns.map(Into::into)) + &line(["---"; N].map(Into::into));
    if rows.is_empty() { rows } else { format!("\n{heading}\n\n{head}{rows}") }
}

/// Puts text on one line, with no markup, HTML or link in it. An underscore within a word means nothing, and so stays
/// plain.
fn escaped(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_in_word = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|near| letters.get(*near).is_some_and(|letter| letter.is_alphanumeric()))
    };
    let escape = |(at, letter): (usize, &char)| match letter {
        '<' => "&lt;".into(),
        '&' => "&amp;".into(),
        '|' => "&#124;".into(),
        '_' if is_in_word(at) => "_".into(),
        ':' if letters.get(at + 1) == Some(&'/') => "\\:".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '~' | '$' | '!' | '@' => format!("\\{letter}"),
        _ if letter.is_control() || "\u{2028}\u{2029}".contains(*letter) => " ".into(),
        _ => letter.to_string(),
    };
    letters.iter().enumerate().map(escape).collect()
}
