//! Compiled definitions as data, with every default filled in and every name resolved.

use super::data;
use glam::{Vec2, Vec3, Vec3Swizzles};
use indexmap::IndexMap;
use moonrig_core::error::SourceLocation;
use moonrig_core::expr::{Formula, Kind, Param};
use moonrig_core::graph::{
    AdditiveReference, BlendProfile, BlendSpace, BlendSpaceKind, ClipMotion, ClipOptions, EventPointKind, FadeMethod,
    FadeStart, Gaits, Layer, LoopMode, Motion, SpeedMatch, StateMachine,
};
use moonrig_core::math::{Ease, Transform, rounded};
use moonrig_core::rig::{BoneMask, Channel, Key, PreparedClip};
use moonrig_core::scene::Character;
use serde_json::json;
use std::path::Path;
use std::sync::Arc;

/// The half-life, in seconds, with which the blend space that stands for gaits follows the body's velocity.
const GAITS_DAMPING: f64 = 0.05;

/// A clip that the GLB must hold.
pub struct UsedClip {
    pub name: String,
    pub prepared: Arc<PreparedClip>,
}

pub struct Describer<'a> {
    pub character: &'a Character,
    pub script: &'a Path,
    pub used: Vec<UsedClip>,
    /// Where each Lua function that stands for a value was written.
    pub functions: Vec<data::Location>,
}

/// Converts a vector along the model's X and Z to metres along the character's.
pub fn on_ground(model_to_character: Transform, vector: Vec2) -> Vec2 {
    model_to_character.point(Vec3::new(vector.x, 0.0, vector.y)).xz()
}

pub fn param(param: &Param) -> data::Param {
    let kind = match param.default.kind() {
        _ if param.trigger_buffer.is_some() => "trigger",
        Kind::Number => "number",
        Kind::Bool => "boolean",
        Kind::Text => "string",
        Kind::Vector => "vector",
    };
    data::Param {
        name: param.name.to_string(),
        kind,
        default: param.default.to_json(),
        buffer: param.trigger_buffer,
        range: param.range,
    }
}

