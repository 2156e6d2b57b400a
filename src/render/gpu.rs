//! The graphics device, with wgpu's errors turned into ours instead of panics.

use moonrig_core::error::{Error, Result, bail};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A handle to a graphics device. Clones share the device.
#[derive(Clone)]
pub struct Gpu {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    fault: Fault,
    is_lost: Arc<AtomicBool>,
}

/// The first error that no scope caught. Those after it are its echoes.
#[derive(Clone, Default)]
struct Fault(Arc<Mutex<Option<Error>>>);

impl Gpu {
    /// Gives `build` a device with no window.
    pub fn headless<T>(build: impl Fn(Self) -> Result<T>) -> Result<T> {
        first_that_works(|instance, chosen| build(Self::open(instance, None, chosen)?))
    }

    /// Gives `build` a device that can present to `window`, and that window's surface, not yet configured.
    pub fn for_window<T>(
        window: impl Into<wgpu::SurfaceTarget<'static>> + Clone,
        build: impl Fn(Self, wgpu::Surface<'static>) -> Result<T>,
    ) -> Result<T> {
        first_that_works(|instance, chosen| {
            let surface = instance.create_surface(window.clone()).map_err(|_| no_adapter())?;
            build(Self::open(instance, Some(&surface), chosen)?, surface)
        })
    }

    /// Opens the best adapter, whose back end it notes in `chosen` even if that then fails.
    fn open(
        instance: wgpu::Instance,
        compatible_surface: Option<&wgpu::Surface>,
        chosen: &mut Option<wgpu::Backend>,
    ) -> Result<Self> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, compatible_surface, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|_| no_adapter())?;
        *chosen = Some(adapter.get_info().backend);
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).map_err(|error| {
            Error::new(format!("can't open the graphics adapter '{}': {error}", adapter.get_info().name))
        })?;
        let fault = Fault::default();
        let on_error = fault.clone();
        let on_loss = fault.clone();
        device.on_uncaptured_error(Arc::new(move |error| on_error.note(failure(error))));
        let is_lost = Arc::<AtomicBool>::default();
        let loss = is_lost.clone();
        device.set_device_lost_callback(move |_, why| {
            loss.store(true, Ordering::Relaxed);
            on_loss.note(failure(format!("it was lost. {why}")));
        });
        let gpu = Self { instance, adapter, device, queue, fault, is_lost };
        // Pipelines are built as they are first needed, so one is built now to find a back end that can't compile them.
        gpu.checked(|| Ok(super::textures::halver(&gpu, wgpu::TextureFormat::Rgba8Unorm)))?;
        Ok(gpu)
    }

    /// Whether the device is gone for good, as after a reset of its driver.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Runs a call that panics if it is the first to find the device lost, as `Device::poll` and egui-wgpu do.
    pub fn unless_lost<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        let lost = || self.check().err().unwrap_or_else(|| failure("it was lost"));
        if self.is_lost() {
            return Err(lost());
        }
        catch_unwind(AssertUnwindSafe(call)).map_err(|_| lost())
    }

    /// Whether a CPU does the drawing.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Reports, once, an error that the device has raised since the last check.
    pub fn check(&self) -> Result<()> {
        self.fault.0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Waits for all submitted work.
    pub fn finish(&self) -> Result<()> {
        self.unless_lost(|| self.device.poll(wgpu::PollType::wait_indefinitely()))?.map_err(failure)?;
        self.check()
    }

    /// Runs `work`, and fails if it makes the device raise an error.
    pub(super) fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let [a, b, c] = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let raised = [c, b, a].map(|scope| pollster::block_on(scope.pop()));
        raised.into_iter().flatten().next().map_or(result, |error| Err(failure(error)))
    }

    /// Refuses a buffer that the device can't hold or bind, saying `what` was to go in it.
    pub(super) fn check_buffer(&self, what: &str, bytes: u64, usage: wgpu::BufferUsages) -> Result<()> {
        let limit = self.buffer_limit(usage);
        if bytes > limit {
            bail!(
                "its {what} need {} MiB, and this graphics adapter holds {} MiB",
                bytes.div_ceil(1 << 20),
                limit >> 20
            );
        }
        Ok(())
    }

    pub(super) fn buffer_limit(&self, usage: wgpu::BufferUsages) -> u64 {
        let limits = self.device.limits();
        let bound = if usage.contains(wgpu::BufferUsages::STORAGE) {
            limits.max_storage_buffer_binding_size
        } else {
            u32::MAX.into()
        };
        bound.min(limits.max_buffer_size)
    }

    /// Waits for all submitted work, then copies out a buffer made with `MAP_READ`.
    pub(super) fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
        buffer.map_async(wgpu::MapMode::Read, .., |_| ());
        self.finish()?;
        Ok(buffer.get_mapped_range(..).map_err(failure)?.to_vec())
    }
}

impl Fault {
    fn note(&self, error: Error) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }
}

/// Makes an error of a cause from wgpu, which spreads one over several indented lines.
fn failure(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let words: Vec<&str> = cause.rsplit("Caused by:").next().unwrap_or_default().split_whitespace().collect();
    Error::new(format!("the graphics device failed: {}", words.join(" ")))
}

fn no_adapter() -> Error {
    let remedy = if cfg!(target_os = "linux") {
        "install a Vulkan driver. On Debian or Ubuntu: sudo apt install mesa-vulkan-drivers (it works without a GPU)"
    } else {
        "update the graphics driver; moonrig needs Vulkan, Metal or DirectX 12"
    };
    Error::new(format!("no graphics adapter found; {remedy}"))
}

/// Makes an attempt with the best graphics back end, and after a failure with each of the others. `WGPU_BACKEND` limits
/// the choice. The error is the first one's.
fn first_that_works<T>(attempt: impl Fn(wgpu::Instance, &mut Option<wgpu::Backend>) -> Result<T>) -> Result<T> {
    let mut failed = wgpu::Backends::empty();
    let mut first_error = None;
    loop {
        // Debug builds draw as release builds do, unless `WGPU_VALIDATION` or `WGPU_DEBUG` ask for more.
        let flags = wgpu::InstanceFlags::empty();
        let mut wanted =
            wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() }.with_env();
        wanted.backends -= failed;
        let mut chosen = None;
        let error = match attempt(wgpu::Instance::new(wanted), &mut chosen) {
            Ok(built) => return Ok(built),
            Err(error) => first_error.take().unwrap_or(error),
        };
        let Some(backend) = chosen else { return Err(error) };
        failed |= backend.into();
        first_error = Some(error);
    }
}
