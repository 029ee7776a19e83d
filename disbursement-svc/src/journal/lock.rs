//! The lock on closed months. This database decides it, and dates its postings by it. The ledger is
//! told in turn with the postings, and then holds everyone else to it too.

pub mod store;

use jiff::civil::Date;
use platform::{Result, input};
use proto::{common::Empty, payment::SetLockRequest};
use rules::calendar::add_days;
use sqlx::PgConnection;

use super::Journal;
use crate::locks::{self, Lock};

/// The last closed day, if there is one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClosedThrough(pub Option<Date>);

impl ClosedThrough {
    /// No month is closed or reopened from now until the transaction ends.
    pub async fn hold(transaction: &mut PgConnection) -> Result<Self> {
        locks::shared(transaction, Lock::Periods).await?;
        store::closed_through(transaction).await
    }

    pub async fn in_ledger(journal: &Journal) -> Result<Self> {
        let day = journal.closed_months().get_lock(Empty {}).await?.into_inner().closed_through;
        Ok(Self(day.map(|day| input::date("closed_through", &day)).transpose()?))
    }

    pub fn includes(self, day: Date) -> bool {
        self.0.is_some_and(|last| day <= last)
    }

    pub fn first_open_day(self) -> Option<Date> {
        self.0.map(|last| add_days(last, 1))
    }

    /// The day in the books for something that happened on `day`.
    pub fn book_on(self, day: Date) -> Date {
        self.first_open_day().map_or(day, |first| first.max(day))
    }
}

/// Tells the ledger of the next change of the lock, if the postings before it have gone.
pub async fn send_next(
    journal: &Journal,
    transaction: &mut PgConnection,
) -> Result<Option<ClosedThrough>> {
    let Some(change) = store::take_due(transaction).await? else { return Ok(None) };
    let request = SetLockRequest {
        closed_through: change.closed_through.map(|day| day.to_string()),
        is_reopening: change.is_reopening,
        decided_at: change.decided_at.to_string(),
    };
    journal.closed_months().set_lock(request).await?;
    Ok(Some(ClosedThrough(change.closed_through.map(Date::from))))
}
