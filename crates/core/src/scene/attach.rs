//! References to characters' joints and sockets, and attachments: characters that ride on another's joint, as a sword does in a hand.

use super::{Character, Scene};
use crate::error::{Result, bail};
use crate::rig::Socket;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// The most carriers that one character can have above it.
const MAX_DEPTH: usize = 32;

/// A joint or a socket of one of a scene's characters. It goes by names, so that it outlives a reload.
#[derive(Clone, Debug, PartialEq)]
pub struct JointRef {
    /// The character's name.
    pub character: Arc<str>,
    /// The socket's name, or the joint's name or humanoid role.
    pub joint: Arc<str>,
}

impl JointRef {
    /// Refers to one of a character's joints or sockets. The error for an unknown name suggests the nearest ones.
    pub fn new(character: &Character, joint: &str) -> Result<Self> {
        character.socket(joint)?;
        Ok(Self { character: character.name.clone(), joint: joint.into() })
    }

    /// The character and the place on it, or None if the scene no longer has either. A joint has its own axes.
    pub fn resolve<'a>(&self, scene: &'a Scene) -> Option<(&'a Character, Socket)> {
        let character = scene.characters.get(&self.character)?;
        Some((character, character.socket_or_bone(&self.joint).ok()?))
    }
}

/// Where a character is attached.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// The socket or the joint that carries it.
    pub carrier: JointRef,
    /// Metres along the axes of that socket or joint.
    pub offset: Vec3,
    /// Its rotation relative to that socket or joint.
    pub turn: Quat,
    /// The name of its own socket that is put there. With `None`, its origin is.
    pub socket: Option<Arc<str>>,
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

    /// Tells each character that gestures which of its joints carry others.
    pub(super) fn find_laden_joints(&mut self) {
        if self.gesturers.is_empty() {
            return;
        }
        for &gesturer in self.gesturers.iter() {
            self.characters[gesturer].laden_joints.clear();
        }
        for rider in 0..self.characters.len() {
            if let Some(carrier) = self.carrier_of(rider).filter(|carrier| self.gesturers.contains(carrier)) {
                let joint = self.seat_of(rider).and_then(|(_, seat)| seat.joint);
                self.characters[carrier].laden_joints.extend(joint);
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
        let in_world = |(carrier, seat): (usize, Socket)| {
            self.characters[carrier].shown(self.time(), |carrier| carrier.socket_in_world(&seat))
        };
        let seat = carrier.and_then(|_| self.seat_of(rider)).map(in_world);
        let rider = &mut self.characters[rider];
        rider.movement.seat = seat.map(|(_, rotation)| rotation);
        rider.movement.position = seat.map_or(rider.movement.position, |(position, _)| position);
        rider.update_root();
    }

    /// A rider's carrier, and the place on that one where the rider's origin is. It is None if either lacks its socket.
    fn seat_of(&self, rider: usize) -> Option<(usize, Socket)> {
        let (carrier, rider) = (self.carrier_of(rider)?, &self.characters[rider]);
        let attachment = rider.movement.attachment.as_ref()?;
        let seat = attachment.carrier.resolve(self)?.1.moved(attachment.offset, attachment.turn);
        let Some(name) = &attachment.socket else { return Some((carrier, seat)) };
        let socket = rider.socket(name).ok()?;
        let held = rider.shown(self.time(), |rider| rider.socket_in_character(&socket));
        let back = held.rotation.conjugate();
        Some((carrier, seat.moved(back * -held.translation, back)))
    }

    /// A socket of `rider` as one of `carrier`'s own, if that one carries it, directly or through others.
    pub(super) fn as_carried_by(&self, carrier: usize, mut rider: usize, socket: &Socket) -> Option<Socket> {
        let mut socket = *socket;
        for _ in 0..MAX_DEPTH {
            let (next, seat) = self.seat_of(rider)?;
            let place = self.characters[rider].shown(self.time(), |rider| rider.socket_in_character(&socket));
            (rider, socket) = (next, seat.moved(place.translation, place.rotation));
            if rider == carrier {
                return Some(socket);
            }
        }
        None
    }
}
