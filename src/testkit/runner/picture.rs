//! Pictures of failing moments.

use crate::render::{self, Angle, Camera, Gpu, PICTURE_FORMAT, Renderer};
use crate::view::Frame;
use moonrig_core::error::Result;
use moonrig_runtime::import::pictures;

const SIZE: [u32; 2] = [960, 720];
/// The most pictures in one run, so that a fault which fails every test is still reported quickly.
const MAX_PICTURES: usize = 20;

#[derive(Default)]
pub struct FailurePictures {
    /// The renderer, if there is an adapter. It is looked for at the first failure, so that tests which pass never
    /// touch one.
    renderer: Option<Option<Renderer>>,
    taken: usize,
}

impl FailurePictures {
    /// Renders a PNG that frames one instance, or all. Returns `None` where there is no adapter, or past
    /// [`MAX_PICTURES`].
    pub fn png(&mut self, frame: &Frame, instance: Option<usize>) -> Option<Result<Vec<u8>>> {
        let find = || Renderer::new(&Gpu::headless(Ok).ok()?, PICTURE_FORMAT).ok();
        if self.taken == MAX_PICTURES {
            return None;
        }
        let renderer = self.renderer.get_or_insert_with(find).as_mut()?;
        self.taken += 1;
        let framed = instance.and_then(|index| frame.instances.get(index..=index)).unwrap_or(&frame.instances);
        let camera = Camera::framing_from(Angle::default(), framed, SIZE[0] as f32 / SIZE[1] as f32);
        let picture = render::picture_of(renderer, SIZE, frame, &camera);
        Some(picture.and_then(|picture| pictures::png(&picture, SIZE)))
    }
}
