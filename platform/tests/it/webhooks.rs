use std::sync::Arc;

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use clap::Parser;
use parking_lot::Mutex;
use platform::{
    events::{Events, WebhookSettings},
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
