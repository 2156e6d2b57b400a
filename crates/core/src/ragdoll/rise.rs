//! Getting up. A clip is made for a flat floor and a blend knows of none, so both are fitted to the ground until the body stands.

use super::kinds::Limit;
use super::plan::{Part, Parts, RagdollDef, members};
use super::posing::Moving;
use crate::math::{Damped, Ease};
use crate::scene::Character;
use glam::{Mat2, Quat, Vec2, Vec3, Vec3Swizzles};

/// Half-lives in seconds: of the plane that the body lies on, and of the ground under one limb, which steps on stairs.
const PLANE_LAG: f64 = 0.12;
const LIMB_LAG: f64 = 0.04;
/// Heights of the hips, against their height at rest, between which the body stops lying along the ground.
const LYING: f32 = 0.5;
const STANDING: f32 = 0.85;
/// Seconds over which it lets go of a body that stands.
const FADE: f32 = 0.3;
/// The most rise over run that a body is laid along.
const STEEPEST: f32 = 0.8;
/// Metres. A body at rest lies about this far in the ground.
const SLACK: f32 = 0.004;
/// Of a part's radius. A clip has it no further in the floor; any more comes of `feet` lowering the body down a slope.
const DEEPEST: f32 = 0.5;

#[derive(Clone, Debug, Default)]
pub(super) struct GetUp {
    /// The height under the hips, then the slope along X and Z.
    plane: Option<[Damped; 3]>,
    /// For each end of each part: the ground's height over the plane, and how far the clip itself has it in its floor.
    ends: Vec<(Option<Damped>, f32)>,
    /// From 0 to 1.
    lying: f32,
    /// Seconds.
    stood: f32,
}

impl GetUp {
    /// False once it has let go.
    pub fn advance(&mut self, is_blending: bool, dt: f32) -> bool {
        self.stood += if self.stood > 0.0 || (self.lying == 0.0 && !is_blending) { dt } else { 0.0 };
        self.stood < FADE
    }

    /// Tilts and lifts the clip's pose onto the ground that is there.
    pub fn lay(&mut self, plan: &RagdollDef, character: &mut Character, dt: f32) {
        let (mut places, floor) = (read(plan, character), character.position.y as f32);
        let bottoms = || ends(plan, &places).map(|(part, end)| end.y - part.radius);
        self.ends.resize(2 * places.len(), (None, 0.0));
        for ((_, own_depth), (part, end)) in self.ends.iter_mut().zip(ends(plan, &places)) {
            // On a flat floor the clip is left as it is, even where it dips in.
            let uneven = (ground_at(end, plan, character) - floor).abs();
            *own_depth = (floor - end.y + part.radius).clamp(0.0, (DEEPEST * part.radius - uneven).max(0.0)) + SLACK;
        }
        let height = (places[0].center.y - bottoms().fold(f32::MAX, f32::min)) / plan.hip_height();
        self.lying = 1.0 - Ease::Smooth.apply((height - LYING) / (STANDING - LYING));

        let wanted = plane_under(plan, &places, character).to_array().map(f64::from);
        let plane = self.plane.get_or_insert(wanted.map(Damped::at));
        plane.iter_mut().zip(wanted).for_each(|(own, wanted)| own.follow(wanted, PLANE_LAG, dt.into()));
        let [level, x, z] = plane.map(|own| own.value as f32);
        let share = self.share();
        let tilt = Quat::from_rotation_arc(Vec3::Y, Vec3::new(-x * share, 1.0, -z * share).normalize());
        let under_hips = places[0].center.with_y(floor);
        turn(&mut places, plan.below(0), under_hips, tilt);
        places.iter_mut().for_each(|place| place.center.y += (level - floor) * share);
        write(plan, &places, character);
    }

