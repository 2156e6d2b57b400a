//! What a character's motion leaves behind: the trails of its joints, and the marks of its feet.

use super::dress::ghost_color;
use super::{joint_position, posed, samples, span};
use crate::analysis::{Footing, soles};
use crate::editor::History;
use crate::editor::ui::Status;
use crate::view::{Frame, Label, outlined};
use glam::{Vec3, Vec4};
use moonrig_core::scene::{Character, DebugLine, srgb};
use std::ops::RangeInclusive;

/// Seconds that are shown when no range is looped.
const TRAIL: f64 = 2.0;
const CONTACTS: f64 = 4.0;
/// Contacts need every tick, so of a long range only this many on each side of the shown one are walked.
const MOST_TICKS: u64 = 600;
/// Slides that are worth a look, and that anyone would see, as shares of the character's size.
const SLIGHT: f32 = 0.005;
const PLAIN: f32 = 0.015;

/// One joint's path, over the ghost's.
pub fn trails(character: &Character, joint: usize, status: &Status) -> Vec<DebugLine> {
    let (model, span) = (character.model(), span(status, TRAIL, 0.0));
    let path = |history, color| trail(history, &character.name, &model.skeleton.joints()[joint].name, &span, color);
    let mut marks = status.ghost.map_or(Vec::new(), |ghost| path(ghost, ghost_color()));
    marks.extend(path(status.history, srgb(crate::view::side_color(model, joint))));
    marks
}

/// With a bead at each sample, whose spacing shows the speed. A teleport leaves a gap.
fn trail(history: &History, name: &str, joint: &str, span: &RangeInclusive<u64>, color: Vec4) -> Vec<DebugLine> {
    let place =
        |tick| posed(history, name, tick).and_then(|then| Some((joint_position(then, joint)?, then.teleport_count)));
    let places: Vec<(Vec3, u32)> = samples(span).filter_map(place).collect();
    let steps = places.windows(2).filter(|pair| pair[0].1 == pair[1].1);
    steps
        .flat_map(|pair| [DebugLine::line(pair[0].0, pair[1].0, color, 1.5), DebugLine::point(pair[1].0, color, 3.5)])
        .collect()
}

/// One foot's time on the ground.
struct Contact {
    landed: Vec3,
    /// Metres, as the metrics count them.
    slid: f32,
    /// The sum of its slips, each in the direction that the ankle went.
    drift: Vec3,
}

#[derive(Default)]
struct Foot {
    footing: Footing,
    /// While it is down: its contact's index, and where its ankle last was.
    down: Option<(usize, Vec3)>,
}

/// A dot where each foot landed, and a line as far as it slid.
pub fn contacts(frame: &mut Frame, character: &Character, status: &Status) {
    let (span, now) = (span(status, CONTACTS, 0.0), status.scene.tick);
    let ticks = *span.start().max(&now.saturating_sub(MOST_TICKS))..=*span.end().min(&(now + MOST_TICKS));
    let size = character.model().landmarks().size * character.scale as f32;
    let mut marks = Vec::new();
    let mut add = |contact: &Contact, color| {
        marks.push(DebugLine::line(contact.landed, contact.landed + contact.drift, color, 4.0));
        marks.push(DebugLine::point(contact.landed, color, 9.0));
    };
    for contact in status.ghost.iter().flat_map(|ghost| find_contacts(ghost, &character.name, ticks.clone())) {
        add(&contact, ghost_color());
    }
    for contact in find_contacts(status.history, &character.name, ticks) {
        let level = [SLIGHT, PLAIN].iter().filter(|share| contact.slid > **share * size).count();
        add(&contact, srgb([0x66e08c, 0xf5be5a, 0xff5c5c][level]));
        let text = || format!("slid {:.0} mm", 1e3 * contact.slid).into();
        frame.labels.extend((level > 0).then(|| Label { at: contact.landed, text: text() }));
    }
    frame.debug_lines.extend(outlined(marks));
}

fn find_contacts(history: &History, name: &str, ticks: RangeInclusive<u64>) -> Vec<Contact> {
    let mut contacts: Vec<Contact> = Vec::new();
    let (mut feet, mut cuts) = (Vec::<Foot>::new(), 0);
    for (tick, character) in history.of(name, ticks).filter(|(_, character)| character.is_posed()) {
        if std::mem::replace(&mut cuts, character.teleport_count) != cuts {
            feet.clear();
        }
        for (foot, sole) in soles(character).enumerate() {
            feet.resize_with(feet.len().max(foot + 1), Default::default);
            let Foot { footing, down } = &mut feet[foot];
            let (slip, ankle) = (footing.follow(tick, &sole), Vec3::from(character.joint(sole.joint).translation));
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
