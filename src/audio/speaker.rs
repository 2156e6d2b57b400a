//! The window's handle on sound output, and the thread that keeps a device open for it.

use super::device::{self, Shared};
use moonrig_core::error::{Error, Result};
use moonrig_core::speech::{Sound, Voice};
use rodio::cpal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a sound server may take to answer.
const PATIENCE: Duration = Duration::from_secs(3);
/// The wait before a lost device is tried again.
const RETRY: Duration = Duration::from_secs(1);
/// The wait before the first try. PulseAudio's ALSA plug-in reports a failure after a mere underrun.
const FIRST_RETRY: Duration = Duration::from_millis(20);

/// Plays voices in step with the display, until it is dropped.
pub struct Speaker {
    shared: Arc<Shared>,
    /// Keeps each sound alive past its last use by the mixer, which has no time to free one.
    sounds: Vec<Arc<Sound>>,
    events: Sender<Event>,
}

enum Event {
    Failed,
    Closed,
}

impl Speaker {
    /// Opens the default output. One that is lost later is opened again when it returns, with no message.
    pub fn open() -> Result<Self> {
        let shared = Arc::new(Shared { display: Mutex::default(), epoch: Instant::now() });
        let (events, inbox) = mpsc::channel();
        let (report, outcome) = mpsc::sync_channel(1);
        let speaker = Self { shared: shared.clone(), sounds: Vec::new(), events: events.clone() };
        let silent = |why: &str| Error::new(format!("{why}, so sound is off; faces move the same"));
        let thread = std::thread::Builder::new().name("sound".into());
        thread
            .spawn(move || keep_open(&shared, &events, &inbox, &report))
            .map_err(|error| silent(&error.to_string()))?;
        match outcome.recv_timeout(PATIENCE) {
            Ok(Ok(())) => Ok(speaker),
            Ok(Err(cpal::ErrorKind::DeviceBusy)) => Err(silent("another program holds the sound device")),
            Ok(Err(cpal::ErrorKind::PermissionDenied)) => Err(silent("this user may not open the sound device")),
            Ok(Err(_)) => Err(silent("no sound device is available")),
            Err(_) => Err(silent("the sound device does not answer")),
        }
    }

    /// Tells the mixer the voices' positions at this moment. Call it once a frame. `speed` is the simulation's, and 0
    /// when paused.
    pub fn follow(&mut self, voices: &[Voice], speed: f64) {
        let now = self.shared.epoch.elapsed().as_secs_f64();
        self.shared.display.lock().unwrap_or_else(PoisonError::into_inner).show(voices, speed, now);
        for voice in voices {
            if !self.sounds.iter().any(|sound| Arc::ptr_eq(sound, &voice.sound)) {
                self.sounds.push(voice.sound.clone());
            }
        }
        self.sounds.retain(|sound| Arc::strong_count(sound) > 1);
    }
}

impl Drop for Speaker {
    fn drop(&mut self) {
        let _ = self.events.send(Event::Closed);
    }
}

/// Owns the stream, because opening and closing one can block. Reports how the first try went.
fn keep_open(
    shared: &Arc<Shared>,
    events: &Sender<Event>,
    inbox: &Receiver<Event>,
    report: &SyncSender<std::result::Result<(), cpal::ErrorKind>>,
) {
    let start = || {
        let events = events.clone();
        device::start(shared, move || drop(events.send(Event::Failed)))
    };
    let mut stream = start();
    let _ = report.send(stream.as_ref().map(drop).map_err(cpal::Error::kind));
    let mut wait = RETRY;
    loop {
        match inbox.recv_timeout(wait) {
            Ok(Event::Failed) => (stream, wait) = (Err(cpal::ErrorKind::StreamInvalidated.into()), FIRST_RETRY),
            Err(RecvTimeoutError::Timeout) => (stream, wait) = (stream.or_else(|_| start()), RETRY),
            Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
