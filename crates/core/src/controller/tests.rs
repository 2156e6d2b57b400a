//! The controller under random input, at other sizes and tick rates, far from the origin, and on a host's terrain.

use super::capsule::Capsule;
use super::*;
use crate::expr::Params;
use crate::graph::ClipLibrary;
use crate::ground::Shape;
use crate::ground::tests::{Hillside, Meshes, Nonsense};
use crate::math::Portable;
use crate::rig::test_biped;
use crate::scene::{Character, Scene, Ticker};
use glam::{Vec2, Vec3Swizzles, Vec4};

/// A scene of human-sized capsules, times `size`, around `origin`. Its methods take and give human metres from there.
struct Yard {
    scene: Scene,
    ticker: Ticker,
    size: f64,
    origin: DVec3,
}

impl Yard {
    fn new(rate: f64, size: f64, origin: DVec3) -> Self {
        Self { scene: Scene::new(rate, 0), ticker: Ticker::default(), size, origin }
    }

    fn add(&mut self, shape: Shape, position: [f64; 3], yaw: f64) {
        let vertices = shape.vertices.iter().map(|vertex| *vertex * self.size as f32).collect();
        let placement = Placement { position: self.origin + DVec3::from(position) * self.size, yaw };
        let ground = Arc::make_mut(&mut self.scene.ground);
        ground.add_at("stone".into(), Vec4::ONE, Shape { vertices, ..shape }, placement).unwrap();
    }

    /// Hands the pieces so far to a host, which answers only rays.
    fn make_terrain(&mut self) {
        self.scene.ground = Arc::new(Ground::on(Arc::new(Meshes((*self.scene.ground).clone()))));
    }

    fn spawn(&mut self, position: [f64; 3]) {
        let model = Arc::new(test_biped::model());
        let def = ControllerDef {
            radius: 0.3 * self.size,
            step_height: 0.35 * self.size,
            gravity: crate::expr::Formula::of(9.81 * self.size),
            damping: crate::expr::Formula::of(0.2),
            ..ControllerDef::fitting(&model, self.size, Some(1.75 * self.size))
        };
        let library = Arc::new(ClipLibrary { model, root: None, entries: Default::default() });
        let name = self.scene.characters.len().to_string().into();
        let mut character = Character::new(name, library, Params::new([].into()), self.size, self.scene.ground.clone());
        character.movement.position = self.origin + DVec3::from(position) * self.size;
        character.set_controller(Arc::new(def));
        self.scene.add(character).unwrap();
    }

    fn steer(&mut self, index: usize, velocity: DVec2) {
        self.scene.characters[index].steer(SteeringRequest::new(velocity * self.size, None)).unwrap();
    }

    fn run(&mut self, seconds: f64, mut after_tick: impl FnMut(&Self)) {
        for _ in 0..(seconds * self.scene.rate).round() as usize {
            self.scene.step(&[], &mut self.ticker, &mut ());
            after_tick(self);
        }
    }

    fn position(&self, index: usize) -> DVec3 {
        (self.scene.characters[index].movement.position - self.origin) / self.size
    }

    fn body(&self) -> &BodyMotion {
        &self.scene.characters[0].movement.body
    }

    fn is_airborne(&self) -> bool {
        self.body().is_airborne == Some(true)
    }
}

fn block(x: f32, y: f32, z: f32) -> Shape {
    Shape::block(Vec3::new(x, y, z))
}

/// Tick rates, sizes and origins that every result must hold at.
fn yards() -> [Yard; 6] {
    [
        Yard::new(60.0, 1.0, DVec3::ZERO),
        Yard::new(30.0, 1.0, DVec3::ZERO),
        Yard::new(240.0, 1.0, DVec3::ZERO),
        Yard::new(60.0, 0.01, DVec3::ZERO),
        Yard::new(60.0, 100.0, DVec3::ZERO),
        Yard::new(60.0, 1.0, DVec3::new(1e5, 0.0, -1e5)),
    ]
}

