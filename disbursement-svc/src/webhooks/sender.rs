//! Works through the endpoints' queues. Each endpoint has its own share of sends, and each send is
//! a task of its own, so a slow receiver or event holds up no other.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;
use platform::{
    Error, Result,
    events::webhook::{self, GIVE_UP_AFTER, Next, Outcome},
    telemetry::trace,
};
use proto::disbursement::WebhookAttempt;
use tokio::{task::JoinSet, time::sleep};
use tracing::Instrument;
use url::Url;
use uuid::Uuid;

use super::{
    Webhooks,
    deliveries::{
        Status,
        store::{self, Attempted, Claimed},
    },
    endpoints,
};

const POLL_EVERY: Duration = Duration::from_millis(250);
const SECRET_CHANGED: &str =
    "REMIT_SERVICE_SECRET has changed, and the endpoint's secret with it; rotate that secret";

/// A delivery, and how its attempt went.
struct Sent {
    delivery: Claimed,
    attempt: WebhookAttempt,
    next: Next,
}

pub struct Sender {
    webhooks: Webhooks,
    client: reqwest::Client,
    sends: JoinSet<Sent>,
    /// How many of `sends` are for each endpoint.
    under_way: HashMap<Uuid, i64>,
}

impl Sender {
    pub fn new(webhooks: Webhooks) -> Result<Self> {
        let client = webhooks.reach.client()?;
        Ok(Self { webhooks, client, sends: JoinSet::new(), under_way: HashMap::default() })
    }

    /// Only this loop uses the database, so webhooks never take more than one of its connections.
    pub async fn send_forever(mut self) {
        loop {
            if let Err(error) = self.start_due().await {
                tracing::warn!(%error, "the queues of webhook endpoints could not be read");
            }
            let mut ended = tokio::select! {
                Some(ended) = self.sends.join_next() => Some(ended),
                () = sleep(POLL_EVERY) => None,
            };
            while let Some(task) = ended {
                // The process then stops, as it does for any background work.
                let sent = task.unwrap_or_else(|error| panic!("a webhook's send failed: {error}"));
                self.finish(sent).await;
                ended = self.sends.try_join_next();
            }
        }
    }

    async fn start_due(&mut self) -> Result<()> {
        for delivery in store::claim_due(&self.webhooks.pool, &self.under_way).await? {
            *self.under_way.entry(delivery.endpoint_id).or_default() += 1;
            let span = trace::resume("webhook", &delivery.traceparent);
            let sending = attempt(self.webhooks.clone(), self.client.clone(), delivery);
            self.sends.spawn(sending.instrument(span));
        }
        Ok(())
    }

    async fn finish(&mut self, sent: Sent) {
        *self.under_way.entry(sent.delivery.endpoint_id).or_default() -= 1;
        self.under_way.retain(|_, sends| *sends > 0);
        // Its lease then runs out, and it is sent again.
        if let Err(error) = record(&self.webhooks, &sent).await {
            tracing::warn!(%error, "a webhook's outcome could not be stored");
        }
    }
}

async fn attempt(webhooks: Webhooks, client: reqwest::Client, mut delivery: Claimed) -> Sent {
    let (at, started) = (Timestamp::now(), Instant::now());
    let outcome = send(&webhooks, &client, &mut delivery).await;
    let outcome = outcome.unwrap_or_else(|error| Outcome::unanswered(error.to_string()));
    let next = outcome.next(delivery.attempt_count + 1, at.duration_since(*delivery.queued_at));

    let (endpoint, event) = (delivery.endpoint_id, &delivery.event_id);
    let error = outcome.error.as_deref();
    match next {
        Next::Delivered => tracing::info!(%endpoint, event, "webhook delivered"),
        Next::RetryIn(_) => tracing::warn!(%endpoint, event, error, "webhook not delivered"),
        Next::Gone | Next::GiveUp => {
            tracing::error!(%endpoint, event, error, "gave up on a webhook");
            webhook::count_given_up(1);
        }
    }
    let attempt = WebhookAttempt {
        at: at.to_string(),
        status: outcome.status.map(u32::from),
        error: outcome.error,
        duration_ms: started.elapsed().as_millis() as u64,
    };
    Sent { delivery, attempt, next }
}

async fn send(
    webhooks: &Webhooks,
    client: &reqwest::Client,
    delivery: &mut Claimed,
) -> Result<Outcome> {
    let url = Url::parse(&delivery.url).map_err(Error::internal)?;
    webhooks.reach.check_written_address(&url)?;
    let Some(keys) = delivery.secrets.keys(&webhooks.service_secret)? else {
        return Ok(Outcome::unanswered(SECRET_CHANGED));
    };
    let body = std::mem::take(&mut delivery.body);
    webhook::send(client, &url, &keys, &delivery.event_id, body).await
}

async fn record(webhooks: &Webhooks, Sent { delivery, attempt, next }: &Sent) -> Result<()> {
    let days = GIVE_UP_AFTER.as_hours() / 24;
    let error = attempt.error.clone();
    let (status, error, wait) = match *next {
        Next::Delivered => (Status::Delivered, None, Duration::ZERO),
        Next::RetryIn(wait) => (Status::Pending, error, wait),
        Next::Gone => (Status::Failed, error, Duration::ZERO),
        Next::GiveUp => {
            let error = error.map(|error| format!("given up after {days} days: {error}"));
            (Status::Failed, error, Duration::ZERO)
        }
    };
    let attempted = Attempted { attempt, status, error, wait };
    if status != Status::Failed {
        return store::record(&mut *webhooks.pool.acquire().await?, delivery, attempted).await;
    }

    let id = delivery.endpoint_id;
    let mut transaction = webhooks.pool.begin().await?;
    // An endpoint is always locked before its deliveries.
    endpoints::store::lock_if_any(&mut transaction, id).await?;
    store::record(&mut transaction, delivery, attempted).await?;
    if *next == Next::Gone {
        endpoints::give_up(&mut transaction, id, "it answered 410 Gone").await?;
    } else if !store::any_delivered_since(&mut transaction, id, delivery.queued_at).await? {
        let reason = format!("it acknowledged nothing for {days} days");
        endpoints::give_up(&mut transaction, id, &reason).await?;
    }
    Ok(transaction.commit().await?)
}
