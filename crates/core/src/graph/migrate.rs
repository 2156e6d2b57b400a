//! Carries playback into a reloaded script's definitions, by name.
//!
//! Whatever is carried is marked as ended in the old graph. Ending the old graph then reports just what was lost.

use super::blend::BlendPlay;
use super::fader::{Entry, Fader};
use super::layer::LayerPlay;
use super::machine::MachinePlay;
use super::motion::Playback;
use super::overlay::Overlay;
use super::playhead::Playhead;
use super::{Blend, ClipMotion, Context, Edge, Graph, Layer, Log, Machine, Motion, Play, Reason, Request};
use crate::expr::{Inputs, Status};
use std::sync::Arc;

/// Builds a played clip again from the new script, if it still has that clip.
pub type Replay<'a> = &'a dyn Fn(&Play) -> Option<Play>;

impl Graph {
    /// Takes over from `old`. This graph has not started. `same_rig` says that poses of the two can be compared.
    pub fn migrate(&mut self, mut old: Graph, now: f64, inputs: &Inputs, same_rig: bool, replay: Replay) {
        self.log.playbacks = self.log.playbacks.max(old.log.playbacks);
        self.layers.reserve_exact(self.defs.len());
        for def in self.defs[1..].iter().chain(&self.defs[..1]) {
            let mut cx = Context { inputs, log: &mut self.log, now, layer: &def.name };
            self.layers.push(match old.layers.iter_mut().find(|layer| layer.def.name == def.name) {
                Some(layer) => carry_layer(def, layer, same_rig, replay, &mut cx),
                None => LayerPlay::enter(def, &mut cx),
            });
        }
        let entered = std::mem::take(&mut self.log.events);
        for layer in &mut old.layers {
            let mut cx = Context { inputs, log: &mut self.log, now, layer: &layer.def.name };
            layer.playback.end(Reason::Reloaded, &mut cx);
            layer.overlay.iter_mut().for_each(|overlay| overlay.active_mut().playback.end(Reason::Reloaded, &mut cx));
        }
        self.log.events.extend(entered);
        let queued = old.requests.into_iter().filter_map(|(layer, request)| match request {
            _ if self.defs.iter().all(|def| def.name != layer) => None,
            Request::Play(play) => Some((layer, Request::Play(Arc::new(replay(&play)?)))),
            Request::Travel(_) => None,
            other => Some((layer, other)),
        });
        self.requests.splice(..0, queued.collect::<Vec<_>>());
    }
}

fn carry_layer(def: &Arc<Layer>, old: &mut LayerPlay, same_rig: bool, replay: Replay, cx: &mut Context) -> LayerPlay {
    let mut layer = LayerPlay {
        def: def.clone(),
        playback: carry(&def.motion, &mut old.playback, cx),
        overlay: old.overlay.as_mut().map(|overlay| carry_overlay(overlay, replay, cx)),
        age: old.age,
        stopped_at: old.stopped_at,
        weight: old.weight,
        inertia: old.inertia.take().filter(|_| same_rig),
    };
    layer.weigh(cx.inputs);
    layer
}

fn carry_overlay(old: &mut Overlay, replay: Replay, cx: &mut Context) -> Overlay {
    let carry_entry = |entry: &mut Entry<Option<Arc<Play>>>| {
        let play = entry.tag.as_deref().and_then(replay).map(Arc::new);
        let motion = play.as_ref().map_or(Motion::Empty, |play| Motion::Clip(play.clip.clone()));
        Entry { tag: play, playback: carry(&motion, &mut entry.playback, cx), age: entry.age, fade: entry.fade }
    };
    Fader { entries: old.entries.iter_mut().map(carry_entry).collect() }
}

fn carry(motion: &Motion, old: &mut Playback, cx: &mut Context) -> Playback {
    match (motion, &mut *old) {
        (Motion::Clip(def), Playback::Clip(old)) if def.name == old.def.name => {
            Playback::Clip(carry_clip(def, old, cx))
        }
        (Motion::Blend(def), Playback::Blend(old)) => Playback::Blend(carry_blend(def, old, cx)),
        (Motion::Machine(def), Playback::Machine(old)) => Playback::Machine(carry_machine(def, old, cx)),
        _ => {
            // Swapping one walk for another keeps the feet where they are.
            let mut playback = Playback::enter(motion, cx);
            if let Some(leader) = old.leader().filter(|leader| leader.def.axis.repeats()) {
                playback.visit_active(&mut |playhead| {
                    if playhead.def.axis.repeats() {
                        playhead.align_with(leader);
                    }
                });
            }
            playback
        }
    }
}

