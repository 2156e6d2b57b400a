//! Finds the cheapest frame exactly, without looking at most of them.
//!
//! Frames lie in blocks of sixteen, in a tree of bounding boxes with sixteen to a node. A box's cost is summed in the
//! same order as a frame's, so it is never above that of a frame inside it, even in rounding.

use super::features::{ByFeature, Feature, Features, PAIRS};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i16x32, i32x16};
use smallvec::SmallVec;

const WIDTH: usize = 16;

/// The features of sixteen frames: a row for each pair, with the frames side by side.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Block([[i16; 2 * WIDTH]; PAIRS]);

impl Block {
    /// Lays out one to sixteen frames. The last is repeated in any lanes that are left.
    fn new(frames: &[Features]) -> Self {
        Self(std::array::from_fn(|pair| {
            std::array::from_fn(|at| frames[(at / 2).min(frames.len() - 1)].0[pair][at % 2])
        }))
    }

    fn frame(&self, lane: usize) -> Features {
        Features(self.0.each_ref().map(|row| [row[2 * lane], row[2 * lane + 1]]))
    }
}

/// A node of the tree, or one of its blocks of frames.
#[derive(Clone, Copy, Debug)]
pub(super) enum Branch {
    Node(u32),
    Leaf(u32),
}

#[derive(Debug)]
struct Node {
    /// The least and the greatest features under each child.
    bounds: [Block; 2],
    children: SmallVec<[Branch; WIDTH]>,
}

/// A frame, with what it costs.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Found {
    pub cost: f32,
    pub frame: u32,
}

/// The features of every frame of a database, in any number of trees.
#[derive(Debug, Default)]
pub(super) struct Index {
    blocks: Vec<Block>,
    /// The frame in each lane of each block.
    frames: Vec<[u32; WIDTH]>,
    /// The block and the lane of each frame, as one number.
    slots: Vec<u32>,
    nodes: Vec<Node>,
}

impl Index {
    /// Builds a tree over each list of frames, which must not be empty. Any other frames can be read but not found.
    pub fn new(features: &[Features], lists: Vec<Vec<u32>>) -> (Self, Vec<Branch>) {
        let mut index = Self { slots: vec![u32::MAX; features.len()], ..Self::default() };
        let roots = lists.into_iter().map(|mut frames| index.add_tree(features, &mut frames).0).collect();
        let others: Vec<u32> =
            (0..features.len() as u32).filter(|frame| index.slots[*frame as usize] == u32::MAX).collect();
        for frames in others.chunks(WIDTH) {
            index.add_block(features, frames);
        }
        index.blocks.shrink_to_fit();
        index.frames.shrink_to_fit();
        index.nodes.shrink_to_fit();
        (index, roots)
    }

    /// Returns the top of the tree that it adds, with the least and the greatest features in it.
    fn add_tree(&mut self, features: &[Features], frames: &mut [u32]) -> (Branch, [Features; 2]) {
        if frames.len() <= WIDTH {
            let each = frames.iter().map(|frame| [features[*frame as usize]; 2]);
            return (self.add_block(features, frames), each.reduce(union).unwrap_or_default());
        }
        let capacity = WIDTH.pow((frames.len() - 1).ilog(WIDTH));
        sort_into_runs(features, frames, capacity);
        let (children, bounds): (SmallVec<_>, Vec<_>) =
            frames.chunks_mut(capacity).map(|frames| self.add_tree(features, frames)).unzip();
        let side = |side: usize| Block::new(&bounds.iter().map(|bounds| bounds[side]).collect::<Vec<_>>());
        self.nodes.push(Node { bounds: [side(0), side(1)], children });
        (Branch::Node(self.nodes.len() as u32 - 1), bounds.into_iter().reduce(union).unwrap_or_default())
    }

    fn add_block(&mut self, features: &[Features], frames: &[u32]) -> Branch {
        for (lane, frame) in frames.iter().enumerate() {
            self.slots[*frame as usize] = (self.blocks.len() * WIDTH + lane) as u32;
        }
        self.frames.push(std::array::from_fn(|lane| frames[lane.min(frames.len() - 1)]));
        self.blocks.push(Block::new(&frames.iter().map(|frame| features[*frame as usize]).collect::<Vec<_>>()));
        Branch::Leaf(self.blocks.len() as u32 - 1)
    }

