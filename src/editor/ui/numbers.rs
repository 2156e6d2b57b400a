//! The Script tab: every number that the script declares for the selection. One that is written out can be dragged.

use super::selection::Selection;
use super::theme::{self, FAINT, ROW, TEXT};
use super::{Command, Status};
use crate::editor::script::{Declaration, Node, Number};
use egui::{Align, Button, DragValue, Layout, RichText, ScrollArea, TextEdit, Ui, vec2};
use moonrig_core::math::rounded;
use moonrig_runtime::lua::options::all_tables;
use moonrig_runtime::lua::{Subject, TableKey};
use std::collections::HashMap;
use std::sync::LazyLock;

/// The width of a number's field, in points.
const FIELD: f32 = 54.0;
/// The most numbers of a list that share a row.
const INLINE: usize = 3;

#[derive(Default)]
pub struct Numbers {
    filter: String,
}

enum Row<'a> {
    Title(&'a Declaration),
    /// Names the table that the next rows are in.
    Group(String),
    Values(String, Vec<&'a Number>),
}

impl Numbers {
    pub fn show(&mut self, ui: &mut Ui, selection: &Selection, status: &Status, commands: &mut Vec<Command>) {
        let subject = selection.subject(status.scene);
        let own = status.declarations.of(&subject);
        let shared = status.declarations.of(&Subject::Scene);
        let shared = if matches!(subject, Subject::Character(_)) { &shared[..] } else { &[] };
        ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
        let wanted = self.filter.to_lowercase();
        let rows: Vec<Row> = own.iter().chain(shared).flat_map(|declaration| rows_of(declaration, &wanted)).collect();
        if rows.is_empty() {
            return theme::nothing(ui, "No number of the script's declarations belongs here.");
        }
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, rows.len(), |ui, range| {
            for index in range {
                // The id holds while a drag reloads the script, and while the list scrolls.
                let builder = egui::UiBuilder::new().scope_id(egui::Id::unique(("number", index)));
                ui.scope_builder(builder, |ui| ui.horizontal(|ui| show_row(ui, &rows[index], commands)));
            }
        });
    }
}

fn title(declaration: &Declaration) -> String {
    declaration
        .name
        .as_ref()
        .map_or_else(|| declaration.function.into(), |name| format!("{} {name}", declaration.function))
}

/// Lists a declaration's rows that have `wanted` in their name or in that of anything around them.
fn rows_of<'a>(declaration: &'a Declaration, wanted: &str) -> Vec<Row<'a>> {
    let mut rows = vec![Row::Title(declaration)];
    let wanted = if title(declaration).to_lowercase().contains(wanted) { "" } else { wanted };
    add_rows(&declaration.options, "", wanted, &mut rows);
    if rows.len() == 1 { Vec::new() } else { rows }
}

fn add_rows<'a>(table: &'a Node, trail: &str, wanted: &str, rows: &mut Vec<Row<'a>>) {
    let is_inline = |node: &Node| match node {
        Node::Table(entries) => entries.len() <= INLINE && entries.len() == node.numbers().len(),
        _ => true,
    };
    let (plain, nested): (Vec<_>, Vec<_>) = table.entries().iter().partition(|(_, node)| is_inline(node));
    let values = plain.into_iter().map(|(key, node)| (name(key, node), node.numbers()));
    let is_wanted = |name: &str| format!("{trail} {name}").to_lowercase().contains(wanted);
    let mut values = values.filter(|(name, numbers)| !numbers.is_empty() && is_wanted(name)).peekable();
    if values.peek().is_some() && !trail.is_empty() {
        rows.push(Row::Group(trail.into()));
    }
    rows.extend(values.map(|(name, numbers)| Row::Values(name, numbers)));
    for (key, node) in nested {
        let gap = if trail.is_empty() { "" } else { " / " };
        add_rows(node, &format!("{trail}{gap}{}", name(key, node)), wanted, rows);
    }
}

/// Names an entry by its key, or an item of a list by what it is about.
fn name(key: &TableKey, node: &Node) -> String {
    match key {
        TableKey::Field(name) => name.to_string(),
        TableKey::Item(index) => match (node.text("from"), node.text("to")) {
            (Some(from), Some(to)) => format!("{from} to {to}"),
            (None, Some(to)) => format!("to {to}"),
            _ => ["name", "clip", "foot", "joint", "morph", "shape"]
                .into_iter()
                .find_map(|field| node.text(field).map(String::from))
                .unwrap_or_else(|| (index + 1).to_string()),
        },
    }
}

