//! A machine's states around a ring, where arrows between any two seldom cross a third.

use super::Taken;
use crate::editor::ui::theme::{ACCENT, BACKGROUND, FAINT, GOOD, SKY, TEXT, WELL};
use egui::{Align2, Color32, FontId, Painter, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};
use moonrig_core::graph::StateMachine;
use std::collections::BTreeSet;

/// The size of a state's box, in points.
const NODE: Vec2 = vec2(82.0, 22.0);
/// The distance between rows of states, in points.
const LEVEL: f32 = 42.0;
/// Seconds that a transition stays lit.
const GLOW: f64 = 0.8;
/// With more arrows than this, only those out of the active state are drawn.
const MAX_ARROWS: usize = 60;
const DIM: Color32 = Color32::from_rgb(72, 78, 94);

pub fn show(ui: &mut Ui, machine: &StateMachine, active: Option<usize>, weights: &[f32], taken: Option<&Taken>) {
    let height = (machine.states.len() / 2) as f32 * LEVEL + NODE.y + 12.0;
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let nodes = lay_out(machine, area.shrink2(vec2(0.0, 6.0)));
    let painter = ui.painter();
    // Arrows from `*` would bury the rest, so they show only from the active state.
    let pairs = |is_wanted: &dyn Fn(usize, bool) -> bool| -> BTreeSet<(usize, usize)> {
        let all = machine.transitions.iter().flat_map(|exit| (0..nodes.len()).map(move |from| (from, exit)));
        let wanted = all.filter(|(from, exit)| exit.from[*from] && is_wanted(*from, exit.from_any));
        wanted.map(|(from, exit)| (from, exit.to)).collect()
    };
    let others = Some(pairs(&|from, from_any| Some(from) != active && !from_any));
    for (from, to) in others.filter(|others| others.len() <= MAX_ARROWS).unwrap_or_default() {
        arrow(painter, nodes[from], nodes[to], Stroke::new(1.0, DIM));
    }
    for (from, to) in pairs(&|from, _| Some(from) == active) {
        arrow(painter, nodes[from], nodes[to], Stroke::new(1.4, SKY));
    }
    if let Some(taken) = taken.filter(|taken| taken.ago < GLOW) {
        let color = GOOD.gamma_multiply(1.0 - (taken.ago / GLOW).powi(3) as f32);
        arrow(painter, nodes[taken.from], nodes[taken.to], Stroke::new(2.5, color));
    }
    for (index, state) in machine.states.iter().enumerate() {
        let from_any = machine.transitions.iter().any(|exit| exit.from_any && exit.to == index);
        node(ui, nodes[index], &state.name, weights[index], active == Some(index));
        if from_any {
            let corner = nodes[index].left_top() + vec2(3.0, 1.0);
            painter.circle(corner, 6.0, BACKGROUND, Stroke::new(1.0, DIM));
            painter.text(corner + vec2(0.0, 1.0), Align2::CENTER_CENTER, "*", FontId::monospace(12.0), FAINT);
        }
        ui.interact(nodes[index], ui.scope_id().with(index), Sense::hover()).on_hover_text(&*state.path);
    }
}

/// Returns each state's box. The entry is on top, and the rest follow clockwise.
fn lay_out(machine: &StateMachine, area: Rect) -> Vec<Rect> {
    let count = machine.states.len();
    let centres = area.shrink2(NODE / 2.0);
    let mut nodes = vec![Rect::NOTHING; count];
    for (slot, state) in ring_order(machine).into_iter().enumerate() {
        let level = slot.min(count - slot) as f32;
        let height = 4.0 * level / count as f32 - 1.0;
        let bulge = (1.0 - height * height).max(0.0).sqrt() * centres.width() / 2.0;
        let side = if slot == 0 { 0.0 } else { (count as isize - 2 * slot as isize).signum() as f32 };
        let x = centres.center().x + side * bulge.max(0.6 * NODE.x);
        nodes[state] = Rect::from_center_size(egui::pos2(x, centres.top() + level * LEVEL), NODE);
    }
    nodes
}

