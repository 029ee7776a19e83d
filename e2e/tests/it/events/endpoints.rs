//! What becomes of an endpoint that fails, and where one may be.

use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::Stack;

use super::{
    Endpoint,
    receiver::{Answer, Receiver},
    stack,
};
use crate::audit::cases::text;

/// Sends a test event, and gives its delivery once that has been attempted.
async fn attempt(stack: &Stack, endpoint: &Endpoint) -> Value {
    let id = endpoint.post(stack, "test", json!({})).await["event_id"].take();
    endpoint.delivery(stack, |it| it["event_id"] == id && it["attempt_count"] != 0).await
}

async fn enable(stack: &Stack, endpoint: &Endpoint) {
    let request = stack.admin.request("PATCH", &endpoint.path).json(&json!({"enabled": true}));
    assert_eq!(request.send().await.expect(200)["disabled_reason"], Value::Null);
}

#[tokio::test]
async fn an_endpoint_is_retried_put_off_disabled_and_resent() {
    let stack = stack().await;
    let receiver = Receiver::answering(Answer::Status(500)).await;
    let endpoint = Endpoint::add(&stack, &receiver.url, &["run.failed"]).await;
    let shown = async || stack.admin.get(&endpoint.path).await.expect(200);
    assert_eq!(shown().await["secret"], Value::Null);

    assert_eq!(attempt(&stack, &endpoint).await["attempts"][0]["status"], 500);
    receiver.answer(Answer::Status(200));
    let retried = endpoint.delivery(&stack, |it| it["status"] == "delivered").await;
    assert!(retried["attempts"].as_array().unwrap().len() > 1 && retried["error"].is_null());

    receiver.answer(Answer::RetryAfter(1000));
    let put_off = attempt(&stack, &endpoint).await;
    let time = |value: &Value| text(value).parse::<Timestamp>().unwrap();
    let wait =
        time(&put_off["next_attempt_at"]).duration_since(time(&put_off["attempts"][0]["at"]));
    assert!(wait.as_secs() >= 1000, "{put_off}");

    receiver.answer(Answer::Status(410));
    assert_eq!(attempt(&stack, &endpoint).await["status"], "failed");
    let gone = shown().await;
    assert_eq!(json!([gone["enabled"], gone["pending"], gone["failed"]]), json!([false, 0, 2]));
    let refused = stack.admin.post(&format!("{}/resend", endpoint.path), json!({})).await;
    assert_eq!(refused.expect(409)["code"], "endpoint_disabled");

    receiver.answer(Answer::Status(200));
    enable(&stack, &endpoint).await;
    assert_eq!(endpoint.post(&stack, "resend", json!({})).await["count"], 2);
    testkit::eventually("the resent events", async || {
        (shown().await["pending"] == 0).then_some(())
    })
    .await;
    assert_eq!(shown().await["failed"], 0);

    // As if it had failed for four days, with nothing delivered in that time.
    receiver.answer(Answer::RetryAfter(1000));
    attempt(&stack, &endpoint).await;
    let age = "update webhook_deliveries set due_at = now(), attempt_count = 80,
                   queued_at = now() - interval '4 days', delivered_at = delivered_at - interval '5 days'";
    sqlx::query(age).execute(&stack.database("disbursement-svc")).await.unwrap();
    let given_up = endpoint.delivery(&stack, |it| it["status"] == "failed").await;
    assert!(text(&given_up["error"]).starts_with("given up after 3 days"));
    assert_eq!(shown().await["disabled_reason"], "it acknowledged nothing for 3 days");
    for list in ["/v1/events?type=", "/v1/audit/log?action="] {
        assert_eq!(stack.admin.list(&format!("{list}webhook_endpoint.disabled")).await.len(), 2);
    }
}

#[tokio::test]
async fn a_loopback_address_is_refused_when_it_is_added_and_when_it_is_connected_to() {
    let stack = crate::stack(&[]).await;
    let receiver = Receiver::start().await;
    let spellings = ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"];
    let urls = spellings.map(|host| receiver.url.replace("127.0.0.1", host));
    let add =
        async |url: &str| stack.admin.post("/v1/webhook-endpoints", json!({"url": url})).await;
    for url in &urls {
        assert_eq!(add(url).await.expect(422)["code"], "private_address", "{url}");
    }
    for url in ["ftp://shop.example/", "shop.example", "https://me:secret@shop.example/"] {
        assert_eq!(add(url).await.expect(400)["code"], "invalid_url", "{url}");
    }

    // As if its name led elsewhere when it was added.
    let endpoint = Endpoint::add(&stack, "https://shop.example/", &["run.failed"]).await;
    let database = stack.database("disbursement-svc");
    for url in &urls {
        let update = sqlx::query("update webhook_endpoints set url = $1").bind(url);
        update.execute(&database).await.unwrap();
        let delivery = attempt(&stack, &endpoint).await;
        assert!(text(&delivery["error"]).contains("private or loopback"), "{delivery}");
    }
    assert_eq!(receiver.requests().len(), 0);

    let stored = sqlx::query_scalar("select e::text from webhook_endpoints e");
    let stored: String = stored.fetch_one(&database).await.unwrap();
    let secret = endpoint.secret.trim_start_matches("whsec_");
    assert!(!stored.contains(secret) && !stack.logs().contains(secret));
}

#[test]
fn only_public_addresses_are_allowed() {
    let is_public =
        |text: &str| disbursement_svc::webhooks::address::is_public(text.parse().unwrap());
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.255.254 169.254.0.1 172.16.0.1 \
        172.31.255.255 192.0.0.1 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 fd00::1 \
        fe80::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
    for address in private.split(' ') {
        assert!(!is_public(address), "{address}");
    }
    let public = "203.0.113.7 100.128.0.1 172.15.255.255 172.32.0.1 2001:db8::1 \
        ::ffff:203.0.113.7 64:ff9b::cb00:7107";
    for address in public.split(' ') {
        assert!(is_public(address), "{address}");
    }
}
