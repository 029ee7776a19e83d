//! Sends a digest of all four databases as an `audit.digest` event, once in each UTC day.

mod store;

use std::time::Duration;

use jiff::Timestamp;
use platform::{
    Result,
    digest::{Digest, Heads},
    events,
    grpc::Upstream,
    input::utc_date,
    seals::Chain,
};
use proto::common::{ChainHead, Empty, seals_client::SealsClient};
use sqlx::PgPool;

const CHECK_EVERY: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_secs(1);

/// A service whose address is not set is left out of the digest, and the event says so.
pub struct DailyDigest {
    pub pool: PgPool,
    pub own: Chain,
    pub auth: Option<Upstream>,
    pub payment: Upstream,
    pub import: Option<Upstream>,
}

impl DailyDigest {
    pub async fn send_forever(self) {
        let mut retry_after = FIRST_RETRY;
        loop {
            let pause = match self.send_if_due().await {
                Ok(()) => CHECK_EVERY,
                Err(error) => {
                    tracing::warn!(%error, "today's digest is not made yet");
                    retry_after
                }
            };
            retry_after = (pause * 2).min(CHECK_EVERY);
            tokio::time::sleep(pause).await;
        }
    }

    async fn send_if_due(&self) -> Result<()> {
        let now = Timestamp::now();
        if store::was_sent(&self.pool, utc_date(now)).await? {
            return Ok(());
        }
        let heads: Heads = [
            head_of(self.auth.as_ref()).await?,
            head_of(Some(&self.payment)).await?,
            Some(self.own.head().await?),
            head_of(self.import.as_ref()).await?,
        ];
        let digest = Digest::of(&heads).to_wire(now);
        let mut transaction = self.pool.begin().await?;
        if store::claim(&mut transaction, utc_date(now), &digest.digest).await? {
            events::emit(&mut transaction, "audit.digest", &digest).await?;
        }
        Ok(transaction.commit().await?)
    }
}

async fn head_of(service: Option<&Upstream>) -> Result<Option<ChainHead>> {
    let Some(service) = service else { return Ok(None) };
    Ok(Some(SealsClient::new(service.clone()).get_chain_head(Empty {}).await?.into_inner()))
}
