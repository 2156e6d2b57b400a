//! Reflects a take across the character's own left-right plane.
//!
//! What is reflected is each joint's change from rest, as seen in model space. So bone rolls and axis conventions
//! drop out, and rest stays rest. That map is affine in a key's value, so tracks keep their times and interpolation.

mod names;
mod pairs;

pub use names::mirrored_name;

use super::{Channel, Model, RawClip, Skeleton, Track};
use crate::error::{Result, bail};
use glam::{Mat3, Quat, Vec3, Vec4};
use pairs::Pairs;

/// The take with left and right exchanged. Its tracks index `model`'s skeleton, as `take`'s do.
pub fn mirror(model: &Model, take: &RawClip) -> Result<RawClip> {
    let reflector = Reflector::new(model);
    let tracks: Vec<Track> = take.tracks.iter().map(|track| reflector.track(track)).collect();
    if !tracks.iter().flat_map(|track| &track.values).all(|value| value.is_finite()) {
        bail!("can't mirror clip '{}': its keys overflow; check the scale of the rig's two sides", take.name);
    }
    Ok(take.with_own_tracks(tracks))
}

struct Reflector<'a> {
    skeleton: &'a Skeleton,
    joints: Vec<Option<usize>>,
    morphs: Vec<usize>,
    /// The reflection, in model space.
    flip: Mat3,
    /// Each joint's unit axes at rest, in model space. A negative scale makes them left-handed.
    axes: Vec<Mat3>,
}

impl<'a> Reflector<'a> {
    fn new(model: &'a Model) -> Self {
        let (skeleton, pairs) = (&model.skeleton, Pairs::find(model));
        let mut axes: Vec<Mat3> = Vec::with_capacity(skeleton.joints().len());
        for joint in skeleton.joints() {
            let own = Mat3::from_quat(joint.rest.rotation) * Mat3::from_diagonal(joint.rest.scale.signum());
            axes.push(joint.parent.map_or(own, |parent| axes[parent] * own));
        }
        let [x, y, z] = Vec3::AXES.map(|axis| axis.reflect(pairs.across));
        Self { skeleton, morphs: pairs.morphs(skeleton), joints: pairs.joints, flip: Mat3::from_cols(x, y, z), axes }
    }

    fn track(&self, track: &Track) -> Track {
        let mirrored = match track.channel {
            Channel::Translation(from) => self.joints[from].map(|to| self.translation(track, from, to)),
            Channel::Rotation(from) => self.joints[from].map(|to| self.rotation(track, from, to)),
            Channel::Scale(from) => self.joints[from].map(|to| self.scale(track, from, to)),
            Channel::Morph(from) => Some(Track { channel: Channel::Morph(self.morphs[from]), ..track.clone() }),
        };
        // What only one limb has, such as a held prop, keeps its motion within that limb.
        mirrored.unwrap_or_else(|| track.clone())
    }

    /// The reflection from the axes of one joint's parent to those of the other's.
    fn between_parents(&self, from: usize, to: usize) -> Mat3 {
        let axes = |joint: usize| self.skeleton.joints()[joint].parent.map_or(Mat3::IDENTITY, |p| self.axes[p]);
        axes(to).transpose() * self.flip * axes(from)
    }

    fn translation(&self, track: &Track, from: usize, to: usize) -> Track {
        let parent = |joint: usize| self.skeleton.joints()[joint].parent.map(|p| self.skeleton.rest_matrices()[p]);
        let space = |joint| parent(joint).map_or(Mat3::IDENTITY, |matrix| matrix.matrix3.into());
        // A parent that rests at a scale of zero has no space to go through.
        let scaled = space(to).try_inverse().zip(space(from).try_inverse());
        let map = scaled.map_or_else(|| self.between_parents(from, to), |(into, _)| into * self.flip * space(from));
        self.about_rest(track, Channel::Translation(to), map)
    }

    fn rotation(&self, track: &Track, from: usize, to: usize) -> Track {
        let (before, after) = self.turns(from, to);
        track.mapped(Channel::Rotation(to), Vec4::ZERO, |value| (before * Quat::from_vec4(value) * after).into())
    }

    /// The rotations that go on each side of a key. A reflection and its negative turn a rotation alike.
    fn turns(&self, from: usize, to: usize) -> (Quat, Quat) {
        let (map, rest) = (self.between_parents(from, to), self.skeleton.rest_pose());
        let before = Quat::from_mat3(&(map * map.determinant().signum())).normalize();
        (before, (before * rest.rotation(from)).conjugate() * rest.rotation(to))
    }

    /// Each axis takes the stretch of the counterpart's axis that lies nearest to it.
    fn scale(&self, track: &Track, from: usize, to: usize) -> Track {
        let (rest, turn) = (self.skeleton.rest_pose(), self.turns(from, to).1);
        let mut free = Vec3::ONE;
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let source = (((turn * Vec3::AXES[axis]).abs() + 1.0) * free).max_position();
            free[source] = 0.0;
            let ratio = rest.scale(to)[axis] / rest.scale(from)[source];
            Vec3::AXES[source] * if ratio.is_normal() { ratio } else { 1.0 }
        });
        let map = Mat3::from_cols(x, y, z).transpose();
        track.mapped(Channel::Scale(to), Vec4::ZERO, |value| (map * value.truncate()).extend(0.0))
    }

    /// Maps the track's difference from its rest value onto the rest value of `channel`.
    fn about_rest(&self, track: &Track, channel: Channel, map: Mat3) -> Track {
        let (rest, linear) = (self.skeleton.rest_pose(), |value: Vec4| (map * value.truncate()).extend(0.0));
        track.mapped(channel, rest.get(channel) - linear(rest.get(track.channel)), linear)
    }
}
