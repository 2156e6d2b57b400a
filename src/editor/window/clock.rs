//! Turns the wall clock into how far each frame moves on. It is told the time, in seconds.
//!
//! A frame is seen some time after it is begun, and stays until the next. So the picture is drawn for the middle of
//! that stay, which leads the present, while sound keeps to the present and so hears nothing of uneven frames.

use std::collections::VecDeque;

/// Frames that may be on their way to a display. With two, the CPU works on one while the GPU draws the other.
pub const FRAME_LATENCY: u32 = 2;
/// Seconds between refreshes of a common display, for when frames are too slow to show its rate.
const TYPICAL_REFRESH: f64 = 1.0 / 60.0;
/// The most seconds by which the picture may lead. Any more is not worth the wait for keys to show.
const LONGEST_LEAD: f64 = 0.5;
/// The most that the lead changes in a second, which is how much faster or slower than life the picture may move.
const LEAD_SLEW: f64 = 0.25;

#[derive(Default)]
pub struct Clock {
    /// When the frame at hand was begun, unless the last was paused.
    begun: Option<f64>,
    frame_times: Recent,
    latencies: Recent,
    lead: f64,
}

impl Clock {
    /// Begins a frame, and returns the seconds by which its picture is later than the last.
    pub fn begin(&mut self, now: f64) -> f64 {
        let Some(before) = self.begun.replace(now) else { return 0.0 };
        let elapsed = (now - before).min(self.longest_gap());
        self.frame_times.push(now - before);
        let wanted = (self.latencies.median() + self.frame_time() / 2.0).min(LONGEST_LEAD);
        let change = (wanted - self.lead).clamp(-LEAD_SLEW * elapsed, LEAD_SLEW * elapsed);
        self.lead += change;
        elapsed + change
    }

    /// Notes that the frame was handed over. A `queued` one waits its turn at the display, and any other shows at once.
    pub fn end(&mut self, now: f64, queued: bool) {
        if let Some(begun) = self.begun {
            self.latencies.push(if queued { self.queued_latency(now - begun) } else { now - begun });
        }
    }

    /// The seconds from the beginning of a frame that took `work` to its showing. If the display or the GPU sets the
    /// pace, the queue is full and the frame waits behind the others. If its own work does, it waits for one refresh.
    fn queued_latency(&self, work: f64) -> f64 {
        let frame_time = self.frame_time();
        let wait = (frame_time - work).max(TYPICAL_REFRESH.min(frame_time));
        frame_time + f64::from(FRAME_LATENCY - 1) * wait
    }

    /// No time passes until the next frame is begun.
    pub fn stop(&mut self) {
        self.begun = None;
    }

    /// The seconds by which the frame at hand is ahead of `now`.
    pub fn lead(&self, now: f64) -> f64 {
        self.lead - self.begun.map_or(0.0, |begun| (now - begun).min(self.longest_gap()))
    }

    pub fn frame_time(&self) -> f64 {
        self.frame_times.median()
    }

    /// The most seconds that a stall counts as. Sound gives up after the same time, and so goes on from where it
    /// stopped.
    fn longest_gap(&self) -> f64 {
        crate::audio::longest_gap(self.frame_time())
    }
}

/// The last few measurements of a duration, in seconds. Their median ignores a stall.
#[derive(Default)]
struct Recent(VecDeque<f64>);

impl Recent {
    const KEPT: usize = 9;

    fn push(&mut self, seconds: f64) {
        self.0.push_front(seconds);
        self.0.truncate(Self::KEPT);
    }

    fn median(&self) -> f64 {
        let mut sorted = Vec::from(self.0.clone());
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or(1.0 / 60.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A clock with the wall's time, and the time that its picture shows.
    #[derive(Default)]
    struct Run {
        clock: Clock,
        now: f64,
        shown: f64,
    }

    impl Run {
        /// Returns how far the picture moved.
        fn frame(&mut self, seconds: f64) -> f64 {
            let advance = self.clock.begin(self.now);
            self.shown += advance;
            self.now += seconds;
            self.clock.end(self.now, false);
            advance
        }

        fn settled(frame_time: f64) -> Self {
            let mut run = Self::default();
            for _ in 0..40 {
                run.frame(frame_time);
            }
            run
        }

        fn heard(&self) -> f64 {
            self.shown - self.clock.lead(self.now)
        }
    }

    #[test]
    fn a_picture_matches_the_sound_halfway_through_its_stay() {
        for frame_time in [1.0 / 144.0, 1.0 / 60.0, 0.12, 0.3] {
            let run = Run::settled(frame_time);
            assert!((run.shown - run.heard() - frame_time / 2.0).abs() < 1e-9, "at {frame_time} s a frame");
        }
    }

    #[test]
    fn a_queued_picture_is_drawn_for_when_the_display_will_show_it() {
        // The frame time, the work on the CPU, and the seconds until the frame shows.
        let fast = 1.0 / 144.0;
        let default = 1.0 / 60.0;
        for (frame_time, work, latency) in
            [(fast, 0.002, 2.0 * fast), (default, 0.005, 2.0 * default), (0.1, 0.1, 0.1 + default)]
        {
            let mut clock = Clock::default();
            for frame in 0..100 {
                clock.begin(f64::from(frame) * frame_time);
                clock.end(f64::from(frame) * frame_time + work, true);
            }
            let lead = clock.lead(99.0 * frame_time);
            assert!((lead - latency - frame_time / 2.0).abs() < 1e-9, "{lead} s at {frame_time} s a frame");
        }
    }

    #[test]
    fn uneven_frames_leave_the_sound_even_and_the_picture_moving_forward() {
        let mut run = Run::settled(0.1);
        let mut random = fastrand::Rng::with_seed(1);
        let offset = run.now - run.heard();
        for _ in 0..200 {
            assert!(run.frame(0.07 + 0.12 * random.f64()) > 0.0);
            assert!((run.now - run.heard() - offset).abs() < 1e-9);
        }
    }

    #[test]
    fn neither_a_stall_nor_a_pause_is_caught_up() {
        let mut run = Run::settled(0.02);
        run.frame(60.0);
        assert!((run.frame(0.02) - 0.15).abs() < 1e-9);
        assert!((run.frame(0.02) - 0.02).abs() < 1e-9);
        run.clock.stop();
        run.now += 60.0;
        assert_eq!(run.frame(0.02), 0.0);
    }
}
