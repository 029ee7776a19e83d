//! Events, as a reader of the API and as a receiver with an independent Standard Webhooks library
//! see them. Every receiver is a loopback listener of the test's own.

mod cases;
mod endpoints;
mod faults;
mod payload;
pub mod receiver;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testkit::{Stack, eventually};

use self::receiver::Receiver;
use crate::audit::{cases::text, walk::Walk};

pub async fn stack() -> Stack {
    Stack::start(crate::REMIT, &[], &[("REMIT_WEBHOOK_ALLOW_PRIVATE", "true")]).await
}

/// An endpoint, as it was when it was added.
struct Endpoint {
    path: String,
    secret: String,
}

impl Endpoint {
    async fn add(stack: &Stack, url: &str, types: &[&str]) -> Self {
        let added = stack.admin.post("/v1/webhook-endpoints", json!({"url": url, "types": types}));
        let added = added.await.expect(201);
        let path = format!("/v1/webhook-endpoints/{}", text(&added["id"]));
        Self { path, secret: text(&added["secret"]).to_owned() }
    }

    /// `action` is the end of a path, such as `test`.
    async fn post(&self, stack: &Stack, action: &str, body: Value) -> Value {
        stack.admin.post(&format!("{}/{action}", self.path), body).await.expect(200)
    }

    /// Gives the new secret.
    async fn rotate(&self, stack: &Stack, overlap_seconds: u32) -> String {
        let overlap = json!({"overlap_seconds": overlap_seconds});
        text(&self.post(stack, "rotate-secret", overlap).await["secret"]).to_owned()
    }

    async fn deliveries(&self, stack: &Stack) -> Vec<Value> {
        stack.admin.list(&format!("{}/deliveries", self.path)).await
    }

    /// The first delivery of which `is_wanted` holds, once there is one.
    async fn delivery(&self, stack: &Stack, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually("a delivery", async || self.deliveries(stack).await.into_iter().find(&is_wanted))
            .await
    }
}

#[tokio::test]
async fn every_type_is_sent_signed_and_as_described_also_during_a_rotation() {
    let stack = Stack::start(crate::REMIT, &[], crate::audit::cases::SETTINGS).await;
    let (steady, rotating) = (Receiver::start().await, Receiver::start().await);
    let steady_endpoint = Endpoint::add(&stack, &steady.url, &[]).await;
    let rotating_endpoint = Endpoint::add(&stack, &rotating.url, &["*"]).await;
    let since = jiff::Timestamp::now();
    let new_secret = rotating_endpoint.rotate(&stack, 3600).await;
    for endpoint in [&steady_endpoint, &rotating_endpoint] {
        endpoint.post(&stack, "test", json!({})).await;
    }
    crate::audit::cases::all(&Walk::new(&stack)).await;
    cases::all(&stack).await;

    let document = stack.anonymous().get("/openapi.json").await.expect(200);
    let described: BTreeSet<&str> =
        document["webhooks"].as_object().unwrap().keys().map(String::as_str).collect();
    let listed = stack.admin.list(&format!("/v1/events?from={since}")).await;
    let mut caused: BTreeSet<&str> = listed.iter().map(|event| text(&event["type"])).collect();
    caused.insert("webhook_endpoint.test");
    assert_eq!(caused, described, "events/cases.rs must cause each type in proto/src/events.rs");

    let both = [rotating_endpoint.secret.as_str(), &new_secret];
    for (receiver, secrets) in
        [(&steady, &[steady_endpoint.secret.as_str()][..]), (&rotating, &both)]
    {
        let mut requests = vec![receiver.first_of_type("webhook_endpoint.test").await];
        for event in &listed {
            let request = receiver.first_with_id(text(&event["id"])).await;
            assert_eq!(request.event, *event);
            requests.push(request);
        }
        for request in requests {
            payload::assert_as_described(&document, &request.event);
            for secret in secrets {
                assert!(request.is_signed_with(secret), "{}", request.event);
            }
            assert!(!request.is_signed_with(&format!("whsec_{}", "A".repeat(32))));
            assert!(request.headers["user-agent"].as_bytes().starts_with(b"Remit/"));
        }
    }

    let newest_secret = rotating_endpoint.rotate(&stack, 0).await;
    let test = rotating_endpoint.post(&stack, "test", json!({})).await;
    let request = rotating.first_with_id(text(&test["event_id"])).await;
    assert!(request.is_signed_with(&newest_secret));
    assert!(!both.iter().any(|old| request.is_signed_with(old)));
}

#[tokio::test]
async fn a_backfill_has_no_event_for_each_disbursement_and_the_list_is_filtered() {
    use crate::audit::cases::{march, merchant, order};
    let stack = crate::stack(&[]).await;
    let admin = &stack.admin;
    admin.post("/v1/merchants", merchant("shop")).await.expect(201);
    for day in ["2024-03-04", "2024-03-05", "2024-03-06"] {
        admin.post("/v1/orders", order(day, "shop", day)).await.expect(201);
    }
    admin.post("/v1/runs", json!({"through": "2024-03-06", "backfill": true})).await.expect(200);
    admin.post("/v1/runs", json!({"through": "2024-03-07", "dry_run": true})).await.expect(200);
    admin.post("/v1/runs", json!({"through": "2024-03-07"})).await.expect(200);
    let created = admin.list("/v1/events?type=disbursement.created").await;
    let last = admin.list("/v1/disbursements").await.pop().unwrap();
    assert_eq!(Vec::from_iter(created.iter().map(|event| &event["data"])), [&last]);

    let file = admin.post_once("/v1/bank-files", "k", march()).await.expect(201);
    for _ in 0..2 {
        let path = format!("/v1/bank-files/{}/paid", text(&file["id"]));
        admin.post(&path, json!({})).await.expect(200);
    }
    let paid = admin.list("/v1/events?type=disbursement.paid").await;
    let paid_data = Vec::from_iter(paid.iter().map(|event| event["data"].clone()));
    assert_eq!(paid_data, admin.list("/v1/disbursements?status=paid").await);
    assert_eq!(paid.len(), 3);

    let since = format!("/v1/events?type=run.completed&from={}", text(&created[0]["timestamp"]));
    assert_eq!(admin.list(&since).await.len(), 1);
    assert_eq!(admin.list("/v1/events?to=2024-01-01").await.len(), 0);
    assert_eq!(
        admin.get("/v1/events?type=no.such").await.expect(400)["code"],
        "unknown_event_type"
    );
}
