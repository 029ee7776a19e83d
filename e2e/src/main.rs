//! The `remit` command again. Cargo rebuilds for a test only the binaries of its own package.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    remit::main()
}
