//! Puts a clip from one file onto a model from another: by its joints' names if the two are one rig, and otherwise by
//! retargeting it as a humanoid.

use super::retarget::retarget;
use super::{Channel, Model, RawClip, Role, Skeleton, SkeletonKind, Track};
use crate::error::{Error, Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

/// Joints that rest further apart than this, in radians, belong to different rigs that only share names.
const MAX_REST_DIFFERENCE: f32 = 0.2;
/// Two rigs are one if they agree to within this fraction of a bone's length, or of the model's size.
const SAME: f32 = 0.01;
/// Two files have one floor if they agree to within this fraction of the model's size. Only a mesh shows it exactly.
const SAME_FLOOR: f32 = 0.06;

/// The options that a script gives for putting a clip on another model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RebindOptions {
    /// `Some(true)` retargets as a humanoid, and `Some(false)` matches joints by name. With `None`, joints are matched
    /// by name if the two are one rig.
    pub retarget: Option<bool>,
    /// Radians about +Y by which a retargeted clip is turned.
    pub yaw: f32,
}

/// Returns a clip of the model `from` as a clip for the model `to`. Fails for one that would play as a tangle or stand
/// still.
pub fn rebind(raw: &RawClip, from: &Model, to: &Model, fit: RebindOptions) -> Result<RawClip> {
    if raw.tracks.is_empty() {
        bail!("it has no keys");
    }
    let names = NameMap::match_up(from, to);
    let bodies = from.body().map_err(|why| why.context("its rig is not a humanoid"));
    let bodies = bodies.and_then(|_| to.body().map_err(|why| why.context("the model is not a humanoid")));
    let moves_body = raw.tracks.iter().any(|track| track.channel.joint().is_some());
    let as_humanoid = fit.yaw != 0.0 || (bodies.is_ok() && moves_body && !names.are_one_rig());
    let body = if fit.retarget.unwrap_or(as_humanoid) {
        let body = bodies.and_then(|_| retarget(raw, from, to, fit.yaw))?;
        let extras: Vec<Track> = names.extras(raw, &body.tracks).collect();
        body.edited(|tracks| [tracks, extras].concat())
    } else {
        let by_name = names.tracks(&from.authored_clip(raw)).map_err(|error| match bodies {
            Ok(_) => error,
            Err(why) => Error::new(format!(
                "{error}; and {why}. If both are humanoids, name the roles with humanoid = {{ role = \"joint\" }}"
            )),
        })?;
        to.played_clip(raw.with_tracks(by_name))
    };
    let bound = body.edited(|tracks| [tracks, morph_tracks(raw, &from.skeleton, &to.skeleton)].concat());
    if bound.tracks.is_empty() || (raw.tracks.iter().any(Track::moves) && !bound.tracks.iter().any(Track::moves)) {
        let name = |track: &Track| match track.channel {
            Channel::Morph(morph) => Some(from.skeleton.morphs()[morph].name.as_str()),
            channel => Some(from.skeleton.joints()[channel.joint()?].name.as_str()),
        };
        let moved = raw.tracks.iter().filter(|track| bound.tracks.is_empty() || track.moves());
        bail!("the model has nothing that it moves, such as {}", list(&moved.filter_map(name).collect()));
    }
    Ok(bound)
}

/// Whether [`rebind`] is sure to retarget a clip as a humanoid's, which can't fail.
pub(super) fn is_retargeted(raw: &RawClip, from: &Model, to: &Model, fit: RebindOptions) -> bool {
    let moves = |role: Role| {
        let joint = from.humanoid.joint(role);
        raw.tracks.iter().any(|track| joint.map(Channel::Rotation) == Some(track.channel) && track.moves())
    };
    let are_humanoids = from.body().is_ok() && to.body().is_ok();
    are_humanoids
        && [Role::HIPS, Role::LEFT_UPPER_LEG, Role::LEFT_UPPER_ARM].into_iter().any(moves)
        && fit.retarget.unwrap_or_else(|| fit.yaw != 0.0 || !NameMap::match_up(from, to).are_one_rig())
}

