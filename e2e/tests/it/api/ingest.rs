//! The `ingest` role, held to its promise and not to the declared roles.

use serde_json::{Value, json};
use testkit::{Client, Stack};

use super::{roles::Route, with};
use crate::stack;

const SENDING: [&str; 4] = ["create_order", "create_refund", "upload_import", "confirm_import"];
const ABOUT_ITSELF: [&str; 3] = ["get_me", "issue_token", "list_imports"];
const HEADER: &str = "id,merchant_reference,amount,created_at";

/// A stack with a merchant whose order `known`, of 123.45, has been paid out.
async fn stack_with_an_order() -> (Stack, Client) {
    let stack = stack(&[]).await;
    let merchant = json!({
        "reference": "books", "live_on": "2024-01-01", "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": "0",
    });
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
    let orders = format!("{HEADER}\nknown,books,123.45,2024-01-17\n");
    stack.admin.import("orders", "", orders).await.expect(200);
    stack.admin.post("/v1/runs", json!({"through": "2024-01-20"})).await.expect(200);
    let shop = stack.with_key(&stack.new_key("ingest", "shop").await);
    (stack, shop)
}

fn id(record: &Value) -> &str {
    record["id"].as_str().unwrap()
}

#[tokio::test]
async fn ingest_reaches_no_route_but_sending_and_its_own_imports() {
    let (stack, shop) = stack_with_an_order().await;
    let file = |order: &str| format!("{HEADER}\n{order},books,10.00,2024-01-21\n");
    let own = shop.import("orders", "", file("own")).await.expect(200);
    let mut others = Vec::new();
    for (role, subject) in [("ingest", "rival"), ("operator", "shop")] {
        let other = stack.with_key(&stack.new_key(role, subject).await);
        others.push(other.import("orders", "dry_run=true", file(subject)).await.expect(200));
    }

    for mut route in Route::all(&stack).await {
        let name = route.name.clone();
        if name == "get_import" {
            // It shares its place in the document with the upload.
            route.path = "/v1/imports/1".to_owned();
        }
        let of_an_import = route.path.strip_prefix("/v1/imports/1").map(str::to_owned);
        if let Some(rest) =
            of_an_import.filter(|_| route.method == "GET" || name == "confirm_import")
        {
            for other in &others {
                route.path = format!("/v1/imports/{}{rest}", id(other));
                assert_eq!(route.call(&shop).await.status, 404, "{name}");
            }
            route.path = format!("/v1/imports/{}{rest}", id(&own));
            let expected = if route.method == "GET" { 200 } else { 409 };
            assert_eq!(route.call(&shop).await.status, expected, "{name}");
        } else if !gateway::api::operation(&name).unwrap().is_open() {
            let is_allowed = SENDING.contains(&&*name) || ABOUT_ITSELF.contains(&&*name);
            let reply = route.call(&shop).await;
            assert_eq!(reply.status != 403, is_allowed, "{name}: {}", reply.text());
        }
    }
    let with_new_key = stack.with_key(&stack.new_key("ingest", "shop").await);
    let listed = with_new_key.list("/v1/imports").await;
    assert_eq!(listed.iter().map(id).collect::<Vec<_>>(), [id(&own)]);
    for kind in ["merchants", "adjustments", "collections", "bank-statements"] {
        shop.import(kind, "dry_run=true", file("other")).await.expect(403);
    }
}

#[tokio::test]
async fn ingest_learns_nothing_stored_from_answers_dry_runs_or_errors() {
    let (stack, shop) = stack_with_an_order().await;
    let order = json!({
        "id": "known", "merchant_reference": "books", "amount": "123.45", "created_at": "2024-01-17",
    });
    let for_staff = stack.admin.post("/v1/orders", order.clone()).await.expect(200);
    let for_shop = shop.post("/v1/orders", order.clone()).await.expect(200);
    for field in ["fee", "rate", "disbursement_reference", "import_id"] {
        assert!(for_staff[field].is_string() && for_shop[field].is_null(), "{field}");
    }

    let refund =
        json!({"id": "r", "order_id": "known", "amount": "1.00", "created_at": "2024-01-25"});
    let probes = [
        ("/v1/orders", with(order.clone(), "amount", "1.00"), 409),
        ("/v1/orders", with(order, "created_at", "2024-01-02"), 409),
        ("/v1/refunds", with(refund.clone(), "amount", "999.00"), 422),
        ("/v1/refunds", with(refund.clone(), "created_at", "2024-01-02"), 422),
    ];
    let files = [
        ("orders", format!("{HEADER}\nknown,books,1.00,2024-01-17\n")),
        ("refunds", "id,order_id,amount,created_at\nr,known,999.00,2024-01-25\n".to_owned()),
    ];
    for (client, is_told) in [(&stack.admin, true), (&shop, false)] {
        let mut details = Vec::new();
        for (path, body, status) in &probes {
            details
                .push(client.post(path, body.clone()).await.expect(*status)["detail"].to_string());
        }
        for (kind, file) in &files {
            let import = client.import(kind, "dry_run=true", file.clone()).await.expect(200);
            let errors = client.list(&format!("/v1/imports/{}/errors", id(&import))).await;
            details.push(errors[0]["detail"].to_string());
        }
        for detail in details {
            let tells = detail.contains("123.45") || detail.contains("2024-01-17");
            assert_eq!(tells, is_told, "{detail}");
        }
    }
    assert_eq!(shop.post("/v1/refunds", refund).await.expect(201)["merchant_reference"], "");
}

#[tokio::test]
async fn ingest_books_no_chargeback_even_if_an_admin_confirms_its_file() {
    let (stack, shop) = stack_with_an_order().await;
    let file = format!(
        "{HEADER},order_id,type\nnew,books,10.00,2024-01-21,,sale\n\
         dispute,books,-20.00,2024-01-21,known,dispute\n"
    );
    let options = "chargeback.type=dispute&negative=refund&dry_run=true";
    assert_eq!(
        stack.admin.import("orders", options, file.clone()).await.expect(200)["accepted"],
        2
    );
    let dry_run = shop.import("orders", options, file).await.expect(200);
    let confirm = format!("/v1/imports/{}/confirm?wait=true", id(&dry_run));
    let import = stack.admin.post(&confirm, json!({})).await.expect(200);
    assert_eq!((&import["accepted"], &import["rejected"]), (&json!(1), &json!(1)));
    assert!(stack.admin.list("/v1/adjustments").await.is_empty());
}
