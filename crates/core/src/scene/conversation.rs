//! Who is talking with whom, for the characters that attend to a conversation.

use super::{Character, Scene};
use crate::modifier::acting::{Partner, loudness};
use crate::rig::Role;
use glam::DVec3;

/// Characters talk with each other within this many times the height of the one that attends.
const EARSHOT: f64 = 5.0;
/// A conversation is over after a lull of this many seconds.
const LONGEST_LULL: f64 = 6.0;
/// While it lasts, a stranger's voice draws a listener away only from within this many times its partner's distance.
const INTRUSION: f64 = 2.0;

impl Scene {
    /// Finds each one's partner before anyone moves.
    pub(super) fn find_partners(&mut self) {
        if self.conversers.is_empty() {
            return;
        }
        let said = self.voices.lines.iter().filter_map(|line| self.characters.get_index_of(line.speaker.as_ref()?));
        let speakers: Vec<usize> = said.collect();
        for (index, chosen) in self.conversers.iter() {
            let found = match chosen {
                Some(name) => self.characters.get_index_of(name),
                None => self.likely_partner(*index, &speakers),
            };
            let own = &self.characters[*index];
            let partner = found.map(|other| &self.characters[other]).map(|other| {
                let voice = self.voices.said_by(&other.name);
                let is_silent = voice.is_none() && !speakers.contains(index);
                Partner {
                    name: other.name.clone(),
                    eyes: other.shown(self.time(), Character::eye_position),
                    loudness: loudness(voice),
                    lull: own.partner.as_ref().filter(|_| is_silent).map_or(0.0, |last| last.lull + self.dt()),
                }
            });
            self.characters[*index].partner = partner.map(Box::new);
        }
    }

    /// A speaker talks to its last partner, or else to the nearest humanoid. A listener turns to the nearest speaker, or
    /// else stays with its last partner.
    fn likely_partner(&self, index: usize, speakers: &[usize]) -> Option<usize> {
        let own = &self.characters[index];
        let earshot = EARSHOT * f64::from(own.model().bounds.size().y) * own.movement.scale;
        let distance = |other: &usize| self.characters[*other].movement.position.distance(own.movement.position);
        let nearest = |others: &mut dyn Iterator<Item = usize>, within: f64| {
            let near = others.filter(|other| *other != index && distance(other) < within);
            near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let last = own.partner.as_ref().filter(|partner| partner.lull < LONGEST_LULL);
        let last =
            nearest(&mut last.and_then(|partner| self.characters.get_index_of(&partner.name)).into_iter(), earshot);
        if speakers.contains(&index) {
            let has_head = |other: &usize| self.characters[*other].model().humanoid.joint(Role::HEAD).is_some();
            return last.or_else(|| nearest(&mut (0..self.characters.len()).filter(has_head), earshot));
        }
        let within = last.map_or(earshot, |last| earshot.min(INTRUSION * distance(&last)));
        nearest(&mut speakers.iter().copied(), within).or(last)
    }
}

impl Character {
    /// The point between its eyes in the world, or else its head, or else the middle of its body.
    fn eye_position(&self) -> DVec3 {
        let at = |role| Some(self.joint_position(self.model().humanoid.joint(role)?));
        let between = at(Role::LEFT_EYE).zip(at(Role::RIGHT_EYE)).map(|(left, right)| left.midpoint(right));
        let middle =
            || self.movement.position + DVec3::Y * f64::from(self.model().bounds.size().y) * self.movement.scale / 2.0;
        between.or_else(|| at(Role::HEAD)).unwrap_or_else(middle)
    }
}
