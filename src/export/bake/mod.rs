//! One character's baked motion, frame by frame, and what can be done to it before it is written: closing a loop,
//! removing root motion, turning it to face forward and reducing its keys.

mod events;
mod reduce;

pub use events::EventsFile;

use super::glb::{Animation, Visibility};
use super::root_bone::RootBone;
use crate::view::RenderInstance;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};
use moonrig_core::math::{Transform, rotation_vector};
use moonrig_core::rig::{BodyPart, Channel, Interpolation, Model, Pose, Role, Skeleton, SkeletonKind, Track};
use moonrig_core::scene::{Character, Viewpoint};
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

/// Seconds before a cut at which the camera's old shot has its last key.
const CUT: f32 = 1e-3;
/// How far the skin is assumed to lie from a joint when pose error is measured, in metres.
const SHELL_DISTANCE: f32 = 0.1;
/// The tolerance on headings, in radians. A body or a head that faces this near to +Z was authored to, and travel this
/// near to ahead, back or a side goes that way.
const ALIGNED: f32 = 20_f32.to_radians();
/// A distance below this fraction of the skeleton's size is sway or a stance, and not travel or a start from elsewhere.
const NEAR: f32 = 0.15;
/// A step between frames that is this many times the median is the clip wrapping round.
const WRAP: f32 = 8.0;
/// The roles, less their side, of the joints that lie across the trunk.
const ACROSS: [BodyPart; 2] = [BodyPart::UpperLeg, BodyPart::UpperArm];

/// One character's final pose and root transform in each frame of a bake.
pub struct BakedMotion {
    pub model: Arc<Model>,
    /// The root of a character that stands at the origin and faces +Z.
    pub model_to_character: Transform,
    /// The root in every frame once root motion is removed.
    origin: Transform,
    /// Each frame's time, in seconds from the start.
    pub times: Vec<f64>,
    poses: Vec<Pose>,
    roots: Vec<Transform>,
    hidden: Vec<Arc<[bool]>>,
    views: Vec<Option<Viewpoint>>,
}

impl BakedMotion {
    pub fn new(character: &Character) -> Self {
        let model_to_character = super::model_to_character(character);
        Self {
            model: character.model().clone(),
            model_to_character,
            origin: model_to_character,
            times: Vec::new(),
            poses: Vec::new(),
            roots: Vec::new(),
            hidden: Vec::new(),
            views: Vec::new(),
        }
    }

    pub fn add_frame(&mut self, time: f64, instance: RenderInstance, view: Option<Viewpoint>) {
        self.times.push(time);
        self.poses.push(instance.pose);
        self.roots.push(instance.root);
        self.hidden.push(instance.look.hidden);
        self.views.push(view);
    }

    /// Whether a channel is the face's: a morph, or a joint that the head carries. With no head, any joint may be.
    pub fn is_of_face(&self, channel: Channel) -> bool {
        let (Some(joint), Some(head)) = (channel.joint(), self.model.humanoid.joint(Role::HEAD)) else { return true };
        self.model.skeleton.ancestry(joint).skip(1).any(|above| above == head)
    }

