//! Tests of the graph with no Lua, on a made-up skeleton. This file builds the clips, motions and graphs that they use.

mod blending;
mod events;
mod layers;
mod migration;
mod root_motion;
mod transitions;

use super::*;
use crate::expr::{Formula, Inputs, Kind, Param, Params, Value};
use crate::math::{Ease, Transform};
use crate::rig::{Channel, Interpolation, Joint, Model, Morph, Pose, RawClip, RootDelta, RootJoint, Skeleton, Track};
use glam::{DVec2, DVec3, Quat, Vec3, Vec4};
use std::sync::{Arc, LazyLock};

const DT: f64 = 0.01;
/// The joints are a chain: the root, the body and the tip.
const ROOT: usize = 0;
const BODY: usize = 1;
const TIP: usize = 2;

/// The clips that every test shares:
///
/// - `a`, `b` and `c` hold [`held_pose`] of 1, 2 and 4.
/// - `ramp` lasts 1 s and `slow_ramp` 2 s. Each moves the tip along X at 1 m/s, from 0.
/// - `forward` and `sideways` move the root 2 m in 1 s, along Z and X. `turn` turns it by 1 radian in 1 s.
static LIBRARY: LazyLock<ClipLibrary> = LazyLock::new(|| {
    let joint = |index: usize| Joint {
        name: format!("joint{index}"),
        parent: index.checked_sub(1),
        rest: Transform { translation: Vec3::Y * index.min(1) as f32, ..Transform::IDENTITY },
    };
    let morph = Morph { name: "morph".into(), shared_name: "morph".into(), joint: TIP, rest: 0.0 };
    let skeleton = Skeleton::new([ROOT, BODY, TIP].map(joint).into(), vec![morph]);
    let track = |channel, duration: f32, from: Vec4, to: Vec4| Track {
        channel,
        interpolation: Interpolation::Linear,
        times: [0.0, duration].into(),
        values: vec![from, to],
    };
    let held = |name: &str, level: f32| {
        let pose = held_pose(level);
        let tracks = channels().map(|channel| track(channel, 1.0, pose.get(channel), pose.get(channel)));
        RawClip::new(name.into(), tracks.collect())
    };
    let moving =
        |name: &str, channel, duration, from, to| RawClip::new(name.into(), vec![track(channel, duration, from, to)]);
    let clips = vec![
        held("a", 1.0),
        held("b", 2.0),
        held("c", 4.0),
        moving("ramp", Channel::Translation(TIP), 1.0, Vec4::Y, Vec4::Y + Vec4::X),
        moving("slow_ramp", Channel::Translation(TIP), 2.0, Vec4::Y, Vec4::Y + Vec4::X * 2.0),
        moving("forward", Channel::Translation(ROOT), 1.0, Vec4::ZERO, Vec4::Z * 2.0),
        moving("sideways", Channel::Translation(ROOT), 1.0, Vec4::ZERO, Vec4::X * 2.0),
        moving("turn", Channel::Rotation(ROOT), 1.0, Quat::IDENTITY.into(), Quat::from_rotation_y(1.0).into()),
    ];
    let model = Arc::new(Model::new(skeleton, clips).measured());
    ClipLibrary { model, root: Some(RootJoint::Given(ROOT)), entries: Default::default() }
});

fn skeleton() -> &'static Skeleton {
    &LIBRARY.model.skeleton
}

/// Lists every channel but the root's.
fn channels() -> impl Iterator<Item = Channel> {
    [BODY, TIP].into_iter().flat_map(Channel::of_joint).chain([Channel::Morph(0)])
}

/// Returns a pose in which every one of [`channels`] depends on `level`. Both joints' X is `level` itself.
fn held_pose(level: f32) -> Pose {
    let mut pose = Pose::identity(3, 1);
    for joint in [BODY, TIP] {
        let translation = Vec3::new(level, 1.0, 0.0);
        let rotation = Quat::from_rotation_z(0.1 * level);
        pose.set_joint(joint, Transform { translation, rotation, scale: Vec3::splat(1.0 + 0.1 * level) });
    }
    pose.set_morph(0, 0.2 * level);
    pose
}

#[track_caller]
fn assert_near(actual: impl Into<f64>, expected: f64) {
    let actual = actual.into();
    assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
}

