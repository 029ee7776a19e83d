//! Pending transfers and atomic batches, through two replicas of the ledger.

use futures::future::join_all;
use serde_json::{Value, json};
use testkit::{Client, eventually};

use super::{DEMO_KEY, balance, payment, problem_code, with};
use crate::stack;

/// A body for `/v1/transfers`, from demo user 1 to demo user 2.
fn hold(amount: u32) -> Value {
    json!({"sender_id": "1", "recipient_id": "2", "amount": amount, "currency": "SGD",
           "pending": true})
}

async fn funds(client: &Client) -> [Value; 2] {
    let mut account = client.get("/v1/accounts/1").await.expect(200);
    [account["balance"].take(), account["available"].take()]
}

#[tokio::test]
async fn five_of_twenty_holds_fit_and_each_ends_once() {
    let stack = stack(&["--demo", "--replicas", "2"]).await;
    let (admin, sender) = (&stack.admin, stack.with_key(DEMO_KEY));
    let recipient = stack.with_key(&stack.new_key("user", "2").await);
    admin.post_once("/v1/accounts/1/deposits", "more", json!({"amount": 4000})).await.expect(201);

    let send = async |n| sender.post_once("/v1/transfers", &format!("hold-{n}"), hold(1000)).await;
    let replies = join_all((0..20).map(send)).await;
    let (made, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 201);
    assert_eq!(made.len(), 5);
    assert!(refused.iter().all(|reply| problem_code(reply, 422) == "insufficient_funds"));
    assert_eq!(funds(&sender).await, ["5000.00", "0.00"]);
    let more = sender.post("/pay_user", payment("more-still", 1)).await;
    assert_eq!(problem_code(&more, 400), "insufficient_funds");

    let id = |n: usize| made[n].expect(201)["transaction_id"].as_str().unwrap().to_owned();
    let path = |n, action| format!("/v1/transfers/{}/{action}", id(n));
    problem_code(&sender.post_once(&path(0, "release"), "mine", json!({})).await, 403);
    let part = json!({"amount": "250.50"});
    let captured = recipient.post_once(&path(0, "capture"), "capture", part).await.expect(201);
    assert_eq!([&captured["amount"], &captured["pending_id"]], ["250.50", &id(0)]);
    for replayed in [None, Some("true")] {
        let release = recipient.request("POST", &path(1, "release"));
        let released = release.header("idempotency-key", "release").send().await;
        assert_eq!(released.expect(200)["kind"], "release");
        assert_eq!(released.header("idempotent-replayed"), replayed);
    }
    let late = admin.post_once(&path(1, "capture"), "late", json!({})).await;
    assert_eq!(problem_code(&late, 409), "already_released");

    let brief = with(hold(100), "expires_in", 1);
    sender.post_once("/v1/transfers", "brief", brief).await.expect(201);
    eventually("the expiry", async || {
        sender.list("/v1/pending-transfers?status=expired").await.pop()
    })
    .await;
    assert_eq!(funds(&sender).await, ["4749.50", "1749.50"]);
    assert_eq!(recipient.list("/v1/pending-transfers?status=pending").await.len(), 3);
    let ended = sender.get(&format!("/v1/pending-transfers/{}", id(0))).await.expect(200);
    assert_eq!(
        [&ended["status"], &ended["created_by"], &ended["ended_by"]],
        ["captured", "1", "2"]
    );
    let stranger = stack.with_key(&stack.new_key("user", "3").await);
    problem_code(&stranger.get(&format!("/v1/pending-transfers/{}", id(0))).await, 403);
    problem_code(&stranger.get("/v1/pending-transfers?account_id=1").await, 403);

    // The original route has always passed over names that it does not know.
    let unaware = with(with(payment("unaware", 10), "pending", true), "expires_in", "soon");
    sender.post("/pay_user", unaware).await.expect(200);
    assert_eq!(balance(&recipient, "2").await, "260.50");

    assert_eq!(admin.settled_verify().await["ok"], true);
    let free_all = sqlx::query("update accounts set held = 0");
    free_all.execute(&stack.database("payment-svc")).await.unwrap();
    let verification = admin.settled_verify().await;
    assert_eq!(verification["ok"], false);
    assert!(verification.to_string().contains("account 1 has set aside 0"), "{verification}");
}

#[tokio::test]
async fn an_atomic_batch_is_booked_whole_or_not_at_all() {
    let stack = stack(&["--demo"]).await;
    let admin = &stack.admin;
    let back = |amount| with(with(payment("back", amount), "sender_id", "2"), "recipient_id", "1");
    let send = async |last: Value| {
        let batch = json!({"atomic": true, "transfers": [payment("out", 600), last]});
        admin.post("/v1/transfers/batch", batch).await
    };

    for (last, code) in [
        (back(601), "insufficient_funds"),
        (with(back(1), "amount", "0.001"), "invalid_amount"),
        (with(back(1), "amount", json!([1])), "invalid_field"),
        (json!("not an object"), "invalid_field"),
    ] {
        let refused = send(last).await;
        assert_eq!(problem_code(&refused, 422), code);
        assert!(refused.text().contains("transfers[1]"), "{}", refused.text());
        assert_eq!(balance(admin, "1").await, "1000.00");
    }
    for replayed in [false, true] {
        let answer = send(back(100)).await.expect(200);
        for result in [&answer["results"][0], &answer["results"][1]] {
            assert_eq!((&result["status"], &result["replayed"]), (&json!(201), &json!(replayed)));
        }
        assert_eq!(balance(admin, "1").await, "500.00");
    }
}
