//! Characters that ride on another's joint, as a sword does in a hand.

use super::Scene;
use crate::error::{Result, bail};
use crate::math::Transform;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Carriers that one character can have above it.
const MAX_DEPTH: usize = 32;

/// By name, so that it outlives a reload.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub carrier: Arc<str>,
    pub joint: Arc<str>,
    /// Metres along the joint's own axes. The joint's scale is not inherited, as it is often a matter of units.
    pub offset: Vec3,
    pub turn: Quat,
}

impl Scene {
    pub fn attach(&mut self, rider: usize, attachment: Option<Attachment>) -> Result<()> {
        let carrier = attachment.as_ref().and_then(|attachment| self.characters.get_index_of(&attachment.carrier));
        let mut above = std::iter::successors(carrier, |&carrier| self.carrier_of(carrier));
        if above.by_ref().take(MAX_DEPTH).any(|carrier| carrier == rider) {
            bail!("'{}' can't ride on itself, directly or through others", self.characters[rider].name);
        } else if above.next().is_some() {
            bail!("attachments can nest at most {MAX_DEPTH} deep");
        }
        self.characters[rider].attachment = attachment.map(Box::new);
        self.seat(rider, MAX_DEPTH);
        Ok(())
    }

    /// Moves every rider to where its carrier's joint shows now.
    pub fn seat_riders(&mut self) {
        for rider in 0..self.characters.len() {
            if self.characters[rider].attachment.is_some() {
                self.seat(rider, MAX_DEPTH);
            }
        }
    }

    /// Keeps level of detail from skipping the poses of a character, or of any that it now rides on.
    pub fn pose_every_tick(&mut self, character: usize) {
        let mut next = Some(character);
        for _ in 0..=MAX_DEPTH {
            let Some(index) = next else { break };
            self.characters[index].is_measured = true;
            next = self.carrier_of(index);
        }
    }

    fn carrier_of(&self, rider: usize) -> Option<usize> {
        self.characters.get_index_of(&self.characters[rider].attachment.as_ref()?.carrier)
    }

    fn seat(&mut self, rider: usize, depth: usize) {
        let carrier = self.carrier_of(rider).filter(|_| depth > 0);
        carrier.into_iter().for_each(|carrier| self.seat(carrier, depth - 1));
        let seat = carrier.and_then(|carrier| self.seat_on(carrier, self.characters[rider].attachment.as_ref()?));
        let rider = &mut self.characters[rider];
        rider.seat = seat.map(|seat| seat.rotation);
        rider.position = seat.map_or(rider.position, |seat| seat.translation.as_dvec3());
        rider.update_root();
    }

    fn seat_on(&self, carrier: usize, attachment: &Attachment) -> Option<Transform> {
        self.characters[carrier].shown(self.time(), |carrier| {
            let joint = carrier.model().joint(&attachment.joint).ok()?;
            let rotation = carrier.root.rotation * carrier.model().skeleton.rotation_of(&carrier.pose, joint);
            let translation = Vec3::from(carrier.joint(joint).translation) + rotation * attachment.offset;
            Some(Transform { translation, rotation: (rotation * attachment.turn).normalize(), scale: Vec3::ONE })
        })
    }
}