fn show_row(ui: &mut Ui, row: &Row, commands: &mut Vec<Command>) {
    ui.set_height(ROW);
    ui.spacing_mut().item_spacing.x = 3.0;
    match row {
        Row::Title(declaration) => {
            let line = ui.available_rect_before_wrap();
            ui.painter().hline(line.x_range(), line.top() - 1.0, ui.visuals().widgets.noninteractive.bg_stroke);
            theme::cell(ui, 0.6 * line.width(), RichText::new(title(declaration)).color(TEXT).strong());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add_space(8.0);
                theme::link(ui, &declaration.path, declaration.line, commands);
            });
        }
        Row::Group(trail) => theme::cell(ui, ui.available_width(), RichText::new(trail).small().color(FAINT)),
        Row::Values(name, numbers) => {
            ui.add_space(10.0);
            let is_computed = matches!(&numbers[..], [only] if only.literal().is_none());
            let link = if is_computed { 1.6 * FIELD } else { 0.0 };
            let room = ui.available_width() - numbers.len() as f32 * (FIELD + 3.0) - link - 12.0;
            theme::cell(ui, room.max(20.0), RichText::new(name).size(13.0).color(TEXT));
            if is_computed {
                let (path, line) = numbers[0].place();
                ui.allocate_ui_with_layout(vec2(link - 3.0, ROW), Layout::right_to_left(Align::Center), |ui| {
                    ui.set_width(link - 3.0);
                    theme::link(ui, &path, line, commands);
                });
            }
            for number in numbers {
                field(ui, name, number, commands);
            }
        }
    }
}

/// Shows a literal as a number to drag or type, and what is computed as a way to its line.
fn field(ui: &mut Ui, name: &str, number: &Number, commands: &mut Vec<Command>) {
    let (path, line) = number.place();
    let place = format!("{}:{line}", path.display());
    let Some(literal) = number.literal() else {
        let text = RichText::new(rounded(number.value).to_string()).size(13.0).italics().color(FAINT);
        let button = ui.add_sized([FIELD, ROW], Button::new(text).frame(false).truncate());
        if button.on_hover_text(format!("Computed at {place}. Click to open it")).clicked() {
            commands.push(Command::OpenInEditor(path, line));
        }
        return;
    };
    // The scene can lag a drag or refuse a value, so the field keeps its own for as long as the drag lasts.
    let id = ui.next_auto_id().with("dragged");
    let (mut value, start) = ui.data(|data| data.get_temp(id)).unwrap_or((number.value, number.value));
    let (speed, decimals) = pace(name, start);
    let drag = DragValue::new(&mut value).speed(speed).update_while_editing(false);
    let response = ui.add_sized([FIELD, ROW], drag.custom_formatter(|value, _| rounded(value).to_string()));
    if response.dragged() {
        ui.data_mut(|data| data.insert_temp(id, (value, start)));
        let scale = 10f64.powi(decimals);
        value = (value * scale).round() / scale;
    } else {
        ui.data_mut(|data| data.remove::<(f64, f64)>(id));
    }
    // A field that is only clicked into and left gives back what it showed, which is no edit.
    if response.changed() && (response.dragged() || value != rounded(number.value)) {
        commands.push(Command::Rewrite(vec![(literal.clone(), value)]));
    }
    if response.on_hover_text(format!("{place}. Drag it, click to type, or right-click to open it")).secondary_clicked()
    {
        commands.push(Command::OpenInEditor(path, line));
    }
}

/// Returns how far an option that starts at `value` moves for each point of a drag, and how many decimals it keeps.
fn pace(name: &str, value: f64) -> (f64, i32) {
    /// For each option's name, the power of ten that it moves by, where every option of that name agrees.
    static STEPS: LazyLock<HashMap<&str, Option<i32>>> = LazyLock::new(|| {
        let mut steps = HashMap::new();
        for row in all_tables().into_iter().flat_map(|table| table.rows) {
            let is_whole = (row.details)().lua_type == "integer" || ["frames", "degrees"].contains(&row.unit);
            let step = is_whole.then_some(0);
            steps.entry(row.name).and_modify(|known: &mut Option<i32>| *known = known.and(step)).or_insert(step);
        }
        steps
    });
    let by_size = || if value == 0.0 { -2 } else { (value.abs().log10().floor() as i32 - 1).clamp(-4, 3) };
    let power = STEPS.get(name).copied().flatten().unwrap_or_else(by_size);
    (10f64.powi(power) / 3.0, (-power).max(0))
}
