//! Where payouts stand, and what needs a person.

use std::collections::BTreeMap;

use jiff::{Timestamp, ToSpan, civil::Date};
use money::Currency;
use proto::{
    common::Empty,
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
/// Imports that went wrong are listed for this long, from among the latest few.
const IMPORT_TROUBLE_HOURS: i64 = 7 * 24;
const LATEST_IMPORTS: u32 = 200;
const MOST_IMPORT_TASKS: usize = 5;

pub fn routes() -> Vec<Route> {
    vec![get("/console", home)]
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
            limit: Some(LATEST_IMPORTS),
            newest_first: Some(true),
            ..Default::default()
        };
        let imports = context.attempt(context.call(rpc::imports::LIST_IMPORTS, latest).await);
        tasks = import_tasks(&imports.unwrap_or_default().data, Timestamp::now());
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
    })
}

fn import_tasks(imports: &[Import], now: Timestamp) -> Vec<Task> {
    let is_recent = |import: &&Import| {
        let sent = import.created_at.parse::<Timestamp>();
        sent.is_ok_and(|sent| (now.as_second() - sent.as_second()) / 3600 < IMPORT_TROUBLE_HOURS)
    };
    let task = |import: &Import| {
        let (name, urgent) = (imports::name(import), import.status == "failed");
        let (what, advice) = if urgent {
            (format!("{name} failed to import"), format::sentence(import.error()))
        } else if import.rejected > 0 {
            let rows = format::counted(import.rejected, "rejected row");
            (format!("{rows} in {name}"), "Download, mend and send again.".into())
        } else {
            return None;
        };
        Some(Task { what, advice, href: link::import(&import.id), urgent })
    };
    let real = imports.iter().filter(|import| !import.dry_run && import.voided_at.is_none());
    real.filter(is_recent).filter_map(task).take(MOST_IMPORT_TASKS).collect()
}

fn payout_tasks(overview: &Overview) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut add = |count: u64, noun, state, advice: &str, href: &str, urgent| {
        if count > 0 {
            let what = format!("{} {state}", format::counted(count, noun));
            tasks.push(Task { what, advice: advice.into(), href: href.into(), urgent });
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
