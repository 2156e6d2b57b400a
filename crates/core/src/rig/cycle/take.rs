//! Records a take as the search sees it: where the body is, which way it faces, and its limbs relative to that.
//! Lengths are in leg lengths, and directions are in character space.

use crate::math::{Portable, wrap_angle};
use crate::rig::{BodyPart, HumanoidPose, Mixer, Model, RawClip, Role, Sample, Side, find_root};
use glam::{Affine3A, Mat3A, Quat, Vec2, Vec3, Vec3Swizzles};

/// Frames a second, whatever the take's own rate.
pub const RATE: f32 = 60.0;
/// Velocities are measured over this many frames either way, which evens out the noise of a capture.
const REACH: usize = 2;
/// An arm is held out, as in a T-pose, if the hand is this fraction of its distance from the shoulder to the side.
const HELD_OUT: f32 = 0.6;

/// Reads where a body is and which way it faces from its joints.
pub struct Trunk<'a> {
    model: &'a Model,
    /// The joint that stands for a creature's body. A humanoid is read from its thighs and shoulders.
    pub joint: usize,
}

impl<'a> Trunk<'a> {
    pub fn of(model: &'a Model, raw: &RawClip) -> Self {
        let hips = model.landmarks().feet.iter().flat_map(|feet| &feet.all).map(|foot| Some(foot.points[2].0));
        let above_legs = hips.reduce(|a, b| model.skeleton.common_ancestor(a?, b?)).flatten();
        // Parents come first, so this is the lower of the two.
        Self { model, joint: above_legs.max(find_root(model, raw)).unwrap_or(0) }
    }

    /// Returns the body's position in model space, and the radians about +Y by which it has turned from facing ahead.
    pub fn place(&self, matrices: &[Affine3A]) -> (Vec3, f32) {
        let Self { model, joint } = *self;
        if model.body().is_ok() {
            let pose = HumanoidPose { humanoid: &model.humanoid, matrices };
            return (pose.middle(BodyPart::UpperLeg), pose.heading() + model.humanoid.turn);
        }
        let change = change_from_rest(model, matrices, joint);
        let yaw = (change.z_axis.x - change.x_axis.z).portable_atan2(change.z_axis.z + change.x_axis.x);
        (matrices[joint].translation.into(), yaw)
    }
}

/// One frame of a take.
pub struct Frame {
    pub position: Vec3,
    /// The way that the body faces, in radians about +Y. It is unwrapped through the take.
    pub yaw: f32,
    /// The heel and ball of each foot, then the body itself, then a humanoid's knees, elbows, hands and head. They are
    /// relative to the ground under the body, and to its facing.
    pub points: Vec<Vec3>,
    /// The velocity of each point over the ground, relative to the body's facing.
    pub velocities: Vec<Vec3>,
    /// Whether both arms are held out to the sides.
    pub is_t_pose: bool,
    /// The radians by which a humanoid's head is tilted from how it rests.
    pub head_tilt: f32,
}

/// A take at [`RATE`], without its lead-in.
pub struct Take {
    /// At least two frames.
    pub frames: Vec<Frame>,
    /// How many of each frame's points are heels and balls.
    pub soles: usize,
    pub is_biped: bool,
    /// Whether it is motion capture, and not authored.
    pub is_capture: bool,
    /// The leg length, in model units.
    pub leg: f32,
    /// The time of the first frame in the clip, in seconds.
    start: f64,
}