impl Describer<'_> {
    pub fn location(&self, location: &SourceLocation) -> data::Location {
        data::Location { file: crate::export::relative(Path::new(&location.file), self.script), line: location.line }
    }

    fn value(&mut self, formula: &Formula) -> data::Value {
        let tree = formula.to_json_tree(self.character.params.defs());
        match (formula.slot_index(), formula.location()) {
            (Some(function), Some(location)) => {
                let location = self.location(location);
                self.functions.push(location.clone());
                data::Value::Function { function, location }
            }
            (_, Some(_)) => data::Value::Expression { expression: formula.text(), tree },
            _ => data::Value::Constant(tree),
        }
    }

    fn match_speed(&mut self, speed_match: &Option<SpeedMatch>) -> data::Value {
        match speed_match {
            Some(SpeedMatch::Given(speed)) => self.value(speed),
            _ => data::Value::Constant(speed_match.is_some().into()),
        }
    }

    /// Returns a clip's name in the GLB, and notes that the GLB must hold it. A clip that is also mirrored or trimmed
    /// is several there, and only the plain one has the bare name.
    fn animation(&mut self, motion: &ClipMotion) -> String {
        let is_same_clip = |prepared: &PreparedClip| Arc::ptr_eq(&prepared.clip, motion.clip());
        if let Some(known) = self.used.iter().find(|used| is_same_clip(&used.prepared)) {
            return known.name.clone();
        }
        let name = &motion.name;
        let plain = self.character.library.motion(&motion.name, &ClipOptions::default());
        let first = if plain.is_ok_and(|plain| !is_same_clip(&plain.prepared)) { 2 } else { 1 };
        let mut ways = (first..).map(|count| if count == 1 { name.to_string() } else { format!("{name}#{count}") });
        let name = ways.find(|way| self.used.iter().all(|used| used.name != *way)).unwrap_or_default();
        self.used.push(UsedClip { name: name.clone(), prepared: motion.prepared.clone() });
        name
    }

    pub fn layer(&mut self, layer: &Layer) -> data::Layer {
        let motion = self.motion(&layer.motion);
        data::Layer {
            name: layer.name.to_string(),
            weight: self.value(&layer.weight),
            mask: layer.mask.as_ref().map(|mask| self.mask(mask)),
            keyed: layer.keyed,
            space: if layer.model_space { "model" } else { "local" },
            additive: layer.additive.as_ref().map(|reference| match reference {
                AdditiveReference::Rest => json!("rest"),
                AdditiveReference::FirstFrame => json!("first_frame"),
                AdditiveReference::Frame { motion, time } => {
                    json!({"animation": self.animation(motion), "time": time})
                }
            }),
            root_motion: layer.root_motion,
            motion,
        }
    }

    fn mask(&self, mask: &BoneMask) -> data::Mask {
        let skeleton = &self.character.model().skeleton;
        let joints = skeleton
            .joints()
            .iter()
            .enumerate()
            .map(|(index, joint)| (joint.name.clone(), mask.get(Channel::Rotation(index))));
        let morphs = skeleton
            .morphs()
            .iter()
            .enumerate()
            .map(|(index, morph)| (morph.shared_name.clone(), mask.get(Channel::Morph(index))));
        let counts = |(_, weight): &(String, f32)| *weight > 0.0;
        data::Mask { joints: joints.filter(counts).collect(), morphs: morphs.filter(counts).collect() }
    }

    fn motion(&mut self, motion: &Motion) -> data::Motion {
        match motion {
            Motion::Empty => data::Motion::Empty,
            Motion::Clip(clip) => self.clip(clip),
            Motion::Blend(blend) => data::Motion::Blend(Box::new(self.blend(blend))),
            Motion::Gaits(gaits) => data::Motion::Blend(Box::new(self.gaits(gaits))),
            Motion::Match(_) => data::Motion::Empty,
            Motion::Machine(machine) => data::Motion::Machine(self.machine(machine)),
        }
    }

    pub fn clip(&mut self, clip: &ClipMotion) -> data::Motion {
        let axis = clip.range;
        let cues = &clip.timeline;
        let instant = |name: &str, at: f64, foot: Option<&str>| data::Instant {
            name: name.into(),
            at,
            foot: foot.map(Into::into),
        };
        let events = cues.points.iter().filter_map(|point| match &point.kind {
            EventPointKind::Instant { name, foot } => Some(instant(name, point.at, foot.as_deref())),
            _ => None,
        });
        let key = |key: &Key| data::CurveKey { at: key.at, value: key.value, ease: ease_name(key.ease) };
        data::Motion::Clip(Box::new(data::Clip {
            name: clip.name.to_string(),
            animation: self.animation(clip),
            from: axis.from,
            to: axis.to,
            mode: match axis.mode {
                LoopMode::Loop => "loop",
                LoopMode::Once => "once",
                LoopMode::PingPong => "ping_pong",
            },
            reverse: axis.reverse,
            speed: self.value(&clip.speed),
            start: clip.start.as_ref().map(|start| self.value(start)),
            stepped: clip.stepped,
            in_place: !clip.applies_root_motion,
            match_speed: self.match_speed(&clip.speed_match),
            ground_velocity: on_ground(crate::export::model_to_character(self.character), clip.ground_velocity)
                .to_array(),
            events: events.collect(),
            windows: cues
                .windows
                .iter()
                .map(|window| data::Window { name: window.name.to_string(), from: window.from, to: window.to })
                .collect(),
            markers: cues.markers.iter().map(|marker| instant(&marker.name, marker.at, None)).collect(),
            curves: clip
                .curves
                .iter()
                .map(|curve| (curve.name.to_string(), curve.keys.iter().map(key).collect()))
                .collect(),
        }))
    }

    fn blend(&mut self, blend: &BlendSpace) -> data::Blend {
        let (space, axes) = match blend.kind {
            BlendSpaceKind::Line => ("line", 1),
            BlendSpaceKind::Freeform => ("freeform", 2),
            BlendSpaceKind::Directional => ("directional", 2),
        };
        let points = blend.points.iter().zip(&blend.motions);
        data::Blend {
            gaits: false,
            space,
            axes: blend.axes[..axes].iter().map(|axis| self.value(axis)).collect(),
            sync: blend.sync,
            damping: blend.damping,
            match_speed: self.match_speed(&blend.speed_match),
            speed: self.speed(&blend.speed),
            points: points
                .map(|(at, motion)| data::Point { at: at.to_array()[..axes].into(), motion: self.motion(motion) })
                .collect(),
        }
    }

    /// Describes gaits as the nearest blend space: each clip at the velocity that it was animated for.
    fn gaits(&mut self, gaits: &Gaits) -> data::Blend {
        let model_to_character = crate::export::model_to_character(self.character);
        let axis = |name: &str| data::Value::Expression { expression: name.into(), tree: json!(["body", name]) };
        let point = |(clip, velocity): (&Arc<ClipMotion>, Vec2)| data::Point {
            at: on_ground(model_to_character, velocity).as_dvec2().to_array().map(rounded).into(),
            motion: self.clip(clip),
        };
        data::Blend {
            gaits: true,
            space: "directional",
            axes: vec![axis("side_speed"), axis("forward_speed")],
            sync: true,
            damping: GAITS_DAMPING,
            match_speed: data::Value::Constant(true.into()),
            points: gaits.velocities().map(point).collect(),
            speed: self.speed(&gaits.speed),
        }
    }

    fn machine(&mut self, machine: &StateMachine) -> data::Machine {
        let name = |state: usize| machine.states[state].name.to_string();
        let state = |state: &moonrig_core::graph::State| data::State {
            name: state.name.to_string(),
            path: state.path.to_string(),
            motion: self.motion(&state.motion),
        };
        let states = machine.states.iter().map(state).collect();
        let transitions = machine.transitions.iter().map(|transition| data::Transition {
            from: (0..transition.from.len()).filter(|state| transition.from[*state]).map(name).collect(),
            from_any: transition.from_any,
            to: name(transition.to),
            when: self.value(&transition.when),
            exit_time: transition.exit_time,
            marker: transition
                .marker
                .as_ref()
                .and_then(Option::as_deref)
                .map_or(transition.marker.is_some().into(), Into::into),
            during: transition.during.as_deref().map(Into::into),
            duration: self.value(&transition.duration),
            profile: transition.fade.profile.as_deref().map(|profile| self.profile(profile)),
            method: if transition.fade.method == FadeMethod::Inertial { "inertial" } else { "crossfade" },
            ease: ease_name(Some(transition.fade.ease)),
            entering: match transition.fade.start {
                FadeStart::Default => "start",
                FadeStart::Synced => "sync",
                FadeStart::PoseMatched => "match_pose",
            },
            interruptible: transition.fade.interruptible,
            location: self.location(&transition.location),
        });
        let transitions = transitions.collect();
        data::Machine {
            entry: name(machine.entry),
            resume: machine.resume,
            speed: self.speed(&machine.speed),
            states,
            transitions,
        }
    }

    /// Describes a factor on a play rate, unless it is always 1.
    fn speed(&mut self, speed: &Formula) -> Option<data::Value> {
        (speed.as_constant() != Some(1.0)).then(|| self.value(speed))
    }

    /// Lists the joints that take less than a fade's whole duration.
    fn profile(&self, profile: &BlendProfile) -> IndexMap<String, f32> {
        let joints = self.character.model().skeleton.joints().iter().enumerate();
        let fractions = joints.map(|(index, joint)| (joint.name.clone(), profile.fraction(Channel::Rotation(index))));
        fractions.filter(|(_, fraction)| *fraction < 1.0).collect()
    }
}

fn ease_name(ease: Option<Ease>) -> &'static str {
    Ease::NAMES.iter().find(|(_, other)| Some(*other) == ease).map_or("step", |(name, _)| name)
}
