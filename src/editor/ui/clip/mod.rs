//! The Clip tab: scrubs one clip on the selected character, and drags the times that the script gives it.

mod tracks;

use super::theme::{self, ACCENT, AMBER, FAINT, GOOD, SKY, TEXT, WELL};
use super::{Command, Status};
use crate::editor::script::Number;
use crate::view::{Frame, RenderInstance};
use egui::{Align2, CursorIcon, FontId, Pos2, Rangef, Rect, RichText, ScrollArea, Sense, Stroke, Ui, pos2, vec2};
use moonrig_core::graph::{ClipMotion, ClipOptions};
use moonrig_core::math::{Ease, rounded};
use moonrig_core::rig::{Key, value_at};
use moonrig_core::scene::Character;
use tracks::{Content, Time, Track};

/// The width of the rows' names, in points.
const LABELS: f32 = 84.0;
/// The height of the ruler, in points.
const RULER: f32 = 20.0;
/// The width of what a drag takes hold of, in points.
const GRIP: f32 = 12.0;
/// The step in which a time in seconds, or a curve's value, is dragged.
const STEP: f64 = 0.01;

#[derive(Default)]
pub struct ClipView {
    /// The title of the clip that shows.
    chosen: String,
    /// The clip that the picture shows in place of the scene's pose, and the seconds into it.
    scrubbed: Option<(ClipMotion, f64)>,
    held: Option<Held>,
}

/// What is being dragged, as it was when the drag began.
struct Held {
    times: Vec<Time>,
    /// A curve's value, with how much of it one point of the screen is.
    value: Option<(Number, f64)>,
}

/// Converts between a clip's seconds and the screen.
#[derive(Clone, Copy)]
struct Scale {
    across: Rangef,
    duration: f64,
}

impl Scale {
    fn x(self, seconds: f64) -> f32 {
        self.across.min + self.across.span() * (seconds / self.duration) as f32
    }

    fn seconds_in(self, points: f32) -> f64 {
        f64::from(points / self.across.span()) * self.duration
    }
}

impl ClipView {
    pub fn show(&mut self, ui: &mut Ui, character: &Character, status: &Status, commands: &mut Vec<Command>) {
        let declarations = status.declarations.of_character(&character.name);
        let uses = tracks::uses(&declarations, character.library.names());
        if uses.is_empty() {
            return theme::nothing(ui, "This character has no clips.");
        }
        let mut index = uses.iter().position(|it| it.title == self.chosen).unwrap_or(0);
        let mut time = self.scrubbed.take().map(|(_, time)| time);
        let header = |ui: &mut Ui| {
            theme::choose(ui, &mut index, &uses.iter().map(|it| it.title.clone()).collect::<Vec<_>>());
            if ui.selectable_label(time.is_some(), "Show in the picture").clicked() {
                time = time.xor(Some(0.0));
            }
            let motion =
                character.library.motion(uses[index].clip, &ClipOptions { in_place: Some(true), ..Default::default() });
            if let Ok(motion) = &motion {
                let (now, fps) = (time.unwrap_or(0.0), uses[index].fps(motion));
                let reading = format!(
                    "{now:.3} of {:.3} s, frame {:.0} at {} fps",
                    motion.clip().duration,
                    now * fps,
                    rounded(fps)
                );
                ui.label(RichText::new(reading).monospace().weak());
            }
            motion
        };
        let motion = match theme::controls(ui, header) {
            Ok(motion) => motion,
            Err(error) => return theme::nothing(ui, error.message()),
        };
        self.chosen.clone_from(&uses[index].title);
        let area = ui.available_rect_before_wrap();
        let scale = Scale {
            across: Rangef::new(area.left() + LABELS, area.right() - 18.0),
            duration: motion.clip().duration.max(1e-3),
        };
        let scrub = ui.interact(area, ui.scope_id().with("scrub"), Sense::click_and_drag());
        if let Some(pointer) = scrub.interact_pointer_pos() {
            time = Some(scale.seconds_in(pointer.x - scale.across.min));
        }
        ruler(ui, scale);
        self.rows(ui, &uses[index].tracks(&motion), scale);
        let time = self.drag(ui, scale, commands).or(time).map(|time| time.clamp(0.0, scale.duration));
        if let Some(time) = time {
            ui.painter().vline(scale.x(time), area.y_range(), Stroke::new(1.5, TEXT));
        }
        self.scrubbed = time.map(|time| (motion, time));
    }

