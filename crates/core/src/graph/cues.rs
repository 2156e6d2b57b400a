//! A clip's events, windows and sync markers, placed along the playhead's period.

use super::axis::{PlayRange, SLACK};
use super::options::SourceClock;
use super::{ClipEvent, ClipOptions, Event, Marker, Mode};
use crate::error::{Result, bail};
use crate::rig::{Contact, mirrored_name};
use std::sync::Arc;

/// A playhead keeps one bit for each.
const MAX_WINDOWS: usize = 64;

/// An instant or one edge of a window, in playhead seconds.
#[derive(Clone, Debug)]
pub struct Point {
    pub at: f64,
    pub kind: PointKind,
}

#[derive(Clone, Debug)]
pub enum PointKind {
    Instant { name: Arc<str>, foot: Option<Arc<str>> },
    Start(usize),
    End(usize),
}

#[derive(Clone, Debug)]
pub struct Window {
    pub name: Arc<str>,
    pub from: f64,
    pub to: f64,
}

#[derive(Debug, Default)]
pub struct Cues {
    /// In order.
    pub points: Vec<Point>,
    pub windows: Vec<Window>,
    /// In order, and apart.
    pub markers: Vec<Marker>,
}

impl Cues {
    /// `detected` contacts are already mirrored; what the script declares is about the clip as authored.
    pub(super) fn place(
        options: &ClipOptions,
        detected: &[Contact],
        clock: SourceClock,
        axis: PlayRange,
    ) -> Result<Self> {
        let sided =
            |name: &Arc<str>| if options.mirror == Some(true) { mirrored_name(name).into() } else { name.clone() };
        let span = |cue: &ClipEvent| -> Result<_> {
            Ok((clock.seconds(cue.at, &cue.name)?, cue.until.map(|until| clock.seconds(until, &cue.name)).transpose()?))
        };
        let mut cues = Self::default();
        for cue in options.events.iter().flatten() {
            cues.add_event(sided(&cue.name), span(cue)?, axis)?;
        }
        let declared = |cue: &ClipEvent| {
            span(cue).map(|(down, up)| Contact { foot: sided(&cue.name), down, up: up.unwrap_or(down) })
        };
        let contacts = match &options.contacts {
            Some(contacts) => contacts.iter().map(declared).collect::<Result<_>>()?,
            None => detected.to_vec(),
        };
        let own_footsteps = options.events.iter().flatten().any(|cue| *cue.name == *Event::FOOTSTEP);
        for Contact { foot, down, up } in contacts {
            // Played backwards, a foot lands where it used to lift.
            let landing = if axis.reverse { up } else { down };
            for (at, _) in axis.passes(landing, landing).into_iter().take(1) {
                let kind = PointKind::Instant { name: Event::FOOTSTEP.into(), foot: Some(foot.clone()) };
                cues.points.extend((!own_footsteps).then_some(Point { at, kind }));
                cues.markers.extend(options.markers.is_none().then(|| Marker { name: foot.clone(), at }));
            }
        }
        for marker in options.markers.iter().flatten() {
            let at = clock.seconds(marker.at, &marker.name)?;
            cues.markers
                .extend(axis.passes(at, at).into_iter().map(|(at, _)| Marker { name: sided(&marker.name), at }));
        }
        cues.sort(axis);
        Ok(cues)
    }

    fn add_event(&mut self, name: Arc<str>, (at, until): (f64, Option<f64>), axis: PlayRange) -> Result<()> {
        if until.is_some_and(|until| until <= at) {
            bail!("window '{name}' must end after it starts");
        }
        for (from, to) in axis.passes(at, until.unwrap_or(at)) {
            if until.is_none() {
                self.points.push(Point { at: from, kind: PointKind::Instant { name: name.clone(), foot: None } });
            } else if self.windows.len() == MAX_WINDOWS {
                bail!("a clip can have at most {MAX_WINDOWS} windows");
            } else if to > from {
                let window = self.windows.len();
                self.points.push(Point { at: from, kind: PointKind::Start(window) });
                self.points.push(Point { at: to, kind: PointKind::End(window) });
                self.windows.push(Window { name: name.clone(), from, to });
            }
        }
        Ok(())
    }

    fn sort(&mut self, axis: PlayRange) {
        // Where windows meet, one closes before the next opens.
        let opens = |point: &Point| !matches!(point.kind, PointKind::End(_));
        self.points.sort_by(|a, b| a.at.total_cmp(&b.at).then(opens(a).cmp(&opens(b))));
        for marker in self.markers.iter_mut().filter(|_| axis.mode != Mode::Once) {
            marker.at = axis.wrap(marker.at);
        }
        self.markers.sort_by(|a, b| a.at.total_cmp(&b.at));
        self.markers.dedup_by(|a, b| a.at - b.at < 1000.0 * SLACK);
    }

    pub fn name_of<'a>(&'a self, point: &'a Point) -> &'a Arc<str> {
        match &point.kind {
            PointKind::Instant { name, .. } => name,
            PointKind::Start(window) | PointKind::End(window) => &self.windows[*window].name,
        }
    }
}
