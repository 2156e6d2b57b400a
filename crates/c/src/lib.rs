//! The C library over [`moonrig_runtime`]. The comments on its items become `include/moonrig.h`, whose top states what
//! a caller must uphold for every pointer.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod control;
mod events;
mod ground;
mod handle;
mod params;
mod pointers;
mod pose;
mod scene;
mod stage;
mod status;
