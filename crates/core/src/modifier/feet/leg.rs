//! Leg IK: reads where the animation has a leg, and bends it by two-bone IK to where its foot should be. Everything is
//! in world space, in metres, unless it says otherwise.

use super::ground::{GroundPlane, LocalContext};
use super::lock::FootLock;
use crate::error::{Error, Result, bail};
use crate::math::{Transform, solve_two_bone_ik, twist_about};
use crate::rig::{Leg, Model, Pose, Role, Side, SoleGeometry};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

/// A leg stretches with ease to this fraction of its full length.
pub const EASY: f32 = 0.96;
/// A leg stretches at most to this fraction of its full length. Nearer to straight, a knee snaps.
pub const STRAIGHT: f32 = 0.99;
/// A hip stays this fraction of the leg's length above its ankle, unless the animation has it nearer.
const FOLDED: f32 = 0.4;
/// Radians by which a trailing heel lifts to keep its ball planted.
const HEEL_LIFT: f32 = 0.6;

/// The joints and measures with which one leg is solved.
#[derive(Debug)]
pub(super) struct LegIk {
    /// The joint that carries it and the trunk.
    pub pelvis: usize,
    /// The joints from just below the pelvis to the ankle.
    chain: Vec<usize>,
    /// The indices of the thigh and the shin in `chain`.
    bones: [usize; 2],
    toes: Option<usize>,
    /// The sole, the foot's axes and the leg's length, as measured at rest.
    pub geometry: SoleGeometry,
}

/// A leg as the animation has it.
pub(super) struct AnimatedLeg {
    pub hip: Vec3,
    pub ankle: Transform,
    knee: Vec3,
    /// The rotations of the thigh's parent, the thigh, the shin's parent, the shin and the ankle's parent.
    rotations: [Quat; 5],
    /// The heel and the ball, relative to the ankle.
    sole: [Vec3; 2],
    /// The tip of the foot, relative to the toes' joint.
    tip: Vec3,
    /// The offset from the ankle to the joint that is pinned: the toes, or the ankle itself.
    pivot: Vec3,
    /// Where that joint is, along X and Z.
    pub position: Vec2,
    /// The offsets from there to the heel and to the tip, were the foot flat.
    pub footprint: [Vec2; 2],
    /// The height of the sole's lowest point above the animation's own floor.
    pub clearance: f32,
    /// The foot's yaw, in radians about +Y.
    pub heading: f32,
}

impl AnimatedLeg {
    pub fn is_finite(&self) -> bool {
        self.ankle.is_finite()
            && self.hip.distance(self.knee).min(self.knee.distance(self.ankle.translation)).is_normal()
    }

    /// Metres that the hip must rise by, at least, to stay well above an ankle.
    pub fn least_rise(&self, ankle: &Transform) -> f32 {
        let above = (FOLDED * self.span(1.0)).min(self.hip.y - self.ankle.translation.y - 0.1 * self.span(1.0));
        ankle.translation.y + above - self.hip.y
    }

    /// How far the ankle may be from the hip: a fraction of the leg, or as far as it is.
    fn span(&self, strain: f32) -> f32 {
        (strain * (self.hip.distance(self.knee) + self.knee.distance(self.ankle.translation)))
            .max(self.hip.distance(self.ankle.translation))
    }
}

impl LegIk {
    /// Sets up one of a humanoid's legs. Fails with advice for a model that has no such leg.
    pub fn new(model: &Model, side: Side) -> Result<Self> {
        let skeleton = &model.skeleton;
        let prefix = side.name();
        let advice =
            "feet needs a humanoid's two legs; name their roles with humanoid = { … }, or use ik on a creature's";
        let (Some(leg @ Leg { knee: Some(shin), has_foot: true, .. }), Some(hips)) =
            (Leg::humanoid(model, side), model.humanoid.joint(Role::HIPS))
        else {
            bail!("the model has no {prefix} leg and foot: {advice}");
        };
        let pelvis = skeleton.common_ancestor(leg.hip, hips).unwrap_or(hips);
        let mut chain: Vec<usize> = skeleton.ancestry(leg.ankle).take_while(|joint| *joint != pelvis).collect();
        chain.reverse();
        let [Some(first), Some(second)] = [leg.hip, shin].map(|joint| chain.iter().position(|link| *link == joint))
        else {
            bail!("the {prefix} foot does not hang from its leg, so the leg can't carry it");
        };
        let body = model.body().map_err(|why| Error::new(format!("{why}: {advice}")))?;
        Ok(Self {
            pelvis,
            chain,
            bones: [first, second],
            toes: leg.toes,
            geometry: SoleGeometry::measure(model, body, &leg, side),
        })
    }

