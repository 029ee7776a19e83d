//! The `viewer` role, held to its promise and not to the declared roles.

use serde_json::json;

use super::{DEMO_KEY, payment, roles::Route};
use crate::stack;

/// They are not GET, and change nothing but the record of a sign-in.
const READS_BY_POST: [&str; 2] = ["get_transactions", "issue_token"];
const BANK_FILE_CONTENT: [&str; 2] = ["download_bank_file", "download_bank_csv"];

#[tokio::test]
async fn a_viewer_reads_every_route_but_a_bank_files_content_and_changes_nothing() {
    let stack = stack(&["--demo"]).await;
    let viewer = stack.with_key(&stack.new_key("viewer", "vera").await);
    let mut wrong = Vec::new();
    for route in Route::all(&stack).await {
        let name = route.name.as_str();
        let reads = route.method == "GET" || READS_BY_POST.contains(&name);
        let expected = match reads && !BANK_FILE_CONTENT.contains(&name) {
            true => route.call(&stack.admin).await.status,
            false => 403,
        };
        let status = route.call(&viewer).await.status;
        if status != expected {
            wrong.push(format!("{name}: {status}, and not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let log = viewer.list("/v1/audit/log").await;
    let own = log.iter().filter(|entry| entry["actor"] == "vera");
    assert_eq!(own.map(|entry| &entry["action"]).collect::<Vec<_>>(), ["token.issued"]);
}

#[tokio::test]
async fn a_viewer_sees_everyones_money_and_moves_none_even_under_a_users_name() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    user.post("/pay_user", payment("first", 5)).await.expect(200);
    let pending = json!({"sender_id": "1", "recipient_id": "2", "amount": 1, "currency": "SGD", "pending": true});
    let pending = user.post_once("/v1/transfers", "second", pending).await.expect(201);

    let viewer = stack.with_key(&stack.new_key("viewer", "vera").await);
    for path in [
        "/v1/accounts/1",
        "/v1/accounts/2/transactions",
        "/v1/pending-transfers",
        &format!("/v1/pending-transfers/{}", pending["transaction_id"].as_str().unwrap()),
    ] {
        assert_eq!(viewer.get(path).await.expect(200), stack.admin.get(path).await.expect(200));
    }
    let payments = viewer.post("/get_transactions", json!({"user_id": "2"})).await.expect(200);
    assert_eq!(payments[0]["request_id"], "first");

    let namesake = stack.with_key(&stack.new_key("viewer", "1").await);
    namesake.post("/pay_user", payment("third", 5)).await.expect(403);
}

#[tokio::test]
async fn a_bank_file_sent_as_a_statement_by_mistake_is_withheld_too() {
    let stack = stack(&[]).await;
    let file = r#"<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"></Document>"#;
    stack.admin.import("bank-statements", "", file).await.expect(422);
    let viewer = stack.with_key(&stack.new_key("viewer", "vera").await);
    let import = viewer.list("/v1/imports").await.remove(0);
    let original = format!("/v1/imports/{}/file", import["id"].as_str().unwrap());
    assert_eq!(stack.admin.get(&original).await.text(), file);
    viewer.get(&original).await.expect(403);
}
