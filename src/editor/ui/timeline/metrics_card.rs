//! A card over the picture with the metrics of the looped range, beside those of its ghost.

use crate::analysis::Metrics;
use crate::editor::History;
use crate::editor::ui::Status;
use crate::editor::ui::theme::{BACKGROUND, BAD, FAINT, GOOD, TEXT};
use egui::{Align2, Area, Frame, Grid, Id, Margin, Rect, RichText, Ui};

/// Each metric's name, unit and decimal places.
const ROWS: [(&str, &str, usize); 3] = [("Foot slide", " cm", 1), ("Below ground", " cm", 1), ("Pops", "", 0)];

#[derive(Default)]
pub struct MetricsCard {
    /// The character and range that were measured.
    of: Option<(String, (u64, u64))>,
    now: [f64; 3],
    ghost: Option<[f64; 3]>,
}

impl MetricsCard {
    pub fn show(&mut self, ui: &Ui, picture: Rect, status: &Status, character: &str) {
        let Some((from, to)) = status.range else { return self.of = None };
        if self.of.replace((character.into(), (from, to))) != self.of {
            let measure = |history: &History| {
                let Metrics { slide, sink, pops, .. } =
                    Metrics::of(history.of(character, from..=to), status.scene.rate);
                [100.0 * slide, 100.0 * sink, pops.len() as f64]
            };
            self.ghost = status.ghost.map(measure);
            self.now = measure(status.history);
        }
        let card =
            Area::new(Id::unique("metrics")).pivot(Align2::RIGHT_BOTTOM).fixed_pos(picture.shrink(12.0).right_bottom());
        card.interactable(false).constrain(false).fade_in(false).show(ui.ctx(), |ui| {
            let frame = Frame::new()
                .fill(BACKGROUND.gamma_multiply(0.88))
                .corner_radius(6)
                .inner_margin(Margin::symmetric(12, 6));
            frame.show(ui, |ui| {
                Grid::new("metrics")
                    .min_col_width(58.0)
                    .min_row_height(18.0)
                    .show(ui, |ui| self.rows(ui, (to - from) as f64 / status.scene.rate))
            });
        });
    }

    fn rows(&self, ui: &mut Ui, seconds: f64) {
        let cell = |ui: &mut Ui, text: String, color| {
            drop(ui.add(egui::Label::new(RichText::new(text).color(color)).extend()))
        };
        let titles =
            [format!("Loop of {seconds:.1} s"), "Now".into()].into_iter().chain(self.ghost.map(|_| "Ghost".into()));
        for title in titles {
            cell(ui, title, FAINT);
        }
        ui.end_row();
        for (index, (name, unit, decimals)) in ROWS.into_iter().enumerate() {
            let now = self.now[index];
            let ghost = self.ghost.map(|ghost| ghost[index]);
            let change = ghost.map_or(0.0, |ghost| now - ghost);
            cell(ui, name.into(), TEXT);
            cell(
                ui,
                format!("{now:.decimals$}{unit}"),
                if change.abs() < 0.05 {
                    TEXT
                } else if change < 0.0 {
                    GOOD
                } else {
                    BAD
                },
            );
            if let Some(ghost) = ghost {
                cell(ui, format!("{ghost:.decimals$}{unit}"), FAINT);
            }
            ui.end_row();
        }
    }
}
