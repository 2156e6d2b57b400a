//! Mirrors a clip across the character's own left-right plane.
//!
//! What is reflected is each joint's change from rest, as seen in model space. So bone rolls and axis conventions drop
//! out, and rest stays rest. That map is affine in a key's value, so tracks keep their times and interpolation.

#[cfg(test)]
mod checks;
#[cfg(test)]
mod tests;

use super::{Channel, Model, RawClip, Skeleton, Track};
use crate::error::{Result, bail};
use glam::{Affine3A, Mat3, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Returns a clip of `model` with left and right exchanged. Fails if its keys overflow.
pub fn mirror(model: &Model, raw: &RawClip) -> Result<RawClip> {
    let reflector = Reflector::new(model);
    let tracks: Vec<Track> = raw.tracks.iter().map(|track| reflector.track(track)).collect();
    if !tracks.iter().flat_map(|track| &track.values).all(|value| value.is_finite()) {
        bail!("can't mirror clip '{}': its keys overflow; check the scale of the rig's two sides", raw.name);
    }
    Ok(raw.with_edited_tracks(tracks))
}

/// How one joint's keys are mirrored, for poses that are mirrored as they are sampled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct JointMirror {
    pub joint: usize,
    /// The joint that takes its mirrored keys.
    pub counterpart: usize,
    /// The rotations that go on each side of a key.
    turns: (Quat, Quat),
}

impl JointMirror {
    /// Returns the counterpart's rotation for one of the joint's.
    pub fn rotation(&self, rotation: Quat) -> Quat {
        self.turns.0 * rotation * self.turns.1
    }
}

/// Returns how each joint's rotation is mirrored, and the map for the translation of `central`, which has no counterpart.
pub(super) fn joint_mirrors(model: &Model, central: usize) -> (Vec<JointMirror>, Affine3A) {
    let reflector = Reflector::new(model);
    let mirror = |(joint, counterpart): (usize, &Option<usize>)| JointMirror {
        joint,
        counterpart: counterpart.unwrap_or(joint),
        turns: counterpart.map_or((Quat::IDENTITY, Quat::IDENTITY), |to| reflector.turns(joint, to)),
    };
    let moved = |to: Vec3| {
        let track = Track::constant(Channel::Translation(central), to.extend(0.0));
        reflector.translation(&track, central, central).key(0).truncate()
    };
    let [x, y, z] = Vec3::AXES.map(|axis| moved(axis) - moved(Vec3::ZERO));
    let translation = Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), moved(Vec3::ZERO));
    (reflector.joints.iter().enumerate().map(mirror).collect(), translation)
}

/// Reflects tracks from each joint or morph onto its counterpart.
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
        let skeleton = &model.skeleton;
        let pairs = Pairs::find(model);
        let mut axes: Vec<Mat3> = Vec::with_capacity(skeleton.joints().len());
        for joint in skeleton.joints() {
            let local = Mat3::from_quat(joint.rest.rotation) * Mat3::from_diagonal(joint.rest.scale.signum());
            axes.push(joint.parent.map_or(local, |parent| axes[parent] * local));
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
        let map = self.between_parents(from, to);
        let rest = self.skeleton.rest_pose();
        let before = Quat::from_mat3(&(map * map.determinant().signum())).normalize();
        (before, (before * rest.rotation(from)).conjugate() * rest.rotation(to))
    }

    /// Each axis takes the stretch of the counterpart's axis that lies nearest to it.
    fn scale(&self, track: &Track, from: usize, to: usize) -> Track {
        let rest = self.skeleton.rest_pose();
        let turn = self.turns(from, to).1;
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
        let rest = self.skeleton.rest_pose();
        let linear = |value: Vec4| (map * value.truncate()).extend(0.0);
        track.mapped(channel, rest.get(channel) - linear(rest.get(track.channel)), linear)
    }
}

/// How far two joints may be from each other's reflection, as a fraction of their reach from their parents.
const ASYMMETRY: f32 = 0.25;
/// How much the joints below count beside the joint itself. It is little, since one side may hold a prop.
const SUBTREE_WEIGHT: f32 = 0.25;
/// Joints with more siblings than this are not matched by position, which is quadratic. So many are not limbs.
const MAX_SIBLINGS: usize = 256;

/// Which joint is the other side's counterpart of which, and where the plane between the sides lies.
struct Pairs {
    /// The unit normal of the plane, in model space.
    across: Vec3,
    /// Each joint's counterpart: itself on the middle line, and none for what only one limb has.
    joints: Vec<Option<usize>>,
}

impl Pairs {
    fn find(model: &Model) -> Self {
        let named = by_name(model);
        let across = |across| Self { across, joints: by_position(&model.skeleton, named.clone(), across) };
        if model.humanoid.turn != 0.0 {
            return across(model.humanoid.facing() * Vec3::X);
        }
        let named_width = width(&model.skeleton, &named);
        if named_width != Vec3::ZERO {
            return across(Vec3::AXES[named_width.max_position()]);
        }
        let [x, z] = [Vec3::X, Vec3::Z].map(across);
        if z.sided() > x.sided() { z } else { x }
    }

    fn sided(&self) -> usize {
        self.joints.iter().enumerate().filter(|(joint, other)| other.is_some_and(|other| other != *joint)).count()
    }

