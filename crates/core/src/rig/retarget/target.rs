//! Plays a capture on a body, and writes down the tracks.

use super::body::Body;
use super::source::{Capture, Frame};
use super::tpose::aim;
use crate::math::{rotation_in, share_along, twist_about};
use crate::rig::{BodyPart, Channel, Interpolation, Model, Role, Track};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec4};
use indexmap::IndexMap;
use std::sync::Arc;

const SPINE: [Role; 3] = [Role::SPINE, Role::CHEST, Role::UPPER_CHEST];

/// Between two bones of the capture: the first, the second and the share of the second.
type Lead = (usize, usize, f32);

/// What one joint is asked to be, in model space.
#[derive(Clone, Copy, Default)]
struct Goal {
    /// From its rest.
    turn: Option<Quat>,
    place: Option<Vec3>,
}

struct Performer<'a> {
    model: &'a Model,
    body: &'a Body,
    /// By bone. One with none stays as it rests on its parent.
    leads: Vec<Option<Lead>>,
    /// By bone: the bone that carries it, and whether the hierarchy does that by itself.
    carriers: Vec<(usize, bool)>,
    thighs: Vec<usize>,
    twists: Vec<Twist>,
}

pub(super) fn tracks(capture: &Capture, model: &Model, body: &Body) -> Vec<Track> {
    let performer = Performer {
        model,
        body,
        leads: body.bones.iter().map(|bone| lead(bone.role, capture.body, body)).collect(),
        carriers: (0..body.bones.len()).map(|bone| carrier(body, model, bone)).collect(),
        thighs: body.sides(BodyPart::UpperLeg).into_iter().flatten().collect(),
        twists: Twist::find_all(body, model),
    };
    let mut keys: IndexMap<Channel, Vec<Vec4>> = IndexMap::new();
    for frame in &capture.frames {
        performer.solve(&performer.goals(frame), |channel, value| keys.entry(channel).or_default().push(value));
    }
    let times: Arc<[f32]> = capture.times.as_slice().into();
    let track =
        |(channel, values)| Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values };
    keys.into_iter().map(track).collect()
}

fn lead(role: Role, from: &Body, to: &Body) -> Option<Lead> {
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

fn carrier(body: &Body, model: &Model, bone: usize) -> (usize, bool) {
    let Some(parent) = body.bones[bone].parent else { return (bone, false) };
    let above = || model.skeleton.ancestry(body.bones[bone].joint).skip(1);
    let nearest = above().find_map(|joint| body.bones[..bone].iter().position(|other| other.joint == joint));
    let is_attached = above().any(|joint| joint == body.bones[parent].joint);
    match nearest {
        Some(nearest) if is_attached => (nearest, true),
        _ => (parent, false),
    }
}

impl Performer<'_> {
    /// By joint.
    fn goals(&self, frame: &Frame) -> Vec<Goal> {
        let Self { body, model, .. } = *self;
        let (mut turns, mut places) = self.stand(frame);
        self.settle(frame, &mut turns, &mut places);
        let mut goals = vec![Goal::default(); model.skeleton.joints().len()];
        for twist in &self.twists {
            goals[twist.joint].turn = Some(body.facing * twist.turn(&turns) * body.bones[twist.bone].to_tpose);
        }
        for (index, bone) in body.bones.iter().enumerate() {
            let is_loose = !self.carriers[index].1;
            goals[bone.joint] = Goal {
                turn: (is_loose || self.leads[index].is_some()).then(|| body.facing * turns[index] * bone.to_tpose),
                place: is_loose.then(|| body.facing * places[index]),
            };
        }
        if let Some(((moved, turn), root)) = frame.root.zip(model.skeleton.joints()[body.bones[0].joint].parent) {
            let rest = model.skeleton.rest_position(root);
            goals[root] = Goal { turn: Some(turn), place: Some(rest + body.facing * moved * body.leg) };
        }
        goals
    }

    /// Each bone's turn from the T-pose and its place, in character space.
    fn stand(&self, frame: &Frame) -> (Vec<Quat>, Vec<Vec3>) {
        let body = self.body;
        let (mut turns, mut places) = (Vec::<Quat>::new(), Vec::<Vec3>::new());
        for (index, bone) in body.bones.iter().enumerate() {
            let (carrier, above) = (self.carriers[index].0, &body.bones[self.carriers[index].0]);
            let carried = turns.get(carrier).map_or(Quat::IDENTITY, |turn| *turn * above.to_tpose);
            let led = |(first, second, share): Lead| frame.turns[first].slerp(frame.turns[second], share);
            places.push(places.get(carrier).map_or(Vec3::ZERO, |place| *place + carried * (bone.place - above.place)));
            turns.push(self.leads[index].map_or(carried * bone.to_tpose.inverse(), led));
        }
        let middle = |of: &dyn Fn(usize) -> Vec3| self.thighs.iter().map(|&bone| of(bone)).sum::<Vec3>() / 2.0;
        let rest = body.facing.inverse() * middle(&|bone| body.bones[bone].place);
        let origin = rest.with_y(body.soles.ground);
        let rise =
            frame.clearance * body.leg - body.soles.lowest(&places, &turns).min(body.bulk.lowest(&places, &turns));
        let shift = origin + (frame.travel * body.leg - middle(&|bone| places[bone])).with_y(rise);
        for place in &mut places {
            *place += shift;
        }
        (turns, places)
    }

    /// A stout source can sit or lie with its legs sloping down, and longer legs would then prop the body up. So the
    /// body comes down to the floor as the source's does, and each leg swings up from the hip to stay out of it.
    fn settle(&self, frame: &Frame, turns: &mut [Quat], places: &mut [Vec3]) {
        let (body, ground) = (self.body, self.body.soles.ground);
        let drop = frame.seated * (body.bulk.seat(places, turns) - ground - frame.seat * body.leg);
        if drop.is_nan() || drop <= 0.0 {
            return;
        }
        for place in places.iter_mut() {
            place.y -= drop;
        }
        for &thigh in &self.thighs {
            let leg: Vec<usize> = std::iter::successors(Some(thigh), |&bone| body.next(bone)).collect();
            let sunk = (ground - body.soles.lowest_on(|bone| leg.contains(&bone), places, turns)).clamp(0.0, drop);
            let (hip, reach) = (places[thigh], places[leg[leg.len().min(3) - 1]] - places[thigh]);
            let Some(level) = reach.with_y(0.0).try_normalize() else { continue };
            let rise = ((reach.y + sunk) / reach.length()).min(1.0);
            let swing = Quat::from_rotation_arc(reach.normalize(), level * (1.0 - rise * rise).sqrt() + Vec3::Y * rise);
            for bone in leg {
                (turns[bone], places[bone]) = (swing * turns[bone], hip + swing * (places[bone] - hip));
            }
        }
    }

    /// Hands `key` the local values that meet the goals.
    fn solve(&self, goals: &[Goal], mut key: impl FnMut(Channel, Vec4)) {
        let skeleton = &self.model.skeleton;
        let mut matrices: Vec<Affine3A> = Vec::with_capacity(goals.len());
        for (index, (joint, goal)) in skeleton.joints().iter().zip(goals).enumerate() {
            let (parent, mut local) = (joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]), joint.rest);
            if let Some(turn) = goal.turn {
                let wanted = Mat3A::from_quat(turn) * skeleton.rest_matrices()[index].matrix3;
                let unscaled = wanted * Mat3A::from_diagonal(local.scale.recip());
                local.rotation = rotation_in(parent.matrix3.inverse() * unscaled);
                key(Channel::Rotation(index), local.rotation.into());
            }
            if let Some(place) = goal.place {
                let translation = parent.inverse().transform_point3(place);
                local.translation = if translation.is_finite() { translation } else { local.translation };
                key(Channel::Translation(index), local.translation.extend(0.0));
            }
            matrices.push(parent * local.matrix());
        }
    }
}

