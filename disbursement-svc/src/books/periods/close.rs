//! Closing a month. A dry run is the same, without the commit.

use platform::{Result, audit, identity::Caller};
use proto::disbursement::{OpenItem, PeriodChange};
use rules::calendar::{month_name, next_month};
use serde_json::json;

use super::{Closer, Request, booked_in, bookings, open_items, store};
use crate::{
    journal::lock,
    locks::{self, Lock},
};

pub async fn close(closer: &Closer, caller: &Caller, request: Request) -> Result<PeriodChange> {
    let Request { month, is_dry_run, is_confirmed } = request;
    let closed = lock::store::closed_through(&closer.pool).await?;
    if closed.includes(month) {
        return closed_before(closer, request).await;
    }
    let items = open_items::list(closer, closed, month).await?;
    let (confirmed, open): (Vec<OpenItem>, Vec<OpenItem>) =
        items.into_iter().partition(|item| item.confirmable && is_confirmed);
    let is_stopped = open.iter().any(|item| !(item.confirmable && is_dry_run));
    let mut answer = PeriodChange { open, confirmed, ..request.answer("open") };
    if is_stopped {
        return Ok(answer);
    }

    let mut transaction = closer.pool.begin().await?;
    locks::exclusive(&mut transaction, Lock::Periods).await?;
    // Another close or a reopening may have come first.
    let closed = lock::store::closed_through(&mut *transaction).await?;
    if closed.includes(month) {
        transaction.rollback().await?;
        return closed_before(closer, request).await;
    }
    if let Some(item) = open_items::out_of_order(closed, month) {
        answer.open.push(item);
        return Ok(answer);
    }
    let first = match closed.first_open_day() {
        Some(first) => first,
        None => store::first_day(&mut transaction, month).await?.first_of_month(),
    };
    let mut next = first;
    while next <= month {
        bookings::book(&mut transaction, next, &caller.subject).await?;
        answer.months += 1;
        next = next_month(next);
    }
    answer.bookings = booked_in(&mut transaction, month).await?;
    if is_dry_run {
        transaction.rollback().await?;
        return Ok(answer);
    }

    lock::store::enqueue(&mut transaction, false).await?;
    let mut detail = format!("closed from {} through {}", month_name(first), answer.month);
    for OpenItem { code, count, .. } in &answer.confirmed {
        detail += &format!("; confirmed {code}: {count}");
    }
    let answer = PeriodChange { status: "closed".to_owned(), ..answer };
    let entry = audit::Entry::new("period.closed", &answer.month).detail(detail);
    entry
        .before(&json!({"status": "open"}))
        .after(&answer)
        .record(&mut transaction, caller)
        .await?;
    transaction.commit().await?;
    closer.until_finished(month).await?;
    Ok(answer)
}

/// A repeat changes nothing, but also answers only once the month's journal is final.
async fn closed_before(closer: &Closer, request: Request) -> Result<PeriodChange> {
    if lock::store::is_on_its_way(&closer.pool).await? {
        closer.until_finished(request.month).await?;
    }
    let mut connection = closer.pool.acquire().await?;
    let bookings = booked_in(&mut connection, request.month).await?;
    Ok(PeriodChange { bookings, ..request.answer("closed") })
}
