//! Follows one service's events, and puts each in the queues of the endpoints that want it.

mod store;

use std::time::Duration;

use platform::{Result, events, grpc::Upstream, identity::DISBURSEMENT_SVC};
use proto::common::{EventPage, NewEventsRequest, event_log_client::EventLogClient};
use sqlx::PgPool;

/// How soon the first endpoint is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A page ends after about 2 MiB, but one event may be larger.
const MAX_PAGE_BYTES: usize = 64 << 20;

pub enum Source {
    Own,
    Other(&'static str, Upstream),
}

impl Source {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Own => DISBURSEMENT_SVC,
            Self::Other(name, _) => name,
        }
    }

    pub async fn await_new(&self, pool: &PgPool, request: NewEventsRequest) -> Result<EventPage> {
        let Self::Other(_, upstream) = self else {
            return events::await_new(pool, &request).await;
        };
        let client = EventLogClient::new(upstream.clone());
        let mut client = client.max_decoding_message_size(MAX_PAGE_BYTES);
        Ok(client.await_new_events(request).await?.into_inner())
    }
}

pub async fn collect_forever(pool: PgPool, source: Source) {
    loop {
        match collect(&pool, &source).await {
            Ok(true) => {}
            Ok(false) => tokio::time::sleep(POLL_EVERY).await,
            Err(error) => {
                tracing::warn!(%error, from = source.name(), "events could not be collected");
                tokio::time::sleep(RETRY_AFTER).await;
            }
        }
    }
}

/// Says whether there were any events. Replicas may collect the same ones, and each is queued once.
async fn collect(pool: &PgPool, source: &Source) -> Result<bool> {
    let Some(wanted) = store::wanted(pool, source.name()).await? else { return Ok(false) };
    let page = source.await_new(pool, wanted).await?;
    let Some(last) = page.events.last() else { return Ok(false) };
    let mut transaction = pool.begin().await?;
    // This comes first, since its row lock makes replicas take turns.
    store::advance(&mut transaction, source.name(), last.position).await?;
    store::queue(&mut transaction, &page.events).await?;
    transaction.commit().await?;
    Ok(true)
}
