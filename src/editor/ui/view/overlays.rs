//! The overlays that the View tab adds to a frame: onion skins, joint axes and names, motion trails and foot contacts.

use super::{joint_position, posed, samples, span};
use crate::analysis::{FootContact, soles};
use crate::editor::History;
use crate::editor::ui::Status;
use crate::editor::ui::theme::GHOST;
use crate::view::{Frame, Label, RenderInstance, outlined};
use glam::{Vec3, Vec4};
use moonrig_core::scene::{Character, DebugLine, Finish, srgb};
use std::ops::RangeInclusive;

const GHOST_OPACITY: f32 = 0.8;
/// How many onion skins are drawn on each side of the shown tick.
const ONION_SKINS: i64 = 3;
/// Seconds between onion skins.
const ONION_SPACING: f64 = 0.1;
const EARLIER: u32 = 0x4da6ff;
const LATER: u32 = 0x66e08c;
/// The longest that a joint's axis is drawn, as a fraction of the model's size.
const LONGEST_AXIS: f32 = 0.03;
const AXES: [u32; 3] = [0xff5555, 0x55e070, 0x5c9dff];
/// Seconds of a joint's trail that are shown when no range is looped.
const TRAIL: f64 = 2.0;
/// Seconds of foot contacts that are shown when no range is looped.
const CONTACTS: f64 = 4.0;
/// Contacts need every tick, so of a long range only this many on each side of the shown one are walked.
const MAX_TICKS: u64 = 600;
/// A foot slide that is worth a look, as a fraction of the character's size.
const SLIGHT_SLIDE: f32 = 0.005;
/// A foot slide that anyone would see, as a fraction of the character's size.
const PLAIN_SLIDE: f32 = 0.015;

/// Draws an instance of the version before the last save: as an outline, or else see-through and moved `beside`.
pub fn ghost(mut instance: RenderInstance, beside: Option<Vec3>) -> RenderInstance {
    let Some(offset) = beside else {
        instance.look.finish = Finish::Outline(ghost_color());
        return instance;
    };
    for joint in &mut instance.joints {
        joint.translation += glam::Vec3A::from(offset);
    }
    instance.ghost(ghost_color().with_w(GHOST_OPACITY))
}

/// Returns the offset that stands a ghost beside a character, as the camera sees them.
pub fn beside(character: &Character, status: &Status) -> Vec3 {
    let size = character.model().landmarks().size * character.movement.scale as f32;
    status.camera.rotation() * Vec3::NEG_X * 0.6 * size
}

fn ghost_color() -> Vec4 {
    egui::Rgba::from(GHOST).to_array().into()
}

pub fn label(instance: &RenderInstance, joint: usize) -> Label {
    Label { at: instance.joint_position(joint), text: instance.model.skeleton.joints()[joint].name.as_str().into() }
}

pub fn onion_skins(character: &Character, status: &Status) -> impl Iterator<Item = RenderInstance> {
    let spacing = (ONION_SPACING * status.scene.rate).ceil() as i64;
    (-ONION_SKINS..=ONION_SKINS).filter(|step| *step != 0).filter_map(move |step| {
        let then = posed(status.history, &character.name, status.scene.tick.checked_add_signed(step * spacing)?)?;
        let opacity = 0.42 / (step.abs() as f32 + 0.5);
        let time = status.scene.time() + (step * spacing) as f64 * status.scene.dt();
        Some(RenderInstance::of(then, time).ghost(srgb(if step < 0 { EARLIER } else { LATER }).with_w(opacity)))
    })
}

/// Draws each body joint's axes. They are no longer than half its bone, so that a hand does not vanish under them.
pub fn axes(instance: &RenderInstance) -> impl Iterator<Item = DebugLine> {
    let landmarks = instance.model.landmarks();
    let longest = LONGEST_AXIS * landmarks.size * instance.root.scale.abs().max_element();
    landmarks.body.iter().flat_map(move |&joint| {
        let origin = instance.joint_position(joint);
        let parent = instance.model.skeleton.joints()[joint].parent;
        let bone = parent.map_or(f32::INFINITY, |parent| instance.joint_position(parent).distance(origin));
        let length = (bone / 2.0).max(longest / 5.0).min(longest);
        (0..3).map(move |axis| {
            let direction = glam::Vec3::from(instance.joints[joint].matrix3.col(axis)).normalize_or_zero();
            DebugLine::line(origin, origin + direction * length, srgb(AXES[axis]), 2.0)
        })
    })
}

