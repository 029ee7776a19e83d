//! Previewing and starting a run, and the runs so far.

use askama::Template;
use axum::{
    Form, Router,
    extract::{Path, Query},
    routing::{get, post},
};
use jiff::Timestamp;
use platform::input::utc_date;
use proto::{
    common::RecordId,
    disbursement::{ListRunsRequest, Run, RunList, StartRunRequest},
};
use serde::Deserialize;

use super::{PAGE_ROWS, given, go_to};
use crate::{
    Problem,
    console::{Page, format, link, visit::Visit},
};

pub fn routes() -> Router {
    Router::new()
        .route("/console/runs", get(list).post(start))
        .route("/console/runs/preview", post(preview))
        .route("/console/runs/{id}", get(open))
}

#[derive(Deserialize)]
#[serde(default)]
struct RunForm {
    through: String,
    merchant: String,
    backfill: bool,
}

impl Default for RunForm {
    fn default() -> Self {
        Self { through: today(), merchant: String::new(), backfill: false }
    }
}

fn today() -> String {
    utc_date(Timestamp::now()).to_string()
}

#[derive(Template)]
#[template(path = "runs.html")]
struct RunsPage<'a> {
    visit: &'a Visit,
    form: RunForm,
    preview: Option<Run>,
    runs: RunList,
}

impl RunsPage<'_> {
    fn reaches_into_the_future(&self) -> bool {
        self.preview.as_ref().is_some_and(|run| run.through > today())
    }
}

async fn list(visit: Visit, Query(form): Query<RunForm>) -> Page {
    show(&visit, form, None).await
}

async fn preview(visit: Visit, Form(form): Form<RunForm>) -> Page {
    let preview = run(&visit, &form, true).await?;
    show(&visit, form, preview).await
}

async fn start(visit: Visit, Form(form): Form<RunForm>) -> Page {
    match run(&visit, &form, false).await? {
        Some(run) => go_to(&link::run(&run.id)),
        None => show(&visit, form, None).await,
    }
}

async fn run(visit: &Visit, form: &RunForm, dry_run: bool) -> Result<Option<Run>, Problem> {
    let mut client = visit.permit("start_run").await?.runs();
    let request = StartRunRequest {
        through: form.through.clone(),
        backfill: Some(form.backfill),
        merchant_reference: given(&form.merchant),
        dry_run: Some(dry_run),
    };
    Ok(visit.attempt(client.start_run(request).await))
}

async fn show(visit: &Visit, form: RunForm, preview: Option<Run>) -> Page {
    let mut client = visit.permit("list_runs").await?.runs();
    let latest =
        ListRunsRequest { limit: PAGE_ROWS, cursor: visit.cursor(), newest_first: Some(true) };
    let runs = visit.listing(client.list_runs(latest).await)?;
    visit.show(RunsPage { visit, form, preview, runs })
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    visit: &'a Visit,
    run: Run,
}

async fn open(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("get_run").await?.runs();
    let run = client.get_run(RecordId { id }).await?.into_inner();
    visit.show(RunPage { visit: &visit, run })
}
