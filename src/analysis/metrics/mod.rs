//! Foot slide, ground penetration, pops and harm to the authored pose. Tests and the viewer both measure with this.

mod feet;
mod harm;
mod knees;
mod pops;

pub use feet::{FootContact, soles};
pub use harm::Deviation;

use harm::{Harm, HarmTracker};
use moonrig_core::rig::Model;
use moonrig_core::scene::Character;
use pops::PopDetector;
use std::sync::Arc;

/// Later pops are counted, but not listed.
const MAX_POPS: usize = 100_000;

/// A fault in a motion, such as a foot slide or a pop, measured at one joint and moment.
#[derive(Clone, Debug, PartialEq)]
pub struct MotionArtifact {
    pub joint: Arc<str>,
    /// The tick at whose end it shows.
    pub tick: u64,
    /// The time of that tick's end, in scene seconds.
    pub time: f64,
    /// How large it is, in metres unless its list or field says otherwise.
    pub size: f64,
}

impl MotionArtifact {
    /// `rate` is in ticks a second.
    fn new(model: &Model, (joint, size): (usize, f32), tick: u64, rate: f64) -> Self {
        let joint = model.skeleton.joints()[joint].name.as_str().into();
        Self { joint, tick, time: tick as f64 / rate, size: size.into() }
    }
}

/// The faults in the motion of one character over some ticks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics {
    /// Metres that feet have moved along the ground while down, in all.
    pub slide: f64,
    /// The deepest ground penetration, in metres.
    pub sink: f64,
    /// The pops in order of time. A tick has at most one, at the joint that jumped furthest.
    pub pops: Vec<MotionArtifact>,
    /// The furthest that one foot slid between landing and lifting, at the tick when it slid fastest.
    pub worst_slide: Option<MotionArtifact>,
    pub worst_sink: Option<MotionArtifact>,
    /// How many more pops there were once `pops` was full.
    pub unlisted_pops: usize,
    pub harm: Harm,
}

impl Metrics {
    /// Measures one character at the ends of ticks, given in order. A pop shows only once the tick after it is known.
    pub fn of<'a>(ticks: impl Iterator<Item = (u64, &'a Character)>, rate: f64) -> Self {
        let mut tracker = MetricsTracker::new(rate);
        for (tick, character) in ticks {
            tracker.add(tick, character);
        }
        tracker.metrics
    }
}

/// Measures one character's metrics as its ticks come.
pub struct MetricsTracker {
    pub metrics: Metrics,
    rate: f64,
    /// The last tick, with its count of teleports and its model.
    last: Option<(u64, u32, Arc<Model>)>,
    /// The last tick in which it was posed.
    posed: u64,
    contacts: Vec<feet::FootContact>,
    pops: PopDetector,
    /// It is made for the model of the last tick.
    harm: Option<HarmTracker>,
    solid_joints: Vec<usize>,
}

impl MetricsTracker {
    pub fn new(rate: f64) -> Self {
        Self {
            metrics: Metrics::default(),
            rate,
            last: None,
            posed: 0,
            contacts: Vec::new(),
            pops: PopDetector::default(),
            harm: None,
            solid_joints: Vec::new(),
        }
    }

    pub fn add(&mut self, tick: u64, character: &Character) {
        if !character.has_ticked() {
            return;
        }
        let model = character.model();
        let teleports = character.movement.teleport_count;
        let last = self.last.replace((tick, teleports, model.clone())).filter(|(.., last)| Arc::ptr_eq(last, model));
        if last.is_none() {
            self.harm = None;
            self.solid_joints = feet::solid_joints(model);
        }
        let harm = self.harm.get_or_insert_with(|| HarmTracker::new(model));
        if !last.is_some_and(|(last, last_teleports, _)| last + 1 == tick && last_teleports == teleports) {
            harm.restart();
            (self.contacts, self.pops) = Default::default();
        }
        // Where level of detail skips a tick, the old pose moves with the root, which must not count as a slide or a
        // pop.
        if !character.is_posed() {
            return;
        }
        let rate = self.rate;
        let before = std::mem::replace(&mut self.posed, tick);
        let artifact = |found, tick| MotionArtifact::new(model, found, tick, rate);
        let metrics = &mut self.metrics;
        harm.add(&mut metrics.harm, character, tick, rate);
        for (index, sole) in soles(character).enumerate() {
            self.contacts.resize_with(self.contacts.len().max(index + 1), Default::default);
            let contact = &mut self.contacts[index];
            metrics.slide += f64::from(contact.follow(tick, &sole));
            if f64::from(contact.slid) > metrics.worst_slide.as_ref().map_or(0.0, |worst| worst.size) {
                metrics.worst_slide = Some(artifact((sole.joint, contact.slid), contact.fastest.1));
            }
        }
        if let Some(deepest) = feet::deepest_penetration(character, &self.solid_joints)
            .filter(|(_, depth)| f64::from(*depth) > metrics.sink)
        {
            metrics.sink = deepest.1.into();
            metrics.worst_sink = Some(artifact(deepest, tick));
        }
        match self.pops.add(character, rate / tick.saturating_sub(before).max(1) as f64) {
            Some(pop) if metrics.pops.len() < MAX_POPS => metrics.pops.push(artifact(pop, before)),
            Some(_) => metrics.unlisted_pops += 1,
            None => {}
        }
    }
}
