//! The latest lines of what the script printed, with warnings and errors among them.

use super::theme::{AMBER, BAD, TEXT};
use egui::{Color32, Label, RichText, ScrollArea, TextStyle, Ui};
use moonrig_runtime::import::text::shortened;
use moonrig_runtime::lua::Message;
use std::collections::VecDeque;

const MAX_LINES: usize = 1000;
/// The most characters of a line that are shown. The terminal has the whole line.
const LONGEST_LINE: usize = 500;

#[derive(Default)]
pub struct Console {
    lines: VecDeque<Line>,
}

struct Line {
    text: String,
    color: Color32,
    /// How many times in a row it was written.
    count: u64,
}

impl Console {
    pub fn push(&mut self, message: &Message) {
        let color = match message {
            Message::Print(_) => TEXT,
            Message::Warning(_) => AMBER,
            Message::Error(_) => BAD,
        };
        for text in message.to_string().lines().map(|line| shortened(line, LONGEST_LINE)) {
            match self.lines.back_mut() {
                Some(last) if last.text == text => last.count += 1,
                _ => self.lines.push_back(Line { text, color, count: 1 }),
            }
            self.lines.drain(..self.lines.len().saturating_sub(MAX_LINES));
        }
    }

    /// Shows the last line, if there is one. Returns true when it is clicked.
    pub fn show_latest(&self, ui: &mut Ui) -> bool {
        let label = |Line { text, color, .. }: &Line| {
            Label::new(RichText::new(text).monospace().color(*color)).truncate().sense(egui::Sense::click())
        };
        self.lines.back().is_some_and(|line| ui.add(label(line)).clicked())
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 2.0;
        let list = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).stick_to_bottom(true);
        let area = list.show_rows(ui, ui.text_style_height(&TextStyle::Monospace), self.lines.len(), |ui, rows| {
            if self.lines.is_empty() {
                ui.label(RichText::new("What the script prints shows here.").monospace().weak());
            }
            for Line { text, color, count } in self.lines.iter().take(rows.end).skip(rows.start) {
                let text = if *count > 1 { format!("{text}  ×{count}") } else { text.clone() };
                ui.add(Label::new(RichText::new(text).monospace().color(*color)).truncate());
            }
        });
        if !self.lines.is_empty() && ui.rect_contains_pointer(area.inner_rect) {
            let corner =
                egui::Rect::from_min_size(area.inner_rect.right_top() - egui::vec2(70.0, 0.0), [54.0, 20.0].into());
            if ui.place(corner, egui::Button::new("Clear")).clicked() {
                self.lines.clear();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_latest_lines_and_counts_repeats() {
        let mut console = Console::default();
        console.push(&Message::Print((0..5000).map(|line| format!("{line}\n")).collect()));
        for _ in 0..3 {
            console.push(&Message::Print("é".repeat(9000)));
        }
        assert_eq!(console.lines.len(), MAX_LINES);
        assert_eq!(console.lines[MAX_LINES - 2].text, "4999");
        let last = &console.lines[MAX_LINES - 1];
        assert_eq!((last.text.chars().count(), last.count), (LONGEST_LINE + 1, 3));
    }
}