    /// Each morph's counterpart: the one with the mirrored name on the mirrored part, on its own part, or anywhere.
    fn morphs(&self, skeleton: &Skeleton) -> Vec<usize> {
        let morphs = skeleton.morphs();
        let on_part: HashMap<_, _> = morphs.iter().zip(0..).map(|(m, i)| ((&*m.shared_name, m.joint), i)).collect();
        let named: HashMap<_, _> = morphs.iter().zip(0..).map(|(morph, index)| (&*morph.name, index)).collect();
        let mut pairs = vec![None; morphs.len()];
        for (index, morph) in morphs.iter().enumerate() {
            let name = mirrored_name(&morph.shared_name);
            let on = |joint| on_part.get(&(&*name, joint));
            let other = self.joints[morph.joint].and_then(on).or(on(morph.joint));
            if let Some(&other) = other.or_else(|| named.get(&*mirrored_name(&morph.name))) {
                link(&mut pairs, index, other);
            }
        }
        pairs.into_iter().zip(0..).map(|(other, index)| other.unwrap_or(index)).collect()
    }
}

/// Pairs two indices, unless either already has a counterpart.
fn link(pairs: &mut [Option<usize>], one: usize, other: usize) {
    if pairs[one].is_none() && pairs[other].is_none() {
        (pairs[one], pairs[other]) = (Some(other), Some(one));
    }
}

/// How far apart the pairs are along each axis, in all.
fn width(skeleton: &Skeleton, pairs: &[Option<usize>]) -> Vec3 {
    let apart = |(joint, other): (usize, &Option<usize>)| {
        Some(skeleton.rest_position(joint) - skeleton.rest_position((*other)?))
    };
    pairs.iter().enumerate().filter_map(apart).map(Vec3::abs).sum()
}

/// The pairs that humanoid roles give, then those that the joints' own names give.
fn by_name(model: &Model) -> Vec<Option<usize>> {
    let joints = model.skeleton.joints();
    let roles = model.humanoid.roles().map(|(role, joint)| (joint, model.humanoid.joint(role.mirrored())));
    let names = joints.iter().zip(0..).map(|(joint, index)| (index, model.skeleton.find(&mirrored_name(&joint.name))));
    let mut pairs = vec![None; joints.len()];
    for (joint, other) in roles.chain(names) {
        if let Some(other) = other.filter(|other| *other != joint) {
            link(&mut pairs, joint, other);
        }
    }
    pairs
}

/// Fills in `pairs` from the roots down: a joint's counterpart is among the children of its parent's counterpart.
fn by_position(skeleton: &Skeleton, mut pairs: Vec<Option<usize>>, across: Vec3) -> Vec<Option<usize>> {
    let reaches = reaches(skeleton);
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (index, joint) in skeleton.joints().iter().enumerate() {
        children.entry(joint.parent).or_default().push(index);
    }
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let Some(other_parent) = joint.parent.map_or(Some(None), |parent| pairs[parent].map(Some)) else { continue };
        let [head, subtree] = reaches[index].map(|reach| reach.reflect(across));
        let miss =
            |other: usize| head.distance(reaches[other][0]) + SUBTREE_WEIGHT * subtree.distance(reaches[other][1]);
        let itself = (other_parent == joint.parent).then_some(index);
        let siblings = children.get(&other_parent).filter(|all| all.len() <= MAX_SIBLINGS).into_iter().flatten();
        let free = siblings.copied().filter(|&other| pairs[other].is_none());
        let close =
            free.filter(|&other| miss(other) <= ASYMMETRY * (head.length() + SUBTREE_WEIGHT * subtree.length()));
        if let Some(other) = itself.into_iter().chain(close).min_by(|&a, &b| miss(a).total_cmp(&miss(b))) {
            link(&mut pairs, index, other);
        }
    }
    pairs
}

/// Returns the offsets from each joint's parent to the joint, and to the centre of all below it. Two collarbones may
/// start at one point.
fn reaches(skeleton: &Skeleton) -> Vec<[Vec3; 2]> {
    let joints = skeleton.joints();
    let mut sums: Vec<_> = (0..joints.len()).map(|joint| skeleton.rest_position(joint).extend(1.0)).collect();
    let mut reaches = vec![[Vec3::ZERO; 2]; joints.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        let sum = sums[index];
        let from = joint.parent.map_or(Vec3::ZERO, |parent| skeleton.rest_position(parent));
        reaches[index] = [skeleton.rest_position(index) - from, sum.truncate() / sum.w - from];
        if let Some(parent) = joint.parent {
            sums[parent] += sum;
        }
    }
    reaches
}

const OPPOSITES: [[&str; 2]; 5] = [["left", "right"], ["Left", "Right"], ["LEFT", "RIGHT"], ["l", "r"], ["L", "R"]];

/// The name of a joint, morph, event or marker on the other side, or the same name where it has no side.
pub fn mirrored_name(name: &str) -> String {
    words(name).map(opposite).collect()
}

fn opposite(word: &str) -> &str {
    let pair = OPPOSITES.iter().find(|pair| pair.contains(&word));
    pair.map_or(word, |[left, right]| if word == *left { right } else { left })
}

/// All of `name`, cut around what is not a letter and at the humps of camel case: `L`, `Hip`, `_`, `2`.
fn words(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut last = name.chars().next()?;
        let ends_word = |&(at, letter): &(usize, char)| {
            let before = std::mem::replace(&mut last, letter);
            let leads_lower_case = name[at..].chars().nth(1).is_some_and(char::is_lowercase);
            let hump = letter.is_uppercase() && (before.is_lowercase() || leads_lower_case);
            hump || !letter.is_alphabetic() || !before.is_alphabetic()
        };
        let end = name.char_indices().skip(1).find(ends_word).map_or(name.len(), |(at, _)| at);
        let word;
        (word, name) = name.split_at(end);
        Some(word)
    })
}
