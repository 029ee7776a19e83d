//! What the client commands share: call the gateway, and print the answer.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::Context;
use platform::input::today;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::{Api, Problem, Request, Waiting, get},
    output::{Format, Output, View, counted, note},
};

/// A table stops here unless more is asked for. A script gets every row.
const TABLE_ROWS: u64 = 50;

/// How a command ended. The number is the exit code; clap uses 2 for a usage error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success = 0,
    Failure = 1,
    RejectedRows = 3,
    /// Nothing has changed yet: a second person must approve it.
    Waiting = 4,
}

pub type CommandResult = anyhow::Result<Outcome>;

#[derive(Debug, Default, Clone, Copy, clap::Args)]
pub struct Paging {
    /// Lists at most this many rows [default: 50 in a table, all in JSON and CSV]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u64).range(1..))]
    pub limit: Option<u64>,
    /// Lists every row
    #[arg(long, conflicts_with = "limit")]
    pub all: bool,
}

#[derive(Debug, clap::Args)]
pub struct RequestId {
    /// Sending the same id again never does it twice [default: a new id, which is printed]
    #[arg(long, value_name = "ID", value_parser = header_text)]
    request_id: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Destination {
    /// Saves it in this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Page {
    data: Vec<Value>,
    next_cursor: Option<String>,
}

pub struct Session {
    pub api: Api,
    pub out: Output,
}

impl Session {
    pub async fn show(&mut self, request: Request) -> CommandResult {
        let schema = request.answer_schema();
        self.out.answer(&self.api.call(request).await?, schema)?;
        Ok(Outcome::Success)
    }

    /// For a call that moves money.
    pub async fn once(&mut self, request: Request, id: RequestId) -> CommandResult {
        let id = id.request_id.unwrap_or_else(|| {
            let id = uuid::Uuid::now_v7().to_string();
            // Printed first, so that it is known even if the command is interrupted.
            note(format!("Sending with --request-id {id}"));
            id
        });
        let schema = request.answer_schema();
        let answer = self.api.send(request.once(&id)).await.inspect_err(|error| {
            let is_unsure = Problem::status_of(error).is_none_or(|status| status.is_server_error());
            if is_unsure && !error.is::<Waiting>() {
                note(format!("It may have been done. To be sure, repeat with --request-id {id}"));
            }
        })?;
        if answer.headers().contains_key("Idempotent-Replayed") {
            note("This request id was used before, so nothing was done again.");
        }
        let answer: Value = answer.json().await?;
        self.out.answer(&answer, schema)?;
        if let Some(id) = answer["approval_id"].as_str() {
            note("It is made, but cannot be downloaded until a second person has approved it.");
            note(how_to_approve(id));
        }
        Ok(Outcome::Success)
    }

    /// Says so where a command ended because its request waits for a second person.
    pub fn report_waiting(&mut self, ended: CommandResult) -> CommandResult {
        let waiting: Waiting = match ended {
            Ok(outcome) => return Ok(outcome),
            Err(error) => error.downcast()?,
        };
        let has_key = waiting.answer["key"].is_string();
        if has_key || self.out.format != Format::Table {
            self.out.answer(&waiting.answer, None)?;
        }
        note(format!("Nothing has changed yet: {waiting}."));
        if has_key {
            note("Keep the key now: it cannot be shown again. It works once it is approved.");
        }
        note(how_to_approve(waiting.approval_id()));
        Ok(Outcome::Waiting)
    }

    /// For an answer whose `data` is not paged.
    pub async fn table(&mut self, request: Request, view: &View) -> CommandResult {
        self.out.rows_of(&self.api.call(request).await?, "data", view)?;
        Ok(Outcome::Success)
    }

    /// Lists from the first row on.
    pub async fn list(&mut self, request: Request, view: &View, paging: Paging) -> CommandResult {
        self.list_from(request, view, self.row_limit(paging), false).await
    }

    /// Lists a history, of which a limit keeps the end. It still reads oldest first.
    pub async fn recent(&mut self, request: Request, view: &View, paging: Paging) -> CommandResult {
        let limit = self.row_limit(paging);
        self.list_from(request, view, limit, limit.is_some()).await
    }

    fn row_limit(&self, paging: Paging) -> Option<u64> {
        let is_short_table = self.out.format == Format::Table && !paging.all;
        paging.limit.or(is_short_table.then_some(TABLE_ROWS))
    }

    async fn list_from(
        &mut self,
        request: Request,
        view: &View,
        limit: Option<u64>,
        from_end: bool,
    ) -> CommandResult {
        let request = request.with(json!({"newest_first": from_end.then_some(true)}));
        let fetch = async |wanted: u64, cursor: Option<String>| {
            let limit = wanted.min(platform::page::MAX_LIMIT.into());
            let request = request.clone().with(json!({"limit": limit, "cursor": cursor}));
            self.api.call::<Page>(request).await
        };
        let mut wanted = limit.unwrap_or(u64::MAX);
        // A refusal leaves standard output empty, so the first page comes before the header.
        let mut page = fetch(wanted, None).await?;
        let mut listing = self.out.listing(view)?;
        let mut latest = Vec::new();
        let more = loop {
            wanted = wanted.saturating_sub(page.data.len() as u64);
            if from_end {
                latest.extend(page.data);
            } else {
                listing.add(page.data)?;
            }
            if wanted == 0 || page.next_cursor.is_none() || listing.out.is_closed() {
                break page.next_cursor.is_some();
            }
            page = fetch(wanted, page.next_cursor).await?;
        };
        latest.reverse();
        listing.add(latest)?;
        listing.finish()?;
        if let (true, Some(limit)) = (more, limit) {
            let end = if from_end { "latest" } else { "first" };
            self.out.hint(format!("Showing the {end} {}. There are more.", counted(limit, "row")));
        }
        Ok(Outcome::Success)
    }

    pub async fn download(&mut self, request: Request, to: Destination) -> CommandResult {
        let mut answer = self.api.send(request).await?;
        let create = |path: &PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let mut file = to.output.as_ref().map(create).transpose()?;
        while let Some(chunk) = answer.chunk().await.context("the download broke off")? {
            match &mut file {
                Some(file) => file.write_all(&chunk)?,
                None if self.out.is_closed() => break,
                None => self.out.write_all(&chunk)?,
            }
        }
        self.out.flush()?;
        if let Some(path) = to.output {
            note(format!("Saved {}", path.display()));
        }
        Ok(Outcome::Success)
    }

    /// The id itself, or for `latest` that of the newest record in `list`.
    pub async fn resolve(&self, list: &str, id: &str) -> anyhow::Result<String> {
        if id != "latest" {
            return Ok(id.to_owned());
        }
        let newest = get(&[list]).with(json!({"limit": 1, "newest_first": true}));
        let page: Page = self.api.call(newest).await?;
        let id = page.data.first().and_then(|row| row["id"].as_str().or(row["reference"].as_str()));
        id.map(str::to_owned)
            .with_context(|| format!("there are no {} yet", list.replace('-', " ")))
    }
}

fn how_to_approve(id: &str) -> String {
    format!("They can look at it with: remit approvals show {id}")
}

/// A date argument. The service checks anything but the two words.
pub fn day(text: &str) -> Result<String, jiff::Error> {
    Ok(match text {
        "today" => today().to_string(),
        "yesterday" => today().yesterday()?.to_string(),
        date => date.to_owned(),
    })
}

fn header_text(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    fits.then(|| text.to_owned()).ok_or("use letters, digits and punctuation from ASCII")
}
