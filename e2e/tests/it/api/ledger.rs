use serde_json::json;

use super::{DEMO_KEY, balance, payment, problem_code, with};
use crate::stack;

#[tokio::test]
async fn an_idempotency_key_gives_the_first_answer_again() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    let body = || json!({"sender_id": "1", "recipient_id": "2", "amount": "7", "currency": "SGD"});
    let send = async |key: &str, body| user.post_once("/v1/transfers", key, body).await;

    let first = send("one", body()).await;
    assert_eq!(first.header("idempotent-replayed"), None);
    let again = send("\"one\"", with(body(), "amount", 7)).await;
    assert_eq!(again.expect(201), first.expect(201));
    assert_eq!(again.header("idempotent-replayed"), Some("true"));
    let by_request_id = user.post("/pay_user", payment("one", 7)).await.expect(200);
    assert_eq!(by_request_id["transaction_id"], first.expect(201)["transaction_id"]);

    for replayed in [None, Some("true")] {
        let unfunded = send("large", with(body(), "amount", 5000)).await;
        assert_eq!(problem_code(&unfunded, 422), "insufficient_funds");
        assert_eq!(unfunded.header("idempotent-replayed"), replayed);
        let (path, all) = ("/v1/accounts/1/withdrawals", json!({"amount": 5000}));
        let overdrawn = stack.admin.post_once(path, "all", all).await;
        assert_eq!((overdrawn.status, overdrawn.header("idempotent-replayed")), (422, replayed));
    }
    let other = send("one", with(body(), "amount", "8")).await;
    assert_eq!(problem_code(&other, 422), "idempotency_conflict");
    let keyless = user.post("/v1/transfers", body()).await;
    assert_eq!(problem_code(&keyless, 400), "missing_idempotency_key");
    for key in ["\"\"", &"k".repeat(256)] {
        assert_eq!(problem_code(&send(key, body()).await, 400), "invalid_idempotency_key");
    }
    let mistyped = send("two", with(body(), "dry_run", true)).await;
    assert_eq!(problem_code(&mistyped, 400), "unknown_field");
    send(&"k".repeat(255), body()).await.expect(201);
    assert_eq!(balance(&user, "1").await, "986.00");

    let id = first.expect(201)["transaction_id"].as_str().unwrap().to_owned();
    let reverse = async |key| {
        let request = stack.admin.request("POST", &format!("/v1/transfers/{id}/reversal"));
        request.header("idempotency-key", key).send().await
    };
    reverse("undo").await.expect(201);
    problem_code(&reverse("undo again").await, 409);
}

#[tokio::test]
async fn each_transfer_of_a_batch_has_its_own_status() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    let transfers = json!([
        payment("a", 600),
        with(payment("b", 1), "amount", json!([1])),
        payment("c", 600),
        "not an object",
        with(payment("d", 1), "sender_id", "3"),
        payment("a", 600),
        payment("e", 400),
    ]);
    let answer =
        user.post("/v1/transfers/batch", json!({"transfers": transfers})).await.expect(200);
    let results = answer["results"].as_array().unwrap();
    let statuses = Vec::from_iter(results.iter().map(|result| &result["status"]));
    assert_eq!(statuses, [201, 400, 422, 400, 403, 201, 201]);
    assert_eq!(results[2]["code"], "insufficient_funds");
    assert_eq!(results[5], with(results[0].clone(), "replayed", true));
    assert_eq!(balance(&user, "1").await, "0.00");

    let too_many = json!({"transfers": vec![payment("f", 1); 1001]});
    problem_code(&user.post("/v1/transfers/batch", too_many).await, 413);
}

#[tokio::test]
async fn euros_become_yen_and_come_back_whole() {
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    for (id, currency) in [("anna", "EUR"), ("kenji", "JPY")] {
        admin.post("/v1/accounts", json!({"id": id, "currency": currency})).await.expect(201);
    }
    admin.post_once("/v1/accounts/anna/deposits", "in", json!({"amount": 100})).await.expect(201);
    let rates = r#"{"base": "EUR", "rates": {"JPY": 186.75}}"#;
    admin.request("PUT", "/v1/rates").body(rates).send().await.expect(200);

    for (from, to, amount, arrives) in
        [("anna", "kenji", "100.00", "18675"), ("kenji", "anna", "18675", "100.00")]
    {
        let order = json!({"sender_id": from, "recipient_id": to, "amount": amount});
        let quote = admin.post("/v1/quotes", order).await.expect(201);
        let path = format!("/v1/quotes/{}/pay", quote["id"].as_str().unwrap());
        let paid = admin.post_once(&path, "pay", json!({})).await.expect(201);
        assert_eq!(paid["target_amount"], arrives);
        assert_eq!(balance(admin, to).await, arrives);
    }
    admin.post("/get_transactions", json!({"user_id": "system:funding"})).await.expect(400);
    let history = admin.post("/get_transactions", json!({"user_id": "kenji"})).await.text();
    assert!(history.contains(r#""amount":100.00,"currency":"EUR""#), "{history}");
    assert!(history.contains(r#""rate":186.75,"target_amount":18675,"target_currency":"JPY""#));
}
