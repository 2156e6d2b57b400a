//! The `moonrig` command.

/// Lua and the history make many small blocks, which the system's allocator handles slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    moonrig::main()
}