/// Quotes the first few names, for a message.
fn list(names: &BTreeSet<&str>) -> String {
    format!("'{}'", names.iter().take(6).copied().collect::<Vec<_>>().join("', '"))
}

/// Every morph of the model follows the first of the clip's that has its name.
fn morph_tracks(raw: &RawClip, from: &Skeleton, to: &Skeleton) -> Vec<Track> {
    let mut by_name = HashMap::new();
    for track in &raw.tracks {
        if let Channel::Morph(morph) = track.channel {
            by_name.entry(from.morphs()[morph].name.as_str()).or_insert(track);
        }
    }
    let follow = |(index, morph): (usize, &super::Morph)| {
        let track = by_name.get(morph.name.as_str()).or(by_name.get(morph.shared_name.as_str()))?;
        Some(Track { channel: Channel::Morph(index), ..(*track).clone() })
    };
    to.morphs().iter().enumerate().filter_map(follow).collect()
}

/// Matches the joints of two models by name.
struct NameMap<'a> {
    from: &'a Model,
    to: &'a Model,
    /// The joint of `to` that has the name of each joint of `from`.
    same_name: Vec<Option<usize>>,
}

impl<'a> NameMap<'a> {
    /// Pairs the joints, ignoring namespaces where it must. Exporters add and drop them, as in `mixamorig:Hips`.
    fn match_up(from: &'a Model, to: &'a Model) -> Self {
        let bare = |name: &'a str| name.rsplit([':', '|']).next().unwrap_or(name);
        let joints = to.skeleton.joints().iter().enumerate().rev();
        let mut free: HashMap<&str, usize> = joints
            .filter(|(_, joint)| from.skeleton.find(&joint.name).is_none())
            .map(|(index, joint)| (bare(&joint.name), index))
            .collect();
        let joints = from.skeleton.joints().iter();
        let same_name = joints.map(|joint| to.skeleton.find(&joint.name).or_else(|| free.remove(bare(&joint.name))));
        Self { from, to, same_name: same_name.collect() }
    }

    /// Whether two humanoids have the same bones, axes and size, so that keys mean the same on both.
    fn are_one_rig(&self) -> bool {
        let [from, to] = [self.from, self.to].map(|model| model.skeleton_for(SkeletonKind::Authored));
        let size = self.to.bounds.size().length();
        let [from_placement, to_placement] = [self.from, self.to].map(Model::placement);
        if from_placement.rotation != to_placement.rotation
            || from_placement.translation.distance(to_placement.translation) > SAME_FLOOR * size
        {
            return false;
        }
        let hips = self.from.humanoid.joint(Role::HIPS);
        let (mut rests_alike, mut stands_alike) = (true, true);
        for (role, joint) in self.from.humanoid.roles() {
            let Some(same_name) = self.same_name[joint] else { return false };
            let (a, b) = (&from.joints()[joint], &to.joints()[same_name]);
            let above = |skeleton: &Skeleton, parent: Option<usize>| {
                parent.map_or(Default::default(), |parent| skeleton.rest_matrices()[parent].matrix3)
            };
            let fits = if Some(joint) == hips {
                let (a, b) = (above(from, a.parent), above(to, b.parent));
                a.abs_diff_eq(b, SAME * b.x_axis.length())
            } else {
                let offset = above(to, b.parent) * (a.rest.translation - b.rest.translation);
                a.parent.and_then(|parent| self.same_name[parent]) == b.parent && offset.length() < 0.1 * SAME * size
            };
            if !fits || self.to.humanoid.joint(role) != Some(same_name) {
                return false;
            }
            rests_alike &= a.rest.rotation.angle_between(b.rest.rotation) < SAME;
            let positions =
                [from.rest_matrices()[joint], to.rest_matrices()[same_name]].map(|matrix| matrix.translation);
            stands_alike &= positions[0].distance(positions[1]) < SAME * size;
        }
        // Joints at the same positions but with other rotations have other bone rolls. At other positions, the rest
        // pose is merely posed.
        rests_alike || !stands_alike
    }