#[track_caller]
fn assert_same_pose(actual: &Pose, expected: &Pose) {
    for channel in channels() {
        let (actual, expected) = (actual.get(channel), expected.get(channel));
        assert!(actual.abs_diff_eq(expected, 1e-4), "{channel:?}: {actual} is not {expected}");
    }
}

/// Every graph has two number parameters, `x` and `y`, which start at 0.
fn params() -> Params {
    let param =
        |name: &str| Param { name: name.into(), default: Value::Number(0.0), trigger_buffer: None, range: None };
    Params::new(["x", "y"].map(param).into())
}

fn formula(text: &str, kind: Kind) -> Formula {
    Formula::parse(text, kind, params().defs(), Default::default()).unwrap()
}

fn clip(name: &str) -> Motion {
    clip_with(name, ClipOptions::default())
}

fn clip_with(name: &str, options: ClipOptions) -> Motion {
    Motion::Clip(Arc::new(LIBRARY.motion(name, &options).unwrap()))
}

fn once() -> ClipOptions {
    ClipOptions { mode: Some(LoopMode::Once), ..Default::default() }
}

/// Declares events by name and seconds: an instant, or a window if it has an end.
fn with_events(events: &[(&str, f64, Option<f64>)]) -> ClipOptions {
    let event = |&(name, at, until): &(&str, f64, Option<f64>)| ClipEvent {
        name: name.into(),
        at: ClipTime::Seconds(at),
        until: until.map(ClipTime::Seconds),
    };
    ClipOptions { events: Some(events.iter().map(event).collect()), ..Default::default() }
}

/// Makes a synced, undamped blend space over `x` and `y`.
fn blend_space(kind: BlendSpaceKind, points: Vec<([f64; 2], Motion)>) -> BlendSpace {
    let (points, motions) = points.into_iter().map(|(at, motion)| (DVec2::from(at), motion)).unzip();
    let axes = ["x", "y"].map(|name| formula(name, Kind::Number));
    BlendSpace { kind, axes, points, motions, sync: true, damping: 0.0, speed_match: None, speed: Formula::of(1.0) }
}

fn blend(space: BlendSpace) -> Motion {
    Motion::Blend(Arc::new(space))
}

/// Makes a blend space with `first` at `x` = 0 and `second` at `x` = 1.
fn line(first: Motion, second: Motion) -> BlendSpace {
    blend_space(BlendSpaceKind::Line, vec![([0.0, 0.0], first), ([1.0, 0.0], second)])
}

fn linear(duration: f64) -> Fade {
    Fade { duration, ease: Ease::Linear, ..Fade::DEFAULT }
}

fn inertial(duration: f64) -> Fade {
    Fade { duration, method: FadeMethod::Inertial, ..Fade::DEFAULT }
}

/// Makes a machine that starts in its first state. States are given by path, and transitions as `(from, to, when,
/// fade)` with the states' indices.
fn machine(states: Vec<(&str, Motion)>, transitions: &[(usize, usize, &str, Fade)]) -> Motion {
    let transition = |&(from, to, when, ref fade): &(usize, usize, &str, Fade)| Transition {
        from: (0..states.len()).map(|state| state == from).collect(),
        from_any: false,
        to,
        when: formula(when, Kind::Bool),
        exit_time: 0.0,
        marker: None,
        during: None,
        duration: Formula::of(fade.duration),
        fade: fade.clone(),
        location: Default::default(),
    };
    let transitions = transitions.iter().map(transition).collect();
    let state = |(path, motion): (&str, Motion)| State {
        name: path.rsplit('/').next().unwrap().into(),
        path: path.into(),
        motion,
        location: Default::default(),
    };
    Motion::Machine(Arc::new(StateMachine {
        states: states.into_iter().map(state).collect(),
        transitions,
        entry: 0,
        resume: false,
        speed: Formula::of(1.0),
        states_read_status: true,
        transitions_read_status: true,
    }))
}

fn layer(name: &str, motion: Motion) -> Layer {
    Layer::new(name.into(), motion)
}

fn inputs(params: &Params) -> Inputs<'_> {
    static STILL: std::sync::LazyLock<crate::body::BodyMotion> = std::sync::LazyLock::new(Default::default);
    static NONE: std::sync::LazyLock<crate::expr::GraphAnswers> = std::sync::LazyLock::new(Default::default);
    Inputs {
        params: params.values(),
        slots: &[],
        answers: &NONE,
        velocity: DVec3::ZERO,
        body: &STILL,
        units: 1.0,
        fault: Default::default(),
    }
}

