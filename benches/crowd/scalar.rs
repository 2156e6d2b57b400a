//! The workload written the obvious way, one joint at a time and with no graph: a baseline that anyone can run.

use crate::workload::{KEYS, PARENTS, key_time, offset, root, rotation};
use glam::{Affine3A, Quat, Vec3};

/// Each joint's translation and rotation.
type Key = [(Vec3, Quat); 64];

pub struct Crowd {
    clips: [Vec<Key>; 3],
    pub poses: Vec<[Affine3A; 64]>,
    tick: u32,
}

impl Crowd {
    pub fn new(count: usize) -> Self {
        let key = |clip, time| {
            std::array::from_fn(|joint| {
                (if joint == 0 { root(clip, time) } else { offset(joint) }, rotation(clip, joint, time))
            })
        };
        let clips = [0, 1, 2].map(|clip| (0..KEYS).map(|index| key(clip, key_time(index))).collect());
        Self { clips, poses: vec![[Affine3A::IDENTITY; 64]; count], tick: 0 }
    }

    pub fn step(&mut self) {
        self.tick += 1;
        let mix = |a: (Vec3, Quat), b: (Vec3, Quat), share: f32| (a.0.lerp(b.0, share), a.1.lerp(b.1, share));
        for (index, pose) in self.poses.iter_mut().enumerate() {
            let phase = (0.618_033_988_75 * index as f64).fract();
            let places =
                [0.0, 0.25, 0.5].map(|lead| (phase + lead + f64::from(self.tick) / 60.0).fract() * (KEYS - 1) as f64);
            for (joint, parent) in PARENTS.into_iter().enumerate() {
                let sample = |clip: usize| {
                    let (keys, key) = (&self.clips[clip], places[clip] as usize);
                    mix(keys[key][joint], keys[key + 1][joint], (places[clip] - key as f64) as f32)
                };
                let base = mix(sample(0), sample(1), 0.25 + 0.5 * phase as f32);
                let (translation, rotation) = if (1..48).contains(&joint) { mix(base, sample(2), 0.7) } else { base };
                let local = Affine3A::from_rotation_translation(rotation, translation);
                pose[joint] = usize::try_from(parent).map_or(local, |parent| pose[parent] * local);
            }
        }
    }
}
