//! An account's entries, in the order in which they were committed.

mod store;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use platform::{Error, Result, db::Sql, input::DateRange, page::Page};
use sqlx::PgPool;

use crate::{
    account::Account,
    ledger::{TICK, Transaction},
};

/// Entries read for each page of payments.
const PAYMENTS_PAGE: i64 = 500;

#[derive(Debug, sqlx::FromRow)]
pub struct Line {
    #[sqlx(flatten)]
    pub transaction: Transaction,
    #[sqlx(try_from = "Sql<Timestamp>")]
    pub at: Timestamp,
    pub change: i64,
    pub balance_after: i64,
}

/// The times between two others, which are both left out.
#[derive(Debug, Clone, Copy)]
struct Window {
    after: Timestamp,
    before: Timestamp,
}

/// One more line than the page holds, if there is one.
pub async fn page(
    pool: &PgPool,
    account: &Account,
    days: DateRange,
    page: &Page<Timestamp>,
    newest_first: bool,
) -> Result<Vec<Line>> {
    let end = days.to.tomorrow().map_err(Error::internal)?;
    let mut window = Window { after: start_of(days.from)? - TICK, before: start_of(end)? };
    match page.after.map(|cursor| cursor.clamp(window.after, window.before)) {
        Some(cursor) if newest_first => window.before = cursor,
        Some(cursor) => window.after = cursor,
        None => {}
    }
    store::lines(pool, account.number, window, page.fetch(), newest_first).await
}

/// Payments between a user and others, and the time after which to look for more.
pub struct Payments {
    pub transactions: Vec<Transaction>,
    pub more_after: Option<Timestamp>,
}

/// The payments among the account's next entries, which may be none even if more follow.
pub async fn payments(pool: &PgPool, account: &Account, after: Timestamp) -> Result<Payments> {
    let window = Window { after: after.max(Timestamp::UNIX_EPOCH), before: Timestamp::MAX };
    let lines = store::lines(pool, account.number, window, PAYMENTS_PAGE, false).await?;
    let more_after = lines.get(PAYMENTS_PAGE as usize - 1).map(|last| last.at);
    let transactions = lines.into_iter().map(|line| line.transaction);
    Ok(Payments { transactions: transactions.filter(is_between_users).collect(), more_after })
}

fn is_between_users(Transaction { movement, .. }: &Transaction) -> bool {
    !movement.sender.is_internal() && !movement.recipient.is_internal()
}

pub fn start_of(day: Date) -> Result<Timestamp> {
    TimeZone::UTC.to_timestamp(day.into()).map_err(Error::internal)
}
