//! A character's named sockets, and the places on other characters that its modifiers follow.

use super::{Character, Scene};
use crate::error::{Error, Result, bail};
use crate::math::Transform;
use crate::modifier::ik::{FollowedPlace, Whereabouts};
use crate::rig::Socket;
use glam::{DVec3, Quat, Vec3};
use std::sync::Arc;

const MAX_SOCKETS: usize = 1024;

impl Character {
    /// Gives it a socket by name.
    pub fn add_socket(&mut self, name: Arc<str>, socket: Socket) -> Result<()> {
        if self.sockets.iter().any(|(other, _)| *other == name) {
            bail!("there is a socket named '{name}' already");
        } else if self.sockets.len() == MAX_SOCKETS {
            bail!("a character can have at most {MAX_SOCKETS} sockets");
        }
        self.sockets.push((name, socket));
        Ok(())
    }

    /// Whether any socket has been declared on it.
    pub fn has_sockets(&self) -> bool {
        !self.sockets.is_empty()
    }

    /// Finds a socket that was declared, a palm, or a joint by its name or role.
    pub fn socket(&self, name: &str) -> Result<Socket> {
        let found = self.declared_socket(name).or_else(|| Socket::of_model(self.model(), self.scale(), name).ok());
        let names = || self.sockets.iter().map(|(name, _)| &**name).chain(Socket::names_in(self.model()));
        found.ok_or_else(|| Error::unknown("socket or joint", name, names()))
    }

    /// Does what [`Self::socket`] does, but gives a joint its own axes.
    pub fn socket_or_bone(&self, name: &str) -> Result<Socket> {
        let bone = || self.model().joint(name).ok().map(Socket::along_bone);
        self.declared_socket(name).or_else(bone).map_or_else(|| self.socket(name), Ok)
    }

    fn declared_socket(&self, name: &str) -> Option<Socket> {
        self.sockets.iter().find(|(other, _)| **other == *name).map(|(_, socket)| *socket)
    }

    fn scale(&self) -> f32 {
        self.movement.scale as f32
    }

    /// A socket's position and rotation in the world, as last published.
    pub fn socket_in_world(&self, socket: &Socket) -> (DVec3, Quat) {
        let place = self.socket_under(self.root().rotation, socket);
        (self.movement.position + place.translation.as_dvec3(), place.rotation.normalize())
    }

    /// A socket in the character's own space, which faces +Z and is in metres, as last published.
    pub(super) fn socket_in_character(&self, socket: &Socket) -> Transform {
        self.socket_under(Quat::from_rotation_y(self.model().humanoid.turn), socket)
    }

    /// A socket in metres from the character's origin, with model space turned by `rotation`.
    fn socket_under(&self, rotation: Quat, socket: &Socket) -> Transform {
        let root = Transform { translation: Vec3::ZERO, rotation, scale: Vec3::splat(self.scale()) };
        let joint = socket.joint.map_or(root, |joint| Transform {
            translation: root.point(self.published.joints[joint].matrix().translation.into()),
            rotation: rotation * self.model().skeleton.rotation_of(&self.pose, joint),
            ..root
        });
        socket.at(&joint)
    }
}

impl Scene {
    /// Has a character's modifiers follow a place on another. Its index is the count of those that it follows already.
    pub fn follow(&mut self, follower: usize, place: FollowedPlace) {
        if self.characters[follower].followed.is_empty() {
            Arc::make_mut(&mut self.followers).push(follower);
        }
        self.characters[follower].followed.push(place);
    }

    /// Finds each place that is followed before anyone moves, so that the order of the characters does not matter.
    pub(super) fn locate_followed(&mut self) {
        for &follower in self.followers.iter() {
            for index in 0..self.characters[follower].followed.len() {
                let place = &self.characters[follower].followed[index];
                let Some(other) = self.characters.get_index_of(&place.character) else { continue };
                let whereabouts = match self.as_carried_by(follower, other, &place.socket) {
                    Some(socket) => Whereabouts::Carried(socket),
                    None => {
                        let in_world = |other: &Character| other.socket_in_world(&place.socket);
                        let (position, rotation) = self.characters[other].shown(self.time(), in_world);
                        Whereabouts::World(position, rotation)
                    }
                };
                self.characters[follower].followed[index].whereabouts = whereabouts;
            }
        }
    }
}
