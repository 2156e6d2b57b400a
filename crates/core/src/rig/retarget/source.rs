//! Reads a clip with its rig taken away: rotations from the T-pose in character space, and positions in leg lengths.

use super::body::Body;
use super::supports::Supports;
use super::tpose::aim;
use crate::math::{Ease, Portable, quantile, rotation_from_matrix};
use crate::rig::root_motion::{find_root, frame_times, is_hips};
use crate::rig::{BodyPart, Mixer, Model, RawClip, Sample};
use glam::{Affine3A, Mat2, Quat, Vec2, Vec3, Vec3Swizzles};

/// Captured feet within this many leg lengths of the floor are on it. From three times as far they are left alone.
const FLOOR_NOISE: f32 = 0.03;

/// A trunk that is down to this fraction of its standing clearance rests on the floor. From twice as high it does not.
const SEATED: f32 = 0.2;

/// A source clip, frame by frame, in a form that fits any humanoid.
pub(super) struct SourceMotion<'a> {
    pub body: &'a Body,
    pub times: Vec<f32>,
    pub frames: Vec<Frame>,
}

/// One frame of the source.
pub(super) struct Frame {
    /// Each bone's rotation from the T-pose, in character space.
    pub rotations: Vec<Quat>,
    /// Each bone's position in character space, in the source model's units.
    positions: Vec<Vec3>,
    /// How far the middle of the thighs has gone over the ground, in leg lengths.
    pub travel: Vec3,
    /// The height of the middle of the thighs above the ground, in leg lengths.
    pub hips: f32,
    /// The height of the lowest point of the soles or the hull above the ground, in leg lengths.
    pub clearance: f32,
    /// The height of the lowest point of the trunk and head above the ground, in leg lengths.
    pub seat: f32,
    /// It is 1 where the trunk rests on the floor, and 0 where the legs carry it.
    pub seated: f32,
    /// The translation in leg lengths and the yaw of a joint above the hips that holds the root motion.
    pub root: Option<(Vec3, Quat)>,
    /// The left foot and the right.
    pub feet: [FootHeights; 2],
    pub supports: Supports,
}

/// How one foot of the source stands. Heights are in leg lengths.
#[derive(Clone, Copy, Default)]
pub(super) struct FootHeights {
    /// How far its ankle is above where it stands flat.
    pub ankle: f32,
    /// The downward part of the shin's direction, which is 1 when that is upright.
    pub shin: f32,
}

impl<'a> SourceMotion<'a> {
    /// Samples a clip, turned by `yaw` radians about +Y.
    pub fn of(raw: &RawClip, model: &Model, body: &'a Body, yaw: f32) -> Self {
        let clip = model.clip(raw);
        let skeleton = &model.skeleton;
        let mut times = frame_times(&clip).unwrap_or(vec![0.0]);
        // The lead-in stays one, so that the result can be trimmed as its source can.
        if raw.lead_in() > 0.0 {
            times.retain(|time| *time > raw.lead_in() + 1e-4);
            times.insert(0, raw.lead_in());
        }
        let root = find_root(model, raw).filter(|root| !is_hips(model, *root));
        let to_character = Quat::from_rotation_y(yaw) * body.facing.inverse();
        let reader = FrameReader { body, rest: skeleton.rest_matrices(), into: to_character, root, limbs: limbs(body) };
        let mut mixer = Mixer::default();
        let mut pose = skeleton.rest_pose().clone();
        let frame = |time: &f32| {
            mixer.blend(&mut pose, &[Sample::new(&clip, f64::from(*time), 1.0)], 1.0, None);
            let matrices = skeleton.matrices(&pose, Affine3A::IDENTITY);
            reader.frame(&matrices)
        };
        let mut source = Self { body, frames: times.iter().map(frame).collect(), times };
        source.measure(to_character, model.findings.is_capture);
        source
    }