    /// Reads the leg from a pose. `pelvis` is the pelvis's world transform.
    pub fn read(&self, pose: &Pose, pelvis: &Transform, cx: &LocalContext) -> AnimatedLeg {
        let mut ankle = *pelvis;
        let mut rotations = [Quat::IDENTITY; 5];
        let mut positions = [Vec3::ZERO; 2];
        for (index, &joint) in self.chain.iter().enumerate() {
            rotations[4] = ankle.rotation;
            ankle = ankle.then(&pose.joint(joint));
            if let Some(bone) = self.bones.iter().position(|bone| *bone == index) {
                (rotations[2 * bone], rotations[2 * bone + 1], positions[bone]) =
                    (rotations[4], ankle.rotation, ankle.translation);
            }
        }
        let scale = cx.root.scale.y;
        let toes = self.toes.map_or(ankle, |toes| ankle.then(&pose.joint(toes)));
        let pivot = toes.translation - ankle.translation;
        let tip = toes.rotation * self.geometry.sole[2] * scale;
        // Toes bend out of the way, so the ball bears a foot that has them, at the same height however it is tipped.
        let front = if self.toes.is_some() { pivot - Vec3::Y * self.geometry.ball * scale } else { tip };
        let sole = [ankle.rotation * self.geometry.sole[0] * scale, front];
        // The line across a foot keeps its heading however the foot is tipped.
        let forward = (ankle.rotation * self.geometry.left).cross(Vec3::Y).xz().normalize_or(Vec2::Y);
        let along = |point: Vec3| point.dot(self.geometry.ahead[0]) * scale;
        let heel = along(self.geometry.sole[0]) - if self.toes.is_some() { along(self.geometry.sole[1]) } else { 0.0 };
        AnimatedLeg {
            hip: positions[0],
            knee: positions[1],
            rotations,
            pivot,
            position: toes.translation.xz(),
            footprint: [forward * heel, forward * self.geometry.sole[2].length() * scale],
            clearance: ankle.translation.y + lowest(&sole, Vec3::Y)
                - cx.root.translation.y
                - self.geometry.floor * scale,
            heading: forward.x.atan2(forward.y),
            sole,
            tip,
            ankle,
        }
    }

    /// Returns the ankle's transform for a foot that is where its lock has it, over its ground plane.
    pub fn stand(&self, foot: &AnimatedLeg, lock: &FootLock, plane: &GroundPlane, cx: &LocalContext) -> Transform {
        let turn = Quat::from_rotation_arc(Vec3::Y, plane.normal) * Quat::from_rotation_y(lock.twist);
        // A heel that has struck brings the toes down.
        let toes_up = (foot.ankle.rotation * self.geometry.ahead[0]).y.clamp(0.0, 1.0).asin();
        let turn = turn
            * Quat::from_axis_angle(foot.ankle.rotation * self.geometry.left, toes_up * lock.flatness.value as f32);
        let pivot = turn * foot.pivot;
        let sole = foot.sole.map(|point| turn * point);
        let above_pivot = -lowest(&sole.map(|point| point - pivot), plane.normal) / plane.normal.y;
        let mut translation = lock.position.extend(plane.height() + above_pivot + lock.clearance).xzy() - pivot;
        // The ground plane lags a sudden step, which the foot must still not pass through.
        if !cx.ground.is_flat {
            let depth = 0.3 * self.geometry.length * cx.root.scale.y;
            for point in sole {
                let hit = cx.ground.ray(translation + point + Vec3::Y * depth, Vec3::NEG_Y, depth);
                translation.y += hit.map_or(0.0, |hit| depth - hit.distance);
            }
        }
        Transform { translation, rotation: turn * foot.ankle.rotation, ..foot.ankle }
    }

    /// Returns the metres by which a hip that is `rise` above the animation's must come down for the leg to reach
    /// `ankle`. `strain` is the fraction of its length that the leg may stretch to.
    pub fn shortfall(foot: &AnimatedLeg, ankle: &Transform, rise: f32, strain: f32) -> f32 {
        let hip = foot.hip + Vec3::Y * rise;
        let gap = hip - ankle.translation;
        let span = foot.span(strain);
        gap.y - (span * span - gap.xz().length_squared()).max(0.25 * span * span).sqrt()
    }