/// A graph with what it takes to tick it.
struct Player {
    graph: Graph,
    params: Params,
    scratch: Scratch,
    now: f64,
}

impl Player {
    /// Starts a graph with one layer, named `body`.
    fn new(motion: Motion) -> Self {
        Self::with_layers(vec![layer("body", motion)])
    }

    fn with_layers(layers: Vec<Layer>) -> Self {
        let mut player = Self { graph: graph_of(layers), params: params(), scratch: Scratch::default(), now: 0.0 };
        player.graph.start(0.0, &inputs(&player.params));
        player
    }

    fn set(&mut self, name: &str, value: f64) {
        self.params.set(self.params.find(name).unwrap(), Value::Number(value)).unwrap();
    }

    fn id(&self, layer: &str) -> LayerId {
        self.graph.find_layer(layer).unwrap()
    }

    fn play(&mut self, layer: LayerId, name: &str, options: ClipOptions, fade: Fade) -> u64 {
        let clip = Arc::new(LIBRARY.motion(name, &options).unwrap());
        let id = self.graph.log.next_playback_id();
        self.graph
            .queue(layer, Request::Play(Arc::new(PlayedClip { id, clip, options, fade_out: fade.clone(), fade })));
        id
    }

    fn tick(&mut self, dt: f64) -> RootDelta {
        let delta = self.graph.tick(self.now, dt, &inputs(&self.params), skeleton(), &mut self.scratch);
        self.now += dt;
        delta
    }

    /// Ticks for that many seconds, and returns the root motion of them all.
    fn run(&mut self, seconds: f64) -> RootDelta {
        (0..(seconds / DT).round() as usize).fold(RootDelta::NONE, |total, _| total.then(self.tick(DT)))
    }

    /// Replaces the graph as a reload does, with played clips kept as they are.
    fn reload(&mut self, layers: Vec<Layer>) {
        let old = std::mem::replace(&mut self.graph, graph_of(layers));
        self.graph.migrate(old, self.now, &inputs(&self.params), true, &|played| Some(played.clone()));
    }

    fn pose(&mut self) -> Pose {
        let mut pose = skeleton().rest_pose().clone();
        self.graph.sample_pose(skeleton(), &mut pose, &mut self.scratch, |_| true);
        pose
    }

    fn tip_x(&mut self) -> f64 {
        self.pose().translation(TIP).x.into()
    }

    fn state(&self) -> &str {
        self.graph.active_state(self.id("body")).unwrap()
    }

    /// Returns the weight and phase of each clip of the bottom layer that shows.
    fn clips(&self) -> Vec<(f32, f64)> {
        self.graph.views().next().unwrap().clips.iter().map(|(_, weight, phase)| (*weight, *phase)).collect()
    }

    #[track_caller]
    fn assert_weights(&self, expected: &[f64]) {
        let clips = self.clips();
        assert_eq!(clips.len(), expected.len(), "{clips:?}");
        for ((weight, _), expected) in clips.into_iter().zip(expected) {
            assert_near(weight, *expected);
        }
    }

    /// Drains the events, each as a line such as `0.250 hit open`.
    fn events(&mut self) -> Vec<String> {
        let describe = |event: Event| {
            let detail = match &event.kind {
                EventKind::Clip { edge: None, clip, .. } => clip.to_string(),
                EventKind::Clip { edge: Some(WindowEdge::Open), .. } => "open".into(),
                EventKind::Clip { edge: Some(WindowEdge::Close(reason)), .. } => reason.name().into(),
                EventKind::Ended { clip, reason, .. } => format!("{clip} {}", reason.name()),
                EventKind::Entered { state } | EventKind::Exited { state } => state.to_string(),
                EventKind::Crash { .. }
                | EventKind::Footing { .. }
                | EventKind::Expired { .. }
                | EventKind::Word { .. }
                | EventKind::Cue => {
                    unreachable!("the scene emits these")
                }
            };
            format!("{:.3} {} {detail}", event.time, event.name)
        };
        self.graph.log.events.drain(..).map(describe).collect()
    }
}

fn graph_of(layers: Vec<Layer>) -> Graph {
    let mut graph = Graph::default();
    for layer in layers {
        graph.add_layer(Arc::new(layer)).unwrap();
    }
    graph
}
