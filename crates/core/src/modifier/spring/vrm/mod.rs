//! A VRM's own springs, by the reference algorithm of `VRMC_springBone`: Verlet integration of each bone's tail.
//!
//! The format's drag is a share lost in each frame, so its result depends on the frame rate. Steps here are always a
//! sixtieth of a second, whatever the tick rate, and take their poses from between two ticks'.

mod build;

use super::contact::{self, floor_under, placed};
use super::passage::{LONGEST_TICK, Passage};
use crate::math::{Transform, share_along, shortest_turn};
use crate::modifier::{Context, Modifier};
use crate::rig::{ColliderShape, Model, Pose, SpringJoint};
use glam::{Affine3A, Quat, Vec3, Vec3A};

/// Seconds.
const STEP: f64 = 1.0 / 60.0;
/// A share of a step. A tick that ends this near to a step ends on it.
const SLACK: f64 = 1e-3;
/// The steps in which new springs find where they hang, and the least drag that they have meanwhile.
const SETTLING_STEPS: usize = 120;
const SETTLING_DRAG: f32 = 0.4;

#[derive(Debug)]
pub struct VrmSprings {
    /// Every joint that swings, carries a collider or is a centre, and all above those. Parents come first.
    nodes: Vec<Node>,
    bones: Vec<Bone>,
    /// The avatar's colliders, each with its node.
    colliders: Vec<(usize, ColliderShape)>,
    chains: Vec<ChainDef>,
    meets_ground: bool,
}

#[derive(Debug)]
struct Node {
    joint: usize,
    /// Indexes the nodes.
    parent: Option<usize>,
    /// Indexes the bones.
    bone: Option<usize>,
}

#[derive(Debug)]
struct Bone {
    settings: SpringJoint,
    /// Where it ends at rest, in its joint's space.
    tail: Vec3A,
    /// Indexes the chains, and the avatar's springs.
    chain: usize,
}

#[derive(Debug)]
struct ChainDef {
    /// Both index the nodes.
    first: usize,
    center: Option<usize>,
    /// At rest, in model units.
    length: f32,
}

#[derive(Clone, Debug, Default)]
pub struct VrmSpringState {
    passage: Passage,
    /// One for each bone. Empty until the springs have settled.
    tails: Vec<Tail>,
    /// Each node's animated transform in the last tick, relative to its parent.
    locals: Vec<Transform>,
    /// Seconds from the last step to the end of the last tick.
    since_step: f64,
}

/// Points are in the space of the chain's centre, or with none in the last tick's model space.
#[derive(Clone, Copy, Debug, Default)]
struct Tail {
    now: Vec3A,
    before: Vec3A,
    /// What is added to the joint's animated rotation.
    swing: Quat,
}

/// What a step reads, in this tick's model space.
struct Surroundings<'a> {
    model: &'a Model,
    /// Each node's animated transform in the last tick and in this one.
    locals: [&'a [Transform]; 2],
    /// Where the model was in the last tick.
    travel: Transform,
    /// Takes the file's directions of gravity to model space.
    gravity_turn: Quat,
    /// One for each chain, or none at all.
    floors: Vec<Option<ColliderShape>>,
}

impl VrmSprings {
    /// Every node in model space, with the swings that `tails` holds, if any.
    fn local_to_model(&self, root: Affine3A, locals: &[Transform], tails: &[Tail]) -> Vec<Affine3A> {
        let mut frames: Vec<Affine3A> = Vec::with_capacity(self.nodes.len());
        for (node, local) in self.nodes.iter().zip(locals) {
            let swing = node.bone.and_then(|bone| tails.get(bone)).map_or(Quat::IDENTITY, |tail| tail.swing);
            frames.push(node.parent.map_or(root, |parent| frames[parent]) * swung(local, swing));
        }
        frames
    }

