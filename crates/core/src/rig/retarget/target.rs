//! Applies a source motion to the target's body, and writes down the tracks.

use super::body::Body;
use super::flight;
use super::long_feet::LongFeet;
use super::source::{Frame, SourceMotion};
use super::supports::PosedBody;
use super::tpose::aim;
use crate::math::{fraction_along, rotation_from_matrix, twist_about};
use crate::rig::root_motion::is_hips;
use crate::rig::{BodyPart, Channel, Interpolation, Model, Role, Track};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec4};
use indexmap::IndexMap;
use std::sync::Arc;

const SPINE: [Role; 3] = [Role::SPINE, Role::CHEST, Role::UPPER_CHEST];

/// Where a bone gets its rotation: two bones of the source, and the weight of the second.
type BoneSource = (usize, usize, f32);

/// What one joint is asked to be, in model space.
#[derive(Clone, Copy, Default)]
struct Goal {
    /// The rotation from its rest.
    rotation: Option<Quat>,
    position: Option<Vec3>,
}

/// The target model, with how its bones map to the source's.
struct TargetRig<'a> {
    model: &'a Model,
    body: &'a Body,
    /// Each bone's source. A bone with none stays as it rests on its parent.
    sources: Vec<Option<BoneSource>>,
    /// Each bone's parent bone, and whether the skeleton's hierarchy already attaches it there.
    parents: Vec<(usize, bool)>,
    thighs: Vec<usize>,
    twists: Vec<TwistJoint>,
    long_feet: LongFeet<'a>,
}

/// Returns the target's tracks, with a key for each frame of the source.
pub(super) fn tracks(source: &SourceMotion, model: &Model, body: &Body) -> Vec<Track> {
    let target = TargetRig {
        model,
        body,
        sources: body.bones.iter().map(|bone| bone_source(bone.role, source.body, body)).collect(),
        parents: (0..body.bones.len()).map(|bone| parent_bone(body, model, bone)).collect(),
        thighs: body.sides(BodyPart::UpperLeg).into_iter().flatten().collect(),
        twists: TwistJoint::find_all(body, model),
        long_feet: LongFeet::of(body, source.body),
    };
    let mut keys: IndexMap<Channel, Vec<Vec4>> = IndexMap::new();
    let stood: Vec<_> = source.frames.iter().map(|frame| target.stand(frame)).collect();
    let hips = |positions: &[Vec3]| target.thighs.iter().map(|&bone| positions[bone].y).sum::<f32>() / (2.0 * body.leg);
    let heights: Vec<f32> = stood.iter().map(|(_, positions)| hips(positions)).collect();
    for ((frame, (rotations, mut positions)), rise) in
        source.frames.iter().zip(stood).zip(flight::corrections(source, &heights))
    {
        for position in &mut positions {
            position.y += rise * body.leg;
        }
        target.solve(&target.goals(frame, rotations, positions), |channel, value| {
            keys.entry(channel).or_default().push(value)
        });
    }
    let times: Arc<[f32]> = source.times.as_slice().into();
    let track =
        |(channel, values)| Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values };
    keys.into_iter().map(track).collect()
}

/// Returns the moves of the source's root, where the target has no joint above its hips to take them.
pub(super) fn lost_root(source: &SourceMotion, model: &Model, body: &Body) -> Option<Track> {
    let hips = body.bones[0].joint;
    if model.skeleton.joints()[hips].parent.is_some_and(|parent| !is_hips(model, parent)) {
        return None;
    }
    let moved = |frame: &Frame| Some((body.facing * frame.root?.0 * body.leg).extend(0.0));
    let (times, values) = (source.times.as_slice().into(), source.frames.iter().map(moved).collect::<Option<_>>()?);
    Some(Track { channel: Channel::Translation(hips), interpolation: Interpolation::Linear, times, values })
}

/// Finds the source bones that drive one role of the target.
fn bone_source(role: Role, from: &Body, to: &Body) -> Option<BoneSource> {
    let spine = |body: &Body| SPINE.into_iter().filter_map(|role| body.find(role)).collect::<Vec<_>>();
    // Spines of different lengths are laid end to end, so that the shoulders always turn alike.
    if let Some(index) = spine(to).iter().position(|&bone| to.bones[bone].role == role) {
        let line = [vec![0], spine(from)].concat();
        let along = (index + 1) as f32 / spine(to).len() as f32 * (line.len() - 1) as f32;
        return Some((line[along as usize], line[along.ceil() as usize], along.fract()));
    }
    // One finger of a capture rig stands for the whole hand, and would point if it moved alone.

    let has_fingers = |body: &Body| body.sides(BodyPart::MiddleProximal) != [None; 2];
    if role.part().is_finger() && has_fingers(to) && !has_fingers(from) {
        return None;
    }
    from.find(role).map(|bone| (bone, bone, 0.0))
}

