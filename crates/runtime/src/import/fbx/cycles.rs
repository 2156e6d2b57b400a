//! Curves that repeat or run on past their keys. ufbx bakes only between keys, so these are sampled here.

use super::{Budget, numbers, tracks::Key};
use glam::Vec4;
use moonrig_core::error::Result;
use std::collections::HashSet;
use ufbx::{Anim, AnimCurve, AnimStack, BakedKeyFlags, BlendChannel, ExtrapolationMode, Node};

pub struct Cycles<'a> {
    anim: &'a Anim,
    /// The elements that have such a curve.
    elements: HashSet<u32>,
    /// The take's frames and its end, on the file's clock.
    times: Vec<f64>,
}

impl<'a> Cycles<'a> {
    pub fn find(stack: &'a AnimStack, (start, end): (f64, f64), rate: f64, budget: &Budget) -> Result<Self> {
        let runs_on = |curve: &AnimCurve| {
            let ends =
                [(&curve.pre_extrapolation, curve.min_time - start), (&curve.post_extrapolation, end - curve.max_time)];
            ends.iter().any(|(how, beyond)| how.mode != ExtrapolationMode::Constant && *beyond > 0.5 / rate)
        };
        let props = stack.layers.iter().flat_map(|layer| &layer.anim_props);
        let cycling = props.filter(|prop| prop.anim_value.curves.iter().flatten().any(|curve| runs_on(curve)));
        let elements: HashSet<u32> = cycling.map(|prop| prop.element.element_id).collect();
        let frames = if elements.is_empty() { 0 } else { ((end - start) * rate).round() as usize };
        budget.spend(frames.saturating_mul(3 * elements.len()))?;
        let times = (0..frames).map(|frame| start + frame as f64 / rate).chain([end]).collect();
        Ok(Self { anim: &stack.anim, elements, times })
    }

    /// Translation, rotation and scale.
    pub fn of_node(&self, node: &Node) -> Option<[Vec<Key>; 3]> {
        self.elements.get(&node.element.element_id)?;
        let at = |time: &f64| numbers::channels(numbers::transform(&ufbx::evaluate_transform(self.anim, node, *time)));
        let frames: Vec<[Vec4; 3]> = self.times.iter().map(at).collect();
        Some([0, 1, 2].map(|channel| self.keys(frames.iter().map(|frame| frame[channel]))))
    }

    pub fn of_morph(&self, channel: &BlendChannel) -> Option<Vec<Key>> {
        self.elements.get(&channel.element.element_id)?;
        let at = |time: &f64| Vec4::X * ufbx::evaluate_blend_weight(self.anim, channel, *time) as f32;
        Some(self.keys(self.times.iter().map(at)))
    }

    fn keys(&self, values: impl Iterator<Item = Vec4>) -> Vec<Key> {
        self.times.iter().zip(values).map(|(time, value)| Key::new(*time, value, BakedKeyFlags::NONE)).collect()
    }
}