struct Twist {
    joint: usize,
    /// The bone that it lies along.
    bone: usize,
    /// The two bones between which the roll is measured, nearer the hips first.
    between: [usize; 2],
    /// Along the bone, in the T-pose.
    axis: Vec3,
    /// How much of that roll it adds to its bone's turn.
    share: f32,
}

impl Twist {
    fn find_all(body: &Body, model: &Model) -> Vec<Self> {
        body.limb_bones().flat_map(|bone| Self::along(body, model, bone)).flatten().collect()
    }

    fn along(body: &Body, model: &Model, bone: usize) -> Option<Vec<Self>> {
        let (skeleton, next) = (&model.skeleton, body.next(bone)?);
        let (own, end, axis) = (&body.bones[bone], &body.bones[next], aim(body.bones[bone].role)?);
        let span = end.place - own.place;
        let is_upper = matches!(own.role.part(), BodyPart::UpperArm | BodyPart::UpperLeg);
        let parent = own.parent?;
        let twist = |(joint, _): (usize, usize)| {
            let name = skeleton.joints()[joint].name.to_lowercase();
            let in_chain = skeleton.ancestry(end.joint).any(|above| above == joint);
            let is_beyond = skeleton.ancestry(joint).any(|above| above == end.joint);
            let offset = model.skeleton.rest_position(joint) - own.place;
            let along = share_along(span, offset);
            let is_on_axis = offset.distance(span * along) < 0.03 * span.length();
            let twists =
                if in_chain { is_on_axis && !is_upper } else { name.contains("twist") || name.contains("roll") };
            // Near the shoulder or hip it takes back the limb's own roll; near the hand or foot it follows that.
            let (between, share) = if is_upper { ([parent, bone], 0.7 * (along - 1.0)) } else { ([bone, next], along) };
            (twists && !is_beyond).then_some(Self { joint, bone, between, axis, share })
        };
        Some(skeleton.subtree(own.joint).into_iter().skip(1).filter_map(twist).collect())
    }

    /// From the T-pose, given each bone's.
    fn turn(&self, turns: &[Quat]) -> Quat {
        let relative = turns[self.between[0]].inverse() * turns[self.between[1]];
        let roll = twist_about(relative, self.axis);
        turns[self.bone] * Quat::from_axis_angle(self.axis, roll * self.share)
    }
}
