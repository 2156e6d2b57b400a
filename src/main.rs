//! The `moonrig` command.

/// Lua and the history make many small blocks, which the system's allocator handles slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A sound file that panics the decoder is reported as an error, so the panic's own message would only confuse.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !moonrig_runtime::import::sound::is_catching_panics() {
            report(panic);
        }
    }));
    moonrig::main()
}
