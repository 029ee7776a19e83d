mod profiles;
mod reading;
mod report;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use futures::TryStreamExt;
use proto::imports::{ForecastRow, Import, RowProblem};
use reqwest::StatusCode;
use serde::Serialize;
use serde_json::json;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

pub use self::report::summary;
use self::{reading::Reading, report::report};
use super::Period;
use crate::{
    api::{Api, Request, get, post},
    output::{View, progress},
    session::{CommandResult, Destination, Outcome, Paging, Session},
};

const KINDS: [&str; 6] =
    ["merchants", "orders", "refunds", "adjustments", "collections", "bank-statements"];
const CHUNK_BYTES: usize = 256 * 1024;
const POLL_EVERY: Duration = Duration::from_millis(100);

const IMPORTS: View = View::of::<Import>(
    "id created_at kind filename status dry_run rows accepted duplicates rejected voided_at",
    "No imports. Send a file with: remit import KIND FILE",
);
const PROBLEMS: View = View::of::<RowProblem>("line code detail", "None.");
const FORECAST: View = View::of::<ForecastRow>(
    "day merchant currency count amount",
    "No collections are due. Send some with: remit import collections FILE",
);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Sends a file of merchants, orders, refunds, adjustments, collections or bank statements
    Import(Box<Upload>),
    /// Lists past imports, shows their rejected rows, or voids one
    Imports {
        #[command(subcommand)]
        action: Option<Action>,
    },
    /// Lists or saves profiles: named options that say how to read a file
    ImportProfiles {
        #[command(subcommand)]
        action: Option<profiles::Action>,
    },
    /// Shows what will be collected, by day and merchant
    Forecast(Forecast),
}

