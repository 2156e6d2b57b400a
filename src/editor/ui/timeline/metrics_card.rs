//! A card over the picture with the metrics of the looped range, beside those of its ghost.
//!
//! A gain is green only if it has not been paid for with harm to the legs.

use crate::analysis::Metrics;
use crate::editor::History;
use crate::editor::ui::Status;
use crate::editor::ui::theme::{AMBER, BACKGROUND, BAD, FAINT, GOOD, TEXT};
use egui::{Align2, Area, Color32, Frame, Grid, Id, Margin, Rect, RichText, Ui};

/// The degrees of twist that a leg takes in an ordinary turn.
const HARMLESS_TWIST: f64 = 45.0;
/// The worst and the mean deviation of the feet that an ordinary foot lock needs, in leg lengths.
const HARMLESS_DEVIATION: [f64; 2] = [0.25, 0.06];

/// A picture that is lower than this many points has no room for rows of zeros.
const LOW_PICTURE: f32 = 360.0;

/// One metric of one version of the script. Less is better.
struct Row {
    name: &'static str,
    value: f64,
    unit: &'static str,
    decimals: usize,
    /// The value above which a rise is harm, and outweighs any gain in another row.
    harmless: f64,
}

impl Row {
    /// `leg_length` is in metres.
    fn all(metrics: &Metrics, leg_length: f64) -> Vec<Self> {
        let length = |name, metres: f64, harmless: f64| Self {
            name,
            value: 100.0 * metres,
            unit: " cm",
            decimals: 1,
            harmless: 100.0 * harmless,
        };
        let count = |name, count: usize| Self { name, value: count as f64, unit: "", decimals: 0, harmless: 0.0 };
        let harm = &metrics.harm;
        let [worst, mean] = HARMLESS_DEVIATION.map(|legs| legs * leg_length);
        vec![
            length("Foot slide", metrics.slide, f64::INFINITY),
            length("Below ground", metrics.sink, f64::INFINITY),
            count("Pops", metrics.pops.len()),
            count("Knee pops", harm.knee_pop_count()),
            Self { name: "Leg twist", value: harm.twist.size(), unit: "°", decimals: 0, harmless: HARMLESS_TWIST },
            length("Foot deviation", harm.feet.worst.size(), worst),
            length("Mean deviation", harm.feet.mean(), mean),
        ]
    }

    /// The change from the ghost's row, or zero if it is too small to show.
    fn change(&self, ghost: &Self) -> f64 {
        let change = self.value - ghost.value;
        if change.abs() < 0.5 * 0.1f64.powi(self.decimals as i32) { 0.0 } else { change }
    }

    fn text(&self) -> String {
        format!("{:.*}{}", self.decimals, self.value, self.unit)
    }
}

/// Whether any row has become harmful, or more so.
fn does_harm(now: &[Row], ghost: &[Row]) -> bool {
    now.iter().zip(ghost).any(|(now, ghost)| now.change(ghost) > 0.0 && now.value > now.harmless)
}

/// Each row's colour, by how it has changed from the ghost's.
fn colors(now: &[Row], ghost: Option<&[Row]>) -> Vec<Color32> {
    let Some(ghost) = ghost else { return vec![TEXT; now.len()] };
    let gain = if does_harm(now, ghost) { AMBER } else { GOOD };
    let color = |(now, ghost): (&Row, &Row)| match now.change(ghost) {
        change if change < 0.0 => gain,
        change if change > 0.0 && (now.value > now.harmless || now.harmless.is_infinite()) => BAD,
        _ => TEXT,
    };
    now.iter().zip(ghost).map(color).collect()
}

#[derive(Default)]
pub struct MetricsCard {
    /// The character and range that were measured.
    of: Option<(String, (u64, u64))>,
    now: Vec<Row>,
    ghost: Option<Vec<Row>>,
}

impl MetricsCard {
    pub fn show(&mut self, ui: &Ui, picture: Rect, status: &Status, character: &str) {
        let Some((from, to)) = status.range else { return self.of = None };
        if self.of.replace((character.into(), (from, to))) != self.of {
            let leg_length = status.scene.characters.get(character).and_then(|character| {
                Some(f64::from(character.model().landmarks().feet.as_ref()?.leg_length) * character.movement.scale)
            });
            let measure = |history: &History| {
                Row::all(&Metrics::of(history.of(character, from..=to), status.scene.rate), leg_length.unwrap_or(1.0))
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
                Grid::new("metrics").min_col_width(58.0).min_row_height(18.0).show(ui, |ui| {
                    self.rows(ui, (to - from) as f64 / status.scene.rate, picture.height() < LOW_PICTURE)
                });
                if self.ghost.as_ref().is_some_and(|ghost| does_harm(&self.now, ghost)) {
                    cell(ui, "This edit harms the motion", BAD);
                }
            });
        });
    }

    fn rows(&self, ui: &mut Ui, seconds: f64, hides_zeros: bool) {
        cell(ui, &format!("Loop of {seconds:.1} s"), FAINT);
        cell(ui, "Now", FAINT);
        if self.ghost.is_some() {
            cell(ui, "Ghost", FAINT);
        }
        ui.end_row();
        for (index, (row, color)) in self.now.iter().zip(colors(&self.now, self.ghost.as_deref())).enumerate() {
            let ghost = self.ghost.as_ref().map(|ghost| &ghost[index]);
            if hides_zeros && row.value == 0.0 && ghost.is_none_or(|ghost| ghost.value == 0.0) {
                continue;
            }
            cell(ui, row.name, TEXT);
            cell(ui, &row.text(), color);
            if let Some(ghost) = ghost {
                cell(ui, &ghost.text(), FAINT);
            }
            ui.end_row();
        }
    }
}

fn cell(ui: &mut Ui, text: &str, color: Color32) {
    ui.add(egui::Label::new(RichText::new(text).color(color)).extend());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::MotionArtifact;

    #[test]
    fn less_slide_is_green_only_if_the_legs_have_not_paid_for_it() {
        let artifact = |size| MotionArtifact { joint: "left_foot".into(), tick: 1, time: 0.0, size };
        let ghost = Row::all(&Metrics { slide: 0.5, ..Metrics::default() }, 0.9);
        let slide_color = |edit: &dyn Fn(&mut Metrics)| {
            let mut metrics = Metrics::default();
            edit(&mut metrics);
            colors(&Row::all(&metrics, 0.9), Some(&ghost))[0]
        };
        assert_eq!(slide_color(&|metrics| metrics.harm.twist.0 = Some(artifact(10.0))), GOOD);
        assert_eq!(slide_color(&|metrics| metrics.harm.feet.worst.0 = Some(artifact(0.1))), GOOD);
        assert_eq!(slide_color(&|metrics| metrics.harm.twist.0 = Some(artifact(90.0))), AMBER);
        assert_eq!(slide_color(&|metrics| metrics.harm.feet.worst.0 = Some(artifact(0.5))), AMBER);
        assert_eq!(slide_color(&|metrics| metrics.harm.knee_pops.push(artifact(900.0))), AMBER);
    }
}
