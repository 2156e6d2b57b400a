//! Where the camera is in each frame of a picture or a film.

use super::Args;
use crate::render::{Angle, Camera};
use crate::view::{Frame, RenderInstance};
use glam::Vec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::scene::Scene;

pub struct FilmCamera {
    camera: Camera,
    /// Whether the script's camera is used in the frames that have one.
    is_scripted: bool,
    follows: Follows,
    /// The scene time of the last frame, in seconds.
    time: f64,
}

enum Follows {
    Nothing,
    Character(usize),
    /// One joint of one character, both by index, for a close-up.
    Joint {
        character: usize,
        joint: usize,
        /// Metres from the joint to the camera's focus, in world space.
        offset: Vec3,
    },
}

impl FilmCamera {
    /// Frames all that the chosen characters do in `survey`, a sample of the film's frames that includes the first.
    pub fn new(args: &Args, scene: &Scene, survey: &[Frame]) -> Result<Self> {
        let is_scripted =
            args.yaw.or(args.pitch).is_none() && args.character.as_ref().or(args.focus.as_ref()).is_none();
        let Angle { yaw, pitch } = Angle::default();
        let [width, height] = args.size();
        let angle = Angle { yaw: args.yaw.unwrap_or(yaw), pitch: args.pitch.unwrap_or(pitch) };
        let aspect = width as f32 / height as f32;
        let chosen = args.character.as_ref().map(|name| scene.find(name)).transpose()?;
        let one = chosen.or((args.focus.is_some() || scene.characters.len() == 1).then_some(0));
        let poses: Vec<RenderInstance> = survey.iter().filter_map(|frame| frame.instances.get(one?).cloned()).collect();
        let (camera, follows) = match (&args.focus, poses.first().zip(one)) {
            (Some(_), None) => bail!("the scene has no character to focus on"),
            (Some(joint), Some((instance, index))) => {
                let joint = instance.model.joint(joint)?;
                let camera = Camera::close_up(angle, instance, joint, aspect);
                let offset = camera.focus - instance.joint_position(joint);
                (camera, Follows::Joint { character: index, joint, offset })
            }
            (None, Some((_, index))) => (Camera::framing_in_place(angle, poses, aspect), Follows::Character(index)),
            (None, None) => {
                let all: Vec<RenderInstance> =
                    survey.iter().flat_map(|frame| frame.instances.iter().cloned()).collect();
                (Camera::framing_from(angle, &all, aspect), Follows::Nothing)
            }
        };
        Ok(Self { camera, is_scripted, follows, time: 0.0 })
    }

    /// Returns the camera for the next frame. Frames must come in order.
    pub fn camera(&mut self, frame: &Frame) -> Camera {
        let dt = frame.time - std::mem::replace(&mut self.time, frame.time);
        match self.follows {
            Follows::Character(index) if let Some(instance) = frame.instances.get(index) => {
                self.camera.follow(instance, dt as f32)
            }
            Follows::Joint { character, joint, offset } if let Some(instance) = frame.instances.get(character) => {
                self.camera.focus = instance.joint_position(joint) + offset
            }
            _ => {}
        }
        match frame.viewpoint {
            Some(view) if self.is_scripted => Camera::at(&view),
            _ => self.camera.clone(),
        }
    }
}
