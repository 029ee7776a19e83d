use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use clap::Parser;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use platform::{
    events::{
        Events, WebhookSettings,
        webhook::{self, Next, Outcome},
    },
    service::{Service, ServiceSettings},
};
use serde_json::{Value, json};
use sqlx::migrate::Migrator;
use standardwebhooks::Webhook;
use testkit::{Database, SERVICE_SECRET, eventually};

const SECRET: &str = "whsec_YSB3ZWJob29rIHNlY3JldCBmb3IgdGVzdHMgb25seQ==";

#[derive(Parser)]
struct Settings {
    #[command(flatten)]
    service: ServiceSettings,
    #[command(flatten)]
    webhook: WebhookSettings,
}

async fn start(url: &str, secret: &str) -> (Service, platform::Result<Events>) {
    platform::process::use_ring_for_tls();
    let database = Database::new().await;
    let settings = Settings::parse_from([
        "service",
        &format!("--database-url={}", database.url),
        &format!("--service-secret={SERVICE_SECRET}"),
        &format!("--webhook-url={url}"),
        &format!("--webhook-secret={secret}"),
    ]);
    let none = Migrator::with_migrations(Vec::new());
    let service =
        Service::start("service", &settings.service, &none, <_>::default()).await.unwrap();
    let events = Events::start(&service, &settings.webhook);
    (service, events)
}

#[tokio::test]
async fn a_committed_event_is_signed_and_sent_until_it_is_acknowledged() {
    let received = Arc::new(Mutex::new(Vec::new()));
    let inbox = received.clone();
    let refuse_the_first = async move |headers: HeaderMap, body: String| {
        let mut inbox = inbox.lock();
        inbox.push((headers, body));
        if inbox.len() == 1 { StatusCode::BAD_GATEWAY } else { StatusCode::NO_CONTENT }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/", post(refuse_the_first))).into_future(),
    );

    let (service, events) = start(&url, SECRET).await;
    let events = events.unwrap();
    let mut undone = service.pool.begin().await.unwrap();
    events.emit(&mut undone, "run.failed", &json!({})).await.unwrap();
    undone.rollback().await.unwrap();
    let mut done = service.pool.begin().await.unwrap();
    events.emit(&mut done, "run.completed", &json!({"id": "7"})).await.unwrap();
    // The URL does not get a type that came after it.
    events.emit(&mut done, "disbursement.paid", &json!({})).await.unwrap();
    done.commit().await.unwrap();

    eventually("the event to be acknowledged", async || {
        let pending = sqlx::query("select from pending_events").fetch_optional(&service.pool).await;
        pending.unwrap().is_none().then_some(())
    })
    .await;
    let received = received.lock();
    assert_eq!(received.len(), 2);
    assert_eq!(received[0].0["webhook-id"], received[1].0["webhook-id"]);
    for (headers, body) in received.iter() {
        Webhook::new(SECRET).unwrap().verify(body.as_bytes(), headers).unwrap();
        let event: Value = serde_json::from_str(body).unwrap();
        assert_eq!(
            (&event["type"], &event["data"]),
            (&json!("run.completed"), &json!({"id": "7"}))
        );
    }
}

#[tokio::test]
async fn a_url_without_a_usable_secret_stops_start_up() {
    let (_, events) = start("http://127.0.0.1:9/", "whsec_c2hvcnQ=").await;
    assert!(events.unwrap_err().to_string().contains("REMIT_WEBHOOK_SECRET"));
}

#[test]
fn retries_back_off_with_jitter_heed_retry_after_and_end() {
    let failure = |status| Outcome { status: Some(status), ..Outcome::unanswered("no") };
    let hours = SignedDuration::from_hours;
    let wait = |outcome: &Outcome, attempts| match outcome.next(attempts, hours(1)) {
        Next::RetryIn(wait) => wait,
        other => panic!("{other:?}"),
    };
    assert!((4..=5).contains(&wait(&failure(500), 3).as_secs()));
    assert!((3600..=4500).contains(&wait(&failure(500), 60).as_secs()));
    assert_ne!(wait(&failure(500), 60), wait(&failure(500), 60));
    let busy = Outcome { retry_after: Some(Duration::from_secs(100)), ..failure(429) };
    assert!((100..=125).contains(&wait(&busy, 1).as_secs()));

    assert_eq!(failure(410).next(1, hours(0)), Next::Gone);
    assert_eq!(failure(500).next(80, hours(73)), Next::GiveUp);
    // Remit itself was down for those days.
    assert!(matches!(failure(500).next(1, hours(73)), Next::RetryIn(_)));
}

#[test]
fn retry_after_is_seconds_or_a_date_and_at_most_a_day() {
    let now: Timestamp = "2024-05-15T07:00:00Z".parse().unwrap();
    let seconds = |header| webhook::retry_after(header, now).map(|wait| wait.as_secs());
    assert_eq!(seconds("120"), Some(120));
    assert_eq!(seconds("Wed, 15 May 2024 07:01:30 GMT"), Some(90));
    assert_eq!(seconds("99999999999"), Some(86_400));
    assert_eq!([seconds("Wed, 15 May 2024 06:00:00 GMT"), seconds("soon")], [None, None]);
}
