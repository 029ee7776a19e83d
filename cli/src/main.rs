use std::path::PathBuf;

use clap::Parser;
use remit::up;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "remit", version)]
enum Command {
    /// Runs a whole stack on this machine
    Up {
        /// Where the stack keeps its data [default: ~/.local/share/remit/stack]
        #[arg(long, env = "REMIT_DATA_DIR")]
        data_dir: Option<PathBuf>,
        #[command(flatten)]
        args: up::UpArgs,
    },
    /// Runs one of the five programs
    #[command(subcommand)]
    Serve(Box<up::Program>),
    /// Exits with 0 if a program is healthy
    Probe(up::ProbeArgs),
}

fn main() -> anyhow::Result<()> {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match Command::parse() {
        Command::Up { data_dir, args } => {
            let data_dir = data_dir.unwrap_or_else(|| up::default_data_dir("stack"));
            runtime()?.block_on(up::run(data_dir, args, up::announce))
        }
        Command::Serve(program) => program.run(),
        Command::Probe(args) => runtime()?.block_on(args.run()),
    }
}