#[derive(Debug, clap::Args)]
pub struct Upload {
    /// What the rows are
    #[arg(value_parser = KINDS)]
    kind: String,
    /// CSV, TSV, .xlsx or a bank's file, plain or gzipped; - for standard input
    file: PathBuf,
    /// Saves the rejected rows, if there are any, as a CSV to mend and send in
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,
    /// Returns once the file is stored, while the import goes on
    #[arg(long, conflicts_with = "rejected")]
    no_wait: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct Options {
    /// Gives the counts and errors, and stores no rows
    #[arg(long)]
    dry_run: bool,
    /// Lets a row change the terms of a merchant that exists
    #[arg(long)]
    update: bool,
    /// Says that a file of orders without ids holds only new orders
    #[arg(long)]
    append: bool,
    /// A saved set of options, such as shopify, or auto for whichever fits. Other options win
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    reading: Reading,
}

impl Options {
    /// For one merchant's export from its shop.
    pub fn of_shop(profile: &str, merchant: &str) -> Self {
        let reading = Reading::for_merchant(merchant);
        Self { profile: Some(profile.to_owned()), reading, ..Self::default() }
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists imports (the default)
    List(List),
    /// Shows one import's counts and progress
    Show(Chosen),
    /// Lists the rejected rows, or saves them as a CSV to mend and send in
    Errors {
        #[command(flatten)]
        import: Chosen,
        #[command(flatten)]
        paging: Paging,
        /// Saves every rejected row, whole, in this file
        #[arg(short, long, value_name = "FILE", conflicts_with = "limit")]
        output: Option<PathBuf>,
    },
    /// Lists the warnings, such as cleaned email addresses
    Warnings {
        #[command(flatten)]
        import: Chosen,
        #[command(flatten)]
        paging: Paging,
    },
    /// Lists the rows that an option skipped, and why
    Skipped {
        #[command(flatten)]
        import: Chosen,
        #[command(flatten)]
        paging: Paging,
    },
    /// Gives back the file as it was sent
    Download {
        #[command(flatten)]
        import: Chosen,
        #[command(flatten)]
        to: Destination,
    },
    /// Imports the file of a dry run, without sending it again
    Confirm(Chosen),
    /// Says that its failure or its rejected rows need nothing more
    Dismiss {
        /// The import's id
        id: String,
    },
    /// Takes back an import of orders, refunds or adjustments, while none of them is paid
    Void {
        /// The import's id
        id: String,
        /// Voids it even if a later import counted some of its rows as duplicates
        #[arg(long)]
        confirm: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct Chosen {
    /// The import's id, or latest
    id: String,
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct List {
    /// Only imports of this kind
    #[arg(long, value_parser = KINDS)]
    kind: Option<String>,
    /// Only imports with this status
    #[arg(long, value_parser = ["running", "completed", "failed"])]
    status: Option<String>,
    /// Only those that failed or rejected rows, and were neither mended nor dismissed
    #[arg(long)]
    unresolved: bool,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Forecast {
    #[command(flatten)]
    #[serde(flatten)]
    period: Period,
    /// What is due at or after this time counts for the next day [default: 16:00]
    #[arg(long, value_name = "HH:MM")]
    cutoff: Option<String>,
    /// The time zone of the days and the cut-off, such as Europe/London [default: UTC]
    #[arg(long)]
    timezone: Option<String>,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Import(arguments) => {
                let Upload { kind, file, options, rejected, no_wait } = *arguments;
                let sent = file.canonicalize().ok();
                let saved = rejected.as_ref().and_then(|path| path.canonicalize().ok());
                ensure!(
                    sent.is_none() || sent != saved,
                    "--rejected would overwrite the file itself"
                );
                let import = upload(&session.api, &kind, &file, &options).await?;
                if no_wait {
                    session.out.record(&import)?;
                    return Ok(Outcome::Success);
                }
                report(session, import, rejected).await
            }
            Self::Imports { action } => {
                action.unwrap_or(Action::List(List::default())).run(session).await
            }
            Self::ImportProfiles { action } => {
                action.unwrap_or(profiles::Action::List).run(session).await
            }
            Self::Forecast(query) => session.table(get(&["forecast"]).with(query), &FORECAST).await,
        }
    }
}

impl Action {
    async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List(list) => {
                session.recent(get(&["imports"]).with(&list), &IMPORTS, list.paging).await
            }
            Self::Show(import) => session.show(get(&["imports", &import.id(session).await?])).await,
            Self::Errors { import, paging, output } => {
                let errors = errors(&import.id(session).await?);
                match output {
                    Some(path) => save_errors(session, errors, path).await,
                    None => session.list(errors, &PROBLEMS, paging).await,
                }
            }
            Self::Warnings { import, paging } => {
                let warnings = get(&["imports", &import.id(session).await?, "warnings"]);
                session.list(warnings, &PROBLEMS, paging).await
            }
            Self::Skipped { import, paging } => {
                let skipped = get(&["imports", &import.id(session).await?, "skipped"]);
                session.list(skipped, &PROBLEMS, paging).await
            }
            Self::Download { import, to } => {
                session.download(get(&["imports", &import.id(session).await?, "file"]), to).await
            }
            Self::Confirm(import) => {
                let confirm = post(&["imports", &import.id(session).await?, "confirm"]);
                report(session, session.api.call(confirm).await?, None).await
            }
            Self::Dismiss { id } => session.show(post(&["imports", &id, "dismiss"])).await,
            Self::Void { id, confirm } => {
                let fields = json!({"confirm": confirm.then_some(true)});
                session.show(post(&["imports", &id, "void"]).with(fields)).await
            }
        }
    }
}

impl Chosen {
    async fn id(&self, session: &Session) -> anyhow::Result<String> {
        session.resolve("imports", &self.id).await
    }
}

/// Returns once the file is stored.
pub async fn upload(
    api: &Api,
    kind: &str,
    path: &Path,
    options: &Options,
) -> anyhow::Result<Import> {
    let (file, length, name): (Box<dyn AsyncRead + Send + Unpin>, _, _) = if path == "-" {
        (Box::new(tokio::io::stdin()), None, None)
    } else {
        let file = tokio::fs::File::open(path).await;
        let file = file.with_context(|| format!("cannot read {}", path.display()))?;
        let about = file.metadata().await?;
        ensure!(!about.is_dir(), "{} is a directory, not a file", path.display());
        let name = path.file_name().map(|name| name.to_string_lossy());
        (Box::new(file), about.is_file().then_some(about.len()), name)
    };
    // A refusal in the middle of a large body can arrive as a mere broken connection, and a
    // stream cannot be sent twice. So a wrong key or a service that is down shows up here.
    let unpublished = [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED];
    api.unless(&unpublished, get(&["imports"]).with(json!({"limit": 1}))).await?;
    let bar = progress("Sending", length);
    let sent = bar.clone();
    let chunks = ReaderStream::with_capacity(file, CHUNK_BYTES)
        .inspect_ok(move |chunk| sent.inc(chunk.len() as u64));
    let request = post(&["imports", kind]).with(options).with(options.reading.named());
    let request = request.with(json!({"filename": name}));
    let import = api.upload(request, reqwest::Body::wrap_stream(chunks)).await;
    bar.finish_and_clear();
    import
}

/// Gives the completed import, or why its file was refused.
pub async fn finish(api: &Api, mut import: Import) -> anyhow::Result<Import> {
    let bar = progress("Importing", Some(100));
    let id = import.id.clone();
    while import.status == "running" {
        bar.set_position(import.progress.into());
        tokio::time::sleep(POLL_EVERY).await;
        let asked = api.call(get(&["imports", &id])).await;
        import = asked.with_context(|| format!("lost sight of import {id}, which goes on"))?;
    }
    if import.status != "completed" {
        bail!("{} ({}, import {id})", import.error(), import.error_code());
    }
    Ok(import)
}

fn errors(id: &str) -> Request {
    get(&["imports", id, "errors"])
}

async fn save_errors(session: &mut Session, errors: Request, path: PathBuf) -> CommandResult {
    let csv = errors.with(json!({"format": "csv"}));
    session.download(csv, Destination { output: Some(path) }).await
}
