//! One leg: reads where the animation has it, and bends it to where its foot should be. All in the world.

use super::ground::{Context, Tread};
use super::lock::Stepper;
use crate::error::{Error, Result, bail};
use crate::math::{Transform, twist_about, two_bones};
use crate::rig::{Footing, Leg, Model, Pose, Role, Side};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

/// Shares of a leg's full length: how far it stretches with ease, and at most. Nearer to straight, a knee snaps.
pub const EASY: f32 = 0.96;
pub const STRAIGHT: f32 = 0.99;
/// The share by which a hip stays above its ankle, unless the animation has it nearer.
const FOLDED: f32 = 0.4;
/// Radians by which a trailing heel lifts to keep its ball planted.
const HEEL_LIFT: f32 = 0.6;

#[derive(Debug)]
pub(super) struct LegIk {
    /// The joint that carries it and the trunk.
    pub pelvis: usize,
    /// From below the pelvis to the ankle, with the places of thigh and shin in it.
    chain: Vec<usize>,
    places: [usize; 2],
    toes: Option<usize>,
    /// The sole, the foot's axes and the leg's length, as measured at rest.
    pub footing: Footing,
}

/// A leg as the animation has it.
pub(super) struct Animated {
    pub hip: Vec3,
    pub ankle: Transform,
    knee: Vec3,
    /// Of the thigh's parent, the thigh, the shin's parent, the shin and the ankle's parent.
    rotations: [Quat; 5],
    /// Heel and ball, from the ankle.
    sole: [Vec3; 2],
    /// From the toes' joint.
    tip: Vec3,
    /// From the ankle to the joint that is pinned: the toes, or itself.
    pivot: Vec3,
    /// Where that joint is over the ground.
    pub spot: Vec2,
    /// From there to the heel and to the tip, were the foot flat.
    pub footprint: [Vec2; 2],
    /// Of the lowest point of the sole, above the animation's own floor.
    pub clearance: f32,
    /// Radians about +Y.
    pub heading: f32,
}

impl Animated {
    pub fn is_finite(&self) -> bool {
        self.ankle.is_finite()
            && self.hip.distance(self.knee).min(self.knee.distance(self.ankle.translation)).is_normal()
    }

    /// Metres that the hip must rise by, at least, to stay well above an ankle.
    pub fn least_rise(&self, ankle: &Transform) -> f32 {
        let above = (FOLDED * self.span(1.0)).min(self.hip.y - self.ankle.translation.y - 0.1 * self.span(1.0));
        ankle.translation.y + above - self.hip.y
    }

