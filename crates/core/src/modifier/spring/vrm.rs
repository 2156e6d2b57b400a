//! A VRM's own spring bones, by the reference algorithm of `VRMC_springBone`: Verlet integration of each bone's tail.
//!
//! The format's drag is a fraction lost in each frame, so its result depends on the frame rate. Steps here are always a
//! sixtieth of a second, whatever the tick rate, and interpolate their poses between two ticks.

use super::collision::{self, GroundTracker, transformed};
use super::{RootTracker, SpringBones, substeps};
use crate::math::{Transform, fraction_along, shortest_arc};
use crate::modifier::{Context, Modifier};
use crate::rig::{ColliderShape, Model, Pose, SpringJoint};
use glam::{Affine3A, Quat, Vec3, Vec3A};
use std::collections::BTreeMap;

/// The fixed time step, in seconds.
const STEP: f64 = 1.0 / 60.0;
/// A tick that ends within this fraction of a step from a step's end is taken to end on it.
const STEP_TOLERANCE: f64 = 1e-3;
/// The most steps in which new springs find where they hang.
const SETTLING_STEPS: usize = 120;
/// The least drag that springs have while they settle.
const SETTLING_DRAG: f32 = 0.4;

/// A modifier that simulates all the spring bones that a VRM file declares.
#[derive(Debug)]
pub struct VrmSprings {
    /// Every joint that swings, holds a collider or is a chain's centre, and all their ancestors. Parents come first.
    nodes: Vec<Node>,
    bones: Vec<Bone>,
    /// The avatar's colliders, each with the index of its node.
    colliders: Vec<(usize, ColliderShape)>,
    chains: Vec<ChainDef>,
    collides_with_ground: bool,
}

#[derive(Debug)]
struct Node {
    joint: usize,
    /// The index of its parent among the nodes.
    parent: Option<usize>,
    /// Its index among the bones, if it swings.
    bone: Option<usize>,
}

#[derive(Debug)]
struct Bone {
    settings: SpringJoint,
    /// Where it ends at rest, in its joint's space.
    tail: Vec3A,
    /// Its chain's index, which is also that of the avatar's spring.
    chain: usize,
}

#[derive(Debug)]
struct ChainDef {
    /// The index of the node that it starts at.
    first: usize,
    /// The index of the node in whose space it is simulated, so that this node's motion does not swing it.
    center: Option<usize>,
    /// Its length at rest, in model units.
    length: f32,
}

/// The playback state of [`VrmSprings`].
#[derive(Clone, Debug, Default)]
pub struct VrmSpringState {
    root: RootTracker,
    /// There is one for each bone, once the springs have settled.
    tails: Vec<Tail>,
    /// Each node's animated transform in the last tick, relative to its parent.
    locals: Vec<Transform>,
    /// Seconds from the last step to the end of the last tick.
    since_step: f64,
    /// There is one for each chain.
    grounds: Vec<GroundTracker>,
}

/// The Verlet state of a bone's end. Points are in the space of the chain's centre, or with none in the last tick's
/// model space.
#[derive(Clone, Copy, Debug, Default)]
struct Tail {
    now: Vec3A,
    before: Vec3A,
    /// The rotation that is added to the joint's animated one.
    swing: Quat,
}

/// What a step reads, in this tick's model space.
struct StepInputs<'a> {
    model: &'a Model,
    /// Each node's animated transform in the last tick and in this one.
    locals: [&'a [Transform]; 2],
    /// The transform from the last tick's model space to this one's.
    motion: Transform,
    /// Takes the file's directions of gravity to model space.
    gravity_rotation: Quat,
    /// The ground plane under each chain. It is empty if the springs ignore the ground.
    floors: Vec<Option<ColliderShape>>,
}

