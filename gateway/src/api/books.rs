//! The journal, the accountant's reports, and closing months.

pub(crate) mod export;
mod plain_text;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use platform::input::quoted;
use proto::{
    disbursement::{PeriodChange, PeriodRequest},
    payment::{JournalLineList, ListJournalRequest, TrialBalance, TrialBalanceRequest},
    rpc::{accounting, journal, periods},
};

use self::export::Format;
use super::{Call, operation::Switch, prelude::*, reply::Success, rows::List};
use crate::Problem;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("get_trial_balance", "/v1/reports/trial-balance", STAFF)
            .handled_by(trial_balance)
            .uses(journal::GET_TRIAL_BALANCE)
            .answers_rows::<TrialBalance>()
            .summary("Get the trial balance")
            .describe("Each account's balance at the end of a day. A credit is above zero.")
            .slow(),
        get("list_journal", "/v1/journal", STAFF)
            .handled_by(list_journal)
            .uses(journal::LIST_JOURNAL)
            .answers_rows::<JournalLineList>()
            .answers(Success::file("text/plain"))
            .with(Switch::JournalFormat)
            .summary("Get the journal")
            .describe("Every leg, by the day that it counts for and then in order of booking.")
            .slow(),
        post("post_journal_entry", "/v1/journal", ADMIN)
            .calls(journal::POST_JOURNAL_ENTRY, Reply::Replayable)
            .summary("Post a journal entry of your own")
            .describe("One for a closed month is dated the first open day, and says so.")
            .idempotent()
            .may_wait()
            .example(
                r#"{"date": "2024-01-01", "currency": "EUR", "reason": "Opening balance",
                    "legs": [{"account": "system:bank", "debit": "5000.00"},
                             {"account": "system:opening", "credit": "5000.00"}]}"#,
            ),
        get("get_account_codes", "/v1/account-codes", STAFF)
            .calls(journal::GET_ACCOUNT_CODES, Reply::Rows)
            .summary("List your account codes"),
        put("put_account_codes", "/v1/account-codes", ADMIN)
            .calls(journal::PUT_ACCOUNT_CODES, Reply::Record)
            .summary("Set your account codes")
            .describe("Replaces all of them. The journal shows them for every date.")
            .example(
                r#"{"codes": [{"account": "system:revenue", "category": "commission",
                    "code": "4000"}, {"account": "merchant:*", "code": "1600"}]}"#,
            ),
        get("get_balances_report", "/v1/reports/balances", STAFF)
            .calls(accounting::GET_BALANCES, Reply::Rows)
            .summary("Report what merchants are owed")
            .refuses(&[UNKNOWN])
            .slow(),
        get("get_cover_report", "/v1/reports/cover", STAFF)
            .calls(accounting::GET_COVER, Reply::Rows)
            .summary("Compare what is owed with the bank's balance")
            .slow(),
        get("get_revenue_report", "/v1/reports/revenue", STAFF)
            .calls(accounting::GET_REVENUE, Reply::Rows)
            .summary("Report revenue by month and category")
            .slow(),
        get("get_revenue_bridge", "/v1/reports/revenue-bridge", STAFF)
            .calls(accounting::GET_REVENUE_BRIDGE, Reply::Rows)
            .summary("Bridge the yearly report to the ledger's revenue")
            .slow(),
        get("get_sellers_report", "/v1/reports/sellers", STAFF)
            .calls(accounting::LIST_SELLERS, Reply::AllRows)
            .summary("Report each seller's figures for DAC7"),
        get("list_periods", "/v1/periods", STAFF)
            .calls(periods::LIST_PERIODS, Reply::Rows)
            .summary("List closed months"),
        post("close_period", "/v1/periods/{month}/close", ADMIN)
            .handled_by(close)
            .uses(periods::CLOSE_PERIOD)
            .answers(Success::json::<PeriodChange>(StatusCode::OK, "Done, also for a repeat."))
            .summary("Close a month")
            .describe(
                "Books the accruals and the month's last charges, and locks it. A 409 \
                 `month_not_ready` lists in `open` what stops it, and a dry run gives that list \
                 with a 200. Once it has answered, the month's journal never changes.",
            )
            .example(r#"{"dry_run": true}"#)
            .refuses(&[CONFLICT, RULE])
            .slow(),
        post("reopen_period", "/v1/periods/{month}/reopen", ADMIN)
            .calls(periods::REOPEN_PERIOD, Reply::Record)
            .summary("Reopen the latest closed month")
            .describe("Undoes what its close booked. It must have no invoice.")
            .example(r#"{"dry_run": true}"#)
            .refuses(&[CONFLICT])
            .slow(),
    ]
}

async fn trial_balance(call: Call, request: TrialBalanceRequest) -> Result<Response, Problem> {
    if request.limit.is_some() || request.cursor.is_some() {
        return List::of(journal::GET_TRIAL_BALANCE.method)?.answer(call).await;
    }
    let format = if call.wants_csv()? { Format::Csv } else { Format::Json };
    export::trial_balance(call.session, request, format).await
}

async fn list_journal(call: Call, request: ListJournalRequest) -> Result<Response, Problem> {
    let format = match call.format() {
        None | Some("json") => Format::Json,
        Some("csv") => Format::Csv,
        Some("ledger") => Format::Ledger,
        Some(other) => {
            let detail = format!("format must be json, csv or ledger, and is {}", quoted(other));
            return Err(Problem::invalid("invalid_field", detail));
        }
    };
    if request.limit.is_none() && request.cursor.is_none() {
        return export::journal(call.session, request, format).await;
    }
    if format == Format::Ledger {
        let detail = "format=ledger takes no limit or cursor, since a page may split a transaction";
        return Err(Problem::invalid("invalid_field", detail));
    }
    List::of(journal::LIST_JOURNAL.method)?.answer(call).await
}

async fn close(call: Call, request: PeriodRequest) -> Result<Response, Problem> {
    let change = call.session.call(periods::CLOSE_PERIOD, request).await?;
    Ok(Json(unless_stopped(change)?).into_response())
}

/// A real close that something stops is a 409.
pub(crate) fn unless_stopped(change: PeriodChange) -> Result<PeriodChange, Problem> {
    if change.dry_run || change.open.is_empty() {
        return Ok(change);
    }
    let steps: Vec<&str> = change.open.iter().map(|item| item.detail.as_str()).collect();
    let mut detail = format!("{} cannot be closed yet: {}", change.month, steps.join("; "));
    if change.open.iter().all(|item| item.confirmable) {
        detail += ", or close it with confirm";
    }
    Err(Problem { open: change.open, ..Problem::new(CONFLICT, "month_not_ready", detail) })
}
