//! The solvers on a made-up chain of bones, with no script.

use super::ik::{self, IkTarget, JointLimit, LimitRange, LookAt, TwoBoneIk};
use super::*;
use crate::expr::{Formula, Inputs, Status, Value};
use crate::ground::tests::Hillside;
use crate::math::Portable;
use crate::rig::{Collider, ColliderShape, Drive, Joint, Skeleton};
use glam::{DVec3, Quat, Vec2};

/// One modifier on a chain of joints, each the parent of the next.
struct Bench<M: Modifier> {
    modifier: M,
    state: M::State,
    model: Model,
    /// The pose that each tick starts from.
    animated: Pose,
    /// The pose that the last tick made.
    pose: Pose,
    position: DVec3,
    teleport_count: u32,
    ground: Ground,
    weight: f32,
    rate: f64,
}

impl<M: Modifier> Bench<M> {
    fn new(model: Model, modifier: M) -> Self {
        let rest = model.skeleton.rest_pose().clone();
        Self {
            modifier,
            state: M::State::default(),
            model,
            animated: rest.clone(),
            pose: rest,
            position: DVec3::ZERO,
            teleport_count: 0,
            ground: Ground::default(),
            weight: 1.0,
            rate: 60.0,
        }
    }

    fn tick(&mut self) {
        let inputs = Inputs {
            params: &[],
            slots: &[],
            answers: &Default::default(),
            velocity: DVec3::ZERO,
            body: &Default::default(),
            units: 1.0,
            fault: Default::default(),
        };
        let mut cx = Context {
            model: &self.model,
            root: Transform { translation: self.position.as_vec3(), ..Transform::IDENTITY },
            position: self.position,
            dt: 1.0 / self.rate,
            scope: Scope { inputs: &inputs, status: Status::default() },
            weight: self.weight,
            teleport_count: self.teleport_count,
            is_rerooted: false,
            footwork: &|_| Default::default(),
            ground: &self.ground,
            get_up_weight: 0.0,
            voice: None,
            partner: None,
            followed: &[],
            laden_joints: &[],
            placed_arms: Default::default(),
            warning: None,
        };
        self.pose = self.animated.clone();
        self.modifier.apply(&mut self.state, &mut self.pose, &mut cx);
    }

    /// Ticks for that many seconds while the character moves at `velocity`.
    fn run(&mut self, seconds: f64, velocity: DVec3) {
        for _ in 0..(seconds * self.rate).round() as usize {
            self.position += velocity / self.rate;
            self.tick();
        }
    }

    /// Returns a joint's position in model space.
    fn joint(&self, joint: usize) -> Vec3 {
        self.model.skeleton.matrix_of(&self.pose, joint).translation.into()
    }

    fn is_finite(&self) -> bool {
        (0..self.model.skeleton.joints().len()).all(|joint| self.pose.joint(joint).is_finite())
    }
}

/// Makes a model whose first joint is at the origin, and whose others follow it by these bones.
fn chain_of(bones: &[Vec3]) -> Model {
    let joint = |(index, &translation): (usize, &Vec3)| Joint {
        name: format!("joint{index}"),
        parent: index.checked_sub(1),
        rest: Transform { translation, ..Transform::IDENTITY },
    };
    let joints = [Vec3::ZERO].iter().chain(bones).enumerate().map(joint).collect();
    Model::new(Skeleton::new(joints, Vec::new()), Vec::new()).measured()
}

fn bare_end(joint: usize) -> ik::Effector {
    ik::Effector { socket: crate::rig::Socket::along_bone(joint), rotation: None }
}