impl VrmSprings {
    /// Gathers the joints that a model's springs need. Returns None if nothing in the model swings.
    pub fn of_model(model: &Model) -> Option<Self> {
        let Model { skeleton, avatar, .. } = model;
        let rest = skeleton.rest_matrices();
        let mut by_joint = BTreeMap::new();
        let mut lengths = vec![0.0; avatar.springs.len()];
        for (chain, spring) in avatar.springs.iter().enumerate() {
            for (index, &settings) in spring.joints.iter().enumerate() {
                let frame = rest[settings.joint];
                let next = spring.joints.get(index + 1).map(|next| rest[next.joint].translation);
                let tail = next.map(|next| frame.inverse().transform_point3a(next)).or(spring.tail.map(Vec3A::from));
                // A bone of no length has no direction, and just follows its parent.
                if let Some(tail) = tail.filter(|tail| frame.transform_vector3a(*tail).length() > 1e-6) {
                    lengths[chain] += frame.transform_vector3a(tail).length();
                    by_joint.entry(settings.joint).or_insert(Bone { settings, tail, chain });
                }
            }
        }
        let bones: Vec<Bone> = by_joint.into_values().collect();
        if bones.is_empty() {
            return None;
        }
        let mut is_needed = vec![false; rest.len()];
        let of_springs =
            avatar.springs.iter().flat_map(|spring| spring.joints.iter().map(|other| other.joint).chain(spring.center));
        for joint in of_springs.chain(avatar.colliders.iter().map(|collider| collider.joint)) {
            for joint in skeleton.ancestry(joint) {
                if std::mem::replace(&mut is_needed[joint], true) {
                    break;
                }
            }
        }
        let joints: Vec<usize> = (0..rest.len()).filter(|&joint| is_needed[joint]).collect();
        let node_of = |joint: usize| joints.partition_point(|other| *other < joint);
        let node = |&joint: &usize| Node {
            joint,
            parent: skeleton.joints()[joint].parent.map(node_of),
            bone: bones.binary_search_by_key(&joint, |bone| bone.settings.joint).ok(),
        };
        let chains = avatar.springs.iter().zip(lengths).map(|(spring, length)| ChainDef {
            first: node_of(spring.joints[0].joint),
            center: spring.center.map(node_of),
            length,
        });
        Some(Self {
            nodes: joints.iter().map(node).collect(),
            colliders: avatar.colliders.iter().map(|collider| (node_of(collider.joint), collider.shape)).collect(),
            chains: chains.collect(),
            collides_with_ground: SpringBones::stands_on_ground(model),
            bones,
        })
    }

    /// Returns every node in the space that `root` maps to, with the swings that `tails` holds, if any.
    fn local_to_model(&self, root: Affine3A, locals: &[Transform], tails: &[Tail]) -> Vec<Affine3A> {
        let mut frames: Vec<Affine3A> = Vec::with_capacity(self.nodes.len());
        for (node, local) in self.nodes.iter().zip(locals) {
            let swing = node.bone.and_then(|bone| tails.get(bone)).map_or(Quat::IDENTITY, |tail| tail.swing);
            frames.push(node.parent.map_or(root, |parent| frames[parent]) * swung(local, swing));
        }
        frames
    }

    /// Returns the tails at rest where they hang, so that they do not start with a fall.
    fn settled(&self, inputs: &StepInputs) -> Vec<Tail> {
        let frames = self.local_to_model(Affine3A::IDENTITY, inputs.locals[1], &[]);
        let unswung = |(node, frame): (&Node, &Affine3A)| {
            let bone = &self.bones[node.bone?];
            let center = self.chains[bone.chain].center.map_or(Affine3A::IDENTITY, |center| frames[center]);
            let now = center.inverse().transform_point3a(frame.transform_point3a(bone.tail));
            Some(Tail { now, before: now, swing: Quat::IDENTITY })
        };
        let mut tails: Vec<Tail> = self.nodes.iter().zip(&frames).filter_map(unswung).collect();
        for _ in 0..SETTLING_STEPS {
            self.step(&mut tails, inputs, 1.0, SETTLING_DRAG);
            if tails.iter().all(|tail| tail.now.abs_diff_eq(tail.before, 1e-6)) {
                break;
            }
        }
        for tail in &mut tails {
            tail.before = tail.now;
        }
        tails
    }

