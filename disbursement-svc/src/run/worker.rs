//! Works through the shares of whatever runs are under way, beside every other replica's workers.

use std::time::Duration;

use platform::{Error, Result, telemetry::trace};
use sqlx::{PgConnection, PgTransaction};
use tracing::Instrument;
use uuid::Uuid;

use super::{
    load,
    share::{self, Claim},
    summary, write,
};
use crate::{app::App, merchant};

/// How soon another replica's run, or a share that is due again, is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);
/// After a run with this many disbursements, the queue of lots is worth clearing of dead rows.
const VACUUM_AFTER: u64 = 5000;

pub async fn work_forever(app: App) {
    let mut started = app.runs.started.subscribe();
    loop {
        match work(&app).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "runs could not be worked on"),
        }
        let _ = tokio::time::timeout(POLL_EVERY, started.changed()).await;
    }
}

/// Takes one batch of shares, and closes the runs that have none left. Says whether it found any.
pub async fn work(app: &App) -> Result<bool> {
    let mut transaction = app.begin_by_index().await?;
    let Some(claim) = share::claim(&mut transaction).await? else {
        transaction.rollback().await?;
        return close_finished(app).await.map(|()| false);
    };
    let attempt = async {
        let Err(error) = pay(transaction, &claim).await else { return Ok(()) };
        share::fail(&mut *app.pool.acquire().await?, claim.run_id, &claim.merchant_ids, &why(error))
            .await
    };
    attempt.instrument(trace::resume("payouts", &claim.traceparent)).await?;
    close_finished(app).await.map(|()| true)
}

async fn pay(mut transaction: PgTransaction<'_>, claim: &Claim) -> Result<()> {
    // Two runs at once take turns on a merchant's row, and the second finds its days already run.
    let merchants = merchant::store::lock(&mut transaction, &claim.merchant_ids).await?;
    let mut settlements = Vec::new();
    for (id, settled) in load::settle(&mut transaction, merchants, claim.reach).await? {
        match settled {
            Ok(settlement) => settlements.push(settlement),
            Err(error) => share::fail(&mut transaction, claim.run_id, &[id], &why(error)).await?,
        }
    }
    write::settlements(&mut transaction, &settlements).await?;
    share::complete(&mut transaction, claim.run_id, &settlements).await?;
    Ok(transaction.commit().await?)
}

/// The reason to report. The cause of a fault on our side goes to the log alone.
pub fn why(error: Error) -> String {
    error.into_refusal().detail
}

async fn close_finished(app: &App) -> Result<()> {
    let finished: Vec<(Uuid, String)> = sqlx::query_as(
        "select id, traceparent from runs r
         where status = 'running'
           and not exists (select from run_shares where run_id = r.id and state = 'waiting')",
    )
    .fetch_all(&app.pool)
    .await?;
    for (id, traceparent) in finished {
        let mut transaction = app.pool.begin().await?;
        let closing = close(app, &mut transaction, id);
        let disbursements = closing.instrument(trace::resume("run end", &traceparent)).await?;
        transaction.commit().await?;
        app.runs.finished.send_replace(());
        app.outbox.wake();
        if disbursements >= VACUUM_AFTER {
            // Or the next run would step over every lot that this one paid.
            sqlx::raw_sql("vacuum (skip_locked, truncate off) unpaid_lots")
                .execute(&app.pool)
                .await?;
        }
    }
    Ok(())
}

/// Says how many disbursements the run made, or 0 where another worker has closed it.
async fn close(app: &App, transaction: &mut PgConnection, id: Uuid) -> Result<u64> {
    let closed = sqlx::query(
        "update runs
         set finished_at = greatest(clock_timestamp(), started_at),
             status = case when exists (select from run_shares where run_id = $1 and state = 'failed')
                      then 'failed' else 'completed' end
         where id = $1 and status = 'running'",
    )
    .bind(id)
    .execute(&mut *transaction)
    .await?;
    if closed.rows_affected() == 0 {
        return Ok(0);
    }
    let run = summary::get(transaction, id).await?;
    tracing::info!(run = run.id, run.through, run.status, run.disbursements, "run finished");
    app.events.emit(transaction, &format!("run.{}", run.status), &run).await?;
    for skipped in &run.skipped {
        app.events.emit(transaction, "merchant.needs_run", skipped).await?;
    }
    Ok(run.disbursements)
}