    /// Returns the features of a frame.
    pub fn features(&self, frame: u32) -> Features {
        let slot = self.slots[frame as usize] as usize;
        self.blocks[slot / WIDTH].frame(slot % WIDTH)
    }

    /// Lists the frames of a tree.
    pub fn frames_under(&self, root: Branch) -> Vec<u32> {
        match root {
            Branch::Leaf(block) => {
                let mut frames = self.frames[block as usize].to_vec();
                frames.dedup();
                frames
            }
            Branch::Node(node) => {
                self.nodes[node as usize].children.iter().flat_map(|child| self.frames_under(*child)).collect()
            }
        }
    }

    /// Returns the cheapest frame of a tree that `accepts` passes, if it costs less than `limit`. Of equals it is the first.
    pub fn nearest(
        &self,
        root: Branch,
        query: &Features,
        weights: &ByFeature,
        limit: f32,
        accepts: impl Fn(u32) -> bool,
    ) -> Option<Found> {
        let start = Found { cost: limit, frame: 0 };
        let best = dispatch!(Level::new(), simd => self.search(simd, root, query, weights, start, &accepts));
        (best != start).then_some(best)
    }

    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        root: Branch,
        query: &Features,
        weights: &ByFeature,
        mut best: Found,
        accepts: &impl Fn(u32) -> bool,
    ) -> Found {
        let mut wanted = [i16x32::splat(simd, 0); PAIRS];
        for (row, pair) in wanted.iter_mut().zip(query.0) {
            *row = i32x16::splat(simd, bytemuck::cast::<_, i32>(pair)).bitcast();
        }
        let mut waiting = SmallVec::<[(f32, Branch); 4 * WIDTH]>::new();
        waiting.push((0.0, root));
        while let Some((bound, branch)) = waiting.pop() {
            if bound > best.cost {
                continue;
            }
            match branch {
                Branch::Leaf(block) => {
                    let frames = &self.blocks[block as usize];
                    let (costs, mut lanes) = costs_within::<S, false>(simd, [frames; 2], &wanted, weights, best.cost);
                    while lanes != 0 {
                        let lane = lanes.trailing_zeros() as usize;
                        let found = Found { cost: costs[lane], frame: self.frames[block as usize][lane] };
                        if found < best && accepts(found.frame) {
                            best = found;
                        }
                        lanes &= lanes - 1;
                    }
                }
                Branch::Node(node) => {
                    let Node { bounds, children } = &self.nodes[node as usize];
                    let (costs, lanes) = costs_within::<S, true>(simd, bounds.each_ref(), &wanted, weights, best.cost);
                    let (mut lanes, first) = (lanes & ((1 << children.len()) - 1), waiting.len());
                    // The nearest child goes on top, since what it finds rules out most of the others.
                    while lanes != 0 {
                        let (lane, top) = (lanes.trailing_zeros() as usize, waiting.len());
                        waiting.push((costs[lane], children[lane]));
                        if top > first && waiting[top - 1].0 < costs[lane] {
                            waiting.swap(top - 1, top);
                        }
                        lanes &= lanes - 1;
                    }
                }
            }
        }
        best
    }

    /// Returns the bytes that it holds.
    pub fn bytes(&self) -> usize {
        let frames = size_of_val(&self.blocks[..]) + size_of_val(&self.frames[..]) + size_of_val(&self.slots[..]);
        frames + size_of_val(&self.nodes[..])
    }
}

