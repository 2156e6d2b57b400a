//! References to characters' joints, and attachments: characters that ride on another's joint, as a sword does in a hand.

use super::{Character, Scene};
use crate::error::{Result, bail};
use crate::math::Transform;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// The most carriers that one character can have above it.
const MAX_DEPTH: usize = 32;

/// A joint of one of a scene's characters. It goes by names, so that it outlives a reload.
#[derive(Clone, Debug, PartialEq)]
pub struct JointRef {
    /// The character's name.
    pub character: Arc<str>,
    /// The joint's name or humanoid role.
    pub joint: Arc<str>,
}

impl JointRef {
    /// Refers to one of a character's joints. The error for an unknown name suggests the nearest ones.
    pub fn new(character: &Character, joint: &str) -> Result<Self> {
        character.model().joint(joint)?;
        Ok(Self { character: character.name.clone(), joint: joint.into() })
    }

    /// The character and the joint's index, or None if the scene no longer has either.
    pub fn resolve<'a>(&self, scene: &'a Scene) -> Option<(&'a Character, usize)> {
        let character = scene.characters.get(&self.character)?;
        Some((character, character.model().joint(&self.joint).ok()?))
    }
}

/// Where a character is attached.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// The joint that carries it.
    pub carrier: JointRef,
    /// Metres along the joint's own axes. The joint's scale is not inherited, as it is often a matter of units.
    pub offset: Vec3,
    /// Its rotation relative to the joint.
    pub turn: Quat,
}

impl Scene {
    /// Attaches a character to another's joint, or with None detaches it. A cycle is refused.
    pub fn attach(&mut self, rider: usize, attachment: Option<Attachment>) -> Result<()> {
        let carrier =
            attachment.as_ref().and_then(|attachment| self.characters.get_index_of(&attachment.carrier.character));
        let mut above = std::iter::successors(carrier, |&carrier| self.carrier_of(carrier));
        if above.by_ref().take(MAX_DEPTH).any(|carrier| carrier == rider) {
            bail!("'{}' can't ride on itself, directly or through others", self.characters[rider].name);
        } else if above.next().is_some() {
            bail!("attachments can nest at most {MAX_DEPTH} deep");
        }
        self.characters[rider].movement.attachment = attachment.map(Box::new);
        self.update_attachment(rider, MAX_DEPTH);
        Ok(())
    }

    /// Moves every attached character to where its carrier's joint shows now.
    pub fn update_attachments(&mut self) {
        for rider in 0..self.characters.len() {
            if self.characters[rider].movement.attachment.is_some() {
                self.update_attachment(rider, MAX_DEPTH);
            }
        }
    }

    /// Keeps level of detail from skipping the poses of a character, or of any that it now rides on.
    pub fn pose_every_tick(&mut self, character: usize) {
        let mut next = Some(character);
        for _ in 0..=MAX_DEPTH {
            let Some(index) = next else { break };
            self.characters[index].lod.is_exempt = true;
            next = self.carrier_of(index);
        }
    }

    fn carrier_of(&self, rider: usize) -> Option<usize> {
        self.characters.get_index_of(&self.characters[rider].movement.attachment.as_ref()?.carrier.character)
    }

    /// Moves a rider's carriers first, up to `depth` of them, and then the rider.
    fn update_attachment(&mut self, rider: usize, depth: usize) {
        let carrier = if depth > 0 { self.carrier_of(rider) } else { None };
        if let Some(carrier) = carrier {
            self.update_attachment(carrier, depth - 1);
        }
        let seat = carrier.and_then(|_| self.attachment_point(self.characters[rider].movement.attachment.as_ref()?));
        let rider = &mut self.characters[rider];
        rider.movement.seat = seat.map(|seat| seat.rotation);
        rider.movement.position = seat.map_or(rider.movement.position, |seat| seat.translation.as_dvec3());
        rider.update_root();
    }

    /// Where an attachment lies in the world, or None if the carrier lacks its joint.
    fn attachment_point(&self, attachment: &Attachment) -> Option<Transform> {
        let (carrier, joint) = attachment.carrier.resolve(self)?;
        carrier.shown(self.time(), |carrier| {
            let rotation = carrier.root().rotation * carrier.model().skeleton.rotation_of(&carrier.pose, joint);
            let translation = Vec3::from(carrier.joint(joint).translation) + rotation * attachment.offset;
            Some(Transform { translation, rotation: (rotation * attachment.turn).normalize(), scale: Vec3::ONE })
        })
    }
}
