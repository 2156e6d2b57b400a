//! The View tab: what is drawn of the selected character besides its surfaces.

mod overlays;
mod plots;

use super::Status;
use super::theme::{self, AMBER, FAINT, ROW, SKY, TEXT};
use crate::view::{Frame, outlined};
use egui::{Button, RichText, ScrollArea, Sense, Slider, TextEdit, Ui};
use glam::Vec4;
use moonrig_core::expr::Kind;
use moonrig_core::scene::{Character, DebugLine, Finish};
use plots::{Plot, Quantity};
use std::collections::HashMap;
use std::ops::RangeInclusive;

/// The most plots that show at once. Adding another removes the oldest.
const MAX_PLOTS: usize = 3;
/// The list fills the panel, but is never shorter than this many rows.
const FEWEST_ROWS: f32 = 6.0;
/// The width of a row's small buttons, in points.
const CHIP: f32 = 38.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Listing {
    #[default]
    Joints,
    Morphs,
    Parameters,
}

/// How the version before the last save is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Ghost {
    #[default]
    Outline,
    Beside,
    Hidden,
}

/// The View tab's settings. Joints, morphs and parameters are kept by name, so that they outlive a reload.
#[derive(Default)]
pub struct View {
    pub hides_subtitles: bool,
    skeleton: bool,
    names: bool,
    axes: bool,
    bind_pose: bool,
    onion_skin: bool,
    contacts: bool,
    gizmos: bool,
    ghost: Ghost,
    /// The weights that morphs are shown with, in place of the scene's own.
    morphs: HashMap<String, f32>,
    /// The joint that the list was last scrolled to.
    followed: Option<String>,
    foot_trails: bool,
    trails: Vec<String>,
    weight_map_joint: Option<String>,
    plots: Vec<Plot>,
    listing: Listing,
    filter: String,
}

impl View {
    /// Shows the tab, in which `joint` is the selected one. Returns true when a plot has been added.
    pub fn show(&mut self, ui: &mut Ui, character: &Character, joint: &mut Option<String>) -> bool {
        theme::heading(ui, "Show", |ui| {
            if ui.button(RichText::new("Clear all").small()).clicked() {
                *self = Self::default();
            }
        });
        ui.columns_const(|[left, right]| {
            left.checkbox(&mut self.skeleton, "Skeleton");
            left.checkbox(&mut self.names, "Joint names");
            left.checkbox(&mut self.axes, "Joint axes");
            left.checkbox(&mut self.bind_pose, "Bind pose");
            left.checkbox(&mut self.hides_subtitles, "No subtitles");
            right.checkbox(&mut self.foot_trails, "Foot trails");
            right.checkbox(&mut self.contacts, "Contacts");
            right.checkbox(&mut self.onion_skin, "Onion skin");
            right.checkbox(&mut self.gizmos, "Modifiers");
        });
        ui.horizontal(|ui| {
            ui.label("Ghost");
            for (ghost, name) in [(Ghost::Outline, "Outline"), (Ghost::Beside, "Beside"), (Ghost::Hidden, "Hidden")] {
                ui.selectable_value(&mut self.ghost, ghost, name);
            }
        });
        theme::heading(ui, "Inspect", |ui| drop(ui.label(RichText::new(&*character.name).small().weak())));
        ui.horizontal(|ui| {
            use Listing::*;
            for (listing, name) in [(Joints, "Joints"), (Morphs, "Morphs"), (Parameters, "Parameters")] {
                if ui.add(Button::new(name).selected(self.listing == listing)).clicked() {
                    self.listing = listing;
                    self.filter = String::new();
                }
            }
        });
        ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
        let before = self.plots.clone();
        self.list(ui, character, joint);
        self.plots.iter().any(|plot| !before.contains(plot))
    }

