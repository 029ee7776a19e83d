//! One attempt to deliver an event, and when the next is due, as Standard Webhooks specifies.

use std::{sync::LazyLock, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use futures::future::BoxFuture;
use hmac::{Hmac, KeyInit, Mac};
use http::{StatusCode, header::RETRY_AFTER};
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use prometheus::IntCounterVec;
use proto::common::Event;
use serde::Serialize;
use serde_json::value::RawValue;
use sha2::Sha256;
use url::Url;

use crate::{
    Error, Result,
    secret::Secret,
    telemetry::{metrics, trace},
};

const SECRET_PREFIX: &str = "whsec_";
const USER_AGENT: &str = concat!("Remit/", env!("CARGO_PKG_VERSION"), " (webhooks)");
const SEND_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than a send, so that only a dead replica's events are taken over.
pub const LEASE_SECONDS: i32 = 20;
/// To one receiver, from one replica.
pub const SENDS_AT_ONCE: usize = 16;
const MAX_BACKOFF_SECONDS: u64 = 3600;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);
pub const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(3 * 24);
/// About an hour of trying, so that days in which Remit itself was down do not count.
const MIN_ATTEMPTS: i32 = 12;

static GIVEN_UP: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Events that a receiver never acknowledged, and that are no longer sent";
    metrics::counter("remit_webhooks_given_up_total", help, &[])
});

pub fn count_given_up(events: u64) {
    GIVEN_UP.with_label_values::<&str>(&[]).inc_by(events);
}

/// A client that follows no redirect, and waits for no receiver for long.
pub fn client() -> reqwest::ClientBuilder {
    // An alert on a counter's increase misses the first one unless it starts from zero.
    count_given_up(0);
    reqwest::Client::builder()
        .timeout(SEND_TIMEOUT)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(USER_AGENT)
}

/// What a receiver is sent: the event as the API lists it.
pub fn body(event: &Event) -> Result<String> {
    #[derive(Serialize)]
    struct Body<'a> {
        id: &'a str,
        r#type: &'a str,
        timestamp: &'a str,
        data: &'a RawValue,
    }
    let data = serde_json::from_str(&event.data).map_err(Error::internal)?;
    let body = Body { id: &event.id, r#type: &event.r#type, timestamp: &event.timestamp, data };
    serde_json::to_string(&body).map_err(Error::internal)
}

#[derive(Clone)]
pub struct SigningKey(Vec<u8>);

impl SigningKey {
    /// From `whsec_` and then 24 to 64 bytes in base64.
    pub fn parse(secret: &Secret) -> Option<Self> {
        let key = STANDARD.decode(secret.expose().trim_start_matches(SECRET_PREFIX)).ok()?;
        (24..=64).contains(&key.len()).then_some(Self(key))
    }

    /// The key that follows from a stored salt and a secret which is not stored.
    pub fn derive(root: &Secret, salt: &[u8]) -> Result<Self> {
        let purpose = [b"remit webhook secret ".as_slice(), salt].concat();
        Ok(Self(hmac(root.expose().as_bytes(), &purpose)?))
    }

    pub fn to_secret(&self) -> Secret {
        format!("{SECRET_PREFIX}{}", STANDARD.encode(&self.0)).into()
    }

    /// Tells keys apart without giving one away.
    pub fn fingerprint(&self) -> Result<Vec<u8>> {
        hmac(&self.0, b"fingerprint")
    }
}

fn hmac(key: &[u8], message: &[u8]) -> Result<Vec<u8>> {
    let signer = Hmac::<Sha256>::new_from_slice(key).map_err(Error::internal)?;
    Ok(signer.chain_update(message).finalize().into_bytes().to_vec())
}

/// How one attempt went.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    /// None where no answer came.
    pub status: Option<u16>,
    /// None once the receiver has acknowledged the event.
    pub error: Option<String>,
    pub retry_after: Option<Duration>,
}

/// What follows an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Delivered,
    RetryIn(Duration),
    /// The receiver answered 410: it wants no more.
    Gone,
    GiveUp,
}

impl Outcome {
    pub fn unanswered(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }

    /// `attempts` counts this one, and `age` is the time since the event was queued.
    pub fn next(&self, attempts: i32, age: SignedDuration) -> Next {
        if self.error.is_none() {
            return Next::Delivered;
        }
        if self.status == Some(StatusCode::GONE.as_u16()) {
            return Next::Gone;
        }
        if age > GIVE_UP_AFTER && attempts >= MIN_ATTEMPTS {
            return Next::GiveUp;
        }
        let backoff = (1_u64 << (attempts - 1).clamp(0, 30)).min(MAX_BACKOFF_SECONDS);
        let wait = Duration::from_secs(backoff).max(self.retry_after.unwrap_or_default());
        // Up to a quarter more, so that what failed together is not tried again together.
        Next::RetryIn(wait + rand::random_range(Duration::ZERO..=wait / 4))
    }
}

/// Posts `body`, with a signature by each of `keys`.
pub fn send<'a>(
    client: &'a reqwest::Client,
    url: &'a Url,
    keys: &'a [SigningKey],
    id: &'a str,
    body: String,
) -> BoxFuture<'a, Result<Outcome>> {
    Box::pin(async move {
        let now = Timestamp::now().as_second();
        let signed = format!("{id}.{now}.{body}");
        let mut signatures = Vec::new();
        for key in keys {
            signatures.push(format!("v1,{}", STANDARD.encode(hmac(&key.0, signed.as_bytes())?)));
        }
        let request = client
            .post(url.clone())
            .header("content-type", "application/json")
            .header("traceparent", trace::traceparent())
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", signatures.join(" "))
            .body(body);
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) => {
                // The URL may hold a secret.
                let error = anyhow::Error::from(error.without_url());
                return Ok(Outcome::unanswered(format!("{error:#}")));
            }
        };
        let status = response.status();
        let header = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Ok(Outcome {
            status: Some(status.as_u16()),
            error: (!status.is_success()).then(|| format!("the receiver answered {status}")),
            retry_after: header.and_then(|text| retry_after(text, Timestamp::now())),
        })
    })
}

/// Reads `Retry-After`, which holds seconds or a date.
pub fn retry_after(header: &str, now: Timestamp) -> Option<Duration> {
    let wait = match header.trim().parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let until = DateTimeParser::new().parse_timestamp(header).ok()?;
            until.duration_since(now).try_into().ok()?
        }
    };
    Some(wait.min(MAX_RETRY_AFTER))
}