fn carry_clip(def: &Arc<ClipMotion>, old: &mut Playhead, cx: &mut Context) -> Playhead {
    let mut new = Playhead { def: def.clone(), open: 0, ..old.clone() };
    if def.axis != old.def.axis {
        new.seek(old.phase() * def.axis.period());
        if old.finished && def.axis.repeats() {
            (new.id, new.ended) = (cx.log.new_playback(), false);
        }
    }
    let was_open = old.open;
    for index in (0..old.def.cues.windows.len()).filter(|index| was_open >> index & 1 == 1) {
        let name = &old.def.cues.windows[index].name;
        let namesakes = (0..def.cues.windows.len())
            .filter(|&other| def.cues.windows[other].name == *name && new.open >> other & 1 == 0);
        match namesakes.min_by_key(|other| other.abs_diff(index)) {
            Some(other) => new.open |= 1 << other,
            None => old.set_window(index, Edge::Close(Reason::Reloaded), 0.0, 0.0, cx),
        }
    }
    (old.open, old.ended) = (0, true);
    new
}

fn carry_blend(def: &Arc<Blend>, old: &mut BlendPlay, cx: &mut Context) -> BlendPlay {
    let mut spare: Vec<Option<&mut Playback>> = old.children.iter_mut().map(Some).collect();
    let mut in_step = true;
    let mut children = Vec::new();
    for motion in &def.motions {
        let twin = spare.iter_mut().find(|child| child.as_ref().is_some_and(|child| is_same(motion, child)));
        let Some(twin) = twin.and_then(Option::take) else {
            in_step = false;
            children.push(Playback::enter(motion, cx));
            continue;
        };
        let child = carry(motion, twin, cx);
        in_step &= twin.leader().zip(child.leader()).is_none_or(|(was, now)| same_markers(&was.def, &now.def));
        children.push(child);
    }
    let mut blend = BlendPlay {
        def: def.clone(),
        at: old.at,
        weights: vec![0.0; children.len()].into(),
        children: children.into(),
    };
    blend.weigh();
    if !in_step || def.sync != old.def.sync {
        blend.align(cx.scope(Status::default()));
    }
    blend
}

fn is_same(motion: &Motion, playback: &Playback) -> bool {
    match (motion, playback) {
        (Motion::Clip(def), Playback::Clip(playhead)) => def.name == playhead.def.name,
        (Motion::Empty, Playback::Empty)
        | (Motion::Blend(_), Playback::Blend(_))
        | (Motion::Machine(_), Playback::Machine(_)) => true,
        _ => false,
    }
}

fn same_markers(a: &ClipMotion, b: &ClipMotion) -> bool {
    a.axis == b.axis && a.cues.markers == b.cues.markers
}

fn carry_machine(def: &Arc<Machine>, old: &mut MachinePlay, cx: &mut Context) -> MachinePlay {
    let old_def = old.def.clone();
    let renumber = |state: usize| def.find(&old_def.states[state].name).ok();
    if renumber(old.state()).is_none() {
        if !old.left {
            let (gone, entry) = (&old_def.states[old.state()].path, &def.states[def.entry].path);
            cx.log.warnings.push(format!("state '{gone}' of layer '{}' is gone; blending to '{entry}'", cx.layer));
        }
        return MachinePlay::enter(def, def.entry, cx);
    }
    let last = old.fader.entries.len() - 1;
    let mut entries = Vec::new();
    for (index, entry) in old.fader.entries.iter_mut().enumerate() {
        let Some(state) = renumber(entry.tag) else { continue };
        // A state that is being left has had its say already.
        let mut unheard = Log::default();
        let mut cx = Context { log: if index == last { &mut *cx.log } else { &mut unheard }, ..*cx };
        let mut playback = carry(&def.states[state].motion, &mut entry.playback, &mut cx);
        if index != last {
            playback.end(Reason::Reloaded, &mut cx);
        }
        entries.push(Entry { tag: state, playback, age: entry.age, fade: entry.fade });
    }
    let left_in = old.left_in.iter().filter_map(|&(state, inner)| {
        let (Motion::Machine(was), Motion::Machine(now)) =
            (&old_def.states[state].motion, &def.states[renumber(state)?].motion)
        else {
            return None;
        };
        Some((renumber(state)?, now.find(&was.states[inner].name).ok().filter(|_| now.resume)?))
    });
    let mut machine = MachinePlay {
        def: def.clone(),
        fader: Fader { entries },
        route: Vec::new(),
        left_in: left_in.collect(),
        left: old.left,
    };
    if let Some(route) = old_def.path_of(&old.route).and_then(|path| def.route(&path, Some(&machine)).ok()) {
        machine.route = route;
    }
    old.left = true;
    machine
}