fn yards_and_a_terrain(build: impl Fn(&mut Yard)) -> Vec<Yard> {
    let mut yards: Vec<Yard> = yards().into_iter().chain([Yard::new(60.0, 1.0, DVec3::ZERO)]).collect();
    for yard in &mut yards {
        build(yard);
    }
    yards.last_mut().unwrap().make_terrain();
    yards
}

#[test]
fn stairs_at_a_run_cost_no_speed_and_are_never_left() {
    for (rise, run) in [(0.15, 0.32), (0.22, 0.24)] {
        let build = |yard: &mut Yard| {
            yard.add(Shape::stairs(Vec3::new(4.0, rise, run), 10), [0.0, 0.0, 5.0], 0.0);
            yard.add(Shape::stairs(Vec3::new(4.0, rise, run), 10), [0.0, 0.0, 5.0 + 20.0 * f64::from(run)], 180.0);
        };
        for (case, mut yard) in yards_and_a_terrain(build).into_iter().enumerate() {
            yard.spawn([0.0, 0.0, -2.0]);
            yard.steer(0, DVec2::new(0.2, 6.0));
            yard.run(1.2, |_| ());
            let mut top = 0.0_f64;
            yard.run(1.5, |yard| {
                let at = yard.scene.characters[0].movement.position;
                let under = f64::from(yard.scene.ground.height(at.xz().as_vec2()));
                assert!(!yard.is_airborne() && yard.body().speed() > 5.98 * yard.size, "{case}: {}", yard.position(0));
                assert!((at.y - under).abs() < 1e-3 * yard.size, "{case}: {}", yard.position(0));
                top = top.max(yard.position(0).y);
            });
            assert!((top - f64::from(rise) * 10.0).abs() < 1e-3 && yard.position(0).y.abs() < 1e-4, "{case}");
        }
    }
}

#[test]
fn a_wall_is_slid_along_at_full_speed_and_promises_no_motion_into_it() {
    let build = |yard: &mut Yard| yard.add(block(100.0, 3.0, 1.0), [0.0, 0.0, 1.5], 0.0);
    for (case, mut yard) in yards_and_a_terrain(build).into_iter().enumerate() {
        yard.spawn([-3.0, 0.0, 0.0]);
        yard.steer(0, DVec2::new(2.0, 3.0));
        yard.run(1.5, |_| ());
        yard.run(1.0, |yard| {
            let (velocity, ahead) = (yard.body().velocity / yard.size, yard.body().predict(1.0).offset / yard.size);
            assert!(velocity.distance(DVec3::X * 2.0) < 0.02, "{case}: {velocity}");
            assert!(ahead.distance(DVec2::X * 2.0) < 0.02, "{case}: {ahead}");
            assert!((0.68..=0.7).contains(&yard.position(0).z), "{case}: {}", yard.position(0));
        });
    }
}

#[test]
fn a_gentle_slope_is_climbed_and_a_steep_one_is_slid_down() {
    for degrees in [30.0_f32, 44.0, 47.0, 55.0, 75.0] {
        let slope = degrees.to_radians().portable_tan();
        let build = |yard: &mut Yard| yard.add(Shape::ramp(Vec3::new(20.0, 6.0 * slope, 6.0)), [0.0, 0.0, 1.0], 0.0);
        for (case, mut yard) in yards_and_a_terrain(build).into_iter().enumerate() {
            yard.spawn([0.0; 3]);
            yard.spawn([-4.0, f64::from(slope) * 2.0 + 0.5, 3.0]);
            yard.steer(0, DVec2::new(1.0, 2.0));
            yard.run(2.0, |yard| assert!(!yard.is_airborne(), "{degrees} {case}: {}", yard.position(0)));
            let (walker, dropped) = (yard.position(0), yard.position(1));
            assert!((walker.x - 1.71).abs() < 0.02, "{degrees} {case}: {walker}");
            if degrees < 45.0 {
                assert!((walker.z - 3.42).abs() < 0.02 && (dropped.z - 3.0).abs() < 1e-3, "{degrees} {case}: {walker}");
            } else {
                assert!(walker.y < 0.02 && walker.z < 1.05, "{degrees} {case}: {walker}");
                assert!(yard.body().predict(1.0).offset.y < 0.02 * yard.size, "{degrees} {case}");
                assert!(dropped.y < 0.02 && dropped.z < 1.05, "{degrees} {case}: {dropped}");
            }
        }
    }
}

