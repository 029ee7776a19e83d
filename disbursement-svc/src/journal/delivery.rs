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

use super::{
    Journal,
    store::{self, Queued},
};
use crate::{
    database,
    locks::{self, Lock},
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

pub async fn deliver_forever(journal: Journal) {
    loop {
        match deliver_batch(&journal).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "postings were not delivered; trying again"),
        }
        if let Err(error) = measure(&journal).await {
            tracing::debug!(%error, "the outbox could not be measured");
        }
        let _ = tokio::time::timeout(POLL_EVERY, journal.queued.notified()).await;
    }
}

/// Whether there was anything for this replica to deliver.
async fn deliver_batch(journal: &Journal) -> Result<bool> {
    let mut transaction = database::begin_by_index(&journal.pool).await?;
    // One replica delivers at a time, in id order. A posting that spends a merchant's balance is
    // queued after the commit of the one that funds it, so it never reaches the ledger first.
    if !locks::try_exclusive(&mut transaction, Lock::Delivery).await? {
        return Ok(false);
    }
    let mut batch = store::undelivered(&mut transaction, BATCH).await?;
    let Some(traceparent) = batch.first().map(|first| first.traceparent.clone()) else {
        return Ok(false);
    };
    // A call belongs to one trace. Concurrent writers interleave their ids, so a backlog is not cut
    // where the trace changes, and goes under that of its first posting.
    if batch.len() < BACKLOG {
        batch.truncate(batch.iter().take_while(|queued| queued.traceparent == traceparent).count());
    }
    post(journal, &mut transaction, batch)
        .instrument(trace::resume("postings", &traceparent))
        .await?;
    transaction.commit().await?;
    Ok(true)
}

async fn post(journal: &Journal, transaction: &mut PgConnection, batch: Vec<Queued>) -> Result<()> {
    let ids = column(&batch, |queued| queued.id);
    let postings = batch.into_iter().map(|queued| queued.message).collect();
    let answer =
        tokio::time::timeout(POST_TIMEOUT, journal.ledger().post(PostingList { postings }))
            .await
            .map_err(|_| Status::deadline_exceeded("payment-svc took too long to answer"))??;

    for RefusedPosting { key, code, detail } in answer.into_inner().refused {
        tracing::error!(key, detail, "the ledger refused a posting");
        store::mark_refused(transaction, &key, &format!("{code}: {detail}")).await?;
    }
    store::mark_posted(transaction, &ids).await?;
    tracing::info!(postings = ids.len(), "postings delivered");
    Ok(())
}

async fn measure(journal: &Journal) -> Result<()> {
    let backlog = store::backlog(&journal.pool).await?;
    PENDING.set(backlog.count);
    LAG.set(backlog.oldest_seconds);
    Ok(())
}
