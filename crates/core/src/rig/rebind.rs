//! Puts a take from one file onto a model from another: by the names of its joints, or else as a humanoid.

use super::retarget::retarget;
use super::{Channel, Model, RawClip, Rigging, Role, Skeleton, Track};
use crate::error::{Error, Result, bail};
use std::collections::{BTreeSet, HashMap};

/// Joints that rest further apart than this, in radians, belong to different rigs that only share names.
const MAX_REST_DIFFERENCE: f32 = 0.2;
/// A share of a bone's length, or of the model's size, within which two rigs are one.
const SAME: f32 = 0.01;
/// A share of the model's size within which two files have one floor. Only a mesh shows it exactly.
const SAME_FLOOR: f32 = 0.06;

/// What a script says about how a take should fit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// As a humanoid or by name. With none, by name if the two are one rig.
    pub retarget: Option<bool>,
    /// Radians about +Y by which a retargeted clip is turned.
    pub yaw: f32,
}

/// Refuses a take that would play as a tangle or stand still.
pub fn rebind(take: &RawClip, from: &Model, to: &Model, fit: Fit) -> Result<RawClip> {
    if take.tracks.is_empty() {
        bail!("it has no keys");
    }
    let names = Names::match_up(from, to);
    let bodies = from.body().map_err(|why| why.context("its rig is not a humanoid"));
    let bodies = bodies.and_then(|_| to.body().map_err(|why| why.context("the model is not a humanoid")));
    let moves_body = take.tracks.iter().any(|track| track.channel.joint().is_some());
    let as_humanoid = fit.yaw != 0.0 || (bodies.is_ok() && moves_body && !names.are_one_rig());
    let body = if fit.retarget.unwrap_or(as_humanoid) {
        let mut tracks = bodies.and_then(|_| retarget(take, from, to, fit.yaw))?.tracks;
        let extras: Vec<Track> = names.extras(take, &tracks).collect();
        tracks.extend(extras);
        take.with_tracks(tracks)
    } else {
        let by_name = names.tracks(&from.authored_take(take)).map_err(|error| match bodies {
            Ok(_) => error,
            Err(why) => Error::new(format!(
                "{error}; and {why}. If both are humanoids, name the roles with humanoid = {{ role = \"joint\" }}"
            )),
        })?;
        to.played_take(take.with_tracks(by_name))
    };
    let bound = body.edited(|tracks| [tracks, morph_tracks(take, &from.skeleton, &to.skeleton)].concat());
    if bound.tracks.is_empty() || (take.tracks.iter().any(Track::moves) && !bound.tracks.iter().any(Track::moves)) {
        let name = |track: &Track| match track.channel {
            Channel::Morph(morph) => Some(from.skeleton.morphs()[morph].name.as_str()),
            channel => Some(from.skeleton.joints()[channel.joint()?].name.as_str()),
        };
        let moved = take.tracks.iter().filter(|track| bound.tracks.is_empty() || track.moves());
        bail!("the model has nothing that it moves, such as {}", list(&moved.filter_map(name).collect()));
    }
    Ok(bound)
}

fn list(names: &BTreeSet<&str>) -> String {
    format!("'{}'", names.iter().take(6).copied().collect::<Vec<_>>().join("', '"))
}