    /// Takes one step, which ends `progress` of the way from the last tick to this one.
    fn step(&self, tails: &mut [Tail], inputs: &StepInputs, progress: f32, min_drag: f32) {
        let [before, now] = inputs.locals;
        let locals: Vec<Transform> = before.iter().zip(now).map(|(before, now)| before.lerp(now, progress)).collect();
        let root = inputs.motion.lerp(&Transform::IDENTITY, progress).matrix();
        let avatar = &inputs.model.avatar;
        // A collider or a centre that lies later in the skeleton than a bone has the last step's swings above it.
        let mut frames = self.local_to_model(root, &locals, tails);
        for (index, (node, local)) in self.nodes.iter().zip(&locals).enumerate() {
            let parent = node.parent.map_or(root, |parent| frames[parent]);
            frames[index] = parent * local.matrix();
            let Some(at) = node.bone else { continue };
            let Bone { settings, tail: rest_tail, chain } = &self.bones[at];
            let tail = &mut tails[at];
            let center = self.chains[*chain].center.map_or(Affine3A::IDENTITY, |center| frames[center]);
            let (head, bone) = (frames[index].translation, frames[index].transform_vector3a(*rest_tail));
            let (direction, length) = (bone.normalize_or_zero(), bone.length());
            let at_length = |point: Vec3A| head + (point - head).normalize_or(direction) * length;

            let coasted = tail.now + (tail.now - tail.before) * (1.0 - settings.drag.max(min_drag));
            let force = direction * settings.stiffness + Vec3A::from(inputs.gravity_rotation * settings.gravity);
            let mut next = at_length(center.transform_point3a(coasted) + force * STEP as f32);
            for &collider in &avatar.springs[*chain].colliders {
                let (node, shape) = self.colliders[collider];
                if let Some(push) = push_out(transformed(shape, &frames[node], 1.0), next, settings.radius) {
                    next = at_length(next + push);
                }
            }
            if let Some(Some(floor)) = inputs.floors.get(*chain) {
                let toward = (next - head).normalize_or(direction).into();
                next =
                    head + Vec3A::from(collision::resolve_collision(floor, head.into(), toward, length, 0.0)) * length;
            }

            let axis = (Vec3A::from(local.scale) * *rest_tail).normalize_or(Vec3A::Y);
            let toward = local.rotation.inverse() * parent.matrix3.inverse().mul_vec3a(next - head);
            let swing = shortest_arc(axis, toward.normalize_or(axis));
            *tail = Tail { now: center.inverse().transform_point3a(next), before: tail.now, swing };
            frames[index] = parent * swung(local, swing);
        }
    }

    /// Takes the steps that fall within a tick of `dt` seconds.
    fn advance(&self, state: &mut VrmSpringState, inputs: &StepInputs, dt: f64) {
        let uncentered =
            self.bones.iter().zip(&mut state.tails).filter(|(bone, _)| self.chains[bone.chain].center.is_none());
        let motion = inputs.motion.matrix();
        for (_, tail) in uncentered {
            (tail.now, tail.before) = (motion.transform_point3a(tail.now), motion.transform_point3a(tail.before));
        }
        state.since_step += dt;
        while state.since_step > (1.0 - STEP_TOLERANCE) * STEP {
            state.since_step -= STEP;
            self.step(&mut state.tails, inputs, (1.0 - state.since_step / dt) as f32, 0.0);
        }
    }

