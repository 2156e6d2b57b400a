//! Tests of the `moonrig` binary, as a user runs it. They are one program, so that it is linked once.

mod action;
mod assertions;
mod bake;
mod bench;
mod binding;
mod commands;
mod corpus;
mod course;
mod cycles;
mod delivery;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod desktop;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod editing;
mod engine;
mod export;
mod feet_corpus;
#[cfg(feature = "viewer")]
mod film;
mod languages;
mod layering;
mod library;
mod live;
mod loading;
mod manual;
mod matching;
mod mistakes;
mod named_files;
#[cfg(unix)]
mod outputs;
mod own_character;
mod pack;
#[cfg(target_os = "linux")]
mod programs;
mod real_files;
mod reload;
#[cfg(feature = "viewer")]
mod render;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod replay;
mod rig_sweep;
mod root_bone;
mod runner;
#[cfg(all(feature = "viewer", unix))]
mod snippets;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod sound_sync;
mod speech;
mod support;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod window;