    pub fn duration(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    /// Holds the root still. The camera is dropped too, since it would look at where the character no longer is.
    pub fn remove_root_motion(&mut self) {
        self.roots.fill(self.origin);
        self.views.fill(None);
    }

    /// Returns a frame's pose with the character's position, yaw and scale applied to its top joints.
    pub fn world_pose(&self, frame: usize) -> Pose {
        self.model.skeleton.transform_roots(self.poses[frame].clone(), self.roots[frame])
    }

    /// Converts the motion to glTF tracks. With a `tolerance` in metres, it keeps only the keys that it needs to stay
    /// within it. The travel is on `root_bone`, or else on the top joints.
    pub fn animation(
        &self,
        name: &str,
        rigging: SkeletonKind,
        root_bone: Option<RootBone>,
        tolerance: Option<f32>,
    ) -> Animation {
        let skeleton = self.model.skeleton_for(rigging);
        let times: Arc<[f32]> = self.times.iter().map(|time| *time as f32).collect();
        let to_world = |(pose, root): (&Pose, &Transform)| {
            let pose = if rigging == SkeletonKind::Authored {
                self.model.authored_pose(pose).into_owned()
            } else {
                pose.clone()
            };
            skeleton.transform_roots(pose, if root_bone.is_some() { self.origin } else { *root })
        };
        let mut poses: Vec<Pose> = self.poses.iter().zip(&self.roots).map(to_world).collect();
        let travel_tracks = root_bone.map(|bone| bone.carry(skeleton, &mut poses, &times, &self.travel_from_origin()));
        // An export rests as the played skeleton does, and a bake must play on that too.
        let leaves_rest = |channel: Channel| {
            let rests = [skeleton, &self.model.skeleton].map(|skeleton| skeleton.rest_pose().get(channel));
            poses.iter().any(|pose| rests.iter().any(|rest| !is_same(channel, pose.get(channel), *rest)))
        };
        let mut tracks = tracks(skeleton, &times, &poses, leaves_rest);
        if let Some(tolerance) = tolerance {
            tracks = reduce::reduce_keys(tolerance, skeleton, &tracks, &poses);
        }
        tracks.extend(travel_tracks.into_iter().flatten());
        Animation { name: name.into(), camera: self.camera(&times), times, tracks }
    }

    /// The move that takes a character at the origin to where it is in each frame.
    fn travel_from_origin(&self) -> Vec<Transform> {
        let moved = |root: &Transform| {
            let rotation = root.rotation * self.origin.rotation.inverse();
            Transform { translation: root.translation - rotation * self.origin.translation, rotation, scale: Vec3::ONE }
        };
        self.roots.iter().map(moved).collect()
    }

    /// Whether the hips go somewhere within the pose, apart from the character's own travel.
    pub fn has_travel_in_pose(&self) -> bool {
        let Some(hips) = self.model.humanoid.joint(Role::HIPS) else { return false };
        let at = |frame| self.position(frame, hips, Affine3A::IDENTITY).xz();
        (0..self.poses.len()).any(|frame| at(frame).distance(at(0)) > 2.0 * NEAR * self.model.bounds.size().length())
    }

    /// Makes the camera's keys. Before the script's first shot and after its last, the nearest one holds.
    fn camera(&self, times: &[f32]) -> Vec<(f32, Viewpoint)> {
        let mut keys: Vec<(f32, Viewpoint)> = Vec::new();
        for (time, view) in times.iter().zip(&self.views).filter_map(|(time, view)| Some((*time, (*view)?))) {
            let held = keys.last().filter(|(then, last)| last.cut_count != view.cut_count && *then < time - CUT);
            keys.extend(held.map(|(_, last)| (time - CUT, *last)));
            keys.push((time, view));
        }
        keys
    }

    /// Returns when each of the model's parts shows. Only a rigid one can come and go, since a skin ignores its node's
    /// scale.
    pub fn visibility(&self) -> Vec<Visibility> {
        let of_part = |part: usize| {
            let shows = self.hidden.iter().map(|hidden| hidden.get(part) != Some(&true));
            let mut changes: Vec<(f32, bool)> = self.times.iter().map(|time| *time as f32).zip(shows).collect();
            changes.dedup_by_key(|(_, shows)| *shows);
            match changes[..] {
                [(_, false)] => Visibility::Never,
                [_, _, ..] if self.model.parts[part].skin.is_none() => Visibility::From(changes),
                _ => Visibility::Always,
            }
        };
        (0..self.model.parts.len()).map(of_part).collect()
    }

    /// Closes the loop seam, by spreading the difference between the last pose and the first over all the frames.
    /// Travel is left as it is. Returns how large the seam was, in metres.
    pub fn close_loop(&mut self) -> f32 {
        let skeleton = &self.model.skeleton;
        let duration = self.duration();
        let (first, last) = (self.poses[0].clone(), self.poses[self.poses.len() - 1].clone());
        for (pose, time) in self.poses.iter_mut().zip(&self.times).skip(1) {
            let fraction = (time / duration) as f32;
            for joint in 0..skeleton.joints().len() {
                let first = first.joint(joint);
                let last = last.joint(joint);
                let mut local = pose.joint(joint);
                local.translation += (first.translation - last.translation) * fraction;
                local.rotation *=
                    Quat::from_scaled_axis(rotation_vector(last.rotation.conjugate() * first.rotation) * fraction);
                local.scale += (first.scale - last.scale) * fraction;
                pose.set_joint(joint, local);
            }
            for morph in 0..skeleton.morphs().len() {
                pose.set_morph(morph, pose.morph(morph) + (first.morph(morph) - last.morph(morph)) * fraction);
            }
        }
        let [first, last] = [first, last].map(|pose| skeleton.matrices(&pose, self.model_to_character.matrix()));
        pose_error(&first, &last)
    }

    /// Takes away the character's position and yaw at the start, but keeps its travel. The camera is dropped.
    pub fn start_at_origin(&mut self) {
        let Transform { translation, rotation, .. } = self.roots[0];
        let back =
            Quat::from_rotation_y(-yaw_of((rotation * self.model_to_character.rotation.inverse() * Vec3::Z).xz()));
        self.transform_by(Transform { translation: back * -translation, rotation: back, scale: Vec3::ONE });
        self.views.fill(None);
    }

    /// Takes away any offset and heading that lie within the clip itself, as in a cut from a longer capture. Call it
    /// after [`Self::start_at_origin`]. `is_steered` says that the script gave the character a velocity, so that its
    /// travel is not the clip's.
    pub fn face_forward(&mut self, is_steered: bool) {
        let skeleton = &self.model.skeleton;
        let model_to_character = self.model_to_character.matrix();
        let top_bone = || self.model.skins.first()?.bones.iter().map(|bone| bone.0).min();
        let hips = self.model.humanoid.joint(Role::HIPS).or_else(top_bone).unwrap_or(0);
        let rest = |joint: usize| model_to_character.transform_point3(skeleton.rest_position(joint));
        let size = (0..skeleton.joints().len()).map(|joint| rest(joint).distance(rest(hips))).fold(0.0, f32::max);

        let body = self.trunk_yaw().unwrap_or_else(|| self.mean_yaw(hips));
        let travel = self.travel(hips);
        // This is the angle from the travel to the nearest of the body's forward, back and sides.
        let off_axis = (yaw_of(travel) - body + FRAC_PI_2 / 2.0).rem_euclid(FRAC_PI_2) - FRAC_PI_2 / 2.0;
        let looks_ahead = self.model.humanoid.joint(Role::HEAD).is_some_and(|head| self.mean_yaw(head).abs() < ALIGNED);
        let heading = if !is_steered && travel.length() > 2.0 * NEAR * size && off_axis.abs() < ALIGNED {
            body + off_axis
        } else if body.abs() < ALIGNED || looks_ahead {
            0.0
        } else {
            body
        };

        let rotation = Quat::from_rotation_y(-heading);
        let start = self.position(0, hips, model_to_character);
        // A creature's hips lie behind its origin, but a capture's rest pose stands wherever the actor began.
        let is_centred = !self.model.parts.is_empty() && rest(hips).xz().length() < size;
        let offset = (rotation * start - if is_centred { rest(hips) } else { Vec3::ZERO }).with_y(0.0);
        let translation = if offset.length() > 2.0 * NEAR * size { -offset } else { Vec3::ZERO };
        let correction = Transform { translation, rotation, scale: Vec3::ONE };
        self.transform_by(correction);
        self.origin = correction.then(&self.origin);
    }

    /// Moves the whole motion in the world.
    fn transform_by(&mut self, by: Transform) {
        for root in &mut self.roots {
            *root = by.then(root);
        }
    }

    fn position(&self, frame: usize, joint: usize, root: Affine3A) -> Vec3 {
        root.transform_point3(self.model.skeleton.matrix_of(&self.poses[frame], joint).translation.into())
    }

    /// The mean way that the hips and shoulders face, in radians from the character's forward. It owes nothing to the
    /// rest pose.
    ///
    /// `Posture::heading` is a like sum, but weighs the hips and the shoulders by their widths. Here each counts equally.
    /// Both stay, because using either in place of the other would change the heading of baked loops or imported clips.
    fn trunk_yaw(&self) -> Option<f32> {
        let model_to_character = self.model_to_character.matrix();
        let mut forward = Vec2::ZERO;
        for [left, right] in ACROSS.into_iter().filter_map(|part| self.model.humanoid.pair(part)) {
            for frame in 0..self.poses.len() {
                let leftward =
                    self.position(frame, left, model_to_character) - self.position(frame, right, model_to_character);
                forward += leftward.normalize_or_zero().cross(Vec3::Y).xz();
            }
        }
        (forward != Vec2::ZERO).then(|| yaw_of(forward))
    }

    /// How far a joint is turned from rest about +Y, on average, in radians.
    fn mean_yaw(&self, joint: usize) -> f32 {
        let skeleton = &self.model.skeleton;
        let model_to_character = self.model_to_character.rotation;
        let ahead = (model_to_character * skeleton.rest_rotations()[joint]).inverse() * Vec3::Z;
        yaw_of(
            self.poses.iter().map(|pose| (model_to_character * skeleton.rotation_of(pose, joint) * ahead).xz()).sum(),
        )
    }

    /// Metres that a joint goes along the character's X and Z. On a curve, each step is seen from the way that it then
    /// faces.
    fn travel(&self, joint: usize) -> Vec2 {
        let world_position = |frame: usize| self.position(frame, joint, self.roots[frame].matrix());
        let is_curve = self.roots.iter().any(|root| root.rotation.angle_between(self.roots[0].rotation) > ALIGNED);
        let step = |frame: usize| {
            let facing = self.roots[if is_curve { frame } else { 0 }].rotation;
            (self.model_to_character.rotation * facing.inverse() * (world_position(frame) - world_position(frame - 1)))
                .xz()
        };
        let mut steps: Vec<Vec2> = (1..self.poses.len()).map(step).collect();
        steps.sort_by(|a, b| a.length().total_cmp(&b.length()));
        let longest = steps.get(steps.len() / 2).map_or(0.0, |median| WRAP * median.length());
        steps.into_iter().filter(|step| step.length() <= longest).sum()
    }
}

/// Makes a track with a key in each pose, for each channel that is wanted.
pub(super) fn tracks(
    skeleton: &Skeleton,
    times: &Arc<[f32]>,
    poses: &[Pose],
    is_wanted: impl Fn(Channel) -> bool,
) -> Vec<Track> {
    let channels = (0..skeleton.joints().len())
        .flat_map(Channel::of_joint)
        .chain((0..skeleton.morphs().len()).map(Channel::Morph));
    let track = |channel| {
        let values = poses.iter().map(|pose| pose.get(channel)).collect();
        Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values }
    };
    channels.filter(|channel| is_wanted(*channel)).map(track).collect()
}

/// Whether two values of a channel are equal but for the rounding of a blend.
fn is_same(channel: Channel, a: Vec4, b: Vec4) -> bool {
    let is_near = |b: Vec4| a.distance(b) <= 1e-6 * a.length();
    is_near(b) || (matches!(channel, Channel::Rotation(_)) && is_near(-b))
}

/// The farthest that any joint, or any point [`SHELL_DISTANCE`] from one, lies from its position in the other pose.
fn pose_error(a: &[glam::Affine3A], b: &[glam::Affine3A]) -> f32 {
    let of_joint = |(a, b): (&glam::Affine3A, &glam::Affine3A)| {
        let size = (0..3).map(|axis| a.matrix3.col(axis).length()).fold(1e-9, f32::max);
        let change = (0..3).map(|axis| a.matrix3.col(axis).distance_squared(b.matrix3.col(axis))).sum::<f32>().sqrt();
        a.translation.distance(b.translation) + SHELL_DISTANCE * change / size
    };
    a.iter().zip(b).map(of_joint).fold(0.0, f32::max)
}

/// The yaw of a direction along X and Z, in radians about +Y from +Z.
fn yaw_of(direction: Vec2) -> f32 {
    direction.x.atan2(direction.y)
}
