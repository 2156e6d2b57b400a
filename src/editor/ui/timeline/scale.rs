//! Between ticks and points along the timeline.

use crate::editor::ui::theme::FAINT;
use egui::{Align2, FontId, Painter, Rect, Stroke, pos2};

/// Points between the ruler's numbers, at least.
const NUMBER_GAP: f64 = 70.0;

pub struct Scale {
    pub track: Rect,
    /// The ticks at its two ends.
    pub first: f64,
    pub last: f64,
}

impl Scale {
    pub fn x(&self, tick: f64) -> f32 {
        self.track.left() + self.track.width() * ((tick - self.first) / (self.last - self.first)) as f32
    }

    pub fn tick(&self, x: f32) -> u64 {
        (self.first + self.ticks_a_point() * f64::from(x - self.track.left())).round() as u64
    }

    pub fn ticks_a_point(&self) -> f64 {
        (self.last - self.first) / f64::from(self.track.width().max(1.0))
    }

    pub fn draw_ruler(&self, painter: &Painter, area: Rect, rate: f64) {
        let least = NUMBER_GAP * self.ticks_a_point() / rate;
        let step =
            [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0].into_iter().find(|step| *step >= least).unwrap_or(least.ceil());
        for number in (self.first / rate / step).ceil() as u64..=(self.last / rate / step) as u64 {
            let seconds = (number as f64 * step * 10.0).round() / 10.0;
            let x = self.x(seconds * rate);
            painter.vline(x, area.y_range(), Stroke::new(1.0, FAINT.gamma_multiply(0.5)));
            painter.text(
                pos2(x + 4.0, area.center().y),
                Align2::LEFT_CENTER,
                format!("{seconds} s"),
                FontId::proportional(11.5),
                FAINT,
            );
        }
    }
}
