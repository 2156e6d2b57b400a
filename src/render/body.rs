//! Tells the joints of a body from the other nodes of its file.

use moonrig_core::rig::{Channel, Model};

/// Nearer than this share of the model's size, two joints are in one place.
const NEAR: f32 = 1e-3;

/// By joint, whether it is part of the body, and not a root on the ground, a control, a prop, a camera or a light.
pub fn body(model: &Model) -> Vec<bool> {
    let joints = model.skeleton.joints();
    let skinned = || model.skins.iter().flat_map(|skin| &skin.bones).map(|(joint, _)| *joint);
    let mut body = vec![false; joints.len()];
    if model.humanoid.joint("hips").is_some() {
        model.humanoid.roles().for_each(|(_, joint)| body[joint] = true);
    } else if model.skins.is_empty() {
        body = off_stage(model, vec![true; joints.len()]);
    } else {
        skinned().for_each(|joint| body[joint] = true);
        body = off_stage(model, body);
    }
    let (mut is_prop, mut has_child) = (vec![false; joints.len()], vec![false; joints.len()]);
    model.parts.iter().filter(|_| !model.skins.is_empty()).for_each(|part| is_prop[part.joint] = true);
    joints.iter().filter_map(|joint| joint.parent).for_each(|parent| has_child[parent] = true);
    for (index, joint) in joints.iter().enumerate() {
        body[index] |= joint.parent.is_some_and(|parent| body[parent]) && (has_child[index] || !is_prop[index]);
    }
    // A lone joint beside real limbs is a camera, a light or a marker.
    let mut linked = vec![false; joints.len()];
    for (index, joint) in joints.iter().enumerate().filter(|(index, _)| body[*index]) {
        if let Some(parent) = joint.parent.filter(|parent| body[*parent]) {
            (linked[index], linked[parent]) = (true, true);
        }
    }
    [linked, body].into_iter().find(|chosen| chosen.contains(&true)).unwrap_or_else(|| vec![true; joints.len()])
}

/// Leaves out the joints that hold the body at the origin: those that are named so, or that a child moves away from.
fn off_stage(model: &Model, mut body: Vec<bool>) -> Vec<bool> {
    let (joints, near) = (model.skeleton.joints(), NEAR * model.bounds.size().length());
    let (mut travels, mut is_left) = (vec![false; joints.len()], vec![false; joints.len()]);
    for track in model.takes.iter().flat_map(|take| &take.tracks) {
        let Channel::Translation(joint) = track.channel else { continue };
        let slack = NEAR * track.key(0).length().max(near);
        travels[joint] |= (1..track.times.len()).any(|key| track.key(key).distance(track.key(0)) > slack);
    }
    let mut is_origin = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        let is_there = model.skeleton.rest_matrices()[index].translation.length() <= near;
        is_origin.push(is_there && joint.parent.is_none_or(|parent| is_origin[parent]));
        joint.parent.into_iter().for_each(|parent| is_left[parent] |= travels[index]);
    }
    for (index, joint) in joints.iter().enumerate().rev().filter(|(index, _)| is_origin[*index]) {
        let name = joint.name.to_lowercase();
        let is_named = ["root", "armature", "scene", "reference"].iter().any(|word| name.contains(word));
        if is_left[index] || (is_named && !travels[index]) {
            body[index] = false;
            joint.parent.into_iter().for_each(|parent| is_left[parent] = true);
        }
    }
    body
}
