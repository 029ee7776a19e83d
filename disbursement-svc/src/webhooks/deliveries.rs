//! An endpoint's history, and what a person can add to its queue.

pub mod store;

use std::{sync::LazyLock, time::Duration};

use jiff::Timestamp;
use platform::{
    Error, Result,
    error::Refusal,
    events::{self, webhook},
    identity::Caller,
    input::{self, quoted},
    telemetry::metrics,
};
use prometheus::IntGauge;
use proto::disbursement::{WebhookDelivery, WebhookTest};
use serde_json::json;
use sqlx::{PgConnection, PgPool};
use strum::{Display, EnumString, VariantNames};
use uuid::Uuid;

use super::endpoints::{self, Endpoint};

const TIDY_EVERY: Duration = Duration::from_secs(60);
const MAX_EVENT_ID_CHARS: usize = 100;

static LATE: LazyLock<IntGauge> = LazyLock::new(|| {
    let help = "Events that a webhook endpoint has not acknowledged within an hour";
    metrics::gauge("remit_late_webhook_deliveries", help)
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, sqlx::Type)]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Status {
    Pending,
    Delivered,
    Failed,
}

/// Queues an event that only this endpoint gets, whatever its types.
pub async fn send_test(pool: &PgPool, caller: &Caller, id: Uuid) -> Result<WebhookDelivery> {
    let data = serde_json::to_string(&WebhookTest { endpoint_id: id.to_string() });
    let data = data.map_err(Error::internal)?;
    let event = events::event(Uuid::now_v7(), "webhook_endpoint.test", Timestamp::now(), data);

    let mut transaction = pool.begin().await?;
    let endpoint = lock_enabled(&mut transaction, id).await?;
    let delivery = store::insert(&mut transaction, id, &event, &webhook::body(&event)?).await?;
    let entry = endpoint.entry("webhook_endpoint.tested").after(&json!({"event_id": event.id}));
    entry.record(&mut transaction, caller).await?;
    transaction.commit().await?;
    Ok(delivery)
}

/// Queues one event of the history again, or else all that failed. Says how many.
pub async fn resend(
    pool: &PgPool,
    caller: &Caller,
    id: Uuid,
    event_id: Option<&str>,
) -> Result<u64> {
    let event_id = event_id.map(|id| input::id("event_id", id, MAX_EVENT_ID_CHARS)).transpose()?;
    let mut transaction = pool.begin().await?;
    let endpoint = lock_enabled(&mut transaction, id).await?;
    let count = store::queue_again(&mut transaction, id, event_id).await?;
    if count > 0 {
        let values = json!({"event_id": event_id, "count": count});
        let entry = endpoint.entry("webhook_endpoint.resent").after(&values);
        entry.record(&mut transaction, caller).await?;
    } else if let Some(event_id) = event_id {
        let detail = format!("the endpoint's history has no event {}", quoted(event_id));
        return Err(Refusal::not_found("not_found", detail).into());
    }
    transaction.commit().await?;
    Ok(count)
}

async fn lock_enabled(transaction: &mut PgConnection, id: Uuid) -> Result<Endpoint> {
    let endpoint = endpoints::store::lock(transaction, id).await?;
    if let Some(reason) = &endpoint.disabled_reason {
        let detail = format!("the endpoint is disabled, since {reason}; enable it first");
        return Err(Refusal::conflict("endpoint_disabled", detail).into());
    }
    Ok(endpoint)
}

/// Deletes old history, and keeps the gauge up.
pub async fn tidy_forever(pool: PgPool) {
    loop {
        let tidied = async {
            LATE.set(store::count_late(&pool).await?);
            store::delete_before(&pool, Timestamp::now() - events::KEPT_FOR).await
        };
        if let Err(error) = tidied.await {
            tracing::warn!(%error, "old webhook deliveries could not be deleted");
        }
        tokio::time::sleep(TIDY_EVERY).await;
    }
}