fn at(point: Vec3) -> IkTarget {
    IkTarget::World(Formula::constant(Value::Vector(point.as_dvec3())))
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3, tolerance: f32) {
    assert!(actual.distance(expected) <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

mod two_bone {
    use super::*;

    /// Makes a straight arm along +X, whose elbow bends toward -Z.
    fn arm(lengths: [f32; 2], target: Vec3, pole: Option<Vec3>) -> Bench<TwoBoneIk> {
        let ik = TwoBoneIk {
            effector: bare_end(2),
            is_arm: false,
            body: None,
            joints: [0, 1, 2],
            bend_direction: Vec3::NEG_Z,
            target: at(target),
            pole: pole.map(at),
            soft: 0.0,
            swivel_speed: 6.0,
            keep_rotation: false,
        };
        let mut bench = Bench::new(chain_of(&lengths.map(|length| Vec3::X * length)), ik);
        bench.tick();
        bench
    }

    #[test]
    fn the_end_reaches_the_target_and_the_hinge_faces_the_pole() {
        let target = Vec3::X * 0.5;
        for (pole, side) in [(None, Vec3::NEG_Z), (Some(Vec3::Y), Vec3::Y), (Some(Vec3::Z), Vec3::Z)] {
            let arm = arm([0.3, 0.4], target, pole);
            assert_near(arm.joint(2), target, 1e-5);
            assert_near(arm.joint(1), Vec3::X * 0.18 + side * 0.24, 1e-5);
        }
    }

    #[test]
    fn a_target_out_of_reach_straightens_or_folds_the_limb() {
        assert_near(arm([0.3, 0.4], Vec3::Y * 5.0, None).joint(2), Vec3::Y * 0.7, 1e-5);
        assert_near(arm([0.3, 0.4], Vec3::Y * 0.01, None).joint(2), Vec3::Y * 0.1, 1e-4);
    }

    #[test]
    fn soft_ik_stops_short_of_straight() {
        let mut arm = arm([0.5, 0.5], Vec3::Y, None);
        arm.modifier.soft = 0.1;
        arm.tick();
        assert_near(arm.joint(2), Vec3::Y * (1.0 - 0.1 / std::f32::consts::E), 1e-5);
    }

    #[test]
    fn a_limb_with_a_bone_of_no_length_points_at_the_target() {
        for lengths in [[0.0, 0.5], [0.5, 0.0]] {
            assert_near(arm(lengths, Vec3::Y * 0.2, None).joint(2), Vec3::Y * 0.5, 1e-5);
        }
        let point = arm([0.0, 0.0], Vec3::Y, None);
        assert_eq!([0, 1].map(|joint| point.pose.rotation(joint)), [Quat::IDENTITY; 2]);
    }

    #[test]
    fn a_limb_scaled_to_nothing_keeps_its_pose() {
        let mut arm = arm([0.3, 0.4], Vec3::Y * 0.5, Some(Vec3::Z));
        arm.animated.set_scale(0, Vec3::ZERO);
        arm.tick();
        assert_eq!([0, 1].map(|joint| arm.pose.rotation(joint)), [Quat::IDENTITY; 2]);
    }

    #[test]
    fn a_pole_in_line_with_the_target_still_reaches() {
        let target = Vec3::Y * 0.5;
        for pole in [target, target * 3.0, -target, Vec3::ZERO] {
            let mut arm = arm([0.3, 0.4], target, Some(pole));
            let hinge = arm.joint(1);
            arm.run(0.5, DVec3::ZERO);
            assert_near(arm.joint(2), target, 1e-5);
            assert_near(arm.joint(1), hinge, 1e-4);
        }
    }

    #[test]
    fn the_hinge_swivels_at_its_speed_unless_teleported() {
        let mut arm = arm([0.3, 0.4], Vec3::X * 0.5, Some(Vec3::Y));
        arm.modifier.pole = Some(at(Vec3::Z));
        arm.tick();
        assert_near(arm.joint(1), Vec3::new(0.18, 0.24 * 0.1f32.portable_cos(), 0.24 * 0.1f32.portable_sin()), 1e-5);
        arm.teleport_count += 1;
        arm.tick();
        assert_near(arm.joint(1), Vec3::new(0.18, 0.0, 0.24), 1e-5);
    }

    #[test]
    fn a_limb_below_a_non_uniform_scale_reaches() {
        let target = Vec3::new(0.3, 0.4, 0.1);
        let ik = TwoBoneIk { joints: [1, 2, 3], ..arm([0.3, 0.4], target, None).modifier };
        let mut arm = Bench::new(chain_of(&[Vec3::ZERO, Vec3::X * 0.3, Vec3::X * 0.4]), ik);
        arm.animated.set_scale(0, Vec3::new(1.0, 1.3, 0.9));
        arm.tick();
        assert_near(arm.joint(3), target, 1e-3);
    }

    #[test]
    fn half_the_weight_makes_half_the_turn() {
        let mut arm = arm([0.5, 0.5], Vec3::Y * 2.0, None);
        for (weight, end) in [(0.5, Vec3::new(1.0, 1.0, 0.0).normalize()), (0.0, Vec3::X)] {
            arm.weight = weight;
            arm.tick();
            assert_near(arm.joint(2), end, 1e-3);
        }
    }
}

mod chain_ik {
    use super::*;

    /// Makes four bones along +Y, 1 m long in all.
    fn tentacle(range: LimitRange, target: Vec3) -> Bench<ik::ChainIk> {
        let limits = (0..4).map(|joint| JointLimit { joint, rest: Quat::IDENTITY, range }).collect();
        let mut bench = Bench::new(
            chain_of(&[Vec3::Y * 0.25; 4]),
            ik::ChainIk { limits, end: 4, target: at(target), effector: bare_end(4) },
        );
        bench.run(0.1, DVec3::ZERO);
        bench
    }

    #[test]
    fn a_chain_reaches_even_a_target_on_its_own_line() {
        for target in [Vec3::new(0.4, 0.5, -0.3), Vec3::Y * 0.6] {
            assert_near(tentacle(LimitRange::Ball(2.0), target).joint(4), target, 2e-4);
        }
        assert_near(tentacle(LimitRange::Ball(2.0), Vec3::X * 3.0).joint(4), Vec3::X, 1e-3);
    }

    #[test]
    fn limits_hold_where_the_target_is_past_them() {
        let hinge = LimitRange::Hinge { axis: Vec3::X, min: 0.0, max: 0.2 };
        for range in [LimitRange::Ball(0.2), hinge] {
            let chain = tentacle(range, Vec3::Z);
            for joint in 0..4 {
                assert!(chain.pose.rotation(joint).abs_diff_eq(Quat::from_rotation_x(0.2), 1e-4), "{range:?}");
            }
        }
        assert_near(tentacle(hinge, Vec3::new(0.5, 1.0, -0.5)).joint(4), Vec3::Y, 1e-3);
    }

    #[test]
    fn a_hinge_limit_clamps_to_its_nearer_end_from_the_rest_pose() {
        let rest = Quat::from_rotation_y(1.0);
        let limit = JointLimit { joint: 0, rest, range: LimitRange::Hinge { axis: Vec3::X, min: 0.0, max: 2.5 } };
        let mut pose = chain_of(&[]).skeleton.rest_pose().clone();
        for (angle, clamped, excess) in [(1.0, 1.0, 0.0), (-0.3, 0.0, 0.3), (3.5, 2.5, 1.0)] {
            pose.set_rotation(0, rest * Quat::from_rotation_x(angle));
            assert!(limit.clamp(pose.rotation(0)).abs_diff_eq(rest * Quat::from_rotation_x(clamped), 1e-5));
            assert!((limit.excess(&pose) - excess).abs() < 1e-5);
        }
    }
}

mod look_at {
    use super::*;

    /// Makes a neck and a head that face +Z and share the turn. The head is at y = 1.
    fn head(target: Vec3) -> Bench<LookAt> {
        let look_at = LookAt {
            socket: None,
            target: at(target + Vec3::Y),
            joints: vec![(0, 0.5), (1, 1.0)],
            body: Quat::IDENTITY,
            aim_axis: Vec3::Z,
            origin: Vec3::ZERO,
            eyes: Vec::new(),
            mapped_eyes: None,
            eye_origin: Vec3::ZERO,
            eye_limit: 0.0,
            limits: Vec2::new(1.0, 0.8),
            damping: 0.1,
        };
        let mut bench = Bench::new(chain_of(&[Vec3::Y]), look_at);
        bench.tick();
        bench
    }

    fn facing(bench: &Bench<LookAt>, joint: usize) -> Vec3 {
        bench.model.skeleton.rotation_of(&bench.pose, joint) * Vec3::Z
    }

    fn yawed(angle: f32) -> Vec3 {
        Quat::from_rotation_y(angle) * Vec3::Z
    }

    #[test]
    fn the_joints_share_the_turn_to_the_target() {
        let level = head(yawed(0.8) * 4.0);
        assert_near(facing(&level, 0), yawed(0.4), 1e-5);
        assert_near(facing(&level, 1), yawed(0.8), 1e-5);
        let target = Vec3::new(-1.0, 2.0, 4.0);
        let mut raised = head(target);
        raised.run(1.5, DVec3::ZERO);
        assert_near(facing(&raised, 1), (target + Vec3::Y - raised.joint(1)).normalize(), 1e-4);
    }

    #[test]
    fn it_stops_at_its_limit_and_ignores_what_is_straight_behind() {
        assert_near(facing(&head(Vec3::X), 1), yawed(1.0), 1e-5);
        assert_near(facing(&head(Vec3::NEG_Z), 1), Vec3::Z, 1e-5);
    }

    #[test]
    fn it_eases_to_a_new_target_but_snaps_after_a_teleport() {
        let mut head = head(Vec3::Z);
        head.modifier.target = at(yawed(0.8) + Vec3::Y);
        head.run(0.1, DVec3::ZERO);
        assert_near(facing(&head, 1), yawed(0.8 * (1.0 - 0.5966)), 1e-3);
        head.teleport_count += 1;
        head.tick();
        assert_near(facing(&head, 1), yawed(0.8), 1e-5);
    }
}

mod spring_bones {
    use super::*;

    const TIP: usize = 4;

    /// Makes four spring bones along `direction`, 1 m long in all.
    fn tail(direction: Vec3) -> Bench<SpringBones> {
        let model = chain_of(&[direction * 0.25; 4]);
        let bones = [0, 1, 2, 3].map(|joint| SpringBone { joint, radius: 0.0 });
        let spring = SpringBones {
            chains: vec![SpringChain::new(&model.skeleton, &bones, direction * 0.25).unwrap()],
            colliders: Vec::new(),
            frequency: Formula::of(2.0),
            damping: Formula::of(0.3),
            gravity: Formula::of(0.0),
            wind: [0.0; 3].map(Formula::of),
            drag: Formula::of(0.0),
            limit: Formula::of(180.0),
            collides_with_ground: false,
        };
        Bench::new(model, spring)
    }

    /// Makes a level tail with no stiffness, under gravity.
    fn rope() -> Bench<SpringBones> {
        let mut rope = tail(Vec3::X);
        rope.modifier.frequency = Formula::of(0.0);
        rope.modifier.gravity = Formula::of(30.0);
        rope
    }

    #[test]
    fn a_chain_keeps_its_pose_at_rest_and_at_a_steady_speed() {
        for velocity in [DVec3::ZERO, DVec3::X * 3.0] {
            let mut tail = tail(Vec3::NEG_Y);
            tail.run(0.5, velocity);
            assert_near(tail.joint(TIP), Vec3::NEG_Y, 1e-4);
        }
    }

    #[test]
    fn a_chain_trails_a_sudden_start_and_then_settles() {
        let mut tail = tail(Vec3::NEG_Y);
        tail.run(0.1, DVec3::ZERO);
        tail.run(0.1, DVec3::X * 2.0);
        assert!((-0.2..-0.08).contains(&tail.joint(TIP).x), "{}", tail.joint(TIP));
        tail.run(3.0, DVec3::X * 2.0);
        assert_near(tail.joint(TIP), Vec3::NEG_Y, 1e-3);
    }

    #[test]
    fn a_chain_swings_the_same_at_any_tick_rate() {
        let tip_at = |rate| {
            let mut tail = Bench { rate, ..tail(Vec3::NEG_Y) };
            tail.run(0.1, DVec3::ZERO);
            tail.run(0.1, DVec3::X * 2.0);
            tail.joint(TIP)
        };
        for (rate, tolerance) in [(30.0, 1e-4), (60.0, 1e-4), (50.0, 5e-3), (240.0, 5e-3)] {
            assert_near(tip_at(rate), tip_at(120.0), tolerance);
        }
    }

    #[test]
    fn a_teleport_does_not_swing_a_chain_whether_declared_or_not() {
        for (distance, teleport_count) in [(0.2, 1), (100.0, 0)] {
            let mut tail = tail(Vec3::NEG_Y);
            tail.run(0.1, DVec3::ZERO);
            tail.position.x += distance;
            tail.teleport_count = teleport_count;
            tail.run(0.1, DVec3::ZERO);
            assert_near(tail.joint(TIP), Vec3::NEG_Y, 1e-5);
        }
    }

    #[test]
    fn a_slack_chain_starts_where_it_hangs() {
        let mut rope = rope();
        rope.tick();
        assert_near(rope.joint(TIP), Vec3::NEG_Y, 0.01);
    }

    #[test]
    fn a_chain_rests_on_a_collider_and_on_a_terrain() {
        let mut on_collider = rope();
        let shape = ColliderShape::Plane { point: Vec3::Y * -0.4, normal: Vec3::Y };
        on_collider.modifier.colliders.push(Collider { joint: 0, shape });
        on_collider.modifier.chains[0].colliders.push(0);
        let mut on_terrain = Bench { ground: Hillside::ground(-7.4, 0.0, 0.0), position: DVec3::Y * -7.0, ..rope() };
        on_terrain.modifier.collides_with_ground = true;
        for mut rope in [on_collider, on_terrain] {
            rope.run(1.0, DVec3::ZERO);
            assert!((rope.joint(TIP).y + 0.4).abs() < 5e-3, "{}", rope.joint(TIP));
        }
    }

    #[test]
    fn the_angle_limit_holds_each_joint() {
        let mut rope = rope();
        rope.modifier.limit = Formula::of(10.0);
        rope.run(0.5, DVec3::ZERO);
        for joint in 0..TIP {
            assert!(rope.pose.rotation(joint).abs_diff_eq(Quat::from_rotation_z(-10f32.to_radians()), 1e-3));
        }
    }

    #[test]
    fn a_chain_recovers_from_a_pose_that_is_not_finite() {
        let mut tail = tail(Vec3::NEG_Y);
        tail.run(0.1, DVec3::ZERO);
        tail.animated.set_translation(0, Vec3::NAN);
        tail.tick();
        tail.animated.set_translation(0, Vec3::ZERO);
        tail.run(0.1, DVec3::ZERO);
        assert!(tail.is_finite());
        assert_near(tail.joint(TIP), Vec3::NEG_Y, 1e-4);
    }
}

mod jiggle {
    use super::*;

    /// Makes an undamped jiggle of 1 Hz that has been at rest, and starts to move along +X at 1 m/s for `seconds`.
    fn started(limit: f32, seconds: f64) -> Bench<Jiggle> {
        let [frequency, damping, amount] = [1.0, 0.0, 1.0].map(Formula::of);
        let jiggle = Jiggle { joint: 1, frequency, damping, amount, limit, axis: None, morphs: Vec::new() };
        let mut bench = Bench::new(chain_of(&[Vec3::Y]), jiggle);
        bench.run(0.1, DVec3::ZERO);
        bench.run(seconds, DVec3::X);
        bench
    }

    #[test]
    fn the_joint_lags_as_a_mass_on_a_spring() {
        let peak = 1.0 / std::f32::consts::TAU;
        for (seconds, lag) in [(0.25, -peak), (0.5, 0.0), (0.75, peak)] {
            assert_near(started(100.0, seconds).joint(1), Vec3::new(lag, 1.0, 0.0), 1e-3);
        }
    }

    #[test]
    fn the_lag_stays_within_its_limit_and_its_axis() {
        assert!((-0.01..-0.0099).contains(&started(0.01, 0.25).joint(1).x));
        let mut upright = started(100.0, 0.2);
        upright.modifier.axis = Some(Vec3::Y);
        upright.tick();
        assert_eq!(upright.joint(1), Vec3::Y);
    }
}

mod oscillators {
    use super::*;

    /// Swings two joints by up to 30 degrees about Z, once a second. The second lags by a quarter and is half as
    /// strong.
    fn swing() -> Oscillator {
        let links = [0, 1]
            .map(|joint| OscillatorChannel { drive: Drive::Rotate { joint, axis: Vec3::Z }, depth: joint })
            .into();
        let [amplitude, offset, frequency, lag, falloff] = [30.0, 0.0, 1.0, 0.25, 0.5].map(Formula::of);
        Oscillator { channels: links, amplitude, offset, frequency, lag, falloff }
    }

    fn wave() -> Bench<Wave> {
        Bench::new(
            chain_of(&[Vec3::Y]),
            Wave { oscillator: swing(), phase: Formula::of(0.0), damping: 0.0, cosine: false },
        )
    }

    fn degrees<M: Modifier>(bench: &Bench<M>) -> Vec2 {
        Vec2::from([0, 1].map(|joint| bench.pose.rotation(joint).to_scaled_axis().z.to_degrees()))
    }

    #[test]
    fn a_wave_travels_down_a_chain() {
        let mut wave = wave();
        for expected in [[30.0, 0.0], [0.0, 15.0], [-30.0, 0.0], [0.0, -15.0]] {
            wave.run(0.25, DVec3::ZERO);
            assert!(degrees(&wave).abs_diff_eq(expected.into(), 1e-3), "{}", degrees(&wave));
        }
    }

    #[test]
    fn a_wave_keeps_its_phase_through_no_weight_and_a_new_frequency() {
        let mut wave = Bench { weight: 0.0, ..wave() };
        wave.run(0.25, DVec3::ZERO);
        assert_eq!(degrees(&wave), Vec2::ZERO);
        wave.weight = 1.0;
        wave.modifier.oscillator.frequency = Formula::of(5.0);
        wave.run(0.1, DVec3::ZERO);
        assert!((degrees(&wave).x + 30.0).abs() < 1e-3);
    }

    #[test]
    fn noise_repeats_by_its_seed_and_stays_within_its_amplitude() {
        let trace = |seed| {
            let mut noise = Bench::new(chain_of(&[Vec3::Y]), Noise { oscillator: swing(), octaves: 3, seed });
            let sample = |_| {
                noise.tick();
                degrees(&noise).x
            };
            (0..600).map(sample).collect::<Vec<f32>>()
        };
        let widest = trace(7).iter().fold(0.0, |widest, angle| angle.abs().max(widest));
        assert!((10.0..=30.0).contains(&widest), "{widest}");
        assert_eq!(trace(7), trace(7));
        assert_ne!(trace(7), trace(8));
    }
}
