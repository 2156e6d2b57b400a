//! Finds what a click in the picture lands on, and marks what is selected.

use super::Lens;
use crate::editor::ui::selection::Selection;
use crate::view::{Frame, Label, outlined};
use egui::Pos2;
use glam::{BVec3, Vec3};
use moonrig_core::math::fraction_along;
use moonrig_core::scene::{Character, DebugLine, Finish, Scene, srgb};

/// A click hits a character within this fraction of its size from a bone.
const THICKNESS: f32 = 0.07;
/// A click hits a joint within this many points of it.
const JOINT_REACH: f32 = 14.0;
const SELECTED: u32 = 0xffc857;

/// Selects the nearest character or piece under the pointer. On the selected character it selects a joint.
pub(super) fn select(selection: &mut Selection, scene: &Scene, lens: &Lens, pointer: Pos2) {
    let (eye, ray) = (lens.camera.eye(), lens.ray(pointer));
    let hits = scene.characters.values().filter_map(|character| Some((character, distance_to(character, eye, ray)?)));
    let nearest = hits.min_by(|a, b| a.1.total_cmp(&b.1));
    let ground = scene.ground.ray(eye, ray, nearest.map_or(f32::MAX, |(_, distance)| distance));
    match (ground.and_then(|hit| hit.piece), nearest) {
        (None, Some((character, _))) => {
            let is_again =
                selection.piece.is_none() && selection.character(scene).is_some_and(|it| it.name == character.name);
            *selection = Selection::of_character(character.name.clone());
            selection.joint = is_again.then(|| joint_under(character, lens, pointer)).flatten();
        }
        (piece, _) => (selection.piece, selection.joint) = (piece, None),
    }
}

/// Returns the metres along a ray at which it meets a character: near one of its bones, or for a prop in its box.
fn distance_to(character: &Character, eye: Vec3, ray: Vec3) -> Option<f32> {
    let model = character.has_ticked().then(|| character.model())?;
    let body = &model.landmarks().body;
    if body.len() <= 2 {
        let to_model = character.root().matrix().inverse();
        let (from, along) = (to_model.transform_point3(eye), to_model.transform_vector3(ray));
        let [a, b] = [model.bounds.min, model.bounds.max].map(|corner| (corner - from) / along);
        let (enters, leaves) = (a.min(b).max_element(), a.max(b).min_element());
        return (0.0 <= enters && enters <= leaves).then_some(enters);
    }
    let radius = THICKNESS * model.landmarks().size * character.movement.scale as f32;
    let from_eye = |joint: usize| character.joint_position(joint).as_vec3() - eye;
    let on_bone = |&joint: &usize| {
        let end = from_eye(joint);
        let start = model.skeleton.joints()[joint].parent.filter(|_| joint != body[0]).map_or(end, from_eye);
        let [a, b] = [start, end].map(|point| point.reject_from_normalized(ray));
        let nearest = start.lerp(end, fraction_along(b - a, -a));
        (nearest.dot(ray) > 0.0 && nearest.reject_from_normalized(ray).length() < radius)
            .then(|| nearest.dot(ray) - radius)
    };
    body.iter().filter_map(on_bone).reduce(f32::min)
}

fn joint_under(character: &Character, lens: &Lens, pointer: Pos2) -> Option<String> {
    let model = character.model();
    let away =
        |&joint: &usize| Some((joint, lens.project(character.joint_position(joint).as_vec3())?.distance(pointer)));
    let (joint, points) = model.landmarks().body.iter().filter_map(away).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (points < JOINT_REACH).then(|| model.skeleton.joints()[joint].name.clone())
}

/// Draws a box around the selected piece, or a dot and a name on the selected joint. With `flashes`, it also outlines
/// the selected character.
pub(super) fn mark(frame: &mut Frame, selection: &Selection, scene: &Scene, flashes: bool) {
    let color = srgb(SELECTED);
    if let Some(piece) = selection.piece.and_then(|piece| scene.ground.pieces.get(piece)) {
        let bounds = piece.bounds();
        let corner =
            |index: u8| Vec3::select(BVec3::from([1, 2, 4].map(|bit| index & bit == 0)), bounds.min, bounds.max);
        let edges = (0..8).flat_map(|from| {
            [1, 2, 4].into_iter().filter(move |bit| from & bit == 0).map(move |bit| [from, from | bit])
        });
        return frame.debug_lines.extend(edges.map(|[from, to]| DebugLine::line(corner(from), corner(to), color, 1.5)));
    }
    let Some(instance) = frame.instances.get(selection.index(scene)) else { return };
    if let Some(joint) = selection.joint.as_ref().and_then(|name| instance.model.skeleton.find(name)) {
        let (at, text) = (instance.joint_position(joint), instance.model.skeleton.joints()[joint].name.as_str().into());
        frame.debug_lines.extend(outlined(vec![DebugLine::point(at, color, 8.0)]));
        frame.labels.insert(0, Label { at, text });
    } else if flashes {
        let mut outline = instance.clone();
        outline.look.finish = Finish::Outline(color);
        frame.ghosts.push(outline);
    }
}