/// Returns the bone that a bone follows, and whether the hierarchy attaches it there.
fn parent_bone(body: &Body, model: &Model, bone: usize) -> (usize, bool) {
    let Some(parent) = body.bones[bone].parent else { return (bone, false) };
    let above = || model.skeleton.ancestry(body.bones[bone].joint).skip(1);
    let nearest = above().find_map(|joint| body.bones[..bone].iter().position(|other| other.joint == joint));
    let is_attached = above().any(|joint| joint == body.bones[parent].joint);
    match nearest {
        Some(nearest) if is_attached => (nearest, true),
        _ => (parent, false),
    }
}

impl TargetRig<'_> {
    /// Returns each joint's goal for one frame, given what [`Self::stand`] made of it.
    fn goals(&self, frame: &Frame, mut rotations: Vec<Quat>, mut positions: Vec<Vec3>) -> Vec<Goal> {
        let Self { body, model, .. } = *self;
        self.settle(frame, &mut rotations, &mut positions);
        frame.supports.apply(&mut PosedBody { body, rotations: &mut rotations, positions: &mut positions });
        let mut goals = vec![Goal::default(); model.skeleton.joints().len()];
        for twist in &self.twists {
            goals[twist.joint].rotation =
                Some(body.facing * twist.rotation(&rotations) * body.bones[twist.bone].to_tpose);
        }
        for (index, bone) in body.bones.iter().enumerate() {
            let is_loose = !self.parents[index].1;
            goals[bone.joint] = Goal {
                rotation: (is_loose || self.sources[index].is_some())
                    .then(|| body.facing * rotations[index] * bone.to_tpose),
                position: is_loose.then(|| body.facing * positions[index]),
            };
        }
        if let Some(((moved, rotation), root)) = frame.root.zip(model.skeleton.joints()[body.bones[0].joint].parent) {
            let rest = model.skeleton.rest_position(root);
            goals[root] = Goal { rotation: Some(rotation), position: Some(rest + body.facing * moved * body.leg) };
        }
        goals
    }

    /// Each bone's rotation from the T-pose and its position, in character space.
    fn stand(&self, frame: &Frame) -> (Vec<Quat>, Vec<Vec3>) {
        let body = self.body;
        let (mut rotations, mut positions) = (Vec::<Quat>::new(), Vec::<Vec3>::new());
        for (index, bone) in body.bones.iter().enumerate() {
            let parent_bone = self.parents[index].0;
            let above = &body.bones[self.parents[index].0];
            let inherited = rotations.get(parent_bone).map_or(Quat::IDENTITY, |rotation| *rotation * above.to_tpose);
            let from_source =
                |(first, second, weight): BoneSource| frame.rotations[first].slerp(frame.rotations[second], weight);
            positions.push(
                positions
                    .get(parent_bone)
                    .map_or(Vec3::ZERO, |position| *position + inherited * (bone.position - above.position)),
            );
            rotations.push(self.sources[index].map_or(inherited * bone.to_tpose.inverse(), from_source));
        }
        self.long_feet.level(frame, &mut rotations, &mut positions);
        let middle = |of: &dyn Fn(usize) -> Vec3| self.thighs.iter().map(|&bone| of(bone)).sum::<Vec3>() / 2.0;
        let rest = body.facing.inverse() * middle(&|bone| body.bones[bone].position);
        let origin = rest.with_y(body.soles.ground);
        let rise = frame.clearance * body.leg
            - body.soles.lowest(&positions, &rotations).min(body.hull.lowest(&positions, &rotations));
        let shift = origin + (frame.travel * body.leg - middle(&|bone| positions[bone])).with_y(rise);
        for position in &mut positions {
            *position += shift;
        }
        (rotations, positions)
    }

    /// A stout source can sit or lie with its legs sloping down, and longer legs would then prop the body up. So the
    /// body comes down to the floor as the source's does, and each leg swings up from the hip to stay out of it.
    fn settle(&self, frame: &Frame, rotations: &mut [Quat], positions: &mut [Vec3]) {
        let body = self.body;
        let ground = self.body.soles.ground;
        let drop = frame.seated * (body.hull.seat(positions, rotations) - ground - frame.seat * body.leg);
        if drop.is_nan() || drop <= 0.0 {
            return;
        }
        for position in positions.iter_mut() {
            position.y -= drop;
        }
        for &thigh in &self.thighs {
            let leg: Vec<usize> = std::iter::successors(Some(thigh), |&bone| body.next(bone)).collect();
            let sunk =
                (ground - body.soles.lowest_on(|bone| leg.contains(&bone), positions, rotations)).clamp(0.0, drop);
            let (hip, reach) = (positions[thigh], positions[leg[leg.len().min(3) - 1]] - positions[thigh]);
            let Some(level) = reach.with_y(0.0).try_normalize() else { continue };
            let rise = ((reach.y + sunk) / reach.length()).min(1.0);
            let swing = Quat::from_rotation_arc(reach.normalize(), level * (1.0 - rise * rise).sqrt() + Vec3::Y * rise);
            for bone in leg {
                (rotations[bone], positions[bone]) = (swing * rotations[bone], hip + swing * (positions[bone] - hip));
            }
        }
    }

    /// Hands `key` the local values that meet the goals.
    fn solve(&self, goals: &[Goal], mut key: impl FnMut(Channel, Vec4)) {
        let skeleton = &self.model.skeleton;
        let mut matrices: Vec<Affine3A> = Vec::with_capacity(goals.len());
        for (index, (joint, goal)) in skeleton.joints().iter().zip(goals).enumerate() {
            let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            let mut local = joint.rest;
            if let Some(rotation) = goal.rotation {
                let wanted = Mat3A::from_quat(rotation) * skeleton.rest_matrices()[index].matrix3;
                let unscaled = wanted * Mat3A::from_diagonal(local.scale.recip());
                local.rotation = rotation_from_matrix(parent.matrix3.inverse() * unscaled);
                key(Channel::Rotation(index), local.rotation.into());
            }
            if let Some(position) = goal.position {
                let translation = parent.inverse().transform_point3(position);
                local.translation = if translation.is_finite() { translation } else { local.translation };
                key(Channel::Translation(index), local.translation.extend(0.0));
            }
            matrices.push(parent * local.matrix());
        }
    }
}

