//! Foot locking on a made-up biped, whose body moves a tenth faster than its walk's feet push the ground back.

use super::Feet;
use crate::expr::{Inputs, Scope, Status};
use crate::graph::{Footfall, Footprint, Footwork, FootworkKind};
use crate::ground::{Ground, Shape};
use crate::math::Transform;
use crate::modifier::{Context, Modifier};
use crate::rig::test_biped::{self, STANCE, TOES_HEIGHT, WALK_SPEED};
use crate::rig::{BodyPart, Pose, Side};
use glam::{Affine3A, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};

const TICKS_PER_CYCLE: usize = 60;
const SPEED: f32 = 1.1 * WALK_SPEED;

/// What one tick of a walk gave.
struct Tick {
    time: f32,
    animated: Pose,
    modified: Pose,
    /// The left and the right toes of the modified pose, in world space.
    toes: [Vec3; 2],
}

/// Describes the walk's stances at a time, as the graph would.
fn footwork(time: f32) -> Footwork {
    let footfall = |side: Side| {
        let home = Vec2::new(if side == Side::Left { 0.1 } else { -0.1 }, 0.15);
        let stance = |lands_in: f32| Footprint {
            times: [lands_in, lands_in + STANCE],
            bases: [0.5, -0.5].map(|end| home + Vec2::Y * end * WALK_SPEED * STANCE),
            home,
            height: 0.0,
        };
        let phase = test_biped::phase(side, time);
        Footfall { current: (phase < STANCE).then(|| stance(-phase)), next: Some(stance(1.0 - phase)) }
    };
    let feet = Side::BOTH.map(footfall).into();
    Footwork {
        feet,
        kind: FootworkKind::Cycle,
        stride_time: 1.0,
        velocity: Vec2::Y * WALK_SPEED,
        ..Footwork::default()
    }
}

/// Walks along +Z for four cycles, with the root on the ground and the modifier at `weight`.
fn walk(ground: &Ground, weight: f32) -> Vec<Tick> {
    let model = test_biped::model();
    let clip = model.clip(&model.raw_clips[0]);
    let feet = Feet::new(&model).unwrap();
    let inputs = Inputs {
        params: &[],
        slots: &[],
        answers: &Default::default(),
        velocity: DVec3::Z * f64::from(SPEED),
        body: &Default::default(),
        units: 1.0,
        fault: Default::default(),
    };
    let mut state = None;
    let tick = |index: usize| {
        let time = index as f32 / TICKS_PER_CYCLE as f32;
        let position = Vec3::Z * SPEED * time;
        let root = Transform { translation: position.with_y(ground.height(position.xz())), ..Transform::IDENTITY };
        let mut cx = Context {
            model: &model,
            root,
            position: root.translation.as_dvec3(),
            dt: 1.0 / TICKS_PER_CYCLE as f64,
            scope: Scope { inputs: &inputs, status: Status::default() },
            weight,
            teleport_count: 0,
            is_rerooted: false,
            footwork: &|_| footwork(time),
            ground,
            get_up_weight: 0.0,
            voice: None,
            partner: None,
            followed: &[],
            laden_joints: &[],
            placed_arms: Default::default(),
            warning: None,
        };
        let animated = clip.pose_at(time.fract().into());
        let mut modified = animated.clone();
        feet.apply(&mut state, &mut modified, &mut cx);
        let toes = model.humanoid.pair(BodyPart::Toes).unwrap();
        let toes = toes.map(|joint| model.skeleton.transform_of(&modified, &root, Some(joint)).translation);
        Tick { time, animated, modified, toes }
    };
    (0..4 * TICKS_PER_CYCLE).map(tick).collect()
}

/// A ramp that rises 1 in 5 along +Z, from 2 m behind the origin.
fn ramp() -> Ground {
    let mut ground = Ground::default();
    let shape = Shape::ramp(Vec3::new(4.0, 2.0, 10.0));
    ground.add("ramp".into(), Vec4::ONE, shape, Affine3A::from_translation(Vec3::NEG_Z * 2.0)).unwrap();
    ground
}

/// Returns the toes' path through the middle of each of the clip's stances, after a cycle in which to settle.
fn stances(ticks: &[Tick]) -> Vec<Vec<Vec3>> {
    let mut stances = Vec::new();
    for side in Side::BOTH {
        let is_swinging = |tick: &Tick| !(0.11..0.49).contains(&test_biped::phase(side, tick.time));
        for stance in ticks[TICKS_PER_CYCLE..].split(is_swinging).filter(|stance| !stance.is_empty()) {
            stances.push(stance.iter().map(|tick| tick.toes[side as usize]).collect());
        }
    }
    assert_eq!(stances.len(), 6);
    stances
}

/// Returns the farthest that the toes get from where a stance began, in metres.
fn slide(stance: &[Vec3]) -> f32 {
    stance.iter().map(|toes| toes.distance(stance[0])).fold(0.0, f32::max)
}

#[track_caller]
fn check_planted(ground: &Ground) {
    for stance in stances(&walk(ground, 0.0)) {
        assert!(slide(&stance) > 0.025, "without foot locking the walk must slide: {stance:?}");
    }
    let stances = stances(&walk(ground, 1.0));
    for stance in &stances {
        assert!(slide(stance) < 0.001, "slid {} m: {stance:?}", slide(stance));
        let height = stance[0].y - ground.height(stance[0].xz());
        assert!((height - TOES_HEIGHT).abs() < 0.002, "the toes are {height} m above the ground");
    }
    let step = stances[2][0].z - stances[1][0].z;
    assert!((step - SPEED).abs() < 0.01, "a cycle must cover what the body does, not {step} m");
}

#[test]
fn a_planted_foot_stays_put_on_flat_ground() {
    check_planted(&Ground::default());
}

#[test]
fn a_planted_foot_stays_put_on_a_ramp() {
    check_planted(&ramp());
}

#[test]
fn a_weight_of_zero_changes_nothing() {
    for ground in [Ground::default(), ramp()] {
        assert!(walk(&ground, 0.0).iter().all(|tick| tick.modified.bits().eq(tick.animated.bits())));
    }
}