/// Draws one joint's motion trail, over the ghost's.
pub fn trails(character: &Character, joint: usize, status: &Status) -> Vec<DebugLine> {
    let model = character.model();
    let span = span(status, TRAIL, 0.0);
    let path = |history, color| trail(history, &character.name, &model.skeleton.joints()[joint].name, &span, color);
    let mut lines = status.ghost.map_or(Vec::new(), |ghost| path(ghost, ghost_color()));
    lines.extend(path(status.history, srgb(crate::view::side_color(model, joint))));
    lines
}

/// Draws a joint's path with a bead at each sample, whose spacing shows the speed. A teleport leaves a gap.
fn trail(history: &History, name: &str, joint: &str, span: &RangeInclusive<u64>, color: Vec4) -> Vec<DebugLine> {
    let sample = |tick| {
        posed(history, name, tick).and_then(|then| Some((joint_position(then, joint)?, then.movement.teleport_count)))
    };
    let points: Vec<(Vec3, u32)> = samples(span).filter_map(sample).collect();
    let steps = points.windows(2).filter(|pair| pair[0].1 == pair[1].1);
    steps
        .flat_map(|pair| [DebugLine::line(pair[0].0, pair[1].0, color, 1.5), DebugLine::point(pair[1].0, color, 3.5)])
        .collect()
}

/// One foot's time on the ground.
struct Contact {
    landed: Vec3,
    /// The metres that it slid, as the metrics count them.
    slid: f32,
    /// The sum of its slips, each in the direction that the ankle went.
    drift: Vec3,
}

#[derive(Default)]
struct Foot {
    tracker: FootContact,
    /// The index of its contact and its ankle's last position in the world, while it is down.
    down: Option<(usize, Vec3)>,
}

/// Draws a dot where each foot landed, and a line as far as it slid.
pub fn contacts(frame: &mut Frame, character: &Character, status: &Status) {
    let span = span(status, CONTACTS, 0.0);
    let now = status.scene.tick;
    let ticks = *span.start().max(&now.saturating_sub(MAX_TICKS))..=*span.end().min(&(now + MAX_TICKS));
    let size = character.model().landmarks().size * character.movement.scale as f32;
    let mut lines = Vec::new();
    let mut add = |contact: &Contact, color| {
        lines.push(DebugLine::line(contact.landed, contact.landed + contact.drift, color, 4.0));
        lines.push(DebugLine::point(contact.landed, color, 9.0));
    };
    for contact in status.ghost.iter().flat_map(|ghost| find_contacts(ghost, &character.name, ticks.clone())) {
        add(&contact, ghost_color());
    }
    for contact in find_contacts(status.history, &character.name, ticks) {
        let level = [SLIGHT_SLIDE, PLAIN_SLIDE].iter().filter(|limit| contact.slid > **limit * size).count();
        add(&contact, srgb([0x66e08c, 0xf5be5a, 0xff5c5c][level]));
        if level > 0 {
            frame.labels.push(Label { at: contact.landed, text: format!("slid {:.0} mm", 1e3 * contact.slid).into() });
        }
    }
    frame.debug_lines.extend(outlined(lines));
}

fn find_contacts(history: &History, name: &str, ticks: RangeInclusive<u64>) -> Vec<Contact> {
    let mut contacts: Vec<Contact> = Vec::new();
    let mut feet = Vec::<Foot>::new();
    let mut teleports = 0;
    for (tick, character) in history.of(name, ticks).filter(|(_, character)| character.is_posed()) {
        if std::mem::replace(&mut teleports, character.movement.teleport_count) != teleports {
            feet.clear();
        }
        for (foot, sole) in soles(character).enumerate() {
            feet.resize_with(feet.len().max(foot + 1), Default::default);
            let Foot { tracker, down } = &mut feet[foot];
            let slip = tracker.follow(tick, &sole);
            let ankle = Vec3::from(character.joint(sole.joint).translation);
            *down = sole.is_down.then(|| {
                let (index, was) = down.unwrap_or_else(|| {
                    contacts.push(Contact { landed: sole.position.as_vec3(), slid: 0.0, drift: Vec3::ZERO });
                    (contacts.len() - 1, ankle)
                });
                contacts[index].slid += slip;
                contacts[index].drift += slip * (ankle - was).with_y(0.0).normalize_or_zero();
                (index, ankle)
            });
        }
    }
    contacts
}
