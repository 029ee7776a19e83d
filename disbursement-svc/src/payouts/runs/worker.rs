//! Works through the tasks of whatever runs are under way, beside every other replica's workers.

use std::time::Duration;

use platform::{Result, copy::column, telemetry::trace};
use sqlx::{PgConnection, PgTransaction};
use tracing::Instrument;
use uuid::Uuid;

use super::{
    Runner, expected,
    settle::{Settled, Totals, settle},
    store::{
        self,
        tasks::{self, Claim, Outcome},
    },
    summary, write,
};
use crate::{
    database,
    journal::lock::ClosedThrough,
    locks::{self, Lock},
    merchants,
    payouts::disbursements,
};

/// How soon another replica's run, or a task that is due again, is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);
/// After a run with this many disbursements, the queues are worth clearing of dead rows.
const VACUUM_AFTER: u64 = 5000;

pub async fn work_forever(runner: Runner) {
    let mut started = runner.started.subscribe();
    loop {
        match work(&runner).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "runs could not be worked on"),
        }
        let _ = tokio::time::timeout(POLL_EVERY, started.changed()).await;
    }
}

/// Takes one batch of tasks, and closes the runs that have none left. Says whether it found any.
pub async fn work(runner: &Runner) -> Result<bool> {
    let mut transaction = database::begin_by_index(&runner.pool).await?;
    let Some(claim) = tasks::claim(&mut transaction).await? else {
        transaction.rollback().await?;
        close_finished(runner).await?;
        return Ok(false);
    };
    let span = trace::resume("payouts", &claim.traceparent);
    pay_or_put_back(runner, transaction, &claim).instrument(span).await?;
    close_finished(runner).await?;
    Ok(true)
}

async fn pay_or_put_back(runner: &Runner, claimed: PgTransaction<'_>, claim: &Claim) -> Result<()> {
    let Err(error) = pay(claimed, claim).await else { return Ok(()) };
    // The cause of a fault on our side goes to the log alone.
    let reason = error.into_refusal().detail;
    let mut connection = runner.pool.acquire().await?;
    tasks::fail(&mut connection, claim.run_id, &claim.merchant_ids, &reason).await
}

async fn pay(mut transaction: PgTransaction<'_>, claim: &Claim) -> Result<()> {
    // Before the positions are read, since a close can take a waiting minimum fee out of them.
    let closed = ClosedThrough::hold(&mut transaction).await?;
    // Two runs at once take turns on a merchant's row, and the second finds its days already run.
    merchants::store::lock(&mut transaction, &claim.merchant_ids).await?;
    // Whatever arrives from here on leaves a wake call that no run can take before this commits.
    locks::shared(&mut transaction, Lock::RunDay).await?;
    let merchants = merchants::store::by_ids(&mut transaction, &claim.merchant_ids).await?;
    let mut settled = settle(&mut transaction, merchants, claim.cutoff).await?;
    if claim.is_previewed {
        let marks = column(&settled, |one| (one.merchant.id, expected::mark(one)));
        let changed = tasks::fail_unexpected(&mut transaction, claim.run_id, &marks).await?;
        settled.retain(|one| !changed.contains(&one.merchant.id));
    }
    write::settlements(&mut transaction, &settled, &claim.actor, closed).await?;
    let busy_days =
        column(&settled, |one| (one.merchant.id, one.settlement.position.next_busy_day()));
    store::idle::rest_until(&mut transaction, &busy_days, claim.cutoff).await?;
    if !claim.backfill {
        disbursements::announce(&mut transaction, "disbursement.created", &made(&settled)).await?;
    }

    let outcomes = settled.iter().map(outcome).collect::<Result<Vec<_>>>()?;
    tasks::record(&mut transaction, claim.run_id, &outcomes).await?;
    for Settled { merchant, failure, .. } in &settled {
        if let Some(failure) = failure {
            tasks::fail(&mut transaction, claim.run_id, &[merchant.id], &failure.to_string())
                .await?;
        }
    }
    Ok(transaction.commit().await?)
}

/// The references of the disbursements.
fn made(all: &[Settled]) -> Vec<String> {
    let mut references = Vec::new();
    for Settled { merchant, settlement, .. } in all {
        let dates = settlement.payouts.iter().map(|payout| payout.date);
        references.extend(dates.map(|date| disbursements::reference(&merchant.code, date)));
    }
    references
}

fn outcome(settled: &Settled) -> Result<Outcome> {
    Ok(Outcome {
        merchant_id: settled.merchant.id,
        currency: settled.merchant.terms.currency,
        totals: Totals::of(&settled.settlement)?,
        last_payout_day: settled.settlement.payouts.last().map(|payout| payout.date),
        is_done: settled.failure.is_none(),
    })
}

async fn close_finished(runner: &Runner) -> Result<()> {
    for (id, traceparent) in store::ready_to_close(&runner.pool).await? {
        let mut transaction = runner.pool.begin().await?;
        let closing = close(runner, &mut transaction, id);
        let disbursements = closing.instrument(trace::resume("run end", &traceparent)).await?;
        transaction.commit().await?;
        runner.finished.send_replace(());
        runner.journal.wake();
        if disbursements >= VACUUM_AFTER {
            store::vacuum_queues(&runner.pool).await?;
        }
    }
    Ok(())
}

/// Says how many disbursements the run made, or 0 where another worker has closed it.
async fn close(runner: &Runner, transaction: &mut PgConnection, id: Uuid) -> Result<u64> {
    if !store::close(transaction, id).await? {
        return Ok(0);
    }
    store::totals::keep(transaction, id).await?;
    store::totals::fold_months(transaction).await?;
    let run = summary::get(transaction, id).await?;
    tracing::info!(run = run.id, run.through, run.status, run.disbursements, "run finished");
    runner.events.emit(transaction, &format!("run.{}", run.status), &run).await?;
    runner.events.emit_all(transaction, "merchant.needs_run", &run.skipped).await?;
    Ok(run.disbursements)
}
