//! Getting up after a fall. A get-up clip is made for a flat floor, and the blend into it knows of no floor at all, so
//! both are fitted to the real ground until the body stands. All positions are in world space.

use super::bodies::BodyState;
use super::def::{HIPS, PartLimit, PartSet, RagdollDef, RagdollPart, members};
use super::walls;
use crate::math::{DampedSpring, Ease, Portable};
use crate::scene::Character;
use glam::{Mat2, Quat, Vec2, Vec3, Vec3Swizzles};

/// The half-life with which the plane under the body follows the ground, in seconds.
const PLANE_HALF_LIFE: f64 = 0.12;
/// The half-life with which the ground under one limb is followed, in seconds. On stairs that ground jumps.
const LIMB_HALF_LIFE: f64 = 0.04;
/// The half-life with which a limb that was swung out of the ground goes back, in seconds.
const SWING_HALF_LIFE: f32 = 0.1;
/// With the hips below this fraction of their height at rest, the body is fully aligned to the ground.
const LYING: f32 = 0.5;
/// With the hips above this fraction of their height at rest, the body is upright.
const STANDING: f32 = 0.85;
/// Seconds over which the fit fades out once the body stands.
const FADE: f32 = 0.3;
/// The steepest slope that a body is aligned to, as rise over run.
const MAX_SLOPE: f32 = 0.8;
/// A body at rest lies about this many metres deep in the ground.
const RESTING_DEPTH: f32 = 0.004;
/// A clip puts a part no deeper in its floor than this fraction of the part's radius. Any more comes of foot IK
/// lowering the body down a slope.
const MAX_CLIP_DEPTH: f32 = 0.5;

/// The state of fitting one body to the ground while it gets up.
#[derive(Clone, Debug, Default)]
pub(super) struct GetUp {
    /// The smoothed ground plane: its height under the hips, then its slope along X and along Z.
    plane: Option<[DampedSpring; 3]>,
    /// There are two for each part, in the order of `capsule_ends`.
    ends: Vec<CapsuleEnd>,
    /// For the top part of each limb, the rotation that has swung the limb out of the ground.
    swings: Vec<Quat>,
    /// It is 1 while the body lies, and 0 once it stands.
    lying: f32,
    /// Seconds since the body stood.
    standing_time: f32,
}

#[derive(Clone, Debug, Default)]
struct CapsuleEnd {
    /// The smoothed height of the ground over the plane, in metres.
    ground: Option<DampedSpring>,
    /// Metres that it may stay in the ground, because the clip itself has it that deep in its floor.
    allowed_depth: f32,
}

impl GetUp {
    /// Advances the fade, which starts once the body stands and the blend is over. Returns false when it has ended.
    pub fn advance(&mut self, is_blending: bool, dt: f32) -> bool {
        if self.standing_time > 0.0 || (self.lying == 0.0 && !is_blending) {
            self.standing_time += dt;
        }
        self.standing_time < FADE
    }

    /// Tilts and lifts the clip's pose from its flat floor onto the ground that is there.
    pub fn align_to_ground(&mut self, def: &RagdollDef, character: &mut Character, dt: f32) {
        let mut bodies = read_bodies(def, character);
        let floor = character.movement.position.y as f32;
        self.ends.resize(2 * bodies.len(), CapsuleEnd::default());
        for (state, (part, end)) in self.ends.iter_mut().zip(capsule_ends(def, &bodies)) {
            // On a flat floor the clip is left as it is, even where it dips in.
            let unevenness = (ground_height(end, def, character) - floor).abs();
            let max_depth = (MAX_CLIP_DEPTH * part.radius - unevenness).max(0.0);
            state.allowed_depth = (floor - end.y + part.radius).clamp(0.0, max_depth) + RESTING_DEPTH;
        }
        let lowest = capsule_ends(def, &bodies).map(|(part, end)| end.y - part.radius).fold(f32::MAX, f32::min);
        let height = (bodies[HIPS].center.y - lowest) / def.hip_height();
        self.lying = 1.0 - Ease::Smooth.apply((height - LYING) / (STANDING - LYING));

        let goal = fit_plane(def, &bodies, character).to_array().map(f64::from);
        let plane = self.plane.get_or_insert(goal.map(DampedSpring::at));
        for (term, goal) in plane.iter_mut().zip(goal) {
            term.follow(goal, PLANE_HALF_LIFE, dt.into());
        }
        let [level, slope_x, slope_z] = plane.map(|term| term.value as f32);
        let weight = self.align_weight();
        let tilt = Quat::from_rotation_arc(Vec3::Y, Vec3::new(-slope_x * weight, 1.0, -slope_z * weight).normalize());
        let under_hips = bodies[HIPS].center.with_y(floor);
        rotate_about(&mut bodies, def.subtree(HIPS), under_hips, tilt);
        lift_and_write(def, &mut bodies, (level - floor) * weight, character);
    }