    /// Returns the swings at the end of the tick. Between two steps, the later one is predicted from how the pose is
    /// moving.
    fn swings(&self, state: &VrmSpringState, inputs: &StepInputs, dt: f64) -> Vec<Quat> {
        let fraction = state.since_step / STEP;
        if fraction < STEP_TOLERANCE {
            return state.tails.iter().map(|tail| tail.swing).collect();
        }
        let mut ahead = state.tails.clone();
        self.step(&mut ahead, inputs, (1.0 + (STEP - state.since_step) / dt) as f32, 0.0);
        state.tails.iter().zip(ahead).map(|(tail, ahead)| tail.swing.lerp(ahead.swing, fraction as f32)).collect()
    }

    fn floors(
        &self,
        grounds: &mut Vec<GroundTracker>,
        locals: &[Transform],
        cx: &Context,
    ) -> Vec<Option<ColliderShape>> {
        if !self.collides_with_ground {
            return Vec::new();
        }
        let frames = self.local_to_model(Affine3A::IDENTITY, locals, &[]);
        grounds.resize_with(self.chains.len(), GroundTracker::default);
        let chains = self.chains.iter().zip(grounds);
        chains.map(|(chain, ground)| ground.plane(frames[chain.first].translation.into(), chain.length, cx)).collect()
    }
}

impl Modifier for VrmSprings {
    type State = VrmSpringState;

    fn apply(&self, state: &mut VrmSpringState, pose: &mut Pose, cx: &mut Context) {
        let locals: Vec<Transform> = self.nodes.iter().map(|node| pose.joint(node.joint)).collect();
        let before = std::mem::take(&mut state.locals);
        let is_running = !state.tails.is_empty() && substeps(cx.dt).is_some();
        let inputs = StepInputs {
            model: cx.model,
            locals: [if is_running { &before } else { &locals }, &locals],
            motion: state.root.advance(cx),
            gravity_rotation: cx.root.rotation.inverse() * cx.model.humanoid.facing().inverse(),
            floors: self.floors(&mut state.grounds, &locals, cx),
        };
        if is_running {
            self.advance(state, &inputs, cx.dt);
        } else {
            state.tails = self.settled(&inputs);
            state.since_step = 0.0;
        }
        for (bone, swing) in self.bones.iter().zip(self.swings(state, &inputs, cx.dt)) {
            let joint = bone.settings.joint;
            pose.set_rotation(joint, (pose.rotation(joint) * Quat::IDENTITY.lerp(swing, cx.weight)).normalize());
        }
        // A pose that is not finite must not spoil the ticks after it.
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
        let Some(root) = state.root.transform() else { return };
        let frames = self.local_to_model(root.matrix(), &state.locals, &state.tails);
        for (node, frame) in self.nodes.iter().zip(&frames) {
            if let Some(bone) = node.bone {
                let end = frame.transform_point3(self.bones[bone].tail.into());
                lines.extend([[frame.translation.into(), end], [end, end]]);
            }
        }
        for &(node, shape) in &self.colliders {
            collision::draw(transformed(shape, &frames[node], root.scale.x), lines);
        }
    }

    fn bytes(&self, state: &VrmSpringState) -> usize {
        size_of_val(&state.tails[..]) + size_of_val(&state.locals[..]) + size_of_val(&state.grounds[..])
    }
}

fn swung(local: &Transform, swing: Quat) -> Affine3A {
    Transform { rotation: local.rotation * swing, ..*local }.matrix()
}

/// Returns how far a sphere at `point` must move to be clear of `shape`, or None if it is clear.
fn push_out(shape: ColliderShape, point: Vec3A, tip_radius: f32) -> Option<Vec3A> {
    let point = Vec3::from(point);
    let (direction, depth) = match shape {
        ColliderShape::Plane { point: origin, normal } => (normal, tip_radius - (point - origin).dot(normal)),
        ColliderShape::Capsule { ends: [from, to], radius, inside } => {
            let away = point - from.lerp(to, fraction_along(to - from, point - from));
            let (outward, distance) = away.normalize_and_length();
            if inside { (-outward, distance + tip_radius - radius) } else { (outward, radius + tip_radius - distance) }
        }
    };
    (depth > 0.0).then(|| (direction * depth).into())
}
