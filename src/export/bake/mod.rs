//! One character's final motion, frame by frame, and what can be done to it before it is written.

mod happenings;
mod heading;
mod reduce;
mod seam;

pub use happenings::Happenings;

use super::glb::{Animation, Showing};
use crate::view::RenderInstance;
use glam::Vec4;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Channel, Interpolation, Model, Pose, Rigging, Skeleton, Track};
use moonrig_core::scene::{Character, Viewpoint};
use std::sync::Arc;

/// Seconds before a cut at which the camera's old shot has its last key.
const CUT: f32 = 1e-3;

pub struct Footage {
    pub model: Arc<Model>,
    /// The root of a character that stands at the origin and faces +Z.
    pub stance: Transform,
    /// The root in every frame once root motion is removed.
    origin: Transform,
    /// Seconds from its start.
    pub times: Vec<f64>,
    poses: Vec<Pose>,
    roots: Vec<Transform>,
    hidden: Vec<Arc<[bool]>>,
    views: Vec<Option<Viewpoint>>,
}

impl Footage {
    pub fn new(character: &Character) -> Self {
        let (model, (times, poses, roots, hidden, views)) = (character.model().clone(), Default::default());
        let stance = super::stance(character);
        Self { model, stance, origin: stance, times, poses, roots, hidden, views }
    }

    pub fn add(&mut self, time: f64, figure: RenderInstance, view: Option<Viewpoint>) {
        self.times.push(time);
        self.poses.push(figure.pose);
        self.roots.push(figure.root);
        self.hidden.push(figure.look.hidden);
        self.views.push(view);
    }

    pub fn duration(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    /// The camera goes too, since it would look at where the character no longer is.
    pub fn remove_root_motion(&mut self) {
        self.roots.fill(self.origin);
        self.views.fill(None);
    }

    /// With the character's place, turn and scale on its top joints.
    pub fn placed(&self, frame: usize) -> Pose {
        self.model.skeleton.placed(self.poses[frame].clone(), self.roots[frame])
    }

    /// With a `tolerance` in metres, it keeps only the keys that it needs to stay within it.
    pub fn animation(&self, name: &str, rigging: Rigging, tolerance: Option<f32>) -> Animation {
        let skeleton = self.model.skeleton_for(rigging);
        let times: Arc<[f32]> = self.times.iter().map(|time| *time as f32).collect();
        let placed = |(pose, root): (&Pose, &Transform)| {
            let pose =
                if rigging == Rigging::Authored { self.model.authored_pose(pose).into_owned() } else { pose.clone() };
            skeleton.placed(pose, *root)
        };
        let poses: Vec<Pose> = self.poses.iter().zip(&self.roots).map(placed).collect();
        // An export rests as the played skeleton does, and a bake must play on that too.
        let leaves_rest = |channel: Channel| {
            let rests = [skeleton, &self.model.skeleton].map(|skeleton| skeleton.rest_pose().get(channel));
            poses.iter().any(|pose| rests.iter().any(|rest| !is_same(channel, pose.get(channel), *rest)))
        };
        let mut tracks = tracks(skeleton, &times, &poses, leaves_rest);
        if let Some(tolerance) = tolerance {
            tracks = reduce::within(tolerance, skeleton, &tracks, &poses);
        }
        Animation { name: name.into(), camera: self.camera(&times), times, tracks }
    }

    /// Before the script's first shot and after its last, the nearest one holds.
    fn camera(&self, times: &[f32]) -> Vec<(f32, Viewpoint)> {
        let mut keys: Vec<(f32, Viewpoint)> = Vec::new();
        for (time, view) in times.iter().zip(&self.views).filter_map(|(time, view)| Some((*time, (*view)?))) {
            let held = keys.last().filter(|(then, last)| last.cuts != view.cuts && *then < time - CUT);
            keys.extend(held.map(|(_, last)| (time - CUT, *last)));
            keys.push((time, view));
        }
        keys
    }

    /// For each of the model's parts. Only a rigid one can come and go, since a skin ignores its node's scale.
    pub fn showing(&self) -> Vec<Showing> {
        let of_part = |part: usize| {
            let shows = self.hidden.iter().map(|hidden| hidden.get(part) != Some(&true));
            let mut changes: Vec<(f32, bool)> = self.times.iter().map(|time| *time as f32).zip(shows).collect();
            changes.dedup_by_key(|(_, shows)| *shows);
            match changes[..] {
                [(_, false)] => Showing::Never,
                [_, _, ..] if self.model.parts[part].skin.is_none() => Showing::From(changes),
                _ => Showing::Always,
            }
        };
        (0..self.model.parts.len()).map(of_part).collect()
    }
}

/// A track with a key in each pose, for each channel that is wanted.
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

/// But for the rounding of a blend.
fn is_same(channel: Channel, a: Vec4, b: Vec4) -> bool {
    let is_near = |b: Vec4| a.distance(b) <= 1e-6 * a.length();
    is_near(b) || (matches!(channel, Channel::Rotation(_)) && is_near(-b))
}

/// The farthest that any joint, or any point [`SKIN`] from one, lies from its place in the other pose.
fn distance(a: &[glam::Affine3A], b: &[glam::Affine3A]) -> f32 {
    let of_joint = |(a, b): (&glam::Affine3A, &glam::Affine3A)| {
        let size = (0..3).map(|axis| a.matrix3.col(axis).length()).fold(1e-9, f32::max);
        let change = (0..3).map(|axis| a.matrix3.col(axis).distance_squared(b.matrix3.col(axis))).sum::<f32>().sqrt();
        a.translation.distance(b.translation) + SKIN * change / size
    };
    a.iter().zip(b).map(of_joint).fold(0.0, f32::max)
}

/// Metres: how far the flesh is taken to reach from a joint.
const SKIN: f32 = 0.1;
