use serde_json::{Value, json};
use testkit::Client;

use super::{DEMO_KEY, balance, payment, problem_code, with};
use crate::stack;

#[tokio::test]
async fn the_demo_user_pays_twice_is_refused_a_third_time_and_reads_both_back() {
    let stack = stack(&["--demo"]).await;
    let call = async |key: &str, path: &str, body: Value| {
        let request = stack.anonymous().request("POST", path).header("authorization", key);
        // What curl sends with -d.
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        request.header("x-user-id", "1").body(body.to_string()).send().await
    };
    let pay = async |body| call(DEMO_KEY, "/pay_user", body).await;
    let history = async |user| call(DEMO_KEY, "/get_transactions", json!({"user_id": user})).await;
    assert_eq!(problem_code(&history("1").await, 404), "no_transactions");

    let first = pay(payment("a", 500)).await.expect(200);
    let second =
        pay(with(with(payment("b", 500), "message", "Rent"), "app", "v2")).await.expect(200);
    assert_eq!(problem_code(&pay(payment("c", 500)).await, 400), "insufficient_funds");
    assert_eq!(pay(payment("a", 500)).await.expect(200), first);
    assert_eq!(problem_code(&pay(payment("a", 1)).await, 400), "idempotency_conflict");
    let stranger = with(payment("d", 1), "recipient_id", "9");
    assert_eq!(problem_code(&pay(stranger).await, 400), "unknown_account");

    let payments = history("1").await;
    assert_eq!(payments.expect(200), json!([first, second]));
    assert!(payments.text().contains(r#""amount":500.00,"currency":"SGD","message":"","#));
    first["transaction_id"].as_str().unwrap().parse::<uuid::Uuid>().unwrap();

    problem_code(&call("wrong", "/pay_user", payment("e", 1)).await, 401);
    let theft = with(with(payment("f", 1), "sender_id", "2"), "recipient_id", "1");
    problem_code(&pay(theft).await, 403);
    problem_code(&history("2").await, 403);
    problem_code(&history("").await, 400);
    assert_eq!(balance(&stack.admin, "2").await, "1000.00");
}

#[tokio::test]
async fn amounts_are_exact_and_a_bad_payment_moves_nothing() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    // Spliced in as text, since a `Value` would turn the number into a float.
    let pay = async |body: Value, amount: &str| {
        let body = with(body, "amount", "AMOUNT").to_string().replace("\"AMOUNT\"", amount);
        user.request("POST", "/pay_user").body(body).send().await
    };
    for tenth in 0..10 {
        pay(payment(&format!("tenth-{tenth}"), 0), "0.1").await.expect(200);
    }
    assert_eq!(balance(&stack.admin, "2").await, "1.00");

    for amount in ["1.0000000000000001", "0", "-1", "0.001", "1e30", "null", "true", "\"one\""] {
        problem_code(&pay(payment("bad", 0), amount).await, 400);
    }
    let (long_id, long_message) = ("x".repeat(37), "é".repeat(129));
    for (field, value) in [
        ("recipient_id", "1"),
        ("recipient_id", "system:bank"),
        ("recipient_id", &long_id),
        ("request_id", &long_id),
        ("request_id", ""),
        ("currency", "EUR"),
        ("message", "a\0b"),
        ("message", &long_message),
    ] {
        problem_code(&pay(with(payment("bad", 0), field, value), "1").await, 400);
    }
    assert_eq!(balance(&user, "1").await, "999.00");

    pay(with(payment("bad", 0), "recipient_id", 2), "5.000").await.expect(200);
    assert_eq!(balance(&user, "1").await, "994.00");
}

#[tokio::test]
async fn a_long_history_comes_whole_and_in_order() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    let ids: Vec<String> = (0..2500).map(|n| format!("cent-{n}")).collect();
    for ids in ids.chunks(1000) {
        let transfers = Vec::from_iter(ids.iter().map(|id| with(payment(id, 0), "amount", "0.01")));
        user.post("/v1/transfers/batch", json!({"transfers": transfers})).await.expect(200);
    }
    let payments = user.post("/get_transactions", json!({"user_id": 1})).await.expect(200);
    let listed = payments.as_array().unwrap().iter().map(|it| it["request_id"].as_str().unwrap());
    assert_eq!(Vec::from_iter(listed), ids);
}

/// Transfers that arrive together share a call to the ledger.
#[tokio::test]
async fn simultaneous_callers_each_get_their_own_answer() {
    let stack = stack(&["--demo"]).await;
    let (owner, stranger) = (stack.with_key(DEMO_KEY), stack.new_key("user", "2").await);
    let stranger = stack.with_key(&stranger);
    let call = async |number: u32| {
        let id = number.to_string();
        let pay = async |client: &Client, body| client.post("/pay_user", body).await;
        match number % 4 {
            0 => assert_eq!(pay(&owner, payment(&id, 1)).await.expect(200)["request_id"], id),
            1 => assert_eq!(problem_code(&pay(&stranger, payment(&id, 1)).await, 403), "forbidden"),
            2 => {
                let refused = pay(&owner, payment(&id, 5000)).await;
                assert_eq!(problem_code(&refused, 400), "insufficient_funds");
            }
            _ => {
                let huge = with(payment(&id, 1), "message", "x".repeat(900_000));
                assert_eq!(problem_code(&pay(&owner, huge).await, 400), "too_long");
            }
        }
    };
    futures::future::join_all((0..80).map(call)).await;
    assert_eq!(balance(&owner, "1").await, "980.00");
}
