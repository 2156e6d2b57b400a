//! Compiles Lua's tables into definitions, with every name resolved and every mistake refused on its own line.
//!
//! Each file opens with the tables of options that it reads. It only converts: what a name or a rig's shape implies is
//! decided in `moonrig_core::setup`.

mod acting;
mod blueprint;
mod builder;
mod character;
mod clip;
mod controller;
mod effect;
mod face;
mod gaits;
mod goal;
mod ik;
mod layer;
mod library;
mod lipsync;
mod machine;
mod matching;
mod modifier;
mod ragdoll;
mod spring;
mod wave;

pub use builder::Definitions;
pub use ik::limits;
pub(super) use {
    acting::{converse, gesture},
    blueprint::model,
    builder::Builder,
    character::{character, open_model, set_hidden},
    clip::{CLIP, clip_options},
    effect::effect,
    face::{blink, emotion, glance, nod},
    ik::{feet, ik, look_at},
    layer::layer,
    lipsync::lipsync,
    machine::{ENTRANCE, FADE, entrance, fade},
    modifier::modifier,
    ragdoll::ragdoll,
    spring::{jiggle, spring},
    wave::{driven, noise, wave},
};

/// Each file's tables of options.
pub(super) const TABLES: &[&[&super::options::OptionTable]] = &[
    acting::TABLES,
    blueprint::TABLES,
    character::TABLES,
    clip::TABLES,
    controller::TABLES,
    effect::TABLES,
    face::TABLES,
    gaits::TABLES,
    goal::TABLES,
    ik::TABLES,
    layer::TABLES,
    library::TABLES,
    lipsync::TABLES,
    machine::TABLES,
    matching::TABLES,
    modifier::TABLES,
    ragdoll::TABLES,
    spring::TABLES,
    wave::TABLES,
];
