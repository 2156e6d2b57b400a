//! What one character's graph was given in each tick, and what came of it, for a port to be checked against.

use crate::export::trace::event_line;
use moonrig_core::error::{Result, bail};
use moonrig_core::expr::BODY_FIELDS;
use moonrig_core::scene::Scene;
use serde_json::{Map, json};

const FORMAT: &str = "moonrig proof";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 1 << 30;

pub struct Proof {
    character: usize,
    /// One JSON object a line: a heading, then the ticks.
    pub text: String,
}

pub fn is_heading(line: &[u8]) -> bool {
    crate::export::has_format(line, FORMAT)
}

impl Proof {
    pub fn new(scene: &Scene, character: usize) -> Self {
        let name = &*scene.characters[character].name;
        let heading = json!({"format": FORMAT, "version": VERSION, "character": name, "rate": scene.rate});
        Self { character, text: format!("{heading}\n") }
    }

    /// Adds the latest tick. Call it after each, on a scene that keeps its transition log.
    pub fn note(&mut self, scene: &Scene) -> Result<()> {
        let character = &scene.characters[self.character];
        let graph = &character.graph;
        let defs = character.params.defs();
        let Some(seen) = &graph.transition_log else { return Ok(()) };
        let values = || defs.iter().zip(&seen.params).enumerate();
        let params = values()
            .filter(|(_, (def, _))| def.trigger_buffer.is_none())
            .map(|(_, (def, value))| (def.name.to_string(), value.to_json()));
        let fired = values().filter(|(index, (def, value))| {
            def.trigger_buffer.is_some()
                && value.to_json() == true
                && character.params.trigger_age(*index) < 1.5 * scene.dt()
        });
        let names = |reads: &[usize]| reads.iter().map(|read| &*defs[*read].name).collect::<Vec<_>>();
        let states = graph.active_states().map(|(layer, state)| (layer.to_string(), json!(**state)));
        let body = BODY_FIELDS.iter().map(|field| (field.name.to_owned(), (field.read)(&seen.body).to_json()));
        // A controller sets the velocity after the graph has read it.
        let velocity =
            if character.movement.controller.is_some() { seen.body.velocity } else { character.movement.velocity };
        let line = json!({
            "time": scene.time(),
            "given": {
                "params": params.collect::<Map<_, _>>(),
                "fired": fired.map(|(_, (def, _))| &*def.name).collect::<Vec<_>>(),
                "functions": seen.slots.iter().map(|slot| json!({"value": slot.value.to_json(), "reads": names(&slot.reads)})).collect::<Vec<_>>(),
                "velocity": velocity.to_array(),
                "body": body.collect::<Map<_, _>>(),
            },
            "states": states.collect::<Map<_, _>>(),
            "events": character.events.iter().filter_map(event_line).collect::<Vec<_>>(),
            "position": character.movement.position.to_array(),
            "yaw": character.movement.yaw,
        });
        self.text += &format!("{line}\n");
        if self.text.len() > MAX_BYTES {
            bail!("the proof passes the limit of 1 GB; use a shorter recording");
        }
        Ok(())
    }
}