    /// Fills in each frame's travel and its heights above the floor.
    fn measure(&mut self, into: Quat, is_capture: bool) {
        let body = self.body;
        let thighs = body.sides(BodyPart::UpperLeg);
        let middle = |frame: &Frame| thighs.iter().flatten().map(|&bone| frame.positions[bone]).sum::<Vec3>() / 2.0;
        // Motion capture starts wherever its performer stood.
        let origin = if is_capture { middle(&self.frames[0]) } else { into * body.middle(BodyPart::UpperLeg) };
        let lowest = |frame: &Frame| middle(frame).with_y(body.soles.lowest(&frame.positions, &frame.rotations));
        let soles: Vec<Vec3> = self.frames.iter().map(lowest).collect();
        let floor = if is_capture { Floor::fit(&soles, body.leg) } else { Floor::level(body.soles.ground) };
        let standing = body.standing_seat().max(1e-3);
        let legs = body.legs();
        for (frame, sole) in self.frames.iter_mut().zip(soles) {
            let ground = floor.height_at(sole);
            // The hull may sink where the clip was animated for another mesh, or where its size is only a guess.
            let height = sole.y.min(body.hull.lowest(&frame.positions, &frame.rotations).max(ground));
            let clearance = (height - ground) / body.leg;
            frame.clearance = if is_capture { snapped_to_floor(clearance) } else { clearance };
            for (foot, leg) in frame.feet.iter_mut().zip(legs.iter().flatten()) {
                let above_ground = |y: f32| frame.clearance + (y - height) / body.leg;
                let [knee, ankle] = [leg[1], leg[2]].map(|bone| frame.positions[bone]);
                *foot = FootHeights {
                    ankle: above_ground(ankle.y - body.soles.ankle_height()),
                    shin: (knee - ankle).normalize_or_zero().y,
                };
            }
            frame.seat = ((body.hull.seat(&frame.positions, &frame.rotations) - ground) / body.leg).max(0.0);
            frame.seated = 1.0 - Ease::Smooth.apply(frame.seat / (SEATED * standing) - 1.0);
            frame.supports = Supports::of_source(body, &frame.positions, height - frame.clearance * body.leg);
            frame.hips = (middle(frame).y - ground) / body.leg;
            frame.travel = (middle(frame) - origin).with_y(0.0) / body.leg;
        }
    }
}

/// Removes capture noise from a clearance near the floor.
fn snapped_to_floor(clearance: f32) -> f32 {
    let free = Ease::Smooth.apply((clearance - FLOOR_NOISE) / (2.0 * FLOOR_NOISE));
    clearance * free
}

/// Each bone of an arm or leg, with the next one and its direction in the T-pose.
fn limbs(body: &Body) -> Vec<(usize, usize, Vec3)> {
    body.limb_bones().filter_map(|bone| Some((bone, body.next(bone)?, aim(body.bones[bone].role)?))).collect()
}

/// Turns the source's model-space matrices into a [`Frame`].
struct FrameReader<'a> {
    body: &'a Body,
    rest: &'a [Affine3A],
    /// The rotation from model space to character space.
    into: Quat,
    root: Option<usize>,
    limbs: Vec<(usize, usize, Vec3)>,
}

impl FrameReader<'_> {
    fn frame(&self, matrices: &[Affine3A]) -> Frame {
        let Self { body, rest, into, .. } = *self;
        let change = |joint: usize| rotation_from_matrix(matrices[joint].matrix3 * rest[joint].matrix3.inverse());
        let position = |joint: usize| into * Vec3::from(matrices[joint].translation);
        let positions: Vec<Vec3> = body.bones.iter().map(|bone| position(bone.joint)).collect();
        let mut rotations: Vec<Quat> =
            body.bones.iter().map(|bone| into * change(bone.joint) * bone.to_tpose.inverse()).collect();
        // Helper joints and animated lengths can bend a limb in ways that its own rotation does not show.
        for &(bone, next, aim) in &self.limbs {
            let along = (positions[next] - positions[bone]).normalize_or(rotations[bone] * aim);
            rotations[bone] =
                (Quat::from_rotation_arc((rotations[bone] * aim).normalize(), along) * rotations[bone]).normalize();
        }
        let root = self.root.map(|joint| {
            let moved = position(joint) - into * Vec3::from(rest[joint].translation);
            let rotation = into * change(joint) * into.inverse();
            (moved / body.leg, Quat::from_rotation_y(2.0 * rotation.y.portable_atan2(rotation.w)))
        });
        Frame {
            rotations,
            positions,
            travel: Vec3::ZERO,
            hips: 0.0,
            clearance: 0.0,
            seat: 0.0,
            seated: 0.0,
            root,
            feet: Default::default(),
            supports: Supports::NONE,
        }
    }
}

/// Soles more than this many leg lengths above the floor are in the air, or on something.
const BAND: f32 = 0.1;
/// The steepest that a floor tilts by accident, as rise over run.
const STEEPEST: f32 = 0.03;
/// A clip that covers fewer leg lengths than this shows little of a tilt.
const SPREAD: f32 = 0.3;

/// The plane under a clip, in model units. A capture volume's floor is rarely level, and half a degree is 7 cm across 8
/// m.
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
            let mut spread = Mat2::IDENTITY * (SPREAD * leg).powi(2) * count;
            let mut rise = Vec2::ZERO;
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
