//! `remit up`: a whole stack on this machine, in the foreground.

use std::{
    num::NonZeroU8,
    path::{Path, PathBuf},
};

use clap::builder::BoolishValueParser;
use platform::{approvals::Kinds, secret::Secret};

use crate::{ADMIN_KEY, LocalStack, data_dir::DataDir, supervisor::Supervisor};

#[derive(Debug, Clone, clap::Args)]
pub struct UpArgs {
    /// The gateway's port on 127.0.0.1. 0 picks a free one
    #[arg(long, env = "REMIT_PORT", default_value_t = 9000)]
    pub port: u16,
    /// Adds two users, whose keys are public, to try transfers with
    #[arg(long, env = "REMIT_DEMO", value_parser = BoolishValueParser::new())]
    pub demo: bool,
    /// Leaves out the daily payout run
    #[arg(long, env = "REMIT_NO_SCHEDULE", value_parser = BoolishValueParser::new())]
    pub no_schedule: bool,
    /// What needs a second person, separated by commas: bank_files, bank_details, adjustments,
    /// external_payments, plans, releases, journal, keys
    #[arg(long, env = "REMIT_APPROVALS", value_name = "KINDS", value_parser = kinds)]
    pub approvals: Option<String>,
    /// Processes for each of the four services
    #[arg(long, default_value = "1")]
    pub replicas: NonZeroU8,
    /// The first admin key [default: one that is generated and kept in the data folder]
    #[arg(long, env = "REMIT_ADMIN_KEY", hide_env_values = true)]
    pub admin_key: Option<Secret>,
    /// A file of the endpoints to publish [default: all of them]
    #[arg(long, env = "REMIT_ENDPOINTS")]
    pub endpoints: Option<String>,
    /// auth-svc's database [default: one in a private Postgres]
    #[arg(long, env = "REMIT_AUTH_DATABASE_URL", hide_env_values = true)]
    pub auth_database_url: Option<Secret>,
    /// payment-svc's database [default: one in a private Postgres]
    #[arg(long, env = "REMIT_PAYMENT_DATABASE_URL", hide_env_values = true)]
    pub payment_database_url: Option<Secret>,
    /// disbursement-svc's database [default: one in a private Postgres]
    #[arg(long, env = "REMIT_DISBURSEMENT_DATABASE_URL", hide_env_values = true)]
    pub disbursement_database_url: Option<Secret>,
    /// import-svc's database [default: one in a private Postgres]
    #[arg(long, env = "REMIT_IMPORT_DATABASE_URL", hide_env_values = true)]
    pub import_database_url: Option<Secret>,
}

fn kinds(words: &str) -> Result<String, String> {
    words.parse::<Kinds>().map(|_| words.to_owned())
}

/// Runs a stack for as long as `work` takes. False if SIGINT or SIGTERM came first.
pub async fn run_once(
    data_dir: &Path,
    args: &UpArgs,
    work: impl AsyncFnOnce(LocalStack) -> anyhow::Result<()>,
) -> anyhow::Result<bool> {
    let stop = platform::process::stop_signal()?;
    let mut supervisor = Supervisor::new(DataDir::claim(data_dir)?);
    let outcome =
        stop.run_until_cancelled(async { work(supervisor.start(args).await?).await }).await;
    supervisor.stop().await;
    Ok(outcome.transpose()?.is_some())
}

/// Runs a stack until SIGINT or SIGTERM. `on_ready` is called once it serves; if that fails, the
/// stack stops.
pub async fn run(
    data_dir: PathBuf,
    args: UpArgs,
    on_ready: impl AsyncFnOnce(LocalStack) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let stop = platform::process::stop_signal()?;
    let mut supervisor = Supervisor::new(DataDir::claim(&data_dir)?);
    let serve = async {
        let stack = supervisor.start(&args).await?;
        tokio::try_join!(on_ready(stack), supervisor.watch()).map(drop)
    };
    let outcome = stop.run_until_cancelled(serve).await;
    supervisor.stop().await;
    outcome.unwrap_or(Ok(()))
}

/// What `remit up` says once it serves. The key itself stays out, since this may go to a log.
pub async fn announce(stack: LocalStack) -> anyhow::Result<()> {
    let (url, folder) = (&stack.url, stack.data_dir.display());
    eprintln!("Remit is up. Stop it with Ctrl-C.\n");
    eprintln!("  Console    {url}\n  API docs   {url}/docs");
    eprintln!("  Admin key  in {folder}/{}\n  Logs       in {folder}/logs", ADMIN_KEY);
    Ok(())
}
