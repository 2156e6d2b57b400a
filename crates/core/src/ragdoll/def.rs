//! A ragdoll as declared: a capsule, a mass and a joint limit for each body part, and the mapping between a pose and
//! those parts' rigid bodies. A definition is shared, and never changes once its ragdoll exists.

use super::bodies::BodyState;
use super::fit::fit_parts;
use crate::error::{Error, Result, bail};
use crate::math::{Portable, Transform, rotation_vector};
use crate::rig::{Model, Pose, Skeleton};
use glam::{Quat, Vec3};

/// The lengths of thigh plus shin for which the physics is stable, in metres.
const LEG_LENGTHS: std::ops::RangeInclusive<f32> = 0.05..=50.0;
/// The most radians a second at which a hand, a foot or the head turns on the part that carries it.
const FASTEST_EXTREMITY: f32 = 30.0;

/// The index of the hips among the parts.
pub(super) const HIPS: usize = 0;

/// A set of parts, with one bit for each part's index.
pub type PartSet = u32;

/// Lists the indices in a set, lowest first.
pub(super) fn members(parts: PartSet) -> impl Iterator<Item = usize> {
    (0..PartSet::BITS as usize).filter(move |part| contains(parts, *part))
}

pub(super) fn contains(parts: PartSet, part: usize) -> bool {
    parts >> part & 1 == 1
}

/// The bodies and settings of one ragdoll, which Unreal calls a physics asset.
#[derive(Debug, PartialEq)]
pub struct RagdollDef {
    /// The body parts, each after its parent. The hips come first.
    pub parts: Vec<RagdollPart>,
    /// Each joint that goes limp with a part, and that part's index. The face and hair are left to the clips.
    pub(super) limp_joints: Vec<(usize, usize)>,
    /// The coefficient of friction of every part.
    pub friction: f32,
    /// The rate at which a joint loses its angular velocity, per second.
    pub damping: f32,
    /// The least impulse that knocks the character over, in newton seconds.
    pub topple_impulse: f32,
    /// Seconds that a hit reaction lasts.
    pub reaction_time: f32,
    /// A factor on the recoil and the steps with which the whole body gives way to a hit.
    pub stagger: f32,
    /// How strongly it braces itself when it is knocked down, from 0 to 1.
    pub brace: f32,
    /// The speed into the ground above which a contact emits a crash event, in metres a second.
    pub crash_speed: f32,
    /// Whether it pushes other ragdolls while it is animated.
    pub is_solid: bool,
}

/// One rigid body of a ragdoll. Lengths are in metres.
///
/// Part space has its origin at the capsule's centre, and the axes that the character has in the T-pose.
#[derive(Debug, PartialEq)]
pub struct RagdollPart {
    /// The humanoid role, such as `left_lower_arm`.
    pub name: &'static str,
    /// The skeleton's joint that the part moves.
    pub joint: usize,
    /// The index of the part that it hangs from. The hips have none.
    pub parent: Option<usize>,
    /// The rotation from part space to the joint's space.
    pub(super) to_joint: Quat,
    /// The joint's position in part space.
    pub pivot: Vec3,
    /// The bone's unit direction in part space.
    pub(super) bone_axis: Vec3,
    /// The capsule's unit direction in part space.
    pub(super) capsule_axis: Vec3,
    /// The capsule's radius.
    pub radius: f32,
    /// The capsule's length from tip to tip.
    pub length: f32,
    /// Its mass in kilograms.
    pub mass: f32,
    /// How far it can turn on its parent.
    pub limit: PartLimit,
    /// The capsule's centre at rest, along the model's axes.
    pub(super) rest_center: Vec3,
    /// The joint's position at rest, along the model's axes.
    pub(super) rest_pivot: Vec3,
}

/// How far a part turns on its parent. Angles are in degrees from the T-pose, and vectors are in part space.
///
/// The physics solver enforces it as a constraint between two bodies, whereas an IK `JointLimit` clamps a rotation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartLimit {
    /// A swing-twist limit, as of a shoulder.
    Cone {
        /// The direction of the cone's axis.
        middle: Vec3,
        /// The largest angle between the bone and `middle`.
        swing: f32,
        /// The largest roll of the bone about itself, either way.
        twist: f32,
    },
    /// A hinge limit, as of a knee.
    Hinge {
        /// The unit axis that it turns about.
        axis: Vec3,
        /// The least and the greatest angle from straight.
        bend: [f32; 2],
    },
}

