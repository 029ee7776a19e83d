//! The month's seven steps, each with where it stands.

use proto::disbursement::Checklist;

use crate::console::{context::Context, format, link};

pub struct Step {
    pub name: &'static str,
    pub is_done: bool,
    pub detail: String,
    /// None where the person may not open the step's page.
    pub href: Option<String>,
}

/// What other services know of the month.
#[derive(Default)]
pub struct Waiting {
    pub imports: usize,
    pub approvals: u64,
}

/// Whether a step is done, and the sentence that says so or what is left.
type Standing = (bool, String);

pub fn steps(context: &Context, month: &Checklist, waiting: &Waiting) -> Vec<Step> {
    let of_month = |path| link::with_query(path, &[("month", &month.month)]);
    let steps = [
        ("Import", "list_imports", "/console/imports".to_owned(), import(month, waiting)),
        ("Run", "list_runs", "/console/runs".to_owned(), run(month)),
        ("Approve", "list_approvals", "/console/approvals".to_owned(), approve(waiting)),
        ("Pay", "list_bank_files", "/console/bank-files".to_owned(), pay(month)),
        ("Reconcile", "list_bank_statements", "/console/bank-statements".into(), reconcile(month)),
        ("Close", "list_periods", "/console/books".to_owned(), close(month)),
        ("Invoice", "list_invoices", of_month("/console/invoices"), invoice(month)),
    ];
    let step = |(name, operation, href, (is_done, detail)): (_, _, _, Standing)| Step {
        name,
        is_done,
        detail,
        href: context.may(operation).then_some(href),
    };
    steps.into_iter().map(step).collect()
}

fn done(detail: impl Into<String>) -> Standing {
    (true, detail.into())
}

fn to_do(detail: impl Into<String>) -> Standing {
    (false, detail.into())
}

fn import(month: &Checklist, waiting: &Waiting) -> Standing {
    match &month.latest_order {
        _ if waiting.imports > 0 => {
            to_do(format!("{} to mend or dismiss.", format::counted(waiting.imports, "file")))
        }
        Some(day) => done(format!("The month's latest order is of {}.", format::day(day))),
        None if month.is_closed => done("The month had no orders."),
        None => to_do("The month has no orders yet."),
    }
}

fn run(month: &Checklist) -> Standing {
    let until = if month.has_ended { "the month's last day" } else { "yesterday" };
    if month.is_run {
        done(format!("Payouts are worked out through {until}."))
    } else {
        to_do(format!("Work out the payouts through {until}."))
    }
}

fn approve(waiting: &Waiting) -> Standing {
    match waiting.approvals {
        0 => done("Nothing waits for a second person."),
        count => to_do(format!("{} for a second person.", format::counted(count, "request"))),
    }
}

fn pay(month: &Checklist) -> Standing {
    match month.unsent_disbursements {
        0 if month.is_run => done("No payout of the month is left to send."),
        0 => to_do("After the run, make a bank file."),
        count => to_do(format!("{} to send, or held back.", format::counted(count, "payout"))),
    }
}

fn reconcile(month: &Checklist) -> Standing {
    let (unmatched, unconfirmed) = (month.unmatched_bank_entries, month.sent_disbursements);
    if unmatched > 0 {
        let bookings = format::counted(unmatched, "bank booking");
        return to_do(format!("{bookings} to match or explain."));
    }
    if unconfirmed > 0 {
        let payouts = format::counted(unconfirmed, "payout");
        return to_do(format!("{payouts} not yet seen on a bank statement."));
    }
    let last_day = format::first_day(&month.month).map(|day| day.last_of_month().to_string());
    match &month.statements_through {
        Some(day) if Some(day) >= last_day.as_ref() => {
            done(format!("All is matched, with statements up to {}.", format::day(day)))
        }
        _ if month.is_closed => done("No bank booking of the month is left to match."),
        Some(day) => to_do(format!("The statements end on {}.", format::day(day))),
        None => to_do("Import the bank's statement for the month."),
    }
}

fn close(month: &Checklist) -> Standing {
    if month.is_closed {
        done("The month is closed, and its figures cannot change.")
    } else if month.has_ended {
        to_do("Close the month, so that its figures cannot change.")
    } else {
        to_do("Once the month is over.")
    }
}

fn invoice(month: &Checklist) -> Standing {
    match month.missing_invoices {
        _ if !month.is_closed => to_do("Once the month is closed."),
        0 => done("Every merchant that was charged has its invoice."),
        count => to_do(format!("{} to invoice.", format::counted(count, "merchant"))),
    }
}
