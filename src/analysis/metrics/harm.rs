//! What modifiers have done to the authored pose: leg twist, knee pops and deviation.
//!
//! Foot slide alone rewards any lock, however it contorts the legs. These measures are all zero for a character that
//! shows just what its graph gave.

use super::knees::{Bend, KneePopDetector};
use super::{Character, MAX_POPS, MotionArtifact};
use glam::{Quat, Vec3};
use moonrig_core::graph::Scratch;
use moonrig_core::math::twist_about;
use moonrig_core::rig::{Leg, Model};

/// A bone that is shorter than this fraction of the model's size has no direction to bend from.
const SHORTEST_BONE: f32 = 0.01;

/// How far modifiers have taken one character from its authored pose, over some ticks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Harm {
    /// The most degrees that a foot has been turned about the vertical, against the pelvis. A fall adds none.
    pub twist: Worst,
    /// The knee pops in order of time, each with the change in its knee's rate, in degrees a second.
    pub knee_pops: Vec<MotionArtifact>,
    /// How many more knee pops there were once `knee_pops` was full.
    pub unlisted_knee_pops: usize,
    pub feet: Deviation,
    /// The deviation of all the joints of the body, the feet among them.
    pub body: Deviation,
}

/// The greatest value that a measure has had, if it has been above zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worst(pub Option<MotionArtifact>);

/// How far some joints have been from their authored positions, in metres.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deviation {
    pub worst: Worst,
    sum: f64,
    count: u64,
}

impl Harm {
    pub fn knee_pop_count(&self) -> usize {
        self.knee_pops.len() + self.unlisted_knee_pops
    }
}

impl Worst {
    pub fn size(&self) -> f64 {
        self.0.as_ref().map_or(0.0, |worst| worst.size)
    }

    fn add(&mut self, size: f32, artifact: impl FnOnce() -> MotionArtifact) {
        if f64::from(size) > self.size() {
            self.0 = Some(artifact());
        }
    }
}

impl Deviation {
    /// The mean over the joints and the ticks.
    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }

    fn add(&mut self, distance: f32, artifact: impl FnOnce() -> MotionArtifact) {
        self.sum += f64::from(distance);
        self.count += 1;
        self.worst.add(distance, artifact);
    }
}

/// Measures the harm to one model's poses as they come.
pub(super) struct HarmTracker {
    legs: Vec<Leg>,
    knees: Vec<Knee>,
    scratch: Scratch,
}

struct Knee {
    /// The joint above, the knee and the joint below.
    joints: [usize; 3],
    detector: KneePopDetector,
    /// The index of its last pop in [`Harm::knee_pops`], if that was listed.
    listed: Option<usize>,
}

impl HarmTracker {
    pub fn new(model: &Model) -> Self {
        let legs = Leg::find_all(model);
        let knee = |joints| Knee { joints, detector: KneePopDetector::default(), listed: None };
        let knees = legs.iter().flat_map(|leg| knees_of(leg, model)).map(knee).collect();
        Self { legs, knees, scratch: Scratch::default() }
    }

    /// Forgets the earlier poses, as the next does not follow from them.
    pub fn restart(&mut self) {
        for knee in &mut self.knees {
            knee.detector = KneePopDetector::default();
        }
    }

    /// Adds the pose at the end of `tick`. `rate` is in ticks a second.
    pub fn add(&mut self, harm: &mut Harm, character: &Character, tick: u64, rate: f64) {
        let authored = &*character.as_authored(&mut self.scratch);
        let model = character.model();
        let artifact = |joint, size, tick| MotionArtifact::new(model, (joint, size), tick, rate);
        let distance =
            |joint| position(character, joint).distance(position(authored, joint)) * character.movement.scale as f32;
        for &joint in &model.landmarks().body {
            let distance = distance(joint);
            harm.body.add(distance, || artifact(joint, distance, tick));
        }
        let has_fallen = character.ragdoll.as_ref().is_some_and(|ragdoll| ragdoll.owns_legs());
        for leg in &self.legs {
            let distance = distance(leg.ankle);
            harm.feet.add(distance, || artifact(leg.ankle, distance, tick));
            let twist = if has_fallen { 0.0 } else { twist(leg, character, authored) };
            harm.twist.add(twist, || artifact(leg.ankle, twist, tick));
        }
        for knee in &mut self.knees {
            let bend = Bend { shown: bend(character, knee.joints), authored: bend(authored, knee.joints) };
            let Some(pop) = knee.detector.add(tick as f64 / rate, bend) else { continue };
            let found = artifact(knee.joints[1], pop.size, (pop.time * rate).round() as u64);
            if !pop.is_new {
                if let Some(index) = knee.listed {
                    harm.knee_pops[index].size = harm.knee_pops[index].size.max(found.size);
                }
            } else if harm.knee_pops.len() < MAX_POPS {
                knee.listed = Some(harm.knee_pops.len());
                harm.knee_pops.push(found);
            } else {
                knee.listed = None;
                harm.unlisted_knee_pops += 1;
            }
        }
    }
}

/// Lists the joints at which a leg bends, each between its neighbours: a humanoid's knee, or every joint within a
/// creature's leg, such as a stifle and a hock.
fn knees_of(leg: &Leg, model: &Model) -> Vec<[usize; 3]> {
    let skeleton = &model.skeleton;
    let mut chain: Vec<usize> = match leg.knee {
        Some(knee) => vec![leg.ankle, knee, leg.hip],
        None => {
            let below_hip = skeleton.ancestry(leg.last_joint()).take_while(|joint| *joint != leg.hip);
            below_hip.chain([leg.hip]).collect()
        }
    };
    let shortest = SHORTEST_BONE * model.landmarks().size;
    chain.dedup_by(|a, b| skeleton.rest_position(*a).distance(skeleton.rest_position(*b)) < shortest);
    // A foot that rolls onto its toes turns quickly about the ankle, which is no knee unless the leg has no other.
    let is_ankle = |joint: usize| joint == leg.ankle && chain.len() > 3;
    chain.windows(3).filter(|joints| !is_ankle(joints[1])).map(|joints| [joints[2], joints[1], joints[0]]).collect()
}

/// A joint's position in model space.
fn position(character: &Character, joint: usize) -> Vec3 {
    character.model_joints()[joint].matrix().translation.into()
}

/// The degrees from straight at the middle one of three joints.
fn bend(character: &Character, joints: [usize; 3]) -> f32 {
    let [above, knee, below] = joints.map(|joint| position(character, joint));
    let (upper, lower) = (knee - above, below - knee);
    upper.cross(lower).length().atan2(upper.dot(lower)).to_degrees()
}

/// The degrees by which a foot is turned about the vertical from where it was authored, against the joint that carries
/// its leg. Tilting to a slope or rolling onto the ball adds none.
fn twist(leg: &Leg, character: &Character, authored: &Character) -> f32 {
    let skeleton = &character.model().skeleton;
    let rotations = |joint| [character, authored].map(|character| skeleton.rotation_of(&character.pose, joint));
    let turn = |joint| match rotations(joint) {
        [shown, authored] if shown == authored => Quat::IDENTITY,
        [shown, authored] => shown * authored.inverse(),
    };
    let pelvis = skeleton.joints()[leg.hip].parent.map_or(Quat::IDENTITY, turn);
    twist_about(pelvis.inverse() * turn(leg.ankle), Vec3::Y).abs().to_degrees()
}