/// A twist joint, which spreads a limb's roll along it so that the skin does not wring at one point.
struct TwistJoint {
    joint: usize,
    /// The bone that it lies along.
    bone: usize,
    /// The two bones between which the roll is measured, nearer the hips first.
    between: [usize; 2],
    /// The direction along the bone, in the T-pose.
    axis: Vec3,
    /// How much of that roll it adds to its bone's rotation.
    weight: f32,
}

impl TwistJoint {
    fn find_all(body: &Body, model: &Model) -> Vec<Self> {
        body.limb_bones().flat_map(|bone| Self::along(body, model, bone)).flatten().collect()
    }

    fn along(body: &Body, model: &Model, bone: usize) -> Option<Vec<Self>> {
        let skeleton = &model.skeleton;
        let next = body.next(bone)?;
        let start = &body.bones[bone];
        let end = &body.bones[next];
        let axis = aim(body.bones[bone].role)?;
        let span = end.position - start.position;
        let is_upper = matches!(start.role.part(), BodyPart::UpperArm | BodyPart::UpperLeg);
        let parent = start.parent?;
        let twist = |(joint, _): (usize, usize)| {
            let name = skeleton.joints()[joint].name.to_lowercase();
            let in_chain = skeleton.ancestry(end.joint).any(|above| above == joint);
            let is_beyond = skeleton.ancestry(joint).any(|above| above == end.joint);
            let offset = model.skeleton.rest_position(joint) - start.position;
            let along = fraction_along(span, offset);
            let is_on_axis = offset.distance(span * along) < 0.03 * span.length();
            let twists =
                if in_chain { is_on_axis && !is_upper } else { name.contains("twist") || name.contains("roll") };
            // Near the shoulder or hip it takes back the limb's own roll; near the hand or foot it follows that.
            let (between, weight) =
                if is_upper { ([parent, bone], 0.7 * (along - 1.0)) } else { ([bone, next], along) };
            (twists && !is_beyond).then_some(Self { joint, bone, between, axis, weight })
        };
        Some(skeleton.subtree(start.joint).into_iter().skip(1).filter_map(twist).collect())
    }

    /// Returns its rotation from the T-pose, given each bone's.
    fn rotation(&self, rotations: &[Quat]) -> Quat {
        let relative = rotations[self.between[0]].inverse() * rotations[self.between[1]];
        let roll = twist_about(relative, self.axis);
        rotations[self.bone] * Quat::from_axis_angle(self.axis, roll * self.weight)
    }
}
