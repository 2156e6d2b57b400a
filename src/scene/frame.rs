//! What devices are shown: the scene at the end of a tick, or between two.

use super::{Character, Figure, Label, Look, Mark, Scene, Viewpoint};
use crate::math::Transform;
use crate::modifier::face::Lips;
use crate::modifier::{Displacement, Running, VertexEffect};
use crate::speech::Voice;
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Seconds.
    pub time: f64,
    pub figures: Vec<Figure>,
    /// Drawn too, but no part of the scene: a camera does not frame them.
    pub ghosts: Vec<Figure>,
    /// The ground's pieces, which it does not frame either.
    pub scenery: Option<Figure>,
    pub marks: Vec<Mark>,
    pub labels: Vec<Label>,
    pub voices: Vec<Voice>,
    /// Where the script has its camera, if it has one.
    pub viewpoint: Option<Viewpoint>,
    /// Each figure's count of teleports.
    cuts: Vec<u32>,
}

impl Character {
    /// As last published, which was at `time`.
    pub fn figure(&self, time: f64) -> Figure {
        let (model, root) = (self.model().clone(), self.root.matrix());
        let joints = self.joints[..model.skeleton.joints().len()].iter().map(|joint| root * joint.matrix()).collect();
        let effect =
            self.modifiers.iter().find_map(Running::of_kind::<VertexEffect>).and_then(|(_, shown)| shown.clone());
        let effect = effect.map(|effect| Box::new(Displacement { time: time as f32, ..effect }));
        let mut look = Look { effect, ..self.look.clone() };
        for (lips, state) in self.modifiers.iter().filter_map(Running::of_kind::<Lips>) {
            lips.hide_pictures(state, &mut look.hidden);
        }
        Figure { name: self.name.clone(), model, root: self.root, pose: self.pose.clone(), joints, look }
    }
}

impl Scene {
    pub fn frame(&self) -> Frame {
        let (characters, time) = (&self.characters, self.time());
        Frame {
            time: self.time(),
            figures: each(self.characters.len(), |at| characters[at].shown(time, |shown| shown.figure(time))),
            voices: self.voices.lines.iter().map(|line| line.voice.clone()).collect(),
            viewpoint: self.camera.view,
            scenery: self.ground.model().map(|model| {
                Figure::new("".into(), model.clone(), Transform::IDENTITY, model.skeleton.rest_pose().clone())
            }),
            cuts: self.characters.values().map(|character| character.cuts).collect(),
            marks: self.marks.clone(),
            ..Frame::default()
        }
    }
}

/// On all threads, where there are enough to be worth it.
fn each(count: usize, figure: impl Fn(usize) -> Figure + Sync + Send) -> Vec<Figure> {
    const FEW: usize = 64;
    if count < 2 * FEW {
        (0..count).map(figure).collect()
    } else {
        (0..count).into_par_iter().with_min_len(FEW).map(figure).collect()
    }
}

/// Equal frames draw the same picture.
impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        (&self.figures, &self.ghosts, &self.scenery, &self.marks, &self.labels)
            == (&other.figures, &other.ghosts, &other.scenery, &other.marks, &other.labels)
    }
}

impl Frame {
    /// Only these figures.
    #[cfg(test)]
    pub fn of(figures: &[Figure]) -> Self {
        Self { figures: figures.to_vec(), cuts: vec![0; figures.len()], ..Self::default() }
    }

    /// The moment `share` of the way from `earlier` to this frame. What is new or has jumped is shown as it is now.
    pub fn since(&self, earlier: &Frame, share: f64) -> Frame {
        let figure = |(index, now): (usize, &Figure)| match earlier.figures.get(index) {
            Some(was)
                if was.name == now.name
                    && Arc::ptr_eq(&was.model, &now.model)
                    && earlier.cuts[index] == self.cuts[index] =>
            {
                let mut pose = was.pose.clone();
                pose.blend_toward(&now.pose, share as f32);
                let root = was.root.lerp(&now.root, share as f32);
                let mut look = now.look.clone();
                if let Some((effect, was)) = look.effect.as_mut().zip(was.look.effect.as_ref()) {
                    **effect = effect.since(was, share as f32);
                }
                Figure { look, ..Figure::new(now.name.clone(), now.model.clone(), root, pose) }
            }
            _ => now.clone(),
        };
        let behind = (self.time - earlier.time) * (1.0 - share);
        Frame {
            time: self.time - behind,
            figures: each(self.figures.len(), |index| figure((index, &self.figures[index]))),
            voices: self
                .voices
                .iter()
                .map(|voice| Voice { position: (voice.position - behind).max(0.0), ..voice.clone() })
                .collect(),
            viewpoint: self.viewpoint.map(|now| {
                earlier.viewpoint.filter(|was| was.cuts == now.cuts).map_or(now, |was| was.toward(&now, share as f32))
            }),
            scenery: self.scenery.clone(),
            cuts: self.cuts.clone(),
            marks: self.marks.clone(),
            ..Frame::default()
        }
    }
}