impl RagdollPart {
    /// Returns the vector from the capsule's centre to the centre of one of its caps, in part space.
    pub(super) fn half_segment(&self) -> Vec3 {
        self.capsule_axis * (self.length / 2.0 - self.radius).max(0.0)
    }
}

impl RagdollDef {
    /// The default of [`Self::friction`].
    pub const FRICTION: f32 = 0.7;
    /// The default of [`Self::damping`].
    pub const DAMPING: f32 = 3.0;
    /// The default of [`Self::reaction_time`].
    pub const REACTION_TIME: f32 = 0.8;
    /// The default of [`Self::crash_speed`].
    pub const CRASH_SPEED: f32 = 2.0;

    /// Fits a ragdoll to a humanoid. `scale` is the metres in a model unit, and `mass` the whole body's kilograms.
    pub fn new(model: &Model, scale: f32, mass: f32) -> Result<Self> {
        let anatomy = model.anatomy().map_err(|why| Error::new(format!("a ragdoll needs a humanoid, but {why}")))?;
        let leg = anatomy.leg_length * scale;
        if !LEG_LENGTHS.contains(&leg) {
            let (least, most) = LEG_LENGTHS.into_inner();
            bail!("a ragdoll's legs must be {least} to {most} m long, not {leg}; give the character a height");
        }
        let parts = fit_parts(anatomy, scale, mass);
        let with_part = |joint| {
            let part = model.skeleton.ancestry(joint).find_map(|up| parts.iter().position(|part| part.joint == up))?;
            (parts[part].name != "head" || parts[part].joint == joint).then_some((joint, part))
        };
        let limp_joints = (0..model.skeleton.joints().len()).filter_map(with_part).collect();
        Ok(Self {
            parts,
            limp_joints,
            friction: Self::FRICTION,
            damping: Self::DAMPING,
            topple_impulse: 1.5 * mass,
            reaction_time: Self::REACTION_TIME,
            stagger: 1.0,
            brace: 1.0,
            crash_speed: Self::CRASH_SPEED,
            is_solid: false,
        })
    }