/// Orders the states depth first, along transitions with few sources first, so that the steps of a chain are
/// neighbours.
fn ring_order(machine: &StateMachine) -> Vec<usize> {
    let mut exits: Vec<_> = machine.transitions.iter().collect();
    exits.sort_by_cached_key(|exit| exit.from.iter().filter(|leaves| **leaves).count());
    let mut order = Vec::new();
    let mut is_placed = vec![false; machine.states.len()];
    let mut stack: Vec<usize> = (0..machine.states.len()).rev().chain([machine.entry]).collect();
    while let Some(state) = stack.pop() {
        if !std::mem::replace(&mut is_placed[state], true) {
            order.push(state);
            stack.extend(exits.iter().rev().filter(|exit| exit.from[state]).map(|exit| exit.to));
        }
    }
    order
}

/// Draws a state, filled as far as its weight. During a fade the weight is written on it.
fn node(ui: &Ui, area: Rect, name: &str, weight: f32, is_active: bool) {
    let painter = ui.painter();
    let rounding = 6;
    painter.rect_filled(area, rounding, WELL);
    let filled = area.with_max_x(area.left() + area.width() * weight.min(1.0));
    painter.with_clip_rect(filled).rect_filled(area, rounding, ACCENT);
    let edge = if is_active { Stroke::new(1.5, SKY) } else { Stroke::new(1.0, DIM) };
    painter.rect_stroke(area, rounding, edge, StrokeKind::Inside);
    let ink = if is_active || weight > 0.0 { TEXT } else { FAINT };
    let mut room = area.shrink2(vec2(5.0, 0.0));
    if (0.005..0.995).contains(&weight) {
        let percent = format!("{:.0}%", 100.0 * weight);
        let taken = painter.text(room.right_center(), Align2::RIGHT_CENTER, percent, FontId::proportional(11.0), TEXT);
        room.max.x = taken.left() - 2.0;
    }
    let mut job = egui::text::LayoutJob::simple_singleline(name.into(), FontId::proportional(13.0), ink);
    job.wrap = egui::text::TextWrapping::truncate_at_width(room.width());
    let name = painter.layout_job(job);
    painter.galley(room.center() - name.size() / 2.0, name, ink);
}

fn arrow(painter: &Painter, from: Rect, to: Rect, stroke: Stroke) {
    if from == to {
        painter.circle_stroke(from.right_top() + vec2(-8.0, 0.0), 6.0, stroke);
        return;
    }
    let along = (to.center() - from.center()).normalized();
    // The arrow keeps to one side, clear of the one that comes back.
    let aside = along.rot90() * 3.5;
    let rim = |node: Rect, way: Vec2| {
        let reach = (node.size() / 2.0 + Vec2::splat(1.5) - aside * vec2(way.x.signum(), way.y.signum())) / way.abs();
        node.center() + aside + way * reach.min_elem()
    };
    let start = rim(from, along);
    let tip = rim(to, -along);
    let size = 5.0 + 1.5 * stroke.width;
    let base = tip - along * size;
    let wing = along.rot90() * size * 0.45;
    painter.line_segment([start, base], stroke);
    painter.add(Shape::convex_polygon(vec![tip, base - wing, base + wing], stroke.color, Stroke::NONE));
}

#[cfg(test)]
mod tests {
    use super::*;
    use moonrig_core::graph::{Motion, State};

    #[test]
    fn no_two_states_overlap_and_all_are_within_the_panel() {
        for count in 1..40 {
            let state =
                |_| State { name: "".into(), path: "".into(), motion: Motion::Empty, location: Default::default() };
            let states = (0..count).map(state).collect();
            let (transitions, resume, states_read_status, transitions_read_status) = Default::default();
            let machine = StateMachine {
                states,
                transitions,
                entry: count / 2,
                resume,
                speed: moonrig_core::expr::Formula::of(1.0),
                states_read_status,
                transitions_read_status,
            };
            let area = Rect::from_min_size(egui::Pos2::ZERO, vec2(236.0, (count / 2) as f32 * LEVEL + NODE.y));
            let nodes = lay_out(&machine, area);
            assert_eq!(nodes[machine.entry].center_top(), area.center_top());
            for (index, node) in nodes.iter().enumerate() {
                assert!(area.expand(0.01).contains_rect(*node), "{index} of {count}");
                assert!(nodes[..index].iter().all(|other| !other.intersects(*node)), "{index} of {count}");
            }
        }
    }
}
