//! Previewing and starting a run, and the runs so far.

use platform::input::today;
use proto::{
    disbursement::{
        DisbursementList, ListDisbursementsRequest, ListRunsRequest, Run, RunList, StartRunRequest,
    },
    rpc::{disbursements, runs},
};
use serde::Deserialize;

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/runs", list),
        post("/console/runs", start),
        post("/console/runs/preview", preview),
        get("/console/runs/{id}", open),
    ]
}

#[derive(Deserialize)]
#[serde(default)]
struct RunForm {
    through: String,
    merchant: String,
    backfill: bool,
    /// Of the preview that the person saw.
    digest: String,
}

impl Default for RunForm {
    fn default() -> Self {
        Self {
            through: today().to_string(),
            merchant: String::new(),
            backfill: false,
            digest: String::new(),
        }
    }
}

#[derive(Template)]
#[template(path = "runs.html")]
struct RunsPage<'a> {
    context: &'a Context,
    form: RunForm,
    preview: Option<Run>,
    runs: RunList,
}

impl RunsPage<'_> {
    fn reaches_into_the_future(&self) -> bool {
        self.preview.as_ref().is_some_and(|run| run.through > today().to_string())
    }

    fn would_only_skip(&self) -> bool {
        let makes_nothing = |run: &Run| run.disbursements == 0 && run.monthly_fees == 0;
        self.preview.as_ref().is_some_and(|run| makes_nothing(run) && !run.skipped.is_empty())
    }
}

async fn list(context: Context) -> Page {
    let form: RunForm = context.query()?;
    show(&context, form, None).await
}

async fn preview(context: Context) -> Page {
    let form: RunForm = context.form()?;
    let preview = run(&context, &form, true).await?;
    show(&context, form, preview).await
}

/// A refusal comes with a new preview, so that the person sees what would be paid now.
async fn start(context: Context) -> Page {
    let form: RunForm = context.form()?;
    match run(&context, &form, false).await? {
        Some(run) => go_to(&link::run(&run.id)),
        None => preview(context).await,
    }
}

async fn run(context: &Context, form: &RunForm, dry_run: bool) -> Result<Option<Run>, Problem> {
    let request = StartRunRequest {
        through: form.through.clone(),
        backfill: Some(form.backfill),
        merchant_reference: given(&form.merchant),
        dry_run: Some(dry_run),
        digest: given(&form.digest).filter(|_| !dry_run),
    };
    Ok(context.attempt(context.call(runs::START_RUN, request).await))
}

async fn show(context: &Context, form: RunForm, preview: Option<Run>) -> Page {
    let latest =
        ListRunsRequest { limit: PAGE_ROWS, cursor: context.cursor(), newest_first: Some(true) };
    let runs = context.listing(context.call(runs::LIST_RUNS, latest).await)?;
    context.show(RunsPage { context, form, preview, runs })
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage<'a> {
    context: &'a Context,
    run: Run,
    disbursements: DisbursementList,
}

async fn open(context: Context) -> Page {
    let run = context.call(runs::GET_RUN, context.record_id()).await?;
    let mut disbursements = DisbursementList::default();
    if context.may("list_disbursements") {
        let own = ListDisbursementsRequest {
            run_id: Some(run.id.clone()),
            limit: PAGE_ROWS,
            cursor: context.cursor(),
            ..Default::default()
        };
        disbursements =
            context.listing(context.call(disbursements::LIST_DISBURSEMENTS, own).await)?;
    }
    context.show(RunPage { context: &context, run, disbursements })
}
