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
use platform::{Error, Result, identity::Caller};
use proto::{
    common::{Check, Empty},
    disbursement::{Reposted, Verification, books_server::Books},
};
use sqlx::PgPool;
use tokio::sync::Semaphore;
use tonic::{Request, Response};

use crate::{
    access::{Reply, STAFF},
    bank::Bank,
    journal::{self, Journal, comparison::Comparison},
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
        let (mut verification, own) =
            tokio::try_join!(against_ledger(&self.pool, &self.journal), own_rows(&self.pool))?;
        verification.checks.extend(own);
        verification.ok = verification.checks.iter().all(|check| check.ok);
        Ok(Response::new(verification))
    }

    async fn repost(&self, request: Request<Empty>) -> Reply<Reposted> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(repost::repost(&self.bank, &caller).await?))
    }
}

/// The ledger's own checks, and whether it has booked what this database has queued.
async fn against_ledger(pool: &PgPool, journal: &Journal) -> Result<Verification> {
    let mut checks = journal.ledger().verify_ledger(Empty {}).await?.into_inner().checks;
    // Counted first, so that 0 means that the comparison saw every posting made until then.
    let backlog = journal::store::backlog(pool).await?;
    let pending_postings = (backlog.count - backlog.refused).unsigned_abs();

    let mut comparison = Comparison::start(journal).await?;
    let mut faults = Faults::default();
    while let Some(found) = comparison.next().await? {
        for (key, disagreement) in found {
            faults.add(format!("posting {key} {disagreement}"));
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
