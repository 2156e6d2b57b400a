//! The state machines as a Mermaid diagram. Its ids are made up, so that a name is only ever a label.

use super::data::{Graph, Machine, Motion};

#[derive(Default)]
struct Diagram {
    text: String,
    ids: usize,
}

pub fn write(graph: &Graph) -> String {
    let mut diagram = Diagram { text: "stateDiagram-v2\n".into(), ids: 0 };
    for layer in &graph.layers {
        diagram.state(&format!("layer {}", layer.name), &layer.motion, 1);
    }
    if graph.layers.is_empty() {
        diagram.state("no layers", &Motion::Empty, 1);
    }
    diagram.text
}

/// Whether `text` opens as [`write`] opens, and names no state but by the ids that it makes up.
pub fn is_from_moonrig(text: &str) -> bool {
    let is_id = |word: &str| word.strip_prefix('s').is_some_and(|number| number.parse::<u32>().is_ok());
    let is_ours = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["state", .., "as", id] | ["state", id, "{"] | ["[*]", "-->", id] => is_id(id),
        [from, "-->", to, ":", ..] => is_id(from) && is_id(to),
        ["}"] => true,
        _ => false,
    };
    let mut lines = text.lines();
    lines.next() == Some("stateDiagram-v2") && text.contains("\" as s1") && lines.all(is_ours)
}

impl Diagram {
    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(depth));
    }

    /// Adds a state with any machines inside it, and returns its id.
    fn state(&mut self, name: &str, motion: &Motion, depth: usize) -> String {
        self.ids += 1;
        let id = format!("s{}", self.ids);
        let machines = outermost(motion);
        let note = if motion.is_gaits() { " (gaits)" } else { "" };
        self.line(depth, &format!("state \"{}\" as {id}", escaped(&format!("{name}{note}"))));
        if !machines.is_empty() {
            self.line(depth, &format!("state {id} {{"));
            for machine in machines {
                self.machine(machine, depth + 1);
            }
            self.line(depth, "}");
        }
        id
    }

    fn machine(&mut self, machine: &Machine, depth: usize) {
        let ids: indexmap::IndexMap<_, _> =
            machine.states.iter().map(|state| (&state.name, self.state(&state.name, &state.motion, depth))).collect();
        let any = machine
            .transitions
            .iter()
            .any(|transition| transition.from_any)
            .then(|| self.state("any state", &Motion::Empty, depth));
        self.line(depth, &format!("[*] --> {}", ids[&machine.entry]));
        for transition in &machine.transitions {
            let sources: Vec<&String> = if transition.from_any {
                any.iter().collect()
            } else {
                transition.from.iter().map(|name| &ids[name]).collect()
            };
            for from in sources {
                self.line(depth, &format!("{from} --> {} : {}", ids[&transition.to], escaped(&transition.condition())));
            }
        }
    }
}

fn outermost(motion: &Motion) -> Vec<&Machine> {
    match motion {
        Motion::Machine(machine) => vec![machine],
        Motion::Blend(blend) => blend.points.iter().flat_map(|point| outermost(&point.motion)).collect(),
        Motion::Empty | Motion::Clip(_) => Vec::new(),
    }
}

/// Turns all but letters, digits and the plainest punctuation into Mermaid's codes. A space after `direction` is
/// escaped too, since Mermaid reads that keyword anywhere.
fn escaped(text: &str) -> String {
    let escape = |(at, letter): (usize, char)| {
        let is_after_keyword =
            text.get(at.saturating_sub(9)..at).is_some_and(|word| word.eq_ignore_ascii_case("direction"));
        match letter {
            ' ' if at > 0 && !is_after_keyword => " ".into(),
            _ if letter.is_alphanumeric() || ".,/()=+".contains(letter) => letter.to_string(),
            _ => format!("#{};", u32::from(if letter.is_control() { ' ' } else { letter })),
        }
    };
    text.char_indices().map(escape).collect()
}
