//! Measures how well a clip is mirrored. The runtime's tests on real files include this file too, so it names the
//! core's items only through `super`.

use super::{Channel, Model, RawClip, mirror};
use glam::{Affine3A, Vec3, Vec4};

/// Returns every joint's position in model space.
pub fn positions(model: &Model, raw: &RawClip, time: f32) -> Vec<Vec3> {
    let pose = raw.pose_at(&model.skeleton, time);
    model.skeleton.matrices(&pose, Affine3A::IDENTITY).iter().map(|matrix| matrix.translation.into()).collect()
}

/// The farthest that a joint gets from its counterpart's reflection. Also checks that mirroring twice changes nothing.
pub fn worst_miss(model: &Model, raw: &RawClip, across: Vec3, pairs: &[(usize, usize)]) -> f32 {
    let mirrored = mirror(model, raw).unwrap();
    for (before, after) in raw.tracks.iter().zip(&mirror(model, &mirrored).unwrap().tracks) {
        assert_eq!((before.channel, before.interpolation), (after.channel, after.interpolation));
        let same = |(a, b): (&Vec4, &Vec4)| {
            let negated = matches!(before.channel, Channel::Rotation(_)) && a.distance(-*b) < 1e-3;
            negated || a.distance(*b) < 1e-3 * a.length().max(1.0)
        };
        assert!(before.values.iter().zip(&after.values).all(same), "{} {:?}", raw.name, before.channel);
    }
    let misses = (0..8).flat_map(|step| {
        let [before, after] = [raw, &mirrored].map(|raw| positions(model, raw, raw.duration() * step as f32 / 7.0));
        pairs.iter().map(move |&(one, other)| before[one].reflect(across).distance(after[other]))
    });
    misses.fold(0.0, f32::max)
}
