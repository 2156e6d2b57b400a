//! The `moonrig` command.

#[cfg(all(feature = "viewer", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod delay_load;

/// Lua and the history make many small blocks, which the system's allocator handles slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // With no runtime folder, as in a container, Mesa's layer for choosing a GPU prints an error as it looks for Wayland.
    // wgpu chooses the adapter by itself, so the layer is turned off there.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started, so nothing else can be reading the environment.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    // A sound file that panics the decoder is reported as an error, so the panic's own message would only confuse.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !moonrig_runtime::import::sound::is_catching_panics() {
            report(panic);
        }
    }));
    #[cfg(all(feature = "viewer", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    moonrig::SystemLibrary::load_with(delay_load::load);
    moonrig::main()
}
