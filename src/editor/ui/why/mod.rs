//! The Why tab: what became of each of a machine's transitions in the tick that is shown.
//! A layer that plays motion matching has a page of its own.

pub(super) mod machines;
mod matching;

use super::theme::{self, AMBER, FAINT, GOOD, ROUNDING, SKY, TEXT, WELL};
use super::{Command, Status};
use egui::text::LayoutJob;
use egui::{Button, FontId, Label, Margin, RichText, TextFormat, Ui};
use machines::{active_state, last_taken};
use moonrig_core::error::SourceLocation;
use moonrig_core::graph::{MachineSite, TransitionReport, Verdict};
use moonrig_core::scene::Character;

#[derive(Default)]
pub struct Why {
    /// Indexes the character's machines, and then its motion matching.
    chosen: usize,
}

impl Why {
    pub fn show(&mut self, ui: &mut Ui, character: &Character, status: &Status, commands: &mut Vec<Command>) {
        theme::heading(ui, "Machines", |ui| drop(ui.label(RichText::new(&*character.name).small().weak())));
        let sites = character.graph.machine_sites();
        let views = character.graph.match_views();
        if sites.is_empty() && views.is_empty() {
            ui.label(RichText::new("No layer of this character has states or motion matching.").weak());
            return;
        }
        let chosen = self.chosen.min(sites.len() + views.len() - 1);
        ui.horizontal_wrapped(|ui| {
            for (index, site) in sites.iter().enumerate() {
                let name = machines::title(site);
                let ink = if active_state(character, site).is_some() { TEXT } else { FAINT };
                if ui.add(Button::new(RichText::new(name).color(ink)).selected(index == chosen)).clicked() {
                    self.chosen = index;
                }
            }
            for (index, (layer, _)) in (sites.len()..).zip(&views) {
                let name = format!("{}: match", character.graph.layer_name(*layer));
                if ui.add(Button::new(name).selected(index == chosen)).clicked() {
                    self.chosen = index;
                }
            }
        });
        let Some(site) = sites.get(chosen) else { return matching::show(ui, character, views[chosen - sites.len()].1) };
        let taken = last_taken(character, site, status);
        let name = |state: usize| &site.machine.states[state].name;
        let summary =
            taken.map(|last| format!("Last: {} to {}, {:.2} s ago", name(last.from), name(last.to), last.ago));
        ui.add(
            Label::new(RichText::new(summary.as_deref().unwrap_or("No transition lately")).small().weak()).truncate(),
        );
        transitions(ui, character, site, commands);
    }
}

/// Shows a card for each transition. Those out of the active state come first, in the order that they are tried.
fn transitions(ui: &mut Ui, character: &Character, site: &MachineSite, commands: &mut Vec<Command>) {
    let graph = &character.graph;
    let exits = &site.machine.transitions;
    let state = graph.decision(site.machine).map(|decision| decision.state);
    let (near, far): (Vec<usize>, Vec<usize>) =
        (0..exits.len()).partition(|&index| state.is_some_and(|state| exits[index].from[state]));
    let title = state.map_or(String::new(), |state| format!("Out of {}", site.machine.states[state].name));
    let rest = if state.is_some() { "Out of other states" } else { "Transitions" };
    for (title, indices, from) in [(&*title, near, state), (rest, far, None)] {
        if !indices.is_empty() {
            theme::heading(ui, title, |_| ());
        }
        for index in indices {
            card(
                ui,
                &graph.report_transition(site, index, from, character.params.defs()),
                &exits[index].location,
                commands,
            );
        }
    }
}

fn card(ui: &mut Ui, report: &TransitionReport, location: &SourceLocation, commands: &mut Vec<Command>) {
    let color = match report.verdict {
        Some(Verdict::Taken | Verdict::TakenOnRoute) => GOOD,
        None | Some(Verdict::OtherState | Verdict::ConditionFalse) => FAINT,
        Some(_) => AMBER,
    };
    let margin = Margin { left: 9, right: 7, top: 4, bottom: 4 };
    let card = egui::Frame::new().fill(WELL).corner_radius(ROUNDING).inner_margin(margin).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 14.0;
        let sides = egui::Sides::new().shrink_left().truncate();
        sides.show(
            ui,
            |ui| ui.label(title(&report.title)),
            |ui| theme::link(ui, location.file.as_ref(), location.line.unwrap_or(1), commands),
        );
        ui.label(condition(report));
        let (first, rest) = report.explanation.split_at(report.explanation.ceil_char_boundary(1));
        // A state's name keeps its case.
        let is_named = matches!(report.verdict, Some(Verdict::Outranked(_)));
        let words = if is_named { report.explanation.replace("->", "to") } else { first.to_uppercase() + rest };
        ui.label(RichText::new(words).size(12.5).color(color));
    });
    if color != FAINT {
        let area = card.response.rect;
        ui.painter().rect_filled(area.with_max_x(area.left() + 3.0), 2, color);
    }
}

/// Lays out a transition's title. Its arrow is in the fixed-width font, since only that has one.
fn title(text: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (index, name) in text.split(" -> ").enumerate() {
        if index > 0 {
            job.append(
                "→",
                5.0,
                TextFormat { valign: egui::Align::Center, ..TextFormat::simple(FontId::monospace(13.5), FAINT) },
            );
        }
        job.append(name, if index > 0 { 5.0 } else { 0.0 }, TextFormat::simple(FontId::proportional(13.5), TEXT));
    }
    job
}

fn condition(report: &TransitionReport) -> LayoutJob {
    let mut job = LayoutJob::default();
    let code = |color| TextFormat::simple(FontId::monospace(11.5), color);
    job.append("when ", 0.0, code(FAINT));
    job.append(&report.condition, 0.0, code(SKY));
    if !report.values.is_empty() {
        let values = report.format_values();
        let fits_beside = report.condition.len() + values.len() < 28;
        job.append(&format!("{}({values})", if fits_beside { " " } else { "\n" }), 0.0, code(FAINT));
    }
    job
}