    /// At rest where they hang, so that they do not start with a fall.
    fn settled(&self, around: &Surroundings) -> Vec<Tail> {
        let frames = self.local_to_model(Affine3A::IDENTITY, around.locals[1], &[]);
        let unswung = |(node, frame): (&Node, &Affine3A)| {
            let bone = &self.bones[node.bone?];
            let center = self.chains[bone.chain].center.map_or(Affine3A::IDENTITY, |center| frames[center]);
            let now = center.inverse().transform_point3a(frame.transform_point3a(bone.tail));
            Some(Tail { now, before: now, swing: Quat::IDENTITY })
        };
        let mut tails: Vec<Tail> = self.nodes.iter().zip(&frames).filter_map(unswung).collect();
        for _ in 0..SETTLING_STEPS {
            self.step(&mut tails, around, 1.0, SETTLING_DRAG);
            if tails.iter().all(|tail| tail.now.abs_diff_eq(tail.before, 1e-6)) {
                break;
            }
        }
        for tail in &mut tails {
            tail.before = tail.now;
        }
        tails
    }

    /// One step, which ends `progress` of the way from the last tick to this one.
    fn step(&self, tails: &mut [Tail], around: &Surroundings, progress: f32, least_drag: f32) {
        let [before, now] = around.locals;
        let locals: Vec<Transform> = before.iter().zip(now).map(|(before, now)| before.lerp(now, progress)).collect();
        let (root, avatar) = (around.travel.lerp(&Transform::IDENTITY, progress).matrix(), &around.model.avatar);
        // A collider or a centre that lies later in the skeleton than a bone has the last step's swings above it.
        let mut frames = self.local_to_model(root, &locals, tails);
        for (index, (node, local)) in self.nodes.iter().zip(&locals).enumerate() {
            let parent = node.parent.map_or(root, |parent| frames[parent]);
            frames[index] = parent * local.matrix();
            let Some(at) = node.bone else { continue };
            let (Bone { settings, tail: rest_tail, chain }, tail) = (&self.bones[at], &mut tails[at]);
            let center = self.chains[*chain].center.map_or(Affine3A::IDENTITY, |center| frames[center]);
            let (head, bone) = (frames[index].translation, frames[index].transform_vector3a(*rest_tail));
            let (direction, length) = (bone.normalize_or_zero(), bone.length());
            let held = |point: Vec3A| head + (point - head).normalize_or(direction) * length;

            let coasted = tail.now + (tail.now - tail.before) * (1.0 - settings.drag.max(least_drag));
            let force = direction * settings.stiffness + Vec3A::from(around.gravity_turn * settings.gravity);
            let mut next = held(center.transform_point3a(coasted) + force * STEP as f32);
            for &collider in &avatar.springs[*chain].colliders {
                let (node, shape) = self.colliders[collider];
                if let Some(push) = push_out(placed(shape, &frames[node], 1.0), next, settings.radius) {
                    next = held(next + push);
                }
            }
            if let Some(Some(floor)) = around.floors.get(*chain) {
                let toward = (next - head).normalize_or(direction).into();
                next = head + Vec3A::from(contact::clear_of(floor, head.into(), toward, length, 0.0)) * length;
            }

            let axis = (Vec3A::from(local.scale) * *rest_tail).normalize_or(Vec3A::Y);
            let toward = local.rotation.inverse() * parent.matrix3.inverse().mul_vec3a(next - head);
            let swing = shortest_turn(axis, toward.normalize_or(axis));
            *tail = Tail { now: center.inverse().transform_point3a(next), before: tail.now, swing };
            frames[index] = parent * swung(local, swing);
        }
    }

    /// Takes the steps that fall within a tick of `dt` seconds.
    fn advance(&self, state: &mut VrmSpringState, around: &Surroundings, dt: f64) {
        let carried =
            self.bones.iter().zip(&mut state.tails).filter(|(bone, _)| self.chains[bone.chain].center.is_none());
        let travel = around.travel.matrix();
        for (_, tail) in carried {
            (tail.now, tail.before) = (travel.transform_point3a(tail.now), travel.transform_point3a(tail.before));
        }
        state.since_step += dt;
        while state.since_step > (1.0 - SLACK) * STEP {
            state.since_step -= STEP;
            self.step(&mut state.tails, around, (1.0 - state.since_step / dt) as f32, 0.0);
        }
    }

