//! Trace lines: one JSON object for each tick and each reload. Keys keep a fixed order.

use indexmap::IndexMap;
use moonrig_core::error::Result;
use moonrig_core::expr::Value;
use moonrig_core::graph::{Event, EventKind};
use moonrig_core::scene::{Character, Scene};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
struct TickLine<'a> {
    time: f64,
    characters: IndexMap<&'a str, CharacterLine<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera: Option<CameraLine>,
}

#[derive(Serialize)]
struct CameraLine {
    position: [f32; 3],
    target: [f32; 3],
    fov: f32,
    cuts: u32,
}

#[derive(Serialize)]
struct CharacterLine<'a> {
    position: [f64; 3],
    yaw: f64,
    params: IndexMap<&'a str, serde_json::Value>,
    states: IndexMap<&'a str, &'a str>,
    events: Vec<EventLine<'a>>,
    /// Triggers that ran out unused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    expired: Vec<&'a str>,
    joints: IndexMap<&'a str, [f32; 3]>,
    morphs: IndexMap<&'a str, f32>,
}

#[derive(Serialize)]
pub struct EventLine<'a> {
    pub name: &'a str,
    pub time: f64,
    pub clip: &'a str,
    pub weight: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foot: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<&'a str>,
}

#[derive(Serialize)]
struct ReloadLine {
    reload: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub fn write_tick(scene: &Scene, out: &mut impl Write) -> io::Result<()> {
    let characters = scene.characters.values().filter(|character| character.has_ticked());
    let camera = scene.camera.view.map(|view| CameraLine {
        position: view.position.into(),
        target: view.target.into(),
        fov: view.fov,
        cuts: view.cut_count,
    });
    write_line(
        &TickLine {
            time: scene.time(),
            camera,
            characters: characters.map(|c| (&*c.name, character_line(c))).collect(),
        },
        out,
    )
}

pub fn write_reload(outcome: &Result<()>, out: &mut impl Write) -> io::Result<()> {
    let message = outcome.as_ref().err().map(ToString::to_string);
    write_line(&ReloadLine { reload: if message.is_some() { "failed" } else { "ok" }, message }, out)
}

fn write_line(line: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

fn character_line(character: &Character) -> CharacterLine<'_> {
    let Character { graph, params, events, pose, .. } = character;
    let skeleton = &character.model().skeleton;
    let expired = events
        .iter()
        .filter_map(|event| if let EventKind::Expired { trigger } = &event.kind { Some(&**trigger) } else { None });
    CharacterLine {
        position: character.movement.position.to_array(),
        yaw: character.movement.yaw,
        params: params.defs().iter().map(|def| &*def.name).zip(params.values().iter().map(Value::to_json)).collect(),
        states: graph.active_states().map(|(layer, state)| (&**layer, &**state)).collect(),
        events: events.iter().filter_map(event_line).collect(),
        expired: expired.collect(),
        joints: skeleton
            .joints()
            .iter()
            .enumerate()
            .map(|(index, joint)| (&*joint.name, character.joint(index).translation.to_array()))
            .collect(),
        morphs: skeleton.morphs().iter().enumerate().map(|(index, morph)| (&*morph.name, pose.morph(index))).collect(),
    }
}

pub fn event_line(event: &Event) -> Option<EventLine<'_>> {
    let EventKind::Clip { clip, weight, edge, foot, surface, .. } = &event.kind else { return None };
    let reason = edge.and_then(|edge| edge.reason()).map(|reason| reason.name());
    Some(EventLine {
        name: &event.name,
        time: event.time,
        clip,
        weight: *weight,
        edge: edge.map(|edge| edge.name()),
        reason,
        foot: foot.as_deref(),
        surface: surface.as_deref(),
    })
}
