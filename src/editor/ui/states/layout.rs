//! Lays a state machine out in layers, so that its transitions run mostly one way and seldom cross.

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use egui::{Pos2, Rect, Vec2, pos2, vec2};
use indexmap::IndexSet;
use moonrig_core::graph::StateMachine;

/// The size of a state's box, in points.
pub const NODE: Vec2 = vec2(112.0, 28.0);
/// A transition out of more states than this would bury the rest, and takes no part in the layout.
pub const MAX_SOURCES: usize = 3;
/// A machine with more states or arrows than this is laid out on a grid, since layers would take seconds.
const MAX_LAYERED: usize = 300;

/// What a layout depends on.
#[derive(Default, PartialEq)]
pub struct Shape {
    states: usize,
    entry: usize,
    /// Each pair of states that a transition joins, whichever way, with the one that is reached first in front.
    links: Vec<(usize, usize)>,
}

#[derive(Default)]
pub struct Layout {
    pub shape: Shape,
    pub nodes: Vec<Rect>,
    /// The path of each of the shape's links.
    routes: Vec<Vec<Pos2>>,
}

impl Shape {
    pub fn of(machine: &StateMachine) -> Self {
        let mut pairs = IndexSet::new();
        for exit in machine.transitions.iter().filter(|exit| exit.from.iter().filter(|it| **it).count() <= MAX_SOURCES)
        {
            let sources = (0..exit.from.len()).filter(|from| exit.from[*from] && *from != exit.to && !exit.from_any);
            pairs.extend(sources.map(|from| (from, exit.to)));
        }
        Self::joining(machine.states.len(), machine.entry, &Vec::from_iter(pairs))
    }

    /// Turns each link to lead away from the entry, so that a way back to the idle does not put the idle last.
    fn joining(states: usize, entry: usize, pairs: &[(usize, usize)]) -> Self {
        let mut exits = vec![Vec::new(); states];
        pairs.iter().for_each(|(from, to)| exits[*from].push(*to));
        let mut order = IndexSet::new();
        let mut next = 0;
        for start in std::iter::once(entry).chain(0..states) {
            order.insert(start);
            while let Some(&state) = order.get_index(next) {
                order.extend(&exits[state]);
                next += 1;
            }
        }
        let outward = |&(from, to): &(usize, usize)| {
            if order.get_index_of(&from) < order.get_index_of(&to) { (from, to) } else { (to, from) }
        };
        // The ways back to a state that many return to would bury the rest.
        let mut sources = vec![0; states];
        pairs.iter().for_each(|(_, to)| sources[*to] += 1);
        let is_drawn = |pair: &&(usize, usize)| sources[pair.1] <= MAX_SOURCES || outward(pair) == **pair;
        Self {
            states,
            entry,
            links: pairs.iter().filter(is_drawn).map(outward).collect::<IndexSet<_>>().into_iter().collect(),
        }
    }
}

impl Layout {
    pub fn of(shape: Shape) -> Self {
        if shape.states.max(shape.links.len()) > MAX_LAYERED {
            let columns = (shape.states as f32 / 3.0).sqrt().ceil() as usize;
            let corner =
                |index: usize| pos2((index % columns) as f32 * 1.4 * NODE.x, (index / columns) as f32 * 2.0 * NODE.y);
            return Self {
                nodes: (0..shape.states).map(|index| Rect::from_min_size(corner(index), NODE)).collect(),
                shape,
                routes: Vec::new(),
            };
        }
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
        for state in 0..shape.states {
            graph.set_node(
                state.to_string(),
                Some(NodeLabel { width: NODE.x.into(), height: NODE.y.into(), ..NodeLabel::default() }),
            );
        }
        for (from, to) in &shape.links {
            graph.set_edge(from.to_string(), to.to_string(), Some(EdgeLabel::default()), None);
        }
        let options = LayoutOptions {
            rankdir: RankDir::LR,
            nodesep: 14.0,
            edgesep: 8.0,
            ranksep: 44.0,
            ..LayoutOptions::default()
        };
        dagre::layout(&mut graph, Some(options));
        let node = |state: usize| {
            let middle = graph.node(&state.to_string()).and_then(|node| Some(pos2(node.x? as f32, node.y? as f32)));
            Rect::from_center_size(middle.unwrap_or_default(), NODE)
        };
        let route = |(from, to): &(usize, usize)| {
            let points = graph.edge(&from.to_string(), &to.to_string(), None).map_or(&[][..], |edge| &edge.points);
            let bends = points.get(1..points.len().saturating_sub(1)).unwrap_or_default();
            let bends = bends.iter().map(|point| pos2(point.x as f32, point.y as f32));
            std::iter::once(node(*from).right_center()).chain(bends).chain([node(*to).left_center()]).collect()
        };
        Self { nodes: (0..shape.states).map(node).collect(), routes: shape.links.iter().map(route).collect(), shape }
    }

    /// Whether the states lie in layers, and not on a grid.
    pub fn is_layered(&self) -> bool {
        self.routes.len() == self.shape.links.len()
    }

    /// Returns the path from one state to another, if the layout has made room for one.
    pub fn route(&self, from: usize, to: usize) -> Option<Vec<Pos2>> {
        let index = self.shape.links.iter().position(|link| [(from, to), (to, from)].contains(link))?;
        let is_back = self.shape.links[index].0 != from;
        // A way there and a way back run side by side.
        let aside = vec2(0.0, if is_back { 5.0 } else { -3.0 });
        let mut points: Vec<Pos2> = self.routes.get(index)?.iter().map(|point| *point + aside).collect();
        if is_back {
            points.reverse();
        }
        Some(points)
    }

    pub fn bounds(&self) -> Rect {
        let points =
            self.nodes.iter().flat_map(|node| [node.min, node.max]).chain(self.routes.iter().flatten().copied());
        Rect::from_points(&points.collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_states_overlap_and_the_entry_is_ahead_of_what_it_leads_to() {
        let mut random = fastrand::Rng::with_seed(3);
        for states in [1, 2, 5, 12, 30, 400] {
            let pairs = (0..2 * states).map(|_| (random.usize(..states), random.usize(..states)));
            let pairs: Vec<_> = pairs.filter(|(from, to)| from != to).collect();
            let layout = Layout::of(Shape::joining(states, 0, &pairs));
            for (index, node) in layout.nodes.iter().enumerate() {
                assert!(layout.nodes[..index].iter().all(|other| !other.intersects(*node)), "{index} of {states}");
            }
            for &(from, to) in pairs.iter().filter(|_| states <= MAX_LAYERED) {
                let Some(route) = layout.route(from, to) else {
                    assert!(pairs.iter().filter(|pair| pair.1 == to).count() > MAX_SOURCES);
                    continue;
                };
                assert!(layout.nodes[from].expand(1.0).contains(route[0]), "{from} to {to} of {states}");
                assert!(from != 0 || layout.nodes[0].right() < layout.nodes[to].left());
            }
        }
    }
}