/// Every morph of the model follows the first of the take's that has its name.
fn morph_tracks(take: &RawClip, from: &Skeleton, to: &Skeleton) -> Vec<Track> {
    let mut by_name = HashMap::new();
    for track in &take.tracks {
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

struct Names<'a> {
    from: &'a Model,
    to: &'a Model,
    /// For each joint of `from`, its namesake.
    same: Vec<Option<usize>>,
}

impl<'a> Names<'a> {
    /// Exporters add and drop namespaces, as in `mixamorig:Hips`.
    fn match_up(from: &'a Model, to: &'a Model) -> Self {
        let bare = |name: &'a str| name.rsplit([':', '|']).next().unwrap_or(name);
        let joints = to.skeleton.joints().iter().enumerate().rev();
        let mut free: HashMap<&str, usize> = joints
            .filter(|(_, joint)| from.skeleton.find(&joint.name).is_none())
            .map(|(index, joint)| (bare(&joint.name), index))
            .collect();
        let joints = from.skeleton.joints().iter();
        let same = joints.map(|joint| to.skeleton.find(&joint.name).or_else(|| free.remove(bare(&joint.name))));
        Self { from, to, same: same.collect() }
    }

    /// Whether two humanoids have the same bones, axes and size, so that keys mean the same on both.
    fn are_one_rig(&self) -> bool {
        let (from, to, size) = (
            self.from.skeleton_for(Rigging::Authored),
            self.to.skeleton_for(Rigging::Authored),
            self.to.bounds.size().length(),
        );
        let [own, other] = [self.from, self.to].map(Model::placement);
        if own.rotation != other.rotation || own.translation.distance(other.translation) > SAME_FLOOR * size {
            return false;
        }
        let hips = self.from.humanoid.joint_typed(Role::HIPS);
        let (mut rests_alike, mut stands_alike) = (true, true);
        for (role, joint) in self.from.humanoid.roles_typed() {
            let Some(same) = self.same[joint] else { return false };
            let (a, b) = (&from.joints()[joint], &to.joints()[same]);
            let above = |skeleton: &Skeleton, parent: Option<usize>| {
                parent.map_or(Default::default(), |parent| skeleton.rest_matrices()[parent].matrix3)
            };
            let fits = if Some(joint) == hips {
                let (a, b) = (above(from, a.parent), above(to, b.parent));
                a.abs_diff_eq(b, SAME * b.x_axis.length())
            } else {
                let offset = above(to, b.parent) * (a.rest.translation - b.rest.translation);
                a.parent.and_then(|parent| self.same[parent]) == b.parent && offset.length() < 0.1 * SAME * size
            };
            if !fits || self.to.humanoid.joint_typed(role) != Some(same) {
                return false;
            }
            rests_alike &= a.rest.rotation.angle_between(b.rest.rotation) < SAME;
            let places = [from.rest_matrices()[joint], to.rest_matrices()[same]].map(|matrix| matrix.translation);
            stands_alike &= places[0].distance(places[1]) < SAME * size;
        }
        // Joints in the same places but turned differently have other rolls. In other places, the rest is just posed.
        rests_alike || !stands_alike
    }

    /// The joint tracks of a take as it was authored, by name, for the model as it was authored.
    /// Joints that the model merely lacks, such as tips, are left out.
    fn tracks(&self, take: &RawClip) -> Result<Vec<Track>> {
        let (mut missing, mut unlike, mut matched) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut tracks = Vec::new();
        for (track, joint) in take.tracks.iter().filter_map(|track| Some((track, track.channel.joint()?))) {
            let own = &self.from.skeleton_for(Rigging::Authored).joints()[joint];
            let Some(same) = self.same[joint] else {
                missing.insert(own.name.as_str());
                continue;
            };
            matched.insert(own.name.as_str());
            let rest = self.to.skeleton_for(Rigging::Authored).joints()[same].rest;
            if !points_alike(own.rest.translation, rest.translation) {
                unlike.insert(own.name.as_str());
            }
            let mut track = Track { channel: track.channel.on_joint(same), ..track.clone() };
            // A bone's length is keyed along with everything else, and the model keeps its own.
            let is_length = !track.moves() && track.key(0).truncate().abs_diff_eq(own.rest.translation, 1e-5);
            if matches!(track.channel, Channel::Translation(_)) && is_length {
                track = Track::holding(track.channel, rest.translation.extend(0.0));
            }
            tracks.push(track);
        }
        if missing.len() > matched.len() {
            bail!(
                "it is for another skeleton: the model lacks {} of its joints, such as {}",
                missing.len(),
                list(&self.telling(missing.clone()))
            );
        } else if unlike.len() * 4 > matched.len().max(4) {
            bail!("it is for a skeleton with other bone axes or units, as at {}", list(&unlike));
        }
        Ok(tracks)
    }

    /// Those with a role, if any: a file's cameras and helpers say little of what is wrong.
    fn telling(&self, names: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let has_role = |name: &&str| {
            self.from.humanoid.roles_typed().any(|(_, joint)| self.from.skeleton.joints()[joint].name == *name)
        };
        Some(names.iter().copied().filter(has_role).collect::<BTreeSet<_>>())
            .filter(|roles| !roles.is_empty())
            .unwrap_or(names)
    }

    /// The turns of hair, tails and props that both rigs have, and that hang from the body rather than carry it.
    fn extras(&self, take: &RawClip, body: &[Track]) -> impl Iterator<Item = Track> {
        let skeleton = &self.to.skeleton;
        let driven = body.iter().filter_map(|track| track.channel.joint());
        let taken: BTreeSet<usize> = driven.flat_map(|joint| skeleton.ancestry(joint)).collect();
        take.tracks.iter().filter_map(move |track| {
            let Channel::Rotation(joint) = track.channel else { return None };
            let same = self.same[joint].filter(|same| !taken.contains(same))?;
            let (a, b) = (self.from.skeleton.joints()[joint].rest, skeleton.joints()[same].rest);
            let is_alike = a.rotation.angle_between(b.rotation) < MAX_REST_DIFFERENCE;
            (is_alike && points_alike(a.translation, b.translation))
                .then(|| Track { channel: Channel::Rotation(same), ..track.clone() })
        })
    }
}

/// Whether two bones lie the same way from their parents, in about the same units. That holds in any pose.
fn points_alike(a: glam::Vec3, b: glam::Vec3) -> bool {
    let (shorter, longer) = (a.length().min(b.length()), a.length().max(b.length()));
    longer < 1e-4 || (longer < 3.0 * shorter && a.angle_between(b) < MAX_REST_DIFFERENCE)
}