/// Builds a yard of thin walls, 8 m across, that is full of things to get caught on.
fn clutter(yard: &mut Yard, random: &mut fastrand::Rng) {
    for side in 0..4 {
        let angle = 90.0 * f64::from(side);
        let wall = Shape {
            triangles: vec![[0, 1, 2], [0, 2, 3]],
            vertices: [(-5.0, 0.0), (5.0, 0.0), (5.0, 50.0), (-5.0, 50.0)].map(|(x, y)| Vec3::new(x, y, 4.0)).into(),
        };
        yard.add(wall, [0.0; 3], angle);
    }
    let mut between = |least: f32, most: f32| least + (most - least) * random.f32();
    for index in 0..10 {
        let size = Vec3::new(between(0.05, 2.0), between(0.05, 2.0), between(0.3, 2.0));
        let (shape, y) = match index % 5 {
            0 | 1 => (Shape::block(size), 0.0),
            2 => (Shape::ramp(size), 0.0),
            3 => (Shape::stairs(Vec3::new(size.x, between(0.1, 0.3), between(0.2, 0.4)), 5), 0.0),
            _ => (Shape::block(size.with_y(0.2)), between(0.5, 2.5)),
        };
        yard.add(shape, [between(-3.5, 3.5), y, between(-3.5, 3.5)].map(f64::from), between(0.0, 360.0).into());
    }
    let heights: Vec<f32> = (0..25).map(|_| between(-0.3, 0.6)).collect();
    yard.add(Shape::field(Vec2::splat(2.5), 5, &heights), [2.0, 0.0, 2.0], 0.0);
}

fn check_clear(yard: &Yard, context: &str) {
    let (feet, local) = (yard.scene.characters[0].movement.position, yard.position(0));
    let pieces = &yard.scene.ground.pieces;
    let capsule = Capsule::new(0.3 * yard.size, 1.75 * yard.size, 0.35 * yard.size, 0.5_f64.sqrt());
    assert!(local.xz().abs().max_element() < 3.72 && local.y > -1e-4, "{context}: it tunnelled to {local}");
    let deepest = capsule.contacts(pieces.iter(), feet, 0.0).first().map_or(0.0, |contact| -contact.gap / yard.size);
    assert!(deepest < 0.005, "{context}: it is {deepest} m into a piece at {local}");
    let under = yard.scene.ground.under(feet.as_vec3(), 0.3 * yard.size as f32).map_or(0.0, |hit| hit.point.y);
    let sunk = (f64::from(under) - feet.y) / yard.size;
    assert!(sunk < 0.03, "{context}: it has sunk by {sunk} m at {local}");
}

#[test]
fn under_random_input_it_never_tunnels_sinks_or_sticks() {
    // The later seeds reach rare corners: steep open edges, a start under a low slab, creases beside a wall, and squeezes.
    for seed in (0..12).chain([25, 35, 73, 97, 537, 815, 1284, 1925]) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut yard = yards().into_iter().nth(seed as usize % 6).unwrap();
        clutter(&mut yard, &mut random);
        yard.spawn([0.0; 3]);
        let context = format!("seed {seed}");
        for _ in 0..25 {
            let speed = [1.4, 4.0, 8.0, 40.0][random.usize(..4)];
            yard.steer(0, DVec2::from_angle(random.f64() * std::f64::consts::TAU) * speed);
            if random.usize(..3) == 0 {
                yard.scene.characters[0].jump(Some(random.f64() * 2.0 * yard.size)).unwrap();
            }
            yard.run(0.1 + 0.5 * random.f64(), |yard| check_clear(yard, &context));
        }
        yard.steer(0, DVec2::ZERO);
        yard.run(3.0, |yard| check_clear(yard, &context));
        let rest = yard.position(0);
        yard.run(0.3, |yard| assert!(!yard.is_airborne(), "{context}: it never lands, at {rest}"));
        assert!(yard.position(0).distance(rest) < 1e-3, "{context}: it creeps from {rest} to {}", yard.position(0));
        let can_leave = (0..8).any(|index| {
            yard.steer(0, DVec2::from_angle(f64::from(index) * 0.8) * 2.0);
            yard.scene.characters[0].jump(Some(4.0 * yard.size)).unwrap();
            yard.run(2.0, |_| ());
            yard.position(0).xz().distance(rest.xz()) > 0.3
        });
        assert!(can_leave, "{context}: it is stuck at {rest}");
    }
}

