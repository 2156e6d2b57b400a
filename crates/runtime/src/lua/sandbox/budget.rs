//! Measures how much time one entry into Lua has used, by the thread's CPU time and the wall clock together.
//!
//! A busy or suspended machine must not stop a script that does little work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The CPU time that one entry may use.
pub(super) const TIME_LIMIT: Duration = Duration::from_millis(500);
/// On a loaded machine a runaway is stopped after this much wall time, once it has had `MIN_CPU_TIME`.
const WALL_LIMIT: Duration = Duration::from_millis(800);
const MIN_CPU_TIME: Duration = Duration::from_millis(200);
/// The most of one wait for the processor that is counted. A longer one is a suspended process or a stalled machine.
const MAX_COUNTED_WAIT: Duration = Duration::from_millis(100);
/// The least time between readings of CPU time. Each is a system call, so a short entry makes none.
const SAMPLE_EVERY: Duration = Duration::from_millis(2);
/// The most that one piece of host work costs the script. It is not free, so that an endless loop of it ends.
const HOST_WORK_FEE: Duration = Duration::from_micros(100);
/// The most host work that one entry may ask for in all.
const MAX_HOST_WORK: Duration = Duration::from_secs(60);

/// Whether the wall clock can stop a script. It holds for the whole process, and only the `moonrig` tool clears it.
static HAS_WALL_LIMIT: AtomicBool = AtomicBool::new(true);

/// Drops the limit by the wall clock for the whole process, so that a result does not depend on how busy the machine is.
pub fn limit_cpu_time_only() {
    HAS_WALL_LIMIT.store(false, Ordering::Relaxed);
}

/// The time that one entry into Lua has used so far.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// It is `None` until the first look, so that a short entry never reads the clock.
    sampled_at: Option<Instant>,
    cpu_at_sample: Option<Duration>,
    cpu: Duration,
    wall: Duration,
    host_work: Duration,
    has_wall_limit: bool,
}

impl Budget {
    pub fn start() -> Self {
        let none = Duration::ZERO;
        let has_wall_limit = HAS_WALL_LIMIT.load(Ordering::Relaxed);
        Self { sampled_at: None, cpu_at_sample: None, cpu: none, wall: none, host_work: none, has_wall_limit }
    }

    /// Whether the entry is past its limit. It is cheap enough to call from the hook, since it seldom takes a sample.
    pub fn is_spent(&mut self) -> bool {
        if self.sampled_at.get_or_insert_with(Instant::now).elapsed() < SAMPLE_EVERY {
            return false;
        }
        self.sample();
        self.is_over()
    }

    /// Counts the time since the last sample as the script's.
    pub fn sample(&mut self) {
        let (wall, cpu) = self.lap();
        self.charge(wall, cpu);
    }

    /// Counts the time since the last sample as the host's, and charges the script only a small fee.
    pub fn sample_host_work(&mut self) {
        let (_, cpu) = self.lap();
        self.host_work += cpu;
        let fee = if self.host_work > MAX_HOST_WORK { TIME_LIMIT } else { cpu.min(HOST_WORK_FEE) };
        self.charge(fee, fee);
    }

    /// Gives back time that was used, but never more, so that none is saved up for a runaway.
    pub fn refund(&mut self, time: Duration) {
        self.cpu = self.cpu.saturating_sub(time);
        self.wall = self.wall.saturating_sub(time);
    }

    /// Whether the time counted so far is past the limit.
    pub fn is_over(&self) -> bool {
        let is_overdue = self.wall >= WALL_LIMIT && self.cpu >= MIN_CPU_TIME && self.has_wall_limit;
        self.cpu >= TIME_LIMIT || is_overdue
    }

    fn charge(&mut self, wall: Duration, cpu: Duration) {
        self.cpu += cpu;
        self.wall += wall.min(cpu + MAX_COUNTED_WAIT);
    }

    /// Takes a sample, and returns the wall time and the CPU time since the last. With no CPU reading, it estimates one
    /// from the wall time.
    fn lap(&mut self) -> (Duration, Duration) {
        let (now, cpu_now) = (Instant::now(), thread_cpu_time());
        let wall = now - self.sampled_at.unwrap_or(now);
        let cpu = match (self.cpu_at_sample, cpu_now) {
            (Some(before), Some(after)) => after.saturating_sub(before),
            _ => wall.min(MAX_COUNTED_WAIT / 2),
        };
        (self.sampled_at, self.cpu_at_sample) = (Some(now), cpu_now);
        (wall, cpu)
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn thread_cpu_time() -> Option<Duration> {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::uninit();
    // SAFETY: the call fills `time` when it returns 0. The standard library has no per-thread clock.
    let time = unsafe {
        (libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, time.as_mut_ptr()) == 0).then(|| time.assume_init())
    }?;
    Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(not(unix))]
fn thread_cpu_time() -> Option<Duration> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_over_after(laps: &[(u64, u64)]) -> bool {
        let mut budget = Budget::start();
        for &(wall, cpu) in laps {
            budget.charge(Duration::from_millis(wall), Duration::from_millis(cpu));
        }
        budget.is_over()
    }

    #[test]
    fn load_and_suspension_spare_the_innocent_but_not_a_runaway() {
        assert!(!is_over_after(&[(400, 400)]));
        assert!(is_over_after(&[(500, 500)]));
        assert!(!is_over_after(&[(200, 200), (60_000, 1), (100, 100)]), "suspended for a minute");
        assert!(!is_over_after(&[(50, 2); 40]), "starved");
        assert!(is_over_after(&[(20, 5); 40]), "a runaway with a quarter of a core");
    }

    #[test]
    fn with_no_wall_limit_a_share_of_a_core_gives_the_verdict_of_a_whole_one() {
        let mut budget = Budget { has_wall_limit: false, ..Budget::start() };
        for lap in 1..=100 {
            budget.charge(Duration::from_millis(20), Duration::from_millis(5));
            assert_eq!(budget.is_over(), lap == 100);
        }
    }
}
