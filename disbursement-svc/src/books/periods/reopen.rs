//! Reopening the latest closed month. Nothing is removed: each posting of its close is undone.

use platform::{Result, audit, error::Refusal, identity::Caller};
use proto::disbursement::PeriodChange;
use rules::{calendar::month_name, closing::Closing};
use serde_json::json;

use super::{Closer, Request, booked_in, store};
use crate::{
    books::invoices,
    journal::lock,
    locks::{self, Lock},
};

pub async fn reopen(closer: &Closer, caller: &Caller, request: Request) -> Result<PeriodChange> {
    let Request { month, is_dry_run, .. } = request;
    let name = month_name(month);
    let mut transaction = closer.pool.begin().await?;
    locks::exclusive(&mut transaction, Lock::Periods).await?;
    let closed = lock::store::closed_through(&mut *transaction).await?;
    if let Some(last_day) = closed.0.filter(|last_day| *last_day > month.last_of_month()) {
        let latest = month_name(last_day);
        let detail = format!("only the latest closed month can be reopened, which is {latest}");
        return Err(Refusal::conflict("later_month_closed", detail).into());
    }
    let Some(period) = store::in_force(&mut transaction, month).await? else {
        if store::closings(&mut transaction, month).await? == 0 {
            return Err(Refusal::conflict("month_open", format!("{name} is not closed")).into());
        }
        transaction.rollback().await?;
        closer.until_finished(month).await?;
        return Ok(request.answer("open"));
    };
    if period.closed_at.is_none() {
        let detail = format!("{name} is still being closed; try again shortly");
        return Err(Refusal::conflict("month_closing", detail).into());
    }
    if invoices::store::is_invoiced(&mut transaction, period.id).await? {
        let detail =
            format!("{name} has invoices, so it stays closed; correct it by an adjustment");
        return Err(Refusal::conflict("month_invoiced", detail).into());
    }
    let bookings = booked_in(&mut transaction, month).await?;
    store::mark_reopened(&mut transaction, period.id, &caller.subject).await?;
    let answer = |status| PeriodChange { months: 1, bookings, ..request.answer(status) };
    if is_dry_run {
        transaction.rollback().await?;
        return Ok(answer("closed"));
    }

    // The lock goes first, so that the ledger takes these postings on their own days.
    lock::store::enqueue(&mut transaction, true).await?;
    let closing = Closing { month, number: period.number, actor: &caller.subject };
    let undone = store::undo_postings(&mut transaction, closing).await?;
    let detail = format!("{undone} postings of its close by {} were undone", period.closed_by);
    let answer = answer("open");
    let entry = audit::Entry::new("period.reopened", &name).detail(detail);
    entry
        .before(&json!({"status": "closed"}))
        .after(&answer)
        .record(&mut transaction, caller)
        .await?;
    closer.events.emit(&mut transaction, "period.reopened", &answer).await?;
    transaction.commit().await?;
    closer.until_finished(month).await?;
    Ok(answer)
}