/// Returns the costs of sixteen frames, or if `ARE_BOXES` the least that sixteen boxes can cost. It also returns a bit
/// for each that is within `limit`, and gives up once none is.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn costs_within<S: Simd, const ARE_BOXES: bool>(
    simd: S,
    [least, greatest]: [&Block; 2],
    wanted: &[i16x32<S>; PAIRS],
    weights: &ByFeature,
    limit: f32,
) -> (f32x16<S>, u64) {
    let mut costs = f32x16::splat(simd, 0.0);
    let mut lanes = 0;
    for feature in Feature::ALL {
        let mut squares = i32x16::splat(simd, 0);
        for pair in feature.pairs() {
            let mut nearest = i16x32::load_array_ref(simd, &least.0[pair]);
            if ARE_BOXES {
                nearest = nearest.max(wanted[pair]).min(i16x32::load_array_ref(simd, &greatest.0[pair]));
            }
            let difference = nearest - wanted[pair];
            squares += difference.pairwise_dot_product(difference);
        }
        costs += f32x16::float_from(squares) * weights[feature as usize];
        if matches!(feature, Feature::Gesture | Feature::Hands) {
            lanes = costs.simd_le(limit).to_bitmask();
            if lanes == 0 {
                break;
            }
        }
    }
    (costs, lanes)
}

fn union([mut least, mut greatest]: [Features; 2], other: [Features; 2]) -> [Features; 2] {
    for (own, other) in least.0.as_flattened_mut().iter_mut().zip(other[0].0.as_flattened()) {
        *own = (*own).min(*other);
    }
    for (own, other) in greatest.0.as_flattened_mut().iter_mut().zip(other[1].0.as_flattened()) {
        *own = (*own).max(*other);
    }
    [least, greatest]
}

/// Orders frames so that each run of `length` is close together, by halving them along the number that varies most.
fn sort_into_runs(features: &[Features], frames: &mut [u32], length: usize) {
    /// The variance is estimated from about this many frames.
    const SAMPLES: usize = 256;
    if frames.len() <= length {
        return;
    }
    let (mut sums, mut squares, mut count) = ([0.0_f32; 2 * PAIRS], [0.0_f32; 2 * PAIRS], 0.0);
    for frame in frames.iter().step_by(frames.len().div_ceil(SAMPLES)) {
        for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(features[*frame as usize].0.as_flattened())
        {
            *sum += f32::from(*value);
            *square += f32::from(*value).powi(2);
        }
        count += 1.0;
    }
    let spreads = Feature::ALL.into_iter().flat_map(|feature| {
        let spread = move |at: usize| ((squares[at] - sums[at] * sums[at] / count) * feature.base_weight(), at);
        (2 * feature.pairs().start..2 * feature.pairs().end).map(spread)
    });
    let widest = spreads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, at)| at);
    let middle = frames.len().div_ceil(length) / 2 * length;
    frames.select_nth_unstable_by_key(middle, |frame| (features[*frame as usize].0.as_flattened()[widest], *frame));
    let (low, high) = frames.split_at_mut(middle);
    sort_into_runs(features, low, length);
    sort_into_runs(features, high, length);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_full_search_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for (count, range) in [(1, 8191), (17, 8191), (300, 2), (5000, 8191), (5000, 300)] {
            let any = |random: &mut fastrand::Rng| {
                Features([(); PAIRS].map(|()| [(); 2].map(|()| random.i16(-range..=range))))
            };
            let features: Vec<Features> = (0..count).map(|_| any(&mut random)).collect();
            let listed: Vec<u32> = (0..count).filter(|frame| frame % 7 != 3).collect();
            let (index, roots) = Index::new(&features, vec![listed.clone()]);
            assert!((0..count).all(|frame| index.features(frame) == features[frame as usize]));
            for _ in 0..20 {
                let (query, weights) = (any(&mut random), Feature::ALL.map(|_| random.u8(..3).into()));
                let accepted = listed.iter().copied().filter(|frame| frame % 5 != 1);
                let all = accepted.map(|frame| Found { cost: features[frame as usize].cost(&query, &weights), frame });
                let best = all.reduce(|best, found| if found < best { found } else { best });
                assert_eq!(index.nearest(roots[0], &query, &weights, f32::INFINITY, |frame| frame % 5 != 1), best);
                assert_eq!(index.nearest(roots[0], &query, &weights, best.unwrap().cost, |frame| frame % 5 != 1), None);
            }
        }
    }
}