    fn list(&mut self, ui: &mut Ui, character: &Character, joint: &mut Option<String>) {
        let skeleton = &character.model().skeleton;
        let wanted = self.filter.to_lowercase();
        let plottable = character.params.defs().iter().filter(|def| def.default.kind() != Kind::Text);
        let mut names: Vec<&str> = match self.listing {
            Listing::Joints => skeleton.joints().iter().map(|joint| &*joint.name).collect(),
            Listing::Morphs => skeleton.morphs().iter().map(|morph| &*morph.name).collect(),
            Listing::Parameters => plottable.map(|def| &*def.name).collect(),
        };
        names.retain(|name| name.to_lowercase().contains(&wanted));
        if names.is_empty() {
            ui.label(RichText::new("None").color(FAINT));
        }
        let fitting = ui.clip_rect().bottom() - ui.cursor().top() - 16.0;
        let height = fitting.max(FEWEST_ROWS * ROW);
        let mut list = ScrollArea::vertical().id_salt(self.listing as u8).max_height(height).auto_shrink([false, true]);
        if std::mem::replace(&mut self.followed, joint.clone()) != *joint
            && let Some(index) = names.iter().position(|name| Some(*name) == joint.as_deref())
        {
            list = list.vertical_scroll_offset(index.saturating_sub(2) as f32 * (ROW + ui.spacing().item_spacing.y));
        }
        list.show_rows(ui, ROW, names.len(), |ui, rows| {
            for name in names.iter().take(rows.end).skip(rows.start) {
                ui.horizontal(|ui| self.row(ui, character, name, joint));
            }
        });
    }

    fn row(&mut self, ui: &mut Ui, character: &Character, name: &str, joint: &mut Option<String>) {
        ui.spacing_mut().item_spacing.x = 2.0;
        let chips = if self.listing == Listing::Parameters { 1.0 } else { 4.0 };
        let is_selected = self.listing == Listing::Joints && joint.as_deref() == Some(name);
        let is_lit = is_selected || (self.listing == Listing::Morphs && self.morphs.contains_key(name));
        let text = RichText::new(name).size(13.0).color(if is_lit { AMBER } else { TEXT });
        theme::cell(ui, ui.available_width() - chips * (CHIP + 2.0) - 8.0, text);
        if ui.interact(ui.min_rect(), ui.scope_id().with(name), Sense::click()).clicked() {
            match self.listing {
                Listing::Joints => *joint = (!is_selected).then(|| name.into()),
                Listing::Morphs => drop(self.morphs.remove(name)),
                Listing::Parameters => {}
            }
            self.followed.clone_from(joint);
        }
        let plots: &[_] = match self.listing {
            Listing::Joints => {
                self.joint_chips(ui, name);
                &[(Quantity::Position, "pos", "Plot its position"), (Quantity::Speed, "speed", "Plot its speed")]
            }
            Listing::Morphs => {
                self.morph_slider(ui, character, name);
                &[(Quantity::Morph, "plot", "Plot its weight")]
            }
            Listing::Parameters => &[(Quantity::Parameter, "plot", "Plot its value")],
        };
        for &(quantity, text, hint) in plots {
            let plot = Plot { name: name.into(), quantity };
            if theme::chip(ui, text, CHIP, self.plots.contains(&plot).then_some(SKY)).on_hover_text(hint).clicked() {
                toggle(&mut self.plots, plot);
                self.plots.drain(..self.plots.len().saturating_sub(MAX_PLOTS));
            }
        }
    }

    fn morph_slider(&mut self, ui: &mut Ui, character: &Character, name: &str) {
        let own = || {
            Some(character.pose.morph(character.model().skeleton.morphs().iter().position(|morph| morph.name == name)?))
        };
        let mut weight = self.morphs.get(name).copied().or_else(own).unwrap_or_default();
        ui.spacing_mut().slider_width = 3.0 * CHIP + 4.0;
        let slider = Slider::new(&mut weight, 0.0..=1.0).clamping(egui::SliderClamping::Edits).show_value(false);
        let response = ui.add(slider);
        if response
            .on_hover_text(format!("{weight:.2}. It changes only the picture; click the name to let it go"))
            .changed()
        {
            self.morphs.insert(name.into(), weight);
        }
    }

    fn joint_chips(&mut self, ui: &mut Ui, name: &str) {
        let shows_weights = self.weight_map_joint.as_deref() == Some(name);
        let skin = theme::chip(ui, "skin", CHIP, shows_weights.then_some(AMBER));
        if skin.on_hover_text("Show its skin weights: blue is little, red is all").clicked() {
            self.weight_map_joint = (!shows_weights).then(|| name.into());
        }
        let has_trail = self.trails.iter().any(|joint| joint == name);
        if theme::chip(ui, "trail", CHIP, has_trail.then_some(SKY)).on_hover_text("Draw its path").clicked() {
            toggle(&mut self.trails, name.into());
        }
    }

    pub fn show_plots(&mut self, ui: &mut Ui, character: &Character, status: &Status) {
        plots::show(&mut self.plots, ui, character, status);
    }

