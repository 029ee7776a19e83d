//! Delivery to `REMIT_WEBHOOK_URL`, which each service does for its own events.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use jiff::Timestamp;
use prometheus::IntGauge;
use sqlx::PgPool;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};
use tracing::Instrument;
use url::Url;

use super::{
    public_id,
    store::{self, Pending},
    webhook::{self, Next, SENDS_AT_ONCE, SigningKey},
};
use crate::{
    Error, Result,
    secret::Secret,
    telemetry::{metrics, trace},
};

/// The types that the URL gets. Its receiver never chose any, so this list does not grow.
pub(super) const TYPES: [&str; 18] = [
    "import.completed",
    "import.failed",
    "run.completed",
    "run.failed",
    "run.overdue",
    "merchant.needs_run",
    "merchant.hold_placed",
    "merchant.hold_lifted",
    "bank_file.created",
    "bank_file.paid",
    "bank_file.unpaid",
    "bank_file.cancelled",
    "bank_file.rejected",
    "bank_file.recovered",
    "bank_alert.raised",
    "disbursement.returned",
    "external_payment.created",
    "external_payment.reversed",
];
const POLL_EVERY: Duration = Duration::from_millis(500);

static PENDING: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_pending_events", "Events that REMIT_WEBHOOK_URL has not acknowledged")
});

#[derive(Debug, Clone, clap::Args)]
pub struct WebhookSettings {
    /// Where the events of imports, runs, holds and bank files are posted
    #[arg(long, env = "REMIT_WEBHOOK_URL", hide_env_values = true)]
    pub webhook_url: Option<Secret>,
    /// Signs the events: `whsec_` and then 24 to 64 random bytes in base64
    #[arg(long, env = "REMIT_WEBHOOK_SECRET", hide_env_values = true)]
    pub webhook_secret: Option<Secret>,
}

pub(super) struct Sender {
    pool: PgPool,
    client: reqwest::Client,
    url: Url,
    keys: [SigningKey; 1],
}

impl Sender {
    /// None if no URL is set.
    pub fn new(pool: PgPool, settings: &WebhookSettings) -> Result<Option<Self>> {
        let Some(url) = settings.webhook_url.as_ref().filter(|url| !url.expose().is_empty()) else {
            return Ok(None);
        };
        let url =
            Url::parse(url.expose()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(Error::internal("REMIT_WEBHOOK_URL is not an http or https URL"))?;
        let key = settings.webhook_secret.as_ref().and_then(SigningKey::parse);
        let key = key.ok_or(Error::internal(
            "REMIT_WEBHOOK_URL needs REMIT_WEBHOOK_SECRET: whsec_ and then 24 to 64 bytes in \
             base64, as from `echo whsec_$(openssl rand -base64 32)`",
        ))?;
        let client = webhook::client().build().map_err(Error::internal)?;
        Ok(Some(Self { pool, client, url, keys: [key] }))
    }

    /// Each send is a task of its own, so that a slow one holds up no other.
    pub async fn deliver_forever(self) {
        let sender = Arc::new(self);
        let mut sends = JoinSet::new();
        let mut count_at = Instant::now();
        loop {
            while sends.try_join_next().is_some() {}
            if let Err(error) = sender.start_due(&mut sends, &mut count_at).await {
                tracing::warn!(%error, "webhook events could not be read");
            }
            tokio::select! {
                Some(_) = sends.join_next() => {}
                () = sleep(POLL_EVERY) => {}
            }
        }
    }

    async fn start_due(
        self: &Arc<Self>,
        sends: &mut JoinSet<()>,
        count_at: &mut Instant,
    ) -> Result<()> {
        if Instant::now() >= *count_at {
            PENDING.set(store::count_pending(&self.pool).await?);
            *count_at = Instant::now() + POLL_EVERY;
        }
        for event in store::claim_due(&self.pool, SENDS_AT_ONCE - sends.len()).await? {
            let span = trace::resume("webhook", &event.traceparent);
            let sender = self.clone();
            let deliver = async move {
                if let Err(error) = sender.deliver(event).await {
                    tracing::warn!(%error, "a webhook's outcome could not be stored");
                }
            };
            sends.spawn(deliver.instrument(span));
        }
        Ok(())
    }

    async fn deliver(&self, event: Pending) -> Result<()> {
        let id = public_id(event.id);
        let outcome = webhook::send(&self.client, &self.url, &self.keys, &id, event.body).await?;
        let error = outcome.error.as_deref();
        let age = Timestamp::now().duration_since(*event.created_at);
        match outcome.next(event.attempts.saturating_add(1), age) {
            Next::Delivered => tracing::info!(event = id, "webhook delivered"),
            Next::RetryIn(wait) => {
                tracing::warn!(event = id, error, "webhook not delivered");
                return store::put_off(&self.pool, event.id, wait).await;
            }
            Next::Gone | Next::GiveUp => {
                tracing::error!(event = id, error, "gave up on a webhook to REMIT_WEBHOOK_URL");
                webhook::count_given_up(1);
            }
        }
        store::remove_pending(&self.pool, event.id).await
    }
}
