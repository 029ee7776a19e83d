//! Services die and receivers hang, and no event is lost or held up.

use std::{cell::Cell, collections::BTreeSet};

use serde_json::{Value, json};

use super::{
    Endpoint,
    cases::restart,
    receiver::{Answer, Receiver},
    stack,
};
use crate::audit::cases::{merchant, text};

const WRITERS: usize = 4;
const WRITES_EACH: usize = 30;

#[tokio::test]
async fn a_reader_and_a_receiver_miss_nothing_while_others_write_and_services_are_killed() {
    let stack = stack().await;
    let admin = &stack.admin;
    admin.post("/v1/merchants", merchant("shop")).await.expect(201);
    // It keeps its first requests waiting, so the kill comes while events are on their way.
    let receiver = Receiver::answering(Answer::None).await;
    let endpoint = Endpoint::add(&stack, &receiver.url, &["adjustment.*", "import.*"]).await;

    let write = async |writer: usize| {
        for number in 0..WRITES_EACH {
            let id = format!("{writer}-{number}");
            let goodwill = json!({
                "id": id, "merchant_reference": "shop", "kind": "goodwill", "amount": 1, "reason": "x",
            });
            let orders = format!("id,merchant_reference,amount,created_at\n{id},shop,5,2024-03-04");
            testkit::eventually("a write", async || {
                let reply = match number % 10 {
                    0 => admin.import("orders", "", orders.as_str()).await,
                    _ => admin.post("/v1/adjustments", goodwill.clone()).await,
                };
                (reply.status != 503).then(|| assert!(reply.status < 300, "{}", reply.text()))
            })
            .await;
        }
    };
    let kill = async {
        receiver.first_of_type("adjustment.created").await;
        stack.kill("import-svc").await;
        restart(&stack, "disbursement-svc").await;
        receiver.answer(Answer::Status(200));
    };
    let is_done = Cell::new(false);
    let work = async {
        tokio::join!(futures::future::join_all((0..WRITERS).map(&write)), kill);
        let running = async || admin.list("/v1/imports?status=running").await;
        testkit::eventually("the imports", async || running().await.is_empty().then_some(())).await;
        is_done.set(true);
    };
    let read = async {
        let (mut seen, mut cursor) = (Vec::new(), String::new());
        testkit::eventually("the reader to catch up", async || {
            let was_done = is_done.get();
            let reply = admin.get(&format!("/v1/events?limit=7&cursor={cursor}")).await;
            let page = (reply.status != 503).then(|| reply.expect(200))?;
            seen.extend(page["data"].as_array().unwrap().iter().cloned());
            cursor = text(&page["resume_cursor"]).to_owned();
            (was_done && page["next_cursor"].is_null()).then_some(())
        })
        .await;
        seen
    };
    let ((), seen) = tokio::join!(work, read);

    for (kind, list) in
        [("adjustment.created", "/v1/adjustments"), ("import.completed", "/v1/imports")]
    {
        let events: Vec<&Value> = seen.iter().filter(|event| event["type"] == kind).collect();
        let told: BTreeSet<&str> = events.iter().map(|event| text(&event["data"]["id"])).collect();
        let stored = admin.list(list).await;
        assert_eq!(told, stored.iter().map(|record| text(&record["id"])).collect());
        assert_eq!(events.len(), stored.len());
        for event in events {
            let is_it = |delivery: &Value| delivery["event_id"] == event["id"];
            endpoint.delivery(&stack, |it| is_it(it) && it["status"] == "delivered").await;
            assert!(
                receiver.first_with_id(text(&event["id"])).await.is_signed_with(&endpoint.secret)
            );
        }
    }
}

#[tokio::test]
async fn a_dead_endpoint_delays_no_other() {
    // Were they sent in turn, the dead one's timeouts would outlast this test's patience.
    const EVENTS: usize = 400;
    let stack = stack().await;
    let (dead, alive) = (Receiver::answering(Answer::None).await, Receiver::start().await);
    let dead_endpoint = Endpoint::add(&stack, &dead.url, &["adjustment.created"]).await;
    Endpoint::add(&stack, &alive.url, &["adjustment.created"]).await;

    stack.admin.post("/v1/merchants", merchant("shop")).await.expect(201);
    let rows: String = (0..EVENTS).map(|id| format!("g{id},shop,goodwill,1.00,Late\n")).collect();
    let file = format!("id,merchant_reference,kind,amount,reason\n{rows}");
    assert_eq!(stack.admin.import("adjustments", "", file).await.expect(200)["accepted"], EVENTS);
    testkit::eventually("every event", async || (alive.requests().len() >= EVENTS).then_some(()))
        .await;
    assert!(alive.requests().iter().all(|it| it.event["type"] == "adjustment.created"));
    assert_eq!(stack.admin.get(&dead_endpoint.path).await.expect(200)["pending"], EVENTS);
}
