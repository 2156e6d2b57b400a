//! Adds ghosts, marks and names to a frame.

use super::{View, posed, tracks};
use crate::editor::ui::Status;
use crate::editor::ui::theme::GHOST;
use crate::view::{Frame, Label, RenderInstance, outlined};
use glam::Vec4;
use moonrig_core::scene::{Character, DebugLine, Finish, srgb};

const GHOST_OPACITY: f32 = 0.42;
/// Onion skins: how many on each side of the shown tick, and the seconds between them.
const SKINS: i64 = 3;
const SKIN_SPACING: f64 = 0.1;
const EARLIER: u32 = 0x4da6ff;
const LATER: u32 = 0x66e08c;
/// As a share of the model's size.
const LONGEST_AXIS: f32 = 0.03;
const AXES: [u32; 3] = [0xff5555, 0x55e070, 0x5c9dff];

impl View {
    pub fn dress(&self, frame: &mut Frame, selected: Option<&Character>, status: &Status) {
        // Rounding must not push a whole tick past the end of a history.
        let ticks = (frame.time * status.scene.rate * 4096.0).round() / 4096.0;
        let old = status.ghost.filter(|_| !self.hides_ghost).and_then(|ghost| ghost.frame(ticks)).unwrap_or_default();
        frame.ghosts.extend(old.instances.into_iter().map(|figure| figure.ghost(ghost_color().with_w(GHOST_OPACITY))));
        let Some(character) = selected else { return };
        let Some(index) = frame.instances.iter().position(|figure| figure.name == character.name) else { return };
        if self.gizmos {
            frame.debug_lines.extend(character.gizmos());
        }
        if self.bind_pose {
            frame.instances[index] = frame.instances[index].in_bind_pose();
            frame.ghosts.retain(|ghost| ghost.name != character.name);
        } else {
            self.add_motion(frame, character, status);
        }
        let figure = &mut frame.instances[index];
        if let Some(joint) = self.weighed.as_ref().and_then(|name| figure.model.skeleton.find(name)) {
            figure.look.finish = Finish::Weights(joint);
            frame.labels.push(label(figure, joint));
            frame.debug_lines.extend(outlined(vec![DebugLine::point(figure.joint_position(joint), Vec4::ONE, 7.0)]));
        }
        if self.skeleton {
            frame.debug_lines.extend(figure.skeleton_lines());
        }
        if self.axes {
            frame.debug_lines.extend(axes(figure));
        }
        if self.names {
            // Those nearest the hips first, which leaves fingers for a closer look.
            let mut joints = figure.model.landmarks().body.clone();
            joints.sort_by_cached_key(|&joint| figure.model.skeleton.ancestry(joint).count());
            frame.labels.extend(joints.into_iter().map(|joint| label(figure, joint)));
        }
    }

    fn add_motion(&self, frame: &mut Frame, character: &Character, status: &Status) {
        if self.onion_skin {
            frame.ghosts.extend(onion_skins(character, status));
        }
        let model = character.model();
        let feet = crate::analysis::soles(character).map(|sole| sole.joint).filter(|_| self.foot_trails);
        for joint in feet.chain(self.trails.iter().filter_map(|name| model.skeleton.find(name))) {
            frame.debug_lines.extend(tracks::trails(character, joint, status));
        }
        if self.contacts {
            tracks::contacts(frame, character, status);
        }
    }
}

pub fn ghost_color() -> Vec4 {
    egui::Rgba::from(GHOST).to_array().into()
}

fn label(figure: &RenderInstance, joint: usize) -> Label {
    Label { at: figure.joint_position(joint), text: figure.model.skeleton.joints()[joint].name.as_str().into() }
}

fn onion_skins(character: &Character, status: &Status) -> impl Iterator<Item = RenderInstance> {
    let spacing = (SKIN_SPACING * status.scene.rate).ceil() as i64;
    (-SKINS..=SKINS).filter(|step| *step != 0).filter_map(move |step| {
        let then = posed(status.history, &character.name, status.scene.tick.checked_add_signed(step * spacing)?)?;
        let opacity = 0.42 / (step.abs() as f32 + 0.5);
        let time = status.scene.time() + (step * spacing) as f64 * status.scene.dt();
        Some(RenderInstance::of(then, time).ghost(srgb(if step < 0 { EARLIER } else { LATER }).with_w(opacity)))
    })
}

/// Each joint's are no longer than half its bone, so that a hand does not vanish under them.
fn axes(figure: &RenderInstance) -> impl Iterator<Item = DebugLine> {
    let landmarks = figure.model.landmarks();
    let longest = LONGEST_AXIS * landmarks.size * figure.root.scale.abs().max_element();
    landmarks.body.iter().flat_map(move |&joint| {
        let (origin, parent) = (figure.joint_position(joint), figure.model.skeleton.joints()[joint].parent);
        let bone = parent.map_or(f32::INFINITY, |parent| figure.joint_position(parent).distance(origin));
        let length = (bone / 2.0).max(longest / 5.0).min(longest);
        (0..3).map(move |axis| {
            let direction = glam::Vec3::from(figure.joints[joint].matrix3.col(axis)).normalize_or_zero();
            DebugLine::line(origin, origin + direction * length, srgb(AXES[axis]), 2.0)
        })
    })
}
