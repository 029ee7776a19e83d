//! The `remit` command: it runs a stack, or calls one.

mod api;
mod commands;
mod demo;
pub mod help;
mod output;
pub mod samples;
mod serve;
mod session;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{CommandFactory, FromArgMatches};
use clap_complete::Shell;
use local::up;
use serde_json::json;

use crate::{
    api::Connection,
    output::{Format, Output, View, note},
    session::{CommandResult, Outcome, Session},
};

/// A money back office: imports, payouts, bank files and a ledger
#[derive(Debug, clap::Parser)]
#[command(name = "remit", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Global options")]
    connection: Connection,
    /// Prints JSON, with the fields of the API
    #[arg(long, global = true)]
    json: bool,
    /// Prints CSV
    #[arg(long, global = true, conflicts_with = "json")]
    csv: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Runs a stack filled with sample data, apart from any real one
    Demo(up::UpArgs),
    /// Runs a whole stack on this machine, in the foreground
    Up(up::UpArgs),
    #[command(flatten)]
    Client(commands::Command),
    /// Writes sample files of each kind, dated up to yesterday, to try imports with
    Samples {
        /// Where to put them. It is made if it is missing
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Prints a completion script for your shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Runs one of the five programs on its own
    #[command(subcommand)]
    Serve(Box<serve::Program>),
    /// Succeeds if a program is healthy, for a container's health check
    Probe(serve::ProbeArgs),
}

/// The whole command line, with its help.
pub fn command() -> clap::Command {
    help::with_examples(Cli::command())
}

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let outcome = cli.run().unwrap_or_else(|error| {
        format!("error: {error:#}").lines().for_each(note);
        Outcome::Failure
    });
    ExitCode::from(outcome as u8)
}

impl Cli {
    fn run(self) -> CommandResult {
        let Self { command, connection, json, csv } = self;
        let mut out = Output::new(match (json, csv) {
            (true, _) => Format::Json,
            (_, true) => Format::Csv,
            _ => Format::Table,
        });
        let folder = |name| connection.data_dir.clone().unwrap_or(local::default_data_dir(name));
        match command {
            Command::Client(command) => {
                let mut session = Session { api: connection.open()?, out };
                let ended = block_on(command.run(&mut session));
                return session.report_waiting(ended);
            }
            Command::Demo(args) => {
                block_on(demo::run(folder("demo"), args, connection.ca_cert.as_deref()))?;
            }
            Command::Up(args) => block_on(up::run(folder("stack"), args, up::announce))?,
            Command::Serve(program) => program.run()?,
            Command::Probe(args) => block_on(args.run())?,
            Command::Samples { folder } => write_samples(&folder, &mut out)?,
            Command::Completions { shell } => {
                // clap_complete panics where it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "remit", &mut script);
                out.write_all(&script).and_then(|()| out.flush())?;
            }
        }
        Ok(Outcome::Success)
    }
}

fn block_on<T>(task: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(task);
    // A read of standard input may still be waiting.
    runtime.shutdown_background();
    outcome
}

fn write_samples(folder: &Path, out: &mut Output) -> anyhow::Result<()> {
    let today = platform::input::today();
    let files = samples::write_set(folder, samples::first_day(today), today)?.into_iter();
    let rows: Vec<_> = files
        .map(|file| json!({"file": file.path.display().to_string(), "rows": file.written.rows}))
        .collect();
    out.rows_of(&json!({"data": rows}), "data", &View::plain("file rows"))
}
