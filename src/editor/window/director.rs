//! Works the window's camera. It knows characters only by name, so a reload leaves the view as it is.

use crate::render::Camera;
use crate::view::Frame;
use std::sync::Arc;

/// A moving character needs more room than the pose that it was framed in.
const HEADROOM: f32 = 0.85;
/// Seconds.
const LONGEST_FRAME: f64 = 0.6;

#[derive(Clone, Copy)]
pub enum Shot {
    Selected,
    All,
}

pub struct Director {
    pub camera: Camera,
    /// The script's camera if it has one, and otherwise the selected character.
    pub following: bool,
    is_scripted: bool,
    /// What to frame, as soon as there is anything.
    pub wanted: Option<Shot>,
    followed: Option<Arc<str>>,
    /// Seconds of simulation.
    time: f64,
}

impl Default for Director {
    fn default() -> Self {
        Self {
            camera: Camera::framing(&[], 1.0),
            following: true,
            is_scripted: false,
            wanted: Some(Shot::All),
            followed: None,
            time: 0.0,
        }
    }
}

impl Director {
    /// The viewer takes the camera from the script.
    pub fn take_over(&mut self) -> &mut Self {
        self.following &= !self.is_scripted;
        self
    }

    pub fn update(&mut self, frame: &Frame, selected: usize, aspect: f32) {
        let (figures, time) = (&frame.instances[..], frame.time);
        let dt = time - std::mem::replace(&mut self.time, time);
        self.is_scripted = frame.viewpoint.is_some() && self.following;
        if let Some(view) = frame.viewpoint.filter(|_| self.following) {
            (self.camera, self.wanted) = (Camera::at(&view), None);
            return;
        }
        let Some(subject) = figures.get(selected) else { return };
        if let Some(shot) = self.wanted.take() {
            let shown = if matches!(shot, Shot::All) { figures } else { std::slice::from_ref(subject) };
            self.camera = Camera::framing_from(self.camera.angle, shown, aspect);
            self.camera.zoom(HEADROOM);
        }
        let followed = self.following.then(|| subject.name.clone());
        if std::mem::replace(&mut self.followed, followed) != self.followed {
            self.camera.stop_following();
        }
        if self.following && dt != 0.0 {
            // After a jump in time there is nothing to trail behind.
            self.camera.follow(subject, if (0.0..LONGEST_FRAME).contains(&dt) { dt as f32 } else { f32::MAX.sqrt() });
        }
    }
}