    /// Swings limbs out of the ground, and lifts the body by what is left.
    pub fn relieve(&mut self, plan: &RagdollDef, character: &mut Character, dt: f32) {
        let (mut places, hold) = (read(plan, character), self.hold());
        let [level, x, z] = self.plane.map_or([0.0; 3], |plane| plane.map(|own| own.value as f32));
        let least = ends(plan, &places).zip(&mut self.ends).map(|((part, end), (ground, own_depth))| {
            // Only what departs from the plane lags, or a limb that swings uphill would cut into a ramp.
            let on_plane = level + Vec2::new(x, z).dot((end - places[0].center).xz());
            let found = f64::from(ground_at(end, plan, character) - on_plane);
            let ground = ground.get_or_insert(Damped::at(found));
            ground.follow(found, LIMB_LAG, dt.into());
            on_plane + ground.value as f32 + part.radius - *own_depth
        });
        let least: Vec<f32> = least.collect();
        let end = |places: &[Moving], at: usize| ends(plan, places).nth(at).map_or(Vec3::MAX, |(_, end)| end);
        let hinged = plan.parts.iter().filter(|part| matches!(part.limit, Limit::Hinge { .. }));
        for top in hinged.filter_map(|part| part.parent).filter(|&top| top != 0) {
            let (limb, pivot) = (plan.below(top), places[top].point(plan.parts[top].pivot));
            // A limb that points straight down can't be swung clear, and bears the body instead.
            let shortest_lever = 0.4 * plan.parts[top].length;
            for at in members(limb).flat_map(|part| [2 * part, 2 * part + 1]).filter(|&at| at / 2 != top || at % 2 == 0)
            {
                let point = end(&places, at);
                let (depth, lever) = ((least[at] - point.y).max(0.0) * hold, (point - pivot).cross(Vec3::Y));
                let swing = lever * depth / (lever.length_squared() + shortest_lever * shortest_lever);
                turn(&mut places, limb, pivot, Quat::from_scaled_axis(swing));
            }
        }
        let depth = ends(plan, &places).zip(&least).map(|((_, end), least)| least - end.y).fold(0.0, f32::max);
        places.iter_mut().for_each(|place| place.center.y += depth * hold);
        write(plan, &places, character);
    }

    /// How far the body is laid along the ground, from 0 to 1.
    pub fn share(&self) -> f32 {
        self.lying * self.hold()
    }

    fn hold(&self) -> f32 {
        1.0 - Ease::Smooth.apply(self.stood / FADE)
    }
}

fn read(plan: &RagdollDef, character: &Character) -> Vec<Moving> {
    plan.read(&character.model().skeleton, &character.pose, &character.current_root(), Vec3::ZERO)
}

fn write(plan: &RagdollDef, places: &[Moving], character: &mut Character) {
    let root = character.current_root();
    if places.iter().all(|place| place.center.is_finite() && place.rotation.is_finite()) {
        plan.write(places, plan.below(0), &character.library.model.skeleton, &mut character.pose, &root);
    }
}

/// The middles of each capsule's two rounded ends, first the one farther from its joint.
fn ends<'a>(plan: &'a RagdollDef, places: &'a [Moving]) -> impl Iterator<Item = (&'a Part, Vec3)> {
    plan.parts.iter().zip(places).flat_map(|(part, place)| {
        let far = part.half() * -part.half().dot(part.pivot).signum();
        [far, -far].map(|end| (part, place.point(end)))
    })
}

fn turn(places: &mut [Moving], parts: Parts, pivot: Vec3, rotation: Quat) {
    for part in members(parts) {
        let place = &mut places[part];
        (place.center, place.rotation) = (pivot + rotation * (place.center - pivot), rotation * place.rotation);
    }
}

/// What is much higher than the point is a wall or a roof, and is looked under.
fn ground_at(point: Vec3, plan: &RagdollDef, character: &Character) -> f32 {
    let floor = character.position.y as f32;
    let found = character.ground.under(point, 0.6 * plan.hip_height()).map_or(floor, |hit| hit.point.y);
    // An arm that hangs over a cliff does not tip the body after it.
    found.max(floor - plan.hip_height())
}

/// By least squares: the ground's height under the hips, and its slope along X and Z.
fn plane_under(plan: &RagdollDef, places: &[Moving], character: &Character) -> Vec3 {
    let from_hips = |end: Vec3| (end - places[0].center).with_y(ground_at(end, plan, character));
    let points: Vec<Vec3> = ends(plan, places).map(|(_, end)| from_hips(end)).collect();
    let mean = points.iter().sum::<Vec3>() / points.len() as f32;
    // A little on the diagonal keeps a body that covers no area level.
    let (mut spread, mut rise) = (Mat2::IDENTITY * (0.1 * plan.hip_height()).powi(2), Vec2::ZERO);
    for offset in points.iter().map(|point| *point - mean) {
        spread += Mat2::from_cols(offset.xz() * offset.x, offset.xz() * offset.z);
        rise += offset.xz() * offset.y;
    }
    let slope = (spread.inverse() * rise).clamp_length_max(STEEPEST);
    Vec3::new(mean.y - slope.dot(mean.xz()), slope.x, slope.y)
}
