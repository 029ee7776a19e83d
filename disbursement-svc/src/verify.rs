//! Recomputes the disbursements from their stored rows, and compares them with the ledger.
//!
//! This database is read in one snapshot, so work that goes on meanwhile raises no false alarm.
//! Postgres does the counting, and memory here does not grow with the data.

pub mod daily_digest;
mod faults;
mod orders;
mod pricing;
mod repost;
mod store;

use faults::Faults;
use futures::{FutureExt, future::BoxFuture};
use platform::{Error, Result, identity::Caller};
use proto::{
    common::{Check, Empty},
    disbursement::{Reposted, Verification, books_server::Books},
};
use rules::closing::{CLOSE_KEY, REOPEN_KEY};
use sqlx::PgPool;
use tokio::sync::Semaphore;
use tonic::{Request, Response};

use crate::{
    access::{Reply, STAFF},
    bank::Bank,
    journal::{
        self, Journal,
        comparison::{Comparison, Disagreement},
        lock::ClosedThrough,
    },
};

/// Each reads every order, so more at once would finish no sooner and would starve other work.
static SNAPSHOTS: Semaphore = Semaphore::const_new(2);

pub struct BooksService {
    pub pool: PgPool,
    pub journal: Journal,
    pub bank: Bank,
}

#[tonic::async_trait]
impl Books for BooksService {
    async fn verify(&self, request: Request<Empty>) -> Reply<Verification> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(everything(&self.pool, &self.journal, LostCloses::AreFaults).await?))
    }

    async fn repost(&self, request: Request<Empty>) -> Reply<Reposted> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(repost::repost(&self.bank, &caller).await?))
    }
}

/// What to make of a close that the ledger has, and that this database lost in a restore.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LostCloses {
    AreFaults,
    /// Closing the month again is the way to mend it, so it must not stop that.
    AreExpected,
}

pub fn before_close(pool: PgPool, journal: Journal) -> BoxFuture<'static, Result<Vec<Check>>> {
    async move { Ok(everything(&pool, &journal, LostCloses::AreExpected).await?.checks) }.boxed()
}

async fn everything(pool: &PgPool, journal: &Journal, lost: LostCloses) -> Result<Verification> {
    let (mut verification, own) =
        tokio::try_join!(against_ledger(pool, journal, lost), own_rows(pool))?;
    verification.checks.extend(own);
    verification.checks.push(ledger_lock(pool, journal).await?);
    verification.ok = verification.checks.iter().all(|check| check.ok);
    Ok(verification)
}

/// Ours is read on both sides of the ledger's, since a month may be closed or reopened meanwhile.
async fn ledger_lock(pool: &PgPool, journal: &Journal) -> Result<Check> {
    let before = store::locked_through(pool).await?;
    let in_ledger = ClosedThrough::in_ledger(journal).await?;
    let ours = ClosedThrough(before.min(store::locked_through(pool).await?));
    let mut faults = Faults::default();
    if let Some(day) = ours.0.filter(|_| in_ledger < ours) {
        faults.add(format!("the books are closed through {day}, and the ledger is not; repost"));
    }
    Ok(faults.into_check("ledger_locks_closed_months", "the ledger has locked each closed month"))
}

/// The ledger's own checks, and whether it has booked what this database has queued.
async fn against_ledger(
    pool: &PgPool,
    journal: &Journal,
    lost: LostCloses,
) -> Result<Verification> {
    let mut checks = journal.ledger().verify_ledger(Empty {}).await?.into_inner().checks;
    // Counted first, so that 0 means that the comparison saw every posting made until then.
    let backlog = journal::store::backlog(pool).await?;
    let pending_postings = (backlog.count - backlog.refused).unsigned_abs();

    let mut comparison = Comparison::start(journal).await?;
    let mut faults = Faults::default();
    while let Some(found) = comparison.next().await? {
        for (key, disagreement) in found {
            let is_of_lost_close = disagreement == Disagreement::OnlyInLedger
                && (key.starts_with(CLOSE_KEY) || key.starts_with(REOPEN_KEY));
            if !is_of_lost_close || lost == LostCloses::AreFaults {
                faults.add(format!("posting {key} {disagreement}"));
            }
        }
    }
    let holds = format!("{} postings are in the ledger or on their way", comparison.compared);
    checks.push(faults.into_check("ledger_agrees_with_disbursements", &holds));
    Ok(Verification { pending_postings, checks, ..Verification::default() })
}

/// The checks that need nothing but this database.
pub async fn own_rows(pool: &PgPool) -> Result<Vec<Check>> {
    let _turn = SNAPSHOTS.acquire().await.map_err(Error::internal)?;
    let mut snapshot = store::begin_snapshot(pool).await?;
    let mut repricing = pricing::Repricing::start(&mut snapshot).await?;
    let mut checks = vec![orders::check(&mut snapshot, &mut repricing).await?];
    checks.push(repricing.finish(&mut snapshot).await?);
    for check in &store::SQL_CHECKS {
        let faults = Faults::read(store::faults(&mut snapshot, check)).await?;
        checks.push(faults.into_check(check.name, check.holds));
    }
    Ok(checks)
}
