//! Pairs an engine's bones with a model's joints, by names that the engine's importer may have changed.

use super::Bone;
use moonrig_core::rig::{Model, SkeletonKind};
use std::collections::HashMap;

/// A name's letters and digits in lower case, which is what importers leave alone.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name without the number that follows one of `marks` at its end, as in `Head#2` or `Head_1`.
fn unnumbered<'a>(name: &'a str, marks: &[char]) -> &'a str {
    name.rsplit_once(marks).filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem)
}

/// Finds each bone's joint: by its exact name, then by its letters and digits, and then by a role of that name. `order`
/// has parents first.
///
/// Each importer numbers nodes that share a name in its own way, so those are told apart by what they hang from.
pub(super) fn paired_joints(bones: &[Bone], order: &[usize], model: &Model) -> Vec<Option<usize>> {
    let joints = model.skeleton.joints();
    let key_of = |joint: usize| plain(unnumbered(&joints[joint].name, &['#']));
    let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
    (0..joints.len()).for_each(|joint| namesakes.entry(key_of(joint)).or_default().push(joint));
    let exact = |bone: &Bone| model.skeleton.find(&bone.name).filter(|joint| namesakes[&key_of(*joint)].len() == 1);
    let mut paired: Vec<Option<usize>> = bones.iter().map(exact).collect();
    let mut is_taken = vec![false; joints.len()];
    paired.iter().flatten().for_each(|joint| is_taken[*joint] = true);
    for (role, joint) in model.humanoid.roles() {
        namesakes.entry(plain(role.name())).or_insert_with(|| vec![joint]);
    }

    for &bone in order {
        let name = &bones[bone].name;
        if paired[bone].is_some() || name.is_empty() {
            continue;
        }
        let shared = namesakes.get(&plain(unnumbered(name, &['#', '_', '.']))).filter(|joints| joints.len() > 1);
        let anchor =
            std::iter::successors(bones[bone].parent, |above| bones[*above].parent).find_map(|above| paired[above]);
        let steps_to_anchor = |joint: usize| {
            let steps = |kind| model.skeleton_for(kind).ancestry(joint).position(|above| Some(above) == anchor);
            [SkeletonKind::Authored, SkeletonKind::Played].into_iter().filter_map(steps).min().unwrap_or(usize::MAX)
        };
        let candidates = shared.into_iter().chain(namesakes.get(&plain(name))).flatten().copied();
        paired[bone] = candidates
            .filter(|joint| !is_taken[*joint])
            .min_by_key(|joint| (steps_to_anchor(*joint), joints[*joint].name != *name))
            .inspect(|joint| is_taken[*joint] = true);
    }
    paired
}
