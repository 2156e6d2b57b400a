//! Who is talking with whom, for the characters that attend to a conversation.

use super::{Character, Scene};
use crate::modifier::acting::{Partner, loudness};
use crate::rig::Role;
use glam::DVec3;

/// Characters talk with each other within this many times the height of the one that attends.
const EARSHOT: f64 = 5.0;

impl Scene {
    /// Finds each one's partner before anyone moves: the nearest other speaker, or else its last partner, or else, once
    /// it speaks itself, whoever is nearest.
    pub(super) fn find_partners(&mut self) {
        if self.conversers.is_empty() {
            return;
        }
        let said = self.voices.lines.iter().filter_map(|line| self.characters.get_index_of(line.speaker.as_ref()?));
        let speakers: Vec<usize> = said.collect();
        for &index in self.conversers.iter() {
            let own = &self.characters[index];
            let earshot = EARSHOT * f64::from(own.model().bounds.size().y) * own.movement.scale;
            let distance = |other: &usize| self.characters[*other].movement.position.distance(own.movement.position);
            let nearest = |others: &mut dyn Iterator<Item = usize>| {
                let near = others.filter(|other| *other != index && distance(other) < earshot);
                near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
            };
            let last = own.partner.as_ref().and_then(|partner| self.characters.get_index_of(&partner.name));
            let has_head = |other: &usize| self.characters[*other].model().humanoid.joint(Role::HEAD).is_some();
            let found =
                nearest(&mut speakers.iter().copied()).or_else(|| nearest(&mut last.into_iter())).or_else(|| {
                    speakers.contains(&index).then(|| nearest(&mut (0..self.characters.len()).filter(has_head)))?
                });
            let partner = found.map(|other| &self.characters[other]).map(|other| Partner {
                name: other.name.clone(),
                eyes: other.shown(self.time(), Character::eye_position),
                loudness: loudness(self.voices.said_by(&other.name)),
            });
            self.characters[index].partner = partner.map(Box::new);
        }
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
