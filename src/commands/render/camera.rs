//! Where the camera is in each frame of a picture or a film.

use super::Args;
use crate::render::{Angle, Camera};
use crate::view::{Frame, RenderInstance};
use glam::Vec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::scene::Scene;

pub struct FilmCamera {
    camera: Camera,
    /// The script's own camera is used in the frames that have one.
    is_scripted: bool,
    follows: Follows,
    /// Of the last frame, in seconds.
    time: f64,
}

enum Follows {
    Nothing,
    Character(usize),
    /// With the way from the joint to the camera's focus.
    Joint(usize, usize, Vec3),
}

impl FilmCamera {
    /// It frames all that the subjects do in `survey`, which holds some of the frames, the first among them.
    pub fn new(args: &Args, scene: &Scene, survey: &[Frame]) -> Result<Self> {
        let is_scripted =
            args.yaw.or(args.pitch).is_none() && args.character.as_ref().or(args.focus.as_ref()).is_none();
        let (Angle { yaw, pitch }, [width, height]) = (Angle::default(), args.size());
        let (angle, aspect) =
            (Angle { yaw: args.yaw.unwrap_or(yaw), pitch: args.pitch.unwrap_or(pitch) }, width as f32 / height as f32);
        let chosen = args.character.as_ref().map(|name| scene.find(name)).transpose()?;
        let one = chosen.or((args.focus.is_some() || scene.characters.len() == 1).then_some(0));
        let poses: Vec<RenderInstance> = survey.iter().filter_map(|frame| frame.instances.get(one?).cloned()).collect();
        let (camera, follows) = match (&args.focus, poses.first().zip(one)) {
            (Some(_), None) => bail!("the scene has no character to focus on"),
            (Some(joint), Some((instance, index))) => {
                let joint = instance.model.joint(joint)?;
                let camera = Camera::close_up(angle, instance, joint, aspect);
                let offset = camera.focus - instance.joint_position(joint);
                (camera, Follows::Joint(index, joint, offset))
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

    /// For frames in order.
    pub fn camera(&mut self, frame: &Frame) -> Camera {
        let dt = frame.time - std::mem::replace(&mut self.time, frame.time);
        match self.follows {
            Follows::Character(index) if let Some(instance) = frame.instances.get(index) => {
                self.camera.follow(instance, dt as f32)
            }
            Follows::Joint(index, joint, offset) if let Some(instance) = frame.instances.get(index) => {
                self.camera.focus = instance.joint_position(joint) + offset
            }
            _ => {}
        }
        frame.viewpoint.filter(|_| self.is_scripted).map_or_else(|| self.camera.clone(), |view| Camera::at(&view))
    }
}