    /// Returns the ankle of a foot that trails its hip, rolled onto its toes before the leg runs out of reach.
    pub fn with_heel_lifted(&self, foot: &AnimatedLeg, ankle: &Transform, rise: f32) -> Transform {
        let hip = foot.hip + Vec3::Y * rise;
        let pivot = ankle.rotation * foot.ankle.rotation.inverse() * foot.pivot;
        let ball = ankle.translation + pivot;
        let excess = hip.distance(ankle.translation) - foot.span(EASY);
        // Some rigs put the toes' joint at the ankle, which leaves nothing to pivot on.
        if excess <= 0.0 || self.toes.is_none() || pivot.length_squared() < 1e-12 {
            return *ankle;
        }
        let across = ankle.rotation * self.geometry.left;
        // The ankle comes this many metres nearer to the hip for each radian.
        let gain = across.cross(-pivot).dot((hip - ankle.translation).normalize());
        let room = (std::f32::consts::FRAC_PI_2 - (-pivot.y).atan2(pivot.xz().length()) - 0.3).clamp(0.0, HEEL_LIFT);
        let angle = room * (excess * gain.max(0.0) / pivot.length_squared() / room.max(1e-3)).tanh();
        let lift = Quat::from_axis_angle(across, angle);
        Transform { translation: ball - lift * pivot, rotation: lift * ankle.rotation, ..*ankle }
    }

    /// Solves the leg to the `lifted` ankle by the modifier's weight, and keeps the toes as on the `flat` one. The
    /// pelvis has risen by `rise`. Returns by how much the foot falls short, along X and Z.
    pub fn reach(
        &self,
        pose: &mut Pose,
        foot: &AnimatedLeg,
        [flat, lifted]: [&Transform; 2],
        plane: &GroundPlane,
        rise: f32,
        cx: &LocalContext,
    ) -> Vec2 {
        let up = Vec3::Y * rise;
        let hip = foot.hip + up;
        let ankle = foot.ankle.lerp(lifted, cx.weight);
        let target = hip + (ankle.translation - hip).clamp_length_max(foot.span(STRAIGHT + 0.005));
        let [above_thigh, thigh, above_shin, shin, above_foot] = foot.rotations;
        // A straight leg shows no plane of its own, so the thigh's front settles it.
        let axis = (foot.ankle.translation - foot.hip).normalize_or(Vec3::NEG_Y);
        let bends = (foot.knee - foot.hip).reject_from_normalized(axis)
            + thigh * self.geometry.ahead[1] * 0.05 * foot.span(1.0);
        let yaw = ankle.rotation * foot.ankle.rotation.inverse();
        let half_turn = Quat::from_rotation_y(0.5 * twist_about(yaw, Vec3::Y));
        let pole = Quat::from_rotation_arc(axis, (target - hip).normalize_or(axis)) * half_turn * bends;
        let [upper, lower] = solve_two_bone_ik([hip, foot.knee + up, foot.ankle.translation + up], target, bends, pole);
        let [first, second] = self.bones.map(|bone| self.chain[bone]);
        pose.set_rotation(first, (above_thigh.inverse() * upper * thigh).normalize());
        pose.set_rotation(second, ((upper * above_shin).inverse() * lower * shin).normalize());
        pose.set_rotation(
            self.chain[self.chain.len() - 1],
            ((lower * above_foot).inverse() * ankle.rotation).normalize(),
        );
        if let Some(toes) = self.toes {
            let tip = flat.rotation * foot.ankle.rotation.inverse() * foot.tip;
            let room =
                (flat.translation + flat.rotation * foot.ankle.rotation.inverse() * foot.pivot).y - plane.height();
            let sunk = -(tip.dot(plane.normal) + room * plane.normal.y);
            let bend = Quat::from_axis_angle(
                flat.rotation * self.geometry.left,
                -(sunk / tip.length().max(1e-9)).clamp(0.0, 1.0).asin(),
            );
            let kept = foot.ankle.rotation.lerp(bend * flat.rotation, cx.weight) * pose.rotation(toes);
            pose.set_rotation(toes, (ankle.rotation.inverse() * kept).normalize());
        }
        (target - ankle.translation).xz()
    }
}

fn lowest(points: &[Vec3; 2], up: Vec3) -> f32 {
    points.iter().map(|point| point.dot(up)).fold(f32::INFINITY, f32::min)
}
