//! Recomputes the disbursements from their stored rows, and compares them with the ledger.
//!
//! This database is read in one snapshot, so work that goes on meanwhile raises no false alarm.
//! Postgres does the counting, and memory here does not grow with the data.

mod faults;
pub mod ledger;
mod orders;
mod pricing;
mod repost;

use faults::Faults;
use platform::{
    Error, Result,
    identity::{Caller, Role},
};
use proto::{
    common::{Check, Empty},
    disbursement::{Reposted, Verification, books_server::Books},
};
use sqlx::{PgConnection, PgPool};
use tokio::sync::Semaphore;
use tonic::{Request, Response, Status};

use crate::app::App;

/// Each reads every order, so more at once would finish no sooner and would starve other work.
static SNAPSHOTS: Semaphore = Semaphore::const_new(2);

/// The checks that SQL makes alone: name, what holds if it passes, and a query for each fault.
const IN_SQL: [(&str, &str, &str); 9] = [
    (
        "orders_paid_once",
        "each order that is due is in exactly one disbursement",
        include_str!("verify/paid_once.sql"),
    ),
    (
        "imports_are_whole",
        "each import still has the orders and refunds that it accepted",
        include_str!("verify/imports.sql"),
    ),
    (
        "refunds_within_orders",
        "no order is refunded by more than its amount",
        include_str!("verify/refunds.sql"),
    ),
    (
        "disbursements_equal_lines",
        "each disbursement is the sum of its orders, refunds and fees",
        include_str!("verify/lines.sql"),
    ),
    (
        "debts_carried_forward",
        "each disbursement brings in the debt that the one before left",
        include_str!("verify/debts.sql"),
    ),
    (
        "monthly_totals_agree",
        "the totals behind reports and minimum fees equal the disbursements",
        include_str!("verify/months.sql"),
    ),
    (
        "runs_equal_disbursements",
        "the totals that runs reported equal the disbursements and minimum fees",
        include_str!("verify/runs.sql"),
    ),
    (
        "bank_files_agree",
        "each bank file is as it was made, and each status follows from the payments",
        include_str!("verify/bank.sql"),
    ),
    (
        "merchant_accounts_hold_what_is_owed",
        "each step has its posting, and each merchant's account holds what is not yet sent",
        include_str!("verify/postings.sql"),
    ),
];

#[tonic::async_trait]
impl Books for App {
    async fn verify(&self, request: Request<Empty>) -> Result<Response<Verification>, Status> {
        Caller::of(&request, &[Role::Operator])?;
        Ok(Response::new(verify(self).await?))
    }

    async fn repost(&self, request: Request<Empty>) -> Result<Response<Reposted>, Status> {
        let caller = Caller::admin(&request)?;
        Ok(Response::new(repost::repost(self, &caller).await?))
    }
}

async fn verify(app: &App) -> Result<Verification> {
    let in_ledger = async {
        let mut checks = app.ledger().verify_ledger(Empty {}).await?.into_inner().checks;
        // Counted first, so that 0 means that the comparison saw every posting made until then.
        let pending = "select count(*) from postings where posted_at is null and refusal is null";
        let pending: i64 = sqlx::query_scalar(pending).fetch_one(&app.pool).await?;
        checks.push(ledger::check(app).await?);
        Ok::<_, Error>((checks, pending.unsigned_abs()))
    };
    let ((mut checks, pending_postings), own) = tokio::try_join!(in_ledger, own_rows(&app.pool))?;
    checks.extend(own);
    Ok(Verification { ok: checks.iter().all(|check| check.ok), pending_postings, checks })
}

/// The checks that need nothing but this database.
async fn own_rows(pool: &PgPool) -> Result<Vec<Check>> {
    let _turn = SNAPSHOTS.acquire().await.map_err(Error::internal)?;
    let begin = "begin isolation level repeatable read read only; set local work_mem = '64MB'";
    let snapshot: &mut PgConnection = &mut *pool.begin_with(begin).await?;
    let mut repricing = pricing::Repricing::start(snapshot).await?;
    let mut checks = vec![orders::check(snapshot, &mut repricing).await?];
    checks.push(repricing.finish(snapshot).await?);
    for (name, holds, query) in IN_SQL {
        checks.push(Faults::selected_by(snapshot, query).await?.into_check(name, holds));
    }
    Ok(checks)
}
