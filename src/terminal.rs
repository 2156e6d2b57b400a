//! What the tool writes to the terminal: data on standard output, and messages and progress on standard error.

use moonrig_core::error::{Result, bail};
use std::fmt::Display;
use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Writes a line to standard error. A failure is ignored, since there is nowhere to report it.
pub fn say(message: impl Display) {
    writeln!(std::io::stderr(), "{message}").ok();
}

/// Writes data to standard output. A closed pipe, as after `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(why) if why.kind() != std::io::ErrorKind::BrokenPipe => {
            bail!("can't write the output: {why}")
        }
        _ => Ok(()),
    }
}

/// Makes a progress bar on standard error. It shows only where that is a terminal.
pub fn progress(count: u64, unit: &str) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{eta}} left"));
    indicatif::ProgressBar::new(count).with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()))
}

/// Shows a progress bar for files that take more than a second to load.
#[derive(Default)]
pub struct Loading(Mutex<Option<indicatif::ProgressBar>>);

impl Loading {
    /// Counts one more of `count` files as loaded.
    pub fn count_one(&self, count: u64) {
        const SHOW_AFTER: Duration = Duration::from_secs(1);
        let mut loading = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = loading.get_or_insert_with(|| {
            let bar = progress(count, "files");
            bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
            bar
        });
        if bar.is_hidden() && bar.elapsed() > SHOW_AFTER {
            bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
        }
        bar.inc(1);
        if bar.position() >= count {
            bar.finish_and_clear();
            *loading = None;
        }
    }
}

/// A path as it would be typed in a shell, in quotes if it needs them.
pub fn for_shell(path: &Path) -> String {
    let text = path.display().to_string();
    if text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c) || c == MAIN_SEPARATOR) {
        text
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
