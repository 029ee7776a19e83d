//! Where payouts stand, and what needs a person.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::Date};
use money::Currency;
use proto::{
    common::{Empty, RecordId},
    disbursement::{Overview, ReportRequest, ReportRow},
    imports::{Import, ListImportsRequest},
    rpc::{self, reports},
};

use super::{approvals, imports, prelude::*};
use crate::console::{
    chart::{Chart, Point},
    unreadable,
};

const CHART_MONTHS: i32 = 12;
const MOST_IMPORT_TASKS: u32 = 10;

pub fn routes() -> Vec<Route> {
    vec![get("/console", home), post("/console/dismiss-import", dismiss_import)]
}

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage<'a> {
    context: &'a Context,
    overview: Overview,
    tasks: Vec<Task>,
    trends: Vec<Trend>,
}

struct Task {
    what: String,
    advice: String,
    href: String,
    urgent: bool,
    /// The id of the import that it is about, which a person can dismiss.
    import_id: Option<String>,
}

struct Trend {
    currency: Currency,
    until: String,
    payouts: Chart,
    fees: Chart,
}

async fn home(context: Context) -> Page {
    if let Some(first) = context.sections().first().filter(|section| !section.current) {
        return go_to(&first.href);
    }
    let overview = context.call(reports::GET_OVERVIEW, Empty {}).await?;

    let mut tasks = Vec::new();
    if context.may("list_imports") {
        let latest = ListImportsRequest {
            unresolved: Some(true),
            limit: Some(MOST_IMPORT_TASKS),
            newest_first: Some(true),
            ..Default::default()
        };
        let imports = context.attempt(context.call(rpc::imports::LIST_IMPORTS, latest).await);
        tasks = imports.unwrap_or_default().data.iter().map(import_task).collect();
    }
    if context.may("list_approvals") {
        let pending = context.attempt(approvals::count_pending(&context).await);
        tasks.extend(approval_task(pending.unwrap_or_default()));
    }
    tasks.extend(payout_tasks(&overview));
    tasks.sort_by_key(|task| !task.urgent);

    let mut months = None;
    if context.may("get_monthly_report") {
        months = context
            .attempt(context.call(reports::GET_MONTHLY_REPORT, ReportRequest::default()).await);
    }
    let trends = trends(&months.unwrap_or_default().data).ok_or_else(unreadable)?;
    context.show(OverviewPage { context: &context, overview, tasks, trends })
}

fn approval_task(pending: u64) -> Option<Task> {
    (pending > 0).then(|| Task {
        what: format!("{} waiting for approval", format::counted(pending, "request")),
        advice: "None takes effect until a second person has approved it.".into(),
        href: "/console/approvals".into(),
        urgent: false,
        import_id: None,
    })
}

async fn dismiss_import(context: Context) -> Page {
    context.call(rpc::imports::DISMISS_IMPORT, RecordId { id: context.typed("id") }).await?;
    go_to("/console")
}

fn import_task(import: &Import) -> Task {
    let (name, urgent) = (imports::name(import), import.status == "failed");
    let (what, advice) = if urgent {
        (format!("{name} failed to import"), format::sentence(import.error()))
    } else {
        let rows = format::counted(import.rejected, "rejected row");
        (format!("{rows} in {name}"), "Download, mend and send again.".into())
    };
    let import_id = Some(import.id.clone());
    Task { what, advice, href: link::import(&import.id), urgent, import_id }
}

fn payout_tasks(overview: &Overview) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut add = |count: u64, noun, state, advice: &str, href: &str, urgent| {
        if count > 0 {
            let what = format!("{} {state}", format::counted(count, noun));
            tasks.push(Task {
                what,
                advice: advice.into(),
                href: href.into(),
                urgent,
                import_id: None,
            });
        }
    };
    if let Some(run) = &overview.last_run {
        let (count, advice) = (run.failures.len() as u64, "Read why, then run again.");
        add(count, "merchant", "failed in the last run", advice, &link::run(&run.id), true);
    }
    add(
        overview.restored.into(),
        "restore",
        "to confirm before any bank file is made",
        "Import the statements since the backup first.",
        "/console/bank-files",
        true,
    );
    add(
        overview.open_bank_alerts,
        "alert",
        "from the bank",
        "Money may have left twice, or not at all.",
        "/console/bank-statements",
        true,
    );
    add(
        overview.unmatched_bank_entries,
        "bank booking",
        "not yet matched",
        "Match each to a payment, or explain it.",
        "/console/bank-statements/entries?status=unmatched",
        false,
    );
    add(
        overview.returned_disbursements,
        "disbursement",
        "returned by the bank",
        "Correct the bank details, then lift the hold.",
        "/console/disbursements?status=returned",
        true,
    );
    add(
        overview.merchants_behind,
        "merchant",
        "too far behind for the schedule",
        "Once all their orders are in, run with backfill.",
        "/console/runs?backfill=true",
        false,
    );
    add(
        overview.merchants_on_hold,
        "merchant",
        "on hold",
        "Left out of bank files until the hold is lifted.",
        "/console/merchants?status=on_hold",
        false,
    );
    add(
        overview.merchants_without_iban,
        "merchant",
        "owed money and without an IBAN",
        "An administrator can add bank details.",
        "/console/merchants",
        false,
    );
    add(
        overview.open_bank_files,
        "bank file",
        "not yet marked as paid",
        "Import the statement, or check with the bank.",
        "/console/bank-files",
        false,
    );
    tasks
}

/// For each currency, the twelve months up to its latest. None if a row cannot be read.
fn trends(rows: &[ReportRow]) -> Option<Vec<Trend>> {
    let mut currencies: BTreeMap<Currency, BTreeMap<Date, [i128; 2]>> = BTreeMap::new();
    for row in rows {
        let paid = format::minor_units(&row.amount_disbursed)?;
        let fees =
            format::minor_units(&row.order_fees)? + format::minor_units(&row.monthly_fees_amount)?;
        let months = currencies.entry(Currency::from_stored(&row.currency).ok()?).or_default();
        months.insert(format::first_day(row.month())?, [paid, fees]);
    }
    let trend = |(currency, months): (Currency, BTreeMap<Date, [i128; 2]>)| {
        let latest = *months.keys().next_back()?;
        let chart = |caption, series: usize| {
            let point = |back: i32| {
                let month = latest.saturating_sub(back.months());
                Point {
                    label: month.strftime("%b").to_string(),
                    name: month.strftime("%B %Y").to_string(),
                    minor: months.get(&month).map_or(0, |figures| figures[series]),
                }
            };
            Chart::new(caption, currency, (0..CHART_MONTHS).rev().map(point).collect())
        };
        let (payouts, fees) = (chart("Payouts", 0), chart("Commission and monthly fees", 1));
        Some(Trend { currency, until: latest.strftime("%B %Y").to_string(), payouts, fees })
    };
    currencies.into_iter().map(trend).collect()
}
