//! The sandbox window: a session that records and replays, the history that it scrubs, and the panels around the
//! picture.

mod history;
mod keep;
mod session;
mod tuning;
mod ui;
mod window;

pub use history::History;

use session::Session;
pub use window::{Launch, run};
