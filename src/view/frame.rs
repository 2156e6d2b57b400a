//! A snapshot of what can be seen and heard of a scene, at the end of a tick or between two.

use super::RenderInstance;
use glam::Vec3;
use moonrig_core::math::Transform;
use moonrig_core::scene::{DebugLine, Scene, Viewpoint};
use moonrig_core::speech::Voice;
use rayon::prelude::*;
use std::sync::Arc;

/// Words beside a point in the world. Only the window shows them, and it leaves out any that an earlier one is in the
/// way of.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub at: Vec3,
    pub text: Arc<str>,
}

/// All that a renderer, a film or a bake needs of one moment of a scene.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The scene time, in seconds.
    pub time: f64,
    pub instances: Vec<RenderInstance>,
    /// See-through instances that are drawn but are no part of the scene, so a camera does not frame them.
    pub ghosts: Vec<RenderInstance>,
    /// The ground's pieces as one instance, which a camera does not frame.
    pub scenery: Option<RenderInstance>,
    /// The script has removed the floor, so none is drawn.
    pub is_floor_removed: bool,
    pub debug_lines: Vec<DebugLine>,
    pub labels: Vec<Label>,
    pub voices: Vec<Voice>,
    /// The subtitles of what is being said.
    pub captions: Vec<std::sync::Arc<str>>,
    /// Where the script has its camera, if it has one.
    pub viewpoint: Option<Viewpoint>,
    /// Each instance's count of teleports. One that has teleported is not interpolated.
    teleport_counts: Vec<u32>,
}

impl Frame {
    /// Takes a snapshot of a scene at the end of its last tick.
    pub fn of(scene: &Scene) -> Frame {
        let characters = &scene.characters;
        let time = scene.time();
        Frame {
            time: scene.time(),
            instances: build_instances(scene.characters.len(), |at| {
                characters[at].shown(time, |shown| RenderInstance::of(shown, time))
            }),
            voices: scene.voices.lines.iter().map(|line| line.voice.clone()).collect(),
            captions: scene.voices.captions().cloned().collect(),
            viewpoint: scene.camera.view,
            scenery: scene.ground.model().map(|model| {
                RenderInstance::new("".into(), model.clone(), Transform::IDENTITY, scene.ground.model_pose(model))
            }),
            is_floor_removed: scene.ground.is_floor_removed,
            teleport_counts: scene.characters.values().map(|character| character.movement.teleport_count).collect(),
            debug_lines: scene.debug_lines.clone(),
            ..Frame::default()
        }
    }

    /// Makes a frame with only these instances.
    #[cfg(test)]
    pub fn of_instances(instances: &[RenderInstance]) -> Self {
        Self { instances: instances.to_vec(), teleport_counts: vec![0; instances.len()], ..Self::default() }
    }

    /// Interpolates the moment `fraction` of the way from `earlier` to this frame. What is new or has teleported is
    /// shown as it is now.
    pub fn since(&self, earlier: &Frame, fraction: f64) -> Frame {
        let make_instance = |(index, now): (usize, &RenderInstance)| match earlier.instances.get(index) {
            Some(was)
                if was.name == now.name
                    && Arc::ptr_eq(&was.model, &now.model)
                    && earlier.teleport_counts[index] == self.teleport_counts[index] =>
            {
                let mut pose = was.pose.clone();
                pose.blend_toward(&now.pose, fraction as f32);
                let root = was.root.lerp(&now.root, fraction as f32);
                let mut look = now.look.clone();
                if let Some((effect, was)) = look.effect.as_mut().zip(was.look.effect.as_ref()) {
                    **effect = effect.interpolated_from(was, fraction as f32);
                }
                let ground_height = was.ground_height + (now.ground_height - was.ground_height) * fraction as f32;
                RenderInstance {
                    look,
                    ground_height,
                    ..RenderInstance::new(now.name.clone(), now.model.clone(), root, pose)
                }
            }
            _ => now.clone(),
        };
        let behind = (self.time - earlier.time) * (1.0 - fraction);
        Frame {
            time: self.time - behind,
            instances: build_instances(self.instances.len(), |index| make_instance((index, &self.instances[index]))),
            voices: self
                .voices
                .iter()
                .map(|voice| Voice { position: (voice.position - behind).max(0.0), ..voice.clone() })
                .collect(),
            viewpoint: self.viewpoint.map(|now| {
                earlier
                    .viewpoint
                    .filter(|was| was.cut_count == now.cut_count)
                    .map_or(now, |was| was.lerp(&now, fraction as f32))
            }),
            scenery: self.scenery.as_ref().map(|now| scenery_between(earlier.scenery.as_ref(), now, fraction as f32)),
            is_floor_removed: self.is_floor_removed,
            teleport_counts: self.teleport_counts.clone(),
            debug_lines: self.debug_lines.clone(),
            captions: self.captions.clone(),
            ..Frame::default()
        }
    }
}

/// Interpolates the platforms, so that they move in step with the characters on them.
fn scenery_between(earlier: Option<&RenderInstance>, now: &RenderInstance, fraction: f32) -> RenderInstance {
    match earlier {
        Some(was) if Arc::ptr_eq(&was.model, &now.model) && was.pose != now.pose => {
            let mut pose = was.pose.clone();
            pose.blend_toward(&now.pose, fraction);
            RenderInstance::new(now.name.clone(), now.model.clone(), now.root, pose)
        }
        _ => now.clone(),
    }
}

/// Makes `count` instances, on all threads where there are enough to be worth it.
fn build_instances(count: usize, make_instance: impl Fn(usize) -> RenderInstance + Sync + Send) -> Vec<RenderInstance> {
    const FEW: usize = 64;
    if count < 2 * FEW {
        (0..count).map(make_instance).collect()
    } else {
        (0..count).into_par_iter().with_min_len(FEW).map(make_instance).collect()
    }
}

/// Equal frames draw the same picture.
impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        (&self.instances, &self.ghosts, &self.scenery, &self.debug_lines, &self.labels)
            == (&other.instances, &other.ghosts, &other.scenery, &other.debug_lines, &other.labels)
            && self.is_floor_removed == other.is_floor_removed
    }
}