    /// Returns the index of the part with that name.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names = || self.parts.iter().map(|part| part.name);
        names().position(|known| known == name).ok_or_else(|| Error::unknown("ragdoll part", name, names()))
    }

    /// Returns the whole body's mass in kilograms.
    pub(super) fn mass(&self) -> f32 {
        self.parts.iter().map(|part| part.mass).sum()
    }

    /// Returns the metres from the soles up to the hips, at rest.
    pub(super) fn hip_height(&self) -> f32 {
        let soles = self.parts.iter().map(|part| part.rest_center.y - part.radius).fold(f32::MAX, f32::min);
        self.parts[HIPS].rest_center.y - soles
    }

    fn ancestry(&self, part: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(part), |&part| self.parts[part].parent)
    }

    /// Returns the set of a part and all that hang from it.
    pub fn subtree(&self, top: usize) -> PartSet {
        (0..self.parts.len()).filter(|&part| self.ancestry(part).any(|up| up == top)).map(|part| 1 << part).sum()
    }

    /// Returns the leg or the upper body that a part belongs to.
    pub(super) fn branch(&self, part: usize) -> PartSet {
        self.ancestry(part).filter(|&up| up != HIPS).last().map_or(0, |top| self.subtree(top))
    }

    /// Returns the moment of inertia of a part's subtree about its joint at rest, in kilogram square metres.
    pub(super) fn subtree_inertia(&self, top: usize) -> f32 {
        let pivot = self.parts[top].rest_pivot;
        let inertia = |part: &RagdollPart| {
            part.mass * (part.rest_center.distance_squared(pivot) + part.length * part.length / 12.0)
        };
        members(self.subtree(top)).map(|part| inertia(&self.parts[part])).sum()
    }

    /// Returns the parts' bodies as a pose has them, all moving at `velocity`. `root` maps model space to the world.
    pub(super) fn bodies_of(
        &self,
        skeleton: &Skeleton,
        pose: &Pose,
        root: &Transform,
        velocity: Vec3,
    ) -> Vec<BodyState> {
        let bodies = self.parts.iter().map(|part| {
            let joint = skeleton.transform_of(pose, root, Some(part.joint));
            let rotation = (joint.rotation * part.to_joint).normalize();
            let center = joint.translation - rotation * part.pivot;
            BodyState { center, rotation, velocity, angular_velocity: Vec3::ZERO }
        });
        bodies.collect()
    }

    /// Turns the joints of `parts` to match their bodies. Bones keep their lengths, so a strained joint shows no gap.
    pub(super) fn write_pose(
        &self,
        bodies: &[BodyState],
        parts: PartSet,
        skeleton: &Skeleton,
        pose: &mut Pose,
        root: &Transform,
    ) {
        let mut order: Vec<usize> = members(parts).collect();
        order.sort_by_key(|&part| self.parts[part].joint);
        for (part, body) in order.into_iter().map(|part| (&self.parts[part], &bodies[part])) {
            let parent = skeleton.transform_of(pose, root, skeleton.joints()[part.joint].parent);
            let to_parent = parent.rotation.inverse();
            pose.set_rotation(part.joint, (to_parent * body.rotation * part.to_joint.inverse()).normalize());
            // Only the hips are moved as well as turned, and any joint that does not hang from its parent part's.
            let is_ancestor = |other: usize| skeleton.ancestry(part.joint).any(|up| up == self.parts[other].joint);
            let translation = to_parent * (body.point(part.pivot) - parent.translation) / parent.scale;
            if !part.parent.is_some_and(is_ancestor) && translation.is_finite() {
                pose.set_translation(part.joint, translation);
            }
        }
    }

    /// Returns `bodies` with each hand, foot and head turned on its parent no further from `before` than flesh allows in
    /// `dt` seconds. A rigid hand that the body lands on is bent to its limit in one step.
    pub(super) fn without_slaps(&self, bodies: &[BodyState], before: &[BodyState], dt: f32) -> Vec<BodyState> {
        let mut eased = bodies.to_vec();
        for (index, part) in self.parts.iter().enumerate().take(before.len()) {
            let Some(parent) = part.parent.filter(|_| self.subtree(index).is_power_of_two()) else { continue };
            let [now, last] = [bodies, before].map(|all| all[parent].rotation.conjugate() * all[index].rotation);
            let turn = rotation_vector(now * last.conjugate());
            if turn.length() > FASTEST_EXTREMITY * dt {
                let turn = Quat::from_scaled_axis(turn.clamp_length_max(FASTEST_EXTREMITY * dt));
                eased[index].rotation = (bodies[parent].rotation * turn * last).normalize();
            }
        }
        eased
    }

    /// Returns the mass-weighted mean of a quantity over the bodies, such as the centre of mass.
    pub fn mass_weighted_mean(&self, bodies: &[BodyState], quantity: impl Fn(&BodyState) -> Vec3) -> Vec3 {
        self.parts.iter().zip(bodies).map(|(part, body)| quantity(body) * part.mass).sum::<Vec3>() / self.mass()
    }

    /// Adds world-space lines that draw each capsule as a ring at either end, four sides and two caps.
    pub fn draw(&self, bodies: &[BodyState], lines: &mut Vec<[Vec3; 2]>) {
        const SEGMENTS: usize = 12;
        for (part, body) in self.parts.iter().zip(bodies) {
            let (u, v) = part.capsule_axis.any_orthonormal_pair();
            let half = part.half_segment();
            let around = |a: Vec3, b: Vec3, step: usize| {
                let (sine, cosine) = (step as f32 / SEGMENTS as f32 * std::f32::consts::TAU).portable_sin_cos();
                (a * cosine + b * sine) * part.radius
            };
            let mut line = |ends: [Vec3; 2]| lines.push(ends.map(|end| body.point(end)));
            for (end, outward) in [(half, part.capsule_axis), (-half, -part.capsule_axis)] {
                for (a, b, steps) in [(u, v, SEGMENTS), (u, outward, SEGMENTS / 2), (v, outward, SEGMENTS / 2)] {
                    for step in 0..steps {
                        line([step, step + 1].map(|step| end + around(a, b, step)));
                    }
                }
            }
            if half != Vec3::ZERO {
                for side in [u, v, -u, -v] {
                    line([half, -half].map(|end| end + side * part.radius));
                }
            }
        }
    }
}
