//! Acting in a conversation: where a character looks, how it listens, and what its hands do as it speaks.
//!
//! Each depends on its seed alone, and not on `math.random`.

mod converse;
mod gesture;
mod prosody;

pub use converse::{Converse, Partner};
pub use gesture::Gesture;
pub(super) use prosody::Prosody;
pub(crate) use prosody::loudness;
