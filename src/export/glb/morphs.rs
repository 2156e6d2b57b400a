//! A mesh's morphs as glTF's targets: one list for all its surfaces, in which each in-between is a target of its own.

use moonrig_core::rig::{Mesh, Ramp, Surface};

#[derive(Clone, Debug)]
pub struct Target {
    /// Counted from the part's first.
    pub channel: usize,
    ramp: Option<Ramp>,
}

impl Target {
    pub fn all_of(mesh: &Mesh) -> Vec<Self> {
        let mut targets: Vec<Self> = mesh.surfaces.iter().flat_map(Self::of_surface).collect();
        targets.sort_by_key(Self::key);
        targets.dedup_by_key(|target| target.key());
        targets
    }

    pub fn of_surface(surface: &Surface) -> impl Iterator<Item = Self> {
        (0..surface.morphs.len()).map(|index| {
            let ramp = surface.ramps.get(index).cloned();
            Self { channel: ramp.as_ref().map_or(index, |ramp| ramp.channel), ramp }
        })
    }

    pub fn key(&self) -> (usize, Option<usize>) {
        (self.channel, self.ramp.as_ref().map(|ramp| ramp.own))
    }

    pub fn weight(&self, of_channel: f32) -> f32 {
        self.ramp.as_ref().map_or(of_channel, |ramp| ramp.weight(of_channel))
    }

    /// Whether its weight is not in step with its channel's, so that the channel's own keys are too few for it.
    pub fn is_bent(&self) -> bool {
        self.ramp.as_ref().is_some_and(|ramp| ramp.stops.len() > 2)
    }

    /// An in-between has its stop after its channel's name, as in `smile@50`.
    pub fn name(&self, of_channel: &str) -> String {
        match self.ramp.as_ref().filter(|ramp| self.is_bent() && ramp.own + 1 < ramp.stops.len()) {
            Some(ramp) => format!("{of_channel}@{:.0}", 100.0 * ramp.stops[ramp.own]),
            None => of_channel.into(),
        }
    }
}