impl Take {
    /// Returns `None` for a model with no legs, and for a clip that has no length or is not finite.
    pub fn record(model: &Model, raw: &RawClip) -> Option<Self> {
        let feet = model.landmarks().feet.as_ref()?;
        let (clip, trunk, start) = (model.clip(raw), Trunk::of(model, raw), f64::from(raw.lead_in()));
        let is_biped = model.body().is_ok();
        let paired = [BodyPart::LowerLeg, BodyPart::LowerArm, BodyPart::Hand];
        let roles = paired.into_iter().flat_map(|part| Side::BOTH.map(|side| part.on(side))).chain([Role::HEAD]);
        let limbs: Vec<usize> = roles.filter_map(|role| model.humanoid.joint(role)).collect();
        let (mut mixer, mut pose) = (Mixer::default(), model.skeleton.rest_pose().clone());
        let to_character = Quat::from_rotation_y(model.humanoid.turn);
        let mut frames: Vec<Frame> = Vec::new();
        for index in 0..=((clip.duration - start) * f64::from(RATE) - 0.01).ceil() as usize {
            mixer.blend(&mut pose, &[Sample::new(&clip, start + index as f64 / f64::from(RATE), 1.0)], 1.0, None);
            let matrices = model.skeleton.matrices(&pose, Affine3A::IDENTITY);
            let (position, yaw) = trunk.place(&matrices);
            let yaw = frames.last().map_or(yaw, |last| last.yaw + wrap_angle(yaw - last.yaw));
            let soles = feet.all.iter().flat_map(|foot| &foot.points[..2]);
            let points = soles
                .map(|(joint, point)| matrices[*joint].transform_point3(*point))
                .chain([position])
                .chain(limbs.iter().map(|joint| matrices[*joint].translation.into()));
            let to_body = Quat::from_rotation_y(model.humanoid.turn - yaw);
            frames.push(Frame {
                position: to_character * position / feet.leg_length,
                yaw,
                points: points.map(|point| to_body * (point - position.with_y(0.0)) / feet.leg_length).collect(),
                velocities: Vec::new(),
                head_tilt: model.humanoid.joint(Role::HEAD).map_or(0.0, |head| {
                    Vec3::from(change_from_rest(model, &matrices, head).y_axis)
                        .normalize_or(Vec3::Y)
                        .angle_between(Vec3::Y)
                }),
                is_t_pose: is_biped && is_t_pose(HumanoidPose { humanoid: &model.humanoid, matrices: &matrices }),
            });
        }
        for index in 0..frames.len() {
            let [before, after] = [index.saturating_sub(REACH), (index + REACH).min(frames.len() - 1)];
            let to_body = Quat::from_rotation_y(-frames[index].yaw);
            let velocity = |point| to_body * (frames[after].placed(point) - frames[before].placed(point));
            let scale = RATE / (after - before) as f32;
            frames[index].velocities = (0..frames[index].points.len()).map(|point| velocity(point) * scale).collect();
        }
        let is_finite = frames.iter().flat_map(|frame| &frame.velocities).all(|velocity| velocity.is_finite());
        is_finite.then_some(Self {
            frames,
            soles: 2 * feet.all.len(),
            is_biped,
            is_capture: model.findings.is_capture,
            leg: feet.leg_length,
            start,
        })
    }

    /// Returns a frame's time in the clip, in seconds.
    pub fn time(&self, frame: usize) -> f64 {
        self.start + frame as f64 / f64::from(RATE)
    }

    /// Returns the farthest that any point is from itself in two frames.
    pub fn gap(&self, a: usize, b: usize) -> f32 {
        self.frames[a].points.iter().zip(&self.frames[b].points).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
    }
}

impl Frame {
    /// Returns one of its points in character space.
    fn placed(&self, point: usize) -> Vec3 {
        Quat::from_rotation_y(self.yaw) * self.points[point] + self.position.with_y(0.0)
    }

    /// Returns the horizontal velocity of the lowest of the first `soles` points, relative to the body's facing.
    pub fn lowest_velocity(&self, soles: usize) -> Vec2 {
        let lowest = (0..soles).min_by(|a, b| self.points[*a].y.total_cmp(&self.points[*b].y));
        lowest.map_or(Vec2::ZERO, |point| self.velocities[point].xz())
    }
}

/// Returns how a joint has turned from the rest pose, in model space.
fn change_from_rest(model: &Model, matrices: &[Affine3A], joint: usize) -> Mat3A {
    matrices[joint].matrix3 * model.skeleton.rest_matrices()[joint].matrix3.inverse()
}

fn is_t_pose(pose: HumanoidPose) -> bool {
    Side::BOTH.into_iter().all(|side| {
        let [shoulder, elbow, hand] =
            [BodyPart::UpperArm, BodyPart::LowerArm, BodyPart::Hand].map(|part| pose.position(part.on(side)));
        let arm = hand.or(elbow).zip(shoulder).map_or(Vec3::ZERO, |(end, shoulder)| end - shoulder);
        arm.normalize_or_zero().dot(pose.left()).abs() > HELD_OUT
    })
}