    /// Swings limbs out of the ground, and lifts the whole body by the depth that is left.
    pub fn resolve_penetration(&mut self, def: &RagdollDef, character: &mut Character, dt: f32) {
        let weight = self.fade_weight();
        walls::slide_off(def, &read_bodies(def, character), def.subtree(HIPS), character, dt * weight);
        let mut bodies = read_bodies(def, character);
        let [level, slope_x, slope_z] = self.plane.map_or([0.0; 3], |plane| plane.map(|term| term.value as f32));
        let hips = bodies[HIPS].center;
        let on_plane = |point: Vec3| level + Vec2::new(slope_x, slope_z).dot((point - hips).xz());
        let clearances = capsule_ends(def, &bodies).zip(&mut self.ends).map(|((part, end), state)| {
            // Only what departs from the plane lags, or a limb that swings uphill would cut into a ramp.
            let goal = f64::from(ground_height(end, def, character) - on_plane(end));
            let ground = state.ground.get_or_insert(DampedSpring::at(goal));
            ground.follow(goal, LIMB_HALF_LIFE, dt.into());
            ground.value as f32 + part.radius - state.allowed_depth
        });
        let clearances: Vec<f32> = clearances.collect();
        let depth_of = |end: usize, point: Vec3| (on_plane(point) + clearances[end] - point.y).max(0.0);
        self.swings.resize(def.parts.len(), Quat::IDENTITY);
        let hinged = def.parts.iter().filter(|part| matches!(part.limit, PartLimit::Hinge { .. }));
        for top in hinged.filter_map(|part| part.parent).filter(|&top| top != HIPS) {
            let limb = def.subtree(top);
            let pivot = bodies[top].point(def.parts[top].pivot);
            // A limb that points straight down can't be swung clear, and bears the body instead.
            let min_lever = 0.4 * def.parts[top].length;
            let end_at_pivot = 2 * top + 1;
            // The last tick's swing is the start, or a limb that passes straight down would flip to its other side.
            let mut swung = Quat::IDENTITY.slerp(self.swings[top], weight * (-dt / SWING_HALF_LIFE).portable_exp2());
            rotate_about(&mut bodies, limb, pivot, swung);
            for end in members(limb).flat_map(|part| [2 * part, 2 * part + 1]).filter(|&end| end != end_at_pivot) {
                let point = capsule_ends(def, &bodies).nth(end).map_or(Vec3::MAX, |(_, point)| point);
                let depth = depth_of(end, point) * weight;
                let lever = (point - pivot).cross(Vec3::Y);
                let swing = lever * depth / (lever.length_squared() + min_lever * min_lever);
                rotate_about(&mut bodies, limb, pivot, Quat::from_scaled_axis(swing));
                swung = Quat::from_scaled_axis(swing) * swung;
            }
            self.swings[top] = swung.normalize();
        }
        let depth =
            capsule_ends(def, &bodies).enumerate().map(|(end, (_, point))| depth_of(end, point)).fold(0.0, f32::max);
        lift_and_write(def, &mut bodies, depth * weight, character);
    }

    /// Returns how far the body is aligned to the ground, from 0 to 1.
    pub fn align_weight(&self) -> f32 {
        self.lying * self.fade_weight()
    }

    fn fade_weight(&self) -> f32 {
        1.0 - Ease::Smooth.apply(self.standing_time / FADE)
    }
}

fn read_bodies(def: &RagdollDef, character: &Character) -> Vec<BodyState> {
    def.bodies_of(&character.model().skeleton, &character.pose, &character.current_root(), Vec3::ZERO)
}

/// Raises every body by `lift` metres and poses the character to match, unless any of them is not finite.
fn lift_and_write(def: &RagdollDef, bodies: &mut [BodyState], lift: f32, character: &mut Character) {
    for body in bodies.iter_mut() {
        body.center.y += lift;
    }
    if bodies.iter().all(BodyState::is_finite) {
        let root = character.current_root();
        def.write_pose(bodies, def.subtree(HIPS), &character.library.model.skeleton, &mut character.pose, &root);
    }
}

/// Lists the centres of each capsule's two caps, first the one farther from the part's joint.
fn capsule_ends<'a>(def: &'a RagdollDef, bodies: &'a [BodyState]) -> impl Iterator<Item = (&'a RagdollPart, Vec3)> {
    def.parts.iter().zip(bodies).flat_map(|(part, body)| {
        let far = part.half_segment() * -part.half_segment().dot(part.pivot).signum();
        [far, -far].map(|end| (part, body.point(end)))
    })
}

fn rotate_about(bodies: &mut [BodyState], parts: PartSet, pivot: Vec3, rotation: Quat) {
    for part in members(parts) {
        let body = &mut bodies[part];
        body.center = pivot + rotation * (body.center - pivot);
        body.rotation = rotation * body.rotation;
    }
}

/// Returns the ground's y at a point. What is much higher than the point is a wall or a roof, and is ignored.
fn ground_height(point: Vec3, def: &RagdollDef, character: &Character) -> f32 {
    let floor = character.movement.position.y as f32;
    let height = character.movement.ground.under(point, 0.6 * def.hip_height()).map_or(floor, |hit| hit.point.y);
    // An arm that hangs over a cliff does not tip the body after it.
    height.max(floor - def.hip_height())
}

/// Fits a plane to the ground under the body by least squares. Returns its y under the hips and its slopes in X and Z.
fn fit_plane(def: &RagdollDef, bodies: &[BodyState], character: &Character) -> Vec3 {
    let from_hips = |end: Vec3| (end - bodies[HIPS].center).with_y(ground_height(end, def, character));
    let points: Vec<Vec3> = capsule_ends(def, bodies).map(|(_, end)| from_hips(end)).collect();
    let mean = points.iter().sum::<Vec3>() / points.len() as f32;
    // Adding a little to the diagonal keeps the plane level under a body that covers no area.
    let mut covariance = Mat2::IDENTITY * (0.1 * def.hip_height()).powi(2);
    let mut rise = Vec2::ZERO;
    for offset in points.iter().map(|point| *point - mean) {
        covariance += Mat2::from_cols(offset.xz() * offset.x, offset.xz() * offset.z);
        rise += offset.xz() * offset.y;
    }
    let slope = (covariance.inverse() * rise).clamp_length_max(MAX_SLOPE);
    Vec3::new(mean.y - slope.dot(mean.xz()), slope.x, slope.y)
}
