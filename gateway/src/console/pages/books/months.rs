//! Closing and reopening months.

use jiff::{ToSpan, civil::Date};
use platform::input::today;
use proto::{
    disbursement::{ListPeriodsRequest, Period, PeriodChange, PeriodRequest},
    rpc::periods,
};

use super::{
    BooksPage,
    table::{Column, Table},
};
use crate::{api::books::unless_stopped, console::pages::prelude::*};

pub const PAGE: &str = "/console/books";
const CLOSE: &str = "/console/books/close";
const REOPEN: &str = "/console/books/reopen";

const MONTHS: &[Column] =
    &[("month", "Month"), ("status", "Status"), ("closed_by", "Closed by"), ("closed_at", "When")];
const BOOKINGS: &[Column] = &[
    ("accrued_sales", "Accrued: orders less refunds in no payout yet"),
    ("accrued_commission", "Accrued: their commission"),
    ("accrued_minimum_fees", "Accrued: minimum fees not yet booked"),
    ("in_transit", "Accrued: payments in transit"),
    ("receivable_fees", "Minimum fees to invoice"),
    ("receivable_vat", "VAT to invoice"),
];
const CONFIRMATIONS: &[(&str, &str)] = &[("false", "Stop the close"), ("true", "Close anyway")];

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, list), post(CLOSE, close), post(REOPEN, reopen)]
}

async fn list(context: Context) -> Page {
    show(&context, None).await
}

async fn show(context: &Context, preview: Option<PeriodChange>) -> Page {
    let request =
        ListPeriodsRequest { limit: PAGE_ROWS, cursor: context.cursor(), newest_first: Some(true) };
    let months = context.call(periods::LIST_PERIODS, request).await?;
    let lead = "Once a month is closed, its journal and trial balance never change.";
    let mut page = BooksPage::new(context, "Months", lead)?;
    let latest = months.data.first();
    if !context.is_past_first_page() {
        page.forms.extend(context.offer("close_period", close_form(latest)));
        page.forms.extend(latest.and_then(|it| context.offer("reopen_period", reopen_form(it))));
    }
    match (preview, latest) {
        (Some(preview), _) => add_preview(&mut page, &preview),
        (None, Some(latest)) => {
            let title = format!("What the close of {} booked", format::month(&latest.month));
            page.tables.push(Table::by_currency(&title, &latest.bookings, BOOKINGS));
        }
        (None, None) => {}
    }
    let closed =
        Table::of("Closed months", &months.data, MONTHS).or_else("No month is closed yet.");
    page.tables.push(closed.paged(months.next_cursor));
    context.show(page)
}

fn add_preview(page: &mut BooksPage, preview: &PeriodChange) {
    let month = format::month(&preview.month);
    for item in preview.open.iter().chain(&preview.confirmed) {
        let class = if item.confirmable { "warn" } else { "bad" };
        let count = if item.count > 1 { format!(" ({})", item.count) } else { String::new() };
        let text = format!("{}{count}: {}.", format::words(&item.code), item.detail);
        page.messages.push((class, text));
    }
    if preview.status == "closed" {
        page.messages.push(("good", format!("{month} is closed already.")));
    } else if preview.open.is_empty() {
        let months = format::counted(preview.months, "month");
        page.messages.push(("good", format!("Closing {month} would close {months}.")));
    }
    let title = format!("What the close of {month} books");
    page.tables.push(Table::by_currency(&title, &preview.bookings, BOOKINGS));
}

fn close_form(latest: Option<&Period>) -> Form {
    let after = |latest: &Period| format::first_day(&latest.month)?.checked_add(1.month()).ok();
    let next: Date = latest.and_then(after).unwrap_or(today().saturating_sub(1.month()));
    let month = Input::text("Month", "month").value(&next.strftime("%Y-%m").to_string());
    Form::new("Close a month", CLOSE.to_owned(), "Close the month")
        .explained("The first close takes all earlier months with it. Preview lists what is open.")
        .with(month.hint("Such as 2024-05.").required())
        .with(Input::choice("Unmatched entries and approvals", "confirm", CONFIRMATIONS))
        .with_preview()
        .unfolded()
}

fn reopen_form(latest: &Period) -> Form {
    Form::new("Reopen the latest month", REOPEN.to_owned(), "Reopen the month")
        .explained("This undoes what its close booked. It must have no invoice.")
        .with(Input::hidden("month", &latest.month))
        .dangerous()
}

async fn close(context: Context) -> Page {
    context.permit("close_period").await?;
    let dry_run = Some(context.typed("preview") == "true");
    let closing = async {
        let request = PeriodRequest { dry_run, ..context.request(&[])? };
        unless_stopped(context.call(periods::CLOSE_PERIOD, request).await?)
    };
    match context.attempt(closing.await) {
        Some(change) if !change.dry_run => go_to(&Notice::MonthClosed.at(PAGE)),
        preview => show(&context, preview).await,
    }
}

async fn reopen(context: Context) -> Page {
    let reopening = async { context.call(periods::REOPEN_PERIOD, context.request(&[])?).await };
    match context.attempt(reopening.await) {
        Some(_) => go_to(&Notice::MonthReopened.at(PAGE)),
        None => show(&context, None).await,
    }
}
