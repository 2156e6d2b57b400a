//! A clip with its rig taken away: turns from the T-pose in character space, and places in leg lengths.

use super::body::Body;
use super::tpose::aim;
use crate::math::{Ease, quantile, rotation_in};
use crate::rig::root_motion::{find_root, frame_times, is_hips};
use crate::rig::{BodyPart, Mixer, Model, RawClip, Sample};
use glam::{Affine3A, Mat2, Quat, Vec2, Vec3, Vec3Swizzles};

/// Leg lengths. Captured feet this near the floor are on it, and from three times as far they are left alone.
const FLOOR_NOISE: f32 = 0.03;

/// A share of how high the trunk clears the floor when standing. This low it rests there, and from twice as high not.
const SEATED: f32 = 0.2;

pub(super) struct Capture<'a> {
    pub body: &'a Body,
    pub times: Vec<f32>,
    pub frames: Vec<Frame>,
}

pub(super) struct Frame {
    /// By the body's bones.
    pub turns: Vec<Quat>,
    /// By the body's bones, in its model's units.
    places: Vec<Vec3>,
    /// How far the middle of the thighs has gone over the ground.
    pub travel: Vec3,
    /// Of the lowest point of the soles or the bulk, above the ground.
    pub clearance: f32,
    /// The same for the trunk and head alone.
    pub seat: f32,
    /// 1 where the trunk rests on the floor, and 0 where the legs carry it.
    pub seated: f32,
    /// The move and turn of a joint above the hips that carries the travel.
    pub root: Option<(Vec3, Quat)>,
}

impl<'a> Capture<'a> {
    pub fn of(take: &RawClip, model: &Model, body: &'a Body, yaw: f32) -> Self {
        let (clip, skeleton) = (model.clip(take), &model.skeleton);
        let mut times = frame_times(&clip).unwrap_or(vec![0.0]);
        // The lead-in stays one, so that the result can be trimmed as its source can.
        if take.lead_in() > 0.0 {
            times.retain(|time| *time > take.lead_in() + 1e-4);
            times.insert(0, take.lead_in());
        }
        let root = find_root(model, take).filter(|root| !is_hips(model, *root));
        let into = Quat::from_rotation_y(yaw) * body.facing.inverse();
        let reader = Reader { body, rest: skeleton.rest_matrices(), into, root, limbs: limbs(body) };
        let (mut mixer, mut pose) = (Mixer::default(), skeleton.rest_pose().clone());
        let frame = |time: &f32| {
            mixer.blend(&mut pose, &[Sample::new(&clip, f64::from(*time), 1.0)], 1.0, None);
            let matrices = skeleton.matrices(&pose, Affine3A::IDENTITY);
            reader.frame(&matrices)
        };
        let mut capture = Self { body, frames: times.iter().map(frame).collect(), times };
        capture.measure(into, model.findings.is_capture);
        capture
    }

    fn measure(&mut self, into: Quat, is_capture: bool) {
        let body = self.body;
        let thighs = body.sides(BodyPart::UpperLeg);
        let middle = |frame: &Frame| thighs.iter().flatten().map(|&bone| frame.places[bone]).sum::<Vec3>() / 2.0;
        // Motion capture starts wherever its performer stood.
        let origin = if is_capture { middle(&self.frames[0]) } else { into * body.middle(BodyPart::UpperLeg) };
        let lowest = |frame: &Frame| middle(frame).with_y(body.soles.lowest(&frame.places, &frame.turns));
        let soles: Vec<Vec3> = self.frames.iter().map(lowest).collect();
        let floor = if is_capture { Floor::fit(&soles, body.leg) } else { Floor::level(body.soles.ground) };
        let standing = body.standing_seat().max(1e-3);
        for (frame, sole) in self.frames.iter_mut().zip(soles) {
            let ground = floor.height_at(sole);
            // Flesh may sink where it was animated for another mesh, or has only a guessed size.
            let height = sole.y.min(body.bulk.lowest(&frame.places, &frame.turns).max(ground));
            let clearance = (height - ground) / body.leg;
            frame.clearance = if is_capture { settled(clearance) } else { clearance };
            frame.seat = ((body.bulk.seat(&frame.places, &frame.turns) - ground) / body.leg).max(0.0);
            frame.seated = 1.0 - Ease::Smooth.apply(frame.seat / (SEATED * standing) - 1.0);
            frame.travel = (middle(frame) - origin).with_y(0.0) / body.leg;
        }
    }
}

