//! What the Clip tab shows of one clip: its range, contacts, markers, events, windows and curves, as the script gives them.

use crate::editor::script::{Declaration, Node, Number};
use moonrig_core::graph::ClipMotion;
use moonrig_runtime::lua::TableKey;

/// A clip, with the tables that give it options. An earlier table's options override a later one's.
pub struct ClipUse<'a> {
    pub title: String,
    pub clip: &'a str,
    tables: Vec<&'a Node>,
}

/// An instant of a clip.
#[derive(Clone)]
pub struct Time {
    pub seconds: f64,
    /// The number that gives it, and for one in frames how many make a second. It is `None` for what was detected.
    pub written: Option<(Number, Option<f64>)>,
}

/// One row of the tab.
pub struct Track {
    pub name: String,
    pub content: Content,
}

pub enum Content {
    /// Instants and spans, each with a label.
    Spans(Vec<(String, Time, Option<Time>)>),
    /// A curve's keys, each a time and a value.
    Curve(Vec<(Time, Number)>),
}

const OPTIONS: [&str; 6] = ["range", "frames", "contacts", "markers", "events", "curves"];

/// Lists each clip as its library has it, and each place that plays one with options of its own.
pub fn uses<'a>(declarations: &'a [Declaration], clips: impl Iterator<Item = &'a str>) -> Vec<ClipUse<'a>> {
    let listed = declarations.iter().find(|it| it.function == "character").and_then(|it| it.options.field("clips"));
    let entry = |clip: &str| listed.and_then(|listed| listed.field(clip));
    let mut uses = Vec::new();
    for declaration in declarations.iter().filter(|it| it.function != "character") {
        for table in
            declaration.options.tables().into_iter().filter(|table| OPTIONS.iter().any(|it| table.field(it).is_some()))
        {
            let (played, place) = match (declaration.function, declaration.name.as_deref()) {
                ("play", clip) if std::ptr::eq(table, &declaration.options) => {
                    (clip, format!("line {}", declaration.line))
                }
                (_, name) => (table.text("clip"), name.unwrap_or_default().into()),
            };
            let tables = |clip| std::iter::once(table).chain(entry(clip)).collect();
            uses.extend(played.map(|clip| ClipUse { title: format!("{clip} in {place}"), clip, tables: tables(clip) }));
        }
    }
    uses.extend(clips.map(|clip| ClipUse { title: clip.into(), clip, tables: Vec::from_iter(entry(clip)) }));
    // What has something to drag comes first.
    uses.sort_by_key(|it| it.tables.is_empty());
    uses
}

impl ClipUse<'_> {
    fn option(&self, name: &str) -> Option<&Node> {
        self.tables.iter().find_map(|table| table.field(name))
    }

    pub fn fps(&self, motion: &ClipMotion) -> f64 {
        self.option("fps").and_then(Node::number).map_or(motion.clip().source_rate, |fps| fps.value)
    }

    pub fn tracks(&self, motion: &ClipMotion) -> Vec<Track> {
        let fps = self.fps(motion);
        let spans = |name: &str, spans| Track { name: name.into(), content: Content::Spans(spans) };
        let range = self
            .tables
            .iter()
            .find_map(|table| pair(table.field("frames"), Some(fps)).or(pair(table.field("range"), None)));
        let (from, to) = range.unwrap_or((Time::detected(0.0), Time::detected(motion.clip().duration)));
        let mut tracks = vec![spans("range", vec![(String::new(), from, Some(to))])];
        let listed = |option: &str, label: &str| -> Option<Vec<_>> {
            let item = |item: &Node| {
                span(item, fps).map(|(from, to)| (item.text(label).unwrap_or_default().to_owned(), from, to))
            };
            Some(self.option(option)?.items().filter_map(item).collect())
        };
        let detected = motion.prepared.gait.contacts.iter();
        let detected = detected.map(|it| (it.foot.to_string(), Time::detected(it.down), Some(Time::detected(it.up))));
        let contacts = listed("contacts", "foot").unwrap_or_else(|| detected.collect());
        let landings =
            || contacts.iter().map(|(foot, down, _)| (foot.clone(), Time::detected(down.seconds), None)).collect();
        let markers: Vec<_> = listed("markers", "name").unwrap_or_else(landings);
        // Each foot and each name of an event has a row of its own.
        for (label, from, to) in contacts.into_iter().chain(listed("events", "name").unwrap_or_default()) {
            match tracks[1..].iter_mut().find(|track| track.name == label) {
                Some(Track { content: Content::Spans(spans), .. }) => spans.push((String::new(), from, to)),
                _ => tracks.push(spans(&label, vec![(String::new(), from, to)])),
            }
        }
        tracks.extend((!markers.is_empty()).then(|| spans("markers", markers)));
        for (key, curve) in self.option("curves").map_or(&[][..], Node::entries) {
            let TableKey::Field(name) = key else { continue };
            let key = |key: &Node| {
                if let [at, value] = key.numbers()[..] { Some((Time::of(at, None), value.clone())) } else { None }
            };
            let constant = curve.number().map(|value| (Time::detected(0.0), value.clone()));
            tracks.push(Track {
                name: name.to_string(),
                content: Content::Curve(curve.items().filter_map(key).chain(constant).collect()),
            });
        }
        tracks
    }
}

impl Time {
    fn detected(seconds: f64) -> Self {
        Self { seconds, written: None }
    }

    fn of(number: &Number, fps: Option<f64>) -> Self {
        Self { seconds: number.value / fps.unwrap_or(1.0), written: Some((number.clone(), fps)) }
    }
}

/// Reads `{ 0, 1 }` or `{ from = 0, to = 1 }`, which are frames if `fps` is given.
fn pair(node: Option<&Node>, fps: Option<f64>) -> Option<(Time, Time)> {
    let node = node?;
    let end = |index: usize, name| {
        Some(Time::of(node.numbers().get(index).copied().or_else(|| node.field(name)?.number())?, fps))
    };
    end(0, "from").zip(end(1, "to"))
}

/// Reads an instant or an interval.
fn span(item: &Node, fps: f64) -> Option<(Time, Option<Time>)> {
    let instant = |name, fps| Some((Time::of(item.field(name)?.number()?, fps), None));
    let interval =
        || pair(item.field("frames"), Some(fps)).or(pair(Some(item), None)).map(|(from, to)| (from, Some(to)));
    instant("at", None).or(instant("frame", Some(fps))).or_else(interval)
}
