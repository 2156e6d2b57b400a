//! A braced fall: a body that has been knocked down bends its knees, keeps its head from the ground and puts its arms
//! out to catch itself. It goes limp once it is down.

use super::bodies::BodyState;
use super::def::{HIPS, PartLimit, RagdollDef};
use crate::math::Ease;
use glam::{FloatExt, Quat, Vec3};

/// Seconds over which the muscles go from the clips' pose to the braced one.
const REFLEX: f32 = 0.15;
/// The body is down once its trunk is below this fraction of the hips' height at rest.
const DOWN: f32 = 0.45;
/// Seconds over which the muscles let go once it is down.
const LETTING_GO: f32 = 0.6;
/// It lets go after this many seconds, even in the air.
const LONGEST: f32 = 2.0;
/// The way that the arms point: toward the fall, down and outward.
const ARMS: [f32; 3] = [0.9, 0.8, 0.4];

/// What one part does. Each pair is for a fall backward and for one forward.
struct Reflex {
    /// The end of the part's name.
    part: &'static str,
    /// Degrees about the character's X from the T-pose, or about a hinge.
    bend: [f32; 2],
    strength: f32,
}

const REFLEXES: [Reflex; 7] = [
    Reflex { part: "spine", bend: [18.0, 0.0], strength: 0.5 },
    Reflex { part: "chest", bend: [16.0, -6.0], strength: 0.5 },
    Reflex { part: "head", bend: [28.0, -30.0], strength: 0.9 },
    Reflex { part: "upper_arm", bend: [0.0, 0.0], strength: 0.9 },
    Reflex { part: "lower_arm", bend: [30.0, 35.0], strength: 1.2 },
    Reflex { part: "upper_leg", bend: [-50.0, -25.0], strength: 0.3 },
    Reflex { part: "lower_leg", bend: [70.0, 55.0], strength: 0.3 },
];

/// The state of one braced fall.
#[derive(Clone, Debug)]
pub(super) struct Brace {
    /// The level unit direction of the fall, in the world. It is zero for a blow from above.
    direction: Vec3,
    /// It is 0 for a fall backward, and 1 for a fall forward.
    forward: f32,
    age: f32,
    /// Seconds since the body came down.
    down_for: f32,
}

impl Brace {
    /// Starts a fall after an impulse on a body whose hips are turned by `hips`.
    pub fn new(impulse: Vec3, hips: Quat) -> Self {
        let direction = impulse.with_y(0.0).normalize_or_zero();
        Self { direction, forward: 0.5 + 0.5 * direction.dot(hips * Vec3::Z), age: 0.0, down_for: 0.0 }
    }

    /// Advances by `dt` seconds, over ground at the height `floor`. Returns false once the muscles have let go.
    pub fn advance(&mut self, def: &RagdollDef, bodies: &[BodyState], floor: f32, dt: f32) -> bool {
        self.age += dt;
        let is_down = bodies.get(HIPS).is_some_and(|hips| hips.center.y - floor < DOWN * def.hip_height());
        if is_down || self.down_for > 0.0 || self.age > LONGEST {
            self.down_for += dt;
        }
        self.down_for < LETTING_GO
    }

    /// Returns the rotation on its parent that a part is pulled toward, and the muscle's strength. `animated` is the
    /// rotation that the clips give it there.
    pub fn muscle(&self, def: &RagdollDef, bodies: &[BodyState], index: usize, animated: Quat) -> (Quat, f32) {
        let part = &def.parts[index];
        let tone = def.brace * (1.0 - Ease::Smooth.apply(self.down_for / LETTING_GO));
        let Some(reflex) = REFLEXES.iter().find(|reflex| part.name.ends_with(reflex.part)) else {
            return (animated, 0.5 * tone);
        };
        let bend = reflex.bend[0].lerp(reflex.bend[1], self.forward).to_radians();
        let braced = match (part.limit, part.parent) {
            (PartLimit::Hinge { axis, .. }, _) => Quat::from_axis_angle(axis, bend),
            (_, Some(chest)) if reflex.part == "upper_arm" => {
                let to_ground = bodies[chest].rotation.conjugate() * (self.direction * ARMS[0] - Vec3::Y * ARMS[1]);
                Quat::from_rotation_arc(
                    part.bone_axis,
                    (to_ground + part.bone_axis * ARMS[2]).normalize_or(part.bone_axis),
                )
            }
            _ => Quat::from_rotation_x(bend),
        };
        (animated.slerp(braced, Ease::Smooth.apply(self.age / REFLEX)), reflex.strength * tone)
    }
}