fn settled(clearance: f32) -> f32 {
    let free = Ease::Smooth.apply((clearance - FLOOR_NOISE) / (2.0 * FLOOR_NOISE));
    clearance * free
}

/// Each bone of an arm or leg, with the next one and its direction in the T-pose.
fn limbs(body: &Body) -> Vec<(usize, usize, Vec3)> {
    body.limb_bones().filter_map(|bone| Some((bone, body.next(bone)?, aim(body.bones[bone].role)?))).collect()
}

struct Reader<'a> {
    body: &'a Body,
    rest: &'a [Affine3A],
    /// From model space to character space.
    into: Quat,
    root: Option<usize>,
    limbs: Vec<(usize, usize, Vec3)>,
}

impl Reader<'_> {
    fn frame(&self, matrices: &[Affine3A]) -> Frame {
        let Self { body, rest, into, .. } = *self;
        let change = |joint: usize| rotation_in(matrices[joint].matrix3 * rest[joint].matrix3.inverse());
        let place = |joint: usize| into * Vec3::from(matrices[joint].translation);
        let places: Vec<Vec3> = body.bones.iter().map(|bone| place(bone.joint)).collect();
        let mut turns: Vec<Quat> =
            body.bones.iter().map(|bone| into * change(bone.joint) * bone.to_tpose.inverse()).collect();
        // Helper joints and animated lengths can bend a limb in ways that its own rotation does not show.
        for &(bone, next, aim) in &self.limbs {
            let along = (places[next] - places[bone]).normalize_or(turns[bone] * aim);
            turns[bone] = (Quat::from_rotation_arc((turns[bone] * aim).normalize(), along) * turns[bone]).normalize();
        }
        let root = self.root.map(|joint| {
            let moved = place(joint) - into * Vec3::from(rest[joint].translation);
            let turn = into * change(joint) * into.inverse();
            (moved / body.leg, Quat::from_rotation_y(2.0 * turn.y.atan2(turn.w)))
        });
        Frame { turns, places, travel: Vec3::ZERO, clearance: 0.0, seat: 0.0, seated: 0.0, root }
    }
}

/// Leg lengths. Soles further than this above the floor are in the air, or on something.
const BAND: f32 = 0.1;
/// The steepest that a floor tilts by accident, as rise over run.
const STEEPEST: f32 = 0.03;
/// Leg lengths. A take that covers less ground than this shows little of a tilt.
const SPREAD: f32 = 0.3;

/// A plane, in model units.
struct Floor {
    /// Its height at the origin.
    height: f32,
    /// Rise over run, along X and Z.
    slope: Vec2,
}

impl Floor {
    fn level(height: f32) -> Self {
        Self { height, slope: Vec2::ZERO }
    }

    /// The plane that the soles keep coming back to. `soles` has a point for each frame, and at least one.
    fn fit(soles: &[Vec3], leg: f32) -> Self {
        let mut floor = Self::with_slope(Vec2::ZERO, soles);
        // The second fit leaves out the low flight of a run, which the first can't tell from a tilt.
        for band in [BAND, BAND / 4.0] {
            let low: Vec<Vec3> =
                soles.iter().copied().filter(|sole| (sole.y - floor.height_at(*sole)).abs() < band * leg).collect();
            let count = low.len() as f32;
            let middle = low.iter().sum::<Vec3>() / count;
            let (mut spread, mut rise) = (Mat2::IDENTITY * (SPREAD * leg).powi(2) * count, Vec2::ZERO);
            for offset in low.iter().map(|sole| *sole - middle) {
                spread += Mat2::from_cols(offset.xz() * offset.x, offset.xz() * offset.z);
                rise += offset.xz() * offset.y;
            }
            let slope = spread.inverse() * rise;
            if slope.length() < STEEPEST {
                floor = Self::with_slope(slope, soles);
            }
        }
        floor
    }

    fn with_slope(slope: Vec2, soles: &[Vec3]) -> Self {
        Self { height: quantile(soles.iter().map(|sole| sole.y - slope.dot(sole.xz())).collect(), 0.25), slope }
    }

    fn height_at(&self, point: Vec3) -> f32 {
        self.height + self.slope.dot(point.xz())
    }
}