#[test]
fn a_narrow_gap_is_walked_over_and_a_crease_can_be_jumped_out_of() {
    for mut yard in yards() {
        yard.add(block(4.0, 2.0, 4.0), [0.0; 3], 0.0);
        yard.add(block(4.0, 2.0, 4.0), [0.0, 0.0, 4.5], 0.0);
        yard.spawn([0.0, 2.0, 1.0]);
        yard.steer(0, DVec2::Y);
        yard.run(3.0, |yard| assert!(!yard.is_airborne() && (yard.position(0).y - 2.0).abs() < 1e-4));
        assert!(yard.position(0).z > 3.5);
    }
    for slope in [1.2, 3.0] {
        for mut yard in yards() {
            for yaw in [0.0, 180.0] {
                yard.add(Shape::ramp(Vec3::new(4.0, 2.0 * slope, 2.0)), [0.0, 1.0, 0.0], yaw);
            }
            yard.spawn([0.0, 4.0, 0.4]);
            yard.run(2.0, |_| ());
            yard.run(1.0, |yard| assert!(!yard.is_airborne(), "{slope}: {}", yard.position(0)));
            assert!(yard.scene.characters[0].jump(None).unwrap());
        }
    }
}

#[test]
fn a_crowd_never_overlaps_whatever_the_threads() {
    let run = |threads: usize| {
        let mut yard = Yard::new(30.0, 1.0, DVec3::ZERO);
        for index in 0..144 {
            let start = DVec2::new((index % 12) as f64, (index / 12) as f64) - 5.4;
            yard.spawn([start.x, 0.0, start.y]);
            yard.steer(index, -start.normalize() * 3.0);
        }
        let check = |yard: &Yard| {
            let at: Vec<DVec3> = (0..144).map(|index| yard.position(index)).collect();
            assert!((0..144).all(|a| (0..a).all(|b| at[a].distance(at[b]) > 0.6 - 1e-6)));
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| yard.run(2.0, check));
        assert!((0..144).all(|index| yard.position(index).length() < 6.0));
        yard.scene.fingerprint(0)
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn characters_on_one_spot_part() {
    let mut yard = Yard::new(60.0, 1.0, DVec3::ZERO);
    for _ in 0..8 {
        yard.spawn([0.0; 3]);
    }
    yard.run(3.0, |_| ());
    assert!((0..8).all(|a| (0..a).all(|b| yard.position(a).distance(yard.position(b)) > 0.59)));
    assert!((0..8).all(|index| yard.position(index).length() < 2.0));
}

#[test]
fn it_falls_through_a_hole_in_a_terrain_and_survives_a_broken_one() {
    let mut yard = Yard::new(60.0, 1.0, DVec3::ZERO);
    yard.scene.ground = Arc::new(Hillside::ground(2.0, 0.0, 1.0));
    yard.spawn([0.0, 0.0, -3.0]);
    yard.steer(0, DVec2::Y);
    yard.run(1.0, |yard| assert!((yard.position(0).y - 2.0).abs() < 1e-4));
    yard.run(3.0, |_| ());
    assert!(yard.is_airborne() && yard.position(0).y < -5.0);
    yard.scene.ground = Arc::new(Ground::on(Arc::new(Nonsense::default())));
    yard.run(3.0, |yard| assert!(yard.position(0).is_finite()));
}
