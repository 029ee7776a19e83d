//! The home page: the month's checklist, the cash that is needed, and what waits for a person.

mod checklist;
mod tasks;
mod trends;

use proto::{
    common::{Empty, RecordId},
    disbursement::{Checklist, Overview, ReportRequest},
    imports::{Import, ListImportsRequest},
    rpc::{checklists, imports, reports},
};

use self::{
    checklist::{Step, Waiting},
    tasks::Task,
    trends::Trend,
};
use super::{approvals, prelude::*};
use crate::console::unreadable;

const MOST_IMPORT_TASKS: u32 = 10;

pub fn routes() -> Vec<Route> {
    vec![get("/console", home), post("/console/dismiss-import", dismiss_import)]
}

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage<'a> {
    context: &'a Context,
    overview: Overview,
    checklist: Option<Checklist>,
    steps: Vec<Step>,
    tasks: Vec<Task>,
    trends: Vec<Trend>,
}

impl OverviewPage<'_> {
    fn steps_done(&self) -> usize {
        self.steps.iter().filter(|step| step.is_done).count()
    }
}

async fn home(context: Context) -> Page {
    if let Some(first) = context.sections().first().filter(|section| !section.current) {
        return go_to(&first.href);
    }
    let overview = context.call(reports::GET_OVERVIEW, Empty {}).await?;
    let unresolved = unresolved_imports(&context).await;
    let mut waiting = Waiting { imports: unresolved.len(), approvals: 0 };
    if context.may("list_approvals") {
        let pending = context.attempt(approvals::count_pending(&context).await);
        waiting.approvals = pending.unwrap_or_default();
    }
    let mut tasks: Vec<Task> = unresolved.iter().map(tasks::of_import).collect();
    tasks.extend(tasks::of_approvals(waiting.approvals));
    tasks.extend(tasks::of_payouts(&overview));
    tasks.sort_by_key(|task| !task.urgent);

    let (mut checklist, mut months) = (None, None);
    if context.may("get_checklist") {
        checklist = context.attempt(context.call(checklists::GET_CHECKLIST, Empty {}).await);
    }
    if context.may("get_monthly_report") {
        months = context
            .attempt(context.call(reports::GET_MONTHLY_REPORT, ReportRequest::default()).await);
    }
    let steps = checklist.iter().flat_map(|it| checklist::steps(&context, it, &waiting)).collect();
    let trends = trends::of(&months.unwrap_or_default().data).ok_or_else(unreadable)?;
    context.show(OverviewPage { context: &context, overview, checklist, steps, tasks, trends })
}

async fn unresolved_imports(context: &Context) -> Vec<Import> {
    if !context.may("list_imports") {
        return Vec::new();
    }
    let latest = ListImportsRequest {
        unresolved: Some(true),
        limit: Some(MOST_IMPORT_TASKS),
        newest_first: Some(true),
        ..Default::default()
    };
    context.attempt(context.call(imports::LIST_IMPORTS, latest).await).unwrap_or_default().data
}

async fn dismiss_import(context: Context) -> Page {
    context.call(imports::DISMISS_IMPORT, RecordId { id: context.typed("id") }).await?;
    go_to("/console")
}
