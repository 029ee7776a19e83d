//! Carries queued postings to payment-svc.

use std::{sync::LazyLock, time::Duration};

use platform::{
    Result,
    copy::column,
    telemetry::{metrics, trace},
};
use prometheus::IntGauge;
use proto::payment::{PostingList, RefusedPosting};
use sqlx::PgConnection;
use tonic::Status;
use tracing::Instrument;

use super::Posting;
use crate::{
    app::App,
    lock::{self, Lock},
};

const BATCH: i64 = 1000;
const BACKLOG: usize = 20;
const POLL_EVERY: Duration = Duration::from_secs(1);
const POST_TIMEOUT: Duration = Duration::from_secs(30);

static PENDING: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_outbox_pending", "Postings that the ledger has not booked")
});
static LAG: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_outbox_lag_seconds", "Age of the oldest posting that is not booked")
});

#[derive(sqlx::FromRow)]
struct Queued {
    id: i64,
    merchant_reference: String,
    traceparent: String,
    #[sqlx(flatten)]
    posting: Posting,
}

pub async fn deliver_forever(app: App) {
    loop {
        match deliver_batch(&app).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "postings were not delivered; trying again"),
        }
        if let Err(error) = measure(&app).await {
            tracing::debug!(%error, "the outbox could not be measured");
        }
        let _ = tokio::time::timeout(POLL_EVERY, app.outbox.0.notified()).await;
    }
}

/// Whether there was anything for this replica to deliver.
async fn deliver_batch(app: &App) -> Result<bool> {
    let mut transaction = app.begin_by_index().await?;
    // One replica delivers at a time, in id order. A posting that spends a merchant's balance is
    // queued after the commit of the one that funds it, so it never reaches the ledger first.
    if !lock::try_exclusive(&mut transaction, Lock::Delivery).await? {
        return Ok(false);
    }
    let mut batch: Vec<Queued> = sqlx::query_as(
        "select p.*, (select reference from merchants where id = p.merchant_id) merchant_reference
         from postings p where posted_at is null and refusal is null order by id limit $1",
    )
    .bind(BATCH)
    .fetch_all(&mut *transaction)
    .await?;
    let Some(traceparent) = batch.first().map(|first| first.traceparent.clone()) else {
        return Ok(false);
    };
    // A call belongs to one trace. Concurrent writers interleave their ids, so a backlog is not cut
    // where the trace changes, and goes under that of its first posting.
    if batch.len() < BACKLOG {
        batch.truncate(batch.iter().take_while(|queued| queued.traceparent == traceparent).count());
    }
    post(app, &mut transaction, batch).instrument(trace::resume("postings", &traceparent)).await?;
    transaction.commit().await?;
    Ok(true)
}

async fn post(app: &App, transaction: &mut PgConnection, batch: Vec<Queued>) -> Result<()> {
    let ids = column(&batch, |queued| queued.id);
    let message = |queued: Queued| queued.posting.into_message(&queued.merchant_reference);
    let postings = batch.into_iter().map(message).collect();
    let answer = tokio::time::timeout(POST_TIMEOUT, app.ledger().post(PostingList { postings }))
        .await
        .map_err(|_| Status::deadline_exceeded("payment-svc took too long to answer"))??;

    for RefusedPosting { key, code, detail } in answer.into_inner().refused {
        tracing::error!(key, detail, "the ledger refused a posting");
        let park = sqlx::query("update postings set refusal = $2 where key = $1");
        park.bind(key).bind(format!("{code}: {detail}")).execute(&mut *transaction).await?;
    }
    sqlx::query(
        "update postings set posted_at = now()
         where id = any($1) and posted_at is null and refusal is null",
    )
    .bind(&ids)
    .execute(transaction)
    .await?;
    tracing::info!(postings = ids.len(), "postings delivered");
    Ok(())
}

async fn measure(app: &App) -> Result<()> {
    let (pending, lag) = sqlx::query_as(
        "select count(*), coalesce(extract(epoch from now() - min(created_at)), 0)::int8
         from postings where posted_at is null",
    )
    .fetch_one(&app.pool)
    .await?;
    PENDING.set(pending);
    LAG.set(lag);
    Ok(())
}