    /// How far the ankle may be from the hip: a share of the leg, or as far as it is.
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
            (Leg::humanoid(model, side), model.humanoid.joint_typed(Role::HIPS))
        else {
            bail!("the model has no {prefix} leg and foot: {advice}");
        };
        let pelvis = skeleton.fork(leg.hip, hips).unwrap_or(hips);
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
            places: [first, second],
            toes: leg.toes,
            footing: Footing::measure(model, body, &leg, side),
        })
    }

    pub fn read(&self, pose: &Pose, pelvis: &Transform, cx: &Context) -> Animated {
        let (mut ankle, mut rotations, mut places) = (*pelvis, [Quat::IDENTITY; 5], [Vec3::ZERO; 2]);
        for (index, &joint) in self.chain.iter().enumerate() {
            rotations[4] = ankle.rotation;
            ankle = ankle.then(&pose.joint(joint));
            if let Some(bone) = self.places.iter().position(|place| *place == index) {
                (rotations[2 * bone], rotations[2 * bone + 1], places[bone]) =
                    (rotations[4], ankle.rotation, ankle.translation);
            }
        }
        let (scale, toes) = (cx.root.scale.y, self.toes.map_or(ankle, |toes| ankle.then(&pose.joint(toes))));
        let pivot = toes.translation - ankle.translation;
        let tip = toes.rotation * self.footing.sole[2] * scale;
        // Toes bend out of the way, so the ball bears a foot that has them, at the same height however it is tipped.
        let front = if self.toes.is_some() { pivot - Vec3::Y * self.footing.ball * scale } else { tip };
        let sole = [ankle.rotation * self.footing.sole[0] * scale, front];
        // The line across a foot keeps its heading however the foot is tipped.
        let forward = (ankle.rotation * self.footing.left).cross(Vec3::Y).xz().normalize_or(Vec2::Y);
        let along = |point: Vec3| point.dot(self.footing.ahead[0]) * scale;
        let heel = along(self.footing.sole[0]) - if self.toes.is_some() { along(self.footing.sole[1]) } else { 0.0 };
        Animated {
            hip: places[0],
            knee: places[1],
            rotations,
            pivot,
            spot: toes.translation.xz(),
            footprint: [forward * heel, forward * self.footing.sole[2].length() * scale],
            clearance: ankle.translation.y + lowest(&sole, Vec3::Y)
                - cx.root.translation.y
                - self.footing.floor * scale,
            heading: forward.x.atan2(forward.y),
            sole,
            tip,
            ankle,
        }
    }

    /// The ankle of a foot that is where its stepper has it, over its tread.
    pub fn stand(&self, foot: &Animated, stepper: &Stepper, tread: &Tread, cx: &Context) -> Transform {
        let turn = Quat::from_rotation_arc(Vec3::Y, tread.normal) * Quat::from_rotation_y(stepper.twist);
        // A heel that has struck brings the toes down.
        let toes_up = (foot.ankle.rotation * self.footing.ahead[0]).y.clamp(0.0, 1.0).asin();
        let turn = turn
            * Quat::from_axis_angle(foot.ankle.rotation * self.footing.left, toes_up * stepper.flatness.value as f32);
        let (pivot, sole) = (turn * foot.pivot, foot.sole.map(|point| turn * point));
        let above_pivot = -lowest(&sole.map(|point| point - pivot), tread.normal) / tread.normal.y;
        let mut translation = stepper.spot.extend(tread.height() + above_pivot + stepper.clearance).xzy() - pivot;
        // The tread lags a sudden step, which must still not be passed through.
        for point in sole.into_iter().filter(|_| !cx.ground.pieces.is_empty()) {
            let depth = 0.3 * self.footing.length * cx.root.scale.y;
            let hit = cx.ground.ray(translation + point + Vec3::Y * depth, Vec3::NEG_Y, depth);
            translation.y += hit.map_or(0.0, |hit| depth - hit.distance);
        }
        Transform { translation, rotation: turn * foot.ankle.rotation, ..foot.ankle }
    }

    /// Metres that a hip `rise` above the animation's must come down by for the leg to reach.
    pub fn shortfall(foot: &Animated, ankle: &Transform, rise: f32, strain: f32) -> f32 {
        let hip = foot.hip + Vec3::Y * rise;
        let (gap, span) = (hip - ankle.translation, foot.span(strain));
        gap.y - (span * span - gap.xz().length_squared()).max(0.25 * span * span).sqrt()
    }

    /// A foot that trails its hip goes onto its toes before the leg runs out.
    pub fn with_heel_lifted(&self, foot: &Animated, ankle: &Transform, rise: f32) -> Transform {
        let hip = foot.hip + Vec3::Y * rise;
        let pivot = ankle.rotation * foot.ankle.rotation.inverse() * foot.pivot;
        let (ball, excess) = (ankle.translation + pivot, hip.distance(ankle.translation) - foot.span(EASY));
        // Some rigs put the toes' joint at the ankle, which leaves nothing to pivot on.
        if excess <= 0.0 || self.toes.is_none() || pivot.length_squared() < 1e-12 {
            return *ankle;
        }
        let across = ankle.rotation * self.footing.left;
        // Metres nearer to the hip for each radian.
        let gain = across.cross(-pivot).dot((hip - ankle.translation).normalize());
        let room = (std::f32::consts::FRAC_PI_2 - (-pivot.y).atan2(pivot.xz().length()) - 0.3).clamp(0.0, HEEL_LIFT);
        let angle = room * (excess * gain.max(0.0) / pivot.length_squared() / room.max(1e-3)).tanh();
        let lift = Quat::from_axis_angle(across, angle);
        Transform { translation: ball - lift * pivot, rotation: lift * ankle.rotation, ..*ankle }
    }

    /// Bends the leg to an ankle, by the modifier's weight. The pelvis has risen by `rise`. Returns by how much the foot falls short, over the ground.
    pub fn reach(
        &self,
        pose: &mut Pose,
        foot: &Animated,
        [flat, lifted]: [&Transform; 2],
        tread: &Tread,
        rise: f32,
        cx: &Context,
    ) -> Vec2 {
        let up = Vec3::Y * rise;
        let hip = foot.hip + up;
        let ankle = foot.ankle.lerp(lifted, cx.weight);
        let target = hip + (ankle.translation - hip).clamp_length_max(foot.span(STRAIGHT + 0.005));
        let [above_thigh, thigh, above_shin, shin, above_foot] = foot.rotations;
        // A straight leg shows no plane of its own, so the thigh's front settles it.
        let axis = (foot.ankle.translation - foot.hip).normalize_or(Vec3::NEG_Y);
        let bends =
            (foot.knee - foot.hip).reject_from_normalized(axis) + thigh * self.footing.ahead[1] * 0.05 * foot.span(1.0);
        let yaw = ankle.rotation * foot.ankle.rotation.inverse();
        let half_turn = Quat::from_rotation_y(0.5 * twist_about(yaw, Vec3::Y));
        let pole = Quat::from_rotation_arc(axis, (target - hip).normalize_or(axis)) * half_turn * bends;
        let [upper, lower] = two_bones([hip, foot.knee + up, foot.ankle.translation + up], target, bends, pole);
        let [first, second] = self.places.map(|place| self.chain[place]);
        pose.set_rotation(first, (above_thigh.inverse() * upper * thigh).normalize());
        pose.set_rotation(second, ((upper * above_shin).inverse() * lower * shin).normalize());
        pose.set_rotation(
            self.chain[self.chain.len() - 1],
            ((lower * above_foot).inverse() * ankle.rotation).normalize(),
        );
        if let Some(toes) = self.toes {
            let tip = flat.rotation * foot.ankle.rotation.inverse() * foot.tip;
            let room =
                (flat.translation + flat.rotation * foot.ankle.rotation.inverse() * foot.pivot).y - tread.height();
            let sunk = -(tip.dot(tread.normal) + room * tread.normal.y);
            let bend = Quat::from_axis_angle(
                flat.rotation * self.footing.left,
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
