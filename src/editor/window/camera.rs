//! Controls the window's camera. It knows characters only by name, so a reload leaves the view as it is.

use crate::render::Camera;
use crate::view::Frame;
use moonrig_core::scene::CameraTrack;
use std::sync::Arc;

/// The zoom after framing, since a moving character needs more room than the pose that it was framed in.
const HEADROOM: f32 = 0.85;
/// A step of more seconds than this is a jump in time, after which the camera does not lag.
const LONGEST_FRAME: f64 = 0.6;

#[derive(Clone, Copy)]
pub enum Framing {
    Selected,
    All,
}

pub struct CameraControl {
    pub camera: Camera,
    /// Whether the camera follows the script's camera, or the selected character if there is none.
    following: bool,
    is_scripted: bool,
    /// Whether the script has a play camera, which takes the view back when the player can turn it again.
    has_play_camera: bool,
    /// Whether the mouse is the play camera's: it shows, and the scene is running.
    pub is_playing: bool,
    /// The user has moved the view away from a play camera that could not be turned, as during a pause.
    is_looking_around: bool,
    /// What to frame, as soon as there is anything.
    pub wanted: Option<Framing>,
    followed: Option<Arc<str>>,
    /// The scene time of the last frame, in seconds.
    time: f64,
}

impl Default for CameraControl {
    fn default() -> Self {
        Self {
            camera: Camera::framing(&[], 1.0),
            following: true,
            is_scripted: false,
            has_play_camera: false,
            is_playing: false,
            is_looking_around: false,
            wanted: Some(Framing::All),
            followed: None,
            time: 0.0,
        }
    }
}

impl CameraControl {
    /// Stops following the script's camera, because the user has moved the view.
    pub fn take_over(&mut self) -> &mut Self {
        if self.has_play_camera && self.following && !self.is_playing {
            self.is_looking_around = true;
        } else {
            self.following &= !self.is_scripted;
        }
        self.is_playing = false;
        self
    }

    /// Whether the view is left to the script's camera, or to the selected character if there is none.
    pub fn is_following(&self) -> bool {
        self.following && !self.is_looking_around
    }

    pub fn toggle_following(&mut self) {
        self.following = !self.is_following();
        self.is_looking_around = false;
    }

    /// Decides whose the mouse is in this frame. `is_live` says that the scene is running.
    pub fn share_with(&mut self, script: &CameraTrack, is_live: bool) {
        self.has_play_camera = script.has_play_camera();
        self.is_playing = self.following && is_live && script.is_played();
        self.is_looking_around &= self.has_play_camera && !self.is_playing;
    }

    pub fn update(&mut self, frame: &Frame, selected: usize, aspect: f32) {
        let instances = &frame.instances[..];
        let time = frame.time;
        let dt = time - std::mem::replace(&mut self.time, time);
        self.is_scripted = frame.viewpoint.is_some() && self.is_following();
        if let Some(view) = frame.viewpoint
            && self.is_following()
        {
            self.camera = Camera::at(&view);
            self.wanted = None;
            return;
        }
        let Some(selected_instance) = instances.get(selected) else { return };
        if let Some(framing) = self.wanted.take() {
            let shown =
                if matches!(framing, Framing::All) { instances } else { std::slice::from_ref(selected_instance) };
            self.camera = Camera::framing_from(self.camera.angle, shown, aspect);
            self.camera.zoom(HEADROOM);
        }
        let followed = self.following.then(|| selected_instance.name.clone());
        if std::mem::replace(&mut self.followed, followed) != self.followed {
            self.camera.stop_following();
        }
        if self.following && dt != 0.0 {
            // After a jump in time there is nothing to trail behind.
            self.camera.follow(
                selected_instance,
                if (0.0..LONGEST_FRAME).contains(&dt) { dt as f32 } else { f32::MAX.sqrt() },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::SceneSource;
    use crate::render::View;
    use moonrig_runtime::recording::Recording;

    /// Follows a script's first character for three seconds. Returns the metres that the camera rose, and the last
    /// frame's head in pixels.
    fn follow(body: &str) -> (f32, glam::Vec2) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hero.lua");
        std::fs::write(&path, format!("local mr = require 'moonrig' {body}")).unwrap();
        let mut sim = SceneSource::new(&path).open(&Recording::new(30.0, 0)).unwrap();
        let mut camera_control = CameraControl::default();
        let mut heights = Vec::new();
        for _ in 0..90 {
            sim.step(&[]);
            camera_control.update(&Frame::of(&sim.scene()), 0, 1.0);
            heights.push(camera_control.camera.focus.y);
        }
        let hero = &Frame::of(&sim.scene()).instances[0];
        let head = hero.joint_position(hero.model.joint("head").unwrap());
        (heights[89] - heights[0], View::new(&camera_control.camera, [100, 100]).project(head).unwrap())
    }

    #[test]
    fn the_camera_rises_with_a_ramp_and_keeps_the_head_in_view() {
        let (rise, head) = follow(
            "mr.ground.ramp { position = mr.vec3(0, 0, 0.5), length = 2, height = 0.9 }
            local hero = mr.character('hero', { grounded = true })
            function mr.update() hero.velocity = mr.vec3(0, 0, hero.position.z < 2.4 and 1.4 or 0) end",
        );
        assert!((0.85..0.9).contains(&rise), "it rose by {rise} m");
        assert!((10.0..40.0).contains(&head.y), "the head is at {head}");
    }

    #[test]
    fn looking_around_in_a_pause_lasts_until_the_scene_runs_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hero.lua");
        std::fs::write(&path, "local mr = require 'moonrig' mr.camera.follow(mr.character('hero'))").unwrap();
        let mut sim = SceneSource::new(&path).open(&Recording::new(30.0, 0)).unwrap();
        sim.step(&[]);
        let mut control = CameraControl::default();
        let yaw_shown = |control: &mut CameraControl, is_live| {
            control.share_with(&sim.scene().camera, is_live);
            control.update(&Frame::of(&sim.scene()), 0, 1.0);
            (control.camera.angle.yaw.rem_euclid(360.0).round(), control.is_playing)
        };
        assert_eq!(yaw_shown(&mut control, false), (180.0, false));
        control.take_over().camera.orbit(40.0, 0.0);
        assert_eq!(yaw_shown(&mut control, false), (220.0, false));
        assert_eq!(yaw_shown(&mut control, true), (180.0, true));
        control.toggle_following();
        control.take_over().camera.orbit(40.0, 0.0);
        assert_eq!(yaw_shown(&mut control, true), (220.0, false));
    }

    #[test]
    fn the_camera_does_not_rise_with_a_jump() {
        assert_eq!(follow("mr.character('hero', { velocity = mr.vec3(0, 0.2, 0) })").0, 0.0);
    }
}
