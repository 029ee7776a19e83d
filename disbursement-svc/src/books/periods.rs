//! Closing and reopening months.
//!
//! Each is one commit here, which also queues its postings and the change to the ledger's lock. What
//! is left after that commit is only delivery, which any replica finishes, whoever dies.

mod bookings;
mod close;
mod grpc;
mod open_items;
mod reopen;
pub mod store;

use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use jiff::civil::Date;
use platform::{Result, error::Refusal, events::Events, grpc::Upstream, seals::Chain};
use proto::{common::Check, disbursement as wire};
use rules::calendar::month_name;
use sqlx::{PgConnection, PgPool};

use crate::{
    database::minor_units,
    journal::{self, Journal, lock},
};

const POLL_EVERY: Duration = Duration::from_secs(1);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// A request stops waiting for the ledger once nothing has reached it for this long.
const LEDGER_PATIENCE: Duration = Duration::from_secs(15);

/// Cheap to clone.
#[derive(Clone)]
pub struct Closer {
    pub pool: PgPool,
    pub events: Events,
    pub journal: Journal,
    /// Verify's checks, which `lib.rs` hands down.
    pub verify: fn(PgPool, Journal) -> BoxFuture<'static, Result<Vec<Check>>>,
    /// For the checks of each database's seals.
    pub own_chain: Chain,
    pub other_services: Vec<Upstream>,
}

/// What an admin asks of a month.
#[derive(Debug, Clone, Copy)]
struct Request {
    /// Its first day.
    month: Date,
    is_dry_run: bool,
    is_confirmed: bool,
}

/// Finishes the closes and reopenings whose own requests did not.
pub async fn finish_forever(closer: Closer) {
    loop {
        if let Err(error) = closer.finish_next().await {
            tracing::warn!(%error, "the ledger's lock was not changed; trying again");
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
}

impl Closer {
    /// A month is announced only once the ledger has locked it, so that its journal is final.
    async fn finish_next(&self) -> Result<()> {
        if !lock::store::is_on_its_way(&self.pool).await? {
            return Ok(());
        }
        let mut transaction = self.pool.begin().await?;
        let Some(closed) = lock::send_next(&self.journal, &mut transaction).await? else {
            return Ok(());
        };
        let finished = store::mark_closed(&mut transaction, closed).await?;
        for period in shown(&mut transaction, finished).await? {
            self.events.emit(&mut transaction, "period.closed", &period).await?;
        }
        transaction.commit().await?;
        self.journal.wake();
        Ok(())
    }

    /// Waits until the ledger has all that is queued now. Says whether it has.
    async fn catch_up(&self) -> Result<bool> {
        let last = store::last_undelivered(&self.pool).await?;
        let mut progress = (None, Instant::now());
        self.journal.wake();
        loop {
            let next = store::first_undelivered(&self.pool).await?;
            let postings_wait = next.is_some() && next <= last;
            self.finish_next().await?;
            if !postings_wait && !lock::store::is_on_its_way(&self.pool).await? {
                return Ok(true);
            }
            if next != progress.0 && postings_wait {
                progress = (next, Instant::now());
            } else if progress.1.elapsed() > LEDGER_PATIENCE {
                return Ok(false);
            }
            tokio::time::sleep(LOOK_AGAIN_AFTER).await;
        }
    }

    /// For after the commit of a close or a reopening.
    async fn until_finished(&self, month: Date) -> Result<()> {
        if self.catch_up().await? {
            return Ok(());
        }
        let waiting = journal::store::backlog(&self.pool).await?.count;
        let detail = format!(
            "the change to {} is stored, and ends by itself once the ledger has taken {waiting} \
             postings; ask again to see it",
            month_name(month)
        );
        Err(Refusal::unavailable("ledger_behind", detail).into())
    }
}

async fn shown(
    connection: &mut PgConnection,
    periods: Vec<store::Period>,
) -> Result<Vec<wire::Period>> {
    let ids: Vec<i32> = periods.iter().map(|period| period.id).collect();
    let totals = store::totals(connection, &ids).await?;
    let show = |period: store::Period| wire::Period {
        month: month_name(*period.month),
        status: if period.closed_at.is_some() { "closed" } else { "closing" }.to_owned(),
        closed_at: period.closed_at.map(|at| at.to_string()),
        bookings: totals.iter().filter(|it| it.period_id == period.id).map(to_wire).collect(),
        closed_by: period.closed_by,
    };
    Ok(periods.into_iter().map(show).collect())
}

/// What the close that is in force booked in that month.
async fn booked_in(
    connection: &mut PgConnection,
    month: Date,
) -> Result<Vec<wire::PeriodBookings>> {
    let Some(period) = store::in_force(connection, month).await? else { return Ok(Vec::new()) };
    Ok(store::totals(connection, &[period.id]).await?.iter().map(to_wire).collect())
}

fn to_wire(totals: &store::Totals) -> wire::PeriodBookings {
    let currency = *totals.currency;
    wire::PeriodBookings {
        currency: currency.to_string(),
        accrued_sales: currency.format(totals.accrued_sales),
        accrued_commission: currency.format(totals.accrued_commission),
        accrued_minimum_fees: currency.format(totals.accrued_minimum_fees),
        in_transit: currency.format(totals.in_transit),
        receivable_fees: currency.format(minor_units(totals.receivable_fees)),
        receivable_vat: currency.format(minor_units(totals.receivable_vat)),
    }
}

impl Request {
    /// An answer in which nothing has happened yet.
    fn answer(self, status: &str) -> wire::PeriodChange {
        wire::PeriodChange {
            month: month_name(self.month),
            status: status.to_owned(),
            dry_run: self.is_dry_run,
            ..Default::default()
        }
    }
}
