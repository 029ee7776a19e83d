//! Polls the operator's rate feed. Whatever goes wrong, the stored rates stay as they are.

use std::{sync::LazyLock, time::Duration};

use anyhow::{Context, bail, ensure};
use jiff::SignedDuration;
use platform::{
    identity::{Caller, PAYMENT_SVC},
    input::utc_date,
    secret::Secret,
    telemetry::{metrics, trace},
};
use prometheus::IntGauge;
use reqwest::{Client, Url, redirect};
use sqlx::PgPool;
use tracing::Instrument;

use super::{ecb, rules::is_stale, store};
use crate::ledger::now;

const FETCH_TIMEOUT: Duration = Duration::from_secs(20);
/// The ECB's 90-day file is about 70 KiB.
const MAX_BODY_MIB: usize = 2;
/// After a failure, the next poll comes no later than this.
const RETRY_AFTER: Duration = Duration::from_secs(60);

static FAILING: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge("remit_rate_feed_failing", "1 if the latest poll of the rate feed failed")
});

pub struct Feed {
    pool: PgPool,
    client: Client,
    url: Url,
    max_age: SignedDuration,
}

impl Feed {
    pub fn new(pool: PgPool, url: &Secret, max_age: SignedDuration) -> anyhow::Result<Self> {
        let url = match Url::parse(url.expose()) {
            Ok(url) if ["http", "https"].contains(&url.scheme()) => url,
            _ => bail!("REMIT_RATE_FEED_URL is not an http or https URL"),
        };
        // Rates come from the address that the operator chose, and from no other.
        let client = Client::builder().timeout(FETCH_TIMEOUT).redirect(redirect::Policy::none());
        Ok(Self { pool, client: client.build()?, url, max_age })
    }

    pub async fn poll(self, every: Duration) {
        loop {
            let worked = self.poll_once().instrument(trace::resume("rate feed", "")).await;
            tokio::time::sleep(if worked { every } else { every.min(RETRY_AFTER) }).await;
        }
    }

    async fn poll_once(&self) -> bool {
        let error = self.refresh().await.err().map(|error| format!("{error:#}"));
        FAILING.set(error.is_some().into());
        if let Some(error) = &error {
            tracing::warn!(error, "the rate feed failed");
        }
        if let Err(error) = store::record_poll(&self.pool, error.as_deref()).await {
            tracing::warn!(%error, "the poll of the rate feed was not recorded");
        }
        error.is_none()
    }

    async fn refresh(&self) -> anyhow::Result<()> {
        let body = self.fetch().await?;
        let sheet = tokio::task::spawn_blocking(move || ecb::parse(&body)).await??;
        let (as_of, now) = (sheet.as_of, now());
        super::put(&self.pool, &Caller::service(PAYMENT_SVC), sheet, now).await?;
        ensure!(
            !is_stale(as_of, now, self.max_age),
            "the feed's latest rates are dated {}, which is too old to quote",
            utc_date(as_of)
        );
        Ok(())
    }

    /// Errors leave the URL out, since it may hold a secret.
    async fn fetch(&self) -> anyhow::Result<Vec<u8>> {
        let sent = self.client.get(self.url.clone()).send().await;
        let mut response =
            sent.map_err(reqwest::Error::without_url).context("the feed did not answer")?;
        ensure!(response.status().is_success(), "the feed answered {}", response.status());
        let mut body = Vec::new();
        loop {
            let chunk = response.chunk().await.map_err(reqwest::Error::without_url);
            let Some(chunk) = chunk.context("the feed broke off")? else {
                return Ok(body);
            };
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_BODY_MIB << 20, "the feed is over {MAX_BODY_MIB} MiB");
        }
    }
}