    fn rows(&mut self, ui: &mut Ui, tracks: &[Track], scale: Scale) {
        let units = |track: &Track| if matches!(track.content, Content::Curve(_)) { 2.0 } else { 1.0 };
        let unit = (ui.available_height() / tracks.iter().map(units).sum::<f32>() - 2.0).clamp(16.0, 40.0);
        ui.spacing_mut().item_spacing.y = 2.0;
        let source = egui::containers::scroll_area::ScrollSource {
            drag: egui::containers::scroll_area::DragScroll::Never,
            ..Default::default()
        };
        ScrollArea::vertical().scroll_source(source).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            for (index, track) in tracks.iter().enumerate() {
                let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), unit * units(track)), Sense::empty());
                let names = ui.painter_at(row.with_max_x(scale.across.min - 8.0));
                names.text(row.left_center(), Align2::LEFT_CENTER, &track.name, FontId::proportional(12.0), FAINT);
                let row = Rect::from_x_y_ranges(scale.across, row.y_range());
                ui.painter().rect_filled(row, 3, WELL);
                let id = ui.scope_id().with(index);
                match &track.content {
                    Content::Spans(spans) => {
                        for (index, (label, from, to)) in spans.iter().enumerate() {
                            self.span(ui, id.with(index), row, scale, (label, from, to.as_ref()));
                        }
                    }
                    Content::Curve(keys) => self.curve(ui, id, row, scale, keys),
                }
            }
        });
    }

    fn span(
        &mut self,
        ui: &Ui,
        id: egui::Id,
        row: Rect,
        scale: Scale,
        (label, from, to): (&str, &Time, Option<&Time>),
    ) {
        let painter = ui.painter();
        if let Some(to) = to {
            let bar =
                |from: f64, to: f64| Rect::from_x_y_ranges(scale.x(from)..=scale.x(to), row.y_range().shrink(2.0));
            // A contact of a loop can go on past the end.
            let bars = if to.seconds < from.seconds {
                vec![bar(from.seconds, scale.duration), bar(0.0, to.seconds)]
            } else {
                vec![bar(from.seconds, to.seconds)]
            };
            for bar in &bars {
                painter.rect_filled(*bar, 2, if from.written.is_some() { ACCENT } else { FAINT.gamma_multiply(0.3) });
            }
            self.grip(ui, id, bars[0], Held { times: vec![from.clone(), to.clone()], value: None }, CursorIcon::Grab);
        }
        for (end, time) in std::iter::once(from).chain(to).enumerate() {
            let held = Held { times: vec![time.clone()], value: None };
            if to.is_none() || held.is_movable() {
                let color = if held.is_movable() { AMBER } else { FAINT };
                painter.vline(
                    scale.x(time.seconds),
                    row.y_range(),
                    Stroke::new(if held.is_movable() { 3.0 } else { 1.5 }, color),
                );
            }
            let grip = Rect::from_center_size(pos2(scale.x(time.seconds), row.center().y), vec2(GRIP, row.height()));
            self.grip(ui, id.with(end), grip, held, CursorIcon::ResizeHorizontal);
        }
        painter.text(
            pos2(scale.x(from.seconds) + 6.0, row.center().y),
            Align2::LEFT_CENTER,
            label,
            FontId::proportional(12.0),
            TEXT,
        );
    }

    fn curve(&mut self, ui: &Ui, id: egui::Id, row: Rect, scale: Scale, keys: &[(Time, Number)]) {
        let (low, high) =
            keys.iter().fold((0f64, 1f64), |(low, high), (_, value)| (low.min(value.value), high.max(value.value)));
        let each_point = (high - low) / f64::from(row.height() - 10.0);
        let place =
            |seconds: f64, value: f64| pos2(scale.x(seconds), row.bottom() - 5.0 - ((value - low) / each_point) as f32);
        let eased: Vec<Key> = keys
            .iter()
            .map(|(at, value)| Key { at: at.seconds, value: value.value, ease: Some(Ease::Smooth) })
            .collect();
        let times = (0..=200).map(|step| scale.duration * f64::from(step) / 200.0).filter(|_| !keys.is_empty());
        ui.painter()
            .line(times.map(|time| place(time, value_at(&eased, time))).collect::<Vec<Pos2>>(), Stroke::new(1.4, GOOD));
        for (index, (at, value)) in keys.iter().enumerate() {
            let held = Held { times: vec![at.clone()], value: Some((value.clone(), each_point)) };
            let middle = place(at.seconds, value.value);
            ui.painter().circle_filled(middle, 3.5, if held.is_movable() { AMBER } else { FAINT });
            self.grip(ui, id.with(index), Rect::from_center_size(middle, vec2(GRIP, GRIP)), held, CursorIcon::Move);
        }
    }

    /// Lets an area be dragged if it stands for literals, and otherwise says where its numbers come from.
    fn grip(&mut self, ui: &Ui, id: egui::Id, area: Rect, held: Held, cursor: CursorIcon) {
        let is_movable = held.is_movable();
        let response = ui.interact(area, id, if is_movable { Sense::drag() } else { Sense::hover() });
        let times: Vec<String> = held.times.iter().map(|time| format!("{:.3}", time.seconds)).collect();
        let origin = match held.times[0].written.as_ref().map(|(number, _)| number.place()) {
            Some((path, line)) => {
                format!("{} at {}:{line}", if is_movable { "written" } else { "computed" }, path.display())
            }
            None => "not given by the script".into(),
        };
        let response = response.on_hover_text(format!("{} s, {origin}", times.join(" to ")));
        if is_movable && response.on_hover_cursor(cursor).drag_started() {
            self.held = Some(held);
        }
    }

    /// Rewrites what is held. Returns its first time, so that the picture shows the pose there.
    fn drag(&mut self, ui: &Ui, scale: Scale, commands: &mut Vec<Command>) -> Option<f64> {
        let moved = ui.input(|input| input.pointer.total_drag_delta());
        self.held.take_if(|_| moved.is_none());
        let (Held { times, value }, moved) = self.held.as_ref().zip(moved)?;
        let (first, last) = times
            .iter()
            .fold((f64::MAX, 0f64), |(first, last), time| (first.min(time.seconds), last.max(time.seconds)));
        let seconds = scale.seconds_in(moved.x).min(scale.duration - last).max(-first);
        let is_at_end = seconds != scale.seconds_in(moved.x);
        let shifted = |(number, fps): &(Number, Option<f64>)| {
            let (change, step) = fps.map_or((seconds, STEP), |fps| (seconds * fps, 1.0));
            // At either end of the clip, the nearest step could lie outside it.
            let steps = if is_at_end { (change / step).trunc() } else { (change / step).round() };
            number.changed_to(number.value + steps * step)
        };
        let raised = value.as_ref().and_then(|(number, each_point)| {
            number.changed_to(number.value - (f64::from(moved.y) * each_point / (5.0 * STEP)).trunc() * 5.0 * STEP)
        });
        commands.push(Command::Rewrite(
            times.iter().filter_map(|time| shifted(time.written.as_ref()?)).chain(raised).collect(),
        ));
        Some(times[0].seconds + seconds)
    }

    /// Shows the scrubbed clip on its character.
    pub fn pose(&self, frame: &mut Frame, character: &Character) {
        let shown = frame.instances.iter_mut().find(|instance| instance.name == character.name);
        if let Some((instance, (motion, time))) = shown.zip(self.scrubbed.as_ref()) {
            let pose = motion.clip().pose_at(*time);
            if pose.layout() == instance.pose.layout() {
                let posed = RenderInstance::new(instance.name.clone(), instance.model.clone(), instance.root, pose);
                (instance.pose, instance.joints) = (posed.pose, posed.joints);
            }
        }
    }
}

impl Held {
    fn is_movable(&self) -> bool {
        let is_literal = |time: &Time| time.written.as_ref().is_some_and(|(number, _)| number.literal().is_some());
        self.times.iter().all(is_literal) || self.value.as_ref().is_some_and(|(number, _)| number.literal().is_some())
    }
}

fn ruler(ui: &mut Ui, scale: Scale) {
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), RULER - 4.0), Sense::empty());
    let least = scale.seconds_in(60.0);
    let decade = 10f64.powf(least.log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().map(|step| step * decade).find(|step| *step >= least).unwrap_or(10.0 * decade);
    for seconds in
        (0..100).map(|index| f64::from(index) * step).take_while(|seconds| *seconds < scale.duration - step / 2.0)
    {
        ui.painter().vline(scale.x(seconds), row.y_range(), Stroke::new(1.0, SKY.gamma_multiply(0.4)));
        let text = format!("{} s", rounded(seconds));
        ui.painter().text(
            pos2(scale.x(seconds) + 4.0, row.center().y),
            Align2::LEFT_CENTER,
            text,
            FontId::proportional(11.5),
            FAINT,
        );
    }
}
