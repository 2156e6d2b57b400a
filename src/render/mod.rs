//! Draws a frame's instances on a studio floor. It knows nothing of time, scripts or a window's events.

mod batch;
mod bindings;
mod bones;
mod cache;
mod camera;
mod effect;
mod geometry;
mod gpu;
mod hull;
mod material;
mod models;
mod pipelines;
mod renderer;
mod shaders;
mod shadow;
mod stand_in;
#[cfg(test)]
mod tests;
mod textures;
mod view;

pub use camera::{Angle, Camera};
pub use gpu::Gpu;

pub use renderer::{PICTURE_FORMAT, Renderer, check_size, picture_of};
pub use shaders::replaces_a_shader;
pub use view::View;