    /// Adds the ghost and the chosen overlays to a frame that is about to be drawn.
    pub fn add_overlays(&self, frame: &mut Frame, selected: Option<&Character>, status: &Status) {
        // Rounding must not push a whole tick past the end of a history.
        let ticks = (frame.time * status.scene.rate * 4096.0).round() / 4096.0;
        if self.ghost != Ghost::Hidden
            && let Some(old) = status.ghost.and_then(|ghost| ghost.frame(ticks))
        {
            let beside =
                selected.filter(|_| self.ghost == Ghost::Beside).map(|character| overlays::beside(character, status));
            frame.ghosts.extend(old.instances.into_iter().map(|instance| overlays::ghost(instance, beside)));
        }
        let Some(character) = selected else { return };
        let Some(index) = frame.instances.iter().position(|instance| instance.name == character.name) else { return };
        if self.gizmos {
            frame.debug_lines.extend(character.gizmos());
        }
        if self.bind_pose {
            frame.instances[index] = frame.instances[index].in_bind_pose();
            frame.ghosts.retain(|ghost| ghost.name != character.name);
        } else {
            self.add_motion_overlays(frame, character, status);
        }
        let instance = &mut frame.instances[index];
        for (index, morph) in instance.model.skeleton.morphs().iter().enumerate().filter(|_| !self.morphs.is_empty()) {
            if let Some(weight) = self.morphs.get(&morph.name) {
                instance.pose.set_morph(index, *weight);
            }
        }
        if let Some(joint) = self.weight_map_joint.as_ref().and_then(|name| instance.model.skeleton.find(name)) {
            instance.look.finish = Finish::Weights(joint);
            frame.labels.push(overlays::label(instance, joint));
            frame.debug_lines.extend(outlined(vec![DebugLine::point(instance.joint_position(joint), Vec4::ONE, 7.0)]));
        }
        if self.skeleton {
            frame.debug_lines.extend(instance.skeleton_lines());
        }
        if self.axes {
            frame.debug_lines.extend(overlays::axes(instance));
        }
        if self.names {
            // Joints nearest the hips get their labels first, which leaves fingers for a closer look.
            let mut joints = instance.model.landmarks().body.clone();
            joints.sort_by_cached_key(|&joint| instance.model.skeleton.ancestry(joint).count());
            frame.labels.extend(joints.into_iter().map(|joint| overlays::label(instance, joint)));
        }
    }

    fn add_motion_overlays(&self, frame: &mut Frame, character: &Character, status: &Status) {
        if self.onion_skin {
            frame.ghosts.extend(overlays::onion_skins(character, status));
        }
        let model = character.model();
        let mut joints = Vec::new();
        if self.foot_trails {
            joints.extend(crate::analysis::soles(character).map(|sole| sole.joint));
        }
        joints.extend(self.trails.iter().filter_map(|name| model.skeleton.find(name)));
        for joint in joints {
            frame.debug_lines.extend(overlays::trails(character, joint, status));
        }
        if self.contacts {
            overlays::contacts(frame, character, status);
        }
    }
}

fn toggle<T: PartialEq>(list: &mut Vec<T>, item: T) {
    match list.iter().position(|listed| *listed == item) {
        Some(index) => drop(list.remove(index)),
        None => list.push(item),
    }
}

/// The looped ticks, or else those from `before` seconds before the shown tick to `after` seconds after it.
fn span(status: &Status, before: f64, after: f64) -> RangeInclusive<u64> {
    let ticks = |seconds: f64| (seconds * status.scene.rate).ceil() as u64;
    let last = (status.scene.tick + ticks(after)).min(*status.history.ticks().end());
    let (first, last) = status.range.unwrap_or((last.saturating_sub(ticks(before + after)), last));
    first.max(*status.history.ticks().start())..=last
}

/// Picks ticks evenly through a span, few enough to draw on every frame. They stay the same ticks as the span slides.
fn samples(span: &RangeInclusive<u64>) -> impl Iterator<Item = u64> + use<> {
    const MAX_SAMPLES: u64 = 600;
    let step = span.end().saturating_sub(*span.start()) / MAX_SAMPLES + 1;
    (span.start().next_multiple_of(step)..=*span.end()).step_by(step as usize)
}

/// A character at the end of a tick, if it had a pose by then.
fn posed<'a>(history: &'a crate::editor::History, name: &str, tick: u64) -> Option<&'a Character> {
    history.at(tick)?.characters.get(name).filter(|character| character.has_ticked())
}

/// Returns a joint's position in the world. A reload may have changed the model, so the joint goes by name.
fn joint_position(character: &Character, name: &str) -> Option<glam::Vec3> {
    Some(character.joint(character.model().skeleton.find(name)?).translation.into())
}