    /// The swings at the end of the tick. Between two steps, the later is foreseen from how the pose is moving.
    fn swings(&self, state: &VrmSpringState, around: &Surroundings, dt: f64) -> Vec<Quat> {
        let share = state.since_step / STEP;
        if share < SLACK {
            return state.tails.iter().map(|tail| tail.swing).collect();
        }
        let mut ahead = state.tails.clone();
        self.step(&mut ahead, around, (1.0 + (STEP - state.since_step) / dt) as f32, 0.0);
        state.tails.iter().zip(ahead).map(|(tail, ahead)| tail.swing.lerp(ahead.swing, share as f32)).collect()
    }

    fn floors(&self, locals: &[Transform], cx: &Context) -> Vec<Option<ColliderShape>> {
        if !self.meets_ground {
            return Vec::new();
        }
        let frames = self.local_to_model(Affine3A::IDENTITY, locals, &[]);
        self.chains.iter().map(|chain| floor_under(frames[chain.first].translation.into(), chain.length, cx)).collect()
    }
}

impl Modifier for VrmSprings {
    type State = VrmSpringState;

    fn apply(&self, state: &mut VrmSpringState, pose: &mut Pose, cx: &mut Context) {
        let locals: Vec<Transform> = self.nodes.iter().map(|node| pose.joint(node.joint)).collect();
        let before = std::mem::take(&mut state.locals);
        let is_running = !state.tails.is_empty() && cx.dt > 0.0 && cx.dt <= LONGEST_TICK;
        let around = Surroundings {
            model: cx.model,
            locals: [if is_running { &before } else { &locals }, &locals],
            travel: state.passage.advance(cx),
            gravity_turn: cx.root.rotation.inverse() * cx.model.humanoid.facing().inverse(),
            floors: self.floors(&locals, cx),
        };
        if is_running {
            self.advance(state, &around, cx.dt);
        } else {
            (state.tails, state.since_step) = (self.settled(&around), 0.0);
        }
        for (bone, swing) in self.bones.iter().zip(self.swings(state, &around, cx.dt)) {
            let joint = bone.settings.joint;
            pose.set_rotation(joint, (pose.rotation(joint) * Quat::IDENTITY.lerp(swing, cx.weight)).normalize());
        }
        // A pose past all sense must not poison the ticks after it.
        if !state.tails.iter().all(|tail| tail.now.is_finite()) {
            state.tails.clear();
        }
        state.locals = locals;
    }

    fn migrate(&self, old: &Self, state: &VrmSpringState) -> VrmSpringState {
        let layout = |springs: &Self| -> Vec<_> {
            let center = |bone: usize| springs.chains[springs.bones[bone].chain].center;
            springs.nodes.iter().map(|node| (node.joint, node.bone.map(center))).collect()
        };
        if layout(self) == layout(old) { state.clone() } else { VrmSpringState::default() }
    }

    fn draw(&self, state: &VrmSpringState, lines: &mut Vec<[Vec3; 2]>) {
        let Some(root) = state.passage.root() else { return };
        let frames = self.local_to_model(root.matrix(), &state.locals, &state.tails);
        for (node, frame) in self.nodes.iter().zip(&frames) {
            if let Some(bone) = node.bone {
                let end = frame.transform_point3(self.bones[bone].tail.into());
                lines.extend([[frame.translation.into(), end], [end, end]]);
            }
        }
        for &(node, shape) in &self.colliders {
            contact::draw(placed(shape, &frames[node], root.scale.x), lines);
        }
    }

    fn bytes(&self, state: &VrmSpringState) -> usize {
        size_of_val(&state.tails[..]) + size_of_val(&state.locals[..])
    }
}

fn swung(local: &Transform, swing: Quat) -> Affine3A {
    Transform { rotation: local.rotation * swing, ..*local }.matrix()
}

/// How far a ball must move to be clear of `shape`, if it is not.
fn push_out(shape: ColliderShape, point: Vec3A, ball: f32) -> Option<Vec3A> {
    let point = Vec3::from(point);
    let (direction, depth) = match shape {
        ColliderShape::Plane { point: origin, normal } => (normal, ball - (point - origin).dot(normal)),
        ColliderShape::Capsule { ends: [from, to], radius, inside } => {
            let away = point - from.lerp(to, share_along(to - from, point - from));
            let (outward, distance) = away.normalize_and_length();
            if inside { (-outward, distance + ball - radius) } else { (outward, radius + ball - distance) }
        }
    };
    (depth > 0.0).then(|| (direction * depth).into())
}
