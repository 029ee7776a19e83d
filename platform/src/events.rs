//! Webhook events: committed with the work, then delivered at least once, signed as
//! Standard Webhooks specifies.

use std::{sync::LazyLock, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use prometheus::IntGauge;
use serde::Serialize;
use sha2::Sha256;
use sqlx::{PgConnection, PgPool};
use tracing::Instrument;
use url::Url;
use uuid::Uuid;

use crate::{
    Error, Result,
    secret::Secret,
    service::Service,
    telemetry::{metrics, trace},
};

const POLL_EVERY: Duration = Duration::from_millis(500);
const SEND_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than a send, so that only a dead replica's events are taken over.
const LEASE_SECONDS: i32 = 20;
const SENDS_AT_ONCE: i64 = 16;
const MAX_BACKOFF_SECONDS: i32 = 3600;

static PENDING: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_pending_events", "Webhook events that are not yet acknowledged")
});

#[derive(Debug, Clone, clap::Args)]
pub struct WebhookSettings {
    /// Where events are posted. Without it there are none
    #[arg(long, env = "REMIT_WEBHOOK_URL", hide_env_values = true)]
    pub webhook_url: Option<Secret>,
    /// Signs the events: `whsec_` and then 24 to 64 random bytes in base64
    #[arg(long, env = "REMIT_WEBHOOK_SECRET", hide_env_values = true)]
    pub webhook_secret: Option<Secret>,
}

/// Queues events. The default one drops them, as when no URL is set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Events {
    wanted: bool,
}

impl Events {
    /// Starts delivery, if a URL is set.
    pub fn start(service: &Service, settings: &WebhookSettings) -> Result<Self> {
        let Some(url) = settings.webhook_url.as_ref().filter(|url| !url.expose().is_empty()) else {
            return Ok(Self::default());
        };
        let sender = Sender::new(service.pool.clone(), url, settings.webhook_secret.as_ref())?;
        service.spawn(async move {
            loop {
                match sender.deliver_due().await {
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(error) => tracing::warn!(%error, "webhook events could not be read"),
                }
                tokio::time::sleep(POLL_EVERY).await;
            }
        });
        Ok(Self { wanted: true })
    }

    /// Call it in the transaction that does the work. `kind` is dotted, as in `import.completed`.
    pub async fn emit(
        self,
        transaction: &mut PgConnection,
        kind: &str,
        data: &(impl Serialize + Sync),
    ) -> Result<()> {
        if !self.wanted {
            return Ok(());
        }
        let data = serde_json::to_value(data).map_err(Error::internal)?;
        let body = serde_json::json!({"type": kind, "timestamp": Timestamp::now(), "data": data});
        sqlx::query("insert into pending_events (id, body, traceparent) values ($1, $2, $3)")
            .bind(Uuid::now_v7())
            .bind(body.to_string())
            .bind(trace::traceparent())
            .execute(transaction)
            .await?;
        Ok(())
    }
}

struct Sender {
    pool: PgPool,
    client: reqwest::Client,
    url: Url,
    signer: Hmac<Sha256>,
}

impl Sender {
    fn new(pool: PgPool, url: &Secret, secret: Option<&Secret>) -> Result<Self> {
        let url =
            Url::parse(url.expose()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(Error::internal("REMIT_WEBHOOK_URL is not an http or https URL"))?;
        let key = secret
            .and_then(|secret| STANDARD.decode(secret.expose().trim_start_matches("whsec_")).ok())
            .filter(|key| (24..=64).contains(&key.len()))
            .ok_or(Error::internal(
                "REMIT_WEBHOOK_URL needs REMIT_WEBHOOK_SECRET: whsec_ and then 24 to 64 bytes in \
                 base64, as from `echo whsec_$(openssl rand -base64 32)`",
            ))?;
        let client = reqwest::Client::builder()
            .timeout(SEND_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(Error::internal)?;
        Ok(Self { pool, client, url, signer: Hmac::new_from_slice(&key).map_err(Error::internal)? })
    }

    /// Whether any event was due. A lease, not a lock, claims them, so a slow receiver holds no
    /// connection.
    async fn deliver_due(&self) -> Result<bool> {
        let count = sqlx::query_scalar("select count(*) from pending_events");
        PENDING.set(count.fetch_one(&self.pool).await?);
        let due: Vec<(Uuid, String, String)> = sqlx::query_as(
            "with due as (select id from pending_events where due_at <= now()
                          order by due_at limit $1 for update skip locked)
             update pending_events set due_at = now() + $2 * interval '1 second'
             where id in (select id from due) returning id, body, traceparent",
        )
        .bind(SENDS_AT_ONCE)
        .bind(LEASE_SECONDS)
        .fetch_all(&self.pool)
        .await?;
        let sends = due.into_iter().map(|(id, body, traceparent)| {
            self.deliver(id, body).instrument(trace::resume("webhook", &traceparent))
        });
        Ok(!futures::future::try_join_all(sends).await?.is_empty())
    }

    async fn deliver(&self, id: Uuid, body: String) -> Result<()> {
        let outcome = match self.send(id, body).await {
            Ok(()) => {
                tracing::info!(event = %id, "webhook delivered");
                sqlx::query("delete from pending_events where id = $1").bind(id)
            }
            Err(error) => {
                tracing::warn!(event = %id, error, "webhook not delivered");
                sqlx::query(
                    "update pending_events set attempts = attempts + 1,
                         due_at = now() + least(2 ^ least(attempts, 30), $2) * interval '1 second'
                     where id = $1",
                )
                .bind(id)
                .bind(MAX_BACKOFF_SECONDS)
            }
        };
        outcome.execute(&self.pool).await?;
        Ok(())
    }

    async fn send(&self, id: Uuid, body: String) -> Result<(), String> {
        let id = format!("msg_{}", id.simple());
        let now = Timestamp::now().as_second();
        let signature = self.signer.clone().chain_update(format!("{id}.{now}.{body}")).finalize();
        let response = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("traceparent", trace::traceparent())
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature.into_bytes())))
            .body(body)
            .send()
            .await
            // The URL may hold a secret.
            .map_err(|error| format!("{:#}", anyhow::Error::from(error.without_url())))?;
        let status = response.status();
        if !status.is_success() {
            return Err(format!("the receiver answered {status}"));
        }
        Ok(())
    }
}
