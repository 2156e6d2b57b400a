//! The sandbox window: a session that records and replays, the history that it scrubs, and the panels around the
//! picture.

mod corrections;
mod history;
mod keep;
mod script;
mod session;
mod sitting;
mod tuning;
mod ui;
mod window;

pub use history::History;

pub use session::Session;
pub use ui::Subtitler;
pub use window::{Launch, run};
