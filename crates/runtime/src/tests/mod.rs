//! Tests of the core's rig and speech code on real files, which the core can't read by itself.

mod conform;
mod gait;
mod humanoid;
mod mirror;
mod resample;
mod retarget;
mod speech;
mod visemes;