    /// The joint tracks of a clip as it was authored, by name, for the model as it was authored.
    /// Joints that the model merely lacks, such as tips, are left out.
    fn tracks(&self, raw: &RawClip) -> Result<Vec<Track>> {
        let (mut missing, mut unlike, mut matched) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut tracks = Vec::new();
        for (track, joint) in raw.tracks.iter().filter_map(|track| Some((track, track.channel.joint()?))) {
            let source = &self.from.skeleton_for(SkeletonKind::Authored).joints()[joint];
            let Some(same_name) = self.same_name[joint] else {
                missing.insert(source.name.as_str());
                continue;
            };
            matched.insert(source.name.as_str());
            let rest = self.to.skeleton_for(SkeletonKind::Authored).joints()[same_name].rest;
            if !points_alike(source.rest.translation, rest.translation) {
                unlike.insert(source.name.as_str());
            }
            let mut track = Track { channel: track.channel.on_joint(same_name), ..track.clone() };
            // A bone's length is keyed along with everything else, and the model keeps its own.
            let is_length = !track.moves() && track.key(0).truncate().abs_diff_eq(source.rest.translation, 1e-5);
            if matches!(track.channel, Channel::Translation(_)) && is_length {
                track = Track::constant(track.channel, rest.translation.extend(0.0));
            }
            tracks.push(track);
        }
        if missing.len() > matched.len() {
            bail!(
                "it is for another skeleton: the model lacks {} of its joints, such as {}",
                missing.len(),
                list(&self.most_relevant(missing.clone()))
            );
        } else if unlike.len() * 4 > matched.len().max(4) {
            bail!("it is for a skeleton with other bone axes or units, as at {}", list(&unlike));
        }
        Ok(tracks)
    }

    /// Keeps the names that have a role, if any has. A file's cameras and helpers say little of what is wrong.
    fn most_relevant(&self, names: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let has_role =
            |name: &&str| self.from.humanoid.roles().any(|(_, joint)| self.from.skeleton.joints()[joint].name == *name);
        Some(names.iter().copied().filter(has_role).collect::<BTreeSet<_>>())
            .filter(|roles| !roles.is_empty())
            .unwrap_or(names)
    }

    /// Yields the rotation tracks of hair, tails and props that both rigs have, and that hang from the body rather than
    /// carry it.
    fn extras(&self, raw: &RawClip, body: &[Track]) -> impl Iterator<Item = Track> {
        let skeleton = &self.to.skeleton;
        let driven = body.iter().filter_map(|track| track.channel.joint());
        let taken: BTreeSet<usize> = driven.flat_map(|joint| skeleton.ancestry(joint)).collect();
        raw.tracks.iter().filter_map(move |track| {
            let Channel::Rotation(joint) = track.channel else { return None };
            let same_name = self.same_name[joint].filter(|same_name| !taken.contains(same_name))?;
            let (a, b) = (self.from.skeleton.joints()[joint].rest, skeleton.joints()[same_name].rest);
            let is_alike = a.rotation.angle_between(b.rotation) < MAX_REST_DIFFERENCE;
            (is_alike && points_alike(a.translation, b.translation))
                .then(|| Track { channel: Channel::Rotation(same_name), ..track.clone() })
        })
    }
}

/// Whether two bones lie the same way from their parents, in about the same units. That holds in any pose.
fn points_alike(a: glam::Vec3, b: glam::Vec3) -> bool {
    let (shorter, longer) = (a.length().min(b.length()), a.length().max(b.length()));
    longer < 1e-4 || (longer < 3.0 * shorter && a.angle_between(b) < MAX_REST_DIFFERENCE)
}
